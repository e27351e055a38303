"""What a reader has found so far, and how it becomes a `Log`."""

from collections.abc import Iterator
from itertools import pairwise

import polars as pl

from radiomap.addresses import PLACEHOLDERS
from radiomap.readers.labels import Labels, apply_labels
from radiomap.readers.levels import WEAKEST_DBM
from radiomap.readers.report import Report, counted
from radiomap.readers.spool import Spool
from radiomap.scans import READING_SCHEMA, SCAN_SCHEMA, Log

BATCH_READINGS = 500_000
_CLOCKS = ("time_ms", "uptime_ms")
_READING_COLUMNS = (*READING_SCHEMA, "heard_ms", "heard_uptime_ms")


class Draft:
    """Readers add pieces of scans in the log's order. Pieces that agree in the key columns are one scan."""

    def __init__(self, report: Report, reader: str) -> None:
        self.report, self.reader = report, reader
        self.labels = Labels()
        self._keys: list[str] = []
        self._pieces: list[pl.DataFrame] = []
        self._readings = Spool()  # An item for each frame of pieces; `scan` is the row in that frame.

    def add_rows(self, rows: pl.DataFrame, keys: list[str], fills_dbm: list[float] | None = None) -> None:
        """Add a row per reading, as `RowParser` gives them. A row without an AP is an empty scan."""
        if rows.is_empty():
            return
        keys = [key for key in keys if key in rows.columns]
        changes = [pl.col(key).ne_missing(pl.col(key).shift()) for key in keys]
        starts = pl.any_horizontal(pl.int_range(pl.len()) == 0, *changes)
        rows = rows.with_columns(scan=(starts.cum_sum() - 1).set_sorted())
        described = [name for name in rows.columns if name in SCAN_SCHEMA or name == "key"]
        pieces = rows.group_by("scan", maintain_order=True).agg(_merged(described))
        readings = rows.select(name for name in _READING_COLUMNS if name in rows.columns)
        self.add(pieces.drop("scan"), readings, keys, fills_dbm)

    def add(
        self, pieces: pl.DataFrame, readings: pl.DataFrame, keys: list[str], fills_dbm: list[float] | None
    ) -> None:
        self._keys = list(dict.fromkeys([*self._keys, *keys]))
        # The size only serves to cut batches, so the mean will do.
        self._pieces.append(pieces.with_columns(size=len(readings) / max(len(pieces), 1)))
        self._readings.append(self._cleaned(readings, fills_dbm))

    def _cleaned(self, readings: pl.DataFrame, fills_dbm: list[float] | None) -> pl.DataFrame:
        rss = pl.col("rss_dbm")
        reasons = {
            "with a placeholder BSSID": pl.col("ap").is_in(PLACEHOLDERS),
            "without a valid level": pl.col("ap").is_not_null()
            & ~rss.is_between(WEAKEST_DBM, 0, "right").fill_null(False),
        }
        if fills_dbm:
            reasons[f"at {' or '.join(f'{fill:g}' for fill in fills_dbm)}, taken as not heard"] = rss.is_in(
                fills_dbm
            )
        if "ssid" in readings.columns:
            reasons["of networks named *_nomap"] = pl.col("ssid").str.ends_with("_nomap")
        flags = readings.select(**reasons)
        if any(flags.sum().row(0)) or readings["ap"].has_nulls():
            keep = readings["ap"].is_not_null()
            for flag in flags.fill_null(False):
                self.report.dropped[flag.name] += int((flag & keep).sum())
                keep &= ~flag
            readings = readings.filter(keep)
        compact = [name for name in ("scan", "ap", "ssid", "rss_dbm") if name in readings.columns]
        return readings.with_columns(pl.col(name).cast(READING_SCHEMA[name]) for name in compact)

    def finish(self, content_hash: str) -> Log:
        if not any(len(pieces) for pieces in self._pieces):
            raise self.report.error(" ".join(["it holds no Wi-Fi scans.", *self.report.all_notices()[:1]]))
        table, rows = self._scans()
        table, in_degrees = apply_labels(table, self.labels, self.report, content_hash)
        table, rows = _in_walking_order(table, rows)
        batches, prints = Spool(), []
        for batch in self._batches(table, rows):
            batches.append(batch := self._one_per_ap(_with_ages(batch, table)))
            prints.append(_fingerprints(batch))
        table = self._with_repeats(table, pl.concat(prints)).select(*SCAN_SCHEMA)
        notices = self.report.all_notices()
        return Log(
            self.report.name,
            self.reader,
            content_hash,
            table,
            batches.__iter__,
            in_degrees,
            self.report.understood,
            notices,
        )

    def _scans(self) -> tuple[pl.DataFrame, pl.Series]:
        """The scans in order of appearance, and the row among them of each piece."""
        pieces = pl.concat(self._pieces, how="diagonal_relaxed")
        if self._keys:
            first = pl.col("piece").first().over(self._keys)
            pieces = pieces.with_row_index("piece").with_columns(row=first.rank("dense") - 1)
        else:
            pieces = pieces.with_columns(row=pl.lit(0, pl.UInt32))
        described = [name for name in pieces.columns if name in SCAN_SCHEMA]
        table = pieces.group_by("row", maintain_order=True).agg(*_merged(described), pl.col("size").sum())
        if "name" in described and (shared := table["name"].drop_nulls().is_duplicated().sum()):
            self.report.notices.append(
                f"{counted(int(shared), 'scan')} share an id with another; they were kept apart."
            )
        return _conformed(table, SCAN_SCHEMA).hstack([table["size"]]), pieces["row"]

    def _batches(self, table: pl.DataFrame, rows: pl.Series) -> Iterator[pl.DataFrame]:
        """The readings of consecutive scans, gathered from wherever in the log they stood."""
        parts, offset = [], 0
        for pieces in self._pieces:
            part, offset = rows.slice(offset, len(pieces)), offset + len(pieces)
            parts.append((part, part.min(), part.max()))
        batch_numbers = table["size"].cum_sum() // BATCH_READINGS
        for start, end in pairwise([*batch_numbers.arg_unique(), len(table)]):
            found = []
            for index, (part, first, last) in enumerate(parts):
                if len(part) and first < end and last >= start:  # type: ignore[operator]
                    readings = self._readings[index]
                    readings = readings.with_columns(scan=part.gather(readings["scan"]))
                    is_inside = first >= start and last < end  # type: ignore[operator]
                    found.append(
                        readings if is_inside else readings.filter(pl.col("scan").is_between(start, end - 1))
                    )
            batch = pl.concat(found, how="diagonal_relaxed")
            yield batch if batch["scan"].is_sorted() else batch.sort("scan", maintain_order=True)

    def _one_per_ap(self, batch: pl.DataFrame) -> pl.DataFrame:
        """Of a doubled AP keep the newest reading: the youngest, or else the last written."""
        pair = pl.col("scan").cast(pl.UInt64) * 2**32 + pl.col("ap").to_physical()
        if doubles := len(batch) - batch.select(pair.n_unique()).item():
            self.report.dropped["of an AP that its scan lists twice (the newest is kept)"] += doubles
            oldest_first = batch.with_row_index().sort("age_ms", descending=True, maintain_order=True)
            return oldest_first.filter(pair.is_last_distinct()).sort("index").drop("index")
        return batch

    def _with_repeats(self, table: pl.DataFrame, prints: pl.DataFrame) -> pl.DataFrame:
        heard = pl.repeat(None, len(table), dtype=pl.UInt64, eager=True).scatter(
            prints["scan"], prints["print"]
        )
        is_repeat = (pl.col("print") == pl.col("print").shift().over("device")).fill_null(False)
        table = table.with_columns(print=heard).with_columns(is_repeat=is_repeat)
        if prints.is_empty():
            self.report.notices.append(
                "No scan heard an AP. Android gives empty scans while location is off."
            )
        if (repeats := int(table["is_repeat"].sum())) >= max(3, 0.3 * len(table)):
            self.report.notices.append(
                f"{repeats:,} of {len(table):,} scans repeat the one before: the phone looks throttled. "
                "From Android 10, turn off Settings > Developer options > Wi-Fi scan throttling; "
                "on Android 9, wait 30 s between scans."
            )
        return table


