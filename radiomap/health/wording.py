"""How findings name things."""

import re
import shlex
from collections.abc import Sequence

_NAMES_SHOWN = 5


def position(x: float, y: float, floor: int | None) -> str:
    return f"({round(x, 2):.10g}, {round(y, 2):.10g}){'' if floor is None else f' on floor {floor}'}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[object]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(str, names[:_NAMES_SHOWN])) + f" and {more:,} more" * (more > 0)


def command(words: str, *names: str) -> str:
    """A command that is safe to paste into a shell, whatever a log called its APs or devices."""
    ends_options = ["--"] * any(re.match("-", name) for name in names if "--" not in words)
    return f"radiomap {words} {shlex.join([*ends_options, *names])}".rstrip()
