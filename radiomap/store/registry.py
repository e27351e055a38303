"""Model versions and their lineage."""

import hashlib
from typing import Any

import sqlalchemy as sa

from radiomap.errors import RadioMapError
from radiomap.records import ModelInfo, from_ms
from radiomap.store import schema as db
from radiomap.store.changes import data_state
from radiomap.store.frames import now_ms
from radiomap.store.names import version_number
from radiomap.store.weights import missing_model


def add(connection: sa.Connection, snapshot: str, weights: bytes, lineage: dict[str, Any]) -> str:
    """Store a model and return its name. `lineage` holds the other columns of `models`."""
    counter = db.site.c.last_model_id
    model_id = connection.scalar(sa.update(db.site).values(last_model_id=counter + 1).returning(counter))
    row = {
        "id": model_id,
        "snapshot_id": version_number(snapshot, "v"),
        "created_ms": now_ms(),
        "weights_hash": hashlib.sha256(weights).hexdigest(),
        "weights": weights,
    }
    connection.execute(sa.insert(db.models), row | lineage)
    return f"m{model_id}"


def activate(connection: sa.Connection, name: str) -> ModelInfo:
    describe(connection, name)
    connection.execute(sa.update(db.site).values(active_model_id=version_number(name, "m")))
    return describe(connection, name)


def delete(connection: sa.Connection, name: str) -> None:
    if describe(connection, name).active:
        if len(listing(connection)) > 1:
            raise RadioMapError(
                f"{name} is the active model. Choose another first: `radiomap model use NAME`."
            )
        connection.execute(sa.update(db.site).values(active_model_id=None))
    connection.execute(sa.delete(db.models).where(db.models.c.id == version_number(name, "m")))


def describe(connection: sa.Connection, name: str | None) -> ModelInfo:
    """A model, by default the active one."""
    wanted = db.site.c.active_model_id if name is None else version_number(name, "m")
    found = listing(connection, db.models.c.id == wanted)
    if not found:
        raise missing_model(name)
    return found[0]


def listing(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[ModelInfo]:
    plain = ("method", "seed", "train_s", "recipe", "validation", "versions", "notes", "weights_hash")
    models, state = db.models.c, data_state(connection)
    query = (
        sa.select(*models["id", "snapshot_id", "created_ms", *plain], db.snapshots.c.content_hash)
        .add_columns(db.site.c.active_model_id, db.snapshots.c.data_state)
        .join_from(db.models, db.snapshots)
        .join(db.site, sa.true())
    )
    return [
        ModelInfo(
            name=f"m{row.id}",
            active=row.id == row.active_model_id,
            snapshot=f"v{row.snapshot_id}",
            snapshot_hash=row.content_hash,
            created=from_ms(row.created_ms),
            lags_data=row.data_state != state,
            **{column: getattr(row, column) for column in plain},
        )
        for row in connection.execute(query.where(*conditions).order_by(models.id))
    ]
