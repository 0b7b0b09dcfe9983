"""Operators, comparisons and truth."""

import operator
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from firesteel.jit.builder import Builder
from firesteel.jit.containers import as_heap, length, new_list_like
from firesteel.jit.registry import RULES, Call, Outcome, Rule, rule
from firesteel.jit.text import percent_format
from firesteel.jit.values import (
    BOOL,
    DICT,
    FLOAT,
    INT,
    INTEGRAL,
    LEAST_INT,
    LIST,
    NONE,
    NUMERIC,
    OBJECT,
    SEQUENCES,
    SET,
    STR,
    TUPLE,
    Compound,
    Const,
    Dyn,
    Raises,
    Ref,
    Unsupported,
    Value,
    Var,
    kind_of,
    misuse,
)

_EXACT_IN_FLOAT = 1 << 53
_LARGEST_FOLDED_POWER = 1024
_ALWAYS_TRUE = (BuiltinFunctionType, FunctionType, MethodType, ModuleType, type)
_CHECKED = {"+": "iadd", "-": "isub", "*": "imul"}
_BITWISE = {"&": "band", "|": "bor", "^": "bxor"}
_FLOATING = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_OPERATORS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "<<": "lshift",
    ">>": "rshift",
    "&": "and_",
    "|": "or_",
    "^": "xor",
    "@": "matmul",
}
_COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}


def fold(function: Callable[..., Any], *operands: Any) -> Const:
    """Computes on constants now."""
    try:
        result = Const(function(*(operand.value for operand in operands)))
    except (ArithmeticError, TypeError, ValueError):
        raise Raises from None
    if result.tag == OBJECT:
        raise Raises
    return result


def require_finite(builder: Builder, variable: int) -> Var:
    size = builder.double("fabs", variable)
    builder.require(builder.integer("flt", size, builder.double_const(float("inf"))))
    return Var(FLOAT, variable)


def _exact_real(builder: Builder, value: Value) -> int:
    """A float for a division or a comparison, where CPython would not round the int first."""
    if value.tag == INT:
        if not isinstance(value, Const):
            shifted = builder.integer("iadd", builder.word(value), builder.const(_EXACT_IN_FLOAT))
            builder.require(builder.integer("ult", shifted, builder.const(2 * _EXACT_IN_FLOAT)))
        elif value.value.bit_length() > 1000 or float(value.value) != value.value:
            raise Raises
    return builder.real(value)


def _divide(builder: Builder, left: int, right: int, divisor: Value) -> Var:
    if not isinstance(divisor, Const):
        builder.require(builder.integer("fne", right, builder.double_const(0.0)))
    elif not divisor.value:
        raise Raises
    return Var(FLOAT, builder.double("fdiv", left, right))


def _floor_divide(builder: Builder, symbol: str, left: Value, right: Value) -> int:
    emit, const = builder.integer, builder.const
    a, b = builder.word(left), builder.word(right)
    if isinstance(right, Const) and right.value > 0:
        if right.value.bit_count() == 1:
            if symbol == "%":
                return emit("band", a, const(right.value - 1))
            return emit("sshr", a, const(right.value.bit_length() - 1))
        remainder = emit("srem", a, b)
        borrow = emit("sshr", remainder, const(63))
    else:
        fits = emit("bor", emit("ine", a, const(LEAST_INT)), emit("ine", b, const(-1)))
        builder.require(emit("band", fits, emit("ine", b, const(0))))
        remainder = emit("srem", a, b)
        signs_differ = emit("sshr", emit("bxor", remainder, b), const(63))
        borrow = emit("select", emit("ine", remainder, const(0)), signs_differ, const(0))
    if symbol == "%":
        return emit("iadd", remainder, emit("band", borrow, b))
    return emit("iadd", emit("sdiv", a, b), borrow)


def _shift(builder: Builder, symbol: str, left: Value, right: Value) -> int:
    emit, const = builder.integer, builder.const
    a, count = builder.word(left), builder.word(right)
    is_small = isinstance(right, Const) and 0 <= right.value < 64
    if symbol == ">>":
        if not is_small:
            builder.require(emit("ige", count, const(0)))
            count = emit("smin", count, const(63))
        return emit("sshr", a, count)
    if not is_small:
        builder.require(emit("ult", count, const(64)))
    shifted = emit("ishl", a, count)
    builder.require(emit("ieq", emit("sshr", shifted, count), a))
    return shifted


