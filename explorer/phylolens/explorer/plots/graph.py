"""States and the weighted arrows between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats

from .base import Plot, View, new_figure, new_source
from .style import FONT, INK, MUTED, category_colours, short

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure


@dataclass(frozen=True)
class StateGraph(Plot):
    """`weights[i, j]` is the arrow from state i to state j. Wider means heavier, and 0 is none."""

    states: Sequence[str]
    weights: Floats
    title: str
    colours: Sequence[str] = ()
    places: Floats | None = None  # (states, 2); a ring by default

    @cached_property
    def centres(self) -> np.ndarray:
        """As complex numbers."""
        if self.places is not None:
            return self.places @ np.array([1, 1j])
        return -np.exp(-2j * np.pi * np.arange(len(self.states)) / len(self.states))

    @cached_property
    def radius(self) -> float:
        gaps = np.abs(self.centres[:, None] - self.centres)
        return 0.24 * float(gaps[gaps > 0].min()) if gaps.any() else 1.0

    @cached_property
    def nodes(self) -> dict[str, Any]:
        return {
            "x": self.centres.real,
            "y": self.centres.imag,
            "radius": [self.radius] * len(self.states),
            "label": list(self.states),
            "colour": list(self.colours or category_colours(len(self.states))),
        }

    @cached_property
    def arrows(self) -> dict[str, Any]:
        """Each is one line that ends in an open head."""
        pairs = np.argwhere(self.weights > 0)
        weights = self.weights[self.weights > 0]
        lines = [self._arrow(*self.centres[pair]) for pair in pairs]
        return {
            "xs": [line.real for line in lines],
            "ys": [line.imag for line in lines],
            "width": 0.6 + 3.4 * np.sqrt(weights / weights.max(initial=0)),
            "label": [
                f"{self.states[i]} → {self.states[j]}: {short(self.weights[i, j])}"
                for i, j in pairs
            ],
        }

    def _arrow(self, start: complex, end: complex) -> np.ndarray:
        steps = np.linspace(0, 1, 60)
        if start == end:
            outward = np.exp(1j * np.angle(start - self.centres.mean() + 1e-9j))
            line = start + outward * self.radius * (1.25 - 0.65 * np.exp(2j * np.pi * steps))
        else:
            line = start + (end - start) * (steps + 0.3j * steps * (1 - steps))
        line = line[np.minimum(abs(line - start), abs(line - end)) > 1.08 * self.radius]
        back = 0.3 * self.radius * np.exp(1j * np.angle(line[-3] - line[-1]))
        return np.append(line, line[-1] + back * np.array([np.exp(0.45j), 0, np.exp(-0.45j)]))

    def view(self) -> "GraphView":
        return GraphView()

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.patches import Circle

        axes, arrows, nodes = canvas.subplots(), self.arrows, self.nodes
        for xs, ys, width in zip(arrows["xs"], arrows["ys"], arrows["width"], strict=True):
            axes.plot(xs, ys, color=MUTED, lw=0.7 * width)
        for x, y, radius, label, colour in zip(*nodes.values(), strict=True):
            axes.add_patch(Circle((x, y), radius, fc=(colour, 0.3), ec=colour, lw=1.5))
            axes.text(x, y, label, ha="center", va="center")
        axes.set_aspect("equal")
        axes.autoscale()
        axes.set_axis_off()


class GraphView(View):
    def __init__(self, height: int = 420) -> None:
        plot = self.root = new_figure(height, match_aspect=True)
        plot.update(outline_line_color=None)
        plot.axis.visible = False
        self.nodes = new_source("x", "y", "radius", "label", "colour")
        self.arrows = new_source("xs", "ys", "width", "label")
        lines = plot.multi_line(
            "xs", "ys", line_width="width", color=MUTED, line_join="round", source=self.arrows
        )
        discs = plot.circle(
            "x", "y", "radius", color="colour", fill_alpha=0.3, line_width=2, source=self.nodes
        )
        plot.text(
            "x", "y", "label", source=self.nodes, anchor="center",
            text_font={"value": FONT}, text_font_size="11px", text_color=INK,
        )  # fmt: skip
        plot.add_tools(
            models.HoverTool(
                renderers=[lines, discs], tooltips="@label", line_policy="interp", visible=False
            )
        )

    def show(self, plot: StateGraph) -> None:
        self.nodes.data, self.arrows.data = plot.nodes, plot.arrows
