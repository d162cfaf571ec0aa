"""State paths in exact order.

A path is an earlier path up to some step, then a *detour*, then the best way to the end
(Eppstein 1998). Taking a path from the heap offers at most three more: its cheapest detour, the
next choice at its own detour, and its parent's next cheapest detour. Every item on the heap is
a whole path, so ties cannot stall the search.
"""

import math
import struct
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Floats, Integers, whole_number
from ..compute.jit import inline, kernel
from .trellis import Trellis, loss_of, trellis_of

RankedPath = tuple[tuple[int, ...], float]
States = NDArray[np.uint16]

ANY_RANK: Any = math.inf  # as an upper limit
BATCH_CELLS = 1 << 16  # states that are worked out ahead of need

# A path's parent, then its detour: the step, the states before and after, and whether this is
# the first choice there that the best way does not take.
_PARENT, _STEP, _FROM, _TO, _IS_FIRST = range(5)
_TOTAL, _DETOUR = range(2)


class _Search(NamedTuple):
    paths: Integers  # (room, 5). Path 0 is the best one, with its detour before step 0
    losses: Floats  # (room, 2)
    heap: Integers
    sizes: Integers  # of `paths` and of `heap`


def best_paths(
    log_pi: ArrayLike, log_A: ArrayLike, log_b: ArrayLike, k: int | None = None
) -> Iterator[RankedPath]:
    """Yield (states, log joint probability) from the Viterbi path down, for `k` paths or all.

    `log_pi` is (K,), `log_A` is (K, K) with a row for each source, and `log_b` is (T, K).
    Impossible paths are left out. The order among ties is arbitrary but repeatable.

    >>> half = np.log([0.5, 0.5])
    >>> [path for path, _ in best_paths(half, [half, half], np.log([[0.9, 0.1], [0.4, 0.6]]))]
    [(0, 1), (0, 0), (1, 1), (1, 0)]
    """
    trellis = trellis_of(log_pi, log_A, log_b)
    wanted = math.inf if k is None else whole_number("k", k, 0, ANY_RANK)
    return chain.from_iterable(_batches(trellis, wanted))


def _batches(trellis: Trellis, wanted: float) -> Iterator[Iterator[RankedPath]]:
    ranking, size = Ranking(trellis), 1
    while wanted > 0:
        states, losses = ranking.take(int(min(size, wanted)))
        if not len(losses):
            return
        yield as_tuples(states, trellis.best - losses)
        wanted, size = wanted - len(losses), min(8 * size, BATCH_CELLS // states.shape[1] + 1)


def as_tuples(states: States, scores: Floats) -> Iterator[RankedPath]:
    tuples = struct.iter_unpack(f"{states.shape[1]}H", states.tobytes())
    return zip(tuples, scores.tolist(), strict=True)


class Ranking:
    """The search, which can be resumed. It holds about 200 bytes for each path taken."""

    def __init__(self, trellis: Trellis) -> None:
        self._trellis, start = trellis, len(trellis.starts) - 2
        first = np.array([[0, -1, start, start, 0]])
        sizes = np.array([1, trellis.best > -math.inf])
        self._search = _Search(first, np.zeros((1, 2)), np.zeros(1, np.int64), sizes)

    def take(self, count: int) -> tuple[States, Floats]:
        """The next `count` paths, or all that are left, and their losses."""
        *tables, sizes = self._search
        if (needed := sizes[0] + 3 * count) > len(tables[0]):
            room = max(needed, 2 * len(tables[0]))
            grown = [np.empty((room, *table.shape[1:]), table.dtype) for table in tables]
            for new, old in zip(grown, tables, strict=True):
                new[: len(old)] = old
            self._search = _Search(grown[0], grown[1], grown[2], sizes)
        states = np.empty((count, len(self._trellis.ahead)), np.uint16)
        losses = np.empty(count)
        found = _take(self._trellis, self._search, states, losses)
        return states[:found], losses[:found]


@inline
def _offer(search: _Search, detour: tuple[Any, ...], loss: float) -> None:
    paths, losses, heap, sizes = search
    path, place = sizes[0], sizes[1]
    sizes[0], sizes[1] = path + 1, place + 1
    for column in range(5):
        paths[path, column] = detour[column]
    total = losses[detour[_PARENT], _TOTAL] + loss
    losses[path, _TOTAL], losses[path, _DETOUR] = total, loss
    while place and losses[heap[(place - 1) // 2], _TOTAL] > total:
        heap[place], place = heap[(place - 1) // 2], (place - 1) // 2
    heap[place] = path


@inline
def _pop(search: _Search) -> int:
    _, losses, heap, sizes = search
    size = sizes[1] = sizes[1] - 1
    best, last, place = heap[0], heap[size], 0
    while 2 * place + 1 < size:
        left, right = 2 * place + 1, min(2 * place + 2, size - 1)
        child = right if losses[heap[right], _TOTAL] < losses[heap[left], _TOTAL] else left
        if losses[heap[child], _TOTAL] >= losses[last, _TOTAL]:
            break
        heap[place], place = heap[child], child
    heap[place] = last
    return best


@inline
def _next_choice(
    trellis: Trellis, step: int, state: int, loss: float, to: int
) -> tuple[float, int]:
    """The detour here that follows (loss, to), in the order of such pairs."""
    least, chosen = math.inf, -1
    for edge in range(trellis.starts[state], trellis.starts[state + 1]):
        own, target = loss_of(trellis, step, state, edge), trellis.targets[edge]
        if own < least and (own > loss or (own == loss and target > to)):  # noqa: SIM102
            if target != trellis.choice[step, state]:
                least, chosen = own, target
    return least, chosen


@inline
def _next_place(
    trellis: Trellis, paths: Integers, path: int, loss: float, at: int
) -> tuple[int, int]:
    """The step and state, past this path's own detour, whose first detour follows (loss, at)."""
    least, chosen, origin, state = math.inf, -1, 0, paths[path, _TO]
    choice, runner_up = trellis.choice, trellis.runner_up
    for step in range(paths[path, _STEP] + 1, len(choice)):
        own = runner_up[step, state]
        if own < least and (own > loss or (own == loss and step > at)):
            least, chosen, origin = own, step, state
        state = choice[step, state]
    return chosen, origin


@kernel
def _take(trellis: Trellis, search: _Search, states: States, losses: Floats) -> int:
    paths, choice = search.paths, trellis.choice
    for found in range(len(losses)):
        if search.sizes[1] == 0:
            return found
        path = _pop(search)
        parent, step, origin = paths[path, _PARENT], paths[path, _STEP], paths[path, _FROM]
        losses[found], own = search.losses[path, _TOTAL], search.losses[path, _DETOUR]
        for kind in range(3 if path else 1):
            base, at, state, loss, to = parent, step, origin, own, paths[path, _TO]
            if kind == 2 and not paths[path, _IS_FIRST]:
                break
            if kind != 1:
                base, loss, to = parent if kind else path, -1.0, -1
                at, state = _next_place(trellis, paths, base, own if kind else -1.0, step)
            if at >= 0:
                loss, to = _next_choice(trellis, at, state, loss, to)
                if to >= 0:
                    _offer(search, (base, at, np.int64(state), to, np.int64(kind != 1)), loss)
        stop = states.shape[1]
        while stop:
            step, state = paths[path, _STEP], paths[path, _TO]
            if step >= 0:
                states[found, step] = state
            for later in range(step + 1, stop):
                state = states[found, later] = choice[later, state]
            stop, path = max(step, 0), paths[path, _PARENT]
    return len(losses)
