"""Reading and writing files and tables. The core checks the options of each format."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from firesteel._core import Expr, Frame
from firesteel._missing import NamesWhatIsMissing, unsupported
from firesteel.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkTypeError,
    PySparkValueError,
)
from firesteel.sql import types as T
from firesteel.sql.catalog import inserts, tables
from firesteel.sql.catalog.metastore import Relation, TableDefinition
from firesteel.sql.catalog.names import file_format, show_name, split_name
from firesteel.sql.column import Column, to_expr
from firesteel.sql.conversion import literal, to_table
from firesteel.sql.utils import data_path, expect_type, to_str

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.session import SparkSession

Option = bool | float | int | str | None
Path = str | os.PathLike[str]
Names = str | Sequence[str]

_MODES = {
    "append": "append",
    "overwrite": "overwrite",
    "ignore": "ignore",
    "error": "error",
    "errorifexists": "error",
    "default": "error",
}
_LINES = T.StructType().add("value", T.StringType())


class _Options(NamesWhatIsMissing):
    """A format and its options, whose names match in any case."""

    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._format: str | None = None
        self._options: dict[str, str] = {}

    def option(self, key: str, value: Option) -> Self:
        """Sets one option. `None` gives it its default."""
        expect_type("key", key, str)
        self._options = {k: v for k, v in self._options.items() if k.lower() != key.lower()}
        if (text := to_str(value)) is not None:
            self._options[key] = text
        return self

    def options(self, **options: Option) -> Self:
        """Sets several options."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def _given(self, arguments: dict[str, Any]) -> Self:
        """Sets the options among a method's arguments that the caller did not leave out."""
        for key, value in arguments.items():
            if value is not None and key not in ("self", "path", "paths", "schema"):
                self.option(key, value)
        return self

    def _source(self) -> str:
        return file_format(self._format or self._session.conf.get("spark.sql.sources.default"))

    def _path_and_options(self, given: bool) -> tuple[str, dict[str, str]]:
        path, options = tables.split_path(self._options, data_path)
        if path and given:
            raise AnalysisException("Give the path as an argument or as an option, not as both.")
        return path, options


