"""Labelled chains drawn from a Block-HMM."""

import numpy as np

from ..arrays import Floats, Integers, whole_number
from ..errors import InputError
from .chains import Chains
from .model import BlockHMM
from .operators import Seed

MAX_SYMBOLS = 20_000_000


def simulate(model: BlockHMM, count: int, length: int, seed: Seed = None) -> Chains:
    """`count` chains of one length, from the blocks alone: a context plays no part."""
    if whole_number("count", count, 1) * whole_number("length", length, 1) > MAX_SYMBOLS:
        raise InputError(f"at most {MAX_SYMBOLS:,} symbols can be simulated in one call")
    random = np.random.default_rng(seed)

    def draw(running_sums: Floats) -> Integers:
        return (running_sums > random.random((count, 1)) * running_sums[:, -1:]).argmax(axis=1)

    steps, emissions = model.transitions.cumsum(axis=1), model.emissions.cumsum(axis=1)
    states, codes = np.empty((2, count, length), np.int64)
    for t in range(length):
        states[:, t] = draw(steps[states[:, t - 1]] if t else model.initial.cumsum()[None])
        codes[:, t] = draw(emissions[states[:, t]])
    names = tuple(f"simulated_{number + 1}" for number in range(count))
    marks, bounds = model.state_labels[states.ravel()], np.arange(count + 1) * length
    return Chains(names, model.alphabet, model.labels, codes.ravel(), marks, bounds)
