"""Points whose scans sound like somewhere else."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from radiomap.health.spots import NEIGHBOURS, Spots, paired_unlikeness
from radiomap.health.wording import command, counted, position
from radiomap.models.data import Floats, Ints
from radiomap.records import Finding

_SUSPECT = 42.0
_CERTAIN = 2.0
_MOST_FACTOR = 4.0
_LEAST_ERRORS = 2.0
_MOST_VISITS, _LEAST_SCANS_OF_A_VISIT = 4, 3


def suspicion(spots: Spots, typical_m: float) -> Floats:
    """Above 1, a spot's label is probably wrong.

    It is the product of three ratios, since honest outliers seldom have all: the distance to where the spot's
    matches put it, in typical errors and squared; that distance over the matches' own scatter; and how much
    more unlike it the spots around its label are than those matches.
    """
    matches, centre = spots.alike, spots.centre(spots.alike)
    off_m = np.linalg.norm(centre - spots.xy, axis=1)
    scatter_m = np.median(np.linalg.norm(spots.xy[matches.spots] - centre[:, None], axis=2), axis=1)
    heights = spots.xyz[matches.spots, 2]
    is_off_floor = (heights == heights[:, :1]).all(1) & (heights[:, 0] != spots.xyz[:, 2])
    rows = np.flatnonzero((off_m > _LEAST_ERRORS * typical_m) | is_off_floor)
    reach_m = np.maximum(1.5 * typical_m, 0.4 * off_m[rows])
    contrast = _nearby_unlikeness(spots, rows, reach_m) / matches.unlikeness[rows, :3].mean(1)
    far = (off_m[rows] / typical_m).clip(max=_MOST_FACTOR) ** 2
    agreed = off_m[rows] / (scatter_m[rows] + typical_m / 2)
    scores = np.zeros(len(spots))
    scores[rows] = np.maximum(
        far * agreed * contrast.clip(max=_MOST_FACTOR) / _SUSPECT,
        is_off_floor[rows] * (contrast / _MOST_FACTOR).clip(max=2 * _CERTAIN),
    )
    return scores


def mislabelled(spots: Spots, scores: Floats, ids: pl.DataFrame) -> Iterator[Finding]:
    """`ids` gives each scan's `point_id` and `import_id`."""
    visits = Spots(spots.snapshot, _visit_numbers(spots))
    is_mixed = np.zeros(len(spots), bool)
    if len(visits) > len(spots):
        # A mistyped label often lands on another surveyed point, and then moving that would spoil both.
        spot = np.zeros(len(visits), int)
        spot[visits.of_scan[visits.of_scan >= 0]] = spots.of_scan[visits.of_scan >= 0]
        is_stray = suspicion(visits, spots.typical_m) > _CERTAIN
        off_m = np.linalg.norm(visits.centre(visits.alike) - visits.xy, axis=1)
        least_off_m = np.full(len(spots), np.inf)
        np.minimum.at(least_off_m, spot, off_m)
        is_stray &= least_off_m[spot] < off_m / 3
        is_mixed[spot[is_stray]] = True
        yield from map(_stray_visit, _described(visits, np.flatnonzero(is_stray), ids))
    rows = np.flatnonzero((scores > 1) & ~is_mixed)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    for score, point in zip(scores[rows], _described(spots, rows, ids), strict=True):
        yield _stray_point(point, score)


def _nearby_unlikeness(spots: Spots, rows: Ints, reach_m: Floats) -> Floats:
    """That of the most alike spot within reach of each label; the nearest counts if none is."""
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


def _stray_point(point: dict[str, Any], score: float) -> Finding:
    words = f"points move {point['point_id']} --to {point['to_x']:.10g},{point['to_y']:.10g}"
    words += f" --floor {point['to_floor']}" * (point["to_floor"] not in (point["floor"], None))
    return Finding(
        "problem" if score > _CERTAIN else "warning",
        "mislabelled",
        _subject(point),
        f"It sounds like {_sounds_like(point)}, judged by {counted(point['scans'], 'scan')}.",
        command(words + " --walk" * bool(point["trajectory"])),
        *(point[name] for name in ("x", "y", "floor")),
    )


def _stray_visit(point: dict[str, Any]) -> Finding:
    return Finding(
        "problem",
        "mixed-point",
        _subject(point),
        f"One visit ({point['scans']:,} scans, in import {point['import_id']}) sounds like {_sounds_like(point)}; "
        "the others fit. Retract that log, correct its label and ingest it again.",
        command(f"imports retract {point['import_id']}"),
        *(point[name] for name in ("x", "y", "floor")),
    )
