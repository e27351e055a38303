import shlex
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from radiomap import ReadOptions, sample
from radiomap.health import spots
from radiomap.health.coverage import heat_map

LEVELS = pl.col(sample.AP_NAMES)


def found(site):
    return {each.kind: each for each in site.check() if each.severity != "hint"}


def relabelled(scans, old, **new):
    is_there = (pl.col("x") == old[0]) & (pl.col("y") == old[1])
    return scans.with_columns(
        pl.when(is_there).then(value).otherwise(name).alias(name) for name, value in new.items()
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_good_survey_has_no_findings(site, office, grid, walk, seed):
    site.ingest(office(grid, each=10, seed=seed, device=["a", "b"] * 5 * len(grid)))
    site.ingest(walk)
    assert site.check() == []


@pytest.mark.parametrize("candidates", [2500, 40])
def test_a_mistyped_label_is_found_and_its_fix_works(site, office, grid, cli, monkeypatch, candidates):
    monkeypatch.setattr(spots, "_CANDIDATES", candidates)  # the second takes the path of a large site
    site.ingest(relabelled(office(grid, each=10), (13, 7), x=31.5))
    (finding,) = site.check()
    assert (finding.severity, finding.kind, finding.x, finding.y) == ("problem", "mislabelled", 31.5, 7)
    cli(*shlex.split(finding.fix)[1:])
    assert site.check() == []


def test_a_mistyped_floor_is_found(site, office, grid):
    site.ingest(relabelled(office(grid, each=10, floor=1), (13, 7), floor=11))
    assert found(site)["mislabelled"].fix.endswith("--floor 1")


def test_a_label_that_lands_on_another_point_does_not_move_that(site, office, grid):
    site.ingest(office(grid, each=10))
    site.ingest(office([(13, 7)], each=10, seed=1), ReadOptions(at=(31, 7)))
    assert [(each.kind, each.fix) for each in site.check()] == [("mixed-point", "radiomap imports retract 2")]


@pytest.mark.parametrize("is_carried", [True, False])
def test_a_hotspot_is_found_and_blamed_for_nothing_else(site, office, grid, cli, is_carried):
    scans, rng = office(grid, each=10), np.random.default_rng(0)
    xy = scans.select("x", "y").to_numpy()
    homes = np.array([(3, 3), (21, 9), (39, 3)])[(xy[:, 0] // 14).astype(int)]
    level = -45 if is_carried else -32 - 25 * np.log10(1 + np.linalg.norm(xy - homes, axis=1))
    wide = scans.with_columns(
        pl.Series("-$(a phone)", level + rng.normal(0, 3, len(xy))).round()
    ).with_row_index("scan")
    site.ingest(
        wide.unpivot(index=["scan", "x", "y"], variable_name="ap", value_name="rssi")
        .drop_nulls()
        .sort("scan")
    )
    (finding,) = site.check()
    assert (finding.kind, finding.subject) == ("moving-ap", "AP -$(a phone)")
    cli(*shlex.split(finding.fix)[1:])
    assert site.check() == []


def test_in_one_small_room_no_ap_is_taken_for_a_hotspot(site, office):
    site.ingest(office([(x / 4 + 20, y / 4 + 1) for x in range(5) for y in range(4)], each=10))
    assert found(site) == {}


def test_a_phone_that_reads_low_is_found(site, office, grid):
    for seed, (device, offset_db) in enumerate({"a": 0, "b": 2, "deaf": -12}.items()):
        site.ingest(office(grid, each=4, seed=seed, device=device).with_columns(LEVELS + offset_db))
    (finding,) = site.check()
    assert (finding.subject, finding.evidence[:20]) == ("device deaf", "It reads 12 dB lower")


def test_throttled_and_thin_points_are_found(site, office, grid):
    site.ingest(office(grid[2:], each=20))
    site.ingest(office(grid[:1], each=2))
    site.ingest(office(grid[1:2])[[0] * 20])
    subjects = {kind: each.subject for kind, each in found(site).items()}
    assert subjects == {"thin": f"point {len(grid) - 1}", "throttled": f"point {len(grid)}"}


def test_a_hole_is_found_and_is_where_to_survey_next(site, office):
    site.ingest(
        office([(x, y) for x in range(42) for y in range(12) if np.hypot(x - 21, y - 5.5) > 4.5], each=8)
    )
    for where in (found(site)["hole"], site.where_to_survey(1)[0]):
        assert np.hypot(where.x - 21, where.y - 5.5) < 1


def test_rooms_that_sound_alike_are_found(site, office):
    for seed, (place, xy) in enumerate({"left": (12, 7), "right": (12, 7), "far": (38, 7)}.items()):
        site.ingest(office([xy], each=40, seed=seed).drop("x", "y"), ReadOptions(place=place))
    assert [sorted(each.subject.split(" and ")) for each in site.check()] == [["left", "right"]]


def test_twin_wings_are_found(site, office, grid):
    site.ingest(office(grid, each=10))
    wing = [(x, y) for x in range(1, 10, 2) for y in range(1, 11, 2)]
    site.ingest(office(wing, each=10, seed=1).with_columns(pl.col("y") + 40))
    assert "40 m away" in found(site)["look-alike"].evidence.replace("41 m", "40 m")


@pytest.mark.parametrize("xy", [[(1, 1)], [(x, 1) for x in range(40)]], ids=["one point", "a line"])
def test_the_smallest_surveys_are_checked(site, office, xy):
    site.ingest(office(xy, each=6))
    assert found(site) == {}
    assert len(site.where_to_survey(2)) == (2 if len(xy) > 1 else 0)


def test_a_survey_without_labels_is_a_problem(site, office):
    site.ingest(office([(1, 1)], each=6).drop("x", "y"))
    assert [each.severity for each in site.check()] == ["problem"]


def test_a_heat_map_gives_each_points_mean(site, survey):
    site.ingest(survey)
    name = sample.AP_NAMES[0]
    means = survey.group_by("x", "y", maintain_order=True).agg(pl.mean(name))[name]
    assert [each.rss_dbm for each in heat_map(site.snapshots.load(), name)] == pytest.approx(
        list(means), abs=0.01
    )


def test_checking_and_reporting_leave_torch_alone(trained, tmp_path):
    script = "import sys, radiomap; radiomap.RadioMap().report(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_wrong_labels_in_a_real_site_are_found(site, shared):
    site.ingest(shared / "sites/tut1/survey.csv.gz")
    points, rng, hits, others = site.points.list(), np.random.default_rng(0), [], []
    for _ in range(4):
        wrong = [points[index] for index in rng.choice(len(points), len(points) // 50, replace=False)]
        changes = [
            site.points.move(point.id, point.x + 22 * np.cos(angle), point.y + 22 * np.sin(angle))
            for point, angle in zip(wrong, rng.uniform(0, 2 * np.pi, len(wrong)), strict=True)
        ]
        flagged = {int(each.fix.split()[3]) for each in site.check() if each.kind == "mislabelled"}
        hits += [point.id in flagged for point in wrong]
        others += [point.id in flagged for point in points if point not in wrong]
        for change in changes:
            site.history.undo(change.id)
    assert np.mean(hits) >= 0.9
    assert np.mean(others) < 0.02
