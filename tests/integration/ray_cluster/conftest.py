import os
import tempfile
from pathlib import Path

import pytest
from firesteel.sql import SparkSession

from .loopback import Nodes
from .support import on_ray, wait_for


@pytest.fixture(scope="session")
def all_nodes():
    with Nodes(workers=2) as nodes:
        yield nodes
        if session := SparkSession.getActiveSession():
            session.stop()


@pytest.fixture
def nodes(all_nodes):
    """Two workers of one core, also after a test that has killed some."""
    while len(all_nodes.workers) < 2:
        all_nodes.add()
    return all_nodes


@pytest.fixture
def spark(nodes):
    """The shared session. The nodes can't see its temporary folder."""
    session = on_ray(nodes)
    assert working_nodes(session) == set(nodes.workers)
    return session


def working_nodes(session):
    """Waits for both executors, since a barrier stage does."""
    wait_for(lambda: session.sparkContext.defaultParallelism == 2)
    both = session.sparkContext.range(2, numSlices=2).barrier()
    return set(both.mapPartitions(lambda _: [os.environ["NODE"]]).collect())


@pytest.fixture
def private(nodes):
    """A folder that only the driver sees."""
    if not nodes.hides_the_driver:
        pytest.skip("The system allows no mount namespace.")
    with tempfile.TemporaryDirectory(dir=nodes.driver_only) as folder:
        yield Path(folder)
