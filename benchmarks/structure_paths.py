"""Ranked paths beside mixle (pip install mixle), and memory where mixle passes 4 GiB.

Run it from the repository's root: python -m benchmarks.structure_paths
"""

import sys
import time

import numpy as np

from benchmarks.timing import best_seconds, in_new_process
from phylolens.core import hmm

MOST_MEGABYTES = 500


def random_scores(length, states):
    random = np.random.default_rng(0)
    rows = np.log(random.dirichlet(np.ones(states), 1 + states + length))
    return rows[0], rows[1 : 1 + states], rows[1 + states :]


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def beside_mixle(length, states, targets):
    from mixle.enumeration.hmm_paths import HMMPathIndex, hmm_best_paths

    scores = random_scores(length, states)
    ours, theirs = hmm.PathIndex(*scores), HMMPathIndex(*scores)
    jobs = {
        "best 10,000": (
            lambda: list(hmm.best_paths(*scores, k=10_000)),
            lambda: list(hmm_best_paths(*scores, k=10_000)),
        ),
        "first unrank(10**9)": (
            lambda: hmm.PathIndex(*scores).unrank(10**9),
            lambda: HMMPathIndex(*scores).unrank(10**9),
        ),
        "first unrank(10**30)": (
            lambda: hmm.PathIndex(*scores).unrank(10**30),
            lambda: HMMPathIndex(*scores).unrank(10**30),
        ),
        "a later unrank": (lambda: ours.unrank(10**20), lambda: theirs.unrank(10**20)),
    }
    for (name, (mine, other)), target in zip(jobs.items(), targets, strict=True):
        fast, slow = best_seconds(mine), best_seconds(other) if "later" in name else once(other)
        print(
            f"T={length}, K={states}, {name}: {fast * 1e3:.3g} ms, mixle {slow * 1e3:.4g} ms, "
            f"{slow / fast:.1f}x (target {target}x)"
        )
        yield slow / fast >= target


def large():
    opening = "from benchmarks.structure_paths import *; scores = random_scores(300, 52)\n"
    jobs = {
        "best 10,000": "list(hmm.best_paths(*scores, k=10_000))",
        "an index 40 bits deep": "index = hmm.PathIndex(*scores, budget_bits=40); "
        "index.unrank(index.total().value - 1)",
        "first unrank(10**30)": "hmm.PathIndex(*scores).unrank(10**30)",
    }
    for name, job in jobs.items():
        names = {"hmm": hmm, "scores": random_scores(300, 52)}
        seconds = best_seconds(lambda job=job, names=names: exec(job, names), 1)
        _, megabytes = in_new_process(opening + job)
        print(f"T=300, K=52, {name}: {seconds * 1e3:.0f} ms, process peak {megabytes:.0f} MB")
        yield megabytes <= MOST_MEGABYTES


if __name__ == "__main__":
    held = [*large(), *beside_mixle(50, 4, [2, 2, 2, 2]), *beside_mixle(200, 8, [100, 5, 5, 2])]
    sys.exit(not all(held))
