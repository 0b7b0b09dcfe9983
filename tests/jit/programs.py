"""Writes random programs: a few functions, the chain that uses them, and rows to feed it.

Expressions are typed, so most programs finish; awkward values and the odd wrong type make the
rest raise or overflow. Whatever is assigned in a loop is cut down to size, so CPython stays quick.
"""

import random
import re
from dataclasses import dataclass

PRELUDE = """
import bisect, functools, itertools, math, operator, random
from random import uniform
LIMIT, RATE, NAME = 7, 0.25, "a b"
PRICES = [1.5, -2.0, 0.1, 8.0]
CODES = {"a": 1, "b": -4, "cd": 12}
PAIR = (3, 0.5)
STOP = frozenset({"a", "the"})
OWN = random.Random(5)
def scale(value, by=2, *, shift=0): return value * by + shift
def clamp(value, low, high):
    if value < low: return low
    return high if value > high else value
def adder(amount): return lambda value: value + amount
def evens(limit):
    for n in range(limit):
        if n % 2 == 0: yield n
def total(*parts): return sum(parts)
def steady(value): return value if value == value else 0  # A NaN's hash is its address.
add_rate = adder(RATE)
"""

# In a template, <i> stands for an int expression, <f> a float, <n> either, <b> a bool, <s> a str,
# <l> a list of ints, <m> a list of numbers, <w> a list of words, <t> a pair, <d> a dict, and
# <x> anything. <k> is a small constant. <i:e> is an int expression that may use the int `e`.
TEMPLATES = {
    "i": """<i> + <i>; <i> - <i>; <i> * <i>; <i> // <i>; <i> % <i>; <i> // <k>; <i> % <k>; -<i>
        ~<i>; <i> & <i>; <i> | <i>; <i> ^ <i>; <i> << <i> % 9; <i> >> <i> % 70; <i> ** 2; +<b>
        <i> ** (<i> % 4); abs(<i>); min(<i>, <i>); max(<i>, <i>, <i>); int(<n>); round(<n>)
        len(<s>); len(<l>); sum(<l>); <i> if <b> else <i>; <b> + <b>; <i> or <i>; <i> and <i>
        math.floor(<n>); math.ceil(<f>); math.trunc(<f>); math.gcd(<i>, <i>); math.isqrt(abs(<i>))
        math.comb(<i> % 30, <k>); math.factorial(<i> % 15); divmod(<i>, <k>)[1]; round(<i>, -1)
        pow(<i>, <k>, 97); <i>.bit_length(); <t>[0]; (<l> + [1])[<i> % 2 - 1]; <s>.find(<s>)
        <s>.count(<s>); <l>.count(<i>); ord((<s> + 'é')[0]); int(str(<i>)); CODES.get(<s>, <i>)
        CODES['b']; LIMIT; scale(<i>); scale(<i>, shift=<i>, by=3); adder(<i>)(<i>)
        hash(steady(<i>))
        sum(<i:e> for e in <l>); max(<l>, default=<i>); min(<l> + [0], key=lambda e: <i:e>)
        next((e for e in <l> if <b:e>), <i>); (lambda e, by=<i>: <i:e> + by)(<i>); len(set(<l>))
        functools.reduce(operator.sub, <l>, <i>); bisect.bisect(PRICES[1:], <n>); <d>.get(<i>, 0)
        random.randint(1, 99); random.randrange(<i> % 50 + 1); random.randrange(-5, 40, <k>)
        random.getrandbits(<i> % 64); random.choice(<l> + [3]); OWN.randint(0, <k>); len(<d>)
        random.Random(steady(<n>)).randrange(1000)
        sum(<d>.values()); range(<i> % 9, 40, <k>)[-1]
        len(range(<i>, <i>, -<k>)); math.prod(<l>); operator.itemgetter(0)(<t>)
        math.lcm(<i>, <k>)""",
    "f": """<f> + <n>; <n> - <f>; <f> * <n>; <n> / <n>; <n> / <k>; <f> // <n>; <n> % <f>; -<f>
        <f> % <k>; <f> ** 2; abs(<f>) ** 0.5; <k> ** -(<i> % 3 + 1); abs(<f>); float(<n>); RATE
        min(<f>, <f>); max(<f>, <f>); round(<f>, <k>); <f> if <b> else <f>; math.sqrt(abs(<n>))
        math.log(abs(<n>) + 1); math.log(<n>); math.log(abs(<n>) + 2, <k> + 1); math.exp(<n> % 9)
        math.sin(<n>); math.cos(<f>); math.tanh(<n>); math.atan2(<n>, <n>); math.log1p(abs(<n>))
        math.log10(abs(<n>) + 1); math.log2(abs(<i>) + 1); math.erf(<n>); math.hypot(<n>, <n>)
        math.dist(<t>, (<f>, 1)); math.fsum(<m>); math.fmod(<n>, <k>); math.copysign(<n>, <n>)
        math.radians(<n>); math.degrees(<f>); math.pow(abs(<n>), 0.3); math.pi * <n>; <t>[1]
        PRICES[<i> % 4]; PRICES[-1]; add_rate(<n>); float(repr(<f>)); sum(<m>, 0.0); math.fabs(<n>)
        sum(<f:e> for e in range(4)); random.random(); uniform(<n>, <n>); random.gauss(<f>, 2)
        random.normalvariate(0.11, 0.18); random.expovariate(<k>); OWN.gauss(0, 1); OWN.random()
        random.triangular(0, <k>); random.paretovariate(<k>); random.lognormvariate(0, RATE)
        random.weibullvariate(1, <k>); random.gammavariate(<k>, 2.0); random.choice(PRICES)""",
    "n": """<i>; <f>; <i>; <f>; <n> + <n>; <n> * <n>; <n> - <n>; <n> // <k>; min(<n>, <n>); -<n>
        max(<n>, <n>); <i> if <b> else <f>; <n> or <n>; sum(<m>); clamp(<n>, 0, 2.5); abs(<n>)
        total(<n>, <n>, <n>); max(<m> + [0]); <t>[<i> % 2]; scale(*<t>); <b> * <n>""",
    "b": """<n> < <n>; <n> <= <n>; <n> == <n>; <n> != <n>; <i> > <i>; <f> >= <n>; <i> < <n> < <i>
        not <x>; bool(<x>); <b> and <b>; <b> or <b>; <b> & <b>; <b> ^ <b>; <s> == <s>; <s> < <s>
        <t> < <t>; <t> == <t>; <l> >= <l>; <x> == <x>; <i> in <l>; <i> in (1, 2, 5); <s> in <s>
        <s> in STOP; <s> not in CODES; <n> in {1, 2.5}; <i> in range(0, 30, <k>); <i> in <d>
        any(<b:e> for e in <l>); all(<l>); <s>.startswith(<s>); <s>.endswith(('a', 'b'))
        <s>.isdigit(); <s>.isalpha(); math.isnan(<n>); math.isfinite(<f>); isinstance(<x>, int)
        type(<n>) is float; CODES.get(<s>) is None; <f>.is_integer(); math.isclose(<n>, <n>)
        random.random() < 0.5; <b> is True""",
    "s": """<s> + <s>; <s> * (<i> % 3); <s>[<i>:]; <s>[:<i>]; <s>[::-1]; (<s> + 'z')[-1]; str(<n>)
        repr(<n>); str(<l>); <s>.upper(); <s>.lower(); <s>.strip(); <s>.rstrip('ab'); <s>.title()
        <s>.replace(<s>, 'x'); '-'.join(<w>); ''.join(c for c in <s> if c != 'a'); <s>.zfill(5)
        chr(<i> % 90 + 32); <s> if <b> else <s>; <s> or NAME; max(<s>, <s>); <s>.partition(' ')[2]
        '{} {}'.format(<x>, <s>); '{1:>6}|{0:.2f}'.format(<n>, <s>); '%s=%3d%%' % (<x>, <i>)
        '%.1f' % <n>; '%-4s|%05d' % (<s>, <i>); '%s:%s' % <t>; format(<n>, '8'); <s>.ljust(4, '.')
        format(<n>, '*<7.1%'); format(<i>, '04d')
        (lambda u, v: f'{u}/{v:.3f}{u!r:<5}')(<i>, <n>)""",
    "l": """[<i>, <i>]; <l> + <l>; <l> * 2; <l>[1:]; <l>[::<k>]; <l>[<i>:<i>]; [<i:e> for e in <l>]
        [e for e in range(<i> % 5) if <b:e>]; [a * e for a in <l> for e in (1, 2)]; sorted(<l>)
        sorted(<l>, key=lambda e: <n:e>, reverse=<b>); list(reversed(<l>)); list(evens(<i> % 7))
        list(map(lambda e: <i:e>, <l>)); list(filter(None, <l>)); [*<l>, <i>]; sorted(set(<l>))
        [a - e for a, e in zip(<l>, <l>)]; [a * e for a, e in enumerate(<l>, <k>)]; list(<d>)
        list(range(<i> % 5, -3, -<k>)); list(itertools.accumulate(<l>)); list(map(len, <w>))
        [a + e for a, e in <d>.items()]; random.sample(range(30), 3); random.choices([1, 2], k=2)
        random.choices([4, 5, 6], [1, 0.5, <k>], k=2); list(itertools.chain(<l>, (1,)))""",
    "m": """<l>; [<f>, <n>]; [<f:e> for e in <l>]; <m> + <m>; PRICES[:<k>]; list(<t>); sorted(<m>)
        [0.1, 1e16, <f>, -1e16]""",
    "w": """<s>.split(); <s>.split(' '); <s>.split('a', 1); <s>.rsplit(maxsplit=1); list(<s>)
        [str(e) for e in <l>]; sorted(<w>); list(map(str.upper, <w>))""",
    "t": """(<i>, <f>); (<i>, <f>); PAIR; <t> if <b> else <t>; max(<t>, <t>); tuple([<i>, <f>])
        <t>[:1] + (<f>,)""",
    "d": """{<i>: <i>, 1: <i>}; {e: <i:e> for e in <l>}; dict(zip(<l>, <l>)); <d>.copy()""",
    "x": """<i>; <f>; <n>; <b>; <s>; <l>; <t>; <m>; <w>; None; <x> if <b> else <x>; (<x>, <x>)""",
}
STATEMENTS = """<v:i> += <i>; <v:f> *= <n>; <v:n> += <n>; <v:n> -= <f>; <v:s> += <s>; <v:l> += [<i>]
    <v:l>.append(<i>); <v:l>.sort(); <v:l>.reverse(); <v:l>.insert(<i>, <i>); random.shuffle(<v:l>)
    <v:l> and <v:l>.pop(); <v:d>[<i>] = <i>; <v:d>.setdefault(<i>, <i>); <v:i>, <v:f> = <t>
    <v:i>, <v:i> = <i>, <i>; <v:i>, *<v:l> = <l> + [0]
    random.seed(steady(<n>)); OWN.seed(steady(<i>))
    assert <b> or <b> or <b>, 'no'; <v:l>[0] = <i>"""
