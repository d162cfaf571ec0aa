"""The M-step. Each part is an exact conditional maximum, so the objective cannot fall."""

from collections.abc import Collection

import numpy as np

from ..arrays import Floats, divided
from ..mixdom import Counts, Model
from . import groups
from .groups import MOST_RATIO, RATE_RANGE, RATES, SHARES, pooled


def maximised(model: Model, counts: Counts, free: Collection[str], tied: Collection[str]) -> Model:
    """The model that suits the counts best. What nothing used keeps its value."""
    values, uses = groups.values_of(model), groups.uses_of(counts)
    uses = {name: np.maximum(used, 0) for name, used in uses.items()}
    if "exchangeabilities" in free:
        exposure = groups.exposure(counts, model.equilibria)
        best = _tied_exchangeabilities if "exchangeabilities" in tied else _quotient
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
            values[name] = _quotient(used, used.sum(axis=-1, keepdims=True), values[name])
    return groups.with_groups(model, {name: values[name] for name in free})


def _quotient(top: Floats, bottom: Floats, otherwise: Floats) -> Floats:
    return np.where(bottom > 1e-200, divided(top, bottom), otherwise)


def best_indel_rates(bdi: Floats, old: Floats) -> Floats:
    """λ and μ for each row of sums from `tkf.expected_history`."""
    births, deaths, sojourn, links, lists, watched = bdi.T
    a, b = births + links, deaths - links - lists
    p = sojourn * (a + b + 2 * lists) + watched * (b + lists)
    root = np.sqrt(np.maximum(p * p - 4 * (sojourn + watched) * sojourn * a * b, 0))
    ratio = np.minimum(_quotient(2 * sojourn * a, p + root, old[:, 0] / old[:, 1]), MOST_RATIO)
    deletion = _quotient(births + deaths, sojourn + ratio * (sojourn + watched), old[:, 1])
    deletion = np.clip(deletion, *RATE_RANGE)
    return np.column_stack([ratio * deletion, deletion])


def _tied_exchangeabilities(swaps: Floats, exposure: Floats, old: Floats) -> Floats:
    """One pattern for all classes given their speeds, then their speeds given the pattern."""
    speeds = groups.speeds(old)
    pattern = divided(old.sum(axis=0), speeds.sum())
    pattern = _quotient(swaps.sum(axis=0), (speeds * exposure).sum(axis=0), pattern)
    return pattern * _quotient(groups.speeds(swaps), groups.speeds(pattern * exposure), speeds)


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
    return _quotient(shares, shares.sum(axis=1, keepdims=True), old)
