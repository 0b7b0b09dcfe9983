"""Random samples. For the same seed and partitions they hold the rows that Spark draws."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr
from firesteel.errors import IllegalArgumentException, PySparkValueError
from firesteel.sql import types as T
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.column import ColumnOrName, to_expr
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.expressions import apply

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


def _seed(seed: Any) -> int:
    """The seed as a signed 64-bit number, or a fresh one."""
    if seed is None:
        return int.from_bytes(os.urandom(7))
    try:
        return (operator.index(seed) + 2**63) % 2**64 - 2**63
    except TypeError:
        raise wrong_type("seed", "int", seed) from None


def _fraction(name: str, value: Any, most: float = 1.0) -> float:
    expect(name, value, float, int)
    if not 0 <= value <= most:
        raise IllegalArgumentException(f"`{name}` must lie between 0 and {most:g}, but is {value}.")
    return float(value)


def _can_be_sorted(kind: T.DataType) -> bool:
    if isinstance(kind, T.StructType):
        return all(_can_be_sorted(field.dataType) for field in kind.fields)
    if isinstance(kind, T.ArrayType):
        return _can_be_sorted(kind.elementType)
    if isinstance(kind, T.UserDefinedType):
        return _can_be_sorted(kind.sqlType())
    return not isinstance(kind, T.MapType | T.CalendarIntervalType)


class Sampling(DataFrameBase):
    def sample(
        self,
        withReplacement: bool | float | None = None,
        fraction: float | None = None,
        seed: int | None = None,
    ) -> DataFrame:
        """Keeps each row with the chance `fraction`, or with replacement that often on average.

        `withReplacement` may be left out, as in `sample(0.1, 42)`.
        """
        share: Any = fraction
        if withReplacement is not None and not isinstance(withReplacement, bool):
            share, withReplacement = withReplacement, False
            seed = _seed(fraction if seed is None else seed)
        share = _fraction("fraction", share, 1e9 if withReplacement else 1.0)
        return self._derive(self._frame.sample(0.0, share, bool(withReplacement), _seed(seed)))

    def sampleBy(
        self, col: ColumnOrName, fractions: dict[Any, float], seed: int | None = None
    ) -> DataFrame:
        """Keeps each row with the chance that `fractions` gives for its value, else never."""
        expect("fractions", fractions, dict)
        stratum = to_expr(col)
        branches = [
            part
            for value, share in fractions.items()
            for part in (apply("<=>", stratum, value), _fraction("fractions", float(share)))
        ]
        chance = apply("when", *branches, 0.0) if branches else 0.0
        draw = apply("rand", Expr.literal(_seed(seed), '"long"'))
        return self._derive(self._frame.filter(apply("<", draw, chance)))

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list[DataFrame]:
        """Deals each row to one of several DataFrames, with chances in proportion to `weights`."""
        # Plain left-to-right sums, as in Spark: `sum` is compensated since Python 3.12.
        *_, total = accumulate(weights, initial=0.0)
        if not total > 0 or min(weights) < 0:
            raise PySparkValueError(
                f"`weights` must be at least 0, and not all 0, but are {list(weights)}.",
                "VALUE_NOT_POSITIVE",
            )
        # Each part draws anew over the same rows, so they must always come in the same order.
        fields = zip(self._frame.columns(), self.schema.fields, strict=True)
        keys = [column for column, field in fields if _can_be_sorted(field.dataType)]
        ordered = self._frame.sort(keys, True) if keys else self._frame.checkpoint()
        bounds, fixed = accumulate((w / total for w in weights), initial=0.0), _seed(seed)
        return [
            self._derive(ordered.sample(min(low, 1.0), min(high, 1.0), False, fixed))
            for low, high in pairwise(bounds)
        ]
