"""The top-level trace buffer, which is opened to the shell's user as on a phone. setprop and dumpsys are mocks."""
import re

import pytest
from guest import WORK
from harness import MS, ROOT, wait_for

TRACING = "/sys/kernel/tracing"
STATE = f"cd {TRACING}; cat tracing_on trace_clock buffer_size_kb set_event options/overwrite; cat /properties/debug.*"
PACKAGE = "com.example.game"


@pytest.fixture
def phone(guest):
    files = "tracing_on trace_clock buffer_size_kb options/overwrite events/sched/sched_switch/enable " \
        "events/sched/sched_waking/enable"
    guest.shell(f"cd {TRACING}; chmod 750 .; chown 0:2000 .; chmod 755 per_cpu per_cpu/* options events events/sched "
                "events/ftrace events/ftrace/print events/sched/sched_switch events/sched/sched_waking; "
                f"chmod 666 {files}; chmod 444 set_event current_tracer per_cpu/*/trace_pipe_raw events/header_page "
                "events/ftrace/print/format events/sched/sched_*/format; chmod 751 .; chmod 222 trace_marker; "
                f"chown 0:2000 {files} per_cpu/*/trace_pipe_raw; chmod 660 {files}; chmod 440 per_cpu/*/trace_pipe_raw; "
                f"echo 0 >tracing_on; echo 64 >buffer_size_kb; rm -f {WORK}/go; mkdir -p /properties; chmod 777 /properties; "
                "cd /properties; rm -f *; touch shown debug.atrace.app_0 debug.atrace.app_number; "
                "printf 0x40 >debug.atrace.tags.enableflags; chmod 666 *")
    before = guest.shell(STATE)
    yield guest
    after = guest.shell(STATE)
    guest.shell(f"chmod 700 {TRACING}")
    assert after == before


def marked(phone):
    return ["env", "ATRACE=1", phone.workload("marked", f"-I{ROOT}/core/include")]


def test_markers_and_the_scheduler_come_through_it(phone):
    result = phone.json("markers,threads,counters", "--plugins", "+markers", *marked(phone), "steps", 10)
    rows = result.by("markers", "name")
    assert {name: row["count"] for name, row in rows.items()} == {"step": 10, "parse": 10, "tick": 10}
    step_ns, parse_ns, marking_ns = map(int, re.search(r"truth (\d+) (\d+) (\d+)", result.err).groups())
    # The kernel reads its clock somewhere inside each write, which an emulated CPU makes slow.
    assert 0 <= rows["step"]["total_ns"] - step_ns <= marking_ns and 0 <= rows["parse"]["total_ns"] - parse_ns <= marking_ns
    assert result.by("counters", "track")["done"]["max"] == 10 and "runnable_ns" not in result.table("threads")["estimated"]
    wakers = {row["waker_tid"] for row in phone.json("slices", phone.workload("states"), "ping", 0.3).rows("slices")}
    assert len(wakers - {None}) >= 2


def test_faults_are_counted(phone):
    rows = phone.json("markers", "--plugins", "markers", *marked(phone), "faults").by("markers", "name")
    assert {name: rows[name]["count"] for name in rows if name[0] in "[pl"} == {
        "[end without begin]": 2, "[name cut short]": 1, "[nested too deeply]": 8, "[malformed]": 3, "[begin without end]": 1,
        "plain words": 1, "load": 1}


def test_harmonys_tags_are_turned_on_and_its_lines_are_read(phone):
    param = 'if [ $1 = get ]; then echo "$(cat /properties/$2) "; else printf %s "$3" >/properties/$2; fi'
    flags = "/properties/debug.hitrace.tags.enableflags"
    lines = ["B|$$|H:[a9,3d,0]#draw|I62|a=1", "E|$$|I62", "C|$$|H:level|3|I62"]
    phone.shell(f"cd /system/bin; mv getprop hitrace; echo '#!/bin/sh\n{param}' >param; chmod 755 param; "
                f"printf 4 >{flags}; chmod 666 {flags}")
    try:
        result = phone.json("markers,counters", "--plugins", "markers", "sh", "-c",
                            f"cat {flags} >&2; " + "; ".join(f'print -n "{line}" >{TRACING}/trace_marker' for line in lines))
        assert phone.shell(f"cat {flags}") == "4"
    finally:
        phone.shell(f"cd /system/bin; mv hitrace getprop; rm param {flags}")
    assert str(4 | 3 << 38 | 1 << 62) in result.err
    assert result.values("markers", "name count") == [("draw", 1)] and ("level", 3) in result.values("counters", "track max")


