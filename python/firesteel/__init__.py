"""Runs PySpark programs on a Rust core, with no JVM.

The modules mirror PySpark's. Call `as_pyspark()` to make `import pyspark` give this package.
"""

from __future__ import annotations

from importlib import import_module as _import_module

TYPE_CHECKING = False  # importing `typing` would double the time that this module takes
if TYPE_CHECKING:
    from firesteel import errors as errors
    from firesteel import ignite as ignite
    from firesteel import ml as ml
    from firesteel import sim as sim
    from firesteel import sql as sql
    from firesteel import tables as tables
    from firesteel import torch as torch
    from firesteel._alias import as_pyspark
    from firesteel.accumulators import Accumulator, AccumulatorParam
    from firesteel.broadcast import Broadcast
    from firesteel.conf import SparkConf
    from firesteel.context import SparkContext
    from firesteel.files import SparkFiles
    from firesteel.rdd import RDD, RDDBarrier
    from firesteel.serializers import CPickleSerializer, MarshalSerializer
    from firesteel.sql import HiveContext as HiveContext
    from firesteel.sql import Row as Row
    from firesteel.sql import SQLContext as SQLContext
    from firesteel.storagelevel import StorageLevel
    from firesteel.taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext
    from firesteel.util import InheritableThread, inheritable_thread_target, keyword_only, since

__version__ = "0.2.0"

__all__ = [
    "RDD",
    "Accumulator",
    "AccumulatorParam",
    "BarrierTaskContext",
    "BarrierTaskInfo",
    "Broadcast",
    "CPickleSerializer",
    "InheritableThread",
    "MarshalSerializer",
    "RDDBarrier",
    "SparkConf",
    "SparkContext",
    "SparkFiles",
    "StorageLevel",
    "TaskContext",
    "as_pyspark",
    "inheritable_thread_target",
    "keyword_only",
    "since",
]

# Each name loads on first use, so that the command line and the workers start quickly.
_NAMES_BY_MODULE = {
    "_alias": ["as_pyspark"],
    "accumulators": ["Accumulator", "AccumulatorParam"],
    "broadcast": ["Broadcast"],
    "conf": ["SparkConf"],
    "context": ["SparkContext"],
    "files": ["SparkFiles"],
    "rdd": ["RDD", "RDDBarrier"],
    "serializers": ["CPickleSerializer", "MarshalSerializer"],
    "sql": ["Row", "SQLContext", "HiveContext"],
    "storagelevel": ["StorageLevel"],
    "taskcontext": ["BarrierTaskContext", "BarrierTaskInfo", "TaskContext"],
    "util": ["InheritableThread", "inheritable_thread_target", "keyword_only", "since"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
_SUBMODULES = {*_NAMES_BY_MODULE, "errors", "ml", "resultiterable", "statcounter"}
_SUBMODULES |= {"ignite", "sim", "tables", "torch"}  # those that PySpark lacks


if not TYPE_CHECKING:  # or a checker would accept every misspelt name

    def __getattr__(name):
        if name in _HOMES:
            value = globals()[name] = getattr(_import_module(f"firesteel.{_HOMES[name]}"), name)
            return value
        if name in _SUBMODULES:
            return _import_module(f"firesteel.{name}")
        if name.startswith("_"):
            raise AttributeError(f"module 'firesteel' has no attribute {name!r}")
        raise _import_module("firesteel._missing").missing_attribute("pyspark", name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
