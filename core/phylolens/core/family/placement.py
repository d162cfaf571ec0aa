"""An alignment and its tree, checked against each other. Every method on trees starts here."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..alphabet import Alphabet
from ..arrays import Floats
from ..compute.threads import Progress
from ..errors import InputError, notify, quoted
from ..io.sequences import checked_alignment
from ..mixdom import Model
from ..tree import Tree, name_key
from ..tree.joining import midpoint_rooted, neighbour_joining
from ..tree.pruning import UNKNOWN, Codes, Pruning
from .aligned import GAP_LETTER
from .lengths import fitted_lengths
from .sites import substitution_rate
from .times import aligned_times

MAX_SEQUENCES = 5_000
MAX_ALIGNMENT_CELLS = 100_000_000

# Substitutions per site from root to tip. A deeper tree is in other units, such as years.
_DEEPEST = 20.0
_DAMPED_FROM, _MOST_FOR_TWO_TREES = 1.0, 200
_SUPPORT = re.compile(r"[\d./eE+-]*")


@dataclass(frozen=True, eq=False, repr=False)
class Phylogeny:
    """Made by `phylogeny`. The tree is rooted, with all its lengths and a name for every node."""

    alphabet: Alphabet
    rows: Mapping[str, str]  # in the user's order; the tips have these names
    tree: Tree
    codes: Codes  # (nodes, columns); UNKNOWN for a gap, and at inner nodes

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @property
    def observed(self) -> NDArray[np.bool_]:
        """(nodes, columns): where a tip has a residue."""
        return self.codes != UNKNOWN

    @cached_property
    def pruning(self) -> Pruning:
        return Pruning(self.tree.parents, self.codes, self.alphabet.allowed)

    @cached_property
    def conservation(self) -> Floats:
        """(columns,): 1 less the residues' entropy over its maximum, times the share of rows."""
        letters, tips = len(self.alphabet.residues), self.codes[self.tree.tips]
        counts = np.array([(tips == code).sum(axis=0) for code in range(letters)])
        shares = counts / np.maximum(counts.sum(axis=0), 1)
        entropy = -(shares * np.log(shares + (counts == 0))).sum(axis=0)
        return (1 - entropy / np.log(letters)) * counts.sum(axis=0) / len(tips)

    def node(self, node: str | int) -> int:
        """A node's index, from its name or its index."""
        if isinstance(node, (int, np.integer)) and 0 <= node < len(self.tree):
            return int(node)
        if node not in self.tree.names:
            raise InputError(f"the tree has no node named {quoted(node)}")
        return self.tree.names.index(str(node))

    def __repr__(self) -> str:
        return f"<{len(self.rows)} sequences in {self.width} columns, with their tree>"


def phylogeny(
    model: Model,
    alignment: Mapping[str, str],
    tree: Tree | None = None,
    *,
    fit_lengths: bool = False,
    progress: Progress | None = None,
) -> Phylogeny:
    """Put an alignment on a tree: by default the neighbour-joining tree of its pairs' times.

    That tree's branches get their maximum-likelihood lengths. So do those of a given tree if
    `fit_lengths`, or if its own are missing or plainly in other units. An unrooted tree is rooted
    at its midpoint. Inner nodes keep their names, unless these are supports or repeats.
    """
    rows = checked_alignment(alignment)
    codes = dict(zip(rows, encode_rows(model, rows), strict=True))
    if tree is None:
        times = aligned_times(model, np.array(list(codes.values())), progress)
        candidates, fit_lengths = _joined(times, list(rows), substitution_rate(model)), True
    else:
        tree, unusable = _usable_lengths(model, with_row_names(tree, rows))
        if unusable and not fit_lengths:
            notify(f"{unusable}, so they were fitted to the alignment")
        if not tree.rooted:
            notify("the tree is unrooted, so it was rooted at its midpoint")
        candidates, fit_lengths = [tree], fit_lengths or bool(unusable)

    def placed(tree: Tree) -> Phylogeny:
        table = np.full((len(tree), len(next(iter(rows.values())))), UNKNOWN, np.int8)
        table[tree.tips] = [codes[name] for name in tree.tip_names]
        return Phylogeny(model.alphabet, rows, tree, table)

    tree = candidates[0]
    if fit_lengths and len(rows) > 1:
        fits = (fitted_lengths(model, it, placed(it).codes, progress) for it in candidates)
        tree, _ = max(fits, key=lambda fit: fit[1])
    return placed(with_node_names(tree if tree.rooted else midpoint_rooted(tree)))


def _joined(times: Floats, names: list[str], rate: float) -> list[Tree]:
    """Long times are noisy, so damping them often finds a likelier tree than they do themselves."""
    damped = _DAMPED_FROM / rate * np.log1p(times * rate / _DAMPED_FROM)
    tables = [damped, times] if len(names) <= _MOST_FOR_TWO_TREES else [damped]
    trees = [neighbour_joining(table, names) for table in tables]
    return list({(tree.names, tree.parents.tobytes()): tree for tree in trees}.values())


