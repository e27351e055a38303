"""Labelling a walk while it is walked."""

from dataclasses import dataclass, field, replace

import numpy as np

from radiomap.collect.scans import LiveScan, Point


@dataclass
class Walk:
    """Each method returns the scans to save: a scan once as it arrives, and again when it has a position."""

    name: str
    marks: list[tuple[int, Point]] = field(default_factory=list)
    """Each waypoint, with the Unix time in ms at which it was reached."""
    scans: list[LiveScan] = field(default_factory=list)

    def hear(self, scan: LiveScan) -> list[LiveScan]:
        if not self.marks or scan.time_ms < self.marks[0][0]:
            return []
        self.scans.append(self._placed(replace(scan, trajectory=self.name)))
        return self._from(len(self.scans) - 1)

    def mark(self, time_ms: int, point: Point) -> list[LiveScan]:
        self.marks.append((time_ms, point))
        first = self.placed
        self.scans[first:] = map(self._placed, self.scans[first:])
        return self._from(first)

    def unmark(self) -> int:
        """Forget the last waypoint, and return the time from which saved scans are wrong."""
        forgotten_ms, _ = self.marks.pop()
        if not self.marks:
            self.scans = []
            return forgotten_ms
        since_ms = self.marks[-1][0] + 1
        self.scans = [scan if scan.time_ms < since_ms else scan.at(Point()) for scan in self.scans]
        return since_ms

    @property
    def placed(self) -> int:
        return sum(scan.x is not None for scan in self.scans)

    def _from(self, first: int) -> list[LiveScan]:
        # The store continues a walk only if it knows one of the scans.
        return self.scans[max(first - 1, 0) :] if first < len(self.scans) else []

    def _placed(self, scan: LiveScan) -> LiveScan:
        """At a steady pace between waypoints, on the floor of the nearer one."""
        times_ms, points = zip(*self.marks, strict=True)
        if len(points) < 2 or not times_ms[0] <= scan.time_ms <= times_ms[-1]:
            return scan
        xs, ys, floors, _ = zip(*points, strict=True)
        x, y = (round(float(np.interp(scan.time_ms, times_ms, axis)), 3) for axis in (xs, ys))
        return scan.at(Point(x, y, floors[np.abs(np.subtract(times_ms, scan.time_ms)).argmin()]))
