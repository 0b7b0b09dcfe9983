"""`df.write` and `df.writeTo`."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from firesteel._core import Expr
from firesteel._missing import unsupported
from firesteel._paths import data_path
from firesteel._store import Place
from firesteel.errors import (
    AnalysisException,
    IllegalArgumentException,
    PySparkValueError,
)
from firesteel.sql import types as T
from firesteel.sql.arguments import expect
from firesteel.sql.catalog import inserts, tables
from firesteel.sql.catalog.metastore import Relation, TableDefinition
from firesteel.sql.catalog.names import show_name, split_name
from firesteel.sql.catalog.shared import fitting, writing
from firesteel.sql.catalog.shared import options as shared_options
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.column import Column, to_expr
from firesteel.sql.conversion import literal
from firesteel.sql.readwriter.options import Option, Options, Path
from firesteel.sql.utils import to_str

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

Names = str | Sequence[str]

_MODES = {
    "append": "append",
    "overwrite": "overwrite",
    "ignore": "ignore",
    "error": "error",
    "errorifexists": "error",
    "default": "error",
}


def _names(columns: Sequence[Names]) -> list[str]:
    """Names that were given one by one, or as one list."""
    names: Any = columns[0] if len(columns) == 1 and not isinstance(columns[0], str) else columns
    expect("cols", names, list, tuple)
    for name in names:
        expect("cols", name, str)
    return list(names)


class _Writer(Options):
    def __init__(self, df: "DataFrame") -> None:
        super().__init__(df.sparkSession)
        self._df = df
        self._rows = df._frame
        self._resolver = df.sparkSession._resolver
        self._layout = TableDefinition(T.StructType(), "")

    def _refuse_layout(self, connector: str) -> None:
        layout = self._layout
        if layout.partition_by or layout.properties:
            what = "partition columns" if layout.partition_by else "table properties"
            raise unsupported(f"{what} in the {connector} format", "Leave them out.")

    def _shared_place(self, name: str) -> Place | None:
        """Where the table lies, if its name or the format says that it is shared."""
        parts = split_name(name)
        place, is_shared = self._resolver.shared_place(parts), self._connector() == "shared"
        if place is None:
            return self._resolver.shared.place(parts) if is_shared else None
        if self._format is not None and not is_shared:
            raise AnalysisException(f"{place} is a shared table, so it can't be {self._format}.")
        return place

    def _shared_options(self, options: dict[str, str]) -> shared_options.WriteOptions:
        self._refuse_layout("shared")
        return shared_options.for_writing(options)

    def _create(self, name: str, mode: str) -> None:
        if (place := self._shared_place(name)) is not None:
            writing.save(place, self._rows, mode, self._shared_options(self._options))
            return
        location, options = tables.split_path(self._options)
        table = self._layout._replace(format=self._source(), location=location, options=options)
        tables.create_table(self._resolver, split_name(name), table, self._rows, mode)

    def _insert_by_name(self, relation: Relation, overwrite: bool, **extra: str) -> None:
        if isinstance(relation, SharedRelation):
            if overwrite:
                raise unsupported("overwritePartitions for a shared table", "It has no partitions.")
            chosen = self._shared_options(self._options)
            writing.insert(relation.place, self._rows, False, chosen, fitting.by_name)
            return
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
        """Chooses csv, json, parquet, text, shared or ignite; or noop, which drops the rows."""
        expect("source", source, str)
        self._format = source
        return self

    def mode(self, saveMode: str | None) -> Self:
        """Says what to do if the target exists: error, append, overwrite or ignore."""
        if saveMode is not None:
            expect("saveMode", saveMode, str)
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
        expect("numBuckets", numBuckets, int)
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
        """Writes a folder with a file for each partition; or a shared or Ignite table."""
        self.options(**options)._choose(format, mode, partitionBy)
        if self._layout.buckets:
            raise AnalysisException("bucketBy applies to tables only. Use saveAsTable.")
        if (self._format or "").lower() == "noop":
            self._rows.checkpoint()
            return
        if (connector := self._connector(path)) is not None:
            self._save_to(connector)
            return
        source = self._source()
        option, settings = self._path_and_options(path is not None)
        if path is None and not option:
            raise IllegalArgumentException("save needs a path.")
        target = option or data_path(path)
        self._rows.write(source, target, self._mode, settings, self._layout.partition_by)
        self._resolver.files_changed(target)

    def _save_to(self, connector: str) -> None:
        if connector == "ignite":
            from firesteel import ignite

            self._refuse_layout(connector)
            ignite.write(self._df, self._mode, dict(self._options))
        else:
            name, others = shared_options.split_table(self._options)
            place = self._resolver.shared.store.place(name)
            writing.save(place, self._rows, self._mode, self._shared_options(others))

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
        if existing is None or self._mode != "append" or self._shared_place(name) is not None:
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
        if isinstance(relation, SharedRelation):
            fit = functools.partial(fitting.into, names=None, in_sql=False)
            chosen = self._shared_options(self._options)
            writing.insert(relation.place, self._rows, overwrite, chosen, fit)
            return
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
        exists = exists or self._shared_place(self._name) is not None  # another process may make it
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
        if isinstance(relation, SharedRelation):
            chosen = self._shared_options(self._options)
            writing.replace_where(
                relation.place, resolver.core, to_expr(condition), self._rows, chosen
            )
            return
        fields = tables.as_table(relation, "overwrite").schema.fields
        new = inserts.conform(resolver, relation, self._rows, fields, self._rows.names)
        replaced = Expr.call("<=>", [to_expr(condition), literal(True)])
        kept = resolver.frame_of(relation).filter(Expr.call("not", [replaced]))
        options = tables.split_path(self._options)[1] | {"partitionOverwriteMode": "static"}
        inserts.insert(resolver, relation, kept.combine(new, "union", True), True, options=options)
