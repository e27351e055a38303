"""An endless supply of scans like the survey's: from nearby spots, other phones and other days."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from radiomap.models.cells import Cells
from radiomap.models.data import Ints, Survey
from radiomap.models.radio_map import Field
from radiomap.models.training.optimise import DEVICE, tensor

_MOVED_SHARE = 0.8
_HOP_LENGTH = 1.4  # in typical errors
_HOPS_PER_CELL = 32
_NOISE_DB = 2.4
_OFFSET_DB = 4.0
_GAIN = 0.08
_MOST_LOST = 0.7
_POOL = 2**18
_LEVELS_PER_DRAW = 2**18  # so that a draw stays in the cache
_SCANS_PER_ROUND = 6144
_SAMPLE = 4096
_APS_PER_SHOWING = 500
_MOST_SHOWINGS = 5


class Batch(NamedTuple):
    rss_dbm: Tensor
    """(scans, APs); meaningless where `heard` is 0."""
    heard: Tensor
    xy: Tensor
    """Metres from the centre of the cells."""
    cell: Tensor


Encode = Callable[[Batch], Tensor]


class Augmenter:
    def __init__(self, survey: Survey, cells: Cells, field: Field, rng: np.random.Generator) -> None:
        self._scans, self._rng = survey.fingerprints.fresh(), rng
        self.centre_m = cells.xy.mean(0)
        self._xy, self._cell_xy = survey.xy - self.centre_m, tensor(cells.xy - self.centre_m)
        self._cell, self.cell_floor = cells.nearest(survey.xy, survey.floor), tensor(cells.floor, torch.long)
        self._level, self._chance = tensor(field.level_dbm), tensor(field.chance)
        self._jitter_m = cells.size_m * survey.has_extent
        nearby = tensor(cells.soft_labels(cells.xy, cells.floor, _HOP_LENGTH * cells.error_m))
        self._hops = torch.multinomial(nearby, _HOPS_PER_CELL, replacement=True).cpu().numpy()
        # A spot where the surveyor lingered is not that much likelier, and a repeat is no new scan.
        worth = np.where(survey.is_repeat, 0.05, 1.0)
        self._draw = np.cumsum(worth / np.sqrt(np.bincount(self._cell, worth)[self._cell]))
        self._draw_size = int(np.clip(_LEVELS_PER_DRAW // self._scans.n_aps, 32, 2048))
        # Slices of these cost a fraction of fresh random numbers.
        size = _POOL + self._draw_size * self._scans.n_aps
        self._normal, self._uniform = torch.randn(size, device=DEVICE), torch.rand(size, device=DEVICE)

    def sample(self, encode: Encode, count: int = _SAMPLE) -> tuple[Tensor, ...]:
        """The encoded scans, the positions and the cells of some variations."""
        counts = np.diff([*range(0, count, self._draw_size), count]).tolist()
        parts = [(encode(batch), batch.xy, batch.cell) for batch in map(self.batch, counts)]
        return tuple(map(torch.cat, zip(*parts, strict=True)))

    def stream(self, encode: Encode, size: int) -> Iterator[tuple[Tensor, ...]]:
        """Samples without end. With many APs, one costs more to make than to learn, so it is reused."""
        showings = min(1 + self._scans.n_aps // _APS_PER_SHOWING, _MOST_SHOWINGS)
        count = size * max(_SCANS_PER_ROUND * showings // size, 1)
        while True:
            columns = self.sample(encode, count)
            for _ in range(showings):
                for rows in torch.randperm(count, device=DEVICE).view(-1, size):
                    yield tuple(column.index_select(0, rows) for column in columns)

    def rows(self, count: int) -> Ints:
        return np.asarray(np.searchsorted(self._draw, self._rng.random(count) * self._draw[-1]))

    def batch(self, count: int) -> Batch:
        rows = self.rows(count)
        cell = self._cell[rows]
        moved = int(count * _MOVED_SHARE)
        targets = self._hops[cell[:moved], self._rng.integers(_HOPS_PER_CELL, size=moved)]
        return self.varied(self.moved(rows, targets))

    def moved(self, rows: Ints, targets: Ints) -> Batch:
        """Real scans, the first of them carried along the radio map to other cells with their own quirks."""
        scans, count = self._scans.take(rows), len(targets)
        rss_dbm, heard = (torch.from_numpy(scans.dense(values)).to(DEVICE) for values in (scans.rss_dbm, 1))
        xy, cell = tensor(self._xy[rows]), tensor(self._cell[rows], torch.long)
        source, target = cell[:count].clone(), tensor(targets, torch.long)
        was_heard, before, after = heard[:count], self._chance[source], self._chance[target]
        quirk = torch.lerp(
            3 * self._slice(self._normal, count), rss_dbm[:count] - self._level[source], was_heard
        )
        rss_dbm[:count] = self._level[target] + quirk
        chance = torch.lerp((after - before) / (1.001 - before), after / (before + 1e-3), was_heard)
        heard[:count] = self._slice(self._uniform, count) < chance
        xy[:count] = self._cell_xy[target] + (torch.rand_like(xy[:count]) - 0.5) * self._jitter_m
        cell[:count] = target
        return Batch(rss_dbm, heard, xy, cell)

    def varied(self, batch: Batch) -> Batch:
        """With noise, another phone's offset and gain, and APs lost; each scan to its own degree."""
        count = len(batch.xy)
        noisy, foreign, lossy = torch.rand(3, count, 1, device=DEVICE)
        offset, gain = torch.randn(2, count, 1, device=DEVICE) * foreign * 1.5
        rss_dbm = torch.addcmul(offset * _OFFSET_DB + gain * _GAIN * 75, batch.rss_dbm, 1 + gain * _GAIN)
        rss_dbm.addcmul_(self._slice(self._normal, count), 2 * _NOISE_DB * noisy)
        heard = batch.heard * (self._slice(self._uniform, count) >= _MOST_LOST * lossy**3)
        return batch._replace(rss_dbm=rss_dbm, heard=heard)

    def _slice(self, pool: Tensor, count: int) -> Tensor:
        start, size = int(self._rng.integers(_POOL)), count * self._scans.n_aps
        return pool[start : start + size].view(count, self._scans.n_aps)
