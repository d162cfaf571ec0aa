"""Which pairs to compare, and in what order to join the sequences."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers

ALL_PAIRS_UP_TO = 48
_CLIQUE, _WIDENING = 16, 4
_WORDS = 8000


class Clique(NamedTuple):
    """Sequences that are all compared with each other."""

    members: Integers  # in rising order
    stride: int  # each member stands for about this many sequences


def cliques(codes: Sequence[Integers], letters: int, all_pairs: bool) -> list[Clique]:
    """One clique of all, or O(N log N) pairs in small cliques at every scale of kinship.

    The sequences are lined up by likeness. The first cliques are runs of neighbours, the next
    take about every fourth sequence, and so on until one clique spans the whole family.
    """
    if all_pairs:
        return [Clique(np.arange(len(codes)), 1)]
    return cliques_along(_lined_up(codes, letters))


def cliques_along(order: Integers) -> list[Clique]:
    count, found = len(order), []
    widest = math.ceil(count / _CLIQUE)
    levels = math.ceil(math.log(widest, _WIDENING))
    for stride in np.unique(np.geomspace(1, widest, levels + 1).round().astype(int)).tolist():
        for window in np.array_split(order, max(round(count / (stride * _CLIQUE)), 1)):
            found += [Clique(np.sort(window[k::stride]), stride) for k in range(stride)]
    return found


def _lined_up(codes: Sequence[Integers], letters: int) -> Integers:
    """The tips of a tree built from the correlation between the sequences' word counts."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    size = int(math.log(_WORDS + 1, letters))
    counts = np.zeros((len(codes), letters**size), np.float32)
    for row, sequence in zip(counts, codes, strict=True):
        words = np.convolve(sequence % letters, letters ** np.arange(size), "valid")
        row[:] = np.sqrt(np.bincount(words % len(row), minlength=len(row)))
    counts -= counts.mean(axis=1, keepdims=True)
    counts /= np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1e-9)
    distances = 2 - (counts @ counts.T)[np.triu_indices(len(codes), 1)]
    return leaves_list(linkage(distances, "average")).astype(np.int64)


def joins(count: int, pairs: Integers, likeness: Floats) -> list[tuple[list[int], list[int]]]:
    """Average-linkage clustering over the pairs that were compared: the two sides of each join."""
    members = {index: [index] for index in range(count)}
    links: dict[int, dict[int, tuple[float, int]]] = {index: {} for index in members}
    queue = [
        (-value, x, y) for (x, y), value in zip(pairs.tolist(), likeness.tolist(), strict=True)
    ]
    for value, x, y in queue:
        links[x][y] = links[y][x] = (-value, 1)
    heapq.heapify(queue)
    found: list[tuple[list[int], list[int]]] = []
    while len(members) > 1:
        _, x, y = heapq.heappop(queue)
        if x not in members or y not in members:
            continue
        new = count + len(found)
        found.append((members.pop(x), members.pop(y)))
        members[new], links[new] = found[-1][0] + found[-1][1], {}
        for other in (links[x].keys() | links[y].keys()) - {x, y}:
            first, second = links[other].pop(x, (0.0, 0)), links[other].pop(y, (0.0, 0))
            total, number = first[0] + second[0], first[1] + second[1]
            links[new][other] = links[other][new] = total, number
            heapq.heappush(queue, (-total / number, other, new))
        del links[x], links[y]
    return found
