"""The API behind the web page: plans, taps and coverage."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from radiomap.collect.sessions import Session
from radiomap.health import coverage
from radiomap.records import ApInfo, Change, ImportInfo
from radiomap.server.hub import Device, Hub, TheHub
from radiomap.server.schemas import DeviceState, OfDevice, SiteMap, Tap, Text, Waypoint
from radiomap.server.taps import Survey

router = APIRouter(prefix="/api")


@router.get("/map", tags=["site"])
def site_map(hub: TheHub) -> SiteMap:
    """The plans, and every surveyed position with its count of scans."""
    return SiteMap(hub.site.floors.list(), hub.site.points.list(), hub.site.points.list(walk=True))


@router.get("/plan", tags=["site"], response_class=Response)
def plan(hub: TheHub, floor: int | None = None) -> Response:
    """A floor's image."""
    found = hub.site.floors.plan(floor)
    return Response(found.image, media_type=found.media_type)


@router.put("/plan", tags=["site"])
async def attach_plan(
    request: Request,
    hub: TheHub,
    metres_per_pixel: float,
    floor: int | None = None,
    origin_px: Annotated[tuple[float, float] | None, Query()] = None,
) -> Change:
    """The body is a PNG, JPEG or WebP image. (0, 0) is at `origin_px`, by default the bottom left corner."""
    return await hub.write(hub.site.floors.attach, floor, await request.body(), metres_per_pixel, origin_px)


@router.get("/aps", tags=["site"])
def aps(hub: TheHub) -> list[ApInfo]:
    return hub.site.aps.list()


@router.get("/heat", tags=["site"])
def heat(ap: Text, hub: TheHub) -> list[coverage.Level]:
    """An AP's level at every surveyed position."""
    return coverage.heat_map(hub.site.snapshots.load(), ap)


@router.get("/suggestions", tags=["site"])
def suggestions(hub: TheHub) -> list[coverage.Suggestion]:
    """Where to survey next, the best first."""
    return coverage.where_to_survey(hub.site.snapshots.load(), 8) if hub.site.info().scans else []


@router.get("/imports", tags=["site"])
def imports(hub: TheHub) -> list[ImportInfo]:
    return hub.site.imports.list()


@router.post("/imports/{number}/retract", tags=["site"])
async def retract(number: int, hub: TheHub) -> Change:
    return await hub.write(hub.site.imports.retract, number)


@router.post("/imports/{number}/restore", tags=["site"])
async def restore(number: int, hub: TheHub) -> Change:
    return await hub.write(hub.site.imports.restore, number)


@router.post("/survey/point", tags=["surveying"])
async def survey_point(tap: Tap, hub: TheHub) -> DeviceState:
    """Label the device's next `count` fresh scans with this point."""
    device, survey = _surveying(hub, tap)
    survey.stand(tap.point()._replace(place=tap.place), tap.count)
    return _announced(hub, device)


@router.post("/survey/waypoint", tags=["surveying"])
async def survey_waypoint(tap: Waypoint, hub: TheHub) -> DeviceState:
    """Start a walk here, or place the scans since its last waypoint on the line to this one."""
    device, survey = _surveying(hub, tap)
    await hub.save_survey(device, survey.mark(tap.point()))
    return device.state()


@router.post("/survey/stop", tags=["surveying"])
async def survey_stop(body: OfDevice, hub: TheHub) -> DeviceState:
    device, survey = _surveying(hub, body)
    survey.stop()
    return _announced(hub, device)


@router.post("/survey/undo", tags=["surveying"])
async def survey_undo(body: OfDevice, hub: TheHub) -> DeviceState:
    """Take back the last tap, and retract its scans."""
    device, survey = _surveying(hub, body)
    await hub.write(Session(hub.site, survey.session).withdraw, body.device, survey.undo())
    return _announced(hub, device)


def _surveying(hub: Hub, body: OfDevice) -> tuple[Device, Survey]:
    device = hub.device(body.device)
    device.survey = device.survey or Survey(body.device)
    return device, device.survey


def _announced(hub: Hub, device: Device) -> DeviceState:
    hub.events.publish("survey", device)
    return device.state()
