import numpy as np
import polars as pl
import pytest

from radiomap import RadioMapError, sample

MODELS = ["m1", "m2"]


def levels_of(row):
    return {ap: row[ap] for ap in sample.AP_NAMES if row[ap] is not None}


def positions(fixes):
    return np.array([(fix.x, fix.y) for fix in fixes])


@pytest.mark.parametrize("model", MODELS)
def test_a_scan_gets_the_same_answer_alone_and_in_a_log(trained, walk, model):
    alone = [trained.locate(levels_of(row), model=model)[0] for row in walk.iter_rows(named=True)]
    assert positions(alone) == pytest.approx(
        positions(trained.locate(walk, model=model, tracking="none")), abs=0.011
    )


@pytest.mark.parametrize("model", MODELS)
def test_live_tracking_gives_what_the_whole_log_gives(trained, walk, model):
    tracker = trained.models.load(model).tracker()
    live = [tracker.update(levels_of(row), row["timestamp"]) for row in walk.iter_rows(named=True)]
    alone = trained.locate(walk, model=model, tracking="none")
    assert positions(live) == pytest.approx(positions(trained.locate(walk, model=model)), abs=0.011)
    assert positions(live)[0] == pytest.approx(positions(alone)[0], abs=0.011)
    assert not np.allclose(positions(live), positions(alone), atol=0.05)


def test_devices_are_tracked_apart_and_untimed_scans_not_at_all(trained, walk):
    there = walk.drop("trajectory").with_columns(device=pl.lit("a"))
    back = there.reverse().with_columns(there["timestamp"], device=pl.lit("b"))
    mixed = trained.locate(pl.concat([there, back]).sort("timestamp", "device"))
    assert positions(mixed[::2]) == pytest.approx(positions(trained.locate(there)), abs=0.011)
    untimed = there.drop("timestamp")
    assert trained.locate(untimed) == trained.locate(untimed, tracking="none")


def test_tracking_and_smoothing_pay(trained, walk):
    none, track, smooth = (
        trained.evaluate(walk, tracking=mode)[0].errors_m.mean() for mode in ("none", "track", "smooth")
    )
    assert smooth < track < none


@pytest.mark.parametrize("model", MODELS)
def test_the_radius_holds_about_nine_in_ten(trained, office, model):
    rng = np.random.default_rng(3)
    test = office(np.column_stack([rng.uniform(1, 41, 300), rng.choice([1.2, 4, 7], 300)]), seed=3)
    assert 0.8 < trained.evaluate(test, models=[model])[0].metrics()["in_radius"] < 0.99


def test_an_ambiguous_scan_gets_a_wider_radius(trained, walk):
    levels = levels_of(walk.row(30, named=True))
    (full,), (thin,) = trained.locate(levels), trained.locate({sample.AP_NAMES[1]: -70})
    assert thin.radius > 1.5 * full.radius


def test_unknown_aps_are_ignored_and_counted(trained, walk):
    levels = levels_of(walk.row(0, named=True))
    (plain,) = trained.locate(levels)
    (fix,) = trained.locate({ap.upper().replace(":", "-"): rss for ap, rss in levels.items()} | {"new": -40})
    assert (fix.x, fix.y, fix.known_aps, fix.unknown_aps) == (plain.x, plain.y, len(levels), 1)


@pytest.mark.parametrize(
    ("levels", "status"),
    [
        ({}, "no-known-aps"),
        ({"hotspot": -50}, "no-known-aps"),
        ({f"next door {number}": -50 for number in range(9)}, "outside"),
        (dict.fromkeys(sample.AP_NAMES[:2], -91), "outside"),
        ({sample.AP_NAMES[0]: -80} | {f"next door {number}": -50 for number in range(9)}, "outside"),
    ],
)
def test_a_scan_from_elsewhere_gets_no_position(trained, levels, status):
    (fix,) = trained.locate(levels)
    assert (fix.x, fix.y, fix.radius, fix.status) == (None, None, None, status)


def test_an_unplaced_scan_keeps_its_row_and_does_not_break_the_walk(trained, walk):
    gappy = walk.with_columns(pl.when(pl.int_range(60) != 20).then(pl.col(sample.AP_NAMES)))
    fixes = trained.locate(gappy)
    assert [fix.status for fix in fixes[19:22]] == ["ok", "no-known-aps", "ok"]
    assert positions(fixes[21:]) == pytest.approx(
        positions(trained.locate(walk.filter(pl.int_range(60) != 20))[20:]), abs=0.011
    )


@pytest.mark.parametrize("level", [61, float("nan"), "-61"])
def test_a_level_that_is_not_dbm_is_refused(trained, level):
    with pytest.raises(RadioMapError, match="dBm"):
        trained.locate({sample.AP_NAMES[0]: level})
