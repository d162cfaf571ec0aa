"""The training methods. A new one is a `Trainer` and an entry here."""

from .base import State, Trainer
from .baum_welch import BaumWelch
from .maraschino import Maraschino
from .stochastic import Stochastic

TRAINERS: dict[str, type[Trainer]] = {
    "baum-welch": BaumWelch,
    "stochastic": Stochastic,
    "maraschino": Maraschino,
}

__all__ = ["TRAINERS", "State", "Trainer"]
