"""Weighted Mealy machines, whose arcs read and write, and the two ways to multiply them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, Integers
from ...errors import InputError, quoted

START, END = 0, 1
EPSILON = 0
MAX_ARCS = 5_000_000


class Arcs(NamedTuple):
    """Symbols count from 1, since 0 is ε."""

    sources: Integers
    targets: Integers
    reads: Integers
    writes: Integers
    weights: Floats

    def at(self, index: Any) -> "Arcs":
        return Arcs(*(column[index] for column in self))


def arcs_from(
    sources: ArrayLike, targets: ArrayLike, reads: ArrayLike, writes: ArrayLike, weights: ArrayLike
) -> Arcs:
    """From arrays that broadcast together. Arcs of weight 0 are left out."""
    *indices, weights = np.broadcast_arrays(sources, targets, reads, writes, weights)
    kept = weights > 0
    source, target, read, write = (index[kept].astype(np.int64) for index in indices)
    return Arcs(source, target, read, write, weights[kept].astype(float))


def joined(parts: Iterable[Arcs]) -> Arcs:
    return Arcs(*map(np.concatenate, zip(*parts, strict=True)))


def check_arc_count(count: int) -> None:
    if count > MAX_ARCS:
        raise InputError(f"this machine would have {count:,} arcs; the limit is {MAX_ARCS:,}")


@dataclass(frozen=True, eq=False, repr=False)
class Machine:
    """Paths run from state 0 to state 1, which no arc leaves. Their weights multiply.

    A generator has no `inputs`, and a recogniser no `outputs`.
    """

    states: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    arcs: Arcs

    def __repr__(self) -> str:
        return f"<machine of {len(self.states):,} states and {len(self.arcs.weights):,} arcs>"

    @classmethod
    def only(cls, sequence: Sequence[str], symbols: Sequence[str]) -> "Machine":
        """Reads this one sequence and writes it again."""
        codes = {symbol: code for code, symbol in enumerate(symbols, 1)}
        for stray in (symbol for symbol in sequence if symbol not in codes):
            raise InputError(f"the machine has no symbol {quoted(stray)}")
        places, labels = [START, *range(2, len(sequence) + 2), END], [*map(codes.get, sequence), 0]
        arcs = arcs_from(places[:-1], places[1:], np.array(labels), np.array(labels), 1.0)
        names = ("S", "E", *map(str, range(1, len(sequence) + 1)))
        return cls(names, tuple(symbols), tuple(symbols), arcs)

    def copying(self) -> "Machine":
        """Reads whatever it writes, so that a generator's output stays visible in a composition."""
        return replace(self, inputs=self.outputs, arcs=self.arcs._replace(reads=self.arcs.writes))

    def waiting(self) -> "Machine":
        """The same weights in normal form: each state's arcs all read, or none of them does."""
        arcs, count = self.arcs, len(self.states)
        reading = arcs.reads != EPSILON
        mixed = np.intersect1d(arcs.sources[reading], arcs.sources[~reading])
        waits = np.arange(count)
        waits[mixed] = count + np.arange(len(mixed))
        moved = arcs._replace(sources=np.where(reading, waits[arcs.sources], arcs.sources))
        names = (*self.states, *(f"wait {self.states[state]}" for state in mixed))
        return replace(
            self, states=names, arcs=joined([moved, arcs_from(mixed, waits[mixed], 0, 0, 1)])
        )

    def trimmed(self) -> "Machine":
        """Without the states that no path uses."""
        from scipy.sparse.csgraph import breadth_first_order

        steps = self._steps()
        ahead, behind = breadth_first_order(steps, START)[0], breadth_first_order(steps.T, END)[0]
        kept = np.union1d(np.intersect1d(ahead, behind), [START, END])
        numbers = np.full(len(self.states), -1)
        numbers[kept] = np.arange(len(kept))
        arcs = self.arcs._replace(
            sources=numbers[self.arcs.sources], targets=numbers[self.arcs.targets]
        )
        names = tuple(self.states[state] for state in kept)
        return replace(self, states=names, arcs=arcs.at((arcs.sources >= 0) & (arcs.targets >= 0)))

    def total(self) -> float:
        """The summed weight of all paths, whatever they read and write, cycles included."""
        from scipy.sparse import identity
        from scipy.sparse.linalg import spsolve

        live = self.trimmed()
        if not (live.arcs.targets == END).any():
            return 0.0
        count = len(live.states)
        onward = spsolve(identity(count, format="csr") - live._steps(), np.arange(count) == END)
        if not 1e-300 < onward[START] < np.inf:
            raise InputError("this machine's total weight is infinite, or too small for a float")
        return float(onward[START])

    def weight(self, reads: Sequence[str] | None, writes: Sequence[str] | None) -> float:
        """The total of the paths that read and write these symbols. None allows any."""
        machine = self if reads is None else compose(Machine.only(reads, self.inputs), self)
        if writes is not None:
            machine = compose(machine, Machine.only(writes, self.outputs))
        return machine.total()

    def _steps(self) -> Any:
        from scipy.sparse import csr_array

        arcs, count = self.arcs, len(self.states)
        return csr_array((arcs.weights, (arcs.sources, arcs.targets)), shape=(count, count))


