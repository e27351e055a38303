"""The `radiomap` command, and its one error handler."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from radiomap import __version__
from radiomap.cli.output import notice
from radiomap.errors import RadioMapError

# By heading in the help: a command as module.function, or a group as its module.
_COMMANDS = {
    "From logs to positions": ("demo.demo", "ingest.ingest", "ingest.info", "train.train", "locate.locate"),
    "Judging a survey": ("evaluate.evaluate", "evaluate.compare", "health.check", "health.report"),
    "Live": ("collect.collect", "serve.serve"),
    "Managing a site": ("site.history", "site.undo", "site.copy"),
    "Its parts": ("snapshot", "model", "imports", "points", "aps", "floors"),
}


def build_app(wanted: str | None = None) -> typer.Typer:
    """With the `wanted` command alone, if there is one: building them all takes longer than locating."""
    # Typer's own tracebacks would print local variables, a database's password among them.
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)
    app.callback()(radiomap)
    paths = {path.rpartition(".")[2]: (path, panel) for panel, paths in _COMMANDS.items() for path in paths}
    for name in [wanted] if wanted in paths else paths:
        path, panel = paths[name]
        module = import_module(f"radiomap.cli.{path.partition('.')[0]}")
        if "." in path:
            app.command(rich_help_panel=panel)(getattr(module, name))
        else:
            app.add_typer(module.app, name=name, rich_help_panel=panel)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"radiomap {__version__}")
        raise typer.Exit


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
    # Collecting garbage while modules load, and again at exit, takes a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    words = sys.argv[3:] if sys.argv[1:2] == ["--db"] else sys.argv[1:]
    try:
        build_app(next(iter(words), None))(prog_name="radiomap")
    except RadioMapError as error:
        notice(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        notice(
            f"Error: {error.strerror or error}"
            + (f": {os.fsdecode(error.filename)}" if error.filename else "")
        )
        sys.exit(1)
