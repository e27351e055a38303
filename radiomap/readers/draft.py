"""What a reader has found so far, and how it becomes a `Log`."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import polars as pl

from radiomap.readers import habits
from radiomap.readers.labels import Labels, apply_labels
from radiomap.readers.report import Report, counted
from radiomap.readers.rows import run_starts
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
        rows = rows.with_columns(scan=(run_starts(keys).cum_sum() - 1).set_sorted())
        described = [name for name in rows.columns if name in SCAN_SCHEMA or name == "key"]
        pieces = rows.group_by("scan", maintain_order=True).agg(_merged(described))
        readings = rows.select(name for name in _READING_COLUMNS if name in rows.columns)
        self.add(pieces.drop("scan"), readings, keys, fills_dbm)

    def add(
        self,
        pieces: pl.DataFrame,
        readings: pl.DataFrame,
        keys: list[str],
        fills_dbm: list[float] | None = None,
    ) -> None:
        self._keys = list(dict.fromkeys([*self._keys, *keys]))
        # The size only serves to cut batches, so the mean will do.
        self._pieces.append(pieces.with_columns(size=len(readings) / len(pieces)))
        readings = habits.valid_readings(readings, fills_dbm, self.report)
        compact = [name for name in ("scan", "ap", "ssid", "rss_dbm") if name in readings.columns]
        self._readings.append(
            readings.with_columns(pl.col(name).cast(READING_SCHEMA[name]) for name in compact)
        )

    def finish(self, content_hash: str) -> Log:
        report = self.report
        if not self._pieces:
            raise report.error(" ".join(["it holds no Wi-Fi scans.", *report.all_notices()[:1]]))
        table, rows = self._scans()
        table, in_degrees = apply_labels(table, self.labels, report, content_hash)
        table, rows = _in_walking_order(table, rows)
        batches, digests, zeros = Spool(), [], 0
        for batch in self._batches(table, rows):
            batch = habits.one_per_ap(
                _conformed(habits.with_ages(batch, table["time_ms"]), READING_SCHEMA), report
            )
            batches.append(batch)
            digests.append(habits.digests(batch))
            zeros += int((batch["rss_dbm"] == 0).sum())
        if zeros:
            report.notices.append(f"Kept {counted(zeros, 'reading')} of 0 dBm; --unheard 0 leaves such out.")
        table = habits.with_repeats(table, pl.concat(digests), report).select(*SCAN_SCHEMA)
        remarks = report.understood, report.all_notices()
        return Log(report.name, self.reader, content_hash, table, batches.__iter__, in_degrees, *remarks)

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
        parts = [rows[start:end] for start, end in pairwise(accumulate(map(len, self._pieces), initial=0))]
        spans = [(part[part.arg_min() or 0], part[part.arg_max() or 0]) for part in parts]
        batch_numbers = table["size"].cum_sum() // BATCH_READINGS
        for start, end in pairwise([*batch_numbers.arg_unique(), len(table)]):
            found = []
            for index, (first, last) in enumerate(spans):
                if first < end and last >= start:
                    readings = self._readings[index]
                    readings = readings.with_columns(scan=parts[index].gather(readings["scan"]))
                    found.append(readings.filter(pl.col("scan").is_between(start, end - 1)))
            batch = pl.concat(found, how="diagonal_relaxed")
            yield batch if batch["scan"].is_sorted() else batch.sort("scan", maintain_order=True)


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
