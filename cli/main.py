"""The `radiomap` command, and its one error handler."""

import os
import sys
from typing import Annotated

import typer

from radiomap import __version__
from radiomap.cli import (
    aps,
    collect,
    demo,
    evaluate,
    floors,
    health,
    imports,
    ingest,
    locate,
    model,
    points,
    serve,
    site,
    snapshot,
    train,
)
from radiomap.cli.output import notice
from radiomap.errors import RadioMapError

# Typer's own tracebacks would print local variables, a database's password among them.
app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
for panel, commands in {
    "From logs to positions": (demo.demo, ingest.ingest, ingest.info, train.train, locate.locate),
    "Judging a survey": (evaluate.evaluate, evaluate.compare, health.check, health.report),
    "Live": (collect.collect, serve.serve),
    "Managing a site": (site.history, site.undo, site.copy),
}.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
for group in (snapshot, model, imports, points, aps, floors):
    app.add_typer(group.app, name=group.__name__.rpartition(".")[2], rich_help_panel="Managing a site")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"radiomap {__version__}")
        raise typer.Exit


@app.callback()
def radiomap(
    context: typer.Context,
    db: Annotated[
        str | None,
        typer.Option(
            envvar="RADIOMAP_DB",
            metavar="PATH|URL",
            help="A SQLite file or a postgresql:// URL. By default radiomap.db in this folder.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Collect Wi-Fi fingerprints, manage radio maps and locate phones indoors.

    New here? Try `radiomap demo`.
    """
    context.obj = db


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="radiomap")
    except RadioMapError as error:
        notice(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        notice(
            f"Error: {error.strerror or error}"
            + (f": {os.fsdecode(error.filename)}" if error.filename else "")
        )
        sys.exit(1)
