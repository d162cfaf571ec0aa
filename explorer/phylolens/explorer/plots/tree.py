"""A rooted tree, with a value on each branch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats, Integers

from .base import (
    Plot,
    View,
    new_colour_bar,
    new_figure,
    new_legend,
    new_source,
    set_label,
    set_palette,
    set_scale,
    set_swatches,
)
from .style import FONT, INK, ColourScale

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_MOST_NAMES = 300

# Tip names appear once the zoom leaves room for them.
_NAMES_IN_VIEW = """
const low = Math.min(span.start, span.end), high = Math.max(span.start, span.end)
const rows = source.data.y, fits = Math.min(high - low, rows.length) <= height / 11
return fits ? [...rows.keys()].filter((k) => low <= rows[k] && rows[k] <= high) : []
"""

# Where many tips share a row of pixels, only the paths to evenly spaced ones are drawn.
_BRANCHES_IN_VIEW = """
const low = Math.min(span.start, span.end), high = Math.max(span.start, span.end)
const stride = 2 ** Math.max(0, Math.ceil(Math.log2((high - low) / (1.5 * height))))
const {first, last, y0, y1} = source.data, kept = []
for (let k = 0; k < first.length; k++) {
  const inView = Math.max(y0[k], y1[k]) >= low && Math.min(y0[k], y1[k]) <= high
  if (inView && last[k] - last[k] % stride >= first[k]) kept.push(k)
}
return kept
"""


@lru_cache(8)
def _rows(parents: bytes) -> tuple[Floats, Floats, Floats]:
    """Each node's row, and those of its first and last tips."""
    above = np.frombuffer(parents, np.int64)
    is_tip = np.bincount(above[:-1], minlength=len(above)) == 0
    last = np.cumsum(is_tip) - 1.0
    first, lows, highs = (np.where(is_tip, last, end).tolist() for end in (np.inf, np.inf, -np.inf))
    for node, parent in enumerate(above[:-1].tolist()):
        middle = (lows[node] + highs[node]) / 2
        lows[parent], highs[parent] = min(lows[parent], middle), max(highs[parent], middle)
        first[parent] = min(first[parent], first[node])
    return (np.array(lows) + highs) / 2, np.array(first), last


@dataclass(frozen=True)
class TreePlot(Plot):
    """Nodes are in postorder, so the root is last and its parent is -1. Tips go top to bottom."""

    parents: Integers
    depths: Floats  # from the root; or, on a time tree, minus each node's age
    names: Sequence[str]
    title: str
    axis_label: str = "distance from the root"
    values: Floats | None = None
    scale: ColourScale | None = None  # one with no label has no bar
    legend: Mapping[str, str] = field(default_factory=dict)  # a colour for each label
    tip_colours: Sequence[str] = ()  # a strip beside the tips
    readout: Floats | None = None  # shown under the pointer, in place of `values`

    @cached_property
    def tips(self) -> Integers:
        return np.flatnonzero(np.bincount(self.parents[:-1], minlength=len(self.parents)) == 0)

    @cached_property
    def rows(self) -> Floats:
        return self.layout[0]

    @cached_property
    def layout(self) -> tuple[Floats, Floats, Floats]:
        return _rows(self.parents.astype(np.int64).tobytes())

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
    def strip(self) -> dict[str, Any]:
        """A box for each run of tips of one colour."""
        runs = [(colour, len(list(run))) for colour, run in groupby(self.tip_colours)]
        edges = np.cumsum([-0.5, *(size for _, size in runs)])
        left = np.full(len(runs), self.depths.max() + 0.008 * np.ptp(self.depths))
        sides = {"left": left, "right": left + 0.022 * np.ptp(self.depths)}
        return sides | {"top": edges[:-1], "bottom": edges[1:], "colour": [it for it, _ in runs]}

    @property
    def inches(self) -> float:
        return min(1.5 + 0.12 * len(self.tips), 7 if len(self.tips) > _MOST_NAMES else 16)

    def view(self) -> "TreeView":
        return TreeView()

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.collections import LineCollection
        from matplotlib.patches import Patch

        axes, named = canvas.subplots(), len(self.tips) <= _MOST_NAMES
        x0, y0, x1, y1 = self.branches.values()
        corners = np.stack([[x0, y0], [x0, y1], [x1, y1]]).transpose(2, 0, 1)
        colours = (
            [INK] if self.scale is None or self.values is None else self.scale.colours(self.values)
        )
        width = 1.4 if named else 0.9 if len(self.tips) < 700 else 0.4
        axes.add_collection(LineCollection(list(corners), colors=colours, lw=width))
        if self.tip_colours:
            left, right, top, bottom, colours = self.strip.values()
            axes.barh(top, right - left, bottom - top, left, align="edge", color=colours, lw=0)
        gap = 14 if self.tip_colours else 3
        size = min(7, 72 * (self.inches - 1.2) / len(self.tips))
        for tip in self.tips if named else []:
            place = float(x1[tip]), float(y1[tip])
            axes.annotate(
                self.names[tip], place, (gap, 0), textcoords="offset points", va="center", size=size
            )
        if self.legend:
            keys = [Patch(color=colour) for colour in self.legend.values()]
            placing: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
            axes.legend(keys, list(self.legend), ncols=6, **placing)
        axes.xaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
        axes.autoscale()
        axes.set(xlabel=self.axis_label, yticks=[], ylim=(len(self.tips), -1))
        axes.spines[["left", "right", "top"]].set_visible(False)
        if self.scale and self.scale.label:
            self.scale.draw_bar(axes)


