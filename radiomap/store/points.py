"""Reference points and the points of walks: listing, moving and naming them."""

import math

import polars as pl
import sqlalchemy as sa

from radiomap.errors import NotFoundError, RadioMapError
from radiomap.records import Change, PointInfo
from radiomap.scans import POSITION
from radiomap.store import changes
from radiomap.store import schema as db
from radiomap.store.floors import check_floor
from radiomap.store.frames import select_frame
from radiomap.text import printable

_FARTHEST_M = 1e8
_LONGEST_NAME_BYTES = 1000


def listing(connection: sa.Connection, walk: bool) -> list[PointInfo]:
    """The points that have active scans."""
    table, scans = _table(walk), db.scans.c
    point_id = scans.trajectory_point_id if walk else scans.reference_point_id
    counts = sa.select(point_id.label("id"), sa.func.count().label("scans")).where(scans.is_active)
    used = counts.group_by(point_id).subquery()
    query = sa.select(*table.c["id", *POSITION], used.c.scans).join(used, used.c.id == table.c.id)
    if walk:
        walks = db.trajectories.c
        query = query.add_columns(walks.name.label("trajectory")).join(
            db.trajectories, walks.id == table.c.trajectory_id
        )
    return [PointInfo(**row._asdict()) for row in connection.execute(query.order_by(table.c.id))]


def of_scans(connection: sa.Connection) -> pl.DataFrame:
    """For each `scan_id`, the `point_id` and `import_id` that commands take."""
    scans = db.scans.c
    point_id = sa.func.coalesce(scans.reference_point_id, scans.trajectory_point_id)
    query = sa.select(scans.id.label("scan_id"), point_id.label("point_id"), scans.import_id)
    return select_frame(connection, query)


def move(
    connection: sa.Connection, point: int | str, x: float, y: float, floor: int | None, walk: bool
) -> Change:
    if not math.hypot(x, y) <= _FARTHEST_M:
        raise RadioMapError(f"({x}, {y}) is not a position in metres.")
    check_floor(floor)
    points = _find(connection, point, walk)
    points = [each for each in points if each.x is None] or points
    if len({(each.x, each.y, each.floor) for each in points}) > 1:
        ids = ", ".join(str(each.id) for each in points[:10])
        raise RadioMapError(f"Several points are named {point}. Give one's id, such as {ids}.")
    old = points[0]
    new = {"x": x, "y": y, "floor": old.floor if floor is None else floor}
    source = "" if old.x is None else f" from ({old.x:.10g}, {old.y:.10g})"
    storey = "" if new["floor"] == old.floor else f" on floor {floor}"
    description = f"move {_named(point, walk)}{source} to ({x:.10g}, {y:.10g}){storey}"
    return changes.apply(connection, description, _table(walk), {each.id: new for each in points})


def rename(connection: sa.Connection, point: int | str, place: str | None, walk: bool) -> Change:
    place = " ".join((place or "").split()) or None
    if place and (not place.isprintable() or len(place.encode()) > _LONGEST_NAME_BYTES):
        raise RadioMapError(f"A place's name is printable text of at most {_LONGEST_NAME_BYTES:,} bytes.")
    points = _find(connection, point, walk)
    if place is None and any(each.x is None for each in points):
        raise RadioMapError("A point without coordinates needs its name. Give it some with `points move`.")
    description = f"rename {_named(point, walk)} to {place or 'nothing'}"
    return changes.apply(
        connection, description, _table(walk), {each.id: {"place": place} for each in points}
    )


def _table(walk: bool) -> sa.Table:
    return db.trajectory_points if walk else db.reference_points


def _named(point: int | str, walk: bool) -> str:
    return point if isinstance(point, str) else f"{'walk ' * walk}point {point}"


def _find(connection: sa.Connection, point: int | str, walk: bool) -> list[PointInfo]:
    """The point with an id, or all those with a name."""
    found = [each for each in listing(connection, walk) if point in (each.id, each.place)]
    if not found:
        raise NotFoundError(
            f"There is no point {printable(str(point))}. See `radiomap points list{' --walk' * walk}`."
        )
    return found
