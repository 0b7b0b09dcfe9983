"""`createDataFrame`: frames of Python's rows, RDDs, pandas frames, Arrow data and NumPy arrays."""

import functools
import sys
from collections.abc import Iterable, Sequence, Sized
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from firesteel import _core
from firesteel._missing import require
from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.arguments import expect
from firesteel.sql.conf import TIME_ZONE
from firesteel.sql.conversion import from_pandas, to_table
from firesteel.sql.conversion.columns import python_value
from firesteel.sql.types.inference import Inference, merge_types
from firesteel.sql.utils import is_numpy

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

Schema = T.DataType | list[str] | None

# PySpark pickles local rows in batches of at most this many, and never splits one.
_BATCH_ROWS = 1024
_ROWS_TO_SETTLE_NULLS = 100


def create_frame(
    session: "SparkSession", data: Any, schema: Any, sampling_ratio: float | None, verify: bool
) -> _core.Frame:
    """The frame for the arguments of `createDataFrame`."""
    if isinstance(schema, (str, T.DataType)):
        schema = T.parse_type(schema)
    elif schema is not None:
        expect("schema", schema, list, tuple, T.DataType, str)
        schema = list(schema)
        for name in schema:
            expect("schema's names", name, str)
    if _is(data, "firesteel.sql.dataframe", "DataFrame"):
        raise PySparkTypeError("`data` is already a DataFrame.", "INVALID_TYPE")
    if _is(data, "firesteel.rdd", "RDD"):
        return _of_rdd(session, data, schema, sampling_ratio, verify)
    single = isinstance(schema, T.DataType) and not isinstance(schema, T.StructType)
    if _is(data, "pandas", "DataFrame"):
        if not single and session.conf._is("spark.sql.execution.arrow.pyspark.enabled"):
            return _of_pandas(session, data, schema)
        schema = [str(name) for name in data.columns] if schema is None else schema
        data = [tuple(map(python_value, row)) for row in data.itertuples(False, None)]
    elif is_numpy(data) and not single and data.dtype != object:
        return _of_arrow(session, _numpy_as_arrow(data), schema)
    elif hasattr(data, "__arrow_c_stream__") and not _is(data, "pandas", "Series"):
        return _of_arrow(session, data, schema)
    if isinstance(data, str) or not isinstance(data, Iterable):
        raise PySparkTypeError(
            f"`data` must be rows, an RDD or a table, not {type(data).__name__}.", "INVALID_TYPE"
        )
    return _of_rows(session, list(data), schema, verify)


