"""Embedding and membership over a grid."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from phylolens.core import groups

from . import Case


def numbers(make: Any, points: int, device: str) -> list[Any]:
    region = make(points=points, device=device)
    return [region.tightest, region.margins]


def cases(large: bool) -> Iterator[Case]:
    regions = {}
    for name in ("JC", "K3P", "Z20"):
        model = groups.load(name)
        f = groups.mutation_probabilities(model, np.full(len(model.classes), 0.4 / model.size))
        regions[f"{name} embedding"] = partial(groups.embedding_region, model, through=f)
    for name, tree, hidden in (("CFN", "(1,2,3);", True), ("K3P", "((1,2),3,4);", False)):
        on = groups.tree_model(name, tree, hidden_root_leaf=hidden)
        p = on.stages({edge: [0.1] * len(on.model.classes) for edge in on.edges}).p
        axes = list(groups.slice_coordinates(on))[:2]
        regions[f"{name} membership"] = partial(groups.model_slice, on, p, *axes)
    points = 4097 if large else 7
    for name, make in regions.items():
        run = partial(numbers, make, points)
        yield Case(f"{name} at {points} × {points} points", run, points**2, "points")
