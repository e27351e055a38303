"""Dumps of a FIND3 server: the objects that its scanners posted to `/data`."""

from typing import Any

import polars as pl

from radiomap.readers.documents import as_text, read_documents
from radiomap.readers.draft import Draft
from radiomap.readers.report import listed
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

_SCAN = {"line": pl.Int64, "time": pl.String, "device": pl.String, "place": pl.String}


def read(text: Text, draft: Draft) -> None:
    parser = RowParser(text.report, {"time": "t", "ap": "s.wifi", "rssi": "s.wifi"})
    families: set[str] = set()
    count = 0
    for values in read_documents(text):
        scans: list[tuple[int, str | None, str, str]] = []
        aps: list[str] = []
        levels: list[str] = []
        keys = []
        for line, post in _posts(values):
            wifi = _wifi(post)
            if wifi is None:
                text.report.reject(line, 'this is not a FIND3 object, which has "s": {"wifi": {...}}')
                continue
            families.add(_name(post, "f"))
            keys += [len(scans)] * len(wifi)
            aps += wifi
            levels += map(str, wifi.values())
            scans.append((line, as_text(post.get("t") or None), _name(post, "d"), _name(post, "l")))
        readings = pl.DataFrame({"ap": aps, "rssi": levels}, {"ap": pl.String, "rssi": pl.String})
        table = pl.DataFrame(scans, _SCAN, orient="row").with_row_index("key", count)
        count += len(scans)
        draft.add_rows(parser.parse(table[keys].hstack(readings)), ["key"], parser.fills_dbm)
    if len(families) > 1:
        text.report.notices.append(
            f"It mixes the families {listed(sorted(families))}, which may be different sites."
        )


def _posts(values: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    return [
        (line, post) for line, value in values for post in (value if isinstance(value, list) else [value])
    ]


def _wifi(post: Any) -> dict[str, Any] | None:
    """The levels by BSSID, with one blank entry for a scan that heard nothing."""
    if not isinstance(post, dict) or not isinstance(post.get("s"), dict):
        return None
    wifi = post["s"].get("wifi") or {"": ""}
    return wifi if isinstance(wifi, dict) else None


def _name(post: dict[str, Any], key: str) -> str:
    return str(post.get(key) or "").strip().lower()
