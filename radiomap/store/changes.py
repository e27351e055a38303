"""The record of corrections. Each is an edit of some rows of one table, so one function undoes them all."""

import hashlib
from collections.abc import Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa

from radiomap.errors import NotFoundError, RadioMapError
from radiomap.records import Change, from_ms
from radiomap.store import imports
from radiomap.store import schema as db
from radiomap.store.frames import next_id, now_ms, select_matching
from radiomap.store.names import row_id

Edits = Mapping[int, Mapping[str, Any]]
"""New values of the same columns, for each row's id."""


def apply(connection: sa.Connection, description: str, table: sa.Table, edits: Edits) -> Change:
    """Edit rows and record it. What changes nothing is refused, so that `undo` never seems to fail."""
    before = _values(connection, table, edits)
    edits = {row: values for row, values in edits.items() if values != before[row]}
    if not edits:
        raise RadioMapError(f"Cannot {description}: that would change nothing.")
    change_id = next_id(connection, db.changes)
    change = {"id": change_id, "created_ms": now_ms(), "description": description, "table_name": table.name}
    recorded = [{"id": row, "before": before[row], "after": after} for row, after in edits.items()]
    connection.execute(sa.insert(db.changes), change | {"edits": recorded})
    _write(connection, table, edits)
    return listing(connection, db.changes.c.id == change_id)[0]


def undo(connection: sa.Connection, number: int | None) -> Change:
    """Take back a change, by default the last that still stands."""
    changes = db.changes.c
    standing = sa.select(db.changes).where(changes.undone_ms.is_(None))
    wanted = sa.true() if number is None else changes.id == row_id(number)
    change = connection.execute(standing.where(wanted).order_by(changes.id.desc()).limit(1)).first()
    if change is None:
        raise NotFoundError(
            f"There is no change{f' {number}' * (number is not None)} to undo. See `radiomap history`."
        )
    rows = {edit["id"]: edit["before"] for edit in change.edits}
    later = standing.where(changes.id > change.id, changes.table_name == change.table_name)
    for other in connection.execute(later.order_by(changes.id.desc())).all():
        if any(edit["id"] in rows and edit["after"].keys() & rows[edit["id"]] for edit in other.edits):
            raise RadioMapError(f"Change {other.id} ({other.description}) came after it. Undo that first.")
    _write(connection, db.metadata.tables[change.table_name], rows)
    connection.execute(sa.update(db.changes).where(changes.id == change.id).values(undone_ms=now_ms()))
    return listing(connection, changes.id == change.id)[0]


def listing(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Change]:
    query = sa.select(*db.changes.c["id", "created_ms", "description", "undone_ms"]).where(*conditions)
    return [
        Change(row.id, from_ms(row.created_ms), row.description, row.undone_ms and from_ms(row.undone_ms))
        for row in connection.execute(query.order_by(db.changes.c.id))
    ]


def data_state(connection: sa.Connection) -> str:
    """A digest of the imports and corrections that stand. Unlike a content hash, it reads no scans."""
    logs, aps, changes = db.imports.c, db.aps.c, db.changes.c
    newest = connection.scalar(sa.select(logs.id).where(~logs.is_retracted).order_by(logs.id.desc()).limit(1))
    point_tables = (db.reference_points.name, db.trajectory_points.name)
    queries: list[sa.Select[*tuple[Any, ...]]] = [
        sa.select(logs.id).where(logs.is_retracted, logs.id < (newest or 0)),
        sa.select(aps.id, aps.is_excluded, aps.merged_into_id).where(
            aps.is_excluded | (aps.merged_into_id > 0)
        ),
        sa.select(changes.id).where(changes.undone_ms.is_(None), changes.table_name.in_(point_tables)),
    ]
    rows = [[tuple(row) for row in connection.execute(query.order_by("id"))] for query in queries]
    return hashlib.sha256(repr((newest, rows)).encode()).hexdigest()


def _values(connection: sa.Connection, table: sa.Table, edits: Edits) -> dict[int, dict[str, Any]]:
    columns = (table.c[name] for name in next(iter(edits.values()), {}))
    rows = select_matching(connection, sa.select(table.c.id, *columns), table.c.id, pl.Series(list(edits)))
    return {row.pop("id"): row for row in rows.to_dicts()}


def _write(connection: sa.Connection, table: sa.Table, edits: Edits) -> None:
    update = sa.update(table).where(table.c.id == sa.bindparam("row_id"))
    connection.execute(update, [{"row_id": row, **values} for row, values in edits.items()])
    if table is db.imports:
        for import_id in edits:
            imports.settle(connection, import_id)
