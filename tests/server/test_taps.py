from itertools import count

import pytest

from radiomap.server import taps

PHONE = {"device": "phone"}


@pytest.fixture
def scan(empty):
    """Sends the phone's next fresh scan, or with `number` a particular one."""
    numbers = count()

    def send(number=None, **fields):
        levels = {"lobby": -30 - (next(numbers) if number is None else number)}
        return empty.ask("/api/locate", PHONE | {"levels": levels} | fields)

    send()
    return send


def points(api, kind="points"):
    return [(point["x"], point["y"], point["scans"]) for point in api.ask("/api/map")[kind]]


def test_a_tap_labels_only_the_next_fresh_scans_of_its_device(empty, scan):
    empty.ask("/api/survey/point", PHONE | {"x": 3, "y": 4, "count": 2})
    scan(0)  # the cache again
    scan(ages_ms={"lobby": 9000})  # heard before the tap
    scan(device="tablet")
    assert points(empty) == []
    for _ in range(3):
        scan()
    assert points(empty) == [(3, 4, 2)]
    assert empty.ask("/api/info")["scans"] == 2
    assert (
        "No scan has come" in empty.ask("/api/survey/point", {"device": "x", "x": 0, "y": 0}, 404)["detail"]
    )


def test_taps_form_one_import_and_are_undone_in_turn(empty, scan):
    for x in (1, 2, 3):
        empty.ask("/api/survey/point", PHONE | {"x": x, "y": 0, "count": 1})
        scan()
    assert [each["scans"] for each in empty.ask("/api/imports")] == [3]
    for left in (2, 1, 0):
        empty.ask("/api/survey/undo", PHONE)
        assert points(empty) == [(1, 0, 1), (2, 0, 1)][:left]
    assert "nothing to undo" in empty.ask("/api/survey/undo", PHONE, 400)["detail"]


def test_a_forgotten_tap_labels_nothing(empty, scan, monkeypatch):
    empty.ask("/api/survey/point", PHONE | {"x": 3, "y": 4})
    monkeypatch.setattr(taps, "_PATIENCE_MS", 0)
    scan()
    assert points(empty) == []


def test_a_walk_loses_a_wrong_waypoint_and_then_all_of_itself(empty, scan):
    for x, y in ((0, 0), (10, 0), (99, 99)):
        empty.ask("/api/survey/waypoint", PHONE | {"x": x, "y": y})
        scan()
        scan()
    assert empty.ask("/api/survey/undo", PHONE)["survey"]["marks"] == [
        [0, 0, None, None],
        [10, 0, None, None],
    ]
    empty.ask("/api/survey/waypoint", PHONE | {"x": 10, "y": 5})
    empty.ask("/api/survey/stop", PHONE)
    scan()
    walked = points(empty, "walk_points")
    assert sum(scans for *_, scans in walked) == empty.ask("/api/info")["scans"] == 6
    assert all((y == 0 and 0 <= x <= 10) or (x == 10 and 0 <= y <= 5) for x, y, _ in walked)
    assert empty.ask("/api/info")["trajectories"] == 1
    empty.ask("/api/survey/undo", PHONE)
    assert empty.ask("/api/info")["scans"] == 0
