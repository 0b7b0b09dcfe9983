"""Spark's file of pickles, so that each engine reads what the other wrote.

It is a Hadoop SequenceFile with empty keys. Each value is a Java-serialized array of byte arrays,
and each of those is a pickled list.
"""

import io
import os
import struct
from collections.abc import Iterable, Iterator
from typing import IO

_CLASSES = b"\x21org.apache.hadoop.io.NullWritable\x22org.apache.hadoop.io.BytesWritable"
_HEADER = b"SEQ\x06" + _CLASSES + bytes(6)  # not compressed, and no metadata
_SYNC_BYTES = 16
_SYNC_FOLLOWS = -1
_SYNC_EVERY = 100_000

_OUTER_ARRAY = b"\xac\xed\x00\x05ur\x00\x03[[B" + bytes.fromhex("4bfd19156767db37 020000 7870")
_FIRST_INNER_ARRAY = b"ur\x00\x02[B" + bytes.fromhex("acf317f8060854e0 020000 7870")
_LATER_INNER_ARRAY = b"uq\x00\x7e\x00\x02"  # refers back to the first one's class


def write(path: str, pickles: Iterable[bytes]) -> None:
    sync = os.urandom(_SYNC_BYTES)
    with open(path, "wb") as file:
        file.write(_HEADER + sync)
        synced = 0
        for content in pickles:
            if file.tell() > synced + _SYNC_EVERY:  # Spark splits a file only at these marks
                file.write(_integers(_SYNC_FOLLOWS) + sync)
                synced = file.tell()
            start = _OUTER_ARRAY + _integers(1) + _FIRST_INNER_ARRAY + _integers(len(content))
            length = len(start) + len(content)
            file.write(_integers(length + 4, 0, length) + start)
            file.write(content)


def read(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        try:
            _expect(file, _HEADER)
            _exactly(file, _SYNC_BYTES)
            while file.peek(1):
                length = _integer(file)
                if length == _SYNC_FOLLOWS:
                    _exactly(file, _SYNC_BYTES)
                else:
                    _expect(file, _integers(0, length - 4))
                    yield from _arrays(io.BytesIO(_exactly(file, length - 4)))
        except (EOFError, struct.error):
            message = f"{path} is damaged or compressed, or saveAsPickleFile did not write it."
            raise ValueError(message) from None


def _arrays(value: IO[bytes]) -> Iterator[bytes]:
    _expect(value, _OUTER_ARRAY)
    for index in range(_integer(value)):
        _expect(value, _LATER_INNER_ARRAY if index else _FIRST_INNER_ARRAY)
        yield _exactly(value, _integer(value))


def _integers(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def _integer(file: IO[bytes]) -> int:
    return int.from_bytes(_exactly(file, 4), "big", signed=True)


def _exactly(file: IO[bytes], length: int) -> bytes:
    content = file.read(max(length, 0))
    if len(content) != length:
        raise EOFError
    return content


def _expect(file: IO[bytes], content: bytes) -> None:
    if _exactly(file, len(content)) != content:
        raise EOFError
