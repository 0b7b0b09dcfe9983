"""Files that the driver hands to tasks."""

from __future__ import annotations

import os
import shutil
from typing import ClassVar

from firesteel._paths import local_path
from firesteel.errors import PySparkRuntimeError

__all__ = ["SparkFiles"]


class SparkFiles:
    """Finds the copies that `sc.addFile` and `sc.addArchive` made."""

    _root: ClassVar[str | None] = None

    @classmethod
    def get(cls, filename: str) -> str:
        """The absolute path of the added file of this name."""
        return os.path.abspath(os.path.join(cls.getRootDirectory(), filename))

    @classmethod
    def getRootDirectory(cls) -> str:
        """The folder that holds every added file."""
        if cls._root is None:
            raise PySparkRuntimeError("SparkFiles needs a running SparkContext. Start one first.")
        return cls._root


class _AddedFiles:
    """The folder behind `SparkFiles`, and where each of its entries came from."""

    def __init__(self, root: str) -> None:
        os.mkdir(root)
        self.root = root
        self.files: dict[str, str] = {}
        self.archives: dict[str, str] = {}

    def add_file(self, path: str, recursive: bool) -> str:
        """Copies a file or folder, and gives the copy's path."""
        source = local_path(path)
        name = os.path.basename(source)
        copy = os.path.join(self.root, name)
        if self._is_new(name, source):
            if not os.path.isdir(source):
                shutil.copy(source, copy)
            elif recursive:
                shutil.copytree(source, copy)
            else:
                raise IsADirectoryError(f"{source} is a folder. Add it with recursive=True.")
            self.files[name] = source
        return copy

    def add_archive(self, path: str) -> None:
        """Unpacks an archive into a folder of its name, or of the name after `#`."""
        path, _, alias = os.fspath(path).partition("#")
        source = local_path(path)
        name = alias or os.path.basename(source)
        if os.path.basename(name) != name or name in (".", ".."):
            raise ValueError(f"The name after # must be a plain folder name, not {name!r}.")
        if self._is_new(name, source):
            _unpack(source, os.path.join(self.root, name))
            self.archives[name] = source

    def _is_new(self, name: str, source: str) -> bool:
        if not os.path.exists(source):
            raise FileNotFoundError(f"Cannot add {source}: it does not exist.")
        earlier = self.files.get(name) or self.archives.get(name)
        if earlier not in (None, source):
            raise ValueError(f"Cannot add {source}: {earlier} was added under the same name.")
        return earlier is None


def _unpack(archive: str, folder: str) -> None:
    import tarfile
    import zipfile

    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            zipped.extractall(folder)
    elif tarfile.is_tarfile(archive):
        if not hasattr(tarfile, "data_filter"):  # without it, an entry could land outside `folder`
            raise RuntimeError("Unpacking a tar archive needs Python 3.11.4 or later. Use a zip.")
        with tarfile.open(archive) as tarred:
            tarred.extractall(folder, filter="data")
    else:
        raise ValueError(f"{archive} is neither a zip nor a tar archive.")
