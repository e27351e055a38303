"""Scan logs, in whatever format they come, as `Log`s."""

import hashlib
import math
import re
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import polars as pl

from radiomap.errors import LogError
from radiomap.progress import Progress, silent
from radiomap.read_options import READERS, ReadOptions
from radiomap.readers import table
from radiomap.readers.clocks import UNITS_MS, time_zone
from radiomap.readers.columns import find_columns
from radiomap.readers.draft import Draft
from radiomap.readers.files import find_logs, split_companion
from radiomap.readers.names import ap_of
from radiomap.readers.report import Report
from radiomap.readers.text import STREAM_NAME, Text, open_text
from radiomap.scans import Log

__all__ = ["READERS", "find_logs", "log_from_rows", "read_log"]

_DEFAULTS = ReadOptions()
_NUMBER, _MAC = r"-?\d[\d.,E-]*", r"\S{12,17}"
# For each format that is not a table: its module, and a line that only it has. Modules load on demand.
_FORMATS = {
    "competition": ("competition", r"^\d+\tTYPE_[A-Z]|^#\s+startTime:"),
    "getsensordata": ("getsensordata", r"^%.*GetSensorData|^(WIFI|POSI|ACCE|GYRO|MAGN);\d+[.,]?\d*;"),
    "anyplace": ("anyplace", rf"^\d{{13}}( +{_NUMBER}){{3}} +{_MAC} +-\d+ +-?\d+( +\S+)? *$"),
    "airplace": ("anyplace", rf"^\d{{13}}( +{_NUMBER}){{2}} +{_MAC} +-\d+ *$"),
    "find3": ("find3", r'^[^,]*\{.*"s"\s*:\s*\{|^\s*"s"\s*:\s*\{'),
    "termux": ("termux", r'"(bssid|API_ERROR)"\s*:|\A\s*\[\s*\]'),
    "cmd-wifi": ("cmd_wifi", r"^\s*BSSID +Frequency +RSSI +Age|^No scan results|^Wifi is disabled"),
    "iw": ("linux", r"^\s*BSS \w\w(:\w\w){5} ?\(on "),
    "nmcli": ("linux", r"^\s*\w\w(\\?:\w\w){5}:\d+:\d+ MHz:"),
}


def read_log(source: Path | BinaryIO, options: ReadOptions = _DEFAULTS, progress: Progress = silent) -> Log:
    """Read and check a whole log, or raise `LogError`."""
    report = Report(source.name if isinstance(source, Path) else STREAM_NAME, options)
    _check(options, report)
    if options.place_from_name and not isinstance(source, Path):
        raise report.error("it has no name for --place-from-name. Give --place.")
    with open_text(source, report, progress) as text:
        draft = Draft(report, options.reader or _recognise(text))
        module = _FORMATS[draft.reader][0] if draft.reader in _FORMATS else "table"
        import_module(f"{__name__}.{'split' if draft.reader == 'split' else module}").read(text, draft)
        return draft.finish(text.digest.hexdigest())


def log_from_rows(rows: pl.DataFrame, name: str = "rows", options: ReadOptions = _DEFAULTS) -> Log:
    """Read a table that is already in memory, with the headers that a file would have. Lines count from 1."""
    report = Report(name, options)
    _check(options, report)
    try:
        cells = rows.select(pl.nth(index).cast(pl.String).alias(str(index)) for index in range(rows.width))
    except pl.exceptions.PolarsError:
        raise report.error("each column must hold plain numbers, text or times.") from None
    headers = [
        "scan" if header == "name" and "scan" not in rows.columns else header for header in rows.columns
    ]
    columns = find_columns(headers, [[cell or "" for cell in row] for row in cells.head(50).rows()], report)
    draft = Draft(report, "table")
    table.read_frames(iter([cells.with_columns(line=pl.int_range(1, pl.len() + 1))]), columns, None, draft)
    return draft.finish(hashlib.sha256((",".join(headers) + cells.write_csv()).encode()).hexdigest())


def _recognise(text: Text) -> str:
    head = "\n".join(line[:2000] for line in text.head)
    is_json = re.match(r"(?:\s+|(?:```|//|#).*)*+(?=[\[{])", head)
    for name, (_, sign) in _FORMATS.items():
        is_named = name.endswith("place") and text.report.options.columns
        if (
            (is_json or name not in ("find3", "termux"))
            and not is_named
            and re.search(sign, head, re.MULTILINE)
        ):
            return name
    if is_json and re.match(r'[\[{\s]+"', head[is_json.end() :]):
        raise text.report.error("this JSON is neither a FIND3 dump nor the output of termux-wifi-scaninfo.")
    return "split" if _is_split(text) else "table"


def _is_split(text: Text) -> bool:
    """A `*rss.csv` of bare numbers, or one with a `*crd.csv` beside it and no AP named in it."""
    coordinates = split_companion(text.path, "crd") if text.path else None
    if coordinates is None:
        return False
    cells = re.split(r'[,;|"\s]+', " ".join(text.head[:10])[:20_000].lower())
    words = {cell for cell in cells if cell.islower() or ":" in cell}
    return not any(map(ap_of, words)) if coordinates.exists() else words <= {"na", "nan"}


def _check(options: ReadOptions, report: Report) -> None:
    if options.reader is not None and options.reader not in READERS:
        raise LogError(f"There is no reader called {options.reader}. The readers are {', '.join(READERS)}.")
    if options.time_unit is not None and options.time_unit not in UNITS_MS:
        raise LogError(f"--time-unit is one of {', '.join(UNITS_MS)}.")
    if options.scale is not None and not 0 < options.scale < 1e6:
        raise LogError("--scale is the size of a grid cell in metres, such as 0.6.")
    if options.at and not all(math.isfinite(value) for value in options.at):
        raise LogError("--at takes two numbers, such as 12.5,3.")
    if options.floor is not None and abs(options.floor) >= 2**31:
        raise LogError("--floor takes a floor's number, such as 2 or -1.")
    for first, second in (("at", "points"), ("at", "waypoints"), ("place", "place_from_name")):
        if getattr(options, first) and getattr(options, second):
            raise LogError(f"Give --{first} or --{second.replace('_', '-')}, not both.")
    time_zone(report)
