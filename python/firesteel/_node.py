"""What a worker knows of its node. On a cluster, that may not see the driver's disk."""

import os

from firesteel.errors import SparkException

ADDRESS_VARIABLE = "FIRESTEEL_NODE_ADDRESS"
FOLDER_VARIABLE = "FIRESTEEL_NODE_FOLDER"
DRIVER_FOLDER_VARIABLE = "FIRESTEEL_DRIVER_FOLDER"


def address() -> str | None:
    """The node's address, if this is a worker on a cluster."""
    return os.environ.get(ADDRESS_VARIABLE)


def own_folder() -> str | None:
    """The executor's private folder, if this is a worker on a cluster."""
    return os.environ.get(FOLDER_VARIABLE)


def own_path(path: str) -> str:
    """Where this node keeps what the driver has at `path`, if that is in the context's folder."""
    theirs = os.environ.get(DRIVER_FOLDER_VARIABLE)
    if theirs and (path + os.sep).startswith(theirs + os.sep):
        return os.environ[FOLDER_VARIABLE] + path.removeprefix(theirs)
    return path


def require_shared(path: str, size: int | None = None) -> None:
    """On a cluster, fails unless this node has the driver's `path`, and with that size."""
    if address() is None:
        return
    if not os.path.exists(path):
        raise not_shared(f"The node {address()} can't see {path}")
    if size is not None and (found := os.path.getsize(path)) != size:
        raise not_shared(f"{path} has {size} bytes on the driver, but {found} on {address()}")


def not_shared(problem: str) -> SparkException:
    return SparkException(
        f"{problem}. On a cluster, use a file system that every node mounts at the same path.",
        "PATH_NOT_SHARED",
    )
