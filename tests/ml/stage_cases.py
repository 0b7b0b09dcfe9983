"""Stages applied to one awkward table. `stage_cases.json` holds Apache Spark's results.

To record them again, run this file with a Python that has PySpark and Java.
"""

import json
import math
from pathlib import Path

RECORD = Path(__file__).with_suffix(".json")
NAN, INF = math.nan, math.inf


def stage(name, source=None, **params):
    """A stage that reads `source`, a column or a list of them, and writes the column `out`."""
    if source is not None:
        params["inputCols" if isinstance(source, list) else "inputCol"] = source
    if "outputCols" not in params and name not in ("SQLTransformer", "VectorSizeHint"):
        params.setdefault("outputCol", "out")
    return name, params


INDEXED = stage("StringIndexer", "city", outputCol="index")
HOT = stage("OneHotEncoder", "index", outputCol="hot")
JOINED = stage("VectorAssembler", ["x", "index", "hot", "dense"], outputCol="all")
TWO = {"outputCols": ["out", "out2"]}

CASES = {
    "assemble": [INDEXED, HOT, stage("VectorAssembler", ["flag", "n", "index", "hot", "mixed"])],
    "assemble keep": [stage("VectorAssembler", ["x", "gaps"], handleInvalid="keep")],
    "assemble skip": [stage("VectorAssembler", ["gaps", "dense"], handleInvalid="skip")],
    "size hint": [stage("VectorSizeHint", "mixed", size=4), stage("Normalizer", "mixed")],
    "slice": [stage("VectorSlicer", "mixed", indices=[3, 0])],
    "slice names": [INDEXED, HOT, JOINED, stage("VectorSlicer", "all", names=["hot_Oslo", "x"])],
    "interact": [INDEXED, HOT, stage("Interaction", ["index", "x", "hot"])],
    "interact nominal element": [INDEXED, HOT, JOINED, stage("Interaction", ["n", "all"])],
    "variance": [stage("VarianceThresholdSelector", featuresCol="dense")],
    "standard": [stage("StandardScaler", "mixed")],
    "standard centred": [stage("StandardScaler", "dense", withMean=True)],
    "standard centred only": [stage("StandardScaler", "mixed", withMean=True, withStd=False)],
    "min max": [stage("MinMaxScaler", "dense", min=-1.0, max=3.0)],
    "min max sparse": [stage("MinMaxScaler", "mixed")],
    "max abs": [stage("MaxAbsScaler", "mixed")],
    "robust": [stage("RobustScaler", "dense", withCentering=True)],
    "robust sparse": [stage("RobustScaler", "mixed", lower=0.1, upper=0.9)],
    "norm 1": [stage("Normalizer", "mixed", p=1.0)],
    "norm 3": [stage("Normalizer", "dense", p=3.0)],
    "norm infinite": [stage("Normalizer", "mixed", p=INF)],
    "weights": [stage("ElementwiseProduct", "mixed", scalingVec=[2.0, 0.0, -1.0, 0.5])],
    "polynomial": [stage("PolynomialExpansion", "dense", degree=3)],
    "polynomial sparse": [stage("PolynomialExpansion", "mixed")],
    "cosine": [stage("DCT", "mixed")],
    "cosine inverse": [stage("DCT", "dense", inverse=True)],
    "binarize": [stage("Binarizer", ["x", "mixed"], thresholds=[1.0, 0.5], **TWO)],
    "buckets": [stage("Bucketizer", "gaps", splits=[-INF, 1e-4, 2.0, 4e7], handleInvalid="keep")],
    "buckets skip": [stage("Bucketizer", "gaps", splits=[-3.0, 2.0, 7.0], handleInvalid="skip")],
    "quantiles": [stage("QuantileDiscretizer", ["x", "n"], numBucketsArray=[3, 4], **TWO)],
    "impute mean": [stage("Imputer", "gaps")],
    "impute median": [stage("Imputer", "gaps", strategy="median")],
    "impute mode": [stage("Imputer", ["n", "x"], strategy="mode", missingValue=0.0, **TWO)],
    "impute integers": [stage("Imputer", "n", missingValue=2.0)],
    "index": [stage("StringIndexer", ["city", "n"], **TWO)],
    "index rarest": [stage("StringIndexer", "city", stringOrderType="frequencyAsc")],
    "index backwards": [stage("StringIndexer", "city", stringOrderType="alphabetDesc")],
    "index keep": [stage("StringIndexer", "gaps", handleInvalid="keep")],
    "index skip": [stage("StringIndexer", "gaps", handleInvalid="skip")],
    "labels": [INDEXED, stage("IndexToString", "index")],
    "one hot": [stage("OneHotEncoder", "n")],
    "one hot whole": [INDEXED, stage("OneHotEncoder", "index", dropLast=False)],
    "one hot keep": [stage("OneHotEncoder", "n", dropLast=False, handleInvalid="keep")],
    "vector index": [stage("VectorIndexer", "mixed", maxCategories=3)],
    "vector index keep": [stage("VectorIndexer", "dense", maxCategories=4, handleInvalid="keep")],
    "tokens": [stage("Tokenizer", "text")],
    "regex gaps": [stage("RegexTokenizer", "text", pattern="[ ,]", minTokenLength=0)],
    "regex words": [stage("RegexTokenizer", "text", pattern=r"\w+", gaps=False, toLowercase=False)],
    "regex long": [stage("RegexTokenizer", "text", minTokenLength=4)],
    "stop words": [stage("StopWordsRemover", "words")],
    "stop words exact": [stage("StopWordsRemover", "words", stopWords=["The"], caseSensitive=True)],
    "ngrams": [stage("NGram", "words", n=3)],
    "hashing": [stage("HashingTF", "words", numFeatures=37)],
    "hashing binary": [stage("HashingTF", "words", numFeatures=4, binary=True)],
    "hashing numbers": [stage("HashingTF", "codes", numFeatures=37)],
    "hash columns": [stage("FeatureHasher", ["x", "flag", "city", "n"], categoricalCols=["n"])],
    "counts": [stage("CountVectorizer", "words", vocabSize=3)],
    "counts by documents": [stage("CountVectorizer", "words", minDF=0.3, maxDF=3.0, binary=True)],
    "counts at least twice": [stage("CountVectorizer", "words", vocabSize=3, minTF=2.0)],
    "counts by share": [stage("CountVectorizer", "words", vocabSize=3, minTF=0.4)],
    "idf": [stage("HashingTF", "words", numFeatures=7, outputCol="tf"), stage("IDF", "tf")],
    "idf rare": [stage("IDF", "mixed", minDocFreq=2)],
    "sql": [stage("SQLTransformer", statement="SELECT id, '{' || city AS out FROM __THIS__")],
}


