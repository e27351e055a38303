"""`radiomap collect --server`."""

import socket

import pytest

from radiomap import RadioMapError
from radiomap.collect.remote import RemoteSession, Server
from radiomap.collect.scans import LiveScan, Point


def test_scans_outlast_a_dead_connection_and_the_survey_resumes(cli, radio, serve, tmp_path, monkeypatch):
    (tmp_path / "points.csv").write_text("point,x,y\ndoor,1,1.2\ndesk,9,4\nsofa,15,8\n")
    radio.install("adb").stand(3, 4)
    monkeypatch.setenv("RADIOMAP_TOKEN", "Test-Token-0123")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))  # It refuses connections until it listens.
        server = ("collect", "--server", f"127.0.0.1:{port.getsockname()[1]}")
        survey = (*server, "--interval", 0, "--points", "points.csv", "--count", 2)
        assert "Some scans are kept" in cli(*survey, stdin="\n\nu\n").stderr
        assert "Done before: 1 of 3" in cli(*survey, stdin="\n").stderr

        port.listen()
        api = serve(tmp_path / "server.db", socket.socket(fileno=port.detach()))
        cli(*server, "--flush")
        assert "Done before: 2 of 3" in cli(*survey, stdin="\n").stderr
    points = [(point["place"], point["scans"]) for point in api.ask("/api/map")["points"]]
    assert points == [("door", 2), ("desk", 2), ("sofa", 2)]
    assert not list(tmp_path.glob("state/**/*.json")) and not (tmp_path / "radiomap.db").exists()


def test_a_refused_request_is_kept_and_holds_nothing_up(empty, radio):
    told = []
    session = RemoteSession(Server(f"{empty.address}/#token={empty.token}"), "mine", told.append)
    for level in (70, -70):
        session.save([LiveScan({"lobby": level}, 1_700_000_000_000).at(Point(1, 2))])
    session.close()
    assert empty.ask("/api/info")["scans"] == 1
    assert [path.suffix for path in session.folder.iterdir()] == [".refused"]
    assert "less than or equal to 0" in told[0]


def test_a_wrong_token_stops_a_survey_before_it_starts(empty, radio):
    with pytest.raises(RadioMapError, match="token is wrong") as refusal:
        RemoteSession(Server(empty.address, "guessed"), "mine", print)
    assert "guessed" not in str(refusal.value)
