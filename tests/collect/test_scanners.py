import io
from itertools import islice

import pytest

from radiomap import LogError, RadioMapError
from radiomap.collect import scanners
from radiomap.collect.scanners import find_scanner, fresh_scans
from radiomap.collect.scans import LiveScan, scans_of
from radiomap.readers import read_log

A, B = "02:00:5e:00:0a:01", "02:00:5e:00:0b:02"


def looks(source, count, told=None, target=None):
    tell = print if told is None else told.append
    return list(islice(fresh_scans(find_scanner(source, target), "phone", 0, tell), count))


def read(text):
    return list(scans_of(read_log(io.BytesIO(text.encode())).scans()))


@pytest.mark.parametrize("source", scanners.SCANNERS)
def test_every_source_gives_dbm_and_passes_over_its_cache(radio, source):
    first, second, third = {A: -61, B: -88}, {A: -62, B: -87}, {A: -47, B: -99}
    radio.install(source).play(first, second, second, third)
    scans = looks(source, 4)
    # Termux cannot say how old its first scan is.
    assert [scan and scan.levels for scan in scans] == [
        None if source == "termux" else first,
        second,
        None,
        third,
    ]
    assert (scans[1].ssids[A], scans[1].frequencies_mhz[A]) == ("office: café", 2412)


def test_a_cache_that_is_old_or_only_shrinks_is_not_fresh():
    scan = LiveScan({A: -60, B: -70}, 0)
    assert scan.follows(None)
    assert not LiveScan({A: -60}, 0).follows(scan)
    assert not LiveScan({A: -50}, 0, ages_ms={A: 40_000}).follows(scan)
    assert LiveScan({A: -50, B: -70}, 0, ages_ms={A: 300, B: 40_000}).follows(scan)


@pytest.mark.parametrize(
    ("output", "advice"), [({A: -60}, "Wi-Fi scan throttling"), ("echo No scan results", "location")]
)
def test_throttling_and_silence_are_explained_once(radio, monkeypatch, output, advice):
    monkeypatch.setattr(scanners, "_STALE_AFTER_S", 0)
    radio.install("adb").play(output)
    told = []
    assert len(list(filter(None, looks("adb", 4, told)))) == isinstance(output, dict)
    assert len(told) == 1 and advice in told[0]


def test_adb_starts_scans_on_the_chosen_phone(radio):
    radio.install("adb").play({A: -60})
    looks("adb", 1, target="R58M1")
    assert radio.calls()[-1] == "adb -s R58M1 shell cmd wifi start-scan"
    assert find_scanner().device() == "Pixel 7"


def test_without_root_networkmanager_scans_and_iw_reads(radio, monkeypatch):
    monkeypatch.setenv("NOT_ROOT", "1")
    radio.install("nmcli").install("iw").play({A: -25})
    assert looks("iw", 1)[0].levels == {A: -25}
    assert radio.calls()[-2].endswith("ifname wlp2s0 --rescan yes")


def test_a_loose_cable_is_waited_for_but_not_for_ever(radio):
    failure, told = "echo 'error: device offline' >&2; exit 1", []
    radio.install("adb").play({A: -60}, failure, failure, {A: -61}, *[failure] * 10)
    scans = fresh_scans(find_scanner("adb"), "phone", 0, told.append)
    assert [bool(scan) for scan in islice(scans, 4)] == [True, False, False, True]
    with pytest.raises(RadioMapError, match="adb failed: error: device offline"):
        list(scans)
    assert len(told) == 2


def test_termux_errors_are_passed_on(radio):
    radio.install("termux").play("""echo '{"API_ERROR": "Location needs to be enabled on the device"}'""")
    with pytest.raises(RadioMapError, match="Location needs to be enabled"):
        looks("termux", 1)


def test_a_missing_scanner_says_what_to_install(monkeypatch):
    monkeypatch.setattr(scanners, "_find", lambda program: None)
    for source, advice in ((None, "No scanner was found"), ("termux", "pkg install"), ("wifi", "no source")):
        with pytest.raises(RadioMapError, match=advice):
            find_scanner(source)


def test_every_level_survives_networkmanagers_percentage(radio):
    levels = {f"02:00:5e:00:01:{-level:02x}": level for level in range(-100, -30)}
    radio.install("nmcli").play(levels)
    assert looks("nmcli", 1)[0].levels == {ap: min(level, -40) for ap, level in levels.items()}


def test_saved_output_is_split_into_scans():
    entry = (
        "BSS {}(on wlan0) -- associated\n\tfreq: 5180\n\tsignal: {}.00 dBm\n\tlast seen: 1740 ms ago\n".format
    )
    scans = read(entry(A, -50) + entry(B, -60) + entry(A, -51) + "\n" + entry(B, -61))
    assert [scan.levels for scan in scans] == [{A: -50, B: -60}, {A: -51}, {B: -61}]
    assert scans[0].ages_ms == {A: 1740, B: 1740}


def test_a_percentage_is_never_taken_for_dbm():
    with pytest.raises(LogError, match="not in dBm"):
        read(f"BSS {A}(on wlan0)\n\tsignal: 70/100\n")
    with pytest.raises(LogError, match="line 2"):
        read(f"{A}:70:2412 MHz:home\n{B}:-70:2412 MHz:home\n")
