"""A model's parameters in groups, which can be frozen or tied, and their free coordinates."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, softmax, xlogy

from ..arrays import Floats, divided
from ..mixdom import Counts, Model
from ..mixdom.indel_rates import MOST_RATIO, RATE_RANGE

Groups = dict[str, Floats]

RATES = ("domain_indels", "indels")  # rows of λ and μ
SHARES = ("domain_weights", "fragment_weights", "extension", "class_weights", "equilibria")
GROUPS = (*RATES, *SHARES, "exchangeabilities")
# The axes along which a tied group is the same. Tied exchangeabilities keep a speed each.
TIED_AXES = {
    "indels": (0,),
    "fragment_weights": (0,),
    "extension": (0,),
    "class_weights": (0, 1),
    "equilibria": (0,),
    "exchangeabilities": (0,),
}

_LEAST_TERMINATION = 1e-9


def values_of(model: Model) -> Groups:
    """`extension` gains a last column, the chance that the fragment ends."""
    rates = model.indels.rates
    values = {name: getattr(model, name) for name in GROUPS[len(RATES) :]}
    values["extension"] = np.dstack([model.extension, model.termination])
    return {"domain_indels": rates[:1], "indels": rates[1:], **values}


def with_groups(model: Model, values: Mapping[str, Floats]) -> Model:
    fields: dict = {name: value for name, value in values.items() if name not in RATES}
    if "domain_indels" in values:
        fields["domain_insertion_rate"], fields["domain_deletion_rate"] = values["domain_indels"][0]
    if "indels" in values:
        fields["insertion_rates"], fields["deletion_rates"] = values["indels"].T
    if "extension" in values:
        going = values["extension"][..., :-1]
        total = going.sum(axis=2, keepdims=True)
        fields["extension"] = going / np.maximum(total / (1 - _LEAST_TERMINATION), 1)
    return replace(model, **fields)


def pooled(array: Floats, name: str, tied: Collection[str]) -> Floats:
    """For a tied group, the mean of its members in place of each."""
    if name not in tied:
        return array
    return np.broadcast_to(array.mean(axis=TIED_AXES[name], keepdims=True), array.shape)


def with_ties(model: Model, tied: Collection[str]) -> Model:
    values = {name: value for name, value in values_of(model).items() if name in tied}
    found = {name: pooled(value, name, tied) for name, value in values.items()}
    if "exchangeabilities" in tied:
        pattern = found["exchangeabilities"]
        found["exchangeabilities"] = divided(pattern, pattern[0].sum()) * speeds(
            model.exchangeabilities
        )
    return with_groups(model, found)


def speeds(exchangeabilities: Floats) -> Floats:
    return exchangeabilities.sum(axis=(1, 2), keepdims=True)


def rescaled(model: Model, factor: float) -> Model:
    """The same process with every rate multiplied."""
    values = values_of(model)
    return with_groups(
        model, {name: values[name] * factor for name in (*RATES, "exchangeabilities")}
    )


def coordinates_of(model: Model, names: Collection[str]) -> Groups:
    """Logs, and for rates logit(λ/μ) and log μ. A zero is minus infinity, and stays there."""
    values, found = values_of(model), {}
    for name in names:
        with np.errstate(divide="ignore"):
            found[name] = np.log(values[name])
        if name in RATES:
            found[name][:, 0] = logit(values[name][:, 0] / values[name][:, 1])
    return found


def at_coordinates(model: Model, coordinates: Mapping[str, Floats]) -> Model:
    values = {}
    for name, place in coordinates.items():
        if name in SHARES:
            values[name] = softmax(place, axis=-1)
        elif name in RATES:
            deletion = np.exp(np.clip(place[:, 1], *np.log(RATE_RANGE)))
            ratio = np.minimum(expit(place[:, 0]), MOST_RATIO)
            values[name] = np.column_stack([ratio * deletion, deletion])
        else:
            values[name] = np.exp(np.minimum(place, np.log(RATE_RANGE[1])))
    return with_groups(model, values)


def uses_of(counts: Counts) -> Groups:
    """How often each group's entries were used. For rates, the rows are B, D, S, L, M and T."""
    jumps = counts.class_jumps
    return {
        "domain_indels": counts.bdi[:1],
        "indels": counts.bdi[1:],
        "domain_weights": counts.domain_weights,
        "fragment_weights": counts.fragment_weights,
        "extension": np.dstack([counts.extension, counts.termination]),
        "class_weights": counts.class_weights,
        "equilibria": counts.class_composition + jumps.sum(axis=1),
        "exchangeabilities": jumps + jumps.swapaxes(1, 2),
    }


def exposure(counts: Counts, equilibria: Floats) -> Floats:
    """(C, residues, residues): the swaps that would be expected at an exchangeability of 1."""
    one_way = counts.class_dwell[:, :, None] * equilibria[:, None, :]
    return one_way + one_way.swapaxes(1, 2)


def arrivals(counts: Counts, exchangeabilities: Floats) -> Floats:
    """(C, residues): the jumps to each residue that would be expected at a frequency of 1."""
    return np.einsum("cb,cba->ca", counts.class_dwell, exchangeabilities)


def complete_log_likelihood(model: Model, counts: Counts) -> float:
    """The log-likelihood of a history with these counts, up to a constant."""
    values, uses = values_of(model), uses_of(counts)
    total = sum(xlogy(uses[name], values[name]).sum() for name in SHARES)
    exchange = model.exchangeabilities
    waiting = exchange * exposure(counts, model.equilibria)
    total += (xlogy(uses["exchangeabilities"], exchange) - waiting).sum() / 2
    levels = slice(int(model.one_domain), None)
    (birth, death), (b, d, s, links, m, t) = model.indels.rates[levels].T, counts.bdi[levels].T
    events = xlogy(b + links, birth) + xlogy(d - links - m, death) + xlogy(m, death - birth)
    return float(total + (events - birth * (s + t) - death * s).sum())


def gradient(model: Model, counts: Counts, names: Collection[str]) -> Groups:
    """Of `complete_log_likelihood`, by the coordinates. For expected counts, it is the score."""
    values, uses, found = values_of(model), uses_of(counts), {}
    for name in names:
        value, used = values[name], uses[name]
        if name in RATES:
            (birth, death), (b, d, s, links, m, t) = value.T, used.T
            ratio, born = birth / death, b - birth * (s + t)
            by_ratio = (1 - ratio) * (born + links) - m * ratio
            found[name] = np.column_stack([by_ratio, born + d - death * s])
        elif name in SHARES:
            if name == "equilibria":
                used = used - value * arrivals(counts, model.exchangeabilities)
            found[name] = used - value * used.sum(axis=-1, keepdims=True)
        else:
            found[name] = used - value * exposure(counts, model.equilibria)
    return found
