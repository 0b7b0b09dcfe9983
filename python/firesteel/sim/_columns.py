"""Random columns, whose draws depend on a seed and a row's id, and never on partitions.

Rows with the same id get the same draw, and a null id or parameter gives null. Columns of
different distributions are independent; two of the same distribution need different seeds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any

from firesteel._core import Expr
from firesteel.sim._arguments import positive, probability, real, signed_seed, whole
from firesteel.sql import Column
from firesteel.sql import functions as F
from firesteel.sql.expressions import apply, as_double, balanced

Parameter = float | Column | str
Key = Column | str | Sequence[Column | str]

_MAX_POISSON_MEAN = 1e18
# Keeps an unweighted choice independent of `uniform` with the same seed.
_CHOICE_SALT = 0x5851F42D4C957F2D


def uniform(low: Parameter = 0, high: Parameter = 1, *, seed: int, id: Key = "id") -> Column:
    """A uniform draw between `low` and `high` for each value of `id`.

    `id` is a column of any type, or a list of columns. A parameter is a number, a column or a
    column's name. The same holds for every random column.
    """
    if not _is_column(low) and not _is_column(high) and real("low", low) > real("high", high):
        raise ValueError(f"low must be at most high, but they are {low!r} and {high!r}")
    return _draw("uniform", seed, id, low=(low, real), high=(high, real))


def normal(mean: Parameter = 0, stddev: Parameter = 1, *, seed: int, id: Key = "id") -> Column:
    """A normal draw for each value of `id`."""
    return _draw("normal", seed, id, mean=(mean, real), stddev=(stddev, _not_negative))


def lognormal(mu: Parameter = 0, sigma: Parameter = 1, *, seed: int, id: Key = "id") -> Column:
    """A draw for each value of `id`, whose logarithm is `normal(mu, sigma)`."""
    return _draw("lognormal", seed, id, mu=(mu, real), sigma=(sigma, _not_negative))


def exponential(rate: Parameter = 1, *, seed: int, id: Key = "id") -> Column:
    """An exponential draw with the mean `1 / rate` for each value of `id`."""
    return _draw("exponential", seed, id, rate=(rate, positive))


def gamma(shape: Parameter, scale: Parameter = 1, *, seed: int, id: Key = "id") -> Column:
    """A gamma draw with the mean `shape * scale` for each value of `id`."""
    return _draw("gamma", seed, id, shape=(shape, positive), scale=(scale, positive))


def beta(a: Parameter, b: Parameter, *, seed: int, id: Key = "id") -> Column:
    """A beta draw with the mean `a / (a + b)` for each value of `id`."""
    return _draw("beta", seed, id, a=(a, positive), b=(b, positive))


def student_t(degrees_of_freedom: Parameter, *, seed: int, id: Key = "id") -> Column:
    """A standard Student-t draw for each value of `id`."""
    return _draw("student_t", seed, id, degrees_of_freedom=(degrees_of_freedom, positive))


def poisson(mean: Parameter, *, seed: int, id: Key = "id") -> Column:
    """A Poisson count for each value of `id`."""
    return _draw("poisson", seed, id, mean=(mean, _poisson_mean))


def binomial(n: int | Column | str, p: Parameter, *, seed: int, id: Key = "id") -> Column:
    """The successes in `n` tries, each with the chance `p`, for each value of `id`."""
    return _draw("binomial", seed, id, n=(n, whole), p=(p, probability))


def choice(
    values: Iterable[Any] | Column | str,
    weights: Iterable[Parameter] | Column | str | None = None,
    *,
    seed: int,
    id: Key = "id",
) -> Column:
    """One of `values` for each value of `id`, with chances in proportion to `weights`.

    Each is an array column, or a list of constants and columns. Text in the list of values is a
    constant.
    """
    listed_values = None if _is_column(values) else _listed("values", values)
    items = _array(values, listed_values, lambda _, value: F.lit(value)._expr)
    size = apply("array_size", items)
    if weights is None:
        fraction = apply("_random_uniform", signed_seed(seed) ^ _CHOICE_SALT, _key(id), 0.0, 1.0)
        place = apply("floor", apply("*", fraction, size))
        if listed_values is None:
            place = _unless(apply("=", size, 0), "values is empty", place)
    else:
        listed_weights = None if _is_column(weights) else _listed("weights", weights)
        shares = _array(weights, listed_weights, _weight)
        place = apply("_random_choice", signed_seed(seed), _key(id), shares)
        if listed_weights and not any(_is_column(each) or each for each in listed_weights):
            raise ValueError("weights must not all be 0")
        if listed_values is None or listed_weights is None:
            differ = apply("not", apply("=", size, apply("array_size", shares)))
            place = _unless(differ, "values and weights differ in length", place)
        elif len(listed_values) != len(listed_weights):
            raise ValueError(
                f"weights has {len(listed_weights)} entries, but values has {len(listed_values)}"
            )
    name = _column(values) if listed_values is None else f"{len(listed_values)} values"
    return Column(apply("_named", f"choice({name})", apply("[]", items, place)))


def _draw(
    distribution: str, seed: int, id: Key, **parameters: tuple[Any, Callable[[str, Any], float]]
) -> Column:
    """Each parameter comes with its check. The core checks those that are columns."""
    values = [
        _column(given) if _is_column(given) else check(name, given)
        for name, (given, check) in parameters.items()
    ]
    draw = apply(f"_random_{distribution}", signed_seed(seed), _key(id), *values)
    shown = ", ".join(str(value).removesuffix(".0") for value in values)
    return Column(apply("_named", f"{distribution}({shown})", draw))


def _key(id: Key) -> Expr:
    """A bigint for each id, or null. Integers of every width agree."""
    parts = list(id) if isinstance(id, list | tuple) else [id]
    if not parts or not all(map(_is_column, parts)):
        raise TypeError(f"id must be a column, a column's name or a list of those, but is {id!r}")
    keys = [apply("_random_key", _column(part)) for part in parts]
    if len(keys) == 1:
        return keys[0]
    # The hash skips nulls, which would give (1, null) and (null, 1) one draw.
    present = balanced("and", [apply("isnotnull", key) for key in keys])
    return apply("when", present, apply("xxhash64", *keys))


def _is_column(value: Any) -> bool:
    return isinstance(value, Column | str)


def _column(value: Any) -> Expr:
    return Expr.column(value) if isinstance(value, str) else value._expr


def _listed(name: str, given: Any) -> list[Any]:
    # A set has no order that lasts from one process to the next.
    if isinstance(given, Set | Mapping | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"{name} must be a list or an array column, but is {given!r}")
    entries = given.tolist() if hasattr(given, "tolist") else list(given)
    if not entries:
        raise ValueError(f"{name} must not be empty")
    return entries


def _array(given: Any, entries: list[Any] | None, convert: Callable[[int, Any], Expr]) -> Expr:
    if entries is None:
        return _column(given)
    return apply("array", *(convert(place, entry) for place, entry in enumerate(entries)))


def _weight(place: int, weight: Any) -> Expr:
    if _is_column(weight):
        return as_double(_column(weight))
    return F.lit(_not_negative(f"weights[{place}]", weight))._expr


def _unless(fault: Expr, message: str, value: Expr) -> Expr:
    return apply("when", fault, apply("raise_error", f"sim.choice: {message}"), value)


def _not_negative(name: str, value: Any) -> float:
    return real(name, value, least=0)


def _poisson_mean(name: str, value: Any) -> float:
    mean = _not_negative(name, value)
    if mean > _MAX_POISSON_MEAN:
        raise ValueError(f"{name} must be at most {_MAX_POISSON_MEAN}, but is {value!r}")
    return mean
