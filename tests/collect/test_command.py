import json
import math
import os
import random
import subprocess
import time

import pytest

from radiomap import RadioMap, RadioMapError
from radiomap.collect.points import read_points
from radiomap.collect.scans import Point

COLLECT = ("collect", "--interval", 0)
POINTS = "point,x,y\ndoor,1,1.2\ndesk,9,4\nsofa,15,8\n"


@pytest.fixture
def stored(tmp_path):
    with RadioMap(tmp_path / "radiomap.db") as site:
        yield site


def test_a_point_gets_its_count_of_fresh_scans(cli, radio, stored):
    heard = radio.install("adb").stand(3, 4)
    radio.play(*(scan for scan in heard for _ in range(2)))
    done = cli(*COLLECT, "--at", "3,4", "--floor", 2, "--count", 4)
    assert "Scanning with adb as Pixel 7" in done.stderr and "Scans saved: 4" in done.stderr
    assert [(each.x, each.y, each.floor, each.scans) for each in stored.points.list()] == [(3, 4, 2, 4)]
    assert (stored.info().readings, stored.info().imports) == (sum(map(len, heard[:4])), 1)


def test_a_list_of_points_resumes_where_a_failure_stopped_it(cli, radio, stored, tmp_path):
    (tmp_path / "points.csv").write_text(POINTS)
    survey = (*COLLECT, "--source", "iw", "--points", "points.csv", "--count", 3)
    radio.install("iw").play(*radio.stand(3, 4)[:7], *["exit 1"] * 10)
    cli(*survey, stdin="\nu\n\n\n", status=1)
    assert [(point.place, point.scans) for point in stored.points.list()] == [("door", 3), ("desk", 1)]

    radio.stand(9, 4)
    said = cli(*survey, stdin="\ns\n").stderr
    assert "Done before: 1 of 3" in said and "Stand at door" not in said and "Points left: 1" in said
    assert [(point.place, point.scans) for point in stored.points.list()] == [("door", 3), ("desk", 3)]
    assert [(each.scans, each.retracted) for each in stored.imports.list()] == [(6, False), (3, True)]


def test_a_kill_keeps_the_scans_saved_so_far_whole(command, radio, db):
    rng, heard, before = random.Random(0), radio.install("termux").stand(3, 4), 0
    radio.play(*(dict.fromkeys(heard[0], -50 - number) for number in range(12)))
    for kill in range(int(os.environ.get("RADIOMAP_TEST_KILLS", 2))):
        words = [command, "--db", db, *COLLECT, "--source", "termux", "--at", f"{kill},4", "--count", 9999]
        first_look = radio.looks()
        with subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL) as collect:
            while radio.looks() < first_look + 5 and collect.poll() is None:
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.2))
            collect.kill()
        with RadioMap(db) as site:
            info = site.info()
            # The first look finds what the phone had cached, which is not counted.
            assert info.scans - before >= max(radio.looks() - first_look - 3, 2)
            assert site.database.fetch("SELECT count(*) FROM readings") == [(info.scans * len(heard[0]),)]
            site.snapshots.create()
            assert all(site.snapshots.verify(snapshot.name) for snapshot in site.snapshots.list())
        before = info.scans


def test_a_walk_builds_a_trajectory(command, radio, stored, tmp_path):
    radio.install("termux").stand(3, 1)
    words = [command, "collect", "--interval", "0", "--walk", "corridor", "--floor", "1"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=tmp_path, text=True, bufsize=1, **pipes) as collect:
        for line in ("0,1", "north", "10,1", "q"):
            seen = radio.looks()
            while radio.looks() < seen + 4 and collect.poll() is None:
                time.sleep(0.02)
            print(line, file=collect.stdin)
        assert collect.wait() == 0
        assert "A waypoint is X,Y" in collect.stderr.read()
    points = stored.points.list(walk=True)
    xs = [point.x for point in points]
    assert len(xs) >= 4 and xs == sorted(xs) and 0 <= xs[0] < xs[-1] <= 10
    assert {(point.y, point.floor, point.trajectory) for point in points} == {(1, 1, "corridor")}


def test_locate_follows_a_scanner_and_stores_nothing(cli, radio, trained):
    before = trained.info()
    radio.install("termux").stand(35, 4)
    lines = cli("locate", "--live", "--interval", 0, "--count", 6, "--format", "json").stdout.splitlines()
    fixes = list(map(json.loads, lines))
    assert [fix["scan"] for fix in fixes] == list("123456")
    assert math.dist((fixes[-1]["x"], fixes[-1]["y"]), (35, 4)) < 5
    assert trained.info() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["collect"], "Give --at"),
        (["collect", "--at", "1,2", "--walk", "w"], "survey one point"),
        (["collect", "--at", "nan,2"], "two numbers"),
        (["locate"], "Give --scan"),
    ],
)
def test_mistakes_get_one_message_and_create_nothing(cli, tmp_path, words, message):
    said = cli(*words, status=1).stderr
    assert message in said and said.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_points_need_no_names_and_take_a_floor(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("x;y;floor\n1,5;2;\n3;4;B1\n")
    assert read_points(path, 2) == [Point(1.5, 2, 2), Point(3, 4, -1)]
    path.write_text("point,x\ndoor,1\n")
    with pytest.raises(RadioMapError, match=r"points\.csv"):
        read_points(path)
