"""Fingerprints and surveys as arrays."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Arrays = dict[str, Any]

UNHEARD_DBM = -110.0
"""Stands for an AP that was not heard. Phones report down to about -105."""
FRESH_S = 10.0
"""Android reports APs that it heard long ago, and elsewhere. Older readings than this are mostly ignored."""
NONE = -1
"""In a column of numbers that name things: no walk, no device."""


@dataclass(frozen=True)
class Fingerprints:
    """Scans as a sparse matrix: scan i has the readings from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    ap: Ints
    rss_dbm: Floats
    age_s: Floats
    """Zero where the log does not say."""
    n_aps: int

    @classmethod
    def from_readings(
        cls, scan: Ints, ap: Ints, rss_dbm: Any, age_s: Any, shape: tuple[int, int]
    ) -> Fingerprints:
        """From readings sorted by scan; `shape` is (scans, APs)."""
        starts = np.searchsorted(scan, np.arange(shape[0] + 1))
        return cls(starts, ap, np.asarray(rss_dbm, np.float32), np.asarray(age_s, np.float32), shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def heard(self) -> Ints:
        """How many APs each scan heard."""
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def scan(self) -> Ints:
        """Each reading's scan."""
        return np.arange(len(self), dtype=np.int32).repeat(self.heard)

    def take(self, rows: Any) -> Fingerprints:
        counts = self.heard[rows]
        starts = np.concatenate([[0], counts.cumsum()])
        source = np.arange(starts[-1]) + (self.starts[:-1][rows] - starts[:-1]).repeat(counts)
        return Fingerprints(starts, self.ap[source], self.rss_dbm[source], self.age_s[source], self.n_aps)

    def keep(self, readings: Bools) -> Fingerprints:
        starts = np.concatenate([[0], readings.cumsum()])[self.starts]
        return Fingerprints(
            starts, self.ap[readings], self.rss_dbm[readings], self.age_s[readings], self.n_aps
        )

    def fresh(self, max_age_s: float = FRESH_S) -> Fingerprints:
        """Without the readings that are this much older than the newest of their scan."""
        if self.age_s.max(initial=0) <= max_age_s:
            return self
        return self.keep(self.age_s + self.largest(-self.age_s)[self.scan] <= max_age_s)

    def dense(self, values: Any, unheard: float = 0.0) -> Floats:
        """A value per reading as a (scans, APs) matrix."""
        matrix = np.full((len(self), self.n_aps), unheard, np.float32)
        matrix[self.scan, self.ap] = values
        return matrix

    def total(self, values: Any) -> Floats:
        """Each scan's sum of a value per reading."""
        return np.bincount(self.scan, values, len(self)).astype(np.float32)

    def largest(self, values: Floats) -> Floats:
        """Each scan's maximum of a value per reading."""
        maxima = np.full(len(self), -np.inf, values.dtype)
        np.maximum.at(maxima, self.scan, values)
        return maxima

    def compact(self) -> tuple[Fingerprints, Ints]:
        """The same scans over only the APs that they heard, and those APs."""
        aps, columns = (
            (self.ap, np.arange(len(self.ap))) if len(self) == 1 else np.unique(self.ap, return_inverse=True)
        )
        return Fingerprints(self.starts, columns, self.rss_dbm, self.age_s, len(aps)), aps


@dataclass(frozen=True)
class Survey:
    """Labelled scans. To tell rooms apart, each room is a floor and every position is (0, 0)."""

    fingerprints: Fingerprints
    xy: Floats
    """(scans, 2) metres."""
    floor: Ints
    """Numbered from 0 upwards without gaps."""
    walk: Ints
    """`NONE` for database 1."""
    time_s: Floats
    """NaN where unknown."""
    device: Ints
    is_repeat: Bools
    bounds_dbm: Floats
    """(2, APs): the levels that map to -1 and 1."""
    n_floors: int

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def has_extent(self) -> bool:
        return bool(np.ptp(self.xy, axis=0).any())

    def take(self, rows: Any) -> Survey:
        per_scan = (field.name for field in fields(self)[1:7])
        columns = {name: getattr(self, name)[rows] for name in per_scan}
        return replace(self, fingerprints=self.fingerprints.take(rows), **columns)

    def without_repeats(self) -> Survey:
        return self if self.is_repeat.all() or not self.is_repeat.any() else self.take(~self.is_repeat)

    def thinned(self, most: int) -> Survey:
        """At most so many scans, evenly spread."""
        return self if len(self) <= most else self.take(np.linspace(0, len(self) - 1, most).astype(int))


def numbered(*columns: Any) -> Ints:
    """Number the distinct rows of some columns from 0, in sorted order. NaNs are equal."""
    rows = np.nan_to_num(np.column_stack(columns), nan=np.inf)
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()
