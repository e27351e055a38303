"""Which rows of a long table make one scan."""

from dataclasses import dataclass, field, replace

import polars as pl

from radiomap.readers.clocks import goes_back_and_forth

LABELS = ("device", "trajectory", "x", "y", "floor", "place")
PAUSE_MS = 1000
"""Rows with times of their own belong to one scan until a pause longer than this."""
_PIECE_MS = 250  # No radio scans this fast.


@dataclass
class Grouping:
    """Rows make a scan when they agree in `keys` and no break falls between them."""

    keys: list[str]
    description: str
    at_repeat: bool = False
    at_marker: bool = False
    at_change: bool = False
    """Whether a change in `keys` is a break, as it also is with the other two."""
    at_pause: str | None = None
    """The column of times, if a pause in it is a break."""
    last_heard: str | None = None
    """The column of times, if it says when each AP was last heard, as `ScanResult.timestamp` does."""
    _count: int = 0
    _heard: set[str] = field(default_factory=set)
    _last_row: pl.DataFrame | None = None

    def apply(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
        """The next rows of the table, and the columns that tell their scans apart."""
        if self.last_heard and "heard_ms" not in rows.columns and "heard_uptime_ms" not in rows.columns:
            name = "heard_ms" if self.last_heard == "time_ms" else "heard_uptime_ms"
            rows = rows.with_columns(pl.col(self.last_heard).alias(name))
        if not (self.at_repeat or self.at_marker or self.at_change) or rows.is_empty():
            return rows, self.keys
        numbers = []
        for is_break, ap in zip(self._breaks(rows).to_list(), rows["ap"].to_list(), strict=True):
            if is_break or (self.at_repeat and ap in self._heard):
                self._count, self._heard = self._count + 1, set()
            self._heard.add(ap)
            numbers.append(self._count)
        return rows.with_columns(key=pl.Series(numbers)), ["key", *self.keys]

    def _breaks(self, rows: pl.DataFrame) -> pl.Series:
        breaks = [pl.col("line").diff() > 1 if self.at_marker else pl.col("line") < 0]
        breaks += [pl.col(key).ne_missing(pl.col(key).shift()) for key in self.keys]
        if self.at_pause:
            breaks.append(pl.col(self.at_pause).diff().abs() > PAUSE_MS)
        both = rows if self._last_row is None else pl.concat([self._last_row, rows], how="diagonal")
        self._last_row = rows.tail(1)
        return both.select(pl.any_horizontal(breaks).fill_null(False)).to_series().tail(len(rows))


def find_grouping(rows: pl.DataFrame, is_whole_log: bool, is_last_heard: bool = False) -> Grouping:
    """Judge by the first rows. A scan hears each AP once, so the right keys leave few APs doubled."""
    labels = [name for name in LABELS if name in rows.columns]
    time = next((name for name in ("time_ms", "uptime_ms") if _has(rows, name)), None)
    if is_last_heard:
        return replace(find_grouping(rows.drop("uptime_ms"), is_whole_log), last_heard="uptime_ms")
    if _has(rows, "name"):
        return _by_id(rows.head(20_000) if time else rows, labels, time)
    if time and _times_are_per_row(rows, time, labels):
        if goes_back_and_forth(rows[time]) and (rows[time].diff() < -PAUSE_MS).any():
            return replace(find_grouping(rows.drop(time), is_whole_log), last_heard=time)
        return Grouping(labels, "until a pause or a repeated AP", at_repeat=True, at_pause=time)
    if time:
        return _unless_doubled(rows, [time, *labels], "by time")
    if is_whole_log and _doubles(rows, labels) == 0:
        return Grouping(labels, "by position" if labels else "as one scan")
    marked = rows.with_columns(key=(pl.col("line").diff() > 1).fill_null(False).cum_sum())
    if 0 < marked["key"][-1] < len(rows) / 2 and _doubles(marked, ["key", *labels]) < 0.02 * len(rows):
        return Grouping(labels, "between marker lines", at_marker=True)
    return Grouping(labels, "until the position changes or an AP repeats", at_repeat=True)


def _by_id(rows: pl.DataFrame, labels: list[str], time: str | None) -> Grouping:
    """The labels are keys too, since many collectors count from 1 again at each point."""
    keys = ["name", *labels]
    if time and rows.n_unique([*keys, time]) == rows.n_unique(keys):
        return _unless_doubled(rows, [*keys, time], "by id")
    if time and not _times_are_per_row(rows, time, labels):
        if _doubles(rows, keys) - _doubles(rows, [*keys, time]) > 1:
            return _unless_doubled(rows, [*keys, time], "by id and time")
    elif time and goes_back_and_forth(rows[time]):
        return replace(_unless_doubled(rows, keys, "by id"), last_heard=time)
    return _unless_doubled(rows, keys, "by id")


def _unless_doubled(rows: pl.DataFrame, keys: list[str], description: str) -> Grouping:
    doubles = _doubles(rows, keys)
    # A row that is merely written twice is no sign of a second scan.
    if doubles < 4 or (doubles := doubles - _doubles(rows, [*keys, "rss_dbm"])) < 4:
        return Grouping(keys, description)
    runs = rows.with_columns(key=pl.struct(keys).rle_id())
    if runs["key"][-1] < len(rows) / 2 and _doubles(runs, ["key"]) < doubles / 2:
        return Grouping(keys, f"{description}, which some later scans use again", at_change=True)
    if doubles > 0.1 * len(rows):
        return Grouping(keys, f"{description}, and until an AP repeats", at_repeat=True)
    return Grouping(keys, description)


def _has(rows: pl.DataFrame, name: str) -> bool:
    return name in rows.columns and rows[name].null_count() < len(rows)


def _doubles(rows: pl.DataFrame, keys: list[str]) -> int:
    return len(rows) - rows.n_unique([*keys, "ap"])


def _times_are_per_row(rows: pl.DataFrame, time: str, labels: list[str]) -> bool:
    """Scans close in time have APs in common; pieces of one scan have none."""
    moments = (
        rows.lazy()
        .drop_nulls([time, "ap"])
        .sort(time)
        .with_columns(moment=pl.col(time).rle_id())
        .with_columns(is_shared=(pl.col("moment").diff().over("ap") == 1).fill_null(False))
        .group_by(time, maintain_order=True)
        .agg(pl.col("is_shared").any(), pl.col(labels).first())
    )
    stays = [pl.col(label).eq_missing(pl.col(label).shift()) for label in labels]
    is_piece = pl.all_horizontal(~pl.col("is_shared"), pl.col(time).diff() < _PIECE_MS, *stays)
    return bool((moments.select(is_piece.mean()).collect().item() or 0) > 0.05)
