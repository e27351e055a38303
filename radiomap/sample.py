"""The sample: a simulated office with the experiment of Bai et al. `make sample` writes it to sample_db/."""

import gzip
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from radiomap.models.data import Floats
from radiomap.simulation import Building

REFERENCE_POINTS = "simulated-reference-points.csv.gz"
TRAINING_WALK = "simulated-training-walk.csv.gz"
TEST_WALK = "simulated-test-walk.csv.gz"
PLAN = "simulated-plan.png"
PLAN_PIXELS_PER_M = 25
PLAN_CORNER_M = (-1.0, -1.0)
"""Where the plan's bottom left corner lies."""

_SIZE_M = (42, 11)
_STEP_M = 0.6
_START_MS = 1_700_000_000_000
# A corridor along the bottom, and two rooms with a door each.
_OUTLINES: tuple[Sequence[tuple[float, float]], ...] = (
    [(0, 0), (42, 0), (42, 11), (0, 11), (0, 0)],
    [(0, 2.4), (10, 2.4)],
    [(11.2, 2.4), (34, 2.4)],
    [(35.2, 2.4), (42, 2.4)],
    *([(x, 2.4), (x, 11)] for x in (8, 17, 25, 33)),
)
_APS = ((3, 1.2), (20, 1.2), (39, 1.2), (9, 10), (16, 4), (34, 10), (41, 4))
OFFICE = Building(
    np.array([(x, y, 1.0) for x, y in _APS]),
    np.array([wall for outline in _OUTLINES for wall in pairwise(outline)], np.float64),
)
AP_NAMES = [f"02:00:5e:00:{number:02x}:{number:02x}" for number in range(1, len(_APS) + 1)]


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    corridor = [(0.9 + 1.5 * step, y) for step in range(28) for y in (0.6, 1.8)]
    rooms = [(left + 1.5 * i, 3.6 + 1.5 * j) for left in (8.75, 33.75) for i in range(6) for j in range(5)]
    training = _along([(9.5, 4), (9.5, 8.8), (15.5, 8.8)], 19)
    test = _along([(1, 1.2), (34.6, 1.2), (34.6, 9), (40.6, 9), (40.6, 3)], 90)
    logs = {
        REFERENCE_POINTS: _log(np.array(corridor + rooms), 120, rng, day=0),
        TRAINING_WALK: _log(training, 60, rng, day=1).with_columns(trajectory=pl.lit("training")),
        TEST_WALK: _as_passes(_log(test, 60, rng, day=2), 60),
    }
    for name, log in logs.items():
        (folder / name).write_bytes(gzip.compress(log.write_csv().encode(), mtime=0))
    _draw_plan(folder / PLAN)


def _along(corners: list[tuple[float, float]], count: int) -> Floats:
    reached_m = np.concatenate([[0], np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()])
    return np.column_stack(
        [np.interp(np.arange(count) * _STEP_M, reached_m, axis) for axis in np.transpose(corners)]
    )


def _log(xy: Floats, scans_each: int, rng: np.random.Generator, day: int) -> pl.DataFrame:
    rss_dbm = OFFICE.scan(xy, scans_each, rng).reshape(-1, len(AP_NAMES))
    x, y = xy.repeat(scans_each, 0).round(2).T
    labels = pl.DataFrame(
        {"timestamp": _START_MS + day * 86_400_000 + np.arange(len(x)) * 1000, "x": x, "y": y}
    )
    return labels.hstack(pl.DataFrame(rss_dbm, AP_NAMES, orient="row").fill_nan(None).cast(pl.Int16))


def _as_passes(log: pl.DataFrame, passes: int) -> pl.DataFrame:
    """Scan k of each point forms walk k, at a point a second."""
    turn = pl.int_range(pl.len()) % passes
    walks = log.with_columns(trajectory=pl.format("pass-{}", turn + 1)).sort(turn, maintain_order=True)
    return walks.with_columns(log["timestamp"])


def _draw_plan(path: Path) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure

    (left, bottom), (width, height) = PLAN_CORNER_M, (side + 2 for side in _SIZE_M)
    figure = Figure((width / 4, height / 4), dpi=4 * PLAN_PIXELS_PER_M)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(bottom, bottom + height))
    axes.add_collection(LineCollection(list(OFFICE.walls), colors="0.25", linewidths=2))
    axes.plot(*OFFICE.aps[:, :2].T, "^", color="0.55")
    axes.text(21, 9.5, "Simulated office", ha="center", color="0.55")
    axes.set_axis_off()
    figure.savefig(path, metadata={"Software": None})


if __name__ == "__main__":
    write(Path(sys.argv[1]))
