from datetime import UTC, datetime

import polars as pl
import pytest

from radiomap.readers import log_from_rows
from radiomap.scans import READING_SCHEMA, SCAN_SCHEMA

TWO_SCANS = [{"A": -50, "B": -60}, {"A": -51, "B": -61}]


def test_our_own_layout_reads_back_whole(read):
    result = read(
        "scan,trajectory,timestamp,uptime_ms,device,x,y,floor,place,bssid,ssid,rssi,frequency,last_seen,age_ms\n"
        "007,'=walk,1700000000123,55,Pixel 8,1.25,-2.5,-1,'@hall,@A,''+x,-50.5,2412,1700000000023,\n"
        "007,'=walk,1700000000123,55,Pixel 8,1.25,-2.5,-1,'@hall,@B,'tis,-60,,,7\n"
        "8,,,,,,,,,AP7,,-70,,,\n"
        "9,,,,,,,,,,,,,,\n"
    )
    assert result.table.schema == SCAN_SCHEMA
    assert result.readings.schema == READING_SCHEMA
    assert result.table.row(0) == (
        "007",
        1700000000123,
        55,
        "Pixel 8",
        "=walk",
        1.25,
        -2.5,
        -1,
        "@hall",
        False,
    )
    assert result.heard == [{"A": -50.5, "B": -60}, {"AP7": -70}, {}]
    assert result["ssid"] == ["'+x", "'tis", None]
    assert result["frequency_mhz"] == [2412, None, None]
    assert result["age_ms"] == [100, 7, None]


@pytest.mark.parametrize(
    "text",
    [
        "SampleID ,BSSID,level\n1,@A,-50\n2,@A,-51\n1,@B,-60\n2,@B,-61\n",
        "MAC Address,RSS (dBm),File name\n@A,-50,a.csv\n@B,-60,a.csv\n@A,-51,b.csv\n@B,-61,b.csv\n",
        "time,mac,rss\n1700000000,@A,-50\n1700000001,@A,-51\n1700000000,@B,-60\n1700000001,@B,-61\n",
        "x,y,mac,rss\n0,0,@A,-50\n0,1,@A,-51\n0,0,@B,-60\n0,1,@B,-61\n",
        "mac,rss\n@A,-50\n@B,-60\n@A,-51\n@B,-61\n",
        "id,mac,rss\n1,@A,-50\n2,@B,-60\n3,@A,-51\n4,@B,-61\n",
        "scan,x,y,mac,rss\n1,0,0,@A,-50\n1,0,0,@B,-60\n1,5,0,@A,-51\n1,5,0,@B,-61\n",
        "scan,time,mac,rss\n1,1700000000,@A,-50\n1,1700000000,@B,-60\n1,1700009000,@A,-51\n1,1700009000,@B,-61\n",
        "time,mac,rss\n1700000000000,@A,-50\n1700000000002,@B,-60\n1700000000900,@A,-51\n1700000000901,@B,-61\n",
        "Adresse,Pegel\n@A,-50\n@B,-60\n@A,-51\n@B,-61\n",
        "mac,rss\n@A,-50\n@B,-60\nmac,rss\n@A,-51\n@B,-61\n",
        "mac rss\n@A   -50\n @B -60\n@A -51\n@B -61 \n",
    ],
)
def test_scans_are_told_apart(read, text):
    assert read(text).heard == TWO_SCANS


def test_marker_lines_part_scans_that_begin_with_a_new_ap(read):
    result = read("mac,rss\n--- scan 1 ---\n@A,-50\n@B,-60\n--- scan 2 ---\n@C,-70\n@A,-51\n")
    assert result.heard == [{"A": -50, "B": -60}, {"C": -70, "A": -51}]


def test_ids_that_start_again_are_new_scans(read):
    ids = [1, 2, 3, 1, 2]
    rows = [f"{scan},@{ap},-{50 + index}\n" for index, scan in enumerate(ids) for ap in "ABC"]
    assert read("scan,mac,rss\n" + "".join(rows))["name"] == list(map(str, ids))


