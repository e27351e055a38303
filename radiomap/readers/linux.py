"""What a Linux laptop prints: `iw dev IF scan`, and `nmcli -t -f BSSID,SIGNAL,FREQ,SSID device wifi list`."""

import math
import re
from collections.abc import Iterable, Iterator

import polars as pl

from radiomap.readers.draft import Draft
from radiomap.readers.report import Report, shown
from radiomap.readers.rows import RowParser
from radiomap.readers.text import Text

Lines = Iterable[tuple[int, str]]
Result = dict[str, str | int | None]
"""One AP's cells, by role. An empty one stands for a line between scans."""

_CELLS = {"line": pl.Int64, "key": pl.Int64} | dict.fromkeys(
    ("ap", "rssi", "frequency", "age", "ssid"), pl.String
)
_SPACED = pl.col("text").str.replace_all("\xa0", " ").str.strip_chars_end("\r")
_IW_FIELD = re.compile(r"\s+(?:(?P<name>freq|signal|SSID): ?(?P<value>.*)|last seen: (?P<age_ms>\d+) ms ago)")
_IW_ESCAPES = re.compile(r"(?:\\x[0-9a-f]{2})+")
_NMCLI_ADDRESS = r"\s*(?P<ap>\w\w(?:\\?:\w\w){5}):"
_NMCLI_RESULT = re.compile(_NMCLI_ADDRESS + r"(?P<percent>100|\d\d?):(?P<frequency>\d+) MHz:(?P<ssid>.*)")


def read(text: Text, draft: Draft) -> None:
    report = text.report
    lines = (row for block in text.blocks for row in block.lines().select("line", _SPACED).iter_rows())
    results = list((_iw if draft.reader == "iw" else _nmcli)(lines, report))
    cells = pl.DataFrame(list(_in_scans(results)), _CELLS)
    parser = RowParser(report, {"ap": "BSSID", "rssi": "signal", "frequency": "freq", "age": "last seen (s)"})
    if not cells.is_empty():
        draft.add_rows(parser.parse(cells), ["key"], parser.fills_dbm)


def _iw(lines: Lines, report: Report) -> Iterator[Result]:
    result: Result = {}
    is_parted = False
    for line, text in lines:
        if start := re.match(r"\s*BSS (\w\w(?::\w\w){5})", text):
            yield from _whole(result, report)
            if is_parted:
                yield {}
            result = {"line": line, "ap": start[1]}
        elif result and (field := _IW_FIELD.match(text)):
            # With -b, the beacon's fields follow those of the probe response. The first count.
            result = _iw_field(field) | result
        is_parted = not start and not re.match(r"\s+\S", text)
    yield from _whole(result, report)


def _iw_field(field: re.Match[str]) -> Result:
    if field["age_ms"]:
        return {"age": str(int(field["age_ms"][:12]) / 1000)}
    if field["name"] == "SSID":
        return {"ssid": _IW_ESCAPES.sub(_unescaped, field["value"])}
    return {"frequency" if field["name"] == "freq" else "rssi": field["value"].strip()}


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\x", "")).decode(errors="replace")


def _whole(result: Result, report: Report) -> Iterator[Result]:
    if not result:
        return
    signal = str(result.get("rssi", ""))
    if signal.endswith("dBm"):
        yield result | {"rssi": signal.removesuffix("dBm").strip()}
    elif signal.endswith("/100"):
        raise report.error(
            f"line {result['line']}: this driver gives its signal as {shown(signal)}, not in dBm."
        )
    else:
        report.dropped["without a valid level"] += 1


def _nmcli(lines: Lines, report: Report) -> Iterator[Result]:
    report.understood.append("Levels: NetworkManager's percentages as dBm; those above -40 dBm read as -40")
    for line, text in lines:
        if found := _NMCLI_RESULT.fullmatch(text):
            ap, ssid = (re.sub(r"\\(.)", r"\1", found[name]) for name in ("ap", "ssid"))
            rssi = str(_dbm(int(found["percent"])))
            yield {"line": line, "ap": ap, "rssi": rssi, "frequency": found["frequency"], "ssid": ssid}
        elif re.match(_NMCLI_ADDRESS, text):
            report.reject(line, f"{shown(text)} is not BSSID:SIGNAL:FREQ:SSID", may_be_cut=True)
        else:
            yield {}


def _dbm(percent: int) -> int:
    """NetworkManager prints 100 - floor(100 d / 60), for a level d dB below -40 dBm. This finds d again."""
    return -40 - math.ceil((100 - percent) * 3 / 5)


def _in_scans(results: list[Result]) -> Iterator[Result]:
    """Neither program marks its scans. One ends at any other line, or where a network comes round again."""
    key, heard = 0, set[object]()
    for result in results:
        network = (result.get("ap"), result.get("ssid"), result.get("frequency"))
        if not result or network in heard:
            key, heard = key + 1, set()
        if result:
            heard.add(network)
            yield result | {"key": key}
