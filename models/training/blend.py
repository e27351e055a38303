"""How much to believe each kind of evidence, learnt from held-out scans."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from radiomap.models.data import Fingerprints, Floats
from radiomap.models.estimates import softmax

USUAL_WEIGHTS = np.array([0.5, 0.18, 0.09, 0.18, 0.33, 0.15], np.float32)
"""Where the fit starts, and what it is drawn to when there are few points: in the order of `EVIDENCE`."""
_PRIOR_POINTS = 2.0
_LEAST_POINTS = 10
SHARPENING = 1.35
"""A few wild scans keep the cross entropy's weights low; positions are better with them raised."""
_DRIFT_DB = 3.0
_MOST_LOST = 0.6


def on_another_day(scans: Fingerprints, rng: np.random.Generator) -> Fingerprints:
    """Scans with drifted levels, another phone's offset and APs missing.

    A survey is of one day, and weights fitted to it alone trust details that will not last.
    """
    drift_db = rng.normal(0, _DRIFT_DB, len(scans.ap)) + rng.normal(0, _DRIFT_DB, len(scans))[scans.scan]
    is_kept = rng.random(len(scans.ap)) > rng.uniform(0, _MOST_LOST, len(scans))[scans.scan]
    is_kept |= (scans.total(is_kept) == 0)[scans.scan]
    return replace(scans, rss_dbm=(scans.rss_dbm + drift_db).astype(np.float32)).keep(is_kept)


def fit_weights(evidence: Floats, labels: Floats, n_points: int) -> Floats:
    """Minimise the cross entropy between (scans, cells) `labels` and the blend of (kinds, scans, cells)."""
    if n_points < _LEAST_POINTS:
        return USUAL_WEIGHTS
    flat, n_scans = evidence.reshape(len(evidence), -1), len(labels)
    wanted = flat @ labels.ravel() / n_scans
    pull = _PRIOR_POINTS / n_points

    def loss(log_ratios: Floats) -> tuple[float, Floats]:
        weights = (USUAL_WEIGHTS * np.exp(log_ratios)).astype(np.float32)
        scores = (weights @ flat).reshape(labels.shape)
        chances = softmax(scores)
        entropy = np.mean(scores.max(1) - np.log(chances.max(1))) - weights @ wanted
        gradient = (flat @ chances.ravel() / n_scans - wanted) * weights
        return float(entropy + pull * log_ratios @ log_ratios / 2), gradient + pull * log_ratios

    start = np.zeros(len(evidence))
    best = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=[(-4, 3)] * len(start), options={"maxfun": 25}
    )
    return (USUAL_WEIGHTS * np.exp(best.x)).astype(np.float32)
