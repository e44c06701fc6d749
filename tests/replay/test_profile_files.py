"""Chrome's JSON, .cpuprofile, pprof, folded stacks and hiperf's files, and lanetop's own exports read back."""
import json

import pytest
import scenarios
from harness import MS
from traces import FOLDED, arguments_of, chrome_events, cpuprofile, hiperf, pprof, write

ARRAY = json.dumps(chrome_events())


@pytest.mark.parametrize("text", [ARRAY, ARRAY[:-1], ARRAY[:-1] + ",\n", ARRAY[:-1] + ",]", ARRAY[:-1] + ",{}]",
                                  f'{{"metadata": {{"a": [1]}}, "traceEvents": {ARRAY}, "b": 2}}'], ids=range(6))
def test_chromes_events(kit, text):
    result = write(kit, text).report("markers,counters,threads", "--limit", 0)
    assert result.milliseconds("markers", "name count total_ns self_ns") == [
        ("request", 2, 20, 14.9995), ("load", 2, 12, 12), ("other", 1, 10, 10), ("parse", 2, 5.0005, 5.0005),
        ("click", 1, None, None)]
    assert result.values("counters", "track last") == [("heap used", 5), ("heap total", 8)]
    assert result.values("threads", "pid comm") == [(7, "main"), (8, "[unknown]")] and not result.notes("markers")
    assert arguments_of(kit, "request") == {"url": "/a", "n": 2}


def test_names_for_ids_and_times_before_zero(kit):
    events = [{"ph": "X", "name": "kernel", "ts": time, "dur": "2", "pid": "GPU 0", "tid": "stream 7"} for time in (-5, 1.5)]
    result = write(kit, events).report("slices,processes")
    assert result.values("slices", "comm start_ns duration_ns") == [("stream 7", 0, 2000), ("stream 7", 6500, 2000)]
    assert result.values("processes", "comm") == ["GPU 0"]


def in_a_trace():
    profile = cpuprofile()
    nodes = [{**node, "children": [], "parent": {2: 1, 3: 2, 4: 1}.get(node["id"])} for node in profile["nodes"]]

    def part(name, tid, **data):
        return {"ph": "P", "name": name, "id": "0x1", "pid": 1, "tid": tid, "ts": 1000, "args": {"data": data}}
    return [part("Profile", 1, startTime=1000),
            part("ProfileChunk", 9, cpuProfile={"nodes": nodes[:2], "samples": [2]}, timeDeltas=[1000]),
            part("ProfileChunk", 9, cpuProfile={"nodes": nodes[2:], "samples": [3, 3, 4]}, timeDeltas=[1000, 2000, 3000])]


def oldest():
    def node(number, name, line, *children):
        return {"id": number, "functionName": name, "url": "/app/a.js", "lineNumber": line, "children": children}
    return {"head": node(1, "(root)", 0, node(2, "main", 1, node(3, "work", 7)), node(4, "(idle)", 0)), "startTime": 0.001,
            "samples": [2, 3, 3, 4], "timestamps": [2000, 3000, 5000, 8000]}


def with_stack_frames():
    frames = {"1": {"name": "main", "category": "/app/a.js"}, "2": {"name": "work", "category": "/app/a.js", "parent": 1},
              "3": {"name": "(idle)"}}
    return {"traceEvents": [], "stackFrames": frames,
            "samples": [{"ts": str(time), "pid": 1, "tid": "1", "sf": frame}
                        for time, frame in ((2000, 1), (3000, 2), (5000, 2), (8000, 3))]}


@pytest.mark.parametrize("make", [cpuprofile, in_a_trace, oldest, with_stack_frames])
def test_the_forms_of_v8s_profiles(kit, make):
    result = write(kit, make()).report("hotspots,source", "--function", "work")
    assert result.milliseconds("hotspots", "symbol dso samples self total") == \
        [("work", "a.js", 2, 5, 5), ("main", "a.js", 1, 1, 6)]
    assert result.values("source", "file_path line") == ([] if make is with_stack_frames else [("/app/a.js", 7)])
    assert kit.report("summary", "--from", "1ms").summary["samples"] == 2


def test_pprof(kit):
    result = write(kit, pprof()).report("summary,stacks,source", "--function", "work")
    assert [result.summary[name] for name in ("samples", "cpu_ns", "duration_ns", "event")] == [5, 50 * MS, 100 * MS, "cpu"]
    assert sorted(result.milliseconds("stacks", "comm stack samples self")) == [
        ("shop", "main", 1, 10), ("shop", "main;shop+0x123", 1, 10), ("shop", "main;work;sum", 3, 30)]
    assert result.values("source", "file line samples") == [("shop.go", 12, 3)]
    assert kit.report("hotspots", "--no-inline").values("hotspots", "symbol dso")[0] == ("work", "shop")
    assert kit.report("hotspots", "--event", "alloc/bytes").values("hotspots", "symbol self") == [("main", 512)]
    assert "has no times" in kit.report("hotspots", "--from", "10ms").notes("hotspots")


