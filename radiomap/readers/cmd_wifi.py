"""The output of `adb shell cmd wifi list-scan-results`: aligned columns, under a header for each scan."""

import polars as pl

from radiomap.readers.draft import Draft
from radiomap.readers.report import fault
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

_START = r"^\s*(BSSID\s+Frequency|No scan results)"
_MAC = r"[[:xdigit:]]{2}(?::[[:xdigit:]]{2}){2}"
# The level may be followed by one for each antenna. The age is `11.421`, `>1000.0` or `___?___`.
_RESULT = (
    r"^\s*(?<ap>\S+)\s+(?<frequency>\d+)\s+(?<rssi>-?\d+)(?:\([^)]*\))?"
    r"\s+(?:>?(?<age>-?\d[\d.,]*)|_+\?_+)(?<ssid>\s.*|)$"
)
_FLAGS = r"\s(\[[^\s]*)?\s*$"


def read(text: Text, draft: Draft) -> None:
    report, line = text.report, pl.col("text")
    parser = RowParser(report, {"ap": "BSSID", "rssi": "RSSI", "frequency": "Frequency", "age": "Age(sec)"})
    count = 0
    for block in text.blocks:
        lines = block.lines().with_columns(
            is_start=line.str.contains(_START), is_result=line.str.contains(_MAC)
        )
        lines = lines.with_columns(key=pl.col("is_start").cum_sum() + count)
        count = lines["key"][-1]
        others = lines.filter(~pl.col("is_start"), ~pl.col("is_result"), line.str.contains(r"\S"))
        report.markers += others["line"].to_list()
        cells = lines.filter(pl.col("is_start") | pl.col("is_result"))
        cells = cells.with_columns(found=line.str.extract_groups(_RESULT)).unnest("found")
        bad = cells.filter("is_result", pl.col("ap").is_null())
        cells = report.without(
            cells, [fault(bad["line"], bad["text"].str.strip_chars(), None, "is not a scan result")]
        )
        ssid = pl.col("ssid").str.replace(_FLAGS, "").str.strip_chars()
        rows = parser.parse(cells.select("line", "key", "ap", "rssi", "frequency", "age", ssid))
        draft.add_rows(rows, ["key"], parser.fills_dbm)
