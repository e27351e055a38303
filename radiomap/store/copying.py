"""Copying a whole site from one database to another, on either back end."""

import polars as pl
import sqlalchemy as sa

from radiomap.errors import RadioMapError
from radiomap.progress import Progress
from radiomap.store import readings
from radiomap.store import schema as db
from radiomap.store.frames import insert_frame, next_id, select_frame, update_frame

_LONG_TABLES = (db.reference_points, db.trajectory_points, db.scans, db.import_scans, db.snapshot_aps)


def copy(source: sa.Connection, target: sa.Connection, progress: Progress) -> None:
    if any(next_id(target, table) > 1 for table in (db.imports, db.floor_plans)):
        raise RadioMapError("The destination already holds a site and was left untouched. Name a new one.")
    target.execute(sa.delete(db.site))
    for table in db.metadata.sorted_tables:
        everything = sa.select(table).order_by(*table.primary_key)
        if table is db.readings:
            _copy_readings(source, target, progress)
        elif table is db.aps:
            # An AP may be merged into one that comes after it.
            aps = select_frame(source, everything)
            insert_frame(target, table, aps.drop("merged_into_id"))
            update_frame(target, table, aps.select("id", "merged_into_id").drop_nulls())
        elif table in _LONG_TABLES:
            insert_frame(target, table, select_frame(source, everything))
        else:
            for rows in source.execute(everything).mappings().partitions(20):
                target.execute(sa.insert(table), [dict(row) for row in rows])


def _copy_readings(source: sa.Connection, target: sa.Connection, progress: Progress) -> None:
    scan_ids = select_frame(source, sa.select(db.scans.c.id))["id"].sort()
    for batch in readings.load(source, scan_ids):
        rss_dbm = pl.col("rss_dbm").cast(pl.Float64).round(2)
        rows = batch.with_columns(rss_dbm, scan_id=scan_ids.gather(batch["scan"]))
        insert_frame(target, db.readings, rows.drop("scan"))
        progress("Copying", batch["scan"][-1] + 1, len(scan_ids))
