import pytest

MOMENT_MS = 1706729118000  # 2024-01-31 19:25:18 UTC


def table(*times, header="time"):
    return f"{header};mac;rss\n" + "".join(f"{time};@A;-50\n" for time in times)


@pytest.mark.parametrize(
    "time",
    [
        "1706729118",
        "1706729118,0",
        "1706729118000",
        "1706729118000000",
        "1706729118000000000",
        "20240131192518",
        "20240131192518000",
        "2024-01-31_19-25-18",
        "2024-01-31 19:25:18",
        "2024-01-31T20:25:18+01:00",
        "2024/01/31-19:25:18",
        "31.01.2024 19:25:18",
        "31/01/24 19:25:18",
        "1/31/2024 7:25:18 PM",
        "31 Jan 2024 19:25:18",
        "Wed Jan 31 21:25:18 GMT+02:00 2024",
    ],
)
def test_one_moment_in_many_spellings(read, time):
    assert read(table(time))["time_ms"] == [MOMENT_MS]


def test_date_and_time_in_two_columns(read):
    assert read(table("2024-01-31;19:25:18", header="date;time"))["time_ms"] == [MOMENT_MS]


def test_local_time(read, refusal):
    assert "read as UTC" in read(table("2024-01-31 19:25:18")).said
    for zone in ("Europe/Madrid", "+01:00"):
        assert read(table("2024-01-31 20:25:18"), timezone=zone)["time_ms"] == [MOMENT_MS]
    assert "the clocks changed" in refusal(table("2024-10-27 02:30:00"), timezone="Europe/Madrid")
    assert "is not a zone" in refusal(table(1), timezone="Mars/Base")


def test_day_or_month_first(read, refusal):
    text = table("01/02/2024 00:00")
    assert "--day-first or --month-first" in refusal(text)
    assert read(text, day_first=True)["time_ms"] == [1706745600000]
    assert read(text, day_first=False)["time_ms"] == [1704153600000]


@pytest.mark.parametrize(
    "times", [(1.5, 4.5), (1500, 4500), (1_500_000, 4_500_000), ("0:00:01.5", "0:00:04.5")]
)
def test_clocks_without_a_date(read, times):
    assert read(table(*times)).table["time_ms", "uptime_ms"].rows() == [(None, 1500), (None, 4500)]


def test_the_unit_can_be_given(read):
    assert read(table(0, 500), time_unit="s")["uptime_ms"] == [0, 500_000]
    assert read(table(0, 5, header="time (ms)"))["uptime_ms"] == [0, 5]


def test_times_that_a_spreadsheet_spoilt(refusal):
    assert "a spreadsheet has rounded" in refusal(table("1.70673E+12", "1.70673E+12"))
    assert "day numbers" in refusal(table(45322.5, 45322.5001))
    assert "line 4, column time" in refusal(table(MOMENT_MS, MOMENT_MS + 5000, 170672))
