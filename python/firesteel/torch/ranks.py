"""Gives every rank of a process group the same table and seed.

A query may return its rows in another order, or even other rows, each time it runs. So only rank 0
runs it. The others link to its files where they can reach them, and are sent them otherwise.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch.distributed as dist

from firesteel.torch import staging
from firesteel.torch.columns import Tensor
from firesteel.torch.staging import StagedTable

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame


def placement() -> tuple[int, int] | None:
    """This process's rank and the number of ranks, if it is one of several."""
    if dist.is_available() and dist.is_initialized() and dist.get_world_size() > 1:
        return dist.get_rank(), dist.get_world_size()
    return None


def stage(
    df: DataFrame, tensors: Sequence[Tensor], seed: int, options: object, distributed: bool
) -> tuple[StagedTable, int]:
    """Stages a table, and gives it with rank 0's seed. The ranks' `options` must be equal."""
    if not distributed or placement() is None:
        return staging.stage(df, tensors), seed
    if any(theirs != (tensors, options) for theirs in _gather((tensors, options))):
        raise ValueError("Every rank must pass the same columns, types, batch_size and shuffle.")
    if dist.get_rank() == 0:
        try:
            table = staging.stage(df, tensors)
        except Exception as error:
            _broadcast(f"Rank 0 could not stage the table: {error}")
            raise
        _broadcast((table, seed))
        has_files = True
    else:
        answer = _broadcast(None)
        if isinstance(answer, str):
            raise RuntimeError(answer)
        original, seed = answer
        table = dataclasses.replace(original, folder=staging.Folder.of(df))
        has_files = _link(original, table)
    if not all(_gather(has_files)):
        _send_files(table, has_files)
    return table, seed


def _broadcast(value: Any) -> Any:
    box = [value]
    dist.broadcast_object_list(box, src=0)
    return box[0]


def _gather(value: Any) -> list[Any]:
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


def _link(original: StagedTable, copy: StagedTable) -> bool:
    """Hard links keep the rows alive for this rank even after rank 0 has finished."""
    try:
        for source, target in zip(original.files, copy.files, strict=True):
            os.link(source, target)
    except OSError:
        for target in copy.files:
            target.unlink(missing_ok=True)
        return False
    return True


def _send_files(table: StagedTable, has_files: bool) -> None:
    sending = dist.get_rank() == 0
    for path in table.files:
        with path.open("rb" if has_files else "wb") as file:
            while chunk := _broadcast(file.read(staging.CHUNK_BYTES) if sending else None):
                if not has_files:
                    file.write(chunk)
