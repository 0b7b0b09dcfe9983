"""Lays out rows as the text that `show` prints."""

from __future__ import annotations

import re
from typing import NamedTuple

from firesteel._core import Frame

_ESCAPES = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\f": r"\f", "\b": r"\b", "\v": r"\v", "\a": r"\a"}
)
# The characters that Spark gives two cells: East Asian ones, and those past 16 bits.
_WIDE = (
    "[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6f"
    "\uff00-\uff60\uffe0-\uffe6\U00010000-\U0010ffff]"
)
_LEAST_WIDTH = 3


class Preview(NamedTuple):
    """The first rows of a frame, as text."""

    names: list[str]
    rows: list[list[str]]
    has_more: bool

    @property
    def footer(self) -> str:
        count = len(self.rows)
        return f"only showing top {count} {'row' if count == 1 else 'rows'}" * self.has_more


def preview(frame: Frame, count: int, truncate: int) -> Preview:
    """Fetches `count` rows, and cuts cells to `truncate` characters if that is positive."""
    count = min(max(count, 0), 2**31)
    names = frame.names
    table = frame.limit(count + 1).texts().collect()
    columns = [table.column(index) for index in range(len(names))]
    rows = [
        [_cell(column[at], truncate) for column in columns] for at in range(min(count, len(table)))
    ]
    return Preview([name.translate(_ESCAPES) for name in names], rows, len(table) > count)


def _cell(value: str | None, truncate: int) -> str:
    text = "NULL" if value is None else value.translate(_ESCAPES)
    if truncate <= 0 or len(text) <= truncate:
        return text
    return text[:truncate] if truncate < 4 else text[: truncate - 3] + "..."


def _width(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(re.findall(_WIDE, text))


def _widest(texts: list[str]) -> int:
    return max([_LEAST_WIDTH, *map(_width, texts)])


def _padded(text: str, width: int, to_right: bool = False) -> str:
    gap = " " * (width - _width(text))
    return gap + text if to_right else text + gap


def as_grid(shown: Preview, to_right: bool) -> str:
    """A table with a line for each row."""
    widths = [_widest(list(column)) for column in zip(shown.names, *shown.rows, strict=True)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"

    def line(cells: list[str]) -> str:
        padded = (_padded(c, width, to_right) for c, width in zip(cells, widths, strict=True))
        return "|" + "|".join(padded) + "|"

    return "\n".join([rule, line(shown.names), rule, *map(line, shown.rows), rule, shown.footer])


def as_records(shown: Preview) -> str:
    """A block for each row, with a line for each column."""
    if not shown.rows:
        return "(0 rows)"
    left, right = _widest(shown.names), _widest([cell for row in shown.rows for cell in row])
    lines = []
    for number, row in enumerate(shown.rows):
        lines.append(f"-RECORD {number}".ljust(left + right + 5, "-"))
        for name, cell in zip(shown.names, row, strict=True):
            lines.append(f" {_padded(name, left)} | {_padded(cell, right)} ")
    return "\n".join([*lines, shown.footer])
