"""Empty rules and unit cycles removed, and the way back to the original rules' counts.

With η the chance that a nonterminal yields nothing, a rule A → B C also acts as the unit rules
A → B, of weight w η_C, and A → C, of weight w η_B. If U holds all the unit weights, then
K = (I − U)⁻¹ sums every chain of them, and a nonempty A is K_AB times one of B's emissions or
forks. U is also the Jacobian of the equations for η, so the same K makes Newton's steps.
"""

from functools import cached_property

import numpy as np

from ..arrays import Floats, Integers
from ..compute.jit import kernel
from .rules import NOTHING, Rule, RuleSet


class NormalForm:
    """With `best`, every sum over derivations is a maximum instead."""

    def __init__(self, source: RuleSet, best: bool = False) -> None:
        self.source, self.best = source, best
        self.symbols = [*source.by_head, NOTHING]
        number = {name: index for index, name in enumerate(self.symbols)}
        shapes = [(rule.head, *rule.children, NOTHING, NOTHING)[:3] for rule in source.rules]
        self.heads, self.firsts, self.seconds = np.array(
            [[number[name] for name in shape] for shape in shapes]
        ).T
        self.weights = np.array([rule.weight for rule in source.rules])
        self.emits = np.array([rule.emission is not None for rule in source.rules])
        self.forks = self.seconds != number[NOTHING]
        self._silent = np.where(self.emits, 0, self.weights)
        self._join = np.maximum if best else np.add
        self.nullability, self.closure = self._solve()

    def _solve(self) -> tuple[Floats, Floats]:
        """Newton's method rises to the least solution from 0."""
        empty = np.zeros(len(self.symbols))
        empty[-1] = 1
        for _ in range(len(empty) + 100):
            closure, stepped = self._closure(empty), np.zeros(len(empty))
            self._join.at(stepped, self.heads, self._empty_weights(empty))
            stepped[-1] = 1
            if self.best:
                stepped = (closure * stepped).max(axis=1)
            elif (np.abs(stepped - empty) > 1e-14 * stepped).any():
                stepped = empty + closure @ (stepped - empty)
            settled = (np.abs(stepped - empty) <= 1e-14 * stepped).all()
            empty = stepped
            if settled:
                break
            if not self.forks.any() and not self.best:
                break  # the equations are linear, and U does not depend on η
        return empty, closure

    def _empty_weights(self, empty: Floats) -> Floats:
        return self._silent * empty[self.firsts] * empty[self.seconds]

    def _closure(self, empty: Floats) -> Floats:
        units = np.zeros((len(empty), len(empty)))
        self._join.at(units, (self.heads, self.firsts), self._silent * empty[self.seconds])
        self._join.at(units, (self.heads, self.seconds), self._silent * empty[self.firsts])
        units[:, -1] = 0
        return closed(units, self.best)

    def reaches(self, marked: Integers) -> np.ndarray:
        """Whether each nonterminal can lead to one of the `marked` rules."""
        return self._paths[:, self.heads[marked]].sum(axis=1) > 0

    @cached_property
    def _paths(self) -> Floats:
        steps = np.zeros((len(self.symbols), len(self.symbols)))
        steps[self.heads, self.firsts] = steps[self.heads, self.seconds] = 1
        return closed(steps, True)

    def restored(self, direct: Floats, by_closure: Floats, by_nullability: Floats) -> Floats:
        """Each original rule's expected count, which is ∂ log P / ∂ log w.

        `direct` counts the emissions and forks that a parser saw. The others are the parser's
        derivatives of log P by K, and by η where an emission's child was empty.
        """
        empty, closure = self.nullability, self.closure
        by_unit = closure.T @ by_closure @ closure.T
        by_unit[:, -1] = 0
        keep_first = self._silent * by_unit[self.heads, self.firsts]
        keep_second = self._silent * by_unit[self.heads, self.seconds]
        by_empty = by_nullability + np.bincount(self.seconds, keep_first, len(empty))
        by_empty += np.bincount(self.firsts, keep_second, len(empty))
        as_units = keep_first * empty[self.seconds] + keep_second * empty[self.firsts]
        return direct + as_units + (by_empty @ closure)[self.heads] * self._empty_weights(empty)

    @cached_property
    def kept(self) -> Integers:
        """The nonterminals that a parser stores: the start, and children of emissions and forks."""
        direct = self.emits | self.forks
        return np.unique([0, *self.firsts[direct], *self.seconds[self.forks]])

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rules that are left. A nonterminal's weights now stand for its nonempty strings."""
        found = []
        for symbol in self.kept:
            weights = self.closure[symbol, self.heads] * self.weights * (self.emits | self.forks)
            for index in np.flatnonzero(weights):
                rule, head = self.source.rules[index], self.symbols[symbol]
                found.append(Rule(head, rule.children, weights[index], emission=rule.emission))
                if rule.emission and rule.children and self.nullability[self.firsts[index]]:
                    alone = weights[index] * self.nullability[self.firsts[index]]
                    found.append(Rule(head, (), alone, emission=rule.emission))
        return tuple(found)


@kernel
def closed(steps: Floats, best: bool) -> Floats:
    """I + U + U² + …, in place, by Kleene's elimination. It only adds, so zeros stay exact."""
    size = len(steps)
    for via in range(size - 1, -1, -1):
        onward = steps[via]
        loops = 1.0 if best else 1 / (1 - onward[via])
        for source in range(size):
            row, factor = steps[source], steps[source, via] * loops
            if factor != 0 and source != via:
                for target in range(size):
                    longer = factor * onward[target]
                    row[target] = max(row[target], longer) if best else row[target] + longer
        for target in range(size):
            onward[target] *= loops
    for via in range(size):
        steps[via, via] = 1.0 if best else steps[via, via] + 1.0
    return steps
