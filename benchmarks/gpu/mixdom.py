"""MixDom Forward over a grid and over a batch, and posteriors for a batch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from phylolens.core import ctmc, mixdom
from phylolens.core.alphabet import PROTEIN

from . import Case


def model_of(domains: int, types: int) -> mixdom.Model:
    random, (exchangeabilities, equilibrium) = np.random.default_rng(0), ctmc.lg()
    deletion = random.uniform(0.02, 0.2, domains)
    return mixdom.Model(
        PROTEIN,
        0.015,
        0.02,
        random.dirichlet(np.full(domains, 5)),
        0.93 * deletion,
        deletion,
        random.dirichlet(np.full(types, 5), domains),
        0.7 * random.dirichlet(np.ones(types), (domains, types)),
        random.dirichlet(np.ones(2), (domains, types)),
        np.array([equilibrium, random.dirichlet(50 * equilibrium + 1)]),
        np.array([0.5 * exchangeabilities, 2 * exchangeabilities]),
    )


def related_pairs(lengths: list[tuple[int, int]]) -> list[tuple[str, str]]:
    random, pairs = np.random.default_rng(1), []
    for m, n in lengths:
        x = random.integers(20, size=max(m, n))
        y = np.where(random.random(len(x)) < 0.5, x, random.permutation(x))
        pairs.append((PROTEIN.decode(x[:m]), PROTEIN.decode(y[len(y) - n :])))
    return pairs


def posteriors(results: list[mixdom.AlignedPair]) -> list[Any]:
    names = [
        f"{kind}_posterior_{axis}" for kind in ("fragment", "gap", "unmatched") for axis in "xy"
    ]
    return [
        [getattr(it, name) for name in ("log_likelihood", "match_posterior", *names)]
        for it in results
    ]


def cases(large: bool) -> Iterator[Case]:
    model = model_of(3, 2)
    lengths = [(300, 300)] * 128 if large else [(9, 6), (3, 4), (4, 3), (0, 5), (7, 0), (0, 0)]
    pairs, points = related_pairs(lengths), 64 if large else 2
    if large:  # one set of sequences against another
        pairs, lengths = [(x, y) for x, _ in pairs for _, y in pairs], lengths * len(lengths)
    times, cells = np.linspace(0.2, 2, len(pairs)), sum(m * n for m, n in lengths)

    yield Case(
        f"MixDom surface of {points} × {points} points",
        lambda device: mixdom.surface(model, *pairs[0], 1.0, points=points, device=device).values,
        points**2 * np.prod(lengths[0]),
        "cells",
        0.060,
    )
    yield Case(
        f"MixDom Forward for {len(pairs):,} pairs",
        lambda device: mixdom.log_likelihoods(model, pairs, times, device=device),
        cells,
        "cells",
        cells / 10e9,
    )
    few = slice(2048)
    yield Case(
        f"MixDom posteriors and alignments for {len(pairs[few]):,} pairs",
        lambda device: posteriors(mixdom.align_pairs(model, pairs[few], times[few], device=device)),
        sum(m * n for m, n in lengths[few]),
        "cells",
    )
