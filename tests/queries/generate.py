"""Seeded, typed SQL queries that have one right answer.

No answer depends on the order of rows. Nor does it depend on the order of evaluation, which Spark
leaves open: a query holds at most one operation that can fail, in a place where it must be
evaluated or must not be, and reads one row if that operation can fail in several ways.
"""

import random
import re

from . import grammar
from .tables import ROW_COUNTS

_CHOICE = re.compile(r"<([^<>]*\|[^<>]*)>")
_HOLE = re.compile(r"\{\{|\}\}|\{(\w+)\}")
_ESCAPE = re.compile(r"OR_BITS|(?<=ARRAY)LT|(?<=INT|ING)GT|\b[LG]T\b")
_ZONES = ["UTC", "UTC", "UTC", "America/Los_Angeles"]


class _Writer:
    """Writes one query, and notes the operations in it."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.ansi = self.random.random() < 0.6
        self.operations = []
        self.ordered = False
        self.risk = ""
        self.qualifier = ""

    def choose(self, template):
        """Settles a template's choices, and notes the operation."""
        chosen = _CHOICE.sub(lambda match: self.pick(match[1].split("|")), template)
        chosen = _ESCAPE.sub(lambda match: grammar.ESCAPES[match[0]], chosen)
        self.operations.append(chosen)
        return chosen

    def narrow(self, kind):
        while kind in grammar.UNIONS:
            kind = self.pick(grammar.UNIONS[kind].split())
        return kind

    def leaf(self, kind):
        columns, literals = grammar.LEAVES[kind]
        if self.random.random() < 0.15:
            return self.pick(literals)
        return self.qualifier + self.pick(columns.split())

    def risk_of(self, template):
        mark = re.match(r"[!?]*", template)[0]
        return mark[:1] if self.ansi or len(mark) == 2 else ""

    def expression(self, kind, depth, may_fail=False):
        if kind in grammar.SUMMANDS:
            return self.pick(grammar.SUMMANDS[kind])
        if depth > 0 and kind in grammar.COMPARABLE and self.random.random() < 0.1:
            return self.conditional(kind, depth, may_fail)
        kind = self.narrow(kind)
        if depth <= 0 or kind not in grammar.TEMPLATES:
            return self.leaf(kind)
        return self.operation(grammar.TEMPLATES[kind], depth, may_fail)

    def operation(self, templates, depth, may_fail):
        may_fail = may_fail and not self.risk
        template = self.pick([each for each in templates if may_fail or not self.risk_of(each)])
        self.risk = self.risk or self.risk_of(template)
        # A null beside a failing operand may or may not spare it from being evaluated.
        is_unary = len(re.findall(r"\{\w+\}", template)) == 1
        is_strict = is_unary and not re.search("try_|TRY_|typeof|NULL|->", template)
        return self.fill(template.lstrip("!? "), depth - 1, may_fail and is_strict)

    def conditional(self, kind, depth, may_fail):
        return self.fill(self.pick(grammar.CONDITIONALS), depth - 1, may_fail, kind)

    def fill(self, template, depth, may_fail=False, common=None):
        common = common or self.pick(grammar.COMPARABLE)

        def fill_hole(match):
            if not match[1]:
                return match[0][0]
            kind = common if match[1] == "T" else match[1]
            is_leaf = self.random.random() < 0.45
            return self.expression(kind, 0 if is_leaf else depth, may_fail and kind == common_kind)

        template = self.choose(template)
        holes = [name for name in _HOLE.findall(template) if name]
        common_kind = holes[0] if len(holes) == 1 and holes[0] != "T" else common
        return _HOLE.sub(fill_hole, template)

    def column(self, kind, table=""):
        """An expression that can't fail and is no constant, so no position in ORDER BY either."""
        self.qualifier = f"{table}." if table else ""
        name = self.qualifier + self.pick(grammar.LEAVES[self.narrow(kind)][0].split())
        if self.random.random() < 0.25:
            name = f"if({self.qualifier}id = 3, NULL, {self.expression(kind, 1)})"
        self.qualifier = ""
        return name

    def predicate(self, table=""):
        self.qualifier = f"{table}." if table else ""
        text = self.expression("bool", 1)
        self.qualifier = ""
        return text

    def select(self, expression):
        if not self.risk:
            return f"SELECT id, {expression} FROM t"
        count = 1 if self.risk == "?" else self.pick([1, 2, 4])
        rows = sorted(self.random.sample(range(ROW_COUNTS["t"]), count))
        return f"SELECT id, {expression} FROM t WHERE id IN ({', '.join(map(str, rows))})"

    def scalar(self):
        # Each operation is as likely as any other to be outermost.
        kinds = list(grammar.TEMPLATES)
        [kind] = self.random.choices(kinds, [len(grammar.TEMPLATES[each]) for each in kinds])
        depth = self.pick([1, 1, 2, 2, 3])
        return self.select(self.operation(grammar.TEMPLATES[kind], depth, may_fail=True))

    def branching(self):
        return self.select(self.conditional(self.pick(grammar.COMPARABLE), 2, may_fail=True))

    def loosely_typed(self):
        self.risk = "?"
        return self.select(self.fill(self.pick(grammar.LOOSELY_TYPED), 0))

    def sorting(self):
        self.ordered = True
        direction = self.choose("<ASC|DESC|ASC NULLS LAST|DESC NULLS FIRST>")
        limit = self.choose("<| LIMIT 5| LIMIT 4 OFFSET 3>")
        key = self.column("ordered")
        return f"SELECT id FROM t WHERE {self.predicate()} ORDER BY {key} {direction}, id{limit}"

    def aggregation(self):
        value = self.fill(self.pick(grammar.GROUP_AGGREGATES), self.pick([0, 0, 0, 1]))
        if "CASE WHEN" in self.operations[0]:  # It may overflow, so every group must be computed.
            return self.pick([f"SELECT {value} FROM t", f"SELECT g, {value} FROM t GROUP BY g"])
        where = self.pick(["", "", f" WHERE {self.predicate()}", " WHERE id < 0"])
        shape = self.pick(["whole", "key", "key", "having", "sets"])
        self.operations.append(f"aggregate by {shape}")
        if shape == "whole":
            return f"SELECT {value} FROM t{where}"
        if shape == "key":
            return f"SELECT {self.column('ordered')} AS k, {value} FROM t{where} GROUP BY 1"
        if shape == "having":
            return f"SELECT g, {value} FROM t{where} GROUP BY g HAVING count(i) > 2"
        sets = self.choose("<ROLLUP(g, p)|CUBE(g, p)|GROUPING SETS ((g), (p), ())>")
        return f"SELECT g, p, grouping(g), {value} FROM t{where} GROUP BY {sets}"

    def window(self):
        partition = self.pick(["", "PARTITION BY g ", "PARTITION BY p ", "PARTITION BY f "])
        order = f"ORDER BY {self.column('atom')}{self.pick(['', ' DESC', ' NULLS LAST'])}"
        rows = (
            "ROWS BETWEEN <UNBOUNDED PRECEDING|2 PRECEDING|CURRENT ROW>"
            " AND <CURRENT ROW|1 FOLLOWING|UNBOUNDED FOLLOWING>"
        )
        shape = self.pick(["rank", "position", "peers", "rows", "range", "edge"])
        if shape == "rank":
            call = self.choose("<rank|dense_rank|percent_rank|cume_dist>()")
        elif shape == "position":
            calls = ["row_number()", "ntile(<1|3|20>)", "<lag|lead>({any}<|, 2|, 0>)"]
            call = self.fill(self.pick([*calls, "<lag|lead>(i, 1, <-1|n>)"]), 0)
            order += ", id"
        elif shape == "edge":
            call = self.fill("<first_value({any})|last({any})|nth_value({any}, 2)>", 0)
            call += self.choose("<| IGNORE NULLS>")
            order += f", id {self.choose(rows)}"
        else:
            call = self.fill(self.pick(grammar.AGGREGATES), 0)
            if shape == "rows":
                order += f", id {self.choose(rows)}"
            elif shape == "range":
                order = self.choose(
                    "ORDER BY <n|r|m|g>< DESC|> RANGE BETWEEN <2 PRECEDING|CURRENT ROW>"
                    " AND <1 FOLLOWING|CURRENT ROW|UNBOUNDED FOLLOWING>"
                )
            elif self.random.random() < 0.3:
                order = ""
        return f"SELECT id, {call} OVER ({partition}{order}) FROM t"

    def comparison(self, operator):
        kind = self.pick(grammar.COMPARABLE)
        return f"{self.column(kind, 't')} {self.choose(operator)} {self.column(kind, 'u')}"

    def join(self):
        how = self.choose("<INNER|LEFT|RIGHT|FULL|LEFT SEMI|LEFT ANTI> JOIN")
        ids = "t.id" if "SEMI" in how or "ANTI" in how else "t.id, u.id"
        if self.random.random() < 0.2:
            key = self.pick("g i d s m dt ai st".split())
            return f"SELECT {key}, {ids} FROM t {how} u USING ({key})"
        condition = self.comparison("<=|=|=|LT=GT|LT>")
        if self.random.random() < 0.4:
            condition += f" {self.pick(['AND', 'AND', 'OR'])} {self.predicate(self.pick('tu'))}"
        where = f" WHERE {self.predicate('t')}" if self.random.random() < 0.3 else ""
        return f"SELECT {ids} FROM t {how} u ON {condition}{where}"

    def set_operation(self):
        kinds = [self.pick(grammar.COMPARABLE) for _ in range(self.pick([1, 1, 2]))]
        left, right = (", ".join(self.column(kind) for kind in kinds) for _ in "tu")
        operator = self.choose("<UNION|UNION ALL|INTERSECT|INTERSECT ALL|EXCEPT|EXCEPT ALL>")
        if self.random.random() < 0.1:
            return f"SELECT DISTINCT {left} FROM t"
        return f"SELECT {left} FROM t {operator} SELECT {right} FROM u"

    def subquery(self):
        kind = self.pick(grammar.COMPARABLE)
        link = self.pick(["", " WHERE u.g = t.g", f" WHERE {self.predicate('u')}"])
        shape = self.pick(["in", "exists", "scalar", "common table"])
        self.operations.append(f"{shape} subquery{' with a link' if 't.g' in link else ''}")
        negation = self.pick(["", "NOT "])
        if shape == "in":
            inner = f"SELECT {self.column(kind, 'u')} FROM u{link}"
            return f"SELECT id FROM t WHERE {self.column(kind, 't')} {negation}IN ({inner})"
        if shape == "exists":
            inner = f"SELECT 1 FROM u WHERE {self.comparison('<=|=|GT>')}"
            return f"SELECT id FROM t WHERE {negation}EXISTS ({inner}){self.pick(['', ' OR p'])}"
        if shape == "scalar":
            value = f"{self.choose('<min|max|count>')}({self.column(kind, 'u')})"
            return f"SELECT id, (SELECT {value} FROM u{link}) AS v FROM t"
        inner = f"SELECT g, {self.column(kind)} AS v FROM t"
        return f"WITH c AS ({inner}) SELECT g, v FROM c WHERE v = (SELECT max(v) FROM c)"

    def generator(self):
        call = self.fill("<explode|explode_outer|posexplode|posexplode_outer>(<{array}|{map}>)", 1)
        return f"SELECT id, {call} FROM t"


_SHAPES = {
    _Writer.scalar: 66,
    _Writer.branching: 4,
    _Writer.loosely_typed: 5,
    _Writer.sorting: 2,
    _Writer.aggregation: 7,
    _Writer.window: 5,
    _Writer.join: 4,
    _Writer.set_operation: 3,
    _Writer.subquery: 3,
    _Writer.generator: 1,
}


def generate(number, seed=0):
    """Query `number` of a seed: its text, its settings, and the operations that it holds."""
    writer = _Writer(f"{seed}:{number}")
    [shape] = writer.random.choices(list(_SHAPES), list(_SHAPES.values()))
    return {
        "number": number,
        "sql": shape(writer),
        "ansi": writer.ansi,
        "zone": writer.pick(_ZONES),
        "ordered": writer.ordered,
        "operations": [shape.__name__, *writer.operations],
    }
