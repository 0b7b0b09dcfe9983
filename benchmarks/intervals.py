"""How often the 95% intervals of `firesteel.sim` hold the true value, over many seeds.

    python benchmarks/intervals.py [--seeds 1000] [WORD ...]

Only the cases whose names hold every WORD are run. Over 1,000 seeds, even an exact interval
lies outside 93 to 97% once in 300 cases. So such a case is also run on the next 4,000, and the exit
status is 1 if it lies outside there too.
"""

import argparse
import math
import sys
from statistics import NormalDist

from firesteel import sim
from firesteel.sql import SparkSession
from firesteel.sql import functions as F

NORMAL = NormalDist()
TRIALS = 8192
SPOT, STRIKE, RATE, VOLATILITY, STEPS = 100, 105, 0.05, 0.2, 12
OPTION = {"spot": SPOT, "strike": STRIKE, "rate": RATE, "volatility": VOLATILITY, "maturity": 1}
# The loss is normal, with a mean of 0.
BOOK = {"positions": [100, 50], "covariance": [[0.04, 0.01], [0.01, 0.09]]}
LOSS_DEVIATION = math.sqrt(100**2 * 0.04 + 2 * 100 * 50 * 0.01 + 50**2 * 0.09)


def call_price(drift, variance, strike=STRIKE):
    """Of a call on a lognormal value, whose logarithm less the spot's has these moments."""
    deviation = math.sqrt(variance)
    d = (math.log(SPOT / strike) + drift) / deviation
    forward = SPOT * math.exp(drift + variance / 2)
    return math.exp(-RATE) * (forward * NORMAL.cdf(d + deviation) - strike * NORMAL.cdf(d))


DRIFT = RATE - VOLATILITY**2 / 2
GEOMETRIC_ASIAN = call_price(
    DRIFT * (STEPS + 1) / (2 * STEPS),
    VOLATILITY**2 * (STEPS + 1) * (2 * STEPS + 1) / (6 * STEPS**2),
)


def cases(spark):
    """Each case's name, true value, and function from a seed to an estimate."""

    def asian(trials, seed, **design):
        return sim.asian_option(
            spark, trials, **OPTION, steps=STEPS, average="geometric", seed=seed, **design
        )

    def until(seed, design):
        wanted = 0.02 if design.get("method") == "sobol" else 0.1
        return sim.run_until(lambda n: asian(n, seed, **design), absolute=wanted)

    designs = {method: {"method": method} for method in ("plain", "antithetic", "sobol")}
    designs |= {
        f"{name} with control": own | {"control_variate": True} for name, own in designs.items()
    }
    for name, own in designs.items():
        yield f"mean, {name}", GEOMETRIC_ASIAN, lambda s, d=own: sim.estimate(asian(TRIALS, s, **d))
        yield f"run_until, {name}", GEOMETRIC_ASIAN, lambda s, d=own: until(s, d)

    def european(seed):  # one unbounded dimension, which gives Sobol's replicates most skew
        return sim.estimate(sim.european_option(spark, TRIALS, **OPTION, method="sobol", seed=seed))

    yield "mean, sobol, European option", call_price(DRIFT, VOLATILITY**2), european

    z = NORMAL.inv_cdf(0.95)
    risks = {
        "probability": (0.05, lambda df: sim.probability(df, df.loss > z * LOSS_DEVIATION)),
        "value at risk": (z * LOSS_DEVIATION, sim.value_at_risk),
        "expected shortfall": (NORMAL.pdf(z) / 0.05 * LOSS_DEVIATION, sim.expected_shortfall),
    }
    for name, (truth, statistic) in risks.items():
        for method in ("plain", "antithetic", "sobol"):

            def of_losses(seed, statistic=statistic, method=method):
                return statistic(
                    sim.portfolio_loss(spark, TRIALS, **BOOK, method=method, seed=seed)
                )

            yield f"{name}, {method}", truth, of_losses

    def rare(seed):
        option = OPTION | {"strike": 200}  # it pays in one trial of 2,200
        return sim.run_until(
            lambda n: sim.european_option(spark, n, **option, seed=seed), absolute=0.003
        )

    yield "run_until, rare payoff", call_price(DRIFT, VOLATILITY**2, 200), rare

    def repeated(seed):
        copies = asian(TRIALS, seed).select("value", F.explode(F.lit([1, 2, 3])))
        return sim.estimate(copies)

    yield "mean, three rows a trial", GEOMETRIC_ASIAN, repeated


def covered(truth, estimate, seeds):
    """The share of the seeds whose 95% interval holds the truth."""
    return sum(low <= truth <= high for low, high in (estimate(s).interval() for s in seeds)) / len(
        seeds
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    spark = SparkSession.builder.master("local[1]").getOrCreate()
    missed = False
    for name, truth, estimate in cases(spark):
        if all(word in name for word in arguments.words):
            seeds = arguments.seeds
            share = covered(truth, estimate, range(seeds))
            line = f"{name:40}{share:7.1%}"
            if not 0.93 <= share <= 0.97:
                share = covered(truth, estimate, range(seeds, 5 * seeds))
                line += f", and {share:.1%} over the next {4 * seeds:,} seeds"
                missed |= not 0.93 <= share <= 0.97
            print(line, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
