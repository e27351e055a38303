"""`points ...`."""

from typing import Annotated

import typer

from radiomap.cli.context import command_group, open_site
from radiomap.cli.output import Format, FormatOption, show_rows
from radiomap.cli.reading import parse_xy
from radiomap.cli.site import show_change

app = command_group("List, move and name surveyed points.")
Point = Annotated[str, typer.Argument(help="A point's id, from `points list`, or a place's name.")]
Walk = Annotated[bool, typer.Option("--walk", help="Points of walks, which have ids of their own.")]


@app.command("list")
def list_points(context: typer.Context, walk: Walk = False, output: FormatOption = Format.table) -> None:
    """List the reference points."""
    columns = ["id", *["trajectory"] * walk, "x", "y", "floor", "place", "scans"]
    show_rows([vars(point) for point in open_site(context).points.list(walk=walk)], output, columns)


@app.command()
def move(
    context: typer.Context,
    point: Point,
    to: Annotated[str, typer.Option(metavar="X,Y", help="The right position, in metres.")],
    floor: Annotated[int | None, typer.Option(help="The right floor; by default it stays.")] = None,
    walk: Walk = False,
    output: FormatOption = Format.table,
) -> None:
    """Correct a point's position, or give a named place one."""
    show_change(open_site(context).points.move(_id_or_name(point), *parse_xy(to), floor, walk=walk), output)


@app.command()
def rename(
    context: typer.Context,
    point: Point,
    place: Annotated[str, typer.Argument(help="The new name, or '' for none.")],
    walk: Walk = False,
    output: FormatOption = Format.table,
) -> None:
    """Name a point, or rename every point of a place."""
    show_change(open_site(context).points.rename(_id_or_name(point), place, walk=walk), output)


def _id_or_name(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 10 else text
