"""A file or stream as blocks of whole UTF-8 lines, within limits."""

import codecs
import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from radiomap.progress import Progress, silent
from radiomap.readers.report import Report

STREAM_NAME = "standard input"
BLOCK_BYTES = 8 << 20
HEAD_BYTES = 256 << 10
HEAD_LINES = 200
MAX_LINE_BYTES = 4 << 20
MAX_UNPACKED_BYTES = 4 << 30
MAX_GZIP_RATIO = 500
# A log has few accents to go by: offered cp1250 or the DOS pages too, the detector misreads Western text.
ENCODINGS = [
    "utf_16",
    "utf_16_le",
    "utf_16_be",
    "utf_32",
    "cp1252",
    "cp1251",
    "cp932",
    "gbk",
    "cp949",
]


@dataclass(frozen=True)
class Block:
    data: bytes
    first_line: int
    line_count: int

    def lines(self) -> pl.DataFrame:
        """Columns `line`, the number, and `text`."""
        lines = pl.read_lines(self.data, name="text").with_row_index("line", self.first_line)
        return lines.with_columns(pl.col("line").cast(pl.Int64))

    def after(self, line: int) -> "Block":
        """The lines that follow a line."""
        skipped = min(max(line + 1 - self.first_line, 0), self.line_count)
        rest = b"".join(self.data.split(b"\n", skipped)[skipped:]) if skipped else self.data
        return Block(rest, self.first_line + skipped, self.line_count - skipped)


class Text:
    """A log's text. `head` holds its first lines; `blocks` gives all of it, once."""

    def __init__(self, pieces: Iterator[bytes], report: Report, path: Path | None) -> None:
        self.report, self.path = report, path
        self.digest = hashlib.sha256()
        blocks = self._whole_lines(self._as_utf8(pieces))
        first = next(blocks, Block(b"", 1, 0))
        head = first.data[: first.data.find(b"\n", HEAD_BYTES) + 1 or None]
        if first.data.isspace() or not head:
            raise report.error("the file is empty.")
        self.head = [line.decode().rstrip("\r") for line in head.split(b"\n", HEAD_LINES)[:HEAD_LINES]]
        self.blocks = chain([first], blocks)

    def _as_utf8(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        first = next(pieces, b"")
        encoding = self.report.options.encoding or self._encoding(first)
        try:
            "".encode(encoding)  # Refuses codecs that are not for text, such as `zip`.
            decoder = codecs.getincrementaldecoder(encoding)()
            for piece in chain([first], pieces):
                self.digest.update(piece)
                is_ready = encoding == "utf-8" and piece.isascii() and not decoder.getstate()[0]
                yield piece if is_ready else decoder.decode(piece).encode()
        except LookupError:
            raise self.report.error(f"--encoding {encoding} is not known. Try cp1252 or utf-16.") from None
        except UnicodeError:
            raise self.report.error(f"not all of it is {encoding} text. Name its --encoding.") from None

    def _encoding(self, data: bytes) -> str:
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            raise self.report.error("this is a zip archive or a workbook. Unpack it, or save it as CSV.")
        if _is_utf8(data):
            return "utf-8"
        from charset_normalizer import from_bytes

        whole_characters = data if len(data) < BLOCK_BYTES else data[: data.rfind(b"\n") // 4 * 4]
        best = from_bytes(whole_characters, cp_isolation=ENCODINGS).best()
        if best is None:
            raise self.report.error("this is not a text file. If it is, name its --encoding.")
        self.report.understood.append(f"Text: {best.encoding} (--encoding changes it)")
        return best.encoding

    def _whole_lines(self, pieces: Iterator[bytes]) -> Iterator[Block]:
        first = next(pieces).removeprefix(codecs.BOM_UTF8)
        is_old_mac = b"\n" not in first
        data, line = b"", 1
        for piece, following in _with_next(first, pieces):
            # A crash leaves NULs where the phone had not yet written.
            piece = piece.replace(b"\0", b"") if b"\0" in piece else piece
            data += piece.replace(b"\r", b"\n") if is_old_mac else piece
            self._check_line_length(data, line)
            end = len(data) if following is None else _last_row_end(data)
            whole, data = data[:end], data[end:]
            count = whole.count(b"\n")
            if whole and not whole.endswith(b"\n"):
                self.report.open_text = whole[whole.rfind(b"\n") + 1 :].decode()
                self.report.open_line, whole, count = line + count, whole + b"\n", count + 1
            if whole:
                yield Block(whole, line, count)
            line += count

    def _check_line_length(self, data: bytes, first_line: int) -> None:
        start = 0
        while len(data) - start > MAX_LINE_BYTES:
            end = data.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
            if end < 0:
                line = first_line + data.count(b"\n", 0, start)
                raise self.report.error(f"line {line} is longer than the limit of {MAX_LINE_BYTES >> 20} MB.")
            start = end + 1


def _is_utf8(data: bytes) -> bool:
    if data.count(b"\0", 0, 400) > min(len(data), 400) // 4:  # UTF-16 without a byte-order mark
        return False
    try:
        return data.isascii() or codecs.utf_8_decode(data)[1] > 0
    except UnicodeError:
        return False


def _with_next(piece: bytes, pieces: Iterator[bytes]) -> Iterator[tuple[bytes, bytes | None]]:
    for following in pieces:
        yield piece, following
        piece = following
    yield piece, None


def _last_row_end(data: bytes) -> int:
    """Where to cut, so that a quoted cell with a line break in it stays whole."""
    end = last = data.rfind(b"\n") + 1
    is_quoted = b'"' in data and data.count(b'"', 0, end) % 2 == 1
    for _ in range(20):
        if not is_quoted:
            return end
        start = data.rfind(b"\n", 0, max(end - 1, 0)) + 1
        is_quoted, end = data.count(b'"', start, end) % 2 == 0, start
    return last


@contextmanager
def open_text(source: Path | BinaryIO, report: Report, progress: Progress = silent) -> Iterator[Text]:
    """Open a log, gzipped or plain. A stream is left open."""
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                stream = stack.enter_context(source.open("rb"))
                yield Text(_unpacked(stream, source.stat().st_size, report, progress), report, source)
            else:
                stream = io.BufferedReader(source)  # type: ignore[arg-type]
                stack.callback(stream.detach)
                yield Text(_unpacked(stream, 0, report, progress), report, None)
    except OSError as error:
        raise report.error(f"cannot be read: {error.strerror or error}.") from None
    except (EOFError, zlib.error):
        raise report.error("the gzip file is cut off or damaged. Copy it again.") from None


def _unpacked(stream: io.BufferedReader, size: int, report: Report, progress: Progress) -> Iterator[bytes]:
    """`size` is that of the file as stored, or 0 for a pipe."""
    unpacked: io.BufferedIOBase = stream
    total = 0
    if stream.peek(2).startswith(b"\x1f\x8b"):
        import gzip

        unpacked = gzip.GzipFile(fileobj=stream)
    # Reading on to the end of the line saves copying each block again to cut it there.
    while piece := unpacked.read(BLOCK_BYTES) + unpacked.readline(HEAD_BYTES):
        total += len(piece)
        if max(size, total) > MAX_UNPACKED_BYTES:
            raise report.error(f"it is larger than the limit of {MAX_UNPACKED_BYTES >> 30} GB. Split it.")
        if size and total > max(2 * BLOCK_BYTES, MAX_GZIP_RATIO * stream.tell()):
            raise report.error(f"it unpacks to over {MAX_GZIP_RATIO} times its size. Unpack it first.")
        if size:
            progress(f"Reading {report.name}", stream.tell(), size)
        yield piece
