"""Ways out of an RDD: folders of files, and DataFrames. A save is all or nothing."""

from __future__ import annotations

import functools
import os
import shutil
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from firesteel import _core, _node, _pickling
from firesteel._missing import unsupported
from firesteel._paths import local_path
from firesteel.errors import AnalysisException
from firesteel.rdd import blocks, objectfile
from firesteel.rdd.lineage import Lineage
from firesteel.rdd.task import Step

if TYPE_CHECKING:
    from firesteel.sql import DataFrame

_LINES = blocks.schema_of(value="string")
_COMPRESSIONS = {
    f"org.apache.hadoop.io.compress.{codec}Codec": name
    for codec, name in {"Gzip": "gzip", "BZip2": "bzip2", "ZStandard": "zstd"}.items()
}


class Saving(Lineage):
    """The part of `RDD` that writes."""

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        """Writes a new folder with a file for each partition, and a line for each element."""
        options = {"fileNames": "rdd"}
        if compressionCodecClass:
            if compressionCodecClass not in _COMPRESSIONS:
                remedy = f"Use one of {', '.join(_COMPRESSIONS)}."
                raise unsupported(f"the codec {compressionCodecClass}", remedy)
            options["compression"] = _COMPRESSIONS[compressionCodecClass]
        self._to_frame(_LINES, _as_lines).write("text", os.fspath(path), "error", options, [])
        self._complete_checkpoints()

    def saveAsPickleFile(self, path: str, batchSize: int = 10) -> None:
        """Writes a new folder for `sc.pickleFile`, pickling `batchSize` elements together."""
        if batchSize < 0:
            raise ValueError(f"batchSize must be positive, or 0 to have it chosen: {batchSize}.")
        save_pickles(self, local_path(path), batchSize)

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        """The DataFrame that `spark.createDataFrame` makes of this RDD."""
        from firesteel.sql import SparkSession

        self.ctx._require_running()
        session = SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
        return session.createDataFrame(self, schema, sampleRatio)


def _as_lines(elements: list[Any]) -> _core.Table:
    lines = [str(e, "utf-8") if isinstance(e, bytes) else str(e) for e in elements]
    return _core.Table.from_columns([lines], _LINES)


def save_pickles(rdd: Lineage, path: str, batch: int) -> list[str]:
    """Writes a hidden folder and renames it to `path`. Gives each partition's file."""
    if os.path.lexists(path):
        message = f"{path} already exists. Remove it, or save to another path."
        raise AnalysisException(message, errorClass="PATH_ALREADY_EXISTS")
    draft = os.path.join(os.path.dirname(path), f".firesteel-{os.urandom(8).hex()}")
    os.makedirs(draft)
    try:
        names = rdd._then(Step("stream", functools.partial(_write_part, draft, batch))).collect()
        open(os.path.join(draft, "_SUCCESS"), "w").close()
        os.rename(draft, path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return [os.path.join(path, name) for name in names]


def _write_part(folder: str, batch: int, partition: int, rows: Iterable[Any]) -> list[str]:
    _node.require_shared(folder)
    name = f"part-{partition:05}"
    pickles = blocks.encode(blocks.in_lists(rows, batch), _pickling.dumps_in_worker)
    objectfile.write(os.path.join(folder, name), pickles)
    return [name]
