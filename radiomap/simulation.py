"""Simulated Wi-Fi, for the sample, tests and benchmarks. It is no evidence of accuracy."""

from dataclasses import dataclass

import numpy as np

from radiomap.models.data import Floats

_AT_ONE_METRE_DBM = -36.0
_PATH_LOSS_EXPONENT = 2.6
_WALL_DB = 5.0
_SHADOWING_DB = 4.0
_SHADOWING_LENGTH_M = 3.0
_SHADOWING_WAVES = 48
_STANDING_FADE_DB = 1.5
_FADE_DB = 2.5
_SENSITIVITY_DBM = -93.0
_DROPPED_SHARE = 0.03


@dataclass(frozen=True)
class Building:
    aps: Floats
    """(APs, 3): x, y and height above the phone, in metres."""
    walls: Floats
    """(walls, 2 ends, 2)."""
    seed: int = 0

    def mean_dbm(self, xy: Floats) -> Floats:
        """(points, APs): path loss, walls, and shadowing that changes smoothly over a few metres."""
        flat_m = np.linalg.norm(xy[:, None] - self.aps[:, :2], axis=2)
        loss_db = 10 * _PATH_LOSS_EXPONENT * np.log10(np.hypot(flat_m, self.aps[:, 2]).clip(min=1))
        # A sum of random plane waves is a Gaussian field that can be read at any point.
        rng, shape = np.random.default_rng(self.seed), (len(self.aps), _SHADOWING_WAVES)
        waves, phases = rng.normal(0, 1 / _SHADOWING_LENGTH_M, (2, *shape)), rng.uniform(0, 2 * np.pi, shape)
        shadowing = np.cos(np.tensordot(xy, waves, 1) + phases).sum(2) * np.sqrt(2 / _SHADOWING_WAVES)
        mean_dbm: Floats = _AT_ONE_METRE_DBM - loss_db - _WALL_DB * self._walls_crossed(xy)
        return mean_dbm + _SHADOWING_DB * shadowing  # type: ignore[no-any-return]

    def scan(self, xy: Floats, scans_each: int, rng: np.random.Generator) -> Floats:
        """(points, scans_each, APs) whole dBm, with NaN for not heard."""
        mean_dbm = self.mean_dbm(xy)[:, None]
        mean_dbm += rng.normal(0, _STANDING_FADE_DB, mean_dbm.shape)
        rss_dbm = np.rint(mean_dbm + rng.normal(0, _FADE_DB, (len(xy), scans_each, len(self.aps))))
        is_heard = (rss_dbm >= _SENSITIVITY_DBM) & (rng.random(rss_dbm.shape) >= _DROPPED_SHARE)
        return np.where(is_heard, rss_dbm, np.nan)

    def _walls_crossed(self, xy: Floats) -> Floats:
        phone, ap = (xy @ [1, 1j])[:, None, None], (self.aps[:, :2] @ [1, 1j])[:, None]
        start, end = (self.walls @ [1, 1j]).T

        def side(a: Floats, b: Floats, point: Floats) -> Floats:
            return np.imag(np.conj(b - a) * (point - a))

        crosses = (side(phone, ap, start) * side(phone, ap, end) < 0) & (
            side(start, end, phone) * side(start, end, ap) < 0
        )
        return crosses.sum(2)  # type: ignore[no-any-return]
