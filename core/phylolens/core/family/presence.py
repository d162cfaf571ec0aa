"""Which ancestors had each column. A residue is inserted once, so they must be connected."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError, notify, quoted
from ..tree import Tree
from .placement import Phylogeny

Presence = NDArray[np.bool_]  # (nodes, columns)

# A row is a fragment at one end if it lacks this share of the family's core columns there.
_FRAGMENT_SHARE, _FRAGMENT_COLUMNS = 0.2, 20


def infer_presence(family: Phylogeny, *, fragments: bool = True) -> Presence:
    """The history with the fewest events in which each column is inserted only once.

    A tie between an insertion on one side of the root and a deletion on the other goes to the
    longer branch. With `fragments`, the missing ends of a row count as unknown, not as deleted.
    """
    tree, observed = family.tree, family.observed
    present = _connected(tree, observed)
    sides = list(tree.children[-1])
    if len(sides) == 2:
        shorter = min(sides, key=lambda side: tree.lengths[side])
        present[-1] |= present[shorter]
    if not fragments:
        return present

    unknown = _unsequenced(tree, observed)
    cut_short = unknown.any(axis=1) & observed.any(axis=1)
    if partial := [tree.names[tip] for tip in np.flatnonzero(cut_short)]:
        others = f" and {len(partial) - 1} more" if len(partial) > 1 else ""
        notify(f"the missing ends of {quoted(partial[0])}{others} count as unknown, not deleted")
        for node in reversed(range(tree.root)):
            present[node] |= present[tree.parents[node]] & unknown[node]
    return present


def _connected(tree: Tree, observed: Presence) -> Presence:
    """The nodes on paths between tips that have the column."""
    below = observed.astype(np.int16)
    holds_all = np.zeros_like(observed)
    totals = observed.sum(axis=0)
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        below[parent] += below[node]
        holds_all[parent] |= below[node] == totals
    return (below > 0) & ~holds_all


def _unsequenced(tree: Tree, observed: Presence) -> Presence:
    """The columns that lie past the ends of fragments, for every tip of a clade."""
    tips = observed[tree.tips]
    core = 2 * tips.sum(axis=0) > len(tips)
    least = max(_FRAGMENT_SHARE * core.sum(), _FRAGMENT_COLUMNS)
    unknown = np.ones_like(observed)
    unknown[tree.tips] = ~tips.any(axis=1, keepdims=True)
    for step in (1, -1):
        end = ~np.logical_or.accumulate(tips[:, ::step], axis=1)[:, ::step]
        unknown[tree.tips] |= end & ((end & core).sum(axis=1, keepdims=True) >= least)
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        unknown[parent] &= unknown[node]
    return unknown


def checked_presence(
    family: Phylogeny, presence: Mapping[str, Sequence[bool]] | Presence
) -> Presence:
    """From a table, or from a mapping of each inner node's name to its columns."""
    tree, observed = family.tree, family.observed
    if isinstance(presence, Mapping):
        table, given = observed.copy(), {family.node(name): row for name, row in presence.items()}
        for node in np.flatnonzero(tree.child_counts).tolist():
            if node not in given:
                raise InputError(f"presence has no row for {quoted(tree.names[node])}")
        for node, row in given.items():
            name = f"the presence of {quoted(tree.names[node])}"
            table[node] = _booleans(name, row, (family.width,))
    else:
        table = _booleans("presence", presence, observed.shape)
    for node, column in np.argwhere(observed & ~table)[:1]:
        raise InputError(f"{tree.describe(node)} has a residue in column {column + 1}, not a gap")
    origins = table[-1] + (table[:-1] & ~table[tree.parents[:-1]]).sum(axis=0)
    for column in np.flatnonzero(origins > 1)[:1]:
        raise InputError(f"the nodes that have column {column + 1} are not connected on the tree")
    return table


def _booleans(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Presence:
    try:
        array = np.array(values)
    except ValueError:  # its rows differ in length
        array = np.empty(0)
    if array.shape != shape or (array.dtype != bool and not np.isin(array, (0, 1)).all()):
        raise InputError(f"{name} must be {' × '.join(map(str, shape))} booleans")
    return array.astype(bool, copy=False)
