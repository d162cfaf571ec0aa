"""Paths counted or weighed by bucket: the sum of their steps' losses, each rounded to a grid.

A pass runs from the last step to the first. Its layer for a step holds, for each state, a
histogram of the ways to the end, cut to the buckets that the cheapest way in leaves room for.

A count is a run of digits held in floats, so that adding histograms is one vector loop. Digits
are small enough for a state's whole sum to be exact, and carry once for each layer.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..compute.jit import inline, kernel
from ..compute.lanes import span_of
from .ranking import States
from .trellis import Trellis, loss_of

# A pass counts paths, or adds up their mass so that underflow can only lower it or only raise it.
COUNT, MASS_AT_LEAST, MASS_AT_MOST = range(3)
TINY = 1e-280

_BUCKET_BYTES = 4096  # a generous charge for the Python integers of the last layer


class Grid(NamedTuple):
    """A step's bucket is floor(loss × scale + offset). Buckets from `depth` on are dropped."""

    scale: float
    offset: float
    depth: int


class _Layers(NamedTuple):
    room: NDArray[np.int32]  # (T + 1, K + 1): the length of each histogram
    cells: Integers  # (T + 1, K + 2): where each begins in its layer
    digits: Integers  # (T + 1,): in each count of a layer
    digit_bits: int


@dataclass(frozen=True, eq=False)
class Tally:
    """The histogram over whole paths."""

    grid: Grid
    values: Floats  # (buckets, digits)
    log_scale: float  # of a mass
    is_complete: bool  # no path was dropped
    layers: _Layers

    def reaches(self, depth: int) -> bool:
        return self.is_complete or depth <= self.grid.depth

    @cached_property
    def counts(self) -> list[int]:
        bits, rows = self.layers.digit_bits, self.values.astype(np.int64).tolist()
        return [sum(digit << bits * place for place, digit in enumerate(row)) for row in rows]

    @cached_property
    def running(self) -> list[int]:
        """Item w is the number of paths in the buckets before w."""
        return [0, *accumulate(self.counts)]

    def count_within(self, depth: int) -> int:
        return self.running[min(depth, len(self.values))]

    def log_mass_within(self, depth: int) -> float:
        total = float(self.values[:depth].sum())
        return math.log(total) + self.log_scale if total else -math.inf


def tally(trellis: Trellis, grid: Grid, what: int, most_bytes: float) -> Tally | None:
    """None if keeping every layer would take more than `most_bytes`. Only two are held here."""
    length, states = trellis.ahead.shape
    room = np.zeros((length + 1, states + 1), np.int32)
    cut = grid._replace(depth=min(grid.depth, 2**31 - 1))
    is_complete = _measure(trellis, cut, room) < cut.depth
    cells = np.zeros((length + 1, states + 2), np.int64)
    np.cumsum(room, axis=1, out=cells[:, 1:])
    if max(8 * cells[:, -1].sum(), _BUCKET_BYTES * int(room[0, -1])) > most_bytes:
        return None
    widest = int(np.diff(trellis.starts).max())
    layers = _Layers(room, cells, np.ones(length + 1, np.int64), 52 - widest.bit_length())
    values, log_scale = _fill(trellis, cut, layers, what, most_bytes / 8, np.empty(0))
    if not len(values):
        return None
    return Tally(grid, values.reshape(room[0, -1], -1), log_scale, is_complete, layers)


class Tables:
    """Every layer of a count, from which the path at any place in the buckets' order follows."""

    def __init__(self, trellis: Trellis, counted: Tally) -> None:
        self.trellis, self.tally = trellis, counted
        layers = counted.layers
        self._begins = np.append(0, np.cumsum((layers.cells[:, -1] * layers.digits)[::-1]))[
            -2::-1
        ].copy()
        self._kept = np.empty(self._begins[0] + counted.values.size)
        _fill(trellis, counted.grid, layers, COUNT, math.inf, self._kept)

    def paths(self, places: range) -> tuple[States, Floats]:
        """The paths and their losses."""
        running, layers = self.tally.running, self.tally.layers
        bits, digits = layers.digit_bits, range(layers.digits[0] + 1)
        buckets = [bisect_right(running, place) - 1 for place in places]
        offsets = [place - running[bucket] for place, bucket in zip(places, buckets, strict=True)]
        spelled = [[offset >> bits * k & (1 << bits) - 1 for k in digits] for offset in offsets]
        states = np.empty((len(buckets), len(self.trellis.ahead)), np.uint16)
        found = np.array(buckets), np.array(spelled), states, np.zeros(len(buckets))
        _walk(self.trellis, self.tally.grid, layers, self._kept, self._begins, *found)
        return found[2:]


@inline
def _bucket(grid: Grid, loss: float) -> int:
    return int(min(loss * grid.scale + grid.offset, grid.depth)) if loss < math.inf else grid.depth


