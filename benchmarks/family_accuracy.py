"""Alignment accuracy and CPU time beside MUSCLE 5 and MAFFT L-INS-i, all on one core.

python -m benchmarks.family_accuracy REFERENCE_FOLDER... [--no-peers]
"""

import argparse
import os
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.family_scores import peer_alignment, references, scores, ungapped
from phylolens.core import family

TARGET = 2


def ours(sequences, **options):
    start = time.process_time()
    return family.align(sequences, **options), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    aligners = {"phylolens": ours, "phylolens, annealing": lambda it: ours(it, decoder="annealing")}
    for aligner in aligners.values():
        aligner({"a": "MKVLE", "b": "MRVLE", "c": "MKILE"})  # loads the kernels
    for peer in () if arguments.no_peers else ("MUSCLE 5", "MAFFT L-INS-i"):
        aligners[peer] = lambda it, peer=peer: peer_alignment(peer, it)

    short = False
    for folder in arguments.folders:
        table = np.array(
            [
                [
                    (*scores(reference, found), seconds)
                    for found, seconds in (run(ungapped(reference)) for run in aligners.values())
                ]
                for reference in references(folder)
            ]
        )
        print(f"{folder.name}, {len(table)} families\n  {'':22}SP     TC     CPU s")
        for label, each in zip(aligners, table.swapaxes(0, 1), strict=True):
            sp, tc, _ = each.mean(axis=0)
            print(f"  {label:22}{sp:.3f}  {tc:.3f}  {each[:, 2].sum():.2f}")
        if not arguments.no_peers:
            gains, ratio = (
                (table[:, 0] - table[:, 2])[:, :2],
                table[:, 2, 2].sum() / table[:, 0, 2].sum(),
            )
            errors = gains.std(axis=0, ddof=1) / len(table) ** 0.5
            print(f"  over MUSCLE 5: {gains.mean(axis=0).round(3)} ± {errors.round(3)}", end="")
            print(f", {ratio:.1f}x as fast (target {TARGET}x)")
            short |= ratio < TARGET or gains.mean(axis=0).min() <= 0
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