def _on_integers(builder: Builder, symbol: str, left: Value, right: Value) -> Outcome:
    if symbol in _CHECKED:
        return Var(INT, builder.checked(_CHECKED[symbol], builder.word(left), builder.word(right)))
    if symbol in _BITWISE:
        bits = builder.integer(_BITWISE[symbol], builder.word(left), builder.word(right))
        return Var(max(left.tag, right.tag), bits)
    if symbol in ("//", "%"):
        return Var(INT, _floor_divide(builder, symbol, left, right))
    if symbol in ("<<", ">>"):
        return Var(INT, _shift(builder, symbol, left, right))
    if symbol == "/":
        return _divide(builder, _exact_real(builder, left), _exact_real(builder, right), right)
    if symbol != "**":
        raise Raises
    if isinstance(right, Const) and 1 <= right.value <= 8:
        power = base = builder.word(left)
        for _ in range(right.value - 1):
            power = builder.checked("imul", power, base)
        return Var(INT, power)
    return Call("integer_power", left, right)


def _on_floats(builder: Builder, symbol: str, left: Value, right: Value) -> Outcome:
    a, b = builder.real(left), builder.real(right)
    if symbol == "/":
        return _divide(builder, a, b, right)
    if symbol in _FLOATING:
        return Var(FLOAT, builder.double(_FLOATING[symbol], a, b))
    if symbol == "**":
        return require_finite(builder, builder.double("libm:pow", a, b))
    if symbol in ("//", "%"):
        name = "float_modulo" if symbol == "%" else "float_floor_divide"
        return Call(name, Var(FLOAT, a), Var(FLOAT, b))
    raise Raises


def _on_others(builder: Builder, symbol: str, in_place: bool, left: Value, right: Value) -> Outcome:
    if left.tag == LIST and in_place and symbol in ("+", "*"):
        return Call("extend_in_place" if symbol == "+" else "repeat_in_place", left, right)
    if symbol == "+" and left.tag == right.tag == STR:
        return builder.call("add", STR, left, right)
    if symbol == "+" and left.tag == right.tag and left.tag in SEQUENCES:
        left, right = as_heap(builder, left), as_heap(builder, right)
        shape = new_list_like(left)
        shape.part("item").unify(right.shape.part("item"))
        return builder.call("add", left.tag, left, right, shape=shape)
    if symbol == "*" and left.tag in INTEGRAL:
        left, right = right, left
    if symbol == "*" and left.tag in (STR, TUPLE, LIST) and right.tag in INTEGRAL:
        left = builder.materialise(left)
        count = Var(INT, builder.word(right))
        repeated = None if left.tag == STR else new_list_like(left)
        return builder.call("mul", left.tag, left, count, shape=repeated)
    if left.tag == right.tag and left.tag in (DICT, SET):
        raise Unsupported(f"applies {symbol} to sets or dicts")
    raise misuse(left, right)


def _binary(symbol: str, in_place: bool) -> Rule:
    function = getattr(operator, _OPERATORS[symbol])

    def apply(builder: Builder, left: Value, right: Value) -> Outcome:
        if symbol == "%" and left.tag == STR:
            return percent_format(builder, left, right)
        if left.tag not in NUMERIC or right.tag not in NUMERIC:
            return _on_others(builder, symbol, in_place, left, right)
        on_integers = left.tag != FLOAT and right.tag != FLOAT
        if isinstance(left, Const) and isinstance(right, Const):
            grows = on_integers and symbol in ("**", "<<", "*")
            if not grows or max(abs(left.value), abs(right.value)) <= _LARGEST_FOLDED_POWER:
                return fold(function, left, right)
        return (_on_integers if on_integers else _on_floats)(builder, symbol, left, right)

    return apply


def _comparison(symbol: str) -> Rule:
    name = _COMPARISONS[symbol]

    def apply(builder: Builder, left: Value, right: Value) -> Outcome:
        tags = left.tag, right.tag
        if OBJECT in tags:
            if name in ("eq", "ne") and all(_is_class(side) for side in (left, right)):
                return fold(getattr(operator, name), left, right)
            raise misuse(left, right)
        if isinstance(left, Const) and isinstance(right, Const):
            return fold(getattr(operator, name), left, right)
        if tags[0] in INTEGRAL and tags[1] in INTEGRAL:
            return Var(BOOL, builder.integer(f"i{name}", builder.word(left), builder.word(right)))
        if tags[0] in NUMERIC and tags[1] in NUMERIC:
            a, b = _exact_real(builder, left), _exact_real(builder, right)
            return Var(BOOL, builder.integer(f"f{name}", a, b))
        if name in ("eq", "ne"):
            same = builder.call("eq", BOOL, left, right) if tags[0] == tags[1] else Const(False)
            return same if name == "eq" else negate(builder, same)
        if tags[0] != tags[1] or tags[0] == DICT:
            raise Raises
        if tags[0] == SET:
            raise Unsupported(f"applies {symbol} to sets")
        if name in ("gt", "ge"):
            left, right = right, left
        return builder.call("l" + name[1], BOOL, left, right)

    return apply


