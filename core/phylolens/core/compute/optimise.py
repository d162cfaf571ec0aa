"""Maximum likelihood over one parameter, and its likelihood-ratio interval."""

import math
from collections.abc import Callable, Sequence

from .threads import parallel_map

# How far the log-likelihood falls at the edge of a 95% region in one and in two dimensions.
DROP_95 = {1: 1.920729410347062, 2: 2.995732273553991}

# Stands in for minus infinity, which SciPy's interpolation steps cannot take.
_FLOOR = -1e300


def maximise_on_grid(
    function: Callable[[float], float], grid: Sequence[float], tolerance: float
) -> tuple[float, float]:
    """The best place and value. The rising `grid` finds the highest peak and bounds the search."""
    from scipy.optimize import minimize_scalar

    known = dict(zip(grid, parallel_map(function, grid), strict=True))

    def loss(place: float) -> float:
        if place not in known:
            known[place] = function(place)
        return -max(known[place], _FLOOR)

    best = min(range(len(grid)), key=lambda index: loss(grid[index]))
    low, middle, high = grid[max(best - 1, 0)], grid[best], grid[min(best + 1, len(grid) - 1)]
    if middle in (low, high):
        middle += 10 * tolerance if middle == low else -10 * tolerance
    if loss(middle) < min(loss(low), loss(high)):
        # Brent's tolerance is relative, so shift the bracket to where that makes it absolute.
        shift = 1000 - middle
        bracket = {low + shift: low, middle + shift: middle, high + shift: high}
        minimize_scalar(
            lambda place: loss(bracket.get(place, place - shift)),
            bracket=tuple(bracket),
            options={"xtol": tolerance / 1000},
        )
    place = min(known, key=loss)
    return float(place), known[place]


def crossing(
    function: Callable[[float], float], level: float, inside: float, limit: float, step: float
) -> float | None:
    """Where `function` falls to `level` on the way from `inside` to `limit`, if it does."""
    from scipy.optimize import brentq

    known: dict[float, float] = {}

    def excess(place: float) -> float:
        if place not in known:
            known[place] = max(function(place), _FLOOR) - level
        return known[place]

    while inside != limit:
        stride = math.copysign(step, limit - inside)
        outside = limit if step >= abs(limit - inside) else inside + stride
        if excess(outside) < 0:
            return float(brentq(excess, inside, outside, xtol=1e-4))
        inside, step = outside, 2 * step
    return None
