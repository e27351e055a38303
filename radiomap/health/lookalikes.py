"""Places that cannot be told apart."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from radiomap.health.spots import NEIGHBOURS, Pooled, Spots, group_numbers, unlikeness
from radiomap.health.wording import command, position
from radiomap.models.data import Bools
from radiomap.records import Finding
from radiomap.snapshot import Snapshot

_STRETCHES = 5
_MOST_PLACES = 1000
_SCANS_TRIED_PER_PLACE = 40
_CONFUSED_SHARE = 0.25
_FAR_ERRORS, _LEAST_FAR_M = 4.0, 10.0


def confused_places(snapshot: Snapshot) -> Iterator[Finding]:
    """Match scans to stretches of the places' surveys, never their own. For places without coordinates."""
    table, is_room = snapshot.table, pl.col("place").is_not_null() & pl.col("x").is_null()
    rank, size = pl.int_range(pl.len()).over("place"), pl.len().over("place")
    stretch = group_numbers(table, is_room, "place", (rank * _STRETCHES // size).alias("stretch"))
    is_tried = is_room & (rank % (size // _SCANS_TRIED_PER_PLACE + 1) == 0) & (size >= 2 * _STRETCHES)
    tried = group_numbers(table, is_tried, pl.int_range(pl.len()).alias("row"))
    if not _STRETCHES <= stretch.max() < _MOST_PLACES * _STRETCHES or tried.max() < 0:
        return
    known, scans = Pooled.of(snapshot, stretch).strength, Pooled.of(snapshot, tried).strength
    own, best = stretch[tried >= 0], []
    for rows in np.array_split(np.arange(len(own)), len(own) // 2000 + 1):
        unlike = unlikeness(scans[rows], known)
        unlike[np.arange(len(rows)), own[rows]] = np.inf
        best.append(unlike.argmin(1))
    places = table["place"].gather(np.unique(stretch, return_index=True)[1][-known.shape[0] :])
    answers = pl.DataFrame({"true": places.gather(own), "found": places.gather(np.concatenate(best))})
    shares = (
        answers.group_by("true", "found").len().with_columns(share=pl.col("len") / pl.sum("len").over("true"))
    )
    wrong = shares.filter(pl.col("true") != pl.col("found"), pl.col("share") >= _CONFUSED_SHARE)
    wrong = wrong.sort("share", "true", "found", descending=[True, False, False])
    for true, found, _, share in wrong.filter(
        pl.concat_list("true", "found").list.sort().is_first_distinct()
    ).rows():
        evidence = (
            f"{share:.0%} of the scans of {true} sound more like {found}. Add an AP in one, or join them."
        )
        yield Finding(
            "warning", "look-alike", f"{true} and {found}", evidence, command("points rename", true, found)
        )


def twin_areas(spots: Spots, is_trusted: Bools) -> Iterator[Finding]:
    """Areas where most points have a good share of their matches in one distant area."""
    others = spots.alike.spots
    # The median, since twins themselves raise the mean.
    far_m = max(_FAR_ERRORS * max(float(np.median(spots.error_m)), spots.spacing_m), _LEAST_FAR_M)
    is_far = (np.linalg.norm(spots.xy[others] - spots.xy[:, None], axis=2) > far_m) & is_trusted[others]
    torn = np.flatnonzero(is_far.sum(1) >= 3)
    twin = others[torn, is_far[torn].argmax(1)]
    # A pair of areas is a cluster among the pairs of positions.
    pairs = np.hstack([spots.xyz[torn], spots.xy[twin]])
    members = np.asarray(KDTree(pairs).query_ball_point(pairs, far_m / 2, return_length=True))
    around = spots.tree.query_ball_point(spots.xyz[torn], far_m / 4, return_length=True)
    members = np.where(members >= around / 2, members, 0)
    while members.max(initial=0) >= NEIGHBOURS:
        best = members.argmax()
        here, there = (spots.table.select("x", "y", "floor").row(int(each[best])) for each in (torn, twin))
        yield Finding(
            "warning",
            "look-alike",
            f"around {position(*here)}",
            f"{members[best]:,} points sound much like those around {position(*there)}, "
            f"{np.linalg.norm(pairs[best, :2] - pairs[best, 3:]):.0f} m away.",
            "Add an AP near one of the two.",
            *here,
        )
        for spot in (torn[best], twin[best]):
            members[np.linalg.norm(spots.xyz[torn] - spots.xyz[spot], axis=1) < far_m] = 0
