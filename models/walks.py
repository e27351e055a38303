"""Which scans follow each other."""

import numpy as np

from radiomap.models.data import NONE, Fingerprints, Floats, Ints, Survey

STEP_S = 1.0
"""Between the scans of a walk that has no clock."""
_DEVICE_GAP_S = 40.0  # a throttled phone scans twice a minute


def in_sequence(walk: Ints, device: Ints, time_s: Floats) -> tuple[Ints, Floats]:
    """An order in which tracked scans are adjacent, and the gap before each: infinite where none precedes.

    Scans of one walk are tracked, and so are consecutive timed scans of one device.
    """
    order = np.lexsort((np.nan_to_num(time_s), device, walk))
    walk, device, gaps_s = walk[order], device[order], np.diff(time_s[order])
    is_walk = walk[1:] != NONE
    follows = (
        (np.diff(walk) == 0) & (np.diff(device) == 0) & (is_walk | (gaps_s > 0) & (gaps_s <= _DEVICE_GAP_S))
    )
    gaps_s = np.where(follows, np.where(gaps_s > 0, gaps_s, STEP_S), np.inf)
    return order, np.concatenate([[np.inf], gaps_s])[: len(order)]


def walked(survey: Survey) -> tuple[Ints, Floats]:
    """The rows of database 2 in order, and the gap before each."""
    order, gaps_s = in_sequence(survey.walk, survey.device, survey.time_s)
    is_walking = survey.walk[order] != NONE
    return order[is_walking], gaps_s[is_walking]


def as_passes(walk: Ints, xy: Floats, floor: Ints, time_s: Floats) -> tuple[Ints, Floats]:
    """New walk numbers and times for walks surveyed standing: scan k of each point forms pass k."""
    walk, time_s, next_walk = walk.copy(), time_s.copy(), walk.max(initial=NONE) + 1
    order = np.lexsort((np.nan_to_num(time_s), walk))
    for rows in np.split(order, np.flatnonzero(np.diff(walk[order])) + 1):
        has_moved = np.diff(np.column_stack([xy[rows], floor[rows]]), axis=0, prepend=np.nan).any(1)
        point = has_moved.cumsum() - 1
        if len(rows) and walk[rows[0]] != NONE and point[-1] > 0 and np.median(np.bincount(point)) >= 3:
            turn = np.arange(len(rows)) - np.flatnonzero(has_moved)[point]
            walk[rows], time_s[rows] = next_walk + turn, point * STEP_S
            next_walk += turn.max() + 1
    return walk, time_s


def signature(scans: Fingerprints) -> Ints:
    """A number per scan that any change in its readings changes: equal ones in a row are repeats."""
    codes = (scans.ap.astype(np.int64) << 16) + np.rint(scans.rss_dbm * -100).astype(np.int64) + 1
    codes *= 0x2545F4914F6CDD1D
    codes ^= codes >> 29
    codes *= 0x2545F4914F6CDD1D
    totals = np.concatenate([[0], codes.cumsum()])
    return np.diff(totals[scans.starts])
