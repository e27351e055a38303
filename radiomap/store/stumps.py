"""Scans that were stored in part, because their log was read while the phone was still writing them."""

import polars as pl
import sqlalchemy as sa

from radiomap.scans import Log
from radiomap.store import readings
from radiomap.store import schema as db
from radiomap.store.frames import next_id

_SAME = ("name", "time_ms", "uptime_ms", "device", "reference_point_id", "trajectory_id")


def drop_stump(connection: sa.Connection, log: Log, scans: pl.DataFrame) -> bool:
    """Deactivate the stored beginning of the log's first new scan, if there is one.

    `scans` have the `id` that they are stored under, or none.
    """
    new = scans.with_columns(previous_id=pl.col("id").shift()).filter(pl.col("id").is_null())
    if new.is_empty():
        return False
    whole, stored = new.row(0, named=True), db.scans.c
    if whole["previous_id"] is None and whole["time_ms"] is None:
        return False
    stump_id = whole["previous_id"] + 1 if whole["previous_id"] else next_id(connection, db.scans) - 1
    stump = sa.select(stored.id).where(
        stored.id == stump_id,
        stored.is_active,
        stored.readings < whole["readings"],
        *(stored[name].is_not_distinct_from(whole[name]) for name in _SAME),
    )
    if stump_id in scans["id"] or connection.scalar(stump) is None:
        return False
    if not _stored_levels(connection, stump_id) <= _logged_levels(log, whole["row"]):
        return False
    connection.execute(sa.delete(db.import_scans).where(db.import_scans.c.scan_id == stump_id))
    connection.execute(sa.update(db.scans).where(stored.id == stump_id).values(is_active=False))
    readings.recount(connection, pl.Series([stump_id]), -1)
    return True


def _stored_levels(connection: sa.Connection, scan_id: int) -> set[tuple[str, float]]:
    query = sa.select(db.aps.c.name, db.readings.c.rss_dbm).where(
        db.readings.c.scan_id == scan_id, db.readings.c.ap_id == db.aps.c.id
    )
    return {(ap, rss_dbm) for ap, rss_dbm in connection.execute(query)}


def _logged_levels(log: Log, row: int) -> set[tuple[str, float]]:
    own = (batch.filter(pl.col("scan") == row).select("ap", "rss_dbm") for batch in log.batches())
    return {(ap, round(rss_dbm, 2)) for batch in own for ap, rss_dbm in batch.iter_rows()}
