"""Statistics of a vector column, which the engine computes in one pass each."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from firesteel.errors import IllegalArgumentException
from firesteel.ml._columns import Input, doubles
from firesteel.sql import functions as F
from firesteel.sql.column import call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


class Moments(NamedTuple):
    """The number of vectors, and a statistic of each element. The variance is the sample's."""

    rows: int
    mean: np.ndarray
    variance: np.ndarray
    min: np.ndarray
    max: np.ndarray
    nonzeros: np.ndarray


def moments(dataset: DataFrame, source: Input) -> Moments:
    summary = dataset.select(call("vector_summary", source.column, F.lit(1.0))).collect()[0][0]
    if summary is None or not summary["count"]:
        raise IllegalArgumentException(f"The column {source.name} has no vectors to learn from.")
    rows = summary["count"]
    mean, m2, least, most, nonzeros = (
        np.array(summary[name]) for name in ("mean", "m2", "min", "max", "nonzeros")
    )
    variance = np.maximum(m2 / (rows - 1), 0) if rows > 1 else np.zeros_like(m2)
    return Moments(rows, mean, variance, least, most, nonzeros)


def covariance(dataset: DataFrame, source: Input) -> np.ndarray:
    """The sample covariance. Centring on the mean first avoids cancellation."""
    summary = moments(dataset, source)
    if summary.rows < 2:
        raise IllegalArgumentException(f"A covariance of {source.name} needs two rows or more.")
    products = dataset.select(call("vector_products", source.column, doubles(summary.mean)))
    size = len(summary.mean)
    return np.array(products.collect()[0][0]).reshape(size, size) / (summary.rows - 1)
