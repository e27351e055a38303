"""Locating with the default model, beside scikit-learn's nearest neighbours: cold, warm, and in a batch.

python benchmarks/locating.py SITES_FOLDER DATABASES_FOLDER [SITE ...]

Each site's database is trained once, and then reused from the second folder.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
from common import COMMAND, best_s, run, table, trained_site
from sklearn.neighbors import KNeighborsRegressor

from radiomap.models.data import UNHEARD_DBM
from radiomap.sources import as_log
from radiomap.surveys import surveys_of

PEER_SCRIPT = """
import pickle, sys
import numpy as np
aps, model = pickle.load(open(sys.argv[1], "rb"))
levels = dict(reading.split("=") for reading in sys.argv[2].split(","))
print(model.predict(np.array([[float(levels.get(ap, -110)) for ap in aps]], np.float32)))
"""


def measure(folder: Path, databases: Path):
    site = trained_site(folder, databases)
    model, survey = site.models.load(), surveys_of(site.snapshots.load()).parts["position"]
    peer = KNeighborsRegressor(7, weights="distance").fit(dense(survey.fingerprints), survey.xy)
    test = as_log(folder / "test.csv.gz").scans()
    queries, aps = model.queries(test), model.legend.aps
    matrix = dense(queries.fingerprints)
    scans = [{aps[ap]: float(row[ap]) for ap in np.flatnonzero(row > UNHEARD_DBM)} for row in matrix[:100]]

    (pickled := databases / f"{folder.name}.pickle").write_bytes(pickle.dumps((aps, peer)))
    inline = ",".join(f"{ap}={level}" for ap, level in scans[0].items())
    (log := databases / "scan.csv").write_text(
        "ap,rssi\n" + inline.replace(",", "\n").replace("=", ",") + "\n"
    )
    locate = (COMMAND, "--db", site.database.location, "locate", "--scan")
    cold = [
        best_s(lambda words=words: run(*words), 5)
        for words in ((*locate, inline), (*locate, log), (sys.executable, "-c", PEER_SCRIPT, pickled, inline))
    ]
    warm = [
        10 * best_s(lambda: [model.locate(scan) for scan in scans]),
        10 * best_s(lambda: [peer.predict(row[None]) for row in matrix[:100]]),
    ]
    batch = [best_s(lambda: model.locate_queries(queries, "none")), best_s(lambda: peer.predict(matrix))]
    return folder.name, *cold, *warm, *(1000 * seconds / len(matrix) for seconds in batch)


def dense(scans):
    return scans.dense(scans.rss_dbm, UNHEARD_DBM)


def main():
    sites, databases = map(Path, sys.argv[1:3])
    names = sys.argv[3:] or sorted(path.name for path in sites.iterdir() if path.is_dir())
    header = (
        "Site",
        "Cold, inline (s)",
        "Cold, file (s)",
        "Peer",
        "Warm (ms)",
        "Peer",
        "Batch (ms a scan)",
        "Peer",
    )
    table(header, (measure(sites / name, databases) for name in names))


if __name__ == "__main__":
    main()
