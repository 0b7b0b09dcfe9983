"""Turns the bytecode of CPython 3.11, 3.12 and 3.13 into one small stack language.

Nothing here fails: what has no translation becomes `unsupported`, which matters only if reached.
Exception handlers are never reached, because compiled code hands any exception over to CPython.

Most opcodes become `apply (name, count)`, which pops `count` values and pushes what the operation
of that name gives. The specialiser has a method for each other instruction.
"""

import inspect
import sys
from collections.abc import Callable
from functools import lru_cache
from opcode import opname
from types import CodeType
from typing import Any

Instruction = tuple[str, Any]

_VERSION = sys.version_info[:2]
_BINARY = "+ & // << @ * % | ** >> - / ^".split()
_BINARY += [symbol + "=" for symbol in _BINARY]
_COMPARISONS = ["<", "<=", "==", "!=", ">", ">="]
_COMPARISON_SHIFT = {(3, 11): 0, (3, 12): 4}.get(_VERSION, 5)
_CONVERSIONS = [None, "str", "repr", "ascii"]
_JUMPS = frozenset({"jump", "jump_if_true", "jump_if_false", "next"})
_ENDS = frozenset({"jump", "leave", "fail", "unsupported"})
_READS = frozenset({"load", "take", "make_cell", "load_cell", "store_cell"})

_POP: Instruction = ("pop", None)
_NULL: Instruction = ("null", None)
_NONE: Instruction = ("const", None)


def _apply(name: str, count: int) -> Instruction:
    return "apply", (name, count)


def _unsupported(reason: str) -> list[Instruction]:
    return [("unsupported", reason)]


def _add_to(operation: str, depth: int, count: int = 1) -> list[Instruction]:
    return [("copy", depth + count), _apply(operation, count + 1), _POP]


_FIXED: dict[str, list[Instruction]] = {
    **{name: [] for name in ("NOP", "RESUME", "PRECALL", "COPY_FREE_VARS")},
    "POP_TOP": [_POP],
    "END_FOR": [],
    "PUSH_NULL": [_NULL],
    "RETURN_VALUE": [("leave", None)],
    "RETURN_GENERATOR": [("make_generator", None)],
    "YIELD_VALUE": [("suspend", None)],
    "RAISE_VARARGS": [("fail", None)],
    "LOAD_ASSERTION_ERROR": [("fail", None)],
    "GET_ITER": [("iterate", None)],
    "UNARY_NEGATIVE": [_apply("negative", 1)],
    "UNARY_POSITIVE": [_apply("positive", 1)],
    "UNARY_INVERT": [_apply("invert", 1)],
    "UNARY_NOT": [_apply("not", 1)],
    "TO_BOOL": [_apply("bool", 1)],
    "BINARY_SUBSCR": [_apply("getitem", 2)],
    "STORE_SUBSCR": [_apply("store_item", 3), _POP],
    "BINARY_SLICE": [_apply("slice", 2), _apply("getitem", 2)],
    "LIST_TO_TUPLE": [_apply("to_tuple", 1)],
    "FORMAT_SIMPLE": [_apply("format", 1)],
    "FORMAT_WITH_SPEC": [_apply("format", 2)],
    "STORE_SLICE": _unsupported("assigns to a slice"),
    "DELETE_SUBSCR": _unsupported("deletes an item"),
    "BEFORE_WITH": _unsupported("uses a with statement"),
    "LOAD_BUILD_CLASS": _unsupported("defines a class"),
    "GET_YIELD_FROM_ITER": _unsupported("uses yield from"),
}
_BY_NUMBER: dict[str, Callable[[int], list[Instruction]]] = {
    "LOAD_FAST": lambda n: [("load", n)],
    "LOAD_FAST_CHECK": lambda n: [("load", n)],
    "LOAD_CLOSURE": lambda n: [("load", n)],
    "LOAD_FAST_AND_CLEAR": lambda n: [("take", n)],
    "STORE_FAST": lambda n: [("store", n)],
    "DELETE_FAST": lambda n: [("load", n), _POP, _NULL, ("store", n)],
    "LOAD_FAST_LOAD_FAST": lambda n: [("load", n >> 4), ("load", n & 15)],
    "STORE_FAST_LOAD_FAST": lambda n: [("store", n >> 4), ("load", n & 15)],
    "STORE_FAST_STORE_FAST": lambda n: [("store", n >> 4), ("store", n & 15)],
    "MAKE_CELL": lambda n: [("make_cell", n)],
    "LOAD_DEREF": lambda n: [("load_cell", n)],
    "STORE_DEREF": lambda n: [("store_cell", n)],
    "COPY": lambda n: [("copy", n)],
    "SWAP": lambda n: [("swap", n)],
    "BINARY_OP": lambda n: [_apply(_BINARY[n], 2)],
    "COMPARE_OP": lambda n: [_apply(_COMPARISONS[n >> _COMPARISON_SHIFT], 2)],
    "IS_OP": lambda n: [_apply("is", 2)] + [_apply("not", 1)] * n,
    "CONTAINS_OP": lambda n: [_apply("in", 2)] + [_apply("not", 1)] * n,
    "BUILD_TUPLE": lambda n: [_apply("make_tuple", n)],
    "BUILD_LIST": lambda n: [_apply("make_list", n)],
    "BUILD_SET": lambda n: [_apply("make_set", n)],
    "BUILD_MAP": lambda n: [_apply("make_dict", 2 * n)],
    "BUILD_CONST_KEY_MAP": lambda n: [_apply("make_keyed_dict", n + 1)],
    "BUILD_SLICE": lambda n: [_apply("slice", n)],
    "BUILD_STRING": lambda n: [_apply("concatenate", n)],
    "LIST_APPEND": lambda n: _add_to("append_to", n),
    "LIST_EXTEND": lambda n: _add_to("extend_to", n),
    "SET_ADD": lambda n: _add_to("add_to", n),
    "SET_UPDATE": lambda n: _add_to("update_to", n),
    "MAP_ADD": lambda n: _add_to("put_to", n, 2),
    "UNPACK_SEQUENCE": lambda n: [_apply("sequence", 1), ("unpack", n)],
    "UNPACK_EX": lambda n: [
        ("const", n & 255),
        ("const", n >> 8),
        _apply("split_star", 3),
        ("unpack", (n & 255) + 1 + (n >> 8)),
    ],
    "CONVERT_VALUE": lambda n: [_apply(str(_CONVERSIONS[n]), 1)],
    "SET_FUNCTION_ATTRIBUTE": lambda n: [("const", n), _apply("equip_function", 3)],
    "CALL_INTRINSIC_1": lambda n: {5: _FIXED["UNARY_POSITIVE"], 6: _FIXED["LIST_TO_TUPLE"]}.get(
        n, _unsupported("uses a statement that the compiler does not know")
    ),
}


