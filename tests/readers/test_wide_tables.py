import pytest


@pytest.mark.parametrize(
    "fill", ["", "NA", "NaN", "?", "100", "1", "0", "-100", "-105", "-110", "-150", "-200"]
)
def test_each_way_of_saying_not_heard(read, fill):
    result = read(f"x,y,AP1,AP2\n0,0,-50,{fill}\n0,1,{fill},-60\n0,2,{fill},{fill}\n")
    assert result.heard == [{"AP1": -50}, {"AP2": -60}, {}]
    assert result["y"] == [0, 1, 2]
    assert not result.log.notices


def test_minus_100_is_real_where_another_fill_dominates(read):
    assert read("AP1,AP2\n-100,100\n100,-60\n").heard == [{"AP1": -100}, {"AP2": -60}]


def test_an_unclear_fill_is_not_guessed(read, refusal):
    text = "AP1,AP2\n-100,-99\n-100,-60\n"
    assert "--unheard -100" in refusal(text)
    assert read(text, unheard=-100).heard == [{"AP2": -99}, {"AP2": -60}]
    assert read(text, unheard=0).heard[1] == {"AP1": -100, "AP2": -60}


def test_a_second_fill_among_blanks_is_not_taken_for_a_level(refusal):
    assert "--unheard -100" in refusal("AP1,AP2,AP3,AP4\n" + "-50,-100,,\n" * 20)


def test_headers_that_name_aps_and_those_that_do_not(read):
    result = read(
        ",wifi-@A,@B (my net),AP3 RSS(dBm),AP3 RTT(mm),@A_frequency,bluetooth-@C,heading,mag_z,room\n"
        "0,-50,-60,-70,-2791,2412,-80,-90,-41.5,hall\n"
    )
    assert result.heard == [{"A": -50, "B": -60, "AP3": -70}]
    assert result["ssid"] == [None, "my net", None]
    assert result["place"] == ["hall"]


def test_aps_may_have_any_names(read):
    assert read("room,eduroam,guest\nhall,-50,-60\n").heard == [{"eduroam": -50, "guest": -60}]


def test_a_likely_ap_among_named_ones_is_pointed_out(read):
    text = "AP1,AP2,guest\n-50,-60,-70\n"
    assert "'guest', whose values look like dBm" in read(text).said
    assert read(text, columns="rssi=guest").heard == [{"AP1": -50, "AP2": -60, "guest": -70}]


def test_faults(read, refusal):
    text = "AP1,AP2\n-50,-60\n-51,oops\n-52,-62\n"
    assert "line 3, column AP2: 'oops'" in refusal(text)
    assert read(text, skip_bad_rows=True).heard == [{"AP1": -50, "AP2": -60}, {"AP1": -52, "AP2": -62}]
    assert "line 3: the row has 2 cells" in refusal("AP1,AP2,AP3\n-50,-60,-70\n-50,-60\n-50,-60,-70\n")
    assert "not dBm" in refusal("WAP1;WAP2\n0.18;-1\n0;0.4\n")
    assert "cut off" in read("AP1,AP2\n-50,-60\n-51,-6").said


def test_split_tables_are_joined_by_row(read, write):
    write("trn01crd.csv", "1.5,2,-1\n3,4,0\n")
    write("trn01tms.csv", "20200926142506123\n20200926142513000\n")
    result = read(write("trn01rss.csv", "# exported 2020\n-4.5E+01,100\n100,-57\n"), timezone="Asia/Shanghai")
    assert result.heard == [{"AP001": -45}, {"AP002": -57}]
    assert result.table["x", "y", "floor", "time_ms"].rows() == [
        (1.5, 2, -1, 1601101506123),
        (3, 4, 0, 1601101513000),
    ]


def test_split_coordinates(read, refusal, write):
    rss = write("rss.csv", "-45,-50\n")
    write("crd.csv", "1,2,7,2,5\n")
    assert read(rss)["floor"] == [2]
    hash_before = read(rss).log.content_hash
    write("crd.csv", "1,2,3,0\n")
    assert "--columns x,y,z,floor" in refusal(rss)
    result = read(rss, columns="x,y,floor,building")
    assert result["floor"] == [3]
    assert result.log.content_hash != hash_before
    write("crd.csv", "1,2\n3,4\n")
    assert "1 whole row and crd.csv has 2" in refusal(rss)
