"""What `compare.py` runs in an engine's own Python: one job, or the writing of one input."""

import importlib
import json
import os
import sys
import time
from pathlib import Path

from peers.inputs import Inputs
from peers.processes import family_bytes

WARM_UP_SECONDS = 1.0
ENOUGH_SECONDS = 5.0
FEWEST_RUNS = 3


def time_job(engine: str, name: str, inputs: Inputs, runs: int) -> dict:
    """With no `runs` it does the job once, for a caller that times the whole process."""
    dialect = "pyspark" if engine in ("firesteel", "spark", "sail") else engine
    jobs = importlib.import_module(f"peers.{dialect}_jobs")
    run = getattr(jobs, name)(jobs.connect(engine), inputs)
    began = time.perf_counter()
    answer = run()
    while runs and time.perf_counter() - began < WARM_UP_SECONDS:
        run()
    times: list[float] = []
    while len(times) < runs and (len(times) < FEWEST_RUNS or sum(times) < ENOUGH_SECONDS):
        began = time.perf_counter()
        answer = run()
        times.append(time.perf_counter() - began)
    return {"times": times, "answer": float(answer), "peak": family_bytes(os.getpid(), "VmHWM")}


if __name__ == "__main__":
    order = json.loads(sys.argv[1])
    inputs = Inputs(Path(order.pop("folder")), order.pop("scale"))
    if "make" in order:
        inputs.make(order["make"])
    else:
        print("\nresult", json.dumps(time_job(inputs=inputs, **order)), flush=True)
