"""Linear maps of a network's inputs that make it quicker to train."""

from typing import NamedTuple

import torch
from torch import Tensor

_COMPONENTS = 256
_EVEN_INPUTS = 64


class Projection(NamedTuple):
    """Features are (inputs - mean) x matrix. A matrix of one dimension stands for a diagonal one."""

    mean: Tensor
    matrix: Tensor

    def __call__(self, inputs: Tensor) -> Tensor:
        centred = inputs - self.mean
        return centred @ self.matrix if self.matrix.ndim == 2 else centred.mul_(self.matrix)

    def folded_into(self, w: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        """The layer that does to inputs what this one does to features."""
        w = self.matrix @ w if self.matrix.ndim == 2 else self.matrix[:, None] * w
        return w, b - self.mean @ w


def standardised(inputs: Tensor, matrix: Tensor) -> Projection:
    """With the matrix scaled so that features are as large together as `usual_size` says."""
    mean = inputs.mean(0)
    features = Projection(mean, matrix)(inputs)
    size = features.square().sum(1).mean().sqrt().clamp(min=1e-3)
    return Projection(mean, matrix * (usual_size(features.shape[1]) / size))


def usual_size(n_features: int) -> float:
    return float(min(n_features, _EVEN_INPUTS) ** 0.5)


def principal_components(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Their sizes, and their axes as columns."""
    return torch.svd_lowrank(inputs - inputs.mean(0), min(_COMPONENTS, inputs.shape[1]))[1:]
