"""Scans to be located, in a model's own numbering of APs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from radiomap.addresses import ap_key
from radiomap.errors import RadioMapError
from radiomap.models.data import NONE, Fingerprints, Floats, Ints

if TYPE_CHECKING:
    import polars as pl

    from radiomap.scans import Scans


@dataclass(frozen=True)
class Queries:
    names: list[str]
    fingerprints: Fingerprints
    unknown: Ints
    """Each scan's readings of APs that the model does not know."""
    walk: Ints
    device: Ints
    time_s: Floats

    @classmethod
    def of_levels(cls, levels: Mapping[str, float], columns: Mapping[str, int], n_aps: int) -> Queries:
        known, unknown = dict[int, float](), 0
        for ap, level in levels.items():
            if not (isinstance(level, int | float | np.number) and -130 <= level <= 0):
                raise RadioMapError(f"The level of {ap}, {level!r}, is not in dBm: those run from -120 to 0.")
            if level <= -120:
                continue  # Android's mark for an invalid level
            column = columns[ap] if ap in columns else columns.get(ap_key(ap))
            if column is None:
                unknown += 1
            else:
                known[column] = max(level, known.get(column, -math.inf))
        ap_columns, rss_dbm = np.fromiter(known, np.int32), np.fromiter(known.values(), np.float32)
        scans = Fingerprints(np.array([0, len(known)]), ap_columns, rss_dbm, np.zeros_like(rss_dbm), n_aps)
        return cls(["1"], scans, np.array([unknown]), np.array([NONE]), np.array([NONE]), np.array([np.nan]))

    @classmethod
    def of_scans(cls, scans: Scans, columns: Mapping[str, int], n_aps: int) -> Queries:
        table, readings = scans.table, scans.readings
        scan, codes = readings["scan"].to_numpy(), readings["ap"].to_physical().to_numpy()
        heard = readings["ap"].unique()
        lookup = np.zeros(codes.max(initial=0) + 1, np.int32)
        lookup[heard.to_physical().to_numpy()] = [columns.get(name, NONE) for name in heard]
        ap = lookup[codes]
        known = ap != NONE
        rss_dbm, age_s = (
            readings["rss_dbm"].to_numpy(),
            (readings["age_ms"].fill_null(0).to_numpy() / 1e3).clip(0),
        )
        kept: slice | Ints = slice(None) if known.all() else np.flatnonzero(known)
        if len(columns) > n_aps:
            kept = _strongest_of_merged(np.flatnonzero(known), scan.astype(np.int64) * n_aps + ap, rss_dbm)
        return cls(
            [str(row) if name is None else name for row, name in enumerate(table["name"], 1)],
            Fingerprints.from_readings(scan[kept], ap[kept], rss_dbm[kept], age_s[kept], (len(table), n_aps)),
            np.bincount(scan[~known], minlength=len(table)),
            numbers(table["trajectory"]),
            numbers(table["device"]),
            table["time_ms"].fill_null(table["uptime_ms"]).to_numpy() / 1e3,
        )


def numbers(names: pl.Series) -> Ints:
    """Number the distinct values from 0 in sorted order, with `NONE` for null."""
    return names.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1


def _strongest_of_merged(rows: Ints, pairs: Ints, rss_dbm: Floats) -> Ints:
    rows = rows[np.argsort(-rss_dbm[rows], kind="stable")]
    return rows[np.unique(pairs[rows], return_index=True)[1]]
