"""`locate`."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from radiomap.cli.context import open_site
from radiomap.cli.output import Format, FormatOption, notice, show_rows
from radiomap.cli.reading import reads_logs, source_of
from radiomap.errors import RadioMapError
from radiomap.geodesy import Origin
from radiomap.read_options import ReadOptions
from radiomap.records import Fix
from radiomap.sources import Levels, as_log

COLUMNS = ("scan", "x", "y", "floor", "place", "radius", "status")
NoTrack = Annotated[bool, typer.Option("--no-track", help="Treat all scans as independent.")]
Smooth = Annotated[bool, typer.Option("--smooth", help="Use each walk's later scans too.")]


@reads_logs(labels=False)
def locate(
    context: typer.Context,
    scan: Annotated[
        str, typer.Option(metavar="FILE|-|'AP=RSS,...'", help="A log, standard input, or one scan.")
    ],
    reading: ReadOptions,
    model: Annotated[str | None, typer.Option(help="A model; by default the active one.")] = None,
    no_track: NoTrack = False,
    smooth: Smooth = False,
    degrees: Annotated[bool, typer.Option("--degrees", help="Also print latitude and longitude.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Print where each scan was taken. `radius` holds the true position nine times in ten."""
    site, tracking = open_site(context), tracking_of(no_track, smooth)
    locator = site.models.load(model)
    if degrees and not locator.origin:
        raise RadioMapError("--degrees needs a site that was surveyed in latitude and longitude.")
    if "=" in scan and not os.path.exists(scan):  # noqa: PTH110 - Path raises on a name as long as a scan
        fixes = locator.locate(_parse_levels(scan))
    else:
        log = as_log(source_of(scan), reading, site.progress)
        for line in log.notices:
            notice(line)
        fixes = locator.locate(log, tracking=tracking)
    _tell_gaps(fixes)
    columns = list(COLUMNS)
    if locator.legend.places and output is Format.table:
        columns.insert(columns.index("radius"), "place_probability")
    if degrees and locator.origin:
        rows = [vars(fix) | _degrees(fix, locator.origin) for fix in fixes]
        show_rows(rows, output, [*columns, "latitude", "longitude"])
    else:
        show_rows([vars(fix) for fix in fixes], output, columns)


def tracking_of(no_track: bool, smooth: bool) -> Literal["track", "none", "smooth"]:
    if no_track and smooth:
        raise RadioMapError("Give --no-track or --smooth, not both.")
    return "none" if no_track else "smooth" if smooth else "track"


def _parse_levels(text: str) -> Levels:
    levels = {}
    for reading in filter(str.strip, text.split(",")):
        ap, _, level = reading.rpartition("=")
        try:
            levels[ap] = float(level.lower().strip().removesuffix("dbm"))
        except ValueError:
            ap = ""
        if not ap.strip():
            raise RadioMapError(f"'{reading}' is not AP=RSS, such as aa:bb:cc:dd:ee:ff=-61.")
    return levels


def _degrees(fix: Fix, origin: Origin) -> dict[str, float | None]:
    if fix.x is None:
        return {"latitude": None, "longitude": None}
    longitude, latitude = origin.to_degrees(fix.x, fix.y)
    return {"latitude": round(latitude, 7), "longitude": round(longitude, 7)}


def _tell_gaps(fixes: Sequence[Fix]) -> None:
    if unknown := sum(fix.unknown_aps for fix in fixes):
        total = unknown + sum(fix.known_aps for fix in fixes)
        notice(f"Readings of unknown APs were ignored: {unknown:,} of {total:,}.")
    for status, count in Counter(fix.status for fix in fixes if fix.status != "ok").items():
        notice(f"Scans with no position ({status}): {count:,} of {len(fixes):,}.")
