"""Saving and inserting rows. They are computed first, so that the lock is held only to commit.

What a write may do depends on the table, which can change until the lock is taken. So each write is
planned twice: before its rows are computed, to fail early, and again under the lock.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from firesteel._core import Expr, Frame, Session, Snapshot
from firesteel._store import Place
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog.resolver import column
from firesteel.sql.catalog.shared import fitting
from firesteel.sql.catalog.shared.options import KEYS, OVERWRITE, WriteOptions
from firesteel.sql.expressions import apply


class _Commit(NamedTuple):
    rows: Frame
    keys: list[str]
    replace: bool


def schema_of(snapshot: Snapshot) -> T.StructType:
    return T.schema_from_json(snapshot.schema)


def save(place: Place, rows: Frame, mode: str, options: WriteOptions) -> None:
    """Writes in one of Spark's save modes. An append matches columns by name."""

    def plan(rows: Frame) -> _Commit | None:
        if mode in ("error", "ignore") and place.exists():
            if mode == "ignore":
                return None
            raise AnalysisException(
                f'{place} already exists. Use mode("append") or mode("overwrite"), or drop it.',
                "TABLE_OR_VIEW_ALREADY_EXISTS",
            )
        old = None if mode == "overwrite" and options.keys else place.find()
        if old is not None and mode == "append":
            fitted = fitting.by_name(place, schema_of(old), rows)
            return _Commit(fitted, options.keys_of(place, old), replace=False)
        rows = fitting.as_new_table(rows)
        return _Commit(rows, _new_keys(place, rows, old, options), replace=True)

    _write(place, rows, options, plan)


def insert(
    place: Place,
    rows: Frame,
    overwrite: bool,
    options: WriteOptions,
    fit: Callable[[Place, T.StructType, Frame], Frame],
) -> None:
    """Adds to the rows of an existing table, or replaces them. Its columns and key stay."""

    def plan(rows: Frame) -> _Commit:
        old = place.open()
        return _Commit(fit(place, schema_of(old), rows), options.keys_of(place, old), overwrite)

    _write(place, rows, options, plan)


def _write(
    place: Place, rows: Frame, options: WriteOptions, plan: Callable[[Frame], _Commit | None]
) -> None:
    def checked(rows: Frame) -> _Commit | None:
        commit = plan(rows)
        if commit is not None:
            _check_repeated(place, commit.keys, options)
        return commit

    if checked(rows) is None:
        return
    rows = rows.checkpoint()
    with place.locked():
        if (commit := checked(rows)) is not None:
            if commit.replace:
                place.store.clear_abandoned()
            commit.rows.commit(place.folder, commit.keys, options.repeated, commit.replace)


def _check_repeated(place: Place, keys: list[str], options: WriteOptions) -> None:
    if not keys and options.repeated != "error":
        raise AnalysisException(
            f"{OVERWRITE} says what to do with a key that exists, but {place} has no key. Make "
            f"the table with the option {KEYS}."
        )


def _new_keys(place: Place, rows: Frame, old: Snapshot | None, options: WriteOptions) -> list[str]:
    names = options.keys or ([] if old is None else old.keys)
    known = {name.lower(): name for name in rows.names}
    for name in names:
        if name.lower() not in known:
            source = KEYS if options.keys else f"the key that {place} has now"
            raise AnalysisException(
                f"The rows have no column `{name}`, which is in {source}. Set {KEYS} to some of: "
                f"{', '.join(rows.names)}.",
                "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            )
    keys = [known[name.lower()] for name in names]
    if len(set(keys)) < len(keys):
        raise AnalysisException(f"{KEYS} names a column twice: {', '.join(names)}.")
    return keys


class Change:
    """Takes some rows out of a table and puts others in, in one commit. Hold the lock throughout.

    `picked` are the rows that a condition picks. A table without a key is written anew, and for
    that `mark` gives all rows, with the condition's value last.
    """

    def __init__(self, place: Place, picked: Frame, mark: Callable[[], Frame]) -> None:
        snapshot = place.open()
        self._place, self._keys = place, snapshot.keys
        self.schema = schema_of(snapshot)
        # The condition is evaluated once, since it may draw random numbers.
        if self._keys:
            self.removed, self._kept = picked.checkpoint(), None
        else:
            marked = mark().checkpoint()
            *values, flag = marked.columns()
            is_picked = apply("<=>", flag, True)
            self.removed = marked.filter(is_picked).select(values)
            self._kept = marked.filter(apply("not", is_picked)).select(values)

    def commit(self, added: Frame, repeated: str = "error") -> None:
        """`added` must have the table's types."""
        folder, keys = self._place.folder, self._keys
        if self._kept is None:
            removed = self.removed.select([column(name) for name in keys])
            added.commit(folder, keys, repeated, False, removed)
        else:
            self._kept.combine(added, "union", True).commit(folder, keys, repeated, True)


def replace_where(
    place: Place, core: Session, condition: Expr, rows: Frame, options: WriteOptions
) -> None:
    """Puts `rows` in place of those that meet `condition`."""
    rows = rows.checkpoint()
    with place.locked():
        old = place.open()
        _check_repeated(place, options.keys_of(place, old), options)
        table = core.shared(old).alias(place.name)
        marked = functools.partial(table.select, [*table.columns(), condition])
        change = Change(place, table.filter(condition), marked)
        change.commit(fitting.by_name(place, change.schema, rows), options.repeated)


def truncate(place: Place, core: Session) -> None:
    """Deletes all rows."""
    with place.locked():
        old = place.open()
        core.shared(old).limit(0).commit(place.folder, old.keys, "error", True)
