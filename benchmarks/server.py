"""Requests per second of `radiomap serve` and of plain FastAPI around scikit-learn, as a Markdown table.

    python benchmarks/server.py SITES_FOLDER/uji

The site's folder holds survey.csv.gz and test.csv.gz. Each server is one process on loopback. The load
comes from this process, over connections that each send a request as soon as the last is answered.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from radiomap import RadioMap
from radiomap.collect.scans import now_ms, scans_of
from radiomap.sources import as_log

TOKEN = "only-for-this-benchmark"
RADIOMAP = Path(sys.executable).with_name("radiomap")
UNHEARD_DBM = -105
SCANS_PER_S = 5
SWAP_EVERY_S = 2


def serve_neighbours(db, is_pooled):
    """The peer, as someone would write it in an afternoon."""
    import uvicorn
    from fastapi import FastAPI
    from pydantic import BaseModel
    from sklearn.neighbors import KNeighborsRegressor

    survey = RadioMap(db).snapshots.load("v1")
    columns = {name: column for column, name in enumerate(survey.aps["name"])}
    levels = np.full((len(survey), len(columns)), UNHEARD_DBM, np.float32)
    levels[survey.readings["scan"], survey.readings["position"]] = survey.readings["rss_dbm"]
    positions = survey.table.select("x", "y", "floor").fill_null(0).to_numpy()
    if is_pooled:
        positions, point = np.unique(positions, axis=0, return_inverse=True)
        levels = np.array([levels[point == number].mean(0) for number in range(len(positions))])
    model, app = KNeighborsRegressor(5, weights="distance").fit(levels, positions), FastAPI()

    class Scan(BaseModel):
        levels: dict[str, float]

    @app.post("/api/locate")
    def locate(scan: Scan):
        row = np.full((1, len(columns)), UNHEARD_DBM, np.float32)
        for ap in scan.levels.keys() & columns.keys():
            row[0, columns[ap]] = scan.levels[ap]
        x, y, floor = model.predict(row)[0].tolist()
        return {"x": x, "y": y, "floor": round(floor)}

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Open http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


@contextmanager
def started(*command):
    """A server's port."""
    environment = os.environ | {"RADIOMAP_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield int(re.search(r":(\d+)/", process.stdout.readline())[1])
        finally:
            process.terminate()


@dataclass
class Tally:
    latencies_s: list = field(default_factory=list)
    failures: int = 0
    models: list = field(default_factory=list)


async def post_all(port, path, bodies, until_s, tally, pause_s=0):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n".encode()
    while (sent_s := time.perf_counter()) < until_s:
        body = json.dumps(next(bodies)).encode()
        writer.write(
            head + b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body) + body
        )
        headers = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
        tally.latencies_s.append(time.perf_counter() - sent_s)
        if not headers.startswith(b"HTTP/1.1 200") or b"no-model" in answer:
            tally.failures += 1
        elif model := re.search(rb'"model":"(\w+)"', answer):
            tally.models.append(model[1])
        if pause_s:
            await asyncio.sleep(sent_s + pause_s - time.perf_counter())
    writer.close()


async def swap_models(site, until_s):
    """From this process, as `radiomap model use` would."""
    first = site.models.show()
    twins = [model.name for model in site.models.list() if model.method == first.method]
    for name in itertools.cycle(sorted(twins, key=lambda name: name == first.name)):
        if time.perf_counter() + SWAP_EVERY_S > until_s:
            break
        await asyncio.sleep(SWAP_EVERY_S)
        await asyncio.to_thread(site.models.use, name)


async def load(port, scans, options, *, tracked=False, busy_site=None):
    until_s, located, stored = time.perf_counter() + options.seconds, Tally(), Tally()
    jobs = []
    for number in range(options.connections):
        device = {"device": f"phone {number}"} if tracked else {}
        bodies = itertools.cycle(
            [{"levels": levels} | device for levels in scans[number :: options.connections]]
        )
        jobs.append(post_all(port, "/api/locate", bodies, until_s, located))
    if busy_site:
        new = (
            {"scans": [{"levels": levels, "time_ms": now_ms(), "x": 0, "y": 0}]}
            for levels in itertools.cycle(scans)
        )
        jobs += [
            post_all(port, "/api/scans", new, until_s, stored, 1 / SCANS_PER_S),
            swap_models(busy_site, until_s),
        ]
    await asyncio.gather(*jobs)
    return located, stored


def measure(name, port, scans, options, **kind):
    asyncio.run(
        load(port, scans, argparse.Namespace(seconds=1, connections=options.connections))
    )  # to warm up
    started_s = time.perf_counter()
    located, stored = asyncio.run(load(port, scans, options, **kind))
    rate = len(located.latencies_s) / (time.perf_counter() - started_s)
    median_ms, p99_ms = np.percentile(located.latencies_s, [50, 99]) * 1000
    print(
        f"| {name} | {rate:,.0f} | {median_ms:.1f} | {p99_ms:.1f} | {located.failures + stored.failures} |",
        flush=True,
    )
    return located, stored


def prepare(site, options):
    """A survey, and two models of the winning method to swap between."""
    if not site.database.location.exists():
        site.ingest(options.site / "survey.csv.gz")
        site.train()
    active = site.models.show()
    if sum(model.method == active.method for model in site.models.list()) < 2:
        site.train("v1", method=active.method, seed=1)
    return site.models.use(active.name)


def compare(db, options):
    site = RadioMap(db)
    model = prepare(site, options)
    scans = [scan.levels for scan in scans_of(as_log(options.site / "test.csv.gz").scans())]
    print(f"`{options.site.name}`, `{model.method}`, {options.connections} connections\n")
    print("| Server | Requests/s | Median ms | 99th percentile ms | Failures |\n|---|--:|--:|--:|--:|")
    for peer, name in (("scans", "every survey scan"), ("points", "a mean scan per point")):
        with started(sys.executable, __file__, options.site, "--db", db, "--peer", peer) as port:
            measure(f"FastAPI and scikit-learn, {name}", port, scans, options)
    with started(RADIOMAP, "--db", db, "serve", "--port", "0") as port:
        measure("radiomap", port, scans, options)
        measure("radiomap, tracking each device", port, scans, options, tracked=True)
        before, name = site.info().scans, "radiomap, tracking while scans arrive and models swap"
        located, stored = measure(name, port, scans, options, tracked=True, busy_site=site)
    swaps = len(list(itertools.groupby(located.models))) - 1
    sent, added = len(stored.latencies_s), site.info().scans - before
    print(f"\nIn the last row, {sent} scans were sent and {added} stored;")
    print(f"the model in the answers changed {swaps} times.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("site", type=Path)
    parser.add_argument("--db", type=Path, help="keep the trained database here, or use it again")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--peer", choices=("scans", "points"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        serve_neighbours(options.db, options.peer == "points")
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(options.db or Path(folder) / "site.db", options)


if __name__ == "__main__":
    main()
