"""Families under MixDom: multiple alignment, trees, domains and ancestors."""

from .aligned import AlignedFamily
from .aligner import align, assess
from .changes import disagreement, indels
from .phylo_hmm import Domains, PhyloHMM, domains
from .placement import Phylogeny, phylogeny
from .presence import infer_presence
from .reconstruction import METHODS, Ancestors, ancestors
from .simulation import SimulatedFamily, simulate

__all__ = [
    "METHODS",
    "AlignedFamily",
    "Ancestors",
    "Domains",
    "PhyloHMM",
    "Phylogeny",
    "SimulatedFamily",
    "align",
    "ancestors",
    "assess",
    "disagreement",
    "domains",
    "indels",
    "infer_presence",
    "phylogeny",
    "simulate",
]
