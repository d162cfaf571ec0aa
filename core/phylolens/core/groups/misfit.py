"""Whether counts could have come from the fitted model."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Seed, seeded
from ..compute.threads import Progress
from .ascent import climb_each
from .fit import Fit
from .polynomials import polynomials_of

REPLICATES = 499
MAX_COEFFICIENTS, MAX_SITES = 1 << 16, 1e10

_BATCHES = 10
_MOST_DRAWS = 100_000  # random numbers for one replicate


class Misfit(NamedTuple):
    """G is twice the log-likelihood ratio of the observed frequencies to the fit."""

    g: float
    freedom: int


def misfit(fit: Fit) -> Misfit:
    g = max(2 * (_saturated(fit.counts) - fit.log_likelihood), 0)
    return Misfit(g, fit.on.size - 1 - fit.survivals.size)


def misfit_p_value(fit: Fit, *, seed: Seed = 0, progress: Progress | None = None) -> float:
    """How often counts simulated from the fit, and fitted again, have as large a G.

    This is Goldman's (1993) test. Most patterns are rare, so G does not follow its χ² limit.
    The result is NaN for counts that are not whole, and for a problem past the limits.
    """
    random, polynomials, sites = seeded(seed), polynomials_of(fit.on), int(fit.counts.sum())
    if (
        (fit.counts % 1).any()
        or sites > MAX_SITES
        or polynomials.coefficients.size > MAX_COEFFICIENTS
        or min(sites, fit.on.size) > _MOST_DRAWS
    ):
        return math.nan
    p = fit.p / fit.p.sum()
    ends, classes = p.cumsum()[:-1], polynomials.coefficients.shape[1]
    objective = polynomials.objective(np.ones(fit.on.size))
    least, as_large = misfit(fit).g - 1e-6, 0

    def simulated() -> tuple[float, np.ndarray]:
        if sites < len(p):
            drawn = ends.searchsorted(random.random(sites), side="right")
            patterns, counts = np.unique(drawn, return_counts=True)
        else:
            patterns, counts = np.arange(len(p)), random.multinomial(sites, p)
        return _saturated(counts), np.bincount(polynomials.class_of[patterns], counts, classes)

    for done, batch in enumerate(np.array_split(range(REPLICATES), _BATCHES)):
        if progress:
            progress(done / _BATCHES)
        saturated, merged = map(np.array, zip(*(simulated() for _ in batch), strict=True))
        points = np.tile(np.maximum(fit.survivals.ravel(), 0.02), (len(batch), 1))
        fitted = climb_each(objective, points, weights=merged / sites) * sites
        as_large += int((2 * (saturated - fitted) >= least).sum())
    return (as_large + 1) / (REPLICATES + 1)


def _saturated(counts: np.ndarray) -> float:
    seen = counts[counts > 0]
    return float(seen @ np.log(seen / seen.sum()))
