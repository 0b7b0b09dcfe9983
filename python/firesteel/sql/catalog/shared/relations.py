"""The database `shared`, whose tables lie in the store and may change at any moment."""

import contextlib
import threading
import weakref
from collections.abc import Iterator, Sequence

from firesteel import _core
from firesteel._store import DATABASE, SETTING, Place, Store, is_name
from firesteel.errors import AnalysisException
from firesteel.sql.catalog.metastore import Relation
from firesteel.sql.catalog.names import show_name


class SharedRelation(Relation):
    """A shared table. It is made anew for each use, and is not in the metastore."""

    def __init__(self, place: Place) -> None:
        super().__init__(DATABASE, place.name, None)
        self.place = place
        #: Kept so that a view over this table finds the same version again, and keeps its cache.
        self.version: Version | None = None


class Version:
    """A snapshot with its frame."""

    def __init__(self, core: _core.Session, place: Place) -> None:
        self.snapshot = place.open()
        self.frame = core.shared(self.snapshot).alias(place.name)


class SharedTables:
    """One session's way to the store."""

    def __init__(self, core: _core.Session) -> None:
        self._core = core
        # Weak, so that the session itself keeps no dropped table in memory.
        self._known: weakref.WeakValueDictionary[str, Version] = weakref.WeakValueDictionary()
        self._query = threading.local()

    @property
    def store(self) -> Store:
        return Store(self._core.get(SETTING))

    def place(self, parts: Sequence[str]) -> Place:
        """The place of a table that was said to be shared, which must be in no other database."""
        if [part.lower() for part in parts[:-1]] != [DATABASE]:
            raise AnalysisException(
                f"A shared table lies in the database {DATABASE}: call it "
                f"{show_name([DATABASE, parts[-1]])}, not {show_name(parts)}."
            )
        return self.store.place(parts[-1])

    def find(self, name: str) -> SharedRelation | None:
        if not is_name(name):
            return None
        place = self.store.place(name)
        return SharedRelation(place) if place.exists() else None

    def relations(self) -> dict[str, Relation]:
        store = self.store
        return {name: SharedRelation(store.place(name)) for name in store.names()}

    @contextlib.contextmanager
    def one_version_each(self) -> Iterator[None]:
        """Within, a table that is named twice, even through a view, has the same rows twice."""
        outer = getattr(self._query, "versions", None)
        self._query.versions = {} if outer is None else outer
        try:
            yield
        finally:
            self._query.versions = outer

    def frame_of(self, relation: SharedRelation) -> _core.Frame:
        folder = relation.place.folder
        with self.one_version_each():
            versions = self._query.versions
            if folder not in versions:
                known = self._known.get(folder)
                if known is None or not known.snapshot.is_current:
                    known = self._known[folder] = Version(self._core, relation.place)
                versions[folder] = known
            relation.version = versions[folder]
            return versions[folder].frame
