"""From a snapshot to models, each with its lineage."""

import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from radiomap import __version__
from radiomap.errors import RadioMapError
from radiomap.model import Model
from radiomap.models.estimates import prefixed
from radiomap.models.gate import fit_gate
from radiomap.models.recipes import DEFAULT, METHODS, RNN_METHODS, Recipe, settings_of
from radiomap.progress import Progress, silent
from radiomap.recipe_files import RecipeSource, load_recipe
from radiomap.snapshot import Snapshot
from radiomap.surveys import surveys_of

if TYPE_CHECKING:
    from radiomap.models.training.fit import Fitted


@dataclass(frozen=True)
class Plan:
    methods: tuple[str, ...]
    recipe: Recipe
    seed: int


@dataclass(frozen=True)
class Trained:
    model: Model
    lineage: dict[str, Any]
    loss: float
    """The mean held-out error, or without positions the share of wrong places."""


def plan(methods: Sequence[str], recipe: RecipeSource = DEFAULT, seed: int = 0) -> Plan:
    """Check what a user asked for, before any work is done."""
    if unknown := set(methods) - set(METHODS):
        raise RadioMapError(f"There is no method {min(unknown)}. The methods are {', '.join(METHODS)}.")
    if not 0 <= seed < 2**63:
        raise RadioMapError("The seed is a whole number from 0 up.")
    recipe = load_recipe(recipe)
    # Whoever names a recipe for the network wants that network, and not a rival in its place.
    usual = ("sisae-rnn", "posterior") if recipe == DEFAULT else ("sisae-rnn",)
    return Plan(tuple(dict.fromkeys(methods)) or usual, recipe, seed)


def train(
    snapshot: Snapshot, plan: Plan, progress: Progress = silent, *, validate: bool = True
) -> list[Trained]:
    """Without `validate`, networks skip their held-out runs, and their radius and figures are WKNN's."""
    surveys = surveys_of(snapshot)
    from radiomap.models.training.fit import Fitter
    from radiomap.models.training.optimise import DEVICE

    gate = prefixed("gate", fit_gate(surveys.labelled))
    fitters = {part: Fitter(survey, plan.seed, progress) for part, survey in surveys.parts.items()}
    versions = {"radiomap": __version__, "python": platform.python_version(), "device": DEVICE.type}
    versions |= {package: version(package) for package in ("torch", "numpy")}
    results = []
    for method in plan.methods:
        started, arrays, figures, notes = time.perf_counter(), dict(gate), dict[str, Any](), []
        for part, fitter in fitters.items():
            fitted = fitter.fit(method, plan.recipe, validate=validate)
            if not all(np.isfinite(array).all() for array in fitted.arrays.values()):
                raise RadioMapError(
                    f"Training {method} diverged. Lower the recipe's rates, or try another seed."
                )
            arrays |= prefixed(part, fitted.arrays)
            figures = _figures(part, fitted, fitter.baseline) | figures
        if method in RNN_METHODS and "position" in fitters and not fitters["position"].has_walks:
            notes.append(
                "The survey has no walks, so the RNN learnt from walks simulated over the radio map."
            )
        if "position.estimator.v" in arrays and not arrays["position.estimator.v"].any():
            notes.append("The RNN did not help on held-out walks, so each scan gets the SISAE's answer.")
        lineage = {
            "method": method,
            "recipe": settings_of(method, plan.recipe),
            "seed": plan.seed,
            "versions": versions,
            "validation": figures,
            "notes": notes,
            "train_s": round(time.perf_counter() - started, 1),
        }
        loss = figures["mean_m"] if "mean_m" in figures else 1 - figures["place_hit"]
        results.append(Trained(Model(replace(surveys.legend, method=method), arrays), lineage, loss))
    return results


def _figures(part: str, fitted: "Fitted", baseline: "Fitted") -> dict[str, Any]:
    figures: dict[str, Any] = {"scans": len(fitted.truth)}
    for prefix, estimates in (
        ("", fitted.held_out),
        ("wknn_", baseline.held_out.take(slice(len(fitted.truth)))),
    ):
        hit = round(float(np.mean(estimates.floor == fitted.truth.floor)), 3)
        if part == "place":
            figures[f"{prefix}place_hit"] = hit
            continue
        errors_m = np.linalg.norm(estimates.xy - fitted.truth.xy, axis=1)
        figures[f"{prefix}mean_m"] = round(float(errors_m.mean()), 2)
        for name, percent in (("median_m", 50), ("p90_m", 90)):
            figures[prefix + name] = round(float(np.percentile(errors_m, percent)), 2)
        if not prefix:
            figures["quantiles_m"] = np.percentile(errors_m, range(0, 101, 5)).astype(float).round(2).tolist()
        if fitted.truth.n_floors > 1:
            figures[f"{prefix}floor_hit"] = hit
    return figures
