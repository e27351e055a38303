"""`locate`."""

import csv
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from radiomap.cli.collect import IntervalOption, RadioOption, SourceOption, open_scanner
from radiomap.cli.context import open_site
from radiomap.cli.output import Format, FormatOption, notice, show_rows
from radiomap.cli.reading import reads_logs, source_of
from radiomap.errors import RadioMapError
from radiomap.geodesy import Origin
from radiomap.read_options import ReadOptions
from radiomap.records import Fix
from radiomap.sources import Levels, as_log
from radiomap.text import printable, spreadsheet_safe

if TYPE_CHECKING:
    from radiomap.collect.scans import LiveScan
    from radiomap.model import Model

COLUMNS = ("scan", "x", "y", "floor", "place", "radius", "status")
NoTrack = Annotated[bool, typer.Option("--no-track", help="Treat all scans as independent.")]
Smooth = Annotated[bool, typer.Option("--smooth", help="Use each walk's later scans too.")]


@reads_logs(labels=False)
def locate(
    context: typer.Context,
    reading: ReadOptions,
    scan: Annotated[
        str | None, typer.Option(metavar="FILE|-|'AP=RSS,...'", help="A log, standard input, or one scan.")
    ] = None,
    live: Annotated[bool, typer.Option("--live", help="Follow a phone or this laptop as it scans.")] = False,
    model: Annotated[str | None, typer.Option(help="A model; by default the active one.")] = None,
    no_track: NoTrack = False,
    smooth: Smooth = False,
    degrees: Annotated[bool, typer.Option("--degrees", help="Also print latitude and longitude.")] = False,
    output: FormatOption = Format.table,
    source: SourceOption = None,
    radio: RadioOption = None,
    interval: IntervalOption = 1.0,
    count: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many scans.", rich_help_panel="Scanning")
    ] = None,
) -> None:
    """Print where each scan was taken. `radius` holds the true position nine times in ten."""
    if live == (scan is not None):
        raise RadioMapError("Give --scan FILE, or --live to follow a scanner.")
    if live and smooth:
        raise RadioMapError("--smooth needs a finished walk, and cannot go with --live.")
    site, tracking = open_site(context), tracking_of(no_track, smooth)
    locator = site.models.load(model)
    if degrees and not locator.origin:
        raise RadioMapError("--degrees needs a site that was surveyed in latitude and longitude.")
    if scan is None:
        _, scans = open_scanner(source, radio, reading.device, interval)
        fresh = islice(filter(None, scans()), count)
        _show_live(_follow(locator, fresh, no_track), output, locator.origin if degrees else None)
        return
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


def _follow(model: "Model", scans: Iterable["LiveScan"], no_track: bool) -> Iterator[Fix]:
    locator = model if no_track else model.tracker()
    for number, scan in enumerate(scans, 1):
        yield replace(scan.locate(locator), scan=str(number))


def _show_live(fixes: Iterable[Fix], output: Format, origin: Origin | None) -> None:
    """A line as each fix comes, so JSON has an object on each line, and a table has fixed widths."""
    columns = [*COLUMNS, *(("latitude", "longitude") if origin else ())]
    writer = csv.writer(sys.stdout, lineterminator="\n")

    def show(cells: Iterable[object]) -> None:
        texts = [printable("" if cell is None else str(cell)) for cell in cells]
        if output is Format.csv:
            writer.writerow(map(spreadsheet_safe, texts))
        else:
            print(" ".join(text.ljust(11) for text in texts).rstrip())

    if output is not Format.json:
        show(columns)
    for fix in fixes:
        row = vars(fix) | (_degrees(fix, origin) if origin else {})
        if output is Format.json:
            print(json.dumps(row))
        else:
            show(row[column] for column in columns)
        sys.stdout.flush()


def _parse_levels(text: str) -> Levels:
    levels = {}
    for reading in filter(str.strip, text.split(",")):
        ap, _, level = reading.rpartition("=")
        try:
            levels[ap] = float(level.lower().strip().removesuffix("dbm"))
        except ValueError:
            ap = ""
        if not ap.strip() or "=" in ap:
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
