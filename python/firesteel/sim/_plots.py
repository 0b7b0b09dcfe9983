"""Plotly figures of a simulation. The engine reduces the trials to what is drawn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from itertools import accumulate
from typing import Any

from firesteel._missing import require
from firesteel.sim._arguments import whole
from firesteel.sim._error_bars import TooFewRows, fraction
from firesteel.sim._estimates import mean_of, means
from firesteel.sim._moments import moments, no_rows
from firesteel.sim._ranks import rank_of, rankings
from firesteel.sim._sample import ColumnOrName, Controls, Sample, pick, sample_of
from firesteel.sql import functions as F
from firesteel.sql import types as T
from firesteel.sql.dataframe import DataFrame

_LINE = "rgb(31, 90, 166)"
_BAND = "rgba(31, 90, 166, 0.2)"
_TAIL = 0.001  # the share at each end that a histogram may leave out
_FIRST_OCTAVE = 6  # convergence is drawn from 64 trials on
_MOST_POINTS = 1_000_000  # of the paths behind a fan chart


def plot_distribution(
    df: DataFrame, column: ColumnOrName = "value", *, bins: int = 80, **layout: Any
) -> Any:
    """A histogram with the mean and the median. Other keywords set the figure's layout.

    The farthest thousandth of the rows at each end is left out, if it would squeeze the rest.
    """
    plotly = require("plotly.graph_objects", "sim.plot_distribution")
    bins = whole("bins", bins, 1, 100_000)
    sample = sample_of(df, column, independent=True)
    ranked = rankings(sample, [_TAIL, 0.5, 1 - _TAIL])[()]
    count, least, greatest = ranked.count, ranked.least[0], ranked.greatest[-1]
    low, median, high = (ranked.below(rank_of(q, count)) for q in (_TAIL, 0.5, 1 - _TAIL))
    slack = (high - low) / 4 or math.inf
    low = least if low - least <= slack else low
    high = greatest if greatest - high <= slack else high
    if sample.whole or low == high:  # each bar takes as many whole numbers as the next
        width = float(math.ceil((high - low + 1) / bins))
        start, bins = low - 0.5, math.ceil((high - low + 1) / width)
    else:
        start, width = low, high / bins - low / bins
    y, heights = F.col("y"), [0] * bins
    place = F.least(F.floor((y - start) / width), F.lit(bins - 1))
    for at, size in sample.rows.filter(y.between(low, high)).groupBy(place).count().collect():
        heights[at] = size
    middles = [start + width * (at + 0.5) for at in range(bins)]
    name = escape(sample.name, quote=False)
    figure = plotly.Figure(
        plotly.Bar(x=middles, y=heights, width=width, name=name, marker_color=_LINE)
    )
    mean = float(moments(sample)[()].means[0])
    for label, x, side in (("mean", mean, mean >= median), ("median", median, mean < median)):
        position = "top right" if side else "top left"
        caption = {"text": label, "bgcolor": "white"}  # it may lie over the bars
        figure.add_vline(x, line_dash="dot", annotation=caption, annotation_position=position)
    if hidden := count - sum(heights):
        _note(
            figure, f"{hidden:,} of {count:,} rows lie beyond, from {least:.4g} to {greatest:.4g}"
        )
    return figure.update_layout(xaxis_title=name, yaxis_title="count").update_layout(layout)


def plot_convergence(
    df: DataFrame,
    column: ColumnOrName = "value",
    *,
    level: float = 0.95,
    controls: Controls = None,
    independent: ColumnOrName | bool | None = None,
    **layout: Any,
) -> Any:
    """The mean and its interval over the first 64, 128, 256... trials, and over all.

    `controls` and `independent` are as for `estimate`. Other keywords set the figure's layout.
    """
    plotly = require("plotly.graph_objects", "sim.plot_convergence")
    level = fraction("level", level)
    sample = sample_of(df, column, None, controls, independent)
    final = means(sample)[()]
    found = {}
    stages = _by_stage(sample, "control" in final.method)
    for key, own in moments(stages).items() if final.count > 2**_FIRST_OCTAVE else ():
        try:
            found[own.count] = mean_of(stages, key, own)
        except ValueError:  # too few rows yet, for an error bar or to bear out a control
            continue
    points = [own for _, own in sorted((found | {final.count: final}).items())]
    x, intervals = [own.count for own in points], [own.interval(level) for own in points]
    name = escape(sample.name, quote=False)
    band = _band(x, [own.low for own in intervals], [own.high for own in intervals])
    line = {"x": x, "y": [own.value for own in points], "line_color": _LINE, "name": "estimate"}
    figure = plotly.Figure(
        [plotly.Scatter(**band, name=f"{level * 100:g}% interval"), plotly.Scatter(**line)]
    )
    _note(figure, str(final))
    figure.update_layout(xaxis_title="rows", xaxis_type="log", yaxis_title=name)
    return figure.update_layout(layout)


def _by_stage(sample: Sample, is_controlled: bool) -> Sample:
    """Grouped by the powers of two that a row's trial lies below. Most rows lie below few."""
    rows = sample.rows if sample.numbered is None else sample.numbered
    trials, position = sample.trials, F.col("trial")
    if trials is None:
        partition = F.spark_partition_id()
        sizes = dict(map(tuple, rows.groupBy(partition).count().collect()))
        if not sizes:
            raise no_rows(sample)
        starts = [0, *accumulate(sizes.get(at, 0) for at in range(max(sizes) + 1))]
        within = F.monotonically_increasing_id().bitwiseAND(2**33 - 1)
        trials, position = starts[-1], F.lit(starts)[partition] + within
    last = max((trials - 1).bit_length() - 1, _FIRST_OCTAVE)
    rows = rows.withColumn("position", position).filter(F.col("position") < 2**last)
    first = F.greatest(F.floor(F.log2(F.col("position") + 0.5)) + 1, F.lit(_FIRST_OCTAVE))
    rows = rows.withColumn("k0", F.explode(F.sequence(first, F.lit(last))))
    # A kernel's control that holds for all trials holds for the first ones too.
    controls = [
        replace(own, trials=None) for own in sample.controls if is_controlled or own.trials is None
    ]
    labels = [T.StructField("stage", T.LongType())]
    return replace(sample, rows=rows, labels=labels, controls=controls)


