"""Users' text stays text, in terminals and in spreadsheets."""

import re

# Control characters, and the marks that reorder what a terminal shows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
FORMULA_START = r"^'*[=+\-@\t\r]"
"""Cells that a spreadsheet would run. Written CSV puts an apostrophe first, and the readers take it off."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def spreadsheet_safe(text: str) -> str:
    is_number = re.fullmatch(r"-\d+(\.\d+)?", text)
    return f"'{text}" if re.match(FORMULA_START, text) and not is_number else text
