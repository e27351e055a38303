"""Training the posterior's network: a chance for every cell, from soft labels."""

import torch
from torch import Tensor

from radiomap.models.cells import Cells
from radiomap.models.data import Arrays
from radiomap.models.evidence import network_inputs, network_scores
from radiomap.models.recipes import Stage
from radiomap.models.training.augment import Augmenter, Batch
from radiomap.models.training.optimise import DEVICE, Run, as_arrays, half_precision, normal, optimise, tensor
from radiomap.models.training.projection import Projection, principal_components, standardised

_HIDDEN = 256
_WHITENING = 0.3
_LABEL_LENGTH = 0.45  # in typical errors


def train_cell_network(augmenter: Augmenter, cells: Cells, stage: Stage, run: Run) -> Arrays:
    projection = _whitening(augmenter.sample(_inputs)[0])
    whiten = projection.matrix
    batches = augmenter.stream(lambda batch: projection(_inputs(batch)), stage.batch)
    labels = tensor(
        cells.soft_labels(cells.xy, cells.floor, max(_LABEL_LENGTH * cells.error_m, 0.7 * cells.size_m))
    )
    weights = {}
    for layer, shape in enumerate([(whiten.shape[1], _HIDDEN), (_HIDDEN, _HIDDEN), (_HIDDEN, len(cells))]):
        weights[f"w{layer}"] = normal(*shape, std=0.6 * shape[0] ** -0.5)
        weights[f"b{layer}"] = torch.zeros(shape[1], device=DEVICE)

    def loss() -> Tensor:
        features, _, cell = next(batches)
        with half_precision():
            scores: Tensor = network_scores(weights, features, torch.relu)
        # The gradient of the cross entropy, written out: it is half the work of autograd's.
        gradient = torch.softmax(scores.detach(), 1, torch.float32).sub_(labels[cell])
        return torch.dot(scores.view(-1), gradient.to(scores.dtype).view(-1)) / stage.batch

    n_steps = run.n_steps(stage, len(cells))
    optimise(
        list(weights.values()),
        loss,
        run,
        "cell network",
        rate=stage.rate,
        n_steps=n_steps,
        one_cycle=True,
        decay=0.05,
    )
    return as_arrays(
        weights | {"whiten": whiten.view(2, -1, whiten.shape[1]), "centre": projection.mean @ whiten}
    )


def _inputs(batch: Batch) -> Tensor:
    return torch.cat(network_inputs(batch.rss_dbm, batch.heard), 1)


def _whitening(inputs: Tensor) -> Projection:
    """Principal components, partly evened out: the fine differences between near cells are learnt sooner."""
    sizes, axes = principal_components(inputs)
    return standardised(inputs, (axes * (sizes + 0.02 * sizes[0] + 1e-6) ** -_WHITENING).contiguous())
