import numpy as np
import polars as pl
import pytest

from radiomap import RadioMap, RadioMapError
from radiomap.evaluation.holding_out import held_out_masks
from radiomap.evaluation.metrics import Evaluation


def evaluation(errors, groups):
    scans = pl.DataFrame({"x": errors, "group": groups}, schema_overrides={"x": pl.Float64}).with_columns(
        y=0.0,
        true_x=0.0,
        true_y=0.0,
        radius=2.0,
        error_m="x",
        floor=pl.col("x") < 4,
        true_floor=True,
        place=None,
        true_place=None,
        status=pl.when(pl.col("x").is_null()).then(pl.lit("outside")).otherwise(pl.lit("ok")),
    )
    return Evaluation("test", scans)


def test_metrics_against_hand_computed_values():
    metrics = evaluation([0.5, 1.5, 2.5, 7.5, None], range(5)).metrics()
    expected = {
        "scans": 5,
        "unplaced": 1,
        "mean_m": 3,
        "std_m": 3.11,
        "median_m": 2,
        "p75_m": 3.75,
        "p95_m": 6.75,
    }
    expected |= {"within_1m": 0.2, "within_2m": 0.4, "within_3m": 0.6, "in_radius": 0.5, "floor_hit": 0.6}
    assert {name: metrics[name] for name in expected} == expected
    assert "place_hit" not in metrics


def test_more_scans_of_the_same_points_do_not_narrow_the_interval():
    errors = np.random.default_rng(0).exponential(3, 20)
    few, many = (evaluation(errors.repeat(n), np.arange(20).repeat(n)).metrics() for n in (1, 50))
    assert few["mean_low_m"] == many["mean_low_m"] < few["mean_m"] < many["mean_high_m"] == few["mean_high_m"]


def test_a_test_log_is_not_stored_and_overlap_is_warned_of(trained, survey, walk):
    before = trained.info()
    assert trained.evaluate(walk)[0].notices == []
    assert "40 of 40 test scans also occur in v1" in trained.evaluate(survey[:40])[0].notices[0]
    assert trained.info() == before


def test_a_test_log_needs_labels(trained, walk):
    with pytest.raises(RadioMapError, match="no positions or places"):
        trained.evaluate(walk.drop("x", "y"))


@pytest.mark.parametrize(
    ("unit", "key"),
    [
        ("points", "x"),
        ("walks", "trajectory"),
        ("devices", "device"),
        ("days", pl.col("time_ms") // 86_400_000),
    ],
)
def test_whole_units_are_held_out(tmp_path, office, unit, key):
    with RadioMap(tmp_path / "site.db") as site:
        for day in range(3):
            labels = {"device": f"phone {day}", "timestamp": 1_700_000_000 + day * 86_400 + np.arange(20)}
            site.ingest(office([(x, 1) for x in range(10)], 2, day, **labels))
            site.ingest(office([(x + 0.5, 2) for x in range(20)], 1, day + 9, trajectory=f"w{day}", **labels))
        table = site.snapshots.load().table
        for mask in held_out_masks(table, unit, seed=0):
            held, kept = (set(table.filter(rows).select(key).to_series()) for rows in (mask, ~mask))
            assert held
            assert not held & kept
        (result,) = site.cross_validate(unit, methods=["wknn"], folds=5)
        assert len(result.scans) == (60 if unit in ("points", "walks") else 120)
        assert site.info().snapshots == site.info().models == 0


def test_holding_out_what_a_survey_lacks_is_refused(trained):
    with pytest.raises(RadioMapError, match="at least two"):
        trained.cross_validate("devices")
