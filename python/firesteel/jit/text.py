"""Strings: their methods, and the three ways to format them."""

import re
import string

from firesteel.jit.builder import Builder
from firesteel.jit.containers import make_list, unpack
from firesteel.jit.registry import RULES, Call, Outcome, Rule, rule
from firesteel.jit.values import (
    BOOL,
    FLOAT,
    INT,
    INTEGRAL,
    LIST,
    NUMERIC,
    SEQUENCES,
    STR,
    TUPLE,
    Compound,
    Const,
    Raises,
    Shape,
    Unsupported,
    Value,
    Var,
)

# The result's tag, the fewest and the most arguments, and the methods.
_METHODS = [
    (STR, 0, 0, "lower upper title capitalize"),
    (STR, 0, 1, "strip lstrip rstrip"),
    (STR, 1, 1, "removeprefix removesuffix zfill"),
    (STR, 1, 2, "ljust rjust"),
    (STR, 2, 3, "replace"),
    (LIST, 0, 0, "splitlines"),
    (LIST, 0, 2, "split rsplit"),
    (TUPLE, 1, 1, "partition rpartition"),
    (BOOL, 0, 0, "isdigit isalpha isalnum isspace islower isupper"),
    (BOOL, 1, 1, "startswith endswith"),
    (INT, 1, 1, "count"),
    (INT, 1, 2, "find rfind index"),
]
_EMPTY = Const("")
_PERCENT = r"%([-0]?)([1-9][0-9]*)?(\.[0-9]+)?(.?)"
_SPECIFICATION = r"(?:(.)?([<>]))?(0?)([1-9][0-9]?)?(\.[0-9]{1,2})?([dfs%]?)"


def _method(name: str, result: int, fewest: int, most: int) -> Rule:
    def apply(builder: Builder, text: Value, *arguments: Value) -> Value:
        if not fewest <= len(arguments) <= most:
            raise Unsupported(f"calls str.{name} with these arguments")
        shape = None
        if result in SEQUENCES:
            shape = Shape()
            shape.part("item").tags.add(STR)
        return builder.call(name, result, text, *arguments, shape=shape)

    return apply


for _result, _fewest, _most, _names in _METHODS:
    RULES.update({(STR, name): _method(name, _result, _fewest, _most) for name in _names.split()})


@rule((STR, "join"))
def _join(builder: Builder, separator: Value, parts: Value) -> Outcome:
    if parts.tag not in SEQUENCES:
        return Call("join_each", separator, parts)
    return builder.call("join", STR, separator, parts)


@rule(str, "str")
def _to_text(builder: Builder, value: Value = _EMPTY) -> Value:
    return value if value.tag == STR else builder.call("str", STR, value)


@rule(repr, "repr")
def _repr(builder: Builder, value: Value) -> Value:
    return builder.call("repr", STR, value)


@rule("ascii")
def _ascii(builder: Builder, value: Value) -> Value:
    raise Unsupported("formats with !a")


@rule(ord)
def _ord(builder: Builder, value: Value) -> Value:
    return builder.call("ord", INT, value)


@rule(chr)
def _chr(builder: Builder, value: Value) -> Value:
    return builder.call("chr", STR, value)


@rule(format, "format")
def _format(builder: Builder, value: Value, spec: Value = _EMPTY) -> Value:
    if not isinstance(spec, Const) or spec.tag != STR:
        return builder.call("format", STR, value, spec)
    if not spec.value:
        return _to_text(builder, value)
    parts = re.fullmatch(_SPECIFICATION, spec.value)
    fill, alignment, zeros, width, precision, kind = parts.groups("") if parts else [""] * 6
    if not parts or (zeros and (alignment or kind == "%")) or (precision and not kind):
        raise Unsupported(f"formats with {spec.value!r}")
    if value.tag == STR and kind in ("", "s") and not zeros:
        limit = Const(int(precision[1:]) if precision else None)
        text = builder.call("slice", STR, value, Const(0), limit) if precision else value
    elif value.tag not in NUMERIC or kind == "s":
        raise Raises
    elif kind == "%":
        percentage = builder.double("fmul", builder.real(value), builder.double_const(100.0))
        number = builder.call("format", STR, Var(FLOAT, percentage), Const(precision + "f"))
        text = builder.call("add", STR, number, Const("%"))
    elif not kind and value.tag == FLOAT:
        if zeros:
            raise Raises
        text = _to_text(builder, value)
    else:
        layout = (zeros + width if zeros else "") + precision + (kind or "d")
        text = builder.call("format", STR, value, Const(layout))
    if not width or zeros:
        return text
    method = "ljust" if alignment == "<" or (not alignment and value.tag == STR) else "rjust"
    return builder.call(method, STR, text, Const(int(width)), Const(fill or " "))


