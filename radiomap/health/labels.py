"""Points whose scans sound like somewhere else."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from radiomap.health.spots import NEIGHBOURS, Spots, paired_unlikeness
from radiomap.health.wording import command, counted, position
from radiomap.models.data import NONE, Bools, Floats, Ints
from radiomap.queries import numbers
from radiomap.records import Finding

_SUSPECT_TAILS = 2.1
_CERTAIN = 1.3
_MOST_CONTRAST = 4.0
_SLACK_M = 1.0
_UNRELATED = 0.9  # matches this unlike say nothing of where a spot is
_MOST_VISITS, _LEAST_SCANS_OF_A_VISIT = 4, 3


def suspicion(spots: Spots, site: Spots | None = None) -> Floats:
    """Above 1, a spot's label is probably wrong. `site` gives the usual errors, if `spots` does not.

    It is the distance to where the spot's matches put it, over the error that nine in ten spots stay within.
    That is raised if the matches agree with each other, and if the spots around the label sound less alike.
    """
    site, matches, centre = site or spots, spots.alike, spots.centre(spots.alike)
    tail_m = float(np.percentile(site.error_m, 90)) + _SLACK_M
    off_m = np.linalg.norm(centre - spots.xy, axis=1)
    scatter_m = np.median(np.linalg.norm(spots.xy[matches.spots] - centre[:, None], axis=2), axis=1)
    heights = spots.xyz[matches.spots, 2]
    is_off_floor = (heights == heights[:, :1]).all(1) & (heights[:, 0] != spots.xyz[:, 2])
    rows, best = np.flatnonzero((off_m > tail_m) | is_off_floor), matches.unlikeness[:, :3].mean(1)
    reach_m = np.maximum(1.5 * max(site.typical_m, site.spacing_m), 0.4 * off_m[rows])
    contrast, noise = np.zeros(len(spots)), np.median(best)
    contrast[rows] = (_nearby_unlikeness(spots, rows, reach_m) + noise) / (best[rows] + noise)
    agreement = np.sqrt(off_m / (scatter_m + site.typical_m / 2))
    scores = off_m / (_SUSPECT_TAILS * tail_m) * np.cbrt(agreement * contrast.clip(max=_MOST_CONTRAST))
    scores = np.maximum(scores, is_off_floor * (contrast / _MOST_CONTRAST).clip(max=2))
    scores[best > _UNRELATED] = 0
    return np.where(_is_vouched_for(spots, scores > 1, off_m / 3), 0, scores)


def _is_vouched_for(spots: Spots, is_suspect: Bools, within_m: Floats) -> Bools:
    """A walk's point beside an unsuspected step before or after it had an odd scan, not a wrong label."""
    walk, spot = numbers(spots.table["trajectory"]), np.arange(len(spots))
    is_vouched = np.zeros(len(spots), bool)
    for step in (np.roll(spot, 1), np.roll(spot, -1)):
        is_beside = np.linalg.norm(spots.xyz[step] - spots.xyz, axis=1) < within_m
        is_vouched |= (walk != NONE) & (walk[step] == walk) & is_beside & ~is_suspect[step]
    return is_vouched


def mislabelled(spots: Spots, scores: Floats, ids: pl.DataFrame) -> Iterator[Finding]:
    """`ids` gives each scan's `point_id` and `import_id`."""
    visits = Spots(spots.snapshot, _visit_numbers(spots))
    is_mixed = np.zeros(len(spots), bool)
    if len(visits) > len(spots):
        # A mistyped label often lands on another surveyed point, and then moving that would spoil both.
        spot = np.zeros(len(visits), int)
        spot[visits.of_scan[visits.of_scan >= 0]] = spots.of_scan[visits.of_scan >= 0]
        strays = _stray_visits(visits, spot, suspicion(visits, spots) > 1)
        is_mixed[spot[strays]] = True
        yield from map(_stray_visit, _described(visits, strays, ids))
    rows = np.flatnonzero((scores > 1) & ~is_mixed)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    # Slips are rare and point anywhere. Several between the same two areas may be the radio's fault.
    ends = np.hstack([spots.xy[rows], spots.centre(spots.alike)[rows]])
    both_ways = KDTree(np.vstack([ends, np.roll(ends, 2, 1)]))
    is_one_of_many = np.asarray(both_ways.query_ball_point(ends, 2 * spots.typical_m, return_length=True)) > 2
    for row, is_doubtful, point in zip(rows, is_one_of_many, _described(spots, rows, ids), strict=True):
        yield _stray_point(point, scores[row] > _CERTAIN, is_doubtful)


