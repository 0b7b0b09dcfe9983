"""Built-in functions, written in the Python that the compiler takes.

These never run in CPython: they are inlined into users' code, where types and constants fold most
of them away. Any `raise` hands the batch to CPython, so it may also mean "too rare to get right".
Signatures must refuse what the real function refuses.
"""

import bisect
import functools
import itertools
import operator
from operator import index
from typing import Any

from firesteel.jit.containers import (
    dict_entry,
    has_tag,
    is_lazy,
    only_iterator,
    prepend,
    sort_list,
    split_list,
)
from firesteel.jit.registry import replaces
from firesteel.jit.values import DICT, LIST, SET, STR

_ABSENT = object()


def survey(function: Any, *arguments: Any) -> Any:
    """Calls a function, and runs the generator that it may give."""
    result = function(*arguments)
    return list(result) if is_lazy(result) else result


# Iteration


def _best(is_better: Any, arguments: Any, key: Any, default: Any) -> Any:
    if not arguments or (len(arguments) > 1 and default is not _ABSENT):
        raise TypeError
    if len(arguments) == 2 and key is None:
        return arguments[1] if is_better(arguments[1], arguments[0]) else arguments[0]
    items = iter(arguments if len(arguments) > 1 else arguments[0])
    for best in items:
        if key is None:
            for item in items:
                if is_better(item, best):
                    best = item
            return best
        best_key = key(best)
        for item in items:
            item_key = key(item)
            if is_better(item_key, best_key):
                best, best_key = item, item_key
        return best
    if default is _ABSENT:
        raise ValueError
    return default


@replaces(min)
def min_(*arguments: Any, key: Any = None, default: Any = _ABSENT) -> Any:
    return _best(operator.lt, arguments, key, default)


@replaces(max)
def max_(*arguments: Any, key: Any = None, default: Any = _ABSENT) -> Any:
    return _best(operator.gt, arguments, key, default)


@replaces(any)
def _any(items: Any, /) -> bool:
    for item in items:
        if item:
            return True
    return False


@replaces(all)
def _all(items: Any, /) -> bool:
    for item in items:
        if not item:
            return False
    return True


@replaces(next)
def _next(iterator: Any, default: Any = _ABSENT, /) -> Any:
    for item in only_iterator(iterator):
        return item
    if default is _ABSENT:
        raise StopIteration
    return default


@replaces(functools.reduce)
def _reduce(function: Any, items: Any, value: Any = _ABSENT, /) -> Any:
    items = iter(items)
    if value is _ABSENT:
        value = next(items)
    for item in items:
        value = function(value, item)
    return value


def search(wanted: Any, items: Any) -> bool:
    if wanted != wanted:
        raise ValueError  # A NaN is found by its identity.
    for item in items:
        if item == wanted:
            return True
    return False


