import json
import os
from itertools import count

import numpy as np
import pytest

from radiomap import sample

# Each look at the radio prints the next of the outputs in hand, and after the last the first again.
NEXT_OUTPUT = """
read n < "$RADIO/count"; echo $((n + 1)) > "$RADIO/count"
read folder size < "$RADIO/outputs"
. "$RADIO/$folder/$((n % size))"
"""
PROGRAMS = {
    "termux-wifi-scaninfo": NEXT_OUTPUT,
    "adb": f"""case "$*" in
        devices) printf 'List of devices attached\\nR58M1\\tdevice\\n' ;;
        *getprop*) echo 'Pixel 7' ;;
        *'shell cmd wifi list-scan-results') {NEXT_OUTPUT} ;;
    esac""",
    "iw": f"""case "$*" in
        dev) printf 'phy#0\\n\\tUnnamed/non-netdev interface\\n\\tInterface wlp2s0\\n\\t\\ttype managed\\n' ;;
        *scan) [ -z "$NOT_ROOT" ] || {{ echo 'command failed: Operation not permitted (-1)' >&2; exit 255; }}
            {NEXT_OUTPUT} ;;
        *dump) {NEXT_OUTPUT} ;;
    esac""",
    "nmcli": f'[ -z "$NOT_ROOT" ] || exit 0\n{NEXT_OUTPUT}',
}


def termux(levels, number):
    about = {"ssid": "office: café", "frequency_mhz": 2412, "timestamp": 86_400_000_000 + number * 10**6}
    return json.dumps([{"bssid": ap, "rssi": level} | about for ap, level in levels.items()], indent=2)


def adb(levels, number):
    header = "    BSSID              Frequency      RSSI           Age(sec)     SSID                 Flags\n"
    row = "  {}       2412    {}(0:-49/1:-49)     0.000    office: café        [WPA2-PSK-CCMP][ESS]\n"
    return header + "".join(row.format(*reading) for reading in levels.items())


def iw(levels, number):
    entry = (
        "BSS {}(on wlp2s0)\n\tlast seen: 5021.417s [boottime]\n\tTSF: 212108278788 usec (2d, 10:55:08)\n"
        "\tfreq: 2412.0\n\tsignal: {}.00 dBm\n\tlast seen: 0 ms ago\n\tSSID: office: caf\\xc3\\xa9\n"
        "\tBSS Load:\n\t\t * station count: 2\n"
    )
    return "".join(entry.format(*reading) for reading in levels.items())


def nmcli(levels, number):
    def percent(level):
        return 100 - int(100 * abs(min(max(level, -100), -40) + 40) / 60)

    addresses = (ap.upper().replace(":", "\\:") for ap in levels)
    rows = zip(addresses, map(percent, levels.values()), strict=True)
    return "".join("{}:{}:2412 MHz:office\\: café\n".format(*row) for row in rows)


class Radio:
    """Stand-ins for the scanning programs, which print what their documentation and sources show."""

    def __init__(self, folder):
        self.folder, self._numbers, self._rng = folder, count(), np.random.default_rng(0)
        (folder / "count").write_text("0\n")

    def install(self, source):
        self._render = {"termux": termux, "adb": adb, "iw": iw, "nmcli": nmcli}[source]
        program = self.folder / ("termux-wifi-scaninfo" if source == "termux" else source)
        program.write_text(f'#!/bin/sh\necho "{source} $*" >> "$RADIO/calls"\n{PROGRAMS[program.name]}\n')
        program.chmod(0o755)
        return self

    def play(self, *outputs):
        """Each is levels to print, or a line of shell. The same levels twice are one cached scan."""
        folder, printed = self.folder / str(next(self._numbers)), {}
        folder.mkdir()
        for index, output in enumerate(outputs):
            if isinstance(output, dict):
                text = printed.setdefault(str(output), self._render(output, next(self._numbers)))
                output = f"cat <<'END'\n{text.rstrip()}\nEND\n"
            (folder / str(index)).write_text(output)
        (self.folder / "next").write_text(f"{folder.name} {len(outputs)}\n")
        (self.folder / "next").rename(self.folder / "outputs")

    def stand(self, x, y, scans=12):
        """In the simulated office. Returns the scans that it goes round."""
        rows = sample.OFFICE.scan(np.array([[x, y]], float), scans, self._rng)[0]
        heard = [
            {ap: int(dbm) for ap, dbm in zip(sample.AP_NAMES, row, strict=True) if dbm < 0} for row in rows
        ]
        self.play(*heard)
        return heard

    def looks(self):
        return len(self.calls())

    def calls(self):
        path = self.folder / "calls"
        return path.read_text().splitlines() if path.exists() else []


@pytest.fixture
def radio(tmp_path, monkeypatch):
    folder = tmp_path / "radio"
    folder.mkdir()
    monkeypatch.setenv("RADIO", str(folder))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("RADIOMAP_TOKEN", raising=False)
    return Radio(folder)
