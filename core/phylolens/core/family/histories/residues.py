"""One joint draw of all ancestral residues."""

import numpy as np

from ...arrays import Integers
from ...mixdom import Model
from ...mixdom.simulation import draw
from ...tree.pruning import UNKNOWN
from ..placement import Phylogeny, node_rows
from ..presence import Presence
from ..sites import class_chain


def drawn_rows(
    model: Model,
    family: Phylogeny,
    present: Presence,
    classes: Integers,
    random: np.random.Generator,
) -> dict[str, str]:
    """The inner nodes' rows, the root first, given each column's site class."""
    tree, residues = family.tree, model.alphabet.residues
    allowed = np.vstack([model.alphabet.allowed, np.ones(len(residues))])
    codes = np.zeros(present.shape, np.int64)
    for site_class in np.unique(classes):
        equilibrium, steps = class_chain(model, site_class, tree.lengths)
        columns = np.flatnonzero(classes == site_class)
        below = allowed[family.codes[:, columns]]
        for node, parent in enumerate(tree.parents[:-1]):
            below[parent] *= below[node] @ steps[node].T
            below[parent] /= below[parent].max(axis=1, keepdims=True)
        codes[-1, columns] = draw(below[-1] * equilibrium, random)
        for node in reversed(range(tree.root)):
            above = codes[tree.parents[node], columns]
            codes[node, columns] = draw(below[node] * steps[node][above], random)
    return node_rows(model.alphabet, tree, np.where(present, codes, UNKNOWN))
