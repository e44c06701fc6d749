"""The HTML report, clicked through in Chromium."""
import shutil
import subprocess

import pytest
from browser import Browser
from harness import wait_for

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def report_of(kit):
    opened = []

    def open_report(*command):
        assert kit.run("record", *command).status == 0 and kit.run("export", "-o", "report.html").status == 0
        opened.append(Browser(kit, kit.folder / "report.html"))
        return opened[0]
    yield open_report
    for browser in opened:
        problems = browser.problems()
        browser.close()
        assert not problems


def first_row(page):
    return page.texts("#rows tr:first-child td")


def test_every_part_answers(kit, report_of):
    page = report_of(kit.workload("shares"), 1)
    report = kit.report("hotspots,findings")
    assert page.texts("#findings li") == [row["text"] for row in report.rows("findings")]
    sixty = report.by("hotspots", "symbol")["sixty"]
    assert first_row(page)[3:] == ["sixty", "shares"] and float(first_row(page)[0][:-1]) == pytest.approx(sixty["self_pct"],
                                                                                                          abs=0.06)

    page.type("#search", "SIXTY")
    assert float(page.texts("#matched")[0].split("%")[0]) == pytest.approx(sixty["total_pct"], abs=0.06)
    assert page.texts(".match") == ["sixty"]
    page.click(".frame", "thirty")
    assert page.box(".frame", "thirty")["width"] == page.box(".frame", "all")["width"] and "sixty" not in page.texts(".frame")
    page.click(".frame", "all")

    for level in ("Threads", "Modules", "Functions"):
        page.click("#legend button", "shares")
        assert page.texts("#pie-title") == [level]
    page.drag("#pie", 0.9, 0.9)
    assert page.texts("#crumbs button")[-1] == "sixty" and first_row(page)[0] == "100.0%"
    page.click("#crumbs button", "All")

    page.click("th", "Total")
    assert float(first_row(page)[1][:-1]) > 80
    page.type("#filter", "shares")
    page.click("th", "Function")
    names = page.texts("#rows td:nth-child(4)")
    assert names == sorted(names) and set(page.texts("#rows td:last-child")) == {"shares"}

    lanes = len(page.texts(".plot"))
    page.click("#with-counters")
    assert lanes == 1 and any("resident" in name.lower() for name in page.texts("#lanes .lane"))


def test_dragging_a_range_updates_the_rest(kit, report_of):
    page = report_of("sh", "-c", f"{kit.workload('shares')} 0.6; {kit.workload('touch')} 1")
    assert first_row(page)[3] == "sixty"
    page.drag(".plot", 0.9, 0.99)
    wait_for(lambda: first_row(page)[3] == "compute", "the table")
    assert "sixty" not in page.texts(".frame") and page.texts("#legend span")[0].startswith("touch")
    start, end = (float(word) for word in page.texts("#range")[0].split() if word[0].isdigit())
    theirs = kit.report("hotspots", "--from", start, "--to", end).by("hotspots", "symbol")["compute"]["self"]
    assert float(first_row(page)[2].split()[0]) == pytest.approx(theirs / 1e6, abs=4)
    page.click("#whole")
    assert first_row(page)[3] == "sixty"
    page.evaluate("$('event').value = 'off-cpu'; $('event').onchange()")
    assert first_row(page)[3] == "[join]"


def test_a_hostile_name_stays_text(kit, report_of):
    name = "</script><img/src=x>"
    program = shutil.copy(kit.workload("shares"), kit.folder / "<img src=x>")
    subprocess.run(["objcopy", "--redefine-sym", f"sixty={name}", program], check=True)
    page = report_of(program, 0.3)
    assert first_row(page)[3:] == [name, "<img src=x>"] and name in page.texts(".frame") and not page.texts("img")


def test_a_run_without_samples(kit, report_of):
    assert report_of("--preset", "stat", "true").texts("#total") == ["There are no samples here."]
