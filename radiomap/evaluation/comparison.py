"""The comparison of Bai et al.: seven single-scan methods, and four of them with the RNN."""

import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from radiomap import training
from radiomap.errors import RadioMapError
from radiomap.evaluation.metrics import Evaluation
from radiomap.evaluation.testing import evaluate_model, overlap_notices
from radiomap.models.recipes import NEIGHBOUR_METHODS, RNN_METHODS, SINGLE_SCAN_METHODS, Recipe
from radiomap.progress import Progress
from radiomap.scans import Scans
from radiomap.snapshot import Snapshot

TABLES = {1: SINGLE_SCAN_METHODS, 2: RNN_METHODS}
_FIGURES = ("mean_m", "std_m", "within_1m", "within_2m", "within_3m")


@dataclass(frozen=True)
class Comparison:
    runs: dict[str, list[Evaluation]]
    """Each method's evaluations, one per seed."""
    notices: list[str]

    def table(self, number: int) -> list[dict[str, Any]]:
        """The paper's table 1 or 2: means over the seeds, and how far the mean error varies between them."""
        rows = []
        for method in TABLES[number]:
            seeds = [run.metrics() for run in self.runs[method]]
            figures = {
                name: [seed[name] for seed in seeds if seed.get(name) is not None] for name in _FIGURES
            }
            means = {
                name: round(statistics.fmean(values), 2) if values else None
                for name, values in figures.items()
            }
            spread = round(statistics.stdev(figures["mean_m"]), 2) if len(figures["mean_m"]) > 1 else None
            rows.append(
                {"table": number, "method": method, **means, "seeds": len(seeds), "seed_std_m": spread}
            )
        return rows


def compare(
    snapshot: Snapshot, test: Scans, recipe: Recipe, seeds: int, storey_m: float, progress: Progress
) -> Comparison:
    if snapshot.table["x"].is_null().all():
        raise RadioMapError("The paper compares positions, and this site has only places. Use `evaluate`.")
    runs = defaultdict(list)
    for seed in range(seeds):
        # The RNN leaves its network as it was, so one fit fills a row of each table.
        methods = (*(() if seed else NEIGHBOUR_METHODS), "mlp", *RNN_METHODS)
        for trained in training.train(
            snapshot, training.Plan(methods, recipe, seed), progress, validate=False
        ):
            method = trained.model.legend.method
            single = method.removesuffix("-rnn")
            runs[single].append(evaluate_model(trained.model, single, test, "none", storey_m))
            if method in RNN_METHODS:
                runs[method].append(evaluate_model(trained.model, method, test, "track", storey_m))
    notices = overlap_notices(test, snapshot, snapshot.name)
    if test.table["trajectory"].is_null().all():
        notices.append(
            "The test log has no walks. The RNN acts only where a device's timed scans follow closely."
        )
    return Comparison(dict(runs), notices)
