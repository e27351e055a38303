"""Fitting a method: first with whole points and walks held out, to judge and calibrate it, then on it all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from radiomap.models.data import NONE, Arrays, Bools, Ints, Survey
from radiomap.models.estimates import Estimates, prefixed
from radiomap.models.locator import calibrated, locate_all, recur_all
from radiomap.models.neighbours import Neighbours
from radiomap.models.network import Network
from radiomap.models.recipes import NEIGHBOUR_METHODS, RNN_METHODS, Recipe, recipe_for
from radiomap.models.splits import is_stranded, validation_folds
from radiomap.models.training import calibrate
from radiomap.models.training.optimise import Run
from radiomap.models.training.posterior import train_posterior
from radiomap.models.training.rnn import walked_steps
from radiomap.models.training.split import Split
from radiomap.models.walks import walked

_MOST_HELD_OUT = 2000
_VALIDATION_EFFORT = 0.5
_CLEAR_GAIN = 0.005


@dataclass(frozen=True)
class Fitted:
    arrays: Arrays
    """For `Locator`."""
    held_out: Estimates
    truth: Survey
    """The scans that `held_out` answers."""


class Fitter:
    """Fits methods to one survey. They share its folds, so their held-out errors can be compared."""

    def __init__(self, survey: Survey, seed: int, progress: Callable[[str, int, int], None]) -> None:
        folds = validation_folds(survey, np.random.default_rng(seed))
        rows = [_judged_rows(survey, fold, _MOST_HELD_OUT // len(folds)) for fold in folds]
        pairs = [(survey.take(~fold), survey.take(judged)) for fold, judged in zip(folds, rows, strict=True)]
        truth = survey.take(np.concatenate(rows))
        self.baseline = Fitted({}, _neighbours(pairs, weighted=True), truth)
        """WKNN on the held-out scans."""
        self.has_walks = len(walked_steps(survey).now) > 0
        error_m = max(float(np.median(calibrate.errors_m(self.baseline.held_out, truth))), 0.3)
        self._checks = [
            Split(*pair, error_m, Run(seed, progress, f"Check {number} of {len(pairs)}", _VALIDATION_EFFORT))
            for number, pair in enumerate(pairs, 1)
        ]
        self._whole = Split(survey, survey.take(np.arange(0)), error_m, Run(seed, progress, "Final fit"))

    def fit(self, method: str, recipe: Recipe, *, validate: bool = True) -> Fitted:
        if method == "posterior":
            arrays, held_out = train_posterior(self._checks, self._whole, recipe)
        elif method in NEIGHBOUR_METHODS:
            arrays = Neighbours.fit(self._whole.known, weighted=method == "wknn").arrays
            pairs = [(split.known, split.unseen) for split in self._checks]
            held_out = _neighbours(pairs, weighted=method == "wknn")
        else:
            recipe = recipe_for(method, recipe)
            held_out = self._held_out(recipe) if validate else self.baseline.held_out
            arrays = self._whole.network(recipe, with_rnn=method in RNN_METHODS)
            if validate and "reach" in arrays and self.has_walks:
                arrays["v"] = arrays["v"] * self._rnn_strength(recipe)
        truth = self.baseline.truth.take(np.arange(len(held_out.xy)))
        calibration = calibrate.fit_calibration(held_out, truth)
        held_out = calibrated(held_out, calibration)
        settings = {"calibration": calibration, "motion": calibrate.fit_motion(held_out, truth)}
        return Fitted(prefixed("estimator", arrays) | settings, held_out, truth)

    def _rnn_strength(self, recipe: Recipe) -> float:
        """How much of V to keep: none, unless it clearly helps on held-out walks."""
        totals_m = dict.fromkeys((0.0, 0.5, 1.0), 0.0)
        for split in self._checks:
            arrays, (walks, gaps_s) = split.network(recipe, with_rnn=True), walked(split.unseen)
            truth = split.unseen.take(walks)
            for strength in totals_m if len(walks) and "v" in arrays else ():
                network = Network(arrays | {"v": arrays["v"] * strength})
                totals_m[strength] += calibrate.errors_m(
                    recur_all(network, truth.fingerprints, gaps_s)[0], truth
                ).sum()
        totals_m[0.0] *= 1 - _CLEAR_GAIN
        return min(reversed(totals_m), key=totals_m.__getitem__)

    def _held_out(self, recipe: Recipe) -> Estimates:
        # The published schedule takes minutes a fit, so it is judged on one fold.
        checks = self._checks[:1] if recipe.finetune.epochs else self._checks
        return Estimates.join(
            [locate_all(Network(each.network(recipe)), each.unseen.fingerprints) for each in checks]
        )


def _judged_rows(survey: Survey, fold: Bools, most: int) -> Ints:
    """About `most` of a fold's scans, evenly spread, with walks in unbroken runs."""
    rows = np.flatnonzero(fold & ~is_stranded(survey, fold))
    runs = np.where(survey.walk[rows] != NONE, np.arange(len(rows)) // 50, np.arange(len(rows)))
    return rows[runs * 0.6180339887 % 1 < most / len(rows)]


def _neighbours(pairs: list[tuple[Survey, Survey]], *, weighted: bool) -> Estimates:
    return Estimates.join(
        [locate_all(Neighbours.fit(known, weighted=weighted), unseen.fingerprints) for known, unseen in pairs]
    )