def plot_paths(
    df: DataFrame,
    column: ColumnOrName = "path",
    *,
    levels: Sequence[float] = (0.5, 0.8, 0.95),
    examples: int = 5,
    **layout: Any,
) -> Any:
    """A fan chart of an array column: its median at each step, and the first `examples` paths.

    Each band holds the central share of the paths that `levels` gives. They are drawn from the
    first rows, up to a million points in all. Other keywords set the figure's layout.
    """
    plotly = require("plotly.graph_objects", "sim.plot_paths")
    levels = sorted((fraction("levels", level) for level in levels), reverse=True)
    examples = whole("examples", examples, 0, 1000)
    if isinstance(df, DataFrame) and isinstance(column, str) and column == "path":
        if column not in df.columns:
            raise ValueError("there is no column `path`. Call the kernel with paths=True")
    path, field = pick(df, "column", column)
    kind = field.dataType
    if not (isinstance(kind, T.ArrayType) and isinstance(kind.elementType, T.NumericType)):
        raise TypeError(f"`{field.name}` is {kind.simpleString()}, but paths are arrays of numbers")
    paths = df.select(path.cast("array<double>").alias("path")).dropna()
    first = [row.path for row in paths.take(max(examples, 1))]
    if not first:
        raise TooFewRows(f"too few rows to draw `{field.name}`: there are none")
    most = max(_MOST_POINTS // max(*map(len, first), 1), 100)
    shares = [0.5, *(side for level in levels for side in ((1 - level) / 2, (1 + level) / 2))]
    points = paths.limit(most).select(F.posexplode("path").alias("step", "y"))
    steps = points.groupBy("step").agg(F.percentile("y", shares).alias("at"), F.count("*"))
    found = steps.orderBy("step").collect()
    x = [row.step for row in found]
    median, *edges = ([row.at and row.at[at] for row in found] for at in range(len(shares)))
    traces = [
        plotly.Scatter(**_band(x, low, high), name=f"{level * 100:g}% of paths")
        for level, low, high in zip(levels, edges[::2], edges[1::2], strict=True)
    ]
    thin = {"line": {"color": "rgba(90, 90, 90, 0.5)", "width": 1}, "showlegend": False}
    traces += [
        plotly.Scatter(y=own, mode="lines", name="a path", **thin) for own in first[:examples]
    ]
    traces.append(plotly.Scatter(x=x, y=median, mode="lines", line_color=_LINE, name="median"))
    figure = plotly.Figure(traces)
    if found and found[0][-1] == most:
        _note(figure, f"From the first {most:,} paths")
    figure.update_layout(xaxis_title="step", yaxis_title=escape(field.name, quote=False))
    return figure.update_layout(layout)


def _band(x: list[int], low: list[float], high: list[float]) -> dict[str, Any]:
    outline = {"x": x + x[::-1], "y": high + low[::-1], "mode": "lines", "line_width": 0}
    return outline | {"fill": "toself", "fillcolor": _BAND, "hoverinfo": "name"}


def _note(figure: Any, text: str) -> None:
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "yanchor": "bottom"}
    figure.add_annotation(text=text, showarrow=False, **corner)
