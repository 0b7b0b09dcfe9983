"""Runs a query on either engine, and writes down what came of it as JSON values."""

import decimal
import re

# Python's own types hold neither all of Spark's years nor all of its intervals.
_READ_AS_TEXT = re.compile(r"date|timestamp|interval")


def _plain(value):
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, dict):
        return [[_plain(key), _plain(value[key])] for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _failure(error):
    source = getattr(error, "java_exception", error)
    try:
        condition = source.getCondition()
    except Exception:  # Plain Python and Java exceptions have no condition.
        condition = None
    message = str(error).strip().partition("\n")[0][:200]
    return {"error": type(error).__name__, "condition": condition, "message": message}


def outcome_of(spark, query):
    """The names, types and rows of a query's answer, or the class and condition of its error."""
    spark.conf.set("spark.sql.ansi.enabled", str(query["ansi"]).lower())
    spark.conf.set("spark.sql.session.timeZone", query["zone"])
    try:
        frame = spark.sql(query["sql"])
        fields = frame.schema.fields
        types = [field.dataType.simpleString() for field in fields]
        if any(_READ_AS_TEXT.search(name) for name in types):
            items = [
                f"CAST(c{index} AS STRING)" if _READ_AS_TEXT.search(name) else f"c{index}"
                for index, name in enumerate(types)
            ]
            frame = frame.toDF(*(f"c{index}" for index in range(len(types)))).selectExpr(*items)
        rows = _plain(frame.collect())
    except Exception as error:
        return _failure(error)
    return {"names": [field.name for field in fields], "types": types, "rows": rows}