@kernel
def _measure(trellis: Trellis, grid: Grid, room: NDArray[np.int32]) -> int:
    """Fill in `room`, and return the last path's bucket, or the depth if that is less."""
    length, states = trellis.ahead.shape
    starts, targets = trellis.starts, trellis.targets
    for step in range(length - 1, -1, -1):
        for state in range(states + 1):
            deepest = 0
            for edge in range(starts[state], starts[state + 1]):
                loss = loss_of(trellis, step, state, edge)
                if loss < math.inf:
                    deepest = max(deepest, _bucket(grid, loss) + room[step + 1, targets[edge]])
            room[step, state] = min(deepest, grid.depth)
    last = room[0, states]
    left = np.zeros((2, states + 1), np.int64)
    left[0, states] = grid.depth
    for step in range(length + 1):
        for state in range(states + 1):
            own = min(left[step % 2, state], room[step, state] + 1)
            room[step, state], left[step % 2, state], arriving = own, 0, left[1 - step % 2]
            for edge in range(starts[state], starts[state + 1] if own > 0 and step < length else 0):
                rest = own - _bucket(grid, loss_of(trellis, step, state, edge))
                arriving[targets[edge]] = max(arriving[targets[edge]], rest)
    return last


@inline
def _add_up(
    trellis: Trellis, grid: Grid, layers: _Layers, step: int, weigh: bool, old: Floats, new: Floats
) -> None:
    room, cells, digits = layers.room, layers.cells, layers.digits[step]
    for state in range(room.shape[1]):
        own = room[step, state]
        for edge in range(trellis.starts[state], trellis.starts[state + 1] if own else 0):
            loss, target = loss_of(trellis, step, state, edge), trellis.targets[edge]
            shift = _bucket(grid, loss)
            if shift < own:
                weight = math.exp(-loss) if weigh else 1.0
                source = span_of(old)[cells[step + 1, target] * digits :]
                sums = span_of(new)[(cells[step, state] + shift) * digits :]
                for k in range(min(own - shift, room[step + 1, target]) * digits):
                    sums[k] += weight * source[k]


@inline
def _carry(sums: Floats, out: Floats, base: float) -> None:
    """One step for every digit at once. A digit may stay a little above the base."""
    old, new, inverse = span_of(sums), span_of(out), 1 / base
    new[0] = old[0] - base * np.floor(old[0] * inverse)
    for k in range(1, len(sums)):
        new[k] = old[k] - base * np.floor(old[k] * inverse) + np.floor(old[k - 1] * inverse)


@kernel
def _fill(
    trellis: Trellis, grid: Grid, layers: _Layers, what: int, most: float, kept: Floats
) -> tuple[Floats, float]:
    """The first layer, or nothing if the layers must add up past `most`. `kept` may take all."""
    length, base = len(trellis.ahead), 2.0**layers.digit_bits
    layer, digits, size, log_scale = np.empty(layers.cells[length, -1]), 1, 0, 0.0
    cells_left = 0
    for step in range(length + 1):
        cells_left += layers.cells[step, -1]
    for k in range(len(layer)):
        layer[k] = 1.0
    for step in range(length - 1, -2, -1):
        for k in range(len(layer) if len(kept) else 0):
            kept[size + k] = layer[k]
        size, cells_left = size + len(layer), cells_left - layers.cells[step + 1, -1]
        if size + cells_left * digits > most:
            return np.empty(0), 0.0
        if step < 0:
            break
        top = 0.0
        for k in range(digits - 1, len(layer) if what == COUNT else 0, digits):
            top = max(top, layer[k])
        if top * (2.0**52 / base) >= base:  # a sum could carry out of the top digit
            wider = np.zeros(len(layer) // digits * (digits + 1))
            for cell in range(len(layer) // digits):
                for k in range(digits):
                    wider[cell * (digits + 1) + k] = layer[cell * digits + k]
            layer, digits = wider, digits + 1
        layers.digits[step] = digits
        sums = np.zeros(layers.cells[step, -1] * digits)
        _add_up(trellis, grid, layers, step, what != COUNT, layer, sums)
        layer = sums
        if what != COUNT:
            extra, top = TINY if what == MASS_AT_MOST else 0.0, TINY
            for k in range(len(sums)):
                sums[k] = sums[k] + extra if sums[k] + extra >= TINY else 0.0
                top = max(top, sums[k])
            for k in range(len(sums)):
                sums[k] /= top
            log_scale += math.log(top)
        elif digits > 1:
            layer = np.empty(len(sums))
            _carry(sums, layer, base)
    return layer, log_scale


@kernel
def _walk(
    trellis: Trellis,
    grid: Grid,
    layers: _Layers,
    kept: Floats,
    begins: Integers,
    buckets: Integers,
    offsets: Integers,
    states: States,
    losses: Floats,
) -> None:
    """At each step, pass over edges until the offset falls among one's ways to the end."""
    room, cells, digits, bits = layers
    trial = np.empty(offsets.shape[1], np.int64)
    for path in range(len(buckets)):
        state, bucket, offset = room.shape[1] - 1, buckets[path], offsets[path]
        for step in range(states.shape[1]):
            for edge in range(trellis.starts[state], trellis.starts[state + 1]):
                loss, target = loss_of(trellis, step, state, edge), trellis.targets[edge]
                rest, held, borrow = bucket - _bucket(grid, loss), digits[step + 1], 0
                if not 0 <= rest < room[step + 1, target]:
                    continue
                at = begins[step + 1] + (cells[step + 1, target] + rest) * held
                for k in range(digits[step] + 1):
                    digit = offset[k] + borrow - (int(kept[at + k]) if k < held else 0)
                    trial[k], borrow = digit & (1 << bits) - 1, digit >> bits
                if borrow < 0:
                    state, bucket = target, rest
                    losses[path] += loss
                    break
                for k in range(digits[step] + 1):
                    offset[k] = trial[k]
            states[path, step] = state
