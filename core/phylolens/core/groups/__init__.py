"""Symmetric group-based models: embedding, membership and global maximum likelihood."""

from .critical import CriticalPoint, CriticalPoints, all_critical_points, critical_points
from .embedding import (
    Embedding,
    boundary_sheets,
    embedding,
    embedding_rates,
    mutation_probabilities,
)
from .fit import Fit, maximum_likelihood
from .membership import Constraint, Membership, edge_rates, membership
from .model import NAMED, GroupModel, load
from .profiles import profile, sharpening_surface, surface, variable_names
from .tree_model import TreeModel, leaf_probabilities, tree_model
from .volumes import Volumes, sampled_volumes, volumes

__all__ = [
    "NAMED",
    "Constraint",
    "CriticalPoint",
    "CriticalPoints",
    "Embedding",
    "Fit",
    "GroupModel",
    "Membership",
    "TreeModel",
    "Volumes",
    "all_critical_points",
    "boundary_sheets",
    "critical_points",
    "edge_rates",
    "embedding",
    "embedding_rates",
    "leaf_probabilities",
    "load",
    "maximum_likelihood",
    "membership",
    "mutation_probabilities",
    "profile",
    "sampled_volumes",
    "sharpening_surface",
    "surface",
    "tree_model",
    "variable_names",
    "volumes",
]
