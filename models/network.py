"""The SISAE and its RNN. The forward pass takes NumPy arrays or torch tensors alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radiomap.models.data import UNHEARD_DBM, Arrays, Fingerprints, Floats
from radiomap.models.estimates import Estimates, softmax

Activation = Callable[[Any], Any]


def relu(values: Any) -> Any:
    return np.maximum(values, 0)


def normalise(rss_dbm: Any, bounds_dbm: Any) -> Any:
    """(scans, APs) levels in [-1, 1]. Levels outside the bounds are clipped, and a constant AP gives -1."""
    low, high = bounds_dbm
    span = high - low
    x = rss_dbm - low
    x *= 2 * (span > 0) / span.clip(min=1e-3)
    x -= 1
    return x.clip(-1, 1)


def last_layer_input(weights: Arrays, x: Any, activation: Activation = relu) -> Any:
    """h2 W3 + b3: the last hidden layer before the previous position joins it."""
    total = x @ weights["w0"] + weights["b0"]
    layer = 1
    while f"w{layer}" in weights:
        total = activation(total) @ weights[f"w{layer}"] + weights[f"b{layer}"]
        layer += 1
    return total


def output(weights: Arrays, name: str, hidden: Any) -> Any:
    """One of the linear outputs: `xy`, `floor` or `spread`."""
    return hidden @ weights[f"{name}_w"] + weights[f"{name}_b"]


def with_previous(weights: Arrays, total: Any, previous: Any, activation: Activation = relu) -> Any:
    """h3(t) = relu(h2(t) W3 + position(t-1) V + b3)."""
    return activation(total + previous @ weights["v"])


def trusted_offset(offset: Any, gaps_s: Any, reach: Any) -> Any:
    """The last estimate less the present one, faded when it is old or too far off to be the same walk."""
    reach_units, reach_s = reach
    distance_squared = (offset**2).sum(1)
    return offset / (1 + distance_squared / reach_units**2 + (gaps_s / reach_s) ** 2)[:, None]


class Network:
    """A trained network. Positions inside it are in units of `unit_m` about `centre_m`."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    def locate(self, scans: Fingerprints) -> Estimates:
        return self._estimates(relu(self._total(scans)))

    def recur(self, scans: Fingerprints, gaps_s: Floats, previous: Floats | None) -> tuple[Estimates, Floats]:
        """Scans in order, each with the SISAE's estimate for the one before; and that for the last one."""
        weights, total = self.arrays, self._total(scans)
        alone = self._estimates(relu(total))
        if "v" not in weights:
            return alone, alone.xy[-1]
        before = np.vstack([alone.xy[0] if previous is None else previous, alone.xy[:-1]])
        if "reach" in weights:
            fed = trusted_offset((before - alone.xy) / weights["unit_m"], gaps_s, weights["reach"])
        else:
            fed = (before - weights["centre_m"]) / weights["unit_m"]
        xy = self._metres(with_previous(weights, total, fed.astype(np.float32)))
        is_first = np.isinf(gaps_s)[:, None]
        return alone._replace(xy=np.where(is_first, alone.xy, xy)), alone.xy[-1]

    def _total(self, scans: Fingerprints) -> Any:
        if "max_age_s" in self.arrays:
            scans = scans.fresh(float(self.arrays["max_age_s"][0]))
        rss_dbm = scans.dense(scans.rss_dbm, UNHEARD_DBM)
        return last_layer_input(self.arrays, normalise(rss_dbm, self.arrays["bounds_dbm"]))

    def _metres(self, hidden: Floats) -> Floats:
        xy: Floats = output(self.arrays, "xy", hidden) * self.arrays["unit_m"] + self.arrays["centre_m"]
        return xy

    def _estimates(self, hidden: Floats) -> Estimates:
        spread = np.exp(output(self.arrays, "spread", hidden)[:, 0].clip(-7, 7)) * self.arrays["unit_m"]
        return Estimates.round(self._metres(hidden), softmax(output(self.arrays, "floor", hidden)), spread)
