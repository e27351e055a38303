"""A frozen radio map in memory."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from radiomap.digests import row_digests, scan_digests, signed
from radiomap.geodesy import Origin
from radiomap.models.data import UNHEARD_DBM, Bools
from radiomap.records import Counts
from radiomap.scans import IS_LABELLED, POSITION, Scans

CLOCK_MS = pl.coalesce("time_ms", "uptime_ms")
_READINGS_PER_PASS = 1_000_000


@dataclass(frozen=True)
class Snapshot(Scans):
    """Scans with a fixed order of APs. `table` also has `scan_id`, and `readings` each AP's `position`."""

    name: str
    aps: pl.DataFrame
    """`name`, `ssid`, and the `low_dbm` and `high_dbm` that map to -1 and 1, in the order of the columns."""
    origin: Origin | None
    aliases: dict[str, str]
    """The AP that each merged address stands for."""

    def subset(self, is_kept: Bools) -> Snapshot:
        """Some of the scans, with bounds of their own."""
        scan = self.readings["scan"]
        renumbered = pl.Series(np.cumsum(is_kept).clip(min=1) - 1, dtype=pl.UInt32).gather(scan)
        readings = self.readings.with_columns(scan=renumbered).filter(pl.Series(is_kept).gather(scan))
        table = self.table.filter(is_kept)
        aps = self.aps.with_columns(bounds(table, readings, len(self.aps)))
        return replace(self, table=table, readings=readings, aps=aps)

    def content_hash(self) -> str:
        """SHA-256 of the measurements, labels and bounds, whatever order or files they came in."""
        heard = np.zeros(len(self), np.uint64)
        for part in self.readings.iter_slices(_READINGS_PER_PASS):
            heard += scan_digests(part, ("ap", "rss_dbm", "frequency_mhz", "age_ms"), len(self))
        step = pl.int_range(pl.len()).over("trajectory", order_by=[CLOCK_MS, "scan_id"])
        step = pl.when(pl.col("trajectory").is_not_null()).then(step).alias("step")
        scans = self.table.select("time_ms", "uptime_ms", "device", "trajectory", *POSITION, step)
        digests = (
            np.sort(row_digests([signed(heard), *scans])),
            row_digests(self.aps.select("name", "low_dbm", "high_dbm")),
        )
        return hashlib.sha256(np.concatenate(digests).astype("<u8").tobytes()).hexdigest()

    def counts(self) -> Counts:
        table = self.table
        walking = table.filter(IS_LABELLED).drop_nulls("trajectory")
        stop = pl.struct(POSITION).rle_id().over("trajectory").alias("stop")
        return Counts(
            scans=len(table),
            readings=len(self.readings),
            aps=len(self.aps),
            reference_points=len(table.filter(IS_LABELLED, pl.col("trajectory").is_null()).unique(POSITION)),
            trajectories=table["trajectory"].drop_nulls().n_unique(),
            trajectory_points=len(walking.select("trajectory", stop).unique()),
            unlabelled_scans=len(table.filter(~IS_LABELLED)),
            repeated_scans=int(table["is_repeat"].sum()),
            devices=table["device"].drop_nulls().n_unique(),
            floors=table.filter(IS_LABELLED)["floor"].drop_nulls().unique().sort().to_list(),
        )


def bounds(table: pl.DataFrame, readings: pl.DataFrame, n_aps: int) -> pl.DataFrame:
    """Each AP's lowest and highest level over the labelled scans. Going unheard counts as the lowest."""
    is_labelled = table.select(IS_LABELLED).to_series().to_numpy()
    position, rss_dbm = readings["position"].to_numpy(), readings["rss_dbm"].to_numpy()
    counted = is_labelled[readings["scan"].to_numpy()]
    # An AP that only unlabelled scans heard still needs bounds, though no model will use them.
    times_heard = np.bincount(position[counted], minlength=n_aps)
    counted |= (times_heard == 0)[position]
    low, high = np.zeros(n_aps, np.float32), np.full(n_aps, UNHEARD_DBM, np.float32)
    np.minimum.at(low, position[counted], rss_dbm[counted])
    np.maximum.at(high, position[counted], rss_dbm[counted])
    low = np.where(times_heard < max(is_labelled.sum(), 1), UNHEARD_DBM, np.clip(low, UNHEARD_DBM, high))
    return pl.DataFrame({"low_dbm": low, "high_dbm": high}).select(pl.all().cast(pl.Float64).round(2))