@rule("concatenate")
def _concatenate(builder: Builder, *parts: Value) -> Value:
    parts = tuple(part for part in parts if not _EMPTY.equals(part))
    if len(parts) <= 1:
        return parts[0] if parts else _EMPTY
    if len(parts) == 2:
        return builder.call("add", STR, *parts)
    return builder.call("join", STR, _EMPTY, make_list(builder, *parts))


def _known_template(template: Value) -> str:
    if not isinstance(template, Const):
        raise Unsupported("formats with a template that is not a constant")
    return str(template.value)


@rule((STR, "format"))
def _brace_format(builder: Builder, template: Value, *arguments: Value) -> Value:
    try:
        pieces = list(string.Formatter().parse(_known_template(template)))
    except ValueError:
        raise Raises from None
    fields = [field for _, field, _, _ in pieces if field is not None]
    if any(fields) and not all(field.isascii() and field.isdigit() for field in fields):
        raise Unsupported("formats with named fields")
    positions = iter([int(field) if field else n for n, field in enumerate(fields)])
    parts: list[Value] = []
    for literal, field, spec, conversion in pieces:
        parts.append(Const(literal))
        if field is None:
            continue
        position = next(positions)
        if "{" in (spec or "") or conversion not in (None, "s", "r"):
            raise Unsupported("formats with a nested field or an unusual conversion")
        if position >= len(arguments):
            raise Raises
        value = arguments[position]
        if conversion:
            value = (_repr if conversion == "r" else _to_text)(builder, value)
        parts.append(_format(builder, value, Const(spec)))
    return _concatenate(builder, *parts)


def percent_format(builder: Builder, template: Value, arguments: Value) -> Outcome:
    """Compiles `template % arguments`."""
    if not isinstance(template, Const):
        raise Raises  # Often only a guess that a value may be text, so it must not decline.
    literals = re.split(_PERCENT, template.value, flags=re.DOTALL)
    fields = [literals[start : start + 4] for start in range(1, len(literals), 5)]
    count = sum(field[3] != "%" for field in fields)
    if arguments.tag != TUPLE:
        values = [arguments]
    elif isinstance(arguments, Var):
        # The items' types can be settled only once they are part of the state.
        return Call("percent", template, Compound("tuple", (*unpack(builder, arguments, count),)))
    else:
        values = unpack(builder, arguments, count)
    if len(values) != count:
        raise Raises
    remaining = iter(values)
    parts: list[Value] = [Const(literals[0])]
    for (flag, width, precision, kind), literal in zip(fields, literals[5::5], strict=True):
        if kind == "%" and not (flag or width or precision):
            parts.append(Const("%"))
        elif kind and kind in "srdif":
            value = next(remaining)
            parts.append(_percent_field(builder, value, flag, width or "", precision or "", kind))
        else:
            raise Unsupported(f"formats with %{kind}")
        parts.append(Const(literal))
    return _concatenate(builder, *parts)


def _percent_field(
    builder: Builder, value: Value, flag: str, width: str, precision: str, kind: str
) -> Value:
    if kind in "sr":
        text = builder.call("str" if kind == "s" else "repr", STR, value)
        alignment = ("<" if flag == "-" else ">") if width else ""
        return _format(builder, text, Const(alignment + width + precision + "s"))
    spec = flag.replace("-", "<") + width + precision
    if kind in "di":
        if precision or value.tag not in INTEGRAL:
            raise Raises
        return _format(builder, Var(INT, builder.word(value)), Const(spec + "d"))
    if value.tag not in NUMERIC:
        raise Raises
    return _format(builder, Var(FLOAT, builder.real(value)), Const(spec + kind))
