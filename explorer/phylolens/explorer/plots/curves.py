"""Lines over one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats

from .base import Plot, View, new_figure, new_legend, new_source, set_label, set_ticks
from .style import category_colours, round_numbers, short

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure


class Curve(NamedTuple):
    """With `dots` the points stand alone."""

    label: str
    x: Floats
    y: Floats
    dots: bool = False
    colour: str = ""


@dataclass(frozen=True)
class Curves(Plot):
    curves: Sequence[Curve]
    title: str
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False

    @property
    def coloured(self) -> list[Curve]:
        pairs = zip(self.curves, category_colours(len(self.curves)), strict=True)
        return [curve._replace(colour=curve.colour or colour) for curve, colour in pairs]

    @property
    def inches(self) -> float:
        return 3.2

    def view(self) -> "CurvesView":
        return CurvesView(log_x=self.log_x, log_y=self.log_y)

    def draw(self, canvas: "SubFigure") -> None:
        axes = canvas.subplots()
        for curve in self.coloured:
            look = "o" if curve.dots else "-"
            axes.plot(curve.x, curve.y, look, color=curve.colour, label=curve.label, ms=4)
        axes.set(xlabel=self.x_label, ylabel=self.y_label)
        axes.set(xscale="log" if self.log_x else "linear", yscale="log" if self.log_y else "linear")
        for axis, log in ((axes.xaxis, self.log_x), (axes.yaxis, self.log_y)):
            if log:  # the usual labels are TeX, which is off
                low, high = sorted(axis.get_view_interval())
                axis.set_ticks(round_numbers(low, high, True))
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        handles, labels = axes.get_legend_handles_labels()
        once = dict(zip(labels, handles, strict=True))
        axes.legend(
            once.values(), once, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0
        )


class CurvesView(View):
    def __init__(self, height: int = 320, log_x: bool = False, log_y: bool = False) -> None:
        kinds = {
            f"{k}_axis_type": "log" if log else "linear" for k, log in (("x", log_x), ("y", log_y))
        }
        plot = self.root = new_figure(height, "pan,box_zoom,wheel_zoom,reset", **kinds)
        plot.toolbar_location = "right"
        if not log_x:
            plot.xaxis.ticker.desired_num_ticks = 4
        self.lines = new_source("xs", "ys", "colour", "label")
        self.dots = new_source("x", "y", "colour", "label")
        lines = plot.multi_line("xs", "ys", color="colour", line_width=2, source=self.lines)
        dots = plot.scatter(color="colour", size=7, source=self.dots)
        legend = self.legend = new_legend()
        legend.items = [
            models.LegendItem(label={"field": "label"}, renderers=[it]) for it in (lines, dots)
        ]
        plot.add_layout(legend, "above")
        tips = "@label: $snap_x, $snap_y"
        plot.add_tools(models.HoverTool(renderers=[lines, dots], tooltips=tips, visible=False))

    def show(self, plot: Curves) -> None:
        lines = [curve for curve in plot.coloured if not curve.dots]
        self.lines.data = {
            "xs": [np.asarray(curve.x, float) for curve in lines],
            "ys": [np.asarray(curve.y, float) for curve in lines],
            "colour": [curve.colour for curve in lines],
            "label": [curve.label for curve in lines],
        }
        dots = [
            (x, y, curve.colour, curve.label)
            for curve in plot.coloured
            if curve.dots
            for x, y in zip(curve.x, curve.y, strict=True)
        ]
        self.dots.data = {name: [dot[k] for dot in dots] for k, name in enumerate(self.dots.data)}
        self.legend.ncols = 4 if len({curve.label for curve in plot.curves}) > 5 else "auto"
        if plot.log_x:
            _set_log_ticks(self.root.xaxis[0], [curve.x for curve in plot.curves])
        if plot.log_y:
            _set_log_ticks(self.root.yaxis[0], [curve.y for curve in plot.curves])
        set_label(self.root.xaxis[0], plot.x_label)
        set_label(self.root.yaxis[0], plot.y_label)


def _set_log_ticks(axis: Any, values: list[Floats]) -> None:
    places = np.concatenate([[], *values])
    places = places[(places > 0) & (places < np.inf)]
    if len(places):
        ends = float(places.min()), float(places.max())
        ticks = round_numbers(*ends, True) if ends[0] < ends[1] else []
        set_ticks(axis, {at: short(at) for at in ticks})
