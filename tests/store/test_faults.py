"""Kills, full disks, lost connections and rivals. RADIOMAP_TEST_KILLS sets the kills per back end."""

import os
import random
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from radiomap import NotFoundError, RadioMap, RadioMapError

SCANS_PER_LOG = 300
WORKER = """
import sys, itertools
from pathlib import Path
import radiomap.training, radiomap.store.ingest, radiomap.store.upgrade, radiomap.readers
from radiomap import RadioMap
db, *logs = sys.argv[1:]
if len(logs) > 3:
    import radiomap.models.training.fit
print(flush=True)
site = RadioMap(db)
for log in logs:
    site.ingest(log)
    site.snapshots.create()
    if len(logs) > 3:
        site.train(method="wknn")
"""


@pytest.fixture
def logs(office, tmp_path):
    def write(count):
        paths = [tmp_path / f"{number}.csv" for number in range(count)]
        for number, path in enumerate(paths):
            times = 1_700_000_001 + number * SCANS_PER_LOG + np.arange(SCANS_PER_LOG)
            office([(x, 1) for x in range(30)], SCANS_PER_LOG // 30, number, timestamp=times).write_csv(path)
        return paths

    return write


def assert_whole(db):
    with RadioMap(db) as site:
        try:
            info = site.info()
        except NotFoundError:
            return 0
        assert info.scans == info.imports * SCANS_PER_LOG
        assert site.database.fetch("SELECT count(*) FROM readings") == [(info.readings,)]
        assert all(site.snapshots.verify(snapshot.name) for snapshot in site.snapshots.list())
        assert all(site.models.load(model.name).legend.aps for model in site.models.list())
        assert bool(info.active_model) == bool(info.models)
        return info.scans


@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_a_kill_leaves_all_or_none_of_each_operation(request, back_end, logs, tmp_path):
    rng, paths = random.Random(0), logs(8)
    for kill in range(int(os.environ.get("RADIOMAP_TEST_KILLS", 3))):
        db = request.getfixturevalue("postgres")() if back_end == "postgres" else tmp_path / f"{kill}.db"
        chosen = paths if kill % 3 == 2 else paths[:3]
        with subprocess.Popen([sys.executable, "-c", WORKER, db, *chosen], stdout=subprocess.PIPE) as worker:
            worker.stdout.readline()
            time.sleep(rng.uniform(0, 0.12 * len(chosen)))
            worker.kill()
        assert worker.returncode in (0, -signal.SIGKILL)
        assert_whole(db)
        with RadioMap(db) as site:
            list(site.ingest_all(chosen))
        assert assert_whole(db) == len(chosen) * SCANS_PER_LOG


def test_a_full_disk_gives_a_message_and_loses_nothing(command, logs, office, tmp_path):
    db = tmp_path / "site.db"
    with RadioMap(db) as site:
        site.ingest(logs(1)[0])
    office([(x, 2) for x in range(40)], 200).write_csv(tmp_path / "large.csv")
    done = subprocess.run(
        [command, "--db", db, "ingest", tmp_path / "large.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Cannot use the database" in done.stderr
    assert assert_whole(db) == SCANS_PER_LOG


def test_a_dropped_connection_gives_a_message_and_loses_nothing(postgres, logs):
    db, (first, second) = postgres(), logs(2)

    def drop(stage, done, total):
        if stage == "Storing":
            others = "datname = current_database() AND pid != pg_backend_pid()"
            RadioMap(db).database.fetch(
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
            )

    with RadioMap(db) as site:
        site.ingest(first)
        site.progress = drop
        with pytest.raises(RadioMapError, match="Cannot use the database"):
            site.ingest(second)
        assert site.info().scans == assert_whole(db) == SCANS_PER_LOG


def test_rival_writers_lose_and_double_nothing(db, logs):
    paths = logs(5)
    shares = [paths[:3], paths[2:], paths[::2], paths[::-1]]

    def work(share):
        return subprocess.run([sys.executable, "-c", WORKER, db, *share], capture_output=True, text=True)

    with ThreadPoolExecutor(len(shares)) as pool:
        assert [done.stderr for done in pool.map(work, shares)] == [""] * len(shares)
    assert assert_whole(db) == len(paths) * SCANS_PER_LOG
    with RadioMap(db) as site:
        assert [model.name for model in site.models.list()] == [f"m{number}" for number in range(1, 6)]
        assert len(site.snapshots.list()) >= sum(map(len, shares))
