"""The table reader: long and wide tables, and the apps that export one."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice

import polars as pl

from radiomap.readers.cells import Shape, read_cells
from radiomap.readers.columns import Columns, find_columns
from radiomap.readers.draft import Draft
from radiomap.readers.grouping import LABELS, Grouping, find_grouping
from radiomap.readers.header import find_header
from radiomap.readers.report import Report, counted, listed
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text
from radiomap.readers.wide import WideLevels

# The headers that give each app away.
_APPS = {
    "wigle": {"firstseen", "authmode", "currentlatitude"},
    "wifianalyzer": {"time stamp", "strength", "primary frequency"},
    "network-survey": {"devicetime", "signalstrength"},
    "sensor-logger": {"seconds_elapsed", "level"},
}


def read(text: Text, draft: Draft) -> None:
    report, option = text.report, text.report.options.columns
    header = find_header(text, option if option and "=" not in option else None)
    columns = find_columns(header.names, header.sample, report)
    if draft.reader == "table":
        names = {name.lower() for name in header.names}
        draft.reader = next((app for app, signs in _APPS.items() if signs <= names), "table")
    needed = (
        max(index for role, index in columns.roles.items() if role != "ssid") + 1 if not columns.aps else None
    )
    shape = Shape(header.separator, len(header.names), header.line, needed, columns.roles.get("ssid"))
    with closing(_ahead(read_cells(text, shape), text)) as frames:
        read_frames(frames, columns, header.separator, draft)
    if draft.reader == "wigle" and (model := re.search(r"model=([^,;\t\"]+)", text.head[0])):
        draft.labels.device = model[1]


def _ahead(frames: Iterator[pl.DataFrame], text: Text) -> Generator[pl.DataFrame, None, None]:
    """Split the next block of a large file on another core while this one is parsed."""
    if text.path is None or text.path.stat().st_size < 1 << 20:
        yield from frames
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, frames, None)
        while (cells := coming.result()) is not None:
            coming = pool.submit(next, frames, None)
            yield cells


def read_frames(
    frames: Iterator[pl.DataFrame], columns: Columns, separator: str | None, draft: Draft
) -> None:
    """Read frames of cells as `read_cells` gives them. `separator` is None for rows that were never a file."""
    report = draft.report
    frames = (rows for cells in frames if len(rows := _data_rows(cells, columns, report)))
    first = list(islice(frames, 2))
    if not first:
        return
    if draft.reader == "table":
        draft.reader = "wide" if columns.aps else "long"
    _settle_roles(columns, first[0], draft)
    _describe(columns, report)
    parser = RowParser(report, columns.names(), separator or ",", is_table=separator is not None)
    if columns.aps:
        levels = WideLevels(columns, parser)
        for cells in chain(first, frames):
            draft.add(*levels.read(cells, parser.parse(_by_role(cells, columns))), ["line"], None)
    else:
        _read_long(
            (parser.parse(_by_role(cells, columns)) for cells in chain(first, frames)),
            len(first) == 1,
            parser,
            draft,
        )


def _read_long(frames: Iterator[pl.DataFrame], is_one_frame: bool, parser: RowParser, draft: Draft) -> None:
    grouping = None
    for rows in frames:
        if grouping is None and len(rows):
            if draft.reader == "wigle":
                grouping = Grouping(["time_ms", *LABELS], "by time")
            else:
                grouping = find_grouping(rows, is_one_frame)
            draft.report.understood.append(f"Scans: rows taken together {grouping.description}")
        if grouping:
            draft.add_rows(*grouping.apply(rows), parser.fills_dbm)


def _data_rows(cells: pl.DataFrame, columns: Columns, report: Report) -> pl.DataFrame:
    """Without the header's repeats, empty rows, markers that a spreadsheet padded, and other radios."""
    index = columns.roles.get("rssi", next(iter(columns.aps), 0))
    anchor = cells[str(index)]
    if anchor.cast(pl.Float32, strict=False).has_nulls():
        first, others = pl.col("0").str.strip_chars(), pl.exclude("0", "line")
        is_bare = (
            pl.all_horizontal(others.fill_null("").str.strip_chars() == "")
            if cells.width > 2
            else pl.lit(True)
        )
        is_named = columns.roles.get("scan") == 0 or 0 in columns.aps
        is_marker = is_bare & first.str.contains(r"^[-=*#]{2}|^#" if is_named else r"^[-=*#]{2}|^[^-\d]")
        is_header = pl.col(anchor.name).str.strip_chars().eq(columns.headers[index]) & ~pl.col(
            anchor.name
        ).str.contains(r"^\d+$")
        is_empty = is_bare & (first.fill_null("") == "")
        flags = cells.select(marker=is_marker.fill_null(False), other=(is_header | is_empty).fill_null(False))
        report.markers += int(flags["marker"].sum())
        cells = cells.filter(~(flags["marker"] | flags["other"]))
    if "type" in columns.roles:
        is_other = cells[str(columns.roles["type"])].str.contains(
            r"(?i)^\s*(bt|ble|bluetooth|i?beacon|cell|gsm|w?cdma|umts|lte|nr)\s*$"
        )
        report.dropped["of radios other than Wi-Fi"] += int(is_other.sum())
        cells = cells.filter(~is_other.fill_null(False))
    return cells


