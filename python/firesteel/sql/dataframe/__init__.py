"""`DataFrame`: a lazy table.

Each method adds a step to a plan in the core, which checks names and types at once and runs
nothing before an action. The methods live in this package's modules, one for each family.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, overload

from firesteel._missing import is_pyspark_name, missing_attribute, unsupported
from firesteel.errors import (
    PySparkAssertionError,
    PySparkAttributeError,
    PySparkTypeError,
    PySparkValueError,
)
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.column import Column
from firesteel.sql.dataframe.actions import Actions
from firesteel.sql.dataframe.base import frame_of
from firesteel.sql.dataframe.combination import Combination
from firesteel.sql.dataframe.display import Display
from firesteel.sql.dataframe.layout import Layout
from firesteel.sql.dataframe.nulls import NOT_GIVEN, Nulls, Subset
from firesteel.sql.dataframe.projection import Projection
from firesteel.sql.dataframe.rows import Rows
from firesteel.sql.dataframe.sampling import Sampling
from firesteel.sql.dataframe.statistics import Statistics
from firesteel.sql.observation import Observation
from firesteel.sql.quoting import quote_name
from firesteel.sql.types import StructType

if TYPE_CHECKING:
    from firesteel.sql.plot import PySparkPlotAccessor
    from firesteel.sql.readwriter import DataFrameWriter, DataFrameWriterV2

__all__ = ["DataFrame", "DataFrameNaFunctions", "DataFrameStatFunctions"]


class DataFrame(
    Projection, Rows, Combination, Layout, Actions, Display, Nulls, Sampling, Statistics
):
    """A table of named, typed columns, which is computed when an action needs it."""

    isStreaming = False

    @overload
    def __getitem__(self, item: str | int) -> Column: ...
    @overload
    def __getitem__(self, item: Column | list | tuple) -> DataFrame: ...
    def __getitem__(self, item: Any) -> Column | DataFrame:
        """A column by name or position; the rows that meet a condition; or a list's columns."""
        if isinstance(item, str):
            return Column(self._frame.column(item))
        if isinstance(item, int):
            return Column(self._frame.columns()[item])
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        raise wrong_type("item", "Column, int, list or str", item)

    def __getattr__(self, name: str) -> Column:
        # A subclass may look for attributes before it has a plan.
        columns = self.columns if "_frame" in vars(self) else []
        if name in columns:
            return Column(self._frame.column(quote_name(name)))
        if not name.startswith("_") and not is_pyspark_name("DataFrame", name):
            import difflib

            for nearest in difflib.get_close_matches(name, [*columns, *dir(DataFrame)], 1):
                raise PySparkAttributeError(
                    f"DataFrame has no attribute or column `{name}`. Did you mean `{nearest}`?",
                    "ATTRIBUTE_NOT_SUPPORTED",
                    {"attr_name": name},
                )
        raise missing_attribute("DataFrame", name)

    def __copy__(self) -> DataFrame:
        return self._derive(self._frame)

    def __deepcopy__(self, memo: dict[int, Any]) -> DataFrame:
        return self._derive(self._frame)

    def __reduce__(self) -> NoReturn:
        raise PySparkTypeError(
            "A DataFrame can't be pickled, or used in a function that runs in a worker. "
            "Join with it, or collect its rows and broadcast them."
        )

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def _ipython_key_completions_(self) -> list[str]:
        return self.columns

    @property
    def na(self) -> DataFrameNaFunctions:
        """Methods for missing values."""
        return DataFrameNaFunctions(self)

    @property
    def stat(self) -> DataFrameStatFunctions:
        """Statistical methods."""
        return DataFrameStatFunctions(self)

    @property
    def plot(self) -> PySparkPlotAccessor:
        """Histograms, lines, bars and scatters, reduced in the engine and drawn by Plotly."""
        from firesteel.sql.plot import PySparkPlotAccessor

        return PySparkPlotAccessor(self)

    @property
    def write(self) -> DataFrameWriter:
        """Saves the rows to files or a table."""
        from firesteel.sql.readwriter import DataFrameWriter

        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        """Creates, replaces or adds to a table."""
        from firesteel.sql.readwriter import DataFrameWriterV2

        return DataFrameWriterV2(self, table)

    def createTempView(self, name: str) -> None:
        """Names this query for SQL in this session. The name must be free."""
        self._create_view(name, replace=False, is_global=False)

    def createOrReplaceTempView(self, name: str) -> None:
        """Names this query for SQL in this session."""
        self._create_view(name, replace=True, is_global=False)

    registerTempTable = createOrReplaceTempView

    def createGlobalTempView(self, name: str) -> None:
        """Names this query `global_temp.name` for all sessions. The name must be free."""
        self._create_view(name, replace=False, is_global=True)

    def createOrReplaceGlobalTempView(self, name: str) -> None:
        """Names this query `global_temp.name` for all sessions."""
        self._create_view(name, replace=True, is_global=True)

    def _create_view(self, name: str, replace: bool, is_global: bool) -> None:
        expect("name", name, str)
        self.sparkSession.catalog._create_temp_view(name, self, replace, is_global)

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        """`func(self, *args, **kwargs)`, for chains of calls."""
        result = func(self, *args, **kwargs)
        if not isinstance(result, DataFrame):
            raise PySparkAssertionError(
                f"`func` must return a DataFrame, but returned {type(result).__name__}."
            )
        return result

    def mapInPandas(
        self, func: Callable, schema: StructType | str, barrier: bool = False, profile: None = None
    ) -> DataFrame:
        """Passes each partition through a function from and to iterators of pandas DataFrames.

        With `barrier`, all partitions run at once and can meet through `BarrierTaskContext`.
        """
        return self._map_batches(func, schema, "pandas", barrier, profile)

    def mapInArrow(
        self, func: Callable, schema: StructType | str, barrier: bool = False, profile: None = None
    ) -> DataFrame:
        """As `mapInPandas`, with iterators of `pyarrow.RecordBatch`."""
        return self._map_batches(func, schema, "arrow", barrier, profile)

    def _map_batches(
        self, func: Callable, schema: StructType | str, library: str, barrier: bool, profile: None
    ) -> DataFrame:
        from firesteel.sql.pandas.map_ops import BatchTask

        if profile is not None:
            raise unsupported("resource profiles", "Leave `profile` out.")
        task = BatchTask(self, func, schema, library)
        if barrier:
            task.meet_peers(self)
        return task.over(self._frame, self)

    def observe(self, observation: Observation, *exprs: Column) -> DataFrame:
        """Attaches aggregates of these rows, to be read from `observation.get`."""
        if isinstance(observation, str):
            raise unsupported("observing by name, for a listener", "Pass an Observation.")
        expect("observation", observation, Observation)
        if not exprs:
            raise PySparkValueError("`observe` needs an aggregate.", "CANNOT_BE_EMPTY")
        observation._attach(self.agg(*exprs))
        return self._derive(self._frame)

    def withWatermark(self, eventTime: str, delayThreshold: str) -> DataFrame:
        """Gives the same rows: as in Spark, a watermark only concerns streams."""
        expect("eventTime", eventTime, str)
        expect("delayThreshold", delayThreshold, str)
        self._frame.column(eventTime)
        return self._derive(self._frame)

    def sameSemantics(self, other: DataFrame) -> bool:
        """Whether both plans compute the same thing, whatever their columns are called."""
        return self._frame.fingerprint() == frame_of(other).fingerprint()

    def semanticHash(self) -> int:
        """A 32-bit number that is equal for plans that have the same semantics."""
        return self._frame.fingerprint() % 2**32 - 2**31

    def inputFiles(self) -> list[str]:
        """The files that this query reads."""
        return self._frame.input_files()

    def isLocal(self) -> bool:
        """Whether the rows are at hand, so that collecting them runs no job."""
        return self._frame.is_local()


