"""The web page in Chromium. Set RADIOMAP_SCREENSHOTS to a folder to keep pictures of each step."""

import math
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from radiomap import sample
from radiomap.server.replay import prepare_sample

SAMPLE = Path(__file__).parents[2] / "sample_db"
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 640}}
MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser(require):
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a link. The page may then raise no error, and ask nothing of any other server."""
    faults = []

    def open_page(link, screen):
        page, origin = browser.new_context(**screen).new_page(), link.partition("/#")[0]
        page.set_default_timeout(90_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: origin in request.url or faults.append(request.url))
        page.goto(link)
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


def picture(page, name):
    if folder := os.environ.get("RADIOMAP_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")


def settled_box(page, selector):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return page.locator(selector).bounding_box()


def tap(page, x, y):
    """At the sample office's own coordinates: its plan is 44 by 13 m, from (-1, -1)."""
    box = settled_box(page, "#plan")
    page.touchscreen.tap(box["x"] + box["width"] * (x + 1) / 44, box["y"] + box["height"] * (12 - y) / 13)


def dot_at(page):
    dot, plan = page.evaluate(
        "['.dot', '#plan'].map((name) => document.querySelector(name)?.getBoundingClientRect().toJSON())"
    )
    if not dot:
        return math.inf, math.inf
    metres = 44 / plan["width"]
    return (dot["x"] + dot["width"] / 2 - plan["x"]) * metres - 1, 12 - (
        dot["y"] + dot["height"] / 2 - plan["y"]
    ) * metres


def test_from_an_empty_database_to_a_moving_dot(serve_command, spawn, radio, visit, quick_recipe, until):
    api = serve_command("--method", "posterior", "--recipe", quick_recipe)
    page = visit(api.link, PHONE)
    expect(page.get_by_text("A browser cannot scan Wi-Fi")).to_be_visible()
    assert "token" not in page.url
    picture(page, "1-empty")

    page.set_input_files("#plan-file", SAMPLE / sample.PLAN)
    expect(page.locator("#plan-step")).to_be_visible()
    tap(page, 0, 11)
    tap(page, 42, 11)
    page.get_by_label("Next tap sets").check()
    tap(page, 0, 0)
    page.get_by_label("Metres between them").fill("42")
    picture(page, "2-scale")
    page.get_by_role("button", name="Save plan").click()
    expect(page.locator("#survey-panel")).to_have_js_property("hidden", False)
    (plan,) = api.ask("/api/map")["plans"]
    assert plan["metres_per_pixel"] == pytest.approx(1 / 25, rel=0.01)
    assert math.dist(plan["origin_px"], (25, 300)) < 5
    picture(page, "3-connect")

    def go_to(x, y):
        radio.stand(x, y)
        seen = radio.looks()
        until(lambda: radio.looks() >= seen + 2)  # The scan in hand was taken on the way.

    radio.install("termux").stand(2, 1)
    spawn("collect", "--server", api.link, "--device", MARKUP, "--interval", 0.05)
    page.get_by_label("Scans", exact=True).fill("4")
    spots = [(3, 1.2), (11, 1.2), (12, 7), (20, 1.2), (28, 1.2), (36, 1.2), (37, 7), (22, 8)]
    for done, (x, y) in enumerate(spots, 1):
        go_to(x, y)
        tap(page, x, y)
        expect(page.locator("#summary")).to_contain_text(f"{4 * done} scans")
        expect(page.locator("#survey-step")).to_contain_text("Saved 4 scans")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#summary")).to_have_text("7 points · 28 scans")
    points = api.ask("/api/map")["points"]
    assert all(
        math.dist((each["x"], each["y"]), spot) < 0.4 for each, spot in zip(points, spots[:-1], strict=True)
    )

    page.get_by_label("Walk").check()
    for x in (18, 22):
        go_to(20, 1.2)
        tap(page, x, 1.2)
        expect(page.locator("#survey-step")).to_contain_text("Tap at each turn")
    expect(page.locator("#survey-step")).to_contain_text(re.compile("[1-9][0-9]* scans? placed"))
    picture(page, "4-survey")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator("#coverage .walked")).to_have_count(1)

    page.get_by_role("tab", name="Train").click()
    page.get_by_role("button", name="Train").click()
    expect(page.locator("#train-progress")).to_be_visible()
    expect(page.locator("#models")).to_contain_text("active")
    picture(page, "5-train")

    page.get_by_role("tab", name="Live").click()
    for spot in ((3, 1.2), (37, 7)):
        radio.stand(*spot)
        until(lambda spot=spot: math.dist(dot_at(page), spot) < 5)
    expect(page.locator("#devices b")).to_have_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    picture(page, "6-live")


def test_a_surveyed_site_is_explored_on_a_desktop(serve, trained, office, visit):
    scans = prepare_sample(trained, SAMPLE)
    trained.ingest(office([(5, 5), (9, 5)], each=3, floor=2, place=MARKUP))
    api = serve(trained.database.location, replay=scans)
    page = visit(f"{api.address}/#token=wrong", DESKTOP)
    page.get_by_label("Token").fill(api.token)
    page.get_by_role("button", name="Open").click()
    expect(page.locator("#dots text")).to_have_text("simulated phone")
    expect(page.locator("#plan")).to_be_visible()

    page.get_by_role("tab", name="Survey").click()
    expect(page.locator("#coverage .next").first).to_be_visible()
    picture(page, "7-coverage")
    api.ask("/api/locate", {"levels": {"lobby": -50}, "device": "a visitor"})
    expect(page.locator("#survey-step")).to_contain_text("Choose the scanner")
    page.get_by_role("tab", name="Signal").click()
    page.get_by_label("Access point").select_option(sample.AP_NAMES[0])
    expect(page.locator("#signal-about")).to_contain_text(re.compile("Heard at [1-9][0-9] of 63 positions"))
    picture(page, "8-signal")
    box = settled_box(page, "#plan")
    page.mouse.click(box["x"] + box["width"] * 4 / 44, box["y"] + box["height"] * 10.8 / 13)
    expect(page.locator("#toast")).to_contain_text(
        re.compile(r"At \(3.0, 1.2\): -[234][0-9] dBm")
    )  # by the AP

    before = settled_box(page, "#plan")
    page.get_by_label("Zoom in").click()
    zoomed = settled_box(page, "#plan")
    page.mouse.move(800, 300)
    page.mouse.down()
    page.mouse.move(900, 300, steps=3)
    page.mouse.up()
    assert zoomed["width"] == pytest.approx(1.5 * before["width"], abs=1)
    assert settled_box(page, "#plan")["x"] == pytest.approx(zoomed["x"] + 100, abs=1)

    page.get_by_label("Floor 2").click()
    expect(page.locator("#plan")).to_be_hidden()
    expect(page.locator("#signal-about")).to_contain_text("of 2 positions")
    page.get_by_role("tab", name="Train").click()
    page.get_by_label("Use m1").click()
    expect(page.get_by_label("Use m2")).to_be_visible()
    page.get_by_text("Sessions and logs").click()
    page.get_by_role("button", name="Retract").first.click()
    expect(page.locator("#floors")).to_be_hidden()
    assert trained.info().floors == []
