"""`demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from radiomap.api import RadioMap
from radiomap.cli.locate import COLUMNS
from radiomap.cli.output import Format, notice, progress_bars, show_rows, show_side_by_side
from radiomap.cli.serve import HostOption, PortOption, listen, run_server
from radiomap.cli.train import show_trained
from radiomap.errors import RadioMapError


def demo(
    context: typer.Context,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the logs and the database in this new folder.")
    ] = None,
    serve: Annotated[
        bool, typer.Option("--serve", help="Then replay the test walk on the web page.")
    ] = False,
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
) -> None:
    """Run the whole job on a simulated office. Your own database is not touched."""
    from radiomap import sample

    if keep and keep.exists() and any(keep.iterdir()):
        raise RadioMapError(f"{keep} is not empty. Give --keep a new folder.")
    listener = listen(host, port) if serve else None
    folder = keep or Path(context.with_resource(tempfile.TemporaryDirectory()))
    sample.write(folder)
    site = context.with_resource(
        RadioMap(folder / "radiomap.db", progress=context.with_resource(progress_bars()))
    )
    print("This office is simulated: its errors say nothing about real buildings.")

    _announce(f"ingest {sample.REFERENCE_POINTS} {sample.TRAINING_WALK}")
    stored = list(site.ingest_all([folder / sample.REFERENCE_POINTS, folder / sample.TRAINING_WALK]))
    show_rows(stored, Format.table, ("file", "scans", "readings", "aps", "reference_points", "trajectories"))
    _announce("snapshot create")
    show_rows([site.snapshots.create()], Format.table, ("name", "scans", "aps", "content_hash"))
    _announce("train --snapshot v1")
    show_trained(site.train("v1"), Format.table)
    _announce(f"locate --scan {sample.TEST_WALK} | head -n 6")
    show_rows(site.locate(folder / sample.TEST_WALK)[:5], Format.table, COLUMNS)
    _announce(f"evaluate {sample.TEST_WALK} --model m1 --model m2")
    results = site.evaluate(folder / sample.TEST_WALK, models=["m1", "m2"])
    show_side_by_side([{"model": result.name} | result.metrics() for result in results], Format.table)
    notice(f"\nThe logs and the database are in {keep}." if keep else "\nTo explore it, add --keep FOLDER.")
    if listener:
        from radiomap.server.replay import prepare_sample

        _announce("serve")
        run_server(listener, str(folder / "radiomap.db"), replay=prepare_sample(site, folder))


def _announce(command: str) -> None:
    typer.secho(f"\n$ radiomap {command}", bold=True)