def compose(first: Machine, second: Machine) -> Machine:
    """`second` reads what `first` writes, and that tape is summed over."""
    if first.outputs != second.inputs:
        raise InputError("to compose machines, the second must read what the first writes")
    states, arcs = _product(first, first.arcs.writes, second, lambda one, other: other)
    return Machine(states, first.inputs, second.outputs, arcs).trimmed()


def intersect(first: Machine, second: Machine) -> Machine:
    """Both read the same tape. What they write comes in pairs, such as `A|C` and `A|-`."""
    if first.inputs != second.inputs:
        raise InputError("to intersect machines, both must read the same symbols")
    width = len(second.outputs) + 1
    states, arcs = _product(first, first.arcs.reads, second, lambda one, other: one * width + other)
    pairs = [f"{one}|{other}" for one in ("-", *first.outputs) for other in ("-", *second.outputs)]
    return Machine(states, first.inputs, tuple(pairs[1:]), arcs).trimmed()


def _product(
    first: Machine,
    shared: Integers,
    second: Machine,
    written: Callable[[Integers, Integers], Integers],
) -> tuple[tuple[str, ...], Arcs]:
    """The pairs of states that can be reached, where `second` reads each arc's `shared` symbol.

    The first machine moves only while the second waits, so each pair of paths is one path.
    """
    second = second.waiting()
    size, symbols = len(second.states), len(second.inputs) + 1
    order, keys = np.argsort(first.arcs.sources), second.arcs.sources * symbols + second.arcs.reads
    ones, shared = first.arcs.at(order), shared[order]
    others, keys = second.arcs.at(np.argsort(keys)), np.sort(keys)

    numbers, parts = {START: START, END * size + END: END}, []
    frontier = np.array([START])
    while len(frontier):
        left, right = np.divmod(frontier, size)
        busy, arc = _lookup(keys, right * symbols)
        other = others.at(arc)
        writes = written(0 * arc, other.writes)
        steps = [Arcs(frontier[busy], left[busy] * size + other.targets, 0 * arc, writes, other[4])]

        ready = np.setdiff1d(np.arange(len(frontier)), busy)
        place, arc = _lookup(ones.sources, left[ready])
        place, alone = ready[place], shared[arc] == EPSILON
        one, source = ones.at(arc[alone]), place[alone]
        targets, writes = one.targets * size + right[source], written(one.writes, 0 * one.writes)
        steps.append(Arcs(frontier[source], targets, one.reads, writes, one.weights))

        place, arc = place[~alone], arc[~alone]
        both, partner = _lookup(keys, right[place] * symbols + shared[arc])
        one, other = ones.at(arc[both]), others.at(partner)
        targets, writes = one.targets * size + other.targets, written(one.writes, other.writes)
        steps.append(Arcs(frontier[place[both]], targets, one.reads, writes, one[4] * other[4]))

        parts.append(joined(steps))
        check_arc_count(sum(len(part.weights) for part in parts))
        fresh = [pair for pair in np.unique(parts[-1].targets).tolist() if pair not in numbers]
        numbers.update((pair, number) for number, pair in enumerate(fresh, len(numbers)))
        frontier = np.array(fresh, np.int64)

    arcs, pairs = joined(parts), np.array(list(numbers))
    order = np.argsort(pairs)
    sources, targets = (order[np.searchsorted(pairs[order], ends)] for ends in arcs[:2])
    names = [f"{first.states[pair // size]}, {second.states[pair % size]}" for pair in numbers]
    return ("S", "E", *names[2:]), arcs._replace(sources=sources, targets=targets)


def _lookup(keys: Integers, wanted: Integers) -> tuple[Integers, Integers]:
    """Every pair of a place in `wanted` and a place in the sorted `keys` with the same value."""
    first = np.searchsorted(keys, wanted)
    counts = np.searchsorted(keys, wanted, "right") - first
    check_arc_count(int(counts.sum()))
    found = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
    return np.arange(len(wanted)).repeat(counts), found
