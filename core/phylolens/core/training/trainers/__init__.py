"""The training methods. A new one is a `Trainer` and an entry here."""

from .base import State, Trainer
from .baum_welch import BaumWelch
from .maraschino import Maraschino
from .stochastic import Stochastic
from .tree_vbem import StochasticTreeVBEM, TreeVBEM

TRAINERS: dict[str, type[Trainer]] = {
    "baum-welch": BaumWelch,
    "stochastic": Stochastic,
    "maraschino": Maraschino,
    "tree-vbem": TreeVBEM,
    "stochastic-tree-vbem": StochasticTreeVBEM,
}

__all__ = ["TRAINERS", "State", "Trainer"]
