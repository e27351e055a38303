"""`floors ...`."""

from pathlib import Path
from typing import Annotated

import typer

from radiomap.cli.context import command_group, open_site
from radiomap.cli.output import Format, FormatOption, show_rows
from radiomap.cli.reading import parse_xy
from radiomap.cli.site import show_change

app = command_group("Attach a plan to each floor, for the report and the web page.")
Floor = Annotated[int | None, typer.Option(help="Leave it out if the scans have no floor.")]
_COLUMNS = ("floor", "media_type", "width_px", "height_px", "metres_per_pixel", "origin_px")


@app.command("list")
def list_plans(context: typer.Context, output: FormatOption = Format.table) -> None:
    """List the plans."""
    show_rows(open_site(context).floors.list(), output, _COLUMNS)


@app.command()
def attach(
    context: typer.Context,
    image: Annotated[Path, typer.Argument(help="PNG, JPEG or WebP, up to 20 MB and 50 million pixels.")],
    scale: Annotated[float, typer.Option(metavar="METRES", help="Metres per pixel.")],
    origin: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y", help="The pixel, from the top left, where (0, 0) lies; by default the bottom left."
        ),
    ] = None,
    floor: Floor = None,
    output: FormatOption = Format.table,
) -> None:
    """Store a floor's plan in the database, in place of any it had. y runs up the image."""
    from radiomap.plans import MAX_BYTES

    with image.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    origin_px = None if origin is None else parse_xy(origin)
    show_change(open_site(context).floors.attach(floor, content, scale, origin_px), output)


@app.command()
def detach(context: typer.Context, floor: Floor = None, output: FormatOption = Format.table) -> None:
    """Stop using a floor's plan."""
    show_change(open_site(context).floors.detach(floor), output)
