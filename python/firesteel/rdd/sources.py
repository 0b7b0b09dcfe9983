"""RDDs made of collections and files. Files are not looked at before they are needed."""

from __future__ import annotations

import functools
import importlib
import itertools
import math
import os
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from firesteel import _core, _node, _pickling
from firesteel._paths import local_path
from firesteel.rdd import RDD, blocks, objectfile
from firesteel.rdd.blocks import Source
from firesteel.rdd.partitioning import checked_count

if TYPE_CHECKING:
    from firesteel.context import SparkContext

Files = list[tuple[str, int]]

_LARGEST_PYSPARK_BATCH = 1024
_COST_OF_OPENING = 4 << 20
_LARGEST_SPLIT = 128 << 20
_RECORD_SPLIT = 32 << 20
_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2"}


def _local(sc: SparkContext, partitions: Iterable[Iterable[bytes]]) -> _core.Frame:
    sc._require_running()
    tables = [blocks.table_of(list(encoded)) for encoded in partitions]
    return sc._core.local(tables or [blocks.table_of([])])


def empty(sc: SparkContext) -> RDD[Any]:
    return RDD(sc, "EmptyRDD", Source((_local(sc, []),), stored=True), 0)


def parallelize(sc: SparkContext, collection: Iterable[Any], slices: int) -> RDD[Any]:
    """PySpark pickles a collection in batches, and Spark then slices the batches evenly."""
    checked_count(slices)
    is_range = isinstance(collection, range)
    items = collection if isinstance(collection, range | list) else list(collection)
    largest = sc._batch_size or _LARGEST_PYSPARK_BATCH
    batch = 1 if is_range else max(1, min(len(items) // slices, largest))
    batches = -(-len(items) // batch)
    edges = [index * batches // slices * batch for index in range(slices + 1)]
    parts = (items[start:end] for start, end in itertools.pairwise(edges))
    if is_range:
        frame = _local(sc, ([pickle.dumps(part)] for part in parts))
    else:
        frame = _local(sc, (blocks.encode([part], _pickling.dumps) for part in parts))
    rdd: RDD[Any] = RDD(sc, "ParallelCollectionRDD", Source((frame,), stored=True), slices)
    rdd._pyspark_batch = batch
    return rdd._then() if is_range else rdd  # as in PySpark, tasks make a range's numbers


def _paths(names: str) -> list[str]:
    """Splits at commas, but for those between the braces of a glob."""
    paths = re.findall(r"(?:\{[^}]*\}|[^,])+", os.fspath(names))
    if not paths:
        raise ValueError("The path is empty.")
    return [path if re.match(r"file:|\w+://", path) else os.path.abspath(path) for path in paths]


def lines(sc: SparkContext, name: str, least: int, as_text: bool) -> RDD[Any]:
    paths, options = _paths(name), {"minPartitions": str(checked_count(least))}
    if not as_text:
        options["encoding"] = "ISO-8859-1"  # a character for each byte, so any bytes come back

    def open_files() -> Source:
        return Source((sc._core.read("text", paths, None, options),), blocks.read_lines)

    rdd: RDD[Any] = RDD(sc, "MapPartitionsRDD", open_files).setName(os.fspath(name))
    rdd._pyspark_batch = 1
    return rdd if as_text else rdd.map(lambda line: line.encode("latin-1"))


def _pieces(
    sc: SparkContext,
    files: Files,
    split: Callable[[Files], list[list[Any]]],
    load: Callable[[Any], Any],
) -> Source:
    """A partition for each group that `split` makes, with what `load` yields for its pieces.

    A piece is a path, or a tuple that starts with one.
    """
    groups, sizes = split(files), dict(files)

    def sized(piece: Any) -> tuple[Any, str, int]:
        path = piece if isinstance(piece, str) else piece[0]
        return piece, path, sizes[path]

    frame = _local(sc, ([pickle.dumps(list(map(sized, group)))] for group in groups))
    return Source((frame,), functools.partial(_read_pieces, load))


def _read_pieces(load: Callable[[Any], Iterable[Any]], inputs: blocks.Inputs) -> Iterator[Any]:
    for piece, path, size in blocks.rows_in(blocks.read_blocks(inputs)):
        _node.require_shared(path, size)
        yield from load(piece)


def _from_files(
    sc: SparkContext, name: str, split: Callable[[Files], list[list[Any]]], load: Any
) -> RDD[Any]:
    paths = [local_path(path) for path in _paths(name)]  # workers open these themselves
    rdd: RDD[Any] = RDD(
        sc, "MapPartitionsRDD", lambda: _pieces(sc, _core.list_files(paths), split, load)
    )
    return rdd.setName(os.fspath(name))


def _packed(files: Files, target: float) -> list[list[str]]:
    """Groups of neighbouring files, each closed once it holds `target` bytes."""
    groups: list[list[str]] = []
    held = math.inf
    for path, size in files:
        if held >= target:
            groups.append([])
            held = 0
        groups[-1].append(path)
        held += size
    return groups


def whole_texts(sc: SparkContext, name: str, least: int, as_text: bool) -> RDD[Any]:
    checked_count(least)

    def split(files: Files) -> list[list[str]]:
        return _packed(files, math.ceil(sum(size for _, size in files) / least))

    return _from_files(sc, name, split, functools.partial(_load_text, as_text))


def _load_text(as_text: bool, path: str) -> Iterator[list[tuple[Any, Any]]]:
    module = _DECOMPRESSORS.get(os.path.splitext(path)[1], "builtins")
    with importlib.import_module(module).open(path, "rb") as file:
        content = file.read()
    try:
        yield [
            (f"file:{path}", content.decode()) if as_text else (f"file:{path}".encode(), content)
        ]
    except UnicodeDecodeError as error:
        raise ValueError(
            f"{path} is not UTF-8 at byte {error.start}. "
            "Pass use_unicode=False, and decode the bytes with their own encoding."
        ) from None


def whole_binaries(sc: SparkContext, name: str, least: int) -> RDD[Any]:
    parts = max(checked_count(least), sc.defaultParallelism)

    def split(files: Files) -> list[list[str]]:
        share = sum(size + _COST_OF_OPENING for _, size in files) // parts
        return _packed(files, min(_LARGEST_SPLIT, max(_COST_OF_OPENING, share)))

    return _from_files(sc, name, split, _load_binary)


def _load_binary(path: str) -> Iterator[list[tuple[str, bytes]]]:
    with open(path, "rb") as file:
        yield [(f"file:{path}", file.read())]


def records(sc: SparkContext, name: str, length: int) -> RDD[bytes]:
    if not isinstance(length, int) or length < 1:
        raise ValueError(f"recordLength must be a positive integer, not {length!r}.")
    span = max(1, _RECORD_SPLIT // length) * length

    def split(files: Files) -> list[list[tuple[str, int]]]:
        for path, size in files:
            if size % length:
                raise ValueError(f"The {size} bytes of {path} are not whole records of {length}.")
        return [[(path, start)] for path, size in files for start in range(0, size, span)]

    return _from_files(sc, name, split, functools.partial(_load_records, length, span))


def _load_records(length: int, span: int, piece: tuple[str, int]) -> Iterator[list[bytes]]:
    path, offset = piece
    with open(path, "rb") as file:
        file.seek(offset)
        content = file.read(span)
    starts = range(0, len(content), length)
    return blocks.in_lists((content[start : start + length] for start in starts), 0)


def pickles(sc: SparkContext, name: str, least: int) -> RDD[Any]:
    """A file is never split, so partitions beyond one a file are empty."""
    checked_count(least)

    def split(files: Files) -> list[list[str]]:
        return [[path] for path, _ in files] + [[] for _ in range(least - len(files))]

    return _from_files(sc, name, split, _load_pickles)


def saved_partitions(sc: SparkContext, files: Sequence[str]) -> Source:
    sized = [(path, os.path.getsize(path)) for path in files]
    return _pieces(sc, sized, lambda _: [[path] for path in files], _load_pickles)


def _load_pickles(path: str) -> Iterator[list[Any]]:
    rows = itertools.chain.from_iterable(map(pickle.loads, objectfile.read(path)))
    return blocks.in_lists(rows, 0)
