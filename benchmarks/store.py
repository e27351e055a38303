"""Ingesting a million readings and loading them for training, beside pandas.

python benchmarks/store.py [--postgres URL]

The URL's user must be allowed to create databases; those that are made are dropped again.
"""

import argparse
import sqlite3
import tempfile
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import pandas as pd
import sqlalchemy as sa
from common import best_s, table, write_campus

from radiomap import RadioMap
from radiomap.surveys import surveys_of


def new_postgres(server: str, stack: ExitStack) -> sa.URL:
    url, name = sa.make_url(server).set(drivername="postgresql+psycopg"), f"benchmark_{uuid.uuid4().hex}"
    admin = stack.enter_context(sa.create_engine(url, isolation_level="AUTOCOMMIT").connect())
    admin.exec_driver_sql(f"CREATE DATABASE {name}")
    stack.callback(admin.exec_driver_sql, f"DROP DATABASE {name} WITH (FORCE)")
    return url.set(database=name)


def measure(back_end, log, new_url):
    ours, theirs = [], []

    def ingest():
        ours.append(new_url())
        with RadioMap(ours[-1].render_as_string(hide_password=False)) as site:
            site.ingest(log)

    def pandas_ingest():
        theirs.append(new_url())
        pd.read_csv(log).to_sql("readings", sa.create_engine(theirs[-1], poolclass=sa.NullPool), index=False)

    def pandas_load():
        rows = pd.read_sql(
            "SELECT scan, x, y, floor, bssid, rssi FROM readings",
            sa.create_engine(theirs[-1], poolclass=sa.NullPool),
        )
        rows.pivot_table(index=["scan", "x", "y", "floor"], columns="bssid", values="rssi", fill_value=-110)

    ingest_s = best_s(ingest)
    yield f"ingest, {back_end} (s)", ingest_s, best_s(pandas_ingest, 2)
    if back_end == "SQLite":
        yield (
            "the same, with pandas on a bare sqlite3 connection (s)",
            ingest_s,
            best_s(lambda: bare_ingest(log, new_url())),
        )
        yield "SQLite file (MB)", *(Path(urls[-1].database).stat().st_size / 1e6 for urls in (ours, theirs))
    with RadioMap(ours[-1].render_as_string(hide_password=False)) as site:
        site.snapshots.create()
        yield (
            f"load for training, {back_end} (s)",
            best_s(lambda: surveys_of(site.snapshots.load("v1"))),
            best_s(pandas_load, 2),
        )


def bare_ingest(log, url):
    with closing(sqlite3.connect(url.database)) as connection:
        pd.read_csv(log).to_sql("readings", connection, index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL")
    server = parser.parse_args().postgres
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_campus(folder / "log.csv", floors=3, aps_per_floor=200, scans_per_floor=5000)
        back_ends = {"SQLite": lambda: sa.URL.create("sqlite", database=str(folder / f"{uuid.uuid4()}.db"))}
        if server:
            back_ends["Postgres"] = lambda: new_postgres(server, stack)
        rows = (
            row for name, new_url in back_ends.items() for row in measure(name, folder / "log.csv", new_url)
        )
        table(("Work", "radiomap", "pandas", "Ratio"), ((*row, row[2] / row[1]) for row in rows))


if __name__ == "__main__":
    main()
