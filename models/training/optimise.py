"""The training loop that every network shares."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from radiomap.models.data import Arrays
from radiomap.models.recipes import Stage

Weights = dict[str, Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_MASK_SHIFTS = 2**18
_ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-8,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}


@dataclass(frozen=True)
class Run:
    """What one fit needs besides its data."""

    seed: int
    progress: Callable[[str, int, int], None]
    title: str = ""
    effort: float = 1.0
    """Scales stages that are counted in steps: a fit that only serves validation gets fewer."""

    def seeded(self) -> np.random.Generator:
        """Reset torch's generator, and return one for NumPy."""
        torch.manual_seed(self.seed)
        return np.random.default_rng(self.seed)

    def n_steps(self, stage: Stage, n_scans: int) -> int:
        return stage.n_steps(n_scans) if stage.epochs else int(np.ceil(stage.steps * self.effort))


def tensor(array: Any, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.tensor(np.asarray(array), dtype=dtype, device=DEVICE)


def normal(*shape: int, std: float, mean: float = 0.0) -> Tensor:
    return torch.randn(shape, device=DEVICE) * std + mean


def as_arrays(weights: Weights) -> Arrays:
    return {name: value.detach().cpu().numpy() for name, value in weights.items()}


def shuffled_rows(n_rows: int, batch: int) -> Iterator[Tensor]:
    """Batches of row numbers, epoch after epoch."""
    while True:
        yield from torch.split(torch.randperm(n_rows, device=DEVICE), batch)


class Dropout:
    """Masks are slices of one long draw: torch's own dropout costs as much as the layer on a CPU."""

    def __init__(self, share: float) -> None:
        self._share, self._masks = share, torch.empty(0)

    def __call__(self, hidden: Tensor) -> Tensor:
        if not self._share:
            return hidden
        size = hidden.numel()
        if len(self._masks) < size + _MASK_SHIFTS:
            ones = torch.ones(size + _MASK_SHIFTS, device=DEVICE)
            self._masks = torch.dropout(ones, self._share, train=True)
        start = int(torch.randint(_MASK_SHIFTS, ()))
        return hidden * self._masks[start : start + size].view_as(hidden)


def half_precision(wanted: bool = True) -> AbstractContextManager[Any]:
    """bfloat16 products, where the hardware has them; emulated, they are slower than float32."""
    if DEVICE.type == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=wanted and is_fast)


def optimise(
    parameters: list[Tensor],
    loss: Callable[[], Tensor],
    run: Run,
    name: str,
    *,
    rate: float,
    n_steps: int,
    one_cycle: bool,
    decay: float = 0.0,
) -> None:
    """Take Adam steps on `parameters` alone. `loss` draws its own batch."""
    for parameter in parameters:
        parameter.requires_grad_(True)
    # The optimiser classes import torch's compiler, which takes over a second.
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    counts = [torch.zeros((), device=DEVICE) for _ in parameters]
    for step in range(n_steps):
        done = (step + 0.5) / n_steps
        share = min(done / 0.1, (1 - done) / 0.9) if one_cycle else 1.0
        gradients = [
            each.contiguous() for each in torch.autograd.grad(loss(), parameters, materialize_grads=True)
        ]
        with torch.no_grad():
            adamw(
                parameters,
                gradients,
                means,
                squares,
                [],
                counts,
                lr=rate * share,
                weight_decay=decay,
                **_ADAM,
            )
        if step % 20 == 0:
            run.progress(f"{run.title}: {name}", step, n_steps)
    for parameter in parameters:
        parameter.requires_grad_(False)
    run.progress(f"{run.title}: {name}", n_steps, n_steps)
