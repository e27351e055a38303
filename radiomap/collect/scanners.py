"""Fresh scans from the programs that can reach a Wi-Fi radio."""

import io
import os
import re
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from radiomap.collect.scans import LiveScan, now_ms, scans_of
from radiomap.errors import LogError, RadioMapError
from radiomap.read_options import ReadOptions
from radiomap.readers import read_log
from radiomap.scans import Scans

Tell = Callable[[str], None]
_PROGRAM_TIMEOUT_S = 30
_FAILURES_IN_A_ROW = 10
_STALE_AFTER_S = 10
_THROTTLED = (
    "The phone repeats an old scan, so Android is throttling it. From Android 10, turn off Settings > "
    "Developer options > Wi-Fi scan throttling; Android 9 allows four scans in two minutes."
)


class Scanner:
    """A program and the reader of its output. `target` picks one of several radios."""

    program: str
    install: str
    reader: str
    when_stale = "The radio repeats an old scan. Only fresh scans count."
    when_empty = "The scans hear nothing. Is Wi-Fi on?"

    def __init__(self, target: str | None = None) -> None:
        self.target = target

    def output(self) -> bytes:
        raise NotImplementedError

    def device(self) -> str:
        return socket.gethostname()


class Termux(Scanner):
    program, reader = "termux-wifi-scaninfo", "termux"
    install = "In Termux, install the Termux:API app and run `pkg install termux-api`."
    when_stale = f"{_THROTTLED} Termux starts no scan itself: keep Android's list of networks open beside it."
    when_empty = "The scans hear nothing. Turn on Wi-Fi and location, and let Termux:API use location."

    def output(self) -> bytes:
        return _run(self.program)

    def device(self) -> str:
        return _text(_run("getprop", "ro.product.model")) if shutil.which("getprop") else "phone"


class Adb(Scanner):
    program, reader = "adb", "cmd-wifi"
    install = "Install Android's platform tools, and turn on USB debugging on the phone."
    when_stale = _THROTTLED
    when_empty = "The scans hear nothing. Turn on the phone's Wi-Fi and location."

    def output(self) -> bytes:
        results = self._shell("cmd", "wifi", "list-scan-results")
        self._shell("cmd", "wifi", "start-scan")  # It returns at once; the next call finds the results.
        return results

    def device(self) -> str:
        return _text(self._shell("getprop", "ro.product.model"))

    def _shell(self, *words: str) -> bytes:
        return _run(self.program, *(["-s", self.target] if self.target else []), "shell", *words)


class Nmcli(Scanner):
    program, reader = "nmcli", "nmcli"
    install = "It comes with NetworkManager."

    def output(self) -> bytes:
        listing = ("--terse", "--fields", "BSSID,SIGNAL,FREQ,SSID", "device", "wifi", "list")
        return _run(
            self.program, *listing, *(["ifname", self.target] if self.target else []), "--rescan", "yes"
        )


class Iw(Scanner):
    program, reader = "iw", "iw"
    install = "Install the iw package."
    _may_scan = True

    def output(self) -> bytes:
        self.target = self.target or self._interface()
        if self._may_scan:
            try:
                return _run(self.program, "dev", self.target, "scan")
            except RadioMapError as error:
                if "not permitted" not in str(error):
                    raise
                if not _find(Nmcli.program):
                    raise RadioMapError(
                        "iw scans only as root. Use sudo, or install NetworkManager."
                    ) from None
                self._may_scan = False
        # Anyone may ask NetworkManager to scan, and anyone may read the kernel's levels afterwards.
        Nmcli(self.target).output()
        return _run(self.program, "dev", self.target, "scan", "dump")

    def _interface(self) -> str:
        if found := re.search(r"^\s*Interface (\S+)", _text(_run(self.program, "dev")), re.MULTILINE):
            return found[1]
        raise RadioMapError("iw finds no Wi-Fi interface. To scan with a phone, give --source adb.")


