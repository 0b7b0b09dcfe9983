"""How a simulation's trials depend on each other, and the marks that carry this in a DataFrame.

The design is metadata of the `trial` column. `Frame.marked` finds that column again after a
`select` has dropped it, and Parquet keeps it, so an estimate need not be told the method.
"""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from firesteel.sim._arguments import one_of, signed_seed, whole

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

# On `trial`: the fields of a `Design`.
DESIGN_KEY = "firesteel_sim_design"
# On a control variate: {"mean": its exact mean, "trials": over how many rows that holds}.
CONTROL_KEY = "firesteel_sim_control"
# On the other columns of trials that are not independent: the method. It tells when a file was
# written without `trial`.
_METHOD_KEY = "firesteel_sim_method"

METHODS = ("plain", "antithetic", "sobol")
DEFAULT_REPLICATES = 32
_MAX_REPLICATES = 4096


@dataclass(frozen=True)
class Design:
    """Trials 0 to `trials - 1` of a seed. The independent units are, by method:

    - plain: each trial.
    - antithetic: each pair, `trial // 2`.
    - sobol: each scramble, `trial % replicates`. Other methods have one replicate.

    `seed` is unsigned, as the core takes it.
    """

    trials: int
    seed: int
    method: str = "plain"
    replicates: int = 1
    sweep: bool = False  # whether each trial has a row for each row of parameters

    @staticmethod
    def checked(
        trials: Any, seed: Any, method: Any = "plain", replicates: Any = None, name: str = "trials"
    ) -> Design:
        """The design for a user's arguments. `name` is what the caller calls the count."""
        count = whole(name, trials)
        method = one_of("method", method, METHODS)
        if method == "antithetic" and count % 2:
            raise ValueError(
                f"{name} must be even for method='antithetic', which draws pairs, but is {count}"
            )
        if method == "sobol":
            wanted = DEFAULT_REPLICATES if replicates is None else replicates
            replicates = whole("replicates", wanted, 2, _MAX_REPLICATES)
        elif replicates is not None:
            raise ValueError(f"replicates applies to method='sobol', but method is {method!r}")
        return Design(count, signed_seed(seed) % 2**64, method, replicates or 1)

    @staticmethod
    def from_mark(mark: dict[str, Any]) -> Design:
        """The design that `metadata` recorded."""
        return dataclasses.replace(Design(**mark), seed=int(mark["seed"]))

    @property
    def metadata(self) -> dict[str, Any]:
        """For the `trial` column. The seed is text, since Spark's metadata has no unsigned type."""
        return {DESIGN_KEY: dataclasses.asdict(self) | {"seed": str(self.seed)}}

    def mark(self, df: DataFrame) -> DataFrame:
        """`df` with this design on its `trial` column."""
        others = {} if self.method == "plain" else {_METHOD_KEY: self.method}
        items = []
        for column, field in zip(df._frame.columns(), df.schema.fields, strict=True):
            added = self.metadata if field.name == "trial" else others
            items.append(column.alias([field.name], json.dumps(field.metadata | added)))
        return df._derive(df._frame.select(items))

    def mark_control(self, df: DataFrame, column: str, mean: float) -> DataFrame:
        """`df` with `column` as a control variate. Its mean holds only while no row is left out."""
        return df.withMetadata(column, {CONTROL_KEY: {"mean": mean, "trials": self.trials}})


def designs(df: DataFrame) -> list[tuple[Design, DataFrame | None]]:
    """The design of each simulation that `df` comes from.

    With each is `df` with that simulation's trial number as a last column, named `DESIGN_KEY`;
    or `None` if a row no longer belongs to one trial.
    """
    found = [(Design.from_mark(mark), rows) for mark, rows in marks(df, DESIGN_KEY)]
    for method, _ in marks(df, _METHOD_KEY):
        if all(design.method != method for design, _ in found):
            raise ValueError(
                f"these rows were simulated with method={method!r}, but stored without the column "
                "`trial`, which their error bar needs. Keep `trial` when writing them"
            )
    return found


def marks(df: DataFrame, key: str) -> list[tuple[Any, DataFrame | None]]:
    """Each mark under `key` in the lineage of `df`, and `df` with its column last, as `key`."""
    from firesteel.sql.dataframe import DataFrame

    return [
        (json.loads(metadata)[key], None if frame is None else DataFrame(frame, df.sparkSession))
        for metadata, frame in df._frame.marked(key)
    ]