BOUNDED = {"i": "({}) % 1009", "n": "({}) % 1009", "s": "({})[:9]", "l": "({})[:5]"}
BOUNDED |= {"m": BOUNDED["l"], "w": BOUNDED["l"], "t": "(1, ({})[1])"}
PLAIN = {
    "i": [0, 1, -1, 2, 3, 5, 7, -9, 12, 40, 100, -273, 1000],
    "f": [0.5, -1.5, 2.5, 0.1, 3.0, 1e-3, 2.675, 123.456, -7.25, 0.0],
    "b": [True, False],
    "s": ["", "a", "b", "a b", " the cat ", "12", "Ab cd", "ba,a"],
    "l": [[], [1], [3, -1, 2], [5, 5, 0, 9]],
    "m": [[0.1, 0.2, 0.3], [1, 2.5]],
    "w": [["b", "a"]],
    "t": [(1, 0.5), (-4, 2.0)],
    "d": [{}, {1: 2, 3: -4}],
}
AWKWARD = {
    "i": [2**31, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), 2**64],
    "f": [-0.0, 1e16, 1e308, 5e-324, 2.0**63, float("inf"), float("nan")],
    "s": ["é", "naïve ß", "日本 語", "İx", "a\tb\n", "😀'"],
}
SUBTYPES = {"n": "nif", "m": "ml", "x": "ifnbslmwtd"}
HOLE = re.compile(r"<(v:)?([ifnbslmwtdxk])(:e)?>")


