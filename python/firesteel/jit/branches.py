"""Replaces short branches by `select`, because a simulation's coin flips can't be predicted.

Both arms then always run. That is safe even for an addition that overflows in the arm that is not
wanted, because bailing out is always allowed.
"""

from firesteel.jit.builder import Builder
from firesteel.jit.state import Code

_FREE = frozenset({"const", "move", "bitcast"})
_CHEAP = frozenset(
    "iadd isub imul band bor bxor ishl sshr ushr smin smax ineg bnot iadd_checked isub_checked "
    "fadd fsub fmul fneg fabs to_float ieq ine ilt ile igt ige feq fne flt fle fgt fge "
    "select".split()
)
_MOST_WORK = 4
_MOST_INSTRUCTIONS = 16


def flatten_branches(builder: Builder) -> None:
    by_label = {code[0][1]: code for code in builder.blocks}
    for code in reversed(builder.blocks):
        if not code or code[-1][0] != "branch":
            continue
        _, condition, *labels = code[-1]
        yes, no = (by_label[label] for label in labels)
        if yes[-1] != no[-1] or not (_is_short(yes) and _is_short(no)):
            continue
        code.pop()
        if_yes, if_no = _speculate(builder, yes, code), _speculate(builder, no, code)
        moves = []
        # Values reach the place where the arms meet by a move in at least one of them.
        for target in sorted({line[1] for line in yes + no if line[0] == "move"}):
            chosen = builder.variable(target in builder.floats)
            options = if_yes.get(target, target), if_no.get(target, target)
            if options[0] == options[1]:
                code.append(("move", chosen, options[0]))
            else:
                code.append(("select", chosen, condition, *options))
            moves.append(("move", target, chosen))
        code += [*moves, yes[-1]]
        yes.clear()
        no.clear()


def _is_short(arm: Code) -> bool:
    if arm[-1][0] != "jump" or len(arm) > _MOST_INSTRUCTIONS:
        return False
    work = [instruction[0] for instruction in arm[1:-1] if instruction[0] not in _FREE]
    return len(work) <= _MOST_WORK and _CHEAP.issuperset(work)


def _speculate(builder: Builder, arm: Code, code: Code) -> dict[int, int]:
    """Copies an arm so that it sets only new variables, and says which stands for which."""
    renamed: dict[int, int] = {}
    for name, target, *operands in arm[1:-1]:
        if name != "const":
            count = 2 if name.endswith("_checked") else len(operands)
            operands[:count] = [renamed.get(operand, operand) for operand in operands[:count]]
        if name == "move":
            renamed[target] = operands[0]
        else:
            renamed[target] = builder.variable(target in builder.floats)
            code.append((name, renamed[target], *operands))
    return renamed
