"""The surveyed area as square cells, on every floor."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from radiomap.models.data import Floats, Ints, Survey
from radiomap.models.estimates import distances

_FLOORS_APART_M = 1e7
_CELLS_PER_ERROR = 4


@dataclass(frozen=True)
class Cells:
    xy: Floats
    floor: Ints
    size_m: float
    error_m: float
    """The site's typical error. Every length in the radio map is a multiple of it, so none needs tuning."""

    @classmethod
    def covering(cls, survey: Survey, error_m: float, most: int) -> Cells:
        """The cells near enough to a surveyed point that someone could stand there."""
        if not survey.has_extent:
            floors = np.unique(survey.floor)
            return cls(np.tile(survey.xy[0], (len(floors), 1)), floors, 1.0, 1.0)
        points = np.unique(apart(survey.xy, survey.floor), axis=0)
        tree = KDTree(points)
        gaps_m = np.asarray(tree.query(points, k=[2, 3, 4, 5])[0]).ravel()
        gaps_m = gaps_m[gaps_m < _FLOORS_APART_M]
        spacing_m = float(np.percentile(gaps_m, 75)) if len(gaps_m) else error_m
        # Among a handful of points, a held-out one is missed by their spacing, whatever the radio does.
        error_m = min(error_m, max(np.hypot(*np.ptp(survey.xy, axis=0)) * len(points) / 60, 0.1))
        size_m = error_m / _CELLS_PER_ERROR
        while True:
            reach_m = max(0.6 * min(spacing_m, 2 * error_m), 0.75 * size_m, 0.3 * error_m)
            centres = _around(points, size_m, reach_m)
            centres = centres[tree.query(centres)[0] <= reach_m]
            if len(centres) <= max(most, 4 * survey.n_floors):
                return cls(
                    centres[:, :2], np.rint(centres[:, 2] / _FLOORS_APART_M).astype(int), size_m, error_m
                )
            size_m *= max(1.05, (len(centres) / most) ** 0.4)

    def __len__(self) -> int:
        return len(self.xy)

    def nearest(self, xy: Floats, floor: Ints) -> Ints:
        return nearest(self.xy, self.floor, xy, floor)

    def soft_labels(self, xy: Floats, floor: Ints, width_m: float) -> Floats:
        """(points, cells): a Gaussian about each point, on its floor."""
        squares = np.square(distances(xy.astype(np.float32), self.xy.astype(np.float32)) / width_m)
        squares[floor[:, None] != self.floor] = 1e6
        squares -= squares.min(1, keepdims=True)
        labels: Floats = np.exp(-0.5 * squares.clip(max=60)) * (squares < 60)
        labels /= labels.sum(1, keepdims=True)
        return labels


def nearest(known_xy: Floats, known_floor: Ints, xy: Floats, floor: Ints) -> Ints:
    return np.asarray(KDTree(apart(known_xy, known_floor)).query(apart(xy, floor))[1])


def apart(xy: Floats, floor: Ints) -> Floats:
    """Points in three dimensions, with floors too far apart to be neighbours."""
    return np.column_stack([xy, floor * _FLOORS_APART_M])


def _around(points: Floats, size_m: float, reach_m: float) -> Floats:
    steps = int(np.ceil(reach_m / size_m))
    offsets = np.mgrid[-steps : steps + 1, -steps : steps + 1, 0:1].reshape(3, -1).T
    unit = np.array([size_m, size_m, _FLOORS_APART_M])
    occupied = np.unique(np.rint(points / unit), axis=0)
    centres: Floats = np.unique((occupied[:, None] + offsets).reshape(-1, 3), axis=0) * unit
    return centres
