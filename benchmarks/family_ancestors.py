"""Ancestral residues beside IQ-TREE's, on simulated families with their true alignments.

Both programs fit branch lengths to the true topology, or find a tree of their own. They are
scored where the true ancestor has a residue, at the inner nodes that both trees have.
python -m benchmarks.family_ancestors
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.family_scores import run_peer, simulated
from phylolens.core import family, io, mixdom
from phylolens.core.ctmc import lg
from phylolens.core.tree import format_newick, parse_newick

COMMAND = "iqtree2 -s in.fa -st AA -m LG+G4 -asr -keep-ident -nt 1 -seed 1 -quiet "


def junctions(tree):
    """Each inner node by the three sets of tips that it separates, wherever the root may be."""
    below, found = [], {}
    for node, children in enumerate(tree.children):
        parts = [below[child] for child in children]
        below.append(frozenset().union(*parts) or frozenset([tree.names[node]]))
        parts = set(filter(None, [*parts, frozenset(tree.tip_names) - below[-1]]))
        if len(parts) == 3:
            found[frozenset(parts)] = tree.names[node]
    return found


def ours(model, rows, tree):
    start = time.process_time()
    found = family.ancestors(model, rows, tree, method="phylo-hmm", fit_lengths=True)
    best = found.residue_posteriors(np.ones_like(found.present)).argmax(axis=1)
    letters = np.array(list(model.alphabet.residues))[best].reshape(found.present.shape)
    seconds, named = time.process_time() - start, dict(zip(found.tree.names, letters, strict=True))
    return {key: named[name] for key, name in junctions(found.tree).items()}, seconds


def iqtree(rows, tree):
    files = {"in.fa": io.format_alignment(rows)}
    if tree:
        bare = replace(tree, names=[name * (name in rows) for name in tree.names])
        files["in.nwk"] = format_newick(bare)
    command = COMMAND + ("-te in.nwk" if tree else "-fast")
    (states, newick), seconds = run_peer(command, files, ["in.fa.state", "in.fa.treefile"])
    named = defaultdict(list)
    for name, _, _, *shares in (it.split() for it in states.splitlines() if it.startswith("Node")):
        if name != "Node":
            named[name].append("ARNDCQEGHILKMFPSTWYV"[np.array(shares, float).argmax()])
    return {
        key: np.array(named[it]) for key, it in junctions(parse_newick(newick)).items()
    }, seconds


def with_gamma_lg(model):
    """The same indels with IQ-TREE's own substitution model: LG, and four rates of shape 1."""
    exchangeabilities, equilibrium = lg()
    rates = np.array([0.137, 0.477, 1.0, 2.386])
    return replace(
        model,
        class_weights=np.full((*model.shape[:2], 4), 0.25),
        equilibria=np.tile(equilibrium, (4, 1)),
        exchangeabilities=rates[:, None, None] * exchangeabilities,
    )


def main():
    protein, short = mixdom.load("protein"), False
    lg_gamma = with_gamma_lg(protein)
    family.ancestors(protein, {"a": "MKVLE", "b": "MRVLE", "c": "MKILE"}).residue_posterior("root")
    print("simulated under  our model  topology  phylolens  IQ-TREE   CPU s: ours, theirs")
    for label, source in (("protein", protein), ("LG+G4", lg_gamma)):
        families = list(simulated(source, 12, 5, (8, 20), (0.3, 1.0), (150, 300)))
        models = {"protein": protein, label: source}
        for known in (True, False):
            totals = np.zeros((len(models), 5))
            for truth in families:
                tree = truth.tree if known else None
                theirs, their_seconds = iqtree(truth.alignment, tree)
                for total, model in zip(totals, models.values(), strict=True):
                    found, seconds = ours(model, truth.alignment, tree)
                    total[3:] += seconds, their_seconds
                    for key, name in junctions(truth.tree).items():
                        wanted = np.array(list(truth.ancestors[name]))
                        if key in found and key in theirs:
                            total[:3] += [
                                it.sum()
                                for it in (
                                    found[key] == wanted,
                                    theirs[key] == wanted,
                                    wanted != "-",
                                )
                            ]
            for name, (right, their_right, count, *seconds) in zip(models, totals, strict=True):
                scores = f"{right / count:<11.4f}{their_right / count:<10.4f}"
                setting = f"{label:17}{name:11}{'true' if known else 'own':10}"
                print(setting, scores, np.round(seconds, 1), sep="")
                short |= label == "protein" and right < their_right
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
