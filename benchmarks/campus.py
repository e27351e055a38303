"""Each command on a simulated campus (10 floors, 5,000 APs, 300,000 scans) and on a tenth of its scans.

python benchmarks/campus.py
"""

import tempfile
from pathlib import Path

from common import COMMAND, run, table, write_campus


def measure(folder: Path, scans_per_floor: int):
    folder.mkdir()
    write_campus(folder / "survey.csv", 10, 500, scans_per_floor)
    write_campus(folder / "test.csv", 10, 500, scans_per_floor // 100, seed=1)
    (folder / "one.csv").write_text(
        "timestamp,x,y,floor,bssid,rssi\n1800000000001,1,1,0,a4:2b:8c:00:00:01,-50\n"
    )
    commands = {
        "ingest": ("ingest", folder / "survey.csv"),
        "snapshot create": ("snapshot", "create"),
        "snapshot verify": ("snapshot", "verify"),
        "train": ("train", "--snapshot", "v1"),
        "locate, 1 % as many scans": ("locate", "--scan", folder / "test.csv"),
        "snapshot export": ("snapshot", "export", "v1", folder / "export.csv"),
        "check": ("check",),
        "report": ("report", folder / "report.html"),
        "ingest one scan": ("ingest", folder / "one.csv"),
        "info": ("info",),
        "points list": ("points", "list"),
        "aps list": ("aps", "list"),
        "model list": ("model", "list"),
        "--help": ("--help",),
    }
    return {name: run(COMMAND, "--db", folder / "site.db", *words) for name, words in commands.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = (measure(Path(folder) / str(size), size) for size in (3000, 30_000))
    rows = (
        (name, tenth[name][0], seconds, seconds / tenth[name][0], peak)
        for name, (seconds, peak) in whole.items()
    )
    table(("Command", "A tenth (s)", "Whole (s)", "Ratio", "Peak (MB)"), rows)


if __name__ == "__main__":
    main()
