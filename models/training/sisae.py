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
    Run,
    Weights,
    half_precision,
    normal,
    optimise,
    shuffled_rows,
    tensor,
)

_PRETRAINING_SCANS = 4096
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
        return {
            "bounds_dbm": self.survey.bounds_dbm.astype(np.float32),
            "max_age_s": np.array([self.max_age_s]),
            "centre_m": self.centre_m,
            "unit_m": np.array([self.unit_m]),
        }

    def real(self, survey: Survey) -> Examples:
        scans = survey.fingerprints.fresh(self.max_age_s)
        x = normalise(tensor(scans.dense(scans.rss_dbm, UNHEARD_DBM)), self._bounds_dbm)
        return Examples(
            x, tensor((survey.xy - self.centre_m) / self.unit_m), tensor(survey.floor, torch.long)
        )

    def synthetic(self, augmenter: Augmenter, batch: Batch) -> Examples:
        x = normalise((batch.rss_dbm - UNHEARD_DBM) * batch.heard + UNHEARD_DBM, self._bounds_dbm)
        xy = (batch.xy + tensor(augmenter.centre_m - self.centre_m)) / self.unit_m
        return Examples(x, xy, augmenter.cell_floor[batch.cell])

    def pool(self) -> Examples:
        """The scans that the autoencoders learn from."""
        if augmenter := self.augmenter:
            parts = [
                self.synthetic(augmenter, augmenter.batch(512)) for _ in range(_PRETRAINING_SCANS // 512)
            ]
            return Examples(*map(torch.cat, zip(*parts, strict=True)))
        return self.real(self.database_1)

    def batches(self, size: int) -> Iterator[Examples]:
        while augmenter := self.augmenter:
            yield self.synthetic(augmenter, augmenter.batch(size))
        everything = self.pool()
        for rows in shuffled_rows(len(everything.x), size):
            yield Examples(*(column[rows] for column in everything))


def train_sisae(lessons: Lessons, recipe: Recipe, run: Run) -> Weights:
    x = lessons.pool().x
    weights = initial_weights(x, lessons.survey, recipe)
    if n_steps := run.n_steps(recipe.pretrain, len(lessons.database_1)):
        x = (x - weights["input_centre"]) * weights["input_gain"]
        for layer in range(len(recipe.hidden)):
            w, b = weights[f"w{layer}"], weights[f"b{layer}"]
            batches = map(x.__getitem__, shuffled_rows(len(x), recipe.pretrain.batch))
            autoencoder.pretrain(w, b, batches, layer, n_steps, recipe, run)
            x = torch.relu(x @ w + b)
    _finetune(weights, lessons, recipe, run)
    return weights


def initial_weights(x: Tensor, survey: Survey, recipe: Recipe) -> Weights:
    n_aps, width = x.shape[1], recipe.hidden[-1]
    weights = {"input_centre": torch.zeros_like(x[0]), "input_gain": torch.ones_like(x[0])}
    if recipe.standardise:
        # Back to one scale of decibels, and less for rare APs, whose weights few scans would ever correct.
        gain = tensor(np.diff(survey.bounds_dbm, axis=0)[0])
        variation = x.std(0) * gain
        gain *= variation / (variation + variation.mean() + 1e-6)
        size = ((x - x.mean(0)) * gain).square().sum(1).mean().sqrt().clamp(min=1)
        weights = {"input_centre": x.mean(0), "input_gain": gain / size * min(n_aps, 64) ** 0.5}
    for layer, (inputs, units) in enumerate(pairwise((n_aps, *recipe.hidden))):
        fan_in = inputs if layer else min(inputs, 64)
        weights[f"w{layer}"] = normal(inputs, units, std=fan_in**-0.5 if recipe.standardise else 0.1)
        weights[f"b{layer}"] = torch.full((units,), 0.1, device=DEVICE)
    weights["xy_w"] = normal(width, 2, std=0.01 if recipe.standardise else 1.0)
    weights["xy_b"] = torch.full((2,), 0.1, device=DEVICE)
    for name, outputs in (("floor", survey.n_floors), ("spread", 1)):
        weights[f"{name}_w"] = torch.zeros(width, outputs, device=DEVICE)
        weights[f"{name}_b"] = torch.zeros(outputs, device=DEVICE)
    return weights


def position_loss(error: Tensor, recipe: Recipe) -> Tensor:
    squares = error.square().sum(1)
    return (squares + 1e-6).sqrt().mean() if recipe.distance_loss else squares.mean()


def dropped(hidden: Tensor, share: float) -> Tensor:
    """Dropout, from one random byte per unit: torch's own costs as much as the layer on a CPU."""
    cut = round(share * 256)
    noise = torch.randint(-(2**63), 2**63 - 1, (-(-hidden.numel() // 8),), device=hidden.device)
    kept = noise.view(torch.uint8)[: hidden.numel()].view_as(hidden) >= cut
    return hidden * (kept.to(hidden.dtype) * (256 / (256 - cut)))


def _finetune(weights: Weights, lessons: Lessons, recipe: Recipe, run: Run) -> None:
    batches, is_rooms = lessons.batches(recipe.finetune.batch), not lessons.survey.has_extent

    def loss() -> Tensor:
        x, xy, floor = next(batches)
        with half_precision(recipe.bfloat16):
            hidden = torch.relu(last_layer_input(weights, x, torch.relu))
        hidden = dropped(hidden, recipe.dropout).float()
        if is_rooms:
            return functional.cross_entropy(output(weights, "floor", hidden), floor)
        error = output(weights, "xy", hidden) - xy
        # The paper has no floor and no spread, so those outputs only read its hidden layer.
        frozen = hidden.detach()
        log_spread = output(weights, "spread", frozen)[:, 0]
        total = position_loss(error, recipe) + functional.smooth_l1_loss(
            log_spread, (error.detach().norm(dim=1) + 1e-3).log()
        )
        if lessons.survey.n_floors > 1:
            floors = output(weights, "floor", hidden if recipe.distance_loss else frozen)
            total = total + _FLOOR_WEIGHT * functional.cross_entropy(floors, floor)
        return total

    trained = [value for name, value in weights.items() if not name.startswith("input")]
    n_steps = run.n_steps(recipe.finetune, len(lessons.database_1))
    optimise(
        trained,
        loss,
        run,
        "fine-tuning",
        rate=recipe.finetune.rate,
        n_steps=n_steps,
        one_cycle=recipe.one_cycle,
    )
