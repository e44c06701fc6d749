"""The exported files, read back here and by the programs that they are for."""
import base64
import csv
import json
import re
import resource
import struct
import subprocess
from collections import Counter

import pytest
from browser import Browser
from builder import Recording
from debug_program import DebugProgram
from harness import MS, PATH, SECOND, SPEEDSCOPE, wait_for
from readers import check_metrics, read_png
from requirements import require
from scenarios import CORNERS, MIB, TEXTURE, VERTEX_SHADER, game, shop

HOSTILE = '</script>"\\;\n'


def export(kit, *arguments):
    return kit.run("export", *arguments).expect().out


def hostile():
    run = Recording(10)
    run.process(HOSTILE, pid=7).main.runs(10, ["main", HOSTILE])
    return run


def test_folded_stacks(kit):
    assert export(kit.open(shop()), "--format", "folded", "--pids", 100, "--to", "700ms").splitlines() == [
        "long;start_thread;worker;rebalance 300", "shop;main;load;parse 150", "short;start_thread;worker;pop_job 80",
        "shop;main;load;read;vfs_read 50", "long;start_thread;worker;compact 50", "shop;main;start_workers 30"]
    assert export(kit, "-o", "a.folded", "--symbols", "flush") == ""
    assert (kit.folder / "a.folded").read_text() == "logger;main;flush 45\n"
    assert export(kit.open(hostile()), "--format", "folded") == '</script>"\\:\\n;main;</script>"\\:\\n 10\n'


def test_folded_stacks_off_the_cpu_count_microseconds(kit):
    assert export(kit.open(shop()), "--format", "folded", "--event", "off-cpu", "--comms", "short,long").splitlines() == [
        "short;start_thread;worker;pop_job;pthread_mutex_lock;[mutex] 250000",
        "long;start_thread;worker;rebalance;pthread_mutex_lock;[mutex] 60000"]


@pytest.fixture(scope="session")
def go_home(tmp_path_factory):
    require("go")
    return tmp_path_factory.mktemp("go")


@pytest.fixture
def pprof(kit, go_home):
    """Exports a profile, and returns a function that runs Go's pprof on it."""
    def exported(*filters):
        export(kit, "-o", "out.pprof", *filters)
        return lambda *flags: subprocess.check_output(["go", "tool", "pprof", "-symbolize=none", *flags,
                                                       kit.folder / "out.pprof"],
                                                      text=True, env={"PATH": PATH, "HOME": go_home})
    return exported


def top(run_pprof, *flags):
    """The self time and the total time of each function, in milliseconds."""
    text = run_pprof("-top", "-unit=ms", "-nodefraction=0", *flags)
    return {name: (int(flat), int(total)) for flat, total, name in
            re.findall(r"^ *(\d+)(?:ms)? +\S+ +\S+ +(\d+)(?:ms)? +\S+ +(.+)$", text, re.MULTILINE)}


def test_pprof_has_the_stacks_of_the_range(kit, pprof):
    kit.open(shop())
    assert top(pprof("--from", "100ms", "--to", "400ms")) == {
        "main": (0, 130), "load": (0, 100), "parse": (50, 50), "read": (0, 50), "vfs_read": (50, 50), "start_workers": (30, 30),
        "start_thread": (0, 90), "worker": (0, 90), "rebalance": (50, 50), "pop_job": (40, 40)}


def test_pprof_has_waits_threads_and_the_main_program(kit, pprof):
    run_pprof = kit.open(shop()) and pprof("--pids", 100)
    waits = top(run_pprof, "-sample_index=wait", "-tagfocus=wait=mutex")
    assert [waits[name][1] for name in ("pop_job", "rebalance", "worker")] == [250, 60, 310]
    assert top(run_pprof, "-tagfocus=thread=short")["pop_job"] == (160, 160) and "File: shop\n" in run_pprof("-top")


@pytest.mark.needs("promtool")
def test_a_hostile_name_stays_text(kit, pprof):
    events = json.loads(export(kit.open(hostile()), "--format", "trace"))["traceEvents"]
    assert HOSTILE in [event["args"]["name"] for event in events if event["ph"] == "M"]
    assert top(pprof())[HOSTILE.replace("\n", "\\n")] == (10, 10)
    assert any(r'symbol="</script>\"\\;\\n"' in name for name in check_metrics(export(kit, "--format", "openmetrics")))


