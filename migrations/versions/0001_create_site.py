"""Create a site's tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "aps",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ssid", sa.Text()),
        sa.Column("band_ghz", sa.Double()),
        sa.Column("readings", sa.BigInteger(), nullable=False),
        sa.Column("is_excluded", sa.Boolean(), nullable=False),
        sa.Column("merged_into_id", sa.Integer()),
        sa.ForeignKeyConstraint(["merged_into_id"], ["aps.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("reader", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("frame", sa.Text()),
        sa.Column("scans", sa.Integer(), nullable=False),
        sa.Column("new_scans", sa.Integer(), nullable=False),
        sa.Column("new_readings", sa.BigInteger(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("is_retracted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_imports_content_hash", "imports", ["content_hash"])
    op.create_index("ix_imports_frame", "imports", ["frame"])
    op.create_table(
        "readings",
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("ap_id", sa.Integer(), nullable=False),
        sa.Column("rss_dbm", sa.Double(), nullable=False),
        sa.Column("frequency_mhz", sa.Integer()),
        sa.Column("age_ms", sa.Integer()),
        sa.PrimaryKeyConstraint("scan_id", "ap_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "reference_points",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("x", sa.Double()),
        sa.Column("y", sa.Double()),
        sa.Column("floor", sa.Integer()),
        sa.Column("place", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "snapshots",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("filters", sa.JSON(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("data_state", sa.Text(), nullable=False),
        sa.Column("manifest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "trajectories",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("logged_name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_index("ix_trajectories_logged_name", "trajectories", ["logged_name"])
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("recipe", sa.JSON(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("validation", sa.JSON(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("train_s", sa.Double(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("weights_hash", sa.Text(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["snapshot_id"], ["snapshots.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "snapshot_aps",
        sa.Column("snapshot_id", sa.Integer(), nullable=False),
        sa.Column("ap_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ssid", sa.Text()),
        sa.Column("low_dbm", sa.Double(), nullable=False),
        sa.Column("high_dbm", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["ap_id"], ["aps.id"]),
        sa.ForeignKeyConstraint(["snapshot_id"], ["snapshots.id"]),
        sa.PrimaryKeyConstraint("snapshot_id", "ap_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "trajectory_points",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("trajectory_id", sa.Integer(), nullable=False),
        sa.Column("x", sa.Double()),
        sa.Column("y", sa.Double()),
        sa.Column("floor", sa.Integer()),
        sa.Column("place", sa.Text()),
        sa.ForeignKeyConstraint(["trajectory_id"], ["trajectories.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "scans",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("time_ms", sa.BigInteger()),
        sa.Column("uptime_ms", sa.BigInteger()),
        sa.Column("device", sa.Text()),
        sa.Column("is_repeat", sa.Boolean(), nullable=False),
        sa.Column("readings", sa.Integer(), nullable=False),
        sa.Column("is_active", sa.Boolean(), nullable=False),
        sa.Column("reference_point_id", sa.Integer()),
        sa.Column("trajectory_id", sa.Integer()),
        sa.Column("trajectory_point_id", sa.Integer()),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"]),
        sa.ForeignKeyConstraint(["reference_point_id"], ["reference_points.id"]),
        sa.ForeignKeyConstraint(["trajectory_id"], ["trajectories.id"]),
        sa.ForeignKeyConstraint(["trajectory_point_id"], ["trajectory_points.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
    )
    op.create_table(
        "site",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("origin_latitude", sa.Double()),
        sa.Column("origin_longitude", sa.Double()),
        sa.Column("active_model_id", sa.Integer()),
        sa.Column("last_model_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["active_model_id"], ["models.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "import_scans",
        sa.Column("scan_id", sa.Integer(), nullable=False),
        sa.Column("import_id", sa.Integer(), nullable=False),
        sa.Column("reference_point_id", sa.Integer()),
        sa.Column("trajectory_id", sa.Integer()),
        sa.Column("trajectory_point_id", sa.Integer()),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"]),
        sa.ForeignKeyConstraint(["reference_point_id"], ["reference_points.id"]),
        sa.ForeignKeyConstraint(["scan_id"], ["scans.id"]),
        sa.ForeignKeyConstraint(["trajectory_id"], ["trajectories.id"]),
        sa.ForeignKeyConstraint(["trajectory_point_id"], ["trajectory_points.id"]),
        sa.PrimaryKeyConstraint("scan_id", "import_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "floor_plans",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("floor", sa.Integer()),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("width_px", sa.Integer(), nullable=False),
        sa.Column("height_px", sa.Integer(), nullable=False),
        sa.Column("metres_per_pixel", sa.Double(), nullable=False),
        sa.Column("origin_x_px", sa.Double(), nullable=False),
        sa.Column("origin_y_px", sa.Double(), nullable=False),
        sa.Column("is_active", sa.Boolean(), nullable=False),
        sa.Column("image", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "changes",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("table_name", sa.Text(), nullable=False),
        sa.Column("edits", sa.JSON(), nullable=False),
        sa.Column("undone_ms", sa.BigInteger()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.execute("INSERT INTO site (id, last_model_id) VALUES (1, 0)")
