"""Symmetric group-based models: embedding, membership and global maximum likelihood."""

from .critical import CriticalPoint, CriticalPoints, all_critical_points, critical_points
from .embedding import (
    Embedding,
    boundary_sheets,
    embedding,
    embedding_rates,
    mutation_probabilities,
)
from .files import Counts, PatternData, counts_of, pattern_data, read_mutation_vector, read_patterns
from .fit import Fit, maximum_likelihood
from .implicit import ImplicitDescription, implicit_description
from .membership import Constraint, Membership, edge_rates, membership
from .misfit import Misfit, misfit, misfit_p_value
from .model import NAMED, GroupModel, load
from .patterns import count_patterns, default_model
from .profiles import profile, sharpening_surface, surface, variable_names
from .quartets import QUARTETS, QuartetComparison, compare_quartets
from .regions import (
    Region,
    embedding_region,
    model_slice,
    range_around,
    slice_coordinates,
    slice_place,
)
from .tree_model import TreeModel, leaf_probabilities, tree_model
from .volumes import Volumes, sampled_volumes, volumes

__all__ = [
    "NAMED",
    "QUARTETS",
    "Constraint",
    "Counts",
    "CriticalPoint",
    "CriticalPoints",
    "Embedding",
    "Fit",
    "GroupModel",
    "ImplicitDescription",
    "Membership",
    "Misfit",
    "PatternData",
    "QuartetComparison",
    "Region",
    "TreeModel",
    "Volumes",
    "all_critical_points",
    "boundary_sheets",
    "compare_quartets",
    "count_patterns",
    "counts_of",
    "critical_points",
    "default_model",
    "edge_rates",
    "embedding",
    "embedding_rates",
    "embedding_region",
    "implicit_description",
    "leaf_probabilities",
    "load",
    "maximum_likelihood",
    "membership",
    "misfit",
    "misfit_p_value",
    "model_slice",
    "mutation_probabilities",
    "pattern_data",
    "profile",
    "range_around",
    "read_mutation_vector",
    "read_patterns",
    "sampled_volumes",
    "sharpening_surface",
    "slice_coordinates",
    "slice_place",
    "surface",
    "tree_model",
    "variable_names",
    "volumes",
]
