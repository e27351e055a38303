import numpy as np
import pytest

from radiomap.models import tracking
from radiomap.models.estimates import Estimates
from radiomap.models.walks import in_sequence

MOTION = tracking.Motion()


def noisy(truth, error_m=2.0):
    xy = truth + np.random.default_rng(0).normal(0, error_m * 0.8, truth.shape)
    return Estimates.round(xy, np.tile([0.8, 0.2], (len(xy), 1)), np.full(len(xy), error_m))


def follow(estimates, gaps_s=None, is_repeat=None, motion=MOTION):
    count = len(estimates.xy)
    gaps_s = np.ones(count) if gaps_s is None else gaps_s
    steps = tracking.follow(
        estimates, gaps_s, np.zeros(count, bool) if is_repeat is None else is_repeat, motion
    )
    return tracking.tracked(estimates, steps, motion), tracking.smoothed(estimates, steps, gaps_s, motion)


def error(estimates, truth):
    return np.linalg.norm(estimates.xy - truth, axis=1)


@pytest.mark.parametrize("speed_m_s", [0, 0.6, 1.3])
def test_tracking_helps_and_smoothing_helps_more(speed_m_s):
    truth = np.outer(np.arange(200), [speed_m_s, 0])
    alone = noisy(truth)
    tracked, smoothed = (error(result, truth).mean() for result in follow(alone))
    assert smoothed < 0.8 * tracked < 0.8 * 0.9 * error(alone, truth).mean()


def test_tracking_uses_the_past_only():
    alone = noisy(np.outer(np.arange(40), [1, 0]))
    assert np.array_equal(follow(alone)[0].xy[:20], follow(alone.take(slice(20)))[0].xy)


def test_a_jump_is_followed_at_once_and_a_wild_scan_leaves_no_trace():
    truth = np.zeros((40, 2))
    truth[30:] = 60
    alone = noisy(truth, 1.0)
    alone.xy[15] = 40
    for result in follow(alone):
        assert np.delete(error(result, truth), 15).max() < 3


def test_a_long_gap_begins_a_new_walk():
    alone, gaps_s = noisy(np.repeat([[0.0, 0], [9, 9]], 10, 0)), np.where(np.arange(20) == 10, 600.0, 1)
    assert follow(alone, gaps_s)[0].xy[10] == pytest.approx(alone.xy[10])


def test_repeats_neither_add_certainty_nor_drift():
    alone = noisy(np.outer(np.arange(10), [1, 0])).take(np.arange(40).clip(max=9))
    tracked, _ = follow(alone, is_repeat=np.arange(40) > 9)
    assert np.ptp(tracked.xy[12:], axis=0).max() == 0
    assert tracked.spread_m[-1] > tracked.spread_m[9]


def test_floors_do_not_flicker_but_do_change():
    alone = noisy(np.zeros((30, 2)))
    alone.floor_chances[10], alone.floor_chances[20:] = [0.3, 0.7], [0.05, 0.95]
    for result in follow(alone):
        assert result.floor[:18].max() == 0
        assert result.floor[22:].min() == 1


def test_a_known_lag_is_made_up():
    truth = np.outer(np.arange(200), [1.2, 0])
    late = noisy(truth - [2.4, 0], 1.0)
    assert (
        error(follow(late, motion=tracking.Motion(lag_s=2))[1], truth).mean()
        < 0.6 * error(follow(late)[1], truth).mean()
    )


def test_which_scans_follow_each_other():
    nan, inf = np.nan, np.inf
    walk = np.array([0, -1, -1, 0, -1, -1, -1, -1])
    device = np.array([0, 0, 1, 0, 0, 0, 2, 2])
    order, gaps_s = in_sequence(walk, device, np.array([nan, 10, 11, nan, 13, 500, nan, nan]))
    assert gaps_s[np.argsort(order)].tolist() == [inf, inf, inf, 1, 3, inf, inf, inf]


def test_a_still_phone_settles_and_is_followed_when_it_sets_off():
    truth = np.outer((np.arange(150) - 100).clip(min=0), [2, 0])
    alone = noisy(truth, 1.0)
    tracked, _ = follow(alone, np.full(150, 2.0))
    jitter = [np.linalg.norm(np.diff(each.xy[30:100], axis=0), axis=1).mean() for each in (alone, tracked)]
    assert jitter[1] < 0.5 * jitter[0]
    assert error(tracked, truth)[110:].mean() < 1.2 * error(alone, truth).mean()
