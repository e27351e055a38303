"""Where the scans were taken: from the log, the options, a file of points or timed waypoints."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from radiomap.readers.cells import Shape, read_cells
from radiomap.readers.columns import named_columns
from radiomap.readers.header import find_header
from radiomap.readers.names import role_of
from radiomap.readers.report import Report, counted, listed
from radiomap.readers.rows import RowParser
from radiomap.readers.text import STREAM_NAME, open_text
from radiomap.readers.values import label


@dataclass
class Labels:
    """What a reader knows about the labels, beyond the scans' own columns."""

    says_degrees: bool = False
    """Whether the log calls its coordinates longitude and latitude."""
    is_walk: bool = False
    device: str = ""
    waypoints: list[pl.DataFrame] = field(default_factory=list)
    """Rows with `time_ms` or `uptime_ms`, and x, y and floor or else a `place` to look up."""


def apply_labels(
    table: pl.DataFrame, labels: Labels, report: Report, content_hash: str
) -> tuple[pl.DataFrame, bool]:
    """The labelled scans, and whether their x and y are degrees."""
    options, says_degrees = report.options, labels.says_degrees
    table = _with_given(table, report, place=_stem(report.name) if options.place_from_name else options.place)
    waypoints = pl.concat(labels.waypoints, how="diagonal_relaxed") if labels.waypoints else None
    if options.waypoints:
        waypoints, says_degrees = read_positions(options.waypoints, "time", report)
    if options.points:
        points, says_degrees = read_positions(options.points, "place", report)
        if waypoints is None:
            table = _at_points(table, points, report)
        else:
            waypoints = _at_points(waypoints, points, report)
    if waypoints is not None and not options.at:
        table = _along(table, waypoints, report)
    if (labels.is_walk or options.waypoints) and not options.at:
        # Walks that arrive on standard input must not merge into one.
        name = f"walk-{content_hash[:8]}" if report.name == STREAM_NAME else _stem(report.name)
        table = table.with_columns(pl.col("trajectory").fill_null(name))
    if device := label(labels.device):
        table = table.with_columns(pl.col("device").fill_null(device))
    x, y = options.at or (None, None)
    table = _with_given(table, report, x=x, y=y, floor=options.floor)
    table = _with_given(table, report, device=options.device, trajectory=options.trajectory)
    for name in ("place", "device", "trajectory"):
        _notice_lookalikes(table[name], report)
    return _in_frame(table, says_degrees and not options.at, report)


def _stem(name: str) -> str:
    return label(re.sub(r"(?i)(\.[a-z]\w{0,4})?(\.gz)?$", "", Path(name).name)) or name


def _with_given(table: pl.DataFrame, report: Report, **values: str | float | None) -> pl.DataFrame:
    for name, value in values.items():
        if value is not None:
            if table[name].null_count() < len(table):
                report.notices.append(f"The log's own {name} was replaced by the one given.")
            given = label(value) if isinstance(value, str) else value
            table = table.with_columns(pl.lit(given, table.schema[name]).alias(name))
    return table


def _notice_lookalikes(names: pl.Series, report: Report) -> None:
    if names.null_count() < len(names):
        distinct = names.drop_nulls().unique().sort()
        is_alike = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".").is_duplicated()
        if is_alike.any():
            report.notices.append(
                f"Each of {listed(distinct.filter(is_alike).to_list())} is a {names.name} of its own."
            )


def read_positions(path: Path, key: str, log_report: Report) -> tuple[pl.DataFrame, bool]:
    """A table of points or of waypoints, by `place` or by `time`, and whether it says degrees."""
    report = Report(str(path), replace(log_report.options, columns=None, encoding=None), may_skip=False)
    what = "a header such as point,x,y,floor" if key == "place" else "a header such as time,x,y or time,point"
    with open_text(path, report) as text:
        if not any(role_of(word) for line in text.head for word in re.split(r"[\t;|, ]", line)[:50]):
            raise report.error(f"it needs {what}.")
        header = find_header(text)
        columns = named_columns(header.names, header.sample, report)
        roles, says_degrees = columns.roles, columns.choose_position(report)
        others = [roles[role] for role in ("id", "scan") if role in roles] + columns.unused()
        if others and (key == "place" or "x" not in roles):
            roles.setdefault("place", min(others))
        if "uptime" in roles:
            roles.setdefault("time", roles["uptime"])
        if key not in roles or not ("x" in roles or (key == "time" and "place" in roles)):
            raise report.error(f"it needs {what}.")
        wanted = {
            role: pl.col(str(roles[role])) for role in (key, "place", "x", "y", "floor") if role in roles
        }
        parser = RowParser(report, columns.names(), header.separator, is_table=True)
        cells = list(read_cells(text, Shape(header.separator, len(header.names), header.line)))
        rows = pl.concat(cells).select(**wanted, line="line").drop_nulls(key) if cells else pl.DataFrame()
        if rows.is_empty():
            raise report.error("it has no rows.")
        rows = parser.parse(rows)
    log_report.notices += [f"{path}: {notice}" for notice in report.all_notices()]
    log_report.understood += [f"{path}: {line}" for line in report.understood]
    return rows.drop("line"), says_degrees


