"""The saved form of a stage: a folder that holds `stage.json`.

The file is plain JSON. Reading it runs no code of the file's choosing: it can name only a built-in
stage, or a class that the program has already imported.
"""

from __future__ import annotations

import json
import math
import numbers
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from firesteel._missing import unsupported
from firesteel._paths import local_path

FORMAT = "firesteel.ml"
VERSION = 1
FILE_NAME = "stage.json"
_PUBLIC_MODULES = ("firesteel.ml.feature", "firesteel.ml.pipeline")


def class_name(cls: type) -> str:
    """A built-in stage goes by its public name, which stays when its source moves."""
    public = (name for name in _PUBLIC_MODULES if cls.__module__.startswith(name))
    return f"{next(public, cls.__module__)}.{cls.__name__}"


def find_class(name: str) -> type:
    module_name, _, attribute = name.rpartition(".")
    builtin = module_name in _PUBLIC_MODULES
    module = import_module(module_name) if builtin else sys.modules.get(module_name)
    found = vars(module).get(attribute) if module else None
    if not isinstance(found, type):
        raise ValueError(f"The saved stage is a {name}. Import or define that class, then load it.")
    return found


def write(path: Any, content: dict[str, Any]) -> None:
    document = {"format": FORMAT, "version": VERSION, **content}
    text = json.dumps(_encode(document), allow_nan=False, indent=1)
    folder = Path(local_path(path))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE_NAME).write_text(text + "\n", encoding="utf-8")


def read(path: Any) -> dict[str, Any]:
    folder = Path(local_path(path))
    file = folder / FILE_NAME
    if not file.exists():
        if (folder / "metadata").is_dir():
            what = f"Loading a stage that Apache Spark saved ({folder})"
            raise unsupported(what, "Fit it again, and save that.")
        raise FileNotFoundError(f"No stage is saved at {folder}: it has no {FILE_NAME}.")
    try:
        document = json.loads(file.read_text(encoding="utf-8"), object_hook=_decode)
    except ValueError as error:
        raise ValueError(f"{file} is damaged: {error}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{file} is not a saved stage.")
    if document.get("version") != VERSION:
        raise ValueError(
            f"{file} has format version {document.get('version')}, but this firesteel reads "
            f"version {VERSION}. Upgrade firesteel."
        )
    return document


def _encode(value: Any) -> Any:
    """What JSON lacks becomes an object with one key, which starts with a dollar sign."""
    from firesteel.ml.linalg import Matrix, Vector

    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else {"$float": str(float(value))}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _encode(item) for key, item in value.items()}
        if not any(isinstance(key, tuple) for key in value):
            return {"$pairs": _encode(list(value.items()))}
    if isinstance(value, Vector):
        return {"$vector": _encode(value.__UDT__.serialize(value))}
    if isinstance(value, Matrix):
        return {"$matrix": _encode(value.__UDT__.serialize(value))}
    raise TypeError(
        f"Cannot save {value!r}: only numbers, text, lists, dicts, vectors and matrices."
    )


def _decode(entries: dict[str, Any]) -> Any:
    from firesteel.ml.linalg import MatrixUDT, VectorUDT

    match entries:
        case {"$float": text}:
            return float(text)
        case {"$pairs": pairs}:
            return dict(pairs)
        case {"$vector": stored}:
            return VectorUDT().deserialize(stored)
        case {"$matrix": stored}:
            return MatrixUDT().deserialize(stored)
    return entries
