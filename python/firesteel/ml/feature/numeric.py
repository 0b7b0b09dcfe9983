"""Stages that bin columns of numbers, or fill their gaps."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING

from firesteel.errors import IllegalArgumentException
from firesteel.ml import _attributes
from firesteel.ml._columns import NUMBER, VECTOR, Input, append, doubles, fail
from firesteel.ml.base import Estimator, Model, Transformer
from firesteel.ml.feature._stage import FittedModel, ManyColumns
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Rule, Setting, at_least, choice, each
from firesteel.ml.param.shared import HasRelativeError
from firesteel.sql import SparkSession
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_SPLITS = Rule(
    lambda splits: len(splits) >= 3 and all(a < b for a, b in pairwise(splits)),
    "three or more rising numbers",
)


class Binarizer(ManyColumns, Transformer):
    """Turns numbers, or the elements of vectors, into 1.0 above a threshold and else 0.0."""

    threshold = Setting("the value to exceed", To.toFloat, 0.0)
    thresholds = Setting("a threshold for each of inputCols", To.toListFloat)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        pairs = self._pairs(dataset, NUMBER, VECTOR)
        thresholds = self._each("threshold", "thresholds")
        for (source, output), threshold in zip(pairs, thresholds, strict=True):
            if source.kind == VECTOR:
                column = call("binarize_vector", source.column, F.lit(threshold))
                attribute = _attributes.sized(source.attribute.get("num_attrs"))
            else:
                above = ~source.is_missing & (source.double > threshold)
                column, attribute = F.when(above, 1.0).otherwise(0.0), {"type": "binary"}
            dataset = append(dataset, output, column, attribute)
        return dataset


class _Bucketing(ManyColumns):
    handleInvalid = choice("what to do with NaN", "error", "skip", "keep")


class Bucketizer(_Bucketing, Model):
    """Numbers the bucket [a, b) that each value lies in. The last bucket includes its end."""

    splits = Setting("the edges of the buckets", To.toListFloat, rule=_SPLITS)
    splitsArray = Setting("splits for each of inputCols", To.toListListFloat, rule=each(_SPLITS))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        pairs = self._pairs(dataset, NUMBER)
        all_splits = self._each("splits", "splitsArray", shared=False)
        if self._get("handleInvalid") == "skip":
            for source, _ in pairs:
                dataset = dataset.where(~source.is_missing)
        for (source, output), splits in zip(pairs, all_splits, strict=True):
            edges = map(_attributes.number_name, splits)
            attribute = _attributes.nominal(map(", ".join, pairwise(edges)), ord=True)
            dataset = append(dataset, output, self._bucket(source, splits), attribute)
        return dataset

    def _bucket(self, source: Input, splits: list[float]) -> Column:
        value = source.double
        if self._get("handleInvalid") == "keep":
            for_nan = F.lit(len(splits) - 1)
        else:
            for_nan = fail(
                f'Bucketizer found NaN in {source.name}. Set handleInvalid to "skip" or "keep".'
            )
        outside = fail(
            "The value ",
            value,
            f" of {source.name} lies outside the splits, {splits[0]} to {splits[-1]}. "
            "Start them with -inf and end them with inf.",
        )
        bucket = call("bucket_index", value, doubles(splits))
        placed = F.when(bucket.isNotNull() | value.isNull(), bucket)
        return placed.when(F.isnan(value), for_nan).otherwise(outside).cast("double")


class QuantileDiscretizer(_Bucketing, HasRelativeError, Estimator[Bucketizer]):
    """Fits a `Bucketizer` with about as many rows in each bucket. Ties can make buckets fewer."""

    numBuckets = Setting("the most buckets to make", To.toInt, 2, at_least(2))
    numBucketsArray = Setting("a count for each of inputCols", To.toListInt, rule=each(at_least(2)))

    def _fit(self, dataset: DataFrame) -> Bucketizer:
        inputs = [source for source, _ in self._pairs(dataset, NUMBER)]
        counts = self._each("numBuckets", "numBucketsArray")
        shares = sorted({step / count for count in counts for step in range(1, count)})
        values = dataset.select(*(s.double.alias(f"c{i}") for i, s in enumerate(inputs)))
        found = values.approxQuantile(values.columns, shares, self._get("relativeError"))
        all_splits = []
        for source, count, quantiles in zip(inputs, counts, found, strict=True):
            if not quantiles:
                raise IllegalArgumentException(f"{source.name} has no values to learn from.")
            at_share = dict(zip(shares, quantiles, strict=True))
            # Adding zero turns -0.0 into 0.0.
            inner = {at_share[step / count] + 0.0 for step in range(1, count)}
            all_splits.append(sorted(inner | {-math.inf, math.inf}))
        if self.isSet("inputCols"):
            return self._pass_on(Bucketizer(splitsArray=all_splits))
        return self._pass_on(Bucketizer(splits=all_splits[0]))


class _ImputerParams(ManyColumns, HasRelativeError):
    strategy = choice("what fills a gap", "mean", "median", "mode")
    missingValue = Setting("the value that marks a gap, as null does", To.toFloat, math.nan)

    def _is_gap(self, source: Input) -> Column:
        return source.column.isNull() | (source.double == self._get("missingValue"))


class ImputerModel(_ImputerParams, FittedModel):
    """Holds the value that fills the gaps of each column."""

    _learned = ("surrogates",)
    surrogates: dict[str, float]

    @property
    def surrogateDF(self) -> DataFrame:
        """Those values, as one row."""
        row = tuple(self.surrogates.values())
        return SparkSession.active().createDataFrame([row], list(self.surrogates))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for source, output in self._pairs(dataset, NUMBER):
            if source.name not in self.surrogates:
                raise IllegalArgumentException(f"The Imputer was not fitted to {source.name}.")
            surrogate = F.lit(self.surrogates[source.name]).cast(source.type)
            filled = F.when(self._is_gap(source), surrogate).otherwise(source.column)
            if output == source.name:
                dataset = dataset.withColumn(output, filled)
            else:
                dataset = append(dataset, output, filled)
        return dataset


class Imputer(_ImputerParams, Estimator[ImputerModel]):
    """Fills gaps with the mean, median or mode (the least, in a tie) of the column's values."""

    def _fit(self, dataset: DataFrame) -> ImputerModel:
        inputs = [source for source, _ in self._pairs(dataset, NUMBER)]
        known = [F.when(~self._is_gap(s) & ~s.is_missing, s.double) for s in inputs]
        values = dataset.select(*(column.alias(f"c{i}") for i, column in enumerate(known)))
        surrogates = {}
        for source, surrogate in zip(inputs, self._surrogates(values), strict=True):
            if surrogate is None:
                raise IllegalArgumentException(f"{source.name} has nothing but gaps to learn from.")
            surrogates[source.name] = surrogate
        return self._pass_on(ImputerModel._of(surrogates))

    def _surrogates(self, values: DataFrame) -> list[float | None]:
        names, strategy = values.columns, self._get("strategy")
        if strategy == "median":
            medians = values.approxQuantile(names, [0.5], self._get("relativeError"))
            return [median[0] if median else None for median in medians]
        aggregates = [F.avg(n) if strategy == "mean" else F.mode(n, True) for n in names]
        return list(values.select(*aggregates).collect()[0])
