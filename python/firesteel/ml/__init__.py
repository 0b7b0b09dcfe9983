"""Feature preparation: vectors, transformers, estimators and pipelines."""

from typing import TYPE_CHECKING

from firesteel._missing import missing_attribute
from firesteel.ml.base import Estimator, Model, Transformer, UnaryTransformer
from firesteel.ml.pipeline import Pipeline, PipelineModel

__all__ = ["Estimator", "Model", "Pipeline", "PipelineModel", "Transformer", "UnaryTransformer"]


if not TYPE_CHECKING:

    def __getattr__(name):
        if name in ("feature", "functions", "linalg", "stat"):
            from importlib import import_module

            return import_module(f"{__name__}.{name}")
        raise missing_attribute("pyspark.ml", name)
