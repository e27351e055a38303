"""Floor plans."""

from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from radiomap.errors import NotFoundError, RadioMapError
from radiomap.records import Change, Plan, PlanInfo
from radiomap.store import changes
from radiomap.store import schema as db
from radiomap.store.frames import next_id

_HIGHEST_FLOOR = 10_000


def check_floor(floor: int | None) -> None:
    if floor is not None and abs(floor) > _HIGHEST_FLOOR:
        raise RadioMapError(f"Floors are numbered from -{_HIGHEST_FLOOR} to {_HIGHEST_FLOOR}.")


def attach(connection: sa.Connection, plan: Plan) -> Change:
    replaced = {plan_id: {"is_active": False} for plan_id in _active_ids(connection, plan.floor)}
    row: dict[str, Any] = asdict(plan) | {"id": next_id(connection, db.floor_plans), "is_active": False}
    row["origin_x_px"], row["origin_y_px"] = row.pop("origin_px")
    connection.execute(sa.insert(db.floor_plans), row)
    edits = replaced | {row["id"]: {"is_active": True}}
    return changes.apply(connection, f"attach a plan to {_named(plan.floor)}", db.floor_plans, edits)


def detach(connection: sa.Connection, floor: int | None) -> Change:
    _active_id(connection, floor)
    edits = {plan_id: {"is_active": False} for plan_id in _active_ids(connection, floor)}
    return changes.apply(connection, f"detach the plan of {_named(floor)}", db.floor_plans, edits)


def listing(connection: sa.Connection) -> list[PlanInfo]:
    plans = db.floor_plans.c
    query = sa.select(*(column for column in plans if column.name != "image")).where(plans.is_active)
    rows = connection.execute(query.order_by(plans.floor.nulls_first(), plans.id))
    return list({row.floor: PlanInfo(*_fields(row)) for row in rows}.values())


def load(connection: sa.Connection, floor: int | None) -> Plan:
    query = sa.select(db.floor_plans).where(db.floor_plans.c.id == _active_id(connection, floor))
    row = connection.execute(query).one()
    return Plan(*_fields(row), row.image)


def _fields(row: Any) -> tuple[int | None, str, int, int, float, tuple[float, float]]:
    origin_px = (row.origin_x_px, row.origin_y_px)
    return row.floor, row.media_type, row.width_px, row.height_px, row.metres_per_pixel, origin_px


def _named(floor: int | None) -> str:
    return "the site" if floor is None else f"floor {floor}"


def _active_ids(connection: sa.Connection, floor: int | None) -> list[int]:
    """Undoing a detachment can leave a floor with two active plans, and then the newer counts."""
    check_floor(floor)
    plans = db.floor_plans.c
    return list(connection.scalars(sa.select(plans.id).where(plans.is_active, plans.floor == floor)))


def _active_id(connection: sa.Connection, floor: int | None) -> int:
    if ids := _active_ids(connection, floor):
        return max(ids)
    raise NotFoundError(f"There is no plan of {_named(floor)}. See `radiomap floors list`.")
