"""Writes the reference from the docstrings, to docs/reference or the folder that is named."""

import ast
import importlib
import inspect
import pkgutil
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from firesteel.ml.param import Param

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/reference.py. Edit the docstrings, and run it again. -->"
MODULES = """
    firesteel firesteel.errors firesteel.sql firesteel.sql.functions firesteel.sql.types
    firesteel.ml firesteel.ml.feature firesteel.ml.functions firesteel.ml.linalg firesteel.ml.stat
    firesteel.ml.param firesteel.sim firesteel.tables firesteel.torch
""".split()
# Users meet these as the results of calls, and never import them.
RESULTS = {
    "firesteel": ["statcounter.StatCounter"],
    "firesteel.sql": [
        "conf.RuntimeConfig",
        "plot.PySparkPlotAccessor",
        "session.SparkSession.Builder",
        "tvf.TableValuedFunction",
    ],
}
# firesteel makes these, so their constructors are left out.
NOT_CONSTRUCTED = """
    Accumulator BarrierTaskContext BarrierTaskInfo Broadcast Catalog Column DataFrame
    DataFrameNaFunctions DataFrameReader DataFrameStatFunctions DataFrameWriter DataFrameWriterV2
    GroupedData PandasCogroupedOps PySparkPlotAccessor RDD RDDBarrier RuntimeConfig
    TableValuedFunction TaskContext UDFRegistration WindowSpec
""".split()
UNDOCUMENTED = "*This has no docstring.*"


def is_ours(value: object) -> bool:
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "firesteel"


def public_names(module_name: str) -> dict[str, Any]:
    """A module's classes and functions, without the stand-ins for what firesteel lacks."""
    module = importlib.import_module(module_name)
    if hasattr(module, "__all__"):
        found = {name: getattr(module, name) for name in dir(module) if name in module.__all__}
    else:
        found = {
            name: value
            for name, value in vars(module).items()
            if getattr(value, "__module__", "").startswith(module_name)
        }
    for path in RESULTS.get(module_name, []):
        found[path.rpartition(".")[2]] = pkgutil.resolve_name(f"{module_name}.{path}")
    return {
        name: value
        for name, value in sorted(found.items())
        if name[0] != "_"
        and callable(value)
        and is_ours(value)
        and "_absent" not in value.__module__
    }


def default_text(value: object) -> str:
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return "..."
    return repr(value)


def signature(function: Any, skip_first: bool = False) -> str:
    """The parameters and their defaults. An editor shows the types."""
    parts, is_past_star = [], False
    for parameter in list(inspect.signature(function).parameters.values())[skip_first:]:
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        if parameter.kind == parameter.KEYWORD_ONLY and not is_past_star:
            parts.append("*")
        is_past_star |= parameter.kind in (parameter.VAR_POSITIONAL, parameter.KEYWORD_ONLY)
        has_default = parameter.default is not parameter.empty
        default = f"={default_text(parameter.default)}" if has_default else ""
        parts.append(f"{stars}{parameter.name}{default}")
    return f"({', '.join(parts)})"


def entry(heading: str, doc: str | None) -> str:
    first, *rest = inspect.cleandoc(doc or UNDOCUMENTED).splitlines()
    return "\n".join([f"- **`{heading}`**: {first}", *(f"  {line}".rstrip() for line in rest)])


def member_doc(cls: type, name: str) -> str | None:
    """A method that has no docstring takes that of the one it overrides."""
    found = (
        getattr(vars(base)[name], "__doc__", None) for base in cls.__mro__ if name in vars(base)
    )
    return next(filter(None, found), None)


def members(cls: type, shared: set[type]) -> Iterator[str]:
    """Leaves out what the class inherits from one that has an entry of its own."""
    inherited = {name for base in cls.__mro__[1:] if base in shared for name in dir(base)}
    own = {name for base in cls.__mro__ if is_ours(base) for name in vars(base)} - inherited
    parameters = {name for name in own if isinstance(inspect.getattr_static(cls, name), Param)}
    accessors = {verb + n[0].upper() + n[1:] for n in parameters for verb in ("get", "set")}
    for name in sorted(name for name in own - accessors if name[0] != "_"):
        member = inspect.getattr_static(cls, name)
        if name in parameters:
            default = getattr(member, "_default", None)
            shown = "" if default is None or callable(default) else f"={default_text(default)}"
            yield entry(name + shown, f"A parameter: {member.doc}.")
        elif isinstance(member, property | cached_property):
            yield entry(name, member_doc(cls, name))
        elif inspect.isfunction(function := getattr(member, "__func__", member)):
            parameters_text = signature(function, not isinstance(member, staticmethod))
            yield entry(name + parameters_text, member_doc(cls, name))


def class_section(name: str, cls: type, shared: set[type]) -> str:
    constructor = inspect.getattr_static(cls, "__init__")
    call = (
        signature(constructor, True) if is_ours(constructor) and name not in NOT_CONSTRUCTED else ""
    )
    bases = [base for base in cls.__mro__[1:] if base in shared]
    nearest = [b for b in bases if not any(b is not o and issubclass(o, b) for o in bases)]
    parts = [
        f"## {name}",
        f"`{name}{call}`" if call not in ("", "()") else "",
        inspect.cleandoc(cls.__doc__ or UNDOCUMENTED),
        f"It extends {', '.join(f'`{base.__name__}`' for base in nearest)}." if nearest else "",
        "\n".join(members(cls, shared)),
    ]
    return "\n\n".join(filter(None, parts))


def page(module_name: str, names: dict[str, Any], shared: set[type]) -> str:
    classes = {name: value for name, value in names.items() if inspect.isclass(value)}
    functions = [
        entry(name + signature(value), value.__doc__)
        for name, value in names.items()
        if name not in classes
    ]
    parts = [
        NOTICE,
        f"# `{module_name}`",
        inspect.cleandoc(importlib.import_module(module_name).__doc__ or UNDOCUMENTED),
        ", ".join(f"[{name}](#{name.lower()})" for name in classes),
        "## Functions\n\n" + "\n".join(functions) if functions else "",
        *(class_section(name, cls, shared) for name, cls in classes.items()),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def pages() -> dict[str, str]:
    """The text of each file of the reference."""
    names = {module: public_names(module) for module in MODULES}
    shared = {v for found in names.values() for v in found.values() if inspect.isclass(v)}
    index = [NOTICE, "", "# Reference", "", "| Module | Holds |", "| --- | --- |"]
    for module in MODULES:
        summary = (importlib.import_module(module).__doc__ or UNDOCUMENTED).splitlines()[0]
        index.append(f"| [`{module}`]({module}.md) | {summary} |")
    texts = {f"{module}.md": page(module, found, shared) for module, found in names.items()}
    return {"README.md": "\n".join(index) + "\n", **texts}


def write(folder: Path) -> None:
    texts = pages()
    folder.mkdir(exist_ok=True)
    for old in folder.glob("*.md"):
        if old.read_text(encoding="utf-8").startswith(NOTICE):
            old.unlink()
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
