"""The API for programs: scans in, positions out."""

import asyncio
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, HTTPException, Request, WebSocket

from radiomap import __version__
from radiomap.collect.scanners import parse_scan
from radiomap.collect.sessions import Session
from radiomap.records import ModelInfo, SiteInfo, SnapshotInfo
from radiomap.server.hub import Device, TheHub
from radiomap.server.schemas import (
    DeviceState,
    Name,
    Position,
    Scan,
    Scans,
    Status,
    Stored,
    Submission,
    Surveyed,
    TrainingState,
    Withdrawal,
)
from radiomap.server.settings import MAX_READINGS

router = APIRouter(prefix="/api")


@router.post("/locate", tags=["locating"])
async def locate(scan: Scan, hub: TheHub) -> Position:
    """Where one scan was taken. It is stored only while its device surveys, or with `--store-located`."""
    return await hub.hear(scan.live())


@router.post("/locate/batch", tags=["locating"])
async def locate_batch(batch: Scans, hub: TheHub) -> list[Position]:
    """A position for each scan, in order. Taps do not label these, since they may be old."""
    scans, positions = [scan.live() for scan in batch.scans], []
    for scan in scans:
        positions.append(hub.locate(scan))
        await asyncio.sleep(0)  # Other requests take their turns in between.
    await hub.keep_located(scans)
    return positions


@router.post("/locate/raw", tags=["locating"])
async def locate_raw(device: Name, request: Request, hub: TheHub) -> Position:
    """As `/api/locate`, for a body that `termux-wifi-scaninfo`, `cmd wifi`, `iw` or `nmcli` printed."""
    output = await request.body()
    if output.startswith(b"\x1f\x8b"):  # The readers would unpack it, past the body's limit.
        raise HTTPException(415, "Send the scanner's output uncompressed.")
    scan = await asyncio.to_thread(parse_scan, output)
    if len(scan.levels) > MAX_READINGS:
        raise HTTPException(422, f"The scan is over the limit of {MAX_READINGS:,} readings.")
    return await hub.hear(replace(scan, device=device))


@router.get("/devices", tags=["locating"])
async def devices(hub: TheHub) -> list[DeviceState]:
    """Each device's last position."""
    return [device.state() for device in hub.devices.values()]


@router.websocket("/stream")
async def stream(socket: WebSocket, hub: TheHub, device: str | None = None) -> None:
    def render(kind: str, record: Any) -> Any:
        if not isinstance(record, Device):
            return None if device else {"type": kind} | (vars(record) if record else {})
        return {"type": kind} | vars(record.state()) if device in (None, record.scan.device) else None

    await hub.events.stream(socket, render)


@router.post("/scans", tags=["surveying"])
async def submit_scans(submission: Submission, hub: TheHub) -> Stored:
    """Store scans, all or none. They are on disk when this answers, and sending them again adds nothing."""
    stored = await hub.save(submission.session, [scan.live() for scan in submission.scans])
    return Stored(stored.scans, stored.new_scans, stored.import_id)


@router.post("/scans/withdraw", tags=["surveying"])
async def withdraw_scans(withdrawal: Withdrawal, hub: TheHub) -> int:
    """Retract a device's scans in a session from a time on, and count them."""
    return await hub.write(
        Session(hub.site, withdrawal.session).withdraw, withdrawal.device, withdrawal.since_ms
    )


@router.get("/scans/progress", tags=["surveying"])
def session_progress(session: Name, hub: TheHub) -> list[Surveyed]:
    """How many scans a session has taken at each point."""
    return [Surveyed(*point, scans) for point, scans in Session(hub.site, session).progress().items()]


@router.get("/status", tags=["site"])
async def status(hub: TheHub) -> Status:
    return Status(__version__, hub.model.name if hub.model else None, hub.trainer.state)


@router.get("/info", tags=["site"])
def info(hub: TheHub) -> SiteInfo:
    return hub.site.info()


@router.get("/snapshots", tags=["models"])
def snapshots(hub: TheHub) -> list[SnapshotInfo]:
    return hub.site.snapshots.list()


@router.get("/models", tags=["models"])
def models(hub: TheHub) -> list[ModelInfo]:
    return hub.site.models.list()


@router.post("/models/{name}/use", tags=["models"])
async def use_model(name: str, hub: TheHub) -> ModelInfo:
    """Make a model the active one."""
    model = await hub.write(hub.site.models.use, name)
    await hub.refresh_model()
    return model


@router.post("/training", tags=["models"], status_code=202)
async def start_training(hub: TheHub) -> TrainingState:
    """Train on the current data. `/api/status` and the stream follow it."""
    hub.trainer.start()
    return hub.trainer.state


@router.delete("/training", tags=["models"])
async def cancel_training(hub: TheHub) -> TrainingState:
    await hub.trainer.cancel()
    return hub.trainer.state
