"""A log's labels as reference points, trajectories and trajectory points."""

from itertools import count

import numpy as np
import polars as pl
import sqlalchemy as sa

from radiomap.digests import mix, row_digests, signed
from radiomap.scans import IS_LABELLED, POSITION
from radiomap.store import schema as db
from radiomap.store.frames import ids_for, next_id, select_matching

LABEL_IDS = ("reference_point_id", "trajectory_id", "trajectory_point_id")


def with_label_ids(connection: sa.Connection, scans: pl.DataFrame) -> pl.DataFrame:
    """Add `LABEL_IDS` to scans that have a `digest`, and those that they have now as `known_...`."""
    trajectory_ids = _trajectory_ids(connection, scans)
    scans = scans.with_columns(
        trajectory_id=pl.col("trajectory").replace_strict(trajectory_ids, default=None, return_dtype=pl.Int64)
    )
    is_walking = pl.col("trajectory").is_not_null()
    # Consecutive scans at one position share a trajectory point, and a later return gets another.
    arrival = pl.col("digest").first().over("trajectory", pl.struct(POSITION).rle_id().over("trajectory"))
    standing = scans.filter(IS_LABELLED & ~is_walking)
    walking = scans.with_columns(arrival=arrival).filter(IS_LABELLED & is_walking)
    reference_points = _reference_point_ids(connection, standing)
    trajectory_points = _trajectory_point_ids(connection, walking)
    for name, ids in (("reference_point_id", reference_points), ("trajectory_point_id", trajectory_points)):
        scans = scans.join(ids.rename({"id": name}), on="digest", how="left", maintain_order="left")
    return scans


def _reference_point_ids(connection: sa.Connection, scans: pl.DataFrame) -> pl.DataFrame:
    """A moved point still takes its own log's scans as that grows. A new survey at its old label is new."""
    logged, stored = scans.select(POSITION), db.reference_points.c
    is_moved = pl.any_horizontal(
        pl.col(name).ne_missing(pl.col(f"{name}_now")) for name in ("x", "y", "floor")
    )
    is_its_own = pl.col("known_reference_point_id").eq(pl.col("id")).any().over("id")
    digests = row_digests(logged)
    while True:
        ids = ids_for(connection, db.reference_points, logged.with_columns(signed(digests)))
        now = select_matching(
            connection, sa.select(*stored["id", "x", "y", "floor"]), stored.id, ids.unique()
        )
        both = scans.with_columns(ids).join(now, on="id", how="left", suffix="_now", maintain_order="left")
        both = both.with_columns(pl.col("x", "y", "x_now", "y_now").round(5))
        is_another = both.select(pl.col("x").is_not_null() & is_moved & ~is_its_own).to_series()
        if not is_another.any():
            return both.select("digest", "id")
        digests = np.where(is_another, mix(digests), digests)


def _trajectory_point_ids(connection: sa.Connection, scans: pl.DataFrame) -> pl.DataFrame:
    points = scans.select(*POSITION, "trajectory_id")
    points = points.with_columns(signed(row_digests([*points, scans["arrival"]])))
    return scans.select("digest").with_columns(ids_for(connection, db.trajectory_points, points))


def _trajectory_ids(connection: sa.Connection, scans: pl.DataFrame) -> dict[str, int]:
    """A walk continues a stored one if they share a name and a scan. Otherwise it is new."""
    walks = (
        scans.drop_nulls("trajectory")
        .group_by("trajectory", maintain_order=True)
        .agg(pl.col("known_trajectory_id").drop_nulls().unique())
    )
    stored, ids = db.trajectories.c, {}
    for logged_name, candidates in walks.iter_rows():
        same_name = sa.select(stored.id).where(stored.logged_name == logged_name, stored.id.in_(candidates))
        ids[logged_name] = (candidates and connection.scalar(same_name)) or _add(connection, logged_name)
    return ids


def _add(connection: sa.Connection, logged_name: str) -> int:
    stored = db.trajectories.c
    names = (logged_name if n == 1 else f"{logged_name} ({n})" for n in count(1))
    name = next(
        name for name in names if not connection.scalar(sa.select(stored.id).where(stored.name == name))
    )
    walk_id = next_id(connection, db.trajectories)
    connection.execute(sa.insert(db.trajectories), {"id": walk_id, "name": name, "logged_name": logged_name})
    return walk_id
