"""A survey pooled by position, and which positions sound alike. Every check starts here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.spatial import KDTree

from radiomap.models.data import FRESH_S, NONE, Fingerprints, Floats, Ints
from radiomap.queries import numbers
from radiomap.snapshot import Snapshot

NEIGHBOURS = 8
_FLOORS_APART_M = 1e7
_SILENT_DBM = -100.0
_SPOTS_PER_BLOCK = 256
_CANDIDATES = 2500
_FEW_WALKS = 4


@dataclass(frozen=True)
class Pooled:
    """Groups of scans. Both arrays are sparse (groups, APs), with entries in the same places."""

    scans: Ints
    share_heard: sparse.csr_array
    level_dbm: sparse.csr_array
    """The mean RSS, when heard."""

    @classmethod
    def of(cls, snapshot: Snapshot, group: Ints) -> Pooled:
        """`group` numbers each scan's group from 0, and is -1 for scans to leave out."""
        readings = snapshot.readings
        scan, ap, rss_dbm = (readings[name].to_numpy() for name in ("scan", "position", "rss_dbm"))
        is_kept = group[scan] >= 0
        if readings["age_ms"].null_count() < len(readings):
            age_ms = pl.col("age_ms").fill_null(0)
            is_kept &= readings.select(age_ms - age_ms.min().over("scan") <= FRESH_S * 1000)[:, 0].to_numpy()
        scans = np.bincount(group[group >= 0])
        # As complex numbers, the count and the total are summed in one pass and keep one pattern.
        entries = (1 + 1j * rss_dbm[is_kept], (group.astype(np.int32)[scan[is_kept]], ap[is_kept]))
        sums = sparse.csr_array(entries, (len(scans), len(snapshot.aps)))
        heard = sums.data.real
        share = heard / scans.repeat(np.diff(sums.indptr))
        return cls(scans, with_values(sums, share), with_values(sums, sums.data.imag / heard))

    @classmethod
    def of_fingerprints(cls, scans: Fingerprints) -> Pooled:
        """Each scan as a group of its own."""
        levels = sparse.csr_array((scans.rss_dbm, scans.ap, scans.starts), (len(scans), scans.n_aps))
        return cls(np.ones(len(scans), int), with_values(levels, np.ones(levels.nnz)), levels)

    @cached_property
    def strength(self) -> sparse.csr_array:
        """Mean fingerprints, on a scale that favours strong APs and on which going unheard is zero."""
        above_db = (self.level_dbm.data - _SILENT_DBM).clip(min=1)
        return with_values(self.level_dbm, self.share_heard.data * above_db**1.5)


def with_values(pattern: sparse.csr_array, values: Any) -> sparse.csr_array:
    return sparse.csr_array((values.astype(np.float32), pattern.indices, pattern.indptr), pattern.shape)


def unlikeness(strength: Any, others: Any) -> Floats:
    """(rows, others): |a - b|^2 / (|a|^2 + |b|^2), which is 0 for equals and 1 with no AP in common."""
    heard = np.unique(strength.indices)
    shared = strength[:, heard].toarray() @ others[:, heard].toarray().T
    sizes = strength.power(2).sum(1)[:, None] + others.power(2).sum(1)
    result: Floats = (1 - 2 * shared / sizes.clip(min=1)).clip(min=1e-6)
    return result


def closest(strength: Any, others: Any) -> Ints:
    """The most alike of any number of `others`, for each of a few rows."""
    least, best = np.full(strength.shape[0], np.inf), np.zeros(strength.shape[0], int)
    for start in range(0, others.shape[0], _CANDIDATES):
        unlike = unlikeness(strength, others[start : start + _CANDIDATES])
        best = np.where(unlike.min(1) < least, start + unlike.argmin(1), best)
        least = np.minimum(least, unlike.min(1))
    return best


def paired_unlikeness(strength: Any, others: Any) -> Floats:
    """The same, for each row and the row of `others` beside it."""
    result: Floats = 1 - 2 * (strength * others).sum(1) / (
        strength.power(2).sum(1) + others.power(2).sum(1) + 1
    )
    return result


def apart(points: pl.DataFrame) -> Floats:
    """x, y and a third coordinate that keeps other floors from ever being near."""
    height = pl.col("floor").cast(pl.Float64).fill_null(0.5) * _FLOORS_APART_M
    return points.select("x", "y", height).to_numpy()


def group_numbers(table: pl.DataFrame, wanted: pl.Expr, *keys: str | pl.Expr) -> Ints:
    """Number the wanted scans by their keys, from 0 in order of appearance. The others get -1."""
    rows = table.select(wanted.alias("is_wanted"), *keys)
    first = pl.when("is_wanted").then(pl.col("index").min().over(rows.columns))
    return numbers(rows.with_row_index().select(first).to_series())


class Matches(NamedTuple):
    """Both are (spots, NEIGHBOURS), the best match first."""

    unlikeness: Floats
    spots: Ints

    @property
    def weights(self) -> Floats:
        # Tempered by the third best, so that a single near copy does not outvote the rest.
        weights: Floats = 1 / np.square(self.unlikeness + self.unlikeness[:, 2:3] / 2)
        return weights


