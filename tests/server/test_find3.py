import json

import polars as pl

from radiomap import RadioMap

WIFI = {"aa:bb:cc:00:00:01": -61, "aa:bb:cc:00:00:02": -70}


def post(api, path="/data", **fields):
    """As FIND3's clients do: no credentials, and no promise of a content type."""
    request = api.build_request(
        "POST", path, content=json.dumps({"f": api.token.lower(), "d": "Phone "} | fields)
    )
    del request.headers["Authorization"]
    response = api.send(request)
    assert response.status_code == 200
    return response.json()


def test_a_real_log_is_replayed_trained_on_and_classified(serve, shared, tmp_path, quick_recipe):
    api = serve(tmp_path / "site.db")
    posts = [json.loads(line) | {"f": api.token} for line in (shared / "logs/find3.jsons").open()]
    rooms = {room: [each for each in posts if each["l"] == room] for room in {each["l"] for each in posts}}
    # Each room's last scans are held out.
    tests = [each for room in sorted(rooms) for each in rooms[room][-len(rooms[room]) // 4 :]]
    assert all(post(api, **each)["success"] for each in posts if each not in tests)
    with RadioMap(tmp_path / "site.db") as site:
        assert site.info().scans == len(posts) - len(tests)
        api.ask(f"/api/models/{site.train(method='posterior', recipe=quick_recipe)[0].name}/use", {})
    guesses = [post(api, "/classify", **each | {"l": ""})["analysis"]["guesses"][0] for each in tests]
    right = sum(guess["location"] == each["l"] for guess, each in zip(guesses, tests, strict=True))
    assert len(rooms) == 3 and right >= 0.95 * len(tests)


def test_a_label_that_names_a_point_takes_its_coordinates(empty, tmp_path):
    with RadioMap(tmp_path / "site.db") as site:
        places = {"place": ["Desk", "Hall", "Hall"], "x": [3, 5, 7], "y": 4, "floor": 1}
        site.ingest(pl.DataFrame(places | {"bssid": "aa:bb:cc:00:00:01", "rssi": -50}))
        for number, label in enumerate((" DESK", "hall", "attic", "attic")):
            assert post(empty, l=label, t=1_700_000_000_000 + min(number, 2), s={"wifi": WIFI})["success"]
        assert [(point.place, point.x, point.scans) for point in site.points.list()] == [
            ("Desk", 3, 2),
            ("Hall", 5, 1),
            ("Hall", 7, 1),
            ("Hall", None, 1),
            ("attic", None, 1),
        ]
        assert site.info().repeated_scans >= 2


def test_clients_get_positions_in_the_shapes_they_read(locating, trained, walk, levels_of):
    family, sensors = locating.token, {"wifi": levels_of(walk)[0], "bluetooth": {"watch": 12}}
    with locating.socket(f"/ws?family={family}&device=Phone") as socket:
        socket.send("Hello")
        post(locating, d="other", s=sensors)
        analysis = post(locating, "/classify", t=0, s=sensors, gps={})["analysis"]
        pushed = json.loads(socket.recv(60))
    assert (
        pushed["guesses"] == analysis["guesses"] and pushed["location"] == analysis["guesses"][0]["location"]
    )
    assert pushed["sensors"]["s"] == {"wifi": sensors["wifi"], "bluetooth": {}}
    assert pushed["sensors"].keys() >= set("tfdl") and pushed["time"] > 1_700_000_000_000
    assert locating.ask(f"/api/v1/location/{family}/phone")["analysis"] == analysis
    basic = locating.ask(f"/api/v1/location_basic/{family}/phone")["data"]
    assert basic.keys() == {"loc", "gps", "prob", "seen"} and basic["loc"] == pushed["location"]
    assert not locating.ask(f"/api/v1/location/{family}/nobody")["success"]
    assert locating.get("/ping").text == "pong" and int(locating.get("/now").text) >= pushed["time"]
    assert trained.info().unlabelled_scans == 0


def test_invalid_bodies_get_status_200_without_success(empty):
    for fields in ({}, {"s": {"wifi": {"a": 70}}}, {"s": {}, "l": "hall"}, {"s": {"wifi": WIFI}, "d": " "}):
        reply = post(empty, **fields)
        assert not reply["success"] and empty.token.lower() not in reply["message"]
    assert empty.post("/data", content=b"\xff{").json()["success"] is False
    assert "No model is active" in post(empty, "/classify", s={"wifi": WIFI})["message"]
    assert empty.ask("/api/info")["scans"] == 0
