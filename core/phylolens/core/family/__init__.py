"""Families under MixDom: multiple alignment, trees, domains and ancestors."""

from .phylo_hmm import Domains, PhyloHMM, domains
from .placement import Phylogeny, phylogeny
from .presence import infer_presence
from .reconstruction import METHODS, Ancestors, ancestors
from .simulation import SimulatedFamily, simulate

__all__ = [
    "METHODS",
    "Ancestors",
    "Domains",
    "PhyloHMM",
    "Phylogeny",
    "SimulatedFamily",
    "ancestors",
    "domains",
    "infer_presence",
    "phylogeny",
    "simulate",
]
