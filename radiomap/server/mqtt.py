"""Positions to an MQTT broker, for home automation. Needs the `mqtt` extra."""

import json
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from radiomap.collect.scanners import Tell
from radiomap.errors import RadioMapError

_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Publisher:
    """It connects in the background, again and again. Positions from while the broker is away are dropped."""

    def __init__(self, url: str, tell: Tell) -> None:
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
        except (KeyError, ValueError):
            host = ""
        # An unescaped / or # in a password would make its beginning the host, and messages show that.
        if not host or parts.scheme not in _PORTS or set(parts.path) & set("+@") or set(url) & set("#?"):
            raise RadioMapError(
                "--mqtt takes mqtt://[user:password@]host[:port][/prefix], or mqtts:// for TLS. "
                "Percent-encode any punctuation in the password."
            )
        self._prefix, self._broker = parts.path.strip("/") or "radiomap", f"{host}:{port}"
        self._tell, self._last_told = tell, ""
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        if parts.username:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or "") or None)
        if parts.scheme == "mqtts":
            client.tls_set()
        client.will_set(f"{self._prefix}/status", "offline", retain=True)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._say("cannot be reached. Trying again.")
        client.reconnect_delay_set(1, 10)
        client.connect_async(host, port)

    def start(self) -> None:
        self._client.loop_start()

    def close(self) -> None:
        self._client.publish(f"{self._prefix}/status", "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def __call__(self, kind: str, device: Any) -> None:
        if kind == "position":
            # Encoded, a name can hold no wildcard and cannot reach another topic.
            topic = f"{self._prefix}/position/{quote(device.position.device, safe='')}"
            self._client.publish(topic, json.dumps(vars(device.position)))

    def _on_connect(self, client: Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self._say(f"refused the connection: {reason}.")
        else:
            client.publish(f"{self._prefix}/status", "online", retain=True)
            self._say(f"gets positions under {self._prefix}/position/.")

    def _say(self, news: str) -> None:
        if news != self._last_told:
            self._tell(f"The MQTT broker at {self._broker} {news}")
        self._last_told = news
