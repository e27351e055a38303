import json

import pytest

COMPETITION = (
    "#\tstartTime:1574131095000\n#\tSiteID:5d\tFloorName:B2\n#\tBrand:OPPO\tModel:PB10\n"
    "1574131096000\tTYPE_WAYPOINT\t10\t20\n1574131096500\tTYPE_NOVEL\t1\n"
    "1574131097000\tTYPE_WIFI\t\t@A\t-50\t2437\t1574131096900\n"
    "1574131097000\tTYPE_WIFI\t\t@A\t-55\t2437\t1574131090000\n"
    "1574131101000\tTYPE_WIFI\tmy\tnet\t@B\t-60\t5220\t1574131100000\n"
    "1574131100000\tTYPE_WAYPOINT\t14\t28\n"
)
MARKS = "POSI;0.0;1;0;0;0;0\nWIFI;1.0;500.0;net;@A;-50\nPOSI;4.0;2;0;0;0;0\n"
TERMUX = [{"bssid": "@A", "frequency_mhz": 2412, "rssi": -50, "ssid": "net", "timestamp": 9_000_000}]
CMD_HEADER = "    BSSID              Frequency      RSSI           Age(sec)     SSID          Flags\n"


def test_competition_trace(read, write):
    result = read(write("trace 7.txt", COMPETITION))
    assert result.heard == [{"A": -50}, {"B": -60}]
    assert result.table.row(0) == (None, 1574131097000, None, "OPPO PB10", "trace 7", 11, 22, -2, None, False)
    assert (result["x"][1], result["ssid"], result["age_ms"]) == (None, [None, "my\tnet"], [100, 1000])


def test_competition_faults(read, refusal):
    assert "--floor" in refusal(COMPETITION.replace("B2", "LG"))
    assert read(COMPETITION.replace("B2", "LG"), floor=-1)["floor"] == [-1, -1]
    assert "line 10" in refusal(COMPETITION + "1574131102000\tTYPE_WIFI\tnet\n")
    assert "cut off" in read(COMPETITION + "1574131102000\tTYPE_WIFI\tnet\t@A\t-50\t2437\t15741").said


def test_getsensordata(read):
    result = read(
        "% LogFile created by the 'GetSensorData' App for Android.\n"
        "% Date of creation: Wed Jun 14 14:00:00 GMT+02:00 2023\n%\n"
        "% Manufacturer:  \tsamsung\n% Model: \tS7\n"
        "POSI;0.0;1;49.4610;11.1110;0;100\nACCE;0.5;1;0;0;9.8;3\n"
        "WIFI;1.0;500.0;a;b;@A;2417;-50\nWIFI;1.0;498.0;;@B;5220;-60\n"
        "WIFI;3.0;500.0;a;b;@A;2417;-50\nWIFI;3.0;498.0;;@B;5220;-60\nPOSI;4.0;2;49.4614;11.1118;-1;100\n"
    )
    assert result.log.in_degrees
    assert result["x"] == pytest.approx([11.1112, 11.1116])
    assert result["y"] == pytest.approx([49.4611, 49.4613])
    assert result.table["time_ms", "floor", "device", "is_repeat"].rows() == [
        (1686744001000, 0, "samsung S7", False),
        (1686744003000, -1, "samsung S7", True),
    ]
    assert (result["ssid"][:2], result["age_ms"]) == (["a;b", None], [0, 2000, 2000, 4000])


def test_numbered_marks_need_a_file_of_points(read, write):
    assert read(MARKS)["x"] == [None]
    assert "--points" in read(MARKS).said
    result = read(MARKS, points=write("points.csv", "mark,x,y,floor\n1,0,0,3\n2,8,4,3\n"))
    assert result.table["x", "y", "floor"].rows() == [(2, 1, 3)]
    assert not result.log.in_degrees


def test_airplace(read):
    header = "# Timestamp, X, Y, MAC Address of AP, RSS\n"
    result = read(f"{header}1360149185944 17.5 3.25 @A -68\n{header}1360149186944 1 2 @A -60\n")
    assert result.table["time_ms", "x", "y"].rows() == [(1360149185944, 17.5, 3.25), (1360149186944, 1, 2)]
    assert (result.log.reader, result.log.notices) == ("airplace", [])


@pytest.mark.parametrize("building", ["", " building_1"])
def test_anyplace_rows_are_scattered(read, building):
    rows = ["1434481521016 40.4413 -80.0064 90.0 @A -69 2", "1434481523016 40.4414 -80.0065 0.0 @A -70 2"]
    result = read("".join(f"{row}{building}\n" for row in [*rows, rows[0].replace("@A", "@B")]))
    assert result.heard == [{"A": -69, "B": -69}, {"A": -70}]
    assert (result.table["x", "y", "floor"].row(0), result.log.in_degrees) == ((-80.0064, 40.4413, 2), True)


