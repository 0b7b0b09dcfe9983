"""What several of the checks use, on the driver and in tasks."""

import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from firesteel.sql import SparkSession


def on_ray(nodes):
    return (
        SparkSession.builder.master("ray")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", "4")
        .config("spark.local.dir", str(nodes.driver_only))
        .getOrCreate()
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return value


def objects_in_store():
    """How many objects all nodes hold. Ray has no public way to ask without its dashboard."""
    import ray
    from ray._private import internal_api

    state = internal_api.get_state_from_address(ray.get_runtime_context().gcs_address)
    return internal_api.get_memory_info_reply(state).store_stats.num_local_objects


class Trap:
    """Holds the first task that steps on it, so that its node can be killed in mid-stage."""

    def __init__(self, folder):
        self._file = Path(folder, "trapped")

    def is_first(self):
        with contextlib.suppress(FileExistsError):
            self._file.symlink_to(os.environ["NODE"])
            return True
        return False

    def step(self):
        if self.is_first():
            time.sleep(600)

    def victim(self):
        wait_for(self._file.is_symlink)
        return os.readlink(self._file)

    @contextlib.contextmanager
    def then(self, action):
        """Calls `action` with the node's name, once a task in the block is held."""
        with ThreadPoolExecutor(1) as pool:
            acting = pool.submit(lambda: action(self.victim()))
            yield
            acting.result()