def encode_rows(model: Model, rows: Mapping[str, str]) -> Codes:
    """(rows, columns), with UNKNOWN for a gap."""
    width = len(next(iter(rows.values())))
    if len(rows) > MAX_SEQUENCES or len(rows) * width > MAX_ALIGNMENT_CELLS:
        raise InputError(
            f"an alignment of {len(rows):,} rows and {width:,} columns is past the limit of "
            f"{MAX_SEQUENCES:,} rows, or {MAX_ALIGNMENT_CELLS:,} rows × columns"
        )
    codes = np.full((len(rows), width), UNKNOWN, np.int8)
    for target, (name, row) in zip(codes, rows.items(), strict=True):
        filled = np.frombuffer(row.encode(), np.uint8) != GAP_LETTER
        target[filled] = model.encode(row.replace("-", ""), f"record {quoted(name)}")
    if not (codes != UNKNOWN).any():
        raise InputError("every record is empty")
    return codes


def node_rows(
    alphabet: Alphabet, tree: Tree, codes: np.ndarray, nodes: Iterable[int] | None = None
) -> dict[str, str]:
    """Rows of (nodes, columns) codes as text. By default they are the inner nodes', root first."""
    letters = np.frombuffer(f"{alphabet.residues}-".encode(), np.uint8)  # UNKNOWN picks the gap
    nodes = np.flatnonzero(tree.child_counts)[::-1] if nodes is None else nodes
    return {tree.names[node]: letters[codes[node]].tobytes().decode() for node in nodes}


def with_node_names(tree: Tree) -> Tree:
    """Name the inner nodes that need it: `root`, then `node1`, `node2` and so on from the top."""
    names, uses = list(tree.names), Counter(map(name_key, tree.names))
    fresh = (f"node{number}" for number in range(1, 2 * len(tree)) if f"node{number}" not in uses)
    for node in np.flatnonzero(tree.child_counts)[::-1]:
        if uses[name_key(names[node])] > 1 or _SUPPORT.fullmatch(names[node]):
            names[node] = "root" if node == tree.root and "root" not in uses else next(fresh)
    return replace(tree, names=tuple(names))


def _loose_key(name: str) -> str:
    """Tree programs write an underscore for symbols such as | and /."""
    return re.sub(r"[\W_]", "_", name.strip()).casefold()


def with_row_names(tree: Tree, rows: Mapping[str, str]) -> Tree:
    """The tree with its tips spelled as the rows are."""
    if not isinstance(tree, Tree):
        raise InputError("the tree must be a Tree, such as io.read_tree gives")
    names, free, lost = list(tree.names), dict.fromkeys(rows), tree.tips.tolist()
    # A FASTA name ends at its first space, where a tree may keep the whole title.
    for key in (name_key, _loose_key, lambda name: _loose_key("".join(name.split()[:1]))):
        uses = Counter(map(key, free)) + Counter(key(names[tip]) for tip in lost)
        spelling, waiting, lost = {key(name): name for name in free}, lost, []
        for tip in waiting:
            if uses[key(names[tip])] == 2 and key(names[tip]) in spelling:
                names[tip] = spelling[key(names[tip])]
                del free[names[tip]]
            else:
                lost.append(tip)
    faults = [
        f"{_listed(found)} in the {here} but not in the {there}"
        for found, here, there in (
            (list(free), "alignment", "tree"),
            ([names[tip] for tip in lost], "tree", "alignment"),
        )
        if found
    ]
    if faults:
        raise InputError(f"the names differ: {'; '.join(faults)}")
    return replace(tree, names=tuple(names))


def _listed(names: Iterable[str]) -> str:
    first, *rest = (quoted(name, 40) for name in names)
    more = f" and {len(rest) - 2} more" if len(rest) > 2 else ""
    return f"{', '.join([first, *rest[:2]])}{more} {'are' if rest else 'is'}"


def _usable_lengths(model: Model, tree: Tree) -> tuple[Tree, str]:
    """The tree with lengths to start from, and why they need a fit if they do."""
    lengths, rate = tree.lengths[:-1], substitution_rate(model)
    if (lengths < 0).any():
        notify("the tree's negative branch lengths were taken as 0")
        tree = tree.with_lengths(np.maximum(tree.lengths, 0))
    if np.isnan(lengths).any() or (len(lengths) and not (lengths > 0).any()):
        guesses = np.append(np.full(len(lengths), 0.1 / rate), np.nan)
        return tree.with_lengths(guesses), "the tree lacks branch lengths"
    if (depth := tree.depths.max() * rate) > _DEEPEST:
        reason = f"the tree's branch lengths reach {depth:.3g}, too far for substitutions per site"
        return tree.with_lengths(tree.lengths / depth), reason
    return tree, ""
