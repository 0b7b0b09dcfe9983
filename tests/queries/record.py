"""Records Apache Spark's answers to generated queries. Needs PySpark and Java.

python -m tests.queries.record FILE [--count 5000] [--seed 0] [--again]
"""

import argparse
import json
import logging
from pathlib import Path

from .check import load
from .generate import generate
from .outcome import outcome_of
from .tables import create_tables

# The tables are tiny, so compiling and scheduling are all the cost there is.
_SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m"
    " -XX:+UseSerialGC",
}


def main():
    from pyspark.sql import SparkSession

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--again", action="store_true", help="record the file's own queries")
    args = parser.parse_args()
    generated = (generate(number, args.seed) for number in range(args.count))
    queries = load(args.file) if args.again else generated

    spark = SparkSession.builder.master("local[1]").config(map=_SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    logging.disable()
    create_tables(spark)
    with args.file.open("w", encoding="utf-8") as file:
        for query in queries:
            query["expected"] = outcome_of(spark, query)
            query["expected"].pop("message", None)
            print(
                json.dumps(query, ensure_ascii=False, separators=(",", ":")), file=file, flush=True
            )
    spark.stop()


if __name__ == "__main__":
    main()
