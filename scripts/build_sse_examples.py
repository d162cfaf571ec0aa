"""Simulate the Diversification explorer's examples. Run it from the repository's root."""

import gzip
from pathlib import Path

from phylolens.core import sse
from phylolens.core.io.traits import format_traits
from phylolens.core.tree import format_newick
from phylolens.explorer.diversification.examples import EXAMPLES

FOLDER = Path("assets/phylolens/assets/examples/simulated")

FOLDER.mkdir(exist_ok=True)
for key, example in EXAMPLES.items():
    data = sse.simulate(example.model(), example.tips, root=example.root, seed=example.seed)
    tree = data.tree.with_lengths(data.tree.lengths.round(12))
    for ending, text in (("nwk", format_newick(tree)), ("csv", format_traits(data.traits))):
        (FOLDER / f"{key}.{ending}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
