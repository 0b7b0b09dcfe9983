"""The plots of `firesteel.sim`, judged by the data in their figures."""

import numpy as np
import pytest
from firesteel import sim
from firesteel.sql import functions as F

OPTION = {"spot": 100, "strike": 105, "rate": 0.05, "volatility": 0.2, "maturity": 1, "seed": 1}


def test_a_distribution_counts_as_numpy_does(spark):
    df = spark.range(5000).select(F.rand(1).alias("<b>"))
    figure = sim.plot_distribution(df, "<b>", bins=7, title="Flat")
    assert list(figure.data[0].y) == np.histogram(df.to_numpy(), bins=7)[0].tolist()
    assert (figure.layout.title.text, figure.layout.xaxis.title.text) == ("Flat", "&lt;b&gt;")
    assert figure.layout.shapes[0].x0 == sim.estimate(df, "<b>").mean


def test_a_far_outlier_is_left_out_and_noted(spark):
    figure = sim.plot_distribution(spark.range(5000), "if(id = 0, 1000000, id % 3)")
    assert (figure.data[0].x, figure.data[0].y) == ((0, 1, 2), (1666, 1667, 1666))
    assert figure.layout.annotations[-1].text.startswith("1 of 5,000 rows")


@pytest.mark.parametrize(
    "design", [{}, {"method": "antithetic"}, {"method": "sobol"}, {"control_variate": True}]
)
def test_convergence_shows_the_estimates_of_shorter_runs(spark, design):
    band, line = sim.plot_convergence(sim.european_option(spark, 600, **OPTION, **design)).data
    assert line.x == (64, 128, 256, 512, 600)
    found = [sim.estimate(sim.european_option(spark, n, **OPTION, **design)) for n in line.x]
    assert list(line.y) == [own.mean for own in found]
    assert list(band.y[:5]) == [own.interval().high for own in found]


@pytest.mark.parametrize("rows", [10, 64, 300])
def test_convergence_of_plain_rows_follows_their_order(spark, rows):
    _, line = sim.plot_convergence(spark.range(0, rows, 1, 7), "id").data
    assert list(line.x) == [n for n in (64, 128, 256) if n < rows] + [rows]
    assert list(line.y) == [(n - 1) / 2 for n in line.x]


def test_a_fan_chart(spark):
    df = sim.asian_option(spark, 500, **OPTION, steps=6, paths=True)
    paths = np.array([row.path for row in df.collect()])
    band, example, median = sim.plot_paths(df, levels=[0.8], examples=1).data
    assert band.y[:7] == pytest.approx(np.quantile(paths, 0.9, axis=0))
    assert median.y == pytest.approx(np.median(paths, axis=0))
    assert list(example.y) == list(paths[0])
    with pytest.raises(ValueError, match="paths=True"):
        sim.plot_paths(df.drop("path"))
    with pytest.raises(TypeError, match="arrays of numbers"):
        sim.plot_paths(df, "value")
