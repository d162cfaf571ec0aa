"""A tree checked as a time tree, with its splits in order of age."""

import heapq
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Floats, Integers, read_only
from ..errors import InputError, notify
from ..tree import Tree

# As shares of the tree's height: tip depths may always differ by the first, and by up to the
# second where branch lengths have so few decimals that rounding explains it.
ROUNDING, COARSE_ROUNDING = 1e-3, 2e-2
_EXACT = 1e-10


@dataclass(frozen=True, eq=False)
class TimeTree:
    """A binary tree whose tips all have age 0."""

    tree: Tree
    ages: Floats
    notices: tuple[str, ...]

    @property
    def height(self) -> float:
        return float(self.ages[-1])

    @cached_property
    def length(self) -> float:
        return float(self.tree.lengths[:-1].sum())

    @cached_property
    def splits(self) -> Integers:
        """The inner nodes from the youngest to the root, each after its children."""
        inner = np.flatnonzero(self.tree.child_counts)
        return read_only(inner[np.argsort(self.ages[inner], kind="stable")])

    @cached_property
    def daughters(self) -> Integers:
        """The two children of each of `splits`."""
        pairs = np.argsort(self.tree.parents[:-1], kind="stable").reshape(-1, 2)
        return read_only(pairs[np.searchsorted(self.tree.parents[pairs[:, 0]], self.splits)])

    @cached_property
    def slots(self) -> tuple[Integers, Integers]:
        """Where each inner branch keeps its vector, and how many slots are in use below each split.

        Branches that never coexist share a slot, so memory follows the lineages alive at one time.
        """
        inner = (self.tree.child_counts > 0).tolist()
        slot_of, in_use = [0] * len(inner), []
        free: list[int] = []
        taken, top = [True], 1
        for node, children in zip(
            self.splits[::-1].tolist(), self.daughters[::-1].tolist(), strict=True
        ):
            taken[slot_of[node]] = False
            heapq.heappush(free, slot_of[node])
            for child in children:
                if inner[child]:
                    if not free:
                        free.append(len(taken))
                        taken.append(False)
                    slot = slot_of[child] = heapq.heappop(free)
                    taken[slot], top = True, max(top, slot + 1)
            while top and not taken[top - 1]:
                top -= 1
            in_use.append(top)
        return np.array(slot_of), np.array(in_use[::-1])


_checked: WeakKeyDictionary[Tree, TimeTree] = WeakKeyDictionary()


def time_tree(tree: Tree | TimeTree) -> TimeTree:
    """Resolve polytomies and repair rounding, with a notice. Refuse what is not a time tree."""
    if isinstance(tree, TimeTree):
        return tree
    if not isinstance(tree, Tree):
        raise InputError(f"expected a tree from io.read_tree, not a {type(tree).__name__}")
    if tree not in _checked:
        _checked[tree] = _dated(tree)
    for notice in _checked[tree].notices:
        notify(notice)
    return _checked[tree]


def _dated(given: Tree) -> TimeTree:
    if len(given.tips) < 2:
        raise InputError("the tree needs at least two tips")
    missing = np.isnan(given.lengths[:-1])
    if missing.any():
        which = "it has" if missing.all() else f"{given.describe(missing.argmax())} has"
        raise InputError(f"the tree is not a time tree: {which} no branch lengths")
    tree, notices = given.resolved(), []
    depths = tree.depths[tree.tips]
    height, spread = depths.max(), np.ptp(depths)
    shortest = int(tree.lengths[:-1].argmin())
    if tree.lengths[shortest] < -ROUNDING * abs(height):
        found = f"a negative branch length, {tree.lengths[shortest]:g}"
        raise InputError(f"the tree is not a time tree: {tree.describe(shortest)} has {found}")
    if not 0 < height < np.inf:
        raise InputError(f"the tree is not a time tree: its height is {height:g}")
    if spread > ROUNDING * height and spread > min(COARSE_ROUNDING * height, _rounding(tree)):
        near, far = (tree.describe(tree.tips[k]) for k in (depths.argmin(), depths.argmax()))
        raise InputError(
            f"the tree is not a time tree (not ultrametric): {near} is {depths.min():.6g} from "
            f"the root but {far} is {height:.6g}"
        )
    if (error := max(spread, -tree.lengths[shortest])) > _EXACT * height:
        notices.append(f"the tree is ultrametric only to within {error:.2g}; its ages were evened")
    if polytomies := int((given.child_counts > 2).sum()):
        count = f"{polytomies:,} polytomies were" if polytomies > 1 else "one polytomy was"
        notices.append(f"{count} resolved by branches of length zero")
    if tree.lengths[-1] > 0:
        notices.append("the branch above the root is left out: the likelihood starts at the crown")
    ages = _ages(tree)
    lengths = np.append(ages[tree.parents[:-1]] - ages[:-1], np.nan)
    dated = Tree(tree.parents, lengths, tree.names, rooted=True)
    return TimeTree(dated, read_only(ages), tuple(notices))


def _rounding(tree: Tree) -> float:
    """How far apart two tips can end up when lengths keep only the decimals that they show."""
    lengths = tree.lengths[:-1]
    levels = tree.with_lengths(np.ones(len(tree))).depths.max()
    units = (10.0**-decimals for decimals in range(1, 9))
    whole = (u for u in units if np.abs(lengths / u - np.rint(lengths / u)).max() < 1e-4)
    return 0.0 if (lengths == np.rint(lengths)).all() else next(whole, 0.0) * levels


def _ages(tree: Tree) -> Floats:
    """Each node's mean distance to its tips, and no less than a child's age."""
    parents, lengths = tree.parents.tolist(), tree.lengths.tolist()
    tips = (tree.child_counts == 0).astype(int).tolist()
    sums, ages = [0.0] * len(tree), [0.0] * len(tree)
    for node, parent in enumerate(parents):
        ages[node] = max(ages[node], sums[node] / tips[node])
        if parent >= 0:
            tips[parent] += tips[node]
            sums[parent] += sums[node] + tips[node] * lengths[node]
            ages[parent] = max(ages[parent], ages[node])
    for node in np.flatnonzero((tree.lengths[:-1] <= 0) & (tree.child_counts[:-1] > 0))[::-1]:
        ages[node] = ages[parents[node]]
    return np.array(ages)
