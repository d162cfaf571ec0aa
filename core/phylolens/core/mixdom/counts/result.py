"""Expected counts: the sufficient statistics of a MixDom model."""

from dataclasses import dataclass, fields

import numpy as np

from ...arrays import Floats
from ..model import Model

BDI = ("B", "D", "S", "L", "M", "T")


@dataclass(frozen=True, eq=False, repr=False)
class Counts:
    """How often each parameter is expected to be used, empty domains included.

    Counts add, and multiply by a number. The 5 × 5 tables run S, M, I, D, E.
    """

    top_transitions: Floats  # (5, 5): between whole domains
    domain_transitions: Floats  # (N, 5, 5): between the fragments of matched domains
    unmatched_continue: Floats  # (N,): fragments in inserted and deleted domains
    unmatched_stop: Floats  # (N,): the number of those domains
    extension: Floats  # (N, F, F)
    termination: Floats  # (N, F)
    domain_weights: Floats  # (N,)
    fragment_weights: Floats  # (N, F)
    class_weights: Floats  # (N, F, C)
    class_composition: Floats  # (C, residues): as an ancestor, an insertion or a deletion
    class_dwell: Floats  # (C, residues): the time spent as each residue
    class_jumps: Floats  # (C, residues, residues): substitutions
    # (1 + N, 6), the top level first: births B, deaths D, sojourn S, ancestral links L,
    # lists of links M, and the time T for which lists were watched.
    bdi: Floats

    @property
    def top_bdi(self) -> dict[str, float]:
        return dict(zip(BDI, self.bdi[0].tolist(), strict=True))

    @property
    def domain_bdi(self) -> list[dict[str, float]]:
        return [dict(zip(BDI, row, strict=True)) for row in self.bdi[1:].tolist()]

    @property
    def arrays(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(Counts)}

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(np.add, self.arrays.values(), other.arrays.values()))

    def __mul__(self, factor: float) -> "Counts":
        return Counts(*(array * factor for array in self.arrays.values()))


def no_counts(model: Model) -> Counts:
    (n, f, c), a = model.shape, len(model.alphabet.residues)
    indels = [(5, 5), (n, 5, 5), (n,), (n,), (n, f, f), (n, f), (n,), (n, f)]
    return Counts(*map(np.zeros, [*indels, (n, f, c), (c, a), (c, a), (c, a, a), (1 + n, 6)]))
