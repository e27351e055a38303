"""What a reader tells the user: how it read the log, what it left out, and why it stopped."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from radiomap.errors import LogError
from radiomap.read_options import ReadOptions

LISTED_BAD_ROWS = 20
_STUMP = re.compile(r'"?(-?|-?\d[\d.,:/ T+-]*d?|[0-9a-f]{1,2}([:-][0-9a-f]{0,2})*)', re.IGNORECASE)


@dataclass
class Report:
    name: str
    options: ReadOptions
    understood: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    """How many readings were left out, by reason."""
    markers: list[int] = field(default_factory=list)
    """The lines that held neither data nor a fault."""
    open_line: int | None = None
    """The last line, if it has no line end: a fault there means that the log was cut off."""
    open_text: str = ""
    may_skip: bool = True
    """Whether `--skip-bad-rows` applies. It does not to the files that label a log."""
    bad_rows: list[tuple[int, str]] = field(default_factory=list)
    bad_row_count: int = 0

    def error(self, cause: str) -> LogError:
        return LogError(f"{self.name}: {cause}")

    def reject(self, line: int, cause: str, column: str | None = None, may_be_cut: bool = False) -> None:
        """Stop at a bad row, unless the user asked to go on or the log was cut off there."""
        where = f"line {line}" + (f", column {column}" if column else "")
        if may_be_cut and line == self.open_line:
            self.notices.append(f"The last line ({line}) is cut off and was left out.")
        elif not self.may_skip:
            raise self.error(f"{where}: {cause}.")
        elif not self.options.skip_bad_rows:
            raise self.error(f"{where}: {cause}. Correct it, or leave such rows out with --skip-bad-rows.")
        else:
            self.bad_row_count += 1
            if len(self.bad_rows) < LISTED_BAD_ROWS:
                self.bad_rows.append((line, f"Skipped {where}: {cause}."))

    def without(self, rows: pl.DataFrame, faults: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """Reject the lines in `faults`, frames made by `fault`, and return the other rows."""
        if not faults:
            return rows
        found = pl.concat(faults).unique("line", keep="first").sort("line")
        for line, column, value, cause in found.iter_rows():
            is_stump = line == self.open_line and self._ends_with_stump(value or "")
            self.reject(line, f"{shown(value)} {cause}", column, may_be_cut=column is None or is_stump)
        return rows.filter(~pl.col("line").is_in(found["line"].implode()))

    def _ends_with_stump(self, value: str) -> bool:
        """Whether the last line ends with the beginning of a number, a time or an address."""
        last = self.open_text.rstrip("\r")
        return bool(_STUMP.fullmatch(value.strip())) and (
            last.endswith(value) if value else last[-1:] in ",;\t| "
        )

    def all_notices(self) -> list[str]:
        markers = f"{counted(len(self.markers), 'line')} without readings"
        unlisted = self.bad_row_count - len(self.bad_rows)
        return [
            *(message for _, message in sorted(self.bad_rows)),
            *([f"Skipped {counted(unlisted, 'more bad row')}."] if unlisted else []),
            *([f"Passed over {markers}, from line {min(self.markers)} on."] if self.markers else []),
            *(f"Dropped {counted(n, 'reading')} {why}." for why, n in self.dropped.items() if n),
            *self.notices,
        ]


def fault(lines: pl.Series, values: pl.Series, column: str | pl.Series | None, cause: str) -> pl.DataFrame:
    """Bad cells, for `Report.without`. `cause` follows the value in the message."""
    return pl.select(
        line=lines, column=pl.lit(column, pl.String), value=values.cast(pl.String), cause=pl.lit(cause)
    )


def shown(value: str | None, limit: int = 40) -> str:
    """A value from the log, short and with its control characters escaped."""
    if value is None:
        return "an empty cell"
    return repr(value if len(value) <= limit else value[:limit] + "...")


def listed(values: Sequence[str], limit: int = 6) -> str:
    more = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(shown(value) for value in values[:limit]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
