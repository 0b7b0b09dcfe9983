"""Times `firesteel.sim` against NumPy and Numba, and checks that the answers agree.

    python benchmarks/simulation.py [--only asian,sobol,memory] [--repeats 3]

Every engine uses all cores. The best of the repeats counts, after a first run that compiles.
firesteel is timed with SQL's `avg`, and with `sim.estimate`, whose sums are exact; after each is
how many times as fast it is as the best peer. Numba is timed with its own generator and with
NumPy's fastest, SFC64. It needs Linux, NumPy and Numba.
"""

import argparse
import math
import os
import re
import sys
import time
from pathlib import Path

from firesteel import sim
from firesteel.sql import SparkSession

MARKET = dict(spot=100.0, strike=100.0, rate=0.05, volatility=0.2, maturity=1.0)
SAVINGS = dict(initial=100_000.0, deposit=10_000.0, years=30, mean=0.11, stddev=0.18)
STEPS, BARRIER, ASSETS, FREEDOM = 252, 130.0, 20, 5.0
POSITIONS = [1000.0 + 100 * asset for asset in range(ASSETS)]
COVARIANCE = [[1e-4 * 0.7 ** abs(i - j) for j in range(ASSETS)] for i in range(ASSETS)]
TRIALS = {
    "european": 2**25,
    "asian": 2**18,
    "barrier": 2**18,
    "loss": 2**22,
    "log_loss": 2**22,
    "student_loss": 2**22,
    "portfolio": 2**21,
    "model": 2**21,
}


def savings(rng):
    value = 100_000.0
    for _ in range(30):
        value += value * rng.gauss(0.11, 0.18) + 10_000
    return value


def simulation(spark, job, trials, **options):
    market = MARKET | options | dict(seed=1)
    book = dict(positions=POSITIONS, covariance=COVARIANCE, seed=1)
    knock_out = dict(barrier=BARRIER, barrier_type="up-and-out", steps=STEPS)
    fat_tails = dict(log_returns=True, degrees_of_freedom=FREEDOM)
    return {
        "european": lambda: sim.european_option(spark, trials, **market),
        "asian": lambda: sim.asian_option(spark, trials, **market, steps=STEPS),
        "barrier": lambda: sim.barrier_option(spark, trials, **market, **knock_out),
        "loss": lambda: sim.portfolio_loss(spark, trials, **book),
        "log_loss": lambda: sim.portfolio_loss(spark, trials, **book, log_returns=True),
        "student_loss": lambda: sim.portfolio_loss(spark, trials, **book, **fat_tails),
        "portfolio": lambda: sim.portfolio(spark, trials, **SAVINGS, seed=1),
        "model": lambda: sim.trials(spark, savings, trials, seed=1),
        "square": lambda: sim.trials(spark, lambda rng: rng.random() ** 2, trials, seed=1),
    }[job]()


def run_average(spark, job, trials):
    frame = simulation(spark, job, trials)
    return frame.agg({frame.columns[1]: "avg"}).first()[0]


def run_estimate(spark, job, trials, **options):
    frame = simulation(spark, job, trials, **options)
    estimate = sim.estimate(frame, frame.columns[1])
    return estimate.mean, estimate.stderr


def best_time(run, repeats):
    answer, times = run(), []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times), answer


def compare(spark, job, repeats):
    import simulation_peers

    trials = TRIALS[job]
    ours, theirs = {}, {}
    ours["avg"], _ = best_time(lambda: run_average(spark, job, trials), repeats)
    ours["sim.estimate"], (mean, stderr) = best_time(
        lambda: run_estimate(spark, job, trials), repeats
    )
    for name, run in simulation_peers.engines(job, trials).items():
        theirs[name], (their_mean, their_stderr) = best_time(run, repeats)
        if abs(mean - their_mean) > 4 * math.hypot(stderr, their_stderr):
            sys.exit(f"{job}: {name} gives {their_mean} ± {their_stderr}, and we give {mean}")
    best = min(theirs.values())
    shown = [f"{name} {1000 * took:,.0f}" for name, took in theirs.items()]
    shown += [f"{name} {1000 * took:,.0f} ({best / took:.1f}x)" for name, took in ours.items()]
    print(f"{job}, {trials:,} trials, ms: {', '.join(shown)}")


def sobol_saving(spark):
    """The plain error falls as the root of the trials, which gives how many would match."""
    designs = {
        "plain": {},
        "antithetic": dict(method="antithetic"),
        "control variate": dict(control_variate=True),
        "sobol": dict(method="sobol"),
        "sobol and control variate": dict(method="sobol", control_variate=True),
    }
    trials, errors = 2**16, {}
    for name, design in designs.items():
        seconds, (_, errors[name]) = best_time(
            lambda design=design: run_estimate(spark, "asian", trials, **design), 1
        )
        print(
            f"asian, {trials:,} trials, {name}: {1000 * seconds:.0f} ms, error {errors[name]:.2g}, "
            f"worth {(errors['plain'] / errors[name]) ** 2:,.0f} times as many plain trials"
        )


def peak_megabytes():
    """The sum of the peaks of this process and of its workers."""
    children = Path("/proc/self/task").glob("*/children")
    processes = ["self", *(child for listed in children for child in listed.read_text().split())]
    statuses = [Path(f"/proc/{process}/status").read_text() for process in processes]
    return sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) * 1024 / 1e6


def billion(spark):
    for job in ("european", "square"):
        start = time.perf_counter()
        mean, stderr = run_estimate(spark, job, 10**9)
        print(
            f"{job}, a billion trials: {mean:.5f} ± {stderr:.5f} in "
            f"{time.perf_counter() - start:.1f} s, at a peak of {peak_megabytes():.0f} MB"
        )


def main():
    jobs = ["memory", "sobol", *TRIALS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", default=",".join(jobs))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    wanted = arguments.only.split(",")
    if unknown := set(wanted) - set(jobs):
        parser.error(f"no job is called {', '.join(unknown)}; choose among {', '.join(jobs)}")
    # The peers share the trials among threads, which those of BLAS would only get in the way of.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    spark = SparkSession.builder.getOrCreate()
    # The memory job comes first, before anything else has raised the process's peak.
    for job in filter(wanted.__contains__, jobs):
        if job == "memory":
            billion(spark)
        elif job == "sobol":
            sobol_saving(spark)
        else:
            compare(spark, job, arguments.repeats)


if __name__ == "__main__":
    main()
