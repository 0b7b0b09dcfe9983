"""Works out what a call does: a rule gives its value, or a Python function is inlined."""

import functools
import inspect
import operator
import sys
from collections.abc import Sequence
from types import BuiltinFunctionType, CodeType, FunctionType, MethodDescriptorType, MethodType
from typing import Any

from firesteel.jit import containers, draws, numeric_prelude, prelude, records
from firesteel.jit.attributes import has_method
from firesteel.jit.bindings import MISSING, is_bound_built_in
from firesteel.jit.builder import Builder
from firesteel.jit.bytecode import Routine, routine_of
from firesteel.jit.registry import REPLACEMENTS, RULES, Call, Outcome, Primitive, Rule, rule
from firesteel.jit.state import Frame
from firesteel.jit.values import (
    OBJECT,
    TAGS,
    Compound,
    Const,
    Dyn,
    Raises,
    Unsupported,
    Value,
    describe_type,
    describe_value,
)

Keywords = dict[str, Value]

_PRELUDE = vars(prelude) | vars(numeric_prelude)
_MOST_NESTED_CALLS = 60
_MOST_ACTIVE_COPIES = 5
_LIBRARIES = ("numpy", "pandas", "scipy", "firesteel.accumulators", "firesteel.taskcontext")
_NAMED_CALLABLES = ("ufunc", "ABCMeta", "cython_function_or_method", "_ArrayFunctionDispatcher")
_DEFAULTS, _KEYWORD_DEFAULTS, _CLOSURE = 1, 2, 8


def is_internal(function: Any) -> bool:
    return str(function.__globals__.get("__name__")).startswith("firesteel.jit.")


def settle(builder: Builder, outcome: Outcome) -> Value | Frame:
    """Follows a rule's request for a call."""
    if not isinstance(outcome, Call):
        return outcome
    function = outcome.function
    if isinstance(function, str):
        function = Const(_PRELUDE[function])
    return call(builder, function, outcome.arguments, {})


def call(
    builder: Builder, callee: Value, arguments: Sequence[Value], keywords: Keywords
) -> Value | Frame:
    """The call's value, or the frame that will compute it."""
    if isinstance(callee, Compound):
        if callee.kind == "function":
            return _enter_closure(builder, callee, arguments, keywords)
        if callee.kind == "bound function":
            return call(builder, callee.items[0], [callee.items[1], *arguments], keywords)
        if callee.kind == "method":
            key = callee.detail
            return _built_in(builder, key, key[1], [*callee.items, *arguments], keywords)
    if isinstance(callee, Dyn) or not isinstance(callee, Const) or callee.tag != OBJECT:
        raise Unsupported(f"calls {describe_value(callee)}")

    function, capture = callee.value, builder.capture
    kind = type(function)
    if kind is MethodType:
        arguments = [capture(function, "attribute", "__self__"), *arguments]
        return call(builder, capture(function, "attribute", "__func__"), arguments, keywords)
    if is_bound_built_in(function):
        arguments = [capture(function, "attribute", "__self__"), *arguments]
        method = TAGS.get(type(function.__self__), draws.KIND), function.__name__
        return _built_in(builder, method, function.__qualname__, arguments, keywords)
    if kind is MethodDescriptorType:
        key = TAGS.get(function.__objclass__, OBJECT), function.__name__
        if has_method(*key) and (not arguments or arguments[0].tag != key[0]):
            raise Raises
        return _built_in(builder, key, function.__qualname__, arguments, keywords)
    if kind is functools.partial:
        return _call_partial(builder, function, arguments, keywords)
    if kind is operator.itemgetter:
        keys = capture(function, "reduced")
        return call(builder, Const(prelude.get_items), [keys, *arguments], keywords)
    if function is dict and keywords and not arguments:
        return containers.make_dict(builder, list(map(Const, keywords)), list(keywords.values()))
    if records.is_named_tuple_class(builder, function):
        new = capture(builder.bindings.get(function, "class", "__new__"), "attribute", "__func__")
        return call(builder, new, [callee, *arguments], keywords)
    if kind is FunctionType and function not in RULES and not _is_foreign(function):
        return _enter_function(builder, function, arguments, keywords)
    if kind in (FunctionType, BuiltinFunctionType, type, Primitive):
        return _built_in(builder, function, _name_of(function), arguments, keywords)
    if type(builder.bindings.get(function, "inherited", "__call__")) is FunctionType:
        special = capture(function, "inherited", "__call__")
        return call(builder, special, [callee, *arguments], keywords)
    name = _name_of(function) if kind.__name__ in _NAMED_CALLABLES else describe_type(kind)
    raise Unsupported(f"calls {name}")


def _is_foreign(function: FunctionType) -> bool:
    """Whether it is in a library that is better named in a report than looked into."""
    module = str(function.__globals__.get("__name__"))
    package = module.partition(".")[0]
    is_standard = package in sys.stdlib_module_names and package != "random"
    return is_standard or package in _LIBRARIES or module in _LIBRARIES


def _name_of(function: Any) -> str:
    module = getattr(function, "__module__", None)
    name = getattr(function, "__qualname__", function.__name__)
    return name if module in (None, "builtins", "__main__") else f"{module}.{name}"


def _accepts(function: Rule, count: int) -> bool:
    code = function.__code__
    most = code.co_argcount - 1
    has_room = count <= most or bool(code.co_flags & inspect.CO_VARARGS)
    return has_room and count >= most - len(function.__defaults__ or ())


