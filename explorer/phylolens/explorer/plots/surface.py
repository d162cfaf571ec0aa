"""A likelihood surface, with its maximum, its 95% contour and the current point."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from bokeh import models

from phylolens.core.arrays import Floats
from phylolens.core.compute.surface import Axis, Surface

from .base import (
    Plot,
    View,
    new_colour_bar,
    new_figure,
    new_legend,
    new_source,
    on_click,
    set_label,
    set_scale,
    set_ticks,
)
from .style import INK, RED, SHADES, ColourScale, round_numbers, short

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_POINTS = 161
_SCALE = ColourScale("log-likelihood below the maximum", 0.3, 300, SHADES[:215][::-1], log=True)

_HOVER = """
const [low, high, log, label] = about.tags[format]
const place = log ? low * (high / low) ** value : low + (high - low) * value
return `${label.replace(/ \\(.*\\)$/, "")} ${place.toPrecision(3)}`
"""


class Mark(NamedTuple):
    label: str
    x: float
    y: float
    colour: str = RED


@dataclass(frozen=True)
class SurfacePlot(Plot):
    """Drawn in shares of each axis, so one figure serves log and linear axes alike."""

    surface: Surface
    x_label: str
    y_label: str
    marks: Sequence[Mark] = ()
    title: str = "Likelihood surface"

    @cached_property
    def smooth(self) -> Surface:
        return self.surface.interpolated(_POINTS)

    @cached_property
    def shades(self) -> Floats:
        with np.errstate(invalid="ignore"):  # a surface that is impossible everywhere
            return _SCALE.shade(self.smooth.maximum[2] - self.smooth.values)

    @cached_property
    def contour(self) -> list[Any]:
        from contourpy import contour_generator

        shares = np.linspace(0, 1, _POINTS)
        values = np.ma.masked_invalid(self.smooth.values)
        return list(contour_generator(shares, shares, values).lines(self.smooth.confidence_level))

    def place(self, x: float, y: float) -> tuple[float, float]:
        return _share(self.surface.x_axis, x), _share(self.surface.y_axis, y)

    @property
    def inches(self) -> float:
        return 5.2

    def view(self) -> "SurfaceView":
        return SurfaceView()

    def draw(self, canvas: "SubFigure") -> None:
        axes, edge = canvas.subplots(), 0.5 / (_POINTS - 1)
        axes.imshow(
            self.shades, _SCALE.colour_map, vmin=0, vmax=1, origin="lower", aspect="auto",
            extent=(-edge, 1 + edge, -edge, 1 + edge), interpolation="bilinear",
        )  # fmt: skip
        for number, line in enumerate(self.contour):
            axes.plot(*line.T, color=INK, lw=1, label=None if number else "95% region")
        peak = self.place(*self.smooth.maximum[:2])
        axes.plot(*peak, "*", ms=13, mfc="white", mec=INK, label="maximum", clip_on=False)
        for mark in self.marks:
            look: Any = {"ms": 7, "mfc": mark.colour, "mec": "white", "clip_on": False}
            axes.plot(*self.place(mark.x, mark.y), "o", label=mark.label, **look)
        for axis, ticks in ((axes.xaxis, self.surface.x_axis), (axes.yaxis, self.surface.y_axis)):
            axis.set_ticks(list(_ticks(ticks)), list(_ticks(ticks).values()))
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=self.x_label, ylabel=self.y_label)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0)
        _SCALE.draw_bar(axes)


def _share(axis: Axis, value: float) -> float:
    value = min(max(value, axis.low), axis.high)
    if axis.log:
        return math.log(value / axis.low) / math.log(axis.high / axis.low)
    return (value - axis.low) / (axis.high - axis.low)


def _ticks(axis: Axis) -> dict[float, str]:
    return {_share(axis, it): short(it) for it in round_numbers(axis.low, axis.high, axis.log)}


class SurfaceView(View):
    """`picked` is told the two parameter values at a click."""

    def __init__(
        self, height: int = 420, picked: Callable[[float, float], None] | None = None
    ) -> None:
        self.plot: SurfacePlot | None = None
        self.picked = picked
        plot = self.root = new_figure(height, x_range=(0, 1), y_range=(0, 1), min_border_right=14)
        self.cells, self.lines = new_source("image", "value"), new_source("xs", "ys")
        self.peak, self.marks = new_source("x", "y"), new_source("x", "y", "colour", "label")
        self.mapper = models.LinearColorMapper(
            list(_SCALE.palette), low=0, high=1, nan_color="#ddd"
        )
        edge = 0.5 / (_POINTS - 1)
        extent = -edge, -edge, 1 + 2 * edge, 1 + 2 * edge
        image = plot.image("image", *extent, source=self.cells, color_mapper=self.mapper)
        region = plot.multi_line("xs", "ys", source=self.lines, color=INK, line_width=1.5)
        peak = plot.scatter(
            source=self.peak, marker="star", size=17, fill_color="white", line_color=INK
        )
        marks = plot.scatter(source=self.marks, size=11, fill_color="colour", line_color="white")
        legend = new_legend()
        legend.items = [
            models.LegendItem(label={"value": "95% region"}, renderers=[region]),
            models.LegendItem(label={"value": "maximum"}, renderers=[peak]),
            models.LegendItem(label={"field": "label"}, renderers=[marks]),
        ]
        plot.add_layout(legend, "above")
        set_scale(new_colour_bar(plot), _SCALE)
        value = models.CustomJSHover(args={"about": self.mapper}, code=_HOVER)
        tips = "$x{0}<br>$y{1}<br>log-likelihood @value{0.00}"
        formatters = {"$x": value, "$y": value}
        plot.add_tools(models.HoverTool(renderers=[image], tooltips=tips, formatters=formatters))
        if picked:
            on_click(plot, self._clicked, "Choose a point of the likelihood surface")

    def _clicked(self, x: float, y: float) -> None:
        if self.plot and self.picked and 0 <= x <= 1 and 0 <= y <= 1:
            surface = self.plot.surface
            self.picked(float(surface.x_axis.at(x)), float(surface.y_axis.at(y)))

    def show(self, plot: SurfacePlot) -> None:
        self.plot, axes = plot, (plot.surface.x_axis, plot.surface.y_axis)
        self.cells.data = {
            "image": [plot.shades.astype(np.float32)],
            "value": [plot.smooth.values.astype(np.float32)],
        }
        self.lines.data = {
            name: [line[:, k] for line in plot.contour] for k, name in enumerate(["xs", "ys"])
        }
        x, y = plot.place(*plot.smooth.maximum[:2])
        self.peak.data = {"x": [x], "y": [y]}
        sides, labels = (self.root.xaxis[0], self.root.yaxis[0]), (plot.x_label, plot.y_label)
        self.mapper.tags = [[it.low, it.high, it.log, labels[k]] for k, it in enumerate(axes)]
        for side, axis, label in zip(sides, axes, labels, strict=True):
            set_ticks(side, _ticks(axis))
            set_label(side, label)
        self.show_marks(plot.marks)

    def show_marks(self, marks: Sequence[Mark]) -> None:
        """Move the points over the surface that is already there."""
        if self.plot:
            places = [self.plot.place(mark.x, mark.y) for mark in marks]
            data = {
                "x": [x for x, _ in places],
                "y": [y for _, y in places],
                "colour": [mark.colour for mark in marks],
                "label": [mark.label for mark in marks],
            }
            if data != self.marks.data:
                self.marks.data = data