class DataFrameNaFunctions:
    """`df.na`: other names for `dropna`, `fillna` and `replace`."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df

    def drop(self, how: str = "any", thresh: int | None = None, subset: Subset = None) -> DataFrame:
        """See `DataFrame.dropna`."""
        return self.df.dropna(how, thresh, subset)

    def fill(self, value: Any, subset: Subset = None) -> DataFrame:
        """See `DataFrame.fillna`."""
        return self.df.fillna(value, subset)

    def replace(self, to_replace: Any, value: Any = NOT_GIVEN, subset: Subset = None) -> DataFrame:
        """See `DataFrame.replace`."""
        return self.df.replace(to_replace, value, subset)


class DataFrameStatFunctions:
    """`df.stat`: the DataFrame's statistical methods, under one name."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df

    def approxQuantile(
        self, col: Any, probabilities: Sequence[float], relativeError: float
    ) -> list[Any]:
        """See `DataFrame.approxQuantile`."""
        return self.df.approxQuantile(col, probabilities, relativeError)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """See `DataFrame.corr`."""
        return self.df.corr(col1, col2, method)

    def cov(self, col1: str, col2: str) -> float:
        """See `DataFrame.cov`."""
        return self.df.cov(col1, col2)

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        """See `DataFrame.crosstab`."""
        return self.df.crosstab(col1, col2)

    def freqItems(self, cols: Sequence[str], support: float | None = None) -> DataFrame:
        """See `DataFrame.freqItems`."""
        return self.df.freqItems(cols, support)

    def sampleBy(
        self, col: Column | str, fractions: dict[Any, float], seed: int | None = None
    ) -> DataFrame:
        """See `DataFrame.sampleBy`."""
        return self.df.sampleBy(col, fractions, seed)
