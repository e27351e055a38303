import numpy as np
import polars as pl
import pytest

from radiomap import Model, RadioMap, RadioMapError, exports, sample


@pytest.fixture
def varied(site, office, walk):
    """Logs that each give other columns, with names that a spreadsheet would run."""
    site.ingest(office([(1, 1.25), (-3, 1)], each=3, floor=-1, place='=cmd|"a",b', device="+phone"))
    site.ingest(walk)
    site.ingest(office([(5, 1)], each=2, seed=3, uptime_ms=[1000, 4000]).drop("x", "y"))
    readings = {"ap": ["@ap", "b"], "ssid": ["'=x", "Café"], "rssi": [-41.75, -90], "frequency": [2412, None]}
    site.ingest(pl.DataFrame(readings | {"age_ms": [0, 31_000], "place": "hall"}))
    site.snapshots.create()
    return site


def ingests_back(site, path):
    site.snapshots.export("v1", path)
    with RadioMap(path.with_suffix(".back")) as other:
        other.ingest(pl.read_parquet(path) if path.suffix == ".parquet" else path)
        return other.snapshots.create().content_hash == site.snapshots.show("v1").content_hash


def test_a_long_export_ingests_back_and_is_safe_in_a_spreadsheet(varied, tmp_path):
    assert ingests_back(varied, tmp_path / "v1.csv.gz")
    cells = pl.read_csv(tmp_path / "v1.csv.gz", infer_schema=False).select("place", "device", "bssid", "ssid")
    assert not any(column.str.contains(r"^[=+@-]").any() for column in cells)


@pytest.mark.parametrize("name", ["mint", "library-drift"])
def test_real_sites_ingest_back(shared, name, tmp_path):
    with RadioMap(tmp_path / "site.db") as site:
        site.ingest(shared / "sites" / name / "survey.csv.gz")
        site.snapshots.create()
        assert ingests_back(site, tmp_path / "v1.csv")


def test_every_format_holds_the_same_levels_in_blocks_of_any_size(trained, survey, tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "_CELLS_PER_BLOCK", 1000)
    monkeypatch.setattr(exports, "_READINGS_PER_BLOCK", 1000)

    def exported(name, *layout, **options):
        contents = set()
        for _ in range(2):
            trained.snapshots.export("v1", tmp_path / name, *layout, **options)
            contents.add((tmp_path / name).read_bytes())
        assert len(contents) == 1
        return tmp_path / name

    levels = survey.select(sample.AP_NAMES).to_numpy()
    arrays = np.load(exported("raw.npz"))
    np.testing.assert_array_equal(arrays["rss_dbm"], levels)
    np.testing.assert_array_equal(arrays["xy"], survey.select("x", "y"))
    np.testing.assert_array_equal(pl.read_csv(exported("wide.csv", "wide"))[sample.AP_NAMES], levels)
    low, high = arrays["bounds_dbm"]
    scaled = np.nan_to_num(2 * (levels - low) / (high - low) - 1, nan=-1)
    wide = pl.read_parquet(exported("wide.parquet", "wide", normalised=True))
    long = pl.read_csv(exported("long.csv.gz", normalised=True))
    np.testing.assert_allclose(wide[sample.AP_NAMES], scaled, atol=1e-6)
    np.testing.assert_allclose(
        np.load(exported("scaled.npz", normalised=True))["normalised"], scaled, atol=1e-6
    )
    np.testing.assert_allclose(long["normalised"], scaled[~np.isnan(levels)], atol=1e-6)


def test_a_refused_export_destroys_nothing(site, tmp_path, trained):
    site.ingest(pl.DataFrame({"ap": ["scan"], "rssi": [-50]}))
    (old := tmp_path / "old.csv").write_text("kept")
    with pytest.raises(RadioMapError, match="long layout"):
        site.snapshots.export(site.snapshots.create().name, old, "wide")
    with pytest.raises(RadioMapError, match="end it in"):
        site.snapshots.export("v1", tmp_path / "v1.xlsx")
    with pytest.raises(RadioMapError, match="is a database"):
        trained.models.export("m1", tmp_path / "radiomap.db")
    assert (old.read_text(), list(tmp_path.glob(".*")), trained.info().models) == ("kept", [], 2)


def test_an_exported_model_needs_no_database(trained, walk, tmp_path):
    trained.models.export("m2", path := tmp_path / "office.model")
    nowhere = RadioMap(tmp_path / "none.db")
    assert nowhere.locate(walk, model=str(path)) == Model.load(path).locate(walk) == trained.locate(walk)
    assert not (tmp_path / "none.db").exists()
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    with pytest.raises(RadioMapError, match="damaged"):
        nowhere.models.load(path)
