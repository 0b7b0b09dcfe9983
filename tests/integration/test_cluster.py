"""Runs the checks in ray_cluster/, which start Ray and so need a process in its sandbox.

To run some of them alone:

    python -m tests.integration.ray_cluster.loopback pytest tests/integration/ray_cluster/FILE.py
"""

import subprocess
import sys
from pathlib import Path

from ray_cluster.loopback import run_in_sandbox

CHECKS = sorted(Path(__file__).with_name("ray_cluster").glob("check_*.py"))


def test_on_ray_nodes():
    done = run_in_sandbox(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *CHECKS],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stdout
