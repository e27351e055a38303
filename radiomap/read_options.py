"""What a user can say about a log. Apart from the readers, so that naming it imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

READERS = (
    "table",
    "long",
    "wide",
    "split",
    "wifianalyzer",
    "network-survey",
    "sensor-logger",
    "wigle",
    "competition",
    "getsensordata",
    "airplace",
    "anyplace",
    "find3",
    "termux",
    "cmd-wifi",
    "iw",
    "nmcli",
)


@dataclass(frozen=True)
class ReadOptions:
    """How to read and label a log. The defaults suit every log that is not ambiguous."""

    reader: str | None = None
    """One of `READERS`."""
    columns: str | None = None
    """`ROLE=HEADER,...`, or a role for each column in order."""
    unheard: float | None = None
    """The level that means "not heard"."""
    timezone: str | None = None
    """The zone of local times: `Europe/Madrid` or `+02:00`."""
    skip_bad_rows: bool = False
    at: tuple[float, float] | None = None
    floor: int | None = None
    place: str | None = None
    place_from_name: bool = False
    points: Path | None = None
    """A table of point names with their x, y and floor."""
    waypoints: Path | None = None
    """A table of times with the position, or the point, reached then."""
    scale: float | None = None
    """Metres per unit of x and y."""
    device: str | None = None
    trajectory: str | None = None
    encoding: str | None = None
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    time_unit: str | None = None
    """`s`, `ms`, `us` or `ns`, for times written as numbers."""
    degrees: bool | None = None
    """Whether positions are longitude and latitude, or else metres."""
    trust_gps: bool = False
    """Whether a WiGLE log's GPS fixes become labels."""

    def __post_init__(self) -> None:
        for name in ("points", "waypoints"):
            if isinstance(path := getattr(self, name), str):
                object.__setattr__(self, name, Path(path))
