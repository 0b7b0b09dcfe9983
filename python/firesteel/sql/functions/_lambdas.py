"""Python functions of columns as SQL lambdas."""

import itertools
from collections.abc import Callable

from firesteel._core import Expr
from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import wrong_type
from firesteel.sql.column import Column

# Each lambda has names of its own, so that an inner one can't hide the parameters of an outer.
_SERIALS = itertools.count(1)


def as_lambda(function: Callable[..., Column]) -> Column:
    """Calls `function` once, on placeholders, and keeps the expression that it builds."""
    import inspect

    if not callable(function):
        raise wrong_type("f", "a function of columns", function)
    title = getattr(function, "__name__", repr(function))
    parameters = inspect.signature(function).parameters.values()
    if not 1 <= len(parameters) <= 3:
        raise PySparkValueError(
            f"`{title}` must take one to three arguments, but takes {len(parameters)}.",
            "WRONG_NUM_ARGS_FOR_HIGHER_ORDER_FUNCTION",
            {"func_name": title, "num_args": str(len(parameters))},
        )
    if any(each.kind > inspect.Parameter.POSITIONAL_OR_KEYWORD for each in parameters):
        raise PySparkValueError(
            f"`{title}` must take plain arguments: no *args, **kwargs or keyword-only ones.",
            "UNSUPPORTED_PARAM_TYPE_FOR_HIGHER_ORDER_FUNCTION",
            {"func_name": title},
        )
    serial = next(_SERIALS)
    names = [f"{letter}_{serial}" for letter in "xyz"[: len(parameters)]]
    body = function(*(Column(Expr.variable(name)) for name in names))
    if not isinstance(body, Column):
        raise PySparkValueError(
            f"`{title}` must return a Column, but returned {type(body).__name__}. "
            "Wrap a constant in lit.",
            "HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN",
            {"func_name": title, "return_type": type(body).__name__},
        )
    return Column(Expr.function(names, body._expr))
