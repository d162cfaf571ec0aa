"""TKF91 and TKF92, which are MixDom with exactly one domain."""

import numpy as np

from ..alphabet import DNA, PROTEIN
from ..ctmc import Substitution, lg
from .model import Model


def tkf92(
    insertion_rate: float,
    deletion_rate: float,
    extension: float,
    substitution: Substitution | None = None,
) -> Model:
    """Fragments of geometric length, inserted and deleted whole. Substitution defaults to LG."""
    exchangeabilities, equilibrium = substitution or lg()
    return Model(
        DNA if len(equilibrium) == 4 else PROTEIN,
        domain_insertion_rate=0,
        domain_deletion_rate=0,
        domain_weights=np.ones(1),
        insertion_rates=np.array([insertion_rate]),
        deletion_rates=np.array([deletion_rate]),
        fragment_weights=np.ones((1, 1)),
        extension=np.array([[[extension]]]),
        class_weights=np.ones((1, 1, 1)),
        equilibria=np.array([equilibrium]),
        exchangeabilities=np.array([exchangeabilities]),
    )


def tkf91(
    insertion_rate: float, deletion_rate: float, substitution: Substitution | None = None
) -> Model:
    """Single residues, inserted and deleted one at a time."""
    return tkf92(insertion_rate, deletion_rate, 0.0, substitution)
