"""`aps ...`."""

from typing import Annotated

import typer

from radiomap.cli.context import command_group, open_site
from radiomap.cli.output import Format, FormatOption, show_rows
from radiomap.cli.site import show_change

app = command_group("List access points, leave some out, and join a replaced one to its successor.")
Names = Annotated[list[str] | None, typer.Argument(help="Addresses or names; * and ? are wild.")]
Ssid = Annotated[str | None, typer.Option(metavar="PATTERN", help="Networks' names, such as '*iPhone*'.")]
_COLUMNS = ("name", "ssid", "band_ghz", "readings", "excluded", "merged_into")


@app.command("list")
def list_aps(context: typer.Context, ssid: Ssid = None, output: FormatOption = Format.table) -> None:
    """List the APs, the most heard first."""
    show_rows(open_site(context).aps.list(ssid), output, _COLUMNS)


@app.command()
def exclude(
    context: typer.Context, names: Names = None, ssid: Ssid = None, output: FormatOption = Format.table
) -> None:
    """Leave APs out of later snapshots. A pattern applies to the APs known now."""
    show_change(open_site(context).aps.exclude(*names or (), ssid=ssid), output)


@app.command()
def include(
    context: typer.Context, names: Names = None, ssid: Ssid = None, output: FormatOption = Format.table
) -> None:
    """Bring back excluded APs."""
    show_change(open_site(context).aps.include(*names or (), ssid=ssid), output)


@app.command()
def merge(
    context: typer.Context,
    old: Annotated[str, typer.Argument(help="The AP that was replaced.")],
    new: Annotated[str, typer.Argument(help="The AP that took its place.")],
    output: FormatOption = Format.table,
) -> None:
    """Treat two addresses as one AP, so that the old survey serves for the new one."""
    show_change(open_site(context).aps.merge(old, new), output)
