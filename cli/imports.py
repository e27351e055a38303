"""`imports ...`."""

from typing import Annotated

import typer

from radiomap.cli.context import command_group, open_site
from radiomap.cli.output import Format, FormatOption, show_rows
from radiomap.cli.site import show_change

app = command_group("List the ingested logs, and take one out or put it back.")
Number = Annotated[int, typer.Argument(help="An import's id, from `imports list`.")]
_COLUMNS = ("id", "file", "reader", "scans", "new_scans", "new_readings", "created", "retracted")


@app.command("list")
def list_imports(context: typer.Context, output: FormatOption = Format.table) -> None:
    """List the imports."""
    show_rows(open_site(context).imports.list(), output, _COLUMNS)


@app.command()
def retract(context: typer.Context, number: Number, output: FormatOption = Format.table) -> None:
    """Leave an import out of later snapshots. Scans that another import also holds stay."""
    show_change(open_site(context).imports.retract(number), output)


@app.command()
def restore(context: typer.Context, number: Number, output: FormatOption = Format.table) -> None:
    """Bring back a retracted import."""
    show_change(open_site(context).imports.restore(number), output)
