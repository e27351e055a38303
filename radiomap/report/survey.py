"""The report's sections of maps."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from radiomap.health import coverage
from radiomap.health.spots import Spots
from radiomap.health.wording import position
from radiomap.records import Finding, Plan
from radiomap.report.maps import FloorMap
from radiomap.report.page import Picture, Section, table

_MOST_FLOORS = 12
_MAIN_APS = 8


def map_sections(spots: Spots, plans: Sequence[Plan], findings: Sequence[Finding]) -> Iterator[Section]:
    sizes = spots.table["floor"].value_counts().sort("count", "floor", descending=True)
    plan_of = {plan.floor: plan for plan in plans}
    floors = sizes["floor"].head(_MOST_FLOORS).sort()
    maps = {floor: FloorMap(spots, floor, plan_of.get(floor, plan_of.get(None))) for floor in floors}

    def per_floor(name: str, draw: Callable[[FloorMap], Figure]) -> list[Picture]:
        return [
            Picture(
                name if floor is None else f"{name}-floor-{floor}", _floor(floor), draw(each), each.is_wide
            )
            for floor, each in maps.items()
        ]

    text = "Reference points and walks. Findings that have a position are ringed."
    text += f" These are the {_MOST_FLOORS} largest of {len(sizes)} floors." * (len(sizes) > _MOST_FLOORS)
    text += " To draw them on a plan, see `radiomap floors attach`." * (not plans)
    yield Section("Survey", text, pictures=per_floor("survey", lambda each: each.survey(findings)))

    heard = spots.pooled.share_heard.sum(1)
    text = "How many APs a scan hears. Blank areas are not surveyed."
    pictures = per_floor(
        "coverage", lambda each: each.field(heard, "APs heard", "YlGnBu", (0, 1.1 * heard.max()))
    )
    yield Section("Coverage", text, pictures=pictures)
    if spots.is_judgeable:
        error_m, best = coverage.expected_error_m(spots), coverage.suggestions(spots, 5)
        rows = [(position(each.x, each.y, each.floor), each.expected_error_m, each.gap_m) for each in best]
        yield Section(
            "Expected error",
            "Each point or walk is left out and located by its likeness to the rest. This shows where the "
            "survey is weak; a trained model's own errors may be smaller, and those of another day larger.",
            [table(("Survey next", "Error there, m", "Nearest point, m"), rows)] * bool(rows),
            per_floor(
                "error",
                lambda each: each.field(error_m, "Error (m)", "YlOrRd", (0, 2.5 * spots.typical_m), best),
            ),
        )
    text = "The mean level of the APs that together cover the most, each on the floor where it is strongest."
    yield Section("Main APs", text, pictures=list(_heat_maps(spots, maps)))


def _heat_maps(spots: Spots, maps: dict[int | None, FloorMap]) -> Iterator[Picture]:
    strength = spots.pooled.strength.tocsc()
    wanted, is_left = np.ones(len(spots)), np.ones(strength.shape[1])
    for number in range(1, min(_MAIN_APS, int(np.count_nonzero(strength.sum(0)))) + 1):
        ap = int((wanted @ strength * is_left).argmax())
        own = strength[:, [ap]].toarray().ravel()
        # Where a chosen AP is strong the next counts less, or one radio's BSSIDs would fill the page.
        wanted, is_left[ap] = wanted * (1 - 0.95 * own / own.max()) ** 2, 0
        floor = max(maps, key=lambda floor: own[maps[floor].rows].sum())
        name, ssid = spots.snapshot.aps.select("name", "ssid").row(ap)
        figure = maps[floor].field(
            coverage.levels(spots, ap)["rss_dbm"].to_numpy(), "dBm", "viridis", (-95, -35)
        )
        yield Picture(f"ap-{number}", " · ".join(filter(None, (name, ssid, _floor(floor)))), figure)


def _floor(floor: int | None) -> str:
    return "" if floor is None else f"Floor {floor}"
