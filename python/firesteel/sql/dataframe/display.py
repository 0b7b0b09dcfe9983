"""Showing a DataFrame's rows, schema and plan."""

from __future__ import annotations

from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.dataframe.text import as_grid, as_records, preview


class Display(DataFrameBase):
    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first `n` rows. `truncate` is the longest cell: 20 if true, any if false."""
        print(self._show_string(n, truncate, vertical))

    def _show_string(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> str:
        if isinstance(n, bool) or not isinstance(n, int):
            raise wrong_type("n", "int", n)
        expect("vertical", vertical, bool)
        try:
            longest = 20 if truncate is True else int(truncate)
        except (TypeError, ValueError):
            raise wrong_type("truncate", "bool or int", truncate) from None
        shown = preview(self._frame, n, longest)
        return as_records(shown) if vertical else as_grid(shown, to_right=longest > 0)

    def printSchema(self, level: int | None = None) -> None:
        """Prints the schema as a tree, down to `level` if given."""
        print(self.schema.treeString(level) if level else self.schema.treeString())

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Prints the plan. The modes are simple, extended, formatted and cost."""
        if extended is not None and mode is not None:
            raise PySparkValueError("Give `extended` or `mode`, not both.", "CANNOT_SET_TOGETHER")
        if extended is not None:
            expect("extended", extended, bool, str)
            mode = extended if isinstance(extended, str) else "extended" if extended else None
        mode = "simple" if mode is None else mode
        expect("mode", mode, str)
        print(self._frame.explain(mode.lower()))

    def __repr__(self) -> str:
        if self._setting("spark.sql.repl.eagerEval.enabled", "false").lower() == "true":
            return self._show_string(*self._preview_size())
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _preview_size(self) -> tuple[int, int]:
        return (
            int(self._setting("spark.sql.repl.eagerEval.maxNumRows", "20")),
            int(self._setting("spark.sql.repl.eagerEval.truncate", "20")),
        )
