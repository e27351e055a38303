"""Scans as tables: what readers give, the store keeps and snapshots return."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import polars as pl

SCAN_SCHEMA = pl.Schema(
    {
        "name": pl.String(),  # the log's own id for the scan
        "time_ms": pl.Int64(),  # Unix time
        "uptime_ms": pl.Int64(),  # for logs whose clock starts at boot or with the log
        "device": pl.String(),
        "trajectory": pl.String(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "floor": pl.Int32(),
        "place": pl.String(),
        "is_repeat": pl.Boolean(),  # the same readings as the device's scan before; never null
    }
)
READING_SCHEMA = pl.Schema(
    {
        "scan": pl.UInt32(),  # row of the scan in its table
        "ap": pl.Categorical(),  # as `ap_key` spells it
        "ssid": pl.Categorical(),
        "rss_dbm": pl.Float32(),
        "frequency_mhz": pl.Int32(),
        "age_ms": pl.Int32(),  # how long before the scan the AP was last heard
    }
)
POSITION = ("x", "y", "floor", "place")
IS_LABELLED = pl.col("x").is_not_null() | pl.col("place").is_not_null()


@dataclass(frozen=True)
class Scans:
    """Scans in memory. What a log does not say is null."""

    table: pl.DataFrame
    """A row per scan, in the log's order, each walk in the order walked: `SCAN_SCHEMA`."""
    readings: pl.DataFrame
    """A row per scan and AP heard, sorted by scan: `READING_SCHEMA`."""

    def __len__(self) -> int:
        return len(self.table)


@dataclass(frozen=True)
class Log:
    """One log, read and checked. Its readings may be too many for memory, so they come in batches."""

    name: str
    reader: str
    content_hash: str
    table: pl.DataFrame
    """As `Scans.table`. Scans that heard nothing are here too: they are located, but not stored."""
    batches: Callable[[], Iterable[pl.DataFrame]]
    """`Scans.readings` in consecutive slices of whole scans. It can be called again."""
    in_degrees: bool = False
    """Whether x and y are longitude and latitude."""
    understood: list[str] = field(default_factory=list)
    """How the file was read, a short line each: columns, clock, the value for "not heard"."""
    notices: list[str] = field(default_factory=list)
    """What the user should know: dropped readings, skipped rows, throttling."""

    def scans(self) -> Scans:
        return Scans(self.table, pl.concat([READING_SCHEMA.to_frame(), *self.batches()]))
