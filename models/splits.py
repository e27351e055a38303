"""Holding scans out without leaks.

Scans at one point, or along one walk, are near copies of each other. A random split would put copies on
both sides, and report an accuracy that no new scan gets.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from radiomap.models.cells import apart
from radiomap.models.data import NONE, Bools, Ints, Survey, numbered

N_FOLDS = 5
_POINTS_WANTED = 200
_SCANS_PER_RUN = 24
_DEEP = 2.5  # times the spacing of the points


def groups(survey: Survey) -> Ints:
    """Number each run of reference points and each walk. Passes over the same points count as one walk."""
    point = numbered(survey.floor, survey.xy.round(2))
    if not survey.has_extent:
        return _stretches(survey.floor)
    is_walking = survey.walk != NONE
    group = _runs(point)
    if is_walking.any():
        walk = numbered(survey.walk[is_walking])
        route = np.zeros((walk.max() + 1, 2))
        route[walk, 0] = point[is_walking]
        route[walk[::-1], 1] = point[is_walking][::-1]
        route_of = numbered(route)[walk]
        if is_walking.all() and route_of.max() + 1 < N_FOLDS:
            return numbered(route_of, _stretches(walk))
        group[is_walking] = point.max() + 1 + route_of
    return numbered(group)


def folds(group: Ints, rng: np.random.Generator, strata: Ints | None = None) -> list[Bools]:
    """Masks that each hold out about a fifth of the groups, and of each stratum."""
    stratum = np.zeros(group.max() + 1, int)
    stratum[group] = 0 if strata is None else strata
    fold = np.empty_like(stratum)
    fold[np.lexsort((rng.random(len(fold)), stratum))] = np.arange(len(fold)) % N_FOLDS
    masks = (fold[group] == number for number in range(N_FOLDS))
    return [mask for mask in masks if mask.any() and not mask.all()]


def validation_folds(survey: Survey, rng: np.random.Generator) -> list[Bools]:
    """As many folds as it takes to judge on a few hundred points."""
    n_points = numbered(survey.floor, survey.xy.round(2)).max() + 1
    wanted = min(math.ceil(_POINTS_WANTED * N_FOLDS / n_points), N_FOLDS - 1)
    return folds(groups(survey), rng, survey.floor * 2 + (survey.walk != NONE))[:wanted]


def is_stranded(survey: Survey, fold: Bools) -> Bools:
    """The reference points that holding out their neighbours too has left deep in a hole.

    The final model will have no hole there, so their errors would tell nothing about it.
    """
    spots = apart(survey.xy, survey.floor)
    points, held = np.unique(spots, axis=0), np.flatnonzero(fold & (survey.walk == NONE))
    gaps_m = np.asarray(KDTree(points).query(spots[held], k=[2])[0])[:, 0]
    stranded = np.zeros_like(fold)
    if survey.has_extent and len(held):
        to_known_m = KDTree(np.unique(spots[~fold], axis=0)).query(spots[held])[0]
        stranded[held] = to_known_m > _DEEP * np.maximum(gaps_m, np.percentile(gaps_m, 75))
    return stranded if (fold & ~stranded).any() else np.zeros_like(fold)


def _runs(point: Ints) -> Ints:
    """Join points that were surveyed one after another, with few scans each, into runs.

    Such points share the phone's cache, the crowd and the surveyor's stance, as a walk's scans do.
    """
    _, first, scans = np.unique(point, return_index=True, return_counts=True)
    order = np.argsort(first)
    run = np.empty_like(order)
    run[order] = (scans[order].cumsum() - scans[order]) // max(
        1, min(_SCANS_PER_RUN, len(point) // (6 * N_FOLDS))
    )
    return numbered(run)[point]


def _stretches(owner: Ints) -> Ints:
    """Cut the scans of each owner, a room or a lone walk, into consecutive parts."""
    order = np.argsort(owner, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    return numbered(owner, rank * N_FOLDS // np.bincount(owner)[owner])
