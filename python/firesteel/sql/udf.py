"""Python functions as SQL functions: `udf`, and `spark.udf.register`.

A call becomes a `PythonFunction` in the plan. Its task, which workers run on batches of
arguments, comes from `udf_rows` for a function of values, else from `pandas.column_tasks`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from firesteel import jit
from firesteel._core import Expr, PythonFunction
from firesteel._missing import unsupported
from firesteel.errors import PySparkTypeError, PySparkValueError
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.column import Column, ColumnOrName, to_expr
from firesteel.sql.expressions import apply
from firesteel.sql.pandas.column_tasks import column_task
from firesteel.sql.pandas.kinds import KINDS, PandasUDFType, RowUDFType, infer_kind
from firesteel.sql.types import DataType, StringType, parse_type
from firesteel.sql.udf_rows import RowTask

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession
    from firesteel.sql.window import WindowSpec

__all__ = ["UDFRegistration", "UserDefinedFunction", "udf"]

Keywords = tuple[str | None, ...]


def _current_session() -> SparkSession:
    from firesteel.sql.session import SparkSession

    return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()


class _NamedCall(Column):
    """A call that carries Spark's name for it, because the core's tree has another shape."""

    def __init__(self, call: Expr, name: str) -> None:
        super().__init__(call.alias([name]))
        self._call, self._name = call, name

    def over(self, window: WindowSpec) -> Column:
        windowed = Column(self._call).over(window)
        return windowed.alias(str(windowed._expr).replace(str(self._call), self._name, 1))


class UserDefinedFunction:
    """A Python function that can be called on columns.

    It is pickled, with the globals that it uses, when it is first called.
    """

    def __init__(
        self,
        func: Callable[..., Any],
        returnType: DataType | str = "string",
        name: str | None = None,
        evalType: int = RowUDFType.LENIENT,
        deterministic: bool = True,
    ) -> None:
        if not callable(func):
            raise wrong_type("func", "callable", func)
        expect("returnType", returnType, DataType, str)
        if evalType not in (RowUDFType.LENIENT, RowUDFType.STRICT, *KINDS):
            raise PySparkValueError(f"{evalType!r} is no kind of UDF.", "INVALID_UDF_EVAL_TYPE")
        self.func = self.__wrapped__ = func
        self.returnType = parse_type(returnType)
        self.evalType = evalType
        self.deterministic = deterministic
        self.__name__: str = name or str(getattr(func, "__name__", type(func).__name__))
        self.__doc__ = func.__doc__
        self._prepared: dict[tuple[Any, ...], PythonFunction] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_prepared": {}}

    def asNondeterministic(self) -> UserDefinedFunction:
        """Keeps the optimizer from moving, merging or repeating this function's calls."""
        self.deterministic = False
        self._prepared = {}
        return self

    def __call__(self, *args: ColumnOrName, **kwargs: ColumnOrName) -> Column:
        arguments = [to_expr(argument) for argument in (*args, *kwargs.values())]
        return self._call(_current_session(), arguments, (None,) * len(args) + tuple(kwargs))

    def _call(self, session: SparkSession, arguments: Sequence[Expr], keywords: Keywords) -> Column:
        if self.evalType == PandasUDFType.GROUPED_MAP:
            raise PySparkTypeError(
                f"{self.__name__} maps whole groups. Pass it to `groupBy(...).apply`.",
                "INVALID_UDF_EVAL_TYPE",
            )
        kind = KINDS.get(self.evalType)
        if kind is not None and not arguments:
            raise PySparkValueError(
                f"{self.__name__} works on columns, so it needs at least one.", "INVALID_PANDAS_UDF"
            )
        function = self._prepare(session, keywords)
        if kind is not None and kind.aggregates:
            call = Expr.python(function, [apply("collect_list", apply("struct", *arguments))])
        else:
            call = Expr.python(function, arguments)
            if not any(keywords):
                return Column(call)
        pairs = zip(keywords, arguments, strict=True)
        spelled = ", ".join(f"{key} => {value}" if key else str(value) for key, value in pairs)
        return _NamedCall(call, f"{self.__name__}({spelled})")

    def _prepare(self, session: SparkSession, keywords: Keywords) -> PythonFunction:
        context = session.sparkContext
        zone = session._core.get("spark.sql.session.timeZone") or "UTC"
        compiles = jit.is_enabled(session._core.get(jit.SETTING))
        key = (context, keywords, zone, compiles)
        if key not in self._prepared:
            task: Callable[..., Any]
            if kind := KINDS.get(self.evalType):
                task, note = column_task(kind, self.func, keywords, self.returnType, zone), ""
            else:
                strict = self.evalType == RowUDFType.STRICT
                task = RowTask(self.func, keywords, self.returnType, strict, compiles)
                note = jit.describe(self.func, len(keywords), compiles)
            self._prepared[key] = context._function(
                self.__name__, task, self.returnType.json(), self.deterministic, note
            )
        return self._prepared[key]


def udf(
    f: Callable[..., Any] | DataType | str | None = None,
    returnType: DataType | str = StringType(),  # noqa: B008
    *,
    useArrow: bool | None = None,
) -> Any:
    """Makes a function of values into one of columns. Also a decorator, with or without a type.

    A result of another type is converted or refused; with `useArrow=False` it becomes null.
    A function whose type hints are pandas or Arrow columns is called on whole batches.
    """
    if f is None or isinstance(f, DataType | str):
        return functools.partial(udf, returnType=returnType if f is None else f, useArrow=useArrow)
    kind = None
    if useArrow is None:
        from firesteel.sql.session import SparkSession

        kind = infer_kind(f)
        session = SparkSession.getActiveSession()
        setting = session and session._core.get("spark.sql.execution.pythonUDF.arrow.enabled")
        useArrow = str(setting).lower() != "false"
    kind = kind or (RowUDFType.STRICT if useArrow else RowUDFType.LENIENT)
    return UserDefinedFunction(f, returnType, evalType=kind)


class UDFRegistration:
    """`spark.udf`: gives Python functions names in SQL."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Names a UDF, or a plain function with its result type, for this session's SQL."""
        expect("name", name, str)
        if not isinstance(f, UserDefinedFunction):
            named = UserDefinedFunction(f, "string" if returnType is None else returnType, name)
        elif returnType is not None:
            raise PySparkTypeError(
                f"{f.__name__} already has a result type. Leave `returnType` out.",
                "CANNOT_SPECIFY_RETURN_TYPE_FOR_UDF",
            )
        elif f.evalType == PandasUDFType.GROUPED_MAP:
            raise PySparkTypeError(
                f"{f.__name__} maps whole groups, which SQL cannot call.", "INVALID_UDF_EVAL_TYPE"
            )
        else:
            named = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        session = self.sparkSession

        def build(arguments: list[Expr]) -> Expr:
            return named._call(session, arguments, (None,) * len(arguments))._expr

        session._core.register(name, build)
        session._functions.add(name.lower())
        return named

    def registerJavaFunction(
        self, name: str, javaClassName: str, returnType: DataType | str | None = None
    ) -> NoReturn:
        """Not supported: there is no JVM."""
        raise unsupported("Java functions", "Write it in Python, and use `register`.")

    def registerJavaUDAF(self, name: str, javaClassName: str) -> NoReturn:
        """Not supported: there is no JVM."""
        raise unsupported("Java aggregates", "Write it as a pandas_udf, and use `register`.")
