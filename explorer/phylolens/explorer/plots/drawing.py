"""Filled shapes, lines and words at given places, for diagrams that no other kind of plot makes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from bokeh import models

from .base import (
    Plot,
    View,
    new_figure,
    new_legend,
    new_source,
    on_click,
    set_extent,
    set_label,
    set_swatches,
    set_ticks,
)
from .style import FONT, INK
from .tracks import TrackBand, Tracks

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure


class Shape(NamedTuple):
    """Points are complex numbers, and NaN parts one piece from the next. A line has no `fill`."""

    points: np.ndarray
    fill: str = ""
    line: str = ""
    width: float = 1.0
    tip: str = ""


class Word(NamedTuple):
    at: complex
    text: str
    side: str = "center"  # or left or right: where the place lies on the word


def box(left: float, right: float, bottom: float, top: float) -> np.ndarray:
    return np.array([left, right, right, left]) + 1j * np.array([bottom, bottom, top, top])


def joined(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """Many pieces as the points of one shape, which a page draws far sooner than many shapes."""
    parted = [part for piece in pieces for part in (piece, [complex(np.nan, np.nan)])]
    return np.concatenate(parted[:-1]) if parted else np.empty(0, complex)


@dataclass(frozen=True)
class Drawing(Plot):
    """Lines lie over filled shapes. With no `x_label` there are no axes, and circles stay round."""

    title: str
    extent: tuple[float, float, float, float]  # left, right, bottom, top
    shapes: Sequence[Shape]
    words: Sequence[Word] = ()
    swatches: Mapping[str, str] = field(default_factory=dict)
    x_label: str = ""
    y_label: str = ""
    y_ticks: Mapping[float, str] = field(default_factory=dict)
    tracks: Tracks | None = None  # drawn from 0 to 1 on the y axis
    height: float = 3.0  # in inches

    @property
    def inches(self) -> float:
        return self.height

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        """For the shapes with no tip, those with one, the lines and the words."""

        def of(shapes: list[Shape]) -> dict[str, Any]:
            return {
                "xs": [it.points.real.round(4).tolist() for it in shapes],
                "ys": [it.points.imag.round(4).tolist() for it in shapes],
                "fill": [it.fill or None for it in shapes],
                "line": [it.line or None for it in shapes],
                "width": [float(it.width) for it in shapes],
                "tip": [it.tip for it in shapes],
            }

        filled = [it for it in self.shapes if it.fill]
        words = {
            "x": [it.at.real for it in self.words],
            "y": [it.at.imag for it in self.words],
            "text": [it.text for it in self.words],
            "side": [it.side for it in self.words],
        }
        plain, tipped = [it for it in filled if not it.tip], [it for it in filled if it.tip]
        return [of(plain), of(tipped), of([it for it in self.shapes if not it.fill]), words]

    def prepared(self) -> "Drawing":
        _ = self.tracks and self.tracks.prepared()
        return super().prepared()

    def view(self) -> "DrawingView":
        return DrawingView(round(110 * self.height), bool(self.x_label), bool(self.tracks))

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.collections import PolyCollection
        from matplotlib.patches import Patch

        axes = canvas.subplots()
        if self.tracks:
            self.tracks.draw_on(axes)
        for shape in sorted(self.shapes, key=lambda it: (not it.fill, bool(it.tip))):
            points, width = shape.points, 0.6 * shape.width
            if not shape.fill:
                axes.plot(points.real, points.imag, color=shape.line, lw=width)
                continue
            pieces = (
                it[~np.isnan(it)] for it in np.split(points, np.flatnonzero(np.isnan(points)))
            )
            corners = [np.column_stack([it.real, it.imag]) for it in pieces if len(it)]
            look: Any = {"fc": shape.fill, "ec": shape.line or "none", "lw": width}
            axes.add_collection(PolyCollection(corners, **look))
        for at, text, side in self.words:
            axes.text(at.real, at.imag, text, ha=side, va="center", size=7)
        if self.y_ticks:
            axes.set_yticks(list(self.y_ticks), list(self.y_ticks.values()))
        axes.set(
            xlim=self.extent[:2], ylim=self.extent[2:], xlabel=self.x_label, ylabel=self.y_label
        )
        axes.spines[["top", "right"]].set_visible(False)
        if not self.x_label:
            axes.set_aspect("equal")
            axes.set_axis_off()
        if self.swatches:
            handles = [Patch(color=colour, label=label) for label, colour in self.swatches.items()]
            place: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
            axes.legend(handles=handles, ncols=6, handlelength=0.8, **place)


class DrawingView(View):
    """`picked` hears where a click fell."""

    def __init__(
        self,
        height: int,
        with_axes: bool = True,
        with_tracks: bool = False,
        picked: Callable[[complex], None] | None = None,
    ) -> None:
        if with_axes:
            tools = "xpan,xwheel_zoom,xbox_zoom,reset" if with_tracks else ""
            plot = new_figure(height, tools, x_range=(0, 1), y_range=(0, 1))
            plot.toolbar_location = "right" if tools else None
        else:
            plot = new_figure(height, match_aspect=True)
            plot.axis.visible = False
            plot.x_range.range_padding = plot.y_range.range_padding = 0
        plot.outline_line_color = None
        self.root, self._with_axes, self.legend = plot, with_axes, new_legend()
        self.band = TrackBand(plot) if with_tracks else None
        self.sources = [new_source("xs", "ys", "fill", "line", "width", "tip") for _ in range(3)]
        self.sources.append(new_source("x", "y", "text", "side"))
        self.corners = models.ColumnDataSource({"x": [-1, 1], "y": [-1, 1]})
        look = {"line_color": "line", "line_width": "width", "line_join": "round"}
        _, tipped = (
            plot.patches("xs", "ys", fill_color="fill", source=it, **look)
            for it in self.sources[:2]
        )
        lines = plot.multi_line("xs", "ys", source=self.sources[2], **look)
        plot.text(
            "x", "y", "text", source=self.sources[3], text_align="side", text_baseline="middle",
            text_font={"value": FONT}, text_font_size="11px", text_color=INK,
        )  # fmt: skip
        frame = plot.scatter(source=self.corners, alpha=0)
        if not with_axes:
            plot.x_range.renderers = plot.y_range.renderers = [frame]
        only_with_tip = models.CustomJS(code="export default (_, __, {value}) => value != ''")
        hover = models.HoverTool(renderers=[tipped, lines], tooltips="@tip", line_policy="interp")
        hover.update(visible=False, point_policy="follow_mouse", filters={"@tip": only_with_tip})
        plot.add_tools(hover)
        plot.add_layout(self.legend, "above")
        if picked:
            on_click(plot, lambda x, y: picked(complex(x, y)), "Choose a part of the drawing")
        self._shown: list[Any] = [None] * 5

    def show(self, plot: Drawing) -> None:
        for number, (source, data) in enumerate(zip(self.sources, plot.columns, strict=True)):
            if data != self._shown[number]:
                source.data = self._shown[number] = data
        if self.band and plot.tracks and plot.tracks is not self._shown[4]:
            self._shown[4] = plot.tracks
            self.band.show(plot.tracks)
        set_swatches(self.root, self.legend, plot.swatches)
        if self._with_axes:
            set_extent(self.root.x_range, *plot.extent[:2])
            set_extent(self.root.y_range, *plot.extent[2:])
            set_label(self.root.xaxis[0], plot.x_label)
            set_label(self.root.yaxis[0], plot.y_label)
            set_ticks(self.root.yaxis[0], plot.y_ticks)
        elif (*self.corners.data["x"], *self.corners.data["y"]) != tuple(plot.extent):
            self.corners.data = {"x": list(plot.extent[:2]), "y": list(plot.extent[2:])}
