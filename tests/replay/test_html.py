"""The HTML report in Chromium: with the mouse, by touch, and with the keyboard alone."""
import pytest
from browser import Browser
from builder import SOURCE, Frame, Recording
from debug_program import DebugProgram
from harness import wait_for
from scenarios import LOCK, server, shop
from test_diff import build

pytestmark = pytest.mark.needs("chromium")
# Gives the texts whose contrast with what is behind them is under WCAG's level AA.
FAINT_TEXTS = """{
    const context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
    function luminance(colours) {
        for (const colour of colours) { context.fillStyle = colour; context.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
            .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    }
    const backgrounds = each => each ? [...backgrounds(each.parentElement), getComputedStyle(each).backgroundColor] : [];
    [...document.body.querySelectorAll("*")]
        .filter(each => each.checkVisibility() && [...each.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
        .filter(each => {
            const [ink, paper] = [[...backgrounds(each), getComputedStyle(each).color], backgrounds(each)].map(luminance);
            return (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) < 4.5 || getComputedStyle(each).opacity < 1;
        }).map(each => each.textContent) }"""


@pytest.fixture
def report_of(kit):
    opened = []

    def open_report(recording, *flags, **options):
        """Without a recording, the test has written report.html itself."""
        if recording:
            kit.open(recording).run("export", "-o", "report.html", *flags).expect()
        if opened:
            opened[0].evaluate("document.body.replaceChildren()")
            opened[0].call("Page.reload")
            wait_for(lambda: opened[0].texts("#crumbs button"), "the page")
        else:
            opened.append(Browser(kit, kit.folder / "report.html", **options))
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


def crowded():
    """One thread runs 130 functions, each in a module of its own. Their names differ in case, and the first is the hottest."""
    run = Recording(1000)
    thread = run.process("crowd", pid=7).main
    for index in range(130):
        thread.runs(max(30 - index, 1), f"main;lib{index}.so`{'aB'[index % 2]}{'zY'[index % 3 > 0]}{index}")
    return run


def names(page):
    return page.texts("#rows td:nth-child(4)")


def wait_until(page, selector, *texts):
    wait_for(lambda: page.texts(selector) == list(texts), lambda: page.texts(selector))


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 900, 1400])
def test_the_keyboard_alone(report_of, width):
    page = report_of(shop(), width=width)
    page.tab_to("#to")
    page.press("Home", *["PageUp"] * 2, *["ArrowRight"] * 24)
    assert page.texts("#range") == ["0.000 s to 0.250 s"] and first_row(page)[:4] == ["75.0%", "75.0%", "150 ms", "parse"]
    page.tab_to("#whole")
    page.press("Enter")

    page.tab_to("#legend button", "shop")
    page.press("Enter", "Enter")
    assert page.texts("#crumbs button") == ["All", "shop (100)", "long (101)"] and page.focused().startswith("shop")
    page.tab_to("#crumbs button", "All")
    page.press(" ")

    page.tab_to("#functions th button", "Function")
    page.press("Enter")
    assert names(page)[:2] == ["compact", "flush"]
    page.press("Enter")
    assert names(page)[:2] == ["worker", "vfs_read"]
    page.tab_to("#rows tr")
    page.press("ArrowDown", "Enter")
    assert page.texts(".match") == ["vfs_read"]

    page.tab_to("#flame .frame")
    page.press("ArrowDown", "ArrowRight", "ArrowDown")
    assert page.texts("#flame-detail") == ["load: 200 ms, 20.0%, in shop"]
    page.press("Enter")
    assert page.focused() == "load" and "worker" not in page.texts(".frame")
    page.press("Escape")
    assert "worker" in page.texts(".frame")
    page.tab_to("#flame .frame")
    page.press("ArrowDown", "Enter")
    page.tab_to("#flame-reset")
    page.press("Enter")
    assert "load" in page.texts(".frame")

    page.tab_to("#event")
    page.press("ArrowDown")
    assert "[mutex queue_mu]" in names(page)
    page.tab_to("#waiters th button", "Thread")
    page.press("Enter")
    assert page.texts("#waiters td:first-child") == ["long (101)", "short (102)"]


