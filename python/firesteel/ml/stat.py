"""Statistics of vector columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from firesteel.errors import IllegalArgumentException
from firesteel.ml._absent import stand_in, with_absent
from firesteel.ml._columns import VECTOR, read_input
from firesteel.ml._moments import covariance
from firesteel.ml.functions import array_to_vector, vector_to_array
from firesteel.ml.linalg import DenseMatrix, MatrixUDT
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call, to_expr
from firesteel.sql.types import StructField, StructType
from firesteel.sql.window import Window

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

__all__ = ["Correlation", "Summarizer", "SummaryBuilder"]


class Correlation:
    """Correlations between the elements of vectors."""

    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        """A DataFrame of one matrix. `method` is pearson or spearman.

        An element that never varies has NaN for its correlations with the others.
        """
        if method not in ("pearson", "spearman"):
            raise IllegalArgumentException(f"method must be pearson or spearman, not {method!r}.")
        source = read_input(dataset, column, VECTOR)
        if method == "spearman":
            dataset = _ranks(dataset, source.column)
            source = read_input(dataset, "ranks", VECTOR)
        matrix = covariance(dataset, source)
        variances = np.diag(matrix)
        deviations = np.sqrt(np.where(variances > 0, variances, np.nan))
        matrix = matrix / np.outer(deviations, deviations)
        np.fill_diagonal(matrix, 1.0)
        result = DenseMatrix(len(matrix), len(matrix), matrix.ravel(order="F"))
        schema = StructType([StructField(f"{method}({column})", MatrixUDT(), False)])
        return dataset.sparkSession.createDataFrame([(result,)], schema)


def _ranks(dataset: DataFrame, vector: Column) -> DataFrame:
    """Vectors of each element's rank in its column. Ties share the mean of their ranks."""
    rows = dataset.select(F.monotonically_increasing_id().alias("row"), vector.alias("vector"))
    cells = rows.select("row", F.posexplode(vector_to_array("vector")).alias("feature", "value"))
    by_value = Window.partitionBy("feature").orderBy("value")
    # The default frame ends at the last of the ties.
    rank = (F.rank().over(by_value) + F.count("*").over(by_value)) / 2
    ranked = cells.select("row", F.struct("feature", rank.alias("rank")).alias("cell"))
    joined = ranked.groupBy("row").agg(F.sort_array(F.collect_list("cell")).alias("cells"))
    return joined.select(array_to_vector("cells.rank").alias("ranks")).localCheckpoint()


def _with_scalar(array: Column, scalar: Column, combine: Callable[..., Column]) -> Column:
    return F.zip_with(array, F.array_repeat(scalar, F.size(array)), combine)


def _variance(summary: Column) -> Column:
    freedom = summary["weight"] - F.try_divide(summary["weight_squares"], summary["weight"])
    return _with_scalar(
        summary["m2"], freedom, lambda m2, n: F.when(n > 0, m2 / n).otherwise(F.lit(0.0))
    )


def _roots(array: Column) -> Column:
    return F.transform(array, lambda value: F.sqrt(value))


_ARRAY_METRICS: dict[str, Callable[[Column], Column]] = {
    "mean": lambda summary: summary["mean"],
    "sum": lambda summary: _with_scalar(summary["mean"], summary["weight"], lambda a, b: a * b),
    "variance": _variance,
    "std": lambda summary: _roots(_variance(summary)),
    "numNonZeros": lambda summary: summary["nonzeros"],
    "max": lambda summary: summary["max"],
    "min": lambda summary: summary["min"],
    "normL1": lambda summary: summary["l1"],
    "normL2": lambda summary: _roots(summary["squares"]),
}


def _weight(column: Column | None) -> Column:
    return F.lit(1.0) if column is None else column


def _metric(name: str, vector: Column, weight: Column | None) -> Column:
    summary = call("vector_summary", vector, Column(to_expr(_weight(weight))).cast("double"))
    return summary["count"] if name == "count" else array_to_vector(_ARRAY_METRICS[name](summary))


def _single(name: str, doc: str) -> Any:
    def metric(col: Column, weightCol: Column | None = None) -> Column:
        return _metric(name, col, weightCol).alias(f"{name}({to_expr(col)})")

    metric.__name__, metric.__doc__ = name, doc
    return staticmethod(metric)


class SummaryBuilder:
    """Some metrics, chosen by `Summarizer.metrics`."""

    def __init__(self, metrics: tuple[str, ...]) -> None:
        known = ["count", *_ARRAY_METRICS]
        if not metrics or any(name not in known for name in metrics):
            raise IllegalArgumentException(f"Choose metrics from {known}, not {list(metrics)}.")
        self._metrics = metrics

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """An aggregate: a struct with a field for each metric."""
        fields = [_metric(name, featuresCol, weightCol).alias(name) for name in self._metrics]
        arguments = f"{to_expr(featuresCol)}, {to_expr(_weight(weightCol))}"
        return F.struct(*fields).alias(f"aggregate_metrics({arguments})")


class Summarizer:
    """Aggregates of a vector column, element by element, perhaps with a weight for each row."""

    count = _single("count", "The number of vectors whose weight is not zero.")
    mean = _single("mean", "The mean.")
    sum = _single("sum", "The sum.")
    variance = _single("variance", "The sample variance.")
    std = _single("std", "The sample standard deviation.")
    numNonZeros = _single("numNonZeros", "The number of values that are not zero.")
    max = _single("max", "The greatest value.")
    min = _single("min", "The least value.")
    normL1 = _single("normL1", "The sum of absolute values.")
    normL2 = _single("normL2", "The Euclidean norm.")

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        """Chooses several metrics, by the names of the methods here, to compute in one pass."""
        return SummaryBuilder(metrics)


if not TYPE_CHECKING:

    def __getattr__(name):
        return stand_in("pyspark.ml.stat", name)


def __dir__() -> list[str]:
    return with_absent("pyspark.ml.stat", __all__)
