"""What every command shares: options, progress and output."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from phylolens.core import InputError
from phylolens.core.errors import quoted
from phylolens.core.version import __version__

if TYPE_CHECKING:
    from .plots import Plot

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
FigurePath = Annotated[
    Path | None, typer.Option("--figure", help="Write figures to a .svg, .pdf, .png or .html file.")
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"],
    typer.Option("--device", help="Where grids and batches run. auto takes a GPU if it is faster."),
]


def assignments(texts: Iterable[str] | None) -> dict[str, float]:
    """The values of repeated NAME=VALUE options."""
    values = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        try:
            values[name.strip()] = float(value)
        except ValueError:
            raise InputError(f"{quoted(text)} must have the form NAME=NUMBER") from None
    return values


def check_outputs(inputs: Iterable[Path], figure: Path | None, *others: Path | None) -> None:
    """Refuse, before any long work, outputs that cannot be written or that would destroy a file."""
    if figure and figure.suffix.lower() not in (".svg", ".pdf", ".png", ".html"):
        raise InputError(f"{figure.name}: a figure's name must end in .svg, .pdf, .png or .html")
    taken = {path.resolve() for path in inputs}
    for path in filter(None, [figure, *others]):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command")
        if path.is_dir() or not path.parent.is_dir():
            cause = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"{path}: cannot be written ({cause})")
        taken.add(path.resolve())


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        task = bars.add_task(label, total=None)

        def report(share: float) -> None:
            if not math.isnan(share):
                bars.update(task, total=1, completed=share)

        yield report


def json_text(result: Mapping[str, Any]) -> str:
    """Strict JSON, with the version. Infinite and undefined numbers are null."""

    def plain(value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps({"phylolens": __version__, **plain(result)}) + "\n"


def write_figure(path: Path, plots: Sequence["Plot"], parameters: Mapping[str, object]) -> None:
    from phylolens.core.io import write_whole

    from .export import render

    write_whole(path, render(plots, path.suffix[1:].lower(), parameters))
