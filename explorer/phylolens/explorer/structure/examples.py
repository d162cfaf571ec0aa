"""The bundled proteins, with the helices and strands of their PDB entries."""

from phylolens.core import hmm
from phylolens.core.io.files import asset

BUNDLED_MODEL = hmm.BUNDLED[0]


def example_chains() -> hmm.Chains:
    return hmm.read_chains(asset("examples/known-structures.txt"))
