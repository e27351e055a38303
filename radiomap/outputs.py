"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from radiomap.errors import RadioMapError

_SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device; a folder raises
        with path.open("wb") as file:
            yield file
        return
    if not path.parent.is_dir():
        raise RadioMapError(f"There is no folder {path.parent}.")
    if path.exists() and _is_database(path):
        raise RadioMapError(f"{path} is a database and was left untouched. Name another file.")
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
