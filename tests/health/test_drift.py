import polars as pl
import pytest

from radiomap import Filters, RadioMapError, ReadOptions, sample

LEFT, MIDDLE, RIGHT = sample.AP_NAMES[:3]


@pytest.fixture
def surveyed(site, office, grid):
    site.ingest(office(grid, each=6))
    site.train(method="wknn")
    return site


def test_scans_and_points_are_counted(surveyed, office):
    surveyed.ingest(office([(60, 1)], each=3))
    surveyed.points.move(1, 0.5, 0.5)
    diff = surveyed.snapshots.diff("v1")
    assert (diff.scans_added, diff.scans_removed, diff.scans_relabelled) == (3, 0, 6)
    assert (diff.points_added, diff.points_removed, diff.positions_compared) == (2, 1, 0)


def test_another_phone_in_part_of_the_building_is_no_drift(surveyed, office, grid):
    surveyed.ingest(office(grid[:30], each=6, seed=1).with_columns(pl.col(sample.AP_NAMES) + 7))
    diff = surveyed.snapshots.diff("v1")
    assert (diff.positions_compared, diff.aps, diff.findings) == (30, (), ())


@pytest.mark.parametrize("filters", [Filters(), Filters(latest=True)])
def test_replaced_and_shifted_aps_are_found(surveyed, office, grid, filters):
    surveyed.ingest(office(grid, each=6, seed=1).rename({LEFT: "AP9"}).with_columns(pl.col(MIDDLE) - 10))
    diff = surveyed.snapshots.diff("v1", surveyed.snapshots.create(filters).name)
    changes = [(each.change, each.ap, each.replaced_by) for each in diff.aps]
    assert changes == [("gone", LEFT, "AP9"), ("new", "AP9", None), ("shifted", MIDDLE, None)]
    assert diff.aps[-1].new_dbm - diff.aps[-1].old_dbm == pytest.approx(-10, abs=1)
    assert [each.fix for each in diff.findings] == [f"radiomap aps merge {LEFT} AP9"]
    surveyed.aps.merge(LEFT, "AP9")
    assert [each.change for each in surveyed.snapshots.diff("v1").aps] == ["shifted"]


def test_a_walk_and_a_place_are_resurveys_too(surveyed, walk, office):
    surveyed.ingest(walk.drop(RIGHT))
    assert [(each.change, each.ap) for each in surveyed.snapshots.diff("v1").aps] == [("gone", RIGHT)]
    room = office([(5, 1)], each=60).drop("x", "y")
    surveyed.ingest(room[:30], ReadOptions(place="hall"))
    old = surveyed.snapshots.create().name
    surveyed.ingest(room[30:].drop(LEFT), ReadOptions(place="hall"))
    assert [(each.change, each.ap) for each in surveyed.snapshots.diff(old).aps] == [("gone", LEFT)]


def test_a_model_is_stale_once_its_aps_are_gone_and_not_before(surveyed, office, grid):
    recent = office(grid, seed=2).drop("x", "y")
    for harmless in (recent, recent[:20], recent.with_columns(pl.col(sample.AP_NAMES) - 8, AP8=-50, AP9=-55)):
        assert not surveyed.check_model(harmless).stale
    fit = surveyed.check_model(recent.drop(LEFT, MIDDLE))
    assert (fit.stale, fit.gone_aps) == (True, [LEFT, MIDDLE])
    assert surveyed.check_model(recent.rename(lambda name: name.replace("5e", "5f"))).stale
    with pytest.raises(RadioMapError, match="10 scans or more"):
        surveyed.check_model(recent[:3])


def test_the_library_replaced_its_network_after_month_11(site, shared):
    folder = shared / "sites/library-drift"
    site.ingest(folder / "survey.csv.gz")
    site.train(method="wknn")
    assert not site.check_model(folder / "resurvey-month-02.csv.gz").stale
    assert site.check_model(folder / "resurvey-month-20.csv.gz").stale
    for month in ("02", "11", "12"):
        site.ingest(folder / f"resurvey-month-{month}.csv.gz")
        site.snapshots.create()
    assert site.snapshots.diff("v1", "v2").findings == ()
    diff = site.snapshots.diff("v3", "v4")
    assert (diff.aps_gone, diff.aps_new, diff.findings[0].kind) == (18, 17, "network-replaced")
