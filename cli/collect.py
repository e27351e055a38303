"""`collect`, and the options of every command that scans."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from radiomap.cli.context import open_site
from radiomap.cli.output import notice
from radiomap.cli.reading import parse_xy
from radiomap.errors import RadioMapError

if TYPE_CHECKING:
    from radiomap.collect.remote import RemoteSession, Server
    from radiomap.collect.scans import LiveScan

_option = partial(typer.Option, rich_help_panel="Scanning")
SourceOption = Annotated[
    str | None,
    _option(metavar="termux|adb|iw|nmcli", help="The scanner; by default the first that is found."),
]
RadioOption = Annotated[
    str | None, _option(help="One of several: a Wi-Fi interface, or adb's serial number.")
]
IntervalOption = Annotated[float, _option(min=0, max=3600, help="Seconds between looks at the radio.")]


def collect(
    context: typer.Context,
    at: Annotated[str | None, typer.Option(metavar="X,Y", help="Survey this point, in metres.")] = None,
    place: Annotated[str | None, typer.Option(help="Survey this place, such as kitchen.")] = None,
    floor: Annotated[int | None, typer.Option(help="The floor.")] = None,
    points: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Visit the points of a table: point,x,y,floor.")
    ] = None,
    walk: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record a walk through --points or typed waypoints.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="Fresh scans at each point.")] = 30,
    session: Annotated[
        str | None, typer.Option(metavar="NAME", help="The import that the scans form, or continue.")
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="LINK", help="Send to `radiomap serve`, and store nothing here.")
    ] = None,
    flush: Annotated[bool, typer.Option("--flush", help="Only send the scans kept for --server.")] = False,
    source: SourceOption = None,
    radio: RadioOption = None,
    device: Annotated[str | None, _option(help="What to call the phone; by default its model.")] = None,
    interval: IntervalOption = 1.0,
) -> None:
    """Survey with a phone or a laptop. With --server alone, scan for the web page."""
    is_standing = at is not None or bool(place and place.strip())
    if is_standing and (points or walk):
        raise RadioMapError("--at and --place survey one point. Give them without --points and --walk.")
    if server is None and (flush or not (is_standing or points or walk)):
        raise RadioMapError(
            "Give --server." if flush else "Give --at X,Y, --place, --points, --walk or --server."
        )
    from radiomap.collect.points import checked_point, read_points
    from radiomap.collect.remote import RemoteSession, Server
    from radiomap.collect.sessions import Session
    from radiomap.collect.surveying import Surveyor
    from radiomap.collect.walks import Walk

    point = checked_point(None if at is None else parse_xy(at), floor, place)
    route = read_points(points, floor) if points else []
    if walk and (unplaced := [each for each in route if each.x is None]):
        raise RadioMapError(f"{points} has no position for {unplaced[0]}, and a walk needs one.")
    remote = None if server is None else Server(server, os.environ.get("RADIOMAP_TOKEN"))
    if remote and flush:
        raise typer.Exit(_close(RemoteSession(remote, "", notice)))
    device, scans = open_scanner(source, radio, device, interval)
    if remote and not (is_standing or points or walk):
        _stream(remote, device, scans())
        return
    site = open_site(context)
    # A list of points is resumed, so its session's name holds no time.
    what = points.name if points and not walk else f"{walk or point} {datetime.now():%Y-%m-%d %H:%M:%S}"
    name = session or f"{device}: {what}"[-200:]
    destination = RemoteSession(remote, name, notice) if remote else Session(site, name)
    surveyor = Surveyor(scans, device, destination, notice, site.progress)
    try:
        if walk:
            surveyor.walk(Walk(walk), route, floor, _typed())
        elif not points:
            surveyor.stand(point, count)
        elif left := surveyor.visit(route, count, _typed()):
            notice(f"Points left: {left:,}. Run the same command to go on.")
        else:
            notice("Every point is done. To survey them again, give a new --session NAME.")
    finally:
        site.progress("", 0, 0)
        if isinstance(destination, RemoteSession):
            _close(destination)
        if surveyor.saved:
            notice(f'Scans saved: {surveyor.saved:,}, in the import "{name}".')


def open_scanner(
    source: str | None, radio: str | None, device: str | None, interval_s: float
) -> tuple[str, Callable[[], Iterator[LiveScan | None]]]:
    """The device's name, and a function that starts its scans."""
    from radiomap.collect.scanners import find_scanner, fresh_scans
    from radiomap.readers.values import label

    scanner = find_scanner(source, radio)
    name = label(device or scanner.device()) or "phone"
    notice(f"Scanning with {scanner.program} as {name}.")
    return name, partial(fresh_scans, scanner, name, interval_s, notice)


def _stream(server: Server, device: str, scans: Iterator[LiveScan | None]) -> None:
    """Nothing is kept for later: the server would take an old scan for where the phone is now."""
    from radiomap.collect.remote import UnreachableError

    was_sent = None
    for scan in filter(None, scans):
        try:
            server.locate(scan)
        except UnreachableError as error:
            if was_sent is not False:
                notice(f"{error} Trying again with each scan.")
            was_sent = False
        else:
            if not was_sent:
                notice(f"Sending scans to {server.address}. Choose {device} on its page. Ctrl-C stops.")
            was_sent = True


def _close(session: RemoteSession) -> bool:
    """Whether scans are still waiting."""
    session.close()
    if is_waiting := bool(session.waiting()):
        notice(
            f"Some scans are kept in {session.folder}. The next survey sends them, as does "
            f"`radiomap collect --server {session.server.address} --flush`."
        )
    return is_waiting


def _typed() -> Iterator[str]:
    # Unbuffered: a thread that waits on `sys.stdin` holds a lock that Python needs in order to exit.
    with suppress(OSError), closing(os.fdopen(os.dup(sys.stdin.fileno()), "rb", buffering=0)) as keyboard:
        yield from (line.decode(errors="replace") for line in keyboard)
