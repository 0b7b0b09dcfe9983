"""Compares firesteel's answers with those recorded from Apache Spark.

python -m tests.queries.check FILE [-k TEXT] [--examples N]
"""

import argparse
import collections
import json
import math
import re
import sys
from decimal import Decimal
from pathlib import Path

from .outcome import outcome_of
from .tables import create_tables

RELATIVE_TOLERANCE = 1e-12


def load(path):
    """The queries of a recording, each with its `expected` outcome."""
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _same(expected, got):
    if isinstance(expected, float) and isinstance(got, float):
        both_nan = math.isnan(expected) and math.isnan(got)
        return both_nan or math.isclose(expected, got, rel_tol=RELATIVE_TOLERANCE)
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(_same, expected, got))
    return type(expected) is type(got) and expected == got


def _rows(outcome):
    """The rows, with decimals as numbers: PySpark pads tiny ones with zeros past their scale."""
    return [
        [
            Decimal(value) if value and type_name.startswith("decimal") else value
            for value, type_name in zip(row, outcome["types"], strict=True)
        ]
        for row in outcome["rows"]
    ]


def _row_difference(expected, got, ordered):
    if ordered:
        return None if _same(expected, got) else f"{expected} != {got}"
    missing, surplus = [], list(got)
    for row in expected:
        match = next((index for index, other in enumerate(surplus) if _same(row, other)), None)
        if match is None:
            missing.append(row)
        else:
            del surplus[match]
    return f"{missing[:3]} != {surplus[:3]}" if missing or surplus else None


def _error_difference(expected, got):
    condition = expected["condition"] or ""
    if "error" not in got:
        return f"{expected['error']} {condition} != {got['rows'][:3]}"
    # Some of Spark's errors have no public condition, or reach Python as a bare Java exception.
    if condition and not condition.startswith("_LEGACY"):
        same_class = expected["error"] in (got["error"], "Py4JJavaError")
        if got["condition"] != condition or not same_class:
            return f"{expected['error']} {condition} != {got['error']} {got['message']}"
    elif got["condition"] in ("INTERNAL_ERROR", "NOT_IMPLEMENTED", "UNSUPPORTED_FEATURE"):
        return f"{expected['error']} != {got['message']}"
    return None


def differences(query, got):
    """How an outcome differs from the recorded one, as `Spark's != ours` by aspect."""
    expected = query["expected"]
    if "error" in expected:
        found = {"error": _error_difference(expected, got)}
    elif "error" in got:
        found = {"refused": f"{got['error']} {got['message']}"}
    else:
        found = {"values": _row_difference(_rows(expected), _rows(got), query["ordered"])}
        for aspect in ("types", "names"):
            pairs = zip(expected[aspect], got[aspect], strict=False)
            unequal = [f"{theirs} != {ours}" for theirs, ours in pairs if theirs != ours]
            if expected[aspect] != got[aspect]:
                found[aspect] = unequal[0] if unequal else f"{expected[aspect]} != {got[aspect]}"
    return {aspect: text for aspect, text in found.items() if text}


def _operations(query):
    """A query's operations, without the constants in them."""
    return {re.sub(r"'[^']*'|-?\b\d+\b", "_", each) for each in query["operations"]}


def group_by_cause(queries, failures):
    """Blames each failure on that operation in it whose queries most often fail the same way."""
    uses = collections.Counter(each for query in queries for each in _operations(query))
    faults = collections.Counter(
        (aspect, each) for query, aspect, _ in failures for each in _operations(query)
    )
    groups = collections.defaultdict(list)
    for query, aspect, text in failures:
        # The added uses keep a rare bystander from being blamed.
        _, cause = max(
            (faults[aspect, each] / (uses[each] + 2), each) for each in _operations(query)
        )
        groups[aspect, cause].append((query, text))
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def main():
    from firesteel.sql import SparkSession

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("-k", default="", help="only queries whose SQL holds this text")
    parser.add_argument("--examples", type=int, default=1, help="how many to print for each cause")
    args = parser.parse_args()

    queries = [query for query in load(args.file) if args.k in query["sql"]]
    builder = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", "4")
    spark = builder.getOrCreate()
    create_tables(spark)
    failures = [
        (query, aspect, text)
        for query in queries
        for aspect, text in differences(query, outcome_of(spark, query)).items()
    ]
    for (aspect, cause), members in group_by_cause(queries, failures):
        print(f"{len(members)} x {aspect}: {cause}")
        members.sort(key=lambda member: len(member[0]["operations"]))
        for query, text in members[: args.examples]:
            mode = "ANSI" if query["ansi"] else "legacy"
            print(f"    [{mode}, {query['zone']}] {query['sql']}\n        {text[:300]}")
    agreed = len(queries) - len({query["number"] for query, _, _ in failures})
    print(f"{agreed} of {len(queries)} agree. Differences read: Spark's != firesteel's.")
    return 1 if failures or not queries else 0


if __name__ == "__main__":
    sys.exit(main())
