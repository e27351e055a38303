"""APs that do not stay in one place, found from their levels alone."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from radiomap.health.spots import Spots
from radiomap.health.wording import command
from radiomap.models.data import Bools, Floats
from radiomap.models.estimates import distances
from radiomap.records import Finding

_AT_ONE_METRE_DBM = -28.0  # a strong AP in free space
_LOUD_DBM = -65.0
_LEAST_SPOTS = 6
_MOST_SPOTS = 200
_LEAST_EXPLAINED = 0.1


def moving_aps(spots: Spots, is_trusted: Bools) -> Iterator[Finding]:
    """`is_trusted` marks the spots whose labels seem right."""
    levels, explained = spots.pooled.level_dbm.tocsc(), _explained_by_position(spots)
    for ap, (name, ssid) in enumerate(spots.snapshot.aps.select("name", "ssid").iter_rows()):
        entries = slice(levels.indptr[ap], levels.indptr[ap + 1])
        spot, level_dbm = levels.indices[entries], levels.data[entries]
        is_loud = (level_dbm > _LOUD_DBM) & is_trusted[spot]
        if is_loud.sum() < _LEAST_SPOTS:
            continue
        evidence = _too_far_apart(spots.xy[spot[is_loud]], level_dbm[is_loud], spots.typical_m)
        if not evidence and explained[ap] < _LEAST_EXPLAINED:
            evidence = f"It is strong at {is_loud.sum():,} points, yet its level does not follow position."
        if evidence:
            subject = f"AP {name}" + (f" ({ssid})" if ssid else "")
            yield Finding("problem", "moving-ap", subject, evidence, command("aps exclude", name))


def _explained_by_position(spots: Spots) -> Floats:
    """For each AP, the correlation of its strength at each spot with the mean of the spots around."""
    strength, around = spots.pooled.strength.astype(np.float64), spots.near[1]
    starts = np.arange(0, around.size + 1, around.shape[1])
    mean = sparse.csr_array((np.ones(around.size), around.ravel(), starts), (len(spots),) * 2) @ strength

    def covariance(first: sparse.csr_array, second: sparse.csr_array) -> Floats:
        return (first * second).mean(0) - first.mean(0) * second.mean(0)  # type: ignore[no-any-return]

    spread = np.sqrt((covariance(strength, strength) * covariance(mean, mean)).clip(min=1e-6))
    return covariance(strength, mean) / spread  # type: ignore[no-any-return]


def _too_far_apart(xy: Floats, level_dbm: Floats, slack_m: float) -> str | None:
    """A level bounds the distance to a fixed AP, so all the circles that its levels give must overlap."""
    loudest = np.flatnonzero(level_dbm >= np.sort(level_dbm)[-_LEAST_SPOTS] - 6)
    loudest = loudest[:: -(-len(loudest) // _MOST_SPOTS)]
    xy, level_dbm = xy[loudest], level_dbm[loudest]
    reach_m, apart_m = 10 ** ((_AT_ONE_METRE_DBM - level_dbm) / 20) + slack_m, distances(xy, xy)
    is_impossible = apart_m > reach_m[:, None] + reach_m
    if is_impossible.mean() < 0.15 or np.median(is_impossible.sum(1)) < 2:
        return None
    first, second = np.unravel_index((apart_m / (reach_m[:, None] + reach_m)).argmax(), apart_m.shape)
    return (
        f"It reads {level_dbm[first]:.0f} and {level_dbm[second]:.0f} dBm at points "
        f"{apart_m[first, second]:.0f} m apart, which no fixed AP can."
    )
