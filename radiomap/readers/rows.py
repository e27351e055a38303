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
_UNITS_M = {"mm": 0.001, "cm": 0.01, "dm": 0.1, "km": 1000.0, "in": 0.0254, "ft": 0.3048, "feet": 0.3048}
_SCAN_ROLES = {"scan", "time", "uptime", "device", "trajectory", "x", "y", "floor", "place"}
# Each role's column, on a clock that starts at boot and on Unix time.
_TIME_NAMES = {
    "time": ("uptime_ms", "time_ms"),
    "uptime": ("uptime_ms", "uptime_ms"),
    "last_seen": ("heard_uptime_ms", "heard_ms"),
}
# Text that needs no cleaning.
_PLAIN = r"^[[:alnum:]]([ -~]*[!-~])?$"
_PLAIN_MAC = r"^[0-9a-f]{2}(:[0-9a-f]{2}){5}$"
# Cut short, mistyped, or turned into a number by a spreadsheet.
_BROKEN_MAC = re.compile(r"^[0-9a-f]{2}([:-])\w\w(\1|$)|^[0-9a-f]{1,2}:\w?$|(:[^:]*){3}|\dE\+\d", re.I)


@dataclass
class RowParser:
    """Turns columns named by role into columns named as in `Scans`. The first rows settle the clocks."""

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
        self._settle_clocks(cells)
        # What describes a scan is the same on all its rows, so it is parsed once and copied.
        starts = cells.select(run_starts([role for role in cells.columns if role in _SCAN_ROLES])).to_series()
        runs, faults = starts.cum_sum() - 1, []
        parsed = [cells["line"]]
        for role in (role for role in cells.columns if role != "line"):
            column = cells[role].filter(starts) if role in _SCAN_ROLES else cells[role]
            values, cause = self._column(role, column)
            has_bad = values.dtype == pl.Float64 and values.is_nan().any()
            parsed.append(values.gather(runs) if role in _SCAN_ROLES else values)
            if has_bad:
                faults.append(self._fault(cells, parsed[-1].is_nan(), role, cause))
        rows = pl.DataFrame(parsed)
        rows = self.report.without(rows, faults + self._row_faults(rows, cells))
        return rows.with_columns(
            pl.col("^.*_ms$").cast(pl.Int64, strict=False), pl.col("^(floor|frequency_mhz)$").cast(pl.Int32)
        )

    def _column(self, role: str, column: pl.Series) -> tuple[pl.Series, str]:
        """The values, with NaN for the unreadable ones, and what is wrong with those."""
        match role:
            case "time" | "uptime" | "last_seen":
                return self._times(role, column)
            case "ap":
                return self._texts(column.cast(pl.Categorical), _ap, _PLAIN_MAC), ""
            case "scan":
                return self._texts(column, trimmed).alias("name"), ""
            case "ssid":
                return self._texts(column.cast(pl.Categorical), label), ""
            case "device" | "trajectory" | "place":
                return self._texts(column, label), ""
            case "floor":
                floors = each_distinct(column, floor_number, pl.Float64())
                return floors, "is not a floor, such as 2, F2 or B1"
            case "rssi":
                return self._levels(column), "is not a level in dBm"
            case "frequency":
                return _megahertz(numbers(column, ";")), "is not a frequency"
            case "age":
                return self._ages(column), "is not an age"
            case "x" | "y":
                values = numbers(column, self.separator) * self._metres_per_unit(role)
                far = (values.abs() > _FARTHEST).arg_true()
                return values.scatter(far, float("nan")), "is not a coordinate, such as 1234.5"
        return column, ""

    def _texts(self, column: pl.Series, clean: Callable[[str], str | None], plain: str = _PLAIN) -> pl.Series:
        if _distinct(column).str.contains(plain).all():
            return column
        parse = (lambda text: clean(unguarded(text))) if self.is_table else clean
        return each_distinct(column, parse, column.dtype)

    def _settle_clocks(self, cells: pl.DataFrame) -> None:
        for role in ("time", "uptime", "last_seen"):
            if role in cells.columns and role not in self.clocks and cells[role].null_count() < len(cells):
                header, aps = self.headers.get(role, role), cells.get_column("ap", default=None)
                self.clocks[role] = find_clock(cells[role], aps, header, self.report)
                self.report.understood.append(f"Clock of {header}: {self.clocks[role].description}")

    def _times(self, role: str, column: pl.Series) -> tuple[pl.Series, str]:
        clock, scan_clock = self.clocks.get(role), self.clocks.get("time")
        if clock is None or (role == "uptime" and scan_clock and not scan_clock.is_unix):
            return column.alias(f"unused_{role}"), ""
        return clock.read_ms(column).alias(_TIME_NAMES[role][clock.is_unix]), clock.fault

    def _metres_per_unit(self, role: str) -> float:
        """What the header says, unless `--scale` does."""
        header = self.headers.get(role, role)
        unit = re.search(r"[(\[]\s*(\w+)\s*[)\]]\s*$", header.lower())
        if not unit or self.report.options.scale is not None:
            return 1.0
        if unit[1] in ("px", "pixel", "pixels", "cell", "cells", "grid", "tile", "tiles", "steps"):
            raise self.report.error(
                f"column {header} is not in metres. Give the size of its unit with --scale."
            )
        return _UNITS_M.get(unit[1], 1.0)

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


def run_starts(names: list[str]) -> pl.Expr:
    """Whether a row is the first, or differs in these columns from the row above."""
    changes = [pl.col(name).ne_missing(pl.col(name).shift()) for name in names]
    return pl.any_horizontal(pl.int_range(pl.len()) == 0, *changes)


def _distinct(column: pl.Series) -> pl.Series:
    return column.unique().drop_nulls().cast(pl.String)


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
