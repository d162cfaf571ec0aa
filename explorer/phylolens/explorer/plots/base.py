"""What every kind of plot provides, and the Bokeh habits that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from bokeh import events, models
from bokeh.plotting import figure

from .style import FONT, INK, RULE, ColourScale

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_POINTER = "The arrow keys move a pointer"


class Plot(ABC):
    """An immutable description of a picture."""

    title: str

    @property
    def inches(self) -> float:
        """The height of its drawing on a page that is 7.2 inches wide."""
        return 4.0

    def split(self, inches: float) -> Sequence["Plot"]:
        """The same picture in pieces that are no taller than a page, if it can be cut."""
        return [self]

    def prepared(self) -> Self:
        """Work out now, off the event loop, all that a view will ask for."""
        for name, member in vars(type(self)).items():
            if isinstance(member, cached_property):
                getattr(self, name)
        return self

    def script(self, element: str) -> str:
        """If its view is not Bokeh's: JavaScript that draws it in `element`, for offline pages."""
        return ""

    @abstractmethod
    def view(self) -> "View":
        """A new, empty view of the right kind."""

    @abstractmethod
    def draw(self, canvas: "SubFigure") -> None:
        """Draw for print."""


class View(ABC):
    """A live picture. It is built once, and `show` changes only its data, so zoom survives."""

    root: Any  # a Bokeh model or a Panel component

    @abstractmethod
    def show(self, plot: Any) -> None: ...


def new_figure(height: int, tools: str = "", **options: Any) -> Any:
    plot = figure(
        **{"sizing_mode": "stretch_width", "toolbar_location": "above" if tools else None}
        | options,
        height=height,
        tools=tools,
        outline_line_color=RULE,
        html_attributes=_keyboard(f"A plot. {_POINTER} that reads its values."),
    )
    # Bokeh never repaints the first column of pixels, so old labels would linger there.
    plot.styles = {"clip-path": "inset(-100px -100px -100px 1px)"}
    plot.toolbar.logo = None
    plot.grid.visible = False
    for axis in plot.axis:
        axis.update(axis_line_color=None, major_tick_line_color=RULE, minor_tick_line_color=None)
        axis.update(axis_label_text_font_style="normal", axis_label_text_font_size="12px")
        axis.update(axis_label_text_font=FONT, major_label_text_font=FONT)
        axis.update(axis_label_text_color=INK, major_label_text_color=INK)
    return plot


def on_click(plot: Any, clicked: Callable[[float, float], object], effect: str) -> None:
    """Tell `clicked` where a mouse or the keyboard clicks. `effect` is read out to say why."""
    plot.on_event(events.Tap, lambda event: clicked(event.x, event.y))
    plot.html_attributes = _keyboard(f"{effect}. {_POINTER}, and Enter clicks.")


def _keyboard(label: str) -> dict[str, str]:
    """web/keyboard.js serves the plots that have these attributes."""
    return {"role": "application", "aria-label": label, "data-keyboard-pointer": ""}


def new_source(*columns: str) -> Any:
    return models.ColumnDataSource({column: [] for column in columns})


def new_legend() -> Any:
    return models.Legend(
        orientation="horizontal",
        location="center_left",
        border_line_color=None,
        label_text_font=FONT,
        label_text_font_size="11px",
        glyph_width=14,
        glyph_height=14,
        label_height=14,
        padding=0,
        margin=2,
        spacing=10,
    )


def set_swatches(plot: Any, legend: Any, colours: Mapping[str, str]) -> None:
    """Make the legend show one coloured square for each label."""
    wanted = [list(pair) for pair in colours.items()]
    if legend.tags == wanted:
        return
    legend.tags = wanted
    swatches = plot.select_one({"name": "swatches"}) or plot.scatter(
        "at", "at", color="colour", marker="square", size=12, name="swatches",
        source=new_source("at", "colour"),
    )  # fmt: skip
    swatches.data_source.data = {"at": [-1e9] * len(colours), "colour": list(colours.values())}
    legend.items = [
        models.LegendItem(label={"value": label}, renderers=[swatches], index=index)
        for index, label in enumerate(colours)
    ]
    legend.ncols = 5 if len(colours) > 5 else "auto"


def set_label(axis: Any, text: str) -> None:
    """Bokeh would read a bare string that holds $$ as TeX."""
    if getattr(axis.axis_label, "text", None) != text:
        axis.axis_label = models.PlainText(text)


def set_ticks(axis: Any, ticks: Mapping[float, str]) -> None:
    """Label these places, or with none let Bokeh choose."""
    wanted = [[place, label] for place, label in ticks.items()]
    if axis.tags != wanted:
        axis.tags = wanted
        axis.ticker = models.FixedTicker(ticks=list(ticks)) if ticks else models.BasicTicker()
        axis.major_label_overrides = {at: models.PlainText(text) for at, text in ticks.items()}


def set_extent(span: Any, start: float, end: float) -> None:
    """Show all of new data, but keep the user's zoom while the extent stays the same."""
    if (span.reset_start, span.reset_end) != (start, end):
        # The browser holds each new end within the bounds that it has at that moment.
        span.bounds = (min(start, end), max(start, end))
        span.update(start=start, end=end, reset_start=start, reset_end=end)


def new_colour_bar(plot: Any) -> Any:
    bar = models.ColorBar(
        color_mapper=models.LinearColorMapper(palette=["white"], low=0, high=1),
        ticker=models.FixedTicker(ticks=[]),
        height=8,
        padding=4,
        title_text_font=FONT,
        title_text_font_style="normal",
        title_text_font_size="11px",
        major_label_text_font=FONT,
        major_tick_line_color=None,
        bar_line_color=RULE,
    )
    plot.add_layout(bar, "below")
    return bar


def set_palette(mapper: Any, palette: Sequence[str]) -> None:
    if tuple(mapper.palette) != tuple(palette):  # Bokeh takes milliseconds to check one
        mapper.palette = list(palette)


def set_scale(bar: Any, scale: ColourScale) -> None:
    """Make the bar explain `scale`, whose shades run from 0 to 1."""
    wanted = [scale.label, scale.palette[-1], scale.low, scale.high]
    if bar.tags != wanted:
        bar.update(tags=wanted, title=scale.label)
        bar.ticker.ticks = list(scale.ticks)
        bar.major_label_overrides = dict(scale.ticks)
        bar.color_mapper.palette = list(scale.palette)
