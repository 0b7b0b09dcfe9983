"""DataFrames as PyTorch tensors: whole, or as batches that stream from disk.

PyTorch is imported at the first call, so the workers that stage a table never load it.
"""

from __future__ import annotations

import numbers
import secrets
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from firesteel._missing import require

if TYPE_CHECKING:
    import torch

    from firesteel.sql.dataframe import DataFrame
    from firesteel.torch.batches import BatchDataset
    from firesteel.torch.resumable import ResumableLoader

__all__ = ["dataset", "loader", "to_torch"]


def to_torch(
    df: DataFrame,
    features: str | Sequence[str],
    label: str | Sequence[str] | None = None,
    *,
    dtype: torch.dtype | None = None,
    label_dtype: torch.dtype | None = None,
) -> Any:
    """The whole table as tensors: `(x, y)`, or `x` with no label.

    `features` names columns of numbers, vectors or arrays, which lie side by side in `x`.
    `x` is float32, and `y` is int64 for integers and else float32, unless asked otherwise.
    """
    torch = require("torch", "to_torch")
    from firesteel.torch.columns import select, to_arrays

    selected, tensors = select(df, features, label, dtype, label_dtype)
    arrays = to_arrays(selected._frame.collect(), tensors)
    whole = [
        torch.from_numpy(array).to(getattr(torch, tensor.dtype))
        for array, tensor in zip(arrays, tensors, strict=True)
    ]
    return whole[0] if label is None else tuple(whole)


def dataset(
    df: DataFrame,
    features: str | Sequence[str],
    label: str | Sequence[str] | None = None,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int | None = None,
    dtype: torch.dtype | None = None,
    label_dtype: torch.dtype | None = None,
    distributed: bool = True,
) -> BatchDataset:
    """An `IterableDataset` of batches, for `DataLoader(ds, batch_size=None)`.

    The query runs now, once, and its rows are staged on disk. Each epoch gives every row once.
    The tensors are those of `to_torch`. In a process group every rank must make this call, and
    gets its own share of the rows; with `distributed=False` the caller alone gets them all.
    """
    require("torch", "firesteel.torch.dataset")
    from firesteel.torch import ranks
    from firesteel.torch.batches import BatchDataset
    from firesteel.torch.columns import select

    batch_size = _whole("batch_size", batch_size, 1)
    seed = secrets.randbits(63) if seed is None else _whole("seed", seed, 0)
    selected, tensors = select(df, features, label, dtype, label_dtype)
    table, seed = ranks.stage(selected, tensors, seed, (batch_size, bool(shuffle)), distributed)
    if "ray" in sys.modules:
        from firesteel.torch import travel

        travel.allow()
    return BatchDataset(table, batch_size, bool(shuffle), seed, distributed)


def loader(
    df: DataFrame,
    features: str | Sequence[str],
    label: str | Sequence[str] | None = None,
    *,
    batch_size: int,
    shuffle: bool = False,
    seed: int | None = None,
    dtype: torch.dtype | None = None,
    label_dtype: torch.dtype | None = None,
    distributed: bool = True,
    **options: Any,
) -> ResumableLoader:
    """A `DataLoader` over `dataset(...)` that has `state_dict` and `load_state_dict`.

    `options`, such as `num_workers` and `pin_memory`, go to the `DataLoader`.
    """
    require("torch", "firesteel.torch.loader")
    from firesteel.torch.resumable import ResumableLoader

    batches = dataset(
        df,
        features,
        label,
        batch_size=batch_size,
        shuffle=shuffle,
        seed=seed,
        dtype=dtype,
        label_dtype=label_dtype,
        distributed=distributed,
    )
    return ResumableLoader(batches, **options)


def _whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, but is {value!r}.")
    return int(value)
