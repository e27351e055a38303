"""What changed between two snapshots: in the data, and in the building's APs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from radiomap.filters import is_latest_survey
from radiomap.health.spots import Pooled, Spots, apart, group_numbers
from radiomap.health.wording import command, counted
from radiomap.models.data import Floats, Ints
from radiomap.records import Finding
from radiomap.scans import IS_LABELLED, POSITION
from radiomap.snapshot import Snapshot

_SAME_SPOT_M = 2.5
_SPOTS_OF_AN_AP = 50
_COMMON_SHARE = 0.2
_LEAST_READINGS = 10
_SHIFT_DB = 6.0
_SAME_PATTERN = 0.9
_REPLACED_SHARE = 0.2


@dataclass(frozen=True)
class ApChange:
    change: str
    """`gone`, `new` or `shifted`."""
    ap: str
    ssid: str | None
    old_dbm: float | None
    new_dbm: float | None
    replaced_by: str | None = None
    """The new AP that is heard where this one was, and as strongly."""


@dataclass(frozen=True)
class Difference:
    old: str
    new: str
    scans_added: int
    scans_removed: int
    scans_relabelled: int
    points_added: int
    points_removed: int
    aps_added: int
    aps_removed: int
    positions_compared: int = 0
    """Where both the old snapshot and the added scans surveyed. The fields below are judged there."""
    common_aps: int = 0
    aps_gone: int = 0
    aps_new: int = 0
    aps_shifted: int = 0
    aps: tuple[ApChange, ...] = ()
    findings: tuple[Finding, ...] = ()

    def summary(self) -> list[str]:
        building = (
            f"Resurveyed: {counted(self.positions_compared, 'position')}. Common APs there: "
            f"{self.common_aps:,}, of which {self.aps_gone:,} gone and {self.aps_shifted:,} shifted; "
            f"{self.aps_new:,} new."
        )
        return [
            f"Scans: {self.scans_added:,} added, {self.scans_removed:,} removed, "
            f"{self.scans_relabelled:,} relabelled.",
            f"Points: {self.points_added:,} added, {self.points_removed:,} removed.",
            f"APs listed: {self.aps_added:,} added, {self.aps_removed:,} removed.",
            building if self.positions_compared else "Nothing was resurveyed, so drift cannot be judged.",
        ]


def compare(old: Snapshot, new: Snapshot) -> Difference:
    """Drift is judged between each point's latest survey in `old` and in the scans that `new` adds."""
    difference = _counted(old, new)
    added = new.table.select(~pl.col("scan_id").is_in(old.table["scan_id"].implode())).to_series().to_numpy()
    if not added.any():
        return difference
    before, after = (
        each.subset(is_latest_survey(each.table).to_numpy()) for each in (old, new.subset(added))
    )
    old_group, new_group = _shared_groups(before, after)
    if old_group.max() < 0:
        return difference
    # One list of APs for both, in which an address that has since been merged goes by its successor's.
    old_names = old.aps["name"].replace(new.aliases)
    aps = pl.concat([new.aps, old.aps.with_columns(name=old_names)]).unique("name", maintain_order=True)
    was = _Heard(_renumbered(before, old_names, aps), old_group)
    now = _Heard(_renumbered(after, new.aps["name"], aps), new_group)
    changes = tuple(_changes(was, now, aps))
    gone, fresh, shifted = (
        sum(each.change == kind for each in changes) for kind in ("gone", "new", "shifted")
    )
    difference = replace(
        difference,
        positions_compared=int(old_group.max()) + 1,
        common_aps=int(was.is_common.sum()),
        aps_gone=gone,
        aps_new=fresh,
        aps_shifted=shifted,
        aps=changes,
    )
    return replace(difference, findings=tuple(_findings(difference)))


class _Heard:
    """How each AP is heard over the compared positions."""

    def __init__(self, snapshot: Snapshot, group: Ints) -> None:
        self.pooled = pooled = Pooled.of(snapshot, group)
        by_ap = pooled.share_heard.tocsc()
        # Judged over the AP's own part of the site, since on a campus none is heard in a fifth of all scans.
        best = [
            np.sort(shares)[-_SPOTS_OF_AN_AP:].sum() for shares in np.split(by_ap.data, by_ap.indptr[1:-1])
        ]
        self.share = np.array(best) / min(len(pooled.scans), _SPOTS_OF_AN_AP)
        self.is_common = (self.share >= _COMMON_SHARE) & (pooled.scans @ by_ap >= _LEAST_READINGS)
        self.mean_dbm = (pooled.share_heard * pooled.level_dbm).sum(0) / by_ap.sum(0).clip(min=1e-9)

    def dbm(self, ap: int) -> float | None:
        return round(float(self.mean_dbm[ap]), 1) if self.share[ap] else None

    def patterns(self, aps: Ints) -> Any:
        """(APs, positions), each of length 1."""
        strength = self.pooled.strength[:, aps].T
        return strength / np.sqrt(strength.power(2).sum(1))[:, None]


