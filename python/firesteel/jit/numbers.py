"""The numeric built-in functions, `math`, and questions about types."""

import abc
import math
from collections.abc import Callable
from typing import Any

from firesteel.jit.arithmetic import fold, require_finite
from firesteel.jit.builder import Builder
from firesteel.jit.registry import RULES, Call, Outcome, Rule, rule
from firesteel.jit.values import (
    BOOL,
    CAPTURED,
    FLOAT,
    INT,
    INTEGRAL,
    NUMERIC,
    OBJECT,
    SET,
    STR,
    TYPES,
    Compound,
    Const,
    Raises,
    Unsupported,
    Value,
    Var,
    describe_value,
    kind_of,
    misuse,
    origin_of,
)

# CPython passes these straight to the C library, and raises only where the result is not finite.
_FROM_LIBM = (
    "exp exp2 expm1 log1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh "
    "atanh erf erfc"
).split()
_ZERO = Const(0)


def _real(builder: Builder, value: Value) -> int:
    if value.tag not in NUMERIC:
        raise misuse(value)
    return builder.real(value)


def _from_libm(name: str) -> Rule:
    def apply(builder: Builder, value: Value) -> Value:
        if isinstance(value, Const) and value.tag in NUMERIC:
            return fold(getattr(math, name), value)
        return require_finite(builder, builder.double(f"libm:{name}", _real(builder, value)))

    return apply


def _pair_from_libm(name: str) -> Rule:
    def apply(builder: Builder, left: Value, right: Value) -> Value:
        operands = [
            require_finite(builder, _real(builder, side)).variable for side in (left, right)
        ]
        return require_finite(builder, builder.double(f"libm:{name}", *operands))

    return apply


RULES.update({getattr(math, name): _from_libm(name) for name in _FROM_LIBM})
RULES.update({getattr(math, name): _pair_from_libm(name) for name in ("pow", "fmod", "atan2")})
_natural_log = _from_libm("log")


@rule(math.log)
def _log(builder: Builder, value: Value, base: Value | None = None) -> Outcome:
    if base is None:
        return _natural_log(builder, value)
    return RULES["/"](builder, _natural_log(builder, value), _natural_log(builder, base))


@rule(math.sqrt)
def _sqrt(builder: Builder, value: Value) -> Value:
    square = _real(builder, value)
    builder.require(builder.integer("fge", square, builder.double_const(0.0)))
    return Var(FLOAT, builder.double("sqrt", square))


@rule(math.fabs)
def _fabs(builder: Builder, value: Value) -> Value:
    return Var(FLOAT, builder.double("fabs", _real(builder, value)))


@rule(math.copysign)
def _copysign(builder: Builder, size: Value, sign: Value) -> Value:
    sign_variable = _real(builder, sign)
    # Which sign a computed NaN has is up to the compiler.
    builder.require(builder.integer("feq", sign_variable, sign_variable))
    return Var(FLOAT, builder.double("fcopysign", _real(builder, size), sign_variable))


def _classifier(comparison: str, against: float | None) -> Rule:
    def apply(builder: Builder, value: Value) -> Value:
        size = builder.double("fabs", _real(builder, value))
        other = size if against is None else builder.double_const(against)
        return Var(BOOL, builder.integer(comparison, size, other))

    return apply


RULES[math.isnan] = _classifier("fne", None)
RULES[math.isinf] = _classifier("feq", math.inf)
RULES[math.isfinite] = _classifier("flt", math.inf)


def _rounder(instruction: str, function: Callable[..., Any]) -> Rule:
    def apply(builder: Builder, value: Value) -> Value:
        if value.tag not in NUMERIC:
            raise misuse(value)
        if isinstance(value, Const):
            return fold(function, value)
        if value.tag in INTEGRAL:
            return Var(INT, builder.word(value))
        real = builder.real(value)
        size = builder.double("fabs", real)
        builder.require(builder.integer("flt", size, builder.double_const(2.0**63)))
        return Var(INT, builder.integer("to_int", builder.double(instruction, real)))

    return apply


