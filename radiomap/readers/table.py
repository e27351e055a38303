"""The table reader: long and wide tables, and the apps that export one."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice

import polars as pl

from radiomap.addresses import is_mac
from radiomap.readers.cells import Shape, read_cells
from radiomap.readers.columns import Columns, find_columns
from radiomap.readers.draft import Draft
from radiomap.readers.grouping import LABELS, Grouping, find_grouping, sparse_column
from radiomap.readers.header import Header, find_header
from radiomap.readers.names import plain
from radiomap.readers.report import Report, counted, fault, listed
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text
from radiomap.readers.wide import WideLevels

# The headers that give each app away.
_APPS = {
    "wigle": {"firstseen", "authmode", "currentlatitude"},
    "wifianalyzer": {"timestamp", "strength", "primaryfrequency"},
    "network-survey": {"devicetime", "signalstrength"},
    "sensor-logger": {"secondselapsed", "level"},
}
_KEY_ROLES = {"name": "scan", "time_ms": "time", "uptime_ms": "time"}
_OTHER_RADIO = r"(?i)^\s*(bt|ble|bluetooth|i?beacon|cell|gsm|w?cdma|umts|lte|nr)\s*$"


def read(text: Text, draft: Draft) -> None:
    option = text.report.options.columns
    header = find_header(text, option if option and "=" not in option else None)
    columns = find_columns(header.names, header.sample, text.report)
    if draft.reader == "table":
        names = set(map(plain, header.names))
        draft.reader = next((app for app, signs in _APPS.items() if signs <= names), "table")
    if draft.reader == "wigle" and (
        model := re.search(r'model=([^,;\t"\n]+)', "\n".join(text.head[: header.line]), re.I)
    ):
        draft.labels.device = model[1]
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
            (_by_role(cells, columns) for cells in chain(first, frames)),
            len(first) == 1,
            parser,
            draft,
        )


def _read_long(frames: Iterator[pl.DataFrame], is_one_frame: bool, parser: RowParser, draft: Draft) -> None:
    grouping, report = None, draft.report
    for rows in (rows for cells in frames if len(rows := parser.parse(cells))):
        if grouping is None:
            if name := sparse_column(rows):
                raise report.error(
                    f"{_header(name, parser)} is given only on the first row of each scan. Fill it down."
                )
            is_wigle = draft.reader == "wigle"
            keys = [key for key in ("time_ms", *LABELS) if key in rows.columns]
            grouping = Grouping(keys, "by time") if is_wigle else find_grouping(rows, is_one_frame)
            report.understood.append(f"Scans: rows taken together {grouping.description}")
        if (key := next(iter(grouping.keys), None)) in _KEY_ROLES and len(
            lost := rows.filter(pl.col(key).is_null())
        ):
            rows = report.without(
                rows, [fault(lost["line"], lost[key], _header(key, parser), "leaves its scan unknown")]
            )
        draft.add_rows(*grouping.apply(rows), parser.fills_dbm)


def _header(name: str, parser: RowParser) -> str:
    return parser.headers.get(_KEY_ROLES.get(name, name), name)


def _data_rows(cells: pl.DataFrame, columns: Columns, report: Report) -> pl.DataFrame:
    """Without the header's repeats, empty rows, markers, totals and the readings of other radios."""
    index = columns.roles.get("rssi", next(iter(columns.aps), 0))
    level, first = pl.col(str(index)).str.strip_chars(), pl.col("0").str.strip_chars()
    if cells[str(index)].cast(pl.Float32, strict=False).has_nulls():
        is_bare = (
            pl.all_horizontal(pl.exclude("0", "line").str.strip_chars().fill_null("") == "")
            if cells.width > 2
            else pl.lit(True)
        )
        is_named = columns.roles.get("scan") == 0 or 0 in columns.aps  # Then a name alone is an empty scan.
        is_marker = is_bare & first.str.contains(r"^[-=*]{2}|^#" if is_named else r"^[-=*]{2}|^[^-\d]")
        is_header = (level == columns.headers[index]) & level.str.contains(r"\D")
        is_empty = is_bare & (first.fill_null("") == "")
        flags = cells.select(marker=is_marker, other=is_header | is_empty).fill_null(False)
        report.markers += int(flags["marker"].sum())
        cells = cells.filter(~(flags["marker"] | flags["other"]))
    if (
        len(cells) > 1
        and re.fullmatch(r"(grand )?total:?", cells["0"][-1] or "", re.I)
        and not any(is_mac(cell or "") for cell in cells.row(-1)[:-1])
    ):
        report.notices.append(f"Passed over the totals on line {cells['line'][-1]}.")
        cells = cells[:-1]
    if "type" in columns.roles:
        is_other = cells[str(columns.roles["type"])].str.contains(_OTHER_RADIO).fill_null(False)
        report.dropped["of radios other than Wi-Fi"] += int(is_other.sum())
        cells = cells.filter(~is_other)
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
    index = roles.pop("id", None)
    if index is not None and "scan" not in roles and _numbers_scans(cells, index, columns):
        roles["scan"] = index


def _numbers_scans(cells: pl.DataFrame, index: int, columns: Columns) -> bool:
    """A bare `id` or `count` may number the rows or the APs instead."""
    if columns.aps:
        return plain(columns.headers[index]) == "id"
    ids = cells[str(index)]
    keeps_still = 0 < ids.rle_id()[-1] < len(ids) / 2
    return bool(keeps_still and cells.n_unique([ids.name, str(columns.roles["ap"])]) > ids.n_unique())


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
