"""Times as logs write them, in milliseconds. Unreadable ones become NaN."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from functools import lru_cache

import polars as pl

from radiomap.readers.report import Report, shown
from radiomap.readers.values import BLANKS, each_distinct, number, numbers

UNITS_MS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
UNIX_RANGE_MS = (946_684_800_000, 2_524_608_000_000)  # 2000 to 2050
_RFC_3339 = "%Y-%m-%dT%H:%M:%S%.f%#z"
_UNIT_WORDS = {unit: unit for unit in UNITS_MS} | {"sec": "s", "seconds": "s", "millis": "ms", "micros": "us"}
_UNIT_WORDS |= {"nanos": "ns", "milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
_LIMIT_MS = 10**14
_DIGITS = re.compile(r"((?:19|20)\d\d)" + r"[-_. T]?(\d\d)" * 5 + r"[-_.]?(\d{3})?")
_TIME = re.compile(
    r"T?(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)? ?([AP]M)?"
    r" ?(Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?(?:\[.*\])?"
)
_DAY_OR_MONTH = r"^\s*(\d{1,2})([/.-])(\d{1,2})[/.-]\d{2}"


@dataclass(frozen=True)
class Clock:
    is_unix: bool
    """Otherwise it counts from boot, from midnight or from the start of the log."""
    description: str
    read_ms: Callable[[pl.Series], pl.Series]
    fault: str = "is not a time like the others in its column"
    is_last_heard: bool = False
    """Whether it tells when each AP was last heard, and not when the scan was made."""


def fixed_clock(unit: str, is_unix: bool, how: str = "") -> Clock:
    """A clock of numbers in one of `UNITS_MS`."""
    if is_unix:
        return Clock(True, f"Unix time in {unit}", _scaled(UNITS_MS[unit], *UNIX_RANGE_MS))
    description = f"{unit} since boot or the start of the log{how}"
    return Clock(False, description, _scaled(UNITS_MS[unit], -_LIMIT_MS, _LIMIT_MS))


def find_clock(cells: pl.Series, aps: pl.Series | None, header: str, report: Report) -> Clock:
    """Tell the clock from a column's first values. `aps` holds each row's AP, in a long table."""
    sample = cells.drop_nulls().head(2000).unique(maintain_order=True)
    texts = [text.strip() for text in sample.head(50) if text.strip().lower() not in BLANKS]
    if texts and all(re.fullmatch(r"\d([.,]\d{1,5})?E\+\d\d", text) for text in texts):
        raise report.error(
            f"a spreadsheet has rounded the times in column {header} to {shown(texts[0])}. "
            f"Use the original log, or go without times: --columns 'ignore={header}'."
        )
    is_date = [_digit_date(text) is not None or math.isnan(number(text, ",") or 0) for text in texts]
    if sum(is_date) > len(texts) / 2 and not report.options.time_unit:
        return _calendar(cells, texts, header, report)
    return _counter(numbers(cells.head(5000), ";").fill_nan(None), aps, header, report)


def _counter(values: pl.Series, aps: pl.Series | None, header: str, report: Report) -> Clock:
    unit = report.options.time_unit or named_unit(header)
    middle = values.to_frame().median().item() or 0
    if not unit and aps is not None and "last" not in header.lower() and _is_android(values, middle, aps):
        clock = fixed_clock("us", is_unix=False, how=", when each AP was last heard (--time-unit changes it)")
        return replace(clock, is_last_heard=True)
    for candidate in [unit] if unit else UNITS_MS:
        if UNIX_RANGE_MS[0] <= middle * UNITS_MS[candidate] <= UNIX_RANGE_MS[1]:
            return fixed_clock(candidate, is_unix=True)
    if unit:
        return fixed_clock(unit, is_unix=False)
    step = _step(values, aps)
    if 36_526 < middle < 54_789 and 0 < step < 0.01:
        raise report.error(f"column {header} holds a spreadsheet's day numbers. Format it as date and time.")
    # Units are a thousand times apart, and scans between a tenth of a second and a hundred.
    unit = next((unit for unit, ms in UNITS_MS.items() if (step or middle / 1e5) * ms < 100_000), "ns")
    return fixed_clock(unit, is_unix=False, how=", judged by the pace of the scans (--time-unit changes it)")


def named_unit(header: str) -> str | None:
    """The unit at the end of `time_ms`, `Age(sec)` or `timestampMicros`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", header)
    return _UNIT_WORDS.get(words[-1].lower()) if words else None


