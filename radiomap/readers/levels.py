"""Which values are signal levels, and which stand for "not heard"."""

import polars as pl

from radiomap.readers.report import Report

WEAKEST_DBM = -120
"""Levels lie above this, up to 0."""
IMPOSSIBLE_FILLS = (100, 1, 0, -120, -127, -150, -200)
POSSIBLE_FILLS = (-100, -105, -110)
"""Fill values that are also real levels."""


def looks_like_dbm(values: pl.Series) -> bool | None:
    """None when there is nothing to judge by."""
    levels = values.filter(values.is_not_nan() & ~values.is_in([float(fill) for fill in IMPOSSIBLE_FILLS]))
    if levels.is_empty():
        return None
    return levels.is_between(WEAKEST_DBM, -2).sum() >= len(levels) / 2


def check_levels(values: pl.Series, where: str, report: Report) -> None:
    if report.options.unheard is not None:
        values = values.filter(values != report.options.unheard)
    if looks_like_dbm(values) is False:
        raise report.error(
            f"the values in {where} run from {values.min():g} to {values.max():g}, so they are not dBm, "  # type: ignore[str-bytes-safe]
            "which run from about -100 to -20. Export the levels in dBm, or name another column with "
            "--columns rssi=HEADER, or the value that means 'not heard' with --unheard."
        )


def find_fills(values: pl.Series, report: Report, is_wide: bool) -> list[float]:
    """The values within the range of real levels that stand for "not heard"."""
    fill = (
        report.options.unheard if report.options.unheard is not None else _weak_fill(values, report, is_wide)
    )
    # A phone held against an AP does report 0, but seldom.
    zeros, levels = (values == 0).sum(), values.is_between(WEAKEST_DBM, 0, "right").sum()
    return [*([] if fill is None else [float(fill)]), *([0.0] if zeros > levels / 50 else [])]


def _weak_fill(values: pl.Series, report: Report, is_wide: bool) -> float | None:
    weak = values.filter(values.is_between(WEAKEST_DBM, -85, closed="right"))
    if weak.is_empty():
        return None
    counts: dict[float, int] = dict(weak.value_counts().iter_rows())
    value = max([min(counts), *POSSIBLE_FILLS], key=lambda level: (counts.get(level, 0), -level))
    count = counts[value]
    # Real levels thin out towards the weakest; a fill value towers over its neighbours.
    neighbours = max((n for level, n in counts.items() if 0 < abs(level - value) <= 5), default=0)
    heard = int(values.is_between(WEAKEST_DBM, 0, "none").sum())
    is_candidate = is_wide and value in POSSIBLE_FILLS and count >= len(values) - heard
    if is_candidate and count >= 3 * neighbours:
        return value
    if (is_candidate and count > 1.5 * neighbours) or count >= max(20, 3 * neighbours, 0.3 * heard):
        raise report.error(
            f"{value:g} makes up {count / heard:.0%} of the levels and may mean 'not heard'. "
            f"If it does, give --unheard {value:g}; if it is a real level, give --unheard 0."
        )
    return None
