"""The functions of columns, under PySpark's names.

Each only builds a call of a SQL function; the core checks types and names the result. Where an
argument is a `ColumnOrName`, a string names a column, so wrap constant text in `lit`.
"""

# ruff: noqa: F403

from typing import TYPE_CHECKING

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
from firesteel.sql.pandas.functions import ArrowUDFType as ArrowUDFType
from firesteel.sql.pandas.functions import PandasUDFType as PandasUDFType
from firesteel.sql.pandas.functions import arrow_udf as arrow_udf
from firesteel.sql.pandas.functions import pandas_udf as pandas_udf

# Programs import these from here, because PySpark happens to allow it.
from firesteel.sql.types import ArrayType as ArrayType
from firesteel.sql.types import MapType as MapType
from firesteel.sql.types import StringType as StringType
from firesteel.sql.types import StructType as StructType
from firesteel.sql.udf import UserDefinedFunction as UserDefinedFunction
from firesteel.sql.udf import udf as udf

# A star import must not hide the builtin `chr`, or the modules `random` and `uuid`.
_NOT_STARRED = {"chr", "random", "uuid"}


def _is_in_a_family(value: object) -> bool:
    package, _, module = getattr(value, "__module__", "").rpartition(".")
    return package == __name__ and not module.startswith("_")


# A checker can't read a computed `__all__`, and would take `__getattr__` to accept any name.
if not TYPE_CHECKING:
    __all__ = [name for name, value in globals().items() if _is_in_a_family(value)]
    __all__ = [name for name in __all__ if name not in _NOT_STARRED]
    __all__ += ["ArrowUDFType", "PandasUDFType", "UserDefinedFunction"]
    __all__ += ["arrow_udf", "pandas_udf", "udf", *ABSENT]

    def __getattr__(name):
        if name in ABSENT:
            return refusal(name)
        raise missing_attribute("pyspark.sql.functions", name)

    def __dir__():
        return sorted({*__all__, *_NOT_STARRED})
