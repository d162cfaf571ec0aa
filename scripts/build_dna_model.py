"""Write the bundled DNA model. `assets/phylolens/assets/SOURCES.md` explains the figures."""

from pathlib import Path

import numpy as np
from scipy.stats import gamma

from phylolens.core import ctmc, mixdom
from phylolens.core.alphabet import DNA

MODELS = Path(__file__).parents[1] / "assets/phylolens/assets/models"


def gamma_rates(shape: float, count: int) -> np.ndarray:
    """The means of equally likely slices of a gamma distribution with mean 1 (Yang 1994)."""
    edges = gamma.ppf(np.linspace(0, 1, count + 1), shape)
    return np.diff(gamma.cdf(edges, shape + 1)) * count


def dna_model() -> mixdom.Model:
    substitution = ctmc.hky(2.0)
    # Site classes run from slow to fast. Domain types with more indels lean to the fast ones.
    classes = [[0.3, 0.3, 0.25, 0.15], [0.25, 0.25, 0.25, 0.25], [0.05, 0.15, 0.3, 0.5]]
    extension = [[0.5, 0.8], [0.5, 0.9], [0.4, 0.8]]
    return mixdom.Model(
        DNA,
        domain_insertion_rate=0.01328,
        domain_deletion_rate=0.01412,
        domain_weights=np.array([0.662, 0.075, 0.264]) / 1.001,
        insertion_rates=np.array([0.00302, 0.01033, 0.12370]),
        deletion_rates=np.array([0.00372, 0.04686, 0.17775]),
        fragment_weights=np.full((3, 2), 0.5),
        extension=np.array([np.diag(row) for row in extension]),
        class_weights=np.array([[row, row] for row in classes]),
        equilibria=np.tile(substitution.equilibrium, (4, 1)),
        exchangeabilities=np.multiply.outer(
            gamma_rates(1, 4), substitution.exchangeabilities
        ).round(6),
    )


if __name__ == "__main__":
    mixdom.save(dna_model(), MODELS / "dna.json")
