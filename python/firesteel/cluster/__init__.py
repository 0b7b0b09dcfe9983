"""Runs stages on a Ray cluster. Private: a program only says `.master("ray")`.

The core plans on the driver as ever, and hands one stage at a time to `scheduler.RayCluster`.

| On the driver | Job                                                          |
| ------------- | ------------------------------------------------------------ |
| `joining`     | finds the cluster                                            |
| `options`     | reads the settings                                           |
| `nodes`       | keeps one executor on each node, as nodes come and go        |
| `lineage`     | knows where each output's blocks are, and how they were made |
| `placing`     | chooses a node for each task                                 |
| `rounds`      | sends tasks and takes their answers                          |
| `supplies`    | picks the broadcasts, files and modules that a stage needs   |
| `modules`     | finds the user's own code                                    |

On a node, `executor` runs the tasks and `fetching` gets their blocks. `parcels` moves files.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from firesteel._missing import require

if TYPE_CHECKING:
    from firesteel.cluster.scheduler import RayCluster
    from firesteel.context import SparkContext


def join(context: SparkContext, seed: str) -> RayCluster:
    """Starts executors for a context, which stops them when it stops."""
    for package in ("ray", "numpy"):
        require(package, "The master ray")
    from firesteel.cluster.options import Options
    from firesteel.cluster.scheduler import RayCluster

    options = Options.read(dict(context._conf.getAll()), context.environment)
    cluster = RayCluster(options, context._folder, context._added, seed)
    context._cleanup.callback(cluster.stop)
    cluster.start()
    return cluster
