"""The likelihood of a pair over two parameters, on all cores."""

from collections import deque
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from ..arrays import Floats
from ..compute.surface import Axis, Surface, sharpening
from ..compute.threads import Progress
from ..errors import InputError
from .emissions import emission_tables
from .factors import forward_factors
from .forward import MAX_LIKELIHOOD_CELLS, encode_pair, run_forward
from .model import MAX_RATE, Indels, Model, checked_time
from .named_parameters import changed_indels, find_parameter, parameter_values, parameters

_CELLS_IN_A_CHUNK = 300_000


def axis_around(model: Model, time: float, name: str, factor: float = 10.0) -> Axis:
    """A range to explore: all of a share's, or a factor to either side of a rate or the time."""
    if name != "time" and find_parameter(parameters(model), name).is_share:
        return Axis(name, 0.01, 0.99, log=False)
    centre = (time if name == "time" else parameter_values(model)[name]) or 1e-3
    return Axis(name, centre / factor, min(centre * factor, MAX_RATE))


def surface(
    model: Model,
    x: str,
    y: str,
    time: float,
    first: Axis | str = "time",
    second: Axis | str = "indel_scale",
    *,
    points: int = 33,
    progress: Progress | None = None,
) -> Surface:
    """log P(x, y) on a grid, with all else as in `model` and `time`.

    An axis is "time" or a name from `parameters`, or an `Axis` that also gives the range.
    Points at which there is no model, such as λ ≥ μ, are NaN.
    """
    stages = sharpening_surface(model, x, y, time, first, second, points=points, progress=progress)
    return deque(stages, maxlen=1)[0]


def sharpening_surface(
    model: Model,
    x: str,
    y: str,
    time: float,
    first: Axis | str = "time",
    second: Axis | str = "indel_scale",
    *,
    points: int = 33,
    indel_scale: float = 1.0,
    progress: Progress | None = None,
) -> Iterator[Surface]:
    """As `surface`, coarse grids first.

    `indel_scale` multiplies every λ and μ after the axes have set theirs.
    """
    codes, time = encode_pair(model, x, y, MAX_LIKELIHOOD_CELLS), checked_time(time)
    axes = [axis_around(model, time, it) if isinstance(it, str) else it for it in (first, second)]
    known = parameters(model)
    moved = [None if axis.name == "time" else find_parameter(known, axis.name) for axis in axes]
    for axis, parameter in zip(axes, moved, strict=True):
        most = 1 if parameter and parameter.is_share else MAX_RATE
        if axis.low < 0 or axis.high > most:
            raise InputError(f"the range of {axis.name} must lie between 0 and {most:g}")
    emissions = lru_cache(64)(partial(emission_tables, model))

    def at(*point: float) -> float:
        changes = {known["indel_scale"]: indel_scale, **dict(zip(moved, point, strict=True))}
        when = float(changes.pop(None, time))
        indels = changed_indels(model.indels, {k: v for k, v in changes.items() if k})
        if not _is_model(indels):
            return np.nan
        factors = forward_factors(indels, when)
        return run_forward(*codes, factors, emissions(when), model.shape[1]).log_probability

    def evaluate(firsts: Floats, seconds: Floats) -> Floats:
        return np.array(list(map(at, firsts, seconds)))

    chunk = max(1, _CELLS_IN_A_CHUNK // (len(x) * len(y) + 10_000))
    return sharpening(evaluate, axes[0], axes[1], points, chunk=chunk, progress=progress)


def _is_model(indels: Indels) -> bool:
    sums = np.append(indels.fragment_weights.sum(axis=1), indels.domain_weights.sum())
    rates = indels.rates[0 if indels.rates[0].any() else 1 :]
    return bool((rates[:, 0] < rates[:, 1]).all() and np.abs(sums - 1).max() < 1e-9)
