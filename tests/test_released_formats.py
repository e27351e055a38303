"""What each release stored must open, whole, and give the answers that it gave.

Each folder of fixtures/ is simulated data, written by one release and never again. For a new schema or
model format, run this file as a script with the new folder as its argument.
"""

import gzip
import json
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from radiomap import Model, RadioMap, sample
from radiomap.models.recipes import DEFAULT, Stage
from radiomap.models.training import cell_network

RELEASES = sorted((Path(__file__).parent / "fixtures").glob("*"))


def answers(model, walk):
    return [asdict(fix) for mode in ("none", "track") for fix in model.locate(walk, tracking=mode)]


def assert_same(found, recorded):
    for fix, old in zip(found, recorded, strict=True):
        assert {name: fix[name] for name in old} == pytest.approx(old, abs=0.021)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_database_and_model_open(release, db, tmp_path):
    recorded = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    (tmp_path / "old.db").write_bytes(gzip.decompress((release / "site.db.gz").read_bytes()))
    with RadioMap(tmp_path / "old.db") as old, RadioMap(db) as site:
        old.copy(db)
        assert recorded["info"].items() <= asdict(site.info()).items()
        assert site.snapshots.verify("v1")
        assert site.ingest(release / "walk.csv").status == "nothing new"
        for name, fixes in recorded["models"].items():
            assert_same(answers(site.models.load(name), release / "walk.csv"), fixes)
    assert_same(answers(Model.load(release / "m1.model"), release / "walk.csv"), recorded["models"]["m1"])


def write(folder):
    def table(xy, each):
        levels = sample.OFFICE.scan(xy, each, np.random.default_rng(each)).reshape(-1, len(sample.AP_NAMES))
        x, y = xy.repeat(each, 0).T
        return pl.DataFrame(levels, sample.AP_NAMES).fill_nan(None).with_columns(x=x, y=y, floor=1)

    folder.mkdir(parents=True)
    cell_network._HIDDEN = 8
    brief = Stage(0.01, 32, steps=150)
    recipe = replace(DEFAULT, hidden=(8, 8, 8), finetune=brief, cell_network=brief)
    xy = np.column_stack([np.arange(1.0, 25, 2), np.ones(12)])
    walk = table(xy + 0.5, 1).with_columns(
        trajectory=pl.lit("simulated"), timestamp=1_700_000_000 + 2 * pl.int_range(12)
    )
    walk.write_csv(folder / "walk.csv")
    with tempfile.TemporaryDirectory() as scratch:
        with RadioMap(path := Path(scratch) / "site.db") as site:
            site.ingest(table(xy, 3).with_columns(place=pl.format("room {}", (pl.col("x") // 12).cast(int))))
            site.ingest(folder / "walk.csv")
            site.points.move(1, 1.1, 1)
            names = [
                site.train(method=method, recipe=recipe)[0].name
                for method in ("posterior", "sisae-rnn", "wknn")
            ]
            site.models.export("m1", folder / "m1.model")
            models = {name: answers(site.models.load(name), folder / "walk.csv") for name in names}
            recorded = json.dumps({"info": asdict(site.info()), "models": models})
        (folder / "site.db.gz").write_bytes(gzip.compress(path.read_bytes()))
    (folder / "answers.json.gz").write_bytes(gzip.compress(recorded.encode()))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
