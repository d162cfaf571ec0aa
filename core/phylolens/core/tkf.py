"""The TKF91 birth-death process of links (Thorne, Kishino and Felsenstein 1991).

Links are born at rate λ to the right of a link or of the immortal first one, and die at rate μ.
The formulas are arranged so that no digits are lost as t → 0 or λ → μ.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .compute.jit import inline

START, MATCH, INSERT, DELETE, END = range(5)


class Fates(NamedTuple):
    """What becomes of a link after some time. Each complement is accurate in its own right."""

    survives: float  # α
    dies: float  # 1 − α
    birth: float  # β: one more insertion follows a living link
    no_birth: float  # 1 − β
    orphan: float  # γ: a dead link left an insertion
    no_orphan: float  # 1 − γ
    more: float  # κ = λ/μ: the ancestor has one more link
    no_more: float  # 1 − κ


@inline
def _mean_decay(x: float) -> float:
    """(1 − e^−x) / x."""
    return -math.expm1(-x) / x if x > 0.0 else 1.0


@inline
def _decayed_excess(x: float, decay: float) -> float:
    """e^−decay (e^x − 1 − x) / x², for x ≤ decay."""
    if abs(x) >= 0.1:
        return (math.exp(x - decay) - math.exp(-decay) * (1.0 + x)) / (x * x)
    series = 1.0
    for order in range(13, 2, -1):
        series = 1.0 + series * x / order
    return math.exp(-decay) * series / 2.0


@inline
def fates(insertion_rate: float, deletion_rate: float, time: float) -> Fates:
    """The probabilities that make up TKF91's transitions, for 0 ≤ λ ≤ μ, μ > 0 and t ≥ 0."""
    births, deaths = insertion_rate * time, deletion_rate * time
    net = (deletion_rate - insertion_rate) * time
    kappa = insertion_rate / deletion_rate
    offspring = births * _mean_decay(net)
    common = _mean_decay(deaths) * (1.0 + offspring)
    orphans = births * _decayed_excess(births, deaths) + net * _decayed_excess(-net, deaths)
    return Fates(
        math.exp(-deaths),
        -math.expm1(-deaths),
        offspring / (1.0 + offspring),
        1.0 / (1.0 + offspring),
        kappa * orphans / common,
        _mean_decay(net) / common,
        kappa,
        (deletion_rate - insertion_rate) / deletion_rate,
    )


def transition_matrix(insertion_rate: float, deletion_rate: float, time: float) -> Floats:
    """The joint pair HMM's 5 × 5 matrix over START, MATCH, INSERT, DELETE and END."""
    link = fates(insertion_rate, deletion_rate, time)
    next_link = np.array([0, link.more * link.survives, 0, link.more * link.dies, link.no_more])
    matrix = np.outer([link.no_birth] * 3 + [link.no_orphan, 0], next_link)
    matrix[:END, INSERT] = [link.birth] * 3 + [link.orphan]
    return matrix


def expected_history(
    steps: Floats, insertion_rate: float, deletion_rate: float, time: float
) -> tuple[float, float, float, float, float, float]:
    """What lies behind a 5 × 5 table of step counts, for λ < μ.

    The result is the expected births B, deaths D and sojourn S (links × time), then the
    ancestral links L, the lists of links M and the time T = Mt. The complete log-likelihood is
    (B + L) log λ + (D − L − M) log μ + M log(μ − λ) − λ(S + T) − μS.
    """
    link, net = fates(insertion_rate, deletion_rate, time), (deletion_rate - insertion_rate) * time
    _, matches, inserts, deletes, ends = steps.sum(axis=0).tolist()
    orphans = steps[DELETE, INSERT]
    no_orphans = steps[DELETE].sum() - orphans
    no_births = matches + deletes + ends - no_orphans
    # The derivatives of the steps' log-probability by log λ and log μ, with κ held still.
    delay = time * _decayed_excess(net, net) / _mean_decay(net)
    dying = link.survives / _mean_decay(deletion_rate * time)
    dead = no_orphans - (orphans * link.no_orphan / link.orphan if link.orphan else 0.0)
    born = link.no_birth * (inserts - orphans + dead) - link.birth * no_births
    by_birth = born * (1 + insertion_rate * delay) - dead
    by_death = dead + (deletes - dead) * dying - deletion_rate * (born * delay + matches * time)

    watched = time * ends
    excess = inserts - deletes + by_death - by_birth - insertion_rate * watched
    sojourn = excess / (insertion_rate - deletion_rate)
    births = by_birth + insertion_rate * (sojourn + watched)
    return births, by_death + deletion_rate * sojourn, sojourn, matches + deletes, ends, watched


def evolve_links(
    count: int,
    rates: Sequence[float],
    time: float,
    random: np.random.Generator,
) -> list[tuple[int | None, bool]]:
    """Simulate every birth and death at `rates`, λ and μ. The result is the links' true alignment.

    Each entry is an ancestral link's index, or None for a new link, and whether it is alive.
    """
    insertion_rate, deletion_rate = rates
    history: list[tuple[int | None, bool]] = []
    for ancestor in range(-1, count):  # -1 is the immortal link
        waiting: list[tuple[int | None, float]] = [(ancestor, 0.0)]
        while waiting:
            link, now = waiting.pop()
            mortal = link != -1 and deletion_rate > 0
            death = now + random.exponential(1 / deletion_rate) if mortal else math.inf
            if link != -1 and (link is not None or death > time):
                history.append((link, death > time))
            # Each child goes in just right of its parent, so the youngest is listed first.
            while insertion_rate:
                now += random.exponential(1 / insertion_rate)
                if now >= min(death, time):
                    break
                waiting.append((None, now))
    return history
