"""Saving and loading stages."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from firesteel._missing import missing_attribute
from firesteel._paths import local_path
from firesteel.ml import _format
from firesteel.ml.param import Identifiable as Identifiable
from firesteel.ml.param import Params

T = TypeVar("T")


class BaseReadWrite:
    """Gives readers and writers a session, for stages that keep a DataFrame."""

    _session: Any = None

    def session(self, sparkSession: Any) -> Self:
        """Chooses the session."""
        self._session = sparkSession
        return self

    @property
    def sparkSession(self) -> Any:
        from firesteel.sql import SparkSession

        return self._session or SparkSession.builder.getOrCreate()

    @property
    def sc(self) -> Any:
        return self.sparkSession.sparkContext


class MLWriter(BaseReadWrite):
    """Saves a stage, all or nothing. A subclass defines `saveImpl`."""

    shouldOverwrite = False

    def overwrite(self) -> Self:
        """Lets `save` replace what is at the path."""
        self.shouldOverwrite = True
        return self

    def saveImpl(self, path: str) -> None:
        """Writes the stage to a folder that does not exist yet."""
        raise NotImplementedError(f"{type(self).__name__} must define saveImpl.")

    def save(self, path: str) -> None:
        """Saves the stage in a folder."""
        if not str(path):
            raise ValueError("The path to save to is empty.")
        target = Path(local_path(path)).resolve()
        if target.exists() and not self.shouldOverwrite:
            raise FileExistsError(f"{path} already exists. Use write().overwrite().save(path).")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".saving-", dir=target.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            self.saveImpl(str(new))
            try:
                if target.exists():
                    os.rename(target, old)
                os.rename(new, target)
            except BaseException:
                if old.exists() and not target.exists():
                    os.rename(old, target)
                raise


class MLReader(BaseReadWrite, Generic[T]):
    """Loads a stage. A subclass defines `load`."""

    def load(self, path: str) -> T:
        raise NotImplementedError(f"{type(self).__name__} must define load.")


class MLWritable:
    """A stage that can be saved. A subclass defines `write`."""

    def write(self) -> MLWriter:
        """A writer for this stage."""
        raise NotImplementedError(f"{type(self).__name__} must define write.")

    def save(self, path: str) -> None:
        """Saves the stage in a new folder."""
        self.write().save(path)


class MLReadable(Generic[T]):
    """A stage that can be loaded. A subclass defines `read`."""

    @classmethod
    def read(cls) -> MLReader[Any]:
        """A reader for this class."""
        raise NotImplementedError(f"{cls.__name__} must define read.")

    @classmethod
    def load(cls, path: str) -> Self:
        """Loads a saved stage of this class."""
        return cls.read().load(path)


class DefaultParamsWriter(MLWriter):
    """Saves a stage's class, uid and parameters."""

    def __init__(self, instance: Params) -> None:
        self.instance = instance

    def saveImpl(self, path: str) -> None:
        self.saveMetadata(self.instance, path)

    @staticmethod
    def saveMetadata(
        instance: Params,
        path: str,
        sc: Any = None,
        extraMetadata: dict[str, Any] | None = None,
        paramMap: dict[str, Any] | None = None,
    ) -> None:
        """Writes the parameters, or `paramMap` in their place, and `extraMetadata`."""
        if paramMap is None:
            paramMap = {param.name: value for param, value in instance._paramMap.items()}
        content = {
            "class": _format.class_name(type(instance)),
            "uid": instance.uid,
            "paramMap": paramMap,
            "defaultParamMap": {p.name: value for p, value in instance._defaultParamMap.items()},
        }
        _format.write(path, content | (extraMetadata or {}))


class DefaultParamsReader(MLReader[T]):
    """Loads what `DefaultParamsWriter` saved."""

    def __init__(self, cls: type[T]) -> None:
        self.cls = cls

    def load(self, path: str) -> T:
        metadata = self.loadMetadata(path)
        same = metadata["class"] == _format.class_name(self.cls)
        saved = self.cls if same else _format.find_class(metadata["class"])
        if not issubclass(saved, self.cls):
            name = saved.__name__
            raise TypeError(f"{path} holds a {name}, not a {self.cls.__name__}. Use {name}.load.")
        instance: Any = self._create(saved, metadata, path)
        instance._resetUid(metadata["uid"])
        self.getAndSetParams(instance, metadata)
        return instance

    def _create(self, cls: Any, metadata: dict[str, Any], path: str) -> T:
        return cls()

    @staticmethod
    def loadMetadata(path: str, sc: Any = None, expectedClassName: str = "") -> dict[str, Any]:
        """Reads what `saveMetadata` wrote."""
        metadata = _format.read(path)
        if expectedClassName and metadata["class"] != expectedClassName:
            raise TypeError(f"{path} holds a {metadata['class']}, not a {expectedClassName}.")
        return metadata

    @staticmethod
    def getAndSetParams(
        instance: Params, metadata: dict[str, Any], skipParams: list[str] | None = None
    ) -> None:
        """Gives a stage the saved defaults and values."""
        values = metadata["paramMap"].items()
        instance._setDefault(**metadata["defaultParamMap"])
        instance._set(**{name: value for name, value in values if name not in (skipParams or ())})

    @staticmethod
    def loadParamsInstance(path: str, sc: Any = None) -> Any:
        """Loads a saved stage of any class."""
        saved = _format.find_class(_format.read(path)["class"])
        if not issubclass(saved, MLReadable):
            raise TypeError(f"To be loaded, {saved.__name__} must inherit DefaultParamsReadable.")
        return saved.load(path)


class DefaultParamsWritable(MLWritable):
    """Inherit this to save a stage that is nothing but its parameters."""

    def write(self) -> MLWriter:
        if not isinstance(self, Params):
            raise TypeError(f"To be saved, {type(self).__name__} must inherit Params.")
        return DefaultParamsWriter(self)


class DefaultParamsReadable(MLReadable[T]):
    """Inherit this to load such a stage. Its constructor must need no arguments."""

    @classmethod
    def read(cls) -> MLReader[Any]:
        return DefaultParamsReader(cls)


if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing_attribute("pyspark.ml.util", name)
