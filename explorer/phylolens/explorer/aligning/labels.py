"""What the page calls each kind of parameter."""

from typing import NamedTuple

from phylolens.core import mixdom


class Wording(NamedTuple):
    label: str
    unit: str
    help: str


_RATE = "per unit time"
WORDING = {
    "time": Wording("Time", "subst. per site", "How long the two have evolved apart."),
    "indel_scale": Wording("All indel rates", "× model", "Multiplies every λ and μ."),
    "indel_rate": Wording("Indel rate μ", _RATE, "The deletion rate. λ moves with it."),
    "insertion_ratio": Wording("Ratio λ/μ", "", "Insertion over deletion: nearer 1 is longer."),
    "insertion_rate": Wording("Insertion rate λ", _RATE, ""),
    "deletion_rate": Wording("Deletion rate μ", _RATE, ""),
    "weight": Wording("Weight", "share of domains", "The other types share what is left."),
    "fragment_weight": Wording("Weight", "", "The share of fragments that begin with this type."),
    "extension": Wording("Extension", "", "The chance that a fragment goes on after this type."),
}


def control_label(parameter: mixdom.Parameter) -> str:
    label = WORDING[parameter.kind].label
    return f"{label}, fragment type {parameter.fragment_type}" if parameter.fragment_type else label


def axis_label(model: mixdom.Model, name: str) -> str:
    unit = f" ({WORDING[name].unit})" if name in ("time", "indel_scale") else ""
    return axis_name(model, name) + unit


def axis_name(model: mixdom.Model, name: str) -> str:
    if name in ("time", "indel_scale"):
        return WORDING[name].label
    parameter = mixdom.parameters(model)[name]
    where = f"Domain type {parameter.level}" if parameter.level else "Whole domains"
    label = control_label(parameter)
    return f"{where}: {label[0].lower()}{label[1:]}"
