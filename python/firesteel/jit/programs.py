"""Keeps compiled loops for reuse, and runs one on the values that its functions capture."""

import random
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from firesteel import _core
from firesteel.jit.blocks import NO_LIMIT, new_heap
from firesteel.jit.compiler import DONE, UNEXPECTED_TYPE, Compiled, Experience, compile_loop
from firesteel.jit.sharing import has_mutable
from firesteel.jit.values import INT, LIST, NONE, STR

Packed = tuple[int, int]

_MOST_LOOPS = 256
_MOST_VARIANTS = 4
_MOST_LESSONS = 24
_MOST_BROADCASTS = 8
_MOST_WATCHED_ITEMS = 20_000
_SAMPLE_ROWS = 32
_CONTAINERS = (tuple, list, dict, set, frozenset)


@dataclass
class _Entry:
    experience: Experience = field(default_factory=Experience)
    variants: list[Compiled] = field(default_factory=list)
    lessons: int = 0


_entries: OrderedDict[Any, _Entry] = OrderedDict()
_broadcasts: OrderedDict[int, tuple[Any, _core.Heap, Packed | None]] = OrderedDict()
_head: list[_core.Program] = []


def _identity(function: Any) -> Any:
    """What stays the same when a function is pickled again."""
    if type(function) in (FunctionType, MethodType):
        return getattr(function, "__code__", None)
    return function.__name__ if type(function) in (BuiltinFunctionType, type) else type(function)


def _pack(heap: _core.Heap, value: Any) -> Packed | None:
    return heap.pack(None if type(value) is random.Random else value)


def _pack_broadcast(value: Any) -> tuple[_core.Heap, Packed | None]:
    """Packs a broadcast once for all tasks. The cache holds the value, so its id stays its own."""
    if id(value) not in _broadcasts:
        heap = new_heap(NO_LIMIT)
        _broadcasts[id(value)] = value, heap, heap.pack(value)
        if len(_broadcasts) > _MOST_BROADCASTS:
            _broadcasts.popitem(last=False)
    _broadcasts.move_to_end(id(value))
    return _broadcasts[id(value)][1:]


def first_rows(heap: _core.Heap, rows: Packed) -> Any:
    """The start of a list on the heap, as Python objects."""
    if not _head:
        code: list[tuple[Any, ...]] = [("argument", 0, 0)]
        code += [("const", n, word) for n, word in enumerate((LIST, NONE, INT, _SAMPLE_ROWS), 1)]
        code += [("op:slice", 5, 6, 0, 1, 0, 2, 2, 3, 4, 2, 2), ("result", 6, 0), ("return", 5)]
        _head.append(_core.Program([*code, ("cold", 0), ("return", 2)], []))
    tag, (payload,) = _head[0].run(heap, [rows[1]], 1)
    return heap.unpack((tag, payload)) if tag == LIST else []


