"""Runs random programs compiled and in CPython, and reports any difference.

python -m tests.jit.compare [COUNT] [FIRST_SEED]
"""

import copy
import functools
import itertools
import random
import sys
import warnings
from collections import Counter

from firesteel import jit
from firesteel.jit.specialiser import FAULT

from .programs import PRELUDE, write

_SHARED = {"__name__": "generated"}
exec(PRELUDE, _SHARED)


def _expected(steps, action, merge, blocks):
    rows = itertools.chain.from_iterable(blocks)
    for kind, function in steps:
        rows = (filter if kind == "filter" else map)(function, rows)
        rows = itertools.chain.from_iterable(rows) if kind == "flatMap" else rows
    if action == "collect":
        return list(rows)
    if action in ("count", "sum"):
        return sum(rows if action == "sum" else (1 for _ in rows))
    if action == "fold":
        return functools.reduce(merge, rows, 1)
    if action == "reduce":
        return [functools.reduce(merge, rows, first) for first in itertools.islice(rows, 1)]
    table = {}
    for key, value in rows:
        table[key] = merge(table[key], value) if key in table else value
    return list(table.items())


def _actual(chain, action, merge, blocks):
    if action == "collect":
        return [row for batch in chain.batches(blocks) for row in batch]
    if action in ("count", "sum"):
        return getattr(chain, action)(blocks)
    if action == "fold":
        return chain.fold(blocks, 1, merge)
    if action == "reduce":
        return chain.reduce(blocks, merge)
    (bucket,) = chain.combine(blocks, None, merge, 1, hash, portable=True)
    return list(bucket or [])


def _outcome(seed, run, program, subject, merge):
    """The value or exception, in a form that tells types apart, and what each generator draws."""
    generators = random, _SHARED["OWN"]
    for generator in generators:
        generator.seed(seed)
    blocks = [block if type(block) is range else copy.deepcopy(block) for block in program.blocks]
    try:
        result = repr(run(subject, program.action, merge, blocks))
    except Exception as error:
        result = f"raised {error!r}"
    return result, [generator.gauss(0, 1) for generator in generators]


def check(seed):
    """Says how the program of this seed ran: "compiled", "raised" or "interpreted"."""
    program, scope = write(seed), dict(_SHARED)
    with warnings.catch_warnings(action="ignore"):
        exec(program.source, scope)
        steps = [jit.Step(kind, scope[name]) for kind, name in program.steps]
        chain = jit.Chain(steps, min_rows=0)
        expected = _outcome(seed, _expected, program, steps, scope["merge"])
        actual = _outcome(seed, _actual, program, chain, scope["merge"])
    case = f"seed {seed}: {program.action} over {program.blocks}\n{program.source}"
    assert actual == expected, f"{case}\nexpected {expected}\ngot      {actual}"
    assert FAULT not in (chain.obstacle or ""), f"{case}\n{chain.obstacle}"
    if chain.compiled_rows == sum(map(len, program.blocks)):
        return "compiled"
    return "raised" if expected[0].startswith("raised") else "interpreted"


def main(count=100_000, first=0):
    counts = Counter()
    for seed in range(first, first + count):
        try:
            counts[check(seed)] += 1
        except AssertionError as difference:
            counts["different"] += 1
            print(difference, flush=True)
    print(
        f"Python {sys.version.split()[0]}: {count} programs, {counts['different']} differences; "
        f"{counts['compiled']} ran wholly compiled, {counts['raised']} raised an exception, "
        f"{counts['interpreted']} ran at least partly in CPython"
    )
    return counts["different"] > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
