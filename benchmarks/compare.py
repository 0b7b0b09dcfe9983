"""Times the same jobs on firesteel and its peers, and prints one table.

    make bench
    make bench ARGS="--jobs window,top_ten --engines firesteel,duckdb --scale 1,10 --memory"

Each engine runs each job in a new process: a second of warming up, then the timed runs. Keep the
machine idle. The first use installs the peers and writes the inputs, under ~/.cache/firesteel.
Apache Spark needs Java 17 or later.
"""

import argparse
import dataclasses
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers.catalogue import ENGINES, JOBS
from peers.child import FEWEST_RUNS
from peers.table import Measurement, Row, table

HERE = Path(__file__).resolve().parent
CACHE = Path.home() / ".cache" / "firesteel"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def environment(named: Path | None, default: str, requirements: str) -> Path:
    """The Python of the environment that the user named, or of ours, which is made if need be."""
    folder = (named or CACHE / default).absolute()
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if named:
        if not python.exists():
            sys.exit(f"{named} is no virtual environment: it lacks {python}")
        return python
    wanted, installed = HERE / "peers" / requirements, folder / requirements
    if not installed.exists() or installed.read_text() != wanted.read_text():
        say(f"Installing {requirements} into {folder}")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python


class Bench:
    """Starts the engines' processes."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def python(self, engine: str) -> Path:
        if engine == "firesteel":
            return Path(sys.executable)
        if engine == "sail":  # Its client is another PySpark than the one that has Apache Spark.
            return environment(self.options.sail, "sail", "requirements-sail.txt")
        return environment(self.options.peers, "peers", "requirements.txt")

    def folder(self, scale: float) -> Path:
        return self.options.data.absolute() / f"scale-{scale:g}"

    def child(self, engine: str, scale: float, /, **order: object) -> Measurement:
        python = self.python(engine)
        submit = ["-m", "firesteel", "submit"] if engine == "firesteel" else []
        order |= {"folder": str(self.folder(scale)), "scale": scale}
        variables = {
            "PYTHONPATH": str(HERE),
            "PYSPARK_PYTHON": str(python),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "TZ": "UTC",
        }
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [python, *submit, HERE / "peers" / "child.py", json.dumps(order)],
                capture_output=True,
                text=True,
                env=os.environ | variables,
                cwd=folder,
            )
        if done.returncode:
            lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
            errors = [line for line in lines if "Error" in line or "Exception" in line]
            return Measurement(error=(errors or lines)[-1][:200])
        _, found, result = done.stdout.rpartition("\nresult ")
        return Measurement(**json.loads(result.splitlines()[0])) if found else Measurement()

    def provide(self, name: str | None, scale: float) -> None:
        if name and not (self.folder(scale) / name).exists():
            say(f"Writing {self.folder(scale) / name}")
            if error := self.child("polars", scale, make=name).error:
                sys.exit(f"It could not be written: {error}")

    def measure(self, engine: str, job: str, scale: float) -> Measurement:
        say(f"{job} on {engine}")
        order = {"engine": engine, "name": job}
        if job != "first_result":
            return self.child(engine, scale, **order, runs=self.options.runs)
        times = []
        for _ in range(1 + min(self.options.runs, FEWEST_RUNS)):
            began = time.perf_counter()
            found = self.child(engine, scale, **order, runs=0)
            times.append(time.perf_counter() - began)
        return dataclasses.replace(found, times=times[1:])

    def row(self, job: str, scale: float) -> Row:
        self.provide(JOBS[job].reads, scale)
        engines = [engine for engine in self.options.engines if engine in JOBS[job].engines]
        return Row(job, scale, {engine: self.measure(engine, job, scale) for engine in engines})


def some_of(known):
    def parse(text: str) -> list[str]:
        names = list(dict.fromkeys(text.split(",")))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return names

    return parse


def scales(text: str) -> list[float]:
    values = [float(value) for value in text.split(",")]
    if not all(0 < value < math.inf for value in values):
        raise argparse.ArgumentTypeError("a scale must be a number above 0")
    return values


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="jobs, at scale 1:\n" + "\n".join(f"  {n:20}{j.about}" for n, j in JOBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--jobs", type=some_of(JOBS), default=list(JOBS), help="default: all")
    add("--engines", type=some_of(ENGINES), default=list(ENGINES), help=",".join(ENGINES))
    add("--scale", type=scales, default=[1.0], help="sizes, as multiples of those below")
    add("--runs", type=int, default=9, help="at most; a slow job gets 3 (default: 9)")
    add("--memory", action="store_true", help="show peak memory, with set-up and workers (Linux)")
    add("--peers", type=Path, help="a virtual environment that has peers/requirements.txt")
    add("--sail", type=Path, help="a virtual environment that has peers/requirements-sail.txt")
    add("--data", type=Path, default=CACHE / "bench", help="the folder for the inputs")
    add("--json", type=Path, help="also write every run's time to this file")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    options.jobs = [job for job in options.jobs if set(JOBS[job].engines) & set(options.engines)]
    if not options.jobs:
        parser.error("none of those engines has a version of any of those jobs")
    return options


def main() -> int:
    options = parse_options()
    bench = Bench(options)
    rows = [bench.row(job, scale) for job in options.jobs for scale in options.scale]
    engines = [name for name in options.engines if any(name in row.by_engine for row in rows)]
    print(table(rows, engines, options.memory))
    if options.json:
        options.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    we_failed = any(row.by_engine.get("firesteel", Measurement()).error for row in rows)
    return 1 if we_failed or not all(row.answers_agree() for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
