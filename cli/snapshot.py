"""`snapshot ...`."""

from dataclasses import asdict
from typing import Annotated

import typer

from radiomap.cli.context import SnapshotName, command_group, open_site
from radiomap.cli.output import Format, FormatOption, show_record, show_rows
from radiomap.records import SnapshotInfo

app = command_group("Freeze the data under a name, to train on it and come back to it.")
_COLUMNS = ("name", "created", "scans", "readings", "aps", "reference_points", "trajectories", "content_hash")


@app.command()
def create(context: typer.Context, output: FormatOption = Format.table) -> None:
    """Freeze the current data as the next of v1, v2, ..."""
    _show(open_site(context).snapshots.create(), output)


@app.command("list")
def list_snapshots(context: typer.Context, output: FormatOption = Format.table) -> None:
    """List the snapshots."""
    show_rows(open_site(context).snapshots.list(), output, _COLUMNS)


@app.command()
def show(
    context: typer.Context,
    name: SnapshotName,
    aps: Annotated[bool, typer.Option("--aps", help="List its APs in order, with their bounds.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Describe a snapshot."""
    snapshots = open_site(context).snapshots
    if aps:
        show_rows(snapshots.load(name).aps.to_dicts(), output)
    else:
        _show(snapshots.show(name), output)


@app.command()
def verify(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(help="Snapshots; by default all.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """Check that snapshots still have the content they were frozen with. Exits with 1 if one does not."""
    snapshots = open_site(context).snapshots
    intact = {name: snapshots.verify(name) for name in names or [each.name for each in snapshots.list()]}
    rows = [{"name": name, "status": "ok" if is_intact else "damaged"} for name, is_intact in intact.items()]
    show_rows(rows, output, ("name", "status"))
    if not all(intact.values()):
        raise typer.Exit(1)


def _show(snapshot: SnapshotInfo, output: Format) -> None:
    show_record({"name": snapshot.name} | asdict(snapshot), output)