def _is_class(value: Value) -> bool:
    return isinstance(value, Const) and type(value.value) is type


for _symbol, _name in _OPERATORS.items():
    RULES[_symbol] = RULES[getattr(operator, _name)] = _binary(_symbol, False)
    RULES[_symbol + "="] = _binary(_symbol, True)
    RULES[getattr(operator, "i" + _name.rstrip("_"))] = RULES[_symbol + "="]
for _symbol, _name in _COMPARISONS.items():
    RULES[_symbol] = RULES[getattr(operator, _name)] = _comparison(_symbol)


@rule("bool", bool, operator.truth)
def truth(builder: Builder, value: Value) -> Const | Var:
    tag = value.tag
    if isinstance(value, Const):
        if tag == OBJECT and type(value.value) not in _ALWAYS_TRUE:
            raise misuse(value)
        return Const(bool(value.value))
    if isinstance(value, Ref) or kind_of(value) in ("function", "method", "random generator"):
        return Const(True)
    if isinstance(value, Compound):
        if tag != TUPLE:
            raise misuse(value)
        return Const(bool(value.items))
    assert isinstance(value, Var)
    if tag == BOOL:
        return value
    if tag == FLOAT:
        return Var(BOOL, builder.integer("fne", value.variable, builder.double_const(0.0)))
    size = value.variable if tag == INT else length(builder, value)
    return Var(BOOL, builder.integer("ine", size, builder.const(0)))


@rule("not", operator.not_)
def negate(builder: Builder, value: Value) -> Value:
    holds = truth(builder, value)
    if isinstance(holds, Const):
        return Const(not holds.value)
    return Var(BOOL, builder.integer("ieq", holds.variable, builder.const(0)))


@rule("negative", operator.neg)
def _negative(builder: Builder, value: Value) -> Value:
    if value.tag not in NUMERIC:
        raise misuse(value)
    if isinstance(value, Const):
        return fold(operator.neg, value)
    if value.tag == FLOAT:
        return Var(FLOAT, builder.double("fneg", builder.real(value)))
    return Var(INT, builder.checked("isub", builder.const(0), builder.word(value)))


@rule("positive", operator.pos)
def _positive(builder: Builder, value: Value) -> Value:
    if value.tag not in NUMERIC:
        raise misuse(value)
    return Var(INT, builder.word(value)) if value.tag == BOOL else value


@rule("invert", operator.invert)
def _invert(builder: Builder, value: Value) -> Value:
    if value.tag != INT:  # Inverting a bool warns since 3.12.
        raise misuse(value)
    return Var(INT, builder.integer("bnot", builder.word(value)))


@rule("is", operator.is_)
def _identical(builder: Builder, left: Value, right: Value) -> Value:
    if not isinstance(right, Const):
        left, right = right, left
    if isinstance(right, Const):
        if isinstance(left, Const):
            is_cached = right.tag not in (INT, FLOAT, STR) or (
                right.tag == INT and -5 <= right.value <= 256
            )
            if is_cached or left.tag != right.tag:
                return Const(left.value is right.value)
        elif right.tag == OBJECT and (isinstance(left, Dyn) or left.tag != OBJECT):
            return Const(False)
        elif right.tag == OBJECT and type(right.value) is object:
            return Const(False)
        elif isinstance(left, Dyn) and right.tag == NONE:
            return Var(BOOL, builder.integer("ieq", left.tag_variable, builder.const(NONE)))
    if left.tag != right.tag:
        return Const(False)
    if left.tag == BOOL:
        return Var(BOOL, builder.integer("ieq", builder.word(left), builder.word(right)))
    raise Unsupported("compares identities with is")


@rule("in")
def _is_in(builder: Builder, item: Value, container: Value) -> Outcome:
    if isinstance(container, Const) and type(container.value) is frozenset:
        container = Var(SET, builder.pooled(container.value, container.value))
    elif isinstance(container, Compound):
        if container.kind == "dict view" and container.detail == "keys":
            container = container.items[0]
        elif container.kind == "range" and item.tag in INTEGRAL:
            return Call("range_contains", item, *container.items)
        elif container.tag == TUPLE and len(container.items) <= 8 and item.tag in INTEGRAL:
            if all(type(option) is Const and option.tag == INT for option in container.items):
                found = builder.const(0)
                for option in container.items:
                    equal = builder.integer("ieq", builder.word(item), builder.word(option))
                    found = builder.integer("bor", found, equal)
                return Var(BOOL, found)
    if container.tag == OBJECT:
        return Call("search", item, container)
    return builder.call("contains", BOOL, container, item)


@rule(operator.contains)
def _contains(builder: Builder, container: Value, item: Value) -> Outcome:
    return _is_in(builder, item, container)
