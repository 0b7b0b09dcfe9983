"""Each module uses only those above it, in the tables that the docs give."""

import ast
import graphlib
import itertools
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "python" / "firesteel"

# PySpark's own methods lead down the table, as `rdd.toDF()` does. Each imports when it is called.
LATE_IMPORTS = {
    ("context", "rdd"),
    ("rdd", "sql"),
    ("sql", "ignite"),
    ("sql", "tables"),
    ("sql", "torch"),
}


def first_column(page, header):
    """The names in each row of the table that has this header."""
    lines = (ROOT / "docs" / page).read_text(encoding="utf-8").splitlines()
    start = next(at for at, line in enumerate(lines) if line.startswith(f"| `{header}` |"))
    rows = itertools.takewhile(lambda line: line.startswith("|"), lines[start + 2 :])
    return [re.findall(r"`(.+?)`", row.split("|")[1]) for row in rows]


def rust_uses(text):
    """The crate's modules that a file names, as in `crate::plan::X` or `crate::{base, sql::Y}`."""
    text = re.sub(r"//.*", "", text)
    yield from re.findall(r"\bcrate::(\w+)", text)
    for group in re.findall(r"\bcrate::\{(.*?)\};", text, re.DOTALL):
        while "{" in group:
            group = re.sub(r"\{[^{}]*\}", "", group)
        yield from re.findall(r"(?:^|,)\s*(\w+)", group)


def test_rust_modules_use_only_those_above_them():
    order = re.findall(r"\bmod (\w+);", (ROOT / "src" / "lib.rs").read_text(encoding="utf-8"))
    assert first_column("architecture.md", "src/") == [[name] for name in order]
    faults = [
        f"{file.relative_to(ROOT)} uses {used}"
        for at, name in enumerate(order)
        for file in [*ROOT.glob(f"src/{name}.rs"), *ROOT.glob(f"src/{name}/**/*.rs")]
        for used in rust_uses(file.read_text(encoding="utf-8"))
        if used in order[at + 1 :]
    ]
    assert faults == []


def python_imports(node, is_late=False):
    """Each import from the package that runs, and whether it is in a function."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        assert not getattr(node, "level", 0), "Imports are absolute."
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            package, _, name = (prefix + alias.name).partition(".")
            if package == "firesteel" and name:
                yield name, is_late
    for child in ast.iter_child_nodes(node):
        yield from python_imports(child, is_late or isinstance(node, ast.FunctionDef))


def python_uses(layers):
    """Gives (file, its part of the package, the part that it imports, whether late)."""

    def part_of(name):
        first, second = [*name.split("."), ""][:2]
        return f"{first}.{second}" if f"{first}.{second}" in layers else first

    for file in sorted(PACKAGE.rglob("*.py")):
        name = ".".join(file.relative_to(PACKAGE).with_suffix("").parts)
        for imported, is_late in python_imports(ast.parse(file.read_bytes())):
            if part_of(name) != part_of(imported):
                yield name, part_of(name), part_of(imported), is_late


def test_python_modules_use_only_their_own_layer_and_those_above_it():
    rows = first_column("contributing.md", "python/firesteel/")
    layers = {name: at for at, row in enumerate(rows) for name in row}

    def layer_of(part):
        key = "_*" if part not in layers and part.startswith("_") else part
        assert key in layers, f"Give {part} its layer in docs/contributing.md."
        return layers[key]

    faults, at_load = [], graphlib.TopologicalSorter()
    for file, user, used, is_late in python_uses(layers):
        if layer_of(used) > layer_of(user) and not (is_late and (user, used) in LATE_IMPORTS):
            faults.append(f"{file} imports {used}")
        if not is_late:
            at_load.add(user, used)
    assert faults == []
    at_load.prepare()  # raises on a cycle within a layer
