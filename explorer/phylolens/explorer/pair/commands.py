"""`phylolens align` and `phylolens model`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from phylolens.core import InputError

from .. import terminal
from ..terminal import AsJson, Device, FigurePath

if TYPE_CHECKING:
    from phylolens.core.compute.surface import Surface

    from .question import Answer


class Decoding(StrEnum):
    accurate = "accurate"
    cautious = "cautious"
    viterbi = "viterbi"
    sample = "sample"


class Layout(StrEnum):
    fasta = "fasta"
    stockholm = "stockholm"
    clustal = "clustal"
    phylip = "phylip"


Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter; see `phylolens model`."),
]


def register(app: typer.Typer) -> None:
    app.command()(align)
    app.command("model")(show_model)


def align(
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="One or two files: FASTA, Stockholm, Clustal or PHYLIP."),
    ] = None,
    example: Annotated[str | None, typer.Option(help="A bundled pair, such as dnaj.")] = None,
    first: Annotated[str | None, typer.Option(help="The name of the first record.")] = None,
    second: Annotated[str | None, typer.Option(help="The name of the second record.")] = None,
    model: Annotated[
        str | None, typer.Option(help="protein, dna or a model file. By default it suits the data.")
    ] = None,
    time: Annotated[float | None, typer.Option(help="By default it is fitted.")] = None,
    changes: Changes = None,
    decoding: Annotated[Decoding, typer.Option(help="Which alignment.")] = Decoding.accurate,
    seed: Annotated[int, typer.Option(min=0, help="For --decoding sample.")] = 1,
    rank: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="The Nth best distinct alignment, by likeliest path."),
    ] = None,
    ranked: Annotated[
        Path | None, typer.Option(help="Write the best --rank alignments, or 100, here as TSV.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the alignment here.")
    ] = None,
    layout: Annotated[
        Layout | None, typer.Option("--format", help="By default from the output's name, or fasta.")
    ] = None,
    residues: Annotated[
        Path | None, typer.Option(help="Write each residue's posteriors here, as TSV.")
    ] = None,
    surface: Annotated[
        str | None,
        typer.Option(metavar="NAME,NAME", help="Add a likelihood surface to --json and --figure."),
    ] = None,
    points: Annotated[int, typer.Option(help="The surface's points along each axis.")] = 33,
    device: Device = "auto",
    as_json: AsJson = False,
    figure: FigurePath = None,
) -> None:
    """Align two sequences under MixDom."""
    from phylolens.core import io, mixdom
    from phylolens.core.compute.devices import checked_device

    from ..aligning.records import chosen_pair
    from ..tables import surface_fields
    from . import reports
    from .examples import example_sequences
    from .question import Question

    checked_device(device)
    terminal.check_outputs([*(files or ()), Path(model or "")], figure, output, residues, ranked)
    if rank and decoding not in (Decoding.accurate, Decoding.viterbi):
        raise InputError(f"--rank orders alignments by likeliest path, and not by {decoding}")
    decoding = Decoding.viterbi if rank else decoding
    if surface and (surface.count(",") != 1 or not (as_json or figure)):
        raise InputError(
            "--surface takes two names, as in time,indel_scale, and --json or --figure"
        )
    (name_x, x), (name_y, y) = chosen_pair(
        files or [], example, first, second, example_sequences, "dnaj"
    )
    model, values = model or mixdom.default_model([x, y]), terminal.assignments(changes)
    base, time = mixdom.load(model), values.pop("time", time)
    changed = mixdom.with_values(base, **values)
    with terminal.progress("Aligning") as progress:
        asked = Question(changed, (name_x, name_y), x, y, time, decoding.value, seed, rank or 1)
        answer = asked.answer(progress)
        grid = None
        if surface:
            names = surface.replace(" ", "").split(",")
            grid = mixdom.surface(
                changed,
                x,
                y,
                answer.result.time,
                *names,
                points=points,
                device=device,
                progress=progress,
            )

    text = reports.alignment_file(answer, layout or io.writers.layout_for(output))
    if output:
        io.write_whole(output, text)
    if residues:
        io.write_whole(residues, reports.residue_table(answer))
    if ranked:
        io.write_whole(ranked, reports.ranked_table(answer, rank or 100))
    if figure:
        stamp = {
            "model": Path(model).name,
            "time": answer.result.time,
            **values,
            "decoding": decoding,
            **({"rank": rank} if rank else {}),
        }
        terminal.write_figure(figure, _plots(answer, grid), stamp)
    if as_json:
        more = {"surface": surface_fields(grid)} if grid else {}
        sys.stdout.write(terminal.json_text(reports.summary(answer) | more))
        return
    for label, value, note in reports.headline(answer, answer.fit) + reports.rank_facts(answer):
        print(f"{label:15}{value:>10}  {note}".rstrip(), file=sys.stderr)
    if not output:
        sys.stdout.write(text)


def _plots(answer: "Answer", surface: "Surface | None") -> list[Any]:
    from phylolens.core import mixdom

    from ..plots import Mark
    from . import pictures

    plots = [pictures.posterior_map(answer), pictures.alignment_text(answer)]
    if surface:
        model = answer.question.model
        values = {"time": answer.result.time, **mixdom.parameter_values(model)}
        here = Mark("current", values[surface.x_axis.name], values[surface.y_axis.name])
        plots.append(pictures.surface_plot(surface, model, [here]))
    return plots


def show_model(
    model: Annotated[
        str, typer.Argument(help="protein, dna, a .json model or an .npz checkpoint.")
    ],
    changes: Changes = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save it as a .json model file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List a MixDom model's parameters, change them, or convert a checkpoint."""
    from phylolens.core import mixdom

    loaded = mixdom.with_values(mixdom.load(model), **terminal.assignments(changes))
    values = mixdom.parameter_values(loaded)
    if output:
        mixdom.save(loaded, output)
    if as_json:
        sys.stdout.write(terminal.json_text({"shape": loaded.shape, "parameters": values}))
    elif not output:
        print(f"{repr(loaded).strip('<>')}; mean length {loaded.mean_length:.0f}")
        print(*(f"{name:26}{value:.6g}" for name, value in values.items()), sep="\n")
