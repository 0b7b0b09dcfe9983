"""Monte Carlo simulation: your own model or a native kernel, with an honest error bar.

A simulation is a lazy DataFrame with a row for each trial. A trial's numbers depend only on the
seed and the trial's number, never on threads, partitions or the instruction set.
"""

from __future__ import annotations

from importlib import import_module as _import_module

TYPE_CHECKING = False  # importing `typing` would slow the start of each worker
if TYPE_CHECKING:
    from firesteel.sim._columns import beta as beta
    from firesteel.sim._columns import binomial as binomial
    from firesteel.sim._columns import choice as choice
    from firesteel.sim._columns import exponential as exponential
    from firesteel.sim._columns import gamma as gamma
    from firesteel.sim._columns import lognormal as lognormal
    from firesteel.sim._columns import normal as normal
    from firesteel.sim._columns import poisson as poisson
    from firesteel.sim._columns import student_t as student_t
    from firesteel.sim._columns import uniform as uniform
    from firesteel.sim._error_bars import Estimate as Estimate
    from firesteel.sim._error_bars import Estimates as Estimates
    from firesteel.sim._error_bars import TooFewRows as TooFewRows
    from firesteel.sim._estimates import estimate as estimate
    from firesteel.sim._estimates import probability as probability
    from firesteel.sim._loss import portfolio_loss as portfolio_loss
    from firesteel.sim._native import instruction_sets as instruction_sets
    from firesteel.sim._options import asian_option as asian_option
    from firesteel.sim._options import barrier_option as barrier_option
    from firesteel.sim._options import european_option as european_option
    from firesteel.sim._plots import plot_convergence as plot_convergence
    from firesteel.sim._plots import plot_distribution as plot_distribution
    from firesteel.sim._plots import plot_paths as plot_paths
    from firesteel.sim._precision import PrecisionNotReached as PrecisionNotReached
    from firesteel.sim._precision import run_until as run_until
    from firesteel.sim._risk import expected_shortfall as expected_shortfall
    from firesteel.sim._risk import quantile as quantile
    from firesteel.sim._risk import value_at_risk as value_at_risk
    from firesteel.sim._rng import Rng as Rng
    from firesteel.sim._sobol import sobol_points as sobol_points
    from firesteel.sim._trials import trials as trials
    from firesteel.sim._wealth import casino as casino
    from firesteel.sim._wealth import portfolio as portfolio

# Each name loads on first use, so that a worker imports only what a model needs.
_NAMES_BY_MODULE = {
    "_columns": [
        "beta",
        "binomial",
        "choice",
        "exponential",
        "gamma",
        "lognormal",
        "normal",
        "poisson",
        "student_t",
        "uniform",
    ],
    "_estimates": ["estimate", "probability"],
    "_plots": ["plot_convergence", "plot_distribution", "plot_paths"],
    "_precision": ["PrecisionNotReached", "run_until"],
    "_error_bars": ["Estimate", "Estimates", "TooFewRows"],
    "_risk": ["expected_shortfall", "quantile", "value_at_risk"],
    "_loss": ["portfolio_loss"],
    "_native": ["instruction_sets"],
    "_options": ["asian_option", "barrier_option", "european_option"],
    "_rng": ["Rng"],
    "_trials": ["trials"],
    "_sobol": ["sobol_points"],
    "_wealth": ["casino", "portfolio"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

# Type checkers read the imports above, and a `__getattr__` would hide misspellings from them.
if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'firesteel.sim' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
