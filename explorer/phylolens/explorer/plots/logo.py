"""A sequence logo: at each position a stack of letters, the likeliest on top."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats

from .base import Plot, View, new_figure, new_source, set_extent, set_label, set_ticks
from .style import BLUE, GREEN, MUTED, ORANGE, PINK, RED, SKY

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_AMINO_ACIDS = {
    "AILMV": BLUE,
    "FWY": "#332288",
    "KR": RED,
    "DE": "#882255",
    "NQST": GREEN,
    "C": PINK,
    "G": ORANGE,
    "P": "#999933",
    "H": SKY,
}
_BASES = {"A": GREEN, "C": BLUE, "G": ORANGE, "TU": RED}
_WIDTH = 0.9  # of a letter, in positions
_ROOM_FOR = 10  # with fewer positions, letters grow no wider
_THINNEST = 0.006  # of the tallest stack: thinner letters would not show


@dataclass(frozen=True)
class Logo(Plot):
    """`shares` is (positions, letters). What a row lacks of 1 is a gap, which lowers its stack.

    With `bits` a stack is as tall as its information (Schneider and Stephens 1990), and without,
    as its total share. Positions count from `first`, unless `names` labels them.
    """

    shares: Floats
    letters: str
    title: str = ""
    axis_label: str = "position"
    bits: bool = True
    names: Sequence[str] = ()
    first: int = 1

    @property
    def y_label(self) -> str:
        return "information (bits)" if self.bits else "probability"

    @property
    def extent(self) -> tuple[float, float]:
        return self.first - 0.5, self.first + max(len(self.shares), 1) - 0.5

    @property
    def ticks(self) -> dict[float, str]:
        return dict(enumerate(self.names, start=self.first))

    @cached_property
    def heights(self) -> Floats:
        if not self.bits:
            return self.shares
        present = self.shares / np.maximum(self.shares.sum(axis=1, keepdims=True), 1e-300)
        entropy = -(present * np.log2(np.maximum(present, 1e-300))).sum(axis=1, keepdims=True)
        return self.shares * np.maximum(np.log2(len(self.letters)) - entropy, 0)

    @cached_property
    def top(self) -> float:
        """Rounded up, so that the axis holds still while the letters move."""
        tallest = self.heights.sum(axis=1).max(initial=0)
        return max(float(np.ceil(2 * tallest - 1e-9)) / 2, 0.5) if self.bits else 1.0

    @cached_property
    def outlines(self) -> list[Floats]:
        """For each letter, the points of all its copies. A row of NaN ends each closed line."""
        order = self.heights.argsort(axis=1)
        tops = np.empty_like(self.heights)
        np.put_along_axis(tops, order, np.take_along_axis(self.heights, order, 1).cumsum(1), 1)
        found, width = [], _WIDTH * min(len(self.shares) / _ROOM_FOR, 1)
        for letter, height, top in zip(self.letters, self.heights.T, tops.T, strict=True):
            (at,) = np.nonzero(height > _THINNEST * self.top)
            sizes = np.column_stack([np.full(len(at), width), height[at]])
            corners = np.column_stack([at + self.first - width / 2, top[at] - height[at]])
            found.append((corners[:, None] + sizes[:, None] * _outline(letter)).reshape(-1, 2))
        return found

    @cached_property
    def summaries(self) -> list[str]:
        return [
            ", ".join(f"{self.letters[k]} {row[k]:.2f}" for k in best if row[k] >= 0.005)
            for row, best in zip(self.shares, (-self.shares).argsort(axis=1)[:, :5], strict=True)
        ]

    @property
    def colours(self) -> list[str]:
        groups = _BASES if set(self.letters) <= set("ACGTU") else _AMINO_ACIDS
        known = {letter: colour for letters, colour in groups.items() for letter in letters}
        return [known.get(letter, MUTED) for letter in self.letters]

    @property
    def inches(self) -> float:
        return 2.2

    def view(self) -> "LogoView":
        return LogoView()

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path

        axes = canvas.subplots()
        for points, colour in zip(self.outlines, self.colours, strict=True):
            if len(points):  # matplotlib, like Bokeh, starts a new line after a NaN
                axes.add_artist(PathPatch(Path(points), facecolor=colour, linewidth=0))
        axes.set(xlim=self.extent, ylim=(0, self.top), xlabel=self.axis_label, ylabel=self.y_label)
        if self.names:
            axes.set_xticks(list(self.ticks), labels=list(self.names))


@cache
def _outline(letter: str) -> Floats:
    """The letter stretched over the unit square. Holes wind the other way."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import TextPath

    font = FontProperties(family="DejaVu Sans", weight="bold")
    lines = TextPath((0, 0), letter, size=60, prop=font).to_polygons()
    points = np.concatenate([np.vstack([line, [np.nan] * 2]) for line in lines])
    points -= np.nanmin(points, axis=0)
    size = np.nanmax(points, axis=0)
    room = np.array([max(size[0], 32), size[1]])  # a stretched I would be a plain block
    return (points + (room - size) / 2) / room * [1, 0.97]


class LogoView(View):
    def __init__(self, height: int = 200) -> None:
        plot = new_figure(height, "xpan,xwheel_zoom,reset", x_range=(0, 1), y_range=(0, 1))
        self.root, plot.toolbar_location = plot, "right"
        self.letters, self.stacks = new_source("xs", "ys", "colour"), new_source("x", "top", "text")
        plot.patches("xs", "ys", fill_color="colour", line_color=None, source=self.letters)
        stacks = plot.vbar("x", top="top", width=1, alpha=0, source=self.stacks)
        plot.add_tools(models.HoverTool(renderers=[stacks], tooltips="@x: @text", visible=False))

    def show(self, plot: Logo) -> None:
        xs, ys = (
            [points[:, axis].astype(np.float32) for points in plot.outlines] for axis in (0, 1)
        )
        self.letters.data = {"xs": xs, "ys": ys, "colour": plot.colours}
        places = np.arange(len(plot.shares)) + plot.first
        tops = np.full(len(places), plot.top)
        self.stacks.data = {"x": places, "top": tops, "text": plot.summaries}
        set_extent(self.root.x_range, *plot.extent)
        set_extent(self.root.y_range, 0, plot.top)
        set_ticks(self.root.xaxis[0], plot.ticks)
        set_label(self.root.xaxis[0], plot.axis_label)
        set_label(self.root.yaxis[0], plot.y_label)
