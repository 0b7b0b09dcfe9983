"""The options of `format("shared")`, under the names that Ignite's Spark connector gives them."""

from typing import NamedTuple

from firesteel._store import SETTING
from firesteel.errors import IllegalArgumentException

TABLE = "table"
KEYS = "primaryKeyFields"
OVERWRITE = "streamerAllowOverwrite"

_REPEATED = {None: "error", "true": "replace", "false": "skip"}


class WriteOptions(NamedTuple):
    #: `None` keeps the key that the table has.
    keys: list[str] | None = None
    #: What becomes of a row whose key exists, in the words of `Frame.commit`.
    repeated: str = "error"


def split_table(options: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The value of the option `table`, and the other options."""
    others = {key: value for key, value in options.items() if key.lower() != TABLE}
    for key in options.keys() - others.keys():
        return options[key], others
    raise IllegalArgumentException(f'format("shared") needs a name: add .option("{TABLE}", NAME).')


def checked(options: dict[str, str], action: str, known: tuple[str, ...]) -> dict[str, str]:
    """The options under their usual spelling. Any but those `known` is an error."""
    spellings = {name.lower(): name for name in known}
    for key in options:
        if key.lower() not in spellings:
            hint = f"It takes {' and '.join(known)}."
            if key.lower() in ("path", "dir", SETTING):
                hint += f" The setting {SETTING} moves the store."
            raise IllegalArgumentException(f"{action} a shared table has no option {key}. {hint}")
    return {spellings[key.lower()]: value for key, value in options.items()}


def for_writing(options: dict[str, str]) -> WriteOptions:
    given = checked(options, "Writing", (KEYS, OVERWRITE))
    flag = given[OVERWRITE].strip().lower() if OVERWRITE in given else None
    if flag not in _REPEATED:
        raise IllegalArgumentException(f"{OVERWRITE} must be true or false, not {flag!r}.")
    keys = [name.strip() for name in given[KEYS].split(",")] if KEYS in given else None
    if keys is not None and not all(keys):
        raise IllegalArgumentException(
            f"{KEYS} must name columns, with commas between them, not {given[KEYS]!r}."
        )
    return WriteOptions(keys, _REPEATED[flag])
