"""A trained model: scans in, fixes out, on NumPy alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from radiomap import model_file
from radiomap.errors import RadioMapError
from radiomap.geodesy import Origin
from radiomap.models.data import Arrays, Fingerprints, Floats
from radiomap.models.estimates import Estimates, under
from radiomap.models.gate import is_outside
from radiomap.models.locator import Locator, Memory
from radiomap.models.walks import STEP_S, in_sequence
from radiomap.queries import Queries
from radiomap.records import Fix
from radiomap.sources import Levels, Source, as_log

if TYPE_CHECKING:
    from radiomap.read_options import ReadOptions
    from radiomap.scans import Scans

Tracking = Literal["track", "none", "smooth"]
Answer = Callable[[str, Locator, Fingerprints], Estimates]
_APS_OF_A_BUILDING = 3


@dataclass(frozen=True)
class Legend:
    """What a model's numbers stand for."""

    method: str
    aps: list[str]
    floors: list[int | None]
    places: list[str | None]
    place_floors: list[int | None]
    origin: tuple[float, float] | None
    aliases: dict[str, str] = field(default_factory=dict)
    """The other addresses of merged APs."""


class Model:
    """Its arrays hold a locator of positions, one of places, or both."""

    def __init__(self, legend: Legend, arrays: Arrays, name: str = "") -> None:
        self.legend, self.arrays, self.name = legend, arrays, name
        self.origin = Origin(*legend.origin) if legend.origin else None
        self.columns = {ap: column for column, ap in enumerate(legend.aps)}
        self.columns |= {alias: self.columns[ap] for alias, ap in legend.aliases.items()}
        parts = {part: under(part, arrays) for part in ("position", "place")}
        self.locators = {part: Locator(legend.method, own) for part, own in parts.items() if own}
        self._gate = under("gate", arrays)

    @classmethod
    def from_bytes(cls, stored: bytes, name: str) -> Model:
        about, arrays = model_file.unpack(stored, name)
        return cls(Legend(**about), arrays, name)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """From a file that `radiomap model export` wrote."""
        return cls.from_bytes(Path(path).read_bytes(), Path(path).name)

    def to_bytes(self) -> bytes:
        return model_file.pack(asdict(self.legend), self.arrays)

    def locate(
        self, scans: Source | Levels, options: ReadOptions | None = None, *, tracking: Tracking = "track"
    ) -> list[Fix]:
        """A fix per scan of a log, or for one scan given as `{ap: rss_dbm}`."""
        if isinstance(scans, Mapping):
            return self.locate_queries(self.queries(scans), "none")
        return self.locate_queries(self.queries(as_log(scans, options).scans()), tracking)

    def tracker(self) -> Tracker:
        """For one device's scans as they arrive."""
        return Tracker(self)

    def queries(self, scans: Scans | Levels) -> Queries:
        if isinstance(scans, Mapping):
            return Queries.of_levels(scans, self.columns, len(self.legend.aps))
        return Queries.of_scans(scans, self.columns, len(self.legend.aps))

    def locate_queries(self, queries: Queries, tracking: Tracking = "track") -> list[Fix]:
        if tracking not in ("track", "none", "smooth"):
            raise RadioMapError("tracking is 'track', 'none' or 'smooth'.")
        rows, gaps_s = self.placeable(queries), np.array([np.inf])
        if tracking != "none":
            order, gaps_s = in_sequence(queries.walk[rows], queries.device[rows], queries.time_s[rows])
            rows = rows[order]

        def answer(part: str, locator: Locator, scans: Fingerprints) -> Estimates:
            if np.isinf(gaps_s).all():
                return locator.locate(scans)
            if tracking == "smooth":
                return locator.smooth(scans, gaps_s)
            return locator.track(scans, gaps_s, Memory())[0]

        return self.fixes(queries, rows, answer)

    def placeable(self, queries: Queries) -> Any:
        """The rows of the scans that have a known AP and were taken in this building."""
        scans = queries.fingerprints
        rows = np.flatnonzero(scans.heard)
        if not len(rows):
            return rows
        heard = scans if len(rows) == len(scans) else scans.take(rows)
        return rows[~is_outside(self._gate, heard, queries.unknown[rows])]

    def fixes(self, queries: Queries, rows: Any, answer: Answer) -> list[Fix]:
        """Fixes for all the queries, from each locator's `answer` for those in `rows`."""
        found: dict[str, Any] = {}
        if len(rows):
            scans = queries.fingerprints if len(queries.names) == 1 else queries.fingerprints.take(rows)
            for part, locator in reversed(self.locators.items()):
                found |= self._fields(part, locator, answer(part, locator, scans))
        columns = [
            found.get(name, [None] * len(rows)) for name in ("x", "y", "floor", "place", "radius", "chance")
        ]
        placed = dict(zip(rows.tolist(), zip(*columns, strict=True), strict=True))
        fixes = []
        counts = zip(
            queries.names, queries.fingerprints.heard.tolist(), queries.unknown.tolist(), strict=True
        )
        for row, (name, known, unknown) in enumerate(counts):
            x, y, floor, place, radius, chance = placed.get(row, (None,) * 6)
            status = (
                "ok"
                if row in placed
                else "outside"
                if known or unknown >= _APS_OF_A_BUILDING
                else "no-known-aps"
            )
            fixes.append(Fix(name, x, y, floor, place, radius, status, chance, known, unknown))
        return fixes

    def _fields(self, part: str, locator: Locator, estimates: Estimates) -> dict[str, Any]:
        best = estimates.floor.tolist()
        if part == "place":
            return {
                "place": [self.legend.places[number] for number in best],
                "floor": [self.legend.place_floors[number] for number in best],
                "chance": _rounded(estimates.floor_chances.max(1)),
            }
        x, y = _rounded(estimates.xy.T)
        floor = [self.legend.floors[number] for number in best]
        return {"x": x, "y": y, "floor": floor, "radius": _rounded(locator.radius_m(estimates))}


class Tracker:
    """Follows one device, and gives the fixes that locating its whole log would."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._memory = dict.fromkeys(model.locators, Memory())
        self._last_s = -np.inf

    def update(self, scan: Levels | Scans, time_s: float) -> Fix:
        """Locate the device's next scan, taken at `time_s` on any steady clock."""
        queries = self.model.queries(scan)
        rows, gap_s = self.model.placeable(queries), time_s - self._last_s
        gaps_s = np.array([gap_s if gap_s > 0 else STEP_S if gap_s == 0 else np.inf])

        def answer(part: str, locator: Locator, scans: Fingerprints) -> Estimates:
            estimates, self._memory[part] = locator.track(scans, gaps_s, self._memory[part])
            self._last_s = time_s
            return estimates

        return self.model.fixes(queries, rows, answer)[0]


def _rounded(values: Floats) -> Any:
    return (values.astype(np.float64).round(2) + 0.0).tolist()
