"""Maximum likelihood from many starts, and profile-likelihood intervals."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, Seed, seeded, whole_number
from ..compute.multistart import Peak, by_differences, climb, maximise
from ..compute.optimise import crossing
from ..compute.threads import Progress, parallel_map
from ..errors import InputError, notify
from .model import SPECIATION, Model

if TYPE_CHECKING:
    from .likelihood import Likelihood

_SAME_PEAK = 0.02  # in log-likelihood
_ROUGH, _FINE = 1e-4, 1e-9
MAX_STARTS = 10_000
_ROUNDS, _ROUND_STARTS, _DRAWS_FOR_A_START = 6, 8, 8
_HIGHEST_RATE = 300  # times the tree's own rate of splitting


class Space:
    """Coordinates in which a step of 1 is about one standard error, and 0 is a rate of zero.

    A rate's estimate is a count over the tree's length, so its square root has a steady variance.
    Shifting the root keeps the slope at zero from vanishing, which would trap a search there.
    """

    def __init__(self, likelihood: "Likelihood") -> None:
        model, tree = likelihood.model, likelihood.tree
        splits = len(tree.splits)
        self.likelihood, self.length, self.split_rate = (
            likelihood,
            tree.length,
            splits / tree.length,
        )
        self.roles = np.array(list(model.roles.values()), dtype=str)
        unitless = np.isin(self.roles, ("share", "ratio"))
        self.shift = np.where(unitless | (self.roles == "extinction"), 2 * math.sqrt(splits), 1.0)
        self.unit = np.where(unitless, 1 / (4 * splits), 1 / (4 * tree.length))
        self.unsampled = 1 / math.sqrt(likelihood.fractions.min())
        highest = np.where(unitless, 100.0, _HIGHEST_RATE * self.split_rate * self.unsampled)
        self.highest = np.where(self.roles == "share", 1.0, highest)
        self.high = self.place_of(self.highest)
        # What no state's total depends on cannot be estimated, and keeps its value.
        seen = [name in likelihood.reduction.model.parameters for name in model.parameters]
        self.free = np.flatnonzero(seen)

    def place_of(self, points: Floats) -> Floats:
        return np.sqrt(points / self.unit + self.shift**2) - self.shift

    def point_of(self, places: Floats) -> Floats:
        return np.minimum(places * (places + 2 * self.shift) * self.unit, self.highest)

    def over(self, free: np.ndarray, point: Floats) -> Callable[[Floats], tuple[float, Floats]]:
        """The objective over the `free` coordinates, with the others as at `point`."""
        shift, unit, highest = 2 * self.shift[free], self.unit[free], self.highest[free]
        held, evaluate = np.tile(point, (len(free) + 1, 1)), self.likelihood.on_this_thread

        def values_at(places: Floats) -> Floats:
            points = held.copy()
            points[:, free] = np.minimum(places * (places + shift) * unit, highest)
            return evaluate(points)

        return by_differences(values_at, self.high[free], step=1e-5)

    def draws(self, random: np.random.Generator, count: int) -> Floats:
        """Plausible points: each has its own overall levels, and its own spread around them."""
        model, shape = self.likelihood.model, (count, len(self.roles))
        level = self.split_rate * (2 * self.unsampled) ** random.random((count, 1))
        change = (self.split_rate * self.length) ** random.random((count, 1)) / self.length
        spread = np.exp(random.normal(size=shape) * random.uniform(0.1, 1.3, (count, 1)))
        splits = [event[0] for event in model.rates if len(event) == SPECIATION]
        kinds = {
            "speciation": level * spread * len(set(splits)) / max(len(splits), 1),
            "extinction": level * random.random((count, 1)) * random.random(shape) * 1.5,
            "transition": change * spread**1.5,
        }
        chosen = np.select(
            [self.roles == it for it in kinds], [*kinds.values()], random.random(shape)
        )
        return np.minimum(chosen, self.highest)


@dataclass(frozen=True)
class Fit:
    """The best of several climbs. The sample size in AICc and BIC is the number of tips."""

    likelihood: "Likelihood"  # at the estimates
    log_likelihood: float
    peaks: tuple[float, ...]  # where each start ended, best first
    at_limit: tuple[str, ...] = ()  # the rates that ran to the top of the search

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value:.4g}" for name, value in self.parameters.items())
        return f"<Fit of {self.model.name}: log-likelihood {self.log_likelihood:.4f} at {values}>"

    @property
    def model(self) -> Model:
        return self.likelihood.model

    @property
    def parameters(self) -> dict[str, float]:
        return dict(self.model.parameters)

    @property
    def agreeing(self) -> int:
        """How many starts reached the best peak."""
        return sum(peak > self.log_likelihood - _SAME_PEAK for peak in self.peaks)

    @property
    def parameter_count(self) -> int:
        """Those of the structurally irreducible model. The others cannot change the likelihood."""
        return len(self.likelihood.reduction.model.parameters)

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        count, spare = self.parameter_count, len(self.likelihood.tips.classes) - 1
        return self.aic + 2 * count * (count + 1) / (spare - count) if spare > count else math.inf

    @property
    def bic(self) -> float:
        tips = len(self.likelihood.tips.classes)
        return self.parameter_count * math.log(tips) - 2 * self.log_likelihood

    def intervals(
        self,
        names: Iterable[str] | None = None,
        *,
        level: float = 0.95,
        progress: Progress | None = None,
    ) -> dict[str, tuple[float, float]]:
        """Profile-likelihood intervals. An upper end that the data leave open is infinite."""
        from scipy.special import chdtri

        if not 0 < level < 1:
            raise InputError(f"an interval's level lies between 0 and 1, not {level:g}")
        known = list(self.parameters)
        names = known if names is None else [names] if isinstance(names, str) else names
        wanted = list(map(self.model.checked_name, names))
        floor = self.log_likelihood - chdtri(1, 1 - level) / 2
        sides = [(known.index(name), upper) for name in wanted for upper in (False, True)]
        ends = parallel_map(partial(_interval_end, Space(self.likelihood), floor), sides, progress)
        return {name: (ends[2 * k], ends[2 * k + 1]) for k, name in enumerate(wanted)}


def improving_fits(
    likelihood: "Likelihood",
    *,
    starts: int | None = None,
    seed: Seed = 0,
    progress: Progress | None = None,
) -> Iterator[Fit]:
    """Climb from the model's own values and from random ones, then polish the best.

    By default starts come in rounds, until they agree or several rounds bring no gain. Later
    rounds also redraw some of the best point's rates. Each gain is yielded; the last is final.
    """
    if starts is not None:
        starts = whole_number("the number of starts", starts, 1, MAX_STARTS)
    space, random = Space(likelihood), seeded(seed)
    free, high = space.free, space.high[space.free]
    objective, peaks = space.over(free, likelihood.point), list[Peak]()

    def point_at(peak: Peak) -> Floats:
        place, point = np.zeros(len(space.high)), likelihood.point.copy()
        place[free] = peak.place
        point[free] = space.point_of(place)[free]
        return point

    def result(peak: Peak) -> Fit:
        names, point = np.array(list(likelihood.model.parameters), dtype=str), point_at(peak)
        model = likelihood.model.with_values(**dict(zip(names.tolist(), point, strict=True)))
        limited = names[(point >= space.highest * 0.999) & (space.roles != "share")]
        fitted, values = likelihood.with_model(model), tuple(it.value for it in peaks)
        return Fit(fitted, fitted(), values, tuple(limited.tolist()))

    def report(done: int, share: float) -> None:
        if progress:
            progress(share if starts else 1 - 0.6 ** (done + share))

    fruitless = 0
    for done in range(1 if starts else 2 * _ROUNDS):
        count, before = starts or _ROUND_STARTS, peaks[0].value if peaks else -math.inf
        points = _starts(space, random, count, point_at(peaks[0]) if peaks else None)
        places = space.place_of(points)[:, free]
        peaks += maximise(
            objective, places, 0, high, tolerance=_ROUGH, progress=partial(report, done)
        )
        peaks.sort(key=lambda peak: -peak.value)
        if peaks[0].value == -math.inf:
            raise InputError(f"these data are impossible under {likelihood.model.name}")
        fruitless = 0 if peaks[0].value > before + _SAME_PEAK else fruitless + 1
        if not fruitless:
            yield result(peaks[0])
        if peaks[-1].value > peaks[0].value - _SAME_PEAK or fruitless == _ROUNDS // 2:
            break
    near = [peak.place for peak in peaks[:2] if peak.value > peaks[0].value - 0.5]
    best = result(maximise(objective, near, 0, high, tolerance=_FINE)[0])
    if best.at_limit:
        notify(f"in {best.model.name} the data put no upper limit on {', '.join(best.at_limit)}")
    yield best


def _starts(space: Space, random: np.random.Generator, count: int, best: Floats | None) -> Floats:
    """Each is the likeliest of a few draws, which avoids absurd starts and keeps variety."""
    draws = space.draws(random, count * _DRAWS_FOR_A_START)
    if best is not None:
        kept = random.random((count, draws.shape[1])) < 0.6
        kept[::2] = False
        moved = best * random.lognormal(0, 0.1, draws.shape) + 0.01 * draws
        draws = np.where(kept.repeat(_DRAWS_FOR_A_START, axis=0), moved, draws)
        draws = np.minimum(draws, space.highest)
    values = np.nan_to_num(space.likelihood.on_this_thread(draws), nan=-np.inf).reshape(count, -1)
    chosen = draws[values.argmax(axis=1) + _DRAWS_FOR_A_START * np.arange(count)]
    if best is None:
        chosen[0] = np.minimum(space.likelihood.point, space.highest)
    return chosen


def _interval_end(space: Space, floor: float, side: tuple[int, bool]) -> float:
    which, upper = side
    others = space.free[space.free != which]
    estimate = space.place_of(space.likelihood.point)
    visited = {float(estimate[which]): estimate[others]}

    def point_with(value: float) -> Floats:
        place = estimate.copy()
        place[which] = value
        return space.point_of(place)

    def profile(value: float) -> float:
        inside = (it for it in visited if (it <= value if upper else it >= value))
        start = visited[min(inside, key=lambda it: abs(it - value))]
        objective = space.over(others, point_with(value))
        peak = climb(objective, start, 0, space.high[others], tolerance=1e-6)
        if peak.value == -math.inf:  # another rate at zero may be what rules this point out
            peak = climb(objective, start + 1, 0, space.high[others], tolerance=1e-6)
        visited[value] = peak.place
        return max(peak.value, floor - 100)

    limit = float(space.high[which]) if upper else 0.0
    end = crossing(profile, floor, min(float(estimate[which]), space.high[which]), limit, 1.5)
    if end is None:
        return 0.0 if not upper else 1.0 if space.roles[which] == "share" else math.inf
    return float(point_with(end)[which])
