"""64-bit digests of rows and scans.

They are stored, so they must never change. That rules out polars' own hash, which varies by release.
"""

import hashlib
from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

Digests = NDArray[np.uint64]
_NULL = np.uint64(0x9E3779B97F4A7C15)


def mix(values: Digests) -> Digests:
    """The SplitMix64 finaliser: a one-to-one scramble in which every bit affects every other."""
    values = values + _NULL
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        values ^= values >> np.uint64(shift)
        values *= np.uint64(factor)
    values ^= values >> np.uint64(31)
    return values


def row_digests(columns: Iterable[pl.Series]) -> Digests:
    """One digest per row. Numbers count to the sixth decimal, whatever their type's width."""
    digests = np.zeros(1, np.uint64)
    for column in columns:
        digests = mix(digests ^ _bits(column))
    return digests


def scan_digests(readings: pl.DataFrame, columns: Iterable[str], n_scans: int) -> Digests:
    """One digest per scan, of `columns` of its readings in any order. Those of batches can be added up."""
    digests = np.zeros(n_scans, np.uint64)
    hundredths = readings.with_columns((pl.col("rss_dbm") * 100).round().cast(pl.Int32))
    np.add.at(digests, readings["scan"].to_numpy(), row_digests(hundredths.select(columns)))
    return digests


def signed(digests: Digests) -> pl.Series:
    """As SQL's BIGINT holds them."""
    return pl.Series("digest", digests.view(np.int64))


def _bits(column: pl.Series) -> Digests:
    if column.null_count() == len(column):
        return np.full(len(column), _NULL)
    if column.dtype in (pl.String, pl.Categorical):
        column = column.cast(pl.Categorical)
        texts = column.unique().drop_nulls()
        hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
        codes = texts.to_physical().to_numpy()
        lookup = np.full(int(codes.max()) + 2, _NULL)
        lookup[codes] = np.frombuffer(hashes, "<u8")
        return np.take(lookup, column.to_physical().fill_null(len(lookup) - 1).to_numpy())
    if column.dtype.is_float():
        column = (column * 1e6).round()
    whole = column.cast(pl.Int64, wrap_numerical=True).fill_null(int(_NULL.view(np.int64)))
    return whole.to_numpy().view(np.uint64)