SCANNERS: dict[str, type[Scanner]] = {"termux": Termux, "adb": Adb, "iw": Iw, "nmcli": Nmcli}


def find_scanner(source: str | None = None, target: str | None = None) -> Scanner:
    """The named scanner, or else the first of `SCANNERS` that is installed and has a radio."""
    if source is None:
        source = next((name for name in SCANNERS if _is_usable(name)), None)
    if source is None:
        raise RadioMapError(
            "No scanner was found. Connect an Android phone with adb, run this in Termux with Termux:API, "
            "or install iw on a Linux laptop."
        )
    if source not in SCANNERS:
        raise RadioMapError(f"There is no source {source}. The sources are {', '.join(SCANNERS)}.")
    scanner = SCANNERS[source](target)
    if not _find(scanner.program):
        raise RadioMapError(f"{scanner.program} is not installed. {scanner.install}")
    return scanner


def fresh_scans(scanner: Scanner, device: str, interval_s: float, tell: Tell) -> Iterator[LiveScan | None]:
    """For ever, a scan for each look at the radio that finds a new one, and None for the other looks."""
    previous, failures, explain_at_s = None, 0, time.monotonic() + _STALE_AFTER_S
    explained = set[str]()
    while True:
        try:
            scan = replace(parse_scan(scanner.output(), scanner.reader), device=device)
        except RadioMapError as error:
            failures += 1
            # A loose cable must not end a survey, but a scanner that never worked will not start to.
            if failures == _FAILURES_IN_A_ROW or (previous is None and "busy" not in str(error)):
                raise
            if failures == 1:
                tell(f"{error} Trying again.")
            yield None
        else:
            is_fresh, previous, failures = scan.follows(previous), scan, 0
            advice = scanner.when_stale if scan.levels else scanner.when_empty
            if is_fresh:
                explain_at_s = time.monotonic() + _STALE_AFTER_S
            elif time.monotonic() >= explain_at_s and advice not in explained:
                explained.add(advice)
                tell(advice)
            yield scan if is_fresh else None
        time.sleep(interval_s)


def parse_scan(output: bytes, reader: str | None = None) -> LiveScan:
    """The last scan in what a scanner printed."""
    if not output.strip():
        return LiveScan({}, now_ms())
    try:
        log = read_log(io.BytesIO(output), ReadOptions(reader=reader, skip_bad_rows=True))
    except LogError as error:
        raise RadioMapError(f"The scanner's output cannot be read: {str(error).partition(': ')[2]}") from None
    readings = log.scans().readings.filter(scan=len(log.table) - 1).with_columns(scan=0)
    return next(scans_of(Scans(log.table[-1:], readings))).unlabelled()


def _is_usable(name: str) -> bool:
    if not _find(SCANNERS[name].program):
        return False
    return name != "adb" or re.search(rb"\t(device|unauthorized)\b", _run("adb", "devices")) is not None


def _find(program: str) -> str | None:
    # Debian keeps iw off an ordinary user's path.
    return shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")


def _run(program: str, *words: str) -> bytes:
    try:
        done = subprocess.run(
            [_find(program) or program, *words],
            stdin=subprocess.DEVNULL,  # adb would swallow the surveyor's key presses
            capture_output=True,
            timeout=_PROGRAM_TIMEOUT_S,
            env=os.environ | {"LC_MESSAGES": "C", "LANGUAGE": "C"},
        )
    except subprocess.TimeoutExpired:
        raise RadioMapError(f"{program} gave no answer in {_PROGRAM_TIMEOUT_S} s.") from None
    if done.returncode:
        reason = _text(done.stderr or done.stdout).partition("\n")[0][:200] or f"status {done.returncode}"
        raise RadioMapError(f"{program} failed: {reason.rstrip('.')}.")
    return done.stdout


def _text(output: bytes) -> str:
    return output.decode(errors="replace").strip()
