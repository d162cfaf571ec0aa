"""The pair HMM in the order that machines use, and split by the route that each step takes.

State 0 is Start as a source and End as a target. The rest are (kind, tuple), where a *tuple* is a
domain type and a fragment type. The singlet HMM is the corner of the kind MM, at time 0.
"""

from functools import cache

import numpy as np

from ...arrays import Floats, Integers
from ..model import Model
from ..transitions import END, FIRST_EMITTING, START, pair_transitions

# The fragment goes on; a new fragment starts in the same domain; the domain ends.
EXTEND, RENEW, LEAVE = range(3)

# For each kind, whether the ancestor has a residue, and whether the descendant has.
READS, WRITES = np.array([[1, 0, 1, 0, 1], [1, 1, 0, 1, 0]], bool)


def tuple_count(model: Model) -> int:
    return model.shape[0] * model.shape[1]


def tuple_names(model: Model) -> tuple[str, ...]:
    """Such as `d2f1`. Types count from 1, as on the pages."""
    return tuple(f"d{n + 1}f{f + 1}" for n, f in np.ndindex(model.shape[:2]))


def by_kind(domains: int, types: int) -> Integers:
    """For each (kind, tuple), its place among the emitting states of `pair_transitions`."""
    return np.arange(5 * domains * types).reshape(domains, 5, types).swapaxes(0, 1).ravel()


@cache
def _places(domains: int, types: int) -> tuple[Integers, ...]:
    emitting = FIRST_EMITTING + by_kind(domains, types)
    return np.ix_(np.append(START, emitting), np.append(END, emitting))


def step_matrix(model: Model, time: float) -> Floats:
    return pair_transitions(model, time).matrix[_places(*model.shape[:2])]


def in_plain_order(model: Model, steps: Floats) -> Floats:
    """A table laid out like `step_matrix`, rearranged like `pair_transitions(...).matrix`."""
    plain = np.zeros((len(steps) + 1,) * 2)
    plain[_places(*model.shape[:2])] = steps
    return plain


def route_matrices(model: Model, time: float) -> Floats:
    """(3, states, states), which sum to `step_matrix`. Start and End use the route LEAVE."""
    domains, types, _ = model.shape
    pair, order = pair_transitions(model, time), by_kind(domains, types)
    routes = np.zeros((3, 1 + len(order), 1 + len(order)))
    blocks = pair.within.reshape(domains, 5, types, 5, types)
    extend = np.einsum("kl,nfg->nkflg", np.eye(5), model.extension)
    for route, block in ((EXTEND, extend), (RENEW, np.maximum(blocks - extend, 0))):
        spread = np.einsum("nm,nkflg->knflmg", np.eye(domains), block)
        routes[route, 1:, 1:] = spread.reshape(len(order), -1)
    leave, enter = np.vstack([pair.start, pair.leave[order]]), pair.enter[:, order]
    routes[LEAVE] = leave @ pair.hub @ np.column_stack([pair.end, enter])
    return routes
