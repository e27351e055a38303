"""`posterior`: a probability for every cell, from a weighted sum of several kinds of evidence."""

import numpy as np

from radiomap.models import evidence
from radiomap.models.data import Arrays, Fingerprints, Floats, Ints
from radiomap.models.estimates import Estimates, distances, softmax, under
from radiomap.models.network import Network

EVIDENCE = ("levels", "heard", "unheard", "neighbours", "network", "sisae")
_MEDIAN_STEPS = 4


class Posterior:
    """Cell positions are kept about `centre_m`, so that float32 holds them on any map grid."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self._xy, self._floor = np.asfortranarray(arrays["cell_xy"]), arrays["cell_floor"]
        self._size_m = arrays["size_m"]
        self._closeness = evidence.Closeness(self._xy, self._floor, arrays["neighbours.error_m"])
        self._tables = [under(name, arrays) for name in ("likelihood", "neighbours", "network")]
        self.sisae = Network(under("sisae", arrays))
        self._on_floor = np.eye(arrays["n_floors"][0], dtype=np.float32)[self._floor]

    def locate(self, scans: Fingerprints) -> Estimates:
        guess = self.sisae.locate(scans)
        return self.drawn_to(guess, self.summarise(self.blend(self.evidence(scans, guess))))

    def evidence(self, scans: Fingerprints, guess: Estimates) -> Floats:
        """(kinds, scans, cells), in the order of `EVIDENCE`. `guess` is the SISAE's."""
        likelihood, neighbours, network = self._tables
        guess = guess._replace(xy=guess.xy - self.arrays["centre_m"])
        return np.array(
            [
                *evidence.likelihood(likelihood, scans),
                evidence.neighbours(neighbours, scans, self._closeness),
                evidence.network(network, scans),
                evidence.around(guess, self._xy, self._floor, neighbours["error_m"]),
            ]
        )

    def blend(self, scores: Floats) -> Floats:
        """(scans, cells) chances."""
        return softmax((self.arrays["weights"] @ scores.reshape(len(scores), -1)).reshape(scores.shape[1:]))

    def drawn_to(self, guess: Estimates, estimates: Estimates) -> Estimates:
        """Part of the way to the SISAE's guess, which unlike a cell may lie where nobody surveyed."""
        offset = guess.xy - estimates.xy
        # Between two answers that are far apart, neither is right.
        discord = np.square(offset / (3 * self.arrays["neighbours.error_m"])).sum(1, keepdims=True)
        return estimates._replace(xy=estimates.xy + offset * self.arrays["sisae_share"] / (1 + discord))

    def summarise(self, chances: Floats) -> Estimates:
        """The geometric median, which has the least expected error, by Weiszfeld's iteration."""
        xy = chances @ self._xy
        for _ in range(_MEDIAN_STEPS):
            apart = distances(xy, self._xy) + self._size_m / 4
            pull = chances / apart
            xy = pull @ self._xy / pull.sum(1, keepdims=True)
        dx, dy = self._xy[:, 0] - xy[:, :1], self._xy[:, 1] - xy[:, 1:]
        xx, both, yy = (np.einsum("sc,sc->s", pull * a, b) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
        shape = np.stack([xx, both, both, yy], 1).reshape(-1, 2, 2) + (0.05 * (xx + yy) + 1e-6)[
            :, None, None
        ] * np.eye(2)
        shape *= 2 / np.trace(shape, axis1=1, axis2=2)[:, None, None]
        spread_m = np.einsum("sc,sc->s", chances, apart)
        return Estimates(xy + self.arrays["centre_m"], chances @ self._on_floor, spread_m, shape)

    def walkable(self, xy: Floats, floor: Ints) -> Floats:
        """Positions moved into the nearest cell, so that a filter cannot carry them off the map."""
        local = (xy - self.arrays["centre_m"]).astype(np.float32)
        cell = self._xy[(distances(local, self._xy) + 1e4 * (floor[:, None] != self._floor)).argmin(1)]
        moved: Floats = xy + local.clip(cell - self._size_m / 2, cell + self._size_m / 2) - local
        return moved