def test_another_tools_trace_is_left_alone(phone):
    phone.shell(f"cd {TRACING}; echo 1 >events/sched/sched_switch/enable; echo 1 >tracing_on")
    before = phone.shell(STATE)
    notes = phone.json("markers", "--plugins", "markers", "sleep", 0).notes("markers")
    after = phone.shell(STATE)
    phone.shell(f"cd {TRACING}; echo 0 >events/sched/sched_switch/enable; echo 0 >tracing_on")
    assert "another tool" in notes and after == before


@pytest.mark.parametrize("hidden", ["set_event", "current_tracer"])
def test_a_buffer_that_is_on_counts_as_busy_if_its_events_are_hidden(phone, hidden):
    phone.shell(f"cd {TRACING}; chmod 400 {hidden}")
    assert "another tool" not in phone.json("markers", "--plugins", "markers", "sleep", 0).notes("markers")
    phone.shell(f"echo 1 >{TRACING}/tracing_on")
    notes = phone.json("markers", "--plugins", "markers", "sleep", 0).notes("markers")
    phone.shell(f"echo 0 >{TRACING}/tracing_on")
    assert "another tool" in notes


def test_the_next_run_cleans_up_after_a_kill(phone):
    run = phone.start_lanetop("record", "--plugins", "markers", "sh", "-c", "echo $PPID $$; exec sleep 60")
    pids = run.stdout.readline().decode()
    assert phone.shell("cat /properties/debug.*") == "*10x104a" and "[mono]" in phone.shell(STATE)
    phone.shell(f"kill -9 {pids}")
    phone.finish(run)
    phone.json("markers", "--plugins", "markers", "sleep", 0)


@pytest.mark.measures
def test_an_apps_frames_by_the_framework_and_by_surfaceflinger(phone):
    app = phone.start_script(f"exec run-as {PACKAGE} sh -c 'exec -a {PACKAGE} {phone.workload('android_ui')} 40'")
    run = phone.start_lanetop("--format", "json", "--view", "frames,slow_frames,markers,threads", "--preset", "gpu",
                              "--app", PACKAGE, "--duration", 300)
    wait_for(lambda: "BLAST" in phone.shell("cat /properties/asked; exit 0"), "dumpsys")
    assert phone.shell("cat /properties/debug.atrace.app_0") == PACKAGE
    phone.shell("touch go")
    result = phone.finish(run)
    phone.finish(app)
    assert {row["surface"]: row["frames"] for row in result.rows("frames")} == {"UI frames": 40, "Shown frames": 40}
    assert {(row["surface"], row["frame"], row["janky"], row["duration_ns"] > 400 * MS)
            for row in result.rows("slow_frames")[:2]} == {("UI frames", 20, True, True), ("Shown frames", 20, True, True)}
    assert result.by("markers", "name")["DrawFrames"]["count"] == 40
    assert "runnable_ns" not in result.table("threads")["estimated"]
    assert "org." not in phone.shell("cat /properties/asked")


def test_frames_that_surfaceflinger_has_forgotten_are_no_jank(phone):
    app = phone.start_script(f"exec run-as {PACKAGE} sh -c 'exec -a {PACKAGE} {phone.workload('android_ui')} 0 100'")
    run = phone.start_lanetop("--format", "json", "--view", "frames", "--plugins", "frames", "--app", PACKAGE, "--duration", 300)
    wait_for(lambda: "BLAST" in phone.shell("cat /properties/asked; exit 0"), "dumpsys")
    phone.shell("touch go")
    result = phone.finish(run)
    phone.finish(app)
    (shown,) = result.rows("frames")
    assert shown["frames"] >= 60 and shown["max_ns"] < 17 * MS and "some are missing" in result.notes("frames")
