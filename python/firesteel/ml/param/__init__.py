"""Named, documented and checked parameters of transformers and estimators."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from firesteel.ml.param.converters import TypeConverters

__all__ = ["Param", "Params", "TypeConverters"]

T = TypeVar("T")
P = TypeVar("P", bound="Params")
_NO_PARENT = "undefined"


class Identifiable:
    """An object with a unique `uid`."""

    def __init__(self) -> None:
        self.uid = self._randomUID()

    @classmethod
    def _randomUID(cls) -> str:
        return f"{cls.__name__}_{uuid.uuid4().hex[-12:]}"

    def __repr__(self) -> str:
        return self.uid


class Param(Generic[T]):
    """A parameter. Declare it in a class, with `Params._dummy()` as its parent."""

    def __init__(
        self,
        parent: Identifiable,
        name: str,
        doc: str,
        typeConverter: Callable[[Any], T] | None = None,
    ) -> None:
        if not isinstance(parent, Identifiable):
            raise TypeError(f"A Param's parent must be a Params, but is {parent!r}.")
        self.parent = parent.uid
        self.name = str(name)
        self.doc = str(doc)
        self.typeConverter = typeConverter or TypeConverters.identity

    def _copy_new_parent(self, parent: Identifiable) -> Self:
        param = copy.copy(self)
        param.parent = parent.uid
        return param

    def _attach(self, owner: Params) -> None:
        """Gives a new instance its own copy of this parameter."""
        setattr(owner, self.name, self._copy_new_parent(owner))

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"

    def __hash__(self) -> int:
        return hash((self.parent, self.name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Param) and (self.parent, self.name) == (other.parent, other.name)


ParamMap = dict[Param[Any], Any]


class Params(Identifiable):
    """An object with parameters, each of which may have a default and a value that was set."""

    def __init__(self) -> None:
        super().__init__()
        self._paramMap: ParamMap = {}
        self._defaultParamMap: ParamMap = {}
        for name in dir(type(self)):
            if isinstance(param := getattr(type(self), name, None), Param):
                param._attach(self)
                setattr(self, name, getattr(self, param.name))

    if TYPE_CHECKING:
        # Getters and setters are made from the declarations.
        def __getattr__(self, name: str) -> Any: ...

    @staticmethod
    def _dummy() -> Identifiable:
        parent = Identifiable()
        parent.uid = _NO_PARENT
        return parent

    @property
    def params(self) -> list[Param[Any]]:
        """Every parameter, in order of name."""
        found = {value for value in vars(self).values() if isinstance(value, Param)}
        return sorted(found, key=lambda param: param.name)

    def hasParam(self, paramName: str) -> bool:
        """Whether there is a parameter of this name."""
        if not isinstance(paramName, str):
            raise TypeError(f"hasParam takes a name, but got {paramName!r}.")
        return isinstance(vars(self).get(paramName), Param)

    def getParam(self, paramName: str) -> Param[Any]:
        """The parameter of this name."""
        if not self.hasParam(paramName):
            names = ", ".join(param.name for param in self.params)
            raise AttributeError(f"{type(self).__name__} has no {paramName!r}. It has: {names}.")
        return getattr(self, paramName)

    def isSet(self, param: str | Param[Any]) -> bool:
        """Whether a value was set."""
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param[Any]) -> bool:
        """Whether there is a default."""
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param[Any]) -> bool:
        """Whether a value was set or there is a default."""
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: str | Param[Any]) -> Any:
        """The value that was set, else the default, else a `KeyError`."""
        param = self._resolveParam(param)
        return self._paramMap[param] if param in self._paramMap else self._defaultParamMap[param]

    def explainParam(self, param: str | Param[Any]) -> str:
        """A parameter's name, description, default and value."""
        param = self._resolveParam(param)
        maps = {"default": self._defaultParamMap, "current": self._paramMap}
        known = [f"{kind}: {values[param]}" for kind, values in maps.items() if param in values]
        return f"{param.name}: {param.doc} ({', '.join(known) or 'undefined'})"

    def explainParams(self) -> str:
        """A line on each parameter."""
        return "\n".join(map(self.explainParam, self.params))

    def extractParamMap(self, extra: ParamMap | None = None) -> ParamMap:
        """The defaults, overridden by the values that were set, and those by `extra`."""
        return self._defaultParamMap | self._paramMap | (extra or {})

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy with the same uid, and those values of `extra` that are its own."""
        that = copy.copy(self)
        that._paramMap, that._defaultParamMap = {}, {}
        return self._copyValues(that, extra)

    def set(self, param: Param[Any], value: Any) -> None:
        """Sets a value."""
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param[Any]) -> None:
        """Forgets the value that was set, if any."""
        self._paramMap.pop(self._resolveParam(param), None)

    def _resolveParam(self, param: str | Param[Any]) -> Param[Any]:
        if isinstance(param, str):
            return self.getParam(param)
        if not isinstance(param, Param):
            raise TypeError(f"Expected a Param or its name, but got {param!r}.")
        if param.parent != self.uid or not self.hasParam(param.name):
            raise ValueError(f"The parameter {param} does not belong to {self.uid}.")
        return param

    def _converted(self, values: dict[str, Any]) -> ParamMap:
        converted: ParamMap = {}
        for name, value in values.items():
            param = self.getParam(name)
            try:
                converted[param] = None if value is None else param.typeConverter(value)
            except TypeError as error:
                raise TypeError(f'Invalid value for the parameter "{name}": {error}.') from None
        return converted

    def _set(self, **kwargs: Any) -> Self:
        self._paramMap.update(self._converted(kwargs))
        return self

    def _setDefault(self, **kwargs: Any) -> Self:
        self._defaultParamMap.update(self._converted(kwargs))
        return self

    def _copyValues(self, to: P, extra: ParamMap | None = None) -> P:
        """Copies the defaults and values of the parameters that `to` also has."""
        extra = {} if extra is None else extra
        if not isinstance(extra, dict) or not all(isinstance(key, Param) for key in extra):
            raise TypeError(f"Expected a dict whose keys are Params, but got {extra!r}.")
        values = self._paramMap | extra
        for param in self.params:
            if not to.hasParam(param.name):
                continue
            if param in self._defaultParamMap:
                to._defaultParamMap[to.getParam(param.name)] = self._defaultParamMap[param]
            if param in values:
                to._set(**{param.name: values[param]})
        return to

    def _resetUid(self, newUid: str) -> Self:
        self.uid = str(newUid)
        renamed = {param: param._copy_new_parent(self) for param in self.params}
        for name, value in list(vars(self).items()):
            if isinstance(value, Param):
                setattr(self, name, renamed[value])
        self._paramMap = {renamed[p]: value for p, value in self._paramMap.items()}
        self._defaultParamMap = {renamed[p]: value for p, value in self._defaultParamMap.items()}
        return self
