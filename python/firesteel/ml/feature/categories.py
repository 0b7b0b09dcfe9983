"""Stages that number categories, and encode those numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from firesteel.errors import IllegalArgumentException
from firesteel.ml import _attributes
from firesteel.ml._columns import (
    NUMBER,
    TEXT,
    VECTOR,
    Input,
    append,
    double_rows,
    elements,
    fail,
    read_input,
    tally,
    texts,
)
from firesteel.ml.base import Estimator, Transformer
from firesteel.ml.feature._stage import FittedModel, ManyColumns, OneColumn
from firesteel.ml.functions import array_to_vector, vector_to_array
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, at_least, choice
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_UNSEEN = "__unknown"
_MAX_INT = 2**31 - 1


class _StringIndexerParams(ManyColumns):
    handleInvalid = choice("what to do with null or an unseen label", "error", "skip", "keep")
    stringOrderType = choice(
        "the order of the labels", "frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"
    )


class StringIndexerModel(_StringIndexerParams, FittedModel):
    """Holds the labels of each column, in `labelsArray`."""

    _learned = ("labelsArray",)
    labelsArray: list[list[str]]

    @property
    def labels(self) -> list[str]:
        """The labels of the only column, in the order of their numbers."""
        if len(self.labelsArray) != 1:
            raise IllegalArgumentException("This model has several columns. Use labelsArray.")
        return self.labelsArray[0]

    @classmethod
    def from_labels(
        cls,
        labels: list[str],
        inputCol: str,
        outputCol: str | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        """A model of one column whose labels are known."""
        model = cls._of([To.toListString(labels)])
        return model.setParams(inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid)

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: list[list[str]],
        inputCols: list[str],
        outputCols: list[str] | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        """A model of several columns whose labels are known."""
        return cls._of(list(map(To.toListString, arrayOfLabels))).setParams(
            inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        handling = self._get("handleInvalid")
        pairs = self._names()
        all_labels = self._for_inputs(self.labelsArray, "lists of labels")
        for (name, output), labels in zip(pairs, all_labels, strict=True):
            if not _has_column(dataset, name):
                # Rows to predict have no label column, yet go through the same pipeline.
                continue
            source = read_input(dataset, name, TEXT, NUMBER)
            found = call("label_index", source.column.cast("string"), texts(labels))
            index = F.coalesce(found, F.lit(len(labels))).cast("double")
            if handling == "skip":
                dataset = dataset.where(found.isNotNull())
            elif handling == "error":
                problem = fail(
                    "Unseen label ",
                    source.column,
                    f' in the column {source.name}. Set handleInvalid to "skip" or "keep".',
                )
                index = F.when(found.isNull(), problem).otherwise(index)
            names = [*labels, _UNSEEN] if handling == "keep" else labels
            dataset = append(dataset, output, index, _attributes.nominal(names, name=output))
        return dataset


def _has_column(dataset: DataFrame, name: str) -> bool:
    """Whether the name could be a column or a field of one."""
    columns = {column.lower() for column in dataset.columns}
    name = name.lower().replace("`", "")
    return name in columns or name.partition(".")[0] in columns


class StringIndexer(_StringIndexerParams, Estimator[StringIndexerModel]):
    """Numbers the distinct values of a column, by default from the commonest down."""

    def _fit(self, dataset: DataFrame) -> StringIndexerModel:
        inputs = [source for source, _ in self._pairs(dataset, TEXT, NUMBER)]
        labels = [F.when(~source.is_missing, source.column.cast("string")) for source in inputs]
        cells = dataset.select(F.posexplode(F.array(*labels)).alias("input", "label"))
        counted = cells.where(F.col("label").isNotNull()).groupBy("input", "label").count()
        order = {
            "frequencyDesc": [F.desc("count"), F.asc("label")],
            "frequencyAsc": [F.asc("count"), F.asc("label")],
            "alphabetDesc": [F.desc("label")],
            "alphabetAsc": [F.asc("label")],
        }[self._get("stringOrderType")]
        found: list[list[str]] = [[] for _ in inputs]
        for position, label, _ in counted.orderBy(*order).collect():
            found[position].append(label)
        return self._pass_on(StringIndexerModel._of(found))


class IndexToString(OneColumn, Transformer):
    """Turns the numbers that a `StringIndexer` gave back into labels."""

    labels = Setting("the labels, if not those in the column's metadata", To.toListString)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source = self._input(dataset, NUMBER)
        labels = self.getLabels() if self.isSet("labels") else None
        labels = labels or source.attribute.get("vals")
        if not labels:
            raise IllegalArgumentException(
                f"{source.name} has no labels in its metadata. Set them."
            )
        index = source.double
        known = index.isNull() | ((index >= 0) & (index < len(labels)))
        problem = fail("No label has the index ", index, f", found in {source.name}.")
        label = F.when(known, texts(labels)[index.cast("int")]).otherwise(problem)
        return self._output(dataset, label)


class _OneHotParams(ManyColumns):
    handleInvalid = choice("what to do with an unseen category", "error", "keep")
    dropLast = Setting("whether the last category becomes all zeros", To.toBoolean, True)


def _category_names(source: Input) -> list[str] | None:
    if source.attribute.get("type") == "binary":
        return source.attribute.get("vals", ["0", "1"])
    return _attributes.categories(source.attribute)


class OneHotEncoderModel(_OneHotParams, FittedModel):
    """Holds the number of categories of each column, in `categorySizes`."""

    _learned = ("categorySizes",)
    categorySizes: list[int]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        keep = self._get("handleInvalid") == "keep"
        pairs = self._pairs(dataset, NUMBER)
        sizes = self._for_inputs(self.categorySizes, "fitted columns")
        for (source, output), size in zip(pairs, sizes, strict=True):
            names = _category_names(source) or [str(index) for index in range(size)]
            if len(names) != size:
                raise IllegalArgumentException(
                    f"{source.name} has {len(names)} categories, but had {size} when fitted."
                )
            if keep:
                names = [*names, "invalidValues"]
            if self._get("dropLast"):
                names = names[:-1]
            value = source.double
            problem = fail(
                "Unseen category ", value, f' in {source.name}. Set handleInvalid to "keep".'
            )
            seen = F.when((value >= 0) & (value < size), value.cast("int"))
            index = seen.otherwise(size if keep else problem)
            vector = tally(len(names), F.array(F.when(index < len(names), index)))
            attribute = _attributes.group([{"type": "binary", "name": name} for name in names])
            dataset = append(dataset, output, vector, attribute)
        return dataset


class OneHotEncoder(_OneHotParams, Estimator[OneHotEncoderModel]):
    """Turns a category's number into a sparse vector with a 1 at that position."""

    def _fit(self, dataset: DataFrame) -> OneHotEncoderModel:
        inputs = [source for source, _ in self._pairs(dataset, NUMBER)]
        sizes = {source: len(_category_names(source) or ()) for source in inputs}
        if unknown := [source for source, size in sizes.items() if not size]:
            greatest = dataset.select(*(F.max(_checked_index(s)) for s in unknown)).collect()[0]
            if greatest[0] is None:
                raise IllegalArgumentException("OneHotEncoder has no rows to learn from.")
            sizes |= {s: int(index) + 1 for s, index in zip(unknown, greatest, strict=True)}
        return self._pass_on(OneHotEncoderModel._of(list(sizes.values())))


