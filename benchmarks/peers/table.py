"""Lays out the measurements as one Markdown table."""

import math
import statistics
from dataclasses import dataclass, field

# Each engine draws these from a generator of its own.
UNSEEDED = ("pi", "sim_portfolio", "sim_casino")
OWN_STREAMS = {("portfolio", "numba"), ("casino", "numba")}


@dataclass
class Measurement:
    times: list[float] = field(default_factory=list)
    answer: float = math.nan
    peak: int = 0
    error: str | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.times)


@dataclass
class Row:
    job: str
    scale: float
    by_engine: dict[str, Measurement]

    def finished(self) -> dict[str, Measurement]:
        return {engine: found for engine, found in self.by_engine.items() if not found.error}

    def answers_agree(self) -> bool:
        answers = [
            found.answer
            for engine, found in self.finished().items()
            if self.job not in UNSEEDED and (self.job, engine) not in OWN_STREAMS
        ]
        return all(math.isclose(answer, answers[0], rel_tol=1e-9) for answer in answers)

    def over_best_of(self, *engines: str) -> float | None:
        finished = self.finished()
        theirs = [finished[engine].median for engine in engines if engine in finished]
        if not theirs or "firesteel" not in finished:
            return None
        return finished["firesteel"].median / min(theirs)


def cell(found: Measurement | None, with_memory: bool) -> str:
    if found is None or found.error:
        return "fails" if found else ""
    milliseconds = found.median * 1000
    spread = (max(found.times) - min(found.times)) / 2 / found.median
    text = f"{milliseconds:,.{1 if milliseconds < 100 else 0}f} ±{spread:.0%}"
    return f"{text}, {found.peak / 1e6:,.0f} MB" if with_memory and found.peak else text


def markdown(lines: list[list[str]]) -> str:
    widths = [max(4, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(
        f"| {' | '.join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])} |"
        for line in [lines[0], rule, *lines[1:]]
    )


def table(rows: list[Row], engines: list[str], with_memory: bool) -> str:
    ratios = [row.over_best_of("duckdb", "polars") for row in rows]
    lines = [["Job", *engines, "Ratio"]]
    for row, ratio in zip(rows, ratios, strict=True):
        label = row.job if row.scale == 1 else f"{row.job} x{row.scale:g}"
        cells = [cell(row.by_engine.get(engine), with_memory) for engine in engines]
        lines.append([label, *cells, f"{ratio:.2f}" if ratio else ""])
    notes = ["Times are medians in milliseconds, ± half the range of the runs."]
    if any(ratios):
        notes.append("Ratio is firesteel's time over the better of DuckDB and Polars.")
        for scale in dict.fromkeys(row.scale for row in rows):
            pairs = zip(rows, ratios, strict=True)
            if at_scale := [ratio for row, ratio in pairs if ratio and row.scale == scale]:
                mean = statistics.geometric_mean(at_scale)
                notes.append(f"Its geometric mean at scale {scale:g} is {mean:.2f}.")
    else:
        lines = [line[:-1] for line in lines]
    for row in rows:
        if not row.answers_agree():
            answers = {engine: found.answer for engine, found in row.finished().items()}
            notes.append(f"The answers to {row.job} differ: {answers}")
        failed = {engine: found.error for engine, found in row.by_engine.items() if found.error}
        notes += [f"{row.job} fails on {engine}: {error}" for engine, error in failed.items()]
    return "\n".join([markdown(lines), "", *notes])
