"""A rooted tree, with a value on each branch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats, Integers

from .base import (
    Plot,
    View,
    new_colour_bar,
    new_figure,
    new_source,
    set_label,
    set_palette,
    set_scale,
)
from .style import FONT, INK, ColourScale

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_MOST_NAMES = 120

# Tip names appear once the zoom leaves room for them.
_NAMES_IN_VIEW = """
const low = Math.min(span.start, span.end), high = Math.max(span.start, span.end)
const rows = source.data.y, fits = Math.min(high - low, rows.length) <= height / 11
return fits ? [...rows.keys()].filter((k) => low <= rows[k] && rows[k] <= high) : []
"""


@dataclass(frozen=True)
class TreePlot(Plot):
    """Nodes are in postorder, so the root is last and its parent is -1. Tips go top to bottom."""

    parents: Integers
    depths: Floats  # from the root
    names: Sequence[str]
    title: str
    axis_label: str = "distance from the root"
    values: Floats | None = None
    scale: ColourScale | None = None

    @cached_property
    def tips(self) -> Integers:
        return np.setdiff1d(np.arange(len(self.parents)), self.parents)

    @cached_property
    def rows(self) -> Floats:
        low, high = np.full((2, len(self.parents)), [[np.inf], [-np.inf]])
        low[self.tips] = high[self.tips] = np.arange(len(self.tips))
        lows, highs = low.tolist(), high.tolist()
        for node, parent in enumerate(self.parents[:-1].tolist()):
            middle = (lows[node] + highs[node]) / 2
            lows[parent], highs[parent] = min(lows[parent], middle), max(highs[parent], middle)
        return (np.array(lows) + highs) / 2

    @cached_property
    def branches(self) -> dict[str, Any]:
        """Each runs from its parent at (x0, y0), round a corner, to its node at (x1, y1)."""
        above = np.append(self.parents[:-1], len(self.parents) - 1)
        ends = {
            "x0": self.depths[above],
            "y0": self.rows[above],
            "x1": self.depths,
            "y1": self.rows,
        }
        return {name: values.astype(np.float32) for name, values in ends.items()}

    @property
    def inches(self) -> float:
        return min(1.5 + 0.12 * len(self.tips), 9 if len(self.tips) > _MOST_NAMES else 16)

    def view(self) -> "TreeView":
        return TreeView()

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.collections import LineCollection

        axes, named = canvas.subplots(), len(self.tips) <= _MOST_NAMES
        x0, y0, x1, y1 = self.branches.values()
        corners = np.stack([[x0, y0], [x0, y1], [x1, y1]]).transpose(2, 0, 1)
        colours = (
            [INK] if self.scale is None or self.values is None else self.scale.colours(self.values)
        )
        axes.add_collection(LineCollection(list(corners), colors=colours, lw=1.4 if named else 0.4))
        for tip in self.tips if named else []:
            place = float(x1[tip]), float(y1[tip])
            axes.annotate(
                self.names[tip], place, (3, 0), textcoords="offset points", va="center", size=7
            )
        axes.autoscale()
        axes.set(xlabel=self.axis_label, yticks=[], ylim=(len(self.tips), -1))
        axes.spines[["left", "right", "top"]].set_visible(False)
        if self.scale:
            self.scale.draw_bar(axes)


class TreeView(View):
    def __init__(self, height: int = 560) -> None:
        self.plot: TreePlot | None = None
        plot = self.root = new_figure(
            height, "pan,box_zoom,ywheel_zoom,reset", x_range=(0, 1), y_range=(1, 0)
        )
        plot.update(outline_line_color=None, toolbar_location="right")
        plot.yaxis.visible = False
        self.branches = new_source("x0", "y0", "x1", "y1", "name", "shade", "value")
        self.tips, self.bar = new_source("x", "y", "name"), new_colour_bar(plot)
        self.mapper = models.LinearColorMapper([INK], low=0, high=1, nan_color=INK)
        look = {"color": {"field": "shade", "transform": self.mapper}, "line_width": 1.5}
        plot.segment("x0", "y0", "x0", "y1", source=self.branches, **look)
        lines = plot.segment("x0", "y1", "x1", "y1", source=self.branches, **look)
        arguments = {"span": plot.y_range, "height": height}
        in_view = models.CustomJSFilter(args=arguments, code=_NAMES_IN_VIEW)
        plot.text(
            "x", "y", "name", source=self.tips, view=models.CDSView(filter=in_view), x_offset=4,
            anchor="center_left", text_font={"value": FONT}, text_font_size="11px", text_color=INK,
        )  # fmt: skip
        refilter = models.CustomJS(args={"tips": self.tips}, code="tips.change.emit()")
        plot.y_range.js_on_change("end", refilter)
        tips = "@name @value"
        plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tips, visible=False))

    def show(self, plot: TreePlot) -> None:
        values = np.full(len(plot.parents), np.nan) if plot.values is None else plot.values
        shades = plot.scale.shade(values) if plot.scale else values
        colours = {"shade": shades.astype(np.float32), "value": values.astype(np.float32)}
        old, self.plot = self.plot, plot
        if old and old.names is plot.names and np.array_equal(old.depths, plot.depths):
            self.branches.data.update(colours)
        else:
            self.branches.data = {**plot.branches, "name": list(plot.names), **colours}
            names = [plot.names[tip] for tip in plot.tips]
            self.tips.data = {"x": plot.depths[plot.tips], "y": plot.rows[plot.tips], "name": names}
            depth = float(plot.depths.max()) or 1.0
            for span, start, end in (
                (self.root.x_range, -0.02 * depth, 1.3 * depth),
                (self.root.y_range, len(names), -1),
            ):
                span.update(start=start, end=end, reset_start=start, reset_end=end)
        self.bar.visible = plot.scale is not None
        if plot.scale:
            set_palette(self.mapper, plot.scale.palette)
            set_scale(self.bar, plot.scale)
        set_label(self.root.xaxis[0], plot.axis_label)