class Routine:
    """A function's instructions, and what the specialiser needs to know about their flow."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
        self.names = (*code.co_varnames, *cells, *code.co_freevars)
        self.is_generator = bool(code.co_flags & inspect.CO_GENERATOR)
        translation = _Translation(code)
        self.instructions = translation.instructions
        self._offsets = translation.offsets
        self._fail_early()
        reached = self._reachable()
        self.merges: set[int] = set()
        self.loops: dict[int, set[int]] = {}
        """For each loop's first instruction, the variables that the loop assigns."""
        for place in reached:
            name, target = self.instructions[place]
            if name in _JUMPS:
                self.merges.add(target)
                if target <= place:
                    body = self.instructions[target:place]
                    self.loops[target] = {slot for action, slot in body if action == "store"}
        self.live = self._liveness(reached)
        """Before each instruction, a bit for each variable that may yet be read."""

    def line(self, place: int) -> int:
        offset = self._offsets[place]
        lines = (line for start, end, line in self.code.co_lines() if start <= offset < end)
        return next(lines, None) or self.code.co_firstlineno

    def _fail_early(self) -> None:
        """Skips the making of an exception, which CPython will do anyway."""
        instructions = self.instructions
        for place in range(len(instructions) - 2, -1, -1):
            name = instructions[place][0]
            if instructions[place + 1][0] == "fail" and name not in _JUMPS:
                if name not in ("leave", "suspend", "make_generator"):
                    instructions[place] = instructions[place + 1]

    def _reachable(self) -> list[int]:
        reached, starts = set(), [0]
        while starts:
            place = starts.pop()
            while place not in reached:
                reached.add(place)
                name, target = self.instructions[place]
                if name in _JUMPS:
                    starts.append(target)
                if name not in _ENDS:
                    place += 1
        return sorted(reached)

    def _liveness(self, reached: list[int]) -> list[int]:
        live = [0] * (len(self.instructions) + 1)
        changed = True
        while changed:
            changed = False
            for place in reversed(reached):
                name, operand = self.instructions[place]
                bits = 0 if name in _ENDS else live[place + 1]
                if name in _JUMPS:
                    bits |= live[operand]
                elif name == "store":
                    bits &= ~(1 << operand)
                elif name in _READS:
                    bits |= 1 << operand
                if bits != live[place]:
                    live[place] = bits
                    changed = bool(self.loops)
        return live


@lru_cache(maxsize=1024)
def routine_of(code: CodeType) -> Routine:
    return Routine(code)


