"""What each (domain type, fragment type) emits, with site classes summed out."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .model import Model


class Emissions(NamedTuple):
    """Tables over the alphabet's symbols, and one more symbol that nothing emits."""

    match: Floats  # (symbols + 1, symbols + 1, NF)
    single: Floats  # (symbols + 1, NF)


def class_emissions(model: Model, time: float) -> tuple[Floats, Floats]:
    """P(a, b) as (symbols, symbols, C) and P(a) as (symbols, C). Ambiguity codes sum."""
    allowed = model.alphabet.allowed
    joint = allowed @ model.spectrum.joint(time) @ allowed.T
    return joint.transpose(1, 2, 0), allowed @ model.equilibria.T


def emission_tables(model: Model, time: float) -> Emissions:
    match, single = class_emissions(model, time)
    mixture = model.class_weights.reshape(-1, model.shape[2]).T
    size, types = len(single) + 1, mixture.shape[1]
    tables = Emissions(np.zeros((size, size, types)), np.zeros((size, types)))
    tables.match[:-1, :-1] = match @ mixture
    tables.single[:-1] = single @ mixture
    return tables
