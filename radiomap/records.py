"""What the library reports. `dataclasses.asdict` gives the command line's JSON."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any


def from_ms(unix_ms: int) -> datetime:
    return datetime.fromtimestamp(unix_ms // 1000, UTC)


@dataclass(frozen=True)
class Counts:
    scans: int
    readings: int
    aps: int
    reference_points: int
    trajectories: int
    trajectory_points: int
    unlabelled_scans: int
    repeated_scans: int
    devices: int
    floors: list[int]


@dataclass(frozen=True)
class SiteInfo(Counts):
    imports: int
    snapshots: int
    models: int
    active_model: str | None
    origin_latitude: float | None
    origin_longitude: float | None


@dataclass(frozen=True)
class Ingested:
    """What became of one log."""

    file: str
    status: str
    """`stored`, `nothing new`, `dry run`, or `refused` with the reason in `error`."""
    import_id: int | None = None
    reader: str | None = None
    scans: int = 0
    readings: int = 0
    aps: int = 0
    reference_points: int = 0
    trajectories: int = 0
    unlabelled_scans: int = 0
    new_scans: int = 0
    new_readings: int = 0
    understood: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    error: str | None = None


@dataclass(frozen=True)
class SnapshotInfo(Counts):
    name: str
    created: datetime
    content_hash: str
    filters: dict[str, Any]


@dataclass(frozen=True)
class ModelInfo:
    """A model version and its lineage."""

    name: str
    active: bool
    method: str
    snapshot: str
    snapshot_hash: str
    seed: int
    created: datetime
    train_s: float
    recipe: dict[str, Any]
    validation: dict[str, Any]
    versions: dict[str, str]
    notes: list[str]
    weights_hash: str


@dataclass(frozen=True)
class Fix:
    """Where one scan was taken."""

    scan: str
    x: float | None
    y: float | None
    floor: int | None
    place: str | None
    radius: float | None
    """Metres from (x, y) within which the true position lies nine times in ten."""
    status: str
    """`ok`, or why there is no position: `no-known-aps` or `outside`."""
    place_probability: float | None
    known_aps: int
    unknown_aps: int
