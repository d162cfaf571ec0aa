"""The M-step for one level of TKF links, which MixDom's and a grammar's training share."""

import numpy as np

from ..arrays import Floats, divided

MOST_RATIO = 1 - 1e-6  # of λ to μ; any nearer 1, and expected sojourn times lose their digits
RATE_RANGE = 1e-8, 1e5


def quotient(top: Floats, bottom: Floats, otherwise: Floats) -> Floats:
    """A ratio of expected counts. What nothing used keeps its old value."""
    return np.where(bottom > 1e-200, divided(top, bottom), otherwise)


def best_indel_rates(bdi: Floats, old: Floats) -> Floats:
    """λ and μ for each row of sums from `tkf.expected_history`."""
    births, deaths, sojourn, links, lists, watched = bdi.T
    a, b = births + links, deaths - links - lists
    p = sojourn * (a + b + 2 * lists) + watched * (b + lists)
    root = np.sqrt(np.maximum(p * p - 4 * (sojourn + watched) * sojourn * a * b, 0))
    ratio = np.minimum(quotient(2 * sojourn * a, p + root, old[:, 0] / old[:, 1]), MOST_RATIO)
    deletion = quotient(births + deaths, sojourn + ratio * (sojourn + watched), old[:, 1])
    deletion = np.clip(deletion, *RATE_RANGE)
    return np.column_stack([ratio * deletion, deletion])
