"""Other programs take our files."""
import base64
import csv
import json
import re
import resource
import shutil
import subprocess
from collections import Counter, defaultdict

import pytest
from browser import Browser
from harness import DAEMONS, MS, ROOT, SECOND, SPEEDSCOPE, wait_for
from recording_format import write
from requirements import require

RELEASED = ROOT / "tests/released/1.0/run.data"
HOSTILE = '</script>"\\;\n'


def record(kit, *arguments, who="any"):
    assert kit.run("record", *arguments, who=who).status == 0


def export(kit, *arguments):
    result = kit.run("export", *arguments)
    assert result.status == 0, result.err
    return result.out


@pytest.fixture(scope="session")
def pprof(tmp_path_factory):
    require("go")

    def run(path, *flags):
        return subprocess.check_output(["go", "tool", "pprof", "-symbolize=none", *flags, path], text=True,
                                       env={"PATH": "/usr/bin:/bin", "HOME": tmp_path_factory.getbasetemp()})
    return run


def top(text):
    return {name: int(flat) for flat, name in re.findall(r"^ *(\d+)(?:ns)? +(?:\S+ +){4}(.+)$", text, re.MULTILINE)}


def check_metrics(text):
    subprocess.run([DAEMONS / "usr/bin/promtool", "check", "metrics"], input=text.encode(), check=True)
    series = [line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#"]
    assert text.endswith("# EOF\n") and text.count("# EOF") == 1 and len(dict(series)) == len(series)
    return {name: float(value) for name, value in series}


@pytest.mark.parametrize("flags", [[], ["--from", 0.1, "--to", 0.3, "--dsos", "shares"]])
def test_pprof_shows_the_same_functions(kit, pprof, flags):
    record(kit, kit.workload("shares"), 0.5)
    export(kit, "--format", "pprof", "-o", "out", *flags)
    theirs = top(pprof(kit.folder / "out", "-top", "-unit=ns", "-nodefraction=0"))
    for row in kit.report("hotspots", "--sort", "symbol", *flags).rows("hotspots")[:3]:
        assert abs(theirs[row["symbol"]] - row["self"]) <= 20
    assert next(iter(theirs)) == "sixty"


@pytest.mark.needs("root")
def test_pprof_has_waits_and_threads(kit, pprof):
    record(kit, kit.workload("contend"), "mutex", 20000, 0.6, who="root")
    export(kit, "-o", "out.pprof")
    text = pprof(kit.folder / "out.pprof", "-top", "-unit=ns", "-sample_index=wait", "-tagfocus=wait=mutex")
    assert sum(top(text).values()) == pytest.approx(kit.report("locks").rows("locks")[0]["wait_ns"], rel=0.02) and \
        "pop_job" in text
    assert re.search(r"thread:.*\n.*: long\n", pprof(kit.folder / "out.pprof", "-tags"))


@pytest.mark.needs("root")
def test_the_trace_has_totals_nesting_flows_and_counters(kit):
    record(kit, kit.workload("contend"), "mutex", 5000, 0.8, who="root")
    flags = ["--from", 0.1, "--to", 0.7]
    events = json.loads(export(kit, "--format", "trace", *flags))["traceEvents"]
    lanes, totals = defaultdict(list), Counter()
    for event in (event for event in events if event["ph"] == "X"):
        lanes[event["pid"], event["tid"]].append((round(event["ts"] * 1000), round(event["dur"] * 1000)))
        totals[event["tid"] if event["cat"] == "thread.state" else event["cat"], event["name"]] += round(event["dur"] * 1000)
    assert set(lanes) <= {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    assert all(start + length <= after for lane in lanes.values() for (start, length), (after, _) in zip(lane, lane[1:]))
    ends = {(event["tid"], round((event["ts"] + event["dur"]) * 1000)): event["ts"] + event["dur"] for event in events
            if event["ph"] == "X"}
    assert all(ends.get((event["tid"], round(event["ts"] * 1000)), 0) <= event["ts"] for event in events if event["ph"] == "X")
    report = kit.report("threads,locks,counters", *flags)
    for row in report.rows("threads"):
        assert all(totals[row["tid"], state] == row[state + "_ns"] for state in ("running", "runnable", "sleeping"))
    assert totals["wait", "queue_mu"] == report.by("locks", "object")["queue_mu"]["wait_ns"]
    flows = [event for event in events if event["ph"] in "sf"]
    assert len(flows) > 20 and sorted(event["id"] for event in flows if event["ph"] == "s") == \
        sorted({event["id"] for event in flows if event["ph"] == "f"})
    for event in flows:
        assert any(0 <= round(event["ts"] * 1000) - start < length for start, length in lanes[event["pid"], event["tid"]])
    resident = report.by("counters", "role")["memory.resident"]
    assert max(event["args"]["bytes"] for event in events if event["name"] == resident["track"]) == resident["max"]


@pytest.mark.needs("speedscope", "chromium")
def test_speedscope_shows_the_slices(kit):
    record(kit, "--preset", "concurrency", "sh", "-c", f"sleep 0.2; exec {kit.workload('shares')} 0.3")
    trace = base64.b64encode(export(kit, "--format", "trace", "--comms", "shares").encode()).decode()
    (kit.folder / "load.js").write_text(f'speedscope.loadFileFromBase64("run.json", "{trace}")')
    thread = kit.report("threads").by("threads", "comm")["shares"]
    page = Browser(kit, SPEEDSCOPE, "canvas", f"#localProfilePath={kit.folder}/load.js&view=sandwich")
    wait_for(lambda: page.texts("tr td"), "the table")
    while f"tid {thread['tid']})" not in page.evaluate("document.body.innerText"):
        shown = page.evaluate("document.body.innerText")
        page.press("n")
        wait_for(lambda: page.evaluate("document.body.innerText") != shown, shown)
    cells = page.texts("tr td")
    page.close()
    totals = Counter()
    for total, name in zip(cells[::3], cells[2::3]):
        number, unit = re.match(r"([\d.]+)(\S+)", total).groups()
        totals[name.split()[0]] += float(number) * {"s": SECOND, "ms": MS, "µs": 1000, "ns": 1}[unit]
    for state in ("running", "runnable", "sleeping"):
        assert totals[state] == pytest.approx(thread[state + "_ns"], rel=0.005, abs=10)


def test_the_series_give_the_counters_means(kit):
    record(kit, "--poll", 20, kit.workload("shares"), 0.4)
    rows = list(csv.DictReader(export(kit, "--csv", "--view", "series").splitlines()))
    assert [int(row["start_ns"]) for row in rows] == sorted(int(row["start_ns"]) for row in rows)
    counter = kit.report("counters").by("counters", "role")["cpu.time"]
    steps = [(float(row["value"]), int(row["duration_ns"])) for row in rows if int(row["id"]) == counter["id"]]
    assert len(steps) > 2 and sum(value * ns for value, ns in steps) / sum(ns for _,
                                                                           ns in steps) == pytest.approx(counter["mean"])


@pytest.mark.needs("promtool")
def test_a_hostile_name_stays_text(kit, pprof):
    program = shutil.copy(kit.workload("shares"), kit.folder / HOSTILE.replace("/", ""))
    subprocess.run(["objcopy", "--redefine-sym", f"sixty={HOSTILE}".replace("\n", "\x1b"), program], check=True)
    record(kit, program, 0.2)
    events = json.loads(export(kit, "--format", "trace"))["traceEvents"]
    assert HOSTILE.replace("/", "") in [event["args"]["name"] for event in events if event["ph"] == "M"]
    export(kit, "-o", "out.gz")
    assert next(iter(top(pprof(kit.folder / "out.gz", "-top", "-unit=ns")))) == HOSTILE.replace("\n", "\\x1b")
    assert any(r'symbol="</script>\"\\;\\x1b"' in name for name in check_metrics(export(kit, "--format", "openmetrics")))


@pytest.mark.needs("promtool")
def test_openmetrics_replaces_its_file_each_interval(kit):
    path, seen = kit.folder / "lanetop.prom", {}
    process = kit.start(kit.lanetop, "--format", "openmetrics", "-o", path, "--interval", 200, "--plugins", "+pmu_counters",
                        kit.workload("contend"), "mutex", 5000, 1.1)
    while process.poll() is None:
        if path.exists():
            seen[path.read_text()] = True
    assert kit.finish(process).status == 0 and len(seen) >= 3 and all(text.endswith("# EOF\n") for text in seen)
    metrics = check_metrics(list(seen)[1])
    assert metrics['lanetop_run_duration_seconds{event="cpu-clock"}'] == 0.2 and not list(kit.folder.glob(".lanetop*"))
    assert any(re.match(r'lanetop_locks_wait_seconds\{.*object="queue_mu"', name) for name in metrics)


@pytest.mark.parametrize("name", ["out.trace", "out.pprof", "out.csv"])
def test_a_failed_export_keeps_the_good_file(kit, name):
    record(kit, kit.workload("shares"), 0.2)
    (kit.folder / "real").write_text("good")
    (kit.folder / "real").chmod(0o640)
    (kit.folder / name).symlink_to("real")
    result = kit.run("export", "-o", name, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.status == 1 and "File too large" in result.err and (kit.folder / name).read_text() == "good"
    export(kit, "-o", name)
    assert (kit.folder / name).is_symlink() and (kit.folder / "real").stat().st_mode & 0o777 == 0o640
    assert (kit.folder / "real").stat().st_size > 100 and not list(kit.folder.glob(".lanetop*"))


@pytest.mark.threads
def test_rotated_files_stand_alone_and_only_the_newest_stay(kit):
    (kit.folder / "app-20200101T000000Z.data").write_text("another run's")
    result = kit.run("record", "--rotate", 1, "--keep", 2, "--duration", 3, "-o", "app.data", kit.workload("shares"), 60)
    assert result.status == 0 and result.err.count("recorded app-") == 3
    other, *ours = sorted(kit.folder.glob("app*"))
    assert len(ours) == 2 and other.read_text() == "another run's"
    for second, path in enumerate(ours, 1):
        report = kit.report("summary,hotspots,threads", "-i", path)
        assert report.table("summary")["from_ns"] == second * SECOND and report.summary["duration_ns"] < SECOND + 50 * MS
        assert report.rows("hotspots")[0]["symbol"] == "sixty" and 200 < report.summary["samples"] < 1050
        assert report.rows("threads")[0]["unknown_ns"] == 0 and not re.search("cut short|memory", report.notes("summary"))


@pytest.mark.parametrize("arguments, status, words", [
    (["record", "--keep", 3], 2, ["--rotate"]), (["record", "--rotate", 0.1], 2, ["at least 1s"]),
    (["record", "--rotate", 1, "-o", "-"], 2, ["--rotate"]), (["record", "--rotate", 1, "-o", "no/folder"], 1, ["no/folder"]),
    (["--format", "pprof", "--interval", 100], 2, ["one range"]), (["--format", "trace", "--view", "threads"], 2, ["holds only"]),
])
def test_wrong_requests(kit, arguments, status, words):
    kit.run(*arguments, "touch", "ran").assert_refused(status, *words)
    assert not (kit.folder / "ran").exists()


@pytest.mark.threads
def test_e_exports_the_range(kit, terminal):
    terminal.start(kit.workload("shares"), 0.4)
    terminal.wait(r"ENDED[\s\S]*sixty")
    terminal.keys("3", "v", *"llllllllll", "v")
    for name, said in [("out.csv", "Exported"), ("out.doc", "End the name"), ("no/out.trace", "Cannot write"),
                       ("out.trace", "as trace")]:
        terminal.keys("e", "C-u")
        terminal.type(name + "\r")
        terminal.wait(said)
    (row,) = csv.DictReader(wait_for((kit.folder / "out.csv").read_text, "it").splitlines())
    assert 0 < int(row["to_ns"]) - int(row["from_ns"]) < 200 * MS
    events = json.loads((kit.folder / "out.trace").read_text())["traceEvents"]
    assert sum(round(event["dur"] * 1000) for event in events if event["name"] == "running") == int(row["running_ns"])


@pytest.mark.parametrize("flags, words", [
    (["-o", "a.csv", "--view", "threads,cpus"], "one view"), (["-o", "a.folded", "--view", "threads"], "holds only"),
    (["-o", "-", "--format", "snapshot"], "folder"),
])
def test_an_export_that_its_file_cannot_hold(kit, flags, words):
    kit.run("export", RELEASED, *flags).assert_refused(2, words)
    assert not (kit.folder / flags[1]).exists()


@pytest.mark.parametrize("view, label", [("markers", "name"), ("frames", "surface")])
def test_openmetrics_names_markers_and_surfaces(kit, view, label):
    text = export(kit, RELEASED, "--format", "openmetrics", "--view", view)
    names = {row[label] for row in kit.report(view, "-i", RELEASED).rows(view)}
    assert names and set(re.findall(rf'{label}="(.*?)"', text)) == names


def test_pprof_takes_the_program_for_the_main_binary(kit, pprof):
    (kit.folder / "lanetop.data").write_bytes(write(
        9 * MS, [(1, MS, 0, 0, MS, 0, 3, 0, -1, 0)],
        strings=list(enumerate(["cpu-clock", "cpu.sample", "ns", "/gone/program", "/gone/libc.so.6", "[kernel]"], 1)),
        modules=[(n, 3 + n, 0, 0) for n in (1, 2, 3)], locations=[(n, n, 16) for n in (1, 2, 3)],
        nodes=[(n, n - 1, n) for n in (1, 2, 3)], tracks=[(1, 5, 0, 0, -1, 0, 1, 1, 2, 3, 0)]))
    export(kit, "-o", "a.pprof")
    assert "File: program\n" in pprof(kit.folder / "a.pprof", "-top")
