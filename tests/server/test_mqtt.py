import json
import os
import queue
import shutil
import socket
import subprocess

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from radiomap import RadioMapError
from radiomap.server.mqtt import Publisher


@pytest.fixture
def broker(require, tmp_path):
    """Mosquitto's port, and a function that starts it there with one user."""
    program = require(shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin"), "Mosquitto")
    passwords, processes = tmp_path / "passwords", []
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "home", "p@ss/word"], check=True)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        # As root it would become a user who cannot read tmp_path.
        config = f"listener {port} 127.0.0.1\npassword_file {passwords}\nuser {tmp_path.owner()}\n"
        (tmp_path / "mosquitto.conf").write_text(config)

        def start():
            reserved.close()
            processes.append(subprocess.Popen([program, "-c", tmp_path / "mosquitto.conf"]))

        yield port, start
    for process in processes:
        process.terminate()
        process.wait()


def test_positions_reach_a_broker_that_starts_late(serve, broker, trained, walk, levels_of, until):
    port, start = broker
    api = serve(trained.database.location, mqtt=f"mqtt://home:p%40ss%2Fword@127.0.0.1:{port}/house")
    scan, messages = {"levels": levels_of(walk)[0], "device": "a/#+ b"}, queue.SimpleQueue()
    assert api.ask("/api/locate", scan)["status"] == "ok"
    until(lambda: "cannot be reached" in "".join(api.told))
    start()
    until(lambda: "gets positions" in api.told[-1])

    listener = Client(CallbackAPIVersion.VERSION2)
    listener.username_pw_set("home", "p@ss/word")
    listener.on_message = lambda client, data, message: messages.put((message.topic, message.payload))
    listener.connect("127.0.0.1", port)
    listener.subscribe("house/#")
    listener.loop_start()
    try:
        assert messages.get(timeout=60) == ("house/status", b"online")
        position = api.ask("/api/locate", scan)
        topic, payload = messages.get(timeout=60)
    finally:
        listener.disconnect()
        listener.loop_stop()
    assert (topic, json.loads(payload)) == ("house/position/a%2F%23%2B%20b", position)
    assert "word" not in "".join(api.told)


@pytest.mark.parametrize("url", ["127.0.0.1", "mqtt://me:12/secret@127.0.0.1", "mqtt://127.0.0.1/secret/#"])
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(RadioMapError, match="--mqtt takes") as refusal:
        Publisher(url, print)
    assert "secret" not in str(refusal.value)