def test_android_timestamps_are_ages_and_not_scans(read):
    result = read(
        "bssid,level,timestamp\n@A,-50,400627954000\n@B,-60,400625954000\n@C,-70,400627955000\n"
        "@A,-51,400631954000\n@B,-60,400625954000\n@C,-71,400631955000\n"
    )
    assert result["uptime_ms"] == [400627955, 400631955]
    assert result["age_ms"] == [1, 2001, 0, 1, 6001, 0]


def test_android_timestamps_that_look_like_unix_time(read):
    offsets = [0, -2_000_000, 1000, 4_000_000, 1_500_000, 4_001_000]
    rows = [f"@{ap},-50,{1_500_000_000_000 + us}\n" for ap, us in zip("ABCABC", offsets, strict=True)]
    result = read("bssid,level,timestamp\n" + "".join(rows))
    assert result.table["time_ms", "uptime_ms"].rows() == [(None, 1_500_000_001), (None, 1_500_004_001)]


def test_cached_scans_with_android_timestamps_stay_whole(read):
    scan = "@A,-50,270675396356\n@B,-60,270673158348\n@C,-70,270675396424\n"
    assert read("bssid,level,timestamp\n" + scan * 3).heard == [{"A": -50, "B": -60, "C": -70}] * 3


def test_a_walk_comes_in_the_order_walked(read):
    result = read(
        "scan,walk,time,mac,rss\nc,w,1700000009,@A,-3\nx,,1700000000,@A,-40\na,w,1700000001,@A,-10\n"
    )
    assert result["name"] == ["a", "x", "c"]
    assert result.heard == [{"A": -10}, {"A": -40}, {"A": -3}]


@pytest.mark.parametrize(
    "text",
    [
        "ssid,bssid,rssi,freq\nBed, Breakfast,@A,-50,2412\nnet,@B,-60,2412\n",
        "bssid,rssi,ssid\n@A,-50,Bed, Breakfast\n@B,-60,net\n",
        'ssid,bssid,rssi\n"Bed, Breakfast",@A,-50\nnet,@B,-60,\n',
    ],
)
def test_a_comma_in_a_network_name(read, text):
    assert read(text)["ssid"] == ["Bed, Breakfast", "net"]


def test_stray_quotes_and_quoted_line_breaks(read):
    result = read('ssid,bssid,rssi\n"open,@A,-50\n5" disk,@B,-60\n"two\nlines",@C,-70\n')
    assert result["ssid"] == ['"open', '5" disk', "two\nlines"]


def test_android_habits_are_dropped_and_counted(read):
    result = read(
        "scan,ssid,bssid,rssi,last_seen\n1,,@A,-50,1700000002000\n1,,@A,-55,1700000001000\n1,x,@B,-127,\n"
        "1,x,02:00:00:00:00:00,-40,\n1,home_nomap,@C,-60,\n2,x,@B,-127,\n"
    )
    assert result.heard == [{"A": -50}, {}]
    for count in ("1 reading with a placeholder", "2 readings without a valid", "_nomap", "lists twice"):
        assert count in result.said


def test_repeats_are_flagged_for_each_device(read):
    rows = [f"{scan},{scan % 2},@A,-{50 + scan % 2}\n" for scan in range(6)]
    result = read("scan,device,mac,rss\n" + "".join(rows))
    assert result["is_repeat"] == [False, False, True, True, True, True]
    assert "Wi-Fi scan throttling" in result.said


def test_level_is_the_floor_beside_an_rssi_column(read):
    result = read("bssid,level,rssi\n@A,2,-50\n")
    assert (result["floor"], result.heard) == ([2], [{"A": -50}])


