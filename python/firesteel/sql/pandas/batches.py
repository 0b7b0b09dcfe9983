"""The core's tables as the pandas or Arrow objects that users' functions take and give."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from firesteel._core import Table
from firesteel._missing import require
from firesteel.errors import PySparkRuntimeError, PySparkTypeError
from firesteel.sql.conversion import from_pandas, to_pandas
from firesteel.sql.types import DataType, StructField, StructType, schema_from_json

schema_of = functools.lru_cache(maxsize=64)(schema_from_json)


def arrow() -> Any:
    return require("pyarrow", "A function over batches")


def _pandas() -> Any:
    return require("pandas", "A function over pandas data")


def select(table: Table, positions: range, schema: StructType) -> Table:
    """Some columns of a table, under the names of `schema`, with no copy."""
    return Table.from_arrow(arrow().table(table).select(list(positions)), schema.json())


def unpack(structs: Any, kind: StructType) -> Table:
    """An Arrow column of structs as a table of their fields."""
    return Table.from_arrow(arrow().table(structs.flatten(), names=kind.names), kind.json())


def sliced(tables: Iterable[Table], most: int) -> Iterator[Table]:
    """The same rows in tables that are not empty, of at most `most` rows if that is positive."""
    for table in tables:
        step = most if most > 0 else max(len(table), 1)
        for start in range(0, len(table), step):
            yield table.slice(start, min(step, len(table) - start))


def wrong_result(expected: str, result: Any) -> PySparkTypeError:
    return PySparkTypeError(
        f"The function must give {expected}, but gave {type(result).__name__}.", "UDF_RETURN_TYPE"
    )


def _arrange(labels: list[Any], schema: StructType, allow_surplus: bool) -> list[int]:
    """The position of each field among a result's columns: by name if they have names."""
    if not any(isinstance(label, str) for label in labels):
        if len(labels) < len(schema) or (len(labels) > len(schema) and not allow_surplus):
            raise PySparkRuntimeError(
                f"The function gave {len(labels)} columns, but the schema has {len(schema)}.",
                "RESULT_COLUMN_SCHEMA_MISMATCH",
            )
        return list(range(len(schema)))
    if labels == schema.names:
        return list(range(len(schema)))
    missing = [name for name in schema.names if name not in labels]
    surplus = [] if allow_surplus else [label for label in labels if label not in schema.names]
    if missing or surplus:
        raise PySparkRuntimeError(
            f"The function's columns differ from the schema's. Missing: {missing}. "
            f"Not in the schema: {surplus}.",
            "RESULT_COLUMN_NAMES_MISMATCH",
        )
    return [labels.index(name) for name in schema.names]


def _one_column(kind: DataType) -> StructType:
    return StructType([StructField("result", kind)])


class PandasBatches:
    """Tables as DataFrames, and columns as Series. Timestamps are naive times in `zone`."""

    def __init__(self, zone: str) -> None:
        self._zone = zone

    def whole(self, table: Table) -> Any:
        return to_pandas(table, schema_of(table.schema), self._zone)

    def pieces(self, table: Table) -> list[Any]:
        return [self.whole(table)]

    def key(self, table: Table) -> tuple[Any, ...]:
        return tuple(series.iloc[0] for _, series in self.whole(table).items())

    def columns(self, table: Table) -> list[Any]:
        """A Series for each column, but a DataFrame for a struct."""
        schema = schema_of(table.schema)
        if not any(isinstance(field.dataType, StructType) for field in schema.fields):
            return [series for _, series in self.whole(table).items()]
        return [
            self.whole(unpack(arrow().table(table).column(at), field.dataType))
            if isinstance(field.dataType, StructType)
            else self.columns(select(table, range(at, at + 1), StructType([field])))[0]
            for at, field in enumerate(schema.fields)
        ]

    def from_rows(self, result: Any, schema: StructType, allow_surplus: bool) -> Table | None:
        """A function's DataFrame as a table; `None` if it is empty, even of columns."""
        if not isinstance(result, _pandas().DataFrame):
            raise wrong_result("a pandas DataFrame", result)
        if result.shape == (0, 0):
            return None
        positions = _arrange(list(result.columns), schema, allow_surplus)
        if positions != list(range(result.shape[1])):
            result = result.iloc[:, positions]
        return from_pandas(result, schema, self._zone) if len(result) else None

    def from_column(self, result: Any, kind: DataType) -> Table:
        pd = _pandas()
        if isinstance(kind, StructType) and isinstance(result, pd.DataFrame):
            chosen = result.iloc[:, _arrange(list(result.columns), kind, False)]
            structs = arrow().table(from_pandas(chosen, kind, self._zone)).to_struct_array()
            return ArrowBatches(self._zone).from_column(structs, kind)
        if not isinstance(result, pd.Series):
            wanted = "DataFrame" if isinstance(kind, StructType) else "Series"
            raise wrong_result(f"a pandas {wanted}", result)
        return from_pandas(result.to_frame(), _one_column(kind), self._zone)

    def from_values(self, results: list[Any], kind: DataType) -> Table:
        return self.from_column(_pandas().Series(results, dtype=object), kind)


class ArrowBatches:
    """Tables and columns as pyarrow's, which share the core's buffers."""

    def __init__(self, zone: str) -> None:
        self._zone = zone

    def whole(self, table: Table) -> Any:
        return arrow().table(table)

    def pieces(self, table: Table) -> list[Any]:
        return self.whole(table).to_batches()

    def key(self, table: Table) -> tuple[Any, ...]:
        return tuple(column[0] for column in self.whole(table).columns)

    def columns(self, table: Table) -> list[Any]:
        chunked = self.whole(table).columns
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in chunked]

    def from_rows(self, result: Any, schema: StructType, allow_surplus: bool) -> Table | None:
        if not isinstance(result, arrow().Table | arrow().RecordBatch):
            raise wrong_result("a pyarrow Table or RecordBatch", result)
        if not len(result):
            return None
        labels = result.schema.names
        if allow_surplus and not set(schema.names) <= set(labels):
            labels = list(range(len(labels)))  # mapInArrow goes by position
        chosen = result.select(_arrange(labels, schema, allow_surplus))
        return Table.from_arrow(arrow().table(chosen), schema.json(), self._zone)

    def from_column(self, result: Any, kind: DataType) -> Table:
        if not isinstance(result, arrow().Array | arrow().ChunkedArray):
            raise wrong_result("a pyarrow Array", result)
        table = arrow().table([result], names=["result"])
        return Table.from_arrow(table, _one_column(kind).json(), self._zone)

    def from_values(self, results: list[Any], kind: DataType) -> Table:
        empty = Table.from_columns([[]], _one_column(kind).json())
        values = [r.as_py() if isinstance(r, arrow().Scalar) else r for r in results]
        return self.from_column(arrow().array(values, self.whole(empty).schema[0].type), kind)


Batches = PandasBatches | ArrowBatches


def batches_for(library: str, zone: str) -> Batches:
    """The converter for `pandas` or `arrow`. Fails at once if a package is missing."""
    arrow()
    if library == "arrow":
        return ArrowBatches(zone)
    _pandas()
    return PandasBatches(zone)
