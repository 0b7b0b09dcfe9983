"""Each function must give CPython's values, really run as machine code, and be reported so."""

import collections
import dataclasses
import functools
import math
import operator
import random
from random import gauss

import pytest
from firesteel import jit
from firesteel.jit.policy import IS_SUPPORTED

pytestmark = pytest.mark.skipif(not IS_SUPPORTED, reason="this Python's bytecode is not compiled")

YEARS, MEAN = 30, 0.11
SETTINGS = {"rate": 0.5, "steps": 3, "name": "x", "table": [[1, 2], [3, 4]]}
LONG_TUPLE = tuple(range(40))
Point = collections.namedtuple("Point", "x y")
ORIGIN = Point(1.5, -2)


@dataclasses.dataclass
class Model:
    drift: float
    CAP = 9

    @property
    def doubled(self):
        return 2 * self.drift

    @staticmethod
    def half(value):
        return value / 2

    def step(self, value):
        return min(self.half(value) + self.doubled, self.CAP)

    def __call__(self, value):
        return self.step(value) - 1


MODEL = Model(0.75)


def portfolio(seed):
    random.seed(seed + 0.25)
    value = 100_000
    for _ in range(YEARS):
        value += value * random.normalvariate(MEAN, 0.18) + 10_000
    return value


def casino(seed, fund=500, stake=100, games=2000):
    random.seed(seed)
    played = 0
    while played < games and fund > 0:
        bet = min(stake, fund)
        fund += bet if random.randint(1, 99) < 50 else -bet
        played += 1
    return fund, played


def own_generator(seed):
    import random as local

    generator = local.Random(seed)
    deck = list(range(10))
    generator.shuffle(deck)
    return deck, generator.gauss(0, 1), generator.gauss(0, 1), generator.betavariate(2, 0.5)


def collatz(n):
    n, steps = abs(n) + 1, 0
    while True:
        if n == 1:
            break
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    else:
        steps = -1
    return steps


def grid(n):
    rows = [[0] * 3 for _ in range(2)]
    alias = rows[0]
    rows[n % 2][n % 3] += n
    alias.append(SETTINGS["table"][1][0])
    return rows


def counter(n):
    count = 0

    def bump(by=1):
        nonlocal count
        count += by

    for step in range(n % 5):
        bump(step)
    bump()
    return count


def many_types(n):
    a = b = c = d = e = f = 0
    for step in range(n % 7):
        a, b, c, d, e, f = f + 0.5 if step % 2 else step, a, b, c, d, e
    return a + b + c + d + e + f


def growing_tuple(n):
    path = ()
    for step in range(n % 4):
        path = (path, step)
    return path


def passes_on(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        return function(*arguments, **keywords)

    return wrapper


@passes_on
def scaled(value, *, by=2):
    return value * by


def unraised_handler(n):
    try:
        return 1 / (n + 0.5)
    except ZeroDivisionError:
        return None
    finally:
        n = 0


def tally(line):
    counts = {}
    for word in line.lower().split():
        counts[word] = counts.get(word, 0) + 1
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def fields(line):
    first, *rest = (line + ",7").split(",")
    return f"{first.strip():>8}|{int(rest[-1]) / 3:.2f}|{len(rest):03d}"


OVER_NUMBERS = [
    portfolio,
    casino,
    own_generator,
    collatz,
    grid,
    counter,
    many_types,
    growing_tuple,
    unraised_handler,
    MODEL,
    MODEL.step,
    abs,
    str,
    functools.partial(operator.mul, 2.5),
    functools.partial(scaled, by=3),
    lambda n: scaled(n, by=0.5),
    lambda n: gauss(n, 1) + random.random(),
    lambda n: (n // 7, n % -7, n / 7, -n >> 1, divmod(n * 0.5, -3), round(n / 8, 2), round(n / 2)),
    lambda n: (math.hypot(n, 0.3), math.log1p(abs(n)), math.fsum([0.1] * 9), 2.0**n, n**3),
    lambda n: sum(0.1 * k for k in range(n)),
    lambda n: SETTINGS["rate"] * n + SETTINGS["steps"] + LONG_TUPLE[n] + ORIGIN.x,
    lambda n: max(zip(range(3), (n, 5, 2), "abc", strict=True), key=operator.itemgetter(1)),
    lambda n: None if n % 3 == 0 else n > 4 if n % 3 == 1 else str(n),
]
OVER_TEXT = [
    tally,
    fields,
    len,
    str.split,
    "-".join,
    {"": 1}.get,
    lambda line: line[::-1].replace("a", "ä").partition(" "),
    lambda line: [word for word in line.split() if word not in {"a", "the"}],
    lambda line: "%s has %d" % (line, len(set(line))),  # noqa: UP031
]
LINES = ["", "a b a", "The cat, the hat", " naïve  café ", "日本 語,1"]


@pytest.mark.parametrize(
    ("function", "rows"),
    [(function, list(range(-12, 30))) for function in OVER_NUMBERS]
    + [(function, LINES) for function in OVER_TEXT],
)
def test_compiles_to_cpythons_result(function, rows):
    random.seed(1)
    expected = repr(list(map(function, rows))), random.getstate()
    random.seed(1)
    chain = jit.Chain([jit.Step("map", function)], min_rows=0)
    actual = repr([row for batch in chain.batches([rows]) for row in batch]), random.getstate()
    assert actual == expected
    assert (chain.obstacle, chain.compiled_rows) == (None, len(rows))
    assert jit.describe(function).endswith(": compiled")


def test_every_kind_of_step_fuses():
    steps = [
        jit.Step("flatMap", lambda n: ((k, n) for k in range(n % 4))),
        jit.Step("mapValues", lambda n: n * 1.5),
        jit.Step("filter", lambda pair: pair[1] % 2),
        jit.Step("flatMapValues", lambda value: [value, -1]),
    ]
    chain = jit.Chain(steps, min_rows=0)
    blocks = [range(40), [41, 42], range(90, 50, -3)]
    assert [row for batch in chain.batches(blocks) for row in batch] == list(chain.iterate(blocks))
    assert chain.compiled_rows == sum(map(len, blocks))


@pytest.mark.parametrize("make_value", [lambda n: 1, lambda n: str(n % 10), lambda n: (n,)])
def test_combining_keeps_what_it_needs_of_each_rows_memory(make_value):
    rows = [n // 5 if n % 5 == 0 else n % 3 for n in range(40_000)]
    chain = jit.Chain([jit.Step("map", lambda n: (f"key {n}" * 3, make_value(n)))])
    expected = {}
    for key, value in chain.iterate([rows]):
        expected[key] = max(expected[key], value) if key in expected else value
    (bucket,) = chain.combine([rows], None, max, 1, hash, portable=True)
    assert list(bucket) == list(expected.items())
    assert chain.compiled_rows == len(rows)


def test_a_type_that_the_first_rows_lack_is_learnt():
    rows = [*range(100), 0.5, True, None, "a"]
    chain = jit.Chain([jit.Step("map", lambda value: value and value * 2)], min_rows=0)
    assert repr(next(chain.batches([rows]))) == repr([value and value * 2 for value in rows])
    assert chain.compiled_rows == len(rows)


def test_sum_rounds_as_the_built_in_does_across_a_replay():
    blocks = [[0.1] * 10, [1e16, 0.3], [2**70, -(2**70)], [0.7, -1e16]]
    for count in range(1, 5):
        rows = [row for block in blocks[:count] for row in block]
        chain = jit.Chain([], min_rows=0)
        assert repr(chain.sum(blocks[:count])) == repr(sum(rows))
        assert chain.compiled_rows >= 10