def test_columns_can_be_named(read, refusal):
    ambiguous, headerless = "bssid,rssi,level\n@A,-50,-60\n", "1700000000 @A -50 my net\n1700000000 @B -60 \n"
    assert "--columns rssi=HEADER" in refusal(ambiguous)
    assert read(ambiguous, columns="rssi=level").heard == [{"A": -60}]
    assert "--columns time,bssid" in refusal(headerless)
    assert read(headerless, columns="time,bssid,rssi,ssid")["ssid"] == ["my net", None]
    assert "no such column" in refusal(ambiguous, columns="rssi=power")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y,mac,rss\n1,2,@A,-50\n\n1,two,@B,-60\n", "line 4, column y: 'two' is not a coordinate"),
        ("x,y,mac,rss\n1,2,@A,-50\n1,,@B,-60\n", "line 3, column y: an empty cell"),
        ("mac,rss\n@A,-50\n@B,weak", "line 3, column rss: 'weak' is not a level"),
        ("mac,rss\n@A,-50\n@B,-50\na4:2b:8c,-60\n", "line 4, column mac: 'a4:2b:8c' is not a MAC"),
        ("floor,mac,rss\n1.5,@A,-50\n", "line 2, column floor"),
        ("scan,mac,rss\n1,@A,-50\n1,@B\n", "line 3: the row has 2 cells"),
        ("scan,mac,rss\n1,@A,-50\n,@B,-60\n", "line 3, column scan"),
        ("x,y,mac,rss\n1,2,@A,-50\n,,@B,-60\n,,@C,-60\n", "Fill it down"),
        ("mac,signal\n@A,80\n@B,35\n", "not dBm"),
        ("ssid,rssi\nhome,-50\n", "no BSSIDs"),
        ("x,mac,rss\n1,@A,-50\n", "--columns y=HEADER"),
        ('x,y,mac,rss\n"1,234",2,@A,-50\n', "'1,234' is not a coordinate"),
        ("mac,rss,age\n@A,-50,3\n", "age_s or age_ms"),
        ("room,mac,rss\n" + "a" * 1001 + ",@A,-50\n", "longer than 1000 bytes"),
        ("x,y,ssid,mac,rss\n1,5,2,net,@A,-50\n", "line 2: the row has 6 cells"),
        ("bssid,rssi\n", "no Wi-Fi scans"),
        ("name,price\napple,3\n", "does not look like a Wi-Fi log"),
    ],
)
def test_faults_name_their_place_and_cause(refusal, text, cause):
    assert cause in refusal(text)


def test_bad_rows_can_be_skipped_and_are_listed(read):
    result = read("scan,mac,rss\n1,@A,-50\n" + "1,@B,-6o\n" * 22 + "2,@A,-51\n" * 30, skip_bad_rows=True)
    assert result.heard == [{"A": -50}, {"A": -51}]
    assert "Skipped line 3, column rss: '-6o'" in result.said
    assert "Skipped 2 more bad rows" in result.said


@pytest.mark.parametrize("stump", ["2", "2,a4:2b", "2,@A,", "2,@A,-", "2,@A,-6"])
def test_a_cut_off_last_line_is_left_out(read, stump):
    result = read("scan,mac,rss\n1,@A,-50\n" + stump)
    assert result.heard == [{"A": -50}]
    assert "cut off" in result.said


def test_rows_in_memory_are_cleaned_like_a_file():
    moment = datetime(2024, 1, 31, tzinfo=UTC)
    rows = {
        "name": ["a", "a"],
        "timestamp": [moment] * 2,
        "ap": ["A4-2B-8C-00-1F-E0", "x"],
        "rss_dbm": [-50, -127],
    }
    scans = log_from_rows(pl.DataFrame(rows)).scans()
    assert scans.table["name", "time_ms"].rows() == [("a", 1706659200000)]
    assert scans.readings["ap", "rss_dbm"].rows() == [("a4:2b:8c:00:1f:e0", -50)]
