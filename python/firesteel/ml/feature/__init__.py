"""Stages that turn columns into features."""

from typing import TYPE_CHECKING

from firesteel.ml._absent import stand_in, with_absent
from firesteel.ml.feature.algebra import (
    DCT,
    PCA,
    ElementwiseProduct,
    Normalizer,
    PCAModel,
    PolynomialExpansion,
)
from firesteel.ml.feature.assembly import (
    Interaction,
    VarianceThresholdSelector,
    VarianceThresholdSelectorModel,
    VectorAssembler,
    VectorSizeHint,
    VectorSlicer,
)
from firesteel.ml.feature.categories import (
    IndexToString,
    OneHotEncoder,
    OneHotEncoderModel,
    StringIndexer,
    StringIndexerModel,
    VectorIndexer,
    VectorIndexerModel,
)
from firesteel.ml.feature.frequencies import (
    IDF,
    CountVectorizer,
    CountVectorizerModel,
    FeatureHasher,
    HashingTF,
    IDFModel,
)
from firesteel.ml.feature.numeric import (
    Binarizer,
    Bucketizer,
    Imputer,
    ImputerModel,
    QuantileDiscretizer,
)
from firesteel.ml.feature.query import SQLTransformer
from firesteel.ml.feature.scalers import (
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
    RobustScaler,
    RobustScalerModel,
    StandardScaler,
    StandardScalerModel,
)
from firesteel.ml.feature.tokens import NGram, RegexTokenizer, StopWordsRemover, Tokenizer

__all__ = [
    "Binarizer",
    "Bucketizer",
    "CountVectorizer",
    "CountVectorizerModel",
    "DCT",
    "ElementwiseProduct",
    "FeatureHasher",
    "HashingTF",
    "IDF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "Interaction",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCA",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "Tokenizer",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
]


if not TYPE_CHECKING:

    def __getattr__(name):
        return stand_in("pyspark.ml.feature", name)


def __dir__() -> list[str]:
    return with_absent("pyspark.ml.feature", __all__)
