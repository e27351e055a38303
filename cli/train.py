"""`train`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from radiomap.cli.context import RecipeOption, SeedOption, SnapshotOption, open_site
from radiomap.cli.output import Format, FormatOption, notice, show_rows
from radiomap.models.recipes import METHODS
from radiomap.records import ModelInfo

_FIGURES = ("mean_m", "median_m", "p90_m", "floor_hit", "place_hit")


def train(
    context: typer.Context,
    snapshot: SnapshotOption = None,
    method: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(METHODS)}. By default sisae-rnn and posterior.")
    ] = None,
    recipe: RecipeOption = "default",
    seed: SeedOption = 0,
    output: FormatOption = Format.table,
) -> None:
    """Train models, print their errors on held-out points and walks, and activate the best."""
    show_trained(open_site(context).train(snapshot, method=method, recipe=recipe, seed=seed), output)


def show_trained(models: Sequence[ModelInfo], output: Format) -> None:
    best = models[0]
    for model in models:
        for note in model.notes:
            notice(f"{model.name}: {note}")
    notice(f"Trained on {best.snapshot}; {best.name} is active. Figures are for held-out scans.")
    if output is Format.json:
        show_rows(models, output)
        return
    figures = [name for name in _FIGURES if name in best.validation]
    rows = [vars(model) | model.validation for model in models]
    baseline = {"method": "wknn (baseline)"} | {name: best.validation[f"wknn_{name}"] for name in figures}
    show_rows([*rows, baseline], output, ["name", "active", "method", *figures, "train_s"])
