"""Measuring, searching, cutting and formatting text."""

from __future__ import annotations

from firesteel.sql.arguments import expect
from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import (
    call_given,
    operand,
    optional_lit,
    or_default,
    seed_or_random,
)
from firesteel.sql.functions.basic import lit


def length(col: ColumnOrName) -> Column:
    """How many characters text has, or how many bytes a binary value has."""
    return call("length", col)


def char_length(str: ColumnOrName) -> Column:
    """Another name for `length`."""
    return call("char_length", str)


def character_length(str: ColumnOrName) -> Column:
    """Another name for `length`."""
    return call("character_length", str)


def octet_length(col: ColumnOrName) -> Column:
    """The size in bytes."""
    return call("octet_length", col)


def bit_length(col: ColumnOrName) -> Column:
    """The size in bits."""
    return call("bit_length", col)


def ascii(col: ColumnOrName) -> Column:
    """The code point of the first character."""
    return call("ascii", col)


def char(col: ColumnOrName) -> Column:
    """The character whose code is the number modulo 256."""
    return call("char", col)


def chr(n: ColumnOrName) -> Column:
    """Another name for `char`."""
    return call("chr", n)


def upper(col: ColumnOrName) -> Column:
    """The text in upper case."""
    return call("upper", col)


def ucase(str: ColumnOrName) -> Column:
    """Another name for `upper`."""
    return call("ucase", str)


def lower(col: ColumnOrName) -> Column:
    """The text in lower case."""
    return call("lower", col)


def lcase(str: ColumnOrName) -> Column:
    """Another name for `lower`."""
    return call("lcase", str)


def initcap(col: ColumnOrName) -> Column:
    """Each word with a capital first, and the rest in lower case."""
    return call("initcap", col)


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Strips spaces, or the characters of `trim`, from both ends."""
    return call("trim", col) if trim is None else call("trim", trim, col)


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Strips spaces, or the characters of `trim`, from the start."""
    return call("ltrim", col) if trim is None else call("ltrim", trim, col)


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Strips spaces, or the characters of `trim`, from the end."""
    return call("rtrim", col) if trim is None else call("rtrim", trim, col)


def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """Another name for `trim`."""
    return call_given("btrim", str, trim)


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """Fills on the left with `pad`, or cuts, to `len` characters."""
    return call("lpad", col, lit(len), lit(pad))


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """Fills on the right with `pad`, or cuts, to `len` characters."""
    return call("rpad", col, lit(len), lit(pad))


def left(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The first `len` characters."""
    return call("left", str, len)


def right(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The last `len` characters."""
    return call("right", str, len)


def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """`len` characters from `pos`, which counts from 1, or from the end if negative."""
    return call("substring", str, operand(pos), operand(len))


def substr(str: ColumnOrName, pos: ColumnOrName, len: ColumnOrName | None = None) -> Column:
    """As `substring`; without `len`, all the rest."""
    return call_given("substr", str, pos, len)


def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    """What precedes the `count`th `delim`, or follows it, counting back, if negative."""
    return call("substring_index", str, lit(delim), lit(count))


def split(str: ColumnOrName, pattern: Column | str, limit: ColumnOrName | int = -1) -> Column:
    """The pieces between matches of a regular expression; at most `limit`, if positive."""
    return call("split", str, lit(pattern), operand(limit))


def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName) -> Column:
    """One of the pieces between delimiters, counting from 1, or back if negative."""
    return call("split_part", src, delimiter, partNum)


def sentences(
    string: ColumnOrName, language: ColumnOrName | None = None, country: ColumnOrName | None = None
) -> Column:
    """The text's sentences, each as an array of words."""
    return call("sentences", string, or_default(language, ""), or_default(country, ""))


def concat_ws(sep: str, *cols: ColumnOrName) -> Column:
    """Joins texts and arrays of text with `sep`, passing over nulls."""
    return call("concat_ws", lit(sep), *cols)


def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    """The text `n` times over."""
    return call("repeat", col, operand(n))


def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    """Puts `replace`, or nothing, in place of each `search`."""
    return call_given("replace", src, search, replace)


def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    """Swaps each character of `matching` for the one at its place in `replace`."""
    return call("translate", srcCol, lit(matching), lit(replace))


def overlay(
    src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1
) -> Column:
    """Writes `replace` over `len` characters from `pos`; by default, over as many as it has."""
    expect("pos", pos, Column, int, str)
    expect("len", len, Column, int, str)
    return call("overlay", src, replace, operand(pos), operand(len))


def mask(
    col: ColumnOrName,
    upperChar: ColumnOrName | None = None,
    lowerChar: ColumnOrName | None = None,
    digitChar: ColumnOrName | None = None,
    otherChar: ColumnOrName | None = None,
) -> Column:
    """Hides capitals, small letters and digits behind one character each."""
    letters = or_default(upperChar, "X"), or_default(lowerChar, "x")
    return call("mask", col, *letters, or_default(digitChar, "n"), or_default(otherChar, None))


def quote(col: ColumnOrName) -> Column:
    """The text in single quotes, with a backslash before each that it holds."""
    return call("quote", col)


def elt(*inputs: ColumnOrName) -> Column:
    """The nth of the later arguments, where n is the first and counts from 1."""
    return call("elt", *inputs)


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Whether `right` occurs in `left`."""
    return call("contains", left, right)


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    """Whether the text begins with `prefix`."""
    return call("startswith", str, prefix)


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    """Whether the text finishes with `suffix`."""
    return call("endswith", str, suffix)


def instr(
    str: ColumnOrName,
    substr: Column | str,
    start: Column | int | None = None,
    occurrence: Column | int | None = None,
) -> Column:
    """Where `substr` occurs, counting from 1; 0 if it doesn't."""
    if start is None and occurrence is not None:
        start = 1
    return call_given("instr", str, lit(substr), optional_lit(start), optional_lit(occurrence))


def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """Where `substr` first occurs from `pos` on, counting from 1; 0 if it doesn't."""
    return call("locate", lit(substr), str, lit(pos))


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | None = None) -> Column:
    """As `locate`, with columns for all its arguments."""
    return call_given("position", substr, str, start)


