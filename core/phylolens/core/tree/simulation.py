"""Random trees with no traits."""

import numpy as np

from ..arrays import Seed, non_negative_number, seeded, whole_number
from .newick import MAX_NODES
from .tree import Tree


def random_tree(
    tip_count: int,
    *,
    height: float = 1.0,
    rate_spread: float = 0.0,
    seed: Seed = None,
) -> Tree:
    """A binary Yule tree of this height, with tips t1, t2, ... from left to right.

    It is a time tree unless `rate_spread` is positive. That is the standard deviation of the
    logarithm of a factor, of mean 1, on each branch.
    """
    tip_count = whole_number("the number of tips", tip_count, 2, MAX_NODES // 2)
    height, random = non_negative_number("height", height), seeded(seed)
    rate_spread = non_negative_number("rate_spread", rate_spread)
    counts = np.arange(tip_count, 1, -1)
    ages = np.concatenate([np.zeros(tip_count), np.cumsum(random.exponential(1 / counts))])
    parents, lineages = np.full(len(ages), -1), list(range(tip_count))
    picks = zip(random.integers(counts).tolist(), random.integers(counts - 1).tolist(), strict=True)
    for node, (first, second) in enumerate(picks, start=tip_count):
        lineages[first], lineages[-1] = lineages[-1], lineages[first]
        parents[lineages.pop()] = parents[lineages[second]] = node
        lineages[second] = node
    factors = random.lognormal(-(rate_spread**2) / 2, rate_spread, len(ages))
    lengths = (ages[parents] - ages) * factors * height / ages[-1]
    lengths[-1] = np.nan
    tree = Tree.from_parents(parents, lengths, [""] * len(ages))
    numbers = np.cumsum(tree.child_counts == 0)
    names = ("" if below else f"t{k}" for below, k in zip(tree.child_counts, numbers, strict=True))
    return Tree(tree.parents, tree.lengths, tuple(names))
