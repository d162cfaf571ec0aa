"""From what the pair HMM's paths did to what the process did, hidden events included.

A count is a parameter times the log-likelihood's derivative by it, so the chain rule restores
empty domains. Everything here is linear, and holds for signed input too.
"""

import numpy as np

from ... import tkf
from ...arrays import Floats, divided
from ...ctmc.histories import expected_history
from ...tkf import DELETE, END, INSERT, MATCH, START
from . import tally as at
from .result import Counts
from .tables import FRAGMENTS, Tables


def restored(
    tables: Tables, tallies: Floats, emitted: Floats, flows: tuple[Floats, Floats] | None = None
) -> Counts:
    """`emitted` is (codes, codes, NF): how often each kind of site made each column.

    `flows` are the steps into and out of each kind of site, (N, F), if they differ from that.
    """
    model, links = tables.model, tables.links
    domains, types, classes = model.shape
    own = tallies[at.TOP :].reshape(domains, -1)
    weights = tables.weights[at.TOP :].reshape(domains, -1)

    # The summed matrix is T = (1 − τ Z)⁻¹ τ, where the diagonal Z has the chances of being empty.
    by_summed = np.zeros((5, 5))
    by_summed[:END, MATCH:] = tallies[: at.TOP].reshape(4, 4)
    onward = np.eye(5) + links.empty[:, None] * links.summed
    top = links.top * (links.closure.T @ by_summed @ onward.T)
    by_empty = np.diag(links.summed.T @ by_summed @ links.summed.T)

    ends = own[:, : at.MATCHED] * weights[:, : at.STOP]
    first, last = ends[:, at.FIRST : at.LAST], ends[:, at.LAST :]
    inner = np.zeros((domains, 5, 5))
    inner[:, FRAGMENTS, FRAGMENTS] = own[:, at.MATCHED : at.UNMATCHED].reshape(-1, 3, 3)
    inner[:, START, END] = by_empty[MATCH] * model.domain_weights
    inner *= links.domains
    inner[:, START, FRAGMENTS], inner[:, FRAGMENTS, END] = first[:, :3], last[:, :3]
    go_on = first[:, 3:].sum(1) + links.more * own[:, at.UNMATCHED : at.EXTENDED].sum(1)
    empty = (by_empty[INSERT] + by_empty[DELETE]) * model.domain_weights * links.no_more
    stop = last[:, 3:].sum(1) + empty

    bdi = np.zeros((1 + domains, 6))
    for level, (table, rates) in enumerate(zip([top, *inner], model.indels.rates, strict=True)):
        if rates[1]:
            bdi[level] = tkf.expected_history(table, float(rates[0]), float(rates[1]), tables.time)
    bdi[1:, 3] += go_on
    bdi[1:, 4] += stop

    extension = model.extension * own[:, at.EXTENDED :].reshape(domains, types, types)
    entered, left = flows or [emitted.sum(axis=(0, 1)).reshape(domains, types)] * 2
    by_column = divided(emitted, tables.by_column()).reshape(-1, domains * types)
    mixture, in_classes = model.class_weights.reshape(-1, classes), tables.classes_by_column()
    class_weights = mixture * (in_classes.reshape(classes, -1) @ by_column).T
    by_class = (mixture.T @ by_column.T).reshape(in_classes.shape)
    starts, dwell, jumps = expected_history(
        model.spectrum, model.exchangeabilities, model.equilibria, by_class, tables.time
    )
    in_gaps = (by_class[:, -1, :-1] + by_class[:, :-1, -1]) @ model.alphabet.allowed
    return Counts(
        top_transitions=top,
        domain_transitions=inner,
        unmatched_continue=go_on,
        unmatched_stop=stop,
        extension=extension,
        termination=left - extension.sum(axis=2),
        domain_weights=first.sum(axis=1) + inner[:, START, END] + empty,
        fragment_weights=entered - extension.sum(axis=1),
        class_weights=class_weights.reshape(model.shape),
        class_composition=starts + in_gaps * model.equilibria,
        class_dwell=dwell,
        class_jumps=jumps,
        bdi=bdi,
    )
