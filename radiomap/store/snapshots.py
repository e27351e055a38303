"""Freezing the current data, and getting it back."""

import io
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from radiomap.errors import NotFoundError, RadioMapError
from radiomap.filters import Filters
from radiomap.records import SnapshotInfo, from_ms
from radiomap.scans import POSITION, READING_SCHEMA, SCAN_SCHEMA
from radiomap.snapshot import Snapshot, bounds
from radiomap.store import readings, site
from radiomap.store import schema as db
from radiomap.store.changes import data_state
from radiomap.store.frames import insert_frame, next_id, now_ms, select_frame
from radiomap.store.names import version_number

_AP_COLUMNS = ("name", "ssid", "low_dbm", "high_dbm")


@dataclass(frozen=True)
class Current:
    """The data as it stands, with what it takes to freeze it."""

    snapshot: Snapshot
    sources: pl.DataFrame
    """Its rows of `snapshot_aps`."""
    filters: Filters
    data_state: str


def current(connection: sa.Connection, filters: Filters) -> Current:
    table, sources = filters.apply(current_scans(connection)).drop("import_id"), _current_aps(connection)
    heard = _load_readings(connection, table, sources)
    if heard.is_empty():
        raise RadioMapError("There are no scans in use. Add some with `radiomap ingest FILE`.")
    # Leave out the APs and scans that have no readings left, and close the gaps in their numbers.
    has_scan = np.bincount(heard["scan"], minlength=len(table)) > 0
    has_ap = np.bincount(heard["position"], minlength=len(sources)) > 0
    positions = pl.Series(np.cumsum(has_ap).clip(min=1) - 1, dtype=pl.UInt32)
    heard = heard.with_columns(
        scan=pl.Series(np.cumsum(has_scan).clip(min=1) - 1, dtype=pl.UInt32).gather(heard["scan"]),
        position=positions.gather(heard["position"]),
    )
    table, sources = table.filter(has_scan), sources.filter(has_ap[sources["position"]])
    sources = sources.with_columns(position=positions.gather(sources["position"]))
    sources = sources.hstack(bounds(table, heard, int(has_ap.sum()))[sources["position"]])
    snapshot = _assemble(connection, "current", table, heard, sources)
    return Current(snapshot, sources, filters, data_state(connection))


def save(connection: sa.Connection, data: Current, content_hash: str, *, reuse: bool) -> SnapshotInfo:
    """With `reuse`, a snapshot that has the same content is returned in place of a new one."""
    is_same = db.snapshots.c.content_hash == content_hash
    connection.execute(sa.update(db.snapshots).where(is_same).values(data_state=data.data_state))
    for same in reversed(listing(connection, is_same) if reuse else []):
        # The hash knows a merged AP by one name, but a model must answer to all.
        if _aliases(connection, _sources(connection, same.name)) == data.snapshot.aliases:
            return same
    snapshot, manifest = data.snapshot, io.BytesIO()
    snapshot.table.write_parquet(manifest)
    snapshot_id = next_id(connection, db.snapshots)
    row = {
        "id": snapshot_id,
        "content_hash": content_hash,
        "created_ms": now_ms(),
        "filters": data.filters.given(),
        "data_state": data.data_state,
        "counts": asdict(snapshot.counts()),
        "manifest": manifest.getvalue(),
    }
    connection.execute(sa.insert(db.snapshots), row)
    insert_frame(connection, db.snapshot_aps, data.sources.with_columns(snapshot_id=snapshot_id))
    return describe(connection, f"v{snapshot_id}")


def load(connection: sa.Connection, name: str) -> Snapshot:
    name = describe(connection, name).name
    snapshot_id = version_number(name, "v")
    manifest = connection.scalar(sa.select(db.snapshots.c.manifest).where(db.snapshots.c.id == snapshot_id))
    try:
        table = pl.read_parquet(io.BytesIO(manifest or b""))
    except pl.exceptions.PolarsError as error:
        raise RadioMapError(f"Snapshot {name} is damaged: its list of scans cannot be read.") from error
    sources = _sources(connection, name)
    return _assemble(connection, name, table, _load_readings(connection, table, sources), sources)


def describe(connection: sa.Connection, name: str) -> SnapshotInfo:
    found = listing(connection, db.snapshots.c.id == version_number(name, "v"))
    if not found:
        raise NotFoundError(f"There is no snapshot {name}. See `radiomap snapshot list`.")
    return found[0]


