"""What goes into a site's report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from radiomap import __version__
from radiomap.evaluation.metrics import Evaluation
from radiomap.health import checks, drift
from radiomap.health.spots import Spots
from radiomap.health.wording import counted
from radiomap.records import Finding, ModelInfo
from radiomap.report.page import Html, Picture, Report, Section, table, tag, tiles
from radiomap.report.survey import map_sections
from radiomap.snapshot import Snapshot

if TYPE_CHECKING:
    from radiomap.api import RadioMap

_SHOWN_OF_A_KIND = 8
_MOST_ROWS = 60


def gather(site: RadioMap, snapshot: str | None, tested: Sequence[Evaluation]) -> Report:
    spots = Spots(site.snapshots.load(snapshot))
    data, findings = spots.snapshot, checks.check(spots, site.points.of_scans())
    model = next((each for each in site.models.list() if each.active), None)
    sections = [_findings_section(findings)]
    if len(spots):
        sections += map_sections(
            spots, [site.floors.plan(each.floor) for each in site.floors.list()], findings
        )
    if data.table["place"].is_not_null().any():
        sections.append(_places_section(data))
    sections += [_drift_section(site, data, model), _model_section(model, spots, tested)]
    counts = vars(data.counts())
    totals = {
        name: counts[name.lower().replace(" ", "_")]
        for name in ("Scans", "APs", "Reference points", "Trajectories", "Devices")
    }
    totals["Floors"] = len(counts["floors"])
    what = "The current data" if snapshot is None else f"Snapshot {data.name}"
    summary = [
        tag("p", f"{what}, reported on {datetime.now(UTC):%Y-%m-%d} by radiomap {__version__}."),
        tiles({name: f"{count:,}" for name, count in totals.items() if count}),
    ]
    # Only the last part of a path or URL: reports get passed around.
    return Report(f"Radio map: {Path(str(site.database.location).partition('?')[0]).name}", summary, sections)


def _findings_section(findings: Sequence[Finding]) -> Section:
    severities = Counter(each.severity for each in findings)
    text = ", ".join(counted(count, severity) for severity, count in severities.items())
    return Section("Findings", f"{text}, worst first." if findings else "Nothing found.", _findings(findings))


def _findings(findings: Sequence[Finding]) -> list[Html]:
    seen, rows = Counter[str](), []
    for each in findings:
        seen[each.kind] += 1
        if seen[each.kind] <= _SHOWN_OF_A_KIND:
            fix = tag("code", each.fix) if each.fix.startswith("radiomap ") else each.fix
            kind = tag("div", tag("b", each.severity, css=each.severity), tag("div", each.kind))
            rows.append((kind, tag("div", tag("b", each.subject), tag("div", each.evidence)), fix))
    more = ", ".join(
        f"{n - _SHOWN_OF_A_KIND:,} more {kind}" for kind, n in seen.items() if n > _SHOWN_OF_A_KIND
    )
    return [table(("", "What", "Fix"), rows)] * bool(rows) + [tag("p", f"Not shown: {more}.")] * bool(more)


def _places_section(data: Snapshot) -> Section:
    places = data.table["place"].drop_nulls().value_counts().sort("count", "place")
    text = f"{counted(len(places), 'named place')}, those with the fewest scans first."
    return Section("Places", text, [table(("Place", "Scans"), places.head(_MOST_ROWS).rows())])


def _drift_section(site: RadioMap, data: Snapshot, model: ModelInfo | None) -> Section:
    """Against what the active model knows if that is older, and else the last snapshot that differs."""
    stored = site.snapshots.list()
    names = [each.name for each in stored]
    earlier = stored[: names.index(data.name)] if data.name in names else stored
    others = [each.name for each in earlier if each.scans != len(data)]
    if not others:
        return Section("Drift", "There is no earlier snapshot with other scans to compare with.")
    old = model.snapshot if model and model.snapshot in others else others[-1]
    difference = drift.compare(site.snapshots.load(old), data)
    blocks = [tag("ul", *(tag("li", line) for line in difference.summary())), *_findings(difference.findings)]
    if difference.aps:
        header = ("Change", "AP", "SSID", "Was, dBm", "Is, dBm", "Replaced by")
        blocks.append(table(header, (list(vars(each).values()) for each in difference.aps[:_MOST_ROWS])))
    text = f"Since snapshot {old}." + " `radiomap snapshot diff` lists all." * (
        len(difference.aps) > _MOST_ROWS
    )
    return Section("Drift", text, blocks)


def _model_section(model: ModelInfo | None, spots: Spots, tested: Sequence[Evaluation]) -> Section:
    if model is None:
        return Section("Model", "No model has been trained. Run `radiomap train`.")
    text = f"{model.name} is {model.method}, trained on {model.snapshot}."
    text += " The data has changed since." * model.lags_data + " The figures are for held-out scans."
    figures = model.validation
    metres = {"Mean error": "mean_m", "Median": "median_m", "90th percentile": "p90_m"}
    shares = {"Right floor": "floor_hit", "Right place": "place_hit"}
    values: dict[str, object] = {
        name: f"{figures[key]:.2f} m" for name, key in metres.items() if key in figures
    }
    values |= {name: f"{figures[key]:.1%}" for name, key in shares.items() if key in figures}
    pictures = [Picture("cdf", "Errors", _cdf(model, spots, tested))] if "mean_m" in figures else []
    return Section("Model", text, [tiles(values)], pictures)


def _cdf(model: ModelInfo, spots: Spots, tested: Sequence[Evaluation]) -> Figure:
    figure = Figure((6.4, 4.2), layout="constrained")
    axes, figures = figure.add_subplot(), model.validation
    if quantiles_m := figures.get("quantiles_m"):
        axes.plot(quantiles_m, np.linspace(0, 1, len(quantiles_m)), label=f"{model.name}, held out")
    else:
        axes.plot([figures["median_m"], figures["p90_m"]], [0.5, 0.9], "o", label=f"{model.name}, held out")
    curves = {f"{each.name}, test log": each.errors_m.to_numpy() for each in tested if len(each.errors_m)}
    curves |= {"survey points by likeness, left out": spots.error_m} if spots.is_judgeable else {}
    shares = np.linspace(0, 1, 201)
    for label, errors_m in curves.items():
        axes.plot(np.quantile(errors_m, shares), shares, label=label)
    reach_m = 1.6 * max([figures["p90_m"], *(np.quantile(errors_m, 0.9) for errors_m in curves.values())])
    axes.set(xlabel="Error (m)", ylabel="Scans within it", xlim=(0, reach_m + 0.01), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    return figure