def find_in_set(str: ColumnOrName, str_array: ColumnOrName) -> Column:
    """The text's place, from 1, in a list separated by commas; 0 if it is absent."""
    return call("find_in_set", str, str_array)


def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    """How many edits turn one text into the other; -1 if more than `threshold`."""
    return call_given("levenshtein", left, right, optional_lit(threshold))


def jaro_winkler_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """How alike two texts are, from 0 to 1."""
    return call("jaro_winkler_similarity", left, right)


def soundex(col: ColumnOrName) -> Column:
    """A four-character code of how an English name sounds."""
    return call("soundex", col)


def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """How often a regular expression matches."""
    return call("regexp_count", str, regexp)


def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    """Group `idx` of the first match; empty if there is none."""
    return call("regexp_extract", str, lit(pattern), lit(idx))


def regexp_extract_all(
    str: ColumnOrName, regexp: ColumnOrName, idx: int | Column | None = None
) -> Column:
    """Group `idx` (1 by default) of every match."""
    return call_given("regexp_extract_all", str, regexp, optional_lit(idx))


def regexp_instr(
    str: ColumnOrName, regexp: ColumnOrName, idx: int | Column | None = None
) -> Column:
    """Where the first match begins, counting from 1; 0 if there is none."""
    return call_given("regexp_instr", str, regexp, optional_lit(idx))


def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The first match, or null."""
    return call("regexp_substr", str, regexp)


def regexp_replace(
    string: ColumnOrName,
    pattern: str | Column,
    replacement: str | Column,
    position: int | Column | None = None,
) -> Column:
    """Replaces every match; `$1` in `replacement` stands for a group."""
    return call_given(
        "regexp_replace", string, lit(pattern), lit(replacement), optional_lit(position)
    )


def format_number(col: ColumnOrName, d: int) -> Column:
    """The number with `d` decimal places, and commas between thousands."""
    return call("format_number", col, lit(d))


def format_string(format: str, *cols: ColumnOrName) -> Column:
    """Fills in a format, as Java's `String.format` does."""
    return call("format_string", lit(format), *cols)


def printf(format: ColumnOrName, *cols: ColumnOrName) -> Column:
    """As `format_string`, with a column for the format."""
    return call("printf", format, *cols)


def to_char(col: ColumnOrName, format: ColumnOrName) -> Column:
    """Writes a number, time or binary value in a format such as `$99.99`."""
    return call("to_char", col, format)


def to_varchar(col: ColumnOrName, format: ColumnOrName) -> Column:
    """Another name for `to_char`."""
    return call("to_varchar", col, format)


def to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """Reads a decimal in a format such as `$99.99`."""
    return call("to_number", col, format)


def try_to_number(col: ColumnOrName, format: ColumnOrName) -> Column:
    """As `to_number`, but null for text that doesn't fit."""
    return call("try_to_number", col, format)


def randstr(length: Column | int, seed: Column | int | None = None) -> Column:
    """Random letters and digits for each row."""
    return call("randstr", lit(length), seed_or_random(seed))
