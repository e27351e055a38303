"""Training V, through which the previous position joins the frozen SISAE."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from radiomap.models.data import Floats, Ints, Survey
from radiomap.models.network import last_layer_input, output, trusted_offset, with_previous
from radiomap.models.recipes import Recipe
from radiomap.models.tracking import MAX_GAP_S
from radiomap.models.training.optimise import Dropout, Run, Weights, normal, optimise, shuffled_rows, tensor
from radiomap.models.training.sisae import Lessons, position_loss
from radiomap.models.walks import walked

_SIMULATED_STEPS = 2048
_MOST_STEPS = 8192
_FASTEST_M_S = 1.6


class Steps(NamedTuple):
    """Pairs of consecutive scans, as rows of a survey."""

    before: Ints
    now: Ints
    gaps_s: Floats


def walked_steps(survey: Survey) -> Steps:
    """Those of database 2."""
    order, gaps_s = walked(survey)
    follows = np.flatnonzero(gaps_s <= MAX_GAP_S)
    return Steps(order[follows - 1], order[follows], gaps_s[follows])


def simulated_steps(survey: Survey, rng: np.random.Generator) -> Steps:
    """Steps over the radio map at many speeds and headings, each ending at a scan taken about there."""
    now = rng.integers(len(survey), size=_SIMULATED_STEPS)
    gaps_s = rng.choice([1.0, 1.0, 2.0, 4.0], len(now))
    step = rng.uniform(0, _FASTEST_M_S, len(now)) * gaps_s * np.exp(2j * np.pi * rng.random(len(now)))
    # The jitter shares the steps out among the scans of a point.
    spots = np.column_stack([survey.xy + rng.normal(0, 1e-3, survey.xy.shape), survey.floor * 1e6])
    tree = KDTree(spots)
    point = tree.query(spots[now] + np.column_stack([step.real, step.imag, np.zeros(len(now))]))[1]
    before = tree.query(spots[point] + rng.normal(0, 1e-3, (len(now), 3)))[1]
    return Steps(np.asarray(before), now, gaps_s)


def train_rnn(sisae: Weights, lessons: Lessons, error_m: float, recipe: Recipe, run: Run) -> Weights:
    """The SISAE's weights, unchanged, and V."""
    rng, survey = run.seeded(), lessons.survey
    steps = walked_steps(survey)
    if not len(steps.now):
        steps = simulated_steps(survey, rng)
    if recipe.online_previous:
        chosen = rng.permutation(len(steps.now))[:_MOST_STEPS]
        steps = Steps._make(column[chosen] for column in steps)
    before, now = (lessons.real(survey.take(rows)) for rows in (steps.before, steps.now))
    total = last_layer_input(sisae, now.x, torch.relu)
    weights = sisae | {"v": normal(2, recipe.hidden[-1], mean=-0.01, std=0.01)}
    previous = before.xy
    if recipe.online_previous:
        weights["v"].zero_()
        weights["reach"] = tensor([3 * error_m / lessons.unit_m, error_m / _FASTEST_M_S + 2])
        offset = _estimate(sisae, last_layer_input(sisae, before.x, torch.relu)) - _estimate(sisae, total)
        previous = trusted_offset(offset, tensor(steps.gaps_s), weights["reach"])
    batches = shuffled_rows(len(total), recipe.rnn.batch)
    dropped = Dropout(0.0 if recipe.online_previous else recipe.dropout)

    def loss() -> Tensor:
        rows = next(batches)
        hidden = with_previous(weights, total[rows], previous[rows], torch.relu)
        return position_loss(output(weights, "xy", dropped(hidden)) - now.xy[rows], recipe)

    n_steps = run.n_steps(recipe.rnn, len(total))
    optimise(
        [weights["v"]], loss, run, "RNN", rate=recipe.rnn.rate, n_steps=n_steps, one_cycle=recipe.one_cycle
    )
    return weights


def _estimate(weights: Weights, total: Tensor) -> Tensor:
    xy: Tensor = output(weights, "xy", torch.relu(total))
    return xy
