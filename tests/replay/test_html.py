"""The HTML report, clicked through in Chromium."""
import pytest
from browser import Browser
from builder import Recording
from harness import wait_for
from scenarios import shop

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def report_of(kit):
    opened = []

    def open_report(recording):
        kit.open(recording).run("export", "-o", "report.html").expect()
        opened.append(Browser(kit, kit.folder / "report.html"))
        return opened[0]
    yield open_report
    for browser in opened:
        problems = browser.problems()
        browser.close()
        assert not problems


def first_row(page):
    return page.texts("#rows tr:first-child td")


def test_every_part_of_the_page_responds(kit, report_of):
    page = report_of(shop())
    assert page.texts("#findings li") == kit.report("findings").values("findings", "text")
    assert first_row(page) == ["30.0%", "43.5%", "300 ms", "rebalance", "shop"]

    page.type("#search", "REBAL")
    assert page.texts("#matched")[0].startswith("43.5%") and page.texts(".match") == ["rebalance"]
    page.click(".frame", "load")
    assert page.box(".frame", "load")["width"] == page.box(".frame", "all")["width"] and "report" not in page.texts(".frame")
    page.click(".frame", "all")

    for name, level in (("shop", "Threads"), ("long", "Modules"), ("shop", "Functions")):
        page.click("#legend button", name)
        assert page.texts("#pie-title") == [level]
    page.drag("#pie", 0.9, 0.9)
    assert page.texts("#crumbs button")[-1] == "rebalance" and first_row(page)[0] == "100.0%"
    page.click("#crumbs button", "All")

    page.click("th", "Total")
    assert first_row(page)[:2] == ["0.0%", "64.5%"]
    page.type("#filter", "logger")
    page.click("th", "Function")
    assert page.texts("#rows td:nth-child(4)") == ["flush", "main"]

    assert len(page.texts(".plot")) == 4
    page.click("#with-counters")
    assert any("resident" in name.lower() for name in page.texts("#lanes .lane"))

    page.evaluate("$('event').value = 'off-cpu'; $('event').onchange()")
    assert page.texts("#rows td:nth-child(4)") == ["main"]


def test_dragging_a_range_updates_the_rest(report_of):
    """From 200 ms to 310 ms nothing runs, so a drag that ends anywhere in between selects the same samples."""
    page = report_of(shop())
    page.drag(".plot", 0.25, 0)
    wait_for(lambda: first_row(page) == ["75.0%", "75.0%", "150 ms", "parse", "shop"], lambda: first_row(page))
    assert "rebalance" not in page.texts(".frame") and page.texts("#legend span")[0].startswith("shop")
    page.click("#whole")
    assert first_row(page)[3] == "rebalance"
    page.evaluate("$('event').value = 'off-cpu'; $('event').onchange()")
    assert first_row(page)[2:4] == ["945 ms", "[poll]"]


@pytest.mark.slow
def test_a_hostile_name_stays_text(report_of):
    name, run = "</script><img/src=x>", Recording(10)
    run.process("<img src=x>", pid=7).main.runs(10, ["main", name])
    page = report_of(run)
    assert first_row(page)[3:] == [name, "<img src=x>"] and name in page.texts(".frame") and not page.texts("img")


@pytest.mark.slow
def test_a_run_without_samples(report_of):
    (total,) = report_of(Recording(10, plugins=())).texts("#total")
    assert "no samples" in total
