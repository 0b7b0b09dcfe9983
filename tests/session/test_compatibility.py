"""The list of missing names may lag behind an addition, but must not deny what is central."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CENTRAL = {
    "pyspark.RDD": {"map", "reduceByKey"},
    "pyspark.sql.DataFrame": {"select", "sparkSession", "toPandas"},
    "pyspark.sql.DataFrameReader": {"csv", "parquet"},
    "pyspark.sql.SparkSession": {"builder", "createDataFrame", "sql"},
    "pyspark.sql.functions": {"col", "sum", "udf"},
    "pyspark.sql.types": {"Row", "StructType"},
}


@pytest.mark.parametrize("source", ["page", "script"])
def test_nothing_central_is_listed_as_missing(source):
    if source == "page":
        text = (ROOT / "docs" / "compatibility.md").read_text(encoding="utf-8")
    else:
        text = runpy.run_path(str(ROOT / "scripts" / "compatibility.py"))["listing"]()
    missing = dict(re.findall(r"^### `(.+)`\n\n((?:.+\n?)+)", text, re.MULTILINE))
    assert missing
    for owner, names in CENTRAL.items():
        assert f"| `{owner}` |" in text
        assert names.isdisjoint(re.findall(r"\w+", missing.get(owner, "")))
