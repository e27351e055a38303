"""Imports, and what follows for their scans from retracting and restoring them."""

import polars as pl
import sqlalchemy as sa

from radiomap.errors import NotFoundError
from radiomap.records import ImportInfo, from_ms
from radiomap.store import readings, site
from radiomap.store import schema as db
from radiomap.store.frames import select_frame, update_frame
from radiomap.store.labels import LABEL_IDS
from radiomap.store.names import row_id


def listing(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[ImportInfo]:
    return [
        ImportInfo(
            id=row.id,
            file=row.file_name,
            reader=row.reader,
            options=row.options,
            scans=row.scans,
            new_scans=row.new_scans,
            new_readings=row.new_readings,
            created=from_ms(row.created_ms),
            retracted=row.is_retracted,
        )
        for row in connection.execute(sa.select(db.imports).where(*conditions).order_by(db.imports.c.id))
    ]


def describe(connection: sa.Connection, number: int) -> ImportInfo:
    found = listing(connection, db.imports.c.id == row_id(number))
    if not found:
        raise NotFoundError(f"There is no import {number}. See `radiomap imports list`.")
    return found[0]


def other_holders(connection: sa.Connection, import_id: int) -> tuple[int, list[int]]:
    """How many of an import's scans other imports hold too, and which imports those are."""
    others = _holdings(connection, import_id).filter(pl.col("import_id") != import_id)
    return others["id"].n_unique(), others["import_id"].unique().sort().to_list()


def settle(connection: sa.Connection, import_id: int) -> None:
    """Bring an import's scans into line with whether it is retracted.

    A scan is active while any import that stands holds it, and the newest of those to label it does so.
    """
    own = connection.execute(sa.select(db.imports).where(db.imports.c.id == import_id)).one()
    if not own.is_retracted:
        site.require_frame(connection, own.frame, own.file_name)
    is_labelled = pl.any_horizontal(pl.col("reference_point_id", "trajectory_point_id").is_not_null())
    precedence = pl.when(is_labelled).then("import_id").otherwise(-pl.col("import_id"))
    labels = _holdings(connection, import_id).sort(precedence).unique("id", keep="last")
    scans = db.scans.c
    before = select_frame(
        connection, sa.select(*scans["id", "is_active", *LABEL_IDS]).where(scans.id.in_(_scan_ids(import_id)))
    )
    after = before.select("id").join(labels, on="id", how="left")
    after = after.select("id", pl.col("import_id").is_not_null().alias("is_active"), *LABEL_IDS)
    update_frame(connection, db.scans, after.join(before, on=before.columns, how="anti", nulls_equal=True))
    flipped = after.join(before, on=["id", "is_active"], how="anti")
    readings.recount(connection, flipped["id"], -1 if own.is_retracted else +1)


def _scan_ids(import_id: int) -> sa.Select[int]:
    own = db.import_scans.alias("own").c
    return sa.select(own.scan_id).where(own.import_id == import_id)


def _holdings(connection: sa.Connection, import_id: int) -> pl.DataFrame:
    """What each import that stands says of the scans of this one."""
    held = db.import_scans.c
    query = sa.select(held.scan_id.label("id"), *held["import_id", *LABEL_IDS]).join(db.imports)
    return select_frame(
        connection, query.where(held.scan_id.in_(_scan_ids(import_id)), ~db.imports.c.is_retracted)
    )
