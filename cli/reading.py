"""The options of every command that reads logs."""

import functools
import inspect
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from radiomap.errors import RadioMapError
from radiomap.read_options import READERS, ReadOptions
from radiomap.sources import Source

_READING, _LABELLING = "Reading a log", "Labelling a log"


def _option(kind: Any, panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Annotated[kind, typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)]


_OPTIONS = {
    "reader": _option(str | None, _READING, f"Force a format: {', '.join(READERS)}.", metavar="NAME"),
    "columns": _option(str | None, _READING, "Name columns: ROLE=HEADER,... or each one's role, in order."),
    "unheard": _option(float | None, _READING, 'The level that means "not heard".'),
    "timezone": _option(str | None, _READING, "The zone of local times, such as Europe/Madrid."),
    "day_first": _option(bool | None, _READING, "Whether 01/02 is in February.", "--day-first/--month-first"),
    "time_unit": _option(str | None, _READING, "The unit of times written as numbers.", metavar="s|ms|us|ns"),
    "encoding": _option(str | None, _READING, "The text's encoding, such as cp1252."),
    "skip_bad_rows": _option(bool, _READING, "List bad rows and go on without them.", "--skip-bad-rows"),
    "device": _option(str | None, _READING, "The phone that took the scans."),
    "trajectory": _option(str | None, _READING, "The scans are one walk, with this name."),
    "at": _option(str | None, _LABELLING, "Where all the scans were taken, in metres.", metavar="X,Y"),
    "floor": _option(int | None, _LABELLING, "The floor of all the scans."),
    "place": _option(str | None, _LABELLING, "The place of all the scans, such as kitchen."),
    "place_from_name": _option(bool, _LABELLING, "Each file's name is its place.", "--place-from-name"),
    "points": _option(Path | None, _LABELLING, "A table of point names with their x, y and floor."),
    "waypoints": _option(Path | None, _LABELLING, "A table of times and the positions reached then."),
    "scale": _option(float | None, _LABELLING, "Metres per unit of x and y, for grid cells."),
    "degrees": _option(bool | None, _LABELLING, "What the log's positions are in.", "--degrees/--metres"),
    "trust_gps": _option(bool, _LABELLING, "Take a WiGLE log's GPS fixes as labels.", "--trust-gps"),
}


def reads_logs(*, labels: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command an option for each field of `ReadOptions`, gathered into its `reading` parameter."""
    added = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=_OPTIONS[field.name]
        )
        for field in fields(ReadOptions)
        if labels or _OPTIONS[field.name].__metadata__[0].rich_help_panel == _READING
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def gathering(**arguments: Any) -> None:
            given = {option.name: arguments.pop(option.name) for option in added}
            at = given.pop("at", None)
            command(**arguments, reading=ReadOptions(**given, at=None if at is None else parse_xy(at)))

        own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]
        vars(gathering)["__signature__"] = inspect.Signature([*own, *added])
        gathering.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return gathering

    return decorate


def parse_xy(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise RadioMapError(
            f"A position is two numbers with a comma between, such as 12.5,3; not {text}."
        ) from None
    return x, y


def source_of(path: str | Path) -> Source:
    """A file, or standard input for `-`."""
    return sys.stdin.buffer if str(path) == "-" else Path(path)
