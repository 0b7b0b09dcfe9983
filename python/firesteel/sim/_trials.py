"""`sim.trials`: a user's model, and sweeps of its parameters, as a DataFrame."""

from __future__ import annotations

import dataclasses
import inspect
import json
import warnings
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from firesteel import jit
from firesteel.sim._arguments import partition_count, session
from firesteel.sim._design import Design
from firesteel.sim._fields import Layout, array_of, schema_json
from firesteel.sim._model import Model, TrialTask
from firesteel.sim._probe import REPORT_SCHEMA, Probe
from firesteel.sql import types as T
from firesteel.sql.conversion import to_rows
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.types import schema_from_json
from firesteel.sql.types.parsing import parse_type

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

# Rows of parameters may differ in cost, and smaller tasks even that out.
_SWEEP_TASKS_PER_THREAD = 4


def trials(
    spark: SparkSession,
    function: Callable[..., Any],
    n: int,
    *,
    seed: int,
    parameters: DataFrame | None = None,
    method: str = "plain",
    replicates: int | None = None,
    schema: str | T.DataType | None = None,
    partitions: int | None = None,
) -> DataFrame:
    """Calls `function(rng)` for each of `n` trials, giving the columns `trial` and `value`.

    A dict or a named tuple gives a column for each field instead of `value`. `rng` is a `sim.Rng`:
    a `random.Random` whose draws depend only on `seed` and the trial's number. The function is
    compiled where it can be; `explain` says whether it was.

    With `parameters`, each of its rows gets `n` trials of `function(rng, **row)`, with the same
    draws, and its columns come first in the result. `method` is "plain", "antithetic" or "sobol",
    and `replicates` is how many times Sobol points are scrambled.

    The result is lazy, but this call reads `parameters` and tries a few trials to find the columns.
    `schema` sets their types instead: one such as `"double"`, or `"profit double, days int"`.
    """
    spark = session(spark)
    if not callable(function):
        raise TypeError(f"function must be a function of rng, but is {function!r}")
    design = Design.checked(n, seed, method, replicates, name="n")
    parts = partition_count(spark, partitions)
    given = None if schema is None else parse_type(schema)
    columns, rows, stored = _read(parameters)
    _check_signature(function, columns.names)
    if not rows and given is None:
        raise ValueError(
            "parameters has no rows, so the model's columns are unknown. Give a schema."
        )
    if partitions is None and len(rows) > 1:
        parts *= _SWEEP_TASKS_PER_THREAD

    compiles = jit.is_enabled(spark._core.get(jit.SETTING))
    model = Model(
        function, design.seed, design.method, design.replicates, columns.names, rows, compiles
    )
    layout, note = _probe(spark, model, design.trials, None if given is None else _layout(given))
    _check_names([*columns.names, "trial", *layout.names])

    results = schema_from_json(schema_json(layout.names, layout.types)).fields
    output = T.StructType([*columns.fields, T.StructField("trial", T.LongType(), False), *results])
    task = TrialTask(model, layout, stored, columns.json())
    orders = spark.range(0, parts, 1, parts).selectExpr(f"{design.trials}L", "id", f"{parts}L")
    work = spark.sparkContext._function(_name_of(function), task, output.json(), note=note)
    df = DataFrame(orders._frame.map_partitions(work), spark)
    design = dataclasses.replace(design, sweep=parameters is not None)
    return design.mark(df if given is None else _cast(df, given))


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _read(parameters: Any) -> tuple[T.StructType, list[tuple[Any, ...]], list[list[Any]]]:
    """The parameters' schema, their rows as the model gets them, and their stored columns."""
    if parameters is None:
        return T.StructType([]), [()], []
    if not isinstance(parameters, DataFrame):
        raise TypeError(
            f"parameters must be a DataFrame, but is a {type(parameters).__name__}. Make one with "
            "spark.createDataFrame, or fix a single value with functools.partial."
        )
    columns = T.StructType(
        [T.StructField(field.name, field.dataType, field.nullable) for field in parameters.schema]
    )
    table = parameters._frame.collect()
    stored = [table.column(position) for position in range(len(columns))]
    # SQL reads 0.1 as a decimal, which Python would refuse to multiply by a draw.
    rows = [
        tuple(float(value) if isinstance(value, Decimal) else value for value in row)
        for row in to_rows(table, columns)
    ]
    return columns, rows, stored


def _check_signature(function: Callable[..., Any], names: Sequence[str]) -> None:
    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except ValueError:  # Some built-in functions have none.
        return
    try:
        signature.bind(None, **dict.fromkeys(names))
    except TypeError as error:
        call = ", ".join(["rng", *(f"{name}=..." for name in names)])
        raise TypeError(
            f"function is called as {_name_of(function)}({call}), which does not fit: {error}. It "
            "takes rng, and each column of parameters by its name."
        ) from None


def _check_names(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(
                f"The result would have two columns named `{name}`. The parameters, `trial` and "
                "the model's fields (or `value`) each need a name of their own."
            )
        seen.add(name.lower())


def _probe(
    spark: SparkSession, model: Model, count: int, given: Layout | None
) -> tuple[Layout, str]:
    """The model's layout, and the line about it for `explain`."""
    task = Probe(model, count, given)
    work = spark.sparkContext._function(_name_of(model.function), task, REPORT_SCHEMA)
    (answer,) = spark._core.range(0, 1, 1, 1).map_partitions(work).collect().column(0)
    fields, types, note, modules = json.loads(answer)
    if modules:
        warnings.warn(
            f"The model draws from the global generator of {' and '.join(modules)}. That is seeded "
            "for each trial, so the result is repeatable, but it is slow, and gains nothing from "
            "antithetic pairs or Sobol points. Draw from rng instead.",
            stacklevel=3,
        )
    return Layout(fields and tuple(fields), types), note


def _layout(schema: T.DataType) -> Layout:
    if not isinstance(schema, T.StructType):
        return Layout(None, [_widest(schema)])
    if not schema.fields:
        raise ValueError("schema must have at least one field")
    return Layout(tuple(schema.names), [_widest(field.dataType) for field in schema])


def _widest(kind: T.DataType) -> Any:
    """The type in which a worker hands over values of this one."""
    if isinstance(kind, T.ArrayType):
        return array_of(_widest(kind.elementType))
    if isinstance(kind, T.IntegralType):
        return "long"
    if isinstance(kind, T.FloatType | T.DoubleType):
        return "double"
    if kind in (T.BooleanType(), T.StringType()):
        return kind.jsonValue()
    raise TypeError(
        f"schema may hold booleans, integers, floats, strings and arrays of those, but has "
        f"{kind.simpleString()}. Cast the column afterwards."
    )


def _cast(df: DataFrame, schema: T.DataType) -> DataFrame:
    kinds = [field.dataType for field in schema] if isinstance(schema, T.StructType) else [schema]
    columns = df._frame.columns()
    for position, kind in enumerate(kinds, -len(kinds)):
        columns[position] = columns[position].cast(kind.json()).alias([df.columns[position]])
    return DataFrame(df._frame.select(columns), df.sparkSession)
