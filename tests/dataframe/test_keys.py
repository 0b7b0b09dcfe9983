"""Groups, joins and top rows take several routes by their keys, and each must agree with Python."""

import random
from collections import Counter, defaultdict
from decimal import Decimal

import pytest
from firesteel.sql import functions as F

KEYS = {
    "close": ("bigint", lambda rng, row: rng.randrange(-300, 300)),
    "falling": ("int", lambda rng, row: -row * 3 + rng.randrange(5)),
    "spreading": ("bigint", lambda rng, row: rng.randrange(500) * (1 if row < 5000 else 10**15)),
    "extreme": ("bigint", lambda rng, row: rng.choice([-(2**63), 2**63 - 1]) ^ rng.randrange(999)),
    "late nulls": (
        "int",
        lambda rng, row: rng.choice([rng.randrange(900), None][: row // 5000 + 1]),
    ),
    "short text": ("string", lambda rng, row: "\0" * rng.randrange(3) + "é" * rng.randrange(7)),
    "growing text": ("string", lambda rng, row: "x" * (row // 400) + str(rng.randrange(30))),
    "long text": ("string", lambda rng, row: rng.choice([None, f"{rng.randrange(900):020}"])),
    "decimal": ("decimal(38,0)", lambda rng, row: Decimal(rng.randrange(-400, 400) << 64)),
    "double": ("double", lambda rng, row: rng.choice([0.0, -0.0, None, rng.randrange(800) / 4])),
}


def table(spark, kinds, count, seed):
    """Keys, a value and a number, in one partition of several batches."""
    rng = random.Random(seed)
    rows = [
        (*(KEYS[kind][1](rng, row) for kind in kinds), rng.choice([None, row]), row)
        for row in range(count)
    ]
    schema = ", ".join(f"k{at} {KEYS[kind][0]}" for at, kind in enumerate(kinds))
    frame = spark.createDataFrame(rows[:0], f"{schema}, value bigint, row bigint")
    for start in range(0, count, 2500):
        frame = frame.union(spark.createDataFrame(rows[start : start + 2500], frame.schema))
    return frame.coalesce(1), rows


CHOICES = [[kind] for kind in KEYS] + [["close", "short text"], ["late nulls", "growing text"]]


@pytest.mark.parametrize("kinds", CHOICES, ids="+".join)
def test_groups(spark, kinds):
    frame, rows = table(spark, kinds, 10_000, seed=1)
    keys, groups = frame.columns[:-2], defaultdict(list)
    for *key, value, _ in rows:
        groups[tuple(key)] += [] if value is None else [value]
    late = F.expr("sum(row) filter (where value > 9000)")
    found = frame.groupBy(keys).agg(F.count("value"), F.sum("value"), late).collect()
    assert Counter(map(tuple, found)) == Counter(
        (*key, len(own), sum(own) if own else None, sum(n for n in own if n > 9000) or None)
        for key, own in groups.items()
    )
    assert frame.dropDuplicates(keys).count() == len(groups)


@pytest.mark.parametrize("unique", [True, False])
@pytest.mark.parametrize("kinds", CHOICES, ids="+".join)
def test_joins(spark, kinds, unique):
    (left, lefts), (right, rights) = table(spark, kinds, 10_000, 2), table(spark, kinds, 7000, 3)
    keys, matches = left.columns[:-2], defaultdict(list)
    right = right.where("row % 97 = 0").select(*keys, F.col("row").alias("other"))
    for *key, _, row in rights[::97]:
        matches[tuple(key)] += [] if None in key else [row]
    if unique:
        right = right.groupBy(keys).agg(F.min("other").alias("other"))
        matches = {key: own[:1] for key, own in matches.items()}
    found = [(row, matches.get(tuple(key), [])) for *key, _, row in lefts]

    def pairs(frame):
        return Counter(map(tuple, frame.select("row", "other").collect()))

    inner = Counter((row, other) for row, others in found for other in others)
    alone = [row for row, others in found if not others]
    assert pairs(left.join(right, keys)) == inner
    assert pairs(left.join(right, keys, "left")) == inner + Counter((row, None) for row in alone)
    assert sorted(row.row for row in left.join(right, keys, "anti").collect()) == alone
    assert left.join(right, keys, "semi").count() == len(lefts) - len(alone)
    assert (
        right.join(left, keys, "left").count()
        == inner.total() + right.join(left, keys, "anti").count()
    )


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("order", ["asc", "desc", "asc_nulls_last", "desc_nulls_first"])
def test_top_rows_are_the_first_of_a_whole_sort(spark, kind, order):
    frame = table(spark, [kind], 7500, seed=4)[0].orderBy(getattr(F, order)("k0"), "value")
    assert [row.row for row in frame.limit(20).collect()] == frame.toArrow()["row"][:20].to_pylist()


SIFTED = [
    "select k, total from (select k, sum(v) total from big group by k) join few using (k)",
    "select * from (select k, sum(v) from big group by rollup(k)) join few using (k)",
    "select a.id, b.id from big a left join big b on a.id = b.v join few on few.k = b.k",
    "select a.id, b.id from big a join big b on a.id = b.v join few on few.k = b.k",
    "select few.k, id from few left join big on few.k = big.k and v < 5000",
    "select k from few where not exists (select 1 from big where big.v = few.k * 7)",
    "select id from (select * from big order by v limit 9000) join few using (k)",
    "select id, r from (select *, rand(1) r from big) join few using (k)",
    "select id, n from (select *, rank() over (order by v) n from big) join few using (k)",
    "select id from big join few on big.k <=> few.k",
]


@pytest.mark.parametrize("query", SIFTED)
def test_dropping_rows_before_a_join_changes_no_answer(spark, query):
    columns = ["id", "nullif(id % 1000, 7) as k", "id * 7919 % 30011 as v"]
    spark.range(30_000).selectExpr(*columns).createOrReplaceTempView("big")
    spark.range(1000).where("id % 100 = 7 or id = 0").selectExpr(
        "nullif(id, 107) as k"
    ).createOrReplaceTempView("few")
    sifted = Counter(spark.sql(query).collect())
    spark.conf.set("spark.sql.adaptive.enabled", False)
    try:
        assert sifted == Counter(spark.sql(query).collect())
    finally:
        spark.conf.unset("spark.sql.adaptive.enabled")
    assert sifted
