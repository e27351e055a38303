"""Training the SISAE: its autoencoders one by one, then the whole of it on positions."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radiomap.models.data import FRESH_S, NONE, UNHEARD_DBM, Arrays, Survey
from radiomap.models.network import last_layer_input, normalise, output
from radiomap.models.recipes import Recipe
from radiomap.models.training import autoencoder
from radiomap.models.training.augment import Augmenter, Batch
from radiomap.models.training.optimise import (
    DEVICE,
    Dropout,
    Run,
    Weights,
    half_precision,
    normal,
    optimise,
    shuffled_rows,
    tensor,
)
from radiomap.models.training.projection import Projection, principal_components, standardised, usual_size

_MOST_INPUTS = 1000
_FLOOR_WEIGHT = 0.1


class Examples(NamedTuple):
    x: Tensor
    """Levels in [-1, 1]."""
    xy: Tensor
    """In the network's units."""
    floor: Tensor


class Lessons:
    """A survey as the network sees it."""

    def __init__(self, survey: Survey, recipe: Recipe, augmenter: Augmenter | None) -> None:
        self.survey, self.augmenter = survey, augmenter
        self._bounds_dbm = tensor(survey.bounds_dbm)
        self.max_age_s = FRESH_S if recipe.augment else np.inf
        self.centre_m, self.unit_m = np.zeros(2), 1.0
        if recipe.standardise:
            self.centre_m = survey.xy.mean(0)
            self.unit_m = max(float(np.sqrt(survey.xy.var(0).mean())), 1e-3)
        is_standing = survey.walk == NONE
        self.database_1 = survey.take(is_standing) if is_standing.any() else survey

    def settings(self) -> Arrays:
        age_limit = {"max_age_s": np.array([self.max_age_s])} if np.isfinite(self.max_age_s) else {}
        return age_limit | {
            "bounds_dbm": self.survey.bounds_dbm.astype(np.float32),
            "centre_m": self.centre_m,
            "unit_m": np.array([self.unit_m]),
        }

    def real(self, survey: Survey) -> Examples:
        scans = survey.fingerprints.fresh(self.max_age_s)
        x = normalise(tensor(scans.dense(scans.rss_dbm, UNHEARD_DBM)), self._bounds_dbm)
        return Examples(
            x, tensor((survey.xy - self.centre_m) / self.unit_m), tensor(survey.floor, torch.long)
        )

    def pool(self) -> Tensor:
        """The levels that the autoencoders learn from."""
        return self.augmenter.sample(self._levels)[0] if self.augmenter else self.real(self.database_1).x

    def batches(self, projection: Projection, size: int) -> Iterator[Examples]:
        if augmenter := self.augmenter:
            shift = tensor(augmenter.centre_m - self.centre_m)
            for x, xy, cell in augmenter.stream(lambda batch: projection(self._levels(batch)), size):
                yield Examples(x, (xy + shift) / self.unit_m, augmenter.cell_floor[cell])
        x, xy, floor = self.real(self.database_1)
        x = projection(x)
        for rows in shuffled_rows(len(x), size):
            yield Examples(x[rows], xy[rows], floor[rows])

    def _levels(self, batch: Batch) -> Tensor:
        rss_dbm = (batch.rss_dbm - UNHEARD_DBM).mul_(batch.heard).add_(UNHEARD_DBM)
        x: Tensor = normalise(rss_dbm, self._bounds_dbm)
        return x


