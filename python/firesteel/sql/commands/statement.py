"""A cursor over a command's tokens, with the small grammars that commands share."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from firesteel import _core
from firesteel._core import Expr, Frame
from firesteel._missing import unsupported
from firesteel.errors import ParseException, PySparkNotImplementedError
from firesteel.sql import types as T
from firesteel.sql.catalog.metastore import Relation
from firesteel.sql.catalog.names import split_name
from firesteel.sql.catalog.resolver import Query
from firesteel.sql.conversion import to_table

if TYPE_CHECKING:
    from firesteel.sql.session import SparkSession

Item = TypeVar("Item")

_QUERY_WORDS = ("SELECT", "WITH", "VALUES", "TABLE", "FROM")
_CONSTRAINTS = ("DEFAULT", "GENERATED", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "CONSTRAINT")


def result_frame(session: "SparkSession", columns: str, rows: Iterable[Sequence[Any]]) -> Frame:
    """A command's result. `columns` is DDL."""
    schema = T.parse_schema(columns) if columns else T.StructType()
    return session._core.local([to_table(rows, schema)], sized=True)


class Statement:
    """Words match in any case. A command must call `end` or `query` before it changes anything."""

    def __init__(self, session: "SparkSession", query: Query) -> None:
        self.session = session
        self.resolver = session._resolver
        self._query = query
        self._tokens = _core.tokenize(query.text)
        while self._tokens and self._tokens[-1][:2] == ("symbol", ";"):
            self._tokens.pop()
        self._at = 0
        self._positional = list(query.positional)
        self._common_tables = self.fragment("")

    def result(self, columns: str, rows: Iterable[Sequence[Any]]) -> Frame:
        return result_frame(self.session, columns, rows)

    def kind(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at][0] if at < len(self._tokens) else "end"

    def word(self, ahead: int = 0) -> str:
        """The coming keyword, in upper case, or symbol; "" for anything else."""
        if self.kind(ahead) not in ("word", "symbol"):
            return ""
        return self._tokens[self._at + ahead][1].upper()

    def take(self, *choices: str) -> bool:
        """Moves past the first of these phrases that comes next, if one does."""
        for choice in choices:
            words = choice.split()
            if all(self.word(i) == word for i, word in enumerate(words)):
                self._at += len(words)
                return True
        return False

    def expect(self, *choices: str) -> None:
        if not self.take(*choices):
            raise self.error(" or ".join(choices))

    def end(self) -> None:
        if self.kind() != "end":
            raise self.error("the end of the statement")

    def error(self, expected: str) -> ParseException:
        if self.kind() == "end":
            found = "the statement ends"
        else:
            start = self._tokens[self._at][2]
            line = self._query.text.count("\n", 0, start) + 1
            found = f"line {line} has {self._query.text[start : start + 30]!r}"
        return ParseException(f"Expected {expected}, but {found}.", "PARSE_SYNTAX_ERROR")

    def refuse(self, command: str) -> PySparkNotImplementedError | ParseException:
        """The error for a form of `command` that is not handled, named by its next word."""
        if self.kind() != "word":
            return self.error(f"a keyword after {command}")
        return unsupported(f"the SQL statement {command} {self.word()}")

    def _text(self, expected: str, *kinds: str) -> str:
        if self.kind() not in kinds:
            raise self.error(expected)
        self._at += 1
        return self._tokens[self._at - 1][1]

    def identifier(self) -> str:
        return self._text("a name", "word", "quoted")

    def integer(self) -> int:
        if self.kind() != "number" or not self._tokens[self._at][1].isdigit():
            raise self.error("a whole number")
        return int(self._text("", "number"))

    def string(self) -> str:
        """A string literal, or a parameter that holds text."""
        if (parameter := self._parameter()) is not None:
            return self.resolver.constant(parameter.cast('"string"')) or ""
        return self._text("text in quotes", "string")

    def _parameter(self) -> Expr | None:
        if self.take(":"):
            name = self.identifier()
            found = self._query.named.get(name)
        elif self.take("?"):
            name, found = "?", self._positional.pop(0) if self._positional else None
        else:
            return None
        if found is None:
            raise ParseException(f"`args` has no value for {name}.", "UNBOUND_SQL_PARAMETER")
        return found

    def dotted(self) -> list[str]:
        parts = [self.identifier()]
        while self.take("."):
            parts.append(self.identifier())
        return parts

    def name(self) -> list[str]:
        """The parts of the name of a table, view or database."""
        if not self.take("IDENTIFIER ("):
            return self.dotted()
        parts = split_name(self.string())
        self.expect(")")
        return parts

    def relation(self) -> Relation:
        return self.resolver.get(self.name())

    def pattern(self) -> str | None:
        """`[LIKE] 'pattern'`, if it comes next."""
        return self.string() if self.take("LIKE") or self.kind() == "string" else None

    def listed(self, read: Callable[[], Item]) -> list[Item]:
        """Items in parentheses, separated by commas."""
        self.expect("(")
        items = [read()]
        while self.take(","):
            items.append(read())
        self.expect(")")
        return items

    def key(self) -> str:
        return self.string() if self.kind() == "string" else ".".join(self.dotted())

    def pairs(self) -> dict[str, str]:
        """The list after OPTIONS or TBLPROPERTIES."""

        def pair() -> tuple[str, str]:
            key = self.key()
            self.take("=")
            if self.word() in ("TRUE", "FALSE"):
                return key, self.identifier().lower()
            return key, self._text("", "number") if self.kind() == "number" else self.string()

        return dict(self.listed(pair))

    def _span(self, expected: str, stops: Sequence[str], opening: str, closing: str) -> str:
        """The text up to a comma, a closing parenthesis or one of `stops`, outside brackets."""
        first, depth = self._at, 0
        while self.kind() != "end" and (depth > 0 or self.word() not in (",", ")", *stops)):
            if self.kind() == "symbol":
                depth += sum((mark in opening) - (mark in closing) for mark in self.word())
            self._at += 1
        if self._at == first:
            raise self.error(expected)
        return self._query.text[self._tokens[first][2] : self._tokens[self._at - 1][3]]

    def expression(self, *stops: str) -> Query:
        """The text up to a comma or one of `stops`, with the parameters that belong to it."""
        first = self._at
        return self._passed(first, self._span("an expression", stops, "([", ")]"))

    def _passed(self, first: int, text: str) -> Query:
        """Gives `text` the parameters of the tokens from `first` to the cursor."""
        count = sum(token[:2] == ("symbol", "?") for token in self._tokens[first : self._at])
        own, self._positional = self._positional[:count], self._positional[count:]
        return self.fragment(text)._replace(positional=own)

    def fragment(self, text: str) -> Query:
        """Other text, with the statement's named parameters and frames."""
        return self._query._replace(text=text, positional=())

    def _type(self) -> T.DataType:
        # Queries see both as strings; only a table keeps the length.
        bounded = T.VarcharType if self.word() == "VARCHAR" else T.CharType
        if self.take("VARCHAR (", "CHAR (", "CHARACTER ("):
            length = self.integer()
            self.expect(")")
            return bounded(length)
        return T.parse_type(self._span("a type", ("NOT", "COMMENT", *_CONSTRAINTS), "(<", ")>"))

    def field(self, keys: list[list[str]] | None = None) -> T.StructField:
        """A column's definition. As in Spark, a table of files does not enforce NOT NULL.

        PRIMARY KEY may follow only if there are `keys` to add it to.
        """
        if self.word(1) == "KEY" or (self.word() in _CONSTRAINTS and self.word(1) == "("):
            raise unsupported(f"the table constraint {self.word()}")
        name = self.identifier()
        field = T.StructField(name, self._type())
        while self.kind() == "word":
            if keys is not None and self.take("PRIMARY KEY"):
                keys.append([name])
            elif self.word() in _CONSTRAINTS:
                raise unsupported(f"{self.word()} in a column's definition")
            elif self.take("NOT NULL"):
                field.nullable = False
            else:
                self.expect("COMMENT")
                field.metadata["comment"] = self.string()
        return field

    def partition_spec(self) -> dict[str, Expr | None]:
        """`PARTITION (a = 1, b)`, if it comes next."""

        def entry() -> tuple[str, Expr | None]:
            name = self.identifier()
            if not self.take("="):
                return name, None
            return name, self._parameter() or Expr.parse(self._span("a value", (), "(", ")"))

        return dict(self.listed(entry)) if self.take("PARTITION") else {}

    def mentions(self, phrase: str) -> bool:
        """Whether these two words come next to each other before the statement's query."""
        words = [self.word(ahead) for ahead in range(len(self._tokens) - self._at)]
        words = list(itertools.takewhile(lambda word: word not in ("AS", "SELECT"), words))
        return phrase in map(" ".join, itertools.pairwise(words))

    def at_query(self) -> bool:
        ahead = 0
        while self.word(ahead) == "(":
            ahead += 1
        # A list of columns may begin with one that is called `values` or `from`.
        return self.word(ahead) in _QUERY_WORDS and self.word(ahead + 1) not in (",", ")")

    def query(self) -> Query:
        """The rest of the statement."""
        if self.kind() == "end":
            raise self.error("a query")
        text = self._query.text[self._tokens[self._at][2] : self._tokens[-1][3]]
        self._at = len(self._tokens)
        return self.with_common_tables(self.fragment(text)._replace(positional=self._positional))

    def with_common_tables(self, query: Query) -> Query:
        """A query that can read those of the statement's WITH clause."""
        common = self._common_tables
        positional = [*common.positional, *query.positional]
        return query._replace(text=common.text + query.text, positional=positional)

    def skip_common_tables(self) -> None:
        """Moves past a WITH clause that comes before INSERT, UPDATE or DELETE, and keeps it."""
        if self.word() != "WITH":
            return
        depth = 0
        for ahead in range(len(self._tokens)):
            word = self.word(ahead)
            depth += (word == "(") - (word == ")")
            if depth == 0 and word == ")" and self.word(ahead + 1) not in (",", "AS"):
                if self.word(ahead + 1) in ("INSERT", "UPDATE", "DELETE"):
                    self._at = ahead + 1
                    text = self._query.text[: self._tokens[self._at][2]]
                    self._common_tables = self._passed(0, text)
                return
