"""Published substitution models, scaled to one substitution per site and unit of time."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, distributions, non_negative_number
from ..io.files import asset
from .reversible import mean_rate


class Substitution(NamedTuple):
    exchangeabilities: Floats
    equilibrium: Floats


def hky(transition_ratio: float = 2.0, equilibrium: ArrayLike = (0.25,) * 4) -> Substitution:
    """Hasegawa, Kishino and Yano (1985), over ACGT. A ratio of 1 with even frequencies is JC69."""
    exchange = 1 - np.eye(4)
    exchange[[0, 2, 1, 3], [2, 0, 3, 1]] = non_negative_number("transition_ratio", transition_ratio)
    return _scaled(exchange, distributions("equilibrium", equilibrium, (4,)))


def lg() -> Substitution:
    """Le and Gascuel (2008), over the amino acids in alphabetical order."""
    table = json.loads(asset("models/lg.json").content)
    exchange = np.zeros((20, 20))
    exchange[np.tril_indices(20, -1)] = np.concatenate(table["exchangeabilities"])
    return _scaled(exchange + exchange.T, distributions("LG", table["equilibrium"], (20,)))


def _scaled(exchange: Floats, equilibrium: Floats) -> Substitution:
    return Substitution(exchange / mean_rate(exchange, equilibrium), equilibrium)
