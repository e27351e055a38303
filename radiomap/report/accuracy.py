"""Figures of how accurate models are."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from radiomap.errors import RadioMapError
from radiomap.evaluation.comparison import TABLES, Comparison
from radiomap.evaluation.metrics import Evaluation


def cdf_figure(results: Sequence[Evaluation]) -> Figure:
    figure = Figure((6.4, 4.2), layout="constrained")
    axes, shares = figure.add_subplot(), np.linspace(0, 1, 401)
    for result in results:
        label = f"{result.name}: mean {np.mean(result.errors_m.to_numpy()):.2f} m"
        axes.plot(np.quantile(result.errors_m, shares), shares, label=label)
    reach_m = max(float(np.quantile(result.errors_m, 0.98)) for result in results)
    axes.set(xlabel="Error (m)", ylabel="Scans within it", xlim=(0, reach_m + 0.01), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    return figure


def error_map_figure(result: Evaluation) -> Figure:
    """The mean error at each true position, a panel per floor."""
    points = result.scans.drop_nulls("error_m").group_by("true_floor", "true_x", "true_y")
    floors = points.agg(pl.col("error_m").mean()).sort("true_floor", "error_m").partition_by("true_floor")
    figure, panels = _panels(len(floors), result.scans)
    top_m = float(np.quantile(result.errors_m, 0.95))
    for axes, rows in zip(panels, floors, strict=True):
        dots = axes.scatter(
            rows["true_x"], rows["true_y"], 18, rows["error_m"], cmap="viridis_r", vmin=0, vmax=top_m
        )
        axes.set_title("" if rows["true_floor"][0] is None else f"Floor {rows['true_floor'][0]}")
    figure.colorbar(dots, ax=panels, label="Mean error (m)", shrink=0.8, extend="max")
    figure.suptitle(result.name)
    return figure


def walk_figure(results: Sequence[Evaluation]) -> Figure:
    """The longest walk over its truth, a panel per model."""
    walks = _walking(results[0])["walk"]
    longest = walks.mode().min()
    rows = [
        result.scans.filter(pl.col("walk") == longest).sort("time_s", maintain_order=True)
        for result in results
    ]
    figure, panels = _panels(len(results), rows[0])
    for number, (axes, result, walk) in enumerate(zip(panels, results, rows, strict=True)):
        axes.plot(walk["true_x"], walk["true_y"], color="0.2", linewidth=2, label="truth")
        axes.plot(
            walk["x"], walk["y"], ".-", color=f"C{number}", linewidth=0.7, markersize=3, label="located"
        )
        axes.set_title(f"{result.name}: mean {np.nanmean(walk['error_m'].to_numpy()):.2f} m")
    panels[0].legend(frameon=False)
    return figure


def save_accuracy_figures(results: Sequence[Evaluation], folder: Path, suffix: str) -> list[Path]:
    _require_errors(results)
    figures = {"cdf": cdf_figure(results)}
    figures |= {f"error-map-{result.name.split()[0]}": error_map_figure(result) for result in results}
    if len(_walking(results[0])):
        figures["walk"] = walk_figure(results)
    return save_figures(figures, folder, suffix)


def save_comparison_figures(comparison: Comparison, folder: Path, suffix: str) -> list[Path]:
    """The paper's figures 7 to 9, for the first seed."""
    first = {method: runs[0] for method, runs in comparison.runs.items()}
    _require_errors(list(first.values()))
    figures = {
        name: cdf_figure([first[method] for method in TABLES[number]])
        for number, name in ((1, "cdf-single-scan"), (2, "cdf-rnn"))
    }
    if len(_walking(first["wknn"])):
        figures["walk"] = walk_figure([first[method] for method in ("wknn", *TABLES[2])])
    return save_figures(figures, folder, suffix)


def save_figures(figures: dict[str, Figure], folder: Path, suffix: str) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.{suffix}" for name in figures]
    for figure, path in zip(figures.values(), paths, strict=True):
        figure.savefig(path, dpi=150)
    return paths


def _require_errors(results: Sequence[Evaluation]) -> None:
    if not all(len(result.errors_m) for result in results):
        raise RadioMapError("Figures need positions, in both the model and the test scans.")


def _walking(result: Evaluation) -> pl.DataFrame:
    return result.scans.drop_nulls(["trajectory", "error_m"])


def _panels(count: int, scans: pl.DataFrame) -> tuple[Figure, list[Axes]]:
    """Maps to one scale, shaped like the area that they show."""
    width_m, height_m = np.ptp(scans.select("true_x", "true_y").drop_nulls().to_numpy(), axis=0) + 4
    tallness = float(np.clip(height_m / width_m, 0.3, 1.6))
    columns = min(count, 2 if tallness < 0.7 else 3)
    rows, inches = -(-count // columns), 6.4 if columns == 1 else 4.8
    figure = Figure((inches * columns, (inches * 0.85 * tallness + 0.9) * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, sharex=True, sharey=True).flat)
    for axes in panels:
        axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    for axes in panels[count:]:
        axes.remove()
    return figure, panels[:count]
