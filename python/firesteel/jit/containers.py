"""Tuples, lists, dicts, sets, ranges, and iterators over them."""

import operator
from collections.abc import Sequence

from firesteel.jit.bindings import MISSING
from firesteel.jit.builder import BAIL_LABEL, Builder
from firesteel.jit.records import as_plain_tuple, as_record
from firesteel.jit.registry import RULES, Call, Outcome, Rule, primitive, rule
from firesteel.jit.values import (
    BOOL,
    DICT,
    INT,
    INTEGRAL,
    LIST,
    LOADED,
    NONE,
    SEQUENCES,
    SET,
    STR,
    TUPLE,
    Compound,
    Const,
    Dyn,
    Raises,
    Ref,
    Shape,
    Unsupported,
    Value,
    Var,
    constant,
    kind_of,
    misuse,
)

_NOTHING = Const(None)
_SET_ORDER = "depends on the order of a set"


def as_heap(builder: Builder, value: Value) -> Var:
    """A container as a variable; a tuple is put on the heap if it is not there."""
    if value.tag < TUPLE:
        raise misuse(value)
    return builder.materialise(value)


def length(builder: Builder, container: Var) -> int:
    return builder.integer("load", container.variable, 16 if container.tag == STR else 8)


def _items_of(container: Var) -> Shape:
    if container.tag == STR:
        return Shape(STR)
    return container.shape.part("key" if container.tag == DICT else "item")


def new_list_like(container: Var) -> Shape:
    """The shape of a new sequence that holds what iterating over this container gives."""
    shape = Shape()
    shape.part("item").unify(_items_of(container))
    return shape


def item_address(builder: Builder, container: Var, position: int) -> int:
    width = builder.const(5 if container.tag == DICT else 4)
    start = builder.integer("load", container.variable, 0)
    return builder.integer("iadd", start, builder.integer("ishl", position, width))


def _checked_address(builder: Builder, sequence: Var, index: Value) -> int:
    size, position = length(builder, sequence), builder.word(index)
    if not isinstance(index, Const) or index.value < 0:
        is_negative = builder.integer("sshr", position, builder.const(63))
        position = builder.integer("iadd", position, builder.integer("band", is_negative, size))
    builder.require(builder.integer("ult", position, size))
    return item_address(builder, sequence, position)


def _found(builder: Builder, name: str, shape: Shape, container: Var, *operands: Value) -> Dyn:
    tag, payload = builder.runtime(name, [container, *operands])
    return Dyn(tag, payload, shape, max(container.origin, LOADED))


@rule("make_tuple")
def _make_tuple(builder: Builder, *items: Value) -> Value:
    return Compound("tuple", items)


@rule("make_list")
def make_list(builder: Builder, *items: Value) -> Value:
    shape = Shape()
    made = builder.call("list", LIST, *items, shape=shape)
    for item in items:
        shape.part("item").expect(item)
    return made


@rule("make_set")
def _make_set(builder: Builder, *items: Value) -> Value:
    made = builder.call("set", SET)
    for item in items:
        _add(builder, made, item)
    return made


def make_dict(builder: Builder, keys: Sequence[Value], values: Sequence[Value]) -> Value:
    if record := as_record(builder, keys, values):
        return record
    made = builder.call("dict", DICT)
    for key, value in zip(keys, values, strict=True):
        _set_item(builder, made, key, value)
    return made


@rule("make_dict")
def _make_paired_dict(builder: Builder, *keys_and_values: Value) -> Value:
    return make_dict(builder, keys_and_values[::2], keys_and_values[1::2])


@rule("make_keyed_dict")
def _make_keyed_dict(builder: Builder, *values_then_keys: Value) -> Value:
    *values, keys = values_then_keys
    assert isinstance(keys, Compound)
    return make_dict(builder, keys.items, values)


@rule("slice")
def _make_slice(builder: Builder, start: Value, stop: Value, step: Value = _NOTHING) -> Value:
    return Compound("slice", (start, stop, step))


@rule(operator.index)
def index(builder: Builder, value: Value) -> Value:
    if value.tag not in INTEGRAL:
        raise misuse(value)
    if value.tag == INT:
        return value
    return Const(int(value.value)) if isinstance(value, Const) else Var(INT, builder.word(value))


