"""The files that the jobs read. They are made from a fixed seed, once for each scale."""

import importlib.metadata
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROWS = 5_000_000
FEATURES = ["Open", "High", "Low", "Volume"]
TPCH_TABLES = "customer lineitem nation orders part partsupp region supplier".split()
TPCH_QUERIES = range(1, 23)


@dataclass(frozen=True)
class Inputs:
    """Where the files of one scale lie."""

    folder: Path
    scale: float

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def make(self, name: str) -> None:
        """Writes one input. An interrupted attempt leaves nothing that could pass for it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as draft:
            WRITERS[name](Path(draft, name), self)
            Path(draft, name).rename(self.path(name))


def write_orders(path: Path, rows: int, customers: int) -> None:
    import numpy as np
    import polars as pl

    draw = np.random.default_rng(1)
    new_year = np.datetime64("2024-01-01T00:00:00", "ms")
    districts = pl.Series([f"District {number}" for number in range(10)])
    with path.open("wb") as file:
        for first in range(0, rows, ROWS):
            count = min(ROWS, rows - first)
            columns = {
                "id": np.arange(first, first + count),
                "placed": new_year + draw.integers(0, 365 * 86400, count) * 1000,
                "district": districts.gather(draw.integers(0, 10, count)),
                "customer": draw.integers(0, customers, count),
                "amount": draw.gamma(4, 20, count).round(1),
                "minutes": draw.gamma(9, 3, count).round(1),
            }
            pl.DataFrame(columns).write_csv(
                file, include_header=first == 0, datetime_format="%Y-%m-%d %H:%M:%S"
            )


def write_prices(path: Path, inputs: Inputs) -> None:
    import numpy as np
    import polars as pl

    draw = np.random.default_rng(1)
    prices = {name: draw.uniform(10, 400, inputs.scaled(ROWS)) for name in [*FEATURES, "Close"]}
    pl.DataFrame(prices).write_parquet(path, compression="snappy")


def write_text(path: Path, inputs: Inputs) -> None:
    import numpy as np

    lines = np.random.default_rng(1).zipf(1.2, (inputs.scaled(500_000), 10)) % 100_000
    np.savetxt(path, lines, fmt="w%d")


def write_tpch(folder: Path, scale: float) -> None:
    """Writes the tables, and the texts of the queries, which Sail's package holds."""
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "-s", f"{scale:g}", f"--output-dir={folder}"], check=True)
    texts = importlib.metadata.distribution("pysail").locate_file("pysail/data/tpch/queries")
    for file in Path(str(texts)).glob("q*.sql"):
        (folder / file.name).write_text(file.read_text())


def tpch_results(folder: Path, number: int, execute: Callable[[str], Sequence]) -> Iterator:
    """Runs one query, and gives its rows. One of them creates and drops a view as well."""
    for statement in filter(str.strip, (folder / f"q{number}.sql").read_text().split(";")):
        rows = execute(statement.replace("create view", "create temporary view"))
        if "view" not in statement.lower().split():
            yield from rows


def count_tpch_results(inputs: Inputs, execute: Callable[[str], Sequence]) -> int:
    folder = inputs.folder / "tpch"
    return sum(len(list(tpch_results(folder, number, execute))) for number in TPCH_QUERIES)


WRITERS: dict[str, Callable[[Path, Inputs], None]] = {
    "orders.csv": lambda path, at: write_orders(path, at.scaled(ROWS), at.scaled(1_000_000)),
    "orders_small.csv": lambda path, at: write_orders(path, at.scaled(60_000), 1_000_000),
    "prices.parquet": write_prices,
    "text.txt": write_text,
    "tpch": lambda path, at: write_tpch(path, at.scale),
}
