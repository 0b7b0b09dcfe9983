"""Where shared tables lie: a store is a folder, with a folder `NAME.table` for each table.

The suffix keeps a write or a drop away from whatever else lies in a folder that the user chose.
"""

import contextlib
import errno
import os
import re
import stat
import sys
from collections.abc import Iterator

from firesteel._core import Snapshot
from firesteel._store import locking
from firesteel.errors import AnalysisException, PySparkTypeError, SparkException

DATABASE = "shared"
SETTING = "spark.firesteel.tables.dir"
VARIABLE = "FIRESTEEL_TABLES_DIR"

_SHARED_MEMORY = "/dev/shm"
_SUFFIX = ".table"
_NAME = re.compile(r"\w{1,128}", re.ASCII)
_ELSEWHERE = f"Choose another folder with {SETTING} or the variable {VARIABLE}."


def is_name(name: str) -> bool:
    """Whether a shared table can be called so."""
    return _NAME.fullmatch(name) is not None


def chosen_by_program() -> str | None:
    """The folder that the active session names, or `firesteel submit --conf`, if one does."""
    # A program that has not loaded these modules has neither.
    sessions = getattr(sys.modules.get("firesteel.sql.session"), "SparkSession", None)
    if sessions is not None and (session := sessions.getActiveSession()) is not None:
        return session._core.get(SETTING)
    return getattr(sys.modules.get("firesteel.conf"), "system_properties", {}).get(SETTING)


class Store:
    """The folder `chosen`; else the one that the environment names; else the user's own."""

    def __init__(self, chosen: "str | os.PathLike[str] | None") -> None:
        if chosen is None:
            chosen = os.environ.get(VARIABLE) or None
        self.is_default = chosen is None
        self.path = _default_path() if chosen is None else _chosen_path(os.fspath(chosen))

    def place(self, name: str) -> "Place":
        """Where the table of this name is, or would be. `shared.` may come before the name."""
        if not isinstance(name, str):
            raise PySparkTypeError(
                f"A table's name must be str, not {type(name).__name__}.", "NOT_EXPECTED_TYPE"
            )
        database, dot, rest = name.partition(".")
        plain = rest if dot and database.lower() == DATABASE else name
        if not is_name(plain):
            raise AnalysisException(
                f"{name!r} can't name a shared table: use up to 128 ASCII letters, digits and "
                "underscores.",
                "INVALID_SCHEMA_OR_RELATION_NAME",
            )
        return Place(self, plain.lower())

    def names(self) -> list[str]:
        """The tables, sorted."""
        return [place.name for place in self._places() if place.exists()]

    def _places(self) -> list["Place"]:
        if not self.exists():
            return []
        with os.scandir(self.path) as entries:
            folders = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        names = sorted(name.removesuffix(_SUFFIX) for name in folders if name.endswith(_SUFFIX))
        return [Place(self, name) for name in names if is_name(name) and name == name.lower()]

    def exists(self) -> bool:
        """Whether the store has been made. One that can't be trusted is an error."""
        try:
            status = os.stat(self.path, follow_symlinks=not self.is_default)
        except FileNotFoundError:
            return False
        if not stat.S_ISDIR(status.st_mode):
            problem = "a symbolic link" if stat.S_ISLNK(status.st_mode) else "not a folder"
        # Anyone can make the default store's name first, to read the tables or to plant some.
        elif self.is_default and status.st_uid != os.geteuid():
            problem = "owned by another user"
        elif self.is_default and status.st_mode & 0o077:
            problem = "open to other users, where its mode should be 700"
        else:
            return True
        raise SparkException(
            f"The store of shared tables, {self.path}, is {problem}. {_ELSEWHERE}",
            "TABLE_STORE_UNUSABLE",
        )

    def make(self) -> None:
        if sys.platform == "win32":  # it can't delete a file that a reader has mapped
            from firesteel._missing import unsupported

            raise unsupported("writing shared tables on Windows", "Use WSL.")
        while not self.exists():
            os.makedirs(self.path, 0o700, exist_ok=True)

    def clear_abandoned(self) -> None:
        """Frees what processes left that died in a table's first write, or in a drop."""
        for place in self._places():
            if not place.exists():
                locking.clear_if_abandoned(place.folder)


class Place:
    """A name in a store. There need not be a table of that name."""

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.folder = os.path.join(store.path, name + _SUFFIX)

    def __str__(self) -> str:
        return f"`{DATABASE}`.`{self.name}`"

    def exists(self) -> bool:
        if not self.store.exists():
            return False
        self._refuse_link()
        return locking.holds_table(self.folder)

    def _refuse_link(self) -> None:
        if os.path.islink(self.folder):
            raise SparkException(
                f"{self.folder} is a symbolic link, which could lead outside the store. Remove it.",
                "TABLE_STORE_UNUSABLE",
            )

    def find(self) -> Snapshot | None:
        """The newest version, if there is a table."""
        return Snapshot.open(self.folder) if self.exists() else None

    def open(self) -> Snapshot:
        """The newest version of a table that must exist."""
        snapshot = self.find()
        if snapshot is None:
            raise self.not_found()
        return snapshot

    def not_found(self) -> AnalysisException:
        import difflib

        near = difflib.get_close_matches(self.name, self.store.names(), 1)
        hint = f"Did you mean {near[0]}?" if near else "`firesteel tables` lists them."
        return AnalysisException(
            f"There is no table {self} in the store {self.store.path}. {hint}",
            "TABLE_OR_VIEW_NOT_FOUND",
            {"relationName": str(self)},
        )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps the table's other writers out, and makes its folder."""
        with contextlib.ExitStack() as stack:
            try:
                self.store.make()
                self._refuse_link()
                stack.enter_context(locking.locked(self.folder))
            except OSError as error:
                full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM)
                raise SparkException(
                    f"{self} can't be written to {self.store.path}: {error.strerror}. {_ELSEWHERE}",
                    "TABLE_STORE_FULL" if full else "TABLE_STORE_UNUSABLE",
                ) from error
            yield

    def drop(self, if_exists: bool) -> bool:
        """Says whether there was a table. Its readers keep what they have mapped."""
        existed = self.exists()
        if existed:
            with self.locked():
                existed = self.exists()
                locking.empty(self.folder)
        self.store.clear_abandoned()
        if not (existed or if_exists):
            raise self.not_found()
        return existed


def _default_path() -> str:
    parent = _SHARED_MEMORY
    if not os.path.isdir(parent):
        import tempfile

        parent = tempfile.gettempdir()
    user = "" if sys.platform == "win32" else f"-{os.geteuid()}"
    return os.path.join(parent, f"firesteel-tables{user}")


def _chosen_path(text: str) -> str:
    if text.startswith("/"):
        return os.path.normpath(text)
    text = re.sub(r"^file:(//(localhost)?(?=/))?", "", text)
    if not text.strip() or re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", text):
        raise SparkException(
            f"The store of shared tables must be a local folder, not {text!r}. {_ELSEWHERE}",
            "TABLE_STORE_UNUSABLE",
        )
    return os.path.abspath(os.path.expanduser(text))