@rule(range)
def _make_range(
    builder: Builder, first: Value, stop: Value | None = None, step: Value | None = None
) -> Value:
    parts = (Const(0), first) if stop is None else (first, stop)
    start, stop, step = (index(builder, part) for part in (*parts, step or Const(1)))
    if not isinstance(step, Const):
        builder.require(builder.integer("ine", builder.word(step), builder.const(0)))
    elif not step.value:
        raise Raises
    return Compound("range", (start, stop, step))


@rule(len)
def _length(builder: Builder, value: Value) -> Outcome:
    value = as_plain_tuple(value)
    if isinstance(value, Compound):
        if value.kind == "range":
            return Call("range_length", *value.items)
        if value.kind == "dict view":
            return _length(builder, value.items[0])
        if value.tag == TUPLE:
            return Const(len(value.items))
    if value.tag < STR:
        raise misuse(value)
    if isinstance(value, Const):
        return Const(len(value.value))
    return Var(INT, length(builder, builder.materialise(value)))


@rule("getitem", operator.getitem)
def get_item(builder: Builder, container: Value, key: Value) -> Outcome:
    container = as_plain_tuple(container)
    if isinstance(container, Compound) and container.kind == "dict of keywords":
        if isinstance(key, Const) and key.tag == STR and key.value in container.detail:
            container, key = (
                Compound("tuple", container.items),
                Const(container.detail.index(key.value)),
            )
    if container.tag == DICT:
        table = as_heap(builder, container)
        known = _read_ahead(builder, table, key)
        return known or _found(builder, "getitem", table.shape.part("value"), table, key)
    if kind_of(container) == "range" and key.tag in INTEGRAL:
        assert isinstance(container, Compound)
        return Call("range_item", key, *container.items)
    if container.tag not in (STR, TUPLE, LIST):
        raise misuse(container)
    if isinstance(key, Compound) and key.kind == "slice":
        return _get_slice(builder, container, key.items)
    if key.tag not in INTEGRAL:
        raise misuse(key)
    if container.tag == STR:
        return builder.call("getitem", STR, container, index(builder, key))
    if isinstance(container, Compound) and isinstance(key, Const):
        if not -len(container.items) <= key.value < len(container.items):
            raise Raises
        item: Value = container.items[key.value]
        return item
    sequence = as_heap(builder, container)
    known = _read_ahead(builder, sequence, key)
    if known:
        return known
    is_position = sequence.tag == TUPLE and isinstance(key, Const) and key.value >= 0
    shape = sequence.shape.part(key.value if is_position and isinstance(key, Const) else "item")
    return builder.load(_checked_address(builder, sequence, key), 0, shape, sequence)


def _read_ahead(builder: Builder, container: Var, key: Value) -> Value | None:
    """A scalar that a captured container holds under a constant key, such as `settings["rate"]`."""
    if container.source is None or not builder.may_read_ahead:
        return None
    if not isinstance(key, Const) or key.tag not in (INT, STR):
        return None
    item = builder.bindings.get(container.source, "item", key.value)
    if item is MISSING or type(item) not in (bool, int, float, str):
        return None
    builder.has_read_ahead = True
    return builder.capture(container.source, "item", key.value)


def _get_slice(builder: Builder, container: Value, bounds: tuple[Value, ...]) -> Value:
    if any(bound.tag not in (NONE, BOOL, INT) for bound in bounds):
        raise misuse(*bounds)
    known = [bound.value for bound in bounds if isinstance(bound, Const)]
    if isinstance(container, Compound) and len(known) == 3 and known[2] != 0:
        return Compound("tuple", container.items[slice(*known)])
    bounds = tuple(bound if bound.tag == NONE else index(builder, bound) for bound in bounds)
    whole = builder.materialise(container)
    shape = None if whole.tag == STR else new_list_like(whole)
    return builder.call("slice", whole.tag, whole, *bounds, shape=shape)


@rule(operator.setitem)
def _set_item(builder: Builder, container: Value, key: Value, value: Value) -> Value:
    if container.tag not in (LIST, DICT):
        raise misuse(container)
    target = as_heap(builder, container)
    builder.will_change(target)
    if target.tag == DICT:
        builder.runtime("setitem", [target, key, value])
        target.shape.part("key").expect(key)
        target.shape.part("value").expect(value)
    elif key.tag in INTEGRAL:
        builder.store(_checked_address(builder, target, key), builder.box(value))
        target.shape.part("item").expect(value)
    else:
        raise misuse(key)
    return _NOTHING