def listing(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[SnapshotInfo]:
    columns = (column for column in db.snapshots.c if column.name != "manifest")
    return [
        SnapshotInfo(
            **row.counts,
            name=f"v{row.id}",
            created=from_ms(row.created_ms),
            content_hash=row.content_hash,
            filters=row.filters,
        )
        for row in connection.execute(sa.select(*columns).where(*conditions).order_by(db.snapshots.c.id))
    ]


def current_scans(connection: sa.Connection) -> pl.DataFrame:
    """Every active scan with its `scan_id`, `import_id` and label as corrected so far."""
    scans, standing, walking = db.scans.c, db.reference_points.c, db.trajectory_points.c
    position: list[Any] = [sa.func.coalesce(standing[name], walking[name]).label(name) for name in POSITION]
    query = (
        sa.select(
            scans.id.label("scan_id"),
            *scans["name", "time_ms", "uptime_ms", "device", "is_repeat", "import_id"],
            db.trajectories.c.name.label("trajectory"),
            *position,
        )
        .select_from(db.scans)
        .outerjoin(db.reference_points)
        .outerjoin(db.trajectories, db.trajectories.c.id == scans.trajectory_id)
        .outerjoin(db.trajectory_points, walking.id == scans.trajectory_point_id)
        .where(scans.is_active)
        .order_by(scans.id)
    )
    return select_frame(connection, query).select(*SCAN_SCHEMA, "scan_id", "import_id").cast(SCAN_SCHEMA)


def _sources(connection: sa.Connection, name: str) -> pl.DataFrame:
    is_own = db.snapshot_aps.c.snapshot_id == version_number(name, "v")
    return select_frame(connection, sa.select(db.snapshot_aps).where(is_own))


def _current_aps(connection: sa.Connection) -> pl.DataFrame:
    """Each `ap_id` that is not excluded, under the name of the AP that it was merged into, if any."""
    aps, target = db.aps.c, db.aps.alias("target").c
    query = sa.select(aps.id.label("ap_id"), target.name, target.ssid).where(
        target.id == sa.func.coalesce(aps.merged_into_id, aps.id), ~aps.is_excluded, ~target.is_excluded
    )
    # Ranked here, since the back ends collate text differently.
    return select_frame(connection, query).with_columns(position=pl.col("name").rank("dense") - 1)


def _load_readings(connection: sa.Connection, table: pl.DataFrame, sources: pl.DataFrame) -> pl.DataFrame:
    positions = pl.repeat(None, next_id(connection, db.aps), dtype=pl.UInt32, eager=True)
    positions = positions.scatter(sources["ap_id"], sources["position"])
    has_merges = sources["position"].is_duplicated().any()
    batches = [READING_SCHEMA.to_frame().drop("ap", "ssid").with_columns(position=positions.clear())]
    for batch in readings.load(connection, table["scan_id"]):
        batch = batch.with_columns(position=positions.gather(batch["ap_id"])).drop_nulls("position")
        if has_merges:
            strongest = batch.sort("scan", "position", "rss_dbm", "ap_id")
            batch = strongest.unique(["scan", "position"], keep="last", maintain_order=True)
        batches.append(batch.drop("ap_id").sort(pl.col("scan").cast(pl.Int64) * 2**32 + pl.col("position")))
    return pl.concat(batches)


def _assemble(
    connection: sa.Connection, name: str, table: pl.DataFrame, heard: pl.DataFrame, sources: pl.DataFrame
) -> Snapshot:
    aps = sources.unique("position").sort("position").select(_AP_COLUMNS)
    names = aps.select(pl.col("name", "ssid").cast(pl.Categorical))[heard["position"]]
    heard = heard.with_columns(ap=names["name"], ssid=names["ssid"]).select(*READING_SCHEMA, "position")
    return Snapshot(table, heard, name, aps, site.origin(connection), _aliases(connection, sources))


def _aliases(connection: sa.Connection, sources: pl.DataFrame) -> dict[str, str]:
    own_names = select_frame(connection, sa.select(db.aps.c.id.label("ap_id"), db.aps.c.name.label("alias")))
    merged = sources.join(own_names, on="ap_id").filter(pl.col("alias") != pl.col("name"))
    return dict(merged.select("alias", "name").sort("alias").iter_rows())
