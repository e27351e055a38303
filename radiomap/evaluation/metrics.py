"""How far fixes are from the truth."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from radiomap.queries import numbers

_RESAMPLES = 1000


@dataclass(frozen=True)
class Evaluation:
    """One model's fixes beside the truth."""

    name: str
    scans: pl.DataFrame
    """A row per labelled scan: its fix; `true_x`, `true_y`, `true_floor` and `true_place`; `error_m`;
    `trajectory` and `time_s`; and `group`, the point or walk that it belongs to."""
    notices: list[str] = field(default_factory=list)

    @property
    def errors_m(self) -> pl.Series:
        return self.scans["error_m"].drop_nulls()

    def metrics(self) -> dict[str, Any]:
        """Errors are over the scans that got a position; shares count an unplaced scan as a miss."""
        error, has_xy = pl.col("error_m"), pl.col("true_x").is_not_null()
        flat_m = ((pl.col("x") - pl.col("true_x")) ** 2 + (pl.col("y") - pl.col("true_y")) ** 2).sqrt()
        figures: dict[str, Any] = {
            "scans": len(self.scans),
            "unplaced": int((self.scans["status"] != "ok").sum()),
        }
        if len(self.errors_m):
            figures["mean_m"] = self.errors_m.mean()
            figures["mean_low_m"], figures["mean_high_m"] = self._interval(error)
            figures |= self._select(
                std_m=error.std(),
                median_m=error.median(),
                p75_m=error.quantile(0.75, "linear"),
                p95_m=error.quantile(0.95, "linear"),
                **{f"within_{n}m": (error <= n).fill_null(False).filter(has_xy).mean() for n in (1, 2, 3)},
                in_radius=(flat_m <= pl.col("radius")).mean(),
                mean_radius_m=pl.col("radius").mean(),
            )
        for label in ("floor", "place"):
            truth = pl.col(f"true_{label}")
            if self.scans.select(truth.is_not_null().any() & pl.col(label).is_not_null().any()).item():
                hit = pl.when(truth.is_not_null()).then(truth.eq_missing(pl.col(label)))
                figures |= self._select(**{f"{label}_hit": hit.mean()})
                figures[f"{label}_hit_low"], figures[f"{label}_hit_high"] = self._interval(hit)
        return {
            name: round(value, 2 if name.endswith("_m") else 3) if isinstance(value, float) else value
            for name, value in figures.items()
        }

    def _select(self, **figures: pl.Expr) -> dict[str, Any]:
        return self.scans.select(**figures).row(0, named=True)

    def _interval(self, value: pl.Expr) -> tuple[float | None, float | None]:
        """A 95 % interval for a mean, resampling whole points and walks, whose scans err together."""
        groups = self.scans.group_by("group").agg(total=value.sum(), count=value.count()).sort("group")
        total, count = groups.filter(pl.col("count") > 0).select("total", "count").to_numpy().T
        if len(total) < 2:
            return None, None
        rng = np.random.default_rng(0)
        draws = (rng.integers(len(total), size=len(total)) for _ in range(_RESAMPLES))
        low, high = np.percentile([total[draw].sum() / count[draw].sum() for draw in draws], [2.5, 97.5])
        return float(low), float(high)


def resampling_groups(table: pl.DataFrame) -> pl.Series:
    """Each walk, each point, or each stretch of a room's scans. A few long walks are cut up too."""
    has_few_walks = table["trajectory"].drop_nulls().n_unique() < 10
    stretch = (pl.int_range(pl.len()) * 10 // pl.len()).over("trajectory", "place")
    is_walk, is_room = pl.col("trajectory").is_not_null(), pl.col("x").is_null()
    key = pl.struct(
        "trajectory",
        pl.when(~is_walk).then(pl.col("x", "y", "floor", "place")),
        pl.when(is_room | is_walk & has_few_walks).then(stretch).alias("stretch"),
    )
    return pl.Series("group", numbers(table.select(key).to_series()))
