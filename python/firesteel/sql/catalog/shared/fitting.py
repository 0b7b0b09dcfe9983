"""Gives rows a table's columns and types, or raises an error. No value changes unseen.

SQL has no literal of most types, and its arithmetic widens them. So there, as in any database, a
number is rounded to fit a column of floats or decimals.
"""

from collections.abc import Sequence

from firesteel._core import Expr, Frame
from firesteel._store import Place
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog.resolver import stored_type
from firesteel.sql.catalog.sources import sources_by_target
from firesteel.sql.catalog.views import check_distinct
from firesteel.sql.conversion import literal
from firesteel.sql.expressions import apply, as_text

_FLOATS = (T.FloatType, T.DoubleType)
_INSTANTS = (T.TimestampType, T.TimestampNTZType)


def as_new_table(rows: Frame) -> Frame:
    """The rows, in types that will take the nulls of later ones."""
    schema = T.schema_from_json(rows.schema)
    if not schema.fields:
        raise AnalysisException("A shared table needs at least one column.")
    check_distinct(schema.names)
    return rows.select(
        [
            value if kind == field.dataType else value.cast(kind.json()).alias([field.name])
            for value, field in zip(rows.columns(), schema, strict=True)
            for kind in [stored_type(field.dataType)]
        ]
    )


def by_name(place: Place, schema: T.StructType, rows: Frame) -> Frame:
    """Rows that have just the table's columns, in any order."""
    check_distinct(rows.names)
    given, wanted = set(map(str.lower, rows.names)), set(map(str.lower, schema.names))
    if given != wanted:
        problem = "CANNOT_FIND_DATA" if wanted - given else "EXTRA_COLUMNS"
        raise AnalysisException(
            f"{place} has the columns {schema.names}, but the rows have {rows.names}. Select the "
            'same columns, or replace the table with mode("overwrite").',
            f"INCOMPATIBLE_DATA_FOR_TABLE.{problem}",
        )
    return into(place, schema, rows, rows.names, in_sql=False)


def into(
    place: Place, schema: T.StructType, rows: Frame, names: Sequence[str] | None, in_sql: bool
) -> Frame:
    """The columns of `rows` go to the columns `names`, or to all in turn. The others get null."""
    targets = schema.names if names is None else columns_named(place, schema, names)
    sources = sources_by_target(str(place), rows, targets)
    items = []
    for field in schema:
        value, kind = sources.get(field.name, (literal(None), T.NullType()))
        items.append(_stored(place, value, kind, field, in_sql).alias([field.name]))
    return rows.select(items)


def columns_named(place: Place, schema: T.StructType, names: Sequence[str]) -> list[str]:
    """The table's own spelling of these columns."""
    check_distinct(names)
    known = {name.lower(): name for name in schema.names}
    for name in names:
        if name.lower() not in known:
            raise AnalysisException(
                f"{place} has no column `{name}`. It has: {', '.join(schema.names)}.",
                "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            )
    return [known[name.lower()] for name in names]


def _stored(
    place: Place, value: Expr, source: T.DataType, field: T.StructField, in_sql: bool
) -> Expr:
    target = field.dataType
    if source == target:
        return value
    if _always_fits(source, target, in_sql):
        return value.cast(target.json())
    described = f"The column `{field.name}` of {place} is {target.simpleString()}, and can't"
    numbers = isinstance(source, T.NumericType) and isinstance(target, T.NumericType)
    to_integer = isinstance(target, T.IntegralType)
    if not numbers or (to_integer and isinstance(source, _FLOATS) and not in_sql):
        raise AnalysisException(
            f"{described} safely take {source.simpleString()}. Cast it first.",
            "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
        )
    # A lenient cast gives null on overflow, whether or not the session is in ANSI mode.
    cast = value.cast(target.json(), lenient=True)
    if in_sql and not to_integer:
        fits = apply("=", apply("isnull", cast), apply("isnull", value))
    else:
        fits = apply("<=>", cast.cast(source.json(), lenient=True), value)
    message = apply("concat", f"{described} hold ", as_text(value), ". Round or cast it first.")
    return apply("when", apply("not", fits), apply("raise_error", message), cast)


def _always_fits(source: T.DataType, target: T.DataType, in_sql: bool) -> bool:
    if source == target or isinstance(source, T.NullType):
        return True
    if isinstance(source, T.ArrayType) and isinstance(target, T.ArrayType):
        return _always_fits(source.elementType, target.elementType, in_sql)
    if isinstance(source, T.MapType) and isinstance(target, T.MapType):
        keys = _always_fits(source.keyType, target.keyType, in_sql)
        return keys and _always_fits(source.valueType, target.valueType, in_sql)
    if isinstance(source, T.StructType) and isinstance(target, T.StructType):
        # A cast goes by position, so names must agree, but for those that `struct(1, 2)` makes up.
        return len(source) == len(target) and all(
            given.name.lower() in (wanted.name.lower(), f"col{number}")
            and _always_fits(given.dataType, wanted.dataType, in_sql)
            for number, (given, wanted) in enumerate(zip(source, target, strict=True), 1)
        )
    if isinstance(source, T.IntegralType) and isinstance(target, T.IntegralType):
        return source._bits <= target._bits
    if isinstance(source, T.DecimalType) and isinstance(target, T.DecimalType):
        whole_digits = source.precision - source.scale <= target.precision - target.scale
        return whole_digits and source.scale <= target.scale
    if isinstance(source, T.NumericType) and isinstance(target, _FLOATS):
        narrow = (T.ByteType, T.ShortType, T.IntegerType, T.FloatType)
        return in_sql or (isinstance(source, narrow) and isinstance(target, T.DoubleType))
    return in_sql and isinstance(source, (T.DateType, *_INSTANTS)) and isinstance(target, _INSTANTS)