def trace_events(kit, *flags):
    return json.loads(export(kit, "--format", "trace", *flags))["traceEvents"]


def slices(events, category):
    """Each slice as its name, its start and its length in milliseconds. A trace has microseconds."""
    return sorted((event["name"], event["ts"] / 1000, round(event["dur"]) / 1000) for event in events
                  if event["ph"] == "X" and event["cat"] == category)


def test_the_trace_has_states_waits_wake_ups_and_counters(kit):
    events = trace_events(kit.open(shop()), "--from", "600ms", "--to", "790ms")
    assert slices([event for event in events if event["tid"] == 102], "thread.state") == \
        [("runnable", 650, 10), ("running", 660, 120), ("sleeping", 600, 50)]
    assert slices(events, "wait") == [("poll", 600, 190), ("queue_mu", 600, 50), ("queue_mu", 700, 60), ("thread", 600, 190)]
    assert slices(events, "cpu.run") == [("long", 600, 100), ("long", 765, 25), ("short", 660, 120)]
    flows = {}
    for event in (event for event in events if event["ph"] in "sf"):
        flows.setdefault(event["id"], {})[event["ph"]] = (event["tid"], event["ts"] / 1000)
    assert sorted((flow["s"], flow["f"]) for flow in flows.values()) == [((101, 650), (102, 650)), ((102, 760), (101, 760))]
    assert [(event["pid"], event["ts"], event["args"]) for event in events if event["name"] == "resident memory"] == \
        [(100, 600_000, {"bytes": 30 * MIB})]
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert names[100, 101] == "long" and {(event["pid"], event["tid"]) for event in events if event["ph"] == "X"} <= set(names)


def test_the_trace_nests_markers_and_no_slice_runs_into_the_next(kit):
    events = trace_events(kit.open(game()), "--to", "20ms")
    assert slices(events, "marker") == [("draw", 5, 10), ("shadows", 11, 4), ("update", 0, 5)]
    update, draw, shadows = sorted((event for event in events if event.get("cat") == "marker" and event["ph"] == "X"),
                                   key=lambda event: event["ts"])
    assert update["tid"] == draw["tid"] == shadows["tid"]
    assert update["ts"] + update["dur"] < draw["ts"] and shadows["ts"] + shadows["dur"] < draw["ts"] + draw["dur"]
    assert [(event["name"], event["ts"]) for event in events if event["ph"] == "i"] == [("swap", 15_000)]


@pytest.mark.slow
@pytest.mark.needs("speedscope", "chromium")
def test_speedscope_shows_the_slices(kit):
    trace = base64.b64encode(export(kit.open(shop()), "--format", "trace", "--comms", "short").encode()).decode()
    (kit.folder / "load.js").write_text(f'speedscope.loadFileFromBase64("run.json", "{trace}")')
    page = Browser(kit, SPEEDSCOPE, "canvas", f"#localProfilePath={kit.folder}/load.js&view=sandwich")
    wait_for(lambda: page.texts("tr td"), "the table")
    while "tid 102)" not in (shown := page.evaluate("document.body.innerText")):
        page.press("n")
        wait_for(lambda: page.evaluate("document.body.innerText") != shown, shown)
    cells = page.texts("tr td")
    page.close()
    totals = Counter()
    for total, name in zip(cells[::3], cells[2::3]):
        number, unit = re.match(r"([\d.]+)(\S+)", total).groups()
        totals[name.split()[0]] += float(number) * {"s": SECOND, "ms": MS, "µs": 1000, "ns": 1}[unit] / MS
    assert totals == {"running": 160, "runnable": 30, "sleeping": 250}


