"""What every command shares: the site that `--db` names."""

from typing import Annotated

import typer

from radiomap.api import RadioMap
from radiomap.cli.output import progress_bars

SnapshotName = Annotated[str, typer.Argument(help="A snapshot, such as v1.")]
ModelName = Annotated[str, typer.Argument(help="A model, such as m1.")]
SnapshotOption = Annotated[str | None, typer.Option(help="A snapshot; by default one of the current data.")]
RecipeOption = Annotated[str, typer.Option(help="How networks are trained: default, paper, or a TOML file.")]
SeedOption = Annotated[int, typer.Option(help="The same seed repeats a run on the same machine.")]


def open_site(context: typer.Context) -> RadioMap:
    """The site, with progress bars, closed when the command ends."""
    progress = context.with_resource(progress_bars())
    site: RadioMap = context.with_resource(RadioMap(context.obj, progress=progress))
    return site


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True)
