"""Many pairs at once, on all cores or on a GPU."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Integers, non_negative_number
from ..compute.devices import Batch, run_on
from ..compute.threads import Progress, parallel_map
from ..errors import InputError
from .emissions import emission_tables
from .factors import forward_factors
from .forward import MAX_CELLS, MAX_LIKELIHOOD_CELLS, core_seconds, encode_pair, run_forward
from .likelihood import impossible_pair
from .model import Model, checked_time
from .posterior import AlignedPair, align, decoded

if TYPE_CHECKING:
    from .gpu_batches import Jobs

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
    codes, when, cells = _checked(model, pairs, times, MAX_LIKELIHOOD_CELLS)

    def one(k: int) -> float:
        tables = forward_factors(model.indels, when[k]), emission_tables(model, when[k])
        return run_forward(*codes[k], *tables, model.shape[1]).log_probability

    def on_cpu(chosen: Integers, progress: Progress | None) -> Floats:
        return np.array(parallel_map(one, chosen, progress))

    def on_cuda(chosen: Integers, progress: Progress | None) -> Floats:
        from . import gpu_passes

        order = np.argsort(-cells[chosen], kind="stable")  # so that the small ones fill in last
        found = gpu_passes.log_likelihoods(_jobs(model, codes, when)[chosen[order]], progress)
        return found[order.argsort()]

    seconds = core_seconds(model, cells.sum())
    batch = Batch(("mixdom forward", model.shape[:2]), len(codes), seconds, on_cpu, on_cuda)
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
    codes, when, cells = _checked(model, pairs, times, MAX_CELLS)
    gap_weight = non_negative_number("gap_weight", gap_weight)

    def on_cpu(chosen: Integers, progress: Progress | None) -> list[AlignedPair]:
        return parallel_map(
            lambda k: align(model, pairs[k][0], pairs[k][1], when[k], gap_weight=gap_weight),
            chosen,
            progress,
        )

    def on_cuda(chosen: Integers, progress: Progress | None) -> list[AlignedPair]:
        from . import gpu_passes

        found = gpu_passes.posteriors(_jobs(model, codes, when)[chosen], progress)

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
    return run_on(device, Batch(kernel, len(codes), seconds, on_cpu, on_cuda, numbers), progress)[0]


def _checked(
    model: Model, pairs: Pairs, times: ArrayLike, most_cells: int
) -> tuple[list[tuple[Integers, Integers]], Floats, Floats]:
    """Each pair's codes, time and number of cells."""
    given = np.asarray(times, dtype=object)
    if given.shape not in ((), (len(pairs),)):
        raise InputError(f"{len(pairs)} pairs need one time or {len(pairs)}, not {given.size}")
    codes, when = [], []
    for number, (pair, time) in enumerate(
        zip(pairs, np.broadcast_to(given, len(pairs)), strict=True), 1
    ):
        try:
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError("a pair has two sequences")
            codes.append(encode_pair(model, *pair, most_cells))
            when.append(checked_time(time))
        except InputError as error:
            raise InputError(f"pair {number}: {error}") from None
    return codes, np.array(when), np.array([(len(x) + 1.0) * (len(y) + 1) for x, y in codes])


def _jobs(model: Model, codes: list[tuple[Integers, Integers]], times: Floats) -> "Jobs":
    from .gpu_batches import Jobs

    sequences = [sequence for pair in codes for sequence in pair]
    return Jobs(model, sequences, np.arange(len(sequences)).reshape(-1, 2), times)
