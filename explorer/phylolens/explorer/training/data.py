"""What the explorer trains on: a bundled example, a user's families, or pairs from a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from phylolens.core import InputError, ctmc, io, mixdom, training
from phylolens.core.alphabet import PROTEIN
from phylolens.core.io.files import asset
from phylolens.core.tree import Tree

from ..examples import check_example

EXAMPLES = {
    "simulated": "Simulated cores and loops",
    "cyclins": "95 cyclin boxes, unaligned",
    "globin-family": "28 globins, unaligned",
    "opuntia-aligned": "Cactus introns (DNA), aligned",
}
MOST_LETTERS = 200_000_000  # an explorer keeps its families in memory
TIME_SPREAD = 0.5, 1.0, 2.0  # simulated pairs take these multiples of their time in turn


@dataclass(frozen=True, eq=False)
class Data:
    """Either `families`, or the `truth` from which pairs are simulated."""

    name: str
    families: tuple[io.Family, ...] = ()
    truth: mixdom.Model | None = None
    example: str | None = None
    tree: Tree | None = None  # of a family from the Family explorer, for its way back

    def drawn(self, pairs: int, time: float, seed: int) -> Iterator[io.Family]:
        if self.truth is None:
            return iter(self.families)
        if pairs * 2 * self.truth.mean_length > MOST_LETTERS:
            raise InputError(f"these pairs would be past the limit of {MOST_LETTERS:,} residues")
        return training.simulate_pairs(self.truth, pairs, np.multiply(time, TIME_SPREAD), seed)


def example_data(key: str) -> Data:
    check_example(key, EXAMPLES)
    if key == "simulated":
        return Data(key, truth=cores_and_loops(), example=key)
    return replace(own_data(key, io.read_families(asset(f"examples/{key}.fasta"))), example=key)


def own_data(name: str, families: Iterable[io.Family]) -> Data:
    kept, letters = [], 0

    def keeping() -> Iterator[io.Family]:
        nonlocal letters
        for family in families:
            yield family  # the corpus checks it
            kept.append(family)
            letters += sum(map(len, family.rows.values()))
            if letters > MOST_LETTERS:
                raise InputError(
                    f"{name} is past an explorer's limit of {MOST_LETTERS:,} letters; "
                    "`phylolens train` takes a corpus of any size"
                )

    training.Corpus(keeping(), distant=0)
    return Data(name, tuple(kept))


def cores_and_loops() -> mixdom.Model:
    """Made up: calm oily cores, livelier charged surfaces, and short, busy loops."""
    exchange, usual = ctmc.lg()
    tastes = np.array(
        [
            [1 + 12 * (it in liked) for it in PROTEIN.residues]
            for liked in ("FILMV", "DEKQR", "GNPS")
        ]
    )
    equilibria = tastes * usual / (tastes * usual).sum(axis=1, keepdims=True)
    speeds = np.array([0.35, 1.0, 2.2]) / ctmc.mean_rate(exchange, equilibria)
    return mixdom.Model(
        PROTEIN,
        domain_insertion_rate=0.035,
        domain_deletion_rate=0.04,
        domain_weights=np.array([0.4, 0.3, 0.3]),
        insertion_rates=np.array([0.0135, 0.06, 0.24]),
        deletion_rates=np.array([0.015, 0.07, 0.3]),
        fragment_weights=np.ones((3, 1)),
        extension=np.array([0.6, 0.55, 0.5]).reshape(3, 1, 1),
        class_weights=(0.02 + 0.94 * np.eye(3))[:, None],
        equilibria=equilibria,
        exchangeabilities=np.multiply.outer(speeds, exchange),
    )
