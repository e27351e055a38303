"""How a server is set up, and its limits. docs/serving.md states them."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field

from radiomap.collect.scans import LiveScan
from radiomap.errors import RadioMapError

MAX_SCAN_BYTES = 256_000
MAX_OUTPUT_BYTES = 2_000_000
MAX_BATCH_BYTES = 8_000_000
MAX_BATCH_SCANS = 1000
MAX_READINGS = 1000
MAX_NAME_LENGTH = 200
MAX_DEVICES = 2000
MAX_STREAMS = 200
MAX_WAITING_WRITES = 100
MAX_WALK_SCANS = 5000
DEVICE_KEPT_S = 600
"""When the devices are at their limit, one that has been silent for this long makes room."""


@dataclass(frozen=True)
class Settings:
    db: str | None = field(repr=False)
    token: str = field(repr=False)
    store_located: bool = False
    mqtt: str | None = field(default=None, repr=False)
    method: str | None = None
    recipe: str = "default"
    replay: Sequence[LiveScan] = field(default=(), repr=False)
    """For the demo: scans to play over and over, as if they were arriving."""

    def __post_init__(self) -> None:
        if not (self.token and self.token.isascii() and self.token.isprintable() and " " not in self.token):
            raise RadioMapError("The token takes ASCII letters, digits and punctuation, without spaces.")


def new_token() -> str:
    """99 bits that can be typed on a phone. In lower case, since FIND3's app lowers the family name."""
    return "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(20))
