"""A query's rows on disk: one file for each tensor, row after row, mapped into memory if small."""

from __future__ import annotations

import contextlib
import functools
import json
import math
import mmap
import os
import shutil
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from firesteel._core import Table
from firesteel._portable import BINARY, read_at
from firesteel._scratch import ScratchFolder
from firesteel.sql.types import StringType, StructField, StructType
from firesteel.torch import gathering
from firesteel.torch.columns import ColumnError, Tensor, same_widths, to_arrays

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

CHUNK_BYTES = 16 << 20
_REPORT = StructType([StructField("report", StringType())]).json()


class Folder:
    """A private temporary folder that lasts as long as the original of this object."""

    def __init__(self, parents: str | None) -> None:
        scratch = ScratchFolder("torch", parents)
        self.path, self.parents = Path(scratch.path), parents
        weakref.finalize(self, scratch.remove)

    @classmethod
    def of(cls, df: DataFrame) -> Folder:
        return cls(df.sparkSession.sparkContext.getConf().get("spark.local.dir"))


class UnmappedRows:
    """Rows that are read as they are asked for. A memory map would keep them all resident."""

    def __init__(self, path: Path, dtype: np.dtype, row_shape: tuple[int, ...]) -> None:
        self._descriptor = os.open(path, os.O_RDONLY | BINARY)
        weakref.finalize(self, os.close, self._descriptor)
        self._dtype, self._row_shape = dtype, row_shape

    def take(self, rows: np.ndarray, axis: Literal[0]) -> np.ndarray:
        """As an array's `take`. Neighbouring rows are read together."""
        size = math.prod(self._row_shape) * self._dtype.itemsize
        firsts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
        lengths = (np.diff(firsts, append=len(rows)) * size).tolist()
        offsets = (rows[firsts] * size).tolist()
        content = bytearray().join(map(read_at, repeat(self._descriptor), lengths, offsets))
        return np.frombuffer(content, self._dtype).reshape(len(rows), *self._row_shape)


@dataclass(frozen=True)
class StagedTable:
    """The staged rows. It is small, and may be sent to other processes on the machine."""

    folder: Folder
    tensors: Sequence[Tensor]
    rows: int
    widths: dict[str, int]
    checksum: int
    mapped_bytes: int
    """A larger table is not mapped into memory."""

    @property
    def files(self) -> list[Path]:
        return [self.folder.path / f"tensor-{index}" for index in range(len(self.tensors))]

    def open(self, random_access: bool) -> list[np.ndarray | UnmappedRows]:
        """A read-only array over each file."""
        arrays: list[np.ndarray | UnmappedRows] = []
        fits = sum(path.stat().st_size for path in self.files) <= self.mapped_bytes
        for tensor, path in zip(self.tensors, self.files, strict=True):
            width = sum(self.widths.get(name, 1) for name in tensor.columns.values())
            shape = (self.rows,) if tensor.flat else (self.rows, width)
            if 0 in shape:
                arrays.append(np.empty(shape, tensor.stored))
                continue
            if not fits:
                arrays.append(UnmappedRows(path, np.dtype(tensor.stored), shape[1:]))
                continue
            with path.open("rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if random_access and hasattr(mmap, "MADV_RANDOM"):
                mapped.madvise(mmap.MADV_RANDOM)
            arrays.append(np.frombuffer(mapped, tensor.stored).reshape(shape))
        return arrays


def stage(df: DataFrame, tensors: Sequence[Tensor]) -> StagedTable:
    """Runs the query. Workers write its partitions a batch at a time, and these are then joined."""
    folder = Folder.of(df)
    try:
        is_local = df.sparkSession.sparkContext._cluster is None
        reports = (_write_parts if is_local else gathering.write_parts)(df, tensors, folder.path)
        widths: dict[str, int] = {}
        for report in reports:
            if "problem" in report:
                raise ColumnError(report["problem"])
            same_widths(widths, report["widths"])
        checksum = 0
        for index in range(len(tensors)):
            parts = [folder.path / f"part-{report['partition']}-{index}" for report in reports]
            checksum = _join(parts, folder.path / f"tensor-{index}", checksum)
    except BaseException:
        shutil.rmtree(folder.path, ignore_errors=True)
        raise
    rows, budget = sum(r["rows"] for r in reports), df.sparkSession._core.memory_budget()
    return StagedTable(folder, tensors, rows, widths, checksum, budget // 3)


def _write_parts(df: DataFrame, tensors: Sequence[Tensor], folder: Path) -> list[dict[str, Any]]:
    task = functools.partial(_write_partition, folder, tensors)
    function = df.sparkSession.sparkContext._function("stage_tensors", task, _REPORT)
    return [json.loads(report) for report in df._frame.map_partitions(function).collect().column(0)]


def _write_partition(
    folder: Path,
    tensors: Sequence[Tensor],
    partition: int,
    inputs: Callable[[int], Iterator[Table]],
) -> Iterator[Table]:
    rows = 0
    widths: dict[str, int] = {}
    paths = [folder / f"part-{partition}-{index}" for index in range(len(tensors))]
    try:
        with contextlib.ExitStack() as stack:
            files = [stack.enter_context(path.open("wb")) for path in paths]
            for table in inputs(0):
                for file, array in zip(files, to_arrays(table, tensors, widths), strict=True):
                    file.write(array.data)
                rows += len(table)
        report = json.dumps({"partition": partition, "rows": rows, "widths": widths})
    except ColumnError as error:
        report = json.dumps({"problem": str(error)})
    yield Table.from_columns([[report]], _REPORT)


def _join(parts: Sequence[Path], target: Path, checksum: int) -> int:
    """Moves the parts' bytes into one file, and continues a checksum over them."""
    with target.open("wb") as whole:
        for part in parts:
            with part.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    checksum = zlib.crc32(chunk, checksum)
                    whole.write(chunk)
            part.unlink()
    return checksum
