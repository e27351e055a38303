"""Fitting a method: first with whole points and walks held out, to judge and calibrate it, then on it all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from radiomap.models.cells import Cells
from radiomap.models.data import Arrays, Bools, Ints, Survey, numbered
from radiomap.models.estimates import Estimates, passes, prefixed
from radiomap.models.locator import calibrated, locate_all
from radiomap.models.neighbours import Neighbours
from radiomap.models.network import Network
from radiomap.models.posterior import Posterior
from radiomap.models.radio_map import Field, fit_field
from radiomap.models.recipes import NEIGHBOUR_METHODS, RNN_METHODS, SKIPPED, Recipe, recipe_for
from radiomap.models.splits import validation_folds
from radiomap.models.training import blend, calibrate, tables
from radiomap.models.training.augment import Augmenter
from radiomap.models.training.cell_network import train_cell_network
from radiomap.models.training.optimise import Run, Weights, as_arrays
from radiomap.models.training.rnn import train_rnn, walked_steps
from radiomap.models.training.sisae import Lessons, train_sisae

_MOST_CELLS = 2500
_MOST_HELD_OUT = 2000
_VALIDATION_EFFORT = 0.5


@dataclass(frozen=True)
class Fitted:
    arrays: Arrays
    """For `Locator`."""
    held_out: Estimates
    truth: Survey
    """The scans that `held_out` answers."""


class _Split(NamedTuple):
    fold: int | None
    """None for the final fit, which holds nothing out."""
    known: Survey
    unseen: Survey
    run: Run


class Fitter:
    """Fits methods to one survey. They share its folds, so their held-out errors can be compared."""

    def __init__(self, survey: Survey, seed: int, progress: Callable[[str, int, int], None]) -> None:
        self._survey, self._run = survey, Run(seed, progress)
        self._folds = validation_folds(survey, np.random.default_rng(seed))
        self._fields: dict[int | None, Field] = {}
        self._networks: dict[tuple[int | None, Recipe], Weights] = {}

    def fit(self, method: str, recipe: Recipe, *, validate: bool = True) -> Fitted:
        if method == "posterior":
            arrays, held_out = self._posterior(recipe)
        elif method in NEIGHBOUR_METHODS:
            arrays = Neighbours.fit(self._survey, weighted=method == "wknn").arrays
            held_out = self._held_out_neighbours(weighted=method == "wknn")
        else:
            arrays, held_out = self._network(method, recipe_for(method, recipe), validate)
        truth = self._truth.take(np.arange(len(held_out.xy)))
        calibration = calibrate.fit_calibration(held_out, truth)
        held_out = calibrated(held_out, calibration)
        settings = {"calibration": calibration, "motion": calibrate.fit_motion(held_out, truth)}
        return Fitted(prefixed("estimator", arrays) | settings, held_out, truth)

    @property
    def has_walks(self) -> bool:
        return len(walked_steps(self._survey).now) > 0

    @cached_property
    def baseline(self) -> Fitted:
        """WKNN on the held-out scans."""
        return Fitted({}, self._held_out_neighbours(weighted=True), self._truth)

    def _rows(self, fold: Bools) -> Ints:
        """The scans of a fold that are located: no more than it takes, and walks in unbroken runs."""
        rows, most = np.flatnonzero(fold), _MOST_HELD_OUT // len(self._folds)
        runs = np.where(self._survey.walk[rows] >= 0, np.arange(len(rows)) // 50, np.arange(len(rows)))
        return rows[runs * 0.6180339887 % 1 < most / len(rows)]

    @cached_property
    def _truth(self) -> Survey:
        return self._survey.take(np.concatenate([self._rows(fold) for fold in self._folds]))

    def _splits(self, method: str) -> Iterator[_Split]:
        for number, fold in enumerate(self._folds):
            run = self._run.titled(f"{method}, check {number + 1}", _VALIDATION_EFFORT)
            yield _Split(number, self._survey.take(~fold), self._survey.take(self._rows(fold)), run)

    def _whole(self, method: str) -> _Split:
        return _Split(None, self._survey, self._survey.take(np.arange(0)), self._run.titled(method))

    def _held_out_neighbours(self, *, weighted: bool) -> Estimates:
        return Estimates.join(
            [
                locate_all(Neighbours.fit(known, weighted=weighted), unseen.fingerprints)
                for _, known, unseen, _ in self._splits("")
            ]
        )

    @cached_property
    def _cells(self) -> Cells:
        errors_m = calibrate.errors_m(self.baseline.held_out, self._truth)
        return Cells.covering(self._survey, max(float(np.median(errors_m)), 0.3), _MOST_CELLS)

    def _field(self, split: _Split) -> Field:
        if split.fold not in self._fields:
            self._fields[split.fold] = fit_field(split.known, self._cells)
        return self._fields[split.fold]

    def _sisae(self, split: _Split, recipe: Recipe) -> tuple[Weights, Lessons]:
        """Kept, since `posterior` blends in the very network that `sisae-rnn` is built on."""
        key = (split.fold, replace(recipe, rnn=SKIPPED))
        if key not in self._networks:
            rng = split.run.seeded()
            augmenter = (
                Augmenter(split.known, self._cells, self._field(split), rng) if recipe.augment else None
            )
            weights = train_sisae(Lessons(split.known, recipe, augmenter), recipe, split.run)
            self._networks[key] = weights
        return self._networks[key], Lessons(split.known, recipe, None)

    def _network(self, method: str, recipe: Recipe, validate: bool) -> tuple[Arrays, Estimates]:
        # The published schedule takes minutes a fit, so it is judged on one fold.
        n_folds = 0 if not validate else 1 if recipe.finetune.epochs else len(self._folds)
        parts = [
            locate_all(Network(_arrays(*self._sisae(split, recipe))), split.unseen.fingerprints)
            for split in islice(self._splits(method), n_folds)
        ]
        whole = self._whole(method)
        weights, lessons = self._sisae(whole, recipe)
        if method in RNN_METHODS and self._survey.has_extent:
            weights = train_rnn(weights, lessons, self._cells.error_m, recipe, whole.run)
        return _arrays(weights, lessons), Estimates.join(parts) if parts else self.baseline.held_out

    def _posterior(self, recipe: Recipe) -> tuple[Arrays, Estimates]:
        cells, truth, rng = self._cells, self._truth, self._run.seeded()
        clean, worn = [], []
        for split in self._splits("posterior"):
            posterior = self._unblended(split, recipe)
            for scans in map(split.unseen.fingerprints.take, passes(len(split.unseen))):
                clean.append(posterior.evidence(scans))
                worn.append(posterior.evidence(blend.on_another_day(scans, rng)))
        evidence = np.concatenate(clean + worn, 1)
        labels = cells.soft_labels(truth.xy, truth.floor, 0.7 * cells.size_m)
        n_points = numbered(truth.floor, truth.xy).max() + 1 if truth.has_extent else len(truth) // 4 + 1
        weights = blend.fit_weights(evidence, np.vstack([labels, labels]), n_points)
        posterior = self._unblended(self._whole("posterior"), recipe)
        posterior.arrays["weights"] = weights * (blend.SHARPENING if truth.has_extent else 1.0)
        return posterior.arrays, posterior.summarise(posterior.blend(evidence[:, : len(truth)]))

    def _unblended(self, split: _Split, recipe: Recipe) -> Posterior:
        cells, field, survey = self._cells, self._field(split), split.known
        sisae = _arrays(*self._sisae(split, recipe_for("sisae", recipe)))
        augmenter = Augmenter(survey, cells, field, split.run.seeded())
        return Posterior(
            {
                "centre_m": cells.xy.mean(0),
                "cell_xy": (cells.xy - cells.xy.mean(0)).astype(np.float32),
                "cell_floor": cells.floor,
                "size_m": np.array([cells.size_m], np.float32),
                "n_floors": np.array([survey.n_floors]),
                **prefixed("likelihood", tables.likelihood_tables(survey, field)),
                **prefixed("neighbours", tables.neighbour_tables(survey, cells)),
                **prefixed("network", train_cell_network(augmenter, cells, recipe.cell_network, split.run)),
                **prefixed("sisae", sisae),
            }
        )


def _arrays(weights: Weights, lessons: Lessons) -> Arrays:
    return as_arrays(weights) | lessons.settings()
