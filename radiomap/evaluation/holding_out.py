"""Training on most of a snapshot and testing on the rest."""

from collections import defaultdict

import numpy as np
import polars as pl

from radiomap import training
from radiomap.errors import RadioMapError
from radiomap.evaluation.metrics import Evaluation, resampling_groups
from radiomap.evaluation.testing import evaluate_model
from radiomap.model import Tracking
from radiomap.models import splits
from radiomap.models.data import NONE, Bools
from radiomap.progress import Progress
from radiomap.queries import numbers
from radiomap.scans import IS_LABELLED
from radiomap.snapshot import Snapshot

UNITS = ("points", "walks", "devices", "days")


def held_out_masks(table: pl.DataFrame, unit: str | None, seed: int) -> list[Bools]:
    """Up to five masks over the scans. By default points are held out, or walks if there are no points."""
    is_standing = pl.col("trajectory").is_null()
    unit = unit or ("walks" if table.filter(IS_LABELLED, is_standing).is_empty() else "points")
    if unit not in UNITS:
        raise RadioMapError(f"What can be held out: {', '.join(UNITS)}.")
    key = {
        "points": pl.when(is_standing).then(resampling_groups(table)),
        "walks": pl.col("trajectory"),
        "devices": pl.col("device"),
        "days": pl.col("time_ms") // 86_400_000,
    }[unit]
    group = numbers(table.select(pl.when(IS_LABELLED).then(key)).to_series())
    if group.max() < 1:
        raise RadioMapError(
            f"Holding out {unit} needs at least two of them, and there are {group.max() + 1}."
        )
    masks = splits.folds(group.clip(min=0), np.random.default_rng(seed))
    return [mask & (group != NONE) for mask in masks]


def cross_validate(
    snapshot: Snapshot,
    masks: list[Bools],
    plan: training.Plan,
    tracking: Tracking,
    storey_m: float,
    progress: Progress,
) -> list[Evaluation]:
    parts = defaultdict(list)
    for fold, mask in enumerate(masks):
        unseen = snapshot.subset(mask)
        for trained in training.train(snapshot.subset(~mask), plan, progress):
            method = trained.model.legend.method
            rows = evaluate_model(trained.model, method, unseen, tracking, storey_m).scans
            parts[method].append(rows.with_columns(pl.col("group", "walk") * splits.N_FOLDS + fold))
    return [Evaluation(method, pl.concat(rows)) for method, rows in parts.items()]
