"""Parameters that many stages have, as classes to inherit."""

from typing import TYPE_CHECKING
from zlib import crc32

from firesteel._missing import missing_attribute
from firesteel.ml.param import Param as Param
from firesteel.ml.param import Params as Params
from firesteel.ml.param import TypeConverters as TypeConverters
from firesteel.ml.param.setting import Setting, at_least, between


class HasInputCol(Params):
    inputCol = Setting("the input column", TypeConverters.toString)


class HasInputCols(Params):
    inputCols = Setting("the input columns", TypeConverters.toListString)


class HasOutputCol(Params):
    outputCol = Setting(
        "the output column", TypeConverters.toString, lambda self: f"{self.uid}__output"
    )


class HasOutputCols(Params):
    outputCols = Setting("the output columns", TypeConverters.toListString)


class HasFeaturesCol(Params):
    featuresCol = Setting("the column of features", TypeConverters.toString, "features")


class HasLabelCol(Params):
    labelCol = Setting("the column of labels", TypeConverters.toString, "label")


class HasPredictionCol(Params):
    predictionCol = Setting("the column of predictions", TypeConverters.toString, "prediction")


class HasProbabilityCol(Params):
    probabilityCol = Setting(
        "the column of class probabilities", TypeConverters.toString, "probability"
    )


class HasRawPredictionCol(Params):
    rawPredictionCol = Setting("the column of raw scores", TypeConverters.toString, "rawPrediction")


class HasWeightCol(Params):
    weightCol = Setting("the column of row weights", TypeConverters.toString)


class HasNumFeatures(Params):
    numFeatures = Setting(
        "the size of the output vectors", TypeConverters.toInt, 1 << 18, at_least(1)
    )


class HasRelativeError(Params):
    relativeError = Setting(
        "the precision of approximate quantiles", TypeConverters.toFloat, 0.001, between(0, 1)
    )


class HasHandleInvalid(Params):
    handleInvalid = Setting("what to do with invalid values", TypeConverters.toString)


class HasThreshold(Params):
    threshold = Setting("the threshold", TypeConverters.toFloat)


class HasThresholds(Params):
    thresholds = Setting("the thresholds", TypeConverters.toListFloat)


class HasSeed(Params):
    seed = Setting(
        "the random seed", TypeConverters.toInt, lambda self: crc32(type(self).__name__.encode())
    )


class HasMaxIter(Params):
    maxIter = Setting("the most iterations to run", TypeConverters.toInt)


class HasRegParam(Params):
    regParam = Setting("the strength of regularisation", TypeConverters.toFloat)


class HasStepSize(Params):
    stepSize = Setting("the size of each optimisation step", TypeConverters.toFloat)


class HasTol(Params):
    tol = Setting("the tolerance for convergence", TypeConverters.toFloat)


if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing_attribute("pyspark.ml.param.shared", name)
