"""A trained method with its calibration and its tracker."""

from typing import Any, NamedTuple

import numpy as np

from radiomap.models import tracking
from radiomap.models.data import Arrays, Fingerprints, Floats
from radiomap.models.estimates import Estimates, passes, under
from radiomap.models.neighbours import Neighbours
from radiomap.models.network import Network
from radiomap.models.posterior import Posterior
from radiomap.models.recipes import NEIGHBOUR_METHODS
from radiomap.models.tracking import MAX_GAP_S, Motion
from radiomap.models.walks import signature

Estimator = Neighbours | Network | Posterior


class Memory(NamedTuple):
    """What tracking carries from one scan to the next."""

    state: Any = None
    signature: int = 0


def locate_all(estimator: Estimator, scans: Fingerprints) -> Estimates:
    if len(scans) == 1:
        return estimator.locate(scans)
    # Scans with the same strongest AP share most others, and a pass reads only the APs that it heard.
    strongest = np.zeros(len(scans), int)
    is_strongest = scans.rss_dbm == scans.largest(scans.rss_dbm)[scans.scan]
    strongest[scans.scan[is_strongest]] = scans.ap[is_strongest]
    order = np.argsort(strongest, kind="stable")
    parts = [estimator.locate(scans.take(order[part])) for part in passes(len(scans))]
    return Estimates.join(parts).take(np.argsort(order))


def recur_all(
    network: Network, scans: Fingerprints, gaps_s: Floats, previous: Any = None
) -> tuple[Estimates, Any]:
    parts, gaps_s = [], np.where(gaps_s > MAX_GAP_S, np.inf, gaps_s)
    for part in passes(len(scans)):
        estimates, previous = network.recur(scans.take(part), gaps_s[part], previous)
        parts.append(estimates)
    return Estimates.join(parts), previous


def calibrated(estimates: Estimates, calibration: Floats) -> Estimates:
    """With spreads that are expected errors."""
    slope, least_m, _ = calibration
    return estimates._replace(spread_m=slope * estimates.spread_m + least_m)


class Locator:
    """Locates scans that each have a known AP. Every spread that it returns is calibrated.

    `gaps_s` is each scan's time since the one before, and infinite where a walk begins.
    """

    def __init__(self, method: str, arrays: Arrays) -> None:
        kind = Posterior if method == "posterior" else Neighbours if method in NEIGHBOUR_METHODS else Network
        self.estimator: Estimator = kind(under("estimator", arrays))
        self._calibration = arrays["calibration"]
        self._motion = Motion(*arrays["motion"].tolist())

    def radius_m(self, estimates: Estimates) -> Floats:
        radius_m: Floats = estimates.spread_m * self._calibration[2]
        return radius_m

    def locate(self, scans: Fingerprints) -> Estimates:
        """Each scan by itself."""
        return calibrated(locate_all(self.estimator, scans), self._calibration)

    def track(self, scans: Fingerprints, gaps_s: Floats, memory: Memory) -> tuple[Estimates, Memory]:
        """From the past only: by the RNN or the filter. The paper's single-scan methods do not track."""
        if isinstance(self.estimator, Network):
            estimates, previous = recur_all(self.estimator, scans, gaps_s, memory.state)
            return calibrated(estimates, self._calibration), Memory(previous)
        estimates = self.locate(scans)
        if isinstance(self.estimator, Neighbours):
            return estimates, memory
        signatures = signature(scans)
        is_repeat = np.diff(signatures, prepend=memory.signature) == 0
        steps = tracking.follow(estimates, gaps_s, is_repeat, self._motion, memory.state)
        revised = tracking.tracked(estimates, steps, self._motion)
        return self._settled(revised, estimates, gaps_s > MAX_GAP_S), Memory(steps[-1].belief, signatures[-1])

    def smooth(self, scans: Fingerprints, gaps_s: Floats) -> Estimates:
        """From the whole of each walk."""
        estimates = self.locate(scans)
        is_repeat = np.diff(signature(scans), prepend=0) == 0
        steps = tracking.follow(estimates, gaps_s, is_repeat, self._motion)
        is_first = gaps_s > MAX_GAP_S
        is_alone = is_first & np.append(is_first[1:], True)
        return self._settled(tracking.smoothed(estimates, steps, gaps_s, self._motion), estimates, is_alone)

    def _settled(self, revised: Estimates, alone: Estimates, is_alone: Any) -> Estimates:
        if isinstance(self.estimator, Posterior):
            for part in passes(len(revised.xy)):
                own, xy = alone.take(part), revised.xy[part]
                # A scan that itself points off the surveyed area may be right.
                is_on_map = np.isclose(self.estimator.walkable(own.xy, own.floor), own.xy, 0, 1e-3).all(1)
                xy[is_on_map] = self.estimator.walkable(xy, revised.take(part).floor)[is_on_map]
        revised.xy[is_alone], revised.spread_m[is_alone] = alone.xy[is_alone], alone.spread_m[is_alone]
        return revised
