"""What leaf probabilities say about the edges when some Fourier coordinates are zero.

A variable is *alive* if it is in a monomial that is not zero. Those are positive, and their
logarithms solve a linear system. The others are free, but each zero monomial needs one at 0.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats

Flags = NDArray[np.bool_]


def edge_freedom(exponents: Floats, survivals: Floats, classes: int) -> tuple[Flags, Flags]:
    """Which edges are infinite, and which have these rates, at all points with the same p."""
    uses = exponents > 0
    vanishes = np.asarray(uses[:, survivals == 0].any(axis=1))
    alive = np.asarray(uses[~vanishes].any(axis=0))
    # For each zero monomial, the edges that could be its cause.
    suspects = (uses[vanishes] & ~alive).reshape(-1, len(survivals) // classes, classes)
    causes = np.asarray(suspects.any(axis=2))
    infinite = causes[causes.sum(axis=1) == 1].any(axis=0)
    fixed = alive.copy()
    if vanishes.any() and alive.any():
        fixed[alive] = ~_can_move(exponents[~vanishes][:, alive], survivals[alive] == 1)
    return infinite, np.asarray(fixed.reshape(-1, classes).all(axis=1))


def _can_move(matrix: Floats, at_zero: Flags) -> Flags:
    """Which entries of t vary while `matrix @ t` stays the same and t ≥ 0."""
    directions = _null_space(matrix)
    moves = np.asarray(np.abs(directions).max(axis=1, initial=0) > 1e-9)
    bounded = np.flatnonzero(moves & at_zero)
    if not len(bounded):
        return moves
    from scipy.optimize import linprog

    # Lift as many of the zeros as can be lifted. Those that cannot are further equations.
    count, free = len(bounded), directions.shape[1]
    lifted = linprog(
        np.repeat([0, -1], [free, count]),
        np.hstack([-directions[bounded], np.eye(count)]),
        np.zeros(count),
        bounds=[(None, None)] * free + [(0, 1)] * count,
    ).x[free:]
    stuck = np.eye(len(at_zero))[bounded[lifted < 0.5]]
    return _can_move(np.vstack([matrix, stuck]), np.zeros_like(at_zero))


def _null_space(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    return np.asarray(vectors[:, values < 1e-10 * values[-1]])


def is_limit(exponents: Floats, monomials: Floats) -> bool:
    """Whether some point of the closed unit box has these monomials."""
    from scipy.optimize import nnls

    uses, present = exponents > 0, monomials > 0
    alive = uses[present].any(axis=0)
    if monomials.min() < 0 or not uses[~present][:, ~alive].any(axis=1).all():
        return False
    return bool(nnls(exponents[present], -np.log(monomials[present]))[1] < 1e-8)


def independent_rows(matrix: Floats) -> list[int]:
    """The rows that are not combinations of earlier ones."""
    basis, chosen = np.zeros((0, matrix.shape[1])), []
    for start in range(0, len(matrix), 256):
        residuals = matrix[start : start + 256] - matrix[start : start + 256] @ basis.T @ basis
        while (left := np.flatnonzero(np.abs(residuals).max(axis=1, initial=0) > 1e-7)).size:
            direction = residuals[left[0]] / np.linalg.norm(residuals[left[0]])
            residuals -= np.outer(residuals @ direction, direction)
            basis = np.vstack([basis, direction])
            chosen.append(start + int(left[0]))
    return chosen
