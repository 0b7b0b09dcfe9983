"""The options of `format("shared")`, under the names that Ignite's Spark connector gives them."""

from typing import NamedTuple

from firesteel._core import Snapshot
from firesteel._store import SETTING, Place, Store
from firesteel.errors import AnalysisException, IllegalArgumentException

TABLE = "table"
KEYS = "primaryKeyFields"
OVERWRITE = "streamerAllowOverwrite"

_REPEATED = {None: "error", "true": "replace", "false": "skip"}


class WriteOptions(NamedTuple):
    #: `None` keeps the key that the table has.
    keys: list[str] | None = None
    #: What becomes of a row whose key exists, in the words of `Frame.commit`.
    repeated: str = "error"

    def keys_of(self, place: Place, table: Snapshot) -> list[str]:
        """The table's key, which these options must not contradict."""
        given, keys = self.keys, table.keys
        if given is not None and sorted(map(str.lower, given)) != sorted(map(str.lower, keys)):
            actual = f"the key ({', '.join(keys)})" if keys else "no key"
            raise AnalysisException(
                f"{place} has {actual}, but {KEYS} is ({', '.join(given)}). Leave the option out, "
                'or replace the table with mode("overwrite").'
            )
        return keys


def split_table(options: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The value of the option `table`, and the other options."""
    others = {key: value for key, value in options.items() if key.lower() != TABLE}
    for key in options.keys() - others.keys():
        return options[key], others
    raise IllegalArgumentException(f'format("shared") needs a name: add .option("{TABLE}", NAME).')


def _checked(options: dict[str, str]) -> dict[str, str]:
    """The options under their usual spelling. Any other is an error."""
    spellings = {name.lower(): name for name in (KEYS, OVERWRITE)}
    for key in options:
        if key.lower() not in spellings:
            hint = f"It takes {KEYS} and {OVERWRITE}."
            if key.lower() in ("path", "dir", SETTING):
                hint += f" The setting {SETTING} moves the store."
            raise IllegalArgumentException(f"A shared table has no option {key}. {hint}")
    return {spellings[key.lower()]: value for key, value in options.items()}


def for_reading(store: Store, options: dict[str, str]) -> tuple[Place, Snapshot]:
    """The table that the options name. They may be those that wrote it."""
    name, others = split_table(options)
    chosen, place = for_writing(others), store.place(name)
    table = place.open()
    chosen.keys_of(place, table)
    return place, table


def for_writing(options: dict[str, str]) -> WriteOptions:
    given = _checked(options)
    flag = given[OVERWRITE].strip().lower() if OVERWRITE in given else None
    if flag not in _REPEATED:
        raise IllegalArgumentException(f"{OVERWRITE} must be true or false, not {flag!r}.")
    keys = [name.strip() for name in given[KEYS].split(",")] if KEYS in given else None
    if keys is not None and not all(keys):
        raise IllegalArgumentException(
            f"{KEYS} must name columns, with commas between them, not {given[KEYS]!r}."
        )
    return WriteOptions(keys, _REPEATED[flag])
