"""One column of the composite machine's Backward pass.

A *configuration* is the next state of every track. A *move* says which kind of step each track
takes in a column, or −1 if it skips the column. With a tuple, it turns one configuration into
another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Integers
from ...compute.jit import kernel
from ...mixdom.factors import DD, II, MD, MI, MM
from ...mixdom.transducers.routes import WRITES
from ...tree import Tree
from .tracks import FLOOR, PRESENT, Tracks

SKIP = -1
_HAS = np.append(WRITES, False)  # by kind, SKIP last


class Moves(NamedTuple):
    present: NDArray[np.bool_]  # (moves, nodes)
    kinds: Integers  # (moves, tracks), the likeliest move first
    keys: Integers  # (moves, tuples): the hash of the states that the move sets


def likeliest_moves(
    tree: Tree, empty: NDArray[np.bool_], origins: NDArray[np.bool_], scores: Floats, most: float
) -> tuple[Integers, bool]:
    """The (moves, nodes) kinds with the highest sums of `scores`, and whether these are all."""
    parents, inner = tree.parents.tolist(), tree.child_counts > 0
    options = np.where(empty[:, None], scores[:, [MM, MD, DD]], [0, -np.inf, -np.inf])
    options[:, 0] = np.where(empty & ~inner, -np.inf, scores[:, MM])
    below, table = [0.0] * len(tree), options.tolist()
    for node in range(tree.root):
        table[node][0] += below[node]
        below[parents[node]] += max(table[node])

    starts = [(tree.root, MI, below[-1])] + [
        (node, kind, below[node] + scores[node, kind])
        for node in np.flatnonzero(origins[:-1] & (inner | ~empty)[:-1]).tolist()
        for kind in (MI, II)
    ]
    # Every node with a residue below it lies on the way from the top to a tip, or above the top.
    tops, kinds, values = map(np.array, zip(*starts, strict=True))
    moves = np.where(~empty & (np.arange(len(tree)) < tops[:, None]), MM, SKIP)
    moves[np.arange(len(tops)), tops] = kinds
    complete, possible = True, list(map(bool, (moves != SKIP).sum(axis=0)))
    for node in np.flatnonzero(empty[:-1])[::-1].tolist():
        if possible[parents[node]]:
            reached, best = _HAS[moves[:, parents[node]]], max(*table[node], FLOOR)
            regrets = np.where(
                reached[:, None], np.array(table[node]) - best, [0, -np.inf, -np.inf]
            )
            choices = (values[:, None] + regrets).ravel()
            kept = np.argsort(-choices, kind="stable")[: (choices > -np.inf).sum()]
            if len(kept) > most:
                kept, complete = kept[: int(most)], False
            moves, values, reached = moves[kept // 3], choices[kept], reached[kept // 3]
            moves[reached, node] = np.array([MM, MD, DD])[kept[reached] % 3]
            possible[node] = bool((moves[:, node] == MM).any())
    order = np.argsort(-values, kind="stable")[: (values > -np.inf).sum()]
    return moves[order], complete


def on_tracks(by_node: Integers, tracks: Tracks, hashes: Integers) -> Moves:
    present, tuples = _HAS[by_node], (hashes.shape[1] - 1) // 5
    own = np.where(present[:, tracks.nodes], MM, SKIP)
    kinds = np.where(tracks.events == PRESENT, own, by_node[:, tracks.nodes])
    by_kind = np.pad(hashes[:, 1:].reshape(-1, 5, tuples), [(0, 0), (0, 1), (0, 0)])
    return Moves(
        present, np.ascontiguousarray(kinds), by_kind[np.arange(len(hashes)), kinds].sum(axis=1)
    )


@kernel
def scored(
    beam: Integers,
    weights: Floats,
    moves: Moves,
    tracks: Tracks,
    by_target: Floats,
    emitted: Floats,
    hashes: Integers,
) -> tuple[Floats, Integers]:
    """Each (configuration, move, tuple)'s log weight, and the hash of what the move leaves alone.

    Moves differ on few tracks, so each is scored as a change to the first.
    """
    kinds, tuples = moves.kinds, len(emitted)
    scores, keys = (
        np.empty((len(beam), len(kinds), tuples)),
        np.empty((len(beam), len(kinds)), np.int64),
    )
    for row in range(len(beam)):
        keys[row, 0] = 0
        for site in range(tuples):
            scores[row, 0, site] = weights[row] + emitted[site]
        for track in range(beam.shape[1]):
            keys[row, 0] += hashes[track, beam[row, track]]
    for move in range(len(kinds)):
        for row in range(len(beam)):
            keys[row, move] = keys[row, 0]
            for site in range(tuples):
                scores[row, move, site] = scores[row, 0, site]
        for track in range(beam.shape[1]):
            old, new = kinds[0, track] if move else SKIP, kinds[move, track]
            for kind, sign in ((old, -1), (new, 1)):
                factor, time = sign * tracks.factors[track], tracks.times[track]
                for row in range(len(beam) if old != new and kind != SKIP else 0):
                    state = beam[row, track]
                    keys[row, move] -= sign * hashes[track, state]
                    for site in range(tuples):
                        scores[row, move, site] += (
                            factor * by_target[time, state, 1 + kind * tuples + site]
                        )
    return scores, keys


@kernel
def numbered(keys: Integers) -> tuple[Integers, Integers]:
    """Equal hashes get equal numbers. Also returns where each number first occurs."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    slots, numbers, firsts, count = np.full(size, -1), np.empty_like(keys), np.empty_like(keys), 0
    for at in range(len(keys)):
        slot = keys[at] & (size - 1)
        while slots[slot] >= 0 and keys[firsts[slots[slot]]] != keys[at]:
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], firsts[count], count = count, at, count + 1
        numbers[at] = slots[slot]
    return numbers, firsts[:count]
