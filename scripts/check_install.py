"""Installs firesteel as a user would, in new environments outside the checkout, and tries it.

    python scripts/check_install.py dist/firesteel-*.whl --python python3.11 python3.12 python3.13
    python scripts/check_install.py git+file://$PWD

The examples first run with no other package. Then NumPy and mypy are added, for the example of
features and to check a program's types against what was installed.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MEAN_PORTFOLIO = 4_279_438  # by the closed form
IS_COMPILED = """
import firesteel, sys
assert firesteel.__file__.startswith(sys.prefix), firesteel.__file__
plan = firesteel.SparkContext().range(10_000).map(lambda n: n * n).toDebugString().decode()
assert sys.version_info >= (3, 14) or ": compiled" in plan, plan
"""


class Environment:
    """A new virtual environment, with copies of the programs to try beside it."""

    def __init__(self, python: str, folder: Path) -> None:
        self.folder = folder
        self.commands = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
        shutil.copytree(ROOT / "examples", folder / "examples")
        shutil.copy(ROOT / "tests" / "typed" / "program.py", folder)

    def run(self, command: str, *arguments: str) -> str:
        leaks = ("PYTHONPATH", "PYTHONHOME", "MYPYPATH", "VIRTUAL_ENV")
        done = subprocess.run(
            [self.commands / command, *arguments],
            cwd=self.folder,
            env={name: value for name, value in os.environ.items() if name not in leaks},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"`{command} {' '.join(arguments)}` failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def submit(self, example: str, expected: str) -> str:
        output = self.run("firesteel", "submit", f"examples/{example}")
        if expected not in output:
            sys.exit(f"{example} did not print {expected!r}:\n{output}")
        return output


def check(source: str, python: str, folder: Path) -> None:
    environment = Environment(python, folder)
    environment.run("python", "-m", "pip", "install", source)
    environment.run("python", "-c", IS_COMPILED)
    output = environment.submit("portfolio.py", "mean value")
    for mean in re.findall(r"mean value: +([\d,]+)", output):
        if abs(int(mean.replace(",", "")) / MEAN_PORTFOLIO - 1) > 0.02:
            sys.exit(f"portfolio.py printed a mean far from {MEAN_PORTFOLIO:,}:\n{output}")
    environment.submit("casino.py", "250,000")
    environment.submit("csv_report.py", "100,000 orders")
    environment.run("python", "-m", "pip", "install", "numpy", "mypy")
    environment.submit("features.py", "after scaling: [1.0, 1.0, 1.0]")
    environment.run("mypy", "program.py")
    print(f"{environment.run('python', '--version').strip()}: the examples run, and types check")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", help="a wheel, or anything else that pip installs")
    parser.add_argument("--python", nargs="+", default=[sys.executable], help="default: this one")
    options = parser.parse_args()
    source = os.path.abspath(options.source) if os.path.exists(options.source) else options.source
    if absent := [python for python in options.python if not shutil.which(python)]:
        parser.error(f"there is no Python called {absent[0]}")
    for python in options.python:
        with tempfile.TemporaryDirectory() as folder:
            check(source, python, Path(folder).resolve())


if __name__ == "__main__":
    main()
