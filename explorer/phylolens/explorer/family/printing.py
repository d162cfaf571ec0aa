"""The family's pictures for print. A small family has letters, and a large one only colours."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from phylolens.core.alphabet import DNA
from phylolens.core.errors import InputError, quoted

from ..plots import Logo
from ..plots.alignment import monospace_pitch
from ..plots.style import INK, MUTED, RED, residue_groups
from .marks import DELETION, INSERTION

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

    from .sheet import SheetPlot

_FONT_SIZE, _LINE_INCHES, _HEAD_INCHES = 6.0, 0.105, 0.62
_NAME_LETTERS, _MOST_LINES = (18, 40), 600
_TREE, _NAMES_AND_COLUMNS = 21, 116  # their widths, in letters
_HEAD_LINES, _FOOT_LINES = 6.5, 3
_OVERVIEW_LINES, _MOST_PIXELS = 60, 1500
_EVENTS = ("deletion", DELETION, "v"), ("insertion", INSERTION, "^")
_LOGO_COLUMNS, _LOGO_INCHES, _MOST_LOGO_LINES = 80, 1.15, 40


class Blocks(NamedTuple):
    """The blocks that the alignment is wrapped into."""

    starts: range
    lines: int  # for the rows of one block
    lettered: bool
    names: int  # the room for them, in letters

    @classmethod
    def of(cls, plot: "SheetPlot") -> "Blocks":
        count, width = plot.sheet.letters.shape
        start, stop = _spanned(plot.span, width)
        names = 2 + int(np.clip(max(map(len, plot.sheet.tree.names)), *_NAME_LETTERS))
        starts = range(start, stop, _NAMES_AND_COLUMNS - names)
        if count * len(starts) <= _MOST_LINES:
            return cls(starts, count, True, names)
        return cls(range(start, stop, stop - start), min(count, _OVERVIEW_LINES), False, names)

    def end_of(self, start: int) -> int:
        return min(start + self.starts.step, self.starts.stop)

    def spans(self, inches: float) -> list[str]:
        """The columns of as many blocks as fit that height, and so on to the end."""
        block = (_HEAD_LINES + self.lines + _FOOT_LINES) * _LINE_INCHES
        starts = self.starts[:: max(int((inches - _HEAD_INCHES) / block), 1)]
        return [f"{start + 1}-{min(start + starts.step, self.starts.stop)}" for start in starts]

    @property
    def columns(self) -> int:
        return _NAMES_AND_COLUMNS - self.names

    @property
    def height(self) -> float:
        return len(self.starts) * (_HEAD_LINES + self.lines + _FOOT_LINES)

    @property
    def inches(self) -> float:
        return _HEAD_INCHES + self.height * _LINE_INCHES


def _spanned(span: str, width: int) -> tuple[int, int]:
    if not span.strip():
        return 0, width
    found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-|–|:|\.\.|to)\s*(\d{1,9})\s*", span)
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= width):
        raise InputError(f"the columns to print must be a range in 1-{width}, not {quoted(span)}")
    return int(found[1]) - 1, int(found[2])


def draw(plot: "SheetPlot", canvas: "SubFigure") -> None:
    from matplotlib.legend import Legend
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    blocks, width = Blocks.of(plot), canvas.bbox.width / canvas.dpi
    axes = canvas.add_axes((0, 0, 1, 1 - _HEAD_INCHES / blocks.inches))
    axes.set_axis_off()
    for block, start in enumerate(blocks.starts):
        top = block * blocks.height / len(blocks.starts) + _HEAD_LINES
        _draw_block(plot, axes, blocks, start, top)
        _draw_tree(plot, axes, blocks, start, top)
    left = -_TREE - blocks.names - 2
    axes.set(xlim=(left, left + width / monospace_pitch(_FONT_SIZE)), ylim=(blocks.height, 0))
    swatches: list[Any] = [Patch(color=colour, label=label) for label, colour in plot.key.items()]
    for label, colour, marker in _EVENTS if plot.marks else ():
        swatches.append(Line2D([], [], label=label, color=colour, marker=marker, ms=4, lw=0))
    look: Any = {"handlelength": 0.8, "handletextpad": 0.4, "columnspacing": 1, "fontsize": 6.5}
    rows = [swatches]
    if plot.colouring == "residue":
        groups = residue_groups(plot.sheet.family.alphabet is DNA)
        rows.insert(0, [Patch(color=colour, label=label) for label, colour in groups.items()])
    for number, row in enumerate(rows):
        corner = 0.99, 1 + (0.14 * number - 0.04) / (blocks.inches - _HEAD_INCHES)
        key = Legend(
            axes, row, [it.get_label() for it in row], loc="lower right", bbox_to_anchor=corner,
            ncols=9, **look,
        )  # fmt: skip
        canvas.add_artist(key)


def _write(axes: "Axes", x: float, y: float, text: str, colour: str = MUTED, **look: Any) -> None:
    axes.text(x, y, text, color=colour, size=_FONT_SIZE, va="center", **look)


def _draw_block(plot: "SheetPlot", axes: "Axes", blocks: Blocks, start: int, top: float) -> None:
    count, width = len(plot.sheet.letters), blocks.starts.step
    stop, across = blocks.end_of(start), blocks.columns / width
    rows = slice(None, None, count // _MOST_PIXELS + 1)
    columns = slice(start, stop, (stop - start) // _MOST_PIXELS + 1)
    kept, right = plot.kept[columns], (stop - start) * across
    image = plot.image(rows, columns)
    image[:, ~kept] = 255 - (255 - image[:, ~kept]) // 5
    extent = 0, right, top + blocks.lines, top
    axes.imshow(
        image, extent=extent, aspect="auto", interpolation="nearest" if across < 1 else "none"
    )

    edges = np.linspace(0, right, len(kept) + 1)
    look: Any = {"fill": True, "linewidth": 0}
    stacked = plot.tracks.shares[columns].cumsum(axis=1).T
    for total, colour in reversed(list(zip(stacked, plot.tracks.swatches.values(), strict=True))):
        axes.stairs(top - 3.1 - 2 * total, edges, baseline=top - 3.1, color=colour, **look)
    _write(axes, -1, top - 4.1, plot.tracks.title, ha="right")
    for floor, (label, values) in zip(
        (top - 1.7, top - 0.3), plot.sheet.strips.items(), strict=True
    ):
        axes.stairs(floor - 1.1 * values[columns], edges, baseline=floor, color=MUTED, **look)
        _write(axes, -1, floor - 0.5, f"{label}, 0 to 1", ha="right")
    every = 10 if blocks.lettered else 10 ** len(str(width // 16))
    for column in range(start // every * every + every, stop + 1, every):
        _write(axes, (column - start - 0.5) * across, top - 5.7, str(column), ha="center")

    if blocks.lettered:
        lines = [*plot.sheet.rows, *([plot.ancestor.row] if plot.ancestor else [])]
        for line, row in enumerate(lines):
            y = top + line + (0.55 if line < count else 0.9)
            _write(axes, 0, y, row[start:stop], INK, family="monospace")
    if blocks.lettered and plot.rival and plot.ancestor:
        y, pairs = (
            top + count + 1.9,
            zip(plot.ancestor.row[start:stop], plot.rival_row[start:stop], strict=True),
        )
        _write(axes, 0, y, plot.rival_row[start:stop], INK, family="monospace")
        _write(axes, -1, y, f"by {plot.rival.label}", ha="right")
        for x, pair in enumerate(pairs):
            if pair[0] != pair[1]:
                colour = plot.rival.tracks.colours["-" not in pair]
                axes.bar(x + 0.5, 2, 1, y - 1.55, color=colour, alpha=0.5, lw=0)


def _draw_tree(plot: "SheetPlot", axes: "Axes", blocks: Blocks, start: int, top: float) -> None:
    """With the insertions and deletions that lie in the block."""
    from matplotlib.collections import LineCollection

    tree, left = plot.sheet.tree, -_TREE - blocks.names
    across, down = _TREE / (tree.depths.max() or 1), blocks.lines / len(tree.tips)
    x0, y0, x1, y1 = (tree.branches[name] for name in ("x0", "y0", "x1", "y1"))
    corners = np.stack([[x0, y0], [x0, y1], [x1, y1]]).transpose(2, 0, 1)
    corners = corners * [across, down] + [left, top + down / 2]
    axes.add_collection(LineCollection(list(corners), colors=INK, lw=0.6 if down == 1 else 0.25))
    if plot.marks:
        nodes, inserted, first, last, _ = plot.marks.indels
        within = ((first + last) / 2 - start) / (blocks.end_of(start) - start)
        share = 0.1 + 0.8 * np.clip(within, 0, 1)[:, None]
        places = corners[nodes, 1] * (1 - share) + corners[nodes, 2] * share
        for kind, (_, colour, marker) in enumerate(_EVENTS):
            x, y = places[(inserted == kind) & (last >= start) & (first < blocks.end_of(start))].T
            size = 3 if down == 1 else 1.2
            axes.plot(x, y + (0.07 - 0.14 * kind) * size, marker, color=colour, ms=size, mew=0)
    if down == 1:
        names = [_shortened(tree.names[tip]) for tip in tree.tips]
        starts, (ends, ys) = [-1 - len(name) for name in names], corners[tree.tips, -1].T
        for line, (x, name) in enumerate(zip(starts, names, strict=True)):
            _write(axes, x, top + line + 0.55, name, INK, family="monospace")
        axes.hlines(ys, ends, np.subtract(starts, 0.5), colors="#b4bdc9", lw=0.4, linestyles=":")
    bar, floor = plot.sheet.scale_bar, top + blocks.lines + 0.9
    axes.plot([left, left + bar * across], [floor] * 2, color=INK, lw=0.6)
    _write(axes, left + bar * across + 0.6, floor, f"{bar:g} subst. per site")
    if plot.ancestor and blocks.lettered:
        axes.plot(*corners[plot.ancestor.node, -1], "o", color=RED, ms=3.5)
        _write(axes, -1, floor, _shortened(tree.names[plot.ancestor.node]), RED, ha="right")


def _shortened(name: str) -> str:
    """Names often differ only in their ends, as Pfam's do, so the middle goes."""
    half = _NAME_LETTERS[1] // 2
    return name if len(name) <= 2 * half else f"{name[:half]}…{name[1 - half :]}"


@dataclass(frozen=True)
class WrappedLogo(Logo):
    """In print a whole sequence needs several lines."""

    @property
    def _starts(self) -> range:
        length = max(len(self.shares), 1)
        lines = min(-(-length // _LOGO_COLUMNS), _MOST_LOGO_LINES)
        return range(0, length, -(-length // lines))

    @property
    def inches(self) -> float:
        return 0.3 + _LOGO_INCHES * len(self._starts)

    def draw(self, canvas: "SubFigure") -> None:
        starts = self._starts
        parts = canvas.subfigures(len(starts), squeeze=False, hspace=0)[:, 0]
        for start, part in zip(starts, parts, strict=True):
            shares = self.shares[start : start + starts.step]
            shares = np.pad(shares, [(0, starts.step - len(shares)), (0, 0)])
            label = self.axis_label * (start == starts[-1])
            Logo(shares, self.letters, axis_label=label, bits=self.bits, first=start + 1).draw(part)
