"""A batch of lattices, as either device takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from .model import Indels, Model


@dataclass(frozen=True)
class Jobs:
    """Job k aligns the two `sequences` that `pairs[k]` names, at `times[k]`."""

    model: Model
    sequences: Sequence[Integers]
    pairs: Integers
    times: Floats
    indels: Indels | None = None  # each job's own, on a leading axis, in place of the model's

    def __getitem__(self, chosen: slice | Integers) -> "Jobs":
        indels = self.indels and Indels(*(array[chosen] for array in self.indels))
        return Jobs(self.model, self.sequences, self.pairs[chosen], self.times[chosen], indels)

    @cached_property
    def extents(self) -> Integers:
        """(jobs, 2): the rows and columns of each lattice."""
        return np.array([len(codes) + 1 for codes in self.sequences], dtype=np.int64)[self.pairs]

    @property
    def cells(self) -> Integers:
        return self.extents[:, 0] * self.extents[:, 1]
