"""Everything that is wrong with a survey, worst first."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import get_args

import polars as pl

from radiomap.health import coverage
from radiomap.health.devices import biased_devices
from radiomap.health.hotspots import moving_aps
from radiomap.health.labels import mislabelled, suspicion
from radiomap.health.lookalikes import confused_places, twin_areas
from radiomap.health.spots import Spots
from radiomap.health.wording import counted, listed, position
from radiomap.records import Finding, Severity
from radiomap.scans import IS_LABELLED, POSITION
from radiomap.snapshot import Snapshot

_ENOUGH_SCANS = 5
_WEAK_ERRORS = 2.0
_HINTS = 3


def check(spots: Spots, ids: pl.DataFrame) -> list[Finding]:
    """`ids` gives each scan's `point_id` and `import_id`, for the commands that fix things."""
    snapshot, findings = spots.snapshot, list[Finding]()
    if spots.is_judgeable:
        scores = suspicion(spots)
        moving = dict(moving_aps(spots, scores <= 1))
        findings += moving.values()
        # A moving AP makes points seem mislabelled, so the other checks do without it.
        if 0 < len(moving) < len(snapshot.aps):
            spots = Spots(
                replace(snapshot, readings=snapshot.readings.filter(~pl.col("position").is_in(list(moving))))
            )
            scores = suspicion(spots)
        findings += biased_devices(spots)
        findings += mislabelled(spots, scores, ids)
        findings += twin_areas(spots, scores <= 1)
        findings += _gaps(spots)
    elif len(spots) or snapshot.table.filter(IS_LABELLED).is_empty():
        evidence = f"With {counted(len(spots), 'position')}, labels, APs and coverage cannot be judged."
        severity: Severity = "hint" if len(spots) else "problem"
        findings.append(Finding(severity, "few-points", "the survey", evidence, "Survey more points."))
    return worst_first([*findings, *confused_places(snapshot), *_few_scans(snapshot, ids)])


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def _few_scans(snapshot: Snapshot, ids: pl.DataFrame) -> Iterator[Finding]:
    """A survey of one scan a point is a choice. A point with far fewer than the rest is an accident."""
    standing = snapshot.table.filter(IS_LABELLED, pl.col("trajectory").is_null()).join(ids, on="scan_id")
    points = standing.group_by(POSITION).agg(
        pl.min("point_id"), scans=pl.len(), fresh=(~pl.col("is_repeat")).sum()
    )
    usual = points.select(pl.median("fresh")).item() or 0
    is_few = pl.col("fresh") < _ENOUGH_SCANS
    is_throttled = is_few & (pl.col("scans") >= _ENOUGH_SCANS) & (pl.col("fresh") <= pl.col("scans") / 3)
    is_thin = is_few & ~is_throttled & (pl.col("fresh") <= usual / 4)
    for kind, wanted, fix in (
        ("throttled", is_throttled, "Turn off Wi-Fi scan throttling in Developer options, and survey again."),
        ("thin", is_thin, "Take more scans there."),
    ):
        found = points.filter(wanted).sort("fresh", "point_id")
        if len(found):
            fresh, scans = (round(found.select(pl.mean(name)).item(), 1) for name in ("fresh", "scans"))
            evidence = (
                f"On average only {fresh:g} of {scans:g} scans are fresh; the rest repeat the one before."
                if kind == "throttled"
                else f"Fresh scans: {fresh:g} on average, where the usual point has {usual:g}."
            )
            subject = f"point{'s' * (len(found) > 1)} {listed(found['point_id'].to_list())}"
            yield Finding("warning", kind, subject, evidence, fix)


def _gaps(spots: Spots) -> Iterator[Finding]:
    for hole in coverage.holes(spots):
        evidence = f"Points surround it, but none within {hole.gap_m:g} m. Survey it if one can stand there."
        yield _survey_here("warning", "hole", hole, evidence)
    for weak in coverage.suggestions(spots, _HINTS):
        if weak.expected_error_m > _WEAK_ERRORS * spots.typical_m:
            evidence = (
                f"Errors there are {weak.expected_error_m:g} m, against {spots.typical_m:.1f} m overall."
            )
            yield _survey_here("hint", "survey-next", weak, evidence)


def _survey_here(severity: Severity, kind: str, where: coverage.Suggestion, evidence: str) -> Finding:
    floor = "" if where.floor is None else f" --floor {where.floor}"
    fix = f"radiomap collect --at {where.x:.10g},{where.y:.10g}{floor}"
    place = (where.x, where.y, where.floor)
    return Finding(severity, kind, position(*place), evidence, fix, *place)
