"""Traces of the Indoor Location Competition 2.0: one walk, with a line for each sensor event."""

import math
import re

import polars as pl

from radiomap.readers.clocks import fixed_clock
from radiomap.readers.draft import Draft
from radiomap.readers.records import fields
from radiomap.readers.report import shown
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text
from radiomap.readers.values import floor_number

_WIFI = ["time", "", "ssid", "ap", "rssi", "frequency", "last_seen"]
_WAYPOINT = ["time", "", "x", "y"]


def read(text: Text, draft: Draft) -> None:
    report, labels = text.report, draft.labels
    header = dict(re.findall(r"\t(\w+):([^\t\n]*)", "\n".join(line for line in text.head if line[:1] == "#")))
    labels.is_walk = True
    labels.device = f"{header.get('Brand', '')} {header.get('Model', '')}"
    floor = _floor(header.get("FloorName", ""), draft)
    clock = fixed_clock("ms", is_unix=True)
    parser = RowParser(report, clocks={"time": clock, "last_seen": clock})
    for block in text.blocks:
        lines = block.lines().filter(pl.col("text").str.contains("\tTYPE_W", literal=True))
        wifi, waypoints = (
            lines.filter(pl.col("text").str.contains(rf"^[^#\t]*\t{kind}(\t|$)"))
            for kind in ("TYPE_WIFI", "TYPE_WAYPOINT")
        )
        draft.add_rows(parser.parse(fields(wifi, "\t", _WIFI, report)), ["time_ms"], parser.fills_dbm)
        reached = parser.parse(fields(waypoints, "\t", _WAYPOINT, report))
        labels.waypoints.append(reached.with_columns(floor=pl.lit(floor, pl.Int32)))


def _floor(name: str, draft: Draft) -> int | None:
    floor = floor_number(name)
    if floor is None or draft.report.options.floor is not None:
        return None
    if math.isnan(floor):
        raise draft.report.error(f"its floor is called {shown(name)}. Give the floor's number with --floor.")
    draft.report.understood.append(f"Floor: {name.strip()} is {floor:g}")
    return int(floor)