def _stray_visits(visits: Spots, spot: Ints, is_suspect: Bools) -> Ints:
    """Suspect visits to a `spot` that sound nothing like its other visits, one of which fits the label."""
    off_m = np.linalg.norm(visits.centre(visits.alike) - visits.xy, axis=1)
    least_off_m = np.full(len(visits), np.inf)
    np.minimum.at(least_off_m, spot, off_m)
    rows = np.flatnonzero(is_suspect & (least_off_m[spot] < off_m / 3))
    best = visits.alike.unlikeness[:, :3].mean(1)
    siblings = _nearby_unlikeness(visits, rows, np.full(len(rows), 1e-6))
    strays: Ints = rows[siblings > 2 * _MOST_CONTRAST * (best[rows] + np.median(best))]
    return strays


def _nearby_unlikeness(spots: Spots, rows: Ints, reach_m: Floats) -> Floats:
    """That of the most alike spot within reach of each label, or 1 if there is none."""
    count = min(3 * NEIGHBOURS, len(spots) - 1)
    metres, others = map(np.asarray, spots.tree.query(spots.xyz[rows], count + 1))
    strength = spots.pooled.strength
    unlike = np.column_stack([paired_unlikeness(strength[rows], strength[each]) for each in others.T])
    least: Floats = np.where((metres < reach_m[:, None]) & (others != rows[:, None]), unlike, 1).min(1)
    return least


def _visit_numbers(spots: Spots) -> pl.Series:
    """Tell apart the unbroken runs of scans at a reference point, where it has a few long ones."""
    scans = spots.snapshot.table.select(
        "trajectory", spot=spots.of_scan, run=pl.Series(spots.of_scan).rle_id()
    )
    scans = scans.with_columns(length=pl.len().over("run"))
    is_parted = (pl.col("run").n_unique() <= _MOST_VISITS) & (
        pl.col("length").min() >= _LEAST_SCANS_OF_A_VISIT
    )
    return scans.select(visit=pl.when(is_parted.over("spot"), pl.col("trajectory").is_null()).then("run"))[
        "visit"
    ]


def _described(spots: Spots, rows: Ints, ids: pl.DataFrame) -> list[dict[str, Any]]:
    centre, others = spots.centre(spots.alike)[rows], spots.alike.spots[rows]
    heights = spots.xyz[others, 2]
    commonest = others[np.arange(len(rows)), (heights[:, :, None] == heights[:, None]).sum(2).argmax(1)]
    points = spots.table[rows].with_columns(
        to_x=centre[:, 0].round(1),
        to_y=centre[:, 1].round(1),
        to_floor=spots.table["floor"].gather(commonest),
        off_m=np.linalg.norm(centre - spots.xy[rows], axis=1),
    )
    return points.join(ids, on="scan_id", how="left", maintain_order="left").to_dicts()


def _subject(point: dict[str, Any]) -> str:
    name = f" ({point['place']})" if point["place"] else ""
    owner = f" of walk {point['trajectory']}" if point["trajectory"] else ""
    return f"point {point['point_id']}{name}{owner} at {position(point['x'], point['y'], point['floor'])}"


def _sounds_like(point: dict[str, Any]) -> str:
    return f"{position(point['to_x'], point['to_y'], point['to_floor'])}, {point['off_m']:.0f} m away"


def _stray_point(point: dict[str, Any], is_far: bool, is_one_of_many: bool) -> Finding:
    words = f"points move {point['point_id']} --to {point['to_x']:.10g},{point['to_y']:.10g}"
    words += f" --floor {point['to_floor']}" * (point["to_floor"] not in (point["floor"], None))
    return Finding(
        "problem" if is_far and not is_one_of_many else "warning",
        "mislabelled",
        _subject(point),
        f"It sounds like {_sounds_like(point)}, judged by {counted(point['scans'], 'scan')}."
        + " So do others nearby: the two areas may just sound alike." * bool(is_one_of_many),
        command(words + " --walk" * bool(point["trajectory"])),
        *(point[name] for name in ("x", "y", "floor")),
    )


def _stray_visit(point: dict[str, Any]) -> Finding:
    return Finding(
        "problem",
        "mixed-point",
        _subject(point),
        f"One visit of {point['scans']:,} scans, in import {point['import_id']}, sounds like "
        f"{_sounds_like(point)}. The others fit. Retract that log, correct its label and ingest it again.",
        command(f"imports retract {point['import_id']}"),
        *(point[name] for name in ("x", "y", "floor")),
    )
