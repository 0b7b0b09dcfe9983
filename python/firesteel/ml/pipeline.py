"""Chains of stages that are fitted, applied and saved as one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Self

from firesteel._paths import local_path
from firesteel.ml.base import Estimator, Model, Transformer
from firesteel.ml.param import ParamMap, Params, TypeConverters
from firesteel.ml.param.setting import Setting
from firesteel.ml.util import (
    DefaultParamsReader,
    DefaultParamsWriter,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


def _stage_path(path: str, position: int) -> str:
    return os.path.join(local_path(path), "stages", str(position))


class _PipelineWriter(MLWriter):
    def __init__(self, instance: Params, stages: list[Any]) -> None:
        self.instance, self.stages = instance, stages

    def saveImpl(self, path: str) -> None:
        count = {"stages": len(self.stages)}
        DefaultParamsWriter.saveMetadata(self.instance, path, extraMetadata=count, paramMap={})
        for position, stage in enumerate(self.stages):
            if not isinstance(stage, MLWritable):
                raise ValueError(
                    f"The stage {stage.uid} cannot be saved. "
                    "Let its class inherit DefaultParamsWritable and DefaultParamsReadable."
                )
            stage.save(_stage_path(path, position))


class _PipelineReader(DefaultParamsReader[Any]):
    def _create(self, cls: Any, metadata: dict[str, Any], path: str) -> Any:
        paths = [_stage_path(path, position) for position in range(metadata["stages"])]
        return cls(stages=list(map(self.loadParamsInstance, paths)))


class Pipeline(Estimator["PipelineModel"], MLReadable["Pipeline"], MLWritable):
    """Stages in order. Fitting fits each estimator to what the stages before it give."""

    stages = Setting("the stages, in order", TypeConverters.toList)

    def __init__(self, *, stages: list[Any] | None = None) -> None:
        super().__init__()
        self.setParams(stages=stages)

    def setParams(self, *, stages: list[Any] | None = None) -> Self:
        """Sets the stages."""
        return self if stages is None else self._set(stages=stages)

    def _stages(self) -> list[Any]:
        if not self.isDefined("stages"):
            raise ValueError("The pipeline has no stages. Pass stages=[...] or call setStages.")
        return self.getStages()

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self._stages()
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise TypeError(f"A stage must be an Estimator or a Transformer, not {stage!r}.")
        fitted: list[Transformer] = []
        applied = 0
        for stage in stages:
            if isinstance(stage, Estimator):
                # Stages after the last estimator are never applied.
                for earlier in fitted[applied:]:
                    dataset = earlier.transform(dataset)
                applied = len(fitted)
                stage = stage.fit(dataset)
            fitted.append(stage)
        return PipelineModel(fitted)

    def copy(self, extra: ParamMap | None = None) -> Self:
        that = super().copy(extra)
        if that.isDefined("stages"):
            that.setStages([stage.copy(extra) for stage in that.getStages()])
        return that

    def write(self) -> MLWriter:
        return _PipelineWriter(self, self._stages())

    @classmethod
    def read(cls) -> MLReader[Any]:
        return _PipelineReader(cls)


class PipelineModel(Model, MLReadable["PipelineModel"], MLWritable):
    """A fitted pipeline: transformers that are applied in order."""

    def __init__(self, stages: list[Transformer]) -> None:
        super().__init__()
        self.stages = stages

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for stage in self.stages:
            dataset = stage.transform(dataset)
        return dataset

    def copy(self, extra: ParamMap | None = None) -> Self:
        that = super().copy(extra)
        that.stages = [stage.copy(extra) for stage in self.stages]
        return that

    def write(self) -> MLWriter:
        return _PipelineWriter(self, self.stages)

    @classmethod
    def read(cls) -> MLReader[Any]:
        return _PipelineReader(cls)
