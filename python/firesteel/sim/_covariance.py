"""Checks a covariance matrix and factors it.

Sums are exactly rounded, so the factor, and every trial made from it, has the same bits on each
machine. A linear algebra library would not promise that.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul
from typing import Any

Matrix = list[list[float]]

# These are in units of correlation, so that an asset's scale does not matter.
_ROUNDING = 1e-8
_SAFE_PIVOT = 1e-2
_NO_PIVOT = 1e-12


def factor(covariance: Matrix, names: Sequence[Any]) -> Matrix:
    """A square matrix that, times its transpose, gives `covariance`, which may be singular."""
    scales = [_deviation(covariance[asset][asset], name) for asset, name in enumerate(names)]
    rows = _cholesky(_correlation(covariance, scales, names), names)
    return [
        [scale * weight for weight in row] + [0.0] * (len(names) - len(row))
        for scale, row in zip(scales, rows, strict=True)
    ]


def _deviation(variance: float, name: Any) -> float:
    if variance < 0:
        raise _indefinite(f"asset {name!r} has the negative variance {variance}")
    return math.sqrt(variance)


def _correlation(covariance: Matrix, scales: list[float], names: Sequence[Any]) -> Matrix:
    correlation = [[0.0] * len(names) for _ in names]
    for i, first in enumerate(names):
        for j, second in enumerate(names[: i + 1]):
            entry, mirrored, bound = covariance[i][j], covariance[j][i], scales[i] * scales[j]
            if abs(entry - mirrored) > _ROUNDING * bound:
                raise ValueError(
                    f"covariance is not symmetric: it has {entry} at [{first!r}, {second!r}], "
                    f"but {mirrored} at [{second!r}, {first!r}]"
                )
            if abs(entry) > (1 + _ROUNDING) * bound:
                raise _indefinite(
                    f"assets {second!r} and {first!r} have the covariance {entry}, which is more "
                    f"than the product of their standard deviations, {bound:.6g}"
                )
            correlation[i][j] = correlation[j][i] = entry / bound if bound else 0.0
    return correlation


def _cholesky(correlation: Matrix, names: Sequence[Any]) -> Matrix:
    """Cholesky's method, with the pivoting that a singular matrix needs (Higham, 1990).

    Assets keep their order while that is stable, so that a small change of the matrix makes a
    small change in each trial.
    """
    rows: Matrix = [[] for _ in names]
    unexplained = {asset: correlation[asset][asset] for asset in range(len(names))}

    def residual(first: int, second: int) -> float:
        return correlation[first][second] - math.fsum(map(mul, rows[first], rows[second]))

    def contradiction(*assets: int) -> ValueError:
        involved = sorted({*assets, *(set(range(len(names))) - unexplained.keys())})
        shown = ", ".join(repr(names[asset]) for asset in involved[:10])
        return _indefinite(
            f"the correlations among assets {shown}{', ...' if len(involved) > 10 else ''} "
            "contradict each other, so some mix of them would have a negative variance. Estimate "
            "every entry from the same dates, or set the negative eigenvalues to 0"
        )

    while unexplained:
        pivot = next(iter(unexplained))
        if unexplained[pivot] < _SAFE_PIVOT:
            pivot = max(unexplained, key=unexplained.__getitem__)
        if unexplained[pivot] < _NO_PIVOT:
            break
        root = math.sqrt(unexplained.pop(pivot))
        for asset in unexplained:
            weight = residual(asset, pivot) / root
            rows[asset].append(weight)
            unexplained[asset] -= weight * weight
            if unexplained[asset] < -_ROUNDING:
                raise contradiction(asset)
        rows[pivot].append(root)
    for first in unexplained:
        for second in unexplained:
            if first < second and abs(residual(first, second)) > _ROUNDING:
                raise contradiction(first, second)
    return rows


def _indefinite(cause: str) -> ValueError:
    return ValueError(f"covariance is not positive semi-definite: {cause}")
