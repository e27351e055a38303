"""`evaluate` and `compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from radiomap.cli.context import RecipeOption, SeedOption, SnapshotOption, open_site
from radiomap.cli.locate import NoTrack, Smooth, tracking_of
from radiomap.cli.output import Format, FormatOption, notice, show_rows, show_side_by_side
from radiomap.cli.reading import reads_logs, source_of
from radiomap.errors import RadioMapError
from radiomap.read_options import ReadOptions


class Unit(StrEnum):
    points = "points"
    walks = "walks"
    devices = "devices"
    days = "days"


class FigureFormat(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


Figures = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save figures in this folder.")]
FigureFormatOption = Annotated[FigureFormat, typer.Option(help="The figures' file type.")]
Storey = Annotated[float, typer.Option(min=0, help="Metres of error per wrong floor.")]
_TEST_HELP = "A labelled log. It is not ingested."


@reads_logs()
def evaluate(
    context: typer.Context,
    reading: ReadOptions,
    test: Annotated[Path | None, typer.Argument(help=_TEST_HELP)] = None,
    model: Annotated[list[str] | None, typer.Option(help="A model to test; repeat to compare.")] = None,
    hold_out: Annotated[
        Unit | None, typer.Option(help="Without a log: train on most of a snapshot and test on the rest.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="A method to hold out for; repeat to compare.")
    ] = None,
    folds: Annotated[int, typer.Option(min=1, max=5, help="How many fifths to hold out in turn.")] = 1,
    snapshot: SnapshotOption = None,
    recipe: RecipeOption = "default",
    seed: SeedOption = 0,
    no_track: NoTrack = False,
    smooth: Smooth = False,
    storey_m: Storey = 0.0,
    figures: Figures = None,
    figure_format: FigureFormatOption = FigureFormat.png,
    output: FormatOption = Format.table,
) -> None:
    """Measure accuracy on a labelled log, or on held-out parts of a snapshot."""
    site, tracking = open_site(context), tracking_of(no_track, smooth)
    if (test and (hold_out or method or snapshot or (folds, recipe, seed) != (1, "default", 0))) or (
        model and not test
    ):
        raise RadioMapError("Give either a log and --model, or --hold-out with the options for training.")
    if test:
        results = site.evaluate(
            source_of(test), reading, models=model or (), tracking=tracking, storey_m=storey_m
        )
    else:
        results = site.cross_validate(
            hold_out,
            snapshot,
            methods=method or (),
            folds=folds,
            recipe=recipe,
            seed=seed,
            tracking=tracking,
            storey_m=storey_m,
        )
    for line in dict.fromkeys(line for result in results for line in result.notices):
        notice(line)
    show_side_by_side([{"model": result.name} | result.metrics() for result in results], output)
    if figures:
        from radiomap.report.accuracy import save_accuracy_figures

        notice("Saved " + ", ".join(map(str, save_accuracy_figures(results, figures, figure_format))))


@reads_logs()
def compare(
    context: typer.Context,
    reading: ReadOptions,
    test: Annotated[Path, typer.Argument(help=_TEST_HELP)],
    snapshot: SnapshotOption = None,
    recipe: RecipeOption = "default",
    seeds: Annotated[int, typer.Option(min=1, help="Train each network this many times.")] = 3,
    storey_m: Storey = 0.0,
    figures: Figures = None,
    figure_format: FigureFormatOption = FigureFormat.png,
    output: FormatOption = Format.table,
) -> None:
    """Repeat the paper's comparison on this site: its two tables and its figures. Stores no model."""
    result = open_site(context).compare(
        source_of(test), reading, snapshot=snapshot, recipe=recipe, seeds=seeds, storey_m=storey_m
    )
    for line in result.notices:
        notice(line)
    tables = {"Single scans": result.table(1), "With the RNN": result.table(2)}
    if output is Format.table:
        for title, rows in tables.items():
            print(title)
            show_rows(rows, output, [name for name in rows[0] if name != "table"])
            print()
    else:
        show_rows([row for rows in tables.values() for row in rows], output)
    if figures:
        from radiomap.report.accuracy import save_comparison_figures

        notice("Saved " + ", ".join(map(str, save_comparison_figures(result, figures, figure_format))))
