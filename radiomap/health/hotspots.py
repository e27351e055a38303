"""APs that do not stay in one place, found from their levels alone."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from radiomap.health.spots import Spots
from radiomap.health.wording import command
from radiomap.models.data import Bools, Floats, Ints
from radiomap.models.estimates import distances
from radiomap.records import Finding

_LOUD_DBM = -65.0
_LEAST_SPOTS = 6
_COMPARED_APS = 15
# Levels at one metre. Fixed APs in open halls reach the first; then it also takes a level that does not fade.
_STRONG_AP_DBM, _IMPOSSIBLE_AP_DBM = -31.0, -15.0
_LEAST_FADING = 0.45
_STOREY_M = 5.0


def moving_aps(spots: Spots, is_trusted: Bools) -> Iterator[tuple[int, Finding]]:
    """Each with its position in the snapshot. `is_trusted` marks the spots whose labels seem right."""
    levels, explained = spots.pooled.level_dbm.tocsc(), _explained_by_position(spots)
    least_explained = _least_explained(spots, explained)
    xyz = np.column_stack([spots.xy, spots.table["floor"].fill_null(0) * _STOREY_M])
    for ap, (name, ssid) in enumerate(spots.snapshot.aps.select("name", "ssid").iter_rows()):
        entries = slice(levels.indptr[ap], levels.indptr[ap + 1])
        is_kept = is_trusted[levels.indices[entries]]
        spot, level_dbm = levels.indices[entries][is_kept], levels.data[entries][is_kept]
        loud = int((level_dbm > _LOUD_DBM).sum())
        if loud < _LEAST_SPOTS:
            continue
        evidence = _too_far_apart(xyz[spot], level_dbm, spots.typical_m)
        if not evidence and explained[ap] < least_explained and loud > len(spot) / 2:
            evidence = (
                f"It is strong at {loud:,} of the {len(spot):,} points that hear it, wherever they lie."
            )
        if evidence:
            subject = f"AP {name}" + (f" ({ssid})" if ssid else "")
            yield ap, Finding("problem", "moving-ap", subject, evidence, command("aps exclude", name))


def _least_explained(spots: Spots, explained: Floats) -> float:
    """Below this an AP stands out from the site's strongest. In one small room none need follow position."""
    strongest = np.argsort(spots.pooled.strength.sum(0))[-_COMPARED_APS:]
    usual, chance = float(np.median(explained[strongest])), 1 / np.sqrt(len(spots))
    return float(min(0.2 + 1.5 * chance, usual - 0.1 - 2.5 * chance)) if usual > 0.6 else -1.0


def _explained_by_position(spots: Spots) -> Floats:
    """For each AP, the correlation of its strength at each spot with the mean of the spots around."""
    strength, around = spots.pooled.strength.astype(np.float64), spots.near[1]
    starts = np.arange(0, around.size + 1, around.shape[1])
    mean = sparse.csr_array((np.ones(around.size), around.ravel(), starts), (len(spots),) * 2) @ strength

    def covariance(first: sparse.csr_array, second: sparse.csr_array) -> Floats:
        return (first * second).mean(0) - first.mean(0) * second.mean(0)  # type: ignore[no-any-return]

    spread = np.sqrt((covariance(strength, strength) * covariance(mean, mean)).clip(min=1e-6))
    return covariance(strength, mean) / spread  # type: ignore[no-any-return]


def _too_far_apart(xyz: Floats, level_dbm: Floats, slack_m: float) -> str | None:
    """How strong would a fixed AP in free space have to be, to be this loud at points this far apart?"""
    loudest = _at_most(200, np.flatnonzero(level_dbm >= np.sort(level_dbm)[-_LEAST_SPOTS] - 6))
    apart_m, weakness = distances(xyz[loudest], xyz[loudest]), 10 ** (-level_dbm[loudest] / 20)
    needed_dbm = 20 * np.log10((apart_m - 2 * slack_m).clip(min=0.1) / (weakness[:, None] + weakness))
    usually_dbm = np.quantile(needed_dbm, 0.7)
    if usually_dbm < _STRONG_AP_DBM or (
        usually_dbm < _IMPOSSIBLE_AP_DBM
        and _fading(xyz, level_dbm, xyz[_at_most(30, loudest)]) > _LEAST_FADING
    ):
        return None
    first, second = np.unravel_index(needed_dbm.argmax(), apart_m.shape)
    return (
        f"It reads {level_dbm[loudest[first]]:.0f} and {level_dbm[loudest[second]]:.0f} dBm at points "
        f"{apart_m[first, second]:.0f} m apart, and does not fade away from any one place."
    )


def _fading(xyz: Floats, level_dbm: Floats, centres: Floats) -> float:
    """The best correlation of the level with nearness to any of some centres."""
    rows = _at_most(500, np.arange(len(xyz)))
    nearness = -np.log(np.linalg.norm(centres[:, None] - xyz[rows], axis=2) + 2)
    with np.errstate(all="ignore"):  # a constant level correlates with nothing
        return float(np.nan_to_num(np.corrcoef(level_dbm[rows], nearness)[0, 1:]).max())


def _at_most(count: int, rows: Ints) -> Ints:
    return rows[:: -(-len(rows) // count)]
