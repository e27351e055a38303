"""A site's `imports`, `points`, `aps`, `floors` and `history`.

Corrections never touch a measurement or a snapshot. Each returns the `Change` that `history.undo` takes back.
"""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from typing import TYPE_CHECKING

from radiomap.records import ApInfo, Change, ImportInfo, Plan, PlanInfo, PointInfo
from radiomap.store.database import Database

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Imports:
    """The logs that were ingested, numbered from 1."""

    _database: Database

    def list(self) -> builtins.list[ImportInfo]:
        from radiomap.store import imports

        with self._database.read() as connection:
            return imports.listing(connection)

    def retract(self, number: int) -> Change:
        """Leave an import's scans and labels out of later snapshots. Scans that another import holds stay."""
        return self._set_retracted(number, True)

    def restore(self, number: int) -> Change:
        return self._set_retracted(number, False)

    def _set_retracted(self, number: int, retracted: bool) -> Change:
        from radiomap.store import changes, imports, schema

        with self._database.write() as connection:
            file = imports.describe(connection, number).file
            description = f"{'retract' if retracted else 'restore'} import {number} ({file})"
            staying, holders = imports.other_holders(connection, number) if retracted else (0, [])
            if staying:
                others = f"import{'s' * (len(holders) > 1)} {', '.join(map(str, holders))}"
                description += f"; {staying:,} of its scans stay, as part of {others}"
            return changes.apply(
                connection, description, schema.imports, {number: {"is_retracted": retracted}}
            )


@dataclass(frozen=True)
class Points:
    """Reference points, or with `walk` the points of trajectories. `point` is an id or a place's name."""

    _database: Database

    def list(self, *, walk: bool = False) -> builtins.list[PointInfo]:
        from radiomap.store import points

        with self._database.read() as connection:
            return points.listing(connection, walk)

    def of_scans(self) -> pl.DataFrame:
        """The `point_id` and `import_id` for each `scan_id` of a snapshot's table."""
        from radiomap.store import points

        with self._database.read() as connection:
            return points.of_scans(connection)

    def move(
        self, point: int | str, x: float, y: float, floor: int | None = None, *, walk: bool = False
    ) -> Change:
        """Correct a point's position, or give a named place one. Without `floor`, it keeps its own."""
        from radiomap.store import points

        with self._database.write() as connection:
            return points.move(connection, point, float(x), float(y), floor, walk)

    def rename(self, point: int | str, place: str | None, *, walk: bool = False) -> Change:
        """Name a point, or rename every point of a place."""
        from radiomap.store import points

        with self._database.write() as connection:
            return points.rename(connection, point, place, walk)


@dataclass(frozen=True)
class Aps:
    """Access points. In patterns, `*` and `?` are wild and case does not count."""

    _database: Database

    def list(self, ssid: str | None = None) -> builtins.list[ApInfo]:
        from radiomap.store import aps

        with self._database.read() as connection:
            return aps.listing(connection, ssid)

    def exclude(self, *names: str, ssid: str | None = None) -> Change:
        """Leave APs out of later snapshots, by address, pattern of addresses or pattern of SSIDs."""
        from radiomap.store import aps

        with self._database.write() as connection:
            return aps.set_excluded(connection, names, ssid, True)

    def include(self, *names: str, ssid: str | None = None) -> Change:
        from radiomap.store import aps

        with self._database.write() as connection:
            return aps.set_excluded(connection, names, ssid, False)

    def merge(self, old: str, new: str) -> Change:
        """Count a replaced AP's readings as its successor's. Later models answer to both addresses."""
        from radiomap.store import aps

        with self._database.write() as connection:
            return aps.merge(connection, old, new)


@dataclass(frozen=True)
class Floors:
    """A plan for each floor. A site whose scans have no floor uses floor `None`."""

    _database: Database

    def attach(
        self,
        floor: int | None,
        image: bytes,
        metres_per_pixel: float,
        origin_px: tuple[float, float] | None = None,
    ) -> Change:
        """Store a PNG, JPEG or WebP plan of at most 20 MB and 50 million pixels, in place of any other.

        `origin_px` is the pixel, from the top left, where (0, 0) lies; by default the bottom left corner.
        y runs up. Creates the database if there is none.
        """
        from radiomap.plans import checked_plan
        from radiomap.store import floors

        floors.check_floor(floor)
        plan = checked_plan(floor, image, metres_per_pixel, origin_px)
        with self._database.write(create=True) as connection:
            return floors.attach(connection, plan)

    def detach(self, floor: int | None) -> Change:
        from radiomap.store import floors

        with self._database.write() as connection:
            return floors.detach(connection, floor)

    def list(self) -> builtins.list[PlanInfo]:
        from radiomap.store import floors

        with self._database.read() as connection:
            return floors.listing(connection)

    def plan(self, floor: int | None) -> Plan:
        """A floor's plan with its image. Raises `NotFoundError` if it has none."""
        from radiomap.store import floors

        with self._database.read() as connection:
            return floors.load(connection, floor)


@dataclass(frozen=True)
class History:
    """The corrections made so far, numbered from 1."""

    _database: Database

    def list(self) -> builtins.list[Change]:
        from radiomap.store import changes

        with self._database.read() as connection:
            return changes.listing(connection)

    def undo(self, number: int | None = None) -> Change:
        """Take back a correction, by default the last that still stands."""
        from radiomap.store import changes

        with self._database.write() as connection:
            return changes.undo(connection, number)
