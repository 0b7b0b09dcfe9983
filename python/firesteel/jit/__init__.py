"""Runs users' Python functions as machine code wherever that gives CPython's result.

Callers always get CPython's answer or exception. A batch of rows that compiled code cannot finish
is rolled back and replayed in CPython; this is safe because code with a side effect, other than
drawing random numbers, is never compiled. The compiler is imported on first need.
"""

from firesteel.jit.blocks import Block, Dumped, Lines, rows_of
from firesteel.jit.chain import Chain, merge
from firesteel.jit.policy import SETTING, is_enabled
from firesteel.jit.report import describe, describe_chain
from firesteel.jit.scalar import ScalarFunction
from firesteel.jit.steps import Step

__all__ = [
    "SETTING",
    "Block",
    "Chain",
    "Dumped",
    "Lines",
    "ScalarFunction",
    "Step",
    "describe",
    "describe_chain",
    "is_enabled",
    "merge",
    "rows_of",
]
