"""Vectors and matrices: as values, as columns, in statistics and as a model's input."""

import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from firesteel.errors import PySparkException
from firesteel.ml.feature import StandardScaler
from firesteel.ml.functions import array_to_vector, predict_batch_udf, vector_to_array
from firesteel.ml.linalg import DenseMatrix, Matrices, SparseMatrix, Vectors, VectorUDT
from firesteel.ml.stat import Correlation, Summarizer
from firesteel.sql import functions as F

DENSE, SPARSE = Vectors.dense(0, 3, 0, -4), Vectors.sparse(4, {3: -4, 1: 3})
DATA = np.array([[1, 0, 0, -2], [4, 5, 0, 3], [6, 7, 0, 8], [9, 0, 0, 1.0]])
WEIGHTS = np.array([1, 2, 0.5, 3])


@pytest.fixture
def table(spark):
    vectors = [Vectors.dense(row) for row in DATA[:3]] + [Vectors.sparse(4, {0: 9, 3: 1})]
    return spark.createDataFrame(list(zip(vectors, WEIGHTS.tolist(), strict=True)), ["v", "w"])


@pytest.mark.parametrize("vector", [DENSE, SPARSE])
def test_dense_and_sparse_vectors_behave_alike(vector):
    assert vector == DENSE == pickle.loads(pickle.dumps(vector)) != Vectors.dense(0, 3, 0, -4, 0)
    assert hash(vector) == hash(SPARSE)
    assert (list(vector), vector[-1], vector[2], vector.size) == ([0, 3, 0, -4], -4, 0, 4)
    assert (vector.norm(2), vector.numNonzeros()) == (5, 2)
    assert vector.dot(SPARSE) == vector.dot(DENSE) == vector.squared_distance([0] * 4) == 25
    with pytest.raises(AssertionError, match="dimension mismatch"):
        vector.dot([1])


def test_vectors_as_text():
    assert (str(DENSE), str(SPARSE)) == ("[0.0,3.0,0.0,-4.0]", "(4,[1,3],[3.0,-4.0])")
    assert repr(1 - DENSE / 9) == "DenseVector([1.0, 0.6667, 1.0, 1.4444])"
    assert repr(SPARSE) == "SparseVector(4, {1: 3.0, 3: -4.0})"


@pytest.mark.parametrize("indices", [[1, 1], [2, 1], [0, 4], [-1, 0], [0]])
def test_bad_sparse_indices_are_refused(indices):
    with pytest.raises((TypeError, AssertionError), match="indices"):
        Vectors.sparse(4, indices, [1, 2])


def test_matrices():
    dense = Matrices.dense(2, 3, [1, 0, 0, 0, 2, 3])
    assert dense.toArray().tolist() == [[1, 0, 2], [0, 0, 3]]
    assert (
        repr(dense.toSparse())
        == "SparseMatrix(2, 3, [0, 1, 1, 3], [0, 0, 1], [1.0, 2.0, 3.0], False)"
    )
    by_row = SparseMatrix(2, 3, [0, 2, 3], [0, 2, 2], [1, 2, 3], True)
    assert dense == by_row == by_row.toDense() == DenseMatrix(2, 3, [1, 0, 2, 0, 0, 3], True)
    assert (by_row[1, 2], by_row[1, 0], dense[0, 2]) == (3, 0, 2)


def test_vector_columns_in_parquet_have_sparks_layout(table, spark, tmp_path):
    table.coalesce(1).write.parquet(str(tmp_path / "t"))
    (file,) = (tmp_path / "t").glob("*.parquet")
    stored = pq.read_table(file)
    assert stored["v"].to_pylist()[2:] == [
        {"type": 1, "size": None, "indices": None, "values": [6, 7, 0, 8]},
        {"type": 0, "size": 4, "indices": [0, 3], "values": [9, 1]},
    ]
    footer = pq.read_metadata(file).metadata[b"org.apache.spark.sql.parquet.row.metadata"]
    assert b"org.apache.spark.ml.linalg.VectorUDT" in footer
    again = spark.read.parquet(str(file))
    assert again.schema["v"].dataType == VectorUDT()
    assert repr(again.collect()) == repr(table.collect())


@pytest.mark.parametrize(("dtype", "element"), [("float64", "double"), ("float32", "float")])
def test_vectors_to_arrays_and_back(table, dtype, element):
    arrays = table.select(vector_to_array("v", dtype).alias("a"))
    assert arrays.dtypes == [("a", f"array<{element}>")]
    assert [list(row[0]) for row in arrays.select(array_to_vector("a")).collect()] == DATA.tolist()


