"""`spark.read`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from firesteel._core import Frame
from firesteel._paths import data_path
from firesteel.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkTypeError,
)
from firesteel.sql import types as T
from firesteel.sql.arguments import expect
from firesteel.sql.catalog.shared import options as shared_options
from firesteel.sql.conversion import to_table
from firesteel.sql.readwriter.options import Option, Options, Path

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.session import SparkSession

_LINES = T.StructType().add("value", T.StringType())


class DataFrameReader(Options):
    """Reads files and tables, as `spark.read`. A path is a file, a folder or a glob."""

    def __init__(self, spark: "SparkSession") -> None:
        super().__init__(spark)
        self._schema: T.StructType | None = None

    def format(self, source: str) -> Self:
        """Chooses csv, json, parquet or text; or shared or ignite, with the option `table`."""
        expect("source", source, str)
        self._format = source
        return self

    def schema(self, schema: T.StructType | str) -> Self:
        """Gives the columns, so that they need not be inferred."""
        expect("schema", schema, T.StructType, str)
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
        connector = self._given(options)._connector(path)
        if connector == "ignite":
            from firesteel import ignite

            return ignite.read(self._session, dict(self._options), self._schema)
        if connector == "shared":
            return DataFrame(self._shared(), self._session)
        source, core = self._source(), self._session._core
        option, settings = self._path_and_options(path is not None)
        columns = None if self._schema is None else self._schema.json()
        if (lines := _lines(path) if source in ("csv", "json") else None) is not None:
            return DataFrame(core.parse_lines(source, lines, columns, settings), self._session)
        paths = [path or option] if not isinstance(path, (list, tuple)) else path
        if path is None and not option:
            raise IllegalArgumentException("load needs a path.")
        frame = core.read(source, [data_path(item) for item in paths], columns, settings)
        return DataFrame(frame, self._session)

    def _shared(self) -> Frame:
        self._refuse_schema()
        _, table = shared_options.for_reading(self._session._resolver.shared.store, self._options)
        return self._session._core.shared(table)

    def _refuse_schema(self) -> None:
        if self._schema is not None:
            raise AnalysisException("A table has its own schema; don't give one to read it.")

    def table(self, tableName: str) -> "DataFrame":
        """Reads a table or view."""
        self._refuse_schema()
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
