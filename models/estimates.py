"""What a method says about scans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from radiomap.models.data import Arrays, Floats, Ints

_SCANS_PER_PASS = 128


class Estimates(NamedTuple):
    xy: Floats
    """(scans, 2)."""
    floor_chances: Floats
    """(scans, floors)."""
    spread_m: Floats
    """The method's own guess at each error, before calibration."""
    shape: Floats
    """(scans, 2, 2): the directions in which the error may lie, as a covariance of trace 2."""

    @classmethod
    def round(cls, xy: Floats, floor_chances: Floats, spread_m: Floats) -> Estimates:
        """Estimates that are equally unsure in every direction."""
        return cls(xy, floor_chances, spread_m, np.tile(np.eye(2), (len(xy), 1, 1)))

    @staticmethod
    def join(parts: Sequence[Estimates]) -> Estimates:
        return parts[0] if len(parts) == 1 else Estimates(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def floor(self) -> Ints:
        floor: Ints = self.floor_chances.argmax(1)
        return floor

    def take(self, rows: Any) -> Estimates:
        return Estimates(*(column[rows] for column in self))


def passes(count: int, size: int = _SCANS_PER_PASS) -> Iterator[slice]:
    """Slices short enough that a dense matrix per slice stays in the cache."""
    return (slice(start, start + size) for start in range(0, count, size))


def softmax(scores: Floats) -> Floats:
    # The cut keeps denormal numbers, which are slow, out of later products.
    chances: Floats = np.exp(np.maximum(scores - scores.max(-1, keepdims=True), -40))
    chances /= chances.sum(-1, keepdims=True)
    return chances


def distances(points: Floats, others: Floats) -> Floats:
    """(points, others) metres in the plane."""
    squares = squared_distances(points, others)
    return np.sqrt(squares, out=squares)


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares: Floats = np.square(points[:, :1] - others[:, 0])
    squares += np.square(points[:, 1:2] - others[:, 1])
    return squares


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}
