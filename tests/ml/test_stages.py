"""Feature stages: Apache Spark's results, and clear errors."""

import json
import math

import numpy as np
import pytest
from firesteel.errors import IllegalArgumentException, PySparkException
from firesteel.ml import PipelineModel
from firesteel.ml import feature as M
from firesteel.ml.linalg import Vectors

from . import stage_cases

RECORDED = json.loads(stage_cases.RECORD.read_text())


@pytest.fixture
def table(spark):
    return stage_cases.table(spark)


def frame(spark, *values):
    return spark.createDataFrame([(value,) for value in values], ["in"])


def outputs(stage, rows):
    return [row.out for row in stage.transform(rows).collect()]


@pytest.mark.parametrize("name", stage_cases.CASES)
def test_a_stage_gives_sparks_result_before_and_after_saving(table, tmp_path, name):
    model = stage_cases.pipeline(name).fit(table)
    assert stage_cases.outcome(model.transform(table)) == RECORDED[name]
    model.save(tmp_path / "model")
    loaded = PipelineModel.load(tmp_path / "model")
    assert stage_cases.outcome(loaded.transform(table)) == RECORDED[name]


def test_principal_components_match_numpy(spark):
    data = np.random.default_rng(1).normal(size=(200, 4)) * [5, 3, 1, 0.1] + 1e6
    rows = frame(spark, *map(Vectors.dense, data))
    model = M.PCA(k=2, inputCol="in", outputCol="out").fit(rows)
    variances, axes = np.linalg.eigh(np.cov(data.T))
    np.testing.assert_allclose(model.explainedVariance, variances[:1:-1] / variances.sum())
    np.testing.assert_allclose(abs(model.pc.toArray()), abs(axes[:, :1:-1]), atol=1e-8)
    np.testing.assert_allclose(outputs(model, rows), data @ model.pc.toArray())


@pytest.mark.parametrize(
    ("estimator", "seen", "unseen", "kept"),
    [
        (M.StringIndexer, ["a", "b"], "c", 2.0),
        (M.OneHotEncoder, [0, 1], 5, Vectors.zeros(2)),
        (M.QuantileDiscretizer, [1.0, 2.0], math.nan, 2.0),
        (M.VectorIndexer, [Vectors.dense(3), Vectors.dense(4)], Vectors.dense(9), Vectors.dense(2)),
    ],
)
def test_an_unseen_value_is_an_error_unless_kept(spark, estimator, seen, unseen, kept):
    model = estimator(inputCol="in", outputCol="out").fit(frame(spark, *seen))
    with pytest.raises(PySparkException, match="handleInvalid"):
        outputs(model, frame(spark, unseen))
    assert outputs(model.setHandleInvalid("keep"), frame(spark, unseen)) == [kept]


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (M.VectorAssembler(inputCols=["x", "gaps"]), "null or NaN in the column gaps"),
        (M.Bucketizer(inputCol="x", splits=[-2, 0, 5]), "10.5 of x lies outside"),
        (M.VectorSizeHint(inputCol="dense", size=2), "size 2, not 3"),
        (M.IndexToString(inputCol="n", labels=["a", "b", "c"]), "index 4.0"),
    ],
)
def test_a_bad_value_is_named(table, stage, message):
    with pytest.raises(PySparkException, match=message):
        stage.transform(table).collect()


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (M.VectorAssembler(inputCols=["city"]), "city must hold numbers"),
        (M.VectorAssembler(inputCols=["x"], outputCol="n"), "n already exists"),
        (M.Normalizer(), "needs its parameter inputCol"),
        (M.Binarizer(inputCol="x", inputCols=["x"]), "not both"),
        (M.Binarizer(inputCols=["x", "n"], outputCols=["y"]), "2 input columns, but 1"),
        (M.VectorSlicer(inputCol="dense", names=["z"]), "no feature called z"),
        (M.IndexToString(inputCol="n"), "no labels"),
    ],
)
def test_a_stage_that_cannot_work_says_why(table, stage, message):
    with pytest.raises(IllegalArgumentException, match=message):
        stage.transform(table)


@pytest.mark.parametrize(
    "estimator",
    [
        M.StandardScaler(inputCol="dense"),
        M.RobustScaler(inputCol="dense"),
        M.Imputer(inputCol="x"),
        M.OneHotEncoder(inputCol="n"),
        M.QuantileDiscretizer(inputCol="x"),
    ],
)
def test_nothing_is_learned_from_no_rows(table, estimator):
    with pytest.raises(IllegalArgumentException):
        estimator.fit(table.where("id < 0"))


def test_vectors_of_two_sizes_are_refused(spark):
    with pytest.raises(PySparkException, match="DIMENSION_MISMATCH"):
        M.StandardScaler(inputCol="in").fit(frame(spark, Vectors.dense(1), Vectors.dense(1, 2)))


def test_an_indexer_passes_over_rows_without_its_column(table):
    model = M.StringIndexer(inputCol="city", outputCol="label").fit(table)
    assert model.transform(table.select("x")).columns == ["x"]


def test_odd_names_and_nested_fields_are_inputs(spark):
    rows = spark.createDataFrame([(1, (2,))], "`a.b` int, s struct<c: int>")
    assembler = M.VectorAssembler(inputCols=["a.b", "s.c"], outputCol="out")
    assert outputs(assembler, rows) == [Vectors.dense(1, 2)]


def test_stop_words_of_other_languages():
    assert "und" in M.StopWordsRemover.loadDefaultStopWords("german")
    with pytest.raises(IllegalArgumentException, match="Choose from: danish"):
        M.StopWordsRemover.loadDefaultStopWords("../README")


def test_a_missing_stage_is_named():
    with pytest.raises(NotImplementedError, match="does not support .*Word2Vec"):
        M.Word2Vec()
    with pytest.raises(NotImplementedError, match="does not support .*RFormulaModel"):
        M.RFormulaModel.load("model")
    assert not hasattr(M, "StandardScalar")
