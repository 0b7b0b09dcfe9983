"""Works out every type that a simulation's model can return, without running it."""

from collections.abc import Mapping, Sequence
from opcode import opmap
from typing import Any

from firesteel.jit import records
from firesteel.jit.bindings import Bindings
from firesteel.jit.builder import Builder
from firesteel.jit.specialiser import Specialiser
from firesteel.jit.state import Frame, State
from firesteel.jit.steps import define
from firesteel.jit.trials import call_text, can_pass
from firesteel.jit.values import CAPTURED, DICT, TUPLE, Dyn, Shape, Unsupported, Value

_EVERY_ITEM = 1 << 62


class _Analyst(Specialiser):
    def _deliver(self, frame: Frame, consumed: int, result: Value | Frame) -> str | None:
        # The specialiser never looks into a handler, which could return anything.
        if isinstance(result, Frame) and result.scope.__module__ != "random":
            if opmap["PUSH_EXC_INFO"] in result.routine.code.co_code[::2]:
                raise Unsupported("handles exceptions")
        return super()._deliver(frame, consumed, result)


def result_shapes(
    model: Any, rng: Any, parameters: Mapping[str, Sequence[Any]], fields: Sequence[str] | None
) -> list[Shape] | None:
    """The types of each field, or of the one value, for any of these values of the parameters.

    It is `None` where the compiler can't follow the model to its end.
    """
    if not can_pass(list(parameters)):
        return None
    bindings = Bindings([model, rng], set())
    builder = Builder(bindings, 0)
    builder.takes_records, builder.sample_breadth = True, _EVERY_ITEM
    builder.state = State([], {}, builder.block())
    shapes = [Shape() for _ in fields or ["value"]]

    def finish(result: Value) -> None:
        named = records.fields(result)
        if fields is None:
            shapes[0].expect(result)
        elif named is not None:
            for shape, name in zip(shapes, fields, strict=True):
                shape.expect(named[name])
        else:
            whole = Shape()
            whole.expect(result)
            for position, shape in enumerate(shapes):
                if DICT in whole.tags:
                    shape.unify(whole.part("value"))
                if TUPLE in whole.tags:
                    shape.unify(whole.part(position))

    analyst = _Analyst(builder, finish, {})
    try:
        arguments = [builder.capture(bindings.objects[0], "item", n) for n in range(2)]
        for values in parameters.values():
            shape = Shape().observe(list(values), _EVERY_ITEM).part("item")
            arguments.append(Dyn(builder.variable(), builder.variable(), shape, CAPTURED))
        names, call = call_text(list(parameters))
        analyst.specialise(define(names, [f"return {call}"], {}), arguments)
    except Exception:  # Whatever stops the analysis, nothing is known.
        return None
    return shapes if all(fork.tested for fork in analyst.forks) else None
