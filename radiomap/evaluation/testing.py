"""Testing a model on labelled scans."""

from dataclasses import replace

import numpy as np
import polars as pl

from radiomap.digests import row_digests, scan_digests, signed
from radiomap.errors import RadioMapError
from radiomap.evaluation.metrics import Evaluation, resampling_groups
from radiomap.geodesy import Origin
from radiomap.model import Model, Tracking
from radiomap.models.walks import as_passes
from radiomap.queries import numbers
from radiomap.scans import IS_LABELLED, POSITION, Log, Scans

_FIX_SCHEMA = {
    "scan": pl.String,
    "x": pl.Float64,
    "y": pl.Float64,
    "floor": pl.Int32,
    "place": pl.String,
    "radius": pl.Float64,
    "status": pl.String,
}


def labelled_scans(log: Log, origin: Origin | None) -> Scans:
    """A test log in the site's frame."""
    scans = log.scans()
    if scans.table.filter(IS_LABELLED).is_empty():
        raise RadioMapError(f"{log.name} has no positions or places to test against. See --points and --at.")
    if scans.table["x"].is_not_null().any() and log.in_degrees != bool(origin):
        raise RadioMapError(f"One of {log.name} and the site is in degrees and the other in metres.")
    return replace(scans, table=origin.project(scans.table)) if origin and log.in_degrees else scans


def evaluate_model(model: Model, name: str, test: Scans, tracking: Tracking, storey_m: float) -> Evaluation:
    queries, table = model.queries(test), test.table
    if all(table["x" if part == "position" else part].is_null().all() for part in model.locators):
        raise RadioMapError(
            f"{name} gives each scan's {' and '.join(model.locators)}, which the test scans lack."
        )
    walk, time_s = as_passes(
        queries.walk, table.select("x", "y").to_numpy(), numbers(table["floor"]), queries.time_s
    )
    fixes = model.locate_queries(replace(queries, walk=walk, time_s=time_s), tracking)
    truth = table.select(pl.col(POSITION).name.prefix("true_"), "trajectory", is_labelled=IS_LABELLED)
    rows = pl.DataFrame({name: [getattr(fix, name) for fix in fixes] for name in _FIX_SCHEMA}, _FIX_SCHEMA)
    miss = [pl.col(axis) - pl.col(f"true_{axis}") for axis in ("x", "y", "floor")]
    error_m = (miss[0] ** 2 + miss[1] ** 2 + (miss[2].fill_null(0) * storey_m) ** 2).sqrt()
    rows = rows.hstack(truth).with_columns(
        resampling_groups(table), error_m=error_m, walk=walk, time_s=time_s
    )
    return Evaluation(name, rows.filter("is_labelled").drop("is_labelled"))


def overlap_notices(test: Scans, known: Scans, snapshot: str) -> list[str]:
    """A model is flattered by scans that it was trained on."""
    has_times = all(scans.table["time_ms"].is_not_null().all() for scans in (test, known))

    def digests(scans: Scans) -> pl.Series:
        heard = signed(scan_digests(scans.readings, ("ap", "rss_dbm"), len(scans)))
        # A few APs can give the same readings twice by chance, so the time or the label must match too.
        context = scans.table.select("time_ms" if has_times else ["x", "y", "place"])
        return signed(row_digests([heard, *context])).filter(scans.table.select(IS_LABELLED).to_series())

    count = int(np.isin(digests(test), digests(known)).sum())
    text = (
        f"Warning: {count:,} of {len(test):,} test scans also occur in {snapshot}, so these figures flatter."
    )
    return [text] if count else []
