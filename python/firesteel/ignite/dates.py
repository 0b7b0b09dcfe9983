"""Dates, which Ignite keeps as the instant of midnight in the zone of its JVM.

Only the node knows that zone and Java's rules for it, so the node converts them, from and to text.
"""

import datetime
from collections.abc import Iterable, Sequence
from typing import Any

from firesteel.errors import DateTimeException
from firesteel.ignite.connection import Node
from firesteel.ignite.values import encode_text

_EPOCH = datetime.date(1970, 1, 1).toordinal()
FIRST_DAY, LAST_DAY = 1 - _EPOCH, datetime.date.max.toordinal() - _EPOCH
_CASTS_A_QUERY = 64
_HOUR = 3_600_000


def as_text(day: int) -> str:
    return datetime.date.fromordinal(day + _EPOCH).isoformat()


def from_text(text: str) -> int:
    return datetime.date.fromisoformat(text).toordinal() - _EPOCH


def encode_dates(node: Node, days: Iterable[int]) -> dict[int, bytes]:
    """Each day as the node encodes it, checked to read back the same."""
    days = list(days)
    if days and (min(days) < FIRST_DAY or max(days) > LAST_DAY):
        raise DateTimeException("Ignite takes only dates of the years 1 to 9999.")
    texts = [encode_text(as_text(day)) for day in days]
    encoded = dict(zip(days, map(bytes, _cast(node, texts, "DATE")), strict=True))
    # Where clocks skip midnight, Calcite gives the hour before, which is of the day before.
    for day in _misread(node, encoded):
        instant = int.from_bytes(encoded[day][-8:], "little", signed=True) + _HOUR
        encoded[day] = encoded[day][:-8] + instant.to_bytes(8, "little", signed=True)
        if _misread(node, {day: encoded[day]}):
            raise DateTimeException(
                f"The date {as_text(day)} does not exist in the time zone of Ignite's JVM. Start "
                "the nodes with -Duser.timezone=UTC, or store the column as text."
            )
    return encoded


def decode_dates(node: Node, encoded: Sequence[bytes]) -> list[int]:
    return [from_text(text) for text in _cast(node, encoded, "VARCHAR")]


def _misread(node: Node, encoded: dict[int, bytes]) -> list[int]:
    read = _cast(node, list(encoded.values()), "VARCHAR")
    return [day for day, text in zip(encoded, read, strict=True) if text != as_text(day)]


def _cast(node: Node, encoded: Sequence[bytes], type: str) -> list[Any]:
    """Pads the last query, so that the node plans just one."""
    sql = "SELECT " + ", ".join([f"CAST(? AS {type})"] * _CASTS_A_QUERY)
    results: list[Any] = []
    for start in range(0, len(encoded), _CASTS_A_QUERY):
        some = list(encoded[start : start + _CASTS_A_QUERY])
        results += node.sql(sql, some + some[:1] * (_CASTS_A_QUERY - len(some)))[0][: len(some)]
    return results
