"""A survey made by tapping on the plan: which of a device's scans to save, and with what label."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from radiomap.collect.scans import LiveScan, Point, now_ms
from radiomap.collect.walks import Walk
from radiomap.errors import RadioMapError
from radiomap.server.schemas import SurveyState
from radiomap.server.settings import MAX_WALK_SCANS

# A throttled phone may wait two minutes. After longer, its owner has probably moved on.
_PATIENCE_MS = 180_000
_SESSION_GAP_MS = 1_800_000


@dataclass
class Stop:
    point: Point
    wanted: int
    since_ms: int
    scans: int = 0


@dataclass
class Survey:
    """Times are the server's, so that taps and scans are on one clock."""

    device: str
    session: str = ""
    _steps: list[Stop | Walk] = field(default_factory=list)
    _is_open: bool = False
    _active_ms: int = 0

    def stand(self, point: Point, count: int) -> None:
        self._begin(Stop(point, count, now_ms()))

    def mark(self, point: Point) -> list[LiveScan]:
        """Add a waypoint to the walk in hand, or start one there."""
        walk = self._current()
        if not isinstance(walk, Walk):
            self._begin(walk := Walk(f"{self.device} {datetime.now():%Y-%m-%d %H:%M:%S}"))
        self._active_ms = now_ms()
        return walk.mark(self._active_ms, point)

    def hear(self, scan: LiveScan) -> list[LiveScan]:
        """For each fresh scan."""
        step, scan = self._current(), replace(scan, time_ms=now_ms() - min(scan.ages_ms.values(), default=0))
        if isinstance(step, Walk):
            self._is_open = len(step.scans) + 1 < MAX_WALK_SCANS
            return step.hear(scan)
        if step is None or scan.time_ms < step.since_ms:
            return []
        step.scans += 1
        self._is_open, self._active_ms = step.scans < step.wanted, now_ms()
        return [scan.at(step.point)]

    def stop(self) -> None:
        self._is_open = False

    def abandon(self) -> None:
        """Stop, because the last scan could not be saved."""
        self.stop()
        if self._steps and isinstance(step := self._steps[-1], Stop):
            step.scans = max(step.scans - 1, 0)

    def undo(self) -> int:
        """Take back the last tap, or a finished walk. Returns the time from which scans must be withdrawn."""
        if not self._steps:
            raise RadioMapError("There is nothing to undo.")
        step = self._steps[-1]
        if isinstance(step, Walk) and self._current() and len(step.marks) > 1:
            return step.unmark()
        self._steps.pop()
        self.stop()
        return step.since_ms if isinstance(step, Stop) else step.marks[0][0]

    def state(self) -> SurveyState:
        match self._steps[-1:]:
            case [Stop(point, wanted, _, scans)]:
                return SurveyState("point" if self._current() else "idle", [point], scans, wanted, True)
            case [Walk() as walk]:
                marks = [point for _, point in walk.marks]
                return SurveyState("walk" if self._current() else "idle", marks, walk.placed, None, True)
        return SurveyState("idle", [], 0, None, False)

    def _begin(self, step: Stop | Walk) -> None:
        if now_ms() - self._active_ms > _SESSION_GAP_MS:
            self.session, self._steps = f"{self.device}: web {datetime.now():%Y-%m-%d %H:%M:%S}", []
        self._steps.append(step)
        self._is_open, self._active_ms = True, now_ms()

    def _current(self) -> Stop | Walk | None:
        return self._steps[-1] if self._is_open and now_ms() - self._active_ms < _PATIENCE_MS else None
