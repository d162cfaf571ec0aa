"""A model's rates as one table: Q, then μ, then λ for each pair of daughters."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, product
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh import models

from phylolens.core import sse
from phylolens.core.sse.model import SPECIATION, Event, describe

from ..plots import Plot, View
from ..plots.base import new_figure, new_source, on_click, set_extent, set_ticks
from ..plots.style import FONT, GREEN, INK, MUTED, ORANGE, RED, RULE, SHADES, short

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_MOST_PAIRS, _MOST_NUMBERED_COLUMNS, _GAP = 36, 24, 0.4
_BLOCK_ALPHA = 0.16


def block_colour(verdict: sse.Lumpability, block: Sequence[str]) -> str:
    return ORANGE if any(it.states[0] in block for it in verdict.violations) else GREEN


def blamed_events(verdict: sse.Lumpability) -> set[Event]:
    """The rates in the sums that differ. For an empty sum, every rate that could enter it."""
    blamed: set[Event] = set()
    for violation in (it for it in verdict.violations if it.condition != "label"):
        into = violation.into
        alike = len(into) == 2 and into[0] == into[1]
        outcomes = list(combinations_with_replacement(into[0], 2) if alike else product(*into))
        for state, terms in zip(violation.states, violation.events, strict=True):
            blamed.update(terms or [(state, *outcome) for outcome in outcomes])
    return blamed


@dataclass(frozen=True)
class RateMatrices(Plot):
    """Rows follow the verdict's blocks, which are shaded. Rates that break one are ringed."""

    model: sse.Model
    verdict: sse.Lumpability
    selected: Collection[Event] = ()
    title: str = "Rate matrices"

    @cached_property
    def states(self) -> list[str]:
        blocks = sorted(self.verdict.partition, key=lambda block: self.model.index[block[0]])
        return [state for block in blocks for state in block]

    @cached_property
    def columns(self) -> dict[float, tuple[str, ...] | None]:
        """Each one's place, and what its events lead to. None is a split with no change."""
        changing = (e[1:] for e in self.model.rates if len(e) == SPECIATION and len(set(e)) > 1)
        pairs = sorted(set(changing), key=lambda pair: list(map(self.states.index, pair)))
        size = len(self.states)
        splits = {size + 1 + 2 * _GAP + k: it for k, it in enumerate([None, *pairs[:_MOST_PAIRS]])}
        return {float(k): (it,) for k, it in enumerate(self.states)} | {size + _GAP: ()} | splits

    def event_at(self, x: float, y: float) -> Event | None:
        place, row = min(self.columns, key=lambda it: abs(it - x)), round(y)
        if abs(place - x) > 0.5 or not 0 <= row < len(self.states):
            return None
        state, outcome = self.states[row], self.columns[place]
        if outcome in ((state,), (state, state)):
            return None
        return (state,) * 3 if outcome is None else (state, *outcome)

    @cached_property
    def cells(self) -> dict[str, Any]:
        places = [(x, y) for y in range(len(self.states)) for x in self.columns]
        found = [(x, y, event) for x, y in places if (event := self.event_at(x, y))]
        blamed = {(e[0], *sorted(e[1:])) for e in blamed_events(self.verdict)}
        rims = [
            RED if (e[0], *sorted(e[1:])) in blamed else INK if e in self.selected else RULE
            for *_, e in found
        ]
        values = np.array([self.model.values.get(event, 0.0) for *_, event in found])
        depth = np.sqrt(values / (values.max() or 1))
        numbered = len(self.columns) <= _MOST_NUMBERED_COLUMNS
        digits = 3 if len(self.columns) <= 12 else 2
        return {
            "x": [x for x, *_ in found],
            "y": [y for _, y, _ in found],
            "colour": [SHADES[int(20 + 105 * it)] if it else "#ffffff00" for it in depth],
            "rim": rims,
            "rim_width": [0.6 if rim == RULE else 2 for rim in rims],
            "text": [short(it, digits) if it and numbered else "" for it in values],
            "tip": [
                f"{describe(event)} = {self.model.rates.get(event, 0)} = {short(value, 4)}"
                for (*_, event), value in zip(found, values, strict=True)
            ],
        }

    @cached_property
    def bands(self) -> dict[str, Any]:
        """A block's rows, and its square of Q, whose rates make no difference."""
        spans = []
        for block in (it for it in self.verdict.partition if len(it) > 1):
            top, colour = self.states.index(block[0]) - 0.5, block_colour(self.verdict, block)
            bottom = top + len(block)
            spans.append((-0.5, max(self.columns) + 0.5, top + 0.05, bottom - 0.05, colour))
            spans.append((top, bottom, top + 0.05, bottom - 0.05, colour))
        names = ("left", "right", "top", "bottom", "colour")
        return {name: [span[k] for span in spans] for k, name in enumerate(names)}

    @cached_property
    def headings(self) -> dict[float, str]:
        return {
            place: "same" if it is None else ", ".join(it) for place, it in self.columns.items()
        }

    @cached_property
    def sections(self) -> dict[str, Any]:
        size, last = len(self.states), max(self.columns)
        places = [(size - 1) / 2, size + _GAP, (size + 1 + 2 * _GAP + last) / 2]
        split = "λ: splits into" if last > size + 3 else "λ"
        return {"x": places, "y": [size - 0.45] * 3, "text": ["q: changes to", "μ", split]}

    @property
    def inches(self) -> float:
        return min(1.3 + 0.35 * len(self.states), 7)

    def view(self) -> "MatricesView":
        return MatricesView()

    def draw(self, canvas: "SubFigure") -> None:
        axes, cells, size = canvas.subplots(), self.cells, len(self.states)
        for left, right, top, bottom, colour in zip(*self.bands.values(), strict=True):
            axes.fill_between([left, right], top, bottom, color=colour, alpha=_BLOCK_ALPHA, lw=0)
        looks = {
            "color": cells["colour"],
            "edgecolor": cells["rim"],
            "linewidth": cells["rim_width"],
        }
        axes.bar(cells["x"], 0.86, 0.9, np.array(cells["y"]) - 0.43, **looks)
        for x, y, text in zip(cells["x"], cells["y"], cells["text"], strict=True):
            if text:
                axes.text(x, y, text, ha="center", va="center", size=7)
        for x, y, text in zip(*self.sections.values(), strict=True):
            axes.text(x, y, text, ha="center", va="top", color=MUTED)
        upright = 90 * (len(self.columns) > 12)
        axes.set_xticks(list(self.headings), list(self.headings.values()), rotation=upright)
        axes.set_yticks(range(size), self.states)
        axes.set(xlim=(-0.6, max(self.columns) + 0.6), ylim=(size * 1.08, -0.6), ylabel="from")
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)


