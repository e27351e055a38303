import re
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from radiomap import RadioMapError
from radiomap.server import events, hub, running, settings

SCAN = {"levels": {"lobby": -50}, "time_ms": 1_700_000_000_000}


def test_every_route_with_data_needs_the_token(empty):
    empty.ask("/api/locate", SCAN | {"device": "x"})
    paths, post = (
        empty.ask("/openapi.json")["paths"],
        {"f": "wrong", "d": "x", "l": "hall", "s": {"wifi": {"a": -5}}},
    )
    assert len(paths) > 25
    with httpx.Client(base_url=empty.address, trust_env=False, verify=False) as stranger:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xff"}):
            answered = {
                path
                for path, methods in paths.items()
                for method in methods
                if stranger.request(
                    method, re.sub("{.*?}", "x", path), headers=headers, json=post
                ).status_code
                != 401
            }
            assert answered == {"/ping", "/now"}
        assert "default-src 'self'" in stranger.get("/").headers["content-security-policy"]
    for path, protocols in (
        ("/api/stream", None),
        ("/api/stream", ["token.00"]),
        ("/ws?family=x&device=x", None),
    ):
        with pytest.raises(InvalidStatus, match="403"):
            empty.socket(path, subprotocols=protocols)
    assert empty.ask("/api/info")["scans"] == 0


def test_a_bad_scan_gets_one_message_and_its_batch_stores_nothing(empty):
    mistakes = {
        "levels.lobby: Input should be less than or equal to 0": {"levels": {"lobby": 70}},
        "at most 1000 items": {"levels": dict.fromkeys(map(str, range(1001)), -50)},
        "time_ms: Input should be greater": {"time_ms": 1_700_000_000},
        "give both x and y": {"x": 1},
        "room: Extra inputs": {"room": "hall"},
        "place: it is blank": {"place": " \0"},
        "device: String should have at most 200": {"device": "x" * 201},
    }
    for message, fields in mistakes.items():
        assert message in empty.ask("/api/scans", {"scans": [SCAN, SCAN | fields]}, 422)["detail"]
    for body in (
        b"{",
        b"[]",
        b'{"levels": {"a": NaN}}',
        b'{"levels": {"\\ud800": -5}}',
        b"\xff",
        b"[" * 99_999,
    ):
        response = empty.post("/api/locate", content=body, headers={"Content-Type": "application/json"})
        assert response.status_code in (400, 422) and isinstance(response.json()["detail"], str)
    assert "at most 1000" in empty.ask("/api/scans", {"scans": [SCAN] * 1001}, 422)["detail"]
    assert "not a whole PNG" in empty.put("/api/plan?metres_per_pixel=1", content=b"<svg/>").json()["detail"]
    assert empty.ask("/api/info")["scans"] == 0


def test_large_bodies_are_refused_whether_or_not_they_say_their_length(empty):
    body = b" " * (settings.MAX_SCAN_BYTES + 1)
    for path in ("/api/locate", "/data"):
        for content in (body, iter([body])):
            response = empty.post(path, content=content)
            assert response.status_code == 413 and "256,000 bytes" in response.text
    assert empty.post("/api/locate/raw?device=x", content=b"\x1f\x8b").status_code == 415


def test_devices_and_streams_have_limits(empty, monkeypatch):
    monkeypatch.setattr(hub, "MAX_DEVICES", 2)
    for device, status in (("a", 200), ("b", 200), ("c", 429), ("a", 200)):
        empty.ask("/api/locate", SCAN | {"device": device}, status)
    monkeypatch.setattr(hub, "DEVICE_KEPT_S", 0)
    empty.ask("/api/locate", SCAN | {"device": "c"})
    assert [device["position"]["device"] for device in empty.ask("/api/devices")] == ["a", "c"]

    monkeypatch.setattr(events, "MAX_STREAMS", 1)
    with empty.socket(path := f"/ws?family={empty.token}&device=a"), pytest.raises(InvalidStatus):
        empty.socket(path)


def test_a_chosen_token_is_not_printed_to_a_log(serve_command, monkeypatch):
    monkeypatch.setenv("RADIOMAP_TOKEN", "chosen-by-the-user")
    api = serve_command()
    assert "chosen" not in api.link
    assert api.get("/api/status", headers={"Authorization": "Bearer chosen-by-the-user"}).status_code == 200


def test_a_shared_server_names_its_wifi_address_and_draws_a_code(monkeypatch, capsys):
    addresses = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wlp2s0": "192.168.1.20"}
    adapters = [
        SimpleNamespace(name=name, ips=[SimpleNamespace(ip=ip, is_IPv4=True)])
        for name, ip in addresses.items()
    ]
    monkeypatch.setattr(running.ifaddr, "get_adapters", lambda: adapters)
    everywhere = SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8000), family=running.socket.AF_INET)
    assert running.address_of(everywhere) == ("http://192.168.1.20:8000/", True)
    running.show_code(running.link("http://192.168.1.20:8000/", settings.new_token()))
    assert len(capsys.readouterr().out.splitlines()) > 15


def test_a_taken_port_and_a_missing_extra_are_plain_errors(tmp_path):
    with running.listen("127.0.0.1", 0) as taken, pytest.raises(RadioMapError, match="already in use"):
        running.listen(*taken.getsockname())
    script = "import sys; sys.modules['uvicorn'] = None; from radiomap.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "serve"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1 and 'pip install ".[server]"' in done.stderr
    assert not list(tmp_path.iterdir())


def test_serving_imports_no_torch():
    script = "import sys, radiomap.server.app; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
