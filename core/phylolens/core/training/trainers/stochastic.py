"""Stochastic variational Baum-Welch: M-steps on a running mean of minibatches' counts."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...compute.threads import Progress
from ...mixdom.counts import no_counts
from ..sampling import BreadthFirst
from .base import State, Trainer, counts_in

STEPS = 10  # minibatches in a round
_REFIT_EVERY = 5  # visits to a pair between fits of its time


class Stochastic(Trainer):
    label = "Stochastic Baum-Welch"

    @cached_property
    def _order(self) -> BreadthFirst:
        return BreadthFirst(self.scorer.corpus, self.pairs, self.plan.seed)

    def begin(self, state: State, progress: Progress | None) -> State:
        visits = np.zeros(len(self.pairs), np.int32)
        return replace(state, memory={**no_counts(state.model).arrays, "visits": visits})

    def advance(self, state: State, progress: Progress | None) -> State:
        model, mean = state.model, counts_in(state.memory)
        size, frozen = min(self.plan.batch, len(self.pairs)), "times" in self.plan.frozen
        times, visits = state.times.copy(), state.memory["visits"].copy()
        for step in range((state.round - 1) * STEPS, state.round * STEPS):
            pairs = self._order.stretch(step * size, size)
            places = np.unique(np.searchsorted(self.pairs, pairs))
            since_fitted = visits[places] if frozen else visits[places] % _REFIT_EVERY
            due = places[since_fitted == 0]
            if len(due):
                times[due], _ = self.scorer.fit_times(model, self.pairs[due], times[due], progress)
            visits[places] += 1
            counts, _ = self.scorer.counts(
                model, pairs, times[np.searchsorted(self.pairs, pairs)], progress
            )
            weight = (step + 1) ** -self.plan.decay
            mean = mean * (1 - weight) + counts * (weight * len(self.pairs) / size)
            model = self.maximised(model, mean)
        return State(model, times, state.round, {**mean.arrays, "visits": visits})
