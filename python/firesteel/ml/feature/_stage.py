"""What the built-in stages share: keyword construction, input and output columns, saving."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from firesteel.errors import IllegalArgumentException
from firesteel.ml._attributes import Attribute
from firesteel.ml._columns import Input, append, read_input
from firesteel.ml.base import Model
from firesteel.ml.param import Params
from firesteel.ml.param.shared import HasInputCol, HasInputCols, HasOutputCol, HasOutputCols
from firesteel.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLReader,
    MLWriter,
)

if TYPE_CHECKING:
    from firesteel.sql.column import Column
    from firesteel.sql.dataframe import DataFrame

S = TypeVar("S", bound="Stage")


class Stage(Params, DefaultParamsReadable[Any], DefaultParamsWritable):
    """A stage that takes its parameters as keywords."""

    def __init__(self, **params: Any) -> None:
        super().__init__()
        Stage.setParams(self, **params)

    def setParams(self, **params: Any) -> Self:
        """Sets parameters by name. `explainParams()` lists them."""
        for name in params:
            if not self.hasParam(name):
                known = ", ".join(param.name for param in self.params)
                raise TypeError(f"{type(self).__name__} takes no {name!r}. It takes: {known}.")
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def _get(self, name: str) -> Any:
        """The value of a parameter that the stage cannot do without."""
        value = self.getOrDefault(name) if self.isDefined(name) else None
        if value is None:
            raise IllegalArgumentException(f"{type(self).__name__} needs its parameter {name}.")
        return value

    def _input(self, dataset: DataFrame, *kinds: str) -> Input:
        return read_input(dataset, self._get("inputCol"), *kinds)

    def _output(
        self, dataset: DataFrame, column: Column, attribute: Attribute | None = None
    ) -> DataFrame:
        return append(dataset, self._get("outputCol"), column, attribute)

    def _pass_on(self, model: S) -> S:
        """Gives a new model the uid and the parameters of its estimator."""
        return self._copyValues(model._resetUid(self.uid))


class OneColumn(Stage, HasInputCol, HasOutputCol):
    """A stage from one column to another."""


class ManyColumns(OneColumn, HasInputCols, HasOutputCols):
    """A stage that takes either one column, or several that it treats alike."""

    def _pairs(self, dataset: DataFrame, *kinds: str) -> list[tuple[Input, str]]:
        """Each input, with the name of its output."""
        return [(read_input(dataset, name, *kinds), output) for name, output in self._names()]

    def _names(self) -> list[tuple[str, str]]:
        stage = type(self).__name__
        if self.isSet("inputCol") == self.isSet("inputCols"):
            raise IllegalArgumentException(f"{stage} needs inputCol or inputCols, and not both.")
        single = self.isSet("inputCol")
        if self.isSet("outputCols" if single else "outputCol"):
            raise IllegalArgumentException(
                f"{stage} takes outputCol with inputCol, and outputCols with inputCols."
            )
        names = [self._get("inputCol")] if single else self._get("inputCols")
        outputs = self._each("outputCol", "outputCols", shared=False)
        return list(zip(names, outputs, strict=True))

    def _each(self, one: str, many: str, shared: bool = True) -> list[Any]:
        """A value for each input, from the list `many` or, if it may be `shared`, from `one`."""
        if self.isSet(many) and (self.isSet(one) or not self.isSet("inputCols")):
            raise IllegalArgumentException(f"{many} needs inputCols, and cannot go with {one}.")
        if not self.isSet("inputCols"):
            return [self._get(one)]
        if shared and not self.isSet(many):
            return [self._get(one)] * len(self._get("inputCols"))
        return self._for_inputs(self._get(many), many)

    def _for_inputs(self, values: list[Any], what: str) -> list[Any]:
        count = len(self._get("inputCols")) if self.isSet("inputCols") else 1
        if len(values) != count:
            raise IllegalArgumentException(
                f"{type(self).__name__} has {count} input columns, but {len(values)} {what}."
            )
        return values


class FittedModel(Stage, Model):
    """A model whose learned state is the attributes that `_learned` names."""

    _learned: ClassVar[tuple[str, ...]]

    @classmethod
    def _of(cls, *state: Any) -> Self:
        model = cls()
        vars(model).update(zip(cls._learned, state, strict=True))
        return model

    def __repr__(self) -> str:
        return f"{type(self).__name__}: uid={self.uid}"

    def write(self) -> MLWriter:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> MLReader[Any]:
        return _ModelReader(cls)


class _ModelWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        learned = {name: getattr(self.instance, name) for name in self.instance._learned}
        self.saveMetadata(self.instance, path, extraMetadata={"learned": learned})


class _ModelReader(DefaultParamsReader[Any]):
    def _create(self, cls: Any, metadata: dict[str, Any], path: str) -> Any:
        return cls._of(*(metadata["learned"][name] for name in cls._learned))
