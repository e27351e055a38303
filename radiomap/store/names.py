"""Version names: v1, v2, ... for snapshots and m1, m2, ... for models."""

import re


def version_number(name: str, letter: str) -> int:
    """The number in a name, or 0, which no version has."""
    match = re.fullmatch(rf"{letter}?([0-9]{{1,9}})", name.strip().lower())
    return int(match[1]) if match else 0
