"""The entry points of Spark 1, which many tutorials still use. Each wraps a session."""

from typing import Any, Self

from firesteel._missing import NamesWhatIsMissing
from firesteel.context import SparkContext
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.readwriter import DataFrameReader
from firesteel.sql.session import SparkSession
from firesteel.sql.udf import UDFRegistration


class SQLContext(NamesWhatIsMissing):
    """A `SparkSession` under its older names."""

    def __init__(
        self, sparkContext: SparkContext, sparkSession: SparkSession | None = None
    ) -> None:
        if isinstance(sparkContext, SparkSession):
            sparkSession = sparkSession or sparkContext
        self.sparkSession = sparkSession or SparkSession(sparkContext)

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> Self:
        """A context over the running session, or over a new one."""
        return cls(sc)

    def newSession(self) -> Self:
        """See `SparkSession.newSession`."""
        return type(self)(self.sparkSession.sparkContext, self.sparkSession.newSession())

    def setConf(self, key: str, value: str | int | bool) -> None:
        """See `RuntimeConfig.set`."""
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, *defaultValue: str | None) -> str | None:
        """See `RuntimeConfig.get`."""
        return self.sparkSession.conf.get(key, *defaultValue)

    @property
    def udf(self) -> UDFRegistration:
        """See `SparkSession.udf`."""
        return self.sparkSession.udf

    @property
    def read(self) -> DataFrameReader:
        """See `SparkSession.read`."""
        return self.sparkSession.read

    def range(self, *args: Any, **kwargs: Any) -> DataFrame:
        """See `SparkSession.range`."""
        return self.sparkSession.range(*args, **kwargs)

    def createDataFrame(self, *args: Any, **kwargs: Any) -> DataFrame:
        """See `SparkSession.createDataFrame`."""
        return self.sparkSession.createDataFrame(*args, **kwargs)

    def createExternalTable(self, *args: Any, **kwargs: Any) -> DataFrame:
        """See `Catalog.createTable`."""
        return self.sparkSession.catalog.createTable(*args, **kwargs)

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        """See `UDFRegistration.register`."""
        return self.udf.register(name, f, returnType)

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        """See `DataFrame.createOrReplaceTempView`."""
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        """See `Catalog.dropTempView`."""
        self.sparkSession.catalog.dropTempView(tableName)

    def sql(self, sqlQuery: str) -> DataFrame:
        """See `SparkSession.sql`."""
        return self.sparkSession.sql(sqlQuery)

    def table(self, tableName: str) -> DataFrame:
        """See `SparkSession.table`."""
        return self.sparkSession.table(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        """The result of `SHOW TABLES`."""
        if dbName is None:
            return self.sparkSession.sql("SHOW TABLES")
        return self.sparkSession.sql("SHOW TABLES IN IDENTIFIER(:name)", {"name": dbName})

    def tableNames(self, dbName: str | None = None) -> list[str]:
        """The names of a database's tables and of the temporary views."""
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]

    def cacheTable(self, tableName: str) -> None:
        """See `Catalog.cacheTable`."""
        self.sparkSession.catalog.cacheTable(tableName)

    def uncacheTable(self, tableName: str) -> None:
        """See `Catalog.uncacheTable`."""
        self.sparkSession.catalog.uncacheTable(tableName)

    def clearCache(self) -> None:
        """See `Catalog.clearCache`."""
        self.sparkSession.catalog.clearCache()


class HiveContext(SQLContext):
    """A `SQLContext` that, if it starts the session, does so with `enableHiveSupport`."""

    def __init__(
        self, sparkContext: SparkContext, sparkSession: SparkSession | None = None
    ) -> None:
        options = {"spark.sql.catalogImplementation": "hive"}
        super().__init__(sparkContext, sparkSession or SparkSession(sparkContext, options=options))