def test_find3(read, refusal):
    text = (
        '{"f":"home","d":" Phone ","l":"Kitchen","t":1520424248897,'
        '"s":{"wifi":{"@A":-61},"bluetooth":{"@B":-70}}}\n'
        '{"f":"home","d":"phone","t":0,"s":{}}\n'
    )
    result = read(text)
    assert result.heard == [{"A": -61}, {}]
    assert result.table["time_ms", "device", "place"].rows() == [
        (1520424248897, "phone", "kitchen"),
        (None, "phone", None),
    ]
    assert "cut off" in read(text + '{"f":"home","s":{"wi').said
    assert "line 3: this is not valid JSON" in refusal(text + '{"f":"ho\n' + text)
    assert len(read(text + '{"f":"ho\n' + text, skip_bad_rows=True).table) == 4


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_termux_arrays_back_to_back(read, indent):
    older = {**TERMUX[0], "bssid": "@B", "timestamp": 7_500_000}
    result = read(json.dumps([*TERMUX, older], indent=indent) + "\n[]" + json.dumps(TERMUX, indent=indent))
    assert result.heard == [{"A": -50, "B": -50}, {}, {"A": -50}]
    assert (result["uptime_ms"], result["age_ms"]) == ([9000, None, 9000], [0, 1500, 0])


def test_termux_failure(refusal):
    assert "Location needs to be enabled" in refusal('{\n  "API_ERROR": "Location needs to be enabled"\n}\n')
    assert "neither a FIND3 dump" in refusal('{"map_info": {}}')


def test_cmd_wifi(read, refusal):
    result = read(
        f"{CMD_HEADER}  @A       2412    -46(0:-49/1:-49)    11.421    my net [5]      [WPA2-PSK-CCMP][ESS]\n"
        "  @B       5180       -63             >1000.0                    [ESS]\n"
        f"No scan results\n{CMD_HEADER}  @C       5180       -70        ___?___    open          \n"
    )
    assert result.heard == [{"A": -46, "B": -63}, {}, {"C": -70}]
    assert (result["ssid"], result["age_ms"]) == (["my net [5]", None, "open"], [11421, 1_000_000, None])
    assert "line 2" in refusal(f"{CMD_HEADER}  @A  2412\n")


def test_wifianalyzer(read):
    result = read(
        "Time Stamp|SSID|BSSID|Strength|Primary Channel|Primary Frequency|Center Frequency|Security\n"
        "2026/01/31-19:25:18|a|b|@A|-67dBm|1|2412MHz|2422MHz|[ESS]\n"
    )
    assert (result.log.reader, result.heard, result["ssid"]) == ("wifianalyzer", [{"A": -67}], ["a|b"])
    assert (result["time_ms"], result["frequency_mhz"]) == ([1769887518000], [2412])


def test_network_survey_is_grouped_by_pauses(read):
    rows = [("00.100", "@A"), ("00.103", "@B"), ("05.100", "@C"), ("05.104", "@A")]
    result = read(
        "# Created by Network Survey version=1.20\n"
        "deviceTime,latitude,longitude,bssid,ssid,frequencyMhz,signalStrength\n"
        + "".join(
            f"2024-01-31T10:00:{second}-05:00,35.9132,-79.0558,{ap},n,2412,-60.0\n" for second, ap in rows
        )
    )
    assert (result.log.reader, result.heard) == (
        "network-survey",
        [{"A": -60, "B": -60}, {"C": -60, "A": -60}],
    )
    assert (result["time_ms"], result["x"]) == ([1706713200103, 1706713205104], [-79.0558] * 2)


def test_rows_with_times_of_their_own_over_many_scans(read):
    rows = [
        f"{1700000000000 + 3000 * scan + ms},@{ap},-{50 + scan}\n"
        for scan in range(30)
        for ms, ap in enumerate("ABC")
    ]
    assert read("time,mac,rss\n" + "".join(rows)).heard == [
        dict.fromkeys("ABC", -50 - scan) for scan in range(30)
    ]


def test_sensor_logger(read):
    result = read(
        "time,seconds_elapsed,level,frequency,bssid,ssid\n"
        "1700000000123000000,0.5,-50,2412,@A,n\n1700000003123000000,3.5,-51,2412,@A,n\n"
    )
    assert result.log.reader == "sensor-logger"
    assert result.table["time_ms", "uptime_ms"].rows() == [(1700000000123, 500), (1700000003123, 3500)]


def test_wigle_is_no_survey_unless_trusted(read):
    text = (
        "WigleWifi-1.6,appRelease=2.78,model=Pixel 8,release=14\n"
        "MAC,SSID,AuthMode,FirstSeen,Channel,Frequency,RSSI,CurrentLatitude,CurrentLongitude,RCOIs,Type\n"
        "@A,n,[ESS],2024-01-31 10:00:00,6,2437,-50,10.7336,-32.6030,,WIFI\n"
        "@B,,Misc,2024-01-31 10:00:00,0,7936,-80,10.7336,-32.6030,,BLE\n"
    )
    result = read(text)
    assert (result.heard, result["x"], result["device"]) == ([{"A": -50}], [None], ["Pixel 8"])
    assert "--trust-gps" in result.said
    assert read(text, trust_gps=True)["x"] == [-32.603]


def test_a_reader_can_be_forced(read, refusal):
    assert read("room,guest\nhall,-50\n", reader="wide").heard == [{"guest": -50}]
    assert "no Wi-Fi scans" in refusal("bssid,rssi\n@A,-50\n", reader="competition")
    assert "The readers are" in refusal("", reader="excel")
