"""The substitution side of a model: its site classes, on pairs and on trees."""

from functools import partial

import numpy as np

from .. import ctmc
from ..arrays import Floats
from ..compute.threads import Progress, parallel_map
from ..mixdom import Model
from ..tree.pruning import Chain, Pruning

# Two different residues at the ends of a branch of length 0 would be impossible.
SHORTEST_BRANCH = 1e-8


def class_frequencies(model: Model) -> Floats:
    """(C,): the share of residues that lie in each site class."""
    visits = np.linalg.inv(np.eye(model.shape[1]) - model.extension)
    fragments = model.domain_weights * model.domain_lengths / model.fragment_lengths
    fragments = fragments if fragments.any() else model.domain_weights
    sites = np.einsum("n,nf,nfg->ng", fragments, model.fragment_weights, visits)
    return np.einsum("ng,ngc->c", sites / sites.sum(), model.class_weights)


def substitution_rate(model: Model) -> float:
    """Substitutions per site in a unit of the model's time. A frozen model counts as 1."""
    rates = ctmc.mean_rate(model.exchangeabilities, model.equilibria)
    return float(class_frequencies(model) @ rates) or 1.0


def class_chain(model: Model, site_class: int, lengths: Floats) -> Chain:
    """A site class along branches of these lengths."""
    equilibrium = model.equilibria[site_class]
    unchanged, basis, rates = (part[site_class] for part in model.spectrum)
    size = len(equilibrium)
    # `Spectrum.joint` over π, arranged as one product for all the branches.
    given = np.where(equilibrium > 0, equilibrium, 1)[:, None]
    terms = (basis[:, :size, None] * basis[:, None, :size] / given).reshape(size, -1)
    changes = np.expm1(np.fmax(lengths, SHORTEST_BRANCH)[:, None] * rates)
    steps = (changes @ terms).reshape(-1, size, size)
    steps += unchanged[:size, :size] / given
    return Chain(equilibrium, np.maximum(steps, 0, out=steps))


def class_log_likelihoods(
    model: Model, pruning: Pruning, lengths: Floats, progress: Progress | None = None
) -> Floats:
    """(columns, C): each column's log-likelihood in each site class."""
    chain = partial(class_chain, model, lengths=lengths)
    classes = range(model.shape[2])
    found = parallel_map(lambda each: pruning.log_likelihoods(chain(each)), classes, progress)
    return np.column_stack(found)


def mixed(weights: Floats, log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood of a mixture over the last axis, and its components' posteriors."""
    with np.errstate(divide="ignore"):
        joint = np.log(weights) + log_likelihoods
        peak = np.nan_to_num(joint.max(axis=-1, keepdims=True), neginf=0)
        shares = np.exp(joint - peak)
        total = shares.sum(axis=-1, keepdims=True)
        return (np.log(total) + peak)[..., 0], shares / np.maximum(total, 1)
