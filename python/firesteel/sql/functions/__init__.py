"""The functions of columns, under PySpark's names.

Each only builds a call of a SQL function; the core checks types and names the result. Where an
argument is a `ColumnOrName`, a string names a column, so wrap constant text in `lit`.
"""

# ruff: noqa: F401, F403

from typing import Any

from firesteel._missing import missing_attribute
from firesteel.sql.functions._absent import ABSENT, refusal
from firesteel.sql.functions.aggregates import *
from firesteel.sql.functions.basic import *
from firesteel.sql.functions.conditions import *
from firesteel.sql.functions.date_builders import *
from firesteel.sql.functions.dates import *
from firesteel.sql.functions.deprecated import *
from firesteel.sql.functions.documents import *
from firesteel.sql.functions.encodings import *
from firesteel.sql.functions.environment import *
from firesteel.sql.functions.higher_order import *
from firesteel.sql.functions.nested import *
from firesteel.sql.functions.numbers import *
from firesteel.sql.functions.ranking import *
from firesteel.sql.functions.strings import *
from firesteel.sql.pandas.functions import ArrowUDFType, PandasUDFType, arrow_udf, pandas_udf

# Programs import these from here, because PySpark happens to allow it.
from firesteel.sql.types import ArrayType, MapType, StringType, StructType
from firesteel.sql.udf import UserDefinedFunction, udf

# A star import must not hide the builtin `chr`, or the modules `random` and `uuid`.
_NOT_STARRED = {"chr", "random", "uuid"}


def _is_in_a_family(value: object) -> bool:
    package, _, module = getattr(value, "__module__", "").rpartition(".")
    return package == __name__ and not module.startswith("_")


__all__ = [
    name for name, value in globals().items() if _is_in_a_family(value) and name not in _NOT_STARRED
]
__all__ += [
    "ArrowUDFType",
    "PandasUDFType",
    "UserDefinedFunction",
    "arrow_udf",
    "pandas_udf",
    "udf",
]
__all__ += ABSENT


def __getattr__(name: str) -> Any:
    if name in ABSENT:
        return refusal(name)
    raise missing_attribute("pyspark.sql.functions", name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_NOT_STARRED})
