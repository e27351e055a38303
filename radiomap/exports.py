"""A snapshot as CSV, Parquet or NumPy arrays. Rows are made a block at a time, so a wide campus fits."""

import gzip
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from radiomap.errors import RadioMapError
from radiomap.models.data import UNHEARD_DBM, Floats
from radiomap.models.network import normalise
from radiomap.outputs import replacing
from radiomap.scans import POSITION
from radiomap.snapshot import Snapshot
from radiomap.text import spreadsheet_safe

Layout = Literal["long", "wide"]
_SUFFIXES = (".csv", ".csv.gz", ".parquet", ".npz")
_CELLS_PER_BLOCK = 10_000_000
_READINGS_PER_BLOCK = 500_000


def write(snapshot: Snapshot, path: Path, layout: Layout, normalised: bool) -> None:
    suffix = next((suffix for suffix in _SUFFIXES if path.name.lower().endswith(suffix)), None)
    if suffix is None:
        raise RadioMapError(f"The file's name chooses the format: end it in one of {', '.join(_SUFFIXES)}.")
    if layout not in ("long", "wide"):
        raise RadioMapError("The layout is long or wide.")
    blocks = _long if layout == "long" else _wide
    with replacing(path) as file:
        if suffix == ".npz":
            _write_arrays(snapshot, normalised, file)
        elif suffix == ".parquet":
            schema = next(blocks(snapshot, normalised)).schema
            register_io_source(lambda *_: blocks(snapshot, normalised), schema=schema).sink_parquet(file)
        else:
            _write_csv(blocks(snapshot, normalised), file, is_packed=suffix == ".csv.gz")


def _labels(snapshot: Snapshot) -> pl.DataFrame:
    """Scans are numbered afresh, since the ids of different logs collide."""
    labels = snapshot.table.select(
        (pl.int_range(pl.len()) + 1).alias("scan"),
        "trajectory",
        pl.col("time_ms").alias("timestamp"),
        "uptime_ms",
        "device",
        *POSITION,
    )
    return labels.select(_used(labels))


def _used(frame: pl.DataFrame) -> list[str]:
    return [column.name for column in frame if column.null_count() < len(frame)]


def _bounds_dbm(snapshot: Snapshot) -> Floats:
    return snapshot.aps.select("low_dbm", "high_dbm").to_numpy().T.astype(np.float32)


def _level_type(snapshot: Snapshot, normalised: bool) -> pl.DataType:
    """So that whole dBm are written as -52, and not -52.0."""
    rss_dbm = snapshot.readings["rss_dbm"]
    return pl.Int16() if not normalised and (rss_dbm == rss_dbm.round()).all() else pl.Float32()


def _long(snapshot: Snapshot, normalised: bool) -> Iterator[pl.DataFrame]:
    labels, bounds_dbm, dtype = _labels(snapshot), _bounds_dbm(snapshot), _level_type(snapshot, normalised)
    names = {"ap": "bssid", "rss_dbm": "normalised" if normalised else "rssi", "frequency_mhz": "frequency"}
    columns = _used(snapshot.readings.drop("scan", "position"))
    for block in snapshot.readings.iter_slices(_READINGS_PER_BLOCK):
        levels = block["rss_dbm"].to_numpy()
        levels = normalise(levels, bounds_dbm[:, block["position"]]) if normalised else levels
        readings = block.with_columns(rss_dbm=pl.Series(levels).cast(dtype)).select(columns)
        yield labels[block["scan"]].hstack(
            readings.cast({pl.Categorical: pl.String}).rename(names, strict=False)
        )


def _wide(snapshot: Snapshot, normalised: bool) -> Iterator[pl.DataFrame]:
    labels, names, dtype = (
        _labels(snapshot),
        snapshot.aps["name"].to_list(),
        _level_type(snapshot, normalised),
    )
    if taken := set(names) & set(labels.columns):
        raise RadioMapError(f"An AP is named {min(taken)}, as a label's column is. Export the long layout.")
    for start, levels in _matrices(snapshot, normalised):
        columns = pl.DataFrame(levels, names, orient="row", nan_to_null=True).cast(dtype)
        yield labels.slice(start, len(levels)).hstack(columns)


def _matrices(snapshot: Snapshot, normalised: bool) -> Iterator[tuple[int, Floats]]:
    """(scans, APs) blocks, each with its first scan. Unheard is NaN, or -1 once normalised."""
    scan, ap, rss_dbm = (snapshot.readings[name].to_numpy() for name in ("scan", "position", "rss_dbm"))
    starts = np.append(np.arange(0, len(snapshot), _CELLS_PER_BLOCK // len(snapshot.aps)), len(snapshot))
    offsets = np.searchsorted(scan, starts)
    for start, end, own in zip(starts, starts[1:], map(slice, offsets, offsets[1:]), strict=False):
        levels = np.full((end - start, len(snapshot.aps)), UNHEARD_DBM if normalised else np.nan, np.float32)
        levels[scan[own] - start, ap[own]] = rss_dbm[own]
        yield int(start), normalise(levels, _bounds_dbm(snapshot)) if normalised else levels


def _write_csv(blocks: Iterator[pl.DataFrame], file: BinaryIO, is_packed: bool) -> None:
    packer: Any = gzip.GzipFile("", "wb", 3, file, mtime=0) if is_packed else nullcontext(file)
    with packer as stream:
        for number, block in enumerate(blocks):
            guarded = block.with_columns(map(_guarded, block.select(pl.col(pl.String)))).rename(
                spreadsheet_safe
            )
            stream.write(guarded.write_csv(include_header=number == 0).encode())


def _guarded(texts: pl.Series) -> pl.Series:
    unsafe = {text: safe for text in texts.unique().drop_nulls() if (safe := spreadsheet_safe(text)) != text}
    return texts.replace(unsafe) if unsafe else texts


def _write_arrays(snapshot: Snapshot, normalised: bool, file: BinaryIO) -> None:
    """Nothing in them is pickled: missing numbers are NaN, and missing names are empty."""
    arrays = {"aps": np.array(snapshot.aps["name"].to_list()), "bounds_dbm": _bounds_dbm(snapshot)}
    arrays["xy"] = snapshot.table.select("x", "y").to_numpy()
    for name in ("floor", "time_ms", "uptime_ms"):
        arrays[name] = snapshot.table[name].cast(pl.Float64).to_numpy()
    for name in ("place", "trajectory", "device"):
        arrays[name] = np.array(snapshot.table[name].fill_null("").to_list())
    header = {"descr": "<f4", "fortran_order": False, "shape": (len(snapshot), len(snapshot.aps))}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("normalised.npy" if normalised else "rss_dbm.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            for _, levels in _matrices(snapshot, normalised):
                member.write(levels.astype("<f4").tobytes())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
