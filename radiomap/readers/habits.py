"""Android's habits: placeholders, invalid levels, stale and doubled readings, and repeated scans."""

import polars as pl

from radiomap.addresses import PLACEHOLDERS
from radiomap.readers.levels import WEAKEST_DBM
from radiomap.readers.report import Report


def valid_readings(readings: pl.DataFrame, fills_dbm: list[float] | None, report: Report) -> pl.DataFrame:
    """Drop what is no reading, and count each under the first reason that applies."""
    rss = pl.col("rss_dbm")
    reasons = {
        "with a placeholder BSSID": pl.col("ap").is_in(PLACEHOLDERS),
        "without a valid level": ~rss.is_between(WEAKEST_DBM, 0, "right").fill_null(False),
        **{f"at {fill:g}, taken as not heard": rss == fill for fill in fills_dbm or []},
    }
    if "ssid" in readings.columns:
        reasons["of networks named *_nomap"] = pl.col("ssid").cast(pl.Categorical).cat.ends_with("_nomap")
    flags, keep = readings.select(**reasons), readings["ap"].is_not_null()
    for flag in flags.fill_null(False):
        if flag.any():
            report.dropped[flag.name] += int((flag & keep).sum())
            keep &= ~flag
    return readings if keep.all() else readings.filter(keep)


def with_ages(batch: pl.DataFrame, times_ms: pl.Series) -> pl.DataFrame:
    """`times_ms` has each scan's time. Without one on that clock, ages count from the freshest reading."""
    ages = [pl.col("age_ms")] if "age_ms" in batch.columns else []
    if "heard_ms" in batch.columns:
        heard = pl.col("heard_ms")
        ages.append(pl.lit(times_ms.gather(batch["scan"])).fill_null(heard.max().over("scan")) - heard)
    if "heard_uptime_ms" in batch.columns:
        ages.append(pl.col("heard_uptime_ms").max().over("scan") - pl.col("heard_uptime_ms"))
    return batch.with_columns(age_ms=pl.coalesce(ages).clip(0, 2**31 - 1)) if ages else batch


def one_per_ap(batch: pl.DataFrame, report: Report) -> pl.DataFrame:
    """Of a doubled AP keep the newest reading: the youngest, or else the last written."""
    pair = pl.col("scan").cast(pl.UInt64) * 2**32 + pl.col("ap").to_physical()
    if doubles := len(batch) - batch.select(pair.n_unique()).item():
        report.dropped["of an AP that its scan lists twice (the newest is kept)"] += doubles
        oldest_first = batch.with_row_index().sort("age_ms", descending=True, maintain_order=True)
        return oldest_first.filter(pair.is_last_distinct()).sort("index").drop("index")
    return batch


def digests(batch: pl.DataFrame) -> pl.DataFrame:
    """A number for each scan that depends on its readings and not on their order."""
    reading = pl.col("ap").to_physical().cast(pl.UInt64) * 2**32 + (pl.col("rss_dbm") * -1e4).cast(pl.UInt64)
    return batch.select("scan", digest=reading.hash() // 2**24).group_by("scan").agg(pl.col("digest").sum())


def with_repeats(table: pl.DataFrame, digests: pl.DataFrame, report: Report) -> pl.DataFrame:
    blanks, digest = pl.Series(dtype=pl.UInt64).clear(len(table)), pl.col("digest")
    table = table.with_columns(digest=blanks.scatter(digests["scan"], digests["digest"]))
    table = table.with_columns(is_repeat=(digest == digest.shift().over("device")).fill_null(False))
    if digests.is_empty():
        report.notices.append("No scan heard an AP. Android gives empty scans while location is off.")
    if (repeats := int(table["is_repeat"].sum())) >= max(3, 0.3 * len(table)):
        report.notices.append(
            f"{repeats:,} of {len(table):,} scans repeat the one before: the phone looks throttled. "
            "From Android 10, turn off Settings > Developer options > Wi-Fi scan throttling; "
            "on Android 9, wait 30 s between scans."
        )
    return table
