"""What the library reports. `dataclasses.asdict` gives the command line's JSON."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

Severity = Literal["problem", "warning", "hint"]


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
class ImportInfo:
    id: int
    file: str
    reader: str
    options: dict[str, Any]
    scans: int
    new_scans: int
    new_readings: int
    created: datetime
    retracted: bool


@dataclass(frozen=True)
class PointInfo:
    """A reference point, or with a `trajectory` a point of that walk. Each kind has its own ids."""

    id: int
    x: float | None
    y: float | None
    floor: int | None
    place: str | None
    scans: int
    trajectory: str | None = None


@dataclass(frozen=True)
class ApInfo:
    name: str
    ssid: str | None
    band_ghz: float | None
    readings: int
    excluded: bool
    merged_into: str | None


@dataclass(frozen=True)
class PlanInfo:
    """Pixel (i, j) lies at x = (i - origin_px[0]) * metres_per_pixel, y = (origin_px[1] - j) * the same."""

    floor: int | None
    media_type: str
    width_px: int
    height_px: int
    metres_per_pixel: float
    origin_px: tuple[float, float]


@dataclass(frozen=True)
class Plan(PlanInfo):
    image: bytes = field(repr=False)


@dataclass(frozen=True)
class Change:
    """One correction, as `history` lists it."""

    id: int
    created: datetime
    description: str
    undone: datetime | None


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
    lags_data: bool
    """Whether scans were added or corrected after its snapshot was taken."""


@dataclass(frozen=True)
class Finding:
    """Something that `check` noticed."""

    severity: Severity
    kind: str
    subject: str
    evidence: str
    fix: str
    """A `radiomap` command, or else what to do in the building."""
    x: float | None = None
    y: float | None = None
    floor: int | None = None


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
