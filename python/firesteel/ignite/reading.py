"""Reads a table: one query an action, for the wanted columns and rows, fetched a page at a time."""

import functools
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from firesteel._core import PythonFunction, Table
from firesteel.errors import AnalysisException, SparkRuntimeException
from firesteel.ignite import catalog, dates
from firesteel.ignite.catalog import IgniteTable
from firesteel.ignite.columns import Column
from firesteel.ignite.connection import Node, connect
from firesteel.ignite.filters import Condition, conditions
from firesteel.ignite.objects import FieldReader, is_of_other_type, type_id
from firesteel.ignite.options import Options, quoted
from firesteel.sql import DataFrame, SparkSession
from firesteel.sql import types as T

_ROWS_TO_COUNT = T.StructType().add("row", T.BooleanType())
_COUNTED_AT_ONCE = 65_536

Page = list[list[Any]]


class Source(NamedTuple):
    """A column, and the type that it is fetched as."""

    column: Column
    type: T.DataType

    @property
    def is_made_text(self) -> bool:
        return self.column.type is None or isinstance(self.type, T.DateType)

    @property
    def is_comparable(self) -> bool:
        """Whether Ignite would compare the very values that Spark gets."""
        return self.column.type is not None and not self.column.is_wide_decimal

    @property
    def is_instant(self) -> bool:
        return isinstance(self.type, T.TimestampType)


def read_table(spark: SparkSession, options: Options, schema: T.StructType | None) -> DataFrame:
    with connect(options.access) as node:
        table = catalog.get(node, options)
    if schema is None:
        sources = [_source(column, None) for column in table.columns]
    else:
        sources = [_source(_column(table, field.name), field.dataType) for field in schema.fields]
    name, context = f"ignite {table.name}", spark.sparkContext

    def plan(wanted: list[int], filters: list[tuple[int, str, Any]]) -> tuple[PythonFunction, int]:
        where = [
            condition
            for at, operator, values in filters
            if sources[at].is_comparable
            for condition in conditions(
                quoted(sources[at].column.name), sources[at].type, operator, values
            )
        ]
        task = ReadTask(options, [sources[at] for at in wanted], where)
        return context._function(name, task, task.schema), 1

    frame = spark._core.python_source(name, _schema(sources), plan)
    if schema is not None:
        items = zip(frame.columns(), sources, schema.fields, strict=True)
        frame = frame.select(
            [
                (item if f.dataType == source.type else item.cast(f.dataType.json())).alias(
                    [f.name]
                )
                for item, source, f in items
            ]
        )
    return DataFrame(frame, spark)


