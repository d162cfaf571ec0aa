"""Fitting MixDom to families of sequences."""

from .corpus import Corpus, read_corpus
from .data_need import DataNeed, data_need
from .loop import fit, score, train
from .plan import Plan
from .priors import Priors
from .run import Run, load_checkpoint, save_checkpoint
from .simulated import simulate_pairs
from .starting import starting_model
from .trainers import TRAINERS
from .trials import promising_start

__all__ = [
    "TRAINERS",
    "Corpus",
    "DataNeed",
    "Plan",
    "Priors",
    "Run",
    "data_need",
    "fit",
    "load_checkpoint",
    "promising_start",
    "read_corpus",
    "save_checkpoint",
    "score",
    "simulate_pairs",
    "starting_model",
    "train",
]
