"""A DataFrame as an HTML table. Every name and value is escaped, so it stays text."""

from __future__ import annotations

import threading
from concurrent.futures import Future
from html import escape

from firesteel._core import Frame, Session
from firesteel.sql.dataframe.text import Preview, preview
from firesteel.sql.types import NumericType, StructField

_CELL = "white-space:pre;padding:0.25em 0.75em;text-align:"
_FAINT = "font-weight:normal;opacity:0.65"


def preview_within(
    seconds: float, session: Session, frame: Frame, count: int, truncate: int
) -> Preview | None:
    """The first rows; or `None`, with the job cancelled, if they take longer than `seconds`."""
    outcome: Future[Preview] = Future()

    def fetch() -> None:
        try:
            outcome.set_result(preview(frame, count, truncate))
        except BaseException as error:
            outcome.set_exception(error)

    # On a thread of its own, so that a late cancel cannot hit the user's next action.
    thread = threading.Thread(target=fetch, daemon=True)
    thread.start()
    try:
        thread.join(seconds)
        return outcome.result() if outcome.done() else None
    finally:
        # The job may not have begun when the first cancel comes.
        while not outcome.done():
            session.cancel(thread.ident)
            thread.join(0.02)


def as_html(fields: list[StructField], rows: list[list[str]], note: str) -> str:
    """A table with each column's type under its name, and a note below."""
    styles = [_CELL + ("right" if isinstance(f.dataType, NumericType) else "left") for f in fields]
    header = "".join(
        f'<th style="{style}">{escape(field.name)}<br>'
        f'<span style="{_FAINT}">{escape(field.dataType.simpleString())}</span></th>'
        for field, style in zip(fields, styles, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(f'<td style="{s}">{escape(c)}</td>' for c, s in zip(row, styles, strict=True))
        + "</tr>"
        for row in rows
    )
    caption = f'<p style="{_FAINT}">{escape(note)}</p>' if note else ""
    # The classes keep MathJax from reading the text between two dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
        f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>{caption}</div>"
    )
