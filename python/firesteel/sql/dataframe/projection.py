"""Steps that choose, compute, rename and reshape columns."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr, Table
from firesteel.errors import AnalysisException
from firesteel.sql.arguments import expect, names_of, spread
from firesteel.sql.column import Column, ColumnOrName, to_expr
from firesteel.sql.dataframe.base import ColumnSet, DataFrameBase
from firesteel.sql.dataframe.by_name import store_as
from firesteel.sql.expressions import apply, as_text, fields_of
from firesteel.sql.types import StringType, StructField, StructType, schema_from_json

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_ROWS_PER_PARTITION = 2**33  # How far apart monotonically_increasing_id starts its partitions.


class Projection(DataFrameBase):
    def select(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> DataFrame:
        """These columns and expressions. `"*"` stands for every column."""
        return self._derive(self._frame.select(self._exprs(cols)))

    def selectExpr(self, *expr: str | Sequence[str]) -> DataFrame:
        """As `select`, with each expression written in SQL."""
        texts = spread(expr)
        for text in texts:
            expect("expr", text, str)
        return self._derive(self._frame.select([Expr.parse(text) for text in texts]))

    def withColumn(self, colName: str, col: Column) -> DataFrame:
        """Replaces the column of this name, or adds it at the end."""
        expect("colName", colName, str)
        expect("col", col, Column)
        return self._derive(self._frame.with_columns([col._expr.alias([colName])]))

    def withColumns(self, colsMap: dict[str, Column]) -> DataFrame:
        """Replaces or adds several columns in one step."""
        expect("colsMap", colsMap, dict)
        names_of("colsMap", list(colsMap))
        if len(set(self._fold(list(colsMap)))) < len(colsMap):
            raise AnalysisException(
                f"Some of the names {list(colsMap)} differ only in case.", "COLUMN_ALREADY_EXISTS"
            )
        items = [to_expr(column).alias([name]) for name, column in colsMap.items()]
        return self._derive(self._frame.with_columns(items))

    def withColumnRenamed(self, existing: str, new: str) -> DataFrame:
        """Renames a column, if there is one of that name."""
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: dict[str, str]) -> DataFrame:
        """Renames columns, one entry after the other. Unknown names are skipped."""
        expect("colsMap", colsMap, dict)
        old = names = self.columns
        for existing, new in colsMap.items():
            expect("existing", existing, str)
            expect("new", new, str)
            wanted, *folded = self._fold([existing, *names])
            names = [new if f == wanted else name for name, f in zip(names, folded, strict=True)]
        # Only renamed columns get an alias, so that the others can still be reached as `df.name`.
        items = [
            column if before == after else column.alias([after])
            for column, before, after in zip(self._frame.columns(), old, names, strict=True)
        ]
        return self._derive(self._frame.select(items))

    def withMetadata(self, columnName: str, metadata: dict[str, Any]) -> DataFrame:
        """Sets the metadata of a column."""
        expect("metadata", metadata, dict)
        item = self._frame.column(columnName).alias([columnName], json.dumps(metadata))
        return self._derive(self._frame.with_columns([item]))

    def drop(self, *cols: ColumnOrName) -> DataFrame:
        """Leaves out columns. A string is a plain name, and an unknown one is skipped."""
        names = [column for column in cols if isinstance(column, str)]
        for column in cols:
            expect("col", column, Column, str)
        columns = self._exprs([column for column in cols if not isinstance(column, str)])
        return self._derive(self._frame.drop(names, columns))

    def toDF(self, *cols: str) -> DataFrame:
        """Gives every column a new name, by position."""
        for name in cols:
            expect("cols", name, str)
        return self._derive(self._frame.rename(cols))

    def alias(self, alias: str) -> DataFrame:
        """Names this DataFrame, so that its columns can be written `alias.column`."""
        expect("alias", alias, str)
        return self._derive(self._frame.alias(alias))

    def colRegex(self, colName: str) -> Column:
        """The columns whose whole names match a regular expression that is set in backticks."""
        expect("colName", colName, str)
        if len(colName) < 3 or colName[0] != "`" or colName[-1] != "`":
            return Column(self._frame.column(colName))
        flags = "(?i)" if self._fold(["A"]) == ["a"] else ""
        # The engine does the matching, as the pattern is in Java's dialect.
        tests = [apply("rlike", name, f"{flags}^(?:{colName[1:-1]})$") for name in self.columns]
        answers = self.sparkSession._core.range(0, 1, 1, 1).select(tests).collect()
        columns = self._frame.columns()
        return ColumnSet(colName, [c for at, c in enumerate(columns) if answers.column(at)[0]])

    def to(self, schema: StructType) -> DataFrame:
        """Orders, drops and converts columns and nested fields, by name, to fit `schema`."""
        expect("schema", schema, StructType)
        items = store_as(self._frame.columns(), self.schema, schema, self._fold)
        return self._derive(self._frame.select(items))

    def zipWithIndex(self, indexColName: str = "index") -> DataFrame:
        """Adds a column that numbers the rows from 0. Runs a job to count each partition."""
        expect("indexColName", indexColName, str)
        partition = apply("spark_partition_id")
        sizes = (
            self._frame.select([partition.alias(["partition"])])
            .aggregate([Expr.column("partition")], [apply("count", 1)])
            .collect()
        )
        size_of = dict(zip(sizes.column(0), sizes.column(1), strict=True))
        starts = [0]
        for number in range(max(size_of, default=0)):
            starts.append(starts[-1] + size_of.get(number, 0))
        start = apply("[]", apply("array", *[Expr.literal(s, '"long"') for s in starts]), partition)
        within = apply("&", apply("monotonically_increasing_id"), _ROWS_PER_PARTITION - 1)
        index = apply("coalesce", apply("+", start, within), 0).alias([indexColName])
        return self._derive(self._frame.select([*self._frame.columns(), index]))

    def unpivot(
        self,
        ids: ColumnOrName | Sequence[ColumnOrName],
        values: ColumnOrName | Sequence[ColumnOrName] | None,
        variableColumnName: str,
        valueColumnName: str,
    ) -> DataFrame:
        """Turns each column of `values`, or all but `ids`, into a row of its name and value."""
        chosen = None if values is None else self._exprs([values])
        return self._derive(
            self._frame.unpivot(self._exprs([ids]), chosen, variableColumnName, valueColumnName)
        )

    melt = unpivot

    def transpose(self, indexColumn: ColumnOrName | None = None) -> DataFrame:
        """Swaps rows and columns, at once. The index column, or the first, names the new ones."""
        frame = self._frame
        index = frame.columns()[0] if indexColumn is None else to_expr(indexColumn)
        rest = frame.drop([], [index])
        if not rest.names:
            raise AnalysisException("`transpose` needs a column besides the index column.")
        try:
            melted = schema_from_json(rest.unpivot([], None, "key", "value").schema)
        except AnalysisException as error:
            raise AnalysisException(
                f"The columns {rest.names} have no common type. Cast them to one.",
                "TRANSPOSE_NO_LEAST_COMMON_TYPE",
            ) from error
        common = melted.fields[1].dataType
        if fields_of(frame, [index])[0].dataType.typeName() in ("array", "map", "struct"):
            raise AnalysisException(
                "The index column must hold single values.", "TRANSPOSE_INVALID_INDEX_COLUMN"
            )
        most = int(self._setting("spark.sql.transposeMaxValues", "500"))
        values = apply("array", *[column.cast(common.json()) for column in rest.columns()])
        kept = frame.filter(apply("isnotnull", index)).sort([index])
        rows = kept.select([as_text(index), values]).limit(most + 1).collect()
        if len(rows) > most:
            raise AnalysisException(
                f"`transpose` takes at most {most} rows. Raise spark.sql.transposeMaxValues.",
                "TRANSPOSE_EXCEED_ROW_LIMIT",
            )
        fields = [StructField(name, common) for name in rows.column(0)]
        schema = StructType([StructField("key", StringType(), False), *fields])
        table = Table.from_columns([rest.names, *rows.column(1)], schema.json())
        return self._derive(self.sparkSession._core.local([table], True))
