"""Forward-Backward on sparse transitions.

States are sorted by label and packed into vectors. The transition matrix is kept as *strips*:
the weights from one state to one vector of states, where any is above zero. Within a label the
blocks' first states come first, so that the links between blocks fill few strips. At a position
with a known label, only that label's vectors and strips are touched.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Integers
from ..compute.jit import inline, kernel
from ..compute.lanes import (
    WIDTH,
    Lanes,
    Span,
    align_stack,
    aligned_empty,
    as_floats,
    as_lanes,
    span_of,
)
from ..compute.threads import parallel_map
from ..errors import InputError
from .chains import Chains

LIKELIHOOD, POSTERIORS, COUNTS = range(3)
MAX_CELLS = 1 << 27  # positions × states of one chain

_BATCH = 1 << 15  # symbols for one thread. It is fixed, so sums do not depend on the cores
_CEILING = 1e200  # keeps the backward value of a state that cannot be reached finite


class Strips(NamedTuple):
    starts: Integers  # (vectors, labels + 1): the strips into a vector, by their source's label
    sources: Integers
    weights: Floats


class Packed(NamedTuple):
    places: Integers  # where each state lies among the vectors
    edges: Integers  # (labels + 1,): each label's first vector
    start: Floats
    emitted: Floats  # (symbols, vectors × WIDTH)
    forward: Strips
    backward: Strips


class Swept(NamedTuple):
    log_likelihoods: Floats  # (chains,)
    posteriors: Floats  # (symbols, labels)
    starts: Floats  # (states,): expected counts
    emissions: Floats  # (symbols of the alphabet, states): expected counts
    gradient: Floats  # (states, states): times the transition matrix, the expected counts


def pack(
    start: Floats, transitions: Floats, emitted: Floats, labels: Integers, label_count: int
) -> Packed:
    """`emitted` is (symbols, states), and `labels` has each state's."""
    sizes = np.bincount(labels, minlength=label_count)
    edges = np.append(0, np.cumsum(-(-sizes // WIDTH)))
    order = np.lexsort((-np.count_nonzero(transitions, axis=0), labels))
    places, width = np.empty_like(order), edges[-1] * WIDTH
    places[order] = np.arange(len(order)) + np.repeat(
        edges[:-1] * WIDTH - sizes.cumsum() + sizes, sizes
    )

    def spread(rows: Floats) -> Floats:
        out = aligned_empty(len(rows) * edges[-1]).reshape(len(rows), width)
        out.fill(0)
        out[:, places] = rows
        return out

    def strips(matrix: Floats) -> Strips:
        pieces = spread(matrix[order]).reshape(len(order), -1, WIDTH).swapaxes(0, 1)
        vectors, rows = np.nonzero(pieces.any(axis=2))
        weights, sources = aligned_empty(len(rows)), places[order[rows]]
        weights[:] = pieces[vectors, rows].ravel()
        corners = np.arange(edges[-1])[:, None] * width + edges * WIDTH
        return Strips((vectors * width + sources).searchsorted(corners), sources, weights)

    tables = spread(start[None])[0], spread(emitted)
    return Packed(places, edges, *tables, strips(transitions), strips(transitions.T))


def sweep(
    packed: Packed, chains: Chains, want: int, labelled: bool, factors: Floats | None = None
) -> Swept:
    """`factors` is (symbols, labels), and multiplies the emissions of each label's states."""
    labels, (symbols, width) = len(packed.edges) - 1, packed.emitted.shape
    lengths = np.diff(chains.bounds)
    if lengths.max() * len(packed.places) > MAX_CELLS:
        raise InputError(
            f"a sequence of {lengths.max():,} symbols is past the limit of "
            f"{MAX_CELLS // len(packed.places):,} for a model of {len(packed.places)} states"
        )
    marks = chains.label_codes if labelled else np.empty(0, np.int64)
    weights = np.empty(0) if factors is None else factors.ravel()
    scores = np.empty(len(chains))
    posteriors = np.zeros((len(chains.codes) * (want == POSTERIORS), labels))

    def one_batch(batch: tuple[int, int]) -> Floats:
        first, stop = batch
        longest = lengths[first:stop].max()
        counts = aligned_empty(((1 + symbols) * width + len(packed.forward.weights)) // WIDTH)
        counts.fill(0)
        scratch = aligned_empty((longest + 3) * width // WIDTH), np.empty(longest)
        data = _Data(chains.bounds[first : stop + 1], chains.codes, marks, weights)
        _sweep(packed, data, want, *scratch, scores[first:stop], posteriors, counts)
        return counts

    batches = chains.batches(_BATCH)
    counts = sum(parallel_map(one_batch, batches)) if batches[1:] else one_batch(batches[0])
    by_state, by_strip = np.split(counts, [(1 + symbols) * width])
    by_state = by_state.reshape(-1, width)[:, packed.places]
    gradient = np.zeros((width * (want == COUNTS), width // WIDTH, WIDTH))
    if want == COUNTS:
        starts = packed.forward.starts
        vectors = np.repeat(np.arange(len(starts)), starts[:, -1] - starts[:, 0])
        gradient[packed.forward.sources, vectors] = by_strip.reshape(-1, WIDTH)
        gradient = gradient.reshape(width, width)[np.ix_(packed.places, packed.places)]
    return Swept(scores, posteriors, by_state[0], by_state[1:], gradient)


class _Data(NamedTuple):
    bounds: Integers
    codes: Integers
    marks: Integers  # empty if no label is to be used
    factors: Floats  # empty if all are 1


@inline
def _allowed(marks: Span, labelled: bool, place: int, labels: int) -> tuple[int, int]:
    mark = marks[place] if labelled else -1
    return (0, labels) if mark < 0 else (mark, mark + 1)


@inline
def _arriving(sources: Span, weights: Span, mass: Span, strip: int, stop: int) -> Lanes:
    """Two sums, so that neither waits for the other."""
    even = odd = 0.0
    while strip + 1 < stop:
        even += weights[strip] * mass[sources[strip]]
        odd += weights[strip + 1] * mass[sources[strip + 1]]
        strip += 2
    if strip < stop:
        even += weights[strip] * mass[sources[strip]]
    return even + odd


@inline
def _added_up(vector: Lanes, scratch: Span) -> float:
    scratch[0] = vector
    lanes, total = as_floats(scratch), 0.0
    for lane in range(0, WIDTH, 4):
        total += (lanes[lane] + lanes[lane + 1]) + (lanes[lane + 2] + lanes[lane + 3])
    return total


@inline
def _forward(packed: Packed, data: _Data, chain: int, tape: Span, scales: Span) -> float:
    """Row t of the tape sums to 1 / scales[t], which keeps the division off the critical path."""
    edges, labels = span_of(packed.edges), len(packed.edges) - 1
    start, emitted, vectors = as_lanes(packed.start), as_lanes(packed.emitted), edges[labels]
    starts, sources = span_of(packed.forward.starts), span_of(packed.forward.sources)
    weights, codes, marks = (
        as_lanes(packed.forward.weights),
        span_of(data.codes),
        span_of(data.marks),
    )
    factors, labelled, weighted = span_of(data.factors), len(data.marks) > 0, len(data.factors) > 0
    offset, length = data.bounds[chain], data.bounds[chain + 1] - data.bounds[chain]
    scratch = tape[length * vectors :]
    logarithm, product, scale, was_low, was_high = 0.0, 1.0, 1.0, 0, 0
    for t in range(length):
        low, high = _allowed(marks, labelled, offset + t, labels)
        row, before = tape[t * vectors :], as_floats(tape[(t - 1) * vectors :])
        emission, total = emitted[codes[offset + t] * vectors :], 0.0
        for label in range(low, high):
            factor = scale * factors[(offset + t) * labels + label] if weighted else scale
            for v in range(edges[label], edges[label + 1]):
                own = starts[v * (labels + 1) :]
                mass = _arriving(sources, weights, before, own[was_low], own[was_high])
                mass = (mass if t else start[v]) * (emission[v] * factor)
                row[v] = mass
                total += mass
        likelihood = _added_up(total, scratch)
        if not likelihood > 1e-290:
            return -math.inf
        scale, was_low, was_high = 1.0 / likelihood, low, high
        scales[t] = scale
        product *= likelihood
        if not 1e-15 < product < 1e15:
            logarithm, product = logarithm + math.log(product), 1.0
    return logarithm + math.log(product)


@inline
def _backward(
    packed: Packed, data: _Data, chain: int, want: int, tape: Span, scales: Span, out: Span
) -> None:
    """Write label posteriors to `out`, or add to the counts of starts, symbols and strips there."""
    edges, labels = span_of(packed.edges), len(packed.edges) - 1
    emitted, vectors = as_lanes(packed.emitted), edges[labels]
    starts, sources = span_of(packed.backward.starts), span_of(packed.backward.sources)
    weights, codes = as_lanes(packed.backward.weights), span_of(data.codes)
    starts_into, origins = span_of(packed.forward.starts), span_of(packed.forward.sources)
    marks, factors = span_of(data.marks), span_of(data.factors)
    labelled, weighted = len(data.marks) > 0, len(data.factors) > 0
    offset, length = data.bounds[chain], data.bounds[chain + 1] - data.bounds[chain]
    counts = as_lanes(out)
    strip_counts, scratch = counts[(1 + len(packed.emitted)) * vectors :], tape[length * vectors :]
    ahead, here, next_low, next_high = scratch[vectors:], scratch[2 * vectors :], 0, 0
    for t in range(length - 1, -1, -1):
        low, high = _allowed(marks, labelled, offset + t, labels)
        was_low, was_high = _allowed(marks, labelled, offset + t - 1, labels) if t else (0, 0)
        row, before = tape[t * vectors :], as_floats(tape[(t - 1) * vectors :])
        symbol, scale = codes[offset + t] * vectors, scales[t - 1] if t else 1.0
        for label in range(low, high):
            factor = scale * factors[(offset + t) * labels + label] if weighted else scale
            total = 0.0
            for v in range(edges[label], edges[label + 1]):
                own = starts[v * (labels + 1) :]
                rest = _arriving(sources, weights, as_floats(ahead), own[next_low], own[next_high])
                rest = scales[t] if t == length - 1 else 0.0 - max(0.0 - rest, -_CEILING)
                onward, posterior = rest * (emitted[symbol + v] * factor), rest * row[v]
                here[v] = onward
                total += posterior
                if want == COUNTS:
                    counts[vectors + symbol + v] += posterior
                    if t == 0:
                        counts[v] += posterior
                    own = starts_into[v * (labels + 1) :]
                    for strip in range(own[was_low], own[was_high]):
                        strip_counts[strip] += onward * before[origins[strip]]
            if want == POSTERIORS:
                out[(offset + t) * labels + label] = _added_up(total, scratch)
        ahead, here, next_low, next_high = here, ahead, low, high


@kernel
def _sweep(
    packed: Packed,
    data: _Data,
    want: int,
    tape: Floats,
    scales: Floats,
    scores: Floats,
    posteriors: Floats,
    counts: Floats,
) -> None:
    align_stack()
    out = span_of(counts) if want == COUNTS else span_of(posteriors)
    for chain in range(len(scores)):
        scores[chain] = _forward(packed, data, chain, as_lanes(tape), span_of(scales))
        if want != LIKELIHOOD and scores[chain] > -math.inf:
            _backward(packed, data, chain, want, as_lanes(tape), span_of(scales), out)
