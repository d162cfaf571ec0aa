"""A plot for export, with the words that stand beside it on a page."""

import textwrap
from typing import TYPE_CHECKING

from .base import Plot, View

if TYPE_CHECKING:
    from matplotlib.figure import SubFigure

_LINE_LETTERS, _LINE_INCHES = 128, 0.125


class Captioned(Plot):
    def __init__(self, plot: Plot, caption: str) -> None:
        self.plot, self.title, self.caption = plot, plot.title, caption
        self._lines = [*textwrap.wrap(caption, _LINE_LETTERS), ""]

    @property
    def inches(self) -> float:
        return self.plot.inches + 0.1 + _LINE_INCHES * len(self._lines)

    def view(self) -> View:
        return self.plot.view()

    def draw(self, canvas: "SubFigure") -> None:
        canvas.supxlabel("\n".join(self._lines), x=0.01, ha="left", size=7.5)
        self.plot.draw(canvas)
