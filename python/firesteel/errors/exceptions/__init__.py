"""The modules in which PySpark defines its exceptions."""
