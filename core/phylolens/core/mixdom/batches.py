"""Many pairs at once, on all cores or on a GPU."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Integers, non_negative, non_negative_number
from ..compute.devices import Batch, run_on
from ..compute.threads import Progress, parallel_map
from ..errors import InputError
from .emissions import emission_tables
from .factors import forward_factors
from .forward import MAX_CELLS, MAX_LIKELIHOOD_CELLS, core_seconds, encode_pair, run_forward
from .jobs import Jobs
from .likelihood import impossible_pair
from .model import Model, checked_time
from .posterior import AlignedPair, align, decoded

Pairs = Sequence[tuple[str, str]]


def log_likelihoods(
    model: Model,
    pairs: Pairs,
    times: ArrayLike,
    *,
    device: str = "auto",
    progress: Progress | None = None,
) -> Floats:
    """`log_likelihood` of each pair. `times` is one time, or one for each pair."""
    jobs = _checked(model, pairs, times, MAX_LIKELIHOOD_CELLS)
    when, cells = jobs.times, jobs.cells

    def one(k: int) -> float:
        tables = forward_factors(model.indels, when[k]), emission_tables(model, when[k])
        x, y = (jobs.sequences[it] for it in jobs.pairs[k])
        return run_forward(x, y, *tables, model.shape[1]).log_probability

    def on_cpu(chosen: Integers, progress: Progress | None) -> Floats:
        return np.array(parallel_map(one, chosen, progress))

    def on_cuda(chosen: Integers, progress: Progress | None) -> Floats:
        from . import gpu_passes

        order = np.argsort(-cells[chosen], kind="stable")  # so that the small ones fill in last
        found = gpu_passes.log_likelihoods(jobs[chosen[order]], progress)
        return found[order.argsort()]

    seconds = core_seconds(model, cells.sum())
    batch = Batch(("mixdom forward", model.shape[:2]), len(pairs), seconds, on_cpu, on_cuda)
    return run_on(device, batch, progress)[0]


def align_pairs(
    model: Model,
    pairs: Pairs,
    times: ArrayLike,
    *,
    gap_weight: float = 0.0,
    device: str = "auto",
    progress: Progress | None = None,
) -> list[AlignedPair]:
    """`align` for each pair. `times` is one time, or one for each pair."""
    jobs = _checked(model, pairs, times, MAX_CELLS)
    when, cells = jobs.times, jobs.cells
    gap_weight = non_negative_number("gap_weight", gap_weight)

    def on_cpu(chosen: Integers, progress: Progress | None) -> list[AlignedPair]:
        return parallel_map(
            lambda k: align(model, pairs[k][0], pairs[k][1], when[k], gap_weight=gap_weight),
            chosen,
            progress,
        )

    def on_cuda(chosen: Integers, progress: Progress | None) -> list[AlignedPair]:
        from . import gpu_passes

        found = gpu_passes.posteriors(jobs[chosen], progress)

        def decode(place: int) -> AlignedPair:
            k, (log_likelihood, match, of_x, of_y) = chosen[place], found[place]
            if log_likelihood == -math.inf:
                raise impossible_pair(when[k])
            return decoded(model, pairs[k], when[k], log_likelihood, match, of_x, of_y, gap_weight)

        return parallel_map(decode, range(len(chosen)))

    def numbers(results: list[AlignedPair]) -> list[tuple[object, ...]]:
        return [
            (it.log_likelihood, it.match_posterior, it.fragment_posterior_x, it.gap_posterior_y)
            for it in results
        ]

    kernel, seconds = ("mixdom posteriors", model.shape[:2]), core_seconds(model, 3 * cells.sum())
    return run_on(device, Batch(kernel, len(pairs), seconds, on_cpu, on_cuda, numbers), progress)[0]


def _checked(model: Model, pairs: Pairs, times: ArrayLike, most_cells: int) -> Jobs:
    """A sequence is encoded once, however many pairs it is in."""
    numbers: dict[str, int] = {}
    sequences: list[Integers] = []
    places: list[int] = []
    for pair in pairs:
        with_two = not isinstance(pair, str) and len(pair) == 2
        if not (with_two and isinstance(pair[0], str) and isinstance(pair[1], str)):
            raise InputError(f"pair {len(places) // 2 + 1} must be two strings")
        for text in pair:
            if text not in numbers:
                number, second = divmod(len(places), 2)
                numbers[text] = len(sequences)
                sequences.append(model.encode(text, f"sequence {second + 1} of pair {number + 1}"))
            places.append(numbers[text])
    if np.ndim(times) == 0:
        times = np.full(len(pairs), checked_time(times))  # type: ignore[arg-type]
    when = non_negative("times", times, (len(pairs),)) if len(pairs) else np.empty(0)
    jobs = Jobs(model, sequences, np.array(places, dtype=int).reshape(-1, 2), when)
    if len(pairs):
        checked_time(when.max())
        for largest in (jobs.cells.argmax(), jobs.extents.max(axis=1).argmax()):
            encode_pair(model, *pairs[int(largest)], most_cells)
    return jobs