def _merged(names: list[str]) -> list[pl.Expr]:
    """A scan whose rows have times of their own ends with the latest."""
    return [pl.col(name).max() if name in _CLOCKS else pl.col(name).first() for name in names]


def _conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    nulls = {name: pl.lit(None, dtype) for name, dtype in schema.items() if name not in frame.columns}
    return frame.with_columns(**nulls).select(pl.col(name).cast(dtype) for name, dtype in schema.items())


def _in_walking_order(table: pl.DataFrame, rows: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """Sort each trajectory by time, within the rows that it takes up."""
    if table["trajectory"].null_count() == len(table):
        return table, rows
    index, time = pl.col("index"), pl.coalesce(_CLOCKS)
    is_timed = pl.col("trajectory").is_not_null() & time.is_not_null().all().over("trajectory")
    walked = index.sort_by(time, maintain_order=True).over("trajectory")
    order = table.with_row_index().select(pl.when(is_timed).then(walked).otherwise(index)).to_series()
    return table[order], order.arg_sort().gather(rows)


def _with_ages(batch: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Without a scan time on the same clock, ages count from the scan's freshest reading."""
    ages = [pl.col("age_ms")] if "age_ms" in batch.columns else []
    if "heard_ms" in batch.columns:
        heard = pl.col("heard_ms")
        ages.append(
            pl.lit(table["time_ms"].gather(batch["scan"])).fill_null(heard.max().over("scan")) - heard
        )
    if "heard_uptime_ms" in batch.columns:
        ages.append(pl.col("heard_uptime_ms").max().over("scan") - pl.col("heard_uptime_ms"))
    if ages:
        batch = batch.with_columns(age_ms=pl.coalesce(ages).clip(0, 2**31 - 1))
    return _conformed(batch, READING_SCHEMA)


def _fingerprints(batch: pl.DataFrame) -> pl.DataFrame:
    """A number for each scan that depends on its readings and not on their order."""
    reading = pl.col("ap").to_physical().cast(pl.UInt64) * 2**32 + (pl.col("rss_dbm") * -1e4).cast(pl.UInt64)
    return batch.select("scan", print=reading.hash() // 2**24).group_by("scan").agg(pl.col("print").sum())
