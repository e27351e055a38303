"""What each AP should sound like in each cell: a Gaussian process for its level, a kernel for its reach."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from radiomap.models.cells import Cells, nearest
from radiomap.models.data import NONE, Floats, Ints, Survey, numbered
from radiomap.models.estimates import distances

# Lengths are in typical errors.
_LEVEL_LENGTH = 3.0
_LEVEL_NOISE = 0.1
_LEVEL_KEPT_PER_FLOOR = 0.5
_REACH_LENGTH = 0.6
_REACH_KEPT_PER_FLOOR = 0.02
_ITERATIONS = 30


@dataclass(frozen=True)
class Field:
    """Each array is (cells, APs)."""

    level_dbm: Floats
    """The expected RSS, when the AP is heard."""
    chance: Floats
    """Of hearing it."""
    support: Floats
    """Roughly how many independent readings nearby back the level."""


def fit_field(survey: Survey, cells: Cells) -> Field:
    survey = survey.without_repeats()
    spots = _Spots.of(survey, cells)
    origin = cells.xy.mean(0)
    cell_xy, spot_xy = (cells.xy - origin).astype(np.float32), (spots.xy - origin).astype(np.float32)
    apart = distances(cell_xy, spot_xy) / np.float32(cells.error_m)
    # Rooms have no order, so one says nothing about the next.
    per_floor = 1 if survey.has_extent else 20
    storeys = np.abs(cells.floor[:, None] - spots.floor).clip(max=3).astype(np.float32) * per_floor
    between = np.abs(spots.floor[:, None] - spots.floor).clip(max=3).astype(np.float32) * per_floor

    near = _decay(0.5 * np.square(apart / _REACH_LENGTH)) + 0.02 * _decay(apart / (2 * _REACH_LENGTH))
    near *= _decay(-np.log(_REACH_KEPT_PER_FLOOR).astype(np.float32) * storeys)
    visits, weights = _independent(spots.scans), _independent(spots.readings)
    chance = near @ (spots.share_heard * visits[:, None]) / (near @ visits)[:, None]

    # Far from where it was heard, an AP sinks to the weakest level that phones report here.
    faint_dbm = np.float32(np.percentile(survey.fingerprints.rss_dbm, 2))
    covariance = _covariance(distances(spot_xy, spot_xy) / np.float32(cells.error_m), between)
    solved = _solve(covariance, weights / np.float32(_LEVEL_NOISE), spots.level_dbm - faint_dbm)
    return Field(faint_dbm + _covariance(apart, storeys) @ solved, chance.clip(0, 1), near @ weights)


@dataclass(frozen=True)
class _Spots:
    """The survey pooled by cell."""

    xy: Floats
    floor: Ints
    scans: Floats
    share_heard: Floats
    readings: Floats
    level_dbm: Floats

    @classmethod
    def of(cls, survey: Survey, cells: Cells) -> _Spots:
        fresh = survey.fingerprints.fresh()
        spot = numbered(cells.nearest(survey.xy, survey.floor))
        scans = np.bincount(spot)
        xy = np.column_stack([np.bincount(spot, axis) / scans for axis in survey.xy.T])
        floor = np.rint(np.bincount(spot, survey.floor) / scans).astype(int)

        def totals(rows: Ints, values: Floats | None = None) -> Floats:
            sums = np.bincount(rows * fresh.n_aps + fresh.ap, values, len(scans) * fresh.n_aps)
            return sums.reshape(len(scans), -1).astype(np.float32)

        logged_at = heard_at = spot[fresh.scan]
        if fresh.age_s.any() and (survey.walk != NONE).any():
            then = _position_then(survey, fresh.scan, fresh.age_s)
            heard_at = nearest(xy, floor, then, survey.floor[fresh.scan])
        readings, n_scans = totals(heard_at), scans.astype(np.float32)
        level_dbm = totals(heard_at, fresh.rss_dbm) / readings.clip(min=1)
        return cls(xy, floor, n_scans, totals(logged_at) / n_scans[:, None], readings, level_dbm)


def _position_then(survey: Survey, scan: Ints, age_s: Floats) -> Floats:
    """Where the phone was when it heard each reading."""
    is_walking = (survey.walk != NONE) & np.isfinite(survey.time_s)
    if not is_walking.any():
        return survey.xy[scan]
    # One clock for all walks, with each so far from the next that none is interpolated into another.
    clock_s = np.where(is_walking, survey.time_s - survey.time_s[is_walking].min() + survey.walk * 1e9, -1e9)
    order = np.argsort(clock_s)
    then = [np.interp(clock_s[scan] - age_s, clock_s[order], axis[order]) for axis in survey.xy.T]
    return np.where(is_walking[scan, None], np.column_stack(then), survey.xy[scan])


def _independent(count: Floats) -> Floats:
    """Scans at one spot share their fading, so any number of them is worth at most two."""
    worth: Floats = count / (1 + 0.5 * (count - 1).clip(min=0))
    return worth


def _decay(exponent: Floats) -> Floats:
    return np.exp(-np.minimum(exponent, 25))


def _covariance(apart: Floats, storeys: Floats) -> Floats:
    return _decay(apart / _LEVEL_LENGTH - np.log(_LEVEL_KEPT_PER_FLOOR).astype(np.float32) * storeys)


def _solve(covariance: Floats, precision: Floats, values: Floats) -> Floats:
    """(K + diag(1 / precision))^-1 values, for every AP at once by conjugate gradients.

    Each AP was heard at other spots, so they share no factorisation; they do share each product with K.
    """
    root = np.sqrt(precision)
    residual = root * values
    solution, direction, size = np.zeros_like(residual), residual.copy(), np.square(residual).sum(0)
    for _ in range(_ITERATIONS):
        image = direction + root * (covariance @ (root * direction))
        step = size / ((direction * image).sum(0) + 1e-12)
        solution += step * direction
        residual -= step * image
        size, last_size = np.square(residual).sum(0), size
        direction = residual + size / (last_size + 1e-12) * direction
    solved: Floats = root * solution
    return solved
