"""The radius and the tracker's settings, from held-out scans."""

import numpy as np

from radiomap.models import tracking
from radiomap.models.data import Floats, Survey
from radiomap.models.estimates import Estimates
from radiomap.models.tracking import Motion
from radiomap.models.walks import signature, walked

COVERAGE = 0.9
_LEAST_STEPS = 100
_MOST_STEPS = 1500
_TOLERANCE = 1.02
_LAGS_S = (0.0, 1.0, 2.0, 3.0)


def errors_m(estimates: Estimates, truth: Survey) -> Floats:
    return np.linalg.norm(estimates.xy - truth.xy, axis=1)  # type: ignore[no-any-return]


def fit_calibration(estimates: Estimates, truth: Survey) -> Floats:
    """Expected error = slope x spread + least, and the radius per expected error."""
    error, spread = errors_m(estimates, truth) + 1e-3, estimates.spread_m + 1e-6

    def option(share: float) -> tuple[float, list[float]]:
        slope, least_m = share * error.mean() / spread.mean(), (1 - share) * error.mean()
        expected = slope * spread + least_m
        factor = float(np.quantile(error / expected, COVERAGE))
        miss = error - factor * expected
        pinball = np.maximum(COVERAGE * miss, (COVERAGE - 1) * miss).mean()
        return pinball, [slope, least_m, factor]

    # Never mostly constant: the survey is of one day, and has few of the odd scans that need a wide radius.
    return np.array(min(map(option, (0.6, 0.8, 0.95)))[1])


def fit_motion(estimates: Estimates, truth: Survey) -> Floats:
    """The fields of `Motion`. `estimates` are calibrated."""
    rows, gaps_s = walked(truth)
    rows, gaps_s = rows[:_MOST_STEPS], gaps_s[:_MOST_STEPS]
    estimates, truth = estimates.take(rows), truth.take(rows)
    if np.isfinite(gaps_s).sum() < _LEAST_STEPS:
        return np.array(Motion())
    is_repeat = np.diff(signature(truth.fingerprints), prepend=0) == 0
    options = []
    for noise in (0.1, 0.3, 0.5, Motion().noise):
        steps = tracking.follow(estimates, gaps_s, is_repeat, Motion(noise))
        motions = [Motion(noise, lag_s, lag_s) for lag_s in _LAGS_S]
        smoothed_m = [
            errors_m(tracking.smoothed(estimates, steps, gaps_s, each), truth).mean() for each in motions
        ]
        tracked_m = [errors_m(tracking.tracked(estimates, steps, each), truth).mean() for each in motions]
        # The phone's lag shows best when smoothing. A surveyor's zigzags would hide it from tracking.
        lag = int(np.argmin(smoothed_m))
        lead = max(lag, int(np.argmin(tracked_m)))
        options.append((smoothed_m[lag] + tracked_m[lead], Motion(noise, _LAGS_S[lag], _LAGS_S[lead])))
    # A few walks are thin evidence, and too much filtering costs more than too little.
    good_enough_m = _TOLERANCE * min(options)[0]
    return np.array(next(motion for error_m, motion in options if error_m <= good_enough_m))
