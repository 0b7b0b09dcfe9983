"""The jobs rewritten for Numba, with its own random streams. Compiling is not timed."""

import math
import random

import numba

from peers.inputs import ROWS


def connect(engine):
    """Numba has no connection."""


@numba.njit(parallel=True)
def mean_final_value(trials):
    total = 0.0
    for _ in numba.prange(trials):
        value = 100_000.0
        for _year in range(30):
            value += value * random.normalvariate(0.11, 0.18) + 10_000
        total += value
    return total / trials


@numba.njit(parallel=True)
def share_ruined(players):
    ruined = 0
    for _ in numba.prange(players):
        fund, played = 100_000, 0
        while played < 100_000 and fund > 0:
            bet = min(100, fund)
            fund += bet if random.randint(1, 99) < 50 else -bet
            played += 1
        ruined += fund == 0
    return ruined / players


@numba.njit(parallel=True)
def pi_from(darts):
    inside = 0
    for _ in numba.prange(darts):
        x, y = random.random(), random.random()
        inside += x * x + y * y < 1
    return 4 * inside / darts


@numba.njit(parallel=True)
def damped_sum(rows):
    total = 0.0
    for n in numba.prange(rows):
        total += math.sqrt(n) if n % 3 else math.log1p(n)
    return total


def repeating(function, count):
    return lambda _, inputs: lambda: function(inputs.scaled(count))


portfolio = repeating(mean_final_value, 200_000)
casino = repeating(share_ruined, 200)
pi = repeating(pi_from, 20_000_000)
python_udf = repeating(damped_sum, ROWS)
sim_portfolio = repeating(mean_final_value, 2_000_000)
sim_casino = repeating(share_ruined, 4000)