class Loop:
    """A loop over particular functions, as they are bound now.

    Use: `prepare`; then `open` a heap, `run` in it any number of times, and `close` it to hand the
    random generators' states back to CPython. Leaving out `close` rolls the draws back.
    """

    def __init__(self, source: Any, functions: Sequence[Any], takes_records: bool = False) -> None:
        self._source = source
        self._takes_records = takes_records
        self._functions = functions
        key = source, *map(_identity, functions)
        self._entry = _entries.setdefault(key, _Entry())
        _entries.move_to_end(key)
        if len(_entries) > _MOST_LOOPS:
            _entries.popitem(last=False)
        self.compiled: Compiled | None = None
        self.has_learnt = False
        """Whether the last run failed in a way that compiling again will mend."""
        self._captured: list[Any] = []
        self._words: list[int] = []
        self._stores: list[_core.Heap] = []
        self._generators: list[tuple[random.Random, Packed]] = []
        self._watched: list[tuple[Packed, bytes | None]] = []

    @property
    def draws_from_captured(self) -> bool:
        """Whether the prepared program uses a `random.Random` from outside, as `random` does."""
        return any(type(value) is random.Random for value in self._captured)

    def may_return_captured(self) -> bool:
        """Whether the prepared program's result may hold a captured list, dict or set."""
        assert self.compiled is not None
        values = dict(zip(self.compiled.captured, self._captured, strict=True))
        return any(has_mutable(values[read], whole) for read, whole in self.compiled.returned)

    def forget_bindings(self) -> None:
        """To be called when the functions have run in CPython, where they may change anything."""
        self.compiled = None

    def prepare(self, examples: Callable[[], Sequence[Sequence[Any]]]) -> bool:
        """Finds or compiles a program, and says whether there is one."""
        if self.compiled is not None:
            return self.compiled.program is not None
        variants = self._entry.variants
        for compiled in variants:
            objects = compiled.bindings.repeat(self._functions)
            if objects is not None:
                break
        else:
            experience = self._entry.experience
            compiled = compile_loop(
                self._source, examples(), self._functions, experience, self._takes_records
            )
            variants[:] = [compiled, *variants][:_MOST_VARIANTS]
            objects = compiled.bindings.repeat(self._functions)
        if objects is None:
            compiled, objects = Compiled(compiled.bindings, obstacle="its values keep changing"), []
        self.compiled = compiled
        self._captured = [objects[read] for read in compiled.captured]
        self._stores = []
        return compiled.program is not None

    def open(self, heap: _core.Heap) -> bool:
        """Puts the captured values where the program can reach them, if they are all plain."""
        assert self.compiled is not None
        if self.compiled.changes_loaded:
            if not self._pack_to_watch(heap):
                return False
        elif not self._stores and not self._pack_to_keep(self.compiled):
            return False
        self._generators = []
        for position, value in enumerate(self._captured):
            if type(value) is random.Random:
                _, words, gauss = value.getstate()
                packed = heap.generator(words, gauss)
                self._generators.append((value, packed))
                self._words[position] = packed[1]
        return True

    def _pack_to_keep(self, compiled: Compiled) -> bool:
        stores, values = [new_heap()], []
        for read, value in zip(compiled.captured, self._captured, strict=True):
            if type(value) in _CONTAINERS and compiled.bindings.is_broadcast(read):
                store, packed = _pack_broadcast(value)
                stores.append(store)
                values.append(packed)
            else:
                values.append(_pack(stores[0], value))
        self._watched = []
        self._stores = stores if self._take_words(values) else []
        return bool(self._stores)

    def _pack_to_watch(self, heap: _core.Heap) -> bool:
        """The code may reach a captured container by a route that the compiler could not follow.

        So it gets copies in its own heap, and each run ends by checking that they are unchanged.
        """
        containers = [value for value in self._captured if type(value) in _CONTAINERS]
        if sum(map(len, containers)) > _MOST_WATCHED_ITEMS:
            return False
        if heap.pack_tree([value for value in containers if type(value) is not frozenset]) is None:
            return False
        values = [_pack(heap, value) for value in self._captured]
        self._watched = [(value, heap.dump(value)) for value in values if value and value[0] > STR]
        return self._take_words(values)

    def _take_words(self, values: list[Packed | None]) -> bool:
        self._words = [value[1] for value in values if value]
        return None not in values

    def run(self, heap: _core.Heap, values: Sequence[Packed]) -> Packed | None:
        """The loop's result, or `None` if it bailed out and left the heap unfit for use."""
        assert self.compiled is not None and self.compiled.program is not None
        words = [word for value in values for word in value] + self._words
        status, (first, second) = self.compiled.program.run(heap, words, 2)
        self.has_learnt = status == UNEXPECTED_TYPE and self._learn(self.compiled, first, second)
        if status != DONE or any(heap.dump(value) != was for value, was in self._watched):
            return None
        return first, second

    def _learn(self, compiled: Compiled, fork: int, tag: int) -> bool:
        entry = self._entry
        if entry.lessons >= _MOST_LESSONS:
            return False
        entry.lessons += 1
        entry.experience.tags.setdefault(compiled.forks[fork], set()).add(tag)
        entry.variants[:] = [variant for variant in entry.variants if variant is not compiled]
        self.compiled = None
        return True

    def close(self, heap: _core.Heap) -> None:
        for generator, packed in self._generators:
            words, gauss = heap.generator_state(packed)
            generator.setstate((random.Random.VERSION, tuple(words), gauss))
