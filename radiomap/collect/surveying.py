"""Guiding a surveyor at a terminal: a point, a list of points, or a walk."""

import queue
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from radiomap.collect.points import parse_waypoint
from radiomap.collect.scanners import Tell
from radiomap.collect.scans import LiveScan, Point, now_ms
from radiomap.collect.walks import Walk
from radiomap.errors import RadioMapError
from radiomap.progress import Progress

Lines = Iterator[str]
"""What the surveyor types."""


class Destination(Protocol):
    """A session, here or on a server."""

    def save(self, scans: Sequence[LiveScan], /) -> object: ...
    def withdraw(self, device: str, since_ms: int, /) -> object: ...
    def progress(self) -> Counter[Point]: ...


@dataclass
class Surveyor:
    scans: Callable[[], Iterator[LiveScan | None]]
    """Starts `fresh_scans`."""
    device: str
    session: Destination
    tell: Tell
    progress: Progress
    saved: int = 0

    def stand(self, point: Point, count: int) -> int:
        """Save `count` scans taken from now on, and return when that was."""
        since_ms, done = now_ms(), 0
        self.progress(f"Scanning at {point}", 0, count)
        for scan in filter(None, self.scans()):
            if scan.time_ms >= since_ms:
                self.session.save([scan.at(point)])
                self.saved, done = self.saved + 1, done + 1
                self.progress(f"Scanning at {point}", done, count)
                if done == count:
                    break
        return since_ms

    def visit(self, points: Sequence[Point], count: int, lines: Lines) -> int:
        """Go through the points that the session has not finished, and return how many are left."""
        taken = self.session.progress()
        needed = {point: count - taken[point.rounded()] for point in points}
        todo = [point for point, missing in needed.items() if missing > 0]
        if len(todo) < len(needed):
            self.tell(f"Done before: {len(needed) - len(todo):,} of {len(needed):,} points.")
        visited: list[tuple[Point, int]] = []
        left = len(todo)
        while todo:
            self.tell(f"Stand at {todo[0]} and press Enter. Or type s to skip, u to undo or q to quit.")
            match next(lines, "q").strip().lower():
                case "":
                    point = todo.pop(0)
                    visited.append((point, self.stand(point, needed[point])))
                    self.tell(f"Saved {point}. Points to go: {len(todo):,}.")
                case "s":
                    del todo[0]
                case "u" if visited:
                    point, since_ms = visited.pop()
                    self.session.withdraw(self.device, since_ms)
                    self.saved -= needed[point]
                    todo.insert(0, point)
                case "q":
                    break
        return left - len(visited)

    def walk(self, walk: Walk, route: Sequence[Point], floor: int | None, lines: Lines) -> None:
        """Scan all the way. Enter marks the route's next point; without a route, waypoints are typed."""
        typed = _timed(lines)
        self._prompt(walk, route)
        for scan in self.scans():
            if scan and (changed := walk.hear(scan)):
                self.session.save(changed)
                self.saved += 1
            while not typed.empty():
                time_ms, line = typed.get()
                if line == "q":
                    return
                self._mark(walk, time_ms, line, route, floor)
                if route and len(walk.marks) == len(route):
                    return
                self._prompt(walk, route)

    def _mark(self, walk: Walk, time_ms: int, line: str, route: Sequence[Point], floor: int | None) -> None:
        if line == "u" and walk.marks:
            self.session.withdraw(self.device, walk.unmark())
        elif not route:
            try:
                point = parse_waypoint(line, walk.marks[-1][1].floor if walk.marks else floor)
            except RadioMapError as error:
                self.tell(str(error))
            else:
                self._save(walk.mark(time_ms, point))
        elif not line:
            self._save(walk.mark(time_ms, route[len(walk.marks)]))

    def _save(self, scans: Sequence[LiveScan]) -> None:
        if scans:
            self.session.save(scans)

    def _prompt(self, walk: Walk, route: Sequence[Point]) -> None:
        action = (
            f"Press Enter at {route[len(walk.marks)]}" if route else "Type X,Y, and press Enter once there"
        )
        self.tell(f"{action}. Or type u to undo or q to finish. Scans placed: {walk.placed:,}.")


def _timed(lines: Iterable[str]) -> queue.SimpleQueue[tuple[int, str]]:
    """Lines with the time of their Enter, which must not wait for the scan in hand."""
    typed = queue.SimpleQueue[tuple[int, str]]()

    def listen() -> None:
        for line in lines:
            typed.put((now_ms(), line.strip().lower()))
        typed.put((now_ms(), "q"))

    threading.Thread(target=listen, daemon=True).start()
    return typed
