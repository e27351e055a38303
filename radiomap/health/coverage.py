"""Where the survey is weak, and where each AP is heard."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.spatial import Delaunay, QhullError

from radiomap.addresses import ap_key
from radiomap.errors import NotFoundError
from radiomap.health.spots import Spots
from radiomap.models.data import Floats
from radiomap.snapshot import Snapshot

_WIDEST_OPENING = np.radians(100)
_COURTYARD_M = 15.0
_MOST_TRIED = 2000


@dataclass(frozen=True)
class Suggestion:
    """A position worth surveying. Walls are unknown, so it may not be reachable."""

    x: float
    y: float
    floor: int | None
    expected_error_m: float
    gap_m: float
    """To the nearest surveyed position."""


@dataclass(frozen=True)
class Level:
    """One AP at one surveyed position."""

    x: float
    y: float
    floor: int | None
    rss_dbm: float | None
    """The mean, or None if it was never heard there."""
    share_heard: float


def where_to_survey(snapshot: Snapshot, count: int = 5) -> list[Suggestion]:
    """The best first. A survey of too few positions to judge by gets none."""
    return suggestions(Spots(snapshot), count)


def heat_map(snapshot: Snapshot, ap: str) -> list[Level]:
    """An AP's level at every surveyed position."""
    name = snapshot.aliases.get(ap_key(ap), ap_key(ap))
    column = snapshot.aps["name"].index_of(name)
    if column is None:
        raise NotFoundError(f"There is no AP {ap} in {snapshot.name}. See `radiomap aps list`.")
    return [Level(*row) for row in levels(Spots(snapshot), column).iter_rows()]


def levels(spots: Spots, column: int) -> pl.DataFrame:
    """The fields of `Level`, for an AP by its position in the snapshot."""
    level_dbm, share = (
        pl.Series(matrix[:, [column]].toarray().ravel(), dtype=pl.Float64).round(2)
        for matrix in (spots.pooled.level_dbm, spots.pooled.share_heard)
    )
    return spots.table.select(
        "x", "y", "floor", rss_dbm=pl.when(share > 0).then(level_dbm), share_heard=share
    )


def expected_error_m(spots: Spots) -> Floats:
    """Each spot's error when left out of the map, capped and averaged with its neighbours'."""
    metres, others = spots.near
    capped_m = spots.error_m.clip(max=np.percentile(spots.error_m, 97))
    weights = np.exp(-0.5 * np.square(metres / (2 * max(spots.spacing_m, spots.typical_m))))
    smooth_m: Floats = (capped_m + (weights * capped_m[others]).sum(1)) / (1 + weights.sum(1))
    return smooth_m


def suggestions(spots: Spots, count: int) -> list[Suggestion]:
    """A new point gains most where errors are large and the nearest point is far."""
    if not spots.is_judgeable:
        return []
    metres, others = spots.near
    scale_m = max(spots.spacing_m, spots.typical_m)
    # Someone could probably stand between two nearby points, or in a hole that points surround.
    between = ((spots.xyz[:, None] + spots.xyz[others]) / 2)[metres <= 4 * scale_m]
    candidates = np.vstack([between, _hole_centres(spots)])
    gap_m, nearest = map(np.asarray, spots.tree.query(candidates))
    error_m = expected_error_m(spots)[nearest]
    gain = error_m * gap_m / (gap_m + scale_m)
    chosen: list[int] = []
    while len(chosen) < count and gain.max(initial=0) > 0:
        chosen.append(best := int(gain.argmax()))
        gain[np.linalg.norm(candidates - candidates[best], axis=1) < max(3 * scale_m, gap_m[best])] = 0
    return _described(spots, candidates[chosen])


def holes(spots: Spots) -> list[Suggestion]:
    """The centres of wide unsurveyed areas with points all around, the widest first."""
    return _described(spots, _hole_centres(spots))


def _described(spots: Spots, positions: Floats) -> list[Suggestion]:
    error_m, floors = expected_error_m(spots), spots.table["floor"]
    gaps_m, nearest = (np.asarray(found).tolist() for found in spots.tree.query(positions))
    return [
        Suggestion(round(x, 1), round(y, 1), floors[spot], round(float(error_m[spot]), 1), round(gap_m, 1))
        for (x, y, _), gap_m, spot in zip(positions.tolist(), gaps_m, nearest, strict=True)
    ]


def _hole_centres(spots: Spots) -> Floats:
    centres = np.vstack([_empty_circles(spots.xyz[spots.xyz[:, 2] == z]) for z in np.unique(spots.xyz[:, 2])])
    radii_m = np.asarray(spots.tree.query(centres)[0])
    wide = np.flatnonzero(radii_m > 2 * max(spots.spacing_m, spots.typical_m))
    found: list[int] = []
    for circle in wide[np.argsort(-radii_m[wide], kind="stable")][:_MOST_TRIED]:
        centre = centres[circle]
        if (np.linalg.norm(centres[found] - centre, axis=1) < radii_m[found] + radii_m[circle]).any():
            continue
        dx, dy = (spots.xy[spots.tree.query_ball_point(centre, 1.5 * radii_m[circle])] - centre[:2]).T
        bearings = np.sort(np.arctan2(dy, dx))
        if np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < _WIDEST_OPENING:
            found.append(circle)
    # What is wider still is usually outdoors.
    return centres[found][radii_m[found] < max(_COURTYARD_M, 3 * spots.spacing_m)]


def _empty_circles(xyz: Floats) -> Floats:
    """The centres of the Delaunay triangles' circles that lie among one floor's points."""
    middle = xyz.mean(0)
    try:
        mesh = Delaunay(xyz[:, :2] - middle[:2])
    except QhullError:  # too few points, or all on a line
        return xyz[:0]
    a, b, c = (mesh.points @ [1, 1j])[mesh.simplices].T
    with np.errstate(all="ignore"):
        ratio = (c - a) / (b - a)
        centres = a + (b - a) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
    xy = np.column_stack([centres.real, centres.imag])
    xy = xy[((xy >= mesh.min_bound) & (xy <= mesh.max_bound)).all(1)] + middle[:2]
    return np.column_stack([xy, np.full(len(xy), xyz[0, 2])])
