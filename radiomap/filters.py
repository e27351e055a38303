"""Which of the current scans a snapshot takes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from radiomap.errors import RadioMapError

if TYPE_CHECKING:
    import polars as pl

_BETWEEN_SURVEYS_MS = 12 * 3_600_000


@dataclass(frozen=True)
class Filters:
    """A scan must pass all that are given. Times without a zone are UTC."""

    since: datetime | None = None
    until: datetime | None = None
    """Scans at this time or later are left out. With either limit, so are scans that have no time."""
    devices: Sequence[str] = ()
    without_devices: Sequence[str] = ()
    floors: Sequence[int] = ()
    latest: bool = False
    """Keep only each reference point's latest survey. Walks are all kept."""

    def given(self) -> dict[str, Any]:
        """The filters in use, as JSON holds them."""
        return {
            name: _aware(value).isoformat() if isinstance(value, datetime) else value
            for name, value in asdict(self).items()
            if value
        }

    def apply(self, table: pl.DataFrame) -> pl.DataFrame:
        """`table` is `Scans.table` with each scan's `import_id`."""
        # A mistyped name would otherwise leave a snapshot quietly incomplete.
        for column, named in (("device", [*self.devices, *self.without_devices]), ("floor", self.floors)):
            known = table[column].drop_nulls().unique().sort().to_list() if named else []
            if unknown := [name for name in named if name not in known]:
                listed = ", ".join(map(str, known[:30])) or "none"
                raise RadioMapError(f"No scan has {column} {unknown[0]}. The site's {column}s: {listed}.")
        kept = table.filter(True, *self._conditions())
        if kept.is_empty() and not table.is_empty():
            hint = " These scans have no times." * table["time_ms"].is_null().all()
            raise RadioMapError(f"No scan passes the filters.{hint}")
        return kept.filter(is_latest_survey(kept)) if self.latest else kept

    def _conditions(self) -> Iterator[pl.Expr]:
        import polars as pl

        if self.since:
            yield pl.col("time_ms") >= _aware(self.since).timestamp() * 1000
        if self.until:
            yield pl.col("time_ms") < _aware(self.until).timestamp() * 1000
        if self.devices:
            yield pl.col("device").is_in(self.devices)
        if self.without_devices:
            yield ~pl.col("device").is_in(self.without_devices).fill_null(False)
        if self.floors:
            yield pl.col("floor").is_in(self.floors)


def is_latest_survey(table: pl.DataFrame) -> pl.Series:
    """A point's surveys are parted by pauses of 12 hours or, if a scan there has no time, by import."""
    import polars as pl

    from radiomap.scans import IS_LABELLED, POSITION

    point, time_ms = [*POSITION, "trajectory"], pl.col("time_ms")
    pauses = (time_ms.diff() > _BETWEEN_SURVEYS_MS).fill_null(False).cum_sum().over(point, order_by="time_ms")
    untimed = pl.col("import_id") if "import_id" in table.columns else pl.lit(0)
    survey = pl.when(time_ms.has_nulls().over(point)).then(untimed).otherwise(pauses)
    is_latest = pl.col("survey") == pl.col("survey").max().over(point)
    is_other = ~IS_LABELLED | pl.col("trajectory").is_not_null()
    return table.with_columns(survey=survey).select(is_latest | is_other).to_series()


def _aware(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)
