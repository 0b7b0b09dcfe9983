"""What readers and writers share: a format and its options."""

import os
from typing import TYPE_CHECKING, Any, Self

from firesteel._missing import NamesWhatIsMissing
from firesteel._paths import data_path
from firesteel.errors import (
    AnalysisException,
    IllegalArgumentException,
)
from firesteel.sql.arguments import expect
from firesteel.sql.catalog import tables
from firesteel.sql.catalog.names import CONNECTORS, file_format
from firesteel.sql.utils import to_str

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

Option = bool | float | int | str | None
Path = str | os.PathLike[str]


class Options(NamesWhatIsMissing):
    """A format and its options, whose names match in any case."""

    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._format: str | None = None
        self._options: dict[str, str] = {}

    def option(self, key: str, value: Option) -> Self:
        """Sets one option. `None` gives it its default."""
        expect("key", key, str)
        self._options = {k: v for k, v in self._options.items() if k.lower() != key.lower()}
        if (text := to_str(value)) is not None:
            self._options[key] = text
        return self

    def options(self, **options: Option) -> Self:
        """Sets several options."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def _given(self, arguments: dict[str, Any]) -> Self:
        """Sets the options among a method's arguments that the caller did not leave out."""
        for key, value in arguments.items():
            if value is not None and key not in ("self", "path", "paths", "schema"):
                self.option(key, value)
        return self

    def _connector(self, path: object = None) -> str | None:
        """The format, if it is one that takes the option `table` in place of a path."""
        name = (self._format or self._session.conf.get("spark.sql.sources.default")).lower()
        if name not in CONNECTORS:
            return None
        if path is not None:
            raise IllegalArgumentException(
                f'format("{name}") takes no path. Name the table with .option("table", NAME).'
            )
        return name

    def _source(self) -> str:
        return file_format(self._format or self._session.conf.get("spark.sql.sources.default"))

    def _path_and_options(self, given: bool) -> tuple[str, dict[str, str]]:
        path, options = tables.split_path(self._options, data_path)
        if path and given:
            raise AnalysisException("Give the path as an argument or as an option, not as both.")
        return path, options
