"""Storing one log: its new scans, and what it says of those already held."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from radiomap.digests import scan_digests
from radiomap.progress import Progress
from radiomap.records import Ingested
from radiomap.scans import IS_LABELLED, POSITION, Log
from radiomap.store import readings, rereading, site
from radiomap.store import schema as db
from radiomap.store.frames import insert_frame, next_id, now_ms, select_matching, update_frame
from radiomap.store.identity import scan_identities
from radiomap.store.labels import LABEL_IDS, with_label_ids
from radiomap.store.stumps import drop_stump

_FAR_M = 20_000
_IS_NEW, _IS_REVIVED = pl.col("id").is_null(), pl.col("known_is_active").eq_missing(False)
_IS_RELABELLED = (
    pl.col("known_is_active").eq_missing(True)
    & IS_LABELLED
    & pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"known_{name}")) for name in LABEL_IDS)
)


@dataclass(frozen=True)
class Incoming:
    """A log with all that can be worked out before taking the write lock."""

    log: Log
    scans: pl.DataFrame
    """The scans that heard something, with their `row` in the log, `digest` and count of `readings`."""
    summary: Ingested


def examine(log: Log) -> Incoming:
    size = len(log.table)
    heard, counts, aps = np.zeros(size, np.uint64), np.zeros(size, np.int64), set[str]()
    for batch in log.batches():
        heard += scan_digests(batch, ("ap", "rss_dbm"), size)
        counts += np.bincount(batch["scan"], minlength=size)
        aps.update(batch["ap"].unique())
    scans = log.table.with_row_index("row").with_columns(readings=counts).filter(counts > 0)
    scans = scans.with_columns(scan_identities(scans, heard[counts > 0]))
    empty = size - len(scans)
    summary = Ingested(
        file=log.name,
        status="dry run",
        reader=log.reader,
        scans=len(scans),
        readings=int(counts.sum()),
        aps=len(aps),
        reference_points=len(scans.filter(IS_LABELLED, pl.col("trajectory").is_null()).unique(POSITION)),
        trajectories=scans["trajectory"].drop_nulls().n_unique(),
        unlabelled_scans=len(scans.filter(~IS_LABELLED)),
        understood=log.understood,
        notices=log.notices + [f"Scans that heard nothing were left out: {empty:,}."] * bool(empty),
    )
    return Incoming(log, scans, summary)


def store(
    connection: sa.Connection, incoming: Incoming, options: dict[str, Any], progress: Progress
) -> Ingested:
    log, summary = incoming.log, replace(incoming.summary, status="nothing new")
    earlier = rereading.earlier_imports(connection, log.content_hash)
    if reason := rereading.reason_to_skip(earlier, options):
        return _noting(summary, reason)
    frame = None if incoming.scans["x"].is_null().all() else "degrees" if log.in_degrees else "metres"
    placed = site.in_metres(connection, incoming.scans) if frame == "degrees" else incoming.scans
    if frame == "degrees" and (placed["x"].abs() + placed["y"].abs() > _FAR_M).any():
        summary = _noting(summary, "Positions lie over 20 km from the site's origin. Is this another site?")
    scans = with_label_ids(connection, _with_known(connection, placed))
    if earlier and scans.select((_IS_NEW | _IS_REVIVED).any()).item():
        summary = _noting(summary, *rereading.supersede(connection, earlier))
        scans = _with_known(connection, scans.select(*placed.columns, *LABEL_IDS))
    site.require_frame(connection, frame, log.name)
    added = scans.filter(_IS_NEW | _IS_REVIVED)
    revived, relabelled = scans.filter(_IS_REVIVED), scans.filter(_IS_RELABELLED)
    if added.is_empty() and relabelled.is_empty():
        return summary
    events = {
        "The last scan stored before was cut off, and is now whole.": drop_stump(connection, log, scans),
        f"Scans that had been retracted are back: {len(revived):,}.": len(revived) and not earlier,
        f"Scans already stored took this file's labels: {len(relabelled):,}.": len(relabelled),
    }
    summary = replace(
        _noting(summary, *(notice for notice, happened in events.items() if happened)),
        status="stored",
        import_id=next_id(connection, db.imports),
        new_scans=len(added),
        new_readings=int(added["readings"].sum()),
    )
    _add_import(connection, log, summary, options, frame)
    update_frame(
        connection, db.scans, pl.concat([revived, relabelled]).select("id", *LABEL_IDS, is_active=True)
    )
    readings.recount(connection, revived["id"], +1)
    new_id = _IS_NEW.cum_sum().cast(pl.Int64) + next_id(connection, db.scans) - 1
    scans = scans.with_columns(
        is_new=_IS_NEW, id=pl.coalesce("id", new_id), import_id=summary.import_id, is_active=True
    )
    _add_scans(connection, log, scans.filter("is_new"), progress)
    insert_frame(connection, db.import_scans, scans.select("import_id", *LABEL_IDS, scan_id="id"))
    return summary


def _noting(summary: Ingested, *notices: str) -> Ingested:
    return replace(summary, notices=[*summary.notices, *notices])


def _with_known(connection: sa.Connection, scans: pl.DataFrame) -> pl.DataFrame:
    """Add the `id` of each scan that is stored already, and its state under names that begin `known_`."""
    stored = db.scans.c
    state = (stored[name].label(f"known_{name}") for name in ("is_active", *LABEL_IDS))
    known = select_matching(
        connection, sa.select(stored.id, stored.digest, *state), stored.digest, scans["digest"]
    )
    return scans.join(known, on="digest", how="left", maintain_order="left")


def _add_import(
    connection: sa.Connection, log: Log, summary: Ingested, options: dict[str, Any], frame: str | None
) -> None:
    row = {
        "id": summary.import_id,
        "file_name": log.name,
        "content_hash": log.content_hash,
        "reader": log.reader,
        "options": options,
        "frame": frame,
        "scans": summary.scans,
        "new_scans": summary.new_scans,
        "new_readings": summary.new_readings,
        "created_ms": now_ms(),
        "is_retracted": False,
    }
    connection.execute(sa.insert(db.imports), row)


def _add_scans(connection: sa.Connection, log: Log, scans: pl.DataFrame, progress: Progress) -> None:
    if scans.is_empty():
        return
    insert_frame(connection, db.scans, scans.select(db.scans.c.keys()))
    scan_ids = pl.repeat(None, len(log.table), dtype=pl.Int64, eager=True).scatter(scans["row"], scans["id"])
    done, total = 0, int(scans["readings"].sum())
    for batch in log.batches():
        new = batch.with_columns(scan_id=scan_ids.gather(batch["scan"])).drop_nulls("scan_id")
        if not new.is_empty():
            readings.add(connection, new)
            done += len(new)
            progress("Storing", done, total)
