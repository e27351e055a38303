"""The posterior's look-up tables, made from a survey and its radio map."""

from typing import Any

import numpy as np

from radiomap.models import evidence
from radiomap.models.cells import Cells
from radiomap.models.data import Arrays, Floats, Survey
from radiomap.models.radio_map import Field

_MOST_KNOWN_SCANS = 5000
_SURPRISE = 0.01  # the chance of hearing an AP where the survey never did
_HEARD_AT_BEST = 0.9
_TWIN_LIKENESS = 0.9


def likelihood_tables(survey: Survey, field: Field) -> Arrays:
    ap_weight = _ap_weights(survey)
    unheard = _bytes(-np.log1p(-_HEARD_AT_BEST * field.chance) / evidence.LOG_STEP)
    return {
        "ap_weight": ap_weight,
        "level": _bytes((field.level_dbm - evidence.LEVEL_FLOOR_DBM) / evidence.LEVEL_STEP_DB),
        "precision": _bytes(255 / (1 + 0.5 / (field.support + 0.3))),
        "heard": _bytes(-np.log(_SURPRISE + (1 - _SURPRISE) * field.chance) / evidence.LOG_STEP),
        "unheard": unheard,
        "none_heard": -evidence.LOG_STEP * (ap_weight @ unheard),
    }


def neighbour_tables(survey: Survey, cells: Cells) -> Arrays:
    survey = survey.without_repeats().thinned(_MOST_KNOWN_SCANS)
    scans, cell = survey.fingerprints.fresh(), cells.nearest(survey.xy, survey.floor)
    known = _bytes(scans.dense(evidence.powered(scans.rss_dbm)))
    return {
        "known": known,
        "totals": known.sum(0).astype(np.float32),
        "cell": cell,
        "error_m": np.array([cells.error_m], np.float32),
    }


def _ap_weights(survey: Survey) -> Floats:
    """Less for each of the BSSIDs of one radio, which are found by rising and falling together."""
    scans = survey.thinned(_MOST_KNOWN_SCANS).fingerprints
    levels = scans.dense(scans.rss_dbm + 100)
    levels -= levels.mean(0)
    levels /= np.linalg.norm(levels, axis=0) + 1e-6
    twins = (levels.T @ levels > _TWIN_LIKENESS).sum(1).clip(min=1)
    return (twins**-0.5).astype(np.float32)  # type: ignore[no-any-return]


def _bytes(table: Floats) -> Any:
    """From (cells, APs) to (APs, cells)."""
    return np.ascontiguousarray(np.rint(table).clip(0, 255).astype(np.uint8).T)
