"""Reading a kernel's columns, and holding their means within four standard errors."""

import math

import numpy as np

METHODS = ["plain", "antithetic", "sobol"]


def column(frame, name):
    return frame.select(name).toArrow()[name].to_numpy()


def matrix(frame, name):
    return np.stack(column(frame, name))


def units(values, method):
    """The means of a method's independent groups of trials."""
    if method == "sobol":
        return values.reshape(-1, 32).mean(axis=0)
    return values.reshape(-1, 2).mean(axis=1) if method == "antithetic" else values


def assert_mean(values, expected, slack=0.0):
    """`slack` allows for the error of `expected` itself."""
    bound = 4 * values.std(ddof=1) / math.sqrt(len(values)) + slack
    assert abs(values.mean() - expected) <= bound


def assert_share(flags, expected):
    assert abs(flags.mean() - expected) <= 4 * math.sqrt(expected * (1 - expected) / len(flags))
