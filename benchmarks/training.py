"""The published schedule on the sample office: radiomap beside plain eager float32 torch.

python benchmarks/training.py

Both are timed on a hundredth of each stage's epochs, and scaled. The default recipe is timed whole.
"""

import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import torch
from common import best_s, table
from torch import nn

from radiomap import RadioMap, sample, training
from radiomap.models.recipes import DEFAULT, PAPER
from radiomap.models.training.optimise import Run
from radiomap.models.training.rnn import train_rnn, walked_steps
from radiomap.models.training.sisae import Lessons, train_sisae
from radiomap.progress import silent
from radiomap.surveys import surveys_of

SLICE = 100
SLICED = replace(
    PAPER,
    **{
        name: replace(stage := getattr(PAPER, name), epochs=stage.epochs // SLICE)
        for name in ("pretrain", "finetune", "rnn")
    },
)


def descend(parameters, loss, n_rows, stage):
    adam = torch.optim.Adam(parameters, stage.rate)
    for _ in range(stage.epochs):
        for rows in torch.randperm(n_rows).split(stage.batch):
            adam.zero_grad()
            loss(rows).backward()
            adam.step()


def plain_autoencoder(layer, x, rho):
    bias = nn.Parameter(torch.full((x.shape[1],), 0.1))

    def loss(rows):
        hidden = layer(x[rows]).relu()
        mean = hidden.mean(0).clamp(1e-6, 1 - 1e-6)
        divergence = rho * (rho / mean).log() + (1 - rho) * ((1 - rho) / (1 - mean)).log()
        error = (hidden @ layer.weight + bias).tanh() - x[rows]
        penalties = 10 * divergence.sum() + 0.0005 * (layer.weight**2).sum() + 0.1 * (hidden**2).sum(1).mean()
        return (error**2).sum(1).mean() + penalties

    descend([*layer.parameters(), bias], loss, len(x), SLICED.pretrain)
    return layer(x).relu().detach()


def plain(points, before, now):
    layers = [nn.Linear(*sizes) for sizes in pairwise((points.x.shape[1], *PAPER.hidden, 2))]
    for layer in layers:
        nn.init.normal_(layer.weight, std=1 if layer is layers[-1] else 0.1)
        nn.init.constant_(layer.bias, 0.1)
    x = points.x
    for layer, rho in zip(layers, PAPER.sparsity, strict=False):
        x = plain_autoencoder(layer, x, rho)
    lower = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    upper = nn.Sequential(nn.ReLU(), nn.Dropout(0.2), layers[3])
    network, v = nn.Sequential(lower, upper), nn.Parameter(torch.randn(2, 800) * 0.01 - 0.01)
    descend(
        network.parameters(),
        lambda rows: nn.functional.mse_loss(network(points.x[rows]), points.xy[rows]),
        len(x),
        SLICED.finetune,
    )
    network.requires_grad_(False)
    descend(
        [v],
        lambda rows: nn.functional.mse_loss(upper(lower(now.x[rows]) + before.xy[rows] @ v), now.xy[rows]),
        len(now.x),
        SLICED.rnn,
    )


def main():
    with tempfile.TemporaryDirectory() as folder, RadioMap(Path(folder) / "site.db") as site:
        sample.write(Path(folder))
        list(site.ingest_all(Path(folder) / name for name in (sample.REFERENCE_POINTS, sample.TRAINING_WALK)))
        snapshot = site.snapshots.load()
    survey, run = surveys_of(snapshot).parts["position"], Run(0, silent)
    lessons, steps = Lessons(survey, SLICED, None), walked_steps(survey)
    examples = [lessons.real(lessons.database_1), *(lessons.real(survey.take(rows)) for rows in steps[:2])]
    plain_s = SLICE * best_s(lambda: plain(*examples), 2)
    plan = training.plan(["sisae-rnn"], DEFAULT)
    seconds = {
        "plain torch, the published schedule, one fit": plain_s,
        "`--recipe paper`, one fit": SLICE
        * best_s(lambda: train_rnn(train_sisae(lessons, SLICED, run), lessons, 1.0, SLICED, run), 2),
        "default recipe, one fit": best_s(lambda: training.train(snapshot, plan, validate=False), 2),
        "default recipe, with its validation fits": best_s(lambda: training.train(snapshot, plan), 1),
    }
    table(
        ("Work", "Seconds", "Times as fast"),
        ((name, value, plain_s / value) for name, value in seconds.items()),
    )


if __name__ == "__main__":
    main()
