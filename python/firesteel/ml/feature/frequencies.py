"""Stages that count terms into sparse vectors, and weigh the counts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from firesteel.errors import IllegalArgumentException
from firesteel.ml._attributes import group, sized
from firesteel.ml._columns import (
    ARRAY,
    BOOLEAN,
    NUMBER,
    TEXT,
    VECTOR,
    WORDS,
    read_input,
    scale,
    tally,
    texts,
)
from firesteel.ml._moments import moments
from firesteel.ml.base import Estimator, Transformer
from firesteel.ml.feature._stage import FittedModel, OneColumn, Stage
from firesteel.ml.linalg import DenseVector
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, at_least
from firesteel.ml.param.shared import HasInputCols, HasNumFeatures, HasOutputCol
from firesteel.sql import SparkSession
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_HASH_OF_NULL = 42


class _Hashing(Stage, HasNumFeatures):
    def _slot(self, term: Column, is_text: bool = True) -> Column:
        code = call("term_hash" if is_text else "hash", term)
        return F.pmod(F.coalesce(code, F.lit(_HASH_OF_NULL)), F.lit(self._get("numFeatures")))


class _Counting(OneColumn):
    binary = Setting("whether every count above 0 becomes 1", To.toBoolean, False)


class HashingTF(_Counting, _Hashing, Transformer):
    """Counts terms at the positions that their Murmur3 hashes choose."""

    def indexOf(self, term: Any) -> int:
        """The position at which a term is counted."""
        slot = self._slot(F.lit(term), isinstance(term, str))
        return SparkSession.active().range(1).select(slot).collect()[0][0]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, size = self._input(dataset, WORDS, ARRAY), self._get("numFeatures")
        slots = F.transform(source.column, lambda term: self._slot(term, source.kind == WORDS))
        return self._output(dataset, tally(size, slots, binary=self._get("binary")), sized(size))


class FeatureHasher(_Hashing, HasInputCols, HasOutputCol, Transformer):
    """Hashes columns into one sparse vector: a number by its column, a category by its value."""

    categoricalCols = Setting("columns of numbers that are categories", To.toListString, ())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, categorical = self._get("inputCols"), self._get("categoricalCols")
        if strangers := [name for name in categorical if name not in names]:
            raise IllegalArgumentException(f"{strangers[0]} is categorical but not in inputCols.")
        slots, weights = [], []
        for name in names:
            source = read_input(dataset, name, NUMBER, TEXT, BOOLEAN)
            if source.kind == NUMBER and name not in categorical:
                term, weight = F.lit(name), F.coalesce(source.double, F.lit(0.0))
            else:
                term, weight = F.concat(F.lit(f"{name}="), source.column.cast("string")), F.lit(1.0)
            slots.append(F.when(source.column.isNotNull(), self._slot(term)))
            weights.append(weight)
        size = self._get("numFeatures")
        return self._output(dataset, tally(size, F.array(*slots), F.array(*weights)), sized(size))


class _CountVectorizerParams(_Counting):
    vocabSize = Setting("the most terms to keep", To.toInt, 1 << 18, at_least(1))
    minDF = Setting(
        "the fewest documents with a term; below 1, a share", To.toFloat, 1, at_least(0)
    )
    maxDF = Setting(
        "the most documents with a term; below 1, a share", To.toFloat, 2**63 - 1, at_least(0)
    )
    minTF = Setting("the least count in a document; below 1, a share", To.toFloat, 1, at_least(0))


class CountVectorizerModel(_CountVectorizerParams, FittedModel):
    """Holds the `vocabulary`, the commonest term first."""

    _learned = ("vocabulary",)
    vocabulary: list[str]

    @classmethod
    def from_vocabulary(
        cls,
        vocabulary: list[str],
        inputCol: str,
        outputCol: str | None = None,
        minTF: float | None = None,
        binary: bool | None = None,
    ) -> Self:
        """A model of terms that are known."""
        model = cls._of(To.toListString(vocabulary)).setVocabSize(len(vocabulary))
        return model.setParams(inputCol=inputCol, outputCol=outputCol, minTF=minTF, binary=binary)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        words, size = self._input(dataset, WORDS).column, len(self.vocabulary)
        vocabulary, least = texts(self.vocabulary), self._get("minTF")
        slots = F.transform(words, lambda word: call("label_index", word, vocabulary))
        weights = None
        if least not in (0, 1):
            counted = call("unwrap_udt", tally(size, slots))
            needed = F.lit(least) if least > 1 else F.size(words) * least
            weights = counted["values"]
            slots = F.zip_with(counted["indices"], weights, lambda i, n: F.when(n >= needed, i))
        counts = tally(size, slots, weights, self._get("binary"))
        return self._output(dataset, counts, group([{}] * size))


class CountVectorizer(_CountVectorizerParams, Estimator[CountVectorizerModel]):
    """Learns the commonest terms, and counts them. Terms that tie go in alphabetical order."""

    def _fit(self, dataset: DataFrame) -> CountVectorizerModel:
        words = self._input(dataset, WORDS).column
        limits = self._get("minDF"), self._get("maxDF")
        documents = dataset.count() if min(limits) < 1 else 0
        fewest, most = (limit if limit >= 1 else limit * documents for limit in limits)
        if most < fewest:
            raise IllegalArgumentException("maxDF must be at least minDF.")
        uses = dataset.select(F.explode(words).alias("term"), F.lit(True).alias("use"))
        holders = dataset.select(F.explode(F.array_distinct(words)), F.lit(False))
        counts = (
            uses.union(holders)
            .where(F.col("term").isNotNull())
            .groupBy("term")
            .agg(F.count_if("use").alias("uses"), F.count_if(~F.col("use")).alias("documents"))
        )
        kept = counts.where(F.col("documents").between(fewest, most))
        commonest = kept.orderBy(F.desc("uses"), "term").limit(self._get("vocabSize"))
        return self._pass_on(CountVectorizerModel._of([row[0] for row in commonest.collect()]))


class _IDFParams(OneColumn):
    minDocFreq = Setting("the fewest documents with a term that counts", To.toInt, 0, at_least(0))


class IDFModel(_IDFParams, FittedModel):
    """Holds each term's weight `idf` and document count `docFreq`, and `numDocs`."""

    _learned = ("idf", "docFreq", "numDocs")
    idf: DenseVector
    docFreq: list[int]
    numDocs: int

    def _transform(self, dataset: DataFrame) -> DataFrame:
        weighted = scale(self._input(dataset, VECTOR).column, self.idf)
        return self._output(dataset, weighted, sized(len(self.idf)))


class IDF(_IDFParams, Estimator[IDFModel]):
    """Weighs each term by ln((documents + 1) / (documents with the term + 1))."""

    def _fit(self, dataset: DataFrame) -> IDFModel:
        source = self._input(dataset, VECTOR)
        present = call("binarize_vector", source.column, F.lit(0.0))
        flags = dataset.select(present.alias(source.name))
        summary = moments(flags, read_input(flags, source.name, VECTOR))
        enough = summary.nonzeros >= self._get("minDocFreq")
        idf = np.where(enough, np.log((summary.rows + 1) / (summary.nonzeros + 1)), 0)
        counts = np.where(enough, summary.nonzeros, 0).astype(int).tolist()
        return self._pass_on(IDFModel._of(DenseVector(idf), counts, summary.rows))
