"""Transformers and estimators: the two kinds of stage."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from firesteel.ml.param import ParamMap, Params
from firesteel.ml.param.shared import HasInputCol, HasOutputCol
from firesteel.sql.types import DataType, StructField, StructType

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

M = TypeVar("M", bound="Transformer")


class Transformer(Params, ABC):
    """Turns one DataFrame into another. A subclass defines `_transform`."""

    @abstractmethod
    def _transform(self, dataset: DataFrame) -> DataFrame: ...

    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        """Transforms a DataFrame. `params` override the stage's own for this call."""
        return (self if params is None else self.copy(params))._transform(dataset)


class Model(Transformer, ABC):
    """A transformer that an estimator has fitted."""


class Estimator(Params, ABC, Generic[M]):
    """Fits a model to a DataFrame. A subclass defines `_fit`."""

    @abstractmethod
    def _fit(self, dataset: DataFrame) -> M: ...

    @overload
    def fit(self, dataset: DataFrame, params: ParamMap | None = None) -> M: ...

    @overload
    def fit(self, dataset: DataFrame, params: Sequence[ParamMap]) -> list[M]: ...

    def fit(self, dataset: DataFrame, params: Any = None) -> M | list[M]:
        """Fits a model. `params` override the stage's own; a list of them gives a model each."""
        if isinstance(params, list | tuple):
            models = dict(self.fitMultiple(dataset, params))
            return [models[index] for index in range(len(params))]
        return (self if params is None else self.copy(params))._fit(dataset)

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[ParamMap]
    ) -> Iterator[tuple[int, M]]:
        """Yields (position, model) for each map. Several threads may share the iterator."""
        estimator = self.copy()
        # Unlike a generator, `map` may be advanced while another thread is inside it.
        return map(lambda item: (item[0], estimator.fit(dataset, item[1])), enumerate(paramMaps))


class UnaryTransformer(HasInputCol, HasOutputCol, Transformer):
    """A transformer that applies a Python function to one column."""

    @abstractmethod
    def createTransformFunc(self) -> Callable[..., Any]:
        """The function of one value."""

    @abstractmethod
    def outputDataType(self) -> DataType:
        """The type of the function's results."""

    @abstractmethod
    def validateInputType(self, inputType: DataType) -> None:
        """Raises an error if the function cannot take this type."""

    def transformSchema(self, schema: StructType) -> StructType:
        """Checks the input's schema, and gives the output's."""
        self.validateInputType(schema[self.getInputCol()].dataType)
        if self.getOutputCol() in schema.names:
            raise ValueError(f"The output column {self.getOutputCol()} already exists.")
        output = StructField(self.getOutputCol(), self.outputDataType(), False)
        return StructType([*schema.fields, output])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from firesteel.sql.functions import udf

        self.transformSchema(dataset.schema)
        function = udf(self.createTransformFunc(), self.outputDataType())
        return dataset.withColumn(self.getOutputCol(), function(dataset[self.getInputCol()]))
