"""Showing a DataFrame's rows, schema and plan."""

from __future__ import annotations

from firesteel._progress import in_notebook
from firesteel.errors import PySparkValueError
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.dataframe.text import as_grid, as_records, preview

_EAGER = "spark.sql.repl.eagerEval.enabled"
_PATIENCE_SECONDS = 0.5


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
        # A notebook asks for both this and the HTML, which already has the rows.
        if self._setting(_EAGER, "").lower() == "true" and not in_notebook():
            return self._show_string(*self._preview_size())
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    def _repr_html_(self) -> str:
        """The columns, and the first rows if they come quickly and run none of the user's code."""
        from firesteel.sql.dataframe.html import as_html, preview_within

        eager, shown = self._setting(_EAGER, "").lower(), None
        if eager == "true":
            shown = preview(self._frame, *self._preview_size())
        elif eager != "false" and not self._frame.runs_python():
            core = self.sparkSession._core
            shown = preview_within(_PATIENCE_SECONDS, core, self._frame, *self._preview_size())
        if shown is None:
            return as_html(self.schema.fields, [], "Not computed yet. Call show() to see the rows.")
        return as_html(self.schema.fields, shown.rows, shown.footer if shown.rows else "No rows.")

    def _preview_size(self) -> tuple[int, int]:
        return (
            int(self._setting("spark.sql.repl.eagerEval.maxNumRows", "20")),
            int(self._setting("spark.sql.repl.eagerEval.truncate", "20")),
        )
