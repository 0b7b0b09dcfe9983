"""`pandas_udf` and `arrow_udf`: functions that get whole batches of a column at once."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from firesteel.errors import PySparkNotImplementedError, PySparkTypeError
from firesteel.sql.pandas.kinds import KINDS, ArrowUDFType, PandasUDFType, hints_of, infer_kind
from firesteel.sql.types import DataType
from firesteel.sql.udf import UserDefinedFunction

__all__ = ["ArrowUDFType", "PandasUDFType", "arrow_udf", "pandas_udf"]


def pandas_udf(
    f: Callable[..., Any] | DataType | str | None = None,
    returnType: DataType | str | int | None = None,
    functionType: int | None = None,
) -> Any:
    """Makes a function of pandas Series into one of columns. Also a decorator, given a type.

    Its hints choose the kind: Series to a Series of the same length; an iterator of Series, or of
    tuples of them, to an iterator of Series; or either to one value, for `agg` and `over`.
    A struct is a pandas DataFrame.
    """
    return _batch_udf("pandas", f, returnType, functionType)


def arrow_udf(
    f: Callable[..., Any] | DataType | str | None = None,
    returnType: DataType | str | int | None = None,
    functionType: int | None = None,
) -> Any:
    """As `pandas_udf`, with `pyarrow.Array` for Series."""
    return _batch_udf("arrow", f, returnType, functionType)


def _batch_udf(library: str, f: Any, result: Any, kind: int | None) -> Any:
    if isinstance(f, DataType | str):
        # As a decorator, each argument comes one place early.
        f, result, kind = None, f, result if kind is None else kind
    if result is None:
        raise PySparkTypeError(f"{library}_udf needs a `returnType`.", "CANNOT_BE_NONE")
    if kind is not None and (kind not in KINDS or KINDS[kind].library != library):
        raise PySparkTypeError(
            f"{kind!r} is no `functionType` of {library}_udf.", "INVALID_PANDAS_UDF_TYPE"
        )
    if f is None:
        return functools.partial(_batch_udf, library, result=result, kind=kind)
    if kind is None and not hints_of(f):
        kind = PandasUDFType.SCALAR if library == "pandas" else ArrowUDFType.SCALAR
    kind = kind or infer_kind(f)
    if kind is None or KINDS[kind].library != library:
        raise PySparkNotImplementedError(
            f"The type hints of {getattr(f, '__name__', f)} fit no kind of {library}_udf. Hint "
            "every parameter as a batch or an iterator of batches, and hint the result.",
            "UNSUPPORTED_SIGNATURE",
        )
    return UserDefinedFunction(f, result, evalType=kind)