def _changes(was: _Heard, now: _Heard, aps: pl.DataFrame) -> Iterator[ApChange]:
    gone = np.flatnonzero(was.is_common & (now.share < was.share / 10))
    new = np.flatnonzero(now.is_common & (was.share < now.share / 10))
    successors = _successors(was, now, gone, new) if len(gone) and len(new) else {}
    shift_db = _shift_db(was, now)
    shifted = np.flatnonzero(abs(shift_db) >= _SHIFT_DB)
    for kind, found in (("gone", gone), ("new", new), ("shifted", shifted)):
        for ap in found.tolist():
            old_dbm, new_dbm = was.dbm(ap) if kind != "new" else None, now.dbm(ap) if kind != "gone" else None
            if kind == "shifted" and old_dbm is not None:
                new_dbm = round(old_dbm + float(shift_db[ap]), 1)
            successor = aps["name"][successors[ap]] if ap in successors else None
            yield ApChange(kind, aps["name"][ap], aps["ssid"][ap], old_dbm, new_dbm, successor)


def _shift_db(was: _Heard, now: _Heard) -> Floats:
    """Each AP's change in level where both surveys heard it, less the change that all share: the phone's."""
    both = was.pooled.share_heard * now.pooled.share_heard
    weight = both.sum(0)
    shift_db = (both * (now.pooled.level_dbm - was.pooled.level_dbm)).sum(0) / weight.clip(min=1e-9)
    is_judged = was.is_common & now.is_common & (weight >= 3)
    shared_db = np.median(shift_db[is_judged]) if is_judged.sum() >= 3 else 0
    return np.where(is_judged, shift_db - shared_db, 0)


def _successors(was: _Heard, now: _Heard, gone: Ints, new: Ints) -> dict[int, int]:
    likeness = (was.patterns(gone) @ now.patterns(new).T).toarray()
    gap_db = abs(was.mean_dbm[gone, None] - now.mean_dbm[new])
    scores = np.where((likeness >= _SAME_PATTERN) & (gap_db < _SHIFT_DB), likeness - gap_db / 200, 0)
    pairs = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return {int(gone[row]): int(new[column]) for row, column in pairs if scores[row, column]}


def _findings(difference: Difference) -> Iterator[Finding]:
    gone, common = difference.aps_gone, difference.common_aps
    if gone and gone >= _REPLACED_SHARE * common:
        yield Finding(
            "problem",
            "network-replaced" if gone > 1 and difference.aps_new >= gone / 2 else "aps-gone",
            f"{difference.old} to {difference.new}",
            f"{gone:,} of {common:,} common APs vanished and {difference.aps_new:,} appeared. "
            "Train on the latest survey, and resurvey what it does not cover.",
            command("snapshot create --latest"),
        )
    for each in difference.aps:
        if each.replaced_by:
            evidence = (
                f"It is gone, and {each.replaced_by} is heard in the same places and about as strongly."
            )
            fix = command("aps merge", each.ap, each.replaced_by)
            yield Finding("warning", "replaced-ap", f"AP {each.ap}", evidence, fix)


def _counted(old: Snapshot, new: Snapshot) -> Difference:
    def changes(rows: Any) -> tuple[int, int]:
        first, second = rows(old), rows(new)
        shared = len(first.join(second, on=first.columns, nulls_equal=True))
        return len(second) - shared, len(first) - shared

    added, removed = changes(lambda each: each.table.select("scan_id"))
    relabelled = changes(lambda each: each.table.select("scan_id", "trajectory", *POSITION))[0] - added
    points = changes(
        lambda each: each.table.filter(IS_LABELLED, pl.col("trajectory").is_null())[:, POSITION].unique()
    )
    aps = changes(lambda each: each.aps.select("name"))
    return Difference(old.name, new.name, added, removed, relabelled, *points, *aps)


def _shared_groups(old: Snapshot, new: Snapshot) -> tuple[Ints, Ints]:
    """Number each scan by the position that both snapshots surveyed, or with -1. Places go by name."""
    spots, has_xy = Spots(old), new.table["x"].is_not_null().to_numpy()
    if len(spots) and has_xy.any():
        # Walks never hit the same position twice, so each old spot first joins the others of its square.
        squares = (pl.col("x", "y") / _SAME_SPOT_M).floor()
        keys = squares if old.table["trajectory"].is_not_null().any() else pl.col("x", "y")
        old_group = group_numbers(old.table, pl.col("x").is_not_null(), keys, "floor")
        of_spot = old_group[np.unique(spots.of_scan, return_index=True)[1][-len(spots) :]]
        metres, nearest = KDTree(spots.xyz).query(apart(new.table.filter(has_xy)))
        new_group = np.full(len(new), -1)
        new_group[has_xy] = np.where(metres <= _SAME_SPOT_M, of_spot[nearest], -1)
    else:
        places = pl.concat([old.table, new.table]).select("place")
        old_group, new_group = np.split(
            group_numbers(places, pl.col("place").is_not_null(), "place"), [len(old)]
        )
    shared = np.intersect1d(old_group[old_group >= 0], new_group)
    first, second = (
        np.where(np.isin(each, shared), np.searchsorted(shared, each), -1) for each in (old_group, new_group)
    )
    return first, second


def _renumbered(snapshot: Snapshot, names: pl.Series, aps: pl.DataFrame) -> Snapshot:
    columns = names.replace_strict(aps["name"], pl.int_range(len(aps), eager=True), return_dtype=pl.UInt32)
    readings = snapshot.readings.with_columns(position=columns.gather(snapshot.readings["position"]))
    return replace(snapshot, readings=readings, aps=aps)