def _checked_index(source: Input) -> Column:
    value = source.double
    valid = (value >= 0) & (value < _MAX_INT) & (value == F.rint(value))
    problem = fail(f"OneHotEncoder needs whole numbers from 0 in {source.name}, not ", value, ".")
    return F.when(valid, value).otherwise(problem)


class _VectorIndexerParams(OneColumn):
    handleInvalid = choice("what to do with an unseen category", "error", "skip", "keep")
    maxCategories = Setting("the most values of a categorical feature", To.toInt, 20, at_least(2))


class VectorIndexerModel(_VectorIndexerParams, FittedModel):
    """Holds `numFeatures`, and in `categoryMaps` each categorical feature's numbering."""

    _learned = ("numFeatures", "categoryMaps")
    numFeatures: int
    categoryMaps: dict[int, dict[float, int]]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        source, handling = self._input(dataset, VECTOR), self._get("handleInvalid")
        values = [list(self.categoryMaps.get(index, ())) for index in range(self.numFeatures)]
        size = call("vector_size", source.column)
        problem = fail(f"{source.name} must have {self.numFeatures} features, not ", size, ".")
        array = F.when(size != self.numFeatures, problem).otherwise(vector_to_array(source.column))

        def is_unseen(value: Column, known: Column) -> Column:
            return (F.size(known) > 0) & ~F.array_contains(known, value)

        def numbered(value: Column, known: Column) -> Column:
            unseen = fail(
                "Unseen category ",
                value,
                f' in {source.name}. Set handleInvalid to "skip" or "keep".',
            )
            return (
                F.when(F.size(known) == 0, value)
                .when(is_unseen(value, known), F.size(known) if handling == "keep" else unseen)
                .otherwise(call("array_position", known, value) - 1)
            )

        if handling == "skip":
            flags = F.zip_with(array, double_rows(values), is_unseen)
            dataset = dataset.where(~F.array_contains(flags, True))
        indexed = F.zip_with(array, double_rows(values), numbered)
        nonzeros = F.transform(indexed, lambda value, index: F.when(value != 0, index))
        was_sparse = call("unwrap_udt", source.column)["type"] == 0
        sparse = tally(self.numFeatures, nonzeros, indexed)
        vector = F.when(was_sparse, sparse).otherwise(array_to_vector(indexed))
        return self._output(dataset, vector, self._metadata(source))

    def _metadata(self, source: Input) -> _attributes.Attribute:
        members = _attributes.members(source.attribute, self.numFeatures)
        unseen = [_UNSEEN] if self._get("handleInvalid") == "keep" else []
        for index, numbering in self.categoryMaps.items():
            names = [*map(_attributes.number_name, sorted(numbering)), *unseen]
            if len(names) == 2 and not unseen:
                attribute = {"type": "binary", "vals": names}
            else:
                attribute = _attributes.nominal(names, ord=False)
            members[index] = attribute | {k: v for k, v in members[index].items() if k == "name"}
        return _attributes.group(members)


class VectorIndexer(_VectorIndexerParams, Estimator[VectorIndexerModel]):
    """Finds the features that have few distinct values, and numbers those values from 0."""

    def _fit(self, dataset: DataFrame) -> VectorIndexerModel:
        source = self._input(dataset, VECTOR)
        size = source.size(dataset)
        distinct = elements(dataset, source.column).distinct()
        counts = distinct.groupBy("feature").count()
        few = counts.where(F.col("count") <= self._get("maxCategories"))
        # Zero comes first, so that sparse vectors stay sparse.
        rows = distinct.join(few, "feature", "left_semi")
        maps: dict[int, dict[float, int]] = {}
        for feature, value in rows.orderBy("feature", F.col("value") != 0, "value").collect():
            numbering = maps.setdefault(feature, {})
            numbering[value] = len(numbering)
        return self._pass_on(VectorIndexerModel._of(size, maps))
