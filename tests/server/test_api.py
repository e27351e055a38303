import json
import math
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from radiomap import RadioMap, sample
from radiomap.server import hub

START_MS = 1_700_000_000_000


def labelled(number, **fields):
    scan = {"levels": {"aa:bb:cc:00:00:01": -50, "lobby": -70}, "time_ms": START_MS + number, "x": 1, "y": 2}
    return scan | fields


def test_racing_retries_store_each_scan_once(serve, db, site):
    api = serve(db)
    bodies = [{"session": "morning", "scans": [labelled(number % 4)]} for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda body: api.ask("/api/scans", body), bodies))
    assert sum(answer["new_scans"] for answer in answers) == site.info().scans == 4
    assert [(each["file"], each["scans"]) for each in api.ask("/api/imports")] == [("morning", 4)]
    api.ask("/api/imports/1/retract", {})
    assert api.ask("/api/info")["scans"] == 0


def test_serving_beside_rival_commands_loses_and_doubles_nothing(serve, spawn, db, site, office, tmp_path):
    log = office([(x, 1) for x in range(30)], 10, timestamp=range(1_600_000_001, 1_600_000_301))
    site.ingest(log[:100])
    site.train(method="wknn")
    api, rivals, sent = serve(db), [], 0
    for number in range(4):
        log[50 * number : 50 * number + 150].write_csv(tmp_path / f"{number}.csv")
        rivals.append(spawn("--db", db, "ingest", f"{number}.csv"))
    rivals += [spawn("--db", db, "snapshot", "create"), spawn("--db", db, "train", "--method", "wknn")]
    while any(rival.poll() is None for rival in rivals):
        sent += api.ask("/api/scans", {"scans": [labelled(sent)]})["new_scans"]
        assert api.ask("/api/locate", {"levels": {sample.AP_NAMES[0]: -50}})["status"] == "ok"
    assert [rival.communicate()[1] for rival in rivals if rival.returncode] == []
    assert sent > 0 and site.info().scans == 300 + sent
    assert [model.name for model in site.models.list()] == ["m1", "m2"]
    assert all(site.snapshots.verify(snapshot.name) for snapshot in site.snapshots.list())


def test_an_acknowledged_scan_survives_a_kill_and_the_token_stays_out_of_the_log(serve_command, tmp_path):
    api = serve_command()
    assert api.address.startswith("http://127.0.0.1:") and len(api.token) == 20
    api.ask(f"/api/v1/location/{api.token}/phone")
    with api.socket(f"/ws?family={api.token}&device=phone"):
        api.ask("/api/scans", {"scans": [labelled(0)]})
    api.process.kill()
    assert api.token not in "".join(api.process.communicate())
    with RadioMap(tmp_path / "radiomap.db") as site:
        assert site.info().scans == 1


def test_devices_are_tracked_apart_as_the_library_would(locating, trained, walk, levels_of):
    scans = [
        {"levels": levels, "device": "walker", "time_ms": START_MS + 1000 * step}
        for step, levels in enumerate(levels_of(walk[:12]))
    ]
    served = []
    for scan in scans[:6]:
        served.append(locating.ask("/api/locate", scan))
        locating.ask("/api/locate", scan | {"device": "other", "levels": levels_of(walk[-1])[0]})
    served += locating.ask("/api/locate/batch", {"scans": scans[6:]})
    for position, fix in zip(served, trained.locate(walk[:12]), strict=True):
        assert math.dist((position["x"], position["y"]), (fix.x, fix.y)) < 0.03
    alone = locating.ask("/api/locate", {"levels": scans[-1]["levels"]})
    assert alone["x"] == pytest.approx(trained.locate(scans[-1]["levels"])[0].x, abs=0.02)
    assert [device["position"]["device"] for device in locating.ask("/api/devices")] == ["other", "walker"]
    assert trained.info().unlabelled_scans == 0


def test_located_scans_are_stored_when_asked(serve, tmp_path):
    api = serve(tmp_path / "site.db", store_located=True)
    assert api.ask("/api/locate", {"levels": {"lobby": -50}})["status"] == "no-model"
    api.ask("/api/locate/batch", {"scans": [{"levels": {"lobby": -51}}, {"levels": {}}]})
    assert api.ask("/api/info")["unlabelled_scans"] == 2


def test_a_model_activated_elsewhere_is_picked_up(locating, trained, walk, levels_of, until):
    scan = {"levels": levels_of(walk)[0], "device": "phone"}
    assert locating.ask("/api/locate", scan)["model"] == "m2"
    trained.models.use("m1")
    until(lambda: locating.ask("/api/locate", scan)["model"] == "m1")
    locating.ask("/api/models/m2/use", {})
    assert locating.ask("/api/locate", scan)["model"] == "m2"
    assert [(model["name"], model["active"]) for model in locating.ask("/api/models")] == [
        ("m1", False),
        ("m2", True),
    ]
    assert [snapshot["name"] for snapshot in locating.ask("/api/snapshots")] == ["v1"]
    assert "no model m9" in locating.ask("/api/models/m9/use", {}, 404)["detail"]


def test_the_stream_gives_one_devices_positions(locating, walk, levels_of):
    with locating.socket(
        "/api/stream?device=b", additional_headers={"Authorization": f"Bearer {locating.token}"}
    ) as stream:
        answers = [
            locating.ask("/api/locate", {"levels": levels_of(walk)[0], "device": name}) for name in "ab"
        ]
        event = json.loads(stream.recv(60))
    assert (event["type"], event["position"]) == ("position", answers[1])


def test_a_scanners_own_output_is_located(locating, office, levels_of):
    results = [{"bssid": ap, "rssi": dbm} for ap, dbm in levels_of(office([(35, 4)]))[0].items()]
    position = locating.post("/api/locate/raw?device=phone", content=json.dumps(results)).json()
    assert math.dist((position["x"], position["y"]), (35, 4)) < 6
    assert locating.post("/api/locate/raw?device=phone", content="no scan").status_code == 400


def test_locating_goes_on_while_the_database_is_locked(
    locating, trained, walk, levels_of, monkeypatch, until
):
    monkeypatch.setattr(hub, "MAX_WAITING_WRITES", 1)
    with ThreadPoolExecutor(2) as pool:
        with closing(sqlite3.connect(trained.database.location.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            posts = [pool.submit(locating.post, "/api/scans", json={"scans": [labelled(n)]}) for n in (0, 1)]
            until(lambda: any(post.done() for post in posts))
            assert locating.ask("/api/locate", {"levels": levels_of(walk)[0]})["status"] == "ok"
        assert sorted(post.result().status_code for post in posts) == [200, 503]


def test_training_fails_plainly_and_can_be_cancelled(serve, tmp_path, survey, until):
    with RadioMap(tmp_path / "site.db") as site:
        site.ingest(survey[:3])
        api = serve(site.database.location)
        api.ask("/api/training", {}, 202)
        api.ask("/api/training", {}, 409)
        assert api.delete("/api/training").json()["status"] == "idle"
        api.ask("/api/training", {}, 202)
        until(lambda: api.ask("/api/status")["training"]["status"] == "failed")
    assert "at least 5 scans" in api.ask("/api/status")["training"]["message"]