def table(spark):
    from pyspark.ml.linalg import Vectors

    dense, sparse = Vectors.dense, Vectors.sparse
    columns = {
        "id int": range(6),
        "x double": [0.5, -1.25, 3.0, 0.0, 3.0, 10.5],
        "n int": [2, 0, 1, 2, 4, 1],
        "flag boolean": [True, False, False, True, False, False],
        "gaps double": [1.0, None, NAN, 7.0, -2.5, 2.0],
        "city string": ["Oslo", "Århus", "Oslo", "Bern", "Århus", "Oslo"],
        "text string": ["The cat,  sat ", "", " ", " Émile\tsaw IT", "one,,two,,", "x"],
        "words array<string>": [
            ["the", "cat", "the", "cat", "the"],
            [],
            ["The", "naïve", "cat", "the"],
            ["the", "dog", "dog"],
            ["cat"],
            ["the", "dog"],
        ],
        "codes array<int>": [[1, 2, 1], [], [-7], [0], [5, 6], [2]],
    }
    vectors = [
        (dense(1, 5, -2), sparse(4, {0: 1, 3: -4})),
        (dense(2, 5, 0), dense(0, 2, 0, 1)),
        (dense(4, 5, 0), sparse(4, {})),
        (dense(-3, 5, 7), sparse(4, {1: 0.25})),
        (dense(0, 5, 7), dense(3, 0, 0, 8)),
        (dense(9, 5, 1.5), sparse(4, {0: 1, 1: 2})),
    ]
    plain = spark.createDataFrame(list(zip(*columns.values(), strict=True)), ", ".join(columns))
    rest = [(index, *pair) for index, pair in enumerate(vectors)]
    return plain.join(spark.createDataFrame(rest, ["id", "dense", "mixed"]), "id").orderBy("id")


def pipeline(name):
    from pyspark.ml import Pipeline, feature

    return Pipeline(stages=[getattr(feature, kind)(**params) for kind, params in CASES[name]])


def described(value):
    if hasattr(value, "toArray"):
        pairs = zip(getattr(value, "indices", range(len(value))), value.values, strict=True)
        entries = " ".join(f"{i}:{described(float(v))}" for i, v in pairs if v != 0)
        return f"{type(value).__name__} {len(value)} {entries}".rstrip()
    return str(round(value, 9) + 0.0) if isinstance(value, float) else repr(value)


def outcome(result):
    """The types, metadata and values of the output columns."""
    outputs = result.orderBy("id").select(*(c for c in result.columns if c.startswith("out")))
    return {
        "types": [kind for _, kind in outputs.dtypes],
        "metadata": [field.metadata for field in outputs.schema.fields],
        "rows": [" | ".join(map(described, row)) for row in outputs.collect()],
    }


def record():
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.sql.shuffle.partitions", "1").getOrCreate()
    rows = table(spark).cache()
    results = {name: outcome(pipeline(name).fit(rows).transform(rows)) for name in CASES}
    lines = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    spark.stop()


if __name__ == "__main__":
    record()
