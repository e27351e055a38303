"""Following a walk with a Kalman filter.

The state is position, velocity and bias. The bias is the part of a scan's error that persists to the next
scans, in units of that scan's own uncertainty; without it, a run of scans that agree would look certain.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from radiomap.models.data import Bools, Floats
from radiomap.models.estimates import Estimates

MAX_GAP_S = 60.0
"""After a longer silence, a walk begins afresh."""

# Not fitted to a survey's walks: surveyors dawdle and zigzag, and a filter tuned to that lags behind users.
_SPEED_M_S = 1.05  # along each axis
_HEADING_KEPT_S = 4.0
_FLOOR_KEPT_S = 60.0
_PERSISTENT_SHARE = 0.6
_PERSISTENCE_S = 2.5
_TAIL_DEGREES = 8.0
# Past this squared Mahalanobis distance, any position between the walk and the scan is wrong.
_JUMP_MISFIT = 25.0
# A throttled phone repeats itself for long; its position must not drift on meanwhile.
_COASTING_S = 2.5
_WIDENING = 1.12
_TRAIL_S = 20.0
_STILL_RATIO = 0.6
_PACE_GAIN = 1.0
_LEAST_PACE = 0.15
_PLANE = np.eye(2)


class Motion(NamedTuple):
    """How far to trust each scan. Training adjusts it where the survey has walks."""

    noise: float = 0.8
    """The error along each axis, per metre of calibrated spread."""
    lag_s: float = 0.0
    """How long ago the phone was where its scan says."""
    lead_s: float = 0.0
    """The same for tracking, which has a lag of its own to make up."""


class Trail(NamedTuple):
    """Whether recent scans go anywhere. Those of a still phone jitter as far as they stray."""

    last: complex
    centre: complex
    stray_m2: float
    jitter_m2: float

    def after(self, xy: Floats, gap_s: float) -> Trail:
        now, new = complex(*xy), min(gap_s / _TRAIL_S, 0.2)
        latest = (now, abs(now - self.centre) ** 2, abs(now - self.last) ** 2)
        return Trail._make(
            [now, *(old + new * (value - old) for old, value in zip(self[1:], latest, strict=True))]
        )

    @property
    def pace(self) -> float:
        """The share of the usual speed to allow for, by von Neumann's ratio."""
        return min(
            max((self.stray_m2 / (self.jitter_m2 + 1e-9) - _STILL_RATIO) * _PACE_GAIN, _LEAST_PACE), 1.0
        )


class Belief(NamedTuple):
    mean: Floats
    covariance: Floats
    floor_chances: Floats
    shown: Floats
    """The mean as of the last scan that was news."""
    idle_s: float
    trail: Trail


class Step(NamedTuple):
    belief: Belief
    predicted: tuple[Floats, Floats, Floats] | None
    """Transition, and mean and covariance before the scan was seen; None where a walk begins."""


def follow(
    estimates: Estimates, gaps_s: Floats, is_repeat: Bools, motion: Motion, belief: Belief | None = None
) -> list[Step]:
    """Filter estimates in order. `gaps_s` is each one's time since the one before."""
    errors = estimates.shape * np.square(motion.noise * estimates.spread_m)[:, None, None] + 1e-4 * _PLANE
    values, axes = np.linalg.eigh(errors * _PERSISTENT_SHARE)
    observe = np.zeros((len(errors), 2, 6))
    observe[:, :, :2], observe[:, :, 4:] = _PLANE, axes * np.sqrt(values)[:, None] @ axes.mT
    errors *= 1 - _PERSISTENT_SHARE
    steps = []
    for row, gap_s in enumerate(gaps_s.tolist()):
        scan = (estimates.xy[row], estimates.floor_chances[row], observe[row], errors[row])
        step = None
        if belief is not None and gap_s <= MAX_GAP_S:
            step = _advance(belief, gap_s, None if is_repeat[row] else scan)
        steps.append(step or Step(_first_belief(*scan), None))
        belief = steps[-1].belief
    return steps


def tracked(estimates: Estimates, steps: list[Step], motion: Motion) -> Estimates:
    """What was believed at each scan, from the past only."""
    beliefs = [step.belief for step in steps]
    moments = [(belief.shown, belief.covariance) for belief in beliefs]
    floors = np.array([belief.floor_chances for belief in beliefs])
    return _revised(estimates, moments, floors, motion._replace(lag_s=motion.lead_s))


def smoothed(estimates: Estimates, steps: list[Step], gaps_s: Floats, motion: Motion) -> Estimates:
    """Carry what later scans show back to earlier ones (Rauch, Tung and Striebel)."""
    moments = [(step.belief.mean, step.belief.covariance) for step in steps]
    floors = np.array([step.belief.floor_chances for step in steps])
    for now in reversed(range(len(steps) - 1)):
        if (predicted := steps[now + 1].predicted) is None:
            continue
        move, expected, expected_covariance = predicted
        (mean, covariance), (later, later_covariance) = moments[now : now + 2]
        gain = np.linalg.solve(expected_covariance, move @ covariance).T
        moments[now] = (
            mean + gain @ (later - expected),
            covariance + gain @ (later_covariance - expected_covariance) @ gain.T,
        )
        floors[now] *= _floor_prior(floors[now + 1], gaps_s[now + 1])
        floors[now] /= floors[now].sum()
    return _revised(estimates, moments, floors, motion)