@rule((LIST, "append"))
def _append(builder: Builder, items: Var, value: Value) -> Value:
    builder.will_change(items)
    words = builder.box(value)
    items.shape.part("item").expect(value)
    size, capacity = length(builder, items), builder.integer("load", items.variable, 16)
    room, full, done = builder.label(), builder.label(), builder.label()
    builder.emit("branch", builder.integer("ilt", size, capacity), room, full)
    builder.emit("cold", full)
    results = builder.variable(), builder.variable()
    builder.emit("op:append", *results, BAIL_LABEL, *builder.operand(items), *words)
    builder.emit("jump", done)
    builder.emit("label", room)
    builder.store(item_address(builder, items, size), words)
    builder.emit("store", builder.integer("iadd", size, builder.const(1)), items.variable, 8)
    builder.emit("jump", done)
    builder.emit("label", done)
    return _NOTHING


@rule((LIST, "extend"))
def _extend(builder: Builder, items: Var, more: Value) -> Outcome:
    builder.will_change(items)
    if more.tag not in SEQUENCES:
        return Call("append_each", items, more)
    more = as_heap(builder, more)
    items.shape.part("item").unify(_items_of(more))
    return builder.call("extend", NONE, items, more)


@rule((LIST, "pop"))
def _pop(builder: Builder, items: Var, position: Value | None = None) -> Value:
    builder.will_change(items)
    return _found(builder, "pop", _items_of(items), items, index(builder, position or Const(-1)))


@rule((LIST, "insert"))
def _insert(builder: Builder, items: Var, position: Value, value: Value) -> Value:
    builder.will_change(items)
    builder.runtime("insert", [items, index(builder, position), value])
    items.shape.part("item").expect(value)
    return _NOTHING


@rule((LIST, "reverse"))
def _reverse(builder: Builder, items: Var) -> Value:
    builder.will_change(items)
    return builder.call("reverse", NONE, items)


@rule((LIST, "clear"))
def _clear(builder: Builder, items: Var) -> Value:
    builder.will_change(items)
    builder.emit("store", builder.const(0), items.variable, 8)
    return _NOTHING


@rule((LIST, "index"), (TUPLE, "index"))
def _position_of(builder: Builder, items: Value, value: Value) -> Value:
    return builder.call("index", INT, items, value)


@rule((LIST, "count"), (TUPLE, "count"))
def _count(builder: Builder, items: Value, value: Value) -> Value:
    return builder.call("count", INT, items, value)


@rule((SET, "add"))
def _add(builder: Builder, members: Value, value: Value) -> Value:
    members = as_heap(builder, members)
    builder.will_change(members)
    builder.runtime("set_add", [members, value])
    members.shape.part("item").expect(value)
    return _NOTHING


@rule((DICT, "get"))
def _get(builder: Builder, table: Var, key: Value, default: Value = _NOTHING) -> Value:
    found = _found(builder, "get", table.shape.part("value"), table, key, default)
    found.shape.expect(default)
    return found


def _view(name: str) -> Rule:
    return lambda builder, table: Compound("dict view", (table,), name)


RULES.update({(DICT, name): _view(name) for name in ("keys", "values", "items")})
RULES.update(
    store_item=lambda builder, value, container, key: _set_item(builder, container, key, value),
    append_to=lambda builder, value, items: _append(builder, items, value),
    extend_to=lambda builder, more, items: _extend(builder, items, more),
    add_to=lambda builder, value, members: _add(builder, members, value),
    put_to=lambda builder, key, value, table: _set_item(builder, table, key, value),
)


@rule("update_to")
def _update_set(builder: Builder, more: Value, members: Value) -> Outcome:
    if isinstance(more, Const) and type(more.value) is frozenset:
        more = constant(tuple(more.value))
    return Call("add_each", members, more)


@rule(list, (LIST, "copy"))
def to_list(builder: Builder, items: Value | None = None) -> Outcome:
    if items is None:
        return make_list(builder)
    if items.tag not in (STR, TUPLE, LIST, DICT):
        return Call("list_of", items)
    whole = builder.materialise(items)
    return builder.call("to_list", LIST, whole, shape=new_list_like(whole))


