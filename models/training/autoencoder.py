"""The improved sparse autoencoder of Bai et al."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from radiomap.models.recipes import Recipe
from radiomap.models.training.optimise import Run, half_precision, optimise

# The mean of a ReLU can be 0 or pass 1, where the divergence is undefined.
_MEAN_MARGIN = 1e-6


class Terms(NamedTuple):
    reconstruction: Tensor
    sparsity: Tensor
    weight_decay: Tensor
    activity: Tensor

    def loss(self, recipe: Recipe) -> Tensor:
        return (
            self.reconstruction
            + recipe.sparsity_weight * self.sparsity
            + recipe.weight_decay * self.weight_decay
            + recipe.activity_weight * self.activity
        )


def loss_terms(x: Tensor, w: Tensor, b: Tensor, c: Tensor, rho: float) -> Terms:
    """With h = relu(x W + b), x' = tanh(h W^T + c) and p the batch's mean of h:

    mean |x' - x|^2,  sum KL(rho || p),  |W|^2 / 2,  mean |h|^2.
    """
    h = torch.relu(torch.addmm(b, x, w))
    error = torch.tanh(torch.addmm(c, h, w.T)).float() - x
    h = h.float()
    p = h.mean(0).clamp(_MEAN_MARGIN, 1 - _MEAN_MARGIN)
    divergence = rho * torch.log(rho / p) + (1 - rho) * torch.log((1 - rho) / (1 - p))
    return Terms(_squares(error) / len(x), divergence.sum(), _squares(w) / 2, _squares(h) / len(x))


def pretrain(
    w: Tensor, b: Tensor, batches: Iterator[Tensor], layer: int, n_steps: int, recipe: Recipe, run: Run
) -> None:
    """Train one layer's `w` and `b`, in place, to reconstruct its inputs."""
    c = torch.full_like(w[:, 0], 0.1)

    def loss() -> Tensor:
        x = next(batches)
        with half_precision(recipe.bfloat16):
            return loss_terms(x, w, b, c, recipe.sparsity[layer]).loss(recipe)

    rate, name = recipe.pretrain.rate, f"autoencoder {layer + 1}"
    optimise([w, b, c], loss, run, name, rate=rate, n_steps=n_steps, one_cycle=recipe.one_cycle)


def _squares(values: Tensor) -> Tensor:
    return torch.dot(values.view(-1), values.view(-1))
