"""MixDom as state machines: exact ones over labelled residues, and distilled ones of order 1."""

from .distillation import Distilled, Singlet, distil
from .formats import format_graphviz, format_openfst, format_symbols
from .labelled import LabelledPair, labelled_pair
from .loss import Loss, distillation_loss
from .machine import Machine, compose, intersect
from .reduced import ReducedKernel, reduced_kernel

__all__ = [
    "Distilled",
    "LabelledPair",
    "Loss",
    "Machine",
    "ReducedKernel",
    "Singlet",
    "compose",
    "distil",
    "distillation_loss",
    "format_graphviz",
    "format_openfst",
    "format_symbols",
    "intersect",
    "labelled_pair",
    "reduced_kernel",
]
