"""Training `posterior`: each kind of evidence, and then their weights."""

from collections.abc import Sequence

import numpy as np

from radiomap.models.data import Arrays, Fingerprints, Floats, numbered
from radiomap.models.estimates import Estimates, passes, prefixed
from radiomap.models.locator import locate_all
from radiomap.models.posterior import Posterior
from radiomap.models.recipes import Recipe, recipe_for
from radiomap.models.training import blend, tables
from radiomap.models.training.cell_network import train_cell_network
from radiomap.models.training.split import Split

_IMPOSSIBLE = -300.0
_SISAE_SHARES = (0.0, 0.15, 0.3, 0.45)


def train_posterior(checks: Sequence[Split], whole: Split, recipe: Recipe) -> tuple[Arrays, Estimates]:
    """The final arrays, and the estimates for each check's unseen scans."""
    models, rng = [_unblended(split, recipe) for split in checks], whole.run.seeded()
    width, clean, evidence, labels = max(len(split.cells) for split in checks), [], [], []
    for model, split in zip(models, checks, strict=True):
        cells, truth = split.cells, split.unseen
        clean.append(_evidence(model, truth.fingerprints))
        for scores in (clean[-1], _evidence(model, blend.on_another_day(truth.fingerprints, rng))):
            evidence.append(_padded(scores, width, _IMPOSSIBLE))
            labels.append(_padded(cells.soft_labels(truth.xy, truth.floor, 0.7 * cells.size_m), width, 0))
    has_extent = whole.known.has_extent
    # In a room, scans a few seconds apart stand in for points.
    n_points = sum(
        numbered(split.unseen.floor, split.unseen.xy).max() + 1 if has_extent else len(split.unseen) // 4
        for split in checks
    )
    weights = blend.fit_weights(np.concatenate(evidence, 1), np.vstack(labels), n_points)
    final = _unblended(whole, recipe)
    for model in (*models, final):
        model.arrays["weights"] = weights * (blend.SHARPENING if has_extent else 1.0)
    held_out = [model.summarise(model.blend(scores)) for model, scores in zip(models, clean, strict=True)]
    return final.arrays, _with_best_share(final, checks, models, Estimates.join(held_out))


def _with_best_share(
    final: Posterior, checks: Sequence[Split], models: Sequence[Posterior], held_out: Estimates
) -> Estimates:
    """Set how far the answer is drawn towards the SISAE's, and return the held-out answers so drawn."""
    pairs = zip(models, checks, strict=True)
    guesses = Estimates.join([locate_all(model.sisae, split.unseen.fingerprints) for model, split in pairs])
    truth = np.vstack([split.unseen.xy for split in checks])

    def drawn(share: float) -> Estimates:
        final.arrays["sisae_share"] = np.array([share])
        return final.drawn_to(guesses, held_out)

    errors_m = {share: np.linalg.norm(drawn(share).xy - truth, axis=1).mean() for share in _SISAE_SHARES}
    return drawn(min(errors_m, key=errors_m.__getitem__))


def _unblended(split: Split, recipe: Recipe) -> Posterior:
    cells, survey = split.cells, split.known
    sisae = split.network(recipe_for("sisae", recipe))
    return Posterior(
        {
            "centre_m": cells.xy.mean(0),
            "cell_xy": (cells.xy - cells.xy.mean(0)).astype(np.float32),
            "cell_floor": cells.floor,
            "size_m": np.array([cells.size_m], np.float32),
            "n_floors": np.array([survey.n_floors]),
            **prefixed("likelihood", tables.likelihood_tables(survey, split.field)),
            **prefixed("neighbours", tables.neighbour_tables(survey, cells)),
            **prefixed(
                "network", train_cell_network(split.augmenter(), cells, recipe.cell_network, split.run)
            ),
            **prefixed("sisae", sisae),
        }
    )


def _evidence(model: Posterior, scans: Fingerprints) -> Floats:
    parts = map(scans.take, passes(len(scans)))
    scores = np.concatenate([model.evidence(part, model.sisae.locate(part)) for part in parts], 1)
    scores -= scores.max(2, keepdims=True)
    return scores


def _padded(values: Floats, width: int, fill: float) -> Floats:
    """Each check has cells of its own, and their numbers differ."""
    return np.pad(
        values, [*[(0, 0)] * (values.ndim - 1), (0, width - values.shape[-1])], constant_values=fill
    )
