"""Arithmetic, rounding, trigonometry, bits, random draws and float vectors."""

from __future__ import annotations

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given, operand, optional_lit, seed_or_random
from firesteel.sql.functions.basic import lit


def abs(col: ColumnOrName) -> Column:
    """The value without its sign."""
    return call("abs", col)


def negative(col: ColumnOrName) -> Column:
    """The value with its sign flipped."""
    return call("negative", col)


negate = negative


def positive(col: ColumnOrName) -> Column:
    """The value, unchanged."""
    return call("positive", col)


def sign(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0, by the value's sign."""
    return call("sign", col)


def signum(col: ColumnOrName) -> Column:
    """Another name for `sign`."""
    return call("signum", col)


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, made positive for a positive divisor."""
    return call("pmod", operand(dividend), operand(divisor))


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The sum, or null on overflow."""
    return call("try_add", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The difference, or null on overflow."""
    return call("try_subtract", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The product, or null on overflow."""
    return call("try_multiply", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The quotient, or null for a divisor of zero."""
    return call("try_divide", left, right)


def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The remainder, or null for a divisor of zero."""
    return call("try_mod", left, right)


def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds to `scale` decimal places, halves away from zero."""
    return call_given("round", col, optional_lit(scale))


def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds to `scale` decimal places, halves to the even neighbour."""
    return call_given("bround", col, optional_lit(scale))


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds up, to a whole number or to `scale` decimal places."""
    return call_given("ceil", col, optional_lit(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Another name for `ceil`."""
    return call_given("ceiling", col, optional_lit(scale))


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds down, to a whole number or to `scale` decimal places."""
    return call_given("floor", col, optional_lit(scale))


def rint(col: ColumnOrName) -> Column:
    """The nearest whole number as a double, halves to the even neighbour."""
    return call("rint", col)


def width_bucket(
    v: ColumnOrName, min: ColumnOrName, max: ColumnOrName, numBucket: ColumnOrName | int
) -> Column:
    """Which of `numBucket` equal buckets from `min` to `max` holds `v`, from 1."""
    return call("width_bucket", v, min, max, operand(numBucket))


def e() -> Column:
    """Euler's number."""
    return call("e")


def pi() -> Column:
    """The number pi."""
    return call("pi")


def sqrt(col: ColumnOrName) -> Column:
    """The square root."""
    return call("sqrt", col)


def cbrt(col: ColumnOrName) -> Column:
    """The cube root."""
    return call("cbrt", col)


def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`col1` raised to `col2`."""
    return call("power", operand(col1), operand(col2))


power = pow


def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The length of the vector (`col1`, `col2`)."""
    return call("hypot", operand(col1), operand(col2))


def exp(col: ColumnOrName) -> Column:
    """e raised to the value."""
    return call("exp", col)


def expm1(col: ColumnOrName) -> Column:
    """`exp` less one, accurate near zero."""
    return call("expm1", col)


def ln(col: ColumnOrName) -> Column:
    """The natural logarithm; null unless the value is positive."""
    return call("ln", col)


def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """`log(x)` is the natural logarithm, and `log(base, x)` that to another base."""
    if arg2 is None:
        return call("ln", operand(arg1))
    return call("log", operand(float(arg1) if isinstance(arg1, int) else arg1), arg2)


def log10(col: ColumnOrName) -> Column:
    """The logarithm to base 10."""
    return call("log10", col)


def log2(col: ColumnOrName) -> Column:
    """The logarithm to base 2."""
    return call("log2", col)


def log1p(col: ColumnOrName) -> Column:
    """The natural logarithm of one more than the value, accurate near zero."""
    return call("log1p", col)


def factorial(col: ColumnOrName) -> Column:
    """The factorial of 0 to 20; null for other numbers."""
    return call("factorial", col)


def sin(col: ColumnOrName) -> Column:
    """The sine of an angle in radians."""
    return call("sin", col)


def cos(col: ColumnOrName) -> Column:
    """The cosine of an angle in radians."""
    return call("cos", col)


def tan(col: ColumnOrName) -> Column:
    """The tangent of an angle in radians."""
    return call("tan", col)


def cot(col: ColumnOrName) -> Column:
    """The cotangent of an angle in radians."""
    return call("cot", col)


def sec(col: ColumnOrName) -> Column:
    """The secant of an angle in radians."""
    return call("sec", col)


def csc(col: ColumnOrName) -> Column:
    """The cosecant of an angle in radians."""
    return call("csc", col)


def asin(col: ColumnOrName) -> Column:
    """The angle, in radians, with this sine."""
    return call("asin", col)


def acos(col: ColumnOrName) -> Column:
    """The angle, in radians, with this cosine."""
    return call("acos", col)


def atan(col: ColumnOrName) -> Column:
    """The angle, in radians, with this tangent."""
    return call("atan", col)


def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The angle, in radians, of the point with y `col1` and x `col2`."""
    return call("atan2", operand(col1), operand(col2))


def sinh(col: ColumnOrName) -> Column:
    """The hyperbolic sine."""
    return call("sinh", col)


def cosh(col: ColumnOrName) -> Column:
    """The hyperbolic cosine."""
    return call("cosh", col)


def tanh(col: ColumnOrName) -> Column:
    """The hyperbolic tangent."""
    return call("tanh", col)


def asinh(col: ColumnOrName) -> Column:
    """The inverse of `sinh`."""
    return call("asinh", col)


def acosh(col: ColumnOrName) -> Column:
    """The inverse of `cosh`."""
    return call("acosh", col)


def atanh(col: ColumnOrName) -> Column:
    """The inverse of `tanh`."""
    return call("atanh", col)


def degrees(col: ColumnOrName) -> Column:
    """Radians as degrees."""
    return call("degrees", col)


def radians(col: ColumnOrName) -> Column:
    """Degrees as radians."""
    return call("radians", col)


def bin(col: ColumnOrName) -> Column:
    """A long's binary digits, as text."""
    return call("bin", col)


def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """Rewrites the text of a number from one base to another."""
    return call("conv", col, lit(fromBase), lit(toBase))


def bitwise_not(col: ColumnOrName) -> Column:
    """Flips every bit."""
    return call("~", col)


def bit_count(col: ColumnOrName) -> Column:
    """How many bits are set."""
    return call("bit_count", col)


def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The bit at `pos`, where 0 is the lowest."""
    return call("bit_get", col, pos)


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """Another name for `bit_get`."""
    return call("getbit", col, pos)


def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    """Moves the bits up by `numBits`."""
    return call("shiftleft", col, lit(numBits))


def shiftright(col: ColumnOrName, numBits: int) -> Column:
    """Moves the bits down by `numBits`, keeping the sign."""
    return call("shiftright", col, lit(numBits))


def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    """Moves the bits down by `numBits`, filling with zeros."""
    return call("shiftrightunsigned", col, lit(numBits))


def bitmap_bit_position(col: ColumnOrName) -> Column:
    """The value's place within its bitmap."""
    return call("bitmap_bit_position", col)


def bitmap_bucket_number(col: ColumnOrName) -> Column:
    """Which bitmap holds the value."""
    return call("bitmap_bucket_number", col)


def bitmap_count(col: ColumnOrName) -> Column:
    """How many bits of a bitmap are set."""
    return call("bitmap_count", col)


def rand(seed: int | None = None) -> Column:
    """A uniform draw from [0, 1) for each row."""
    return call("rand", seed_or_random(seed))


random = rand


def randn(seed: int | None = None) -> Column:
    """A standard normal draw for each row."""
    return call("randn", seed_or_random(seed))


def uniform(min: Column | float, max: Column | float, seed: Column | int | None = None) -> Column:
    """A uniform draw between two constants; whole if both are."""
    return call("uniform", lit(min), lit(max), seed_or_random(seed))


def vector_cosine_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The cosine of the angle between two arrays of floats."""
    return call("vector_cosine_similarity", left, right)


def vector_inner_product(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The dot product of two arrays of floats."""
    return call("vector_inner_product", left, right)


def vector_l2_distance(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The straight-line distance between two arrays of floats."""
    return call("vector_l2_distance", left, right)


def vector_norm(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """The length of an array of floats, in the norm of `degree` (2 by default)."""
    return call_given("vector_norm", vector, degree)


def vector_normalize(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """An array of floats, scaled so that its `vector_norm` is 1."""
    return call_given("vector_normalize", vector, degree)
