"""Stages that cut text into words, and sift or group the words."""

from __future__ import annotations

import re
from importlib import resources
from typing import TYPE_CHECKING

from firesteel._missing import unsupported
from firesteel.errors import IllegalArgumentException
from firesteel.ml._columns import TEXT, WORDS, append, texts
from firesteel.ml.base import Transformer
from firesteel.ml.feature._stage import ManyColumns, OneColumn
from firesteel.ml.param import TypeConverters as To
from firesteel.ml.param.setting import Setting, at_least
from firesteel.sql import functions as F
from firesteel.sql.column import Column, call

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_LANGUAGES_WITH_OWN_LOWER_CASE = ("az", "lt", "tr")


def _split(text: Column, pattern: str) -> Column:
    """Splits as Java's `String.split` does, which drops the empty pieces at the end."""
    pieces = F.split(text, pattern)
    ends = F.transform(pieces, lambda piece, index: F.when(piece != "", index + 1).otherwise(0))
    return F.when(text == "", pieces).otherwise(F.slice(pieces, 1, F.array_max(ends)))


class Tokenizer(OneColumn, Transformer):
    """Turns text to lower case, and cuts it at each white-space character."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._output(dataset, _split(F.lower(self._input(dataset, TEXT).column), r"\s"))


class RegexTokenizer(OneColumn, Transformer):
    """Cuts text into words by a regular expression, in Java's dialect."""

    pattern = Setting("what matches the gaps, or the words", To.toString, r"\s+")
    gaps = Setting("whether the pattern matches gaps rather than words", To.toBoolean, True)
    minTokenLength = Setting("the length of the shortest word kept", To.toInt, 1, at_least(0))
    toLowercase = Setting("whether to turn the text to lower case first", To.toBoolean, True)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        text = self._input(dataset, TEXT).column
        text = F.lower(text) if self._get("toLowercase") else text
        pattern, shortest = self._get("pattern"), self._get("minTokenLength")
        if not self._get("gaps"):
            words = F.regexp_extract_all(text, F.lit(pattern), 0)
        else:
            words = F.split(text, pattern) if shortest else _split(text, pattern)
        return self._output(dataset, F.filter(words, lambda word: F.length(word) >= shortest))


class StopWordsRemover(ManyColumns, Transformer):
    """Drops common words, by default those of English."""

    stopWords = Setting(
        "the words to drop", To.toListString, lambda self: self.loadDefaultStopWords("english")
    )
    caseSensitive = Setting("whether case matters", To.toBoolean, False)
    locale = Setting("the language whose rules of case apply", To.toString, "en")

    @staticmethod
    def loadDefaultStopWords(language: str) -> list[str]:
        """The stop words of a language, such as english or german."""
        files = (resources.files("firesteel.ml.feature") / "stopwords").iterdir()
        lists = {file.name[:-4]: file for file in files if file.name.endswith(".txt")}
        if language not in lists:
            known = ", ".join(sorted(lists))
            raise IllegalArgumentException(f"No stop words for {language!r}. Choose from: {known}.")
        return lists[language].read_text(encoding="utf-8").split()

    def _transform(self, dataset: DataFrame) -> DataFrame:
        exact, locale = self._get("caseSensitive"), self._get("locale")
        if not exact and re.split("[-_]", locale.lower())[0] in _LANGUAGES_WITH_OWN_LOWER_CASE:
            raise unsupported(f"The locale {locale} in StopWordsRemover", "Set caseSensitive.")
        stops = texts(word if exact else word.lower() for word in self._get("stopWords"))

        def is_kept(word: Column) -> Column:
            return call("label_index", word if exact else F.lower(word), stops).isNull()

        for source, output in self._pairs(dataset, WORDS):
            dataset = append(dataset, output, F.filter(source.column, is_kept))
        return dataset


class NGram(OneColumn, Transformer):
    """Gives each run of `n` words, joined by spaces."""

    n = Setting("the number of words in a run", To.toInt, 2, at_least(1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        words = self._input(dataset, WORDS).column
        return self._output(dataset, call("ngrams", words, F.lit(self._get("n"))))
