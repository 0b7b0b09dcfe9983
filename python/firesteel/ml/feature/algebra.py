"""Stages that map each vector to another by arithmetic."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from firesteel._missing import unsupported
from firesteel.errors import IllegalArgumentException
from firesteel.ml._attributes import sized
from firesteel.ml._columns import VECTOR, doubles, scale
from firesteel.ml._moments import covariance
from firesteel.ml.base import Estimator, Transformer
from firesteel.ml.feature._stage import FittedModel, OneColumn
from firesteel.ml.linalg import DenseMatrix, DenseVector
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, at_least
from firesteel.sql import functions as F
from firesteel.sql.column import call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_LARGEST_DCT = 2048


class Normalizer(OneColumn, Transformer):
    """Scales each vector to a p-norm of 1. A vector of zeros stays as it is."""

    p = Setting("the norm; it may be infinite", To.toFloat, 2.0, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset, VECTOR)
        unit = call("normalize_vector", source.column, F.lit(self._get("p")))
        return self._output(dataset, unit, sized(source.attribute.get("num_attrs")))


class ElementwiseProduct(OneColumn, Transformer):
    """Multiplies each feature by its own weight."""

    scalingVec = Setting("the weights", To.toVector)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        weights = self._get("scalingVec")
        weighted = scale(self._input(dataset, VECTOR).column, weights)
        return self._output(dataset, weighted, sized(len(weights)))


class PolynomialExpansion(OneColumn, Transformer):
    """Gives every product of up to `degree` features: (x, y) becomes (x, xx, y, xy, yy)."""

    degree = Setting("the highest degree", To.toInt, 2, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, degree = self._input(dataset, VECTOR), self._get("degree")
        size = source.attribute.get("num_attrs")
        terms = None if size is None else math.comb(size + degree, degree) - 1
        expanded = call("expand_vector", source.column, F.lit(degree))
        return self._output(dataset, expanded, sized(terms))


class DCT(OneColumn, Transformer):
    """The orthonormal discrete cosine transform (type II) of each vector, or its inverse."""

    inverse = Setting("whether to undo the transform", To.toBoolean, False)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset, VECTOR)
        size = source.size(dataset)
        if size > _LARGEST_DCT:
            raise unsupported(f"DCT of vectors with more than {_LARGEST_DCT} elements")
        angles = np.outer(np.arange(size), np.arange(size) + 0.5) * (np.pi / size)
        basis = np.cos(angles) * math.sqrt(2 / size)
        basis[0] = math.sqrt(1 / size)
        matrix = doubles((basis.T if self._get("inverse") else basis).ravel())
        return self._output(dataset, call("project_vector", source.column, matrix))


class _PCAParams(OneColumn):
    k = Setting("the number of components", To.toInt, rule=at_least(1))


class PCAModel(_PCAParams, FittedModel):
    """Holds the components, as the columns of `pc`, and their `explainedVariance` as shares."""

    _learned = ("pc", "explainedVariance")
    pc: DenseMatrix
    explainedVariance: DenseVector

    def _transform(self, dataset: DataFrame) -> DataFrame:
        components = doubles(self.pc.toArray().T.ravel())
        projected = call("project_vector", self._input(dataset, VECTOR).column, components)
        return self._output(dataset, projected, sized(self.pc.numCols))


class PCA(_PCAParams, Estimator[PCAModel]):
    """Projects vectors onto their `k` principal components. As in Spark, it doesn't centre them."""

    def _fit(self, dataset: DataFrame) -> PCAModel:
        source, k = self._input(dataset, VECTOR), self._get("k")
        matrix = covariance(dataset, source)
        if k > len(matrix):
            raise IllegalArgumentException(f"k is {k}, but there are only {len(matrix)} features.")
        if not np.isfinite(matrix).all():
            raise IllegalArgumentException(f"PCA found NaN or infinity in {source.name}.")
        components, variances, _ = np.linalg.svd(matrix)
        pc = DenseMatrix(len(matrix), k, components[:, :k].ravel(order="F"))
        with np.errstate(invalid="ignore"):
            shares = DenseVector(variances[:k] / variances.sum())
        return self._pass_on(PCAModel._of(pc, shares))
