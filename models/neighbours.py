"""KNN and WKNN as the paper compares them: the 7 nearest scans by Euclidean distance."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from radiomap.models.data import UNHEARD_DBM, Arrays, Fingerprints, Floats, Survey
from radiomap.models.estimates import Estimates

K = 7
_MAX_CELLS = 200_000_000


class Neighbours:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    def fit(cls, survey: Survey, *, weighted: bool) -> Neighbours:
        # The scans become a dense matrix, so a campus is thinned to fit in memory.
        survey = survey.thinned(_MAX_CELLS // survey.fingerprints.n_aps)
        scans = survey.fingerprints
        settings = np.array([scans.n_aps, survey.n_floors, weighted])
        readings = {"starts": scans.starts, "ap": scans.ap.astype(np.int32), "rss_dbm": scans.rss_dbm}
        return cls(readings | {"xy": survey.xy, "floor": survey.floor, "settings": settings})

    def locate(self, scans: Fingerprints) -> Estimates:
        _, n_floors, weighted = self.arrays["settings"]
        known, known_squares = self._known
        levels = _levels(scans)
        squares = known_squares - 2 * levels @ known.T + np.square(levels).sum(1, keepdims=True)
        nearest = np.argpartition(squares, min(K, len(known)) - 1)[:, :K]
        weights = np.ones(nearest.shape)
        if weighted:
            weights /= np.sqrt(np.take_along_axis(squares, nearest, 1).clip(min=0)) + 1e-3
        weights /= weights.sum(1, keepdims=True)
        positions = self.arrays["xy"][nearest]
        xy = np.einsum("sk,ski->si", weights, positions)
        floors = np.einsum("sk,skf->sf", weights, np.eye(n_floors)[self.arrays["floor"][nearest]])
        return Estimates.round(xy, floors, np.linalg.norm(positions - xy[:, None], axis=2).mean(1))

    @cached_property
    def _known(self) -> tuple[Floats, Floats]:
        starts, ap, rss_dbm, (n_aps, *_) = (
            self.arrays[name] for name in ("starts", "ap", "rss_dbm", "settings")
        )
        levels = _levels(Fingerprints(starts, ap, rss_dbm, np.zeros_like(rss_dbm), n_aps))
        return levels, np.einsum("sa,sa->s", levels, levels)


def _levels(scans: Fingerprints) -> Floats:
    return scans.dense(scans.rss_dbm - UNHEARD_DBM)
