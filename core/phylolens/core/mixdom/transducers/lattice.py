"""Forward, Viterbi and sampled paths for any pair HMM, between two graphs of residues.

A sequence is a graph with one path. Steps may depend on the last residue of each side, as those
of distilled machines do. Every cell has its own scale.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Integers
from ...compute.jit import inline, kernel
from ...compute.lanes import WIDTH, Span, align_stack, as_lanes, span_of
from ..emissions import class_singles
from ..model import Model
from .routes import READS, WRITES, tuple_count


class Steps(NamedTuple):
    """State 0 is Start as a source and End as a target. `bounds` sorts the rest."""

    table: Floats  # (contexts, groups, padded states)
    groups: Integers  # each state's row of the table
    sites: Integers  # each state's tuple
    bounds: Integers  # where the states begin that take both, x alone and y alone, and end
    mixture: Floats  # (C, padded tuples): the class weights


class Graph(NamedTuple):
    """Nodes in topological order. The first and the last are the two ends, with no residue."""

    offsets: Integers  # (nodes + 1,): each node's incoming edges
    sources: Integers
    log_weights: Floats
    contexts: Integers  # (nodes,): the two sides' values add up to an index of `Steps.table`
    single: Floats  # (nodes, tuples): the residue against a gap
    factors: Floats  # (nodes, residues, padded C): a match is the two sides' dot product


class Cells(NamedTuple):
    """Row i of the lattice holds the columns from low[i] up to high[i], stored from starts[i]."""

    low: Integers
    high: Integers
    starts: Integers
    onward: Floats  # (cells, padded states): the mass that steps from here into each state
    scales: Floats  # (cells,), as logs


def padded(array: Floats) -> Floats:
    """With zeros that fill the last axis to whole vectors."""
    wide = np.zeros((*array.shape[:-1], -(-array.shape[-1] // WIDTH) * WIDTH))
    wide[..., : array.shape[-1]] = array
    return wide


def steps_of(
    model: Model,
    table: Floats,
    groups: ArrayLike | None = None,
    states: tuple[Integers, Integers] | None = None,
) -> Steps:
    """`table` is ([contexts,] groups, states), and `states` each emitting one's kind and tuple.

    By default they are in the order of `step_matrix`, and each is a group of its own.
    """
    kinds, sites = states or np.divmod(np.arange(5 * tuple_count(model)), tuple_count(model))
    takes = np.append(0, 1 + ~WRITES[kinds] + 2 * ~READS[kinds])
    order = np.argsort(takes, kind="stable")
    return Steps(
        padded(table.reshape(-1, *table.shape[-2:])[..., order]),
        order if groups is None else np.asarray(groups)[order],
        np.append(0, sites)[order],
        np.searchsorted(takes[order], np.arange(1, 5)),
        padded(model.class_weights.reshape(-1, model.shape[2]).T),
    )


def sequence_graphs(
    model: Model, x: Integers, y: Integers, time: float, with_context: bool = False
) -> tuple[Graph, Graph]:
    residues, singles = len(model.alphabet.residues), class_singles(model)
    none, mixture = singles.shape[1] - 1, model.class_weights.reshape(-1, model.shape[2]).T
    joint = model.spectrum.joint(time)[:, :, :residues].transpose(1, 2, 0)
    allowed = np.pad(model.alphabet.allowed, [(0, 1), (0, 0)])[..., None] * np.ones(len(singles))

    def graph(codes: Integers, factors: Floats, stride: int) -> Graph:
        codes, edges = np.pad(codes, 1, constant_values=none), np.arange(len(codes) + 2)
        single, contexts = (singles.T @ mixture)[codes], codes * stride * with_context
        offsets = np.append(0, edges)
        return Graph(offsets, edges, np.zeros(len(edges)), contexts, single, padded(factors)[codes])

    return graph(x, joint, none + 1), graph(y, allowed, 1)


def new_cells(steps: Steps, low: Integers, high: Integers) -> Cells:
    ends = (high - low).cumsum()
    onward = np.empty((ends[-1], steps.table.shape[2]))
    return Cells(low, high, ends - (high - low), onward, np.empty(ends[-1]))


def log_total(steps: Steps, x: Graph, y: Graph) -> float:
    """Forward between two sequences, which needs only two rows."""
    rows, width = np.arange(len(x.single) - 1), len(y.single) - 1
    two = new_cells(steps, np.zeros(2, np.int64), np.full(2, width))
    cells = two._replace(low=0 * rows, high=0 * rows + width, starts=rows % 2 * width)
    return fill(steps, x, y, cells, False)


@inline
def _push(
    mass: Span, rows: Span, count: int, table: Span, size: int, out: Span, best: bool
) -> None:
    for start in range(0, size, WIDTH):
        total = 0.0
        if best:
            for at in range(count):
                total = max(total, as_lanes(table[rows[at] * size + start :])[0] * mass[at])
        else:
            for at in range(count):
                total += as_lanes(table[rows[at] * size + start :])[0] * mass[at]
        as_lanes(out[start:])[0] = total


class _Room(NamedTuple):
    """The cells that lead into one cell, and what they bring."""

    cells: Integers
    places: Integers  # (cells, 2)
    weights: Floats
    ends: Integers  # of the cells that lead to each of the three blocks of states
    mass: Floats
    classes: Floats
    matched: Floats
    counting: Integers


def _room(steps: Steps, x: Graph, y: Graph) -> _Room:
    most = int((np.diff(x.offsets).max() + 1) * (np.diff(y.offsets).max() + 1))
    lists = np.zeros(most, np.int64), np.zeros((most, 2), np.int64), np.zeros(most)
    classes, sizes = x.factors.shape[2], (steps.table.shape[2], steps.mixture.shape[1])
    mass, matched = map(np.zeros, sizes)
    return _Room(
        *lists, np.zeros(4, np.int64), mass, np.zeros(classes), matched, np.arange(classes)
    )


@inline
def _arrive(
    steps: Steps, x: Graph, y: Graph, cells: Cells, at: tuple[int, int], room: _Room, best: bool
) -> float:
    """Fill `room` for the cell `at`, and return the log of the unit of its masses."""
    i, j = at
    found, top, mass = 0, -math.inf, span_of(room.mass)
    for block in range(3):
        # A side that stays where it is takes the one edge −1.
        first_x, last_x = (x.offsets[i], x.offsets[i + 1]) if block != 2 else (-1, 0)
        first_y, last_y = (y.offsets[j], y.offsets[j + 1]) if block != 1 else (-1, 0)
        for edge_x in range(first_x, last_x):
            row, weight_x = (x.sources[edge_x], x.log_weights[edge_x]) if block != 2 else (i, 0.0)
            for edge_y in range(first_y, last_y if row < len(cells.low) else first_y):
                column, weight = (
                    (y.sources[edge_y], y.log_weights[edge_y]) if block != 1 else (j, 0.0)
                )
                if cells.low[row] <= column < cells.high[row]:
                    cell = cells.starts[row] + column - cells.low[row]
                    weight += weight_x + cells.scales[cell]
                    room.cells[found], room.weights[found] = cell, weight
                    room.places[found, 0], room.places[found, 1] = row, column
                    found, top = found + 1, max(top, weight)
        room.ends[block + 1] = found
    size = cells.onward.shape[1]
    for state in range(size):
        mass[state] = 0.0
    if top == -math.inf:
        return top
    for block in range(3):
        first, last = steps.bounds[block] if block else 0, steps.bounds[block + 1]
        for entry in range(room.ends[block], room.ends[block + 1]):
            weight = math.exp(room.weights[entry] - top) if room.weights[entry] < top else 1.0
            room.weights[entry], onward = weight, span_of(cells.onward)[room.cells[entry] * size :]
            for state in range(first, last):
                old, new = mass[state], weight * onward[state]
                mass[state] = max(old, new) if best else old + new
    if i == len(cells.low):
        return top

    residues, classes = x.factors.shape[1:]
    left = span_of(x.factors)[i * residues * classes :]
    right = span_of(y.factors)[j * residues * classes :]
    for start in range(0, classes, WIDTH):
        total = 0.0
        for place in range(start, residues * classes, classes):
            total += as_lanes(left[place:])[0] * as_lanes(right[place:])[0]
        as_lanes(span_of(room.classes)[start:])[0] = total
    count, tuples = steps.mixture.shape
    matched, rows = span_of(room.matched), span_of(room.counting)
    _push(span_of(room.classes), rows, count, span_of(steps.mixture), tuples, matched, False)
    tuples, sites = x.single.shape[1], span_of(steps.sites)
    alone = span_of(x.single)[i * tuples :], span_of(y.single)[j * tuples :]
    for block, emitted in enumerate((matched, alone[0], alone[1])):
        for state in range(steps.bounds[block], steps.bounds[block + 1]):
            mass[state] *= emitted[sites[state]]
    mass[0] = 0.0
    return top


def fill(steps: Steps, x: Graph, y: Graph, cells: Cells, best: bool) -> float:
    """The log weight of all paths, or of the `best` one."""
    nothing = np.empty((0, 0, 3))
    return _run(
        steps, x, y, cells, _room(steps, x, y), best, nothing, np.empty((0, 0, 2), np.int64)
    )


def trace(
    steps: Steps, x: Graph, y: Graph, cells: Cells, random: np.random.Generator | None, count: int
) -> tuple[float, Integers]:
    """Fill the cells, and draw paths; or with no `random`, find the best one.

    Paths are (count, steps, 2): the cells that they visit, last first, then (0, 0) to the end.
    """
    shape = count, len(x.single) + len(y.single)
    draws = np.zeros((*shape, 2)) if random is None else random.random((*shape, 2))
    paths = np.zeros((*shape, 2), np.int64)
    return _run(steps, x, y, cells, _room(steps, x, y), random is None, draws, paths), paths


@inline
def _pick(weights: Span, first: int, last: int, draw: float, best: bool) -> int:
    chosen, total = first, 0.0
    for at in range(first, last):
        total += weights[at]
        if weights[at] > weights[chosen]:
            chosen = at
    total *= draw
    for at in range(first, first if best else last):
        total -= weights[at]
        if total < 0.0:
            return at
    return chosen


@kernel
def _run(
    steps: Steps,
    x: Graph,
    y: Graph,
    cells: Cells,
    room: _Room,
    best: bool,
    draws: Floats,
    paths: Integers,
) -> float:
    align_stack()
    (_, groups, size), states, mass = steps.table.shape, steps.bounds[3], span_of(room.mass)
    for i in range(len(cells.low)):
        for j in range(cells.low[i], cells.high[i]):
            scale, peak = _arrive(steps, x, y, cells, (i, j), room, best), 0.0
            if i == 0 and j == 0:
                scale, mass[0] = 0.0, 1.0
            for state in range(states):
                peak = max(peak, mass[state])
            if 0.0 < peak < 1e-30 or peak > 1e30:
                scale += math.log(peak)
                for state in range(states):
                    mass[state] /= peak
            cell = cells.starts[i] + j - cells.low[i]
            table = span_of(steps.table)[(x.contexts[i] + y.contexts[j]) * groups * size :]
            onward = span_of(cells.onward)[cell * size :]
            _push(mass, span_of(steps.groups), states, table, size, onward, best)
            cells.scales[cell] = scale if peak > 0.0 else -math.inf

    end = len(x.single) - 1, len(y.single) - 1
    total = 0.0
    for path in range(max(len(paths), 1)):
        (i, j), state = end, 0
        for step in range(paths.shape[1] + 1):
            scale = _arrive(steps, x, y, cells, (i, j), room, best)
            if step == 0:
                total = scale + np.log(mass[0])
                if not len(paths) or total == -math.inf:
                    return total
            else:
                context = x.contexts[i] + y.contexts[j]
                for source in range(states):
                    mass[source] *= steps.table[context, steps.groups[source], state]
                state = _pick(mass, 0, states, draws[path, step, 0], best)
            block = int(state >= steps.bounds[1]) + int(state >= steps.bounds[2])
            first, last = room.ends[block], room.ends[block + 1]
            for entry in range(first, last):
                room.weights[entry] *= cells.onward[room.cells[entry], state]
            entry = _pick(span_of(room.weights), first, last, draws[path, step, 1], best)
            i, j = room.places[entry, 0], room.places[entry, 1]
            paths[path, step, 0], paths[path, step, 1] = i, j
            if i == 0 and j == 0:
                break
    return total
