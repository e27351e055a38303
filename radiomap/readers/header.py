"""Finding a table's header below whatever stands above it."""

import re
from collections import Counter
from dataclasses import dataclass

from radiomap.readers.cells import MAX_COLUMNS, SEPARATORS, split_row
from radiomap.readers.names import ap_of, role_of
from radiomap.readers.report import shown
from radiomap.readers.text import Text
from radiomap.readers.values import unguarded

_LEVEL = re.compile(r"[\s'\"]*[-\u2212]\d\d+([.,]\d+)?\s*(dbm)?[\s\"]*", re.I)
_UNITS = re.compile(r"\D*\b(dBm|MHz)\b\D*|(\W|\b(m|s|ms|kg|deg|text|units?)\b)+", re.I)
_SAMPLE_ROWS = 50


@dataclass(frozen=True)
class Header:
    names: list[str]
    separator: str
    line: int
    """The last line above the rows; 0 if there is none."""
    sample: list[list[str]]
    """The first full rows."""


def find_header(text: Text, names: str | None = None) -> Header:
    """The line, and the separator, that give most known column names. `names` replaces them, in order."""
    line, separator = _best_line(text.head)
    if line is None and not names:
        first = next((line for line in text.head if line.strip()), "")
        raise text.report.error(
            f"this is not a known kind of Wi-Fi log, and it has no header: it begins {shown(first, 70)}. "
            "If it is a table, name its columns in order, as in --columns time,bssid,rssi,frequency,ssid."
        )
    if line is None:
        separator = separator_of(text.head)
    cells = names.split(",") if names else split_row([text.head[(line or 1) - 1]], separator)[0]
    line = line or 0
    if line and _UNITS.fullmatch("".join(text.head[line : line + 1])[:5000]):
        line += 1
    rows = [split_row([row], separator)[0] for row in text.head[line:][:_SAMPLE_ROWS] if row.strip()]
    headers = _as_wide_as([unguarded(cell.strip()) for cell in cells], rows)
    if len(headers) > MAX_COLUMNS:
        raise text.report.error(f"it has {len(headers):,} columns; the limit is {MAX_COLUMNS:,}.")
    full = [row for row in rows if len(row) == len(headers) and row != cells and any(row)]
    return Header(headers, separator, line, full)


def separator_of(lines: list[str]) -> str:
    """The separator of a table without a header: the first that nearly every line has."""
    rows = [line for line in lines if re.search(r"\d", line)]
    return next((mark for mark in SEPARATORS if sum(mark in row for row in rows) > 0.8 * len(rows)), ",")


def _best_line(lines: list[str]) -> tuple[int | None, str]:
    best: tuple[int, int | None, str] = (1, None, ",")
    for number, line in enumerate(lines, 1):
        splits = {mark: split_row([line], mark)[0] for mark in SEPARATORS if mark in line}
        if len(splits) > 1:
            splits.pop(" ", None)
        if any(_LEVEL.fullmatch(cell) for cells in splits.values() for cell in cells):
            if best[1] is not None:
                break
            if number > 1 and (found := _unknown_header(lines, number)):
                return found
            continue
        for mark, cells in splits.items():
            weights = [weight for cell in cells[:100] if (weight := _weight(cell.strip()))]
            is_prose = mark == " " and len(weights) < len(cells[:100]) / 2
            if len(weights) > 1 and sum(weights) > best[0] and not is_prose:
                best = (sum(weights), number, mark)
    if best[1] is None and (found := _unknown_header(lines, 2)):
        return found
    return best[1:]


def _weight(name: str) -> int:
    """A title may name a room and a floor; only a header names the APs."""
    role = role_of(name)
    return 5 if (role and role[0] in ("ap", "rssi")) else 1 if role else 2 * bool(ap_of(name))


def _unknown_header(lines: list[str], row_line: int) -> tuple[int, str] | None:
    """A line of words above a row, and as wide: a header in another language, or of network names."""
    above = [number for number in range(1, min(row_line, len(lines))) if lines[number - 1].strip()]
    separator = separator_of(lines[row_line - 1 :])
    if not above:
        return None
    cells, row = (split_row([lines[number - 1]], separator)[0] for number in (above[-1], row_line))
    words = [cell for cell in cells if re.search(r"[^\W\d]", cell)]
    is_data = any(_LEVEL.fullmatch(cell) for cell in cells)
    is_counted = [cell.strip() for cell in cells if cell.strip().isdigit()][:2] in (["0", "1"], ["1", "2"])
    is_header = len(cells) == len(row) > 1 and (len(words) > len(cells) / 2 or is_counted) and not is_data
    return (above[-1], separator) if is_header else None


def _as_wide_as(headers: list[str], rows: list[list[str]]) -> list[str]:
    """Some collectors end the header with a separator, others each row."""
    usual = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(headers)
    if usual < len(headers) and not any(headers[usual:]):
        return headers[:usual]
    if usual == len(headers) + 1 and not any(row[-1].strip() for row in rows if len(row) == usual):
        return [*headers, ""]
    return headers
