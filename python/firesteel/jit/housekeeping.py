"""What the fused loops use to keep their totals, and to free what each row made."""

from firesteel.jit.builder import Builder
from firesteel.jit.containers import as_heap
from firesteel.jit.registry import primitive
from firesteel.jit.values import BOOL, INT, NONE, STR, Compound, Const, Dyn, Value, Var

_NOTHING = Const(None)


@primitive
def dict_slot(builder: Builder, table: Value, key: Value) -> Value:
    """The address of a key's value, added if need be. It is good until the next key is added."""
    return builder.call("entry", INT, as_heap(builder, table), key)


@primitive
def slot_is_new(builder: Builder, slot: Var) -> Value:
    tag = builder.integer("load", slot.variable, 0)
    return Var(BOOL, builder.integer("ilt", tag, builder.const(0)))


@primitive
def slot_value(builder: Builder, table: Var, slot: Var) -> Value:
    return builder.load(slot.variable, 0, table.shape.part("value"), table)


@primitive
def fill_slot(builder: Builder, table: Var, slot: Var, value: Value) -> Value:
    builder.store(slot.variable, builder.box(value))
    table.shape.part("value").expect(value)
    return _NOTHING


@primitive
def is_on_heap(builder: Builder, value: Value) -> Value:
    if isinstance(value, Dyn):
        return Var(BOOL, builder.integer("ige", value.tag_variable, builder.const(STR)))
    return Const(value.tag >= STR)


@primitive
def mark_heap(builder: Builder) -> Value:
    return builder.call("mark", INT)


@primitive
def free_since(builder: Builder, mark: Value, kept: Value) -> Value:
    """Frees what was made since the mark, unless `kept` may point into it."""
    values, skip = [kept], builder.const(0)
    while values:
        value = values.pop()
        if isinstance(value, Dyn):
            on_heap = builder.integer("ige", value.tag_variable, builder.const(STR))
            skip = builder.integer("bor", skip, on_heap)
        elif isinstance(value, Compound):
            values += value.items
        elif not isinstance(value, Const) and not NONE <= value.tag < STR:
            return _NOTHING
    free, done = builder.label(), builder.label()
    builder.emit("branch", skip, done, free)
    builder.emit("label", free)
    builder.runtime("release", [mark])
    builder.emit("jump", done)
    builder.emit("label", done)
    return _NOTHING
