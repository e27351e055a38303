"""Results on standard output as a table, CSV or JSON; notices and progress on standard error."""

import csv
import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from radiomap.progress import Progress, silent
from radiomap.text import printable, spreadsheet_safe


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the result.")]
Row = Mapping[str, Any]


def show_rows(records: Sequence[Any], output: Format, columns: Sequence[str] | None = None) -> None:
    """Print dataclasses or mappings. `columns` picks those for a table or CSV; JSON always has them all."""
    rows = [_as_row(record) for record in records]
    if output is Format.json:
        _show_json(rows)
        return
    rows = [_flat(row) for row in rows]
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    cells = [[row.get(column) for column in columns] for row in rows]
    if output is Format.csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [columns, *(map(_csv_cell, row) for row in cells)]
        )
    else:
        _show_table([column.replace("_", " ") for column in columns], cells)


def show_record(record: Any, output: Format) -> None:
    """Print one dataclass or mapping; as a table, a line per field."""
    row = _as_row(record)
    if output is Format.json:
        _show_json(row)
    elif output is Format.csv:
        show_rows([row], output)
    else:
        fields = {key.replace("_", " "): _table_cell(value) for key, value in _flat(row).items()}
        _show_table(None, [[key, text] for key, text in fields.items() if text])


def show_side_by_side(rows: Sequence[Row], output: Format) -> None:
    """Print a few rows of many fields; as a table, a column each, headed by its first field."""
    if output is not Format.table:
        show_rows(rows, output)
        return
    title, *names = dict.fromkeys(key for row in rows for key in row)
    cells = [[name.replace("_", " "), *(row.get(name) for row in rows)] for name in names]
    _show_table(["", *(row[title] for row in rows)], cells)


def notice(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar for the stage in hand, drawn only on a terminal and only while a stage is unfinished."""
    if not sys.stderr.isatty():
        yield silent
        return
    bars: Any = None

    def report(stage: str, done: int, total: int) -> None:
        nonlocal bars
        if done >= total:
            if bars:
                bars.stop()
            bars = None
            return
        bars = bars or _started_bars()
        bars.update(bars.task_ids[0], description=printable(stage), completed=done, total=total)

    try:
        yield report
    finally:
        report("", 0, 0)


def _started_bars() -> Any:
    from rich import progress
    from rich.console import Console

    title = progress.TextColumn("{task.description}", markup=False)
    columns = (title, progress.BarColumn(), progress.TaskProgressColumn())
    bars = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bars.add_task("")
    bars.start()
    return bars


def _as_row(record: Any) -> Row:
    return asdict(record) if is_dataclass(record) and not isinstance(record, type) else dict(record)


def _flat(row: Row, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=datetime.isoformat, allow_nan=False))


def _show_table(header: Sequence[str] | None, rows: Sequence[Sequence[Any]]) -> None:
    """Plain aligned columns, never cut or wrapped: quick for a long walk, and kind to grep."""
    from rich.cells import cell_len

    lines = [[_table_cell(value) for value in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_numeric = [any(type(row[i]) in (int, float) for row in rows) for i in range(len(widths))]
    for number, line in enumerate(lines):
        gaps = (" " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        cells = (
            gap + text if right else text + gap
            for text, gap, right in zip(line, gaps, is_numeric, strict=True)
        )
        text = "  ".join(cells).rstrip()
        print(typer.style(text, bold=True) if header and not number and sys.stdout.isatty() else text)


def _table_cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.2f}" if round(value, 2) == value else f"{value:.10g}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M} UTC"
        case list() | tuple():
            return ", ".join(map(_table_cell, value))
    return printable(str(value))


def _csv_cell(value: Any) -> Any:
    match value:
        case bool():
            return str(value).lower()
        case datetime():
            return value.isoformat()
        case list() | tuple():
            return _csv_cell("; ".join(map(str, value)))
        case str():
            return printable(spreadsheet_safe(value))
    return value