def train_sisae(lessons: Lessons, recipe: Recipe, run: Run) -> Weights:
    x, survey = lessons.pool(), lessons.survey
    unchanged = Projection(torch.zeros_like(x[0]), torch.ones_like(x[0]))
    projection = _standardising(x, survey) if recipe.standardise else unchanged
    x = projection(x)
    weights = initial_weights(x.shape[1], survey.n_floors, recipe)
    if n_steps := run.n_steps(recipe.pretrain, len(lessons.database_1)):
        for layer in range(len(recipe.hidden)):
            w, b = weights[f"w{layer}"], weights[f"b{layer}"]
            batches = map(x.__getitem__, shuffled_rows(len(x), recipe.pretrain.batch))
            autoencoder.pretrain(w, b, batches, layer, n_steps, recipe, run)
            x = torch.relu(x @ w + b)
    _finetune(weights, lessons, projection, recipe, run)
    weights["w0"], weights["b0"] = projection.folded_into(weights["w0"], weights["b0"])
    return weights


def _standardising(x: Tensor, survey: Survey) -> Projection:
    # Back to one scale of decibels, and less for rare APs, whose weights few scans would ever correct.
    gain = tensor(np.diff(survey.bounds_dbm, axis=0)[0])
    variation = x.std(0) * gain
    gain *= variation / (variation + variation.mean() + 1e-6)
    if len(gain) <= _MOST_INPUTS:
        return standardised(x, gain)
    _, axes = principal_components(x * gain)
    # Unmixed, Adam would learn the faint components, which are mostly noise, as fast as the others.
    mix = torch.linalg.qr(normal(axes.shape[1], axes.shape[1], std=1.0)).Q
    return standardised(x, gain[:, None] * axes @ mix)


def initial_weights(n_inputs: int, n_floors: int, recipe: Recipe) -> Weights:
    weights, width = {}, recipe.hidden[-1]
    for layer, (inputs, units) in enumerate(pairwise((n_inputs, *recipe.hidden))):
        size = inputs**0.5 if layer else usual_size(inputs)
        weights[f"w{layer}"] = normal(inputs, units, std=1 / size if recipe.standardise else 0.1)
        weights[f"b{layer}"] = torch.full((units,), 0.1, device=DEVICE)
    weights["xy_w"] = normal(width, 2, std=0.01 if recipe.standardise else 1.0)
    weights["xy_b"] = torch.full((2,), 0.1, device=DEVICE)
    for name, outputs in (("floor", n_floors), ("spread", 1)):
        weights[f"{name}_w"] = torch.zeros(width, outputs, device=DEVICE)
        weights[f"{name}_b"] = torch.zeros(outputs, device=DEVICE)
    return weights


def position_loss(error: Tensor, recipe: Recipe) -> Tensor:
    squares = error.square().sum(1)
    return (squares + 1e-6).sqrt().mean() if recipe.distance_loss else squares.mean()


def _finetune(weights: Weights, lessons: Lessons, projection: Projection, recipe: Recipe, run: Run) -> None:
    survey, batches = lessons.survey, lessons.batches(projection, recipe.finetune.batch)
    is_rooms, dropped = not survey.has_extent, Dropout(recipe.dropout)

    def loss() -> Tensor:
        x, xy, floor = next(batches)
        with half_precision(recipe.bfloat16):
            hidden = torch.relu(last_layer_input(weights, x, torch.relu))
        hidden = dropped(hidden.float())
        if is_rooms:
            return functional.cross_entropy(output(weights, "floor", hidden), floor)
        error = output(weights, "xy", hidden) - xy
        # The paper has no floor and no spread, so those outputs only read its hidden layer.
        frozen = hidden.detach()
        log_spread = output(weights, "spread", frozen)[:, 0]
        total = position_loss(error, recipe) + functional.smooth_l1_loss(
            log_spread, (error.detach().norm(dim=1) + 1e-3).log()
        )
        if survey.n_floors > 1:
            floors = output(weights, "floor", hidden if recipe.distance_loss else frozen)
            total = total + _FLOOR_WEIGHT * functional.cross_entropy(floors, floor)
        return total

    n_steps = run.n_steps(recipe.finetune, len(lessons.database_1))
    optimise(
        list(weights.values()),
        loss,
        run,
        "fine-tuning",
        rate=recipe.finetune.rate,
        n_steps=n_steps,
        one_cycle=recipe.one_cycle,
    )
