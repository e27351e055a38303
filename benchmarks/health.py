"""How well and how fast `check`, `snapshot diff` and `report` work, as Markdown tables.

python benchmarks/health.py SITES_FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from radiomap import RadioMap
from radiomap.health import checks
from radiomap.health.spots import Spots

PLANTED_POINTS = 200
HOTSPOT = "hotspot"


def table(title, header, rows):
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def with_wrong_labels(spots, distance_m, rng, on_map):
    """Move 2 % of the points: any way at all, or the way that ends nearest to another point."""
    wrong, xy = rng.choice(len(spots), max(1, round(0.02 * len(spots))), replace=False), spots.xy.copy()
    for spot in wrong:
        angles = rng.uniform(0, 2 * np.pi, 64 if on_map else 1)
        ends = spots.xyz[spot] + distance_m * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        xy[spot] = ends[spots.tree.query(ends)[0].argmin(), :2]
    x, y = xy[spots.of_scan].T
    moved = replace(spots.snapshot, table=spots.snapshot.table.with_columns(x=x, y=y))
    return moved, {tuple(xy[spot]) for spot in wrong}


def label_counts(spots, ids, error_m):
    """Wrong points, those found, other points, and those flagged."""
    rng, counts = np.random.default_rng(1), np.zeros(4, int)
    for run in range(max(2, round(PLANTED_POINTS / max(1, round(0.02 * len(spots)))))):
        moved, wrong = with_wrong_labels(spots, 5 * error_m, rng, on_map=run % 2)
        flagged = [(each.x, each.y) for each in checks.check(Spots(moved), ids) if each.kind == "mislabelled"]
        found = len(wrong.intersection(flagged))
        counts += [len(wrong), found, len(spots) - len(wrong), len(flagged) - found]
    return counts


def hotspots(spots, rng):
    """Each scan's level of three kinds of hotspot, with NaN for unheard."""
    count = len(spots.snapshot)
    xyz, noise_db = spots.xyz[spots.of_scan], rng.normal(0, 3, count)
    yield "in the surveyor's pocket", -45 + noise_db
    yield (
        "passing by",
        np.where(rng.random(len(spots)) < 0.3, rng.uniform(-75, -40, len(spots)), np.nan)[spots.of_scan],
    )
    # In each sixth of the survey it lies at another of the points being surveyed then.
    period = np.arange(count) * 6 // count
    homes = xyz[[rng.choice(np.flatnonzero(period == each)) for each in range(6)]]
    level_dbm = -38 - 30 * np.log10(np.linalg.norm(xyz - homes[period], axis=1) + 1) + noise_db
    yield "put down in six places", np.where(level_dbm > -90, level_dbm, np.nan)


def with_ap(snapshot, level_dbm):
    scan = np.flatnonzero(~np.isnan(level_dbm))
    added = pl.DataFrame(
        {"scan": scan, "ap": HOTSPOT, "rss_dbm": level_dbm[scan], "position": len(snapshot.aps)}
    )
    added = added.cast({name: snapshot.readings.schema[name] for name in added.columns})
    readings = pl.concat([snapshot.readings, added], how="diagonal").sort("scan", maintain_order=True)
    aps = pl.concat([snapshot.aps, pl.DataFrame({"name": [HOTSPOT]})], how="diagonal")
    return replace(snapshot, readings=readings, aps=aps)


def detection_rows(sites, scratch):
    totals = np.zeros(4, int)

    def shares(counts):
        return f"{counts[1] / counts[0]:.1%} of {counts[0]}", f"{counts[3] / counts[2]:.2%}"

    for name, error_m in pl.read_csv(sites / "sites.csv").select("site", "best_peer").iter_rows():
        with RadioMap(scratch / f"{name}.db") as site:
            spots, ids = Spots(site.snapshots.load()), site.points.of_scans()
        totals += (counts := label_counts(spots, ids, error_m))
        found = [
            any(
                each.subject == f"AP {HOTSPOT}"
                for each in checks.check(Spots(with_ap(spots.snapshot, dbm)), ids)
            )
            for _, dbm in hotspots(spots, np.random.default_rng(1))
        ]
        own = sum(each.kind == "moving-ap" for each in checks.check(spots, ids))
        verdicts = ("found" if each else "missed" for each in found)
        yield name, f"{5 * error_m:.1f}", *shares(counts), *verdicts, f"{own} of {len(spots.snapshot.aps)}"
    yield "all", "", *shares(totals), "", "", "", ""


def seconds(db, *words):
    started = time.perf_counter()
    done = subprocess.run(
        [Path(sys.executable).with_name("radiomap"), "--db", db, *words], capture_output=True
    )
    assert done.returncode == 0 or (words[0] == "check" and done.stdout), done.stderr
    return f"{time.perf_counter() - started:.1f}"


def timing_rows(sites, scratch):
    for name in pl.read_csv(sites / "sites.csv")["site"]:
        db, page = scratch / f"{name}.db", scratch / f"{name}.html"
        with RadioMap(db) as site:
            site.ingest(sites / name / "survey.csv.gz")
            site.train(method="wknn")
        yield name, seconds(db, "check"), seconds(db, "report", page), f"{page.stat().st_size / 1e6:.2f}"


def drift_rows(folder, scratch):
    with RadioMap(scratch / "drift.db") as site:
        site.ingest(folder / "survey.csv.gz")
        site.train(method="wknn")
        for number, log in enumerate(sorted(folder.glob("resurvey-*")), 1):
            fit = site.check_model(log)
            site.ingest(log)
            diff = site.snapshots.diff(f"v{number}", site.snapshots.create().name)
            event = next((each.kind for each in diff.findings if each.severity == "problem"), "none")
            verdict = "stale" if fit.stale else "fits"
            yield log.name[15:17], diff.aps_gone, diff.aps_new, event, f"{fit.gone_share:.0%}", verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, sites = Path(folder), arguments.sites
        table("Whole commands", ("Site", "check, s", "report, s", "Report, MB"), timing_rows(sites, scratch))
        header = ("Site", "Wrong by, m", "Found", "Others flagged")
        header += ("Pocket hotspot", "Passing hotspot", "Hotspot in six places", "Own APs called moving")
        title = "Planted faults: 2 % of labels wrong by five times the best peer's mean error, and hotspots"
        table(title, header, detection_rows(sites, scratch))
        header = (
            "Month",
            "Common APs gone",
            "New",
            "Event since the survey before",
            "Signal gone",
            "Month-1 model",
        )
        table("library-drift", header, drift_rows(sites / "library-drift", scratch))


if __name__ == "__main__":
    main()