def _at_points(table: pl.DataFrame, points: pl.DataFrame, report: Report) -> pl.DataFrame:
    points = points.unique(maintain_order=True).drop_nulls("x")
    if doubled := points.filter(pl.col("place").is_duplicated())["place"].unique().sort().to_list():
        raise report.error(f"{report.options.points} gives more than one position for {listed(doubled)}.")
    if "place" not in table.columns or table["place"].null_count() == len(table):
        raise report.error(
            "it names no points for --points. Give --place, --place-from-name or --columns place=HEADER."
        )
    if missing := sorted(set(table["place"].drop_nulls()) - set(points["place"])):
        raise report.error(
            f"{report.options.points} has no position for {listed(missing)}. Add a row for each."
        )
    joined = table.join(points, on="place", how="left", suffix="_point", maintain_order="left")
    shared = [name for name in ("x", "y", "floor") if f"{name}_point" in joined.columns]
    return joined.with_columns(pl.coalesce(f"{name}_point", name).alias(name) for name in shared)


def _along(table: pl.DataFrame, waypoints: pl.DataFrame, report: Report) -> pl.DataFrame:
    """Walk at a steady pace from each waypoint to the next. The floor is that of the nearer one."""
    if "x" not in waypoints.columns or waypoints["x"].null_count() == len(waypoints):
        if len(waypoints):
            report.notices.append(
                "The marks have no positions. Give them with --points FILE (point,x,y,floor)."
            )
        return table
    clock = "time_ms" if "time_ms" in waypoints.columns else "uptime_ms"
    if clock not in waypoints.columns or table[clock].null_count() == len(table):
        raise report.error("the scans and the waypoints need times on the same clock.")
    floor = pl.col("floor") if "floor" in waypoints.columns else pl.lit(None, pl.Int32)
    known = (
        waypoints.drop_nulls([clock, "x"])
        .select(at=clock, wx="x", wy="y", wfloor=floor)
        .sort("at", maintain_order=True)
    )
    times = table[clock].fill_null(0)
    after = known[known["at"].search_sorted(times, "left").clip(0, len(known) - 1)]
    before = known[(known["at"].search_sorted(times, "right").cast(pl.Int64) - 1).clip(0)]
    is_inside = ((before["at"] <= table[clock]) & (table[clock] <= known["at"][-1])).fill_null(False)
    share = ((times - before["at"]) / (after["at"] - before["at"])).fill_nan(0)
    nearer_floor = before["wfloor"].zip_with(share <= 0.5, after["wfloor"])
    if not is_inside.any() and report.options.waypoints:
        raise report.error("no scan lies between the waypoints' times. Check their clock and --timezone.")
    report.understood.append(f"Positions: interpolated between {counted(len(known), 'waypoint')}")
    if outside := len(table) - int(is_inside.sum()):
        report.notices.append(
            f"No position for {counted(outside, 'scan')} before the first waypoint or after the last."
        )
    return table.with_columns(
        x=pl.when(is_inside).then(before["wx"] + share * (after["wx"] - before["wx"])),
        y=pl.when(is_inside).then(before["wy"] + share * (after["wy"] - before["wy"])),
        floor=pl.when(is_inside).then(nearer_floor).fill_null(pl.col("floor")),
    )


def _in_frame(table: pl.DataFrame, says_degrees: bool, report: Report) -> tuple[pl.DataFrame, bool]:
    if table["x"].null_count() == len(table):
        return table, False
    x, y, scale = pl.col("x"), pl.col("y"), report.options.scale
    fixes = table.select("x", "y").filter((x != 0) | (y != 0))  # Without a fix, loggers write 0, 0.
    if _are_degrees(fixes, says_degrees, report):
        if scale is not None:
            raise report.error("--scale is for grid cells, and these positions are degrees.")
        report.understood.append("Positions: longitude and latitude")
        return table.with_columns(pl.when((x != 0) | (y != 0)).then(pl.col("x", "y")).name.keep()), len(
            fixes
        ) > 0
    if says_degrees:
        report.understood.append("Positions: metres, although they are called longitude and latitude")
    # Rounding keeps 3 x 0.6 the same point as 1.8.
    return (table if scale is None else table.with_columns((pl.col("x", "y") * scale).round(9))), False


def _are_degrees(fixes: pl.DataFrame, says_degrees: bool, report: Report) -> bool:
    if fixes.is_empty():
        return says_degrees and report.options.degrees is not False
    (west, south), (east, north) = fixes.min().row(0), fixes.max().row(0)
    fits, span = max(-west, east) <= 180 and max(-south, north) <= 90, math.hypot(east - west, north - south)
    if report.options.degrees and not fits:
        raise report.error("--degrees was given, but the positions lie beyond 180 degrees east or 90 north.")
    if report.options.degrees is not None or not fits:
        return bool(report.options.degrees)
    is_coarse = all(value == round(value, 2) for value in (west, south, east, north))
    if (
        (span > 1 or is_coarse)
        if says_degrees
        else (0 < span < 0.01 and not is_coarse and fixes.n_unique() > 2)
    ):
        raise report.error(
            f"the positions, from ({west}, {south}) to ({east}, {north}), may be degrees or metres. "
            "Say which with --degrees or --metres."
        )
    return says_degrees
