"""A survey pooled by position, and which positions sound alike. Every check starts here."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.spatial import KDTree

from radiomap.models.data import FRESH_S, Floats, Ints
from radiomap.snapshot import Snapshot

NEIGHBOURS = 8
_FLOORS_APART_M = 1e7
_SILENT_DBM = -100.0
_SPOTS_PER_BLOCK = 256
_CANDIDATES = 2500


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
    result: Floats = (1 - 2 * shared / sizes).clip(min=1e-6)
    return result


def apart(points: pl.DataFrame) -> Floats:
    """x, y and a third coordinate that keeps other floors from ever being near."""
    height = pl.col("floor").cast(pl.Float64).fill_null(0.5) * _FLOORS_APART_M
    return points.select("x", "y", height).to_numpy()


def group_numbers(table: pl.DataFrame, wanted: pl.Expr, *keys: str | pl.Expr) -> Ints:
    """Number the wanted scans by their keys, from 0 in order of appearance. The others get -1."""
    first = pl.when(wanted).then(pl.col("index").min().over(wanted.alias("is_wanted"), *keys))
    numbers = table.with_row_index().select(first.rank("dense").cast(pl.Int64).fill_null(0) - 1)
    return numbers.to_series().to_numpy()


class Spots:
    """Each distinct surveyed position, standing or on a walk, with its mean fingerprint."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.of_scan = group_numbers(snapshot.table, pl.col("x").is_not_null(), "x", "y", "floor")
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
    def alike(self) -> tuple[Floats, Ints]:
        """(spots, NEIGHBOURS): the unlikeness of the most alike other spots, in order, and those spots."""
        strength = self.pooled.strength
        values, found = np.ones((len(self), NEIGHBOURS)), np.zeros((len(self), NEIGHBOURS), int)
        for rows, candidates in self._blocks():
            unlike = np.where(
                rows[:, None] == candidates, 2, unlikeness(strength[rows], strength[candidates])
            )
            best = np.argpartition(unlike, NEIGHBOURS)[:, :NEIGHBOURS]
            best = np.take_along_axis(best, np.take_along_axis(unlike, best, 1).argsort(1), 1)
            values[rows], found[rows] = np.take_along_axis(unlike, best, 1), candidates[best]
        return values, found

    @cached_property
    def guess(self) -> tuple[Floats, Ints]:
        """Where the other spots put each one, and a spot on that floor."""
        unlike, others = self.alike
        weights, xyz = (unlike[:, :1] / unlike) ** 2, self.xyz[others]
        votes = ((xyz[:, :, None, 2] == xyz[:, None, :, 2]) * weights[:, None]).sum(2)
        centre = (xyz[..., :2] * weights[..., None]).sum(1) / weights.sum(1, keepdims=True)
        for _ in range(8):  # Weiszfeld's geometric median, which one stray match cannot drag far
            pull = weights / (np.linalg.norm(xyz[..., :2] - centre[:, None], axis=2) + self.spacing_m)
            centre = (xyz[..., :2] * pull[..., None]).sum(1) / pull.sum(1, keepdims=True)
        return centre, others[np.arange(len(self)), votes.argmax(1)]

    @cached_property
    def error_m(self) -> Floats:
        """How far each spot is located from its label when it is left out of the map."""
        error_m: Floats = np.linalg.norm(self.guess[0] - self.xy, axis=1)
        return error_m

    @cached_property
    def typical_m(self) -> float:
        """The mean of those errors, with the worst tenth capped so that wrong labels do not raise it."""
        capped_m = self.error_m.clip(max=np.percentile(self.error_m, 90))
        return max(float(capped_m.mean()), self.spacing_m / 2)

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
            for block in np.array_split(ranks, -(-len(ranks) // _SPOTS_PER_BLOCK)):
                rows, start = hearing[block], max(0, int(np.median(block)) - _CANDIDATES // 2)
                nearby = np.append(self.near[1][rows], rows)
                yield rows, np.union1d(hearing[start : start + _CANDIDATES], nearby)
