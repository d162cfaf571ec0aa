"""Held-out likelihood: python -m benchmarks.training_held_out RIVAL_MODEL FAMILIES..."""

import sys
from pathlib import Path

from phylolens.core import mixdom, training


def main(rival, *files):
    print("nats per residue, each pair at its best time")
    for file in files:
        corpus = training.read_corpus(file, seed=1)
        for alignments in ("summed", "fixed"):
            ours, theirs = (
                training.score(corpus, mixdom.load(name), alignments) for name in ("protein", rival)
            )
            print(
                f"{Path(file).name}, {len(corpus):,} pairs, alignments {alignments}: "
                f"{ours:.4f} against {theirs:.4f} for {Path(rival).stem}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
