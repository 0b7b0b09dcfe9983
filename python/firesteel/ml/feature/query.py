"""A stage that is a SQL query."""

from __future__ import annotations

from typing import TYPE_CHECKING

from firesteel.ml.base import Transformer
from firesteel.ml.feature._stage import Stage
from firesteel.ml.param import TypeConverters
from firesteel.ml.param.setting import Setting

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


class SQLTransformer(Stage, Transformer):
    """Runs a query in which `__THIS__` stands for the input."""

    statement = Setting("the query", TypeConverters.toString)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        template = self._get("statement").replace("{", "{{").replace("}", "}}")
        return dataset.sparkSession.sql(template.replace("__THIS__", "{this}"), this=dataset)
