"""The jobs of simulation.py, written for NumPy and for Numba.

NumPy works in place, on blocks that fit the cache, with a thread for each core. Numba has fast
math on. Each function takes a generator, and gives a block of trials or a single one.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from simulation import ASSETS, BARRIER, COVARIANCE, FREEDOM, MARKET, POSITIONS, SAVINGS, STEPS

THREADS = numba.get_num_threads()
BLOCK_DRAWS = 2**16
SPOT, STRIKE, RATE, VOLATILITY, MATURITY = MARKET.values()
INITIAL, DEPOSIT, YEARS, MEAN, STDDEV = SAVINGS.values()
DISCOUNT = math.exp(-RATE * MATURITY)
DRIFT, SPREAD = (RATE - VOLATILITY**2 / 2) * MATURITY, VOLATILITY * math.sqrt(MATURITY)
STEP_DRIFT, STEP_SPREAD = DRIFT / STEPS, SPREAD / math.sqrt(STEPS)
LEVEL = math.log(BARRIER / SPOT)
AMOUNTS, FACTOR = np.array(POSITIONS), np.linalg.cholesky(COVARIANCE)
# A linear loss needs no matrix product in each trial.
EXPOSURES, TOTAL = AMOUNTS @ FACTOR, AMOUNTS.sum()


def normals(rng, shape, mean, stddev):
    draws = rng.standard_normal(shape)
    draws *= stddev
    draws += mean
    return draws


def calls(prices):
    prices -= STRIKE
    np.maximum(prices, 0, out=prices)
    prices *= DISCOUNT
    return prices


def log_paths(rng, count):
    steps = normals(rng, (count, STEPS), STEP_DRIFT, STEP_SPREAD)
    return np.cumsum(steps, axis=1, out=steps)


def european_block(rng, count):
    logs = normals(rng, count, math.log(SPOT) + DRIFT, SPREAD)
    return calls(np.exp(logs, out=logs))


def asian_block(rng, count):
    paths = log_paths(rng, count)
    return calls(SPOT * np.exp(paths, out=paths).mean(axis=1))


def barrier_block(rng, count):
    paths = log_paths(rng, count)
    return calls(SPOT * np.exp(paths[:, -1])) * (paths.max(axis=1) < LEVEL)


def loss_block(rng, count):
    return rng.standard_normal((count, ASSETS)) @ -EXPOSURES


def log_loss_block(rng, count):
    returns = FACTOR @ rng.standard_normal((ASSETS, count))
    return TOTAL - AMOUNTS @ np.exp(returns, out=returns)


def student_loss_block(rng, count):
    returns = FACTOR @ rng.standard_normal((ASSETS, count))
    returns *= np.sqrt((FREEDOM - 2) / rng.chisquare(FREEDOM, count))
    return TOTAL - AMOUNTS @ np.exp(returns, out=returns)


def portfolio_block(rng, count):
    values = np.full(count, INITIAL)
    for _ in range(YEARS):
        values *= normals(rng, count, 1 + MEAN, STDDEV)
        values += DEPOSIT
    return values


# Each job's function, and how many numbers it holds at once for a trial.
BLOCKS = {
    "european": (european_block, 1),
    "asian": (asian_block, STEPS),
    "barrier": (barrier_block, STEPS),
    "loss": (loss_block, ASSETS),
    "log_loss": (log_loss_block, ASSETS),
    "student_loss": (student_loss_block, ASSETS),
    "portfolio": (portfolio_block, 2),
}


def compiled_trial(job, normal, chisquare):
    """One trial for Numba, over these samplers. `draws` is room for a number for each asset."""

    def european(rng, draws):
        return DISCOUNT * max(SPOT * math.exp(DRIFT + SPREAD * normal(rng)) - STRIKE, 0.0)

    def asian(rng, draws):
        log = total = 0.0
        for _ in range(STEPS):
            log += STEP_DRIFT + STEP_SPREAD * normal(rng)
            total += math.exp(log)
        return DISCOUNT * max(SPOT * total / STEPS - STRIKE, 0.0)

    def barrier(rng, draws):
        log = 0.0
        for _ in range(STEPS):
            log += STEP_DRIFT + STEP_SPREAD * normal(rng)
            if log >= LEVEL:
                return 0.0
        return DISCOUNT * max(SPOT * math.exp(log) - STRIKE, 0.0)

    def loss(rng, draws):
        total = 0.0
        for asset in range(ASSETS):
            total -= EXPOSURES[asset] * normal(rng)
        return total

    student = job == "student_loss"

    def log_loss(rng, draws):
        scale = math.sqrt((FREEDOM - 2) / chisquare(rng)) if student else 1.0
        for asset in range(ASSETS):
            draws[asset] = scale * normal(rng)
        total = TOTAL
        for asset in range(ASSETS):
            gain = 0.0
            for other in range(ASSETS):
                gain += FACTOR[asset, other] * draws[other]
            total -= AMOUNTS[asset] * math.exp(gain)
        return total

    def portfolio(rng, draws):
        value = INITIAL
        for _ in range(YEARS):
            value += value * (MEAN + STDDEV * normal(rng)) + DEPOSIT
        return value

    trials = dict(european=european, asian=asian, barrier=barrier, loss=loss, portfolio=portfolio)
    return inlined((trials | dict(log_loss=log_loss, student_loss=log_loss))[job])


def inlined(function):
    return numba.njit(fastmath=True, inline="always")(function)


def summary(sums, trials):
    total, squares = np.sum(sums, axis=0)
    return total / trials, math.sqrt((squares / trials - (total / trials) ** 2) / (trials - 1))


def on_threads(share, trials):
    """Gives each thread a generator, and its share of the trials."""
    generators = np.random.Generator(np.random.SFC64(1)).spawn(THREADS)
    count = trials // THREADS
    with ThreadPoolExecutor(THREADS) as pool:
        return summary(list(pool.map(share, generators, [count] * THREADS)), count * THREADS)


def numpy_engine(job, trials):
    block, width = BLOCKS[job]
    size = BLOCK_DRAWS // width

    def share(rng, count):
        blocks = (block(rng, min(size, count - done)) for done in range(0, count, size))
        return np.sum([(values.sum(), values @ values) for values in blocks], axis=0)

    return lambda: on_threads(share, trials)


def summing(trial):
    @numba.njit(fastmath=True, nogil=True)
    def share(rng, count):
        draws, total, squares = np.empty(ASSETS), 0.0, 0.0
        for _ in range(count):
            value = trial(rng, draws)
            total += value
            squares += value * value
        return total, squares

    return share


def numba_engine(job, trials):
    normal = inlined(lambda rng: np.random.standard_normal())
    share = summing(compiled_trial(job, normal, inlined(lambda rng: np.random.chisquare(FREEDOM))))

    @numba.njit(parallel=True)
    def shares(count):
        sums = np.empty((THREADS, 2))
        for thread in numba.prange(THREADS):
            np.random.seed(thread)
            sums[thread, 0], sums[thread, 1] = share(0, count)
        return sums

    return lambda: summary(shares(trials // THREADS), trials // THREADS * THREADS)


def numba_sfc64_engine(job, trials):
    normal = inlined(lambda rng: rng.standard_normal())
    share = summing(compiled_trial(job, normal, inlined(lambda rng: rng.chisquare(FREEDOM))))
    return lambda: on_threads(share, trials)


def engines(job, trials):
    """A function for each peer, which gives a mean and its standard error."""
    job = "portfolio" if job == "model" else job
    return {
        "NumPy": numpy_engine(job, trials),
        "Numba": numba_engine(job, trials),
        "Numba with SFC64": numba_sfc64_engine(job, trials),
    }