def _is_android(values: pl.Series, middle: float, aps: pl.Series) -> bool:
    """Whether this is `ScanResult.timestamp`: us since boot, different for each AP or out of order."""
    rows = pl.DataFrame({"time": values, "ap": aps.head(len(values))}).drop_nulls()
    if rows["time"].n_unique() < 2 or rows["ap"].n_unique() < 2:
        return False
    is_per_ap, is_jumbled = rows.n_unique() < 1.5 * rows["time"].n_unique(), goes_back_and_forth(values)
    if not (is_per_ap or is_jumbled):
        return False
    step = _step(values, aps)
    if any(UNIX_RANGE_MS[0] <= middle * ms <= UNIX_RANGE_MS[1] for ms in UNITS_MS.values()):
        # After 11 days such a clock looks like Unix ms, so every sign must agree.
        step = step or rows.select(pl.col("time").diff().abs().max()).item()
        return is_per_ap and is_jumbled and middle < 1e14 and 1e5 <= step < 1e8
    return 1e5 <= step < 1e8 if step else 1e10 <= middle < 1e14


def goes_back_and_forth(times: pl.Series) -> bool:
    steps = times.diff()
    forth, back = int((steps > 0).sum()), int((steps < 0).sum())
    return min(forth, back) > 0.1 * (forth + back)


def _step(values: pl.Series, aps: pl.Series | None) -> float:
    """The usual time between two sightings of an AP."""
    rows = pl.DataFrame({"time": values, "ap": 0 if aps is None else aps.head(len(values))})
    steps = rows.sort("time").select(pl.col("time").diff().over("ap")).filter(pl.col("time") > 0)
    return float(steps.median().item() or 0)


def _scaled(unit_ms: float, earliest_ms: int, latest_ms: int) -> Callable[[pl.Series], pl.Series]:
    def read_ms(cells: pl.Series) -> pl.Series:
        ms = (numbers(cells, ";") * unit_ms).round()
        is_wild = ~ms.is_between(earliest_ms, latest_ms)
        if not is_wild.any():
            return ms
        # Loggers write 0 for a time that they do not know.
        return pl.select(pl.when(is_wild & (ms != 0)).then(math.nan).when(~is_wild).then(ms)).to_series()

    return read_ms


def _calendar(cells: pl.Series, texts: list[str], header: str, report: Report) -> Clock:
    if _TIME.fullmatch(texts[0].upper()):
        return Clock(False, "time of day, without a date", lambda cells: _each(cells, _since_midnight_ms))
    day_first, zone = _is_day_first(cells, header, report), time_zone(report)
    moments = [parse_moment(text, day_first) for text in texts]
    description, fault = "date and time with its zone", "is not a date and time"
    if any(moment and moment.tzinfo is None for moment in moments):
        description = f"local time in {zone}" if zone else "local time, read as UTC (--timezone changes it)"
        if zone:
            fault += f", or the clocks changed then in {zone} (give an offset, such as --timezone +02:00)"

    def unix_ms(text: str) -> float:
        moment = parse_moment(text, day_first)
        if moment is None or not 1900 < moment.year < 2200:
            return math.nan
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=zone or UTC)
            if zone and moment.utcoffset() != moment.replace(fold=1).utcoffset():
                return math.nan
        return round(moment.timestamp() * 1000, 0)

    def read_ms(cells: pl.Series) -> pl.Series:
        # Logs that stamp each row write RFC 3339, and have too many distinct times for Python.
        exact = cells.str.to_datetime(_RFC_3339, time_unit="ms", strict=False, cache=False).dt.epoch("ms")
        is_all = exact.null_count() == cells.null_count() and exact.is_between(*UNIX_RANGE_MS).all()
        return exact.cast(pl.Float64) if is_all else _each(cells, unix_ms)

    return Clock(
        True,
        description,
        read_ms if re.search(r"T.*[Z+-]", texts[0]) else lambda cells: _each(cells, unix_ms),
        fault,
    )