class MatricesView(View):
    """`picked` is told the event of a cell that is clicked."""

    def __init__(self, height: int = 380, picked: Callable[[Event], None] | None = None) -> None:
        self.plot: RateMatrices | None = None
        self.picked = picked
        plot = self.root = new_figure(
            height, x_range=(0, 1), y_range=(1, 0), x_axis_location="above"
        )
        plot.update(outline_line_color=None)
        plot.axis.major_tick_line_color = None
        plot.yaxis.axis_label = "from"
        self.bands = new_source("left", "right", "top", "bottom", "colour")
        self.cells = new_source("x", "y", "colour", "rim", "rim_width", "text", "tip")
        self.sections = new_source("x", "y", "text")
        plot.quad(color="colour", alpha=_BLOCK_ALPHA, line_width=0, source=self.bands)
        boxes = plot.rect(
            "x", "y", 0.9, 0.86, fill_color="colour", line_color="rim", line_width="rim_width",
            source=self.cells,
        )  # fmt: skip
        look = {"text_font": {"value": FONT}, "text_font_size": "11px"}
        plot.text(source=self.cells, anchor="center", text_color=INK, **look)
        plot.text(source=self.sections, anchor="top_center", text_color=MUTED, y_offset=2, **look)
        plot.add_tools(models.HoverTool(renderers=[boxes], tooltips="@tip", visible=False))
        if picked:
            on_click(plot, self._clicked, "Choose a rate")

    def _clicked(self, x: float, y: float) -> None:
        if self.plot and self.picked and (event := self.plot.event_at(x, y)):
            self.picked(event)

    def show(self, plot: RateMatrices) -> None:
        self.plot, size = plot, len(plot.states)
        self.cells.data, self.bands.data, self.sections.data = plot.cells, plot.bands, plot.sections
        set_ticks(self.root.xaxis[0], plot.headings)
        set_ticks(self.root.yaxis[0], dict(enumerate(plot.states)))
        crowded = len(plot.columns) * max(map(len, plot.headings.values())) > 60
        self.root.xaxis[0].major_label_orientation = 0.9 if crowded else 0
        set_extent(self.root.x_range, -0.6, max(plot.columns) + 0.6)
        set_extent(self.root.y_range, 1.08 * size - 0.5, -0.55)
