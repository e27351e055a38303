"""A snapshot as the arrays that models learn from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from radiomap.errors import RadioMapError
from radiomap.model import Legend
from radiomap.models.data import NONE, Survey
from radiomap.models.walks import as_passes
from radiomap.queries import Queries
from radiomap.scans import IS_LABELLED
from radiomap.snapshot import Snapshot

_LEAST_SCANS = 5
_HAS_XY, _HAS_PLACE = pl.col("x").is_not_null(), pl.col("place").is_not_null()


@dataclass(frozen=True)
class Surveys:
    legend: Legend
    """Without its method."""
    labelled: Survey
    """Every labelled scan; only the fingerprints mean anything."""
    parts: dict[str, Survey]
    """`position`, `place` or both, as far as the labels allow."""


def surveys_of(snapshot: Snapshot) -> Surveys:
    table = snapshot.table
    is_labelled = table.select(IS_LABELLED).to_series()
    heard = snapshot.readings["position"].filter(is_labelled.gather(snapshot.readings["scan"]))
    aps = snapshot.aps[heard.unique().sort()]
    names = aps["name"].to_list()
    queries = Queries.of_scans(snapshot, {name: column for column, name in enumerate(names)}, len(names))
    everything = Survey(
        queries.fingerprints,
        table.select("x", "y").to_numpy(),
        np.zeros(len(table), int),
        queries.walk,
        queries.time_s,
        queries.device,
        table["is_repeat"].to_numpy(),
        aps.select("low_dbm", "high_dbm").to_numpy().T.astype(np.float32),
        1,
    )
    # A position without a name lies in no place, unless some places were surveyed without positions.
    has_rooms_only = not table.filter(_HAS_PLACE, ~_HAS_XY).is_empty()
    is_placed = (_HAS_PLACE if has_rooms_only else IS_LABELLED) & _HAS_PLACE.any()
    positions, floors = _part(everything, table, _HAS_XY, "floor")
    rooms, places = _part(everything, table, is_placed, "place", "floor")
    parts = {}
    if len(positions) >= _LEAST_SCANS and positions.has_extent:
        walk, time_s = as_passes(positions.walk, positions.xy, positions.floor, positions.time_s)
        parts["position"] = replace(positions, walk=walk, time_s=time_s)
    if len(rooms) >= _LEAST_SCANS:
        parts["place"] = replace(rooms, xy=np.zeros_like(rooms.xy), walk=np.full(len(rooms), NONE))
    if not parts:
        raise RadioMapError(
            f"Training needs at least {_LEAST_SCANS} scans with a place, or at two or more positions. Label "
            "each log as you ingest it, with --at X,Y, --place or --points."
        )
    origin = (snapshot.origin.latitude, snapshot.origin.longitude) if snapshot.origin else None
    places = places if "place" in parts else places.clear()
    aliases = {alias: name for alias, name in snapshot.aliases.items() if name in names}
    legend = Legend(
        "", names, list(floors["floor"]), list(places["place"]), list(places["floor"]), origin, aliases
    )
    return Surveys(legend, _subset(everything, is_labelled), parts)


def _part(
    everything: Survey, table: pl.DataFrame, wanted: pl.Expr, *labels: str
) -> tuple[Survey, pl.DataFrame]:
    """The wanted scans with their labels numbered as floors, and a row for what each number stands for."""
    is_wanted = table.select(wanted).to_series()
    own = table.filter(is_wanted).select(labels)
    classes = own.unique().sort(labels)
    floor = own.join(classes.with_row_index(), on=labels, nulls_equal=True, maintain_order="left")["index"]
    return replace(
        _subset(everything, is_wanted), floor=floor.to_numpy().astype(int), n_floors=len(classes)
    ), classes


def _subset(survey: Survey, is_wanted: pl.Series) -> Survey:
    return survey if is_wanted.all() else survey.take(is_wanted.to_numpy())
