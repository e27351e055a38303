"""Maps of one floor: the survey, and any value over it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image
from scipy.spatial import KDTree

from radiomap.health.coverage import Suggestion
from radiomap.health.spots import Spots
from radiomap.models.data import Floats
from radiomap.plans import decode
from radiomap.records import Finding, Plan

_MARGINS_IN = (0.55, 0.4, 0.85, 0.12)  # left, bottom, right, top
_RASTER_CELLS = 320
_PLAN_PX = 1400
_MOST_NAMES = 40
_INK, _POINT, _WALK, _ALARM = "#475569", "#1d4ed8", "#0d9488", "#dc2626"


class FloorMap:
    def __init__(self, spots: Spots, floor: int | None, plan: Plan | None) -> None:
        self.spots, self.floor, self.plan = spots, floor, plan
        self.rows = np.flatnonzero(spots.table["floor"].eq_missing(pl.Series([floor], dtype=pl.Int32)))
        self.xy = spots.xy[self.rows]
        self.reach_m = max(spots.spacing_m, spots.typical_m) if spots.is_judgeable else 1.5
        # Every floor is drawn to the same frame, which a label with a digit too many must not stretch.
        from_middle_m = np.linalg.norm(spots.xy - np.median(spots.xy, axis=0), axis=1)
        framed = spots.xy[from_middle_m <= 4 * np.percentile(from_middle_m, 95)]
        corners = framed if plan is None else np.vstack([framed, self._plan_corners(plan)])
        margin_m = 0.02 * np.ptp(corners, axis=0).max() + (self.reach_m if plan is None else 0)
        self.low, self.high = corners.min(0) - margin_m, corners.max(0) + margin_m

    @property
    def is_wide(self) -> bool:
        width_m, height_m = self.high - self.low
        return bool(width_m > 2.5 * height_m)

    def survey(self, findings: Sequence[Finding]) -> Figure:
        figure, axes = self._blank()
        table = self.spots.table[self.rows]
        scans = self.spots.snapshot.table.filter(pl.col("floor").eq_missing(self.floor)).drop_nulls("x")
        walks = [
            walk.to_numpy()
            for walk in scans.drop_nulls("trajectory")
            .select("trajectory", "x", "y")
            .partition_by("trajectory", include_key=False)
        ]
        if walks:
            axes.add_collection(LineCollection(walks, colors=_WALK, linewidths=1.1, alpha=0.8, label="walks"))
        if len(points := table.filter(pl.col("trajectory").is_null())):
            size = float(np.clip(4000 / len(points), 3, 16))
            axes.scatter(points["x"], points["y"], size, _POINT, linewidths=0, label="points", zorder=3)
        if len(named := table.drop_nulls("place").group_by("place").agg(pl.mean("x", "y"))) <= _MOST_NAMES:
            for place, x, y in named.sort("place").iter_rows():
                axes.text(x, y, f" {place[:24]}", size=7, color=_INK, parse_math=False, clip_on=True)
        self._mark(axes, [each for each in findings if each.severity != "hint"], "o", _ALARM, "findings")
        self._legend(axes)
        return figure

    def field(
        self,
        values: Floats,
        label: str,
        colours: str,
        limits: tuple[float, float],
        suggestions: Sequence[Suggestion] = (),
    ) -> Figure:
        """A value per spot of the site, spread as far as the survey speaks for. NaN is left blank."""
        figure, axes = self._blank()
        weights, nearest, shape = self._raster
        near = values[self.rows][nearest]
        known = weights * ~np.isnan(near)
        raster = np.nansum(known * near, 1) / known.sum(1).clip(min=1e-9)
        raster[known.sum(1) <= weights.sum(1) / 2] = np.nan
        extent = (self.low[0], self.high[0], self.low[1], self.high[1])
        alpha = 0.75 if self.plan else 1.0
        image = axes.imshow(
            raster.reshape(shape), colours, origin="lower", extent=extent, alpha=alpha, zorder=2
        )
        image.set_clim(*limits)
        if len(self.xy) < 3000:
            axes.scatter(self.xy[:, 0], self.xy[:, 1], 1.2, _INK, linewidths=0, alpha=0.6, zorder=3)
        bar = figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.02, 1)))
        bar.set_label(label, size=8, color=_INK)
        bar.ax.tick_params(labelsize=8, colors=_INK, length=2)
        self._mark(axes, suggestions, "^", "black", "survey next")
        self._legend(axes)
        return figure

    @cached_property
    def _raster(self) -> tuple[Floats, Any, tuple[int, ...]]:
        """For each pixel, the weights of its nearest spots and those spots; and the raster's shape."""
        step_m = (self.high - self.low).max() / _RASTER_CELLS
        x, y = np.meshgrid(
            *(np.arange(a + step_m / 2, b, step_m) for a, b in zip(self.low, self.high, strict=True))
        )
        found = KDTree(self.xy).query(
            np.column_stack([x.ravel(), y.ravel()]), range(1, min(6, len(self.xy)) + 1)
        )
        metres, nearest = map(np.asarray, found)
        reach_m = max(self.reach_m, 2 * step_m)
        return (metres[:, :1] <= reach_m) / (metres + reach_m / 4) ** 3, nearest, x.shape

    @cached_property
    def _backdrop(self) -> Any:
        assert self.plan
        picture = decode(self.plan.image)[0].convert("RGBA")
        picture.thumbnail((_PLAN_PX, _PLAN_PX))
        return np.asarray(
            Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("L")
        )

    @staticmethod
    def _plan_corners(plan: Plan) -> Floats:
        pixels = np.array([(0, plan.height_px), (plan.width_px, 0)]) - plan.origin_px
        return pixels * (1, -1) * plan.metres_per_pixel  # type: ignore[no-any-return]

    def _blank(self) -> tuple[Figure, Axes]:
        # Fixed margins: matplotlib's layout engines would double the time of a report.
        left, bottom, right, top = _MARGINS_IN
        width_m, height_m = self.high - self.low
        width_in = 8.0 if self.is_wide else 5.6
        inner = width_in - left - right
        height_in = float(np.clip(inner * height_m / width_m, 0.8, 5.6)) + bottom + top
        figure = Figure((width_in, height_in))
        axes = figure.add_axes(
            (left / width_in, bottom / height_in, inner / width_in, 1 - (bottom + top) / height_in)
        )
        if self.plan:
            (west, south), (east, north) = self._plan_corners(self.plan)
            axes.imshow(self._backdrop, "gray", vmin=-90, vmax=255, extent=(west, east, south, north))
        axes.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), aspect="equal")
        axes.tick_params(labelsize=8, colors=_INK, length=2)
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.spines[:].set_color("#cbd5e1")
        figure.text(left / width_in, 0.06 / height_in, "metres", size=8, color=_INK)
        return figure, axes

    def _mark(
        self, axes: Axes, things: Sequence[Finding | Suggestion], marker: str, colour: str, label: str
    ) -> None:
        xy = np.array(
            [(each.x, each.y) for each in things if each.x is not None and each.floor == self.floor]
        )
        if len(xy):
            axes.plot(*xy.T, marker, mfc="none", mec=colour, mew=1.5, ms=7, label=label, zorder=4)

    @staticmethod
    def _legend(axes: Axes) -> None:
        if axes.get_legend_handles_labels()[0]:
            axes.figure.legend(
                loc="lower center", ncols=3, frameon=False, fontsize=8, borderpad=0, borderaxespad=0.3
            )
