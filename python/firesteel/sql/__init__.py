"""DataFrames and SQL."""

from typing import TYPE_CHECKING

from firesteel._missing import missing_attribute
from firesteel.sql.catalog import Catalog
from firesteel.sql.column import Column
from firesteel.sql.context import HiveContext, SQLContext
from firesteel.sql.dataframe import DataFrame, DataFrameNaFunctions, DataFrameStatFunctions
from firesteel.sql.group import GroupedData
from firesteel.sql.observation import Observation
from firesteel.sql.pandas.group_ops import PandasCogroupedOps
from firesteel.sql.readwriter import DataFrameReader, DataFrameWriter, DataFrameWriterV2
from firesteel.sql.session import SparkSession
from firesteel.sql.types import Geography, Geometry, Row
from firesteel.sql.udf import UDFRegistration
from firesteel.sql.utils import is_remote
from firesteel.sql.window import Window, WindowSpec

__all__ = [
    "Catalog",
    "Column",
    "DataFrame",
    "DataFrameNaFunctions",
    "DataFrameReader",
    "DataFrameStatFunctions",
    "DataFrameWriter",
    "DataFrameWriterV2",
    "Geography",
    "Geometry",
    "GroupedData",
    "HiveContext",
    "Observation",
    "PandasCogroupedOps",
    "Row",
    "SQLContext",
    "SparkSession",
    "UDFRegistration",
    "Window",
    "WindowSpec",
    "is_remote",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing_attribute(__name__, name)
