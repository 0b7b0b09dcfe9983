"""The release of PySpark whose names and answers firesteel gives."""

__version__ = "4.3.0"
