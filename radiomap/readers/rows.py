"""Cells of text become checked values. Every format passes through here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from radiomap.addresses import ap_key
from radiomap.readers.clocks import UNITS_MS, Clock, find_clock, named_unit
from radiomap.readers.levels import check_levels, find_fills
from radiomap.readers.report import Report, fault
from radiomap.readers.values import BLANKS, each_distinct, floor_number, label, numbers, trimmed, unguarded

MAX_NAME_BYTES = 1000
_FARTHEST = 1e9
# Text that needs no cleaning.
_PLAIN = r"^[[:alnum:]]([ -~]*[!-~])?$"
_PLAIN_MAC = r"^[0-9a-f]{2}(:[0-9a-f]{2}){5}$"
# Cut short, mistyped, or turned into a number by a spreadsheet.
_BROKEN_MAC = re.compile(r"^[0-9a-f]{2}([:-])\w\w(\1|$)|^[0-9a-f]{1,2}:\w?$|(:[^:]*){3}|\dE\+\d", re.I)


@dataclass
class RowParser:
    """Turns columns named by role into columns named as in `Scans`. The first rows settle the clocks.

    `last_seen` becomes `heard_ms` or, on a clock that starts at boot, `heard_uptime_ms`.
    """

    report: Report
    headers: dict[str, str] = field(default_factory=dict)
    """What the log calls each role, for messages and for the units in the names."""
    separator: str = ";"
    is_table: bool = False
    """Whether the text may have been through a spreadsheet."""
    clocks: dict[str, Clock] = field(default_factory=dict)
    has_macs: bool | None = None
    fills_dbm: list[float] | None = None

    def parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        """`cells` has a `line` column, and loses its bad rows."""
        parsed, faults = [cells["line"]], []
        for role in cells.columns:
            if role != "line":
                values, cause = self._column(role, cells)
                if values.dtype == pl.Float64 and (is_bad := values.is_nan()).any():
                    faults.append(self._fault(cells, is_bad, role, cause))
                parsed.append(values)
        rows = pl.DataFrame(parsed)
        rows = self.report.without(rows, faults + self._row_faults(rows, cells))
        return rows.with_columns(
            pl.col("^.*_ms$").cast(pl.Int64, strict=False), pl.col("^(floor|frequency_mhz)$").cast(pl.Int32)
        )

    def _column(self, role: str, cells: pl.DataFrame) -> tuple[pl.Series, str]:
        """The values, with NaN for the unreadable ones, and what is wrong with those."""
        column = cells[role]
        match role:
            case "time" | "uptime" | "last_seen":
                return self._times(role, cells)
            case "ap":
                return self._texts(column.cast(pl.Categorical), _ap, _PLAIN_MAC), ""
            case "scan":
                return self._texts(column, trimmed).alias("name"), ""
            case "device" | "trajectory" | "place" | "ssid":
                return self._texts(column, label), ""
            case "floor":
                return each_distinct(
                    column, floor_number, pl.Float64()
                ), "is not a floor, such as 2, F2 or B1"
            case "rssi":
                return self._levels(column), "is not a level in dBm"
            case "frequency":
                return _megahertz(numbers(column, ";")), "is not a frequency"
            case "age":
                return self._ages(column), "is not an age"
            case "x" | "y":
                values = numbers(column, self.separator)
                far = (values.abs() > _FARTHEST).arg_true()
                return values.scatter(far, float("nan")), "is not a coordinate, such as 1234.5"
        return column, ""

    def _texts(self, column: pl.Series, clean: Callable[[str], str | None], plain: str = _PLAIN) -> pl.Series:
        if _distinct(column).str.contains(plain).all():
            return column
        parse = (lambda text: clean(unguarded(text))) if self.is_table else clean
        return each_distinct(column, parse, column.dtype)

    def _times(self, role: str, cells: pl.DataFrame) -> tuple[pl.Series, str]:
        column = cells[role]
        if role not in self.clocks:
            if column.null_count() == len(column):
                return column.cast(pl.Float64).alias(f"no_{role}"), ""
            header = self.headers.get(role, role)
            self.clocks[role] = find_clock(column, cells.get_column("ap", default=None), header, self.report)
            self.report.understood.append(f"Clock of {header}: {self.clocks[role].description}")
        clock = self.clocks[role]
        if role == "last_seen":
            name = "heard_ms" if clock.is_unix else "heard_uptime_ms"
        elif role == "time":
            name = "time_ms" if clock.is_unix else "uptime_ms"
        else:
            name = (
                "other_uptime" if "time" in self.clocks and not self.clocks["time"].is_unix else "uptime_ms"
            )
        return clock.read_ms(column).alias(name), clock.fault

    def _ages(self, column: pl.Series) -> pl.Series:
        header = self.headers.get("age", "age")
        if (unit := named_unit(header)) is None:
            raise self.report.error(
                f"column {header} has no unit. Call it age_s or age_ms, or give --columns 'ignore={header}'."
            )
        return (numbers(column, self.separator) * UNITS_MS[unit]).round().alias("age_ms")

    def _levels(self, column: pl.Series) -> pl.Series:
        values = numbers(column, self.separator).alias("rss_dbm")
        if self.fills_dbm is None and len(values):
            check_levels(values, f"column {self.headers.get('rssi', 'rssi')}", self.report)
            self.fills_dbm = find_fills(values, self.report, is_wide=False)
        return values

    def _row_faults(self, rows: pl.DataFrame, cells: pl.DataFrame) -> list[pl.DataFrame]:
        checks: list[tuple[pl.Series, str, str]] = [
            (cells[role].str.len_bytes() > MAX_NAME_BYTES, role, f"is longer than {MAX_NAME_BYTES} bytes")
            for role in ("scan", "ap", "ssid", "device", "trajectory", "place")
            if role in cells.columns
        ]
        if "x" in rows.columns and (rows["x"].has_nulls() or rows["y"].has_nulls()):
            x, y = rows["x"].is_null(), rows["y"].is_null()
            checks += [
                (x & ~y, "x", "leaves the y beside it without an x"),
                (y & ~x, "y", "leaves the x beside it without a y"),
            ]
        if "ap" in rows.columns:
            ap, rss = rows["ap"], rows["rss_dbm"]
            if ap.has_nulls():
                checks.append((ap.is_null() & rss.is_not_null(), "ap", "names no AP for the level beside it"))
            if strays := self._strays(ap):
                checks.append((ap.is_in(strays), "ap", "is not a MAC address like the others"))
            if self.report.open_line is not None and cells.columns[-2:] == ["rssi", "line"]:
                is_last = rows["line"] == self.report.open_line
                checks.append(
                    (is_last & ap.is_not_null() & (rss > -10).fill_null(True), "rssi", "is cut off")
                )
        return [self._fault(cells, is_bad, role, cause) for is_bad, role, cause in checks if is_bad.any()]

    def _strays(self, aps: pl.Series) -> list[str]:
        """Among MAC addresses, a broken one. Names such as AP7 may stand beside them."""
        distinct = _distinct(aps)
        names = distinct.filter(~distinct.str.contains(_PLAIN_MAC)).to_list()
        if self.has_macs is None and len(aps):
            self.has_macs = not names or aps.is_in(names).sum() < len(aps) / 2
        return [name for name in names if self.has_macs and _BROKEN_MAC.search(name)]

    def _fault(self, cells: pl.DataFrame, is_bad: pl.Series, role: str, cause: str) -> pl.DataFrame:
        bad = cells.filter(is_bad)
        return fault(bad["line"], bad[role], self.headers.get(role, role), cause)


def _distinct(column: pl.Series) -> pl.Series:
    """Or nearly: in a column that keeps still through a scan, dropping repeats beats hashing."""
    values = (
        column.rle().struct["value"]
        if column.dtype == pl.String and column.name != "ssid"
        else column.unique()
    )
    return values.drop_nulls().cast(pl.String)


def _ap(text: str) -> str | None:
    key = ap_key(text.replace("\0", ""))
    return None if key.lower() in BLANKS else key


def _megahertz(values: pl.Series) -> pl.Series:
    """Some collectors write GHz, kHz or Hz, and 0 or -1 when they do not know."""
    if not values.is_between(700, 72_000).all():
        value = pl.col(values.name)
        megahertz = (
            pl.when(value.is_nan() | value.is_between(700, 72_000))
            .then(value)
            .when(value.is_between(2.4, 7.2) & (value != value.round()))
            .then(value * 1e3)
            .when(value.is_between(2.4e6, 7.2e6))
            .then(value / 1e3)
            .when(value.is_between(2.4e9, 7.2e9))
            .then(value / 1e6)
        )
        values = values.to_frame().select(megahertz.round()).to_series()
    return values.alias("frequency_mhz")
