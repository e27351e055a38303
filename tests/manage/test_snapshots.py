from datetime import datetime, timedelta, timezone

import polars as pl
import pytest

from radiomap import Filters, RadioMapError, sample

DAY_S = 86_400
NOON_S = 1_704_110_400  # on 2024-01-01


def test_filters(site, office):
    visits = [((1, 1), 0, "old", 0), ((3, 1), 0, "old", 1), ((1, 1), 30, "new", 0), ((1, 1), 30.1, None, 0)]
    for seed, (xy, day, device, floor) in enumerate(visits):
        scan = office([xy], seed=seed, timestamp=NOON_S + int(day * DAY_S) + seed, floor=floor)
        site.ingest(scan.with_columns(device=pl.lit(device)) if device else scan)
    noon_in_paris = datetime(2024, 1, 1, 13, 0, 1, tzinfo=timezone(timedelta(hours=1)))
    for filters, scan_ids in (
        (Filters(since=datetime(2024, 1, 2)), [3, 4]),
        (Filters(until=noon_in_paris), [1]),
        (Filters(devices=["old"], floors=[1]), [2]),
        (Filters(without_devices=["old"]), [3, 4]),
        (Filters(latest=True), [2, 3, 4]),
    ):
        info = site.snapshots.create(filters)
        assert site.snapshots.load(info.name).table["scan_id"].to_list() == scan_ids
    assert info.filters == {"latest": True}
    for filters, message in (
        (Filters(devices=["Old"]), "new, old"),
        (Filters(datetime(2030, 1, 1)), "No scan"),
    ):
        with pytest.raises(RadioMapError, match=message):
            site.snapshots.create(filters)


def test_without_times_the_latest_survey_is_the_latest_import(site, office):
    site.ingest(office([(1, 1), (3, 1)], each=2))
    site.ingest(office([(1, 1)], each=3, seed=1))
    assert site.snapshots.create(Filters(latest=True)).scans == 5


def test_old_snapshots_and_models_outlive_every_correction(trained, walk, tmp_path):
    def observed():
        trained.snapshots.export("v1", tmp_path / "v1.csv")
        trained.models.export("m1", tmp_path / "m1.model")
        files = [(tmp_path / name).read_bytes() for name in ("v1.csv", "m1.model")]
        return files, trained.locate(walk, model="m2")

    before = observed()
    trained.ingest(
        walk.unpivot(sample.AP_NAMES, index="timestamp", variable_name="bssid", value_name="rssi")
        .drop_nulls()
        .with_columns(ssid=pl.lit("late"))
    )
    trained.points.move(1, 9, 9)
    trained.points.rename(2, "door")
    trained.aps.merge(*sample.AP_NAMES[:2])
    trained.aps.exclude(sample.AP_NAMES[2])
    trained.imports.retract(1)
    assert observed() == before


def test_models_lag_the_data_until_a_change_is_taken_back(trained, walk):
    def lags():
        return trained.models.show().lags_data

    assert not lags()
    for change in (lambda: trained.points.move(1, 9, 9), lambda: trained.aps.exclude(sample.AP_NAMES[0])):
        change()
        assert lags()
        trained.history.undo()
        assert not lags()
    trained.ingest(walk)
    assert lags()
    trained.imports.retract(2)
    assert not lags()
