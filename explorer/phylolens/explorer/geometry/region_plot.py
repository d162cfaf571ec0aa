"""A region of a plane, with each part of its edge in the colour of the inequality that sets it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import events, models

from phylolens.core.arrays import Floats
from phylolens.core.groups import Region

from ..plots.base import (
    Plot,
    View,
    new_figure,
    new_legend,
    new_source,
    on_click,
    set_extent,
    set_label,
    set_palette,
    set_swatches,
)
from ..plots.style import FONT, GREEN, INK, MUTED, ORANGE, PINK, RED, blend
from ..plots.surface import Mark

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

INSIDE = "#8cc1e8"
# Okabe and Ito's and Paul Tol's colours, less those near the region's own.
_COLOURS = (
    ORANGE,
    GREEN,
    PINK,
    RED,
    "#332288",
    "#999933",
    "#882255",
    "#44aa99",
    "#aa4499",
    "#661100",
)

_HOVER = 'return about.tags[value] ?? ""'


def constraint_colours(constraints: Sequence[str]) -> list[str]:
    """Grey for the strict inequalities, and a colour for each other entry of the key."""
    entries = list(dict.fromkeys(_key_entry(it) for it in constraints if ">" not in it))
    return [
        MUTED if ">" in it else _COLOURS[entries.index(_key_entry(it)) % len(_COLOURS)]
        for it in constraints
    ]


def _key_entry(constraint: str) -> str:
    """One stands for all the strict inequalities, and one for all the rates of an edge."""
    return (
        f"{constraint[0]} > 0" if ">" in constraint else re.sub(r"rate of | \(.*\)", "", constraint)
    )


def outline(region: Region) -> list[tuple[int, Floats]]:
    """The region's edge in pieces, each with the constraint that fails beyond it."""
    from contourpy import contour_generator

    heights = np.ma.masked_invalid(np.clip(region.margins, -1, 1))
    pieces = []
    for line in contour_generator(z=heights).lines(-1e-9):
        # Each vertex lies between two grid points, of which one is outside.
        below, above = (tuple(f(line.round(9)).astype(int).T[::-1]) for f in (np.floor, np.ceil))
        codes = np.where(region.inside[below], region.tightest[above], region.tightest[below])
        shares = line / (np.array(heights.shape[::-1]) - 1)
        points = np.column_stack([region.x_axis.at(shares[:, 0]), region.y_axis.at(shares[:, 1])])
        starts = np.flatnonzero(np.diff(codes, prepend=-2))
        for start, stop in zip(starts, [*starts[1:], len(codes)], strict=True):
            pieces.append((int(codes[start]), points[start : stop + 1]))
    return pieces