def test_weighted_summaries(table):
    total, mean = WEIGHTS.sum(), np.average(DATA, axis=0, weights=WEIGHTS)
    variance = WEIGHTS @ (DATA - mean) ** 2 / (total - (WEIGHTS**2).sum() / total)
    expected = {
        "count": 4,
        "mean": mean,
        "sum": WEIGHTS @ DATA,
        "variance": variance,
        "std": variance**0.5,
        "numNonZeros": [4, 2, 0, 4],
        "min": DATA.min(axis=0),
        "max": DATA.max(axis=0),
        "normL1": WEIGHTS @ abs(DATA),
        "normL2": (WEIGHTS @ DATA**2) ** 0.5,
    }
    summary = table.select(Summarizer.metrics(*expected).summary(table.v, table.w))
    assert summary.columns == ["aggregate_metrics(v, w)"]
    for name, found in summary.first()[0].asDict().items():
        np.testing.assert_allclose(found, expected[name], err_msg=name)


def test_a_long_dense_column_is_summed_up_and_scaled_as_numpy_would(spark):
    draws = np.random.default_rng(5).normal(size=(3001, 3))
    data = np.c_[draws[:, 0] + 1e9, np.maximum(draws[:, 1], 0), -abs(draws[:, 2]), [0.1] * 3001]
    table = spark.createDataFrame([(Vectors.dense(row),) for row in data], ["v"])
    expected = {
        "mean": data.mean(0),
        "numNonZeros": np.count_nonzero(data, 0),
        "min": data.min(0),
        "max": data.max(0),
        "normL1": abs(data).sum(0),
        "normL2": np.linalg.norm(data, axis=0),
    }
    summary = table.select(Summarizer.metrics(*expected).summary(table.v)).first()[0]
    for name, found in summary.asDict().items():
        np.testing.assert_allclose(found, expected[name], rtol=1e-12, err_msg=name)

    model = StandardScaler(inputCol="v", outputCol="scaled", withMean=True).fit(table)
    assert (model.mean[3], model.std[3]) == (0.1, 0)
    scaled = np.array([row.scaled.toArray() for row in model.transform(table).collect()])
    standard = (data - data.mean(0))[:, :3] / data.std(0, ddof=1)[:3]
    np.testing.assert_allclose(scaled, np.c_[standard, [0] * 3001], atol=1e-4)


def test_summaries_by_group(table):
    groups = table.groupBy((table.w >= 2).alias("heavy")).agg(Summarizer.mean(table.v))
    assert groups.columns == ["heavy", "mean(v)"]
    means = [list(row[1]) for row in groups.orderBy("heavy").collect()]
    assert means == [[3.5, 3.5, 0, 3], [6.5, 2.5, 0, 2]]


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlations(table, method):
    expected = pd.DataFrame(DATA).corr(method).to_numpy().copy()
    np.fill_diagonal(expected, 1)
    found = Correlation.corr(table, "v", method).first()[f"{method}(v)"]
    np.testing.assert_allclose(found.toArray(), expected)


def test_a_model_gets_small_batches_and_is_loaded_once(spark, tmp_path):
    log = tmp_path / "loads"

    def load():
        with log.open("a") as file:
            file.write("load\n")
        return lambda rows: rows.sum(axis=1) + 1000 * len(rows)

    predict = predict_batch_udf(load, return_type="double", batch_size=4)
    rows = spark.range(0, 10, 1, 1).select(predict("id", F.col("id") * 2)).collect()
    assert [row[0] for row in rows] == [3 * i + (4000 if i < 8 else 2000) for i in range(10)]
    assert log.read_text() == "load\n"


def test_a_model_of_tensors_returns_a_struct(table):
    def load():
        return lambda images, w: {"trace": images.trace(axis1=1, axis2=2) * w, "top": images[:, 0]}

    result = "trace double, top array<double>"
    predict = predict_batch_udf(
        load, return_type=result, batch_size=3, input_tensor_shapes={0: [2, 2]}
    )
    rows = table.select(predict(vector_to_array("v"), "w")).collect()
    assert [tuple(row[0]) for row in rows] == [
        (-1, [1, 0]),
        (14, [4, 5]),
        (7, [6, 7]),
        (30, [9, 0]),
    ]


def test_arrays_need_a_shape(table):
    predict = predict_batch_udf(lambda: lambda rows: rows, return_type="double", batch_size=3)
    with pytest.raises(PySparkException, match="input_tensor_shapes"):
        table.select(predict(vector_to_array("v"))).collect()
