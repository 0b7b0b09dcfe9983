"""Seeded random queries, and the tools that compare their answers with Apache Spark's."""
