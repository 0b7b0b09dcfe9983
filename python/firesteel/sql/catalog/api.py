"""`spark.catalog`, and the records that it gives."""

from typing import TYPE_CHECKING, Any, NamedTuple

from firesteel import _core
from firesteel._missing import NamesWhatIsMissing, unsupported
from firesteel._paths import data_path, local_path
from firesteel.errors import AnalysisException
from firesteel.sql import types as T
from firesteel.sql.catalog import partitions, tables, views
from firesteel.sql.catalog.definitions import create_statement, schema_of
from firesteel.sql.catalog.metastore import Relation, TableDefinition
from firesteel.sql.catalog.names import CATALOG, file_format, matches, split_name
from firesteel.sql.catalog.shared.relations import SharedRelation
from firesteel.sql.utils import to_str

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.session import SparkSession
    from firesteel.storagelevel import StorageLevel


class CatalogMetadata(NamedTuple):
    """A catalog."""

    name: str
    description: str | None


class Database(NamedTuple):
    """A database, and the folder of its managed tables."""

    name: str
    catalog: str | None
    description: str | None
    locationUri: str


class Table(NamedTuple):
    """A table or view. `tableType` is MANAGED, EXTERNAL, SHARED, VIEW or TEMPORARY."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        """The database, unless this is a session's temporary view."""
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    """A column of a table or view."""

    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


