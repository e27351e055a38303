import io
import shutil

import numpy as np
import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from radiomap import RadioMap, ReadOptions, sample

NAME = "<img src=x onerror=alert(1)>$\\x{$ 室"


def test_the_page_shows_everything_and_keeps_names_as_text(trained, survey, walk, require, tmp_path):
    resurvey = survey.with_columns(pl.col(sample.AP_NAMES) - 1).rename({sample.AP_NAMES[0]: NAME})
    long = resurvey.with_row_index("scan").unpivot(
        index=["scan", "x", "y"], variable_name="ap", value_name="rssi"
    )
    trained.ingest(long.drop_nulls().sort("scan"))
    trained.points.rename(2, NAME)
    trained.points.move(2, 40, 9)
    report = trained.report(tested=trained.evaluate(walk))
    report.save(tmp_path / "report.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require(shutil.which("chromium"), "Chromium"))
        page, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        titles = ["Findings", "Survey", "Coverage", "Expected error", "Main APs", "Places", "Drift", "Model"]
        assert page.locator("h2").all_inner_texts() == titles
        text = page.inner_text("main")
        assert f"point 2 ({NAME})" in text and f"{NAME} is heard in the same places" in text
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(report.figures) and all(widths)
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert [url for url in requests if not url.startswith("data:")] == [page.url]


def test_the_plan_lies_where_its_scale_and_origin_say(trained, tmp_path):
    Image.new("RGB", (500, 200)).save(plan := io.BytesIO(), "PNG")
    trained.floors.attach(None, plan.getvalue(), 0.1, (20, 150))
    trained.points.move(1, 1000, 1)
    figure = trained.report().figures["survey"]
    assert figure.axes[0].get_xlim()[1] < 50
    assert figure.axes[0].images[0].get_extent() == pytest.approx([-2, 48, -5, 15])


@pytest.mark.parametrize(
    "options", [ReadOptions(), ReadOptions(place="hall"), ReadOptions(at=(1, 1), floor=2)]
)
def test_the_smallest_sites_get_a_page(office, options, tmp_path):
    with RadioMap(tmp_path / "site.db") as site:
        site.ingest(office([(1, 1)], each=3).drop("x", "y"), options)
        assert "No model has been trained" in site.report().html()


def test_thousands_of_aps_make_a_small_page(tmp_path):
    scan, rank = np.mgrid[:300, :40].reshape(2, -1)
    columns = {
        "scan": scan,
        "x": scan % 20 * 3,
        "y": scan // 20 * 3,
        "ap": scan * 10 + rank,
        "rssi": -50 - rank,
    }
    with RadioMap(tmp_path / "site.db") as site:
        site.ingest(pl.DataFrame(columns).with_columns(ap=pl.format("AP{}", "ap")))
        assert site.info().aps > 3000
        assert len(site.report().html()) < 1_000_000
