"""Whether a model still fits the building, judged from scans that need no labels."""

from dataclasses import dataclass

import numpy as np

from radiomap.errors import RadioMapError
from radiomap.health.spots import Pooled, closest, group_numbers, with_values
from radiomap.model import Model
from radiomap.models.data import Fingerprints
from radiomap.records import Finding
from radiomap.scans import IS_LABELLED, POSITION, Scans
from radiomap.snapshot import Snapshot

_MOST_SCANS = 1000
_FEW_SCANS = 10
_RELIABLE_SHARE = 0.75
_LEAST_EXPECTED = 5
_STALE_SHARE = 0.2
_SHIFT_DB = 8.0


@dataclass(frozen=True)
class Fit:
    """How recent scans agree with the survey that a model learnt from."""

    model: str
    scans: int
    stale: bool
    gone_share: float
    """Of the signal that the survey expects where the scans were taken, that from APs now all but silent."""
    shifted_share: float
    """That from APs whose level has moved, beyond what the phone's own offset explains."""
    unknown_share: float
    """Of the scans' readings. New APs alone do no harm: the model ignores them."""
    unplaced_share: float
    """Of the scans."""
    gone_aps: list[str]
    shifted_aps: list[str]

    def evidence(self) -> str:
        return (
            f"In {self.scans:,} scans, {self.gone_share:.0%} of the expected signal is gone and "
            f"{self.shifted_share:.0%} has shifted; {self.unknown_share:.0%} of readings are of unknown APs, "
            f"and {self.unplaced_share:.0%} of scans cannot be placed."
        )

    def findings(self) -> list[Finding]:
        fix = "Survey again, then: radiomap snapshot create --latest, and train on that snapshot."
        return [Finding("problem", "stale-model", f"model {self.model}", self.evidence(), fix)] * self.stale


def judge(model: Model, survey: Snapshot, recent: Scans) -> Fit:
    queries = model.queries(recent)
    heard = np.flatnonzero(queries.fingerprints.heard + queries.unknown)
    if len(heard) < _FEW_SCANS:
        raise RadioMapError(
            f"Judging a model takes {_FEW_SCANS} scans or more, and the log has {len(heard)}."
        )
    placed = model.placeable(queries)
    gone = shifted = np.zeros(len(model.legend.aps), bool)
    weight = np.zeros(len(model.legend.aps))
    if len(placed):
        tried = queries.fingerprints.take(placed[:: -(-len(placed) // _MOST_SCANS)]).fresh()
        weight, gone, shifted = _against_survey(model, survey, tried)
    gone_share, shifted_share = (float(weight[each].sum() / max(weight.sum(), 1)) for each in (gone, shifted))
    unknown, unplaced = queries.unknown.sum() / len(recent.readings), 1 - len(placed) / len(heard)
    names = np.array(model.legend.aps)
    return Fit(
        model=model.name,
        scans=len(heard),
        stale=gone_share + shifted_share >= _STALE_SHARE or unplaced > 0.5,
        gone_share=round(gone_share, 3),
        shifted_share=round(shifted_share, 3),
        unknown_share=round(float(unknown), 3),
        unplaced_share=round(unplaced, 3),
        gone_aps=names[gone].tolist(),
        shifted_aps=names[shifted].tolist(),
    )


def _against_survey(model: Model, survey: Snapshot, scans: Fingerprints) -> tuple[np.ndarray, ...]:
    """Match each scan to a surveyed spot. For each AP: its weight, whether it is gone, whether it shifted."""
    pooled = Pooled.of(survey, group_numbers(survey.table, IS_LABELLED, *POSITION))
    columns = np.flatnonzero(survey.aps["name"].is_in(model.legend.aps))
    known = Pooled(pooled.scans, pooled.share_heard[:, columns], pooled.level_dbm[:, columns])
    own = Pooled.of_fingerprints(scans)
    # Lost APs count for little here, or they would push scans away from where they were taken.
    is_alive = np.bincount(scans.ap, minlength=scans.n_aps) > 0
    strength = known.strength * (0.25 + 0.75 * is_alive).astype(np.float32)
    best = closest(own.strength, strength.tocsr())
    share, expected_dbm = known.share_heard[best], known.level_dbm[best]
    reliable = with_values(share, share.data >= _RELIABLE_SHARE)
    both = reliable * own.share_heard
    expected, found = reliable.sum(0), both.sum(0)
    residual_db = both * (own.level_dbm - expected_dbm)
    residual_db -= both * (residual_db.sum(1) / both.sum(1).clip(min=1))[:, None]
    shift_db = residual_db.sum(0) / found.clip(min=1)
    scatter_db = np.sqrt((residual_db.power(2).sum(0) / found.clip(min=1) - shift_db**2).clip(min=0))
    # A poor match shifts levels too, but only near one spot, and not by the same amount each time.
    spots = (both[np.unique(best, return_index=True)[1]] > 0).sum(0)
    is_gone = (expected >= _LEAST_EXPECTED) & (found < expected / 10)
    is_shifted = (spots >= _LEAST_EXPECTED) & ~is_gone & (abs(shift_db) >= _SHIFT_DB + scatter_db / 2)
    return (reliable * known.strength[best]).sum(0), is_gone, is_shifted
