"""What the benchmarks share: timing, tables, real sites and simulated logs."""

import csv
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl

from radiomap import RadioMap
from radiomap.simulation import Building

COMMAND = Path(sys.executable).with_name("radiomap")


def best_s(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def run(*words: object) -> tuple[float, float]:
    """A command's seconds and peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen(
        list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    # `check` exits with 1 when it finds a problem.
    if status and (errors or "check" not in words):
        sys.exit(errors.decode() or f"{words} ended with status {status}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    header = list(header)
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (
            f"{cell:.3g}"
            if isinstance(cell, float) and cell < 1000
            else f"{cell:,.0f}"
            if isinstance(cell, int | float)
            else cell
            for cell in row
        )
        print("| " + " | ".join(cells) + " |", flush=True)


def real_sites(folder: Path) -> list[dict[str, str]]:
    """The rows of sites.csv. Each site's folder has survey.csv.gz, test.csv.gz and truth.csv."""
    with (folder / "sites.csv").open() as file:
        return list(csv.DictReader(file))


def labelled_test(folder: Path) -> pl.DataFrame:
    test, truth = (
        pl.read_csv(folder / name, infer_schema_length=None) for name in ("test.csv.gz", "truth.csv")
    )
    return test.join(truth, on="scan", maintain_order="left")


def write_campus(path: Path, floors: int, aps_per_floor: int, scans_per_floor: int, seed: int = 0) -> None:
    """A simulated long log, with ten scans a point. Each scan keeps the 67 strongest APs of its floor."""
    rng, side_m = np.random.default_rng(seed), 9 * aps_per_floor**0.5
    with path.open("wb") as file:
        for floor in range(floors):
            aps = np.column_stack(
                [np.random.default_rng(floor).uniform(0, side_m, (aps_per_floor, 2)), np.ones(aps_per_floor)]
            )
            building = Building(aps, np.empty((0, 2, 2)), floor)
            names = pl.Series(
                [f"a4:2b:8c:{floor:02x}:{ap >> 8:02x}:{ap & 255:02x}" for ap in range(aps_per_floor)]
            )
            for first in range(0, scans_per_floor, 2000):
                xy = rng.uniform(0, side_m, (min(2000, scans_per_floor - first) // 10, 2)).round(2)
                levels = np.nan_to_num(building.scan(xy, 10, rng).reshape(-1, aps_per_floor), nan=-200)
                strongest = np.argsort(-levels)[:, :67]
                row, ap = np.arange(len(levels)).repeat(strongest.shape[1]), strongest.ravel()
                scan = floor * scans_per_floor + first + row
                columns = {
                    "scan": scan,
                    "timestamp": 1_700_000_000_001 + 2000 * scan,
                    "x": xy[row // 10, 0],
                    "y": xy[row // 10, 1],
                }
                columns |= {
                    "bssid": names.gather(ap),
                    "rssi": levels[row, ap].astype(int),
                    "frequency": 2412 + 2768 * (ap % 2),
                }
                log = pl.DataFrame(columns).with_columns(
                    floor=floor, device=pl.lit("Pixel 8"), ssid=pl.lit("campus")
                )
                log.filter(pl.col("rssi") > -200).write_csv(file, include_header=not (floor or first))


def trained_site(folder: Path, databases: Path) -> RadioMap:
    """A real site after `radiomap ingest` and `radiomap train`."""
    databases.mkdir(parents=True, exist_ok=True)
    site = RadioMap(databases / f"{folder.name}.db")
    site.ingest(folder / "survey.csv.gz")
    if not site.models.list():
        site.train()
    return site
