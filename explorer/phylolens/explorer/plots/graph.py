"""States and the weighted arrows between them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats

from .base import Plot, View, new_figure, new_source, on_click
from .style import FONT, INK, MUTED, RED, category_colours, short

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_HALO = 0.16  # the opacity of a group's shading


@dataclass(frozen=True)
class StateGraph(Plot):
    """`weights[i, j]` is the arrow from state i to state j. Wider means heavier, and 0 is none.

    `groups` shades runs of neighbouring states, each in a colour. `marked` arrows are red, and so
    is the rim of a state that is paired with itself there.
    """

    states: Sequence[str]
    weights: Floats
    title: str
    colours: Sequence[str] = ()
    places: Floats | None = None  # (states, 2); a ring by default
    dashed: Floats | None = None  # a second kind of arrow, laid out like `weights`
    groups: Sequence[tuple[Sequence[int], str]] = ()
    marked: Collection[tuple[int, int]] = ()
    notes: Sequence[str] = ()  # on each state, shown when the pointer is over it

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
        colours = list(self.colours or category_colours(len(self.states)))
        return {
            "x": self.centres.real,
            "y": self.centres.imag,
            "radius": [self.radius] * len(self.states),
            "label": list(self.states),
            "colour": colours,
            "rim": [RED if (k, k) in self.marked else it for k, it in enumerate(colours)],
            "rim_width": [4 if (k, k) in self.marked else 2 for k in range(len(colours))],
            "tip": list(self.notes or self.states),
        }

    @cached_property
    def arrows(self) -> dict[str, Any]:
        """Each is one line that ends in an open head."""
        kinds = np.array([self.weights, 0 * self.weights if self.dashed is None else self.dashed])
        found, weights = np.argwhere(kinds > 0).tolist(), kinds[kinds > 0]
        lines = [
            self._arrow(
                self.centres[i], self.centres[j], min(0.3, 1.2 / len(self.states)) + 0.3 * kind
            )
            for kind, i, j in found
        ]
        return {
            "xs": [line.real for line in lines],
            "ys": [line.imag for line in lines],
            "width": 0.6
            + min(3.4, 6 / np.sqrt(len(weights) + 1)) * np.sqrt(weights / weights.max(initial=0)),
            "tip": [
                f"{self.states[i]} {'→⇢'[kind]} {self.states[j]}: {short(kinds[kind, i, j])}"
                for kind, i, j in found
            ],
            "colour": [RED if (i, j) in self.marked else MUTED for _, i, j in found],
            "dash": [("solid", "dotted")[kind] for kind, *_ in found],
            "ends": [f"{i} {j}" for _, i, j in found],
        }

    @cached_property
    def halos(self) -> dict[str, Any]:
        """Each group's outline: the hull of a disc round each of its states."""
        disc, outlines = 1.45 * self.radius * np.exp(2j * np.pi * np.arange(40) / 40), []
        for states, _ in self.groups:
            from scipy.spatial import ConvexHull

            points = np.add.outer(self.centres[list(states)], disc).ravel()
            outlines.append(
                points[ConvexHull(np.column_stack([points.real, points.imag])).vertices]
            )
        return {
            "xs": [outline.real for outline in outlines],
            "ys": [outline.imag for outline in outlines],
            "colour": [colour for _, colour in self.groups],
        }

    def picked_at(self, x: float, y: float) -> tuple[int, ...]:
        """The state at a place, or the two ends of the arrow there, or nothing."""
        place, arrows = complex(x, y), self.arrows
        if abs(self.centres - place).min() <= self.radius:
            return (int(abs(self.centres - place).argmin()),)
        gaps = [
            abs(a + 1j * b - place).min() for a, b in zip(arrows["xs"], arrows["ys"], strict=True)
        ]
        is_near = gaps and min(gaps) < 0.06 * abs(self.centres - self.centres.mean()).max()
        return tuple(map(int, arrows["ends"][np.argmin(gaps)].split())) if is_near else ()

    def _arrow(self, start: complex, end: complex, bend: float) -> np.ndarray:
        steps = np.linspace(0, 1, 60)
        if start == end:
            outward = np.exp(1j * np.angle(start - self.centres.mean() + 1e-9j))
            line = start + outward * self.radius * (1.25 - 0.65 * np.exp(2j * np.pi * steps))
        else:
            line = start + (end - start) * (steps + 1j * bend * steps * (1 - steps))
        line = line[np.minimum(abs(line - start), abs(line - end)) > 1.08 * self.radius]
        back = 0.3 * self.radius * np.exp(1j * np.angle(line[-3] - line[-1]))
        return np.append(line, line[-1] + back * np.array([np.exp(0.45j), 0, np.exp(-0.45j)]))

    @property
    def inches(self) -> float:
        return min(1.6 + 0.14 * (len(self.states) + max(map(len, self.states))), 4.5)

    def view(self) -> "GraphView":
        return GraphView()

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.patches import Circle

        axes, arrows, nodes = canvas.subplots(), self.arrows, self.nodes
        for xs, ys, colour in zip(*self.halos.values(), strict=True):
            axes.fill(xs, ys, color=colour, alpha=_HALO, lw=0)
        for xs, ys, width, _, colour, dash, _ in zip(*arrows.values(), strict=True):
            axes.plot(xs, ys, color=colour, lw=0.7 * width, ls=dash)
        for x, y, radius, label, colour, rim, width, _ in zip(*nodes.values(), strict=True):
            for fill in ("white", (colour, 0.3)):
                axes.add_patch(Circle((x, y), radius, fc=fill, ec=rim, lw=0.75 * width, zorder=2.5))
            axes.text(x, y, label, ha="center", va="center")
        axes.set_aspect("equal")
        axes.autoscale()
        axes.set_axis_off()


class GraphView(View):
    """`picked` is told the state that is clicked, or an arrow's two."""

    def __init__(self, height: int = 420, picked: Callable[..., None] | None = None) -> None:
        self.plot: StateGraph | None = None
        self.picked = picked
        plot = self.root = new_figure(height, match_aspect=True)
        plot.update(outline_line_color=None)
        plot.axis.visible = False
        self.nodes = new_source("x", "y", "radius", "label", "colour", "rim", "rim_width", "tip")
        self.arrows = new_source("xs", "ys", "width", "tip", "colour", "dash", "ends")
        self.halos = new_source("xs", "ys", "colour")
        plot.patches("xs", "ys", color="colour", alpha=_HALO, line_width=0, source=self.halos)
        lines = plot.multi_line(
            "xs", "ys", line_width="width", color="colour", line_dash="dash", line_join="round",
            source=self.arrows,
        )  # fmt: skip
        plot.circle("x", "y", "radius", color="white", source=self.nodes)
        discs = plot.circle(
            "x", "y", "radius", fill_color="colour", fill_alpha=0.3, line_color="rim",
            line_width="rim_width", source=self.nodes,
        )  # fmt: skip
        plot.text(
            "x", "y", "label", source=self.nodes, anchor="center",
            text_font={"value": FONT}, text_font_size="11px", text_color=INK,
        )  # fmt: skip
        plot.add_tools(
            models.HoverTool(
                renderers=[lines, discs], tooltips="@tip", line_policy="interp", visible=False
            )
        )
        if picked:
            on_click(plot, self._clicked, "Choose a state or an arrow")

    def _clicked(self, x: float, y: float) -> None:
        if self.plot and self.picked and (found := self.plot.picked_at(x, y)):
            self.picked(*found)

    def show(self, plot: StateGraph) -> None:
        self.plot = plot
        self.nodes.data, self.arrows.data, self.halos.data = plot.nodes, plot.arrows, plot.halos