class Spots:
    """Each distinct surveyed position, standing or on a walk, with its mean fingerprint."""

    def __init__(self, snapshot: Snapshot, *parted_by: pl.Series) -> None:
        self.snapshot = snapshot
        keys = (pl.col("x", "y", "floor"), *map(pl.lit, parted_by))
        self.of_scan = group_numbers(snapshot.table, pl.col("x").is_not_null(), *keys)
        self.table = (
            snapshot.table.with_columns(spot=self.of_scan)
            .filter(pl.col("spot") >= 0)
            .group_by("spot", maintain_order=True)
            .agg(
                pl.col("x", "y", "floor", "place", "trajectory", "scan_id").first(),
                scans=pl.len(),
                fresh_scans=(~pl.col("is_repeat")).sum(),
            )
        )
        self.xyz = apart(self.table)
        self.xy = self.xyz[:, :2]

    def __len__(self) -> int:
        return len(self.table)

    @property
    def is_judgeable(self) -> bool:
        """Whether there are enough spots for each to be judged by the others."""
        return len(self) > 2 * NEIGHBOURS

    @cached_property
    def pooled(self) -> Pooled:
        return Pooled.of(self.snapshot, self.of_scan)

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.xyz)

    @cached_property
    def near(self) -> tuple[Floats, Ints]:
        """(spots, NEIGHBOURS): the metres to the nearest other spots, and those spots."""
        metres, spots = self.tree.query(self.xyz, range(2, NEIGHBOURS + 2))
        return np.asarray(metres), np.asarray(spots)

    @cached_property
    def spacing_m(self) -> float:
        gaps_m = self.near[0][:, :2]
        gaps_m = gaps_m[gaps_m < _FLOORS_APART_M / 4]
        return float(np.median(gaps_m)) if len(gaps_m) else 1.0

    @cached_property
    def alike(self) -> Matches:
        """The other spots that sound most like each."""
        return self._matches(np.arange(len(self)))

    @cached_property
    def error_m(self) -> Floats:
        """How far each spot is located from its label when it, or its whole walk, is left out of the map."""
        walk, spot = numbers(self.table["trajectory"]), np.arange(len(self))
        if 0 <= walk.max() < _FEW_WALKS:  # without a whole walk there would be no map
            walk = np.where(walk == NONE, NONE, spot // NEIGHBOURS)
        matches = self._matches(np.where(walk == NONE, -1 - spot, walk)) if walk.max() >= 0 else self.alike
        error_m: Floats = np.linalg.norm(self.centre(matches) - self.xy, axis=1)
        return error_m

    @cached_property
    def typical_m(self) -> float:
        """The mean of those errors, with the worst tenth capped so that wrong labels do not raise it."""
        capped_m = self.error_m.clip(max=np.percentile(self.error_m, 90))
        return max(float(capped_m.mean()), self.spacing_m / 2)

    def centre(self, matches: Matches) -> Floats:
        """Where matches put each spot: Weiszfeld's geometric median, which one stray cannot drag far."""
        xy, weights = self.xy[matches.spots], matches.weights
        pull = weights
        for _ in range(8):
            centre: Floats = (xy * pull[..., None]).sum(1) / pull.sum(1, keepdims=True)
            pull = weights / (np.linalg.norm(xy - centre[:, None], axis=2) + self.spacing_m / 2)
        return centre

    def _matches(self, group: Ints) -> Matches:
        """The best matches outside each spot's own group."""
        strength = self.pooled.strength
        values, found = np.ones((len(self), NEIGHBOURS)), np.zeros((len(self), NEIGHBOURS), int)
        for rows, candidates in self._blocks():
            unlike = unlikeness(strength[rows], strength[candidates])
            unlike[group[rows, None] == group[candidates]] = 1e3
            best = np.argpartition(unlike, NEIGHBOURS)[:, :NEIGHBOURS]
            best = np.take_along_axis(best, np.take_along_axis(unlike, best, 1).argsort(1), 1)
            values[rows], found[rows] = np.take_along_axis(unlike, best, 1), candidates[best]
        return Matches(values, found)

    def _blocks(self) -> Iterator[tuple[Ints, Ints]]:
        """Spots and their candidate matches: all, or on a large site those that hear their best AP alike."""
        if len(self) <= _CANDIDATES:
            yield np.arange(len(self)), np.arange(len(self))
            return
        strength = self.pooled.strength
        best_ap, by_ap = strength.argmax(axis=1), strength.tocsc()
        for ap in np.unique(best_ap):
            entries = slice(by_ap.indptr[ap], by_ap.indptr[ap + 1])
            hearing = by_ap.indices[entries][np.argsort(-by_ap.data[entries], kind="stable")]
            ranks = np.flatnonzero(best_ap[hearing] == ap)
            for first in range(0, len(ranks), _SPOTS_PER_BLOCK):
                block = ranks[first : first + _SPOTS_PER_BLOCK]
                rows, start = hearing[block], max(0, int(np.median(block)) - _CANDIDATES // 2)
                nearby = np.append(self.near[1][rows], rows)
                yield rows, np.union1d(hearing[start : start + _CANDIDATES], nearby)
