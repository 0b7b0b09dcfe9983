"""The driver's side of a worker: its command, its environment and its payloads."""

import os
import pickle
import sys
from typing import Any, NamedTuple

from firesteel import _alias, _pickling, _store

SEED_VARIABLE = "FIRESTEEL_SESSION_SEED"
FILES_VARIABLE = "FIRESTEEL_FILES"

# Each worker has one processor, so a numerical library must not start a thread for every other.
_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class Surroundings(NamedTuple):
    """What may change on the driver after a worker has started, and a function may depend on."""

    path: list[str]
    folder: str | None
    as_pyspark: bool
    tables_folder: str


def command() -> list[str]:
    return [sys.executable, "-P", "-m", "firesteel.worker"]


def environment(files: str, chosen: dict[str, str], seed: str) -> dict[str, str]:
    """The workers' environment variables, given those that the user chose for them."""
    path = [*filter(None, [chosen.get("PYTHONPATH")]), *import_path()]
    return {
        **dict.fromkeys(_ONE_THREAD, "1"),
        **os.environ,
        **chosen,
        "PYTHONPATH": os.pathsep.join(path),
        "PYTHONHASHSEED": "0",  # every worker, and the core, must send a key to the same partition
        SEED_VARIABLE: seed,
        FILES_VARIABLE: files,
    }


def payload(task: Any, path: list[str]) -> bytes:
    """Two pickles in a row: the surroundings, then the task, which needs them to load."""
    tables = _store.chosen_by_program() or os.environ.get(_store.VARIABLE, "")
    surroundings = Surroundings(path, _working_folder(), _alias.is_on(), tables)
    return pickle.dumps(surroundings) + _pickling.dumps(task)


def _working_folder() -> str | None:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None


def import_path() -> list[str]:
    folder = _working_folder() or os.sep
    entries = [entry for entry in sys.path if isinstance(entry, str)]
    return [os.path.normpath(os.path.join(folder, entry)) for entry in entries]
