"""Live sessions. Each is one import that grows, although every scan is committed as it arrives."""

import hashlib
from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa

from radiomap.progress import silent
from radiomap.records import Ingested
from radiomap.scans import POSITION
from radiomap.store import changes, ingest, site
from radiomap.store import schema as db
from radiomap.store.frames import next_id, now_ms
from radiomap.store.ingest import Incoming

_HELD, _IMPORTS, _SCANS = db.import_scans.c, db.imports.c, db.scans.c


def append(connection: sa.Connection, incoming: Incoming, session: str) -> Ingested:
    """Store scans whose positions are in the site's metres, as part of a session."""
    stored = ingest.store(connection, _in_frame(connection, incoming), {}, silent)
    if stored.import_id is None:
        return stored
    import_id = _import_of(connection, session)
    if import_id is None:
        _update(connection, stored.import_id, content_hash=_key(session))
        return stored
    scan_ids = sa.select(_SCANS.id).where(_SCANS.digest.in_(incoming.scans["digest"].to_list()))
    _fold(connection, stored.import_id, import_id, scan_ids)
    return replace(stored, import_id=import_id)


def withdraw(connection: sa.Connection, session: str, device: str, since_ms: int) -> int:
    """Make a session's latest scans an import of their own and retract it, so that it can be restored."""
    import_id = _import_of(connection, session)
    wanted = sa.select(_SCANS.id).where(_SCANS.device == device, _SCANS.time_ms >= since_ms)
    wanted = wanted.join(db.import_scans, _HELD.scan_id == _SCANS.id).where(_HELD.import_id == import_id)
    sizes = connection.execute(wanted.add_columns(_SCANS.readings, _SCANS.import_id)).all()
    if import_id is None or not sizes:
        return 0
    first_held = [readings for _, readings, holder in sizes if holder == import_id]
    counts = {"scans": len(sizes), "new_scans": len(first_held), "new_readings": sum(first_held)}
    part_id, name = next_id(connection, db.imports), f"{session} (undone)"
    part = {"id": part_id, "file_name": name, "content_hash": "", "created_ms": now_ms()}
    connection.execute(sa.insert(db.imports), _row(connection, import_id) | part | counts)
    _update(connection, import_id, **{name: _IMPORTS[name] - count for name, count in counts.items()})
    _move(connection, import_id, part_id, wanted.correlate(None))
    changes.apply(
        connection, f"retract import {part_id} ({name})", db.imports, {part_id: {"is_retracted": True}}
    )
    return len(sizes)


def progress(connection: sa.Connection, session: str) -> list[Any]:
    """Rows of `POSITION` and the number of scans that a session has taken there."""
    points = db.reference_points.c
    query = sa.select(*points[POSITION], sa.func.count()).join_from(db.import_scans, db.reference_points)
    own = query.where(_HELD.import_id == _import_of(connection, session))
    return list(connection.execute(own.group_by(*points[POSITION])))


def _in_frame(connection: sa.Connection, incoming: Incoming) -> Incoming:
    """A site that was surveyed in degrees takes no other positions."""
    origin, scans = site.origin(connection), incoming.scans
    if origin is None:
        return incoming
    x, y = (pl.Series(axis).fill_nan(None) for axis in origin.to_degrees(*scans["x", "y"].to_numpy().T))
    return replace(incoming, log=replace(incoming.log, in_degrees=True), scans=scans.with_columns(x=x, y=y))


def _fold(connection: sa.Connection, part_id: int, import_id: int, scan_ids: sa.Select[int]) -> None:
    """Merge one import into another. Where both hold a scan, the newer label counts."""

    def holdings(holder: int) -> sa.Select[int]:
        return sa.select(_HELD.scan_id).where(_HELD.import_id == holder, _HELD.scan_id.in_(scan_ids))

    is_labelled = _HELD.reference_point_id.is_not(None) | _HELD.trajectory_point_id.is_not(None)
    shared = 0
    for holder, others in ((import_id, holdings(part_id).where(is_labelled)), (part_id, holdings(import_id))):
        doubled = _HELD.import_id == holder, _HELD.scan_id.in_(others.correlate(None))
        shared += connection.execute(sa.delete(db.import_scans).where(*doubled)).rowcount
    _move(connection, part_id, import_id, scan_ids.correlate(None))
    part = _row(connection, part_id)
    part["scans"] -= shared
    totals = {name: _IMPORTS[name] + part[name] for name in ("scans", "new_scans", "new_readings")}
    _update(connection, import_id, frame=sa.func.coalesce(_IMPORTS.frame, part["frame"]), **totals)
    connection.execute(sa.delete(db.imports).where(_IMPORTS.id == part_id))


def _move(connection: sa.Connection, source_id: int, target_id: int, scan_ids: sa.Select[int]) -> None:
    for scan_id in (_SCANS.id, _HELD.scan_id):
        own = sa.update(scan_id.table).where(scan_id.table.c.import_id == source_id, scan_id.in_(scan_ids))
        connection.execute(own.values(import_id=target_id))


def _import_of(connection: sa.Connection, session: str) -> int | None:
    """A session that was retracted starts afresh."""
    standing = _IMPORTS.content_hash == _key(session), ~_IMPORTS.is_retracted
    import_id: int | None = connection.scalar(sa.select(sa.func.max(_IMPORTS.id)).where(*standing))
    return import_id


def _row(connection: sa.Connection, import_id: int) -> dict[str, Any]:
    return connection.execute(sa.select(db.imports).where(_IMPORTS.id == import_id)).one()._asdict()


def _update(connection: sa.Connection, import_id: int, **values: Any) -> None:
    connection.execute(sa.update(db.imports).where(_IMPORTS.id == import_id).values(values))


def _key(session: str) -> str:
    """Stands in for the hash of a content that keeps changing."""
    return hashlib.sha256(f"session {session}".encode()).hexdigest()
