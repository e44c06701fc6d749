"""The kernel's events, from Perfetto's traces and from ftrace's text. traces.py tells the story."""
import zlib

import pytest
from harness import MS
from traces import STORY, at, bundle, ftrace, perfetto, perfetto_packets, systrace, write

FORMS = {
    "plain": lambda: perfetto(perfetto_packets()),
    "compact": lambda: perfetto(perfetto_packets(is_compact=True)),
    "deflated": lambda: perfetto([{50: zlib.compress(perfetto(perfetto_packets()))}]),
    # A frame of zstd with one block that is stored as it is.
    "zstd": lambda: perfetto([{133: b"\x28\xb5\x2f\xfd\0\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data}
                              for data in [perfetto(perfetto_packets())]]),
    "ftrace": ftrace,
    "trace-cmd": lambda: ftrace(style="trace-cmd"),
    "systrace": systrace,
    "old systrace": lambda: '<html>\n<script>\n  var linuxPerfData = "\\\n' + ftrace().replace("\n", "\\n\\\n") +
    '\\n";\n</script>\n',
    "in JSON": lambda: {"traceEvents": [], "systemTraceEvents": ftrace()},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_answers(kit, form):
    result = write(kit, FORMS[form]()).report("summary,threads,slices,markers,counters,frames,preemptions", "--limit", 0)
    assert (result.summary["cpu_ns"], result.summary["cpus"], result.summary["start_monotonic_ns"]) == (175 * MS, 2, at(0))
    assert result.milliseconds("threads", "pid tid comm running_ns runnable_ns blocked_ns switches") == [
        (10, 11, "RenderThread", 70, 10, 0, 2), (10, 10, "om.example.shop", 60, 10, 30, 2), (20, 20, "a b-1 [x]", 40, 0, 0, 1),
        (10, 30, "om.example.shop", 5, 5, 0, 1)]
    assert [(row["tid"], row["start_ns"] / MS, row["waker_tid"]) for row in result.rows("slices")
            if row["state"] == "runnable"] == \
        [(11, 10, 10), (30, 40, 11), (11, 45, None), (10, 60, None)]
    assert result.milliseconds("markers", "name total_ns self_ns") == [
        ("download", 40, 40), ("Choreographer#doFrame", 10, 5), ("DrawFrames", 10, 10), ("layout", 5, 5)]
    counters = result.by("counters", "track")
    assert (counters["cpu1 clock"]["mean"], counters["queue"]["last"]) == (pytest.approx(1.5e9), 3)
    assert result.milliseconds("frames", "pid frames max_ns") == [(10, 1, 24)]
    assert (10, 20, 10) in result.milliseconds("preemptions", "tid by_tid runnable_ns") and not result.notes("threads")


@pytest.mark.parametrize("form, command", [("plain", "com.example.shop --fast"), ("systrace", None)])
def test_a_process_has_its_whole_name(kit, form, command):
    assert write(kit, FORMS[form]()).report("processes").values("processes", "pid ppid comm threads command")[0] == \
        (10, 1, "com.example.shop", 3, command)


def test_ranges_findings_and_diff_work_as_on_a_recording(kit):
    write(kit, perfetto(perfetto_packets()))
    write(kit, ftrace([(2 * time, *rest) for time, *rest in STORY]), "slower")
    assert kit.report("summary", "--from", "20ms", "--to", "40ms", "--pids", 10).summary["cpu_ns"] == 30 * MS
    assert kit.report("summary", "--marker", "layout").summary["duration_ns"] == 5 * MS
    assert "runnable" in write(kit, ftrace([(20 * time, *rest) for time, *rest in STORY]),
                               "long").report("findings", "-i", "long", "--from", "1.2s", "--to", "1.4s").by("findings", "kind")
    compared = kit.run("diff", "--format", "json", "--view", "threads", "lanetop.data", "slower").expect()
    assert ("RenderThread", "running", 70, 140) in compared.milliseconds("threads_diff", "comm state before after")


def test_the_screen_shows_a_trace(kit, terminal):
    write(kit, perfetto(perfetto_packets()))
    terminal.start("view", "--ascii", size=(120, 40))
    terminal.wait(r"^> +10 .* com.example.shop --fast")
    terminal.keys("Tab")
    terminal.wait(r"cpu0 .*\n.*cpu1 [\s\S]*com.example.shop")


def test_only_one_of_the_two_wake_up_events_counts(kit):
    waking = [line for line in ftrace().splitlines(True) if "sched_waking" in line][0]
    later = waking.replace("sched_waking", "sched_wakeup").replace("5.010000", "5.013000")
    for text, \
            runnable in ((ftrace().replace(waking, waking + later), 10), (ftrace().replace("sched_waking", "sched_wakeup"), 10)):
        assert write(kit, text).report("threads", "--tids", 11).milliseconds("threads", "runnable_ns") == [runnable]
    result = write(kit, ftrace([event for event in STORY if event[3] not in ("waking", "interrupt")])).report("threads")
    assert "lacks wake-ups" in result.notes("threads") and "runnable_ns" in result.table("threads")["estimated"]


def test_an_idle_worker_of_an_old_kernel_is_not_blocked(kit):
    assert write(kit, ftrace().replace("prev_state=D", "prev_state=D|N")).report("threads", "--tids", 10).milliseconds(
        "threads", "sleeping_ns blocked_ns") == [(30, 0)]


LATER = [event for event in STORY if event[1] == 0 and event[0] >= 60]


@pytest.mark.parametrize("data, known", [
    (lambda: perfetto([bundle([event for event in STORY if event[1] == 0 and event[0] < 30]), bundle(LATER, lost=1)]), 14 + 40),
    (lambda: ftrace([event for event in STORY if event[1] == 0 and event[0] < 30]) + "CPU:0 [LOST 7 EVENTS]\n" + ftrace(LATER),
     14 + 40),
    (lambda: perfetto([perfetto_packets()[0], bundle(LATER, previous_end=at(59))]), 40),
    (lambda: ftrace([event for event in STORY if event[1] == 1]) + "##### CPU 0 buffer started ####\n" + ftrace(LATER), 40),
], ids=["perfetto", "ftrace", "perfetto ring", "ftrace ring"])
def test_lost_events_leave_a_hole(kit, data, known):
    result = write(kit, data()).report("threads", "--tids", 10)
    assert sum(result.milliseconds("threads", "running_ns runnable_ns sleeping_ns blocked_ns")[0]) == known
    assert "lost records here" in result.notes("threads")


def marks(*lines):
    return ftrace([(time, 0, tid, "mark", text) for time, tid, text in lines])


@pytest.mark.parametrize("begin, end, start, finish, counter", [
    ("B|10|H:draw|I62", "E|10|I62", "S|10|H:load|7|I62|net|a=1", "F|10|H:load|7|I62", "C|10|H:level|3|M0562"),
    ("B|10|H:[a92ab,3d,0]#draw|D3062|a=1|2", "E|10|D3062", "S|10|H:load|7|I62||a=1", "F|10|H:load|7|I62", "C|10|H:level|3|I62"),
    ("B|10|H:draw ", "E|10|", "S|10|H:load 7", "F|10|H:load 7", "C|10|H:level 3"),
    ("B|10|draw", "E", "G|10|track|load|7", "H|10|track|7", "C|10|level|3|Blob"),
])
def test_the_lines_of_hitrace_and_of_atrace(kit, begin, end, start, finish, counter):
    result = write(kit, marks((0, 10, counter), (1, 10, begin), (2, 10, start), (4, 10, end),
                              (9, 11, finish))).report("markers,counters")
    assert result.milliseconds("markers", "name total_ns") == [("load", 7), ("draw", 3)]
    assert result.values("counters", "track last") == [("level", 3)]


@pytest.mark.parametrize("first, resynced, drawn",
                         [(" 7001", "", " 7001"), (" 7001", " - resynced to 7003 in 8.3ms", " 7003"), ("", "", "")])
def test_a_frame_lasts_until_its_last_window_is_drawn(kit, first, resynced, drawn):
    inner = [(1, 10, "B|10|Choreographer#doFrame" + resynced), (13, 10, "E|10")] if resynced else []
    lines = [(0, 10, "B|10|Choreographer#doFrame" + first), (14, 10, "E|10"), *inner, (5, 11, "B|10|DrawFrames" + drawn),
             (9, 11, "E|10"),
             (12, 11, "B|10|DrawFrames" + drawn), (20, 11, "E|10"), (32, 11, "B|10|DrawFrames" + (drawn and " 7009")),
             (35, 11, "E|10")]
    assert write(kit, marks(*lines)).report("slow_frames").milliseconds("slow_frames", "duration_ns") == [20, 3]


def test_faulty_markers_are_counted(kit):
    deep = [(time, 10, text) for time, text in enumerate(["E|10"] + ["B|10|deep"] * 70 + ["E|10"] * 70)]
    result = write(kit, marks(*deep, (150, 10, "C|10|level|many"), (160, 10, "free text"))).report("markers")
    assert result.milliseconds("markers", "name count total_ns") == \
        [("deep", 64, 139), ("[malformed]", 1, None), ("free text", 1, None)]
    assert "without a beginning, which usually lies before the trace, are left out: 1." in result.notes("markers")
    assert "nested over 64 deep, are left out: 6." in result.notes("markers")


@pytest.mark.threads
@pytest.mark.parametrize("form", ["compact", "plain"])
def test_a_long_trace_is_merged_in_order(kit, form):
    write(kit, kit.start(kit.workload("write_trace"), form, 2500).communicate()[0])
    result = kit.report("summary,markers", "--limit", 0)
    assert result.summary["cpu_ns"] == 8 * 2500 * 80_000 and not result.notes("summary")
    assert set(result.values("markers", "count total_ns")) == {(200, 200 * 20_000)} and len(result.rows("markers")) == 100
