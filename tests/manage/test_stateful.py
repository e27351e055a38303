"""Any sequence of ingests and corrections agrees with a model held in plain dictionaries."""

import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from radiomap import RadioMap, RadioMapError

START_MS = 1_700_000_000_000
APS = ("a", "b", "c")
SCANS = {n: {ap: -40.0 - n - 10 * i for i, ap in enumerate(APS) if (n + 1) >> i & 1} for n in range(7)}
LOGS = st.dictionaries(
    st.sampled_from(list(SCANS)), st.sampled_from([None, 1.0, 2.0]), min_size=1, max_size=4
)


def content(snapshot):
    scans = snapshot.table.select((pl.col("time_ms") - START_MS) // 5000, "x")[snapshot.readings["scan"]]
    return set(scans.hstack(snapshot.readings.select("ap", "rss_dbm")).rows())


class Site(RuleBasedStateMachine):
    def __init__(self, db):
        super().__init__()
        self.site = RadioMap(db)
        self.logs, self.files, self.frozen, self.undoable = {}, {}, {}, []
        self.retracted, self.excluded, self.moved = set(), set(), {}

    def labels(self):
        """Each active scan's point: its x as logged, and how many earlier points were moved from there."""
        standing = [log for number, log in self.logs.items() if number not in self.retracted]
        pairs = [pair for log in standing for pair in log.items()]
        return dict.fromkeys(scan for scan, _ in pairs) | {scan: x for scan, x in pairs if x}

    def expected(self):
        readings = (
            (scan, x, *reading) for scan, x in self.labels().items() for reading in SCANS[scan].items()
        )
        return {
            (scan, self.position(point), ap, dbm)
            for scan, point, ap, dbm in readings
            if ap not in self.excluded
        }

    def position(self, point):
        return point and self.moved.get(point, point[0])

    def point_for(self, x, log):
        own = {self.labels().get(scan) for scan in log if log[scan] == x}
        return next((x, n) for n in count() if (x, n) not in self.moved or (x, n) in own)

    def remember(self):
        self.undoable.append((set(self.retracted), set(self.excluded), dict(self.moved)))

    @initialize(log=LOGS)
    def start(self, log):
        self.ingest(log)

    @rule(log=LOGS)
    def ingest(self, log):
        rows = [
            (scan, START_MS + 5000 * scan, x, x and 0.0, ap, dbm)
            for scan, x in sorted(log.items())
            for ap, dbm in SCANS[scan].items()
        ]
        schema = {"scan": int, "timestamp": int, "x": float, "y": float, "ap": str, "rssi": float}
        logged, log = log, {scan: x and self.point_for(x, log) for scan, x in log.items()}
        known, result = self.labels(), self.site.ingest(pl.DataFrame(rows, schema, orient="row"))
        is_news = any(scan not in known or x not in (None, known[scan]) for scan, x in log.items())
        is_retracted_twin = any("was retracted" in notice for notice in result.notices)
        assert not is_retracted_twin or logged in [self.files[number] for number in self.retracted]
        assert bool(result.import_id) == (is_news and not is_retracted_twin)
        if result.import_id:
            self.logs[result.import_id], self.files[result.import_id] = log, logged

    @rule(data=st.data())
    def retract_or_restore(self, data):
        number = data.draw(st.sampled_from(list(self.logs)))
        (self.site.imports.restore if number in self.retracted else self.site.imports.retract)(number)
        self.remember()
        self.retracted ^= {number}

    @precondition(lambda self: any(self.labels().values()))
    @rule(data=st.data())
    def move(self, data):
        logged = data.draw(st.sampled_from(sorted({x for x in self.labels().values() if x})))
        scan = next(scan for scan, point in self.labels().items() if point == logged)
        ((point_id,),) = self.site.database.fetch(
            f"SELECT reference_point_id FROM scans WHERE name = '{scan}'"
        )
        now = self.position(logged)
        self.site.points.move(point_id, now + 10, 0)
        self.remember()
        self.moved[logged] = now + 10

    @rule(data=st.data())
    def exclude_or_include(self, data):
        ap = data.draw(
            st.sampled_from(sorted({ap for log in self.logs.values() for n in log for ap in SCANS[n]}))
        )
        (self.site.aps.include if ap in self.excluded else self.site.aps.exclude)(ap)
        self.remember()
        self.excluded ^= {ap}

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        self.site.history.undo()
        self.retracted, self.excluded, self.moved = self.undoable.pop()

    @rule()
    def snapshot(self):
        if self.expected():
            self.frozen[self.site.snapshots.create().name] = self.expected()
        else:
            with pytest.raises(RadioMapError, match="no scans"):
                self.site.snapshots.create()

    @invariant()
    def agrees(self):
        heard = Counter(ap for scan in self.labels() for ap in SCANS[scan])
        assert {ap.name: ap.readings for ap in self.site.aps.list()} == heard
        assert self.site.info().scans == len(self.labels())
        if self.expected():
            assert content(self.site.snapshots.load()) == self.expected()

    def teardown(self):
        with self.site:
            for name, expected in self.frozen.items():
                assert content(self.site.snapshots.load(name)) == expected
                assert self.site.snapshots.verify(name)


@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_any_history_agrees_with_the_model(back_end, request, tmp_path):
    def new_file():
        return Path(tempfile.mkdtemp(dir=tmp_path)) / "site.db"

    new_database = new_file if back_end == "sqlite" else request.getfixturevalue("postgres")
    options = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    limits = settings(max_examples=6, stateful_step_count=20, derandomize=True, **options)
    run_state_machine_as_test(lambda: Site(new_database()), settings=limits)
