"""Telling that a scan was not taken in the surveyed building."""

import numpy as np

from radiomap.models.data import Arrays, Bools, Fingerprints, Floats, Ints, Survey
from radiomap.models.estimates import passes

_FAINT_DBM = -85.0
_FEW_APS = 5
_STRONGEST = 8
_SCANS_AT_ONCE = 2048


def fit_gate(survey: Survey) -> Arrays:
    scans = survey.fingerprints
    together = np.zeros((scans.n_aps, scans.n_aps), bool)
    for part in passes(len(scans), _SCANS_AT_ONCE):
        some, aps = scans.take(part).compact()
        heard = some.dense(1)
        together[np.ix_(aps, aps)] |= heard.T @ heard > 0
    # Where the survey itself had little signal, little signal is normal.
    usual_dbm = float(np.percentile(scans.largest(scans.rss_dbm), 0.5))
    return {"together": np.packbits(together, axis=1), "usual_dbm": np.array([usual_dbm])}


def is_outside(gate: Arrays, scans: Fingerprints, unknown: Ints) -> Bools:
    """For scans that each have a known AP. `unknown` counts their readings of other APs."""
    strongest, usual_dbm = scans.largest(scans.rss_dbm), gate["usual_dbm"][0]
    # Heard through the outer wall: only a few faint APs, or ours are faint and far outnumbered.
    is_faint = strongest <= min(_FAINT_DBM, usual_dbm)
    is_thin = is_faint & ((scans.heard <= _FEW_APS) | (usual_dbm > _FAINT_DBM + 10))
    is_foreign = (unknown >= 4 * scans.heard) & (strongest < usual_dbm)
    outside: Bools = is_thin | is_foreign | (_share_heard_together(gate["together"], scans) < 0.3)
    return outside


def _share_heard_together(together: Ints, scans: Fingerprints) -> Floats:
    """Of the pairs among each scan's strongest APs, how many the survey ever heard at once."""
    order = np.lexsort((-scans.rss_dbm, scans.scan))
    rank = np.arange(_STRONGEST)
    ap = scans.ap[order[(scans.starts[:-1, None] + rank).clip(max=len(order) - 1)]]
    is_pair = (rank[:, None] < rank) & (rank < scans.heard[:, None, None])
    is_met = together[ap[:, :, None], ap[:, None] >> 3] >> (7 - ap[:, None] % 8) & 1
    # Two or three APs are too few to judge by.
    share: Floats = ((is_met * is_pair).sum((1, 2)) + 2) / (is_pair.sum((1, 2)) + 2)
    return share
