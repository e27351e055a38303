"""When a scan in a log is one that the database already holds."""

import numpy as np
import polars as pl

from radiomap.digests import Digests, row_digests, signed
from radiomap.scans import POSITION

_DAY_MS = 86_400_000


def scan_identities(table: pl.DataFrame, heard: Digests) -> pl.Series:
    """A digest per scan that survives its log being grown, cut, renamed or saved another way.

    `heard` digests each scan's readings. With a time of day, they identify the scan, so that reading the
    log again with other labels relabels it. Without one, equal readings may be chance, and so the label
    and the log's id count too; failing an id, so does every earlier scan with that label.
    """
    is_timed = (pl.col("time_ms") % _DAY_MS != 0).fill_null(False)
    has_clock = is_timed | pl.col("uptime_ms").is_not_null()
    # A walk's last scans get their positions only once its log has grown past the next waypoint.
    label_counts = ~is_timed & (pl.col("trajectory").is_null() | ~has_clock)
    source = row_digests(table.select("device", pl.when(label_counts).then(pl.col(*POSITION, "trajectory"))))
    own = table.select("time_ms", "uptime_ms", pl.when(~has_clock).then("name"))
    digests = row_digests([signed(source), signed(heard), *own])
    is_anonymous = table.select(~has_clock & pl.col("name").is_null()).to_series().to_numpy()
    digests = np.where(is_anonymous, _running_sums(digests, source), digests)
    occurrence = _running_sums(np.ones_like(digests), digests)
    return signed(row_digests([signed(digests), signed(occurrence)]))


def _running_sums(values: Digests, groups: Digests) -> Digests:
    """Each value plus the earlier ones of its group, wrapping around."""
    order = np.argsort(groups, kind="stable")
    totals = np.cumsum(values[order])
    first = np.searchsorted(groups[order], groups[order])
    sums = np.empty_like(values)
    sums[order] = totals - (totals - values[order])[first]
    return sums
