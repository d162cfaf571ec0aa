"""The E-step and the fitting of times, over as many pairs as a corpus has.

Pairs are cut into batches by their sizes and times alone, and results are added in order. So
the answer does not depend on the number of workers, or on where they run.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..compute.runner import Runner
from ..compute.threads import Progress, on_threads
from ..errors import InputError
from ..mixdom import Counts, Model
from ..mixdom.counts import columns, lattice, no_counts
from ..mixdom.counts.tables import tables_at
from .corpus import Columns, Corpus

# Fitted times lie on a ladder with this many rungs to a doubling, so that pairs share tables.
RUNGS = 8
_DISTANCES = np.array([0.001, 16])  # the ladder's ends, in substitutions per site
_PROBE, _MOST_JUMP = 2, 12  # in rungs
_BATCH_WORK = 200_000, 10_000_000  # in lattice cells, or an aligned pair's residues


class Batch(NamedTuple):
    columns: Columns
    times: Floats
    free: np.ndarray  # whether each time may be fitted


@dataclass(frozen=True)
class Scorer:
    """Scores pairs of a corpus: along their columns if `fixed`, else over all alignments."""

    corpus: Corpus
    fixed: bool
    run: Runner = on_threads
    device: str = "cpu"

    def guessed_times(self, model: Model) -> Floats:
        """A time for every pair of the corpus: the known one, or a guess from its identity."""
        distances = np.clip(self.corpus.pairs["distance"].astype(float), *_DISTANCES)
        guesses, known = _time(_rung(distances / _rate(model))), self.corpus.known_times
        return np.where(np.isnan(known), guesses, known)

    def fit_times(
        self, model: Model, pairs: Integers, times: Floats, progress: Progress | None = None
    ) -> tuple[Floats, Floats]:
        """Times that are no worse than these, and the pairs' log-likelihoods at them."""
        found = np.empty((2, len(pairs)))
        for places, fitted in self._map(_fitted, model, pairs, times, progress):
            found[:, places] = fitted
        self._check(pairs, found[1])
        return found[0], found[1]

    def counts(
        self, model: Model, pairs: Integers, times: Floats, progress: Progress | None = None
    ) -> tuple[Counts, float]:
        """The pairs' summed expected counts and log-likelihood."""
        total, found = no_counts(model), np.empty(len(pairs))
        for places, (counts, logs) in self._map(_counted, model, pairs, times, progress):
            total, found[places] = total + counts, logs
        self._check(pairs, found)
        return total, float(found.sum())

    def batches(self, pairs: Integers, times: Floats) -> list[Integers]:
        """Places in `pairs`, in runs of like times and about equal work."""
        lengths, order = self.corpus.pairs["lengths"][pairs] + 1.0, np.argsort(times, kind="stable")
        work = np.cumsum((lengths.sum(axis=1) if self.fixed else lengths.prod(axis=1))[order])
        size = np.clip(work[-1] / 24, *_BATCH_WORK)
        return np.split(order, np.flatnonzero(np.diff(work // size)) + 1)

    def _map(
        self,
        work: Callable[[Model, bool, Batch], Any],
        model: Model,
        pairs: Integers,
        times: Floats,
        progress: Progress | None,
    ) -> Iterator[tuple[Integers, Any]]:
        runs, corpus = self.batches(pairs, times), self.corpus
        free = np.isnan(corpus.families["time"][corpus.pairs["family"][pairs]])
        batches = (Batch(corpus.columns(pairs[run]), times[run], free[run]) for run in runs)
        for done, result in enumerate(self.run(partial(work, model, self.fixed), batches)):
            if progress:
                progress((done + 1) / len(runs))
            yield runs[done], result

    def _check(self, pairs: Integers, log_likelihoods: Floats) -> None:
        if not np.isfinite(log_likelihoods).all():
            label = self.corpus.label_of(pairs[np.isfinite(log_likelihoods).argmin()])
            raise InputError(f"{label}: this model gives one of its pairs probability 0")


def _rung(times: Floats) -> Floats:
    return np.rint(RUNGS * np.log2(np.maximum(times, 1e-300)))


def _time(rungs: Floats) -> Floats:
    return 2 ** (rungs / RUNGS)


def _rate(model: Model) -> float:
    return max(model.substitution_rate, 1e-4)


def sequences_of(packed: Columns, pair: int, gap: int) -> tuple[Integers, Integers]:
    x, y = np.divmod(packed.tokens[slice(*packed.spans[pair])].astype(np.int64), gap + 1)
    return x[x != gap], y[y != gap]


def _by_time(times: Floats) -> Iterator[tuple[float, Integers]]:
    order = np.argsort(times, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(times[order])) + 1) if len(times) else []:
        yield float(times[places[0]]), places


def _scores(model: Model, fixed: bool, packed: Columns, pairs: Integers, times: Floats) -> Floats:
    found = np.empty(len(pairs))
    for time, places in _by_time(times):
        tables, chosen = tables_at(model, time), pairs[places]
        if fixed:
            found[places] = columns.aligned_log_likelihoods(
                tables, packed.tokens, packed.spans[chosen]
            )
        else:
            codes = (sequences_of(packed, pair, tables.gap) for pair in chosen)
            found[places] = [lattice.unaligned_log_likelihood(tables, *it) for it in codes]
    return found


def _counted(model: Model, fixed: bool, batch: Batch) -> tuple[Counts, Floats]:
    total, found, packed = no_counts(model), np.empty(len(batch.times)), batch.columns
    for time, places in _by_time(batch.times):
        tables = tables_at(model, time)
        if fixed:
            slopes, emitted, found[places] = columns.aligned_slopes(
                tables, packed.tokens, packed.spans[places]
            )
            total += columns.chain_counts(tables, slopes, emitted)
        else:
            sums = lattice.new_sums(tables)
            for pair in places:
                found[pair] = lattice.add_pair(
                    tables, *sequences_of(packed, pair, tables.gap), sums
                )
            total += lattice.counts_of(tables, sums)
    return total, found


def _fitted(model: Model, fixed: bool, batch: Batch) -> tuple[Floats, Floats]:
    """Jump to the top of a parabola through three rungs, until the jump is short."""
    score = partial(_scores, model, fixed, batch.columns)
    times, ends = batch.times.copy(), _rung(_DISTANCES / _rate(model))
    best, moving = score(np.arange(len(times)), times), np.flatnonzero(batch.free)

    def tried(pairs: Integers, rungs: Floats) -> Floats:
        candidates = _time(np.clip(rungs, *ends))
        found = score(pairs, candidates)
        better = found > best[pairs]
        best[pairs[better]], times[pairs[better]] = found[better], candidates[better]
        return found

    while len(moving):
        rungs, middle = _rung(times[moving]), best[moving]
        below, above = tried(moving, rungs - _PROBE), tried(moving, rungs + _PROBE)
        with np.errstate(invalid="ignore"):  # for impossible pairs, which are reported later
            bend = np.maximum(2 * middle - below - above, 1e-9)
            jumps = np.rint(np.clip(_PROBE * (above - below) / (2 * bend), -_MOST_JUMP, _MOST_JUMP))
        new = np.isfinite(jumps) & ~np.isin(jumps, (-_PROBE, 0, _PROBE))
        tried(moving[new], (rungs + jumps)[new])
        moved = _rung(times[moving]) != rungs
        moving = moving[moved & (np.abs(jumps) > 2 * _PROBE)]
    return times, best