def _built_in(
    builder: Builder, key: Any, name: str, arguments: Sequence[Value], keywords: Keywords
) -> Value | Frame:
    direct, replacement = RULES.get(key), REPLACEMENTS.get(key)
    if direct is not None and not keywords and _accepts(direct, len(arguments)):
        return settle(builder, direct(builder, *arguments))
    if replacement is not None:
        try:
            return _enter_function(builder, replacement, arguments, keywords)
        except Raises:
            pass
    known = direct is not None or replacement is not None
    raise Unsupported(f"calls {name}" + (" with these arguments" if known else ""))


def _call_partial(
    builder: Builder, partial: Any, arguments: Sequence[Value], keywords: Keywords
) -> Value | Frame:
    given = builder.bindings.get(partial, "attribute", "keywords")
    leading = builder.capture(partial, "attribute", "args")
    names, values = builder.capture(given, "keys"), builder.capture(given, "values")
    if not (
        isinstance(leading, Compound)
        and isinstance(names, Compound)
        and isinstance(values, Compound)
        and all(isinstance(name, Const) for name in names.items)
    ):
        raise Unsupported("calls a partial function with many arguments")
    fixed = {name.value: value for name, value in zip(names.items, values.items, strict=True)}
    function = builder.capture(partial, "attribute", "func")
    return call(builder, function, [*leading.items, *arguments], fixed | keywords)


def _enter_function(
    builder: Builder, function: Any, arguments: Sequence[Value], keywords: Keywords
) -> Frame:
    routine = routine_of(function.__code__)
    code, get = routine.code, builder.bindings.get
    variables = _bind(routine, arguments, keywords)
    for slot in range(code.co_argcount + code.co_kwonlyargcount):
        if variables[slot] is None:
            is_positional = slot < code.co_argcount
            name = "__defaults__" if is_positional else "__kwdefaults__"
            key = slot - code.co_argcount if is_positional else routine.names[slot]
            defaults = get(function, "attribute", name)
            if defaults is None or get(defaults, "item", key) is MISSING:
                raise Raises
            variables[slot] = builder.capture(defaults, "item", key)
    if code.co_freevars:
        closure = get(function, "attribute", "__closure__")
        cells = [Const(get(closure, "item", position)) for position in range(len(closure))]
        variables[-len(cells) :] = cells
    return _frame(builder, routine, function, variables)


def _enter_closure(
    builder: Builder, closure: Compound, arguments: Sequence[Value], keywords: Keywords
) -> Frame:
    routine, scope = closure.detail
    defaults, cells = (part.items for part in closure.items)
    variables = _bind(routine, arguments, keywords)
    count = routine.code.co_argcount
    for slot in range(count + routine.code.co_kwonlyargcount):
        if variables[slot] is None:
            if not count - len(defaults) <= slot < count:
                raise Raises
            variables[slot] = defaults[slot - count]
    if cells:
        variables[-len(cells) :] = cells
    return _frame(builder, routine, scope, variables)


def _frame(builder: Builder, routine: Routine, scope: Any, variables: list[Any]) -> Frame:
    frames = builder.state.frames
    copies = sum(frame.routine is routine for frame in frames)
    if len(frames) > _MOST_NESTED_CALLS or (
        copies >= _MOST_ACTIVE_COPIES and not is_internal(scope)
    ):
        raise Unsupported(f"calls {routine.code.co_name} recursively")
    return Frame(routine, scope, 0, variables, [])


def _bind(routine: Routine, arguments: Sequence[Value], keywords: Keywords) -> list[Any]:
    """A new frame's variables. Parameters that were not given are left empty."""
    code = routine.code
    count, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
    variables: list[Any] = [None] * len(routine.names)
    variables[: min(count, len(arguments))] = arguments[:count]
    spare = named
    if code.co_flags & inspect.CO_VARARGS:
        variables[spare] = Compound("tuple", tuple(arguments[count:]))
        spare += 1
    elif len(arguments) > count:
        raise Raises
    others = {}
    for name, value in keywords.items():
        if name in routine.names[code.co_posonlyargcount : named]:
            slot = routine.names.index(name)
            if variables[slot] is not None:
                raise Raises
            variables[slot] = value
        else:
            others[name] = value
    if code.co_flags & inspect.CO_VARKEYWORDS:
        variables[spare] = Compound("dict of keywords", tuple(others.values()), tuple(others))
    elif others:
        raise Raises
    return variables


def make_function(code: CodeType, scope: Any) -> Compound:
    """A function that the compiled code defines. Its parts are its defaults and its cells."""
    return Compound("function", (Compound("tuple"), Compound("tuple")), (routine_of(code), scope))


@rule("equip_function")
def _equip_function(builder: Builder, part: Value, function: Compound, which: Const) -> Value:
    if which.value == _KEYWORD_DEFAULTS:
        raise Unsupported("defines a function with keyword-only defaults")
    defaults, cells = function.items
    parts = (
        part if which.value == _DEFAULTS else defaults,
        part if which.value == _CLOSURE else cells,
    )
    return Compound("function", parts, function.detail)


def guess_argument_count(callee: Value, width: int) -> int:
    """How many arguments `callee(*items)` passes, if `items` have had `width`; or 0."""
    if isinstance(callee, Compound) and callee.kind == "function":
        return width or int(callee.detail[0].code.co_argcount)
    if isinstance(callee, Const) and type(callee.value) is FunctionType:
        return width or callee.value.__code__.co_argcount
    return width
