"""Whatever a caller passes as a log, as a `Log`."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

from radiomap.errors import RadioMapError
from radiomap.progress import Progress, silent
from radiomap.read_options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from radiomap.scans import Log

Source: TypeAlias = "str | os.PathLike[str] | BinaryIO | pl.DataFrame | Log"
"""A file's path, an open binary stream, or a polars frame with the columns that a file would have."""
Levels: TypeAlias = Mapping[str, float]
"""One scan: each AP's RSS in dBm."""


def as_log(source: Source, options: ReadOptions | None = None, progress: Progress = silent) -> Log:
    import polars as pl

    from radiomap.readers import log_from_rows, read_log
    from radiomap.scans import Log

    options = options or ReadOptions()
    if isinstance(source, Log):
        return source
    if isinstance(source, pl.DataFrame):
        return log_from_rows(source, options=options)
    if not isinstance(source, str | os.PathLike | io.BufferedIOBase | io.RawIOBase):
        raise RadioMapError(
            f"A log is a path, a binary stream or a polars frame, not a {type(source).__name__}."
        )
    return read_log(Path(source) if isinstance(source, str | os.PathLike) else source, options, progress)


def given_options(options: ReadOptions | None) -> dict[str, Any]:
    """The options that differ from the defaults, as JSON holds them."""
    defaults = asdict(ReadOptions())
    return {
        name: Path(value).name
        if isinstance(value, Path)
        else list(value)
        if isinstance(value, tuple)
        else value
        for name, value in asdict(options or ReadOptions()).items()
        if value != defaults[name]
    }