def _column(table: IgniteTable, name: str) -> Column:
    columns = {column.name: column for column in table.columns}
    if (found := catalog.match(name, list(columns))) is None:
        raise AnalysisException(
            f"The Ignite table {table.name} has no column `{name}`. It has {list(columns)}.",
            "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        )
    return columns[found]


def _source(column: Column, asked: T.DataType | None) -> Source:
    if column.is_wide_decimal and isinstance(asked, T.DecimalType):
        return Source(column, asked)
    if column.type is not None:
        return Source(column, column.type)
    if isinstance(asked, T.StringType):
        return Source(column, asked)
    raise column.unsupported("Give the reader a schema that leaves it out or has it as a string.")


def _schema(sources: Sequence[Source]) -> str:
    return T.StructType([T.StructField(each.column.name, each.type) for each in sources]).json()


class ReadTask:
    def __init__(self, options: Options, sources: list[Source], where: list[Condition]) -> None:
        self._options, self._sources = options, sources
        self._parameters = [value for condition in where for value in condition.parameters]
        self._from = f"FROM {catalog.sql_name(options)}"
        if where:
            self._from += " WHERE " + " AND ".join(condition.sql for condition in where)
        self.schema = _schema(sources) if sources else _ROWS_TO_COUNT.json()

    def __call__(self, partition: int, inputs: object) -> Iterator[Table]:
        with connect(self._options.access) as node:
            for page in self._pages(node):
                yield Table.from_columns(page, self.schema)

    def _pages(self, node: Node) -> Iterator[Page]:
        table = catalog.get(node, self._options)
        if not self._sources:
            (count,) = node.sql(f"SELECT COUNT(*) {self._from}", self._parameters)[0]
            for done in range(0, count, _COUNTED_AT_ONCE):
                yield [[True] * min(_COUNTED_AT_ONCE, count - done)]
            return
        sources = [_as_now(table, source) for source in self._sources]
        if any(source.is_instant and not source.column.path for source in sources):
            pages = self._scanned(node, table, sources)
        else:
            pages = self._queried(node, sources)
        for page in pages:
            yield [_rescaled(*pair) for pair in zip(sources, page, strict=True)]

    def _queried(self, node: Node, sources: list[Source]) -> Iterator[Page]:
        """Takes a timestamp from the object that holds it, as Calcite would cut it."""
        items = [_item(source) for source in sources]
        # From an index alone, Calcite gives the day before for a date whose midnight was skipped.
        days = (source.column for source in sources if isinstance(source.type, T.DateType))
        needs_row = any(catalog.is_indexed(node, self._options, column) for column in days)
        chosen = list(dict.fromkeys([*items, "_VAL"] if needs_row else items))
        steps = [_step(node, source) for source in sources]
        sql = f"SELECT {', '.join(chosen)} {self._from}"
        for page in node.pages(sql, self._parameters, self._options.page_size):
            yield [_each(step, page[chosen.index(i)]) for step, i in zip(steps, items, strict=True)]

    def _scanned(self, node: Node, table: IgniteTable, sources: list[Source]) -> Iterator[Page]:
        """Goes without SQL, for a timestamp that is a whole key or value, and so in no object."""
        for source in sources:
            if source.column.type is None:
                raise source.column.unsupported("It can't be read as text beside this table's key.")
        readers = [FieldReader(node, source.column.path) for source in sources]
        ours = type_id(node, table.value_type)
        for keys, values in node.entries(table.cache, self._options.page_size):
            # One cache may hold the rows of several tables.
            kept = [at for at, value in enumerate(values) if not is_of_other_type(value, ours)]
            page = []
            for source, read in zip(sources, readers, strict=True):
                whole = keys if source.column.is_key else values
                column = [read(whole[at]) for at in kept]
                if isinstance(source.type, T.DateType):
                    distinct = list(set(column) - {None})
                    days = dict(zip(distinct, dates.decode_dates(node, distinct), strict=True))
                    column = _each(days.get, column)
                page.append(column)
            yield page


def _as_now(table: IgniteTable, source: Source) -> Source:
    """The table may have been replaced since the DataFrame was made."""
    for column in table.columns:
        if (column.name, column.java) == (source.column.name, source.column.java):
            return source._replace(column=column)
    raise SparkRuntimeException(
        f"The column {source.column.name} of the Ignite table {table.name} has gone or changed its "
        "type. Load the table again."
    )


def _item(source: Source) -> str:
    if source.is_instant:
        return "_KEY" if source.column.is_key else "_VAL"
    name = quoted(source.column.name)
    return f"CAST({name} AS VARCHAR)" if source.is_made_text else name


def _step(node: Node, source: Source) -> Callable[[Any], Any] | None:
    if source.is_instant:
        return FieldReader(node, source.column.path)
    return functools.cache(dates.from_text) if isinstance(source.type, T.DateType) else None


def _each(step: Callable[[Any], Any] | None, values: list[Any]) -> list[Any]:
    return values if step is None else [None if value is None else step(value) for value in values]


def _rescaled(source: Source, values: list[Any]) -> list[Any]:
    """Each of Ignite's decimals has a scale of its own."""
    if not isinstance(type := source.type, T.DecimalType):
        return values
    limit = 10**type.precision

    def rescale(value: tuple[int, int]) -> int:
        unscaled, scale = value
        shift = type.scale - scale
        result, lost = (unscaled * 10**shift, 0) if shift >= 0 else divmod(unscaled, 10**-shift)
        if lost or abs(result) >= limit:
            raise SparkRuntimeException(
                f"The value {Decimal(f'{unscaled}e{-scale}')} of the Ignite column "
                f"{source.column.name} does not fit {type.simpleString()}. Give the reader a "
                "schema with a decimal type that it fits.",
                "NUMERIC_VALUE_OUT_OF_RANGE",
            )
        return result

    return _each(rescale, values)
