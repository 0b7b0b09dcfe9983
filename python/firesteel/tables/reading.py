"""One version of a table, as Arrow data and by key. Opening it loads nothing of the SQL layer."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NoReturn

from firesteel.errors import PySparkPicklingError

if TYPE_CHECKING:
    from firesteel._store import Place
    from firesteel.sql.types import Row, StructType
    from firesteel.tables.keys import Lookup


class SharedTable:
    """A snapshot of a shared table, which later commits and drops don't change.

    Any library that reads Arrow streams takes it as it is, and as often as it likes.
    """

    def __init__(self, place: Place) -> None:
        self._place = place
        self._snapshot = place.open()

    @property
    def name(self) -> str:
        """The table's name, in lower case."""
        return self._place.name

    @property
    def schema(self) -> StructType:
        """The columns' names and types."""
        from firesteel.sql.types import schema_from_json

        return schema_from_json(self._snapshot.schema)

    @property
    def keys(self) -> list[str]:
        """The columns of the primary key."""
        return self._snapshot.keys

    @property
    def version(self) -> int:
        """How many commits the table has had."""
        return self._snapshot.version

    @property
    def size(self) -> int:
        """The bytes that the table's files take."""
        return self._snapshot.size

    @property
    def is_current(self) -> bool:
        """Whether the table has been neither changed nor dropped since it was opened."""
        return self._snapshot.is_current

    def __len__(self) -> int:
        return len(self._snapshot)

    def get(self, key: Any, *more: Any) -> Row | None:
        """The row with this key, or `None`. See `firesteel.tables.get`."""
        return self._lookup((key, *more) if more else key)

    @functools.cached_property
    def _lookup(self) -> Lookup:
        from firesteel.tables.keys import Lookup

        return Lookup(self._place, self._snapshot)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows, in batches that point into the store."""
        return self._snapshot.__arrow_c_stream__(requested_schema)

    def __reduce__(self) -> NoReturn:
        raise PySparkPicklingError(
            "A SharedTable is mapped into one process. In a task, call firesteel.tables.open or "
            "firesteel.tables.get there."
        )

    def __repr__(self) -> str:
        return f"<SharedTable {self.name}, version {self.version}, {len(self):,} rows>"
