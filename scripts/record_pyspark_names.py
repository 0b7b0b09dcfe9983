"""Rewrites the list of PySpark's public names. Run it with a Python that has the real PySpark."""

import importlib
import inspect
from pathlib import Path

import pyspark

TARGET = Path(__file__).resolve().parents[1] / "python" / "firesteel" / "_pyspark_names.txt"
MODULES = """
    pyspark pyspark.errors pyspark.sql pyspark.sql.types pyspark.sql.functions pyspark.ml
    pyspark.ml.classification pyspark.ml.clustering pyspark.ml.evaluation pyspark.ml.feature
    pyspark.ml.fpm pyspark.ml.functions pyspark.ml.linalg pyspark.ml.recommendation
    pyspark.ml.regression pyspark.ml.stat pyspark.ml.tuning
""".split()
CLASSES = """
    pyspark.SparkContext pyspark.SparkConf pyspark.RDD pyspark.Broadcast pyspark.Accumulator
    pyspark.TaskContext pyspark.SparkFiles pyspark.sql.SparkSession pyspark.sql.SQLContext
    pyspark.sql.Catalog pyspark.sql.DataFrame pyspark.sql.Column pyspark.sql.GroupedData
    pyspark.sql.Window pyspark.sql.WindowSpec pyspark.sql.DataFrameNaFunctions
    pyspark.sql.DataFrameStatFunctions pyspark.sql.DataFrameReader pyspark.sql.DataFrameWriter
    pyspark.sql.DataFrameWriterV2 pyspark.sql.UDFRegistration pyspark.sql.conf.RuntimeConfig
    pyspark.sql.tvf.TableValuedFunction
""".split()


def module_names(name: str) -> list[str]:
    module = importlib.import_module(name)
    defined = [
        key
        for key, value in vars(module).items()
        if (inspect.isfunction(value) or inspect.isclass(value))
        and value.__module__.startswith(name)
    ]
    return getattr(module, "__all__", defined)


def class_names(path: str) -> list[str]:
    module, _, name = path.rpartition(".")
    return dir(getattr(importlib.import_module(module), name))


def main() -> None:
    owners = {name: module_names(name) for name in MODULES}
    owners |= {path: class_names(path) for path in CLASSES}
    lines = [f"# PySpark {pyspark.__version__}: a module or class, then its public names."]
    for owner, names in owners.items():
        lines.append(" ".join([owner, *sorted({n for n in names if not n.startswith("_")})]))
    TARGET.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