def _each(cells: pl.Series, read_ms: Callable[[str], float]) -> pl.Series:
    def parse(text: str) -> float | None:
        return None if text.strip().lower() in BLANKS else read_ms(text.strip())

    return each_distinct(cells, parse, pl.Float64())


def _is_day_first(cells: pl.Series, header: str, report: Report) -> bool:
    if report.options.day_first is not None:
        return report.options.day_first
    found = [match for text in cells.drop_nulls().unique().sort() if (match := re.match(_DAY_OR_MONTH, text))]
    if any(int(match[1]) > 12 or match[2] == "." for match in found):  # Nobody writes month.day.year.
        return True
    unclear = [match for match in found if int(match[1]) != int(match[3])]
    if unclear and not any(int(match[3]) > 12 for match in found):
        raise report.error(
            f"{shown(unclear[0].string)} in column {header} may have the day or the month first. "
            "Say which with --day-first or --month-first."
        )
    return False


def time_zone(report: Report) -> tzinfo | None:
    name = report.options.timezone
    if name is None:
        return None
    from zoneinfo import ZoneInfo

    try:
        return time.fromisoformat(f"00:00{name}").tzinfo if name.startswith(("+", "-")) else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise report.error(f"--timezone {name} is not a zone such as Europe/Madrid or +02:00.") from None


def parse_moment(text: str, day_first: bool = False) -> datetime | None:
    """ISO 8601, `20240131192518`, `31/01/2024 7:25 PM`, `Wed Jan 31 19:25:18 GMT+01:00 2024` and the like."""
    with suppress(ValueError):
        if text[4:5] == "-" and text[13:14] in ":":
            return datetime.fromisoformat(text)
    if moment := _digit_date(text):
        return moment
    text = " ".join(text.upper().split())
    clock = _TIME.search(text)
    with suppress(ValueError):
        day = _day(text.replace(clock[0], " ") if clock else text, day_first)
        return datetime.combine(day, _time_of_day(clock) if clock else time())
    return None


def _digit_date(text: str) -> datetime | None:
    with suppress(ValueError):
        if match := _DIGITS.fullmatch(text):
            year, month, day, hour, minute, second, ms = (int(part or 0) for part in match.groups())
            return datetime(year, month, day, hour, minute, second, ms * 1000)
    return None


@lru_cache(maxsize=1024)
def _day(text: str, day_first: bool) -> date:
    words = " ".join(re.findall(r"\d+|[A-Z]+", re.sub(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)\w*", "", text)))
    numeric = "%d %m" if day_first else "%m %d"
    for form in (
        "%Y %m %d",
        f"{numeric} %Y",
        f"{numeric} %y",
        "%d %b %Y",
        "%b %d %Y",
        "%d %B %Y",
        "%B %d %Y",
    ):
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    raise ValueError(text)


def _time_of_day(match: re.Match[str]) -> time:
    hour, minute, second, fraction, half, utc, offset = match.groups()
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    zone = offset or ("Z" if utc else "")
    return time.fromisoformat(f"{hours:02}:{minute}:{second or '00'}.{fraction or 0}{zone}")


def _since_midnight_ms(text: str) -> float:
    with suppress(ValueError):
        if match := _TIME.fullmatch(text.upper()):
            at = _time_of_day(match)
            return float(((at.hour * 60 + at.minute) * 60 + at.second) * 1000 + at.microsecond // 1000)
    return math.nan
