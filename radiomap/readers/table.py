"""The table reader: long and wide tables, and the apps that export one."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from radiomap.readers.cells import Shape, read_cells
from radiomap.readers.clutter import data_rows
from radiomap.readers.columns import Columns, find_columns
from radiomap.readers.draft import Draft
from radiomap.readers.header import Header, find_header
from radiomap.readers.long import numbers_scans, read_long
from radiomap.readers.names import plain
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text
from radiomap.readers.wide import read_wide

# The headers that give each app away.
_APPS = {
    "wigle": {"firstseen", "authmode", "currentlatitude"},
    "wifianalyzer": {"timestamp", "strength", "primaryfrequency"},
    "network-survey": {"devicetime", "signalstrength"},
    "sensor-logger": {"secondselapsed", "level"},
}


def read(text: Text, draft: Draft) -> None:
    option = text.report.options.columns
    header = find_header(text, option if option and "=" not in option else None)
    columns = find_columns(header.names, header.sample, text.report)
    if draft.reader == "table":
        names = set(map(plain, header.names))
        draft.reader = next((app for app, signs in _APPS.items() if signs <= names), "table")
    if draft.reader == "wigle":
        model = re.search(r'(?i)model=([^,;\t"\n]+)', "\n".join(text.head[: header.line]))
        draft.labels.device = model[1] if model else ""
    with closing(_ahead(read_cells(text, _shape(header, columns)), text)) as frames:
        read_frames(frames, columns, header.separator, draft)


def _shape(header: Header, columns: Columns) -> Shape:
    shape, roles = Shape(header.separator, len(header.names), header.line), columns.roles
    if columns.aps:
        return shape
    ssid = roles.get("ssid")
    later = [roles[role] for role in ("ap", "rssi") if ssid is not None and roles[role] > ssid]
    needed = max(index for role, index in roles.items() if role != "ssid") + 1
    return replace(shape, needed=needed, ssid=ssid, anchor=min(later, default=None))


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
    """Read frames as `read_cells` gives them. `separator` is None for rows that were never a file."""
    frames = (rows for cells in frames if len(rows := data_rows(cells, columns, draft.report)))
    first = list(islice(frames, 2))
    if not first:
        return
    if draft.reader == "table":
        draft.reader = "wide" if columns.aps else "long"
    _settle_position(columns, draft)
    _settle_time_and_id(columns, first[0])
    draft.report.understood += columns.describe()
    parser = RowParser(draft.report, columns.names(), separator or ",", is_table=separator is not None)
    if columns.aps:
        read_wide(chain(first, frames), columns, parser, draft)
    else:
        read_long(map(columns.by_role, chain(first, frames)), len(first) == 1, parser, draft)


def _settle_position(columns: Columns, draft: Draft) -> None:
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


def _settle_time_and_id(columns: Columns, cells: pl.DataFrame) -> None:
    roles = columns.roles
    if "date" in roles and "time" not in roles:
        roles["time"] = roles.pop("date")
    elif "date" in roles and not cells[str(roles["time"])].str.contains(r"^\s*\d\d?:\d\d").any():
        del roles["date"]  # It is needed only beside a time of day.
    index = roles.pop("id", None)
    if index is None or "scan" in roles:
        return
    is_id = plain(columns.headers[index]) == "id"
    if is_id if columns.aps else numbers_scans(cells[str(index)], cells[str(roles["ap"])]):
        roles["scan"] = index
