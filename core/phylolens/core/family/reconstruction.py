"""Ancestral sequences. Each method of reconstruction is one entry of `METHODS`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Integers
from ..compute.threads import Progress
from ..errors import InputError, notify, quoted
from ..mixdom import Model
from ..tree import Tree
from ..tree.pruning import UNKNOWN, Codes
from . import histories
from .histories.ancestor_search import searched_ancestors
from .histories.product_of_trees import check_product_size
from .histories.tracks import MAX_RUN_CELLS
from .phylo_hmm import Domains, PhyloHMM
from .placement import Phylogeny, node_rows, phylogeny
from .presence import Presence
from .sites import class_chain

_NEGLIGIBLE_CLASS = 1e-12
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Ancestors:
    """A reconstruction. Nodes are given by name, or by their index in `family.tree`."""

    model: Model
    family: Phylogeny
    domains: Domains
    # (nodes, columns): the chance that the node has the column. Over a half, it is taken to.
    presence: NDArray[np.float32] = field(repr=False)
    # From the methods that sum over histories: a lower bound on the alignment's log-likelihood.
    bound: float = field(default=math.nan, kw_only=True)

    @property
    def tree(self) -> Tree:
        return self.family.tree

    @cached_property
    def present(self) -> Presence:
        return self.presence > 0.5

    @cached_property
    def rows(self) -> dict[str, str]:
        """Each inner node's likeliest sequence, aligned with the tips. The root comes first."""
        return node_rows(self.model.alphabet, self.tree, self._likeliest[0])

    @property
    def certainty(self) -> NDArray[np.float32]:
        """(nodes, columns): the posterior of each residue in `rows`, and NaN elsewhere."""
        return self._likeliest[1]

    def residue_posterior(self, node: str | int) -> Floats:
        """(columns, residues), given that the node has the column. Elsewhere the rows are 0."""
        index, wanted = self.family.node(node), np.zeros_like(self.present)
        wanted[index] = self.presence[index] > 0
        posterior = np.zeros((self.family.width, len(self.model.alphabet.residues)))
        posterior[wanted[index]] = self.residue_posteriors(wanted)
        return posterior

    def joint_posterior(self, node: int) -> Floats:
        """(columns, residues): the chance that the node has the column, with that residue."""
        return self.residue_posterior(node) * self.presence[node, :, None]

    def row(self, node: int, posterior: Floats) -> str:
        """One of `rows`, at no further cost to a caller who has the node's `residue_posterior`."""
        letters = np.array(list(self.model.alphabet.residues))[posterior.argmax(axis=1)]
        return "".join(np.where(self.present[node], letters, "-"))

    def residue_posteriors(self, wanted: Presence) -> Floats:
        """One row for each (node, column) that is wanted, in the order of `np.nonzero`."""
        slots = np.full(wanted.shape, -1, np.int32)
        slots[wanted] = np.arange(wanted.sum())
        out = np.zeros((wanted.sum(), len(self.model.alphabet.residues)))
        shares = self.domains.class_posterior * wanted.any(axis=0, keepdims=True).T
        shares[shares < _NEGLIGIBLE_CLASS] = 0
        for site_class in np.flatnonzero(shares.any(axis=0)).tolist():
            chain = class_chain(self.model, site_class, self.tree.lengths)
            self.family.pruning.add_posteriors(chain, shares[:, site_class], slots, out)
        return out

    @cached_property
    def _likeliest(self) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        inner = self.present & (self.tree.child_counts > 0)[:, None]
        codes, certainty = np.full(inner.shape, -1, np.int8), np.full(inner.shape, np.nan, "f4")
        parts = inner.sum(axis=0).cumsum() // _CELLS_AT_ONCE
        for part in np.unique(parts):
            wanted = inner & (parts == part)
            posteriors = self.residue_posteriors(wanted)
            chosen = codes[wanted] = self._choose(wanted, posteriors)
            certainty[wanted] = posteriors[np.arange(len(chosen)), chosen]
        return codes, certainty

    def _choose(self, wanted: Presence, posteriors: Floats) -> Integers:
        return posteriors.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class _WithPosteriors(Ancestors):
    posterior: Floats = field(repr=False)

    def residue_posteriors(self, wanted: Presence) -> Floats:
        return self.posterior[wanted]


@dataclass(frozen=True, eq=False)
class _WithResidues(Ancestors):
    """The rows are a method's own choice. Their certainty is still the phylo-HMM's posterior."""

    chosen: Codes = field(repr=False)

    def row(self, node: int, posterior: Floats) -> str:
        return self.rows.get(self.tree.names[node]) or super().row(node, posterior)

    def _choose(self, wanted: Presence, posteriors: Floats) -> Integers:
        chosen = self.chosen[wanted]
        return np.where(chosen == UNKNOWN, posteriors.argmax(axis=1), chosen)


