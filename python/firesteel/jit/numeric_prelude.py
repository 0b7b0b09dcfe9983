"""The part of the prelude that is about numbers. The rules in `prelude.py` hold here too."""

import math
import sys
from operator import index
from typing import Any

from firesteel.jit import draws, numbers  # noqa: F401 (imported for its rules)
from firesteel.jit.draws import next_word
from firesteel.jit.registry import replaces
from firesteel.jit.values import FLOAT

_SUM_IS_COMPENSATED = sys.version_info >= (3, 12)


def integer_power(base: Any, exponent: Any) -> Any:
    if exponent < 0:
        return float(base) ** float(exponent)
    result, base, exponent = 1, index(base), index(exponent)
    while True:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if not exponent:
            return result
        base *= base


@replaces(pow)
def _power(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if index(exp) < 0:
        raise ValueError
    result, base, exp = 1 % index(mod), index(base) % mod, index(exp)
    while exp:
        if exp & 1:
            result = result * base % mod
        exp >>= 1
        base = base * base % mod
    return result


def float_modulo(left: float, right: float) -> float:
    remainder = math.fmod(left, right)
    if not remainder:
        return math.copysign(0.0, right)
    return remainder + right if (right < 0.0) != (remainder < 0.0) else remainder


def float_floor_divide(left: float, right: float) -> float:
    remainder = math.fmod(left, right)
    quotient = (left - remainder) / right
    if remainder and (right < 0.0) != (remainder < 0.0):
        quotient -= 1.0
    if not quotient:
        return math.copysign(0.0, left / right)
    whole = float(math.floor(quotient))
    return whole + 1.0 if quotient - whole > 0.5 else whole


@replaces(divmod)
def _divmod(left: Any, right: Any, /) -> Any:
    return left // right, left % right


@replaces(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    return round(number, ndigits)


def round_integer(number: int, digits: int) -> int:
    if digits >= 0:
        return number
    unit = 1
    for _ in range(-digits):
        unit *= 10
    quotient, twice_rest = number // unit, number % unit * 2
    return (quotient + (twice_rest > unit or (twice_rest == unit and quotient & 1 == 1))) * unit


@replaces((FLOAT, "is_integer"))
def _is_integer(number: float, /) -> bool:
    return math.isfinite(number) and math.fmod(number, 1.0) == 0.0


def add_to_sum(total: Any, error: float, item: Any) -> Any:
    """One step of `sum`, which since 3.12 tracks the rounding error of floats, as Neumaier does."""
    result = total + item
    if _SUM_IS_COMPENSATED and type(total) is float and type(item) is float:
        if abs(total) >= abs(item):
            error += (total - result) + item
        else:
            error += (item - result) + total
    return result, error


def require_small(error: float) -> float:
    if not abs(error) < 1e250:
        raise OverflowError
    return error


@replaces(sum)
def _sum(items: Any, /, start: Any = 0) -> Any:
    if type(start) is str or type(start) is bool:
        raise TypeError
    total, error = start, 0.0
    for item in items:
        total, error = add_to_sum(total, error, item)
    if _SUM_IS_COMPENSATED and type(total) is float and error and math.isfinite(error):
        return total + error
    return total


def fsum_each(items: Any) -> float:
    return math.fsum(list(items))


@replaces(math.prod)
def _product(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


@replaces(math.radians)
def _radians(angle: Any, /) -> Any:
    return angle * (math.pi / 180.0)


@replaces(math.degrees)
def _degrees(angle: Any, /) -> Any:
    return angle * (180.0 / math.pi)


@replaces(math.factorial)
def _factorial(number: Any, /) -> int:
    return _permutations(number)


@replaces(math.perm)
def _permutations(size: Any, chosen: Any = None, /) -> int:
    chosen = size if chosen is None else chosen
    if index(size) < 0 or index(chosen) < 0:
        raise ValueError
    if chosen > size:
        return 0
    result = 1
    for step in range(chosen):
        result *= size - step
    return result


@replaces(math.comb)
def _combinations(size: Any, chosen: Any, /) -> int:
    if index(size) < 0 or index(chosen) < 0:
        raise ValueError
    if chosen > size:
        return 0
    result = 1
    for step in range(min(index(chosen), size - chosen)):
        result = result * (size - step) // (step + 1)
    return result


@replaces(math.gcd)
def _gcd(left: Any, right: Any, /) -> Any:
    left, right = abs(index(left)), abs(index(right))
    while right:
        left, right = right, left % right
    return left


@replaces(math.lcm)
def _lcm(left: Any, right: Any, /) -> Any:
    divisor = _gcd(left, right)
    return abs(left // divisor * right) if divisor else 0


@replaces(math.isqrt)
def _isqrt(number: Any, /) -> int:
    root = int(math.sqrt(index(number)))
    if root * root > number:
        return root - 1
    return root + 1 if (root + 1) * (root + 1) <= number else root


@replaces(math.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    a, b, rel_tol, abs_tol = a * 1.0, b * 1.0, rel_tol * 1.0, abs_tol * 1.0
    if rel_tol < 0.0 or abs_tol < 0.0:
        raise ValueError
    if a == b or math.isinf(a) or math.isinf(b):
        return a == b
    gap = abs(b - a)
    return gap <= abs(rel_tol * b) or gap <= abs(rel_tol * a) or gap <= abs_tol


def _exact_square(number: float) -> tuple[float, float]:
    """The rounded square and its error, by Dekker's splitting."""
    scaled = number * 134217729.0
    high = scaled - (scaled - number)
    low = number - high
    square = number * number
    return square, ((high * high - square) + 2.0 * high * low) + low * low


def _add_squares(total: float, error: float, sides: Any) -> Any:
    if not sides:
        return total, error
    square, lost = _exact_square(sides[0] * 1.0)
    result = total + square
    added = result - total
    error += lost + ((total - (result - added)) + (square - added))
    return _add_squares(result, error, sides[1:])


def _precise_root(total: float, error: float) -> float:
    """CPython's norms are rounded correctly but for near ties, which are left to it."""
    if not 1e-200 < total < 1e200:
        raise OverflowError
    root = math.sqrt(total)
    square, lost = _exact_square(root)
    correction = ((total - square) + (error - lost)) / (2.0 * root)
    if root + correction * 0.999999999 != root + correction * 1.000000001:
        raise ArithmeticError
    return root + correction


@replaces(math.hypot)
def _hypot(*sides: Any) -> float:
    total, error = _add_squares(0.0, 0.0, sides)
    return 0.0 if total == 0.0 and not any(sides) else _precise_root(total, error)


@replaces(math.dist)
def _distance(here: Any, there: Any, /) -> float:
    total, error, apart = 0.0, 0.0, False
    for a, b in zip(here, there, strict=True):
        side = a * 1.0 - b * 1.0
        apart |= side != 0.0
        total, error = _add_squares(total, error, (side,))
    return _precise_root(total, error) if apart else 0.0


@replaces((draws.KIND, "getrandbits"))
def _random_bits(generator: Any, count: Any, /) -> Any:
    if 0 < index(count) <= 32:
        return next_word(generator) >> (32 - count)
    if count == 0:
        return 0
    if not 32 < count < 64:
        raise OverflowError
    return next_word(generator) | next_word(generator) >> (64 - count) << 32
