"""How many pairs it takes to pin down each indel rate, by counting the events that they hold."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, non_negative_number
from ..errors import InputError
from ..mixdom import Model
from ..mixdom.model import checked_time


@dataclass(frozen=True, eq=False)
class DataNeed:
    """Expectations for one pair at equilibrium. Arrays run over the top level, then the N types.

    As in Large and Holmes (2026), every ancestral domain counts as watched for the whole time,
    and half of an event's information as lost. Both flatter types that are hard to tell apart.
    """

    births: Floats  # equal to the deaths
    sojourn: Floats  # links × time
    links: Floats  # in one list
    lists: Floats  # 1 at the top level, then the domains of each type
    time: float
    sites: float

    @property
    def deaths(self) -> Floats:
        return self.births

    @property
    def variance(self) -> Floats:
        """The squared relative error of λ, or of μ, from one pair."""
        with np.errstate(divide="ignore"):
            return 2 / self.births

    @property
    def weight_variance(self) -> Floats:
        """(N,): the same for the domain weights."""
        with np.errstate(divide="ignore"):
            return 1 / self.lists[1:]

    def pairs(self, error: float) -> Floats:
        """The pairs that bring each rate's relative standard error down to `error`."""
        if not non_negative_number("error", error):
            raise InputError("error must be above 0")
        return self.variance / error**2

    def error(self, pairs: float) -> Floats:
        """Each rate's relative standard error from this many pairs."""
        with np.errstate(divide="ignore"):
            return np.sqrt(self.variance / non_negative_number("pairs", pairs))


def data_need(model: Model, time: float) -> DataNeed:
    time, (insertion, deletion) = checked_time(time), model.indels.rates.T
    links = np.divide(
        insertion, deletion - insertion, out=np.ones_like(deletion), where=deletion > 0
    )
    lists = np.append(1, model.domain_weights * links[0])
    births = lists * insertion * time * (1 + links)
    return DataNeed(births, lists * links * time, links, lists, time, model.mean_length)
