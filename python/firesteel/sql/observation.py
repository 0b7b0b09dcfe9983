"""`Observation`: named aggregates of the rows that pass one point of a query."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from firesteel.errors import PySparkAssertionError
from firesteel.sql.arguments import expect

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

__all__ = ["Observation"]


class Observation:
    """Receives the aggregates of one `DataFrame.observe`."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None:
            expect("name", name, str)
        self._name = name
        self._metrics: DataFrame | None = None

    def _attach(self, metrics: DataFrame) -> None:
        if self._metrics is not None:
            raise PySparkAssertionError(
                "An Observation serves one `observe`. Make a new one.", "REUSE_OBSERVATION"
            )
        self._metrics = metrics

    @cached_property
    def get(self) -> dict[str, Any]:
        """The aggregates by name. The first read computes them, in a job of their own."""
        if self._metrics is None:
            raise PySparkAssertionError(
                "Pass this Observation to `DataFrame.observe` first.", "NO_OBSERVE_BEFORE_GET"
            )
        return self._metrics.collect()[0].asDict()
