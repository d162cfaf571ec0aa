"""Labels' names and colours, as the Structure explorer shows them."""

from phylolens.core.hmm.chains import STRUCTURE_LABELS

from ..plots.style import BLUE, RED, category_colours

COIL = "#c3cbd5"


def label_colours(labels: str) -> dict[str, str]:
    colours = [RED, BLUE, COIL] if labels == STRUCTURE_LABELS else category_colours(len(labels))
    return dict(zip(labels, colours, strict=True))


def label_names(labels: str) -> dict[str, str]:
    names = ["helix (H)", "strand (E)", "coil (C)"] if labels == STRUCTURE_LABELS else labels
    return dict(zip(labels, names, strict=True))


def swatches(labels: str) -> dict[str, str]:
    return dict(zip(label_names(labels).values(), label_colours(labels).values(), strict=True))
