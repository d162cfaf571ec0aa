"""Continuous-time Markov chains."""

from .named import Substitution, hky, lg
from .reversible import Spectrum, mean_rate, rate_matrix, spectrum

__all__ = ["Spectrum", "Substitution", "hky", "lg", "mean_rate", "rate_matrix", "spectrum"]