class TreeView(View):
    def __init__(self, height: int = 560) -> None:
        self.plot: TreePlot | None = None
        plot = self.root = new_figure(
            height, "pan,box_zoom,ywheel_zoom,reset", x_range=(0, 1), y_range=(1, 0)
        )
        plot.update(outline_line_color=None, toolbar_location="right")
        plot.yaxis.visible = False
        self.branches = new_source(
            "x0", "y0", "x1", "y1", "first", "last", "name", "shade", "value"
        )
        self.tips, self.bar = new_source("x", "y", "name"), new_colour_bar(plot)
        self.strip, self.legend = (
            new_source("left", "right", "top", "bottom", "colour"),
            new_legend(),
        )
        plot.add_layout(self.legend, "above")
        plot.quad(color="colour", line_width=0, line_alpha=0, source=self.strip)
        plot.xaxis.formatter = models.CustomJSTickFormatter(
            code="return +Math.abs(tick).toPrecision(8)"
        )
        self.mapper = models.LinearColorMapper([INK], low=0, high=1, nan_color=INK)
        look = {"color": {"field": "shade", "transform": self.mapper}, "line_width": 1.5}
        arguments = {"span": plot.y_range, "height": height}
        look["view"] = models.CDSView(
            filter=models.CustomJSFilter(args=arguments, code=_BRANCHES_IN_VIEW)
        )
        plot.segment("x0", "y0", "x0", "y1", source=self.branches, **look)
        lines = plot.segment("x0", "y1", "x1", "y1", source=self.branches, **look)
        in_view = models.CustomJSFilter(args=arguments, code=_NAMES_IN_VIEW)
        plot.text(
            "x", "y", "name", source=self.tips, view=models.CDSView(filter=in_view), x_offset=4,
            anchor="center_left", text_font={"value": FONT}, text_font_size="11px", text_color=INK,
        )  # fmt: skip
        sources = {"sources": [self.tips, self.branches]}
        refilter = models.CustomJS(args=sources, code="for (const it of sources) it.change.emit()")
        plot.y_range.js_on_change("end", refilter)
        tips = "@name @value"
        plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tips, visible=False))

    def show(self, plot: TreePlot) -> None:
        values = np.full(len(plot.parents), np.nan) if plot.values is None else plot.values
        shades = plot.scale.shade(values) if plot.scale else values
        readout = values if plot.readout is None else plot.readout
        colours = {"shade": shades.astype(np.float32), "value": readout.astype(np.float32)}
        old, self.plot = self.plot, plot
        if old and old.names is plot.names and np.array_equal(old.depths, plot.depths):
            self.branches.data.update(colours)
        else:
            self._show_shape(plot, colours)
        if not old or old.tip_colours != plot.tip_colours or old.names is not plot.names:
            self.strip.data = plot.strip
        self.bar.visible = bool(plot.scale and plot.scale.label)
        if plot.scale:
            set_palette(self.mapper, plot.scale.palette)
            if plot.scale.label:
                set_scale(self.bar, plot.scale)
        if plot.legend or self.legend.items:
            set_swatches(self.root, self.legend, plot.legend)
        set_label(self.root.xaxis[0], plot.axis_label)

    def _show_shape(self, plot: TreePlot, colours: dict[str, Any]) -> None:
        first, last = (rows.astype(np.float32) for rows in plot.layout[1:])
        more = {"first": first, "last": last, "name": list(plot.names)}
        self.branches.data = {**plot.branches, **more, **colours}
        names, low = [plot.names[tip] for tip in plot.tips], float(plot.depths.min())
        depth = float(np.ptp(plot.depths)) or 1.0
        x = plot.depths[plot.tips] + (0.032 * depth if plot.tip_colours else 0)
        self.tips.data = {"x": x, "y": plot.rows[plot.tips], "name": names}
        room = min(0.3, 0.07 + 0.016 * max(map(len, names)))
        for span, start, end in (
            (self.root.x_range, low - 0.02 * depth, low + (1 + room) * depth),
            (self.root.y_range, len(names), -1),
        ):
            span.update(start=start, end=end, reset_start=start, reset_end=end)