class DataFrameReader(_Options):
    """Reads files and tables, as `spark.read`. A path is a file, a folder or a glob."""

    def __init__(self, spark: "SparkSession") -> None:
        super().__init__(spark)
        self._schema: T.StructType | None = None

    def format(self, source: str) -> Self:
        """Chooses csv, json, parquet or text."""
        expect_type("source", source, str)
        self._format = source
        return self

    def schema(self, schema: T.StructType | str) -> Self:
        """Gives the columns, so that they need not be inferred."""
        expect_type("schema", schema, T.StructType, str)
        self._schema = T.parse_schema(schema)
        return self

    def load(
        self,
        path: Path | Sequence[Path] | None = None,
        format: str | None = None,
        schema: T.StructType | str | None = None,
        **options: Option,
    ) -> "DataFrame":
        """Reads one or more paths in the chosen format, by default Parquet."""
        from firesteel.sql.dataframe import DataFrame

        if format is not None:
            self.format(format)
        if schema is not None:
            self.schema(schema)
        source, core = self._given(options)._source(), self._session._core
        option, settings = self._path_and_options(path is not None)
        columns = None if self._schema is None else self._schema.json()
        if (lines := _lines(path) if source in ("csv", "json") else None) is not None:
            return DataFrame(core.parse_lines(source, lines, columns, settings), self._session)
        paths = [path or option] if not isinstance(path, (list, tuple)) else path
        if path is None and not option:
            raise IllegalArgumentException("load needs a path.")
        frame = core.read(source, [data_path(item) for item in paths], columns, settings)
        return DataFrame(frame, self._session)

    def table(self, tableName: str) -> "DataFrame":
        """Reads a table or view."""
        if self._schema is not None:
            raise AnalysisException("A table has its own schema; don't give one to read it.")
        return self._session.table(tableName)

    def parquet(self, *paths: Path, **options: Option) -> "DataFrame":
        """Reads Parquet files."""
        return self._given(options).load(paths, "parquet")

    def text(
        self,
        paths: Path | Sequence[Path],
        wholetext: bool | None = None,
        lineSep: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
    ) -> "DataFrame":
        """Reads a row for each line, or with `wholetext` for each file, into the column `value`."""
        return self._given(locals()).load(paths, "text")

    def csv(
        self,
        path: Any,
        schema: T.StructType | str | None = None,
        sep: Option = None,
        encoding: Option = None,
        quote: Option = None,
        escape: Option = None,
        comment: Option = None,
        header: Option = None,
        inferSchema: Option = None,
        ignoreLeadingWhiteSpace: Option = None,
        ignoreTrailingWhiteSpace: Option = None,
        nullValue: Option = None,
        nanValue: Option = None,
        positiveInf: Option = None,
        negativeInf: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        maxColumns: Option = None,
        maxCharsPerColumn: Option = None,
        maxMalformedLogPerPartition: Option = None,
        mode: Option = None,
        columnNameOfCorruptRecord: Option = None,
        multiLine: Option = None,
        charToEscapeQuoteEscaping: Option = None,
        samplingRatio: Option = None,
        enforceSchema: Option = None,
        emptyValue: Option = None,
        locale: Option = None,
        lineSep: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
        unescapedQuoteHandling: Option = None,
    ) -> "DataFrame":
        """Reads CSV from paths, or from the lines in an RDD or DataFrame."""
        return self._given(locals()).load(path, "csv", schema)

    def json(
        self,
        path: Any,
        schema: T.StructType | str | None = None,
        primitivesAsString: Option = None,
        prefersDecimal: Option = None,
        allowComments: Option = None,
        allowUnquotedFieldNames: Option = None,
        allowSingleQuotes: Option = None,
        allowNumericLeadingZero: Option = None,
        allowBackslashEscapingAnyCharacter: Option = None,
        mode: Option = None,
        columnNameOfCorruptRecord: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        multiLine: Option = None,
        allowUnquotedControlChars: Option = None,
        lineSep: Option = None,
        samplingRatio: Option = None,
        dropFieldIfAllNull: Option = None,
        encoding: Option = None,
        locale: Option = None,
        pathGlobFilter: Option = None,
        recursiveFileLookup: Option = None,
        modifiedBefore: Option = None,
        modifiedAfter: Option = None,
        allowNonNumericNumbers: Option = None,
    ) -> "DataFrame":
        """Reads JSON, an object a line unless `multiLine`, from paths, an RDD or a DataFrame."""
        return self._given(locals()).load(path, "json", schema)


def _lines(source: Any) -> Frame | None:
    """The text in an RDD or a DataFrame; `None` for anything else."""
    from firesteel.sql.dataframe import DataFrame

    if isinstance(source, DataFrame):
        if [field.dataType for field in source.schema] != [T.StringType()]:
            raise PySparkTypeError(
                f"Lines must be one column of text, not {source.schema.simpleString()}.",
                "INVALID_TYPE",
            )
        return source._frame
    if hasattr(source, "_to_frame"):
        return source._to_frame(_LINES.json(), _table_of_lines)
    return None


def _table_of_lines(lines: list[Any]) -> Any:
    texts = [line.decode() if isinstance(line, bytes) else str(line) for line in lines]
    return to_table(zip(texts, strict=True), _LINES)


def _names(columns: Sequence[Names]) -> list[str]:
    """Names that were given one by one, or as one list."""
    names: Any = columns[0] if len(columns) == 1 and not isinstance(columns[0], str) else columns
    expect_type("cols", names, list, tuple)
    for name in names:
        expect_type("cols", name, str)
    return list(names)


class _Writer(_Options):
    def __init__(self, df: "DataFrame") -> None:
        super().__init__(df.sparkSession)
        self._rows = df._frame
        self._resolver = df.sparkSession._resolver
        self._layout = TableDefinition(T.StructType(), "")

    def _create(self, name: str, mode: str) -> None:
        location, options = tables.split_path(self._options)
        table = self._layout._replace(format=self._source(), location=location, options=options)
        tables.create_table(self._resolver, split_name(name), table, self._rows, mode)

    def _insert_by_name(self, relation: Relation, overwrite: bool, **extra: str) -> None:
        columns = tables.as_table(relation, "Writing rows").schema.names
        if sorted(map(str.lower, columns)) != sorted(map(str.lower, self._rows.names)):
            raise AnalysisException(
                f"{show_name(relation.parts)} has the columns {columns}, but the rows have "
                f"{self._rows.names}.",
                "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA",
            )
        options = tables.split_path(self._options)[1] | extra
        rows = self._rows
        inserts.insert(self._resolver, relation, rows, overwrite, rows.names, options=options)


