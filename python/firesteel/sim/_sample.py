"""The rows behind an estimate, and which of them are independent of each other."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from firesteel._core import Table
from firesteel.sim._arguments import real
from firesteel.sim._design import CONTROL_KEY, DESIGN_KEY, Design, designs, marks
from firesteel.sim._error_bars import Estimate, Estimates
from firesteel.sql import functions as F
from firesteel.sql import types as T
from firesteel.sql.column import Column
from firesteel.sql.dataframe import DataFrame

Key = tuple[Any, ...]  # a group's values, in the core's stored form
ColumnOrName = Column | str
Grouping = ColumnOrName | Sequence[ColumnOrName] | None
Controls = Mapping[str, float | Column] | bool | None

_REMEDY = (
    "Pass independent=True if the rows are independent, or name a column in `independent` "
    "such that rows which differ in it are"
)
_MOST_KEPT = 2**21  # trials, of some 16 bytes each


@dataclass(frozen=True)
class Control:
    """A column of the sample whose mean is known. A kernel's own holds over `trials` rows."""

    name: str
    mean: float
    trials: int | None = None


@dataclass(frozen=True)
class Sample:
    """`rows` has the keys `k0...`, the doubles `y` and `x0...` (the controls), and maybe `trial`.

    `method` is a design's, or "clustered" if `trial` is the user's own number for dependent rows.
    `repeats` says that a trial may have several rows, and `whole` that `y` holds integers.
    """

    rows: DataFrame
    name: str
    whole: bool
    labels: list[T.StructField]
    controls: list[Control]
    method: str = "plain"
    replicates: int = 1
    repeats: bool = False
    trials: int | None = None
    numbered: DataFrame | None = None  # the rows of a simulation, always with `trial`

    @property
    def keys(self) -> list[str]:
        return [f"k{at}" for at in range(len(self.labels))]

    @property
    def values(self) -> list[str]:
        return ["y", *(f"x{at}" for at in range(len(self.controls)))]

    @property
    def has_independent_rows(self) -> bool:
        return self.method == "plain" and not self.repeats

    def of(self, value: Column, whole: bool = False) -> Sample:
        """The same rows with another `y`."""
        return replace(self, rows=self.rows.withColumn("y", value.cast("double")), whole=whole)

    def kept(self) -> Sample:
        """Computed once for several passes, if that takes little memory."""
        if self.trials is None or self.trials > _MOST_KEPT or self.repeats:
            return self
        return replace(self, rows=DataFrame(self.rows._frame.checkpoint(), self.rows.sparkSession))

    def with_constant(self, name: str, values: Mapping[Key, float]) -> Sample:
        """With a column that holds each group's value."""
        if not self.keys:
            return replace(self, rows=self.rows.withColumn(name, F.lit(values[()])))
        table = [(*key, value) for key, value in values.items()]
        return replace(self, rows=look_up(self.rows, self.keys, table, [(name, T.DoubleType())]))

    def by_key(self, df: DataFrame) -> Iterator[tuple[Key, tuple[Any, ...]]]:
        """The stored values of a frame that starts with the keys, split after those."""
        width = len(self.keys)
        for row in stored_rows(df):
            # NaN differs from itself, but a dict finds the very same object.
            yield tuple(math.nan if part != part else part for part in row[:width]), row[width:]

    def subject(self, key: Key) -> str:
        """The column and the group, for an error."""
        if not key:
            return f"`{self.name}`"
        [row] = self._readable([key])
        parts = (f"{label.name}={part!r}" for label, part in zip(self.labels, row, strict=True))
        return f"`{self.name}` in the group {', '.join(parts)}"

    def result(self, found: Mapping[Key, Estimate]) -> Any:
        """The one estimate, or those of all groups."""
        if not self.keys:
            return found[()]
        order = sorted(found, key=lambda key: [(p is not None, p != p, p) for p in key])
        pairs = zip(self._readable(order), order, strict=True)
        return Estimates(self.labels, {readable: found[key] for readable, key in pairs})

    def _readable(self, keys: Sequence[Key]) -> list[tuple[Any, ...]]:
        rows = _local(self.rows, keys, self.labels).collect()
        return [tuple(bytes(p) if isinstance(p, bytearray) else p for p in row) for row in rows]


def stored_rows(df: DataFrame) -> Iterator[tuple[Any, ...]]:
    table = df._frame.collect()
    return zip(*map(table.column, range(len(df.columns))), strict=True)


def _local(like: DataFrame, rows: Sequence[Key], fields: list[T.StructField]) -> DataFrame:
    columns = [[row[at] for row in rows] for at in range(len(fields))]
    table = Table.from_columns(columns, T.StructType(fields).json())
    return DataFrame(like.sparkSession._core.local([table], True), like.sparkSession)


def look_up(
    df: DataFrame, on: list[str], table: Sequence[Key], added: list[tuple[str, T.DataType]]
) -> DataFrame:
    """The rows whose columns `on` start a row of `table`, with the rest of it in their place."""
    fields = [T.StructField(f"_{name}", df.schema[name].dataType) for name in on]
    fields += [T.StructField(f"_new_{name}", kind) for name, kind in added]
    matches = [F.col(name).eqNullSafe(F.col(f"_{name}")) for name in on]
    joined = df.join(F.broadcast(_local(df, table, fields)), matches)
    kept = [name for name in df.columns if name not in dict(added)]
    return joined.select(*kept, *(F.col(f"_new_{name}").alias(name) for name, _ in added))


