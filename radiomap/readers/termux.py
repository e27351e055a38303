"""The output of `termux-wifi-scaninfo`: a JSON array for each scan."""

from typing import Any

import polars as pl

from radiomap.readers.clocks import fixed_clock
from radiomap.readers.documents import as_text, read_documents
from radiomap.readers.draft import Draft
from radiomap.readers.report import shown
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

_KEYS = {
    "ap": "bssid",
    "ssid": "ssid",
    "rssi": "rssi",
    "frequency": "frequency_mhz",
    "last_seen": "timestamp",
}


def read(text: Text, draft: Draft) -> None:
    parser = RowParser(text.report, _KEYS, clocks={"last_seen": fixed_clock("us", is_unix=False)})
    text.report.understood.append("Clock: us since boot, when each AP was last heard")
    count = 0
    for values in read_documents(text):
        results: list[dict[str, Any]] = []
        places = []
        for line, value in values:
            if cause := _fault(value):
                text.report.reject(line, cause)
                continue
            count += 1
            results += value or [{}]
            places += [(line, count)] * (len(value) or 1)
        cells = pl.DataFrame(places, {"line": pl.Int64, "key": pl.Int64}, orient="row").with_columns(
            pl.Series(role, [as_text(result.get(key)) for result in results], pl.String)
            for role, key in _KEYS.items()
        )
        rows = parser.parse(cells).with_columns(uptime_ms="heard_uptime_ms")
        draft.add_rows(rows, ["key"], parser.fills_dbm)


def _fault(value: Any) -> str | None:
    if isinstance(value, dict) and "API_ERROR" in value:
        return f"Termux could not scan: {shown(str(value['API_ERROR']), 100)}"
    if isinstance(value, list) and all(
        isinstance(item, dict) and "bssid" in item and "rssi" in item for item in value
    ):
        return None
    return 'this is not an array of scan results, each with "bssid" and "rssi"'