@pytest.mark.needs("promtool")
def test_openmetrics_has_base_units_and_labels(kit):
    metrics = check_metrics(export(kit.open(shop()), "--format", "openmetrics", "--view", "summary,hotspots,threads,locks"))
    assert metrics.items() >= {
        'lanetop_run_duration_seconds{event="cpu-clock"}': 1, 'lanetop_run_samples{event="cpu-clock"}': 1000,
        'lanetop_hotspots_self_ratio{dso="shop",symbol="parse",event="cpu-clock"}': 0.15,
        'lanetop_threads_runnable_seconds{pid="100",tid="101",comm="long"}': 0.015,
        'lanetop_locks_wait_seconds{pid="100",object="queue_mu",address="0x404040",kind="mutex"}': 0.31}.items()
    metrics = check_metrics(export(kit.open(game()), "--format", "openmetrics", "--view", "markers,frames"))
    assert metrics['lanetop_markers_self_seconds{name="shadows",kind="slice"}'] == 0.184
    assert metrics['lanetop_frames_janky{pid="300",comm="game",surface="Frames"}'] == 1


def test_a_snapshot_becomes_a_folder(kit):
    export(kit.open(game()), "--format", "snapshot", "-o", "out")
    folder = kit.folder / "out"
    assert sorted(path.name for path in folder.iterdir()) == \
        ["arrays.csv", "draw-1-array-2.bin", "draw-1.obj", "draws.csv", "program-1.vert", "resources.csv", "texture-5.png",
         "textures.csv"]
    assert read_png(folder / "texture-5.png") == TEXTURE[::-1] and (folder / "program-1.vert").read_bytes() == VERTEX_SHADER
    assert struct.unpack("8f", (folder / "draw-1-array-2.bin").read_bytes()) == CORNERS
    assert [row["call"] for row in csv.DictReader((folder / "draws.csv").read_text().splitlines())] == \
        ["glDrawElements", "glClear"]
    before = sorted(kit.folder.rglob("*"))
    kit.run("export", "-o", "out", "--format", "snapshot").assert_refused(1, "out")
    kit.run("export", "-o", "new.snapshot", "--snapshot", 4).assert_refused(1, "no snapshot of frame 4")
    kit.run("export", "--format", "snapshot").assert_refused(2, "-o FOLDER")
    assert sorted(kit.folder.rglob("*")) == before


@pytest.mark.parametrize("name", ["out.trace", "out.pprof", "out.csv", "out.html"])
def test_a_failed_export_keeps_the_earlier_file(kit, name):
    (kit.open(shop()).folder / "real").write_text("good")
    (kit.folder / "real").chmod(0o640)
    (kit.folder / name).symlink_to("real")
    result = kit.run("export", "-o", name, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.status == 1 and "File too large" in result.err and (kit.folder / name).read_text() == "good"
    export(kit, "-o", name)
    assert (kit.folder / name).is_symlink() and (kit.folder / "real").stat().st_mode & 0o777 == 0o640
    assert (kit.folder / "real").stat().st_size > 100 and not list(kit.folder.glob(".lanetop*"))


@pytest.mark.parametrize("flags, words", [
    (["-o", "a.csv", "--view", "threads,cpus"], "one view"), (["-o", "a.folded", "--view", "threads"], "holds only"),
    (["-o", "-", "--format", "snapshot"], "folder"), ([], "--format"),
    (["--format", "folded", "-o", "./lanetop.data"], "overwrite"),
])
def test_an_export_that_cannot_be_made_writes_nothing(kit, flags, words):
    kit.open(shop()).run("export", *flags).assert_refused(2, words)
    assert {path.name: path.read_bytes() for path in kit.folder.iterdir()} == {"lanetop.data": shop().data()}


def test_the_last_of_many_events_has_its_inlined_functions(kit, pprof):
    """Each event needs debug information that no earlier one did, and a query is repeated only a few times."""
    program, run = DebugProgram(kit), Recording(100)
    thread = run.process("program", pid=7).main
    lines = [("main", "outer();"), ("outer", "sink += 1;"), ("outer", "callee();"), ("callee", "sink += 6;"),
             ("outer", "sink += 3;")]
    for number, line in enumerate(lines):
        run.samples(f"event{number}", thread).add(number, value=9, stack=thread.stack([program.frame(*line)]))
    kit.open(run)
    assert ("inlined", 9) in kit.report("events").values("events", "symbol event4")
    assert "inlined" in pprof()("-top", "-sample_index=event4")
