"""Where a survey's scans go."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from radiomap.api import RadioMap
from radiomap.collect.scans import LiveScan, Point, log_of
from radiomap.errors import NotFoundError
from radiomap.records import Ingested
from radiomap.store import ingest, live


@dataclass(frozen=True)
class Session:
    """Scans that `imports` lists, and retracts, as one. The same name continues it."""

    site: RadioMap
    name: str

    def save(self, scans: Sequence[LiveScan]) -> Ingested:
        """On disk when this returns. A scan that is saved again adds nothing, but takes its new label."""
        incoming = ingest.examine(log_of(scans, self.name))
        with self.site.database.write(create=True) as connection:
            return live.append(connection, incoming, self.name)

    def withdraw(self, device: str, since_ms: int) -> int:
        """Retract a device's scans from a time on, and count them."""
        with self.site.database.write(create=True) as connection:
            return live.withdraw(connection, self.name, device, since_ms)

    def progress(self) -> Counter[Point]:
        """The scans taken standing at each point."""
        counts = Counter[Point]()
        with suppress(NotFoundError), self.site.database.read() as connection:
            for *position, scans in live.progress(connection, self.name):
                counts[Point(*position).rounded()] += scans
        return counts