@pytest.mark.slow
def test_every_width_is_readable_and_both_themes_have_contrast(kit, report_of):
    run = DebugProgram(kit).recording()
    process = run.process("server", pid=9)
    process.main.waits_for(process.lock("a_lock_with_a_rather_long_name", 8), 50, f"main;{LOCK}")
    for module in range(40):
        process.thread(f"t{module}").runs(2, f"lib{module}.so`work")
    kit.open(run, "after").open(build("program", 200), "before")
    kit.run("diff", "before", "after", "--format", "html", "--with-source", "--cpu", 0, "-o", "report.html").expect()
    page = report_of(None, fragment="#search=callee&flame.zoom=0")
    for width in (360, 420, 499, 600, 700, 851, 900, 1000, 1001, 1100, 1400):
        page.set_width(width)
        assert page.box("#rows td:nth-child(4)")["width"] >= 170, width
        assert page.evaluate("document.documentElement.scrollWidth") <= width and page.box(".plot")["width"] >= 280
    assert all(page.texts("th")) and "Drag" in page.texts("#timeline .hint")[0]
    for theme in ("light", "dark"):
        page.set_theme(theme)
        assert page.evaluate(FAINT_TEXTS) == [], theme


@pytest.mark.slow
def test_touch_and_a_slip_of_a_pixel(report_of):
    page = report_of(shop(), width=360)
    page.drag(".plot", 0.5, 0.51)
    assert page.texts("#range") == ["0.000 s to 1.000 s"] and page.evaluate("location.hash") == ""
    page.call("Emulation.setTouchEmulationEnabled", enabled=True)
    page.touch("th", text="Function")
    wait_until(page, "#rows tr:first-child td:nth-child(4)", "compact")
    page.touch(".frame", text="load")
    wait_until(page, ".frame.above", "all", "main")
    page.touch(".plot", 0.01, 0.25)
    wait_until(page, "#rows td:nth-child(4)", "load", "main", "parse", "read", "vfs_read")


@pytest.mark.slow
def test_the_view_is_kept_in_the_url(report_of):
    page = report_of(shop())
    page.click("#legend button", "shop")
    page.drag(".plot", 0.25, 0)
    page.click("#search")
    page.press(*"par")
    page.click(".frame", "load")

    def shown():
        return [page.texts(each) for each in ("#crumbs button", "#range", ".match", ".above", "#rows td")]
    before = shown()
    assert report_of(None) and shown() == before and page.evaluate("$('search').value") == "par"
    for selector, texts in ((".above", []), (".match", []), ("#range", ["0.000 s to 1.000 s"]), ("#crumbs button", ["All"])):
        page.evaluate("history.back()")
        wait_until(page, selector, *texts)
    page.evaluate("location.hash = 'from=900&to=-1&flame.zoom=1e9&event=x&functions.sort=__proto__&others=7&locks=3'")
    wait_for(lambda: "rebalance" in names(page) and page.texts(".match") == [], "the usual view")


@pytest.mark.slow
def test_others_open_and_tables_show_all_rows_in_order(report_of):
    page = report_of(crowded())
    for name in ("crowd", "crowd", "121 others"):
        page.click("#legend button", name)
    assert page.texts("#legend span")[::9] == ["lib9.so", "112 others"] and page.texts("#crumbs > *")[-1] == "121 others"
    page.click("#legend button", "lib10.so")
    assert names(page) == ["aY10", "main"]
    page.click("#crumbs button", "All")
    assert len(names(page)) == 100
    page.click(".more", "Show all 131 rows")
    page.click("th", "Function")
    starts = [name[:2].lower() for name in names(page)]
    assert len(starts) == 131 and starts == sorted(starts)


@pytest.mark.slow
def test_locks_have_names_waiters_and_holders(report_of):
    run = shop()
    process = run.process("other", pid=300)
    process.main.waits_for(process.lock("<b>log_mu", 0x10), 40, f"main;log;{LOCK}")
    page = report_of(run, "--event", "off-cpu")
    assert {"[mutex queue_mu]", "[mutex <b>log_mu]"} <= set(names(page)) and "[mutex]" not in names(page)
    assert page.texts("#locks td")[:6] == ["queue_mu", "310 ms", "2", "250 ms", "mutex", "long"]
    assert page.texts("#waiters td") == ["short (102)", "250 ms", "1", "pop_job", "long (101)", "60 ms", "1", "rebalance"]
    assert page.texts("#holders td")[:4] == ["long (101)", "250 ms", "80.6%", "rebalance"]
    page.click("#locks td", "<b>")
    assert page.texts("#waiters td") == ["other (300)", "40 ms", "1", "log"] and not page.texts("b")