def _is(value: Any, module: str, name: str) -> bool:
    """A value can't be of a class whose module was never imported, so none is imported here."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _inference(session: "SparkSession") -> Inference:
    return Inference(session.conf._is("spark.sql.pyspark.inferNestedDictAsStruct.enabled"))


def _of_rows(session: "SparkSession", rows: list[Any], schema: Schema, verify: bool) -> _core.Frame:
    if isinstance(schema, T.DataType):
        table = _typed_table(rows, schema, verify)
        names = None
    else:
        if not rows:
            raise _nothing_to_infer()
        inferred = _settled(_inference(session).schema(rows, schema or ()))
        table, names = to_table(rows, inferred), _names(inferred.names, schema)
    count = session.sparkContext.defaultParallelism
    batch = max(1, min(len(rows) // count, _BATCH_ROWS))
    return _renamed(session._core.local(_slices(table, count, batch)), names)


def _typed_table(rows: list[Any], kind: T.DataType, verify: bool) -> _core.Table:
    if not isinstance(kind, T.StructType):
        rows = list(zip(rows, strict=True))
    return to_table(rows, _as_schema(kind), verify)


def _as_schema(kind: T.DataType) -> T.StructType:
    return kind if isinstance(kind, T.StructType) else T.StructType().add("value", kind)


def _slices(table: _core.Table, count: int, batch: int = 1) -> list[_core.Table]:
    batches = -(-len(table) // batch)
    edges = [min(i * batches // count * batch, len(table)) for i in range(count + 1)]
    return [table.slice(start, end - start) for start, end in pairwise(edges)]


def _of_rdd(
    session: "SparkSession", rdd: Any, schema: Schema, sampling_ratio: float | None, verify: bool
) -> _core.Frame:
    names = None
    if not isinstance(schema, T.DataType):
        inferred = _infer_rdd(rdd, _inference(session), schema or (), sampling_ratio)
        names = _names(inferred.names, schema)
        schema = inferred
    convert = functools.partial(_typed_table, kind=schema, verify=verify)
    return _renamed(rdd._to_frame(_as_schema(schema).json(), convert), names)


def _infer_rdd(
    rdd: Any, inference: Inference, names: Sequence[str], sampling_ratio: float | None
) -> T.StructType:
    if sampling_ratio is not None:
        sample = rdd.sample(False, float(sampling_ratio)) if sampling_ratio < 0.99 else rdd
        return sample.map(lambda row: inference.schema([row], names)).reduce(merge_types)
    first = rdd.first()
    if isinstance(first, Sized) and len(first) == 0:
        raise _nothing_to_infer()
    schema: Any = inference.schema([first], names)
    if T.contains_type(schema, T.NullType):
        for row in rdd.take(_ROWS_TO_SETTLE_NULLS):
            schema = merge_types(schema, inference.schema([row], names))
            if not T.contains_type(schema, T.NullType):
                break
    return _settled(schema)


def _nothing_to_infer() -> PySparkValueError:
    return PySparkValueError(
        "There are no values to infer a schema from. Give one, such as `a int, b string`.",
        "CANNOT_INFER_EMPTY_SCHEMA",
    )


def _settled(schema: T.StructType) -> T.StructType:
    for field in schema:
        if T.contains_type(field.dataType, T.NullType):
            raise PySparkValueError(
                f"The type of `{field.name}` can't be inferred from nulls and empty values alone. "
                "Give a schema.",
                "CANNOT_DETERMINE_TYPE",
            )
    return schema


def _names(found: list[str], given: list[str] | None) -> list[str] | None:
    """The columns' final names, or `None` if they already have them."""
    if given is None:
        return None
    if len(given) > len(found):
        raise PySparkValueError(
            f"Got the {len(given)} names {given} for {len(found)} columns.", "AXIS_LENGTH_MISMATCH"
        )
    names = given + found[len(given) :]
    return None if names == found else names


def _renamed(frame: _core.Frame, names: list[str] | None) -> _core.Frame:
    return frame if names is None else frame.rename(names)


def _of_pandas(session: "SparkSession", pdf: Any, schema: Schema) -> _core.Frame:
    struct = schema if isinstance(schema, T.StructType) else None
    if struct is None and len(pdf) == 0:
        raise _nothing_to_infer()
    return _of_table(session, from_pandas(pdf, struct, session.conf.get(TIME_ZONE)), schema)


def _of_arrow(session: "SparkSession", source: Any, schema: Schema) -> _core.Frame:
    struct = _as_schema(schema).json() if isinstance(schema, T.DataType) else None
    table = _core.Table.from_arrow(source, struct, session.conf.get(TIME_ZONE))
    return _of_table(session, table, schema)


def _of_table(session: "SparkSession", table: _core.Table, schema: Schema) -> _core.Frame:
    count = max(1, min(len(table), session.sparkContext.defaultParallelism))
    frame = session._core.local(_slices(table, count), sized=True)
    return _renamed(frame, _names(frame.names, schema) if isinstance(schema, list) else None)


def _numpy_as_arrow(array: Any) -> Any:
    pa = require("pyarrow", "createDataFrame of a NumPy array")
    if array.ndim not in (1, 2):
        raise PySparkValueError(
            f"A NumPy array needs 1 or 2 dimensions to be a table, not {array.ndim}.",
            "INVALID_NDARRAY_DIMENSION",
        )
    if array.dtype.names:
        names, columns = list(array.dtype.names), [array[name] for name in array.dtype.names]
    else:
        columns = [array] if array.ndim == 1 else list(array.T)
        names = ["value"] if len(columns) == 1 else [f"_{i + 1}" for i in range(len(columns))]
    # Arrow would share the array's memory, and so see later changes to it.
    return pa.table([pa.array(column.copy()) for column in columns], names=names)
