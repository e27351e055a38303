"""The FIND3 protocol. Its clients send no credentials, so their family name is the token."""

import asyncio
import time
from dataclasses import replace
from datetime import date
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, WebSocket
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from pydantic import BaseModel, ValidationError

from radiomap.api import RadioMap
from radiomap.collect.scans import LiveScan, Point, now_ms
from radiomap.errors import RadioMapError
from radiomap.readers.values import label
from radiomap.server.guard import is_same
from radiomap.server.hub import Device, Hub, TheHub
from radiomap.server.schemas import EARLIEST_MS, LATEST_MS, Levels, Name, Position, Text, first_fault

router = APIRouter(tags=["FIND3"])
_WRONG_FAMILY = "The family name must be the server's token."


class Sensors(BaseModel):
    wifi: Levels | None = None


class Post(BaseModel):
    f: str
    d: Name
    l: Text | None = None  # noqa: E741 - the protocol's own name
    t: int | None = None
    s: Sensors

    def live(self) -> LiveScan:
        # Small boards without a clock send their time since boot.
        time_ms = self.t if self.t and EARLIEST_MS <= self.t <= LATEST_MS else now_ms()
        return LiveScan(self.s.wifi or {}, time_ms, self.d.lower(), place=label((self.l or "").lower()))


@router.post("/data")
async def data(request: Request, hub: TheHub) -> JSONResponse:
    """Store a labelled scan, or locate one without a label."""
    return await _answer(request, hub, classify=False)


@router.post("/classify")
async def classify(request: Request, hub: TheHub) -> JSONResponse:
    """As `/data`, with the guess in the reply."""
    return await _answer(request, hub, classify=True)


@router.get("/api/v1/location/{family}/{name:path}")
async def location(family: str, name: str, hub: TheHub) -> JSONResponse:
    device = _located(hub, family, name)
    if isinstance(device, JSONResponse):
        return device
    return _reply("got location", sensors=_sensors(device.scan, family), analysis=_analysis(device.position))


@router.get("/api/v1/location_basic/{family}/{name:path}")
async def location_basic(family: str, name: str, hub: TheHub) -> JSONResponse:
    device = _located(hub, family, name)
    if isinstance(device, JSONResponse):
        return device
    position, origin, gps = device.position, hub.model.origin if hub.model else None, {}
    if origin and position.x is not None:
        gps["lon"], gps["lat"] = origin.to_degrees(position.x, position.y)
    guess, seen_s = _guesses(position)[0], int(time.monotonic() - device.heard_s)
    return _reply(
        "ok", data={"loc": guess["location"], "gps": gps, "prob": guess["probability"], "seen": seen_s}
    )


@router.get("/view/location/{family}/{name:path}", include_in_schema=False)
async def view(family: str) -> RedirectResponse:
    """The link that the Android app shows."""
    return RedirectResponse(f"../../../#token={quote(family, safe='')}")


@router.get("/ping", response_class=PlainTextResponse)
async def ping() -> str:
    return "pong"


@router.get("/now", response_class=PlainTextResponse)
async def now() -> str:
    return str(now_ms())


@router.websocket("/ws")
async def stream(socket: WebSocket, hub: TheHub, family: str = "", device: str = "") -> None:
    wanted = device.strip().lower()

    def render(kind: str, heard: Any) -> Any:
        if kind != "position" or wanted not in ("all", heard.scan.device):
            return None
        guesses = _guesses(heard.position)
        best = guesses[0]["location"] if guesses else ""
        sensors = _sensors(heard.scan, family)
        return {"sensors": sensors, "guesses": guesses, "location": best, "time": heard.scan.time_ms}

    await (hub.events.stream(socket, render) if _is_family(hub, family) else socket.close())


async def _answer(request: Request, hub: Hub, *, classify: bool) -> JSONResponse:
    try:
        post = Post.model_validate_json(await request.body())
        if not _is_family(hub, post.f):
            return _refusal(_WRONG_FAMILY, 401)
        scan = post.live()
        position = await (_learn(hub, scan) if scan.place else hub.hear(scan))
    except ValidationError as error:
        return _refusal(first_fault(error.errors()))
    except RadioMapError as error:
        return _refusal(str(error))
    except HTTPException as error:
        return _refusal(error.detail, error.status_code)
    if not scan.levels:
        return _refusal("The scan heard no Wi-Fi. Android gives empty scans while location is off.")
    if not classify:
        return _reply("inserted data" if scan.place else "received data")
    if position.status != "ok":
        return _refusal(_unplaced(position))
    return _reply("classified data", analysis=_analysis(position))


async def _learn(hub: Hub, scan: LiveScan) -> Position:
    position = hub.locate(scan)
    if scan.levels and scan.device and scan.place:
        scan = replace(scan, is_repeat=hub.devices[scan.device].repeats > 0)
        point = await asyncio.to_thread(_point_named, hub.site, scan.place or "")
        await hub.save(f"{scan.device}: FIND3 {date.today()}", [scan.at(point)])
    return position


def _point_named(site: RadioMap, name: str) -> Point:
    """A name that several positions share is a room, and gives no coordinates."""
    known = {
        Point(point.x, point.y, point.floor, point.place)
        for point in site.points.list()
        if (point.place or "").lower() == name
    }
    placed = [point for point in known if point.x is not None]
    if len(placed) == 1:
        return placed[0]
    # The app lowers every label, which must not split a place in two.
    return Point(place=min((point.place or name for point in known), default=name))


def _located(hub: Hub, family: str, name: str) -> Device | JSONResponse:
    if not _is_family(hub, family):
        return _refusal(_WRONG_FAMILY, 401)
    device = hub.devices.get(name.strip()) or hub.devices.get(name.strip().lower())
    if device is None:
        return _refusal("No scan has come from that device since the server started.")
    return device if device.position.status == "ok" else _refusal(_unplaced(device.position))


def _is_family(hub: Hub, family: str) -> bool:
    return is_same(family.strip().lower(), hub.settings.token.lower())


def _sensors(scan: LiveScan, family: str) -> dict[str, Any]:
    # The app crashes without `bluetooth`, and clients in Go take only whole levels.
    sensors = {"wifi": {ap: round(level) for ap, level in scan.levels.items()}, "bluetooth": {}}
    return {"t": scan.time_ms, "f": family, "d": scan.device, "l": scan.place or "", "s": sensors, "gps": {}}


def _guesses(position: Position) -> list[dict[str, Any]]:
    """Where no place has a name, the position stands in, with the chance that its radius holds the truth."""
    if position.place:
        return [{"location": position.place, "probability": position.place_probability}]
    return (
        [] if position.x is None else [{"location": f"{position.x:.1f},{position.y:.1f}", "probability": 0.9}]
    )


def _analysis(position: Position) -> dict[str, Any]:
    return {"guesses": _guesses(position), "position": vars(position)}


def _unplaced(position: Position) -> str:
    if position.status == "no-model":
        return "No model is active. Press Train on the web page, or run `radiomap train`."
    return f"The scan cannot be placed: {position.status}."


def _reply(message: str, **fields: Any) -> JSONResponse:
    return JSONResponse({"success": True, "message": message} | fields)


def _refusal(message: str, status: int = 200) -> JSONResponse:
    return JSONResponse({"success": False, "message": message}, status)
