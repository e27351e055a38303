"""Scans one at a time, as scanners give them and the server takes them."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import polars as pl

from radiomap.addresses import PLACEHOLDERS, ap_key
from radiomap.model import Model, Tracker
from radiomap.readers.levels import WEAKEST_DBM
from radiomap.records import Fix
from radiomap.scans import READING_SCHEMA, SCAN_SCHEMA, Log, Scans

_OLDEST_FRESH_MS = 10_000


class Point(NamedTuple):
    """Where someone stands: a position in metres, a named place, or both."""

    x: float | None = None
    y: float | None = None
    floor: int | None = None
    place: str | None = None

    def __str__(self) -> str:
        position = None if self.x is None else f"({self.x:.10g}, {self.y:.10g})"
        floor = None if self.floor is None else f"on floor {self.floor}"
        return " ".join(filter(None, (self.place, position, floor)))

    def rounded(self) -> "Point":
        """To the centimetre, for comparing."""
        if self.x is None or self.y is None:
            return self
        return self._replace(x=round(self.x, 2), y=round(self.y, 2))


@dataclass(frozen=True)
class LiveScan:
    """`dataclasses.asdict` gives the JSON that the server takes."""

    levels: dict[str, float]
    """RSS in dBm by AP. The other mappings say more about some of these APs."""
    time_ms: int
    device: str | None = None
    ssids: dict[str, str] = field(default_factory=dict)
    frequencies_mhz: dict[str, int] = field(default_factory=dict)
    ages_ms: dict[str, int] = field(default_factory=dict)
    uptime_ms: int | None = None
    """When the newest reading was heard, on the phone's clock since boot."""
    is_repeat: bool = False
    trajectory: str | None = None
    x: float | None = None
    y: float | None = None
    floor: int | None = None
    place: str | None = None

    def at(self, point: Point) -> "LiveScan":
        return replace(self, **point._asdict())

    def unlabelled(self) -> "LiveScan":
        return replace(self.at(Point()), trajectory=None, is_repeat=False)

    def follows(self, previous: "LiveScan | None") -> bool:
        """Whether the radio has measured again since `previous`. Scanners hand out their cache otherwise."""
        if not self.levels or min(self.ages_ms.values(), default=0) > _OLDEST_FRESH_MS:
            return False
        if previous is None or not previous.levels:
            # A clock since boot does not tell how old the cache is.
            return self.uptime_ms is None
        if self.uptime_ms is not None and self.uptime_ms == previous.uptime_ms:
            return False
        # A cache that is never refreshed still loses entries.
        return not self.levels.items() <= previous.levels.items()

    def locate(self, locator: Model | Tracker) -> Fix:
        """By itself with a model, or as the next of its device's with a tracker."""
        # Only the slower form carries ages.
        query = tables_of([self]) if any(self.ages_ms.values()) else self.levels
        if isinstance(locator, Tracker):
            return locator.update(query, self.time_ms / 1e3)
        return locator.locate_queries(locator.queries(query), "none")[0]


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def scans_of(scans: Scans) -> Iterator[LiveScan]:
    """A log's scans. One without a time of day is taken to have just arrived."""
    readings = scans.readings.partition_by("scan", as_dict=True)
    for row, scan in enumerate(scans.table.drop("name").iter_rows(named=True)):
        heard = readings.get((row,), scans.readings.clear())
        levels, ssids, frequencies_mhz, ages_ms = (
            dict(heard.select("ap", column).drop_nulls().iter_rows())
            for column in ("rss_dbm", "ssid", "frequency_mhz", "age_ms")
        )
        scan["time_ms"] = scan["time_ms"] or now_ms() - min(ages_ms.values(), default=0)
        yield LiveScan(levels, ssids=ssids, frequencies_mhz=frequencies_mhz, ages_ms=ages_ms, **scan)


def tables_of(scans: Sequence[LiveScan]) -> Scans:
    table = {name: [getattr(scan, name, None) for scan in scans] for name in SCAN_SCHEMA}
    readings = [(row, *reading) for row, scan in enumerate(scans) for reading in _readings(scan)]
    return Scans(pl.DataFrame(table, SCAN_SCHEMA), pl.DataFrame(readings, READING_SCHEMA, orient="row"))


def log_of(scans: Sequence[LiveScan], name: str) -> Log:
    tables = tables_of(scans)
    content_hash = hashlib.sha256(repr(scans).encode()).hexdigest()
    return Log(name, "live", content_hash, tables.table, lambda: [tables.readings])


def _readings(scan: LiveScan) -> list[tuple[Any, ...]]:
    """With the readers' rules, since not every scan has come through them."""
    readings = {}
    for ap, rss_dbm in scan.levels.items():
        key, ssid = ap_key(ap), scan.ssids.get(ap) or None
        if key and key not in PLACEHOLDERS and rss_dbm > WEAKEST_DBM and not (ssid or "").endswith("_nomap"):
            readings[key] = (key, ssid, rss_dbm, scan.frequencies_mhz.get(ap), scan.ages_ms.get(ap))
    return list(readings.values())
