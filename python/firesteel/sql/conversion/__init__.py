"""Between Python's values, rows and pandas frames, and the core's tables.

The core holds values in their stored form, which `_core.pyi` describes.
"""

from firesteel.sql.conversion.columns import to_rows, to_table
from firesteel.sql.conversion.dataframes import from_pandas, to_pandas
from firesteel.sql.conversion.literals import literal
from firesteel.sql.conversion.values import reader, writer

__all__ = ["from_pandas", "literal", "reader", "to_pandas", "to_rows", "to_table", "writer"]
