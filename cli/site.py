"""`history`, `undo` and `copy`."""

from typing import Annotated

import typer

from radiomap.cli.context import open_site
from radiomap.cli.output import Format, FormatOption, notice, show_record, show_rows
from radiomap.records import Change
from radiomap.text import printable


def history(context: typer.Context, output: FormatOption = Format.table) -> None:
    """List the corrections made to imports, points, APs and floor plans."""
    show_rows(open_site(context).history.list(), output, ("id", "created", "description", "undone"))


def undo(
    context: typer.Context,
    change: Annotated[
        int | None, typer.Argument(help="A number from `history`; by default the last.")
    ] = None,
    output: FormatOption = Format.table,
) -> None:
    """Take back a correction. To take back an ingest, use `imports retract`."""
    show_change(open_site(context).history.undo(change), output)


def copy(
    context: typer.Context,
    destination: Annotated[
        str, typer.Argument(help="A new SQLite file, or an empty Postgres database's URL.")
    ],
    output: FormatOption = Format.table,
) -> None:
    """Copy the whole site, to back it up or to change back ends. It may be in use meanwhile."""
    show_record(open_site(context).copy(destination), output)


def show_change(change: Change, output: Format) -> None:
    if output is not Format.table:
        show_record(change, output)
    elif change.undone:
        print(printable(f"Undid change {change.id}: {change.description}."))
    else:
        print(printable(f"Change {change.id}: {change.description}."))
        notice(f"Snapshots and models are as they were. `radiomap undo {change.id}` takes it back.")
