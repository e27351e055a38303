"""The research layout: headerless `*rss.csv`, `*crd.csv` and `*tms.csv`, joined by row."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from radiomap.readers.cells import Shape, read_cells, split_row
from radiomap.readers.columns import Columns
from radiomap.readers.draft import Draft
from radiomap.readers.files import split_companion
from radiomap.readers.header import separator_of
from radiomap.readers.names import role_of
from radiomap.readers.report import Report, counted
from radiomap.readers.table import read_frames
from radiomap.readers.text import Text, open_text
from radiomap.readers.values import numbers


def read(text: Text, draft: Draft) -> None:
    report, shape = text.report, _shape(text)
    aps = [f"AP{index + 1:03}" for index in range(shape.width)]
    columns = Columns(aps, aps={index: (ap, None) for index, ap in enumerate(aps)})
    labels: dict[str, pl.DataFrame] = {}
    for part in ("crd", "tms"):
        path = split_companion(text.path, part) if text.path else None
        if path and path.exists():
            cells = _companion(path, text)
            roles = ["time"] if part == "tms" else _coordinate_roles(cells, path.name, report)
            labels[path.name] = _append_columns(cells, roles, path.name, columns)
        elif part == "crd":
            report.notices.append("There is no *crd.csv beside it, so its scans have no positions.")
    read_frames(_joined(read_cells(text, shape), labels, report), columns, shape.separator, draft)


def _shape(text: Text) -> Shape:
    separator = separator_of(text.head)
    rows = [line for line in text.head if re.match(r"[^a-df-z]*\d", line)] or text.head
    cells = split_row(rows[len(rows) // 2 :], separator)[0]
    is_padded = len(cells) > 1 and all(line.endswith(separator) for line in rows)
    return Shape(separator, len(cells) - is_padded)


def _companion(path: Path, rss: Text) -> pl.DataFrame:
    # Leaving a row out would put every later scan at the wrong position.
    report = Report(path.name, rss.report.options, may_skip=False)
    with open_text(path, report) as text:
        shape = _shape(text)
        cells = pl.concat(
            [pl.DataFrame(schema=shape.schema), *(cells.drop("line") for cells in read_cells(text, shape))]
        )
        rss.digest.update(text.digest.digest())
    return cells


def _coordinate_roles(cells: pl.DataFrame, name: str, report: Report) -> list[str]:
    if report.options.columns:
        return [(role_of(name) or ("", 0))[0] for name in report.options.columns.split(",")]
    if cells.width > 2:
        third = numbers(cells["2"], ";")
        if cells.width == 5 or (third != third.round()).any():
            return ["x", "y", "z", "floor"][: cells.width]
    if cells.width in (2, 3) or (cells.width == 4 and cells["2"].equals(cells["3"])):
        return ["x", "y", "floor"][: cells.width]
    raise report.error(
        f"{name} has {counted(cells.width, 'column')}, which leaves the floor unclear. "
        "Name them: --columns x,y,z,floor or --columns x,y,floor,building."
    )


def _append_columns(cells: pl.DataFrame, roles: list[str], name: str, columns: Columns) -> pl.DataFrame:
    """Number a companion's columns on from those of the table."""
    renamed = {}
    for index, role in enumerate(roles[: cells.width]):
        if role in ("x", "y", "longitude", "latitude", "floor", "place", "device", "time"):
            columns.roles[role] = len(columns.headers)
            renamed[str(len(columns.headers))] = pl.col(str(index))
            columns.headers.append(f"{index + 1} of {name}")
    return cells.select(**renamed)


def _joined(
    frames: Iterator[pl.DataFrame], labels: dict[str, pl.DataFrame], report: Report
) -> Iterator[pl.DataFrame]:
    count = 0
    for cells in frames:
        parts = [rows.slice(count, len(cells)) for rows in labels.values()]
        count += len(cells)
        if all(len(part) == len(cells) for part in parts):
            yield cells.hstack([column for part in parts for column in part])
    for name, rows in labels.items():
        if len(rows) != count:
            raise report.error(
                f"it has {counted(count, 'whole row')} and {name} has {len(rows):,}; they must match."
            )