@replaces(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return _numbered(iter(iterable), index(start))


def _numbered(items: Any, number: int) -> Any:
    for item in items:
        yield number, item
        number += 1


def _iterators(sources: Any) -> Any:
    return prepend(iter(sources[0]), _iterators(sources[1:])) if sources else ()


def _next_of_each(iterators: Any, strict: Any) -> Any:
    if not iterators:
        return ()
    for item in iterators[0]:
        rest = _next_of_each(iterators[1:], strict)
        if rest is not None:
            return prepend(item, rest)
        if strict:
            raise ValueError
        return None
    if strict:
        _require_exhausted(iterators[1:])
    return None


def _require_exhausted(iterators: Any) -> None:
    if iterators:
        for _ in iterators[0]:
            raise ValueError
        _require_exhausted(iterators[1:])


def _zipped(iterators: Any, strict: Any) -> Any:
    while iterators:
        items = _next_of_each(iterators, strict)
        if items is None:
            return
        yield items


@replaces(zip)
def _zip(*sources: Any, strict: Any = False) -> Any:
    return _zipped(_iterators(sources), strict)


@replaces(map)
def _map(function: Any, first: Any, /, *others: Any) -> Any:
    if others:
        return (function(*items) for items in _zipped(_iterators(prepend(first, others)), False))
    return (function(item) for item in first)


@replaces(filter)
def _filter(function: Any, items: Any, /) -> Any:
    return (item for item in items if (item if function is None else function(item)))


@replaces(reversed)
def _reversed(items: Any, /) -> Any:
    if has_tag(items, DICT) or has_tag(items, SET):
        raise TypeError
    return (items[position] for position in range(len(items) - 1, -1, -1))


@replaces(itertools.repeat)
def _repeat(object: Any, times: Any = _ABSENT) -> Any:
    return (object for _ in (itertools.count() if times is _ABSENT else range(times)))


@replaces(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Any:
    return _counted(index(start), index(step))


def _counted(number: int, step: int) -> Any:
    while True:
        yield number
        number += step


@replaces(itertools.chain)
def _chain(first: Any, second: Any, /) -> Any:
    for item in first:  # noqa: UP028 (the compiler does not take yield from)
        yield item
    for item in second:  # noqa: UP028
        yield item


@replaces(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = None) -> Any:
    return _accumulated(iter(iterable), operator.add if func is None else func)


def _accumulated(items: Any, function: Any) -> Any:
    for total in items:
        yield total
        for item in items:
            total = function(total, item)
            yield total


def range_length(start: int, stop: int, step: int) -> int:
    return max(0, -((start - stop) // step))


def range_item(position: int, start: int, stop: int, step: int) -> int:
    size = range_length(start, stop, step)
    if not -size <= position < size:
        raise IndexError
    return start + (position + size if position < 0 else position) * step


def range_contains(number: int, start: int, stop: int, step: int) -> bool:
    inside = start <= number < stop if step > 0 else stop < number <= start
    return inside and (number - start) % step == 0


# Containers


def append_each(items: Any, more: Any) -> None:
    for item in more:
        items.append(item)


def list_of(source: Any) -> Any:
    return [item for item in source]


def tuple_of(source: Any) -> Any:
    return tuple(list(source))


def split_star(source: Any, before: int, after: int) -> Any:
    return split_list(list(source), before, after)


def extend_in_place(items: Any, more: Any) -> Any:
    items.extend(more)
    return items


def repeat_in_place(items: Any, count: Any) -> Any:
    repeated = items * count
    items.clear()
    return extend_in_place(items, repeated)


@replaces((LIST, "remove"))
def _remove(items: Any, item: Any, /) -> None:
    items.pop(items.index(item))


@replaces(sorted)
def _sorted(source: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    descending = index(reverse) != 0
    if key is None:
        return sort_list(source if has_tag(source, SET) else list(source), descending)
    items = list(source)
    return sort_list(items, descending, [key(item) for item in items])


@replaces((LIST, "sort"))
def _sort(items: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    unsorted = items.copy()
    items.clear()  # As in CPython, the key function sees an empty list, and must leave it so.
    result = _sorted(unsorted, key=key, reverse=reverse)
    if items:
        raise ValueError
    items.extend(result)


def _bisect(goes_before: Any, items: Any, item: Any, low: Any, high: Any) -> Any:
    low, high = index(low), len(items) if high is None else index(high)
    if low < 0 or high < 0:
        raise ValueError
    while low < high:
        middle = (low + high) >> 1
        if goes_before(item, items[middle]):
            high = middle
        else:
            low = middle + 1
    return low


@replaces(bisect.bisect_right)
def _bisect_right(a: Any, x: Any, lo: Any = 0, hi: Any = None) -> Any:
    return _bisect(operator.lt, a, x, lo, hi)


@replaces(bisect.bisect_left)
def _bisect_left(a: Any, x: Any, lo: Any = 0, hi: Any = None) -> Any:
    return _bisect(lambda item, other: not other < item, a, x, lo, hi)


def add_each(members: Any, source: Any) -> Any:
    for item in source:
        members.add(item)
    return members


@replaces((SET, "update"))
def _update_set(members: Any, source: Any, /) -> None:
    add_each(members, source)


def dict_iterator(table: Any, part: str) -> Any:
    return _entries(table, len(table), part)


def _entries(table: Any, size: int, part: str) -> Any:
    position = 0
    while True:
        if len(table) != size:
            raise RuntimeError
        if position == size:
            return
        entry = dict_entry(table, position)
        position += 1
        yield entry if part == "items" else entry[0] if part == "keys" else entry[1]


@replaces((DICT, "update"))
def _update(table: Any, source: Any, /) -> None:
    for key, value in source.items() if has_tag(source, DICT) else source:
        table[key] = value


@replaces(dict, (DICT, "copy"))
def _dict(source: Any = (), /) -> Any:
    table: dict[Any, Any] = {}
    _update(table, source)
    return table


@replaces((DICT, "setdefault"))
def _set_default(table: Any, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return table[key]


def get_items(keys: Any, container: Any, /) -> Any:
    """Calls an `operator.itemgetter`."""
    return container[keys[0]] if len(keys) == 1 else _each_item(keys, container)


def _each_item(keys: Any, container: Any) -> Any:
    return prepend(container[keys[0]], _each_item(keys[1:], container)) if keys else ()


@replaces(operator.itemgetter)
def _item_getter(first: Any, /, *others: Any) -> Any:
    return lambda container: get_items(prepend(first, others), container)


# Text


def join_each(separator: str, parts: Any) -> str:
    return separator.join(list(parts))


def percent(template: str, arguments: Any) -> Any:
    return template % arguments


@replaces((STR, "split"))
def _split(text: str, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    return text.split(sep, maxsplit)


@replaces((STR, "rsplit"))
def _split_from_right(text: str, /, sep: Any = None, maxsplit: Any = -1) -> Any:
    return text.rsplit(sep, maxsplit)