class Function(NamedTuple):
    """A built-in or registered function."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    className: str | None
    isTemporary: bool


class TablePartition(NamedTuple):
    """A partition, named as its folder is."""

    partition: str


class Catalog(NamesWhatIsMissing):
    """A session's databases, tables, views and functions.

    In a `pattern`, `*` stands for any text and `|` separates choices.
    """

    def __init__(self, sparkSession: "SparkSession") -> None:
        self._session = sparkSession
        self._resolver = sparkSession._resolver

    def currentCatalog(self) -> str:
        """The name of the only catalog."""
        return CATALOG

    def setCurrentCatalog(self, catalogName: str) -> None:
        """Accepts only `spark_catalog`."""
        if catalogName.lower() != CATALOG:
            raise AnalysisException(
                f"There is no catalog `{catalogName}`, only {CATALOG}.", "CATALOG_NOT_FOUND"
            )

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        """The only catalog, if it matches."""
        return [CatalogMetadata(CATALOG, None)] if matches(CATALOG, pattern) else []

    def currentDatabase(self) -> str:
        """The database in which unqualified names are looked up."""
        return self._resolver.current_database

    def setCurrentDatabase(self, dbName: str) -> None:
        """As SQL's `USE`."""
        self._resolver.use(self._database(dbName))

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        """The databases, by name."""
        names = sorted(self._resolver.metastore.databases)
        return [self.getDatabase(name) for name in names if matches(name, pattern)]

    def getDatabase(self, dbName: str) -> Database:
        """The database of this name."""
        database = self._resolver.metastore.database(self._database(dbName))
        return Database(database.name, CATALOG, database.comment, f"file:{database.location}")

    def databaseExists(self, dbName: str) -> bool:
        """Whether there is a database of this name."""
        return dbName.lower().removeprefix(f"{CATALOG}.").replace("`", "") in (
            self._resolver.metastore.databases
        )

    def createDatabase(
        self, dbName: str, ifNotExists: bool = False, properties: dict[str, str] | None = None
    ) -> None:
        """Makes a database in the warehouse folder."""
        properties = dict(properties or {})
        comment, location = properties.pop("comment", ""), properties.pop("location", None)
        parts = split_name(dbName)
        tables.create_database(self._resolver, parts, ifNotExists, properties, comment, location)

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        """Drops an empty database or, with `cascade`, its tables too."""
        tables.drop_database(self._resolver, split_name(dbName), ifExists, cascade)

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """A database's tables and views, then the temporary views."""
        listed = self._resolver.listed(None if dbName is None else self._database(dbName))
        return [_described(relation) for relation in listed if matches(relation.name, pattern)]

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """As `listTables`, but only the views."""
        listed = self.listTables(dbName, pattern)
        return [table for table in listed if table.tableType in ("VIEW", "TEMPORARY")]

    def getTable(self, tableName: str) -> Table:
        """The table or view of this name."""
        return _described(self._get(tableName))

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Whether there is a table or view of this name."""
        return self._resolver.find(_qualified(tableName, dbName)) is not None

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        """The columns of a table or view."""
        relation = self._resolver.get(_qualified(tableName, dbName))
        table = relation.definition
        roles: list[list[str]] = [[], [], []]
        if isinstance(table, TableDefinition):
            roles = [table.partition_by, table.bucket_by, table.cluster_by]
        return [
            Column(
                field.name,
                field.metadata.get("comment"),
                field.dataType.simpleString(),
                field.nullable,
                *(field.name.lower() in map(str.lower, names) for names in roles),
            )
            for field in schema_of(self._resolver, relation)
        ]

    def listPartitions(self, tableName: str) -> list[TablePartition]:
        """The partitions of a partitioned table."""
        table = partitions.as_partitioned(self._get(tableName), "listPartitions")
        return [TablePartition(name) for name in partitions.matching(self._resolver, table, {})]

    def getTableProperties(self, tableName: str) -> dict[str, str]:
        """What `TBLPROPERTIES` gave a table or view."""
        definition = self._get(tableName).definition
        return {} if definition is None else dict(definition.properties)

    def getCreateTableString(self, tableName: str, asSerde: bool = False) -> str:
        """The statement that would make this table or view."""
        if asSerde:
            raise unsupported("Hive's SERDE syntax")
        return create_statement(self._get(tableName))

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: T.StructType | None = None,
        description: str | None = None,
        **options: Any,
    ) -> "DataFrame":
        """Makes an empty managed table or, with `path`, an external one over its files."""
        table = TableDefinition(
            schema=T.StructType() if schema is None else T.parse_schema(schema),
            format=file_format(source or self._session.conf.get("spark.sql.sources.default")),
            location="" if path is None else local_path(path),
            options={k: text for k, v in options.items() if (text := to_str(v)) is not None},
            comment=description,
        )
        parts = split_name(tableName)
        tables.create_table(self._resolver, parts, table)
        return self._session.table(".".join(self._resolver.qualify(parts)))

    createExternalTable = createTable

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        """Drops a table. A managed table's files are deleted at once, as with `purge`."""
        tables.drop_table(self._resolver, split_name(tableName), ifExists)

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        """Drops a view."""
        views.drop_view(self._resolver, split_name(viewName), ifExists)

    def dropTempView(self, viewName: str) -> bool:
        """Drops and uncaches a temporary view. Says whether there was one."""
        return self._drop_from(self._resolver.views, viewName)

    def dropGlobalTempView(self, viewName: str) -> bool:
        """Drops and uncaches a global temporary view. Says whether there was one."""
        return self._drop_from(self._resolver.metastore.global_views, viewName)

    def truncateTable(self, tableName: str) -> None:
        """Deletes all rows of a managed table."""
        tables.delete_rows(self._resolver, self._get(tableName), None)

    def analyzeTable(self, tableName: str, noScan: bool = False) -> None:
        """Checks that the table exists. Plans take their statistics from the files themselves."""
        self._get(tableName)

    def recoverPartitions(self, tableName: str) -> None:
        """Makes a table read all the partition folders under its location."""
        partitions.recover(self._resolver, self._get(tableName))

    def listFunctions(
        self, dbName: str | None = None, pattern: str | None = None
    ) -> list[Function]:
        """The built-in and registered functions, by name."""
        if dbName is not None:
            self.getDatabase(dbName)
        return [_function(name) for name in self._function_names() if matches(name, pattern)]

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        """Whether there is a function of this name. No function belongs to a database."""
        return dbName is None and functionName.lower() in self._function_names()

    def getFunction(self, functionName: str) -> Function:
        """The function of this name."""
        if not self.functionExists(functionName):
            raise AnalysisException(f"There is no function `{functionName}`.", "UNRESOLVED_ROUTINE")
        return _function(functionName.lower())

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        """The older name of `spark.udf.register`."""
        return self._session.udf.register(name, f, returnType)

    def isCached(self, tableName: str) -> bool:
        """Whether a table or view is marked to be kept in memory."""
        return self._resolver.plan(self._get(tableName)).is_cached

    def cacheTable(self, tableName: str, storageLevel: "StorageLevel | None" = None) -> None:
        """Keeps the rows once they are computed. Every level means memory, then disk."""
        self._resolver.set_cached(self._get(tableName), True)

    def uncacheTable(self, tableName: str) -> None:
        """Frees the cached rows of a table or view."""
        self._resolver.set_cached(self._get(tableName), False)

    def clearCache(self) -> None:
        """Uncaches every table, view and DataFrame."""
        for relation in self._resolver.everything():
            relation.cached = False
        self._session._core.clear_caches()

    def refreshTable(self, tableName: str) -> None:
        """Looks at a table's files again, after something else has changed them."""
        self._resolver.refresh(self._get(tableName))

    def refreshByPath(self, path: str) -> None:
        """As `refreshTable`, for everything that reads files under `path`."""
        self._session._core.clear_caches(data_path(path))
        self._resolver.files_changed(data_path(path))

    def _create_temp_view(self, name: str, df: "DataFrame", replace: bool, is_global: bool) -> None:
        try:
            parts = split_name(name)
        except AnalysisException as error:
            raise AnalysisException(error.args[0], "INVALID_VIEW_NAME") from None
        view = views.temporary_relation(self._resolver, parts, is_global)
        views.define_by_frame(view, df._frame)
        views.add_view(self._resolver, view, replace)

    def _drop_from(self, group: dict[str, Relation], name: str) -> bool:
        view = group.get(name.lower())
        if view is not None:
            views.remove(self._resolver, view)
        return view is not None

    def _function_names(self) -> list[str]:
        return sorted({*_core.function_names(), *self._session._functions})

    def _database(self, name: str) -> str:
        return self._resolver.database_name(split_name(name))

    def _get(self, name: str) -> Relation:
        return self._resolver.get(split_name(name))


def _qualified(name: str, database: str | None) -> list[str]:
    return split_name(name) if database is None else [database, name]


def _function(name: str) -> Function:
    return Function(name, None, None, None, None, True)


def _described(relation: Relation) -> Table:
    definition = relation.definition
    comment = None if definition is None else definition.comment
    if relation.temporary:
        return Table(relation.name, None, relation.parts[:-1], comment, "TEMPORARY", True)
    kind = "SHARED" if isinstance(relation, SharedRelation) else "VIEW"
    if isinstance(definition, TableDefinition):
        kind = "MANAGED" if definition.managed else "EXTERNAL"
    return Table(relation.name, CATALOG, relation.parts[:-1], comment, kind, False)
