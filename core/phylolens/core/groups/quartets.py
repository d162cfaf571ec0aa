"""The three unrooted trees of four taxa, compared by their global maxima."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..compute.threads import Progress
from ..errors import InputError
from .fit import GAP, Fit, fit_on
from .model import ModelLike
from .tree_model import tree_model

QUARTETS = ("((1,2),3,4);", "((1,3),2,4);", "((1,4),2,3);")
REPLICATES = 10_000
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class QuartetComparison:
    """Each sequence is in the order of `QUARTETS`. The fits call the taxa 1 to 4."""

    taxa: tuple[str, ...]
    fits: tuple[Fit, ...]
    supports: Floats  # the share of RELL bootstrap replicates that each tree wins
    p_values: Floats  # of the Shimodaira-Hasegawa test that a tree is no worse than the others

    @property
    def splits(self) -> list[str]:
        """Such as "a, b | c, d"."""
        orders = ((0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2))
        return ["{}, {} | {}, {}".format(*(self.taxa[k] for k in order)) for order in orders]

    @property
    def shortfalls(self) -> Floats:
        """How far each tree's supremum is below the best."""
        values = np.array([fit.log_likelihood for fit in self.fits])
        return values.max() - values

    @property
    def best(self) -> list[int]:
        """The tree with the highest supremum, or those that tie for it."""
        return np.flatnonzero(self.shortfalls <= _tie(self.fits)).tolist()

    @property
    def inner_lengths(self) -> list[float]:
        return [fit.lengths[fit.on.edges[-1]] for fit in self.fits]

    @property
    def is_significant(self) -> bool:
        return bool((self.p_values < LEVEL).sum() == 2)

    @property
    def verdict(self) -> str:
        first, *tied = (self.splits[tree] for tree in self.best)
        if len(tied) == 2:
            text = "no quartet is preferred: all three fit equally well"
        elif tied:
            text = f"two quartets tie: {first} and {tied[0]}"
        else:
            text = f"the best quartet is {first}"
            text += "" if self.is_significant else ", but not significantly"
        return text if all(fit.certified for fit in self.fits) else f"{text} (not certified)"

    @property
    def explanation(self) -> str:
        if len(self.best) > 1:
            collapsed = all(self.inner_lengths[tree] == 0 for tree in self.best)
            return "Each inner edge has length zero, which is the star tree." if collapsed else ""
        tree, rejected = self.best[0], ("neither", "one", "both")[(self.p_values < LEVEL).sum()]
        return (
            f"It leads by {np.sort(self.shortfalls)[1]:.3g} in log-likelihood, and wins "
            f"{self.supports[tree]:.1%} of bootstrap replicates. At {LEVEL:.0%} the "
            f"Shimodaira-Hasegawa test rejects {rejected} of the other two."
        )


def _tie(fits: Sequence[Fit]) -> float:
    return max(GAP, 1e-12 * float(fits[0].counts.sum()))


def compare_quartets(
    model: ModelLike,
    counts: ArrayLike,
    taxa: Sequence[str] = ("1", "2", "3", "4"),
    *,
    starts: int | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> QuartetComparison:
    """Fit each of `QUARTETS` with a uniform root, given the pattern counts of four taxa."""
    if len(taxa) != 4:
        raise InputError(f"a quartet has four taxa, not {len(taxa)}")
    fits = tuple(fit_on(tree_model(model, tree), counts, starts, progress) for tree in QUARTETS)
    seen = fits[0].counts > 0
    logs, weights = np.log([fit.p[seen] for fit in fits]).T, fits[0].counts[seen]

    # Resampled sites keep their log-likelihoods (RELL), so patterns that score alike are merged.
    logs -= logs[:, :1]
    _, firsts, alike = np.unique(logs.round(11), axis=0, return_index=True, return_inverse=True)
    sites, shares = max(round(weights.sum()), 1), np.bincount(alike, weights) / weights.sum()
    random = np.random.default_rng(seed)
    batches = np.diff(np.linspace(0, REPLICATES, len(shares) // 256 + 2).astype(int))
    scores = np.vstack([random.multinomial(sites, shares, size) @ logs[firsts] for size in batches])

    tie, observed = _tie(fits), weights @ logs
    winners = scores >= scores.max(axis=1, keepdims=True) - tie
    centred = scores - sites * shares @ logs[firsts]
    behind = centred.max(axis=1, keepdims=True) - centred
    return QuartetComparison(
        tuple(taxa),
        fits,
        supports=(winners / winners.sum(axis=1, keepdims=True)).mean(axis=0),
        p_values=(behind >= observed.max() - observed - tie).mean(axis=0),
    )
