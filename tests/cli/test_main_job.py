import csv
import json
import os
import subprocess

import pytest

from radiomap import sample

SCAN = f"{sample.AP_NAMES[0]}=-45, {sample.AP_NAMES[3]}=-70dBm"


def test_from_a_log_to_positions(cli, db, survey, walk, quick_recipe, tmp_path):
    survey.write_csv(tmp_path / "scans.csv")
    walk.with_row_index("scan", 100).write_csv(tmp_path / "walk.csv")
    stored = cli("--db", db, "ingest", "scans.csv")
    assert "read as wide" in stored.stderr
    assert "504" in stored.stdout
    assert json.loads(cli("--db", db, "snapshot", "create", "--format", "json").stdout)["name"] == "v1"
    trained = cli("--db", db, "train", "--snapshot", "v1", "--recipe", quick_recipe)
    assert "wknn (baseline)" in trained.stdout
    assert "simulated" in trained.stderr
    lines = cli("--db", db, "locate", "--scan", "walk.csv", "--format", "csv").stdout.splitlines()
    assert lines[0] == "scan,x,y,floor,place,radius,status"
    rows = list(csv.DictReader(lines))
    assert [row["scan"] for row in rows] == [str(number) for number in range(100, 160)]
    assert sum(abs(float(row["x"]) - x) for row, x in zip(rows, walk["x"], strict=True)) / 60 < 2.5


@pytest.mark.parametrize("model", ["m1", "m2"])
def test_locating_imports_nothing_heavy(command, trained, tmp_path, model):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    words = [command, "locate", "--scan", SCAN, "--model", model, "--format", "json"]
    done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "scipy", "sqlalchemy", "polars", "matplotlib"}
    assert json.loads(done.stdout)[0]["x"] < 12


def test_standard_input_and_dry_runs(cli, trained, walk):
    assert len(cli("locate", "--scan", "-", "--smooth", stdin=walk.write_csv()).stdout.splitlines()) == 61
    (result,) = json.loads(cli("ingest", "-", "--dry-run", "--format", "json", stdin=walk.write_csv()).stdout)
    assert (result["status"], result["scans"], trained.info().trajectories) == ("dry run", 60, 0)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--db", "none.db", "info"], "no radiomap database"),
        (["ingest", "none.csv"], "none.csv"),
        (["ingest", "radiomap.db"], "radiomap.db"),
        (["train", "--method", "magic"], "posterior"),
        (["train", "--snapshot", "v9"], "no snapshot v9"),
        (["locate", "--scan", "a=loud"], "AP=RSS"),
        (["locate", "--scan", SCAN, "--degrees"], "latitude"),
        (["model", "use", "m9"], "no model m9"),
    ],
)
def test_a_mistake_gets_one_plain_message(cli, trained, words, cause):
    done = cli(*words, status=1)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert cause in done.stderr


def test_names_stay_text_and_positions_come_back_in_degrees(cli, tmp_path):
    name = "=cmd|[red]\x1b[2J"
    rows = [f"{name},50.{n:06},8.0,-{40 + n // 10}" for n in range(0, 200, 20)]
    (tmp_path / "log.csv").write_text("\n".join(["place,latitude,longitude,AP1", *rows, ""]))
    cli("ingest", "log.csv")
    cli("train", "--method", "wknn")
    assert "=cmd|[red]\\x1b[2J" in cli("locate", "--scan", "AP1=-50").stdout
    (row,) = csv.DictReader(
        cli("locate", "--scan", "AP1=-50", "--degrees", "--format", "csv").stdout.splitlines()
    )
    assert row["place"].startswith("'=cmd")
    assert (float(row["latitude"]), float(row["longitude"])) == pytest.approx((50.0001, 8), abs=2e-6)


def test_evaluate_and_compare_save_their_figures(cli, trained, walk, quick_recipe, tmp_path):
    walk.write_csv(tmp_path / "walk.csv")
    table = cli(
        "evaluate", "walk.csv", "--model", "m1", "--model", "m2", "--figures", "a", "--figure-format", "svg"
    )
    assert table.stdout.split()[:4] == ["m1", "sisae-rnn", "m2", "posterior"]
    assert {path.name for path in (tmp_path / "a").iterdir()} == {
        "cdf.svg",
        "error-map-m1.svg",
        "error-map-m2.svg",
        "walk.svg",
    }
    done = cli(
        "compare", "walk.csv", "--seeds", 2, "--recipe", quick_recipe, "--figures", "b", "--format", "json"
    )
    assert [(row["table"], row["seeds"]) for row in json.loads(done.stdout)] == [(1, 1)] * 2 + [
        (1, 2)
    ] * 5 + [(2, 2)] * 4
    assert len(list((tmp_path / "b").glob("*.png"))) == 3
