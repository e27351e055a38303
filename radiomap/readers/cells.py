"""A table's lines as cells of text, each row with its line number."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from radiomap.addresses import find_mac, is_mac
from radiomap.readers.report import Report, counted
from radiomap.readers.text import Block, Text

SEPARATORS = "\t;|, "
MAX_COLUMNS = 20_000
_QUOTED = r'"(?:[^"]|"")*"'
_MAX_LINES_IN_ROW = 20


@dataclass(frozen=True)
class Shape:
    separator: str
    width: int
    header_line: int = 0
    """The rows begin after this line."""
    needed: int | None = None
    """How many cells a row must have, if fewer than all."""
    ssid: int | None = None
    """The column that takes back the cells split off by an unquoted separator."""
    anchor: int | None = None
    """A column of APs or levels after `ssid`, which shows whether the cells have shifted."""

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return dict.fromkeys(map(str, range(self.width)), pl.String())


def split_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the row that begins `lines`, and the number of lines that it takes."""
    first = " ".join(lines[0].split()) if separator == " " else lines[0]
    if '"' in first:
        rest = (line + "\n" for line in [first, *lines[1:]])
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):  # Otherwise the quote is a plain character of a network's name.
            return next(reader), reader.line_num
    return first.split(separator), 1


def read_cells(text: Text, shape: Shape) -> Iterator[pl.DataFrame]:
    """Frames with columns "0", "1", ... and `line`. Empty cells are null."""
    if shape.width > MAX_COLUMNS:
        raise text.report.error(f"it has {shape.width:,} columns; the limit is {MAX_COLUMNS:,}.")
    for whole in text.blocks:
        block = whole.after(shape.header_line)
        if block.line_count:
            cells = _plain_cells(block, shape)
            cells = _any_cells(block, shape, text.report) if cells is None else cells
            if len(cells := _without_cut_row(cells, text.report)):
                yield cells


def _plain_cells(block: Block, shape: Shape) -> pl.DataFrame | None:
    """The fast way, for a block in which each line is a full row without quotes."""
    data, separator = block.data, shape.separator
    is_padded = separator == " " and (b"  " in data or b"\t" in data)
    if b'"' in data or is_padded or block.line_count * shape.width > len(data):
        return None
    try:
        cells = pl.read_csv(data, has_header=False, separator=separator, quote_char=None, schema=shape.schema)
    except pl.exceptions.PolarsError:
        return None
    may_be_short = cells[:, -1].has_nulls()
    if may_be_short and data.count(separator.encode()) != block.line_count * (shape.width - 1):
        return None
    numbers = pl.int_range(block.first_line, block.first_line + block.line_count, eager=True)
    cells = cells.rechunk()  # Now, on the reading thread, and not at first use.
    return cells.hstack([numbers.alias("line")]) if len(cells) == len(numbers) else None


def _any_cells(block: Block, shape: Shape, report: Report) -> pl.DataFrame:
    """Full, well-quoted rows go to polars; the few others are mended one by one."""
    text, separator = pl.col("text"), shape.separator
    lines = block.lines()
    if separator == " ":
        lines = lines.with_columns(text.str.strip_chars().str.replace_all(r"\s{2,}|\t", " "))
    is_full = text.str.count_matches(separator, literal=True) == shape.width - 1
    if b'"' in block.data:
        cell, gap = f'(?:{_QUOTED}|[^"{separator}]*)', re.escape(separator)
        bare = text.str.replace_all(_QUOTED, "").str.count_matches(separator, literal=True)
        is_full = text.str.contains(f"^{cell}(?:{gap}{cell})*$") & (bare == shape.width - 1)
    lines = lines.with_columns(is_full=is_full, is_blank=text.str.strip_chars() == "")
    odd, taken = _odd_rows(lines, shape, report)
    full = lines.filter("is_full", ~pl.col("is_blank"), ~pl.col("line").is_in(taken))
    if full.is_empty():
        return odd
    data = (full["text"].str.join("\n").item() + "\n").encode()
    cells = pl.read_csv(data, has_header=False, separator=separator, schema=shape.schema, null_values="")
    cells = cells.hstack([full["line"]])
    return pl.concat([cells, odd]).sort("line") if len(odd) else cells


def _odd_rows(lines: pl.DataFrame, shape: Shape, report: Report) -> tuple[pl.DataFrame, list[int]]:
    """The mended rows, and the lines that belong to a quoted cell begun above them."""
    rows, first_line = [], lines["line"][0]
    taken: list[int] = []
    for line, text in lines.filter(~pl.col("is_full"), ~pl.col("is_blank"))["line", "text"].iter_rows():
        if taken and line <= taken[-1]:
            continue
        is_open = text.count('"') % 2
        following = lines["text"].slice(line - first_line, _MAX_LINES_IN_ROW).to_list() if is_open else [text]
        cells, length = split_row(following, shape.separator)
        taken.extend(range(line + 1, line + length))
        if mended := _mended(cells, line, shape, report):
            rows.append([*(cell or None for cell in mended), line])
    return pl.DataFrame(rows, {**shape.schema, "line": pl.Int64()}, orient="row"), taken


def _mended(cells: list[str], line: int, shape: Shape, report: Report) -> list[str] | None:
    extra = len(cells) - shape.width
    if extra == 0:
        return cells
    if not any(cell.strip() for cell in cells):
        return None
    if _is_marker(cells, shape.separator) and line != report.open_line:
        report.markers += [] if cells[0].startswith("#") else [line]
        return None
    is_padded = not "".join(cells[shape.width :]).strip()
    if extra > 0 and shape.ssid is not None:
        is_in_place = is_padded if shape.anchor is None else _is_reading(cells[shape.anchor])
        end = shape.ssid + extra + 1
        may_be_decimals = shape.separator == "," and any(cell.isdigit() for cell in cells[shape.ssid : end])
        if not is_in_place and not may_be_decimals:
            return [*cells[: shape.ssid], shape.separator.join(cells[shape.ssid : end]), *cells[end:]]
    if extra > 0 and is_padded:
        return cells[: shape.width]
    is_cut = line == report.open_line and shape.separator != " "
    if extra < 0 and len(cells) >= (shape.needed or shape.width) and not is_cut:
        return cells + [""] * -extra
    report.reject(
        line,
        f"the row has {counted(len(cells), 'cell')} and the table has {shape.width} columns",
        may_be_cut=extra < 0,
    )
    return None


def _is_reading(cell: str) -> bool:
    return is_mac(cell) or bool(re.match(r"\s*-\d\d", cell))


def _is_marker(cells: list[str], separator: str) -> bool:
    """A comment, or a line such as `--- scan 2 ---`, as opposed to a damaged row."""
    text = separator.join(cells).strip()
    if find_mac(text):
        return False
    is_words = (len(cells) == 1 or separator == " ") and not re.search(r"^[\d.]+$|(^|\s)-\d", text)
    return is_words or bool(re.match(r"(?i)#|%|//|\W*(new )?scan\b|\D*$", text))


def _without_cut_row(cells: pl.DataFrame, report: Report) -> pl.DataFrame:
    """A last line may be cut within its last cell, which is then the beginning of the cell above."""
    if report.open_line is None or len(cells) < 3 or cells["line"][-1] != report.open_line:
        return cells
    earlier, above, last = cells[-3:, -2]
    if earlier == above and above and last and len(above) > max(len(last), 7) and above.startswith(last):
        is_same_scan = cells[-1, 0] == cells[-2, 0]
        if is_same_scan and re.search(r"\d{4}", above):
            report.reject(report.open_line, "cut off", may_be_cut=True)
            return cells[:-1]
    return cells
