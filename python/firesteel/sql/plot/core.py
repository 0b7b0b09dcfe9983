"""Draws reduced points as Plotly figures, which is what PySpark's `df.plot` gives too."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from firesteel._missing import require, unsupported
from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import expect, expect_one_of, names_of
from firesteel.sql.plot import points
from firesteel.sql.types import NumericType

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

Names = str | Sequence[str]

_KINDS = ["line", "area", "bar", "barh", "scatter", "pie", "hist"]


def _text(value: Any) -> Any:
    """Plotly reads some HTML in its labels, so text from the data is escaped."""
    return escape(value, quote=False) if isinstance(value, str) else value


def _series_names(argument: str, value: Names) -> list[str]:
    names = names_of(argument, value)
    if not names:
        raise PySparkValueError("A chart needs a numeric column.", "CANNOT_BE_EMPTY")
    return names


class PySparkPlotAccessor:
    """`df.plot`. Each method gives a Plotly figure, and takes its layout as keywords.

    At most `spark.sql.pyspark.plotting.max_rows` points, by default 1,000, leave the engine.
    """

    def __init__(self, data: DataFrame) -> None:
        self.data = data

    def __call__(self, kind: str = "line", backend: str | None = None, **kwargs: Any) -> Any:
        expect_one_of("backend", backend or "plotly", ["plotly"])
        expect_one_of("kind", kind, [*_KINDS, "box", "kde"])
        return getattr(self, kind)(**kwargs)

    def line(self, x: str, y: Names, **layout: Any) -> Any:
        """Lines in order of `x`. Too many rows are averaged over equal steps of `x`."""
        return self._plot(points.curve, x, y, layout, type="scatter", mode="lines")

    def area(self, x: str, y: Names, **layout: Any) -> Any:
        """As `line`, filled and stacked."""
        return self._plot(points.curve, x, y, layout, type="scatter", mode="lines", stackgroup="y")

    def scatter(self, x: str, y: Names, **layout: Any) -> Any:
        """A point for each row. Too many rows are sampled."""
        return self._plot(points.scattered, x, y, layout, type="scatter", mode="markers")

    def bar(self, x: str, y: Names, **layout: Any) -> Any:
        """Bars of the sum of `y` for each value of `x`."""
        return self._plot(points.totals, x, y, layout, type="bar")

    def barh(self, x: Names, y: str, **layout: Any) -> Any:
        """Horizontal bars of the sum of `x` for each value of `y`."""
        return self._plot(points.totals, y, x, layout, ("y", "x"), type="bar", orientation="h")

    def pie(self, x: str, y: str, **layout: Any) -> Any:
        """Slices of the sum of `y` for each value of `x`."""
        expect("y", y, str)
        return self._plot(points.totals, x, y, layout, ("labels", "values"), type="pie")

    def hist(self, column: Names | None = None, bins: int = 10, **layout: Any) -> Any:
        """Counts in bins of equal width, for the named columns or for every numeric one."""
        plotly = require("plotly.graph_objects", "DataFrame.plot")
        if column is None:
            column = [f.name for f in self.data.schema if isinstance(f.dataType, NumericType)]
        names = _series_names("column", column)
        edges, counts, _ = points.histogram(self.data, names, bins)
        middles = [(low + high) / 2 for low, high in pairwise(edges)]
        traces = [
            plotly.Bar(x=middles, y=heights, name=_text(name), width=edges[1] - edges[0])
            for name, heights in zip(names, counts, strict=True)
        ]
        titles = {"xaxis_title": _title(names), "yaxis_title": "count"}
        return plotly.Figure(traces).update_layout(barmode="stack", **titles).update_layout(layout)

    def box(self, column: Names | None = None, **layout: Any) -> Any:
        """Not supported."""
        raise unsupported("box plots", "Use `hist`, or `summary` for the quartiles.")

    def kde(self, *args: Any, **kwargs: Any) -> Any:
        """Not supported."""
        raise unsupported("density plots", "Use `hist`.")

    def _plot(
        self,
        reduce: Any,
        x: str,
        y: Names,
        layout: dict[str, Any],
        axes: tuple[str, str] = ("x", "y"),
        **style: Any,
    ) -> Any:
        plotly = require("plotly.graph_objects", "DataFrame.plot")
        expect(axes[0], x, str)
        names = _series_names(axes[1], y)
        most = int(self.data._setting("spark.sql.pyspark.plotting.max_rows", "1000"))
        found: points.Points = reduce(self.data, x, names, max(most, 1))
        places = list(map(_text, found.x))
        figure = plotly.Figure(
            [
                {axes[0]: places, axes[1]: values, "name": _text(name), **style}
                for name, values in zip(names, found.series, strict=True)
            ]
        )
        if style["type"] != "pie":
            titles = {f"{axes[0]}axis_title": _text(x), f"{axes[1]}axis_title": _title(names)}
            figure.update_layout(titles)
        if found.note:
            corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 1, "yanchor": "bottom"}
            figure.add_annotation(text=_text(found.note), showarrow=False, **corner)
        return figure.update_layout(layout)


def _title(names: list[str]) -> str:
    return _text(names[0]) if len(names) == 1 else "value"
