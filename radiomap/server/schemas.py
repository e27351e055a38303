"""What the API takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from radiomap.collect.scans import LiveScan, Point, now_ms
from radiomap.readers.values import label
from radiomap.records import PlanInfo, PointInfo
from radiomap.server.settings import MAX_BATCH_SCANS, MAX_NAME_LENGTH, MAX_READINGS

EARLIEST_MS, LATEST_MS = 946_684_800_000, 4_102_444_800_000


def _spelt(text: str) -> str:
    if spelt := label(text):
        return spelt
    raise ValueError("it is blank")


Text = Annotated[str, StringConstraints(max_length=MAX_NAME_LENGTH)]
Name = Annotated[Text, AfterValidator(_spelt)]
Ap = Annotated[Text, StringConstraints(pattern=r"^[^\x00-\x1f]+$")]
Levels = Annotated[
    dict[Ap, Annotated[float, Field(ge=-130, le=0)]],
    Field(max_length=MAX_READINGS, description="RSS in dBm by BSSID."),
]
UnixMs = Annotated[int, Field(ge=EARLIEST_MS, le=LATEST_MS, description="Unix time in milliseconds.")]
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Floor = Annotated[int, Field(ge=-10_000, le=10_000)]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Ssid = Annotated[Text, AfterValidator(lambda text: label(text) or "")]


class Body(BaseModel):
    # A mistyped field would otherwise lose a label without a word.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Scan(Body):
    levels: Levels
    device: Name | None = Field(None, description="Scans that name a device are tracked and streamed.")
    time_ms: UnixMs | None = None
    ssids: dict[Ap, _Ssid] = Field(default_factory=dict, max_length=MAX_READINGS)
    frequencies_mhz: dict[Ap, _Count] = Field(default_factory=dict, max_length=MAX_READINGS)
    ages_ms: dict[Ap, _Count] = Field(default_factory=dict, max_length=MAX_READINGS)
    uptime_ms: int | None = Field(None, ge=0, lt=2**53, description="The newest reading's time since boot.")

    def live(self) -> LiveScan:
        fields: dict[str, Any] = vars(self) | {"time_ms": self.time_ms or now_ms()}
        return LiveScan(**fields)


class SurveyScan(Scan):
    time_ms: UnixMs  # With the device and the levels, it tells a retry from a new scan.
    x: Metres | None = None
    y: Metres | None = None
    floor: Floor | None = None
    place: Name | None = None
    trajectory: Name | None = Field(None, description="To continue a walk, send its last scan again.")
    is_repeat: bool = False

    @model_validator(mode="after")
    def _has_both_axes(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both x and y, or neither")
        return self


class Scans(Body):
    scans: list[Scan] = Field(max_length=MAX_BATCH_SCANS)


class Submission(Body):
    session: Name = Field("api", description="Scans of one session form one import.")
    scans: list[SurveyScan] = Field(min_length=1, max_length=MAX_BATCH_SCANS)


class Withdrawal(Body):
    session: Name
    device: Name
    since_ms: UnixMs


class OfDevice(Body):
    device: Name


class Waypoint(OfDevice):
    x: Metres
    y: Metres
    floor: Floor | None = None

    def point(self) -> Point:
        return Point(self.x, self.y, self.floor)


class Tap(Waypoint):
    place: Name | None = None
    count: int = Field(20, ge=1, le=1000)


@dataclass(frozen=True)
class Position:
    """As a row of `radiomap locate`."""

    device: str | None
    time_ms: int
    model: str | None
    status: str
    """`ok`, `outside`, `no-known-aps` or `no-model`."""
    x: float | None = None
    y: float | None = None
    floor: int | None = None
    place: str | None = None
    radius: float | None = None
    place_probability: float | None = None
    known_aps: int = 0
    unknown_aps: int = 0


@dataclass(frozen=True)
class Stored:
    scans: int
    new_scans: int
    import_id: int | None


@dataclass(frozen=True)
class Surveyed:
    x: float | None
    y: float | None
    floor: int | None
    place: str | None
    scans: int


@dataclass(frozen=True)
class SurveyState:
    mode: Literal["idle", "point", "walk"]
    marks: list[Point]
    """The point stood at, or the walk's waypoints."""
    scans: int
    wanted: int | None
    can_undo: bool


@dataclass(frozen=True)
class DeviceState:
    position: Position
    silent_s: float
    repeats: int
    """Scans in a row that were not fresh."""
    survey: SurveyState | None


@dataclass(frozen=True)
class TrainingState:
    status: Literal["idle", "running", "done", "failed"] = "idle"
    message: str = ""
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class Status:
    version: str
    model: str | None
    training: TrainingState


@dataclass(frozen=True)
class SiteMap:
    plans: list[PlanInfo]
    points: list[PointInfo]
    walk_points: list[PointInfo]


def first_fault(errors: Sequence[Mapping[str, Any]]) -> str:
    """One plain message. It never quotes a value, which may be the token."""
    fault = errors[0]
    if fault["type"] == "json_invalid":
        return "The body is not valid JSON."
    where = ".".join(str(part)[:40] for part in fault["loc"] if part not in ("body", "query"))
    if not where:
        return "The body must be a JSON object, sent as application/json."
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}.".encode(errors="replace").decode()