class DataFrameWriter(_Writer):
    """Writes a DataFrame to files or a table, as `df.write`. A failed write changes nothing."""

    def __init__(self, df: "DataFrame") -> None:
        super().__init__(df)
        self._mode = "error"

    def format(self, source: str) -> Self:
        """Chooses csv, json, parquet or text; or noop, which computes the rows and drops them."""
        expect_type("source", source, str)
        self._format = source
        return self

    def mode(self, saveMode: str | None) -> Self:
        """Says what to do if the target exists: error, append, overwrite or ignore."""
        if saveMode is not None:
            expect_type("saveMode", saveMode, str)
            if saveMode.lower() not in _MODES:
                raise AnalysisException(
                    f"There is no save mode {saveMode!r}. Use error, append, overwrite or ignore.",
                    "INVALID_SAVE_MODE",
                )
            self._mode = _MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: Names) -> Self:
        """Puts the rows of each value of these columns in a folder named `column=value`."""
        self._layout = self._layout._replace(partition_by=_names(cols))
        return self

    def bucketBy(self, numBuckets: int, col: Names, *cols: str) -> Self:
        """A hint for `saveAsTable`. The catalog records it, but files are not split by it."""
        expect_type("numBuckets", numBuckets, int)
        if numBuckets < 1:
            raise PySparkValueError(f"numBuckets must be positive, not {numBuckets}.")
        self._layout = self._layout._replace(buckets=numBuckets, bucket_by=_names([col, *cols]))
        return self

    def sortBy(self, col: Names, *cols: str) -> Self:
        """Sorts each file of a bucketed table."""
        self._layout = self._layout._replace(sort_by=_names([col, *cols]))
        return self

    def clusterBy(self, *cols: Names) -> Self:
        """A hint, which the catalog records."""
        self._layout = self._layout._replace(cluster_by=_names(cols))
        return self

    def _choose(self, source: str | None, mode: str | None, partition_by: Names | None) -> None:
        self.mode(mode)
        if source is not None:
            self.format(source)
        if partition_by is not None:
            self.partitionBy(partition_by)
        if self._layout.sort_by and not self._layout.buckets:
            raise AnalysisException(
                "sortBy needs bucketBy. Use sortWithinPartitions.", "SORT_BY_WITHOUT_BUCKETING"
            )

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Option,
    ) -> None:
        """Writes a folder of files, one for each partition, in the chosen format."""
        self.options(**options)._choose(format, mode, partitionBy)
        if self._layout.buckets:
            raise AnalysisException("bucketBy applies to tables only. Use saveAsTable.")
        if (self._format or "").lower() == "noop":
            self._rows.checkpoint()
            return
        source = self._source()
        option, settings = self._path_and_options(path is not None)
        if path is None and not option:
            raise IllegalArgumentException("save needs a path.")
        target = option or data_path(path)
        self._rows.write(source, target, self._mode, settings, self._layout.partition_by)
        self._resolver.files_changed(target)

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Option,
    ) -> None:
        """Writes a table: a managed one, unless the option `path` is set. Appends match by name."""
        self.options(**options)._choose(format, mode, partitionBy)
        existing = self._resolver.permanent(split_name(name))
        if existing is None or self._mode != "append":
            self._create(name, self._mode)
            return
        table = tables.as_table(existing, "saveAsTable")
        for what, given, actual in (
            ("format", self._format and self._source(), table.format),
            ("partitioning", self._layout.partition_by, table.partition_by),
            ("path", tables.split_path(self._options)[0], table.location),
        ):
            if given and str(given).lower() != str(actual).lower():
                raise AnalysisException(f"The {what} of the table {name} is {actual}, not {given}.")
        self._insert_by_name(existing, overwrite=False)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Adds the rows to an existing table, or replaces its rows. Columns match by position."""
        if self._layout.partition_by or self._layout.buckets:
            raise AnalysisException(
                "insertInto follows the table's own layout; leave out partitionBy and bucketBy."
            )
        relation = self._resolver.get(split_name(tableName))
        overwrite = self._mode == "overwrite" if overwrite is None else overwrite
        options = self._path_and_options(given=True)[1]
        inserts.insert(self._resolver, relation, self._rows, overwrite, options=options)

    def _save(self, source: str, arguments: dict[str, Any]) -> None:
        options = dict(arguments)
        mode, partition_by = options.pop("mode", None), options.pop("partitionBy", None)
        self._given(options).save(arguments["path"], source, mode, partition_by)

    def parquet(
        self,
        path: Path,
        mode: str | None = None,
        partitionBy: Names | None = None,
        compression: Option = None,
    ) -> None:
        """Writes Parquet files."""
        self._save("parquet", locals())

    def text(self, path: Path, compression: Option = None, lineSep: Option = None) -> None:
        """Writes the one column, which must be text, as lines."""
        self._save("text", locals())

    def csv(
        self,
        path: Path,
        mode: str | None = None,
        compression: Option = None,
        sep: Option = None,
        quote: Option = None,
        escape: Option = None,
        header: Option = None,
        nullValue: Option = None,
        escapeQuotes: Option = None,
        quoteAll: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        ignoreLeadingWhiteSpace: Option = None,
        ignoreTrailingWhiteSpace: Option = None,
        charToEscapeQuoteEscaping: Option = None,
        encoding: Option = None,
        emptyValue: Option = None,
        lineSep: Option = None,
    ) -> None:
        """Writes CSV files."""
        self._save("csv", locals())

    def json(
        self,
        path: Path,
        mode: str | None = None,
        compression: Option = None,
        dateFormat: Option = None,
        timestampFormat: Option = None,
        lineSep: Option = None,
        encoding: Option = None,
        ignoreNullFields: Option = None,
    ) -> None:
        """Writes JSON files, an object a line."""
        self._save("json", locals())


class DataFrameWriterV2(_Writer):
    """Writes a DataFrame to a table, as `df.writeTo(name)`. Columns match by name."""

    def __init__(self, df: "DataFrame", table: str) -> None:
        super().__init__(df)
        self._name = table

    def using(self, provider: str) -> Self:
        """Chooses the format of a new table."""
        self._format = provider
        return self

    def tableProperty(self, property: str, value: str) -> Self:
        """Adds a property to a new table."""
        properties = self._layout.properties | {property: str(to_str(value))}
        self._layout = self._layout._replace(properties=properties)
        return self

    def partitionedBy(self, col: Column | str, *cols: Column | str) -> Self:
        """Partitions a new table by these columns."""
        names = [item if isinstance(item, str) else str(item._expr) for item in (col, *cols)]
        for name in names:
            if "(" in name and name not in self._rows.names:
                raise unsupported(f"partitioning by {name}", "Add it as a column, and name that.")
        self._layout = self._layout._replace(partition_by=names)
        return self

    def clusterBy(self, col: str, *cols: str) -> Self:
        """A hint, which the catalog records."""
        self._layout = self._layout._replace(cluster_by=_names([col, *cols]))
        return self

    def _existing(self) -> Relation:
        parts = split_name(self._name)
        relation = self._resolver.permanent(parts)
        if relation is None:
            raise self._resolver.not_found(parts)
        return relation

    def create(self) -> None:
        """Makes the table, which must not exist."""
        self._create(self._name, "error")

    def replace(self) -> None:
        """Replaces the table, which must exist, columns and all."""
        self._existing()
        self._create(self._name, "overwrite")

    def createOrReplace(self) -> None:
        """Makes the table, or replaces it."""
        exists = self._resolver.permanent(split_name(self._name)) is not None
        self._create(self._name, "overwrite" if exists else "error")

    def append(self) -> None:
        """Adds the rows to the table."""
        self._insert_by_name(self._existing(), overwrite=False)

    def overwritePartitions(self) -> None:
        """Replaces those partitions of the table for which there are new rows."""
        self._insert_by_name(self._existing(), overwrite=True, partitionOverwriteMode="dynamic")

    def overwrite(self, condition: Column) -> None:
        """Puts the new rows in place of those that meet `condition`. It rewrites the table."""
        relation, resolver = self._existing(), self._resolver
        fields = tables.as_table(relation, "overwrite").schema.fields
        new = inserts.conform(resolver, relation, self._rows, fields, self._rows.names)
        replaced = Expr.call("<=>", [to_expr(condition), literal(True)])
        kept = resolver.frame_of(relation).filter(Expr.call("not", [replaced]))
        options = tables.split_path(self._options)[1] | {"partitionOverwriteMode": "static"}
        inserts.insert(resolver, relation, kept.combine(new, "union", True), True, options=options)
