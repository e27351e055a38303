"""How a network is trained, and the paper's methods as variations on it."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Stage:
    """One run of Adam. Its length is `epochs` passes over the scans, or else `steps` batches."""

    rate: float
    batch: int
    epochs: int = 0
    steps: int = 0

    def n_steps(self, n_scans: int) -> int:
        return self.epochs * math.ceil(n_scans / self.batch) or self.steps


@dataclass(frozen=True)
class Recipe:
    """The defaults of the fields are the settings of Bai et al."""

    name: str = "paper"
    hidden: tuple[int, ...] = (200, 400, 800)
    sparsity: tuple[float, ...] = (0.04, 0.01, 0.02)
    sparsity_weight: float = 10.0
    weight_decay: float = 0.001
    activity_weight: float = 0.1
    dropout: float = 0.2
    pretrain: Stage = Stage(rate=0.001, batch=128, epochs=1000)
    finetune: Stage = Stage(rate=0.005, batch=128, epochs=200)
    rnn: Stage = Stage(rate=0.001, batch=128, epochs=200)
    cell_network: Stage = Stage(rate=0.005, batch=256, steps=1000)
    """Of `posterior`."""
    one_cycle: bool = False
    """Raise and then lower each stage's rate."""
    standardise: bool = False
    """Centre and scale inputs and positions, and start weights at a size that suits their layer."""
    distance_loss: bool = False
    """Minimise the error and not its square, and let the floor shape the hidden layers."""
    augment: bool = False
    """Train on fresh variations of all scans, without stale readings, and not on database 1 as it is."""
    online_previous: bool = False
    """Train the RNN on what it meets online: the last estimate, as an offset from the present one."""
    bfloat16: bool = True
    """Multiply in 16 bits where the hardware can. Weights stay in 32."""


PAPER = Recipe()
DEFAULT = Recipe(
    name="default",
    sparsity_weight=0.01,
    weight_decay=0.0001,
    activity_weight=0.01,
    dropout=0.05,
    pretrain=Stage(rate=0.001, batch=128, steps=60),
    finetune=Stage(rate=0.0035, batch=192, steps=1150),
    rnn=Stage(rate=0.003, batch=256, steps=100),
    one_cycle=True,
    standardise=True,
    distance_loss=True,
    augment=True,
    online_previous=True,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}

SKIPPED = Stage(rate=0.0, batch=1)
_NETWORKS: dict[str, dict[str, Any]] = {
    "mlp": {"hidden": (50,), "sparsity": (0.04,), "pretrain": SKIPPED},
    "dnn": {"pretrain": SKIPPED},
    "sae": {"sparsity_weight": 0.0, "weight_decay": 0.0, "activity_weight": 0.0},
    "ssae": {"activity_weight": 0.0},
    "sisae": {},
}
NEIGHBOUR_METHODS = ("knn", "wknn")
SINGLE_SCAN_METHODS = (*NEIGHBOUR_METHODS, *_NETWORKS)
RNN_METHODS = ("dnn-rnn", "sae-rnn", "ssae-rnn", "sisae-rnn")
METHODS = ("posterior", *SINGLE_SCAN_METHODS, *RNN_METHODS)


def recipe_for(method: str, recipe: Recipe) -> Recipe:
    """The recipe without the parts that a method lacks."""
    rnn = recipe.rnn if method in RNN_METHODS else SKIPPED
    return replace(recipe, **_NETWORKS[method.removesuffix("-rnn")], rnn=rnn)


def settings_of(method: str, recipe: Recipe) -> dict[str, Any]:
    """The settings that bear on a method, for its lineage."""
    if method in NEIGHBOUR_METHODS:
        return {}
    if method == "posterior":
        return asdict(recipe_for("sisae", recipe))
    return {
        name: value for name, value in asdict(recipe_for(method, recipe)).items() if name != "cell_network"
    }