@pytest.mark.slow
def test_it_says_what_it_leaves_out(kit, report_of):
    assert report_of(shop()).texts("#warnings li") == []
    page = report_of(shop(), "--event", "both", "--comms", "long,short", "--from", "0.3", "--sort", "dso", "--limit", 2)
    assert page.texts("#warnings li") == ["This report is filtered: --comms long,short.",
                                          "This report has only the time from 0.300s to 1.000s of the run.",
                                          "These options do not apply to an HTML report: --sort, --limit."]
    assert page.texts("#total") == ["955 ms"] and {"sort", "[mutex queue_mu]"} <= set(names(page))
    page = report_of(shop(), "--comms", "logger", "--symbols", "sort", "--comms", "long", "--symbols", "parse")
    assert page.texts("#warnings li") == ["This report is filtered: --symbols sort, --comms long, --symbols parse."]

    run = Recording(1000, plugins=["cpu_sampler"])
    run.process("p", pid=7).main.runs(1000, "main")
    (kit.folder / "lanetop.data").write_bytes(run.data(chunk_length=100)[:-400])
    assert "--event both does not apply" in kit.run("export", "-o", "report.html", "--event", "both").expect().err
    cut, both = report_of(None).texts("#warnings li")
    assert "cut short" in cut and "--event both does not apply" in both


@pytest.mark.slow
def test_source_and_assembly_on_request(kit, report_of):
    program = DebugProgram(kit)
    source = kit.folder / "program.c"
    source.write_text(source.read_text().replace("sink += 6;", "sink += 6; // </script><img src=x>"))
    assert not report_of(program.recording()).texts("#code td")
    page = report_of(program.recording(), "--with-source")
    assert page.texts("#function option") == ["callee", "outer"] and not page.texts("img")
    assert page.texts("#source .hot td") == ["60.0%", "60.0%", "10", "    sink += 6; // </script><img src=x>"]
    page.tab_to("#function")
    page.press("ArrowDown")
    assert page.texts("#assembly .hot td:nth-child(2)") == ["10.0%", "30.0%", "60.0%"] and "inlined" in page.texts("#assembly td")
    page.click("#assembly td", "call" if "call" in "".join(page.texts("#assembly td")) else "bl")
    assert page.evaluate("$('function').value") == "callee"
    program.path.unlink()
    assert f"{program.path} with build id" in " ".join(report_of(program.recording(), "--with-source").texts("#code-notes li"))
    kit.run("report", "--with-source").assert_refused(2, "--with-source", "html")


@pytest.mark.slow
def test_stalls_distributions_and_managed_frames(report_of):
    run = server()
    run.process("python3", pid=9).main.runs(10, ["main", Frame("Shop.order", "/srv/shop.py", 12, "", SOURCE)])
    page = report_of(run)
    assert "Shop.order" in page.texts(".frame") and "shop.py" in page.texts("#rows td")
    assert page.texts("#stalls td")[:3] == ["server (300)", "301 ms", "0.381 s"]
    page.click("#stalls td", "301 ms")
    assert page.texts("#range") == ["0.380 s to 0.682 s"] and first_row(page)[3] == "move_key"
    page.click("#latency td", "request")
    assert page.texts("#latency [aria-current] td")[:3] == ["request", "200", "1 ms"]
    assert page.texts("#histogram td")[:2] == ["1 ms to 2 ms", "198"]


@pytest.mark.slow
def test_a_differential_flame_graph(kit, report_of):
    after = build("new", 500)
    after.process("new", pid=9).main.runs(30, "main;added")
    before = build("old", 200)
    before.process("old", pid=9).main.runs(100, "main;removed")
    kit.open(before, "before").open(after, "after")
    kit.run("diff", "before", "after", "--format", "html", "-o", "report.html").expect()
    page = report_of(None)
    assert page.texts("#news li")[0] == "CPU time grew by 26%, from 900ms to 1.130s, mostly in solve."
    frames = page.evaluate("Object.fromEntries([...$('difference').children].map(e => [e.textContent, e.style.cssText]))")
    assert [next((word for word in ("grew", "fell") if word in frames[name]), "noise")
            for name in ("solve", "added", "removed", "parse")] == ["grew", "grew", "fell", "noise"]
    page.tab_to("#difference .frame")
    page.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert page.texts("#difference-detail") == ["solve: from 200 ms to 500 ms (22.2% to 44.2%)"]
    assert page.texts("#difference .frame") == ["all", "main", "solve"]
    assert page.texts("#function-changes td")[:4] == ["solve", "+300 ms", "200 ms", "500 ms"]
