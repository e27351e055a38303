"""`model ...`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from radiomap.cli.context import ModelName, command_group, open_site
from radiomap.cli.output import Format, FormatOption, notice, show_record, show_rows
from radiomap.records import ModelInfo

app = command_group("List, inspect, roll back, export and delete trained models.")
_COLUMNS = (
    "name",
    "active",
    "method",
    "snapshot",
    "lags_data",
    "recipe_name",
    "seed",
    "held_out_m",
    "created",
)


@app.command("list")
def list_models(context: typer.Context, output: FormatOption = Format.table) -> None:
    """List the models, with their mean errors on held-out scans and whether the data has changed since."""
    show_models(open_site(context).models.list(), output)


@app.command()
def show(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="A model; by default the active one.")] = None,
    output: FormatOption = Format.table,
) -> None:
    """Show a model's lineage: snapshot, recipe, seed, versions and validation."""
    show_record(open_site(context).models.show(name), output)


@app.command()
def use(context: typer.Context, name: ModelName, output: FormatOption = Format.table) -> None:
    """Make a model the active one, which `locate` uses."""
    show_models([open_site(context).models.use(name)], output)


@app.command()
def export(
    context: typer.Context,
    name: ModelName,
    file: Annotated[Path, typer.Argument(help="Any name, such as office.model; or one that ends in .onnx.")],
) -> None:
    """Write a model as one file that `locate --model FILE` uses without a database, or as ONNX."""
    open_site(context).models.export(name, file)
    notice(f"Wrote {name} to {file}.")


@app.command()
def delete(context: typer.Context, name: ModelName) -> None:
    """Delete a model. Its name is not used again."""
    open_site(context).models.delete(name)
    notice(f"Deleted {name}.")


def show_models(models: Sequence[ModelInfo], output: Format) -> None:
    rows = [
        asdict(model)
        | {"recipe_name": model.recipe.get("name"), "held_out_m": model.validation.get("mean_m")}
        for model in models
    ]
    show_rows(rows, output, _COLUMNS)