def pick(df: DataFrame, argument: str, column: Any) -> tuple[Column, T.StructField]:
    """A column of `df`, with its name and type. Text is a name, or else SQL."""
    if not isinstance(df, DataFrame):
        raise TypeError(f"df must be a DataFrame, but is {type(df).__name__}")
    if isinstance(column, str):
        is_name = df.columns.count(column) == 1
        column = df[df.columns.index(column)] if is_name else F.expr(column)
    elif not isinstance(column, Column):
        raise TypeError(f"{argument} must be a Column or its name, but is {column!r}")
    fields = df.select(column).schema.fields
    if len(fields) != 1:
        raise ValueError(f"{argument} must be one column, but is {len(fields)}")
    return column, fields[0]


def _number(df: DataFrame, argument: str, column: Any) -> tuple[Column, T.StructField]:
    column, field = pick(df, argument, column)
    if not isinstance(field.dataType, T.NumericType | T.BooleanType):
        raise TypeError(
            f"`{field.name}` is {field.dataType.simpleString()}, but an estimate needs a numeric "
            "or boolean column. Cast it, or choose another"
        )
    return column.cast("double"), field


def sample_of(
    df: DataFrame,
    column: ColumnOrName,
    by: Grouping = None,
    controls: Controls = False,
    independent: ColumnOrName | bool | None = None,
) -> Sample:
    """Checks an estimator's arguments, and finds the design of the simulation behind `df`."""
    value, field = _number(df, "column", column)
    items, labels, known = [value.alias("y")], [], []
    for at, part in enumerate([] if by is None else by if isinstance(by, list | tuple) else [by]):
        key, label = pick(df, "by", part)
        if not isinstance(label.dataType, T.AtomicType):
            raise TypeError(
                f"by must name columns of single values, but `{label.name}` is "
                f"{label.dataType.simpleString()}"
            )
        items.append(key.alias(f"k{at}"))
        labels.append(T.StructField(label.name, label.dataType))
    if not isinstance(controls, Mapping | bool | None):
        raise TypeError(f"controls must map columns to their known means, but is {controls!r}")
    for at, (name, mean) in enumerate(controls.items() if isinstance(controls, Mapping) else ()):
        control, own = _number(df, "a control", name)
        if isinstance(mean, Column):
            control, mean = control - _number(df, "a control's mean", mean)[0], 0.0
        items.append(control.alias(f"x{at}"))
        known.append(Control(own.name, real(f"the mean of the control `{own.name}`", mean)))
    whole = isinstance(field.dataType, T.IntegralType | T.BooleanType)
    is_clustered = not isinstance(independent, bool | None)
    if is_clustered:
        unit, own = pick(df, "independent", independent)
        unit = unit.cast("long") if isinstance(own.dataType, T.IntegralType) else F.xxhash64(unit)
        items.append(unit.alias("trial"))
    sample = Sample(df.select(items), field.name, whole, labels, known)
    if controls is not False:
        sample = _with_own_control(sample, required=controls is True)
    if is_clustered:
        return replace(sample, method="clustered", repeats=True)
    return sample if independent else _with_design(sample)


def _with_own_control(sample: Sample, required: bool) -> Sample:
    found = marks(sample.rows, CONTROL_KEY)
    if len(found) == 1 and (rows := found[0][1]) is not None and not sample.keys:
        control = Control("control", found[0][0]["mean"], found[0][0]["trials"])
        rows = rows.withColumnRenamed(CONTROL_KEY, f"x{len(sample.controls)}")
        return replace(sample, rows=rows, controls=[*sample.controls, control])
    if required:
        raise ValueError(
            "controls=True needs the rows of one kernel that was called with "
            "control_variate=True, and no `by`. For a control of your own, pass {column: mean}"
        )
    return sample


def _with_design(sample: Sample) -> Sample:
    found = designs(sample.rows)
    if not found:
        return sample
    if any(rows is None for _, rows in found):
        raise ValueError(
            f"the rows of `{sample.name}` no longer belong to one trial each, as after an "
            f"aggregate, a window or a step in Python, so their error bar can't be known. {_REMEDY}"
        )
    method, replicates = _common_method([design for design, _ in found])
    numbered = found[0][1]
    assert numbered is not None
    rows = numbered.withColumnRenamed(DESIGN_KEY, "trial")
    if len(found) > 1:
        _check_alignment(rows, sample.name)
    repeats = sample.rows._frame.repeats(DESIGN_KEY) or any(design.sweep for design, _ in found)
    trials = max(design.trials for design, _ in found)
    sample = replace(
        sample, method=method, replicates=replicates, repeats=repeats, trials=trials, numbered=rows
    )
    # To fetch a column that was dropped would pass by a cache of the rest.
    return sample if sample.has_independent_rows else replace(sample, rows=rows)


def _common_method(found: list[Design]) -> tuple[str, int]:
    """Plain trials are independent however they are gathered, so they go with any method."""
    methods = {(own.method, own.replicates) for own in found if own.method != "plain"}
    if len(methods) > 1:
        names = (f"sobol with {n} replicates" if m == "sobol" else m for m, n in sorted(methods))
        raise ValueError(
            f"the rows mix simulations by different methods ({' and '.join(names)}), which have "
            "no error bar in common. Run them by one method, or estimate each apart"
        )
    return methods.pop() if methods else ("plain", 1)


def _check_alignment(rows: DataFrame, name: str) -> None:
    """Joined simulations have independent units only if each row has one trial number."""
    for _, both in designs(rows):
        if both is None or not both.filter(F.col("trial") != F.col(DESIGN_KEY)).isEmpty():
            raise ValueError(
                f"the rows of `{name}` combine different trials of two simulations, so their "
                f"error bar can't be known. Join on `trial`. Or: {_REMEDY}"
            )
