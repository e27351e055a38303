"""What a server holds in memory: the active model and each device's track.

Everything here runs on the event loop, so it needs no locks. Locating a scan is quicker than handing it
to a thread; whatever waits for the database goes to one.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException
from starlette.requests import HTTPConnection

from radiomap.api import RadioMap
from radiomap.collect.scanners import Tell
from radiomap.collect.scans import LiveScan
from radiomap.collect.sessions import Session
from radiomap.errors import NotFoundError, RadioMapError
from radiomap.model import Model, Tracker
from radiomap.records import Ingested
from radiomap.server.events import Events
from radiomap.server.schemas import DeviceState, Position
from radiomap.server.settings import DEVICE_KEPT_S, MAX_DEVICES, MAX_WAITING_WRITES, Settings
from radiomap.server.taps import Survey
from radiomap.server.trainer import Trainer

Result = TypeVar("Result")
_MODEL_POLL_S = 0.5


@dataclass
class Device:
    scan: LiveScan
    position: Position
    heard_s: float = 0.0
    repeats: int = 0
    tracker: Tracker | None = None
    survey: Survey | None = None

    def state(self) -> DeviceState:
        silent_s = round(time.monotonic() - self.heard_s, 1)
        return DeviceState(
            self.position, silent_s, self.repeats, self.survey.state() if self.survey else None
        )


class Hub:
    def __init__(self, settings: Settings, tell: Tell) -> None:
        self.settings, self.tell = settings, tell
        self.site, self.events = RadioMap(settings.db), Events()
        self.trainer = Trainer(settings, self.events, self.refresh_model)
        self.devices = OrderedDict[str, Device]()
        """The longest silent first."""
        self._writer, self._waiting_writes = ThreadPoolExecutor(1), 0
        self._loading = asyncio.Lock()
        with self.site.database.write(create=True):
            pass
        self.model = self._active_model()

    def close(self) -> None:
        self._writer.shutdown()
        self.site.close()

    async def hear(self, scan: LiveScan) -> Position:
        """Locate a scan that was just taken, and store it if its device is surveying."""
        position, device = self.locate(scan), self.devices.get(scan.device or "")
        if device and device.survey and not device.repeats and (scans := device.survey.hear(scan)):
            await self.save_survey(device, scans)
        else:
            await self.keep_located([scan], is_repeat=bool(device and device.repeats))
        return position

    async def keep_located(self, scans: Sequence[LiveScan], *, is_repeat: bool = False) -> None:
        if self.settings.store_located and scans:
            await self.save(f"located {date.today()}", [replace(scan, is_repeat=is_repeat) for scan in scans])

    def locate(self, scan: LiveScan) -> Position:
        if scan.device is None:
            return self._position(scan, None)
        device = self.devices.get(scan.device)
        if device is None:
            self._make_room()
        tracker = device.tracker if device else None
        if tracker is None or tracker.model is not self.model:
            tracker = self.model.tracker() if self.model else None
        position, is_fresh = self._position(scan, tracker), scan.follows(device.scan if device else None)
        repeats = 0 if is_fresh else 1 + (device.repeats if device else 0)
        device = self.devices.setdefault(scan.device, Device(scan, position))
        device.scan, device.position, device.tracker = scan, position, tracker
        device.heard_s, device.repeats = time.monotonic(), repeats
        self.devices.move_to_end(scan.device)
        self.events.publish("position", device)
        return position

    def device(self, name: str) -> Device:
        if name not in self.devices:
            raise NotFoundError(f"No scan has come from {name} since the server started.")
        return self.devices[name]

    async def save(self, session: str, scans: Sequence[LiveScan]) -> Ingested:
        return await self.write(Session(self.site, session).save, scans)

    async def save_survey(self, device: Device, scans: Sequence[LiveScan]) -> None:
        """The page hears of a scan only once it is on disk, and a failure ends the point or the walk."""
        assert device.survey
        try:
            if scans:
                await self.save(device.survey.session, scans)
        except Exception:
            device.survey.abandon()
            raise
        finally:
            self.events.publish("survey", device)

    async def write(self, change: Callable[..., Result], *arguments: Any) -> Result:
        """Change the database, in the order of the calls."""
        if self._waiting_writes >= MAX_WAITING_WRITES:
            raise HTTPException(503, "The database is busy. Try again shortly.", {"Retry-After": "1"})
        self._waiting_writes += 1
        try:
            result = await asyncio.wrap_future(self._writer.submit(change, *arguments))
        finally:
            self._waiting_writes -= 1
        self.events.publish("data")
        return result

    async def refresh_model(self) -> None:
        async with self._loading:
            model = await asyncio.to_thread(self._active_model)
        if model is not self.model:
            self.model = model
            self.events.publish("model")

    async def watch_model(self) -> None:
        """Any process may activate a model. While the database is away, the one in hand serves on."""
        last_failure = None
        while True:
            await asyncio.sleep(_MODEL_POLL_S)
            try:
                await self.refresh_model()
                last_failure = None
            except RadioMapError as error:
                if str(error) != last_failure:
                    self.tell(last_failure := str(error))

    def _active_model(self) -> Model | None:
        try:
            return self.site.models.load(self.site.models.show().name)  # `show` reuses a connection
        except NotFoundError:
            return None

    def _position(self, scan: LiveScan, tracker: Tracker | None) -> Position:
        if self.model is None:
            return Position(scan.device, scan.time_ms, None, "no-model", unknown_aps=len(scan.levels))
        fix = scan.locate(tracker or self.model)
        fields = {name: value for name, value in vars(fix).items() if name != "scan"}
        return Position(scan.device, scan.time_ms, self.model.name, **fields)

    def _make_room(self) -> None:
        if len(self.devices) >= MAX_DEVICES:
            if time.monotonic() - next(iter(self.devices.values())).heard_s < DEVICE_KEPT_S:
                raise HTTPException(429, f"The limit of {MAX_DEVICES:,} tracked devices is reached.")
            self.devices.popitem(last=False)


async def _hub_of(connection: HTTPConnection) -> Hub:
    hub: Hub = connection.app.state.hub
    return hub


TheHub = Annotated[Hub, Depends(_hub_of)]
