"""For `demo --serve`: the sample's walk, played as if its scans were arriving."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, groupby, islice
from pathlib import Path

from radiomap.api import RadioMap
from radiomap.collect.scans import LiveScan, now_ms, scans_of
from radiomap.server.hub import Hub
from radiomap.sources import as_log

_PASSES = 4


def prepare_sample(site: RadioMap, folder: Path) -> list[LiveScan]:
    """Attach the sample's plan, and return passes of its test walk, there and back."""
    from radiomap import plans, sample

    image, scale = (folder / sample.PLAN).read_bytes(), sample.PLAN_PIXELS_PER_M
    left_m, bottom_m = sample.PLAN_CORNER_M
    if not site.floors.list():
        origin_px = (-left_m * scale, plans.decode(image)[0].height + bottom_m * scale)
        site.floors.attach(None, image, 1 / scale, origin_px)
    passes = groupby(scans_of(as_log(folder / sample.TEST_WALK).scans()), lambda scan: scan.trajectory)
    return [
        replace(scan.unlabelled(), device="simulated phone")
        for number, (_, scans) in enumerate(islice(passes, _PASSES))
        for scan in list(scans)[:: -1 if number % 2 else 1]
    ]


async def replay(hub: Hub, scans: Sequence[LiveScan]) -> None:
    for scan in cycle(scans):
        await hub.hear(replace(scan, time_ms=now_ms()))
        await asyncio.sleep(1)
