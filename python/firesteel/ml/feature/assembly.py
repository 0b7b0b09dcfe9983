"""Stages that put vectors together and take them apart."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

from firesteel.errors import IllegalArgumentException
from firesteel.ml import _attributes
from firesteel.ml._attributes import Attribute
from firesteel.ml._columns import (
    BOOLEAN,
    NUMBER,
    VECTOR,
    Input,
    doubles,
    fail,
    integers,
    read_input,
    tally,
)
from firesteel.ml._moments import moments
from firesteel.ml.base import Estimator, Transformer
from firesteel.ml.feature._stage import FittedModel, OneColumn, Stage
from firesteel.ml.functions import array_to_vector, vector_to_array
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, at_least, choice, each
from firesteel.ml.param.shared import HasFeaturesCol, HasInputCol, HasInputCols, HasOutputCol
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


class _Combining(Stage, HasInputCols, HasOutputCol):
    def _inputs(self, dataset: DataFrame) -> list[Input]:
        names = self._get("inputCols")
        if not names:
            raise IllegalArgumentException(f"{type(self).__name__} needs some inputCols.")
        return [read_input(dataset, name, NUMBER, BOOLEAN, VECTOR) for name in names]


def _features(dataset: DataFrame, source: Input) -> list[Attribute]:
    """The attribute of each number in a column, named after the column."""
    if source.kind != VECTOR:
        return [source.attribute | {"name": source.name}]
    members = _attributes.members(source.attribute, source.size(dataset))
    return [
        member | {"name": f"{source.name}_{member.get('name', index)}"}
        for index, member in enumerate(members)
    ]


class VectorAssembler(_Combining, Transformer):
    """Joins columns of numbers, booleans and vectors into one column of vectors."""

    handleInvalid = choice("what to do with null and NaN", "error", "skip", "keep")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        inputs = self._inputs(dataset)
        features = [_features(dataset, source) for source in inputs]
        if self._get("handleInvalid") == "skip":
            for source in inputs:
                dataset = dataset.where(~source.is_missing)
        parts = map(self._part, inputs, map(len, features))
        metadata = _attributes.group(list(itertools.chain.from_iterable(features)))
        return self._output(dataset, call("assemble_vector", *parts), metadata)

    def _part(self, source: Input, size: int) -> Column:
        value = source.column if source.kind == VECTOR else source.double
        if self._get("handleInvalid") == "error":
            problem = fail(
                f"VectorAssembler found a null or NaN in the column {source.name}. "
                'Fill it in, or set handleInvalid to "skip" or "keep".'
            )
            return F.when(source.is_missing, problem).otherwise(value)
        if self._get("handleInvalid") == "keep" and source.kind == VECTOR:
            return F.coalesce(value, array_to_vector(doubles([math.nan] * size)))
        return value


class Interaction(_Combining, Transformer):
    """Gives every product of one feature from each column. Categories are one-hot encoded first."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vectors, names = zip(*(_encoded(dataset, s) for s in self._inputs(dataset)), strict=True)
        products = call("compress_vector", call("interact_vectors", *vectors))
        features = [{"name": ":".join(parts)} for parts in itertools.product(*names)]
        return self._output(dataset, products, _attributes.group(features))


def _encoded(dataset: DataFrame, source: Input) -> tuple[Column, list[str]]:
    """A column as vectors with each categorical feature spread out, and the elements' names."""
    features = _features(dataset, source)
    if source.kind == VECTOR and not any(map(_attributes.categories, features)):
        return source.column, [feature["name"] for feature in features]
    parts, names = [], []
    for index, feature in enumerate(features):
        value = vector_to_array(source.column)[index] if source.kind == VECTOR else source.double
        categories = _attributes.categories(feature)
        valid = value.isNotNull()
        if categories:
            valid &= (value >= 0) & (value < len(categories)) & (value == F.floor(value))
        problem = fail("Interaction cannot use the value ", value, f" of {feature['name']}.")
        value = F.when(valid, value).otherwise(problem)
        if categories:
            parts.append(tally(len(categories), F.array(value.cast("int"))))
            names += [f"{feature['name']}_{category}" for category in categories]
        else:
            parts.append(value)
            names.append(feature["name"])
    return call("assemble_vector", *parts), names


class VectorSizeHint(Stage, HasInputCol, Transformer):
    """States the size of a column's vectors, so that later stages need not look at the data."""

    size = Setting("the size of the vectors", To.toInt, rule=at_least(0))
    handleInvalid = choice("what to do with null or another size", "error", "skip", "optimistic")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, size = self._input(dataset, VECTOR), self._get("size")
        if (known := source.attribute.get("num_attrs", size)) != size:
            raise IllegalArgumentException(f"{source.name} has the size {known}, not {size}.")
        vector, found = source.column, call("vector_size", source.column)
        if self._get("handleInvalid") == "skip":
            dataset = dataset.where(found == size)
        elif self._get("handleInvalid") == "error":
            problem = fail(f"Vectors in {source.name} must have the size {size}, not ", found, ".")
            vector = F.when(found == size, vector).otherwise(problem)
        metadata = {"ml_attr": source.attribute | _attributes.sized(size)}
        return dataset.withColumn(source.name, vector).withMetadata(source.name, metadata)


def _slice(source: Input, indices: list[int]) -> tuple[Column, Attribute]:
    size = source.attribute.get("num_attrs", math.inf)
    if outside := [index for index in indices if index >= size]:
        raise IllegalArgumentException(f"{source.name} has {size} features, so no {outside[0]}.")
    vector = call("slice_vector", source.column, integers(indices))
    return vector, _attributes.subset(source.attribute, indices)


class VectorSlicer(OneColumn, Transformer):
    """Keeps some features: those at `indices`, and then those called `names`."""

    indices = Setting("the positions of the features to keep", To.toListInt, (), each(at_least(0)))
    names = Setting("the names of the features to keep", To.toListString, ())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset, VECTOR)
        members = _attributes.members(source.attribute, source.attribute.get("num_attrs", 0))
        positions = {member.get("name"): index for index, member in enumerate(members)}
        if unknown := [name for name in self._get("names") if name not in positions]:
            raise IllegalArgumentException(f"{source.name} has no feature called {unknown[0]}.")
        indices = self._get("indices") + [positions[name] for name in self._get("names")]
        if not indices or len(set(indices)) < len(indices):
            raise IllegalArgumentException("indices and names must choose features, each once.")
        return self._output(dataset, *_slice(source, indices))


class _VarianceParams(Stage, HasFeaturesCol, HasOutputCol):
    varianceThreshold = Setting("the variance to exceed", To.toFloat, 0.0, at_least(0))


class VarianceThresholdSelectorModel(_VarianceParams, FittedModel):
    """Holds the positions of the `selectedFeatures`."""

    _learned = ("selectedFeatures",)
    selectedFeatures: list[int]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = read_input(dataset, self._get("featuresCol"), VECTOR)
        vector, metadata = _slice(source, self.selectedFeatures)
        return self._output(dataset, vector, {"attrs": {}} | metadata)


class VarianceThresholdSelector(_VarianceParams, Estimator[VarianceThresholdSelectorModel]):
    """Keeps the features whose sample variance is above a threshold."""

    def _fit(self, dataset: DataFrame) -> VarianceThresholdSelectorModel:
        summary = moments(dataset, read_input(dataset, self._get("featuresCol"), VECTOR))
        # Rounding can leave a constant feature with a tiny variance.
        kept = (summary.variance > self._get("varianceThreshold")) & (summary.min != summary.max)
        return self._pass_on(VarianceThresholdSelectorModel._of(kept.nonzero()[0].tolist()))
