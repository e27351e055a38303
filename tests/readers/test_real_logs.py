"""Real files, which belong to others and are kept beside the repository."""

import csv
from pathlib import Path

import polars as pl
import pytest

SHARED = Path(__file__).parents[3] / "shared"
LOGS = SHARED / "logs"
if not LOGS.is_dir():
    pytest.skip("the real logs in ../shared are absent", allow_module_level=True)


def counts(result):
    return [result.readings["scan"].n_unique(), len(result.readings), result.readings["ap"].n_unique()]


@pytest.mark.parametrize(
    "row", list(csv.reader((LOGS / "expected.csv").read_text().splitlines()))[1:], ids=lambda row: row[0]
)
def test_counts(read, row):
    assert counts(read(LOGS / row[0])) == [int(count) for count in row[1:]]


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("long-xyz.csv", {"name": "316667434998981.csv", "x": 5, "y": 74, "floor": 3}),
        ("wide-1-is-unheard.csv", {"x": 6, "y": 4, "floor": 6}),
        ("wide-na.csv", {"x": -14.25, "y": 33.75, "floor": 2, "time_ms": 1408026177197}),
        ("wide-100.csv", {"x": 7.46, "y": 33.71, "time_ms": 1614447786983}),
        ("wide-mac-and-ssid.csv", {"x": None, "place": None}),
        ("split/trn01rss.csv", {"x": -1, "y": 0, "floor": -1, "time_ms": 1601130306000}),
        ("anyplace-rss-log", {"x": -80.00646941363811, "y": 40.44136598711851, "floor": 0}),
        ("airplace-rss-log", {"x": 17.76568031311035, "time_ms": 1360149185944}),
        ("find3.jsons", {"place": "home floor 2 office", "device": "phone1", "time_ms": 1439596533831}),
        (
            "ujiindoorloc/validationData.csv.gz",
            {"x": -7515.916799399859, "floor": 1, "time_ms": 1380872703000},
        ),
        (
            "getsensordata/one-floor.txt.gz",
            {"x": None, "time_ms": 1686746782976, "device": "samsung SM-G930F"},
        ),
    ],
)
def test_first_scan(read, name, first):
    assert read(LOGS / name).table.select(*first).row(0, named=True) == first


def test_a_mall_trace_lies_between_its_waypoints(read):
    result = read(LOGS / "mall-traces/5dd35c8244333f00067aa0d2.txt")
    share = (1574131097734 - 1574131095443) / (1574131100138 - 1574131095443)
    assert result["x"][0] == pytest.approx(167.61862 + share * (162.1616 - 167.61862))
    assert (result["floor"][0], result["age_ms"][0]) == (1, 1909)


def test_floors_and_repeats_of_getsensordata(read):
    assert set(read(LOGS / "getsensordata/three-floors.txt.gz")["floor"]) == {None, 0, -1, -2}
    assert sum(read(LOGS / "getsensordata/cached.txt")["is_repeat"]) == 86


def test_the_files_that_need_care(read, refusal):
    assert "not dBm" in refusal(LOGS / "not-dbm.csv")
    assert counts(read(LOGS / "headerless/pt1.dat", columns="time,bssid,rssi,frequency,ssid")) == [
        11,
        482,
        79,
    ]
    wigle = read(LOGS / "wigle.csv")
    assert (counts(wigle)[1:], set(wigle["x"])) == ([185, 90], {None})


@pytest.mark.parametrize(
    "path", sorted(SHARED.glob("sites/*/survey.csv.gz")), ids=lambda path: path.parent.name
)
def test_sites_read_as_written(read, path):
    rows, result = pl.read_csv(path, infer_schema_length=None), read(path)
    assert result.table["x"].gather(result.readings["scan"]).to_list() == rows["x"].to_list()
    assert result["rss_dbm"] == rows["rssi"].cast(pl.Float32).to_list()
