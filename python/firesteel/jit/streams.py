"""The methods of a captured `_core.Stream`, which are instructions of their own.

A draw is a side effect that a bail-out does not roll back. Whoever runs such code starts the trial
again, which gives the same draws.
"""

from firesteel.jit.builder import Builder
from firesteel.jit.registry import RULES, Rule
from firesteel.jit.values import FLOAT, INT, NONE, Const, Raises, Value, Var

KIND = "stream"
# Each method's result, then its parameters. The caller has checked their ranges.
_SIGNATURES = {
    "start": (NONE, INT),
    "uniform": (FLOAT,),
    "normal": (FLOAT,),
    "exponential": (FLOAT,),
    "bits": (INT, INT),
    "gamma": (FLOAT, FLOAT),
    "poisson": (INT, FLOAT),
    "binomial": (INT, INT, FLOAT),
}


def is_stream(value: Value) -> bool:
    kind = type(value.value) if isinstance(value, Const) else type(None)
    return (kind.__module__, kind.__name__) == ("firesteel._core", "Stream")


def _method(name: str, result: int, *parameters: int) -> Rule:
    def apply(builder: Builder, stream: Const, *arguments: Value) -> Value:
        if tuple(argument.tag for argument in arguments) != parameters:
            raise Raises
        address = builder.word(builder.capture(stream.value, "address"))
        operands = [builder.materialise(argument).variable for argument in arguments]
        emit = builder.double if result == FLOAT else builder.integer
        variable = emit(f"stream:{name}", address, *operands)
        return Const(None) if result == NONE else Var(result, variable)

    return apply


RULES.update({(KIND, name): _method(name, *tags) for name, tags in _SIGNATURES.items()})
