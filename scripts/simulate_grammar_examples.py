"""Write the simulated example pairs: the first draws that show what their grammars can do."""

from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path

from phylolens.core import grammar, io

EXAMPLES = Path(__file__).parents[1] / "assets/phylolens/assets/examples"


def has_spliced_gene(regions: Counter[str], parse: grammar.Parse) -> bool:
    return regions["gene"] >= 48 and regions["rna_stem"] >= 14 and regions["intron_ends"] == 4


def has_deep_domains(regions: Counter[str], parse: grammar.Parse) -> bool:
    long = [it for it in parse.nests if it.stop - it.start >= 10]
    nested = any(a.start + 5 < b.start and b.stop + 5 < a.stop for a in long for b in long)
    return nested and min(regions[it] for it in ("chain", "core", "insert")) >= 18


def write(
    name: str, recipe: str, time: float, wanted: Callable[[Counter[str], grammar.Parse], bool]
) -> None:
    model = grammar.load(recipe)
    pair = model.evolve(time)
    for seed in count():
        for parse in grammar.simulate(pair, 50, lengths=(85, 115), seed=seed):
            shared = [
                it
                for it, both in zip(parse.sites, parse.alignment.columns >= 0, strict=True)
                if all(both)
            ]
            if wanted(Counter(map(model.regions.__getitem__, shared)), parse):
                note = f"simulated under {recipe} at time {time}"
                text = f">ancestor {note}\n{parse.x}\n>descendant {note}\n{parse.y}\n"
                io.write_whole(EXAMPLES / f"{name}.fasta", text)
                return


if __name__ == "__main__":
    write("simulated-genome", "genome", 0.4, has_spliced_gene)
    write("simulated-domains", "l-tkf", 0.8, has_deep_domains)
