"""Databases, tables and views.

`metastore` holds the definitions that sessions share, `resolver` turns a name into a frame for one
session, `tables` changes tables and their files, and `api` is `spark.catalog`.
"""

from firesteel.sql.catalog.api import (
    Catalog,
    CatalogMetadata,
    Column,
    Database,
    Function,
    Table,
    TablePartition,
)

__all__ = [
    "Catalog",
    "CatalogMetadata",
    "Column",
    "Database",
    "Function",
    "Table",
    "TablePartition",
]
