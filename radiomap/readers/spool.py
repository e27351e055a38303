"""A list of frames that moves to a temporary file when it outgrows memory."""

import io
import weakref
from collections.abc import Iterator
from typing import IO

import polars as pl

ROWS_IN_MEMORY = 2_000_000


class Spool:
    def __init__(self) -> None:
        self._items: list[pl.DataFrame | tuple[int, int]] = []  # a frame, or its offset and size in the file
        self._rows = 0
        self._file: IO[bytes] | None = None

    def append(self, frame: pl.DataFrame) -> None:
        self._rows += len(frame)
        if self._rows <= ROWS_IN_MEMORY:
            self._items.append(frame)
            return
        if self._file is None:
            import tempfile

            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the spool
            weakref.finalize(self, self._file.close)
        data = frame.write_ipc(None, compression="lz4").getvalue()
        self._items.append((self._file.seek(0, io.SEEK_END), self._file.write(data)))

    def __getitem__(self, index: int) -> pl.DataFrame:
        item = self._items[index]
        if isinstance(item, pl.DataFrame):
            return item
        assert self._file is not None
        self._file.seek(item[0])
        return pl.read_ipc(self._file.read(item[1]))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (self[index] for index in range(len(self._items)))
