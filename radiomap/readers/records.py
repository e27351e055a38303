"""Logs that mix kinds of line, each kind with its own fields."""

import polars as pl

from radiomap.readers.report import Report, fault


def fields(lines: pl.DataFrame, separator: str, names: list[str], report: Report) -> pl.DataFrame:
    """Split `Block.lines` into the named fields; those named "" are left out.

    These apps do not escape network names, so `ssid` takes whatever the fields around it leave.
    """
    lines = lines.with_columns(parts=pl.col("text").str.strip_chars(f"{separator} \r").str.split(separator))
    short = lines.filter(pl.col("parts").list.len() < len(names))
    if len(short):
        lines = report.without(lines, [fault(short["line"], short["text"], None, "has too few fields")])
    ssid = names.index("ssid") if "ssid" in names else len(names)
    parts = pl.col("parts").list
    columns = {
        name: parts.get(index if index < ssid else index - len(names)) for index, name in enumerate(names)
    }
    if "ssid" in names and (lines["parts"].list.len() > len(names)).any():
        columns["ssid"] = parts.slice(ssid, parts.len() - len(names) + 1).list.join(separator)
    columns.pop("", None)
    return lines.select(**columns, line="line")