def _first_belief(xy: Floats, floors: Floats, observe: Floats, error: Floats) -> Belief:
    mean = np.concatenate([xy, np.zeros(4)])
    covariance = np.diag([0, 0, _SPEED_M_S**2, _SPEED_M_S**2, 1, 1])
    bias = observe[:, 4:]
    covariance[:2, :2], covariance[:2, 4:], covariance[4:, :2] = error + bias @ bias, -bias, -bias
    return Belief(mean, covariance, floors, mean, 0.0, Trail(complex(*xy), complex(*xy), error.trace(), 0.0))


def _advance(belief: Belief, gap_s: float, scan: tuple[Floats, ...] | None) -> Step | None:
    """Move on by a gap, and take in the scan unless it is a repeat. None if the phone has jumped."""
    move, wander = _dynamics(round(gap_s, 2))
    mean, covariance = move @ belief.mean, move @ belief.covariance @ move.T
    trail = belief.trail if scan is None else belief.trail.after(scan[0], gap_s + belief.idle_s)
    covariance += wander[0] * trail.pace**2 + wander[1]
    predicted = (move, mean, covariance)
    if scan is None:
        idle_s = belief.idle_s + gap_s
        shown = mean if idle_s <= _COASTING_S else belief.shown
        return Step(belief._replace(mean=mean, covariance=covariance, shown=shown, idle_s=idle_s), predicted)
    xy, floors, observe, error = scan
    surprise, linked = xy - observe @ mean, covariance @ observe.T
    expected = observe @ linked
    misfit = float(surprise @ _inverse(expected + error) @ surprise)
    if misfit > _JUMP_MISFIT:
        return None
    # Student's t: the more a scan surprises, the less it is believed.
    weight = max(1.0, (_TAIL_DEGREES + misfit) / (_TAIL_DEGREES + 2))
    gain = linked @ _inverse(expected + error * weight)
    mean, covariance = mean + gain @ surprise, covariance - gain @ linked.T
    floors = _floor_prior(belief.floor_chances, gap_s) * (floors + 1e-4)
    return Step(
        Belief(mean, (covariance + covariance.T) / 2, floors / floors.sum(), mean, 0.0, trail),
        predicted,
    )


@lru_cache(maxsize=4096)
def _dynamics(gap_s: float) -> tuple[Floats, Floats]:
    """The transition, and the noise of moving and of the bias, for an Ornstein-Uhlenbeck velocity."""
    gap_s, tau = max(gap_s, 0.05), _HEADING_KEPT_S
    kept, bias_kept = np.exp(-gap_s / tau), np.exp(-gap_s / _PERSISTENCE_S)
    move = [[1, tau * (1 - kept), 0], [0, kept, 0], [0, 0, bias_kept]]
    position, cross = tau**2 * (2 * gap_s / tau - 3 + 4 * kept - kept**2), tau * (1 - kept) ** 2
    wander = np.array([[position, cross, 0], [cross, 1 - kept**2, 0], [0, 0, 0]]) * _SPEED_M_S**2
    return np.kron(move, _PLANE), np.kron([wander, np.diag([0, 0, 1 - bias_kept**2])], _PLANE)


def _inverse(matrix: Floats) -> Floats:
    (a, b), (c, d) = matrix.tolist()
    inverse: Floats = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
    return inverse


def _floor_prior(chances: Floats, gap_s: float) -> Floats:
    """Tempered, since a wrong floor persists as a wrong position does."""
    kept = np.exp(-max(gap_s, 0.05) / _FLOOR_KEPT_S)
    prior: Floats = (kept * chances + (1 - kept) / len(chances)) ** 0.7
    return prior


def _revised(
    estimates: Estimates, moments: list[tuple[Floats, Floats]], floors: Floats, motion: Motion
) -> Estimates:
    means, covariances = map(np.array, zip(*moments, strict=True))
    spread_m = np.sqrt(np.abs(covariances[:, 0, 0] + covariances[:, 1, 1]) / 2) / motion.noise
    # A filter is surer than it should be, as no walk keeps to its model: go half of the way.
    spread_m = np.sqrt(spread_m * estimates.spread_m) * _WIDENING
    xy = means[:, :2] + motion.lag_s * means[:, 2:4]
    # Where a scan was overruled, it may yet have been right.
    spread_m = np.maximum(spread_m, 0.6 * np.linalg.norm(xy - estimates.xy, axis=1))
    return Estimates(xy, floors, spread_m, estimates.shape)
