"""Ignite's column types, and the Spark types that they stand for."""

import functools
from typing import NamedTuple

from firesteel.errors import AnalysisException
from firesteel.ignite import values
from firesteel.sql import types as T


class Kind(NamedTuple):
    java: str
    sql: str
    spark: type[T.DataType]
    code: int


_KINDS = (
    Kind("java.lang.Boolean", "BOOLEAN", T.BooleanType, values.BOOLEAN),
    Kind("java.lang.Byte", "TINYINT", T.ByteType, values.BYTE),
    Kind("java.lang.Short", "SMALLINT", T.ShortType, values.SHORT),
    Kind("java.lang.Integer", "INT", T.IntegerType, values.INT),
    Kind("java.lang.Long", "BIGINT", T.LongType, values.LONG),
    Kind("java.lang.Float", "REAL", T.FloatType, values.FLOAT),
    Kind("java.lang.Double", "DOUBLE", T.DoubleType, values.DOUBLE),
    Kind("java.math.BigDecimal", "DECIMAL", T.DecimalType, values.DECIMAL),
    Kind("java.lang.String", "VARCHAR", T.StringType, values.STRING),
    Kind("[B", "VARBINARY", T.BinaryType, values.BYTES),
    Kind("java.sql.Date", "DATE", T.DateType, values.OBJECT),
    Kind("java.sql.Timestamp", "TIMESTAMP", T.TimestampType, values.TIMESTAMP),
)
_BY_JAVA = {kind.java: kind for kind in _KINDS}
# A column that is NOT NULL may have a primitive type.
BOXED = {"int": "java.lang.Integer"} | {
    name: f"java.lang.{name.title()}"
    for name in ("boolean", "byte", "short", "long", "float", "double")
}
JAVA_CLASSES = (
    *_BY_JAVA,
    *BOXED,
    *("java.util.Date", "java.util.UUID", "java.sql.Time"),
    *("java.time.LocalDate", "java.time.LocalDateTime", "java.time.LocalTime"),
)
_BY_SPARK = {kind.spark: kind for kind in _KINDS}
_MOST_DIGITS, _DEFAULT_SCALE = 38, 18
_SUPPORTED = "booleans, integers, floats, decimals, strings, binary, dates and timestamps"


class Column(NamedTuple):
    """`path` names the fields that lead to it in the key or the value, and is empty if it is that
    itself. A precision is a string's greatest length, and -1 where there is no limit."""

    name: str
    java: str
    precision: int = -1
    scale: int = -1
    is_key: bool = False
    nullable: bool = True
    path: tuple[str, ...] = ()

    @property
    def kind(self) -> Kind | None:
        return _BY_JAVA.get(self.java)

    @property
    def is_wide_decimal(self) -> bool:
        """Whether it may hold numbers that no one decimal type of Spark's can."""
        fits = 0 < self.precision <= _MOST_DIGITS and self.scale <= self.precision
        return self.java == "java.math.BigDecimal" and not fits

    @property
    def type(self) -> T.DataType | None:
        """`None` where Spark has no such type."""
        if self.java == "java.util.Date":
            return T.TimestampType()
        if self.kind is None:
            return None
        if self.is_wide_decimal:
            return T.DecimalType(_MOST_DIGITS, _DEFAULT_SCALE)
        if self.kind.spark is T.DecimalType:
            return T.DecimalType(self.precision, max(self.scale, 0))
        return self.kind.spark()

    def unsupported(self, remedy: str) -> AnalysisException:
        return AnalysisException(
            f"The Ignite column {self.name} is a {self.java}, but the format takes only "
            f"{_SUPPORTED}. {remedy}",
            "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
        )


def kind_of(field: T.StructField) -> Kind:
    """How Ignite holds a DataFrame's column."""
    if (kind := _BY_SPARK.get(type(field.dataType))) is None:
        raise AnalysisException(
            f"The column `{field.name}` has the type {field.dataType.simpleString()}, but the "
            f"format ignite takes only {_SUPPORTED}. Cast it, or turn it into text with to_json.",
            "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
        )
    return kind


def encoder(type: T.DataType) -> values.Encode:
    """For stored values that are not null. Dates need the node's help: see `dates`."""
    if isinstance(type, T.DecimalType):
        return functools.partial(values.encode_decimal, scale=type.scale)
    if isinstance(type, T.StringType):
        return values.encode_text
    if isinstance(type, T.BinaryType):
        return values.encode_bytes
    if isinstance(type, T.TimestampType):
        return values.encode_timestamp
    return values.fixed(_BY_SPARK[type.__class__].code)
