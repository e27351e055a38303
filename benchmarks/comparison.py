"""The paper's two tables on real sites, as mean errors with their spread between seeds.

python benchmarks/comparison.py SITES_FOLDER RECIPE SEEDS SITE [SITE ...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import COMMAND, labelled_test, run, table


def compared(folder: Path, recipe: str, seeds: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:
        radiomap, test = (COMMAND, "--db", f"{scratch}/site.db"), f"{scratch}/test.csv"
        labelled_test(folder).write_csv(test)
        run(*radiomap, "ingest", folder / "survey.csv.gz")
        options = ("--recipe", recipe, "--seeds", seeds, "--format", "json")
        rows = json.loads(subprocess.check_output([*radiomap, "compare", test, *options]))
    return {
        row["method"]: f"{row['mean_m']:.2f}" + (f" ± {row['seed_std_m']:.2f}" if row["seeds"] > 1 else "")
        for row in rows
    }


def main():
    folder, recipe, seeds, *names = sys.argv[1:]
    sites = [compared(Path(folder) / name, recipe, seeds) for name in names]
    table(("Method", *names), ((method, *(site[method] for site in sites)) for method in sites[0]))


if __name__ == "__main__":
    main()
