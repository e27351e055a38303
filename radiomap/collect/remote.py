"""Sending scans to a server, through a folder that keeps them until it has acknowledged them."""

import hashlib
import http.client
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from radiomap.collect.scanners import Tell
from radiomap.collect.scans import LiveScan, Point
from radiomap.errors import RadioMapError

_TIMEOUT_S = 10
_RETRY_S = 2
_SCANS_PER_REQUEST = 100


class UnreachableError(RadioMapError):
    """A failure that may pass."""


class RefusedError(RadioMapError):
    """A request that the server will never take."""


class Server:
    """`link` is the server's address, or the link that it printed, which holds the token."""

    def __init__(self, link: str, token: str | None = None) -> None:
        try:
            parts = urlsplit(link if "://" in link else f"http://{link}")
            self._host, self._port, self._path = parts.hostname or "", parts.port, parts.path.rstrip("/")
        except ValueError:
            self._host = ""
        if not self._host or parts.scheme not in ("http", "https"):
            raise RadioMapError("--server takes the link that `radiomap serve` printed.")
        self.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{self._path}"
        self._token = parse_qs(parts.fragment).get("token", [token or ""])[0].strip()
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise RadioMapError("The server needs its token. Set RADIOMAP_TOKEN, or give its whole link.")

    def locate(self, scan: LiveScan) -> Any:
        fields = ("levels", "time_ms", "device", "ssids", "frequencies_mhz", "ages_ms", "uptime_ms")
        return self.call("locate", {name: getattr(scan, name) for name in fields})

    def call(self, path: str, body: Any = None) -> Any:
        is_secure = self.address.startswith("https")
        connect = http.client.HTTPSConnection if is_secure else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        try:
            with closing(connect(self._host, self._port, timeout=_TIMEOUT_S)) as connection:
                connection.request(method, f"{self._path}/api/{path}", text, headers)
                response = connection.getresponse()
                answer = json.loads(response.read())
        except (OSError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise UnreachableError(f"{self.address} cannot be reached: {reason}.") from None
        except ValueError:  # a proxy's error page, or a guest network's log-in page
            raise UnreachableError(f"{self.address} does not answer as a radiomap server does.") from None
        if response.status == 200:
            return answer
        kind = {400: RefusedError, 413: RefusedError, 422: RefusedError, 401: RadioMapError}
        detail = answer.get("detail") if isinstance(answer, dict) else None
        raise kind.get(response.status, UnreachableError)(f"{self.address}: {detail or response.reason}")


class RemoteSession:
    """As `Session`, on a server. Saving never waits for the network."""

    def __init__(self, server: Server, name: str, tell: Tell) -> None:
        self.server, self.name, self._tell = server, name, tell
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        self.folder = state / "radiomap/outbox" / hashlib.sha256(server.address.encode()).hexdigest()[:12]
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._is_online, self._is_closed, self._last_ns = True, False, 0
        self._sending, self._wake = threading.Lock(), threading.Event()
        with suppress(UnreachableError):
            server.call("status")  # A wrong token should stop a survey before it starts.
        self._sender = threading.Thread(target=self._keep_sending, daemon=True)
        self._sender.start()

    def save(self, scans: Sequence[LiveScan]) -> None:
        for start in range(0, len(scans), _SCANS_PER_REQUEST - 1):
            part = scans[start : start + _SCANS_PER_REQUEST]  # Parts overlap, so that a walk stays one.
            self._queue("scans", {"scans": [asdict(scan) for scan in part]})

    def withdraw(self, device: str, since_ms: int) -> None:
        self._queue("scans/withdraw", {"device": device, "since_ms": since_ms})

    def progress(self) -> Counter[Point]:
        self._send()
        counts = Counter[Point]()
        with self._sending:
            try:
                for point in self.server.call(f"scans/progress?{urlencode({'session': self.name})}"):
                    counts[_point(point)] += point["scans"]
            except UnreachableError:
                self._tell("The server cannot say which points it has. Skip any that you have done.")
            requests = [json.loads(path.read_bytes())["body"] for path in self.waiting()]
        waiting: list[Any] = []
        for body in (body for body in requests if body["session"] == self.name):
            waiting = [scan for scan in waiting if scan["time_ms"] < body.get("since_ms", float("inf"))]
            waiting += body.get("scans", [])
        return counts + Counter(_point(scan) for scan in waiting if not scan["trajectory"])

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.json"))

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._sender.join()
        self._send()

    def _queue(self, path: str, body: dict[str, Any]) -> None:
        self._last_ns = max(time.time_ns(), self._last_ns + 1)
        draft = self.folder / f"{self._last_ns}-{os.getpid()}.part"
        with draft.open("w") as file:
            json.dump({"path": path, "body": {"session": self.name} | body}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(draft.with_suffix(".json"))
        self._wake.set()

    def _keep_sending(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            self._send()
            self._wake.wait(_RETRY_S)

    def _send(self) -> None:
        """Send what waits, oldest first, as far as the server can be reached."""
        with self._sending:
            for path in self.waiting():
                try:
                    self.server.call(**json.loads(path.read_bytes()))
                except FileNotFoundError:  # Another collector has sent it.
                    continue
                except RefusedError as error:
                    self._tell(f"{error} The request is kept as {path.rename(path.with_suffix('.refused'))}.")
                except RadioMapError as error:
                    return self._set_online(False, f"{error} Scans are kept, and sent when it answers.")
                path.unlink(missing_ok=True)
                self._set_online(True, "The server answers again.")
        return None

    def _set_online(self, is_online: bool, message: str) -> None:
        if is_online != self._is_online:
            self._tell(message)
        self._is_online = is_online


def _point(fields: dict[str, Any]) -> Point:
    return Point(*(fields[name] for name in Point._fields)).rounded()
