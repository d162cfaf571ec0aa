"""Forward-Backward over the blocks of an alignment: the phylo-HMM of the paper's appendix C.9.

A block is one domain, and every branch restarts its TKF91 machine where a block starts. Rows S,
M and I of that machine are equal, so a block's start matters to a later column only through the
deletions that are still *open*: those that are the last thing their branch did. Starts with no
open deletion between them therefore form one *group*, named by its latest column. The states of
a column are (group, domain type, fragment type), and there are few groups, so the sum over all
blocks is exact in time that grows with the length, not with its square. All values are logs.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..compute.jit import inline, kernel
from ..tkf import fates

MATCH, INSERT, DELETE, END, NEXT_IF_OPEN, INSERT_IF_OPEN = range(6)


class Groups(NamedTuple):
    """Each column's groups in order, end to end. Nothing here depends on the model."""

    offsets: Integers  # (columns + 1,)
    names: Integers  # each group's latest start
    successors: Integers  # where it goes in the next column
    can_extend: NDArray[np.bool_]  # (columns,): the same nodes are present as in the one before


class Weights(NamedTuple):
    """What all the branches together contribute, for each domain type."""

    first: Floats  # (columns, N): a fragment that begins a block
    renew: Floats  # (groups, N): a new fragment in the next column
    close: Floats  # (groups, N): the block ends here


class Fragments(NamedTuple):
    begin: Floats  # (N, F)
    extend: Floats  # (N, F, F)
    stop: Floats  # (N, F)


def groups_of(parents: Integers, present: NDArray[np.bool_]) -> Groups:
    """`present` is (columns, nodes), and has no empty column."""
    count = len(present)
    lifetimes = _last_open(parents, present) - np.arange(count) + 1
    names = np.arange(count).repeat(lifetimes)
    columns = names + np.arange(len(names)) - (lifetimes.cumsum() - lifetimes).repeat(lifetimes)
    keys = np.sort(columns * count + names)
    offsets = np.searchsorted(keys, np.arange(count + 1) * count)
    same = np.append(False, (present[1:] == present[:-1]).all(axis=1))
    return Groups(offsets, keys % count, np.searchsorted(keys, keys + count), same)


@kernel
def _last_open(parents: Integers, present: NDArray[np.bool_]) -> Integers:
    """For each column, the last one in which some deletion of it is still open."""
    last, opened = np.arange(len(present)), np.full(len(parents), -1)
    for column in range(len(present)):
        for node in range(len(parents) - 1):
            if present[column, node]:
                opened[node] = -1
            elif present[column, parents[node]]:
                opened[node] = column
            elif opened[node] >= 0:
                last[opened[node]] = column
    return last


@kernel
def branch_table(rates: Floats, lengths: Floats) -> Floats:
    """(nodes, 6, N). The root is a branch on which every fragment is inserted."""
    table = np.zeros((len(lengths), 6, len(rates)))
    for n in range(len(rates)):
        insertion, deletion = rates[n, 0], rates[n, 1]
        for node in range(len(lengths) - 1):
            link, row = fates(insertion, deletion, lengths[node]), table[node]
            row[END, n], row[INSERT, n] = math.log(link.no_birth), np.log(link.birth)
            row[MATCH, n] = row[END, n] - deletion * lengths[node]
            row[DELETE, n] = row[END, n] + np.log(link.dies)
            row[NEXT_IF_OPEN, n] = math.log(link.no_orphan / link.no_birth)
            row[INSERT_IF_OPEN, n] = np.log(link.orphan / link.birth) if link.birth else 0.0
        table[-1, INSERT, n] = np.log(insertion / deletion)
        table[-1, END, n] = math.log((deletion - insertion) / deletion)
    return table


