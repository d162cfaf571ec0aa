"""A few named shares, each with a remark: the weights of models, or the support of trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bokeh import models

from .base import Plot, View, new_figure, new_source, set_label, set_ticks
from .style import BLUE, FONT, MUTED

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_TICKS, _REMARKS_FROM, _REMARKS_TO = [0, 0.25, 0.5, 0.75, 1], 1.04, 2.4


@dataclass(frozen=True)
class Bars(Plot):
    names: Sequence[str]
    shares: Sequence[float]
    remarks: Sequence[str]
    title: str
    axis_label: str

    @property
    def inches(self) -> float:
        return 0.85 + 0.26 * len(self.names)

    def view(self) -> "BarsView":
        return BarsView(70 + 30 * len(self.names))

    def draw(self, canvas: "SubFigure") -> None:
        axes, rows = canvas.subplots(), range(len(self.names))
        bars = axes.barh(rows, self.shares, 0.68, color=BLUE)
        for row, bar, share, remark in zip(rows, bars, self.shares, self.remarks, strict=True):
            inside = share > 0.8
            axes.annotate(
                f"{share:.3f}", (bar.get_width(), row), (-3 if inside else 3, 0),
                textcoords="offset points", ha="right" if inside else "left", va="center",
                color="white" if inside else MUTED,
            )  # fmt: skip
            axes.text(_REMARKS_FROM, row, remark, va="center")
        axes.set_yticks(rows, self.names)
        axes.set(xticks=_TICKS, xlim=(0, _REMARKS_TO), ylim=(len(rows) - 0.4, -0.6))
        axes.set_xlabel(self.axis_label, x=0.5 / _REMARKS_TO)
        axes.spines[["right", "top"]].set_visible(False)
        axes.spines["bottom"].set_bounds(0, 1)


class BarsView(View):
    def __init__(self, height: int) -> None:
        plot = self.root = new_figure(height, x_range=(0, _REMARKS_TO), y_range=(1, 0))
        plot.outline_line_color, plot.xaxis.ticker = None, _TICKS
        self.rows = new_source("y", "share", "remark")
        bars = plot.hbar("y", 0.68, "share", color=BLUE, source=self.rows)
        look = {"anchor": "center_left", "text_font": {"value": FONT}, "text_font_size": "12px"}
        plot.text(_REMARKS_FROM, "y", "remark", source=self.rows, **look)
        plot.add_tools(models.HoverTool(renderers=[bars], tooltips="@share{0.000}"))

    def show(self, plot: Bars) -> None:
        rows = range(len(plot.names))
        self.rows.data = {"y": [*rows], "share": [*plot.shares], "remark": [*plot.remarks]}
        self.root.y_range.update(start=len(rows) - 0.4, end=-0.6)
        set_ticks(self.root.yaxis[0], dict(enumerate(plot.names)))
        set_label(self.root.xaxis[0], plot.axis_label)
