"""A portfolio's loss, against its exact distribution."""

import math

import numpy as np
import pandas as pd
import pytest
from firesteel import sim
from scipy import stats

from .checks import METHODS, assert_mean, assert_share, column, matrix, units

POSITIONS = np.array([400.0, -150.0, 250.0])
MEANS = np.array([0.01, 0.03, -0.02])
COVARIANCE = np.array([[0.04, 0.018, -0.004], [0.018, 0.09, 0.006], [-0.004, 0.006, 0.01]])
BOOK = dict(positions=POSITIONS, means=MEANS, covariance=COVARIANCE, seed=1)
DEVIATION = math.sqrt(POSITIONS @ COVARIANCE @ POSITIONS)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("freedom", [None, 2.5, 5, 40])
def test_the_loss_has_its_exact_distribution(spark, method, freedom):
    trials = sim.portfolio_loss(spark, 2**17, **BOOK, degrees_of_freedom=freedom, method=method)
    assert trials.columns == ["trial", "loss"]
    exact = stats.t(freedom, scale=math.sqrt(1 - 2 / freedom)) if freedom else stats.norm()
    standard = (column(trials, "loss") + POSITIONS @ MEANS) / DEVIATION
    assert stats.kstest(standard[::2], exact.cdf).pvalue > 1e-3
    for level in (0.01, 0.99, 0.999):
        assert_share(standard > exact.ppf(level), 1 - level)


@pytest.mark.parametrize("method", METHODS)
def test_the_mean_loss_of_log_returns(spark, method):
    trials = sim.portfolio_loss(spark, 2**17, **BOOK, log_returns=True, method=method)
    expected = -POSITIONS @ np.expm1(MEANS + COVARIANCE.diagonal() / 2)
    assert_mean(units(column(trials, "loss"), method), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("freedom", [None, 12])
@pytest.mark.parametrize("log_returns", [False, True])
def test_the_returns_make_the_loss(spark, method, freedom, log_returns):
    book = BOOK | dict(degrees_of_freedom=freedom, log_returns=log_returns, method=method)
    trials = sim.portfolio_loss(spark, 2**15, **book, returns=True)
    returns, losses = matrix(trials, "returns"), column(trials, "loss")
    earned = np.expm1(returns) if log_returns else returns
    np.testing.assert_allclose(losses, -earned @ POSITIONS, atol=1e-8)
    scales = np.sqrt(np.outer(COVARIANCE.diagonal(), COVARIANCE.diagonal()))
    np.testing.assert_allclose(np.cov(returns.T) / scales, COVARIANCE / scales, atol=0.05)
    assert losses.tolist() == column(sim.portfolio_loss(spark, 2**15, **book), "loss").tolist()


@pytest.mark.parametrize("seed", range(12))
def test_a_singular_covariance_keeps_its_hedges(spark, seed):
    draw = np.random.default_rng(seed)
    assets = draw.integers(2, 40)
    loadings = draw.normal(size=(assets, draw.integers(1, assets)))
    scales = 10.0 ** draw.uniform(-6, 2, assets)
    hedge = np.linalg.svd(loadings)[0][:, -1] / scales
    covariance = loadings @ loadings.T * np.outer(scales, scales)
    trials = sim.portfolio_loss(
        spark, 4000, positions=hedge, covariance=covariance, seed=seed, returns=True
    )
    assert np.abs(column(trials, "loss")).max() < 1e-4
    variances = matrix(trials, "returns").var(axis=0)
    np.testing.assert_allclose(variances, covariance.diagonal(), rtol=0.12)


def test_cash_has_no_risk(spark):
    book = dict(positions=[100, 0], means=[0.25, 0], covariance=[[0, 0], [0, 1]], seed=1)
    assert set(column(sim.portfolio_loss(spark, 20, **book), "loss")) == {-25}


def test_labels_are_matched(spark):
    names, shuffled = ["oil", "gold", "tin"], ["tin", "oil", "gold"]
    labelled = pd.DataFrame(COVARIANCE, names, names)
    expected = sim.portfolio_loss(spark, 10, **BOOK).collect()
    for covariance in (
        labelled.loc[shuffled, names[::-1]],
        labelled.loc[shuffled, shuffled].reset_index(drop=True),
        labelled.to_dict(),
        COVARIANCE.tolist(),
    ):
        book = dict(positions=dict(zip(names, POSITIONS, strict=True)), covariance=covariance)
        book |= dict(means=pd.Series(MEANS, names)[shuffled], seed=1)
        assert sim.portfolio_loss(spark, 10, **book).collect() == expected


@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        ([[1, 0.5, 0], [0.4, 1, 0], [0, 0, 1]], r"not symmetric: it has 0.4 at \[1, 0\]"),
        (np.diag([1, -1e-12, 1]), "semi-definite: asset 1 has the negative variance"),
        ([[1, 0, 2], [0, 1, 0], [2, 0, 1]], "semi-definite: assets 0 and 2 have the covariance"),
        ([[0, 0, 0.1], [0, 1, 0], [0.1, 0, 1]], "semi-definite: assets 0 and 2"),
        ([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]], "semi-definite: .* 0, 1, 2 contradict"),
        ([[1, 1, 1], [1, 1, 0.5], [1, 0.5, 1]], "semi-definite: .* contradict"),
        (np.eye(3) * math.nan, r"covariance\[0\]\[0\] must be a finite number"),
        (np.eye(2), "covariance has 2 entries, but there are 3 assets"),
        (np.ones((3, 2)), r"covariance\[0\] has 2 entries"),
        (np.ones(3), r"covariance\[0\] must have an entry for each asset"),
    ],
)
def test_a_bad_covariance_names_the_cause(spark, covariance, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sim.portfolio_loss(spark, 2, **BOOK | dict(covariance=covariance))


@pytest.mark.parametrize("seed", range(12))
def test_one_small_negative_eigenvalue_is_found(spark, seed):
    draw = np.random.default_rng(seed)
    axes = np.linalg.qr(draw.normal(size=(12, 12)))[0]
    covariance = axes * [-1e-6, *[0] * (seed % 3), *draw.uniform(0.1, 1, 11 - seed % 3)] @ axes.T
    with pytest.raises(ValueError, match="not positive semi-definite"):
        sim.portfolio_loss(spark, 2, positions=[1] * 12, covariance=covariance, seed=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("positions", []),
        ("positions", 5),
        ("positions", [1, math.inf, 1]),
        ("means", [0, 0]),
        ("degrees_of_freedom", 2),
    ],
)
def test_a_bad_book_names_the_argument(spark, name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name}"):
        sim.portfolio_loss(spark, 2, **BOOK | {name: value})


def test_labels_that_differ_are_named(spark):
    covariance = pd.DataFrame(np.eye(2), ["a", "c"], ["a", "c"])
    with pytest.raises(ValueError, match=r"labels \['a', 'c'\], but the assets are \['a', 'b'\]"):
        sim.portfolio_loss(spark, 2, positions={"a": 1, "b": 1}, covariance=covariance, seed=1)
