"""Scans to learn from and scans to be judged on, with the work that the methods share."""

from dataclasses import replace
from functools import cached_property

from radiomap.models.cells import Cells
from radiomap.models.data import Arrays, Survey
from radiomap.models.radio_map import Field, fit_field
from radiomap.models.recipes import SKIPPED, Recipe
from radiomap.models.training.augment import Augmenter
from radiomap.models.training.optimise import Run, Weights, as_arrays
from radiomap.models.training.rnn import train_rnn
from radiomap.models.training.sisae import Lessons, train_sisae

_MOST_CELLS = 2500


class Split:
    """All is made from `known`. Even cells laid around the `unseen` points would give those away."""

    def __init__(self, known: Survey, unseen: Survey, error_m: float, run: Run) -> None:
        self.known, self.unseen, self.run = known, unseen, run
        self._error_m = error_m
        self._networks: dict[Recipe, Weights] = {}

    @cached_property
    def cells(self) -> Cells:
        return Cells.covering(self.known, self._error_m, _MOST_CELLS)

    @cached_property
    def field(self) -> Field:
        return fit_field(self.known, self.cells)

    def augmenter(self) -> Augmenter:
        return Augmenter(self.known, self.cells, self.field, self.run.seeded())

    def network(self, recipe: Recipe, *, with_rnn: bool = False) -> Arrays:
        # Kept, since `posterior` blends in the very network that `sisae-rnn` is built on.
        single_scan = replace(recipe, rnn=SKIPPED)
        if single_scan not in self._networks:
            self.run.seeded()
            lessons = Lessons(self.known, recipe, self.augmenter() if recipe.augment else None)
            self._networks[single_scan] = train_sisae(lessons, recipe, self.run)
        weights, lessons = self._networks[single_scan], Lessons(self.known, recipe, None)
        if with_rnn and self.known.has_extent:
            weights = train_rnn(weights, lessons, self._error_m, recipe, self.run)
        return as_arrays(weights) | lessons.settings()
