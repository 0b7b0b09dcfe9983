"""Stages a query that runs on a cluster, whose workers can't write to the driver's folder.

They leave the tensors' bytes in the object store, and the driver fetches a bounded load at a time.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from firesteel._core import Expr, Frame, Table
from firesteel.rdd.blocks import schema_of
from firesteel.torch.columns import ColumnError, Tensor, to_arrays

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_LOAD_BYTES = 64 << 20
_REPORT = -1  # in place of a load's number
_PIECES = schema_of(load="integer", partition="integer", tensor="integer", content="binary")


def write_parts(df: DataFrame, tensors: Sequence[Tensor], folder: Path) -> list[dict[str, Any]]:
    """Writes the files that local workers would, and gives each partition's report."""
    task = functools.partial(_pieces, tensors)
    function = df.sparkSession.sparkContext._function("stage_tensors", task, _PIECES)
    kept = df._frame.map_partitions(function).checkpoint()
    reports = [json.loads(content) for content in _load(kept, _REPORT).column(3)]
    if any("problem" in report for report in reports):
        return reports
    for report in reports:
        for index in range(len(tensors)):
            (folder / f"part-{report['partition']}-{index}").touch()
    for positions, load in _trips(reports):
        table = _load(kept.pick(positions), load)
        for row, name in enumerate(zip(table.column(1), table.column(2), strict=True)):
            with (folder / "part-{}-{}".format(*name)).open("ab") as file:
                file.write(table.slice(row, 1).column(3)[0])
    return reports


def _load(pieces: Frame, number: int) -> Table:
    chosen = Expr.call("=", [Expr.column("load"), Expr.literal(number, '"integer"')])
    return pieces.filter(chosen).collect()


def _trips(reports: list[dict[str, Any]]) -> Iterator[tuple[list[int], int]]:
    """Partitions and a load's number, in order. Small partitions come together."""
    small: list[int] = []
    held = 0
    for position, report in enumerate(reports):
        if report["bytes"] >= _LOAD_BYTES:
            loads = range(report["bytes"] // _LOAD_BYTES + 1)
            yield from (([position], load) for load in loads)
        elif report["bytes"]:
            small.append(position)
            held += report["bytes"]
        if small and (held >= _LOAD_BYTES or position == len(reports) - 1):
            yield small, 0
            small, held = [], 0


def _pieces(
    tensors: Sequence[Tensor], partition: int, inputs: Callable[[int], Iterator[Table]]
) -> Iterator[Table]:
    def piece(load: int, tensor: int, content: bytes) -> Table:
        return Table.from_columns([[load], [partition], [tensor], [content]], _PIECES)

    rows = size = 0
    widths: dict[str, int] = {}
    try:
        for table in inputs(0):
            for index, array in enumerate(to_arrays(table, tensors, widths)):
                yield piece(size // _LOAD_BYTES, index, array.tobytes())
                size += array.nbytes
            rows += len(table)
        report = json.dumps({"partition": partition, "rows": rows, "widths": widths, "bytes": size})
    except ColumnError as error:
        report = json.dumps({"problem": str(error)})
    yield piece(_REPORT, 0, report.encode())
