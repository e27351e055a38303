"""Between degrees and a site's metres."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Origin:
    """The point on WGS 84 from which a site's x runs east and its y north."""

    latitude: float
    longitude: float

    def project(self, table: pl.DataFrame) -> pl.DataFrame:
        """A table whose `x` and `y` are longitude and latitude, with metres in their place."""
        import polars as pl

        x, y = self._projection(table["x"].to_numpy(), table["y"].to_numpy())
        metres = table.with_columns(x=pl.Series(x), y=pl.Series(y))
        return metres.with_columns(
            pl.when(pl.col(axis).is_finite()).then(pl.col(axis).round(3)) for axis in "xy"
        )

    def to_degrees(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Longitude and latitude."""
        longitude, latitude = self._projection(x, y, inverse=True)
        return longitude, latitude

    @cached_property
    def _projection(self) -> Any:
        import pyproj

        return pyproj.Proj(proj="aeqd", lat_0=self.latitude, lon_0=self.longitude, ellps="WGS84")
