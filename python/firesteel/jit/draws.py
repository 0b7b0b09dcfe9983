"""The Mersenne Twister's own operations. All else in `random` is compiled from `random.py`.

A generator from outside the code, such as the one behind `random.random`, is a constant; its place
in the stream lives in machine variables for the whole program. One that the code makes is a
compound that holds an address.
"""

import random

from firesteel.jit.builder import BAIL_LABEL, Builder
from firesteel.jit.registry import Outcome, primitive, rule
from firesteel.jit.values import (
    FLOAT,
    FRESH,
    GENERATOR,
    INT,
    NONE,
    NUMERIC,
    Compound,
    Const,
    Dyn,
    Shape,
    Unsupported,
    Value,
    Var,
    describe_value,
    kind_of,
)

KIND = "random generator"
_NEXT, _END, _HAS_GAUSS, _GAUSS = 0, 8, 16, 24


def is_generator(value: Value) -> bool:
    if isinstance(value, Const):
        return type(value.value) is random.Random and list(vars(value.value)) == ["gauss_next"]
    return kind_of(value) == KIND


def _argument(builder: Builder, generator: Const) -> int:
    argument = builder.argument_of(builder.bindings.number_of(generator.value))
    if argument not in builder.cursors:
        builder.cursors[argument] = builder.variable(), builder.variable()
    return argument


def _address(builder: Builder, generator: Value) -> int:
    if not is_generator(generator):
        raise Unsupported(f"draws from {describe_value(generator)}")
    if isinstance(generator, Compound):
        return builder.word(generator.items[0])
    assert isinstance(generator, Const)
    return builder.integer("argument", _argument(builder, generator))


def load_cursor(builder: Builder, address: int, cursor: tuple[int, int]) -> None:
    builder.emit("load", cursor[0], address, _NEXT)
    builder.emit("load", cursor[1], address, _END)


def save_cursor(builder: Builder, address: int, cursor: tuple[int, int]) -> None:
    builder.emit("store", cursor[0], address, _NEXT)


def _draw(builder: Builder, generator: Value, count: int) -> list[int]:
    if isinstance(generator, Const) and is_generator(generator):
        cursor = builder.cursors[_argument(builder, generator)]
    else:
        cursor = builder.variable(), builder.variable()
        load_cursor(builder, _address(builder, generator), cursor)
    words = []
    for _ in range(count):
        empty, ready = builder.label(), builder.label()
        builder.emit("branch", builder.integer("ieq", *cursor), empty, ready)
        builder.emit("cold", empty)
        address = _address(builder, generator)
        save_cursor(builder, address, cursor)
        builder.emit("refill", address)
        load_cursor(builder, address, cursor)
        builder.emit("jump", ready)
        builder.emit("label", ready)
        words.append(builder.integer("load32", cursor[0], 0))
        builder.emit("iadd", cursor[0], cursor[0], builder.const(4))
    if not isinstance(generator, Const):
        save_cursor(builder, _address(builder, generator), cursor)
    return words


@primitive
def next_word(builder: Builder, generator: Value) -> Value:
    return Var(INT, _draw(builder, generator, 1)[0])


@rule((KIND, "random"))
def _random(builder: Builder, generator: Value) -> Value:
    emit, const = builder.integer, builder.const
    first, second = _draw(builder, generator, 2)
    high = emit("ishl", emit("ushr", first, const(5)), const(26))
    bits = builder.double("to_float", emit("bor", high, emit("ushr", second, const(6))))
    return Var(FLOAT, builder.double("fmul", bits, builder.double_const(2.0**-53)))


@rule(random.Random.seed)
def _seed(builder: Builder, generator: Value, seed: Value | None = None) -> Value:
    if seed is None or seed.tag == NONE:
        raise Unsupported("seeds a generator from the operating system")
    if seed.tag not in NUMERIC:
        raise Unsupported(f"seeds a generator with {describe_value(seed)}")
    number = builder.operand(seed if seed.tag == FLOAT else Var(INT, builder.word(seed)))
    address = _address(builder, generator)
    cursor = None
    if isinstance(generator, Const):
        cursor = builder.cursors[_argument(builder, generator)]
    if cursor:
        save_cursor(builder, address, cursor)
    results = builder.variable(), builder.variable()
    builder.emit("op:seed", *results, BAIL_LABEL, builder.const(GENERATOR), address, *number)
    builder.emit("store", builder.const(0), address, _HAS_GAUSS)
    if cursor:
        load_cursor(builder, address, cursor)
    builder.seeds = True
    return Const(None)


@rule(random.Random)
def _new_generator(builder: Builder, seed: Value | None = None) -> Outcome:
    generator = Compound(KIND, (Var(INT, builder.runtime("generator", [])[1]),))
    _seed(builder, generator, seed)
    return generator


def spare_gauss(builder: Builder, generator: Value) -> Value:
    """Reads `gauss_next`."""
    address = _address(builder, generator)
    tag = builder.integer(
        "imul", builder.integer("load", address, _HAS_GAUSS), builder.const(FLOAT)
    )
    return Dyn(tag, builder.integer("load", address, _GAUSS), Shape(NONE, FLOAT), FRESH)


@rule("store_attribute")
def _store_attribute(builder: Builder, value: Value, owner: Value, name: Const) -> Value:
    if name.value != "gauss_next" or not is_generator(owner) or value.tag not in (NONE, FLOAT):
        raise Unsupported(f"assigns the attribute {name.value}")
    address = _address(builder, owner)
    builder.emit("store", builder.const(int(value.tag == FLOAT)), address, _HAS_GAUSS)
    if value.tag == FLOAT:
        builder.emit("store", builder.operand(value)[1], address, _GAUSS)
    return Const(None)
