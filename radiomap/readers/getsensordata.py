"""Logs of GetSensorData, the app of the IPIN competitions: one walk, with a line for each sensor event."""

import re
from datetime import UTC

import polars as pl

from radiomap.addresses import is_mac
from radiomap.readers.clocks import fixed_clock, parse_moment, time_zone
from radiomap.readers.draft import Draft
from radiomap.readers.records import fields
from radiomap.readers.report import Report
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

_POSITION = ["", "time", "place", "y", "x", "floor"]


def read(text: Text, draft: Draft) -> None:
    report, labels = text.report, draft.labels
    header = dict(re.findall(r"^% *(\w[\w ]*):[ \t]*(.*?)[ \t;]*$", "\n".join(text.head), re.MULTILINE))
    labels.is_walk = labels.says_degrees = True
    labels.device = f"{header.get('Manufacturer', '')} {header.get('Model', '')}"
    start_ms = _start_ms(header.get("Date of creation", ""), report)
    clock = fixed_clock("s", is_unix=False)
    parser = RowParser(
        report, {"x": "longitude", "y": "latitude"}, clocks={"time": clock, "last_seen": clock}
    )
    for block in text.blocks:
        lines = block.lines().filter(pl.col("text").str.contains(r"^\s*(WIFI|POSI);"))
        is_wifi = pl.col("text").str.contains(r"^\s*WIFI")
        if len(wifi := lines.filter(is_wifi)):
            rows = _with_ages(parser.parse(fields(wifi, ";", _wifi_fields(wifi["text"][0]), report)))
            rows = rows.with_columns(time_ms=pl.col("uptime_ms") + pl.lit(start_ms, pl.Int64))
            draft.add_rows(rows, ["uptime_ms"], parser.fills_dbm)
        marks = parser.parse(fields(lines.filter(~is_wifi), ";", _POSITION, report))
        # The app itself writes 0;0: a numbered mark, whose position is in a file of points.
        is_placed = (pl.col("x") != 0) | (pl.col("y") != 0)
        labels.waypoints.append(
            marks.with_columns(pl.when(is_placed).then(pl.col("x", "y", "floor")).name.keep())
        )


def _wifi_fields(line: str) -> list[str]:
    """Early versions write no frequency."""
    has_frequency = not any(is_mac(field) for field in line.rstrip("; \r").split(";")[-2:])
    return ["", "time", "last_seen", "ssid", "ap", *["frequency"] * has_frequency, "rssi"]


def _with_ages(rows: pl.DataFrame) -> pl.DataFrame:
    """The app's clock starts with the log and the radio's at boot; the freshest reading links them."""
    lead_ms = pl.col("heard_uptime_ms") - pl.col("uptime_ms")
    return rows.with_columns(age_ms=lead_ms.max() - lead_ms).drop("heard_uptime_ms")


def _start_ms(created: str, report: Report) -> int | None:
    # Names such as CST mean several zones, so only an offset, or UTC, is believed.
    moment = parse_moment(re.sub(r" (?!GMT|UTC)[A-Z]{3,5}(?= \d{4})", "", created))
    if moment is None:
        report.understood.append("Clock: s since the start of the log")
        return None
    zone = moment.tzinfo or time_zone(report)
    how = f"in {zone}" if zone else "read as UTC (--timezone changes it)"
    report.understood.append(f"Clock: s since the log's date of creation, {how}")
    return round(moment.replace(tzinfo=zone or UTC).timestamp() * 1000)
