"""The Sobol sequence itself."""

from __future__ import annotations

from typing import Any

from firesteel import _core
from firesteel._missing import require
from firesteel.sim._arguments import whole

_MAX_DIMENSIONS = 21_201
_MAX_POINTS = 2**32


def sobol_points(n: int, dimensions: int, *, skip: int = 0) -> Any:
    """A NumPy matrix of `n` unscrambled Sobol points, a row each, after the first `skip`.

    They use the direction numbers of Joe and Kuo (2008), and start at the origin.
    """
    require("numpy", "sim.sobol_points")
    first = whole("skip", skip, 0, _MAX_POINTS)
    count = whole("n", n, 0, _MAX_POINTS - first)
    return _core.sobol_points(first, count, whole("dimensions", dimensions, 1, _MAX_DIMENSIONS))
