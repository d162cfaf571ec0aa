"""One alignment of all nodes, from each node's alignment with its parent."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...arrays import Integers
from ...pairwise import GAP
from ...tree.pruning import UNKNOWN, Codes
from ..aligned import GAP_LETTER
from ..placement import Phylogeny
from ..presence import Presence


def tip_sequences(family: Phylogeny) -> dict[str, Integers]:
    tips, codes = family.tree.tips, family.codes
    return {
        family.tree.names[tip]: codes[tip][codes[tip] != UNKNOWN].astype(np.int64) for tip in tips
    }


def stitched(
    family: Phylogeny,
    inherited: Mapping[int, Integers],
    codes: Mapping[int, Integers] | None = None,
) -> tuple[Phylogeny, Presence, Codes]:
    """The family with new columns, which nodes have them, and the inner nodes' `codes` in them.

    The mappings are by the nodes of `family.tree.resolved()`. For each of a node's residues,
    `inherited` has its place in the parent, or GAP.
    """
    tree, binary = family.tree, family.tree.resolved()
    following = [0]  # a ring of columns, in which 0 marks the ends
    columns: dict[int, Integers] = {}
    for node in reversed(range(len(binary))):
        above = columns.get(int(binary.parents[node]), np.empty(0, np.int64))
        own = columns[node] = np.append(above, 0)[inherited[node]]
        for place in np.flatnonzero(inherited[node] == GAP).tolist():
            before = int(own[place - 1]) if place else 0
            own[place] = len(following)
            following.append(following[before])
            following[before] = int(own[place])
    ranks, column = np.zeros(len(following), np.int64), 0
    for rank in range(len(following) - 1):
        column = following[column]
        ranks[column] = rank

    present = np.zeros((len(tree), len(following) - 1), bool)
    residues = np.full(present.shape, UNKNOWN, np.int8)
    numbers = {name: node for node, name in enumerate(tree.names)}
    homes, sequences = [0] * len(binary), tip_sequences(family)
    for node in reversed(range(len(binary))):
        name, own = binary.names[node], ranks[columns[node]]
        homes[node] = numbers[name] if name else homes[binary.parents[node]]
        present[homes[node], own] = True  # the nodes that resolve a polytomy are all one
        if name in sequences:
            residues[homes[node], own] = sequences[name]
        elif name and codes:
            residues[homes[node], own] = codes[node]
    for node in np.flatnonzero(tree.child_counts == 1).tolist():
        present[node] = present[tree.children[node][0]]

    rows = {}
    for name, row in family.rows.items():
        letters = np.full(present.shape[1], GAP_LETTER, np.uint8)
        letters[present[numbers[name]]] = np.frombuffer(row.replace("-", "").encode(), np.uint8)
        rows[name] = letters.tobytes().decode()
    at_tips = np.where(tree.child_counts[:, None] == 0, residues, UNKNOWN).astype(np.int8)
    return replace(family, rows=rows, codes=at_tips), present, residues
