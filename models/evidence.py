"""Ways to score every cell for a scan. Each gives (scans, cells) logarithms, and each wins somewhere.

Tables are (APs, cells) bytes, so that a scan touches only the rows of the APs that it heard.
"""

from typing import Any

import numpy as np

from radiomap.models.data import FRESH_S, Arrays, Fingerprints, Floats, Ints
from radiomap.models.estimates import Estimates, squared_distances
from radiomap.models.network import relu

LEVEL_STEP_DB = 0.5
LEVEL_FLOOR_DBM = -120.0
LOG_STEP = 0.02

_CENTRE_DBM = -75.0  # levels are squared about this, to spare float32 a cancellation
_AGE_S = 1.2 * FRESH_S
_OFFSET_PRIOR = 2.5
_SCATTER_DB2 = 100.0
_NEIGHBOURS = 24
_NEIGHBOUR_SHARPNESS = 12
_NEIGHBOUR_LENGTH = 0.5


def likelihood(tables: Arrays, scans: Fingerprints) -> list[Floats]:
    """How well the levels fit, how likely the heard APs were to be heard, and the others not to be.

    With weights w and residuals r, q = sum w r^2 - (sum w r)^2 / (sum w + k) is what is left once the
    phone's own offset is integrated out, and -(n + 4)/2 log(1 + q/s) is Student's t of it.
    """
    scans, aps = scans.compact()
    recent = np.exp(-(scans.age_s + scans.largest(-scans.age_s)[scans.scan]) / _AGE_S)
    # BSSIDs of one radio say the same thing, and weak readings say less.
    heard = scans.dense(recent * tables["ap_weight"][aps][scans.ap])
    level = scans.dense(scans.rss_dbm - _CENTRE_DBM)
    weight = heard * (1 + level / 50).clip(min=0.5)
    precision = _table(tables["precision"], aps, 1 / 255)
    expected = _table(tables["level"], aps, LEVEL_STEP_DB) + np.float32(LEVEL_FLOOR_DBM - _CENTRE_DBM)
    pulled, moments = precision * expected, np.array([weight, weight * level, weight * level**2])
    total, first, second = moments @ precision
    mean_pull, cross = moments[:2] @ pulled
    misfit = (
        second - 2 * cross + weight @ (pulled * expected) - (first - mean_pull) ** 2 / (total + _OFFSET_PRIOR)
    )
    count = weight.sum(1, keepdims=True)
    fit = -(count + 4) / 2 * np.log(1 + np.maximum(misfit, 0) / _SCATTER_DB2)
    present = heard @ _table(tables["heard"], aps, -LOG_STEP)
    absent = tables["none_heard"] + (scans.dense(1) * tables["ap_weight"][aps]) @ _table(
        tables["unheard"], aps, LOG_STEP
    )
    # Readings are far from independent: their evidence grows as the root of their number.
    temper = 2 / np.sqrt(count).clip(min=2)
    return [fit * temper, present * temper, absent * temper]


def powered(rss_dbm: Floats) -> Any:
    """Levels as bytes on a scale that favours strong APs."""
    return np.rint(np.square((rss_dbm + 105).clip(0, 85) / 85) * 254 + 1).astype(np.uint8)


class Closeness:
    """A heavy-tailed kernel between cells. Rows are made when first needed, so that a model loads at once."""

    def __init__(self, cell_xy: Floats, cell_floor: Ints, error_m: Floats) -> None:
        self._xy, self._floor = cell_xy / (6**0.5 * _NEIGHBOUR_LENGTH * error_m), cell_floor
        self._rows = np.empty((len(cell_xy), len(cell_xy)), np.float32)
        self._is_made = np.zeros(len(cell_xy), bool)

    def __len__(self) -> int:
        return len(self._xy)

    def rows(self, cells: Ints) -> Floats:
        if len(new := cells[~self._is_made[cells]]):
            near = 1 / (1 + squared_distances(self._xy[new], self._xy))
            on_floor = np.where(self._floor[new, None] == self._floor, np.float32(1), np.float32(0.01))
            self._rows[new] = near * near * near * on_floor
            self._is_made[new] = True
        return self._rows[cells]


def neighbours(tables: Arrays, scans: Fingerprints, closeness: Closeness) -> Floats:
    """How near each cell is to the survey's most similar scans, by the Sorensen distance."""
    scans = scans.fresh()
    levels, known = powered(scans.rss_dbm), tables["known"]
    shared = np.empty((len(scans), known.shape[1]), np.float32)
    for row, (start, end) in enumerate(zip(scans.starts, scans.starts[1:], strict=False)):
        shared[row] = np.minimum(known[scans.ap[start:end]], levels[start:end, None]).sum(0, np.uint32)
    distance = 1.02 - 2 * shared / (tables["totals"] + scans.total(levels)[:, None])
    best = np.argpartition(distance, min(_NEIGHBOURS, known.shape[1]) - 1)[:, :_NEIGHBOURS]
    rows = np.arange(len(scans))[:, None]
    distance, votes = distance[rows, best], np.zeros((len(scans), len(closeness)), np.float32)
    similarity = (distance.min(1, keepdims=True) / distance) ** _NEIGHBOUR_SHARPNESS
    np.add.at(votes, (rows, tables["cell"][best]), similarity)
    cells = np.flatnonzero(votes.any(0))
    return np.log(votes[:, cells] @ closeness.rows(cells) + 1e-3)


def network_inputs(rss_dbm: Any, heard: Any) -> tuple[Any, Any]:
    """The cell network's two channels: strength, and having been heard at all."""
    return ((rss_dbm + 100).clip(min=0) / 36) ** 2 * heard, 0.3 * heard


def network_scores(weights: Arrays, features: Any, activation: Any) -> Any:
    """From whitened inputs to a score per cell, for NumPy arrays or torch tensors."""
    hidden = activation(features @ weights["w0"] + weights["b0"])
    hidden = hidden + activation(hidden @ weights["w1"] + weights["b1"])
    return hidden @ weights["w2"] + weights["b2"]


def network(weights: Arrays, scans: Fingerprints) -> Floats:
    scans, aps = scans.fresh().compact()
    strength, heard = network_inputs(scans.dense(scans.rss_dbm), scans.dense(1))
    features = strength @ weights["whiten"][0, aps] + heard @ weights["whiten"][1, aps] - weights["centre"]
    scores: Floats = network_scores(weights, features, relu)
    scores -= scores.max(1, keepdims=True)
    return np.maximum(scores, -15)


def around(estimates: Estimates, cell_xy: Floats, cell_floor: Any, error_m: Any) -> Floats:
    """How near each cell is to another method's estimate, given that method's own doubts."""
    width_m = 2 * np.maximum(estimates.spread_m, error_m / 2)[:, None].astype(np.float32)
    near = -3 * np.log(1 + squared_distances(estimates.xy.astype(np.float32), cell_xy) / width_m**2)
    scores: Floats = near + (0.5 * np.log(estimates.floor_chances + 0.01)).take(cell_floor, 1)
    return scores


def _table(table: Any, aps: Any, step: float) -> Floats:
    return np.multiply(table[aps], step, dtype=np.float32)  # type: ignore[no-any-return]
