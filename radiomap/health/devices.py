"""Phones that read high or low."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.spatial import KDTree

from radiomap.health.spots import Spots, with_values
from radiomap.health.wording import command, counted
from radiomap.models.data import Floats
from radiomap.queries import numbers
from radiomap.records import Finding

# Models allow for the few dB by which any two phones differ.
_NOTABLE_DB, _HARMFUL_DB = 8.0, 15.0
_LEAST_PAIRS = 5
_NEIGHBOURS = 16


def biased_devices(spots: Spots) -> Iterator[Finding]:
    """Compare each phone's levels with those that other phones read at, or next to, the same positions."""
    devices = spots.snapshot.table["device"]
    if devices.n_unique() < 2:
        return
    names, of_scan = [*devices.drop_nulls().unique().sort(), None], numbers(devices)
    own = Spots(spots.snapshot, devices)
    device = np.zeros(len(own), int)
    device[own.of_scan[own.of_scan >= 0]] = of_scan[own.of_scan >= 0] % len(names)
    pairs = _differences(own, device, max(spots.spacing_m, spots.typical_m / 2))
    if pairs.is_empty():
        return
    offsets_db = _offsets_db(pairs, np.bincount(device, minlength=len(names)))
    for number in np.argsort(-abs(offsets_db), kind="stable"):
        offset_db, name = offsets_db[number], names[number]
        compared = pairs.filter((pl.col("first") == number) | (pl.col("second") == number))["pairs"].sum()
        if abs(offset_db) >= _NOTABLE_DB and name is not None:
            yield Finding(
                "problem" if abs(offset_db) >= _HARMFUL_DB else "warning",
                "biased-device",
                f"device {name}",
                f"It reads {abs(offset_db):.0f} dB {'higher' if offset_db > 0 else 'lower'} than the other "
                f"phones, over {counted(int(compared), 'pair')} of nearby points.",
                command("snapshot create --without-device", name),
            )


def _differences(own: Spots, device: np.ndarray, reach_m: float) -> pl.DataFrame:
    """For pairs of devices, the median `db` by which the `first` reads higher than the `second`."""
    metres, others = map(np.asarray, KDTree(own.xyz).query(own.xyz, min(_NEIGHBOURS, len(own))))
    is_usable = (metres <= reach_m) & (device[others] != device[:, None])
    first = np.flatnonzero(is_usable.any(1))
    second = others[first, is_usable[first].argmax(1)]
    levels = own.pooled.level_dbm
    # An AP that is often missed is heard only when it happens to be loud.
    steady = with_values(levels, own.pooled.share_heard.data >= 0.5)
    both = steady[first] * steady[second]
    shared, total_db = both.sum(1), (both * (levels[first] - levels[second])).sum(1)
    pairs = pl.DataFrame(
        {"first": device[first], "second": device[second], "db": total_db / shared.clip(min=1)}
    )
    medians = pairs.filter(shared > 0).group_by("first", "second").agg(pl.col("db").median(), pairs=pl.len())
    return medians.filter(pl.col("pairs") >= _LEAST_PAIRS).sort("first", "second")


def _offsets_db(pairs: pl.DataFrame, spots_of_device: np.ndarray) -> Floats:
    """The offsets that best explain the differences, about that of the device with the middle spot."""
    identity, weights = np.eye(len(spots_of_device)), np.sqrt(pairs["pairs"].to_numpy())
    design = identity[pairs["first"]] - identity[pairs["second"]]
    offsets_db = np.linalg.lstsq(design * weights[:, None], pairs["db"].to_numpy() * weights)[0]
    is_compared = design.any(0)
    usual_db = np.quantile(offsets_db, 0.5, weights=spots_of_device * is_compared, method="inverted_cdf")
    return (offsets_db - usual_db) * is_compared  # type: ignore[no-any-return]