class _Translation:
    def __init__(self, code: CodeType) -> None:
        self._code = code
        self._keywords: tuple[str, ...] = ()
        self.instructions: list[Instruction] = []
        self.offsets: list[int] = []
        raw = code.co_code
        # Inline caches are zeros, and jumps count from the instruction after them.
        starts = [offset for offset in range(0, len(raw), 2) if raw[offset]]
        places, high = {}, 0
        for offset, following in zip(starts, [*starts[1:], len(raw)], strict=True):
            places[offset] = len(self.instructions)
            name, number = opname[raw[offset]], raw[offset + 1] | high
            high = number << 8 if name == "EXTENDED_ARG" else 0
            if name != "EXTENDED_ARG":
                made = self._translate(name, number, following)
                self.instructions += made
                self.offsets += [offset] * len(made)
        for place, (name, target) in enumerate(self.instructions):
            if name in _JUMPS:
                self.instructions[place] = name, places[target]
        if code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
            self.instructions[0] = "unsupported", "is asynchronous"
        elif code.co_flags & inspect.CO_GENERATOR:
            # Dropping an unfinished generator would run its handlers.
            if any(opname[raw[offset]] == "PUSH_EXC_INFO" for offset in starts):
                self.instructions[0] = "unsupported", "is a generator with a try statement"

    def _translate(self, name: str, number: int, following: int) -> list[Instruction]:
        if name in _BY_NUMBER:
            return _BY_NUMBER[name](number)
        if name in _FIXED:
            return _FIXED[name]
        if "JUMP" in name:
            return _jump(name, following + 2 * (-number if "BACKWARD" in name else number))
        code = self._code
        match name:
            case "LOAD_CONST":
                return [("const", code.co_consts[number])]
            case "RETURN_CONST":
                return [("const", code.co_consts[number]), ("leave", None)]
            case "LOAD_GLOBAL":
                load, null = [("load_global", code.co_names[number >> 1])], [_NULL] * (number & 1)
                return load + null if _VERSION >= (3, 13) else null + load
            case "LOAD_METHOD":
                return [("attribute", code.co_names[number]), _NULL]
            case "LOAD_ATTR" if _VERSION >= (3, 12):
                return [("attribute", code.co_names[number >> 1])] + [_NULL] * (number & 1)
            case "LOAD_ATTR":
                return [("attribute", code.co_names[number])]
            case "STORE_ATTR":
                return [("const", code.co_names[number]), _apply("store_attribute", 3), _POP]
            case "STORE_GLOBAL":
                return _unsupported(f"assigns the global {code.co_names[number]}")
            case "IMPORT_NAME":
                return [("import_module", code.co_names[number])]
            case "IMPORT_FROM":
                return [("copy", 1), ("attribute", code.co_names[number])]
            case "FOR_ITER":
                # An exhausted iterator is popped at once, so the clean-up at the target is skipped.
                return [("next", following + 2 * (number + _VERSION[1] - 11))]
            case "KW_NAMES":
                self._keywords = code.co_consts[number]
                return []
            case "CALL":
                keywords, self._keywords = self._keywords, ()
                return [("call", (number, keywords))]
            case "CALL_KW":
                self.offsets.pop()
                return [("call", (number, self.instructions.pop()[1]))]
            case "CALL_FUNCTION_EX" if number & 1:
                return [("swap", 2), _apply("sequence", 1), ("call_star", True)]
            case "CALL_FUNCTION_EX":
                return [_apply("sequence", 1), ("call_star", False)]
            case "DICT_MERGE" if self.instructions[-2] == _apply("make_dict", 0):
                self.instructions[-2] = _NULL
                return [("swap", 2), _POP]
            case "MAKE_FUNCTION":
                flags = [flag for flag in (8, 4, 2, 1) if number & flag and _VERSION < (3, 13)]
                equip = _BY_NUMBER["SET_FUNCTION_ATTRIBUTE"]
                return [("make_function", None), *(part for flag in flags for part in equip(flag))]
            case "FORMAT_VALUE":
                conversion = _CONVERSIONS[number & 3]
                convert = [_apply(conversion, 1)] if conversion else []
                if number & 4:
                    return [("swap", 2), *convert, ("swap", 2), _apply("format", 2)]
                return [*convert, _apply("format", 1)]
        return _unsupported(f"uses the instruction {name}")


def _jump(name: str, target: int) -> list[Instruction]:
    if "_IF_" not in name:
        return [("jump", target)]
    if name.endswith("_NONE"):
        sense = "false" if name.endswith("NOT_NONE") else "true"
        return [_NONE, _apply("is", 2), (f"jump_if_{sense}", target)]
    jump = ("jump_if_true" if "_TRUE" in name else "jump_if_false", target)
    return [("copy", 1), jump, _POP] if name.endswith("OR_POP") else [jump]
