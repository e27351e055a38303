"""What holds for a whole site: its frame and its totals."""

import numpy as np
import polars as pl
import sqlalchemy as sa

from radiomap.errors import LogError
from radiomap.geodesy import Origin
from radiomap.records import SiteInfo
from radiomap.store import schema as db
from radiomap.store.frames import next_id


def origin(connection: sa.Connection) -> Origin | None:
    """Where (0, 0) is on Earth, if the site's coordinates were given in degrees."""
    if _frames(connection) != {"degrees"}:
        return None
    return _stored_origin(connection)


def require_frame(connection: sa.Connection, frame: str | None, file_name: str) -> None:
    if frame and (others := _frames(connection) - {frame}):
        raise LogError(
            f"{file_name} gives positions in {frame}, but this site's are in {others.pop()}, and the two "
            "cannot be aligned. Convert the file, or keep it in another database with --db."
        )


def in_metres(connection: sa.Connection, table: pl.DataFrame) -> pl.DataFrame:
    """Longitudes and latitudes as x and y. The first that a site sees set its origin."""
    longitude, latitude = table["x"].to_numpy(), table["y"].to_numpy()
    centre = _stored_origin(connection)
    if centre is None:
        centre = Origin(round(float(np.nanmin(latitude)), 5), round(float(np.nanmin(longitude)), 5))
        connection.execute(
            sa.update(db.site).values(origin_latitude=centre.latitude, origin_longitude=centre.longitude)
        )
    return centre.project(table)


def info(connection: sa.Connection) -> SiteInfo:
    scans, count = db.scans.c, sa.func.count
    is_unlabelled = scans.reference_point_id.is_(None) & scans.trajectory_point_id.is_(None)
    totals = sa.select(
        count().label("scans"),
        sa.func.coalesce(sa.func.sum(scans.readings), 0).label("readings"),
        sa.select(count()).where(db.aps.c.readings > 0).scalar_subquery().label("aps"),
        count(scans.reference_point_id.distinct()).label("reference_points"),
        count(scans.trajectory_id.distinct()).label("trajectories"),
        count(scans.trajectory_point_id.distinct()).label("trajectory_points"),
        count().filter(is_unlabelled).label("unlabelled_scans"),
        count().filter(scans.is_repeat).label("repeated_scans"),
        count(scans.device.distinct()).label("devices"),
    ).where(scans.is_active)
    counts = connection.execute(totals).one()._asdict()
    active = connection.scalar(sa.select(db.site.c.active_model_id))
    centre = origin(connection)
    return SiteInfo(
        **counts,
        floors=sorted(connection.scalars(_floors())),
        imports=connection.execute(sa.select(count()).where(~db.imports.c.is_retracted)).scalar_one(),
        snapshots=next_id(connection, db.snapshots) - 1,
        models=connection.execute(sa.select(count(db.models.c.id))).scalar_one(),
        active_model=f"m{active}" if active else None,
        origin_latitude=centre.latitude if centre else None,
        origin_longitude=centre.longitude if centre else None,
    )


def _floors() -> sa.CompoundSelect[int]:
    used = (
        (db.reference_points, db.scans.c.reference_point_id),
        (db.trajectory_points, db.scans.c.trajectory_point_id),
    )
    return sa.union(
        *(
            sa.select(points.c.floor).where(
                points.c.floor.is_not(None), points.c.id.in_(sa.select(point_id).where(db.scans.c.is_active))
            )
            for points, point_id in used
        )
    )


def _stored_origin(connection: sa.Connection) -> Origin | None:
    latitude, longitude = connection.execute(
        sa.select(db.site.c.origin_latitude, db.site.c.origin_longitude)
    ).one()
    return None if latitude is None else Origin(latitude, longitude)


def _frames(connection: sa.Connection) -> set[str]:
    imports = db.imports.c
    return {
        frame
        for frame in ("metres", "degrees")
        if connection.scalar(
            sa.select(imports.id).where(imports.frame == frame, ~imports.is_retracted).limit(1)
        )
    }
