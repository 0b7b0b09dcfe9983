"""Parameters, stages of the user's own, and the saved format."""

import json
import math
import shutil
from pathlib import Path

import pytest
from firesteel import keyword_only
from firesteel.errors import IllegalArgumentException
from firesteel.ml import Estimator, Model, Pipeline, PipelineModel, UnaryTransformer
from firesteel.ml import feature as M
from firesteel.ml.linalg import Vectors
from firesteel.ml.param import Param, Params, TypeConverters
from firesteel.ml.param.shared import HasInputCol
from firesteel.ml.util import DefaultParamsReadable, DefaultParamsWritable
from firesteel.sql import functions as F
from firesteel.sql.types import StringType

SAVED_VERSION_1 = Path(__file__).with_name("saved_version_1")


class Shift(Model, HasInputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "what to subtract", TypeConverters.toFloat)

    @keyword_only
    def __init__(self, inputCol=None, by=None):
        super().__init__()
        self._set(**self._input_kwargs)

    def _transform(self, dataset):
        name = self.getInputCol()
        return dataset.withColumn(name, F.col(name) - self.getOrDefault(self.by))


class Centre(Estimator, HasInputCol):
    def _fit(self, dataset):
        mean = dataset.agg(F.avg(self.getInputCol())).first()[0]
        return Shift(inputCol=self.getInputCol(), by=mean)


class Shout(UnaryTransformer):
    def createTransformFunc(self):
        return lambda text: text.upper()

    def outputDataType(self):
        return StringType()

    def validateInputType(self, inputType):
        if inputType != StringType():
            raise TypeError("not text")


@pytest.fixture
def table(spark):
    return spark.createDataFrame([(1.0, "a"), (2.0, "b"), (6.0, "a")], "x double, s string")


def test_defaults_values_and_copies():
    stage = M.NGram(inputCol="a")
    assert (stage.getN(), stage.isSet("n"), stage.hasDefault(stage.n)) == (2, False, True)
    assert stage.getOutputCol() == f"{stage.uid}__output"
    other = stage.copy({stage.n: 3.0}).setInputCol("b")
    assert (other.uid, other.getN(), stage.getN(), stage.getInputCol()) == (stage.uid, 3, 2, "a")
    assert other.explainParam("n").endswith("(default: 2, current: 3)")
    other.clear(other.n)
    assert other.getN() == 2
    assert [param.name for param in stage.params] == ["inputCol", "n", "outputCol"]


def test_bad_parameters_are_named():
    with pytest.raises(TypeError, match='"n"'):
        M.NGram(n="two")
    with pytest.raises(IllegalArgumentException, match="n must be at least 1"):
        M.NGram(n=0)
    with pytest.raises(TypeError, match="takes no 'size'"):
        M.NGram(size=2)
    with pytest.raises(ValueError, match="does not belong"):
        M.NGram().getOrDefault(M.NGram().n)


def test_a_pipeline_fits_once_for_each_map(table):
    assembler = M.VectorAssembler(inputCols=["x"], outputCol="v")
    scaler = M.MinMaxScaler(inputCol="v", outputCol="out")
    models = Pipeline(stages=[assembler, scaler]).fit(table, [{scaler.max: 5}, {scaler.max: 10}])
    assert [model.transform(table).collect()[1].out[0] for model in models] == [1, 2]
    assert scaler.getMax() == 1


def test_own_stages_fit_save_and_load(table, tmp_path):
    inner = Pipeline(stages=[Centre().setInputCol("x")])
    Pipeline(stages=[inner, M.Binarizer(inputCol="x", outputCol="y")]).fit(table).save(
        tmp_path / "m"
    )
    rows = PipelineModel.load(tmp_path / "m").transform(table).collect()
    assert [(row.x, row.y) for row in rows] == [(-2, 0), (-1, 0), (3, 1)]


def test_a_unary_transformer(table):
    shout = Shout().setInputCol("s").setOutputCol("loud")
    assert [row.loud for row in shout.transform(table).collect()] == ["A", "B", "A"]
    with pytest.raises(TypeError, match="not text"):
        shout.setInputCol("x").transform(table)


def test_an_unfitted_pipeline_keeps_its_uids_and_values(tmp_path):
    stage = M.Bucketizer(splits=[-math.inf, 0, math.inf])
    Pipeline(stages=[stage]).save(tmp_path / "p")
    (loaded,) = Pipeline.load(tmp_path / "p").getStages()
    assert loaded.extractParamMap() == stage.extractParamMap()


def test_saving_replaces_only_when_asked_and_only_when_it_succeeds(tmp_path):
    path = tmp_path / "stage"
    M.NGram(n=3).save(path)
    with pytest.raises(FileExistsError, match="overwrite"):
        M.NGram(n=4).save(path)
    with pytest.raises(ValueError, match="DefaultParamsWritable"):
        Pipeline(stages=[Centre()]).write().overwrite().save(path)
    assert M.NGram.load(path).getN() == 3
    M.NGram(n=5).write().overwrite().save(path)
    assert M.NGram.load(path).getN() == 5
    assert list(tmp_path.iterdir()) == [path]


def test_format_version_1_still_loads(spark):
    rows = spark.createDataFrame([(None, "b"), (6.0, "new")], "x double, s string")
    result = PipelineModel.load(SAVED_VERSION_1).transform(rows).collect()
    assert [row.features for row in result] == [Vectors.dense(0.5, 0, 1), Vectors.dense(1, 0, 0)]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"version": 2}, ValueError, "format version 2"),
        ({"class": "not_imported.Stage"}, ValueError, "Import or define"),
        ({"class": "pathlib.Path"}, TypeError, "holds a Path"),
        ({"format": "other"}, ValueError, "not a saved stage"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(tmp_path, change, error, message):
    file = shutil.copytree(SAVED_VERSION_1, tmp_path / "model") / "stage.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(error, match=message):
        PipelineModel.load(file.parent)
