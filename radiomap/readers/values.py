"""Numbers, floors and names as people and spreadsheets write them.

A blank becomes null. Text that should be a number and is not becomes NaN, for the caller to report.
"""

import math
import re
import unicodedata
from collections.abc import Callable

import polars as pl

BLANKS = frozenset({"", "na", "n/a", "<na>", "nan", "null", "none", "nil", "?", "-", "--"})
_NUMBER = re.compile(r"'?([+-]?) ?([\d.,' ]*\d\.?(?:e[+-]?\d+)?) ?(?:dbm?|[mg]hz|ms?|s|°)?")
_GROUPED = r"[1-9]\d{{0,2}}(?:[{}]\d{{3}})+"
_FLOOR = re.compile(r"(?:floor|level|f|l)?[ _]?(-?\d+)(?:st|nd|rd|th)? ?(?:f|floor)?|b(\d+)f?|(g|gf|ground)")


def each_distinct(cells: pl.Series, parse: Callable[[str], object], dtype: pl.DataType) -> pl.Series:
    """Logs repeat themselves, so parsing each distinct text in Python is fast enough."""
    distinct = cells.unique().drop_nulls()
    texts = distinct.to_list()
    parsed = [parse(text) for text in texts]
    if parsed == texts:
        return cells.cast(dtype)
    return cells.replace_strict(distinct, pl.Series(parsed, dtype=dtype), default=None, return_dtype=dtype)


def numbers(cells: pl.Series, separator: str = ",") -> pl.Series:
    """`separator` is the table's: unless it is a comma, the comma in 1,234 is a decimal one."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count() and math.isfinite(values.sum()):
        return values
    is_odd = ~values.is_finite().fill_null(False) & cells.is_not_null()
    point = None
    if cells.filter(is_odd).str.contains(",", literal=True).any():
        point = _decimal_mark(cells.unique().drop_nulls()) or ("," if separator != "," else None)
        is_odd = cells.is_not_null()  # 1.234 may now be a thousand.
    parsed = each_distinct(cells.filter(is_odd), lambda text: number(text, point), pl.Float64())
    return values.scatter(is_odd.arg_true(), parsed)


def _decimal_mark(texts: pl.Series) -> str | None:
    """The decimal mark, if some value of the column shows it."""
    for mark in ",.":
        if texts.str.contains(rf"[{mark}](\d{{1,2}}|\d{{4,}})\D*$|(^|[^\d.,])(0|\d{{4,}})[{mark}]\d").any():
            return mark
    return None


def number(text: str, point: str | None = None) -> float | None:
    """`-67 dBm`, `12,5` or `1 234.5`. Without `point`, the decimal mark, `1,234` is ambiguous."""
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text)).strip().lower()
    if text in BLANKS:
        return None
    if not (match := _NUMBER.fullmatch(text)):
        return math.nan
    sign, digits = match.groups()
    if point is None and re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        return math.nan
    for thousands, decimal in ((" '", ".,"), (",", "."), (".", ",")):
        is_decimal = digits.count(thousands) == 1 and thousands == (point or ".") and decimal not in digits
        if not is_decimal and re.fullmatch(_GROUPED.format(thousands) + rf"([{decimal}]\d*)?", digits):
            digits = re.sub(f"[{thousands}]", "", digits)
            break
    try:
        value = float(sign + digits.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def floor_number(text: str) -> float | None:
    """Floors are numbered as they are signposted: F2 and 2F are 2, B1 is -1, G is 0."""
    if match := _FLOOR.fullmatch(text.strip().lower()):
        above, below, _ = match.groups()
        value: float | None = float(above or (f"-{below}" if below else 0))
    else:
        value = number(text)
    return value if value is None or (value.is_integer() and abs(value) < 2**31) else math.nan


def trimmed(text: str) -> str | None:
    return text.rstrip("\r").strip(" \xa0") or None


def unguarded(text: str) -> str:
    """Take off the apostrophe that keeps a spreadsheet from running a name as a formula."""
    return text[1:] if text.startswith("'") and re.match(r"'+[=+\-@\t\r]", text) else text


def label(text: str) -> str | None:
    """One spelling for text that looks the same. PostgreSQL cannot store a NUL."""
    return trimmed(unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\0", ""))
