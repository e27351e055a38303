"""What a user can say about a log. Apart from the readers, so that naming it imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ReadOptions:
    """How to read and label a log. The defaults suit every log that is not ambiguous."""

    reader: str | None = None
    columns: str | None = None
    unheard: float | None = None
    timezone: str | None = None
    skip_bad_rows: bool = False
    at: tuple[float, float] | None = None
    floor: int | None = None
    place: str | None = None
    place_from_name: bool = False
    points: Path | None = None
    waypoints: Path | None = None
    scale: float | None = None
    device: str | None = None
    trajectory: str | None = None