def _settle_roles(columns: Columns, cells: pl.DataFrame, draft: Draft) -> None:
    roles, report = columns.roles, draft.report
    draft.labels.says_degrees = columns.choose_position(report)
    if draft.reader == "wigle" and not report.options.trust_gps:
        columns.ignored |= {roles.pop(axis) for axis in "xy" if axis in roles}
        report.notices.append(
            "WiGLE logs an AP only when it is new or has changed, so these are not whole scans, and its "
            "positions are GPS fixes. They were left unlabelled; --trust-gps keeps the positions."
        )
    elif draft.reader == "network-survey" and "x" in roles:
        report.notices.append("The positions are the phone's own fixes, which can be far out indoors.")
    if "date" in roles and "time" not in roles:
        roles["time"] = roles.pop("date")
    elif "date" in roles and not cells[str(roles["time"])].str.contains(r"^\s*\d\d?:\d\d").any():
        del roles["date"]
    if (index := roles.pop("id", None)) is not None and "scan" not in roles:
        # A bare `id` or `count` may number the rows or the APs. It numbers the scans if it keeps still.
        ids = cells[str(index)]
        if (
            columns.headers[index].lower() == "id"
            if columns.aps
            else ids.rle_id()[-1] < len(ids) / 2 and ids.n_unique() > 1 and _differ(cells, index, roles["ap"])
        ):
            roles["scan"] = index


def _differ(cells: pl.DataFrame, index: int, ap: int) -> bool:
    return cells.n_unique([str(index), str(ap)]) > cells[str(index)].n_unique()


def _by_role(cells: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """The columns that have a role, named by it, in the table's order."""
    roles = columns.roles
    named = {role: pl.col(str(index)) for role, index in sorted(roles.items(), key=lambda item: item[1])}
    if "date" in named:
        named["time"] = named.pop("date") + " " + named["time"]
    named.pop("type", None)
    if "uptime" in named and "time" in named:
        named = {"time": named.pop("time")} | named  # Its clock decides whether the uptime is needed.
    return cells.select(**named, line="line")


def _describe(columns: Columns, report: Report) -> None:
    named = [
        role if role == header.lower() else f"{role}={header}" for role, header in columns.names().items()
    ]
    named += [counted(len(columns.aps), "AP")] if columns.aps else []
    report.understood.append(f"Columns: {', '.join(named)}")
    if unused := [columns.headers[index] for index in columns.unused() if columns.headers[index]]:
        report.understood.append(f"Columns passed over: {listed(unused, 12)}")
