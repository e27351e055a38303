"""The tables. docs/schema.md explains them; a change here needs a revision in `migrations/`."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData()


def _id() -> sa.Column[int]:
    # The writer numbers rows itself, under its lock: no gaps, and the same ids on every back end.
    return sa.Column("id", sa.Integer, primary_key=True, autoincrement=False)


def _digest() -> sa.Column[int]:
    """Identifies a row by what its log said, whatever is corrected later."""
    return sa.Column("digest", sa.BigInteger, nullable=False, unique=True)


def _required(name: str, *definition: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *definition, nullable=False, **options)


def _position() -> list[sa.Column[Any]]:
    return [
        sa.Column("x", sa.Double),
        sa.Column("y", sa.Double),
        sa.Column("floor", sa.Integer),
        sa.Column("place", sa.Text),
    ]


def _label() -> list[sa.Column[Any]]:
    return [
        sa.Column("reference_point_id", sa.ForeignKey("reference_points.id")),
        sa.Column("trajectory_id", sa.ForeignKey("trajectories.id")),
        sa.Column("trajectory_point_id", sa.ForeignKey("trajectory_points.id")),
    ]


site = sa.Table(
    "site",
    metadata,
    _id(),
    sa.Column("origin_latitude", sa.Double),
    sa.Column("origin_longitude", sa.Double),
    sa.Column("active_model_id", sa.ForeignKey("models.id")),
    _required("last_model_id", sa.Integer),  # a deleted model's name is never used again
)

imports = sa.Table(
    "imports",
    metadata,
    _id(),
    _required("file_name", sa.Text),
    _required("content_hash", sa.Text, index=True),
    _required("reader", sa.Text),
    _required("options", sa.JSON),
    sa.Column("frame", sa.Text, index=True),  # 'metres', 'degrees', or null for a log without coordinates
    _required("scans", sa.Integer),
    _required("new_scans", sa.Integer),
    _required("new_readings", sa.BigInteger),
    _required("created_ms", sa.BigInteger),
    _required("is_retracted", sa.Boolean),
)

aps = sa.Table(
    "aps",
    metadata,
    _id(),
    _digest(),
    _required("name", sa.Text, unique=True),
    sa.Column("ssid", sa.Text),
    sa.Column("band_ghz", sa.Double),
    _required("readings", sa.BigInteger),  # in active scans; kept here so that listing APs reads no readings
    _required("is_excluded", sa.Boolean),
    sa.Column("merged_into_id", sa.ForeignKey("aps.id")),
)

reference_points = sa.Table("reference_points", metadata, _id(), _digest(), *_position())

trajectories = sa.Table(
    "trajectories",
    metadata,
    _id(),
    _required("name", sa.Text, unique=True),
    _required("logged_name", sa.Text, index=True),  # many logs have a "walk1"
)

trajectory_points = sa.Table(
    "trajectory_points",
    metadata,
    _id(),
    _digest(),
    _required("trajectory_id", sa.ForeignKey("trajectories.id")),
    *_position(),
)

scans = sa.Table(
    "scans",
    metadata,
    _id(),
    _digest(),
    _required("import_id", sa.ForeignKey("imports.id")),
    sa.Column("name", sa.Text),
    sa.Column("time_ms", sa.BigInteger),
    sa.Column("uptime_ms", sa.BigInteger),
    sa.Column("device", sa.Text),
    _required("is_repeat", sa.Boolean),
    _required("readings", sa.Integer),
    # The rest follows from `import_scans` and from which imports are retracted.
    _required("is_active", sa.Boolean),
    *_label(),
)

import_scans = sa.Table(
    "import_scans",
    metadata,
    sa.Column("scan_id", sa.ForeignKey("scans.id"), primary_key=True),
    sa.Column("import_id", sa.ForeignKey("imports.id"), primary_key=True),
    *_label(),
    sqlite_with_rowid=False,
)

# No foreign keys: Postgres checks them row by row, which makes a bulk load several times slower.
readings = sa.Table(
    "readings",
    metadata,
    sa.Column("scan_id", sa.Integer, primary_key=True),
    sa.Column("ap_id", sa.Integer, primary_key=True),
    _required("rss_dbm", sa.Double),
    sa.Column("frequency_mhz", sa.Integer),
    sa.Column("age_ms", sa.Integer),
    sqlite_with_rowid=False,
)

snapshots = sa.Table(
    "snapshots",
    metadata,
    _id(),
    _required("content_hash", sa.Text),
    _required("created_ms", sa.BigInteger),
    _required("filters", sa.JSON),
    _required("counts", sa.JSON),
    _required("data_state", sa.Text),  # the last state of the site that is known to give this content
    _required("manifest", sa.LargeBinary),  # Parquet: each scan's id and label; readings are shared
)

snapshot_aps = sa.Table(
    "snapshot_aps",
    metadata,
    sa.Column("snapshot_id", sa.ForeignKey("snapshots.id"), primary_key=True),
    sa.Column("ap_id", sa.ForeignKey("aps.id"), primary_key=True),
    _required("position", sa.Integer),  # merged APs share one
    _required("name", sa.Text),
    sa.Column("ssid", sa.Text),
    _required("low_dbm", sa.Double),
    _required("high_dbm", sa.Double),
    sqlite_with_rowid=False,
)

models = sa.Table(
    "models",
    metadata,
    _id(),
    _required("snapshot_id", sa.ForeignKey("snapshots.id")),
    _required("method", sa.Text),
    _required("recipe", sa.JSON),
    _required("seed", sa.BigInteger),
    _required("versions", sa.JSON),
    _required("validation", sa.JSON),
    _required("notes", sa.JSON),
    _required("train_s", sa.Double),
    _required("created_ms", sa.BigInteger),
    _required("weights_hash", sa.Text),
    _required("weights", sa.LargeBinary),  # safetensors
)

floor_plans = sa.Table(
    "floor_plans",
    metadata,
    _id(),
    sa.Column("floor", sa.Integer),
    _required("media_type", sa.Text),
    _required("width_px", sa.Integer),
    _required("height_px", sa.Integer),
    _required("metres_per_pixel", sa.Double),
    _required("origin_x_px", sa.Double),
    _required("origin_y_px", sa.Double),
    _required("is_active", sa.Boolean),  # a replaced plan is kept, for `undo`
    _required("image", sa.LargeBinary),
)

changes = sa.Table(
    "changes",
    metadata,
    _id(),
    _required("created_ms", sa.BigInteger),
    _required("description", sa.Text),
    _required("table_name", sa.Text),
    _required("edits", sa.JSON),  # for each row: its id, and the changed columns before and after
    sa.Column("undone_ms", sa.BigInteger),
)