def _split(templates):
    return [template.strip() for template in re.split("[;\n]", templates)]


CHOICES = {kind: _split(templates) for kind, templates in TEMPLATES.items()}
STATEMENT_CHOICES = _split(STATEMENTS)


@dataclass
class Program:
    """`source` defines the functions that `steps` name, and `merge`."""

    source: str
    steps: list[tuple[str, str]]
    action: str
    blocks: list


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.variables = {}
        self.assignable = []
        self.gives = "<x>"
        self.in_loop = False

    def value(self, kind):
        if kind in "nx":
            kind = self.random.choice("if" if kind == "n" else "ifbslt")
        is_awkward = kind in AWKWARD and self.random.random() < 0.02
        return self.random.choice((AWKWARD if is_awkward else PLAIN)[kind])

    def expression(self, kind, depth):
        if self.random.random() < 0.004:
            kind = self.random.choice("fsbt")
        if depth > 0 and self.random.random() < 0.85:
            return f"({self.fill(self.random.choice(CHOICES[kind]), depth - 1)})"
        names = [name for name, has in self.variables.items() if has in SUBTYPES.get(kind, kind)]
        if names and self.random.random() < 0.75:
            return self.random.choice(names)
        if kind in "ifn" and self.variables.get("row") in ("i", "f", "n") and depth == 0:
            if self.random.random() < 0.5:
                return {"i": "int(row)", "f": "(row * 1.0)", "n": "row"}[kind]
        text = repr(self.value(kind))
        return f"float('{text}')" if text in ("inf", "nan") else f"({text})"

    def fill(self, template, depth):
        def hole(match):
            is_variable, kind, has_element = match.groups()
            if kind == "k":
                return self.random.choice("123458")
            if is_variable:
                return f"{kind}_"
            outer = self.variables
            self.variables = {**outer, "e": "i"} if has_element else outer
            text = self.expression(kind, depth)
            self.variables = outer
            return text

        return HOLE.sub(hole, template)

    def statement(self, level):
        """Lines. Each type has one variable to assign, named after it."""
        choice = self.random.random()
        if level < 2 and choice < 0.2:
            lines = [f"if {self.expression('b', 1)}:", *self.suite(level)]
            return lines + (["else:", *self.suite(level)] if choice < 0.1 else [])
        if level < 2 and choice < 0.42:
            return self.loop(level, choice < 0.27)
        if self.in_loop and choice < 0.5:
            return [f"if {self.expression('b', 1)}: {self.random.choice(['break', 'continue'])}"]
        if choice < 0.45:
            body = self.random.choice(self.assignable)
            return ["try:", f" {self.assignment(body)}", "except ZeroDivisionError:", " pass"]
        if choice > 0.94:
            return [f"if {self.expression('b', 1)}: return {self.fill(self.gives, 0)}"]
        if choice < 0.7:
            return [self.assignment(self.random.choice(self.assignable))]
        usable = [
            template
            for template in STATEMENT_CHOICES
            if all(kind in self.assignable for kind in re.findall("<v:(.)>", template))
        ]
        template = self.random.choice(usable)
        kinds = sorted(set(re.findall("<v:(.)>", template)) & set(BOUNDED)) if self.in_loop else []
        return [self.fill(template, 1), *(f"{k}_ = {BOUNDED[k].format(f'{k}_')}" for k in kinds)]

    def assignment(self, kind):
        text = self.expression(kind, 1)
        return f"{kind}_ = {BOUNDED.get(kind, '{}').format(text) if self.in_loop else text}"

    def loop(self, level, is_while):
        name, outer, was_in_loop = f"step{level}", self.variables, self.in_loop
        if is_while:
            head = [f"{name} = 0", f"while {name} < 3 and {self.expression('b', 1)}:"]
            head.append(f" {name} += 1")
        else:
            items = self.random.choice(["range(<i> % 4)", "range(3)", "<l>[:3]", "evens(5)"])
            head = [f"for {name} in {self.fill(items, 0)}:"]
        self.variables, self.in_loop = {**outer, name: "i"}, True
        body = self.suite(level)
        self.variables, self.in_loop = outer, was_in_loop
        ending = ["else:", *self.suite(level)] if self.random.random() < 0.1 else []
        return head + body + ending

    def suite(self, level):
        count = self.random.choice([1, 1, 2])
        return [" " + line for _ in range(count) for line in self.statement(level + 1)]

    def function(self, name, takes, gives):
        self.variables, self.gives, lines = {"row": takes}, gives, []
        if self.random.random() < 0.45:
            self.assignable = self.random.sample("iiffnnsllmtd", 2)
            for kind in sorted(set(self.assignable)):
                lines.append(f"{kind}_ = {self.expression(kind, 0)}")
                self.variables[f"{kind}_"] = kind
            for _ in range(self.random.choice([1, 1, 2])):
                lines += self.statement(0)
        result = self.fill(gives, 1 if lines else 2)
        if lines and gives == "<x>":
            result = ", ".join([result, *(f"{kind}_" for kind in self.assignable)])
        return "\n ".join([f"def {name}(row):", *lines, f"return {result}"])

    def program(self):
        choose = self.random.choice
        kind = takes = choose("iiiffnsslt")
        action = choose(["collect"] * 6 + ["count", "sum", "reduce", "fold", "combine"])
        sources, steps = [], []
        if self.random.random() < 0.2:
            step, gives, after = choose([("filter", "<b>", takes), ("flatMap", "<l>", "i")])
            sources.append(self.function("first", takes, gives))
            steps.append((step, "first"))
            takes = after
        gives = {"collect": "<x>", "count": "<b>", "combine": "(<i> % 3, <n>)"}.get(action, "<n>")
        if action == "collect" and self.random.random() < 0.6:
            gives = f"<{choose('iiffnbsl')}>"
        sources.append(self.function("last", takes, gives))
        steps.append(("filter" if action == "count" else "map", "last"))
        merge = choose(
            ["operator.add", "max", "lambda a, b: a * 0.5 - b", "lambda a, b: (b, a)[0]"]
        )
        blocks = [[self.value(kind) for _ in range(3)] for _ in range(choose([1, 1, 2]))]
        if kind == "i" and self.random.random() < 0.3:
            blocks = [range(choose([-2, 0, 1]), 5, choose([1, 2]))]
        return Program("\n".join([*sources, f"merge = {merge}"]), steps, action, blocks)


def write(seed):
    return Writer(seed).program()
