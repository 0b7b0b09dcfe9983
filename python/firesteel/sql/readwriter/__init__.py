"""Reading and writing files and tables. The core checks the options of each format of files."""

from firesteel.sql.readwriter.reader import DataFrameReader
from firesteel.sql.readwriter.writer import DataFrameWriter, DataFrameWriterV2

__all__ = ["DataFrameReader", "DataFrameWriter", "DataFrameWriterV2"]
