"""What can't be compiled, or bails out, must behave just as it does in CPython."""

import functools
import operator
import random
import re

import pytest
from firesteel import jit
from firesteel.jit.policy import IS_SUPPORTED

pytestmark = pytest.mark.skipif(not IS_SUPPORTED, reason="this Python's bytecode is not compiled")

SEEN = []
NESTED = {"seen": []}
calls = 0


def mapped(function):
    return jit.Chain([jit.Step("map", function)], min_rows=0)


def collect(chain, *blocks):
    return [row for batch in chain.batches(blocks) for row in batch]


def counts_calls(n):
    global calls
    calls += 1
    return n


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda n: print(n), "calls print"),
        (lambda n: re.split(",", str(n)), "calls re.split"),
        (lambda n: SEEN.append(n), "changes a captured or broadcast value"),
        (lambda n: NESTED["seen"].append(n), "changes a captured or broadcast value"),
        (lambda n: list({n, 8, 1}), "depends on the order of a set"),
        (lambda n: n & 0xFFFF_FFFF_FFFF_FFFF, "uses an int past 64 bits"),
        (lambda n: random.Random().random(), "seeds a generator from the operating system"),
        (counts_calls, "assigns the global calls"),
        (factorial, "calls factorial recursively"),
    ],
)
def test_declines_with_the_line_and_the_reason(function, reason):
    chain = mapped(function)
    assert chain.count([range(3)]) == 3
    assert chain.compiled_rows == 0
    line = int(re.fullmatch(rf"line (\d+): {reason}", chain.obstacle)[1])
    assert 0 <= line - function.__code__.co_firstlineno <= 2
    if "64 bits" not in reason:  # That depends on the type of the rows.
        assert jit.describe(function).endswith(f"not compiled: {chain.obstacle}")


def test_a_captured_list_reached_by_a_hidden_route_is_changed_once():
    log = []

    def hide(n):
        box = [log]
        box[0].append(n)
        return len(log)

    assert collect(mapped(hide), [5, 6], [7]) == [1, 2, 3]
    assert log == [5, 6, 7]


@pytest.mark.parametrize("nested", [False, True])
def test_a_captured_list_kept_as_a_total_is_changed_by_a_later_batch(nested):
    log = []
    logs = [0] * 40 + [log]

    def keep(total, n):
        if n == 0:
            return logs[n - 1] if nested else log
        if n == 5:
            total.append(n)
        return total

    assert jit.Chain([], min_rows=0).fold([[0, 1], [2, 3], [4, 5]], [], keep) is log
    assert log == [5]


def test_a_captured_list_that_cpython_made_the_total_is_not_copied():
    log = []

    def keep(total, n):
        try:
            total.append(6 // n)
        except ZeroDivisionError:
            return log
        return total

    assert jit.Chain([], min_rows=0).fold([[1], [0], [2], [3]], [], keep) is log
    assert log == [3, 2]


def test_a_total_of_its_own_stays_compiled():
    weights = [1, 2, 3]

    def keep(total, n):
        try:
            return [*total, [weights[6 // n]]]
        except ZeroDivisionError:
            return total

    chain = jit.Chain([], min_rows=0)
    assert chain.fold([[6], [0], [3], [7]], [], keep) == [[2], [3], [1]]
    assert chain.compiled_rows == 3


def test_rows_that_share_a_list_see_each_others_changes():
    def grow(row):
        row.append(0)
        return len(row)

    shared = []
    assert collect(mapped(grow), [shared, [], shared]) == [1, 1, 2]


def test_an_overflow_replays_its_batch_with_the_same_draws():
    def power(n):
        return random.randint(2, 9) ** n

    blocks = [1, 2, 3], [4, 90, 5], [6, 7]
    random.seed(3)
    expected = sum(power(n) for block in blocks for n in block), random.random()
    random.seed(3)
    chain = mapped(power)
    assert (chain.fold(blocks, 0, lambda total, n: total + n), random.random()) == expected
    assert chain.compiled_rows == 3


def test_compiled_code_goes_on_after_a_handled_exception():
    def parse(text):
        try:
            return int(text)
        except ValueError:
            return 0

    chain = mapped(parse)
    assert chain.reduce([["header", "1"], ["2", "3"]], operator.add) == [6]
    assert chain.compiled_rows == 2


def test_an_exception_is_cpythons_own_with_the_users_frame():
    def inverse(n):
        return 1 // n

    with pytest.raises(ZeroDivisionError) as caught:
        mapped(inverse).sum([range(-3, 3)])
    assert caught.traceback[-1].name == "inverse"


def test_stop_iteration_does_not_drop_rows():
    with pytest.raises(RuntimeError, match="STOP_ITERATION_OCCURRED"):
        mapped(lambda n: next(iter(range(n)))).count([[1, 0, 1]])


def test_a_late_bail_out_does_not_count_earlier_rows_twice():
    blocks = [[(n % 500, 1) for n in range(start, start + 600)] for start in range(8)]
    blocks[6].append((3, 2**64))
    expected = {}
    for key, value in (pair for block in blocks for pair in block):
        expected[key] = expected.get(key, 0) + value
    chain = jit.Chain([], min_rows=0)
    (bucket,) = chain.combine(blocks, None, operator.add, 1, hash, portable=True)
    assert list(bucket) == list(expected.items())
    assert chain.compiled_rows > 0


def test_a_deeply_nested_result_is_kept_whole():
    def nest(left, right):
        return left, right

    assert jit.Chain([], min_rows=0).reduce([range(150)], nest) == [
        functools.reduce(nest, range(150))
    ]


@pytest.mark.parametrize(
    "row", [b"bytes", 1j, 2**64, frozenset({1}), "\ud800", type("Count", (int,), {})(3)]
)
def test_other_kinds_of_rows_pass_through_unchanged(row):
    (result,) = collect(mapped(lambda value: value), [row])
    assert (result, type(result)) == (row, type(row))


def test_a_program_is_reused_only_where_the_bound_values_allow():
    def bind(amount, table, combine):
        return lambda n: combine(n + amount, table[0])

    for amount in (1, 2, 3, 0.5, -0.0, True, 2**40):
        for table, combine in (([2], max), ([2.5], max), ({0: 7}, operator.mul)):
            function = bind(amount, table, combine)
            chain = mapped(function)
            assert repr(collect(chain, range(5))) == repr(list(map(function, range(5))))
            assert chain.compiled_rows == 5


def test_a_captured_list_is_read_afresh_for_each_run():
    weights = [1, 2]
    chain = mapped(lambda n: weights[n] + weights[0])
    assert chain.sum([range(2)]) == 5
    weights[:] = [10, 0.5]
    assert chain.sum([range(2)]) == 30.5


def test_only_work_that_can_repay_compiling_is_compiled():
    quick = jit.Chain([jit.Step("map", lambda n: n + 1)])
    assert (quick.sum([range(10)]), quick.compiled_rows) == (55, 0)
    assert (quick.count([range(10_000)]), quick.compiled_rows) == (10_000, 10_000)
    looping = jit.Chain([jit.Step("map", lambda n: sum(range(n)))])
    assert (looping.sum([[4]]), looping.compiled_rows) == (6, 1)


def test_a_very_long_chain_runs_without_deep_recursion():
    steps = [jit.Step("map", lambda n: n + 1), jit.Step("flatMap", lambda n: [n])] * 1000
    assert jit.Chain(steps, min_rows=0).sum([range(3)]) == 3003
    assert "too long" in jit.describe_chain(steps)[0]
