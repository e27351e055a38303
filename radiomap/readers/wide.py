"""Wide tables, which have a row per scan and a column per AP."""

import math
from collections.abc import Iterator

import polars as pl

from radiomap.readers.columns import Columns
from radiomap.readers.draft import Draft
from radiomap.readers.levels import WEAKEST_DBM, check_levels, find_fills
from radiomap.readers.report import Report, fault
from radiomap.readers.rows import RowParser
from radiomap.readers.values import numbers
from radiomap.scans import SCAN_SCHEMA

_SAMPLE_CELLS = 200_000


def read_wide(frames: Iterator[pl.DataFrame], columns: Columns, parser: RowParser, draft: Draft) -> None:
    aps = pl.DataFrame(list(columns.aps.values()), {"ap": pl.String, "ssid": pl.String}, orient="row")
    fills_dbm = None
    for cells in frames:
        scans, levels = _levels(cells, parser.parse(columns.by_role(cells)), columns, parser)
        if scans.is_empty():
            continue
        fills_dbm = _fills(levels, draft.report) if fills_dbm is None else fills_dbm
        is_heard = levels.is_not_null()
        for fill in fills_dbm:
            is_heard &= levels != fill
        heard = is_heard.arg_true()
        readings = aps[heard // len(scans)].with_columns(
            scan=heard % len(scans), rss_dbm=levels.gather(heard)
        )
        described = [name for name in scans.columns if name in SCAN_SCHEMA]
        draft.add(scans.select(*described, "line"), readings.sort("scan", maintain_order=True), ["line"])


def _levels(
    cells: pl.DataFrame, scans: pl.DataFrame, columns: Columns, parser: RowParser
) -> tuple[pl.DataFrame, pl.Series]:
    """The scans that have no bad level, and their AP columns end to end, which is faster to work on."""
    if len(scans) < len(cells):
        cells = cells.filter(pl.col("line").is_in(scans["line"].implode()))
    texts = pl.concat([cells.get_column(str(index)) for index in columns.aps], rechunk=True)
    levels = numbers(texts, parser.separator)
    is_open = len(cells) and cells["line"][-1] == parser.report.open_line
    if is_open and list(columns.aps)[-1] == len(columns.headers) - 1 and -10 < (levels[-1] or 0) < 0:
        levels = levels.scatter(len(levels) - 1, math.nan)  # -6 is what is left of -67.
    bad = levels.is_nan().arg_true()
    if bad.is_empty():
        return scans, levels
    headers = pl.Series([columns.headers[index] for index in columns.aps]).gather(bad // len(cells))
    faults = fault(
        cells["line"].gather(bad % len(cells)), texts.gather(bad), headers, "is not a level in dBm"
    )
    return _levels(cells, parser.report.without(scans, [faults]), columns, parser)


def _fills(levels: pl.Series, report: Report) -> list[float]:
    """What stands for "not heard". Rare impossible levels are not among it: they are dropped and counted."""
    sample = levels.sample(_SAMPLE_CELLS, seed=0) if len(levels) > _SAMPLE_CELLS else levels
    check_levels(sample, "the AP columns", report)
    chosen = find_fills(sample, report, is_wide=True)
    impossible = sample.filter(~sample.is_between(WEAKEST_DBM, 0, "right")).value_counts(normalize=True)
    fills = sorted({*chosen, *(fill for fill, share in impossible.rows() if share > 0.1)})
    names = [f"{fill:g}" for fill in fills] + ["a blank"] * sample.has_nulls()
    hint = " (--unheard changes it)" if any(chosen) and report.options.unheard is None else ""
    report.understood.append(f"Not heard: {' or '.join(names) or 'no such value'}{hint}")
    return fills
