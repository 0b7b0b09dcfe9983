"""Stages that learn the scale of each feature, and even it out."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from firesteel.errors import IllegalArgumentException
from firesteel.ml._attributes import sized
from firesteel.ml._columns import VECTOR, doubles, elements, scale
from firesteel.ml._moments import moments
from firesteel.ml.base import Estimator
from firesteel.ml.feature._stage import FittedModel, OneColumn
from firesteel.ml.linalg import DenseVector
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, between
from firesteel.ml.param.shared import HasRelativeError
from firesteel.sql import functions as F
from firesteel.sql.column import call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_BEST_ACCURACY = 2**31 - 1


def _divided(dividend: float, divisors: np.ndarray, by_zero: float = 0.0) -> np.ndarray:
    return np.divide(dividend, divisors, out=np.full(len(divisors), by_zero), where=divisors != 0)


class _Scaling(OneColumn):
    def _standardize(
        self, dataset: DataFrame, center: DenseVector | None, spread: DenseVector, divide: bool
    ) -> DataFrame:
        factor = _divided(1, spread.array) if divide else np.ones(len(spread))
        scaled = scale(self._input(dataset, VECTOR).column, factor, center)
        return self._output(dataset, scaled, sized(len(spread)))


class _StandardParams(_Scaling):
    withMean = Setting("whether to subtract the mean", To.toBoolean, False)
    withStd = Setting("whether to divide by the standard deviation", To.toBoolean, True)


class StandardScalerModel(_StandardParams, FittedModel):
    """Holds each feature's `mean` and `std`."""

    _learned = ("mean", "std")
    mean: DenseVector
    std: DenseVector

    def _transform(self, dataset: DataFrame) -> DataFrame:
        center = self.mean if self._get("withMean") else None
        return self._standardize(dataset, center, self.std, self._get("withStd"))


class StandardScaler(_StandardParams, Estimator[StandardScalerModel]):
    """Gives each feature a sample standard deviation of 1 and, if asked, a mean of 0."""

    def _fit(self, dataset: DataFrame) -> StandardScalerModel:
        summary = moments(dataset, self._input(dataset, VECTOR))
        mean, std = DenseVector(summary.mean), DenseVector(np.sqrt(summary.variance))
        return self._pass_on(StandardScalerModel._of(mean, std))


class _MinMaxParams(OneColumn):
    min = Setting("what the least value becomes", To.toFloat, 0.0)
    max = Setting("what the greatest value becomes", To.toFloat, 1.0)

    def _bounds(self) -> tuple[float, float]:
        low, high = self._get("min"), self._get("max")
        if not low < high:
            raise IllegalArgumentException(f"min ({low}) must be less than max ({high}).")
        return low, high


class MinMaxScalerModel(_MinMaxParams, FittedModel):
    """Holds each feature's `originalMin` and `originalMax`."""

    _learned = ("originalMin", "originalMax")
    originalMin: DenseVector
    originalMax: DenseVector

    def _transform(self, dataset: DataFrame) -> DataFrame:
        low, high = self._bounds()
        ranges = self.originalMax.array - self.originalMin.array
        offset = np.where(ranges == 0, (low + high) / 2, low)
        vector = self._input(dataset, VECTOR).column
        scaled = scale(vector, _divided(high - low, ranges), self.originalMin, offset)
        return self._output(dataset, call("compress_vector", scaled), sized(len(ranges)))


class MinMaxScaler(_MinMaxParams, Estimator[MinMaxScalerModel]):
    """Maps each feature's range onto [min, max]. A constant feature goes to the middle."""

    def _fit(self, dataset: DataFrame) -> MinMaxScalerModel:
        self._bounds()
        summary = moments(dataset, self._input(dataset, VECTOR))
        least, most = DenseVector(summary.min), DenseVector(summary.max)
        return self._pass_on(MinMaxScalerModel._of(least, most))


class MaxAbsScalerModel(OneColumn, FittedModel):
    """Holds each feature's `maxAbs`."""

    _learned = ("maxAbs",)
    maxAbs: DenseVector

    def _transform(self, dataset: DataFrame) -> DataFrame:
        factor = _divided(1, self.maxAbs.array, by_zero=1.0)
        scaled = scale(self._input(dataset, VECTOR).column, factor)
        return self._output(dataset, scaled, sized(len(factor)))


class MaxAbsScaler(OneColumn, Estimator[MaxAbsScalerModel]):
    """Divides each feature by its greatest magnitude, which keeps vectors sparse."""

    def _fit(self, dataset: DataFrame) -> MaxAbsScalerModel:
        summary = moments(dataset, self._input(dataset, VECTOR))
        greatest = np.maximum(np.abs(summary.min), np.abs(summary.max))
        return self._pass_on(MaxAbsScalerModel._of(DenseVector(greatest)))


class _RobustParams(_Scaling, HasRelativeError):
    lower = Setting("the quantile where the range starts", To.toFloat, 0.25, between(0, 1))
    upper = Setting("the quantile where the range ends", To.toFloat, 0.75, between(0, 1))
    withCentering = Setting("whether to subtract the median", To.toBoolean, False)
    withScaling = Setting("whether to divide by the range", To.toBoolean, True)


class RobustScalerModel(_RobustParams, FittedModel):
    """Holds each feature's `median` and quantile `range`."""

    _learned = ("median", "range")
    median: DenseVector
    range: DenseVector

    def _transform(self, dataset: DataFrame) -> DataFrame:
        center = self.median if self._get("withCentering") else None
        return self._standardize(dataset, center, self.range, self._get("withScaling"))


class RobustScaler(_RobustParams, Estimator[RobustScalerModel]):
    """Scales each feature by the distance between two quantiles, so outliers matter little."""

    def _fit(self, dataset: DataFrame) -> RobustScalerModel:
        lower, upper, error = self._get("lower"), self._get("upper"), self._get("relativeError")
        if not lower < upper:
            raise IllegalArgumentException(f"lower ({lower}) must be less than upper ({upper}).")
        source = self._input(dataset, VECTOR)
        accuracy = math.ceil(1 / error) if error > 1 / _BEST_ACCURACY else _BEST_ACCURACY
        known = F.when(~F.isnan("value"), F.col("value"))
        quantiles = F.percentile_approx(known, doubles([lower, 0.5, upper]), accuracy)
        by_feature = elements(dataset, source.column).groupBy("feature").agg(quantiles)
        found = [row[1] for row in by_feature.orderBy("feature").collect()]
        if not found or None in found:
            raise IllegalArgumentException(f"A feature of {source.name} has no value but NaN.")
        low, median, high = np.array(found).T.copy()
        return self._pass_on(RobustScalerModel._of(DenseVector(median), DenseVector(high - low)))