Reconstruct = Callable[[Model, Progress | None], Ancestors]


class Method(NamedTuple):
    """`prepare` does what a family needs once. What it returns is called for each model."""

    label: str
    prepare: Callable[[Phylogeny], Reconstruct]
    realigns: bool = False


def _by_phylo_hmm(family: Phylogeny) -> Reconstruct:
    machine = PhyloHMM(family)
    presence = machine.presence.astype(np.float32)
    return lambda model, progress: Ancestors(model, family, machine(model, progress), presence)


def _by_histories(infer: Callable[..., Any], family: Phylogeny) -> Reconstruct:
    prepared = histories.Histories(family)

    def reconstruct(model: Model, progress: Progress | None) -> Ancestors:
        found, machine = infer(model, prepared, progress=progress), prepared.phylo_hmm
        tuples, classes = found.fragment_posterior, machine.emitted(model, None)[1]
        sites = prepared.spread(np.einsum("jnf,jnfc->jc", tuples[prepared.used], classes))
        domains = replace(
            prepared.first_domains(model), fragment_posterior=tuples, class_posterior=sites
        )
        bound = found.elbo if isinstance(found, histories.Bound) else found.log_likelihood
        return Ancestors(model, family, domains, found.presence, bound=bound)

    return reconstruct


def _by_product_of_trees(family: Phylogeny) -> Reconstruct:
    check_product_size(family)
    variational = _by_histories(histories.variational, family)

    def reconstruct(model: Model, progress: Progress | None) -> Ancestors:
        found = variational(model, progress)
        present = found.present
        posterior = histories.product_of_trees(model, family, present, progress=progress).posterior
        return _WithPosteriors(model, family, found.domains, found.presence * present, posterior)

    return reconstruct


def _by_progression(viterbi: bool, given: Phylogeny) -> Reconstruct:
    def reconstruct(model: Model, progress: Progress | None) -> Ancestors:
        # Each merge saw only its own clade, so the whole tree has the last word on the ancestors.
        family, _ = histories.progressive(model, given, viterbi=viterbi, progress=progress)
        return reconstructor(family)(model, progress)

    return reconstruct


def _by_search(given: Phylogeny) -> Reconstruct:
    def reconstruct(model: Model, progress: Progress | None) -> Ancestors:
        family, present, codes = searched_ancestors(model, given, progress)
        domains = PhyloHMM(family, present)(model)
        return _WithResidues(model, family, domains, present.astype("f4"), codes)

    return reconstruct


METHODS = {
    "composite": Method("Composite machine", partial(_by_histories, histories.composite)),
    "variational": Method("Variational", partial(_by_histories, histories.variational)),
    "phylo-hmm": Method("Phylo-HMM", _by_phylo_hmm),
    "product-of-trees": Method("Product of trees", _by_product_of_trees),
    "progressive": Method("Progressive, sampled", partial(_by_progression, False), True),
    "viterbi": Method("Progressive, Viterbi", partial(_by_progression, True), True),
    "ancestor-search": Method("Ancestor search", _by_search, True),
}
DEFAULT_METHOD, QUICKEST_METHOD = "composite", "phylo-hmm"

# In nodes × columns: where a default gives way to a quicker method.
_MOST_FOR_BEAMS, _MOST_FOR_BOUNDS = 1_000_000, MAX_RUN_CELLS


def suited_method(family: Phylogeny, *, realign: bool = False) -> str:
    """The most accurate method that takes only seconds. It may align afresh if `realign`."""
    if family.codes.size <= _MOST_FOR_BEAMS:
        return "progressive" if realign else DEFAULT_METHOD
    method = "variational" if family.codes.size <= _MOST_FOR_BOUNDS else QUICKEST_METHOD
    notify(f"the family is so large that its ancestors are by the method {method}")
    return method


def reconstructor(family: Phylogeny, method: str | None = None) -> Reconstruct:
    method = suited_method(family) if method is None else method
    if method not in METHODS:
        raise InputError(f"the methods are {', '.join(METHODS)}, not {quoted(method)}")
    return METHODS[method].prepare(family)


def ancestors(
    model: Model,
    alignment: Mapping[str, str],
    tree: Tree | None = None,
    *,
    method: str | None = None,
    fit_lengths: bool = False,
    progress: Progress | None = None,
) -> Ancestors:
    """Reconstruct every inner node, by one of `METHODS`. See `phylogeny` about the tree."""
    family = phylogeny(model, alignment, tree, fit_lengths=fit_lengths, progress=progress)
    return reconstructor(family, method)(model, progress)
