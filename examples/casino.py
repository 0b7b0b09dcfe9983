"""How does a house edge of 1% add up? Ten thousand players, for longer and longer.

Run it with `firesteel submit examples/casino.py`.
"""

import time

from firesteel import sim
from firesteel.sql import SparkSession
from firesteel.sql import functions as F

PLAYERS = 10_000
FUND, STAKE = 100_000, 100

spark = SparkSession.builder.appName("casino").getOrCreate()

print(f"{PLAYERS:,} players bring {FUND:,} each, bet {STAKE} a game, and win 49 games in 99")
print(f"{'games':>9} {'ruined':>8} {'ahead':>8} {'mean fund':>10} {'games drawn':>14} {'time':>9}")
for games in (1_000, 10_000, 100_000, 250_000):
    start = time.perf_counter()
    players = sim.casino(
        spark, PLAYERS, fund=FUND, stake=STAKE, games=games, win_probability=49 / 99, seed=1
    )
    ruined, ahead, fund, drawn = players.agg(
        F.avg((F.col("fund") == 0).cast("int")),
        F.avg((F.col("fund") > FUND).cast("int")),
        F.avg("fund"),
        F.sum("games"),
    ).first()
    seconds = time.perf_counter() - start
    print(f"{games:9,} {ruined:8.2%} {ahead:8.2%} {fund:10,.0f} {drawn:14,} {seconds:7.3f} s")

spark.stop()
