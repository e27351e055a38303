"""The child process of `Trainer`. It reads its job on standard input, and prints a line for each state."""

import json
import os
import signal
import sys
import time

from radiomap.api import RadioMap
from radiomap.errors import RadioMapError

_REPORT_EVERY_S = 0.2


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches this process too, and needs no traceback.
    if hasattr(os, "nice"):
        os.nice(10)
    db, method, recipe = json.loads(sys.stdin.readline())
    reported_s = 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported_s
        if time.monotonic() - reported_s > _REPORT_EVERY_S:
            reported_s = time.monotonic()
            _say("running", stage, done, total)

    try:
        with RadioMap(db, progress=progress) as site:
            best = site.train(method=method, recipe=recipe)[0]
        _say("done", f"Trained on {best.snapshot}; {best.name} is active.")
    except RadioMapError as error:
        _say("failed", str(error))


def _say(*state: str | int) -> None:
    print(json.dumps(state), flush=True)


if __name__ == "__main__":
    main()
