"""Reversible chains: Q_ab = S_ab π_b off the diagonal, with no rescaling.

Functions take one chain, or a stack of them on the leading axes.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats


class Spectrum(NamedTuple):
    """π_a P_ab(t) = unchanged_ab + Σ_k basis_ka basis_kb (e^(rates_k t) − 1).

    This form keeps its relative accuracy as t → 0, and allows residues of frequency 0.
    """

    unchanged: Floats
    basis: Floats
    rates: Floats

    def joint(self, time: float) -> Floats:
        """P(ancestor a, descendant b) after `time`."""
        change = np.expm1(self.rates * time)[..., None] * self.basis
        return np.maximum(self.unchanged + self.basis.swapaxes(-1, -2) @ change, 0)

    def lumped(self, allowed: Floats) -> "Spectrum":
        """The same over sets of states, each a row of `allowed` with 1 for its members."""
        return Spectrum(allowed @ self.unchanged @ allowed.T, self.basis @ allowed.T, self.rates)


def rate_matrix(exchangeabilities: Floats, equilibrium: Floats) -> Floats:
    rates = exchangeabilities * equilibrium[..., None, :]
    return rates - _diagonal(rates.sum(axis=-1))


def mean_rate(exchangeabilities: Floats, equilibrium: Floats) -> Floats:
    """Expected substitutions per site and unit of time."""
    return -np.einsum("...a,...aa->...", equilibrium, rate_matrix(exchangeabilities, equilibrium))


def spectrum(exchangeabilities: Floats, equilibrium: Floats) -> Spectrum:
    root = np.sqrt(equilibrium)
    leaving = (exchangeabilities * equilibrium[..., None, :]).sum(axis=-1)
    symmetric = root[..., :, None] * exchangeabilities * root[..., None, :] - _diagonal(leaving)
    rates, vectors = np.linalg.eigh(symmetric)
    rates[..., -1] = 0  # the equilibrium's, which rounding moves to either side
    basis = np.ascontiguousarray((root[..., :, None] * vectors).swapaxes(-1, -2))
    return Spectrum(_diagonal(equilibrium), basis, np.minimum(rates, 0))


def _diagonal(values: Floats) -> Floats:
    return values[..., :, None] * np.eye(values.shape[-1])