@dataclass(frozen=True)
class RegionPlot(Plot):
    """Outside the region, the tint is that of the inequality that fails worst."""

    region: Region
    title: str
    inside: str  # what the region is called
    x_label: str
    y_label: str  # none for a strip, where nothing depends on y
    marks: Sequence[Mark] = ()

    @cached_property
    def colours(self) -> list[str]:
        return constraint_colours(self.region.constraints)

    @cached_property
    def cells(self) -> Any:
        """0 is off the simplex, 1 is inside, and the constraints follow."""
        region = self.region
        outside = np.where(region.tightest < 0, 0, region.tightest + 2)
        return np.where(region.inside, 1, outside).astype(np.uint8)

    @cached_property
    def palette(self) -> list[str]:
        tints = {it: blend((0, "#ffffff"), (1, it))[48] for it in set(self.colours)}
        return ["#ffffff00", INSIDE, *(tints[colour] for colour in self.colours)]

    @cached_property
    def edges(self) -> list[tuple[int, Floats]]:
        return outline(self.region)

    @cached_property
    def key(self) -> dict[str, str]:
        entries = dict(zip(map(_key_entry, self.region.constraints), self.colours, strict=True))
        return {self.inside: INSIDE} | dict(list(entries.items())[: len(_COLOURS) + 1])

    @property
    def key_columns(self) -> int:
        return max(2, min(4, 60 // (max(map(len, self.key)) + 4)))

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Of the image, whose cells are centred on the grid's points."""
        x, y = self.region.x, self.region.y
        across, up = (x[1] - x[0]) / 2, (y[1] - y[0]) / 2
        return x[0] - across, x[-1] + across, y[0] - up, y[-1] + up

    @property
    def limits(self) -> list[tuple[float, float]]:
        """With room for a mark on the edge."""
        axes = self.region.x_axis, self.region.y_axis
        return [(float(axis.at(-0.02)), float(axis.at(1.02))) for axis in axes]

    def anchors(self, marks: Sequence[Mark]) -> list[tuple[str, str]]:
        """The corner by which each label hangs: away from the other marks and the nearer side."""
        right = self.region.x_axis.at(0.7)
        lowest = min(marks, key=lambda mark: mark.y) if len(marks) > 1 else None
        return [
            ("top" if it is lowest else "bottom", "right" if it.x > right else "left")
            for it in marks
        ]

    @property
    def inches(self) -> float:
        return 5.4 if self.y_label else 2.2

    def view(self) -> "RegionView":
        return RegionView(560)

    def draw(self, canvas: "SubFigure") -> None:
        from matplotlib.colors import ListedColormap
        from matplotlib.patches import Patch

        axes = canvas.subplots()
        axes.imshow(
            self.cells, ListedColormap(self.palette), vmin=-0.5, vmax=len(self.palette) - 0.5,
            origin="lower", aspect="auto", extent=self.extent, interpolation="none",
        )  # fmt: skip
        for code, line in self.edges:
            axes.plot(*line.T, color=self.colours[code], lw=1.8)
        for mark, (va, ha) in zip(self.marks, self.anchors(self.marks), strict=True):
            axes.plot(mark.x, mark.y, "o", ms=7, mfc=mark.colour, mec="white")
            offset = 4 if ha == "left" else -4, 3 if va == "bottom" else -3
            axes.annotate(
                mark.label, (mark.x, mark.y), offset, textcoords="offset points", va=va, ha=ha
            )
        axes.set(xlim=self.limits[0], ylim=self.limits[1], xlabel=self.x_label, ylabel=self.y_label)
        axes.yaxis.set_visible(bool(self.y_label))
        handles = [Patch(color=colour, label=label) for label, colour in self.key.items()]
        placing: Any = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0}
        axes.legend(handles=handles, ncols=self.key_columns + 1, **placing)


class RegionView(View):
    """`dragged` is told the place of a click, and each place of a drag."""

    def __init__(
        self, height: int = 420, dragged: Callable[[float, float], None] | None = None
    ) -> None:
        self.plot: RegionPlot | None = None
        plot = self.root = new_figure(
            height, x_range=(0, 1), y_range=(0, 1), min_border_right=14, min_border_left=56
        )
        self.cells = new_source("image", "x", "y", "dw", "dh")
        self.lines = new_source("xs", "ys", "colour")
        self.marks = new_source("x", "y", "colour", "label", "anchor")
        self.mapper = models.LinearColorMapper(["white"], low=-0.5, high=0.5)
        image = plot.image(
            "image", "x", "y", "dw", "dh", source=self.cells, color_mapper=self.mapper
        )
        plot.multi_line("xs", "ys", color="colour", line_width=2.5, source=self.lines)
        plot.scatter(source=self.marks, size=13, fill_color="colour", line_color="white")
        plot.text(
            "x", "y", "label", source=self.marks, anchor="anchor", padding=5,
            text_font={"value": FONT}, text_font_size="12px", text_color=INK,
        )  # fmt: skip
        self.legend = new_legend()
        self.legend.spacing = 5
        plot.add_layout(self.legend, "above")
        words = models.CustomJSHover(args={"about": self.mapper}, code=_HOVER)
        tips = "$x{0.000}, $y{0.000}: @image{words}"
        plot.add_tools(
            models.HoverTool(renderers=[image], tooltips=tips, formatters={"@image": words})
        )
        if dragged:
            on_click(plot, dragged, "Move the point")
            plot.on_event(events.Pan, lambda it: dragged(it.x, it.y))

    def show(self, plot: RegionPlot) -> None:
        old, self.plot, figure = self.plot, plot, self.root
        if old is None or old.region is not plot.region:
            left, right, bottom, top = plot.extent
            place = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
            self.cells.data = {"image": [plot.cells], **place}
            self.lines.data = {
                "xs": [line[:, 0].astype(np.float32) for _, line in plot.edges],
                "ys": [line[:, 1].astype(np.float32) for _, line in plot.edges],
                "colour": [plot.colours[code] for code, _ in plot.edges],
            }
            failures = (f"fails {constraint}" for constraint in plot.region.constraints)
            tags = ["not a distribution", plot.inside, *failures]
            self.mapper.update(high=len(plot.palette) - 0.5, tags=tags)
            set_palette(self.mapper, plot.palette)
            set_swatches(figure, self.legend, plot.key)
            self.legend.ncols = plot.key_columns
            for span, limits in zip((figure.x_range, figure.y_range), plot.limits, strict=True):
                set_extent(span, *limits)
            set_label(figure.xaxis[0], plot.x_label)
            set_label(figure.yaxis[0], plot.y_label)
            figure.yaxis.visible = bool(plot.y_label)
        self.show_marks(plot.marks)

    def show_marks(self, marks: Sequence[Mark]) -> None:
        if self.plot:
            columns = {name: [getattr(mark, name) for mark in marks] for name in Mark._fields}
            self.marks.data = columns | {"anchor": [*map("_".join, self.plot.anchors(marks))]}
