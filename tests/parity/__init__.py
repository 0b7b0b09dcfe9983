"""Small PySpark programs, and what Apache Spark printed for each."""
