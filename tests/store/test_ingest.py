import gzip

import polars as pl
import pytest

from radiomap import LogError, NotFoundError, RadioMap, ReadOptions

HEADER = "scan,x,y,bssid,rssi\n"
ROWS = [
    f"{scan},{scan // 2},0,aa:00:00:00:00:0{ap},-{50 + scan + ap}\n" for scan in range(6) for ap in range(2)
]


@pytest.fixture
def log(tmp_path):
    def write(text, name="log.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def test_points_become_database_1_and_walks_database_2(site, survey, walk):
    site.ingest(survey)
    site.ingest(walk)
    info = site.info()
    assert (info.scans, info.reference_points, info.trajectories, info.trajectory_points) == (564, 63, 1, 60)
    assert info.readings == sum(
        table.select(pl.selectors.contains(":")).count().sum_horizontal()[0] for table in (survey, walk)
    )


def test_a_walk_surveyed_standing_has_a_point_per_stop(site, office):
    site.ingest(office([(1, 1), (2, 1), (1, 1)], each=4, trajectory="there and back"))
    assert (site.info().scans, site.info().trajectory_points) == (12, 3)


def test_the_same_scans_add_nothing_however_they_are_saved(site, log, tmp_path):
    text = HEADER + "".join(ROWS)
    assert site.ingest(log(text)).new_scans == 6
    (tmp_path / "again.gz").write_bytes(gzip.compress(text.upper().replace(",", ";").encode()))
    assert [site.ingest(tmp_path / name).status for name in ("log.csv", "again.gz")] == ["nothing new"] * 2
    assert (site.info().scans, site.info().imports) == (6, 1)


@pytest.mark.parametrize("dropped", [[], ["timestamp"], ["timestamp", "trajectory"]])
def test_a_grown_log_adds_only_its_new_scans(site, walk, dropped):
    log = walk.drop(dropped)
    site.ingest(log[:25])
    assert site.ingest(log).new_scans == 35
    assert (site.info().scans, site.info().trajectories) == (60, int("trajectory" not in dropped))


def test_equal_readings_are_not_mistaken_for_the_same_scan(site, log):
    site.ingest(log("x,y,AP1,AP2\n0,0,-50,-60\n0,0,-50,-60\n1,0,-50,-60\n"))
    site.ingest(log("x,y,AP1,AP2\n0,0,-51,-60\n0,0,-50,-60\n", "another day.csv"))
    assert site.info().scans == 5


def test_walks_of_one_name_from_different_days_stay_apart(site, walk):
    site.ingest(walk)
    site.ingest(walk.with_columns(pl.col("timestamp") + 86_400))
    assert site.snapshots.load().table["trajectory"].unique().sort().to_list() == ["walk", "walk (2)"]


def test_timed_scans_take_the_label_of_a_later_ingest(site, walk):
    unlabelled = walk.drop("x", "y", "trajectory")
    site.ingest(unlabelled)
    assert site.info().unlabelled_scans == 60
    result = site.ingest(unlabelled, ReadOptions(at=(3, 4)))
    site.ingest(unlabelled)
    assert (result.new_scans, site.info().scans, site.info().unlabelled_scans) == (0, 60, 0)
    assert site.snapshots.load().table.select("x", "y").unique().rows() == [(3, 4)]


def test_readings_come_back_as_they_went_in(site, log):
    site.ingest(
        log(
            "timestamp,bssid,ssid,rssi,frequency,last_seen\n"
            '1700000000500,AA-00-00-00-00-01,"x\'); --",-41.7,5180,1700000000100\n'
            "1700000000500,aa:00:00:00:00:02,,-104,,\n"
        )
    )
    readings = site.snapshots.load().readings.select("ap", "ssid", "rss_dbm", "frequency_mhz", "age_ms")
    assert readings.rows() == [
        ("aa:00:00:00:00:01", "x'); --", pytest.approx(-41.7), 5180, 400),
        ("aa:00:00:00:00:02", None, -104, None, None),
    ]


def test_a_bad_row_stops_the_file_unless_it_is_skipped(site, log):
    path = log(HEADER + "".join(ROWS[:4]) + "2,1,0,aa:00:00:00:00:01,loud\n" + "".join(ROWS[6:]))
    with pytest.raises(LogError, match=r"line 6.*rssi.*loud"):
        site.ingest(path)
    with pytest.raises(NotFoundError):
        site.info()
    result = site.ingest(path, ReadOptions(skip_bad_rows=True))
    assert result.new_scans == 5
    assert "line 6" in " ".join(result.notices)


def test_an_interrupted_ingest_stores_nothing(db, survey, walk):
    def interrupt(stage, done, total):
        if stage == "Storing":
            raise KeyboardInterrupt

    with RadioMap(db) as site, RadioMap(db, progress=interrupt) as interrupted:
        site.ingest(walk)
        before = site.info()
        with pytest.raises(KeyboardInterrupt):
            interrupted.ingest(survey)
        assert site.info() == before


def test_degrees_become_metres_and_frames_do_not_mix(site, log, survey):
    site.ingest(log("latitude,longitude,AP1\n50.000000,8.000000,-50\n50.000100,8.000100,-60\n"))
    x, y = site.snapshots.load().table.select("x", "y").row(1)
    assert (x, y) == pytest.approx((7.17, 11.12), abs=0.01)
    with pytest.raises(LogError, match=r"metres.*degrees"):
        site.ingest(survey)
    assert site.info().scans == 2


def test_a_refused_file_does_not_stop_the_others(site, log, tmp_path):
    log("nothing to see", "a.csv")
    log(HEADER + "".join(ROWS), "b.csv")
    results = site.ingest_all([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert [result.status for result in results] == ["refused", "stored"]


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {"device": "phone"}), ({"at": (1, 1)}, {"at": (2, 2)}), ({"scale": 2}, {"scale": 0.6, "floor": 1})],
)
def test_a_file_read_again_with_other_options_replaces_itself(site, log, first, second):
    path = log(HEADER + "".join(ROWS))
    site.ingest(path, ReadOptions(**first))
    assert "replaces import 1" in site.ingest(path, ReadOptions(**second)).notices[-1]
    assert [site.ingest(path, options).status for options in (None, ReadOptions(**second))] == [
        "nothing new"
    ] * 2
    with RadioMap(path.with_name("direct.db")) as direct:
        direct.ingest(path, ReadOptions(**second))
        assert site.snapshots.create().content_hash == direct.snapshots.create().content_hash


@pytest.mark.parametrize("header", [HEADER, HEADER.replace("scan", "ignored")])
def test_a_scan_that_was_cut_off_gives_way_to_its_whole_self(site, log, header):
    site.ingest(log(header + "".join(ROWS[:5])))
    site.snapshots.create()
    site.ingest(log(header + "".join(ROWS)))
    site.imports.retract(1)
    site.imports.restore(1)
    assert (site.info().scans, site.info().readings) == (6, 12)
    assert sum(ap.readings for ap in site.aps.list()) == 12
    assert site.snapshots.verify("v1")


def test_a_unit_in_the_header_is_honoured(site, log):
    site.ingest(log("x (cm),y [ft],AP1,AP2\n150,10,-50,-60\n"))
    assert site.snapshots.load().table.select("x", "y").row(0) == pytest.approx((1.5, 3.048))
    with pytest.raises(LogError, match="--scale"):
        site.ingest(log("x (px),y (px),AP1,AP2\n150,10,-50,-60\n"))
