"""Rows of a table that are no data: repeated headers, markers, totals and other radios."""

import re

import polars as pl

from radiomap.addresses import is_mac
from radiomap.readers.columns import Columns
from radiomap.readers.report import Report

_OTHER_RADIO = r"(?i)^\s*(bt|ble|bluetooth|i?beacon|cell|gsm|w?cdma|umts|lte|nr)\s*$"


def data_rows(cells: pl.DataFrame, columns: Columns, report: Report) -> pl.DataFrame:
    levels = columns.roles.get("rssi", next(iter(columns.aps), 0))
    if cells[str(levels)].cast(pl.Float32, strict=False).has_nulls():
        cells = _without_markers(cells, levels, columns, report)
    if len(cells) > 1 and _is_total(cells[-1]):
        report.notices.append(f"Passed over the totals on line {cells['line'][-1]}.")
        cells = cells[:-1]
    if "type" in columns.roles:
        is_other = cells[str(columns.roles["type"])].str.contains(_OTHER_RADIO).fill_null(False)
        report.dropped["of radios other than Wi-Fi"] += int(is_other.sum())
        cells = cells.filter(~is_other)
    return cells


def _without_markers(cells: pl.DataFrame, levels: int, columns: Columns, report: Report) -> pl.DataFrame:
    """A spreadsheet pads empty lines and markers to the table's width."""
    level, first = pl.col(str(levels)).str.strip_chars(), pl.col("0").str.strip_chars()
    others = [pl.exclude("0", "line").str.strip_chars().fill_null("") == ""] if cells.width > 2 else [True]
    is_bare = pl.all_horizontal(others)
    is_named = columns.roles.get("scan") == 0 or 0 in columns.aps  # Then a name alone is an empty scan.
    is_marker = is_bare & first.str.contains(r"^[-=*]{2}|^#" if is_named else r"^[-=*]{2}|^[^-\d]")
    is_rule = first.str.contains(r"^[-=*]{3}") & level.str.contains(r"^[-=*]{3}")
    is_header = (level == columns.headers[levels]) & level.str.contains(r"\D")
    is_empty = is_bare & (first.fill_null("") == "")
    flags = cells.select(marker=is_marker | is_rule, other=is_header | is_empty).fill_null(False)
    report.markers += cells["line"].filter(flags["marker"]).to_list()
    return cells.filter(~(flags["marker"] | flags["other"]))


def _is_total(row: pl.DataFrame) -> bool:
    """A network may be called Total too, but then the row has a BSSID."""
    is_called_so = re.fullmatch(r"(?i)(grand )?total:?", row["0"].item() or "")
    return bool(is_called_so) and not any(is_mac(cell or "") for cell in row.drop("line").row(0))
