"""Accuracy with default settings on real sites, also with APs missing; and rooms, beside a random forest.

python benchmarks/accuracy.py SITES_FOLDER DATABASES_FOLDER [FIND3_DUMP]

Each site's database is trained once, and then reused from the second folder.
"""

import statistics
import sys
from pathlib import Path

import numpy as np
import polars as pl
from common import labelled_test, real_sites, table, trained_site
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsRegressor

from radiomap import RadioMap, training
from radiomap.evaluation.testing import evaluate_model
from radiomap.models.data import UNHEARD_DBM
from radiomap.sources import as_log


def evaluated(model, test, site, centre, tracking="track"):
    """The mean 3D error, with unplaced scans put at the survey's centre, and the other figures."""
    storey_m = float(site["storey_m"])
    result = evaluate_model(model, "", as_log(test).scans(), tracking, storey_m)
    misses = [(pl.col(f"true_{axis}") - centre[axis]).fill_null(0) for axis in ("x", "y", "floor")]
    from_centre = (misses[0] ** 2 + misses[1] ** 2 + (misses[2] * storey_m) ** 2).sqrt()
    return result.scans.select(pl.coalesce("error_m", from_centre).mean()).item(), result.metrics()


def wknn_error_m(model, known, test, site):
    """As the sites' own WKNN figures have it, with -100 dBm for an unheard AP."""
    fingerprints = (model.queries(scans).fingerprints for scans in (known, test))
    before, after = (each.dense(each.rss_dbm, -100) for each in fingerprints)
    surveyed, truth = (
        scans.table.select("x", "y", "floor").fill_null(0).to_numpy() for scans in (known, test)
    )
    found = KNeighborsRegressor(7, weights="distance").fit(before, surveyed).predict(after)
    found[:, 2] = found[:, 2].round()
    return np.linalg.norm((found - truth) * [1, 1, float(site["storey_m"])], axis=1).mean()


def measure(site, folder, databases):
    database, test = trained_site(folder, databases), labelled_test(folder)
    snapshot, model = database.snapshots.load(), database.models.load()
    centre = snapshot.table.select(pl.col("x", "y", "floor").median().fill_null(0)).row(0, named=True)
    by_method = {info.method: info for info in database.models.list()}
    network = database.models.load(by_method["sisae-rnn"].name)
    error_m, metrics = evaluated(model, test, site, centre)
    row = {
        "Site": site["site"],
        "Active": model.legend.method,
        "Error (m)": error_m,
        "/ best peer": error_m / float(site["best_peer"]),
        "/ WKNN": error_m / float(site["wknn7"]),
        "SISAE-RNN / WKNN": evaluated(network, test, site, centre)[0] / float(site["wknn7"]),
        "In radius": f"{metrics['in_radius']:.0%}",
        "Unplaced": f"{metrics['unplaced'] / metrics['scans']:.1%}",
        "Training (s)": " + ".join(
            f"{by_method[method].train_s:.0f}" for method in ("sisae-rnn", "posterior")
        ),
    }
    ap = "ap" if "ap" in test.columns else "bssid"
    aps = test[ap].unique().sort()
    thinned = [
        test.filter(~pl.col(ap).is_in(aps.sample(round(len(aps) / 3), seed=seed).implode()))
        for seed in range(3)
    ]
    ours = sum(evaluated(model, scans, site, centre, "none")[0] for scans in thinned)
    theirs = sum(wknn_error_m(model, snapshot, as_log(scans).scans(), site) for scans in thinned)
    row["A third of APs gone, / WKNN"] = ours / theirs
    walks = (
        [
            evaluated(each, test, site, centre, mode)[0]
            for each in (model, network)
            for mode in ("none", "track", "smooth")
        ]
        if site["walks"] == "1"
        else []
    )
    return row, walks


def rooms(dump):
    """Train on the first 70 % of each room's scans, and test on the rest."""
    site = RadioMap(Path(sys.argv[2]) / "rooms.db")
    site.ingest(dump)
    data = site.snapshots.load()
    is_early = (
        data.table.select((pl.col("time_ms").rank() <= 0.7 * pl.len()).over("place")).to_series().to_numpy()
    )
    known, unseen = data.subset(is_early), data.subset(~is_early)
    model = min(training.train(known, training.plan([])), key=lambda trained: trained.loss).model
    scans = [model.queries(part).fingerprints for part in (known, unseen)]
    before, after = (each.dense(each.rss_dbm, UNHEARD_DBM) for each in scans)
    forests = (
        RandomForestClassifier(100, random_state=seed).fit(before, known.table["place"]) for seed in range(5)
    )
    truth = unseen.table["place"].to_numpy()
    ours = [
        np.mean([fix.place for fix in model.locate_queries(model.queries(unseen), mode)] == truth)
        for mode in ("none", "track")
    ]
    return len(truth), *ours, statistics.fmean(forest.score(after, truth) for forest in forests)


def main():
    folder, databases = map(Path, sys.argv[1:3])
    results = [measure(site, folder / site["site"], databases) for site in real_sites(folder)]
    rows = [row for row, _ in results]
    means = [statistics.geometric_mean(row[name] for row in rows) if "/" in name else "" for name in rows[0]]
    table(rows[0], [*(row.values() for row in rows), ["geometric mean", *means[1:]]])
    header = ("Site", "--no-track", "tracked", "--smooth", "SISAE-RNN: --no-track", "tracked", "--smooth")
    table(header, ((row["Site"], *walks) for row, walks in results if walks))
    if sys.argv[3:]:
        table(("Test scans", "Rooms right", "Tracked", "Random forest"), [rooms(sys.argv[3])])


if __name__ == "__main__":
    main()
