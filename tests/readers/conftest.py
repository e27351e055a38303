import io

import pytest

from radiomap.errors import LogError
from radiomap.read_options import ReadOptions
from radiomap.readers import read_log

MACS = {f"@{letter}": f"a4:2b:8c:0{index}:1f:e{index}" for index, letter in enumerate("ABCDE")}
LETTERS = {mac: name[1] for name, mac in MACS.items()}


def encoded(text):
    """Tests write @A to @E for five MAC addresses."""
    if isinstance(text, bytes):
        return text
    for name, mac in MACS.items():
        text = text.replace(name, mac)
    return text.encode()


class Result:
    """A log, in forms that are easy to compare."""

    def __init__(self, log):
        self.log, self.table, self.readings = log, log.table, log.scans().readings
        self.said = "\n".join(log.understood + log.notices)
        self.heard = [{} for _ in range(len(log.table))]
        for scan, ap, rss_dbm in self.readings["scan", "ap", "rss_dbm"].iter_rows():
            self.heard[scan][LETTERS.get(ap, ap)] = rss_dbm

    def __getitem__(self, name):
        return (self.table if name in self.table.columns else self.readings)[name].to_list()


@pytest.fixture(scope="session")
def read():
    def read(source, **options):
        source = io.BytesIO(encoded(source)) if isinstance(source, str | bytes) else source
        return Result(read_log(source, ReadOptions(**options)))

    return read


@pytest.fixture(scope="session")
def refusal(read):
    def refusal(source, **options):
        with pytest.raises(LogError) as raised:
            read(source, **options)
        return str(raised.value)

    return refusal


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(text))
        return path

    return write
