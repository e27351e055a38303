"""Points to visit, from a file or as typed."""

import math
from pathlib import Path

from radiomap.collect.scans import Point
from radiomap.errors import LogError, RadioMapError
from radiomap.read_options import ReadOptions
from radiomap.readers.labels import read_positions
from radiomap.readers.report import Report
from radiomap.readers.values import label


def read_points(path: Path, floor: int | None = None) -> list[Point]:
    """The table that `ingest --points` takes, in its order. `floor` is for rows that have none."""
    report = Report(path.name, ReadOptions())
    try:
        rows, says_degrees = read_positions(path, "place", report)
    except LogError as error:
        try:  # Here, points need no names.
            rows, says_degrees = read_positions(path, "x", report)
        except LogError:
            raise error from None
    if says_degrees:
        raise RadioMapError(f"{path}: a live survey takes x and y in metres, not longitude and latitude.")
    points = [Point(*map(row.get, Point._fields)) for row in rows.to_dicts()]
    return [point._replace(floor=floor) if point.floor is None else point for point in points]


def checked_point(xy: tuple[float, float] | None, floor: int | None, place: str | None) -> Point:
    if xy and not math.hypot(*xy) <= 1e8:
        raise RadioMapError("A position is two numbers in metres, such as 12.5,3.")
    if abs(floor or 0) > 10_000:
        raise RadioMapError("A floor is a number such as 2 or -1.")
    x, y = xy or (None, None)
    return Point(x, y, floor, label(place or ""))


def parse_waypoint(text: str, floor: int | None) -> Point:
    """`X,Y` or `X,Y,FLOOR`."""
    try:
        x, y, *rest = text.split(",", 2)
        return checked_point((float(x), float(y)), int(rest[0]) if rest else floor, None)
    except ValueError:
        raise RadioMapError("A waypoint is X,Y or X,Y,FLOOR, such as 12.5,3.") from None
