import csv
import io
import json
import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from radiomap import sample
from radiomap.cli.main import build_app

ROOT = Path(__file__).parents[2]


def run(*words, status=0):
    """In this process: starting the command thirty times would take most of the tests' time."""
    result = CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def test_the_walk_through_runs_and_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("sample_db").symlink_to(ROOT / "sample_db")
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/managing.md").read_text(), re.DOTALL)
    lines = [line for kind, text in blocks if kind == "sh" for line in text.splitlines()]
    printed = {
        line: run(*shlex.split(line, comments=True)[1:], status="exits with 1" in line) for line in lines
    }
    assert all(text in printed.values() for kind, text in blocks if kind == "text")
    assert printed["radiomap check"] == "Nothing found.\n"
    assert Path("figures/survey.png").exists() and not Path("none.db").exists()
    exec(next(text for kind, text in blocks if kind == "python"), {})
    assert "status='ok'" in capsys.readouterr().out


def test_every_result_comes_as_json_and_csv(trained, walk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walk.write_csv("walk.csv")
    trained.ingest(walk.drop(sample.AP_NAMES[0]))
    trained.floors.attach(1, (ROOT / "sample_db" / sample.PLAN).read_bytes(), 0.04)
    trained.points.rename(1, "=1+1")
    for line, column in {
        "imports list": "retracted",
        "points list": "place",
        "points list --walk": "trajectory",
        "aps list": "excluded",
        "floors list": "origin_px",
        "history": "description",
        "check --next 2": "gap_m",
        "check --scan walk.csv": "stale",
    }.items():
        parsed = json.loads(run(*line.split(), "--format", "json"))
        rows = list(csv.DictReader(io.StringIO(run(*line.split(), "--format", "csv"))))
        assert column in rows[0] and column in (parsed[0] if isinstance(parsed, list) else parsed)
    assert "'=1+1" in run("points", "list", "--format", "csv")
    assert json.loads(run("snapshot", "diff", "v1", "--format", "json"))["aps"][0]["ap"] == sample.AP_NAMES[0]
    assert json.loads(run("aps", "exclude", "*:01", "--format", "json"))["id"] == 3


def test_the_installed_command_reports_mistakes_and_problems_by_its_status(trained, walk, cli, tmp_path):
    assert "2024-01-31" in cli("snapshot", "create", "--since", "May", status=1).stderr
    walk.drop(sample.AP_NAMES[:3]).write_csv(tmp_path / "recent.csv")
    assert "stale-model" in cli("check", "--scan", "recent.csv", status=1).stdout
