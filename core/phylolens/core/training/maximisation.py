"""The M-step. Each part is an exact conditional maximum, so the objective cannot fall."""

from collections.abc import Collection

import numpy as np

from ..arrays import Floats, divided
from ..mixdom import Counts, Model
from ..mixdom.indel_rates import RATE_RANGE, best_indel_rates, quotient
from . import groups
from .groups import RATES, SHARES, pooled


def maximised(model: Model, counts: Counts, free: Collection[str], tied: Collection[str]) -> Model:
    """The model that suits the counts best. What nothing used keeps its value."""
    values, uses = groups.values_of(model), groups.uses_of(counts)
    uses = {name: np.maximum(used, 0) for name, used in uses.items()}
    if "exchangeabilities" in free:
        exposure = groups.exposure(counts, model.equilibria)
        best = _tied_exchangeabilities if "exchangeabilities" in tied else quotient
        found = best(uses["exchangeabilities"], exposure, model.exchangeabilities)
        values["exchangeabilities"] = np.minimum(found, RATE_RANGE[1])
    for name in free:
        used = pooled(uses[name], name, tied)
        if name in RATES:
            values[name] = best_indel_rates(used, values[name])
        elif name == "equilibria":
            costs = pooled(groups.arrivals(counts, values["exchangeabilities"]), name, tied)
            values[name] = _equilibria(used, costs, values[name])
        elif name in SHARES:
            values[name] = quotient(used, used.sum(axis=-1, keepdims=True), values[name])
    return groups.with_groups(model, {name: values[name] for name in free})


def _tied_exchangeabilities(swaps: Floats, exposure: Floats, old: Floats) -> Floats:
    """One pattern for all classes given their speeds, then their speeds given the pattern."""
    speeds = groups.speeds(old)
    pattern = divided(old.sum(axis=0), speeds.sum())
    pattern = quotient(swaps.sum(axis=0), (speeds * exposure).sum(axis=0), pattern)
    return pattern * quotient(groups.speeds(swaps), groups.speeds(pattern * exposure), speeds)


def _equilibria(uses: Floats, costs: Floats, old: Floats) -> Floats:
    """Maximise Σ uses log π − costs π: π = uses / (η + costs), with the η that makes Σ π = 1."""
    # The sum falls and is convex in η, so from the left Newton's steps never overshoot.
    shift = np.where(uses > 0, uses - costs, -costs.max()).max(axis=1, keepdims=True)
    for _ in range(200):
        shares = divided(uses, shift + costs)
        excess = shares.sum(axis=1, keepdims=True) - 1
        if excess.max() < 1e-13:
            break
        shift = shift + divided(excess, divided(shares, shift + costs).sum(axis=1, keepdims=True))
    return quotient(shares, shares.sum(axis=1, keepdims=True), old)
