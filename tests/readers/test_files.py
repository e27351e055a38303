import gzip
import io

import pytest

from radiomap.errors import LogError
from radiomap.readers import draft, find_logs, read_log, spool, text

CLEAN = "ssid,bssid,rssi\nnet,a4:2b:8c:00:1f:e0,-50\n"


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Café Müller"),
        ("cp1251", "Домашняя сеть на втором этаже нашего дома"),
        ("utf-16", "会议室"),
        ("utf-16-le", "net"),
        ("utf-8-sig", "é"),
    ],
)
def test_encodings(read, encoding, name):
    assert read(CLEAN.replace("net", name).encode(encoding))["ssid"] == [name]


def test_an_encoding_can_be_named(read, refusal):
    assert read(CLEAN.replace("net", "Αθήνα").encode("cp1253"), encoding="cp1253")["ssid"] == ["Αθήνα"]
    assert "is not known" in refusal(CLEAN, encoding="klingon")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8, "not a text file"),
        (b"PK\x03\x04....", "workbook"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip file is cut off"),
        (b"Dear diary, today I walked.\nIt rained.\n", "not a known kind of Wi-Fi log"),
        (b"a" * (text.MAX_LINE_BYTES + 1), "line 1 is longer than the limit"),
        (b"AP1," * 20_001 + b"\n", "the limit is 20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_log(refusal, data, cause):
    assert cause in refusal(data)


def test_limits_on_size(refusal, write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    assert "500 times its size" in refusal(
        write("bomb.gz", gzip.compress(CLEAN.encode() + b"\n" * 6_000_000))
    )
    monkeypatch.setattr(text, "MAX_UNPACKED_BYTES", 10)
    assert "larger than the limit" in refusal(CLEAN)


def test_a_missing_file(refusal, tmp_path):
    assert "nowhere.csv: cannot be read" in refusal(tmp_path / "nowhere.csv")


def test_packing_changes_neither_the_scans_nor_the_hash(read):
    plain, packed = read(CLEAN), read(gzip.compress(CLEAN.encode()))
    assert (packed.heard, packed.log.content_hash) == (plain.heard, plain.log.content_hash)


def test_a_stream_is_left_open():
    stream = io.BytesIO(CLEAN.encode())
    assert len(read_log(stream).table) == 1
    assert not stream.closed


@pytest.mark.parametrize("is_scattered", [False, True])
def test_a_large_log_comes_in_batches_of_whole_scans(read, refusal, write, monkeypatch, is_scattered):
    rows = [f'{scan},@{ap},-{30 + scan},"two\nlines"\n' for scan in range(40) for ap in "ABC"]
    log = "scan,mac,rss,ssid\n" + "".join(
        sorted(rows, key=lambda row: row.split(",")[1]) if is_scattered else rows
    )
    whole = read(log)
    monkeypatch.setattr(text, "BLOCK_BYTES", 500)
    monkeypatch.setattr(draft, "BATCH_READINGS", 20)
    monkeypatch.setattr(spool, "ROWS_IN_MEMORY", 30)
    steps = []
    read_log(write("large.csv", log), progress=lambda stage, done, total: steps.append(done / total))
    pieces = read(log)
    scans = [batch["scan"].unique(maintain_order=True).to_list() for batch in pieces.log.batches()]
    assert len(scans) > 3
    assert [scan for batch in scans for scan in batch] == list(range(40))
    assert pieces.heard == whole.heard
    assert len(steps) > 3
    assert steps[-1] == 1
    assert "line 242, column rss" in refusal(log + "40,@A,x,net\n")


def test_folders_are_searched_for_logs(write, tmp_path):
    logs = [write(name, "") for name in ("a/anyplace-log", "a/trn01rss.csv", "b.csv.gz")]
    for name in (
        ".git/config",
        "README.md",
        "a/plan.PNG",
        "a/trn01crd.csv",
        "a/trn01tms.csv",
        "floor_info.json",
    ):
        write(name, "")
    assert find_logs([tmp_path, logs[0]]) == logs
    assert find_logs([tmp_path / "a/trn01crd.csv", logs[1]]) == [logs[1]]
    with pytest.raises(LogError, match="holds no logs"):
        find_logs([write("pictures/plan.png", "").parent])