@kernel
def tree_weights(
    parents: Integers, present: NDArray[np.bool_], groups: Groups, table: Floats
) -> Weights:
    count, types, offsets = len(present), table.shape[2], groups.offsets
    first, ending = np.zeros((count, types)), np.zeros(types)
    renew, close = np.zeros((offsets[-1], types)), np.zeros((offsets[-1], types))
    # By the column that opened them: what deletions add to this column, and to a block's end.
    settled, pending = np.zeros((count, types)), np.zeros((count, types))
    opened = np.full(len(parents), -1)
    for node in range(len(parents)):
        for n in range(types):
            ending[n] += table[node, END, n]
    for column in range(count):
        for node in range(len(parents)):
            here, above = present[column, node], parents[node] >= 0
            above = above and present[column, parents[node]]
            if not (here or above):
                continue
            event, since = (MATCH if here else DELETE) if above else INSERT, opened[node]
            opened[node] = column if event == DELETE else -1
            for n in range(types):
                first[column, n] += table[node, event, n]
                if since >= 0:
                    settled[since, n] += table[node, NEXT_IF_OPEN if above else INSERT_IF_OPEN, n]
                    pending[since, n] -= table[node, NEXT_IF_OPEN, n]
                if event == DELETE:
                    pending[column, n] += table[node, NEXT_IF_OPEN, n]
        for n in range(types):
            weight = first[column, n]
            for group in range(offsets[column] - 1, offsets[max(column - 1, 0)] - 1, -1):
                weight += settled[groups.names[group], n]
                renew[group, n], settled[groups.names[group], n] = weight, 0.0
            weight = ending[n]
            for group in range(offsets[column + 1] - 1, offsets[column] - 1, -1):
                weight += pending[groups.names[group], n]
                close[group, n] = weight
    return Weights(first, renew, close)


@inline
def log_add(first: float, second: float) -> float:
    low, high = min(first, second), max(first, second)
    return high + math.log1p(math.exp(low - high)) if low > high - 40.0 else high


@kernel
def forward_backward(
    groups: Groups, weights: Weights, fragments: Fragments, emitted: Floats, opening: Floats
) -> tuple[float, Floats, Floats]:
    """The total, each column's (N, F) posterior, and the posterior that a block starts there.

    `opening` is (columns, N): the prior weight of a block of each type that starts at a column.
    """
    count, domains, types = emitted.shape
    offsets, (begin, extend, stop) = groups.offsets, fragments
    forward = np.full((offsets[-1], domains, types), -np.inf)
    before = np.full(count + 1, -np.inf)  # the earlier columns, with their last block closed
    before[0] = 0.0
    for column in range(count):
        newest = offsets[column + 1] - 1
        for n in range(domains):
            start = before[column] + opening[column, n] + weights.first[column, n]
            for f in range(types):
                forward[newest, n, f] = log_add(forward[newest, n, f], start + begin[n, f])
            for group in range(offsets[column], newest + 1):
                mass, ended = forward[group, n], -np.inf
                for f in range(types):
                    mass[f] += emitted[column, n, f]
                    ended = log_add(ended, mass[f] + stop[n, f])
                before[column + 1] = log_add(before[column + 1], ended + weights.close[group, n])
                for g in range(types if column + 1 < count else 0):
                    sent = ended + weights.renew[group, n] + begin[n, g]
                    for f in range(types if groups.can_extend[column + 1] else 0):
                        sent = log_add(sent, mass[f] + extend[n, f, g])
                    target = groups.successors[group]
                    forward[target, n, g] = log_add(forward[target, n, g], sent)

    total, after = float(before[count]), 0.0
    backward = np.full((offsets[-1], domains, types), -np.inf)  # with its own column's emission
    posterior, starts = np.zeros(emitted.shape), np.zeros(count)
    for column in range(count - 1, -1, -1):
        newest, onward = offsets[column + 1] - 1, -np.inf
        for n in range(domains):
            for group in range(offsets[column], newest + 1):
                ended, target = weights.close[group, n] + after, groups.successors[group]
                for g in range(types if column + 1 < count else 0):
                    ended = log_add(
                        ended, weights.renew[group, n] + begin[n, g] + backward[target, n, g]
                    )
                extends = column + 1 < count and groups.can_extend[column + 1]
                for f in range(types):
                    rest = stop[n, f] + ended
                    for g in range(types if extends else 0):
                        rest = log_add(rest, extend[n, f, g] + backward[target, n, g])
                    posterior[column, n, f] += math.exp(forward[group, n, f] + rest - total)
                    backward[group, n, f] = rest + emitted[column, n, f]
            start = opening[column, n] + weights.first[column, n]
            for f in range(types):
                onward = log_add(onward, start + begin[n, f] + backward[newest, n, f])
        after, starts[column] = onward, math.exp(before[column] + onward - total)
    return total, posterior, starts
