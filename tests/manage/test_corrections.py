import io

import polars as pl
import pytest
from PIL import Image

from radiomap import NotFoundError, RadioMapError, ReadOptions, sample

FIRST, SECOND, THIRD = sample.AP_NAMES[:3]


def image(kind="PNG", size=(40, 20), **options):
    Image.new("RGB", size, "white").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_a_grown_log_lands_on_the_corrected_point_and_a_new_survey_does_not(site, office):
    log = office([(1, 1)], each=6, timestamp=range(1_700_000_001, 1_700_000_007))
    assert site.ingest(log[:3]).notices == []
    site.points.move(1, 2, 3, 4)
    site.ingest(log)
    site.ingest(office([(1, 1)], each=2, seed=1))
    assert [(p.x, p.y, p.floor, p.scans) for p in site.points.list()] == [(2, 3, 4, 6), (1, 1, None, 2)]


def test_a_place_gets_coordinates_and_another_name(site, office):
    site.ingest(office([(1, 1)], each=3).drop("x", "y"), ReadOptions(place="kitchen"))
    with pytest.raises(RadioMapError, match="needs its name"):
        site.points.rename("kitchen", "")
    site.points.move("kitchen", 4, 5)
    site.points.rename("kitchen", "'; DROP TABLE scans; --")
    assert site.snapshots.load().table.select("x", "y", "place").unique().rows() == [
        (4, 5, "'; DROP TABLE scans; --")
    ]


def test_walks_have_points_of_their_own(site, office, walk):
    site.ingest(office([(1, 1)]))
    site.ingest(walk)
    site.points.move(1, 9, 9, walk=True)
    assert (site.points.list()[0].x, site.points.list(walk=True)[0].x) == (1, 9)


def test_bad_corrections_leave_no_trace(site, office):
    site.ingest(office([(1, 1), (2, 1)], place="hall"))
    for message, correct in (
        ("no point 3", lambda: site.points.move(3, 0, 0)),
        ("Several points", lambda: site.points.move("hall", 0, 0)),
        ("not a position", lambda: site.points.move(1, float("nan"), 0)),
        ("Floors are numbered", lambda: site.points.move(1, 0, 0, 2**40)),
        ("printable", lambda: site.points.rename(1, "a\0b")),
        ("Name some APs", site.aps.exclude),
        ("matches nope", lambda: site.aps.exclude(FIRST, "nope")),
        ("no AP nope", lambda: site.aps.merge(FIRST, "nope")),
        ("change nothing", lambda: site.aps.merge(FIRST, FIRST)),
        ("no change to undo", site.history.undo),
    ):
        with pytest.raises(RadioMapError, match=message):
            correct()
    assert site.history.list() == []


def test_aps_are_chosen_by_any_notation_or_by_ssid(site):
    ssids = ["Ann's iPhone", "[lab]", "l"]
    site.ingest(pl.DataFrame({"bssid": [FIRST, SECOND, THIRD], "ssid": ssids, "rssi": [-50, -60, -70]}))
    site.aps.exclude(ssid="*IPHONE")
    site.aps.exclude(ssid="[lab]")
    assert site.snapshots.load().aps["name"].to_list() == [THIRD]
    site.aps.include(FIRST.upper().replace(":", "-"))
    assert [ap.name for ap in site.aps.list() if ap.excluded] == [SECOND]


def test_a_model_answers_to_both_addresses_of_a_merged_ap(site, survey, walk):
    site.ingest(survey)
    site.ingest(walk.drop("x", "y").rename({FIRST: "AP8"}))
    site.aps.merge(FIRST, "AP8")
    site.ingest(pl.DataFrame({"ap": ["AP9"], "rssi": [-50]}))
    site.aps.merge("AP8", "AP9")
    assert {ap.merged_into for ap in site.aps.list()} == {None, "AP9"}
    site.train(method="wknn")
    fixes = {site.locate({name: -45, SECOND: -70})[0] for name in (FIRST, "AP8", "AP9")}
    assert [fix.known_aps for fix in fixes] == [2]


def test_undo_goes_back_in_order_and_refuses_to_overwrite_a_later_change(site, survey):
    site.ingest(survey)
    original = site.snapshots.create()
    site.points.move(1, 5, 5)
    site.aps.exclude(FIRST)
    site.points.move(1, 6, 6)
    site.points.rename(1, "door")
    with pytest.raises(RadioMapError, match=r"Change 3 .* Undo that first"):
        site.history.undo(1)
    assert [site.history.undo(number).id for number in (3, None, None, None)] == [3, 4, 2, 1]
    assert site.snapshots.current() == original
    assert all(change.undone for change in site.history.list())


def test_plans_are_replaced_and_come_back(site):
    site.floors.attach(None, image(), 0.1)
    site.floors.attach(2, image("JPEG"), 0.1, (5, 6))
    site.floors.attach(2, image("WEBP"), 0.2, (1, 2))
    described = [(plan.floor, plan.media_type, plan.origin_px) for plan in site.floors.list()]
    assert described == [(None, "image/png", (0, 20)), (2, "image/webp", (1, 2))]
    site.history.undo()
    assert site.floors.plan(2).image == image("JPEG")
    site.floors.detach(None)
    with pytest.raises(NotFoundError):
        site.floors.plan(None)


def test_a_photographed_plan_has_the_size_that_browsers_show(site):
    (exif := Image.Exif())[0x0112] = 6
    site.floors.attach(0, image("JPEG", exif=exif), 0.1)
    assert (site.floors.plan(0).width_px, site.floors.plan(0).height_px) == (20, 40)


def test_bad_plans_are_refused_before_a_database_is_made(site):
    Image.new("1", (8000, 8000)).save(huge := io.BytesIO(), "PNG")
    for content, scale, message in (
        (b"<svg onload='alert(1)'/>", 0.1, "not a whole PNG"),
        (image("GIF"), 0.1, "not a whole PNG"),
        (image()[:60], 0.1, "not a whole PNG"),
        (huge.getvalue(), 0.1, "Scale it down"),
        (image(), float("nan"), "scale lies between"),
    ):
        with pytest.raises(RadioMapError, match=message):
            site.floors.attach(0, content, scale)
    with pytest.raises(RadioMapError, match="too far off"):
        site.floors.attach(0, image(), 0.1, (1e300, 0))
    with pytest.raises(NotFoundError):
        site.info()
