"""Names and text as SQL, so that they can never be read as code."""

import re


def quote_name(name: str, always: bool = False) -> str:
    """A name as SQL, in backticks if it needs them."""
    if not always and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_text(text: str) -> str:
    """A SQL string literal that holds exactly `text`."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
