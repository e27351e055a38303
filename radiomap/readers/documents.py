"""JSON values written one after another, on a line each or spread over many."""

import json
import re
from collections.abc import Iterator
from typing import Any

from radiomap.readers.report import Report
from radiomap.readers.text import Text

MAX_DOCUMENT_BYTES = 64 << 20
# A bracket in the first column starts afresh, so that a damaged value spoils only itself.
_START = re.compile(r"\n(?<![,\[]\n)(?<![,\[]\r\n)(?=[\[{])")
_GAP = re.compile(r"(?:\s+|(?:```|//|#).*)*+")
_DECODER = json.JSONDecoder(strict=False)


def read_documents(text: Text) -> Iterator[list[tuple[int, Any]]]:
    """For each block of the text, its values and the lines on which they begin."""
    rest, line = "", 1
    for block in text.blocks:
        *documents, rest = _START.split(rest + block.data.decode())
        values = []
        for document in documents:
            values += _values(document, line, text.report, is_last=False)
            line += document.count("\n") + 1
        if len(rest) > MAX_DOCUMENT_BYTES:
            raise text.report.error(
                f"line {line}: one JSON value is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB."
            )
        yield values
    yield _values(rest, line, text.report, is_last=True)


def _values(document: str, line: int, report: Report, is_last: bool) -> list[tuple[int, Any]]:
    values, start, end = [], 0, 0
    while (gap := _GAP.match(document, end)) and gap.end() < len(document):
        line, start = line + document.count("\n", start, gap.end()), gap.end()
        try:
            value, end = _DECODER.raw_decode(document, start)
        except (ValueError, RecursionError) as error:
            failed_at = getattr(error, "pos", start)
            is_cut = report.open_line is not None or not document[failed_at:].strip()
            if is_last and is_cut and "\n" not in document[failed_at:].rstrip():
                report.notices.append(f"The last scan (line {line}) is cut off and was left out.")
            else:
                report.reject(
                    line + document.count("\n", start, min(failed_at, len(document.rstrip()))),
                    "this is not valid JSON",
                )
            break
        if "\\ud" in document[start:end].lower():  # Half of a surrogate pair is not text.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        values.append((line, value))
    return values


def as_text(value: Any) -> str | None:
    return None if value is None else str(value)
