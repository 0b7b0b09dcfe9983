"""Functions that sum up a group of rows. Unless one says otherwise, it passes over nulls."""

from __future__ import annotations

from collections.abc import Sequence

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import call_given, optional_lit
from firesteel.sql.functions.basic import lit


def count(col: ColumnOrName) -> Column:
    """How many values there are; `"*"` counts rows."""
    return call("count", col)


def count_if(col: ColumnOrName) -> Column:
    """How many rows meet the condition."""
    return call("count_if", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """How many different values, or combinations of values, there are."""
    return call("count", col, *cols, distinct=True)


countDistinct = count_distinct


def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """An estimate of `count_distinct`, with relative standard deviation `rsd`."""
    return call_given("approx_count_distinct", col, optional_lit(rsd))


def sum(col: ColumnOrName) -> Column:
    """The total."""
    return call("sum", col)


def sum_distinct(col: ColumnOrName) -> Column:
    """The total of the different values."""
    return call("sum", col, distinct=True)


def try_sum(col: ColumnOrName) -> Column:
    """The total, or null on overflow."""
    return call("try_sum", col)


def product(col: ColumnOrName) -> Column:
    """The values multiplied together, as a double."""
    return call("product", col)


def avg(col: ColumnOrName) -> Column:
    """The mean."""
    return call("avg", col)


def mean(col: ColumnOrName) -> Column:
    """Another name for `avg`."""
    return avg(col)


def try_avg(col: ColumnOrName) -> Column:
    """The mean, or null on overflow."""
    return call("try_avg", col)


def min(col: ColumnOrName) -> Column:
    """The smallest value."""
    return call("min", col)


def max(col: ColumnOrName) -> Column:
    """The largest value."""
    return call("max", col)


def min_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """`col` in the row with the smallest `ord`; with `k`, an array from that many rows."""
    return call_given("min_by", col, ord, optional_lit(k))


def max_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """`col` in the row with the largest `ord`; with `k`, an array from that many rows."""
    return call_given("max_by", col, ord, optional_lit(k))


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The value in the first row, even if null unless `ignorenulls`."""
    return call("first", col, lit(ignorenulls))


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The value in the last row, even if null unless `ignorenulls`."""
    return call("last", col, lit(ignorenulls))


def first_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """Another name for `first`."""
    return call_given("first_value", col, optional_lit(ignoreNulls))


def last_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """Another name for `last`."""
    return call_given("last_value", col, optional_lit(ignoreNulls))


def any_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The value in some row, even if null unless `ignoreNulls`."""
    return call_given("any_value", col, optional_lit(ignoreNulls))


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    """The commonest value; of several, the least if `deterministic`."""
    return call("mode", col, lit(deterministic))


def median(col: ColumnOrName) -> Column:
    """The middle value, or the mean of the middle two."""
    return call("median", col)


def percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1
) -> Column:
    """The exact quantile, or an array of them, interpolated between values."""
    return call("percentile", col, _fractions(percentage), lit(frequency))


def percentile_approx(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """A value, or an array of them, whose rank is off by at most 1 / `accuracy`."""
    return call("percentile_approx", col, _fractions(percentage), lit(accuracy))


def approx_percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """Another name for `percentile_approx`."""
    return call("approx_percentile", col, _fractions(percentage), lit(accuracy))


def histogram_numeric(col: ColumnOrName, nBins: Column) -> Column:
    """An approximate histogram, as `nBins` structs of a centre and a count."""
    return call("histogram_numeric", col, nBins)


def stddev(col: ColumnOrName) -> Column:
    """The sample standard deviation."""
    return call("stddev", col)


def std(col: ColumnOrName) -> Column:
    """Another name for `stddev`."""
    return call("std", col)


def stddev_samp(col: ColumnOrName) -> Column:
    """Another name for `stddev`."""
    return call("stddev_samp", col)


def stddev_pop(col: ColumnOrName) -> Column:
    """The population standard deviation."""
    return call("stddev_pop", col)


def variance(col: ColumnOrName) -> Column:
    """The sample variance."""
    return call("variance", col)


def var_samp(col: ColumnOrName) -> Column:
    """Another name for `variance`."""
    return call("var_samp", col)


def var_pop(col: ColumnOrName) -> Column:
    """The population variance."""
    return call("var_pop", col)


def skewness(col: ColumnOrName) -> Column:
    """The population skewness."""
    return call("skewness", col)


def kurtosis(col: ColumnOrName) -> Column:
    """The population kurtosis, less 3."""
    return call("kurtosis", col)


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation of two columns."""
    return call("corr", col1, col2)


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The sample covariance of two columns."""
    return call("covar_samp", col1, col2)


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The population covariance of two columns."""
    return call("covar_pop", col1, col2)


def regr_count(y: ColumnOrName, x: ColumnOrName) -> Column:
    """How many rows have both `y` and `x`."""
    return call("regr_count", y, x)


def regr_avgx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of `x` over the rows that have both."""
    return call("regr_avgx", y, x)


def regr_avgy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The mean of `y` over the rows that have both."""
    return call("regr_avgy", y, x)


def regr_slope(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The slope of the least-squares line."""
    return call("regr_slope", y, x)


def regr_intercept(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The least-squares line's `y` where `x` is zero."""
    return call("regr_intercept", y, x)


def regr_r2(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The share of the variance of `y` that the least-squares line explains."""
    return call("regr_r2", y, x)


def regr_sxx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared deviations of `x`."""
    return call("regr_sxx", y, x)


def regr_syy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared deviations of `y`."""
    return call("regr_syy", y, x)


def regr_sxy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the products of the deviations of `y` and `x`."""
    return call("regr_sxy", y, x)


def bool_and(col: ColumnOrName) -> Column:
    """Whether all the values are true."""
    return call("bool_and", col)


def every(col: ColumnOrName) -> Column:
    """Another name for `bool_and`."""
    return call("every", col)


def bool_or(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("bool_or", col)


def some(col: ColumnOrName) -> Column:
    """Another name for `bool_or`."""
    return call("some", col)


def bit_and(col: ColumnOrName) -> Column:
    """The bits that are set in every value."""
    return call("bit_and", col)


def bit_or(col: ColumnOrName) -> Column:
    """The bits that are set in any value."""
    return call("bit_or", col)


def bit_xor(col: ColumnOrName) -> Column:
    """The bits that are set in an odd number of values."""
    return call("bit_xor", col)


def bitmap_construct_agg(col: ColumnOrName) -> Column:
    """A bitmap in which the bits at these positions are set."""
    return call("bitmap_construct_agg", col)


def bitmap_and_agg(col: ColumnOrName) -> Column:
    """The bits that are set in every bitmap."""
    return call("bitmap_and_agg", col)


def bitmap_or_agg(col: ColumnOrName) -> Column:
    """The bits that are set in any bitmap."""
    return call("bitmap_or_agg", col)


def collect_list(col: ColumnOrName) -> Column:
    """The values, as an array."""
    return call("collect_list", col)


def array_agg(col: ColumnOrName) -> Column:
    """Another name for `collect_list`."""
    return call("array_agg", col)


def collect_set(col: ColumnOrName) -> Column:
    """The different values, as an array."""
    return call("collect_set", col)


def collect_union(col: ColumnOrName) -> Column:
    """The different elements of all the arrays, as one array."""
    return call("collect_union", col)


def listagg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The texts or binary values end to end, with `delimiter` between them."""
    return call_given("listagg", col, optional_lit(delimiter))


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """As `listagg`, with each value once."""
    return call_given("listagg", col, optional_lit(delimiter), distinct=True)


def string_agg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """Another name for `listagg`."""
    return call_given("string_agg", col, optional_lit(delimiter))


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """Another name for `listagg_distinct`."""
    return call_given("string_agg", col, optional_lit(delimiter), distinct=True)


def vector_sum(col: ColumnOrName) -> Column:
    """The total of arrays of floats, element by element."""
    return call("vector_sum", col)


def vector_avg(col: ColumnOrName) -> Column:
    """The mean of arrays of floats, element by element."""
    return call("vector_avg", col)


def grouping(col: ColumnOrName) -> Column:
    """1 in a row of a cube or rollup that sums over this key, else 0."""
    return call("grouping", col)


def grouping_id(*cols: ColumnOrName) -> Column:
    """The `grouping` of each key, as the bits of one number."""
    return call("grouping_id", *cols)


def _fractions(percentage: Column | float | Sequence[float]) -> Column:
    return lit(list(percentage) if isinstance(percentage, tuple) else percentage)
