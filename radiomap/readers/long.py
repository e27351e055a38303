"""Long tables, which have a row per reading."""

from collections.abc import Iterator

import polars as pl

from radiomap.readers.draft import Draft
from radiomap.readers.grouping import LABELS, Grouping, find_grouping
from radiomap.readers.report import fault
from radiomap.readers.rows import RowParser

_KEY_ROLES = {"name": "scan", "time_ms": "time", "uptime_ms": "time"}


def read_long(frames: Iterator[pl.DataFrame], is_one_frame: bool, parser: RowParser, draft: Draft) -> None:
    grouping = None
    for rows in (rows for cells in frames if len(rows := parser.parse(cells))):
        grouping = grouping or _grouping(rows, is_one_frame, parser, draft)
        if grouping.keys and grouping.keys[0] in _KEY_ROLES:
            rows = _with_key(rows, grouping.keys[0], parser)
        draft.add_rows(*grouping.apply(rows), parser.fills_dbm)


def _grouping(rows: pl.DataFrame, is_whole_log: bool, parser: RowParser, draft: Draft) -> Grouping:
    for name in (*_KEY_ROLES, "x", "place"):
        if name in rows.columns and _is_on_first_rows_only(rows, name):
            header = _header(name, parser)
            raise draft.report.error(f"{header} is given only on the first row of each scan. Fill it down.")
    if draft.reader == "wigle":
        grouping = Grouping([key for key in ("time_ms", *LABELS) if key in rows.columns], "by time")
    else:
        is_last_heard = "time" in parser.clocks and parser.clocks["time"].is_last_heard
        grouping = find_grouping(rows, is_whole_log, is_last_heard)
    draft.report.understood.append(f"Scans: rows taken together {grouping.description}")
    return grouping


def _is_on_first_rows_only(rows: pl.DataFrame, name: str) -> bool:
    """That is how people lay a table out by hand."""
    if rows[name].null_count() <= len(rows) / 2 or rows[name][0] is None:
        return False
    if name != "name" and "name" in rows.columns and rows["name"][0] != rows["name"][1]:
        return False  # The first scan heard one AP.
    is_filled = rows[name].is_not_null()
    return not (is_filled & is_filled.shift()).any() and rows["ap"].n_unique() > 1


def _with_key(rows: pl.DataFrame, key: str, parser: RowParser) -> pl.DataFrame:
    if not rows[key].has_nulls():
        return rows
    lost = rows.filter(pl.col(key).is_null())
    faults = fault(lost["line"], lost[key], _header(key, parser), "leaves the row's scan unknown")
    return parser.report.without(rows, [faults])


def _header(name: str, parser: RowParser) -> str:
    return parser.headers.get(_KEY_ROLES.get(name, name), name)


def numbers_scans(ids: pl.Series, aps: pl.Series) -> bool:
    """Whether a bare `id` or `count` numbers the scans, and not the rows, the APs or how many were heard."""
    keeps_still = 0 < ids.rle_id()[-1] < len(ids) / 2 and pl.DataFrame([ids, aps]).n_unique() > ids.n_unique()
    steps = ids.str.strip_chars().cast(pl.Int64, strict=False).diff()
    return bool(keeps_still and ((steps < 0).sum() == 0 or (steps == 1).sum() >= (steps != 0).sum() / 2))