def test_pprof_with_missing_locations_and_negative_values(kit):
    result = write(kit, pprof([{1: (9, 1), 2: (1, MS, 0)}, {1: (1,), 2: (-1, -MS, 0)}])).report("stacks")
    assert result.values("stacks", "stack") == ["main;[unknown]"]
    assert "locations that the file lacks" in result.notes("stacks") and "negative values" in result.notes("stacks")


def test_folded_stacks(kit):
    result = write(kit, FOLDED).report("hotspots")
    assert sorted(result.values("hotspots", "symbol dso samples total")) == [
        ("a name with blanks", "[unknown]", 4, 4), ("memcpy", "libc.so.6", 1, 1), ("read", "[kernel]", 2, 2),
        ("work", "[unknown]", 4, 6)]
    assert not result.notes("hotspots")
    result = write(kit, "main;a 30000000000\nmain;b 10000000000\n" + "f;" * 50000 + "g 1\n").report("hotspots")
    assert result.values("hotspots", "symbol samples self") == [("a", 1, 3e10), ("b", 1, 1e10), ("g", 1, 1)]
    assert "over 2 million" in result.notes("hotspots") and "1 of 3 stacks are [truncated]" in result.notes("hotspots")


@pytest.mark.parametrize("data, has_lanes", [(FOLDED, False), (pprof(), False), (cpuprofile(), True)], ids=range(3))
def test_a_file_without_times_opens_with_the_lanes_hidden(kit, terminal, data, has_lanes):
    write(kit, data)
    terminal.start("view", "--ascii", size=(100, 30))
    terminal.wait(r"SELF.*\n[\s\S]* (work|sum) ")
    terminal.keys("Tab", "3")
    assert ("/column" in terminal.wait(r"\[3 Flame\][\s\S]*main").string) == has_lanes


def test_hiperf(kit):
    result = write(kit, hiperf()).report("stacks,summary,source", "--function", "onClick")
    assert sorted(result.values("stacks", "comm stack samples")) == [
        ("com.shop", "Run;el0_sync", 1), ("com.shop", "Run;onClick;Paint", 10), ("com.shop", "Run;serve", 1)]
    assert result.values("source", "file_path line") == [("src/main/ets/Index.ts", 12)]
    assert "damaged" not in result.notes("summary") and "hiperf record -p 700" in result.summary["target"]


def test_a_cut_file_of_hiperf_keeps_its_samples(kit):
    result = write(kit, hiperf()[:hiperf().index(b"sysmgr.elf") + 500]).report("summary")
    assert result.summary["samples"] == 4 and "cut short" in result.notes("summary") and "damaged" not in result.notes("summary")


def test_arkts_and_native_frames_have_a_lane_each(kit, terminal):
    write(kit, hiperf())
    terminal.start("view", "--ascii", size=(160, 50))
    terminal.wait(r"com.shop.*\|")
    terminal.keys("+", "Down", "+")
    lanes = terminal.wait(r"ArkTS Callstack([\s\S]*)Native Callstack([\s\S]*?)Findings")
    assert "onClick" in lanes[1] and "Paint" not in lanes[1] and "Paint" in lanes[2] and "onClick" not in lanes[2]


@pytest.mark.parametrize("scenario, form, view, columns", [
    ("shop", "folded", "hotspots", "symbol samples"), ("shop", "pprof", "hotspots", "symbol dso samples self total"),
    ("shop", "pprof", "stacks", "comm stack samples self"), ("odd_names", "pprof", "summary", "samples"),
    ("shop", "trace", "threads", "pid tid comm running_ns runnable_ns sleeping_ns blocked_ns switches"),
    ("shop", "trace", "cpus", "cpu tid running_ns"), ("shop", "trace", "waits", "tid kind waits wait_ns"),
    ("game", "trace", "markers", "name count total_ns self_ns"), ("game", "trace", "frames", "pid frames janky max_ns"),
    ("server", "trace", "latency", "name calls total_ns max_ns"), ("machine", "trace", "counters", "track pid min max"),
])
def test_our_own_exports_read_back_with_the_same_totals(kit, scenario, form, view, columns):
    kit.open(getattr(scenarios, scenario)()).run("export", "--format", form, "-o", "exported").expect()
    before, after = (kit.report(view, "--limit", 0, "-i", name).values(view, columns) for name in ("lanetop.data", "exported"))
    if form == "folded":
        before = [row for row in before if row[1]]
    assert before and sorted(map(str, after)) == sorted(map(str, before))