@rule(tuple, "to_tuple")
def _to_tuple(builder: Builder, items: Value | None = None) -> Outcome:
    if items is None or items.tag == TUPLE:
        return items or Compound("tuple")
    if items.tag != LIST:
        return Call("tuple_of", items)
    whole = as_heap(builder, items)
    return builder.call("to_tuple", TUPLE, whole, shape=new_list_like(whole))


@rule(set)
def _to_set(builder: Builder, items: Value | None = None) -> Outcome:
    made = _make_set(builder)
    return made if items is None else Call("add_each", made, items)


@rule("sequence")
def _as_sequence(builder: Builder, items: Value) -> Outcome:
    items = as_plain_tuple(items)
    return items if items.tag in SEQUENCES else to_list(builder, items)


@rule("split_star")
def _split_star(builder: Builder, items: Value, before: Const, after: Const) -> Outcome:
    """For `a, *b, c = items`, gives the tuple (a, b, c)."""
    if items.tag != LIST:
        return Call("split_star", items, before, after)
    whole = as_heap(builder, items)
    least = builder.const(before.value + after.value)
    builder.require(builder.integer("ige", length(builder, whole), least))
    parts = [
        builder.load(_checked_address(builder, whole, Const(position)), 0, _items_of(whole), whole)
        for position in (*range(before.value), *range(-after.value, 0))
    ]
    middle = _get_slice(builder, whole, (before, Const(-after.value or None), _NOTHING))
    return Compound("tuple", (*parts[: before.value], middle, *parts[before.value :]))


split_list = primitive(_split_star)


def unpack(builder: Builder, sequence: Value, count: int) -> list[Value]:
    """The items of a tuple or list that must have this many."""
    if isinstance(sequence, Compound):
        if len(sequence.items) != count:
            raise Raises
        return list(sequence.items)
    whole = as_heap(builder, sequence)
    builder.require(builder.integer("ieq", length(builder, whole), builder.const(count)))
    start = builder.integer("load", whole.variable, 0)
    return [
        builder.load(start, 16 * n, whole.shape.part(n if whole.tag == TUPLE else "item"), whole)
        for n in range(count)
    ]


@rule(iter)
def iterate(builder: Builder, items: Value) -> Outcome:
    items = as_plain_tuple(items)
    if isinstance(items, Ref):
        return items
    if isinstance(items, Const) and type(items.value) is frozenset or items.tag == SET:
        raise Unsupported(_SET_ORDER)
    if isinstance(items, Compound) and items.kind == "range":
        start, stop, step = items.items
        parts = builder.materialise(start), stop, step
        return builder.state.allocate(Compound("range iterator", parts))
    if isinstance(items, Compound) and items.kind == "dict view":
        return Call("dict_iterator", items.items[0], Const(items.detail))
    if items.tag == DICT:
        return Call("dict_iterator", items, Const("keys"))
    sequence = to_list(builder, items) if items.tag == STR else as_heap(builder, items)
    return builder.state.allocate(Compound("list iterator", (sequence, Var(INT, builder.const(0)))))


@primitive
def sort_list(builder: Builder, items: Value, reverse: Value, *keys: Value) -> Value:
    """Sorts a list or a set into a new list."""
    whole = as_heap(builder, items)
    return builder.call("sorted", LIST, whole, reverse, *keys, shape=new_list_like(whole))


@primitive
def has_tag(builder: Builder, value: Value, tag: Const) -> Value:
    return Const(value.tag == tag.value)


@primitive
def is_lazy(builder: Builder, value: Value) -> Value:
    return Const(isinstance(value, Ref) or kind_of(value) in ("range", "dict view"))


@primitive
def only_iterator(builder: Builder, value: Value) -> Value:
    if isinstance(value, Ref):
        return value
    raise Raises if value.tag >= NONE else misuse(value)


@primitive
def prepend(builder: Builder, item: Value, rest: Value) -> Value:
    """Lengthens a tuple of a known length without putting it on the heap."""
    if rest.tag != TUPLE or not isinstance(rest, Compound):
        raise Raises
    return Compound("tuple", (item, *rest.items))


@primitive
def dict_entry(builder: Builder, table: Value, position: Value) -> Value:
    """The key and value at a position that is known to exist."""
    whole = as_heap(builder, table)
    address = item_address(builder, whole, builder.word(index(builder, position)))
    key = builder.load(address, 0, whole.shape.part("key"), whole)
    return Compound("tuple", (key, builder.load(address, 16, whole.shape.part("value"), whole)))
