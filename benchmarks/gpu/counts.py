"""MixDom's expected counts for a batch, over all alignments and along fixed ones."""

from collections.abc import Iterator

import numpy as np

from phylolens.core import mixdom

from . import Case
from .mixdom import model_of, related_pairs


def cases(large: bool) -> Iterator[Case]:
    model = model_of(3, 2) if large else model_of(2, 2)
    lengths = [(300, 300)] * 2048 if large else [(9, 6), (3, 4), (0, 5), (2, 0), (0, 0)]
    pairs = related_pairs(lengths)
    width = max(map(max, lengths)) + 2
    rows = [(x.ljust(width, "-"), y.rjust(width, "-")) for x, y in pairs] * (32 if large else 2)

    def counted(data: list[tuple[str, str]], aligned: bool, device: str) -> list[np.ndarray]:
        times = np.resize(np.geomspace(0.2, 2, 32 if large else 3), len(data))
        total = mixdom.summed_counts(model, data, times, aligned=aligned, device=device)
        return list((total * (1 / len(data))).arrays.values())

    yield Case(
        f"MixDom expected counts for {len(pairs):,} pairs",
        lambda device: counted(pairs, False, device),
        sum(m * n for m, n in lengths),
        "cells",
    )
    yield Case(
        f"MixDom expected counts for {len(rows):,} alignments",
        lambda device: counted(rows, True, device),
        sum(len(x) for x, _ in rows),
        "columns",
    )
