import polars as pl
import pytest

from radiomap import ReadOptions
from radiomap.collect.scans import LiveScan, Point
from radiomap.collect.sessions import Session
from radiomap.collect.walks import Walk

START_MS = 1_700_000_000_000
HALL, DESK = Point(1.0, 2.0, 0, "hall"), Point(5.0, 2.0, 0)


def scan(second, device="phone"):
    return LiveScan({"AA-BB-CC-00-00-01": -40 - second, "lobby": -70}, START_MS + 1000 * second, device)


def imports(site):
    return [(each.file, each.scans, each.new_readings, each.retracted) for each in site.imports.list()]


def test_a_session_is_one_import_and_a_retry_adds_nothing(site):
    mine, other = Session(site, "mine"), Session(site, "other")
    for second in range(3):
        mine.save([scan(second).at(HALL)])
        other.save([scan(second, "tablet").at(DESK)])
    assert mine.save([scan(2).at(HALL)]).new_scans == 0
    assert mine.save([scan(2).at(DESK), scan(1), scan(3).at(DESK)]).new_scans == 1
    assert imports(site) == [("mine", 4, 8, False), ("other", 3, 6, False)]
    assert mine.progress() == {HALL: 2, DESK: 2}

    site.imports.retract(1)
    assert (site.info().scans, mine.progress()) == (3, {})
    site.imports.restore(1)
    assert [(point.place, point.scans) for point in site.points.list()] == [("hall", 2), (None, 5)]


def test_undone_scans_are_retracted_and_can_be_restored(site):
    session = Session(site, "mine")
    session.save([scan(0).at(HALL), scan(1).at(DESK), scan(2).at(DESK), scan(2, "tablet").at(HALL)])
    assert session.withdraw("phone", START_MS + 1000) == 2
    assert session.withdraw("phone", START_MS + 1000) == 0
    assert imports(site) == [("mine", 2, 4, False), ("mine (undone)", 2, 4, True)]
    assert session.progress() == {HALL: 2}
    assert [ap.readings for ap in site.aps.list()] == [2, 2]
    site.history.undo()
    assert site.info().scans == 4


def test_live_scans_follow_the_readers_rules(site):
    levels = {"AA:BB:CC:00:00:01": -50, "02:00:00:00:00:00": -60, "weak": -127, "shy": -55}
    Session(site, "mine").save([LiveScan(levels, START_MS, "phone", ssids={"shy": "home_nomap"})])
    assert [ap.name for ap in site.aps.list()] == ["aa:bb:cc:00:00:01"]
    logged = {"timestamp": [START_MS], "device": "phone", "bssid": "aabbcc000001", "rssi": -50}
    assert site.ingest(pl.DataFrame(logged)).status == "nothing new"


def test_a_site_in_degrees_takes_its_own_metres(site):
    logged = {"latitude": [39.99251], "longitude": -0.06731, "bssid": "aabbcc000001", "rssi": -50}
    site.ingest(pl.DataFrame(logged), ReadOptions(degrees=True))
    session = Session(site, "mine")
    session.save([scan(0).at(DESK), scan(1).at(Point(place="hall"))])
    assert session.progress() == {DESK: 1, Point(place="hall"): 1}
    assert site.info().origin_latitude == pytest.approx(39.99251)


def test_a_walk_is_saved_as_it_goes_and_placed_at_each_waypoint(site):
    session, walk = Session(site, "mine"), Walk("corridor")

    def positions():
        return site.snapshots.load().table.sort("time_ms").select("x", "y").rows()

    assert walk.hear(scan(0)) == walk.mark(START_MS + 1000, Point(0, 0)) == []
    for second in (2, 3):
        session.save(walk.hear(scan(second)))
    assert positions() == [(None, None)] * 2
    session.save(walk.mark(START_MS + 5000, Point(8, 0)))
    session.save(walk.hear(scan(4)))  # taken before that waypoint, and delivered after it
    session.save(walk.hear(scan(6)))
    session.save(walk.mark(START_MS + 7000, Point(99, 99)))
    session.withdraw("phone", walk.unmark())
    assert positions() == [(2, 0), (4, 0), (6, 0)]
    session.save(walk.mark(START_MS + 9000, Point(8, 4)))
    assert positions() == [(2, 0), (4, 0), (6, 0), (8, 1)]
    assert (site.info().trajectories, site.info().reference_points) == (1, 0)
