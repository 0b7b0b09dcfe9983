"""Joins a Ray cluster that is running. It never starts one."""

import logging
import os
import socket

import ray

from firesteel._missing import unsupported
from firesteel.errors import PySparkRuntimeError

_CONNECT_SECONDS = 10
_HOW_TO_START = (
    "Start one with `ray start --head`, and set RAY_ADDRESS to the address that it prints. "
    "Or call ray.init() before making the session."
)


class Membership:
    """This process's connection to Ray."""

    def __init__(self) -> None:
        self._is_ours = not ray.is_initialized()
        if self._is_ours:
            _join(os.environ.get("RAY_ADDRESS", "").strip())
        elif ray.util.client.ray.is_connected():
            raise _client_refused()
        self._worker = ray.get_runtime_context().get_worker_id()

    @property
    def is_alive(self) -> bool:
        """Ask before using Ray: after `ray.shutdown()`, a call would start a new cluster."""
        return ray.is_initialized() and ray.get_runtime_context().get_worker_id() == self._worker

    def leave(self) -> None:
        """Disconnects, unless the program had joined by itself."""
        if self._is_ours and self.is_alive:
            ray.shutdown()


def _join(address: str) -> None:
    if not address:
        raise _no_cluster("The master ray needs a Ray cluster, but RAY_ADDRESS is not set.")
    if "://" in address:
        raise _client_refused()
    try:
        host, colon, port = address.rpartition(":")
        if colon:  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.WARNING)
    except (OSError, ValueError, OverflowError, RuntimeError) as error:
        reason = str(error).rstrip(".")
        raise _no_cluster(f"Cannot join Ray at RAY_ADDRESS={address}: {reason}.") from error


def _no_cluster(problem: str) -> PySparkRuntimeError:
    return PySparkRuntimeError(f"{problem} {_HOW_TO_START}", "NO_RAY_CLUSTER")


def _client_refused() -> Exception:
    return unsupported(
        "reaching Ray through ray:// or http://",
        "Run the program on a node, with RAY_ADDRESS=HOST:PORT, or send it with `ray job submit`.",
    )
