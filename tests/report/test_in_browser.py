import polars as pl
import pytest

import typica
from typica import report

HOSTILE = "</script><img src=x onerror=alert(1)>$x^$"


@pytest.fixture(scope="module")
def findings(pumps):
    good = pumps(300).rename({"flow": HOSTILE})
    new = pumps(200, 1).rename({"flow": HOSTILE})
    new[list(range(12)), "pressure"] = [9.0 + n for n in range(12)]
    new[20, "site"] = new[20, "serial"] = HOSTILE
    monitor = typica.learn(good)
    return monitor, monitor.check(new)


@pytest.fixture
def visit(browser, tmp_path):
    """Open HTML, and fail on any dialog, script error or request."""
    trouble = []

    def call(html, **settings):
        (tmp_path / "page.html").write_text(html)
        page = browser.new_page(**settings)
        for event in "dialog", "pageerror", "console":
            page.on(event, lambda found: trouble.append(found))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield call
    assert trouble == []


def test_findings_can_be_filtered_sorted_and_opened(findings, visit):
    page = visit(report.page_html(findings[1].page()))
    assert "of 200 rows flagged" in page.inner_text(".headline")
    listing = page.locator(".listing").first
    rows = listing.locator("tbody:visible")
    assert rows.count() == findings[1].flagged_count
    listing.locator("th").first.click()
    listing.locator("th").first.click()
    listing.locator("input").fill("pressure far above")
    assert rows.count() == 12
    assert rows.first.locator("td").first.inner_text() == "P1-0011"
    assert not rows.last.locator(".details").is_visible()
    rows.last.locator("tr").first.press("Enter")
    assert "nearest good example is good row" in rows.last.inner_text()
    assert rows.last.locator(".blamed").first.inner_text().split()[:2] == ["pressure", "9"]


@pytest.mark.parametrize("which", [0, 1])
def test_pages_keep_text_as_text_and_fit_a_dark_phone(findings, visit, which):
    html = report.page_html(findings[which].page())
    page = visit(html, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert HOSTILE in page.inner_text("main")
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(20, 24, 29)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"


def test_the_notebook_shows_the_same_view(findings, visit):
    frame = visit(findings[1]._repr_html_()).frame_locator("iframe")
    frame.locator("input").fill("never seen")
    assert frame.locator("output").inner_text().startswith("1 of")


def test_a_slider_shows_one_picture_at_a_time(visit):
    pictures = []
    for caption in "low", "high":
        with report.chart() as figure:
            figure.subplots().set_title(HOSTILE)
        pictures.append(report.picture(figure, caption))
    section = report.Section("", [report.Slides("level", pictures)])
    page = visit(report.page_html(report.Page("Slides", [section])))
    page.locator("input").press("ArrowRight")
    assert page.locator("figure:visible").inner_text().split("\n")[-1] == "high"


def test_the_report_does_not_grow_with_the_findings(findings, pumps):
    bad = pumps(20_000, 2).rename({"flow": HOSTILE}).with_columns(pl.col("pressure") + 5)
    assert len(report.page_html(findings[0].check(bad).page())) < 1_000_000
