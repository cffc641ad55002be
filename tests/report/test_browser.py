"""The page as headless Chromium shows it."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from prepkit_core.report.page import framed, render

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="chromium is not installed"
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    with browser.new_page(offline=True, viewport={"width": 380, "height": 800}) as page:
        yield page


def test_the_page_stands_alone_fits_a_phone_and_keeps_names_as_text(tab, awkward, tmp_path):
    names, recipe, sample = awkward
    render(recipe, sample, path := tmp_path / "report.html")
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error.message))
    tab.goto(path.as_uri())
    assert (requests, complaints) == ([path.as_uri()], [])
    assert tab.locator("script, img").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") == 380
    assert tab.title() == f"prepkit report: {names[0]}"
    for place in (
        *("#leaks b", "#notes li", "#ranking a", "h3 bdi", ".before p span"),
        *("#graph title", "#choices th", "#progress text", "#dropped li"),
    ):
        assert set(names) <= set(tab.locator(place).all_text_contents()), place


def test_in_a_notebook_it_keeps_its_styles_and_links_to_itself(tab, awkward, tmp_path):
    names, recipe, sample = awkward
    notebook = tmp_path / "notebook.html"
    notebook.write_text(f"<meta charset=utf-8><h1>Notes</h1>{framed(render(recipe, sample))}")
    tab.goto(notebook.as_uri())
    assert tab.locator("h1").evaluate("title => getComputedStyle(title).fontSize") == "32px"
    frame = tab.frames[1]
    frame.get_by_role("link", name="Dropped columns").click()
    assert frame.locator(":target li").all_text_contents() == names