RULES[math.floor] = _rounder("floor", math.floor)
RULES[math.ceil] = _rounder("ceil", math.ceil)
RULES[math.trunc] = _truncate = _rounder("trunc", math.trunc)
_nearest = _rounder("nearest", round)


@rule(round)
def _round(builder: Builder, value: Value, digits: Value | None = None) -> Outcome:
    if digits is None or Const(None).equals(digits):
        return _nearest(builder, value)
    if value.tag not in NUMERIC or digits.tag != INT:
        raise misuse(value, digits)
    if value.tag == FLOAT:
        return builder.call("round", FLOAT, value, digits)
    return Call("round_integer", Var(INT, builder.word(value)), digits)


@rule(int)
def _to_int(builder: Builder, value: Value = _ZERO) -> Outcome:
    return builder.call("int", INT, value) if value.tag == STR else _truncate(builder, value)


@rule(float)
def _to_float(builder: Builder, value: Value = _ZERO) -> Value:
    if isinstance(value, Const) and value.tag != OBJECT:
        return fold(float, value)
    if value.tag == STR:
        return builder.call("float", FLOAT, value)
    return Var(FLOAT, _real(builder, value))


@rule(abs)
def _absolute(builder: Builder, value: Value) -> Value:
    if value.tag not in INTEGRAL:
        return _fabs(builder, value)
    word = builder.word(value)
    return Var(INT, builder.integer("smax", word, builder.checked("isub", builder.const(0), word)))


def _extreme(name: str, comparison: str) -> Rule:
    def apply(builder: Builder, *arguments: Value) -> Outcome:
        tags = {value.tag for value in arguments} if len(arguments) > 1 else set()
        if tags == {INT}:
            best = builder.word(arguments[0])
            for value in arguments[1:]:
                best = builder.integer(f"s{name}", best, builder.word(value))
            return Var(INT, best)
        if tags == {FLOAT}:
            best = builder.real(arguments[0])
            for real in map(builder.real, arguments[1:]):
                best = builder.double("select", builder.integer(comparison, real, best), real, best)
            return Var(FLOAT, best)
        return Call(f"{name}_", *arguments)

    return apply


RULES[min] = _extreme("min", "flt")
RULES[max] = _extreme("max", "fgt")


@rule((INT, "bit_length"), (BOOL, "bit_length"))
def _bit_length(builder: Builder, value: Value) -> Value:
    if isinstance(value, Const):
        return fold(int.bit_length, value)
    zeros = builder.integer("clz", builder.word(_absolute(builder, value)))
    return Var(INT, builder.integer("isub", builder.const(64), zeros))


@rule((INT, "bit_count"), (BOOL, "bit_count"))
def _bit_count(builder: Builder, value: Value) -> Value:
    return Var(INT, builder.integer("popcnt", builder.word(_absolute(builder, value))))


@rule(hash)
def _hash(builder: Builder, value: Value) -> Value:
    if value.tag not in NUMERIC:
        raise Unsupported(f"hashes {describe_value(value)}")
    return builder.call("hash", INT, value)


@rule(math.fsum)
def _fsum(builder: Builder, items: Value) -> Outcome:
    if items.tag == OBJECT:
        return Call("fsum_each", items)
    return builder.call("fsum", FLOAT, items)


@rule(type)
def _type_of(builder: Builder, value: Value) -> Const:
    if kind_of(value) == "range":
        return Const(range)
    if value.tag == OBJECT or (value.tag == SET and origin_of(value) == CAPTURED):
        raise Unsupported(f"asks for the type of {describe_value(value)}")
    return Const(TYPES[value.tag])


@rule(isinstance)
def _is_instance(builder: Builder, value: Value, classes: Value) -> Value:
    kind = _type_of(builder, value).value
    options = classes.items if isinstance(classes, Compound) else (classes,)
    for option in options:
        if option.tag != OBJECT:
            raise Raises
        if not isinstance(option, Const) or type(option.value) not in (type, abc.ABCMeta):
            raise Unsupported(f"passes {describe_value(option)} to isinstance")
    return Const(any(issubclass(kind, option.value) for option in options))
