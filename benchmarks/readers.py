"""Time each reader on a small and a large log, and print a Markdown table.

python benchmarks/readers.py [--readings 500000] [--repeats 3]
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from radiomap.readers import read_log

APS = [f"a4:2b:8c:00:{index >> 8:02x}:{index & 255:02x}" for index in range(200)]
APS_PER_SCAN = 50


class Scan(NamedTuple):
    number: int
    time_ms: int
    x: int
    heard: dict[str, int]

    def clock(self, form: str) -> str:
        return datetime.fromtimestamp(self.time_ms / 1000, UTC).strftime(form)

    @property
    def fix(self) -> tuple[str, str]:
        return f"{49.461 + self.x * 1e-5:.6f}", "11.111548"


def scans(count: int) -> Iterator[Scan]:
    rng = random.Random(0)
    for number in range(count):
        heard = {ap: rng.randint(-84, -30) for ap in rng.sample(APS, APS_PER_SCAN)}
        yield Scan(number, 1_700_000_000_000 + 3000 * number, number // 20, heard)


def per_reading(line: Callable[[Scan, str, int], str]) -> Callable[[Scan], str]:
    return lambda scan: "".join(line(scan, ap, rss) + "\n" for ap, rss in scan.heard.items())


def levels(scan: Scan) -> str:
    return ",".join(str(scan.heard.get(ap, 100)) for ap in APS) + "\n"


def termux(scan: Scan) -> str:
    shared = {"frequency_mhz": 2412, "ssid": "office", "timestamp": (scan.number + 1) * 3_000_000}
    return (
        json.dumps([{"bssid": ap, "rssi": rss, **shared} for ap, rss in scan.heard.items()], indent=2) + "\n"
    )


def cmd_wifi(scan: Scan) -> str:
    rows = per_reading(lambda _, ap, rss: f"  {ap}  {2412:9}  {rss:18}  {1.25:9}    {'office':32}  [ESS]")
    return "    BSSID      Frequency      RSSI      Age(sec)     SSID      Flags\n" + rows(scan)


# Each reader's header, and its text for one scan.
FORMATS: dict[str, tuple[str, Callable[[Scan], str]]] = {
    "long": (
        "scan,timestamp,x,y,bssid,ssid,rssi,frequency\n",
        per_reading(lambda s, ap, rss: f"{s.number},{s.time_ms},{s.x},2.5,{ap},office,{rss},2412"),
    ),
    "wide": (f"x,y,{','.join(APS)}\n", lambda s: f"{s.x},2.5,{levels(s)}"),
    "split": ("", levels),
    "wifianalyzer": (
        "Time Stamp|SSID|BSSID|Strength|Primary Channel|Primary Frequency|Security\n",
        per_reading(lambda s, ap, rss: f"{s.clock('%Y/%m/%d-%X')}|office|{ap}|{rss}dBm|1|2412MHz|[ESS]"),
    ),
    "network-survey": (
        "deviceTime,latitude,longitude,bssid,ssid,frequencyMhz,signalStrength\n",
        per_reading(
            lambda s, ap, rss: f"{s.clock('%FT%X')}.{-rss:03}Z,{','.join(s.fix)},{ap},office,2412,{rss}"
        ),
    ),
    "sensor-logger": (
        "time,seconds_elapsed,ssid,bssid,frequency,level\n",
        per_reading(lambda s, ap, rss: f"{s.time_ms}000000,{s.number * 3},office,{ap},2412,{rss}"),
    ),
    "wigle": (
        "WigleWifi-1.4,model=Pixel\nMAC,SSID,AuthMode,FirstSeen,RSSI,CurrentLatitude,CurrentLongitude,Type\n",
        per_reading(lambda s, ap, rss: f"{ap},office,[ESS],{s.clock('%F %X')},{rss},{','.join(s.fix)},WIFI"),
    ),
    "competition": (
        "",
        per_reading(
            lambda s, ap, rss: f"{s.time_ms}\tTYPE_WIFI\toffice\t{ap}\t{rss}\t2412\t{s.time_ms + rss}"
        ),
    ),
    "getsensordata": (
        "",
        per_reading(
            lambda s, ap, rss: f"WIFI;{s.number * 3}.5;{s.number * 3 + 500}.2;office;{ap};2412;{rss}"
        ),
    ),
    "airplace": ("", per_reading(lambda s, ap, rss: f"{s.time_ms} {s.x}.5 2.5 {ap} {rss}")),
    "anyplace": ("", per_reading(lambda s, ap, rss: f"{s.time_ms} {' '.join(s.fix)} 0.0 {ap} {rss} 0")),
    "find3": (
        "",
        lambda s: json.dumps({"t": s.time_ms, "d": "phone", "l": "hall", "s": {"wifi": s.heard}}) + "\n",
    ),
    "termux": ("", termux),
    "cmd-wifi": ("", cmd_wifi),
}


def measure(reader: str, scan_count: int, repeats: int) -> tuple[int, float]:
    """The log's size in bytes, and the best time to read it in seconds."""
    header, scan_text = FORMATS[reader]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rss.csv")
        path.write_text(header + "".join(map(scan_text, scans(scan_count))))
        times_s = []
        for _ in range(repeats):
            start = time.perf_counter()
            log = read_log(path)
            readings = sum(len(batch) for batch in log.batches())
            times_s.append(time.perf_counter() - start)
        if (log.reader, len(log.table), readings) != (reader, scan_count, scan_count * APS_PER_SCAN):
            raise SystemExit(f"{reader}: read as {log.reader}, {len(log.table)} scans, {readings} readings")
        return path.stat().st_size, min(times_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readings", type=int, default=500_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(f"| Reader | One scan, ms | {arguments.readings:,} readings, s | MB | Time per byte, long = 1 |")
    print("|---|--:|--:|--:|--:|")
    long_s_per_byte = None
    for reader in FORMATS:
        _, small_s = measure(reader, 1, arguments.repeats)
        size, large_s = measure(reader, arguments.readings // APS_PER_SCAN, arguments.repeats)
        long_s_per_byte = long_s_per_byte or large_s / size
        ratio = large_s / size / long_s_per_byte
        print(f"| {reader} | {small_s * 1000:.0f} | {large_s:.2f} | {size / 1e6:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
