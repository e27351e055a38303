"""`snapshot ...`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from radiomap.cli.context import SnapshotName, command_group, open_site
from radiomap.cli.health import show_findings
from radiomap.cli.output import Format, FormatOption, notice, show_record, show_rows
from radiomap.errors import RadioMapError
from radiomap.filters import Filters
from radiomap.records import SnapshotInfo

app = command_group("Freeze the data under a name, to train on it and come back to it.")
_COLUMNS = ("name", "created", "scans", "readings", "aps", "reference_points", "trajectories", "content_hash")


@app.command()
def create(
    context: typer.Context,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only scans from this date or time on; UTC by default.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Only scans before this.")] = None,
    device: Annotated[list[str] | None, typer.Option(help="Only this device's scans. Repeatable.")] = None,
    without_device: Annotated[list[str] | None, typer.Option(help="Not this device's. Repeatable.")] = None,
    floor: Annotated[list[int] | None, typer.Option(help="Only this floor's. Repeatable.")] = None,
    latest: Annotated[bool, typer.Option("--latest", help="Only each point's latest survey.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Freeze the current data as the next of v1, v2, ..."""
    filters = Filters(_time(since), _time(until), device or (), without_device or (), floor or (), latest)
    _show(open_site(context).snapshots.create(filters), output)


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
def diff(
    context: typer.Context,
    old: SnapshotName,
    new: Annotated[str | None, typer.Argument(help="A later snapshot; by default the current data.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """Show what changed: scans and points, and APs that are gone, new, shifted or replaced."""
    difference = open_site(context).snapshots.diff(old, new)
    if output is Format.json:
        show_record(difference, output)
        return
    if output is Format.table:
        print(*difference.summary(), *[""] * bool(difference.aps), sep="\n")
    if difference.aps or output is Format.csv:
        show_rows(difference.aps, output, ("change", "ap", "ssid", "replaced_by", "old_dbm", "new_dbm"))
    if difference.findings and output is Format.table:
        print()
        show_findings(difference.findings, output, everything=True)


@app.command()
def export(
    context: typer.Context,
    name: SnapshotName,
    file: Annotated[Path, typer.Argument(help="Ending in .csv, .csv.gz, .parquet or .npz.")],
    layout: Annotated[
        Literal["long", "wide"], typer.Option(help="A row per reading, or per scan. Arrays are always wide.")
    ] = "long",
    normalised: Annotated[bool, typer.Option("--normalised", help="Levels from -1 to 1, not dBm.")] = False,
) -> None:
    """Write a snapshot to a file. A raw long CSV ingests back to the same content hash."""
    open_site(context).snapshots.export(name, file, layout, normalised=normalised)
    notice(f"Wrote {name} to {file}.")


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


def _time(text: str | None) -> datetime | None:
    try:
        return None if text is None else datetime.fromisoformat(text)
    except ValueError:
        raise RadioMapError(f"A time is written 2024-01-31 or 2024-01-31T19:25+01:00; not {text}.") from None


def _show(snapshot: SnapshotInfo, output: Format) -> None:
    show_record({"name": snapshot.name} | asdict(snapshot), output)
