"""Version names: v1, v2, ... for snapshots and m1, m2, ... for models."""

import re


def version_number(name: str, letter: str) -> int:
    """The number in a name, or 0, which no version has."""
    match = re.fullmatch(rf"{letter}?([0-9]{{1,9}})", name.strip().lower())
    return int(match[1]) if match else 0


def row_id(number: int) -> int:
    """A user's number as an id. One that no INTEGER column can hold becomes 0, which no row has."""
    return number if 0 < number < 2**31 else 0
