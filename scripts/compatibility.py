"""Rewrites the list of missing names at the end of docs/compatibility.md, from the code."""

import importlib
import textwrap
from pathlib import Path

from firesteel._missing import pyspark_names
from firesteel.ml._absent import Absent
from firesteel.sql.functions._absent import ABSENT

PAGE = Path(__file__).resolve().parents[1] / "docs" / "compatibility.md"
MARKER = "<!-- What follows is written by scripts/compatibility.py. -->"


def is_real(owner: object, name: str) -> bool:
    return hasattr(owner, name) and not isinstance(getattr(owner, name), Absent)


def present(owner: str) -> set[str]:
    """The names that firesteel has in one of PySpark's modules or classes."""
    path = owner.replace("pyspark", "firesteel", 1)
    module, _, name = path.rpartition(".")
    try:
        if name[:1].isupper():
            found = getattr(importlib.import_module(module), name)
        else:
            found = importlib.import_module(path)
    except (ImportError, AttributeError):
        return set()
    # What a constructor assigns is an attribute of instances only.
    constructor = getattr(found.__init__, "__code__", None)
    assigned = () if constructor is None else constructor.co_names
    names = {name for name in pyspark_names()[owner] if is_real(found, name) or name in assigned}
    # These can be imported, but only raise.
    return names - set(ABSENT) if owner == "pyspark.sql.functions" else names


def listing() -> str:
    table = ["| Module or class | Present | Of |", "| --- | ---: | ---: |"]
    sections = []
    for owner, names in pyspark_names().items():
        ours = present(owner)
        table.append(f"| `{owner}` | {len(ours)} | {len(names)} |")
        if missing := [f"`{name}`" for name in names if name not in ours]:
            sections.append(f"### `{owner}`\n\n{textwrap.fill(', '.join(missing), 100)}")
    return "\n\n".join(["\n".join(table), *sections])


if __name__ == "__main__":
    prose = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    PAGE.write_text(f"{prose}{MARKER}\n\n{listing()}\n", encoding="utf-8")
