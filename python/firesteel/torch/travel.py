"""Lets Ray carry a dataset to ranks on other nodes, with its rows in the object store."""

from __future__ import annotations

import dataclasses
import os
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ray

from firesteel.cluster.parcels import Parcel
from firesteel.torch.batches import BatchDataset
from firesteel.torch.epochs import Position
from firesteel.torch.staging import Folder

_packed: weakref.WeakKeyDictionary[Folder, Parcel] = weakref.WeakKeyDictionary()


def allow() -> None:
    ray.util.register_serializer(BatchDataset, serializer=_depart, deserializer=_arrive)


def _depart(dataset: BatchDataset) -> tuple[dict[str, Any], Parcel, Position]:
    table = dataset._table
    if table.folder not in _packed:
        # On this thread, a `ray.put` would disturb the serialisation that is under way.
        with ThreadPoolExecutor(1) as pool:
            names = [path.name for path in table.files]
            _packed[table.folder] = pool.submit(Parcel.pack, str(table.folder.path), names).result()
    return dataset.__getstate__(), _packed[table.folder], dataset._ledger().peek()


def _arrive(sent: tuple[dict[str, Any], Parcel, Position]) -> BatchDataset:
    """Each copy has files of its own, and counts epochs on from where the original stood."""
    state, parcel, position = sent
    original = state["_table"]
    table = dataclasses.replace(original, folder=Folder(original.folder.parents))
    try:
        for source, target in zip(original.files, table.files, strict=True):
            os.link(source, target)
    except OSError:
        parcel.unpack(str(table.folder.path))
    _packed[table.folder] = parcel
    allow()
    dataset = object.__new__(BatchDataset)
    dataset.__dict__.update(state, _table=table, _start=position)
    return dataset
