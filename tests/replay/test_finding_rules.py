"""Each finding, on a recording that shows its cause, and on one that falls just short of its threshold.

A share is of thread time unless a test says otherwise. Thread time is the time running, runnable, and waiting for locks or I/O.
The tests check the names and figures in a finding's sentence, and not its other words.
"""
import re

import pytest
from builder import BLOCKED, Recording
from harness import MS
from scenarios import LOCK, UNLOCK, deadlock, game, shop


def findings(kit, run, *flags):
    return kit.open(run).report("findings", *flags).rows("findings")


def kinds(kit, run):
    return [row["kind"] for row in findings(kit, run)]


def assert_finding(row, kind, share_pct, view, *facts):
    """The sentence must have the facts, in this order."""
    assert (row["kind"], row["share_pct"], row["view"]) == (kind, pytest.approx(share_pct, rel=1e-5), view)
    assert re.search(".*".join(rf"(?<![\d.]){re.escape(fact)}" for fact in facts), row["text"]), row["text"]


def one_thread(**options):
    """On a machine with one CPU, no program counts as serial."""
    run = Recording(1000, **{"cpus": 1, **options})
    return run, run.process("app", pid=7).main


def works_evenly(thread, length, cpu=0):
    """No function has the 40% of the CPU time that would be a finding."""
    for name in "abcde":
        thread.runs(length // 5, f"main;{name}", cpu)
    return thread


def test_a_healthy_or_idle_program_has_no_finding(kit):
    run, thread = one_thread()
    works_evenly(thread, 1000)
    assert kinds(kit, run) == []
    run, thread = one_thread(cpus=2)
    thread.runs(10, "main").waits(990, "sleep", "nanosleep", "main")
    assert kinds(kit, run) == []


def test_a_lock_and_its_holder(kit):
    (row,) = findings(kit, shop())
    assert_finding(row, "lock", 100 * 310 / (1000 + 85 + 310 + 100), "locks", "queue_mu", "21%", "310ms", "long (101)", "81%",
                   "rebalance")
    assert (row["pid"], row["object"], row["address"]) == (100, "queue_mu", "0x404040")


@pytest.mark.parametrize("wait, expected", [(100, ["lock"]), (95, [])])
def test_a_lock_needs_a_tenth_of_the_thread_time(kit, wait, expected):
    run, thread = one_thread()
    works_evenly(thread, 1000 - wait).waits_for(thread.process.lock("mu", 0x10), wait, f"main;{LOCK}")
    assert kinds(kit, run) == expected


def test_many_locks_that_matter_only_together(kit):
    run, thread = one_thread()
    for number, wait in enumerate((70, 90, 60, 80), 1):
        works_evenly(thread, 175).waits_for(thread.process.lock(f"mu{number}", number), wait, f"main;{LOCK}")
    (row,) = findings(kit, run)
    assert_finding(row, "lock", 30, "locks", "4 ", "30%", "300ms", "mu2")


def test_a_deadlock_comes_first_and_its_locks_are_not_findings(kit):
    first, *others = findings(kit, deadlock())
    assert_finding(first, "deadlock", 100, "deadlocks", "transfer (401)", "take_both < transfer", "journal_mu", "audit (402)",
                   "audit (402)", "take_both < audit", "accounts_mu", "transfer (401)")
    assert [row["kind"] for row in others] == ["function"]


def test_io(kit):
    run, thread = one_thread()
    works_evenly(thread, 300).waits(450, "io", "/data/journal", "main;save;libc.so.6`fsync", BLOCKED)
    works_evenly(thread, 100).waits(150, "io", "/data/index", "main;load;libc.so.6`read", BLOCKED)
    (row,) = findings(kit, run)
    assert_finding(row, "io", 60, "waits", "I/O", "60%", "600ms", "75%", "/data/journal", "save")
    assert row["object"] == "/data/journal"


def test_a_helper_that_sits_in_one_read_is_no_finding(kit):
    run, thread = one_thread()
    works_evenly(thread, 500).sleeps(500)
    thread.process.thread("helper").waits(1000, "io", "pipe:[5]", "listen;libc.so.6`read")
    assert kinds(kit, run) == []


@pytest.mark.parametrize("blocked", [200, 195])
def test_blocked_time_needs_a_fifth_of_the_thread_time(kit, blocked):
    run, thread = one_thread()
    works_evenly(thread, 1000 - blocked).is_blocked(blocked)
    rows = findings(kit, run)
    assert len(rows) == (blocked == 200)
    for row in rows:
        assert_finding(row, "blocked", 20, "threads", "blocked", "20%", "200ms")


def test_threads_that_wait_for_a_cpu(kit):
    run, thread = one_thread()
    threads = [thread, *(thread.process.thread("more") for _ in range(3))]
    for turn, thread in enumerate(threads):
        works_evenly(thread.is_runnable(250 * turn) if turn else thread, 250).is_runnable(750 - 250 * turn)
    (row,) = findings(kit, run)
    assert_finding(row, "runnable", 75, "concurrency", "75%", "3.000s", "4.0 ", "1.0 ", "1 CPU")


@pytest.mark.parametrize("function", ["pthread_spin_lock", "sched_yield"])
def test_spinning(kit, function):
    run, thread = one_thread()
    works_evenly(thread, 650).runs(350, f"main;take_job;libc.so.6`{function}")
    (row,) = findings(kit, run)
    assert_finding(row, "spin", 35, "hotspots", "35%", "350ms", function, "take_job")
    result = kit.report("hotspots,concurrency")
    assert result.values("hotspots", "symbol overhead_pct")[:2] == [(function, 35), (result.rows("hotspots")[1]["symbol"], 0)]
    assert result.milliseconds("concurrency", "threads overhead_ns") == [(0, 0), (1, 350)]


def test_a_serial_phase(kit):
    """One thread works for 600 ms, and two for 400 ms."""
    run, thread = one_thread(cpus=2)
    works_evenly(thread.runs(450, "main;parse_input").runs(150, "main;check"), 400)
    works_evenly(thread.process.thread("second", start=600), 400, cpu=1)
    (row,) = findings(kit, run)
    assert_finding(row, "serial", 100 * 600 / 1400, "concurrency", "60%", "600ms", "2 CPUs", "parse_input", "75%")


def test_threads_that_take_turns_at_a_lock_are_not_called_serial(kit):
    run, first = one_thread(cpus=2)
    second, lock = first.process.thread("second"), first.process.lock("mu", 0x10)
    works_evenly(first, 500).unlocks(lock, f"main;{UNLOCK}").waits_for(lock, 500, f"main;{LOCK}")
    works_evenly(second.waits_for(lock, 500, f"main;{LOCK}"), 500).unlocks(lock, f"main;{UNLOCK}")
    assert kinds(kit, run) == ["lock"]


@pytest.mark.parametrize("length", [400, 395])
def test_a_function_needs_40_percent_of_the_cpu_time(kit, length):
    run, thread = one_thread()
    works_evenly(thread.runs(length, "main;solve"), 1000 - length)
    rows = findings(kit, run)
    assert len(rows) == (length == 400)
    for row in rows:
        assert_finding(row, "function", 40, "hotspots", "solve", "40%", "400ms")


def test_throttling_explains_the_wait_for_a_cpu(kit):
    run, thread = one_thread(cpus=2)
    works_evenly(thread, 300).is_runnable(700)
    run.total("throttled time of /pod", {0: 700 * MS}, "cgroup.throttled", "ns")
    run.level("CPU quota of /pod", {0: 30}, "cgroup.quota", "%")
    (row,) = findings(kit, run)
    assert_finding(row, "throttled", 70, "counters", "/pod", "700ms", "1.000s", "0.3 CPUs")


@pytest.mark.parametrize("busy", [97, 89, 0])
def test_the_gpu_is_the_limit_from_90_percent_on(kit, busy):
    """The share is of the range."""
    run, thread = one_thread()
    run.level("card0 busy", {0: busy}, "gpu.busy", "%")
    run.level("card0 use", {0: busy * 80 / 97}, "gpu.use", "%", task=thread.sleeps(1000).process)
    rows = findings(kit, run)
    assert len(rows) == (busy == 97)
    for row in rows:
        assert_finding(row, "gpu", 97, "counters", "card0", "97%", "80%")


@pytest.mark.parametrize("cause, facts", [("work", ["prepare_scene", "100%"]), ("wait", ["app", "pipe:[5]", "load_texture"])])
def test_a_gpu_that_is_idle_for_a_while(kit, cause, facts):
    """The share is of the range."""
    run, thread = one_thread()
    run.level("card0 busy", {0: 95, 300: 2, 800: 95}, "gpu.busy", "%")
    thread.sleeps(300)
    if cause == "work":
        thread.runs(500, "main;prepare_scene")
    else:
        thread.waits(500, "io", "pipe:[5]", "main;load_texture;libc.so.6`read")
    (row,) = [row for row in findings(kit, run) if row["kind"] == "starved"]
    assert_finding(row, "starved", 50, "counters", "card0", "50%", "500ms", "0.300s", "0.800s", *facts)


def test_a_gpu_with_room_beside_a_cpu_with_none(kit):
    run, thread = one_thread()
    run.level("card0 busy", {0: 30}, "gpu.busy", "%")
    run.level("card0 use", {0: 30}, "gpu.use", "%", task=thread.process)
    thread.runs(600, "main;animate").runs(400, "main;submit")
    starved, function = findings(kit, run)
    assert_finding(starved, "starved", 70, "counters", "card0", "70%", "700ms", "animate", "60%")
    assert_finding(function, "function", 60, "hotspots", "animate")


def test_a_janky_frame_with_its_function_and_its_marker(kit):
    """The share is of the range."""
    (row,) = [row for row in findings(kit, game()) if row["kind"] == "jank"]
    assert_finding(row, "jank", 10, "slow_frames", "1 of 46", "frame 21", "100ms", "20.0ms", "rebuild_the_world", "80%",
                   "'update'")
    assert "jank" not in [row["kind"] for row in findings(kit, game(), "--to", "400ms")]


@pytest.mark.parametrize("cause, facts", [("wait", ["app", "/data/level", "load_level", "80%"]), ("gpu", ["GPU", "90%"])])
def test_janky_frames_that_wait(kit, cause, facts):
    run, thread = one_thread(plugins=("cpu_sampler", "thread_states", "locks", "frames"))
    surface = thread.process.surface()
    for number in range(1, 43):
        janky = number in (10, 30)
        with surface.frame(thread, janky, passes={"scene": 90 if janky and cause == "gpu" else 5}):
            works_evenly(thread, 20)
            if janky:
                thread.sleeps(80) if cause == "gpu" else thread.waits(80, "io", "/data/level", "main;load_level")
    (row,) = findings(kit, run)
    assert_finding(row, "jank", 20, "slow_frames", "2 of 42", "frame 10", "100ms", "20.0ms", *facts)


@pytest.mark.parametrize("metrics, share, facts", [
    ({"back-end bound": 60}, 60, ["60%", "back-end bound"]), ({"back-end bound": 49}, None, []),
    ({"bad speculation": 30}, 30, ["30%", "bad speculation"]), ({"front-end bound": 45}, 45, ["45%", "front-end bound"]),
    ({"branch miss rate": 20, "instructions per cycle": 0.5}, 20, ["20%", "mispredicted", "0.50"]),
    ({"branch miss rate": 20, "instructions per cycle": 1.5}, None, []),
    ({"back-end stalls": 70, "instructions per cycle": 0.5}, 70, ["70%", "back end"]),
    ({"front-end stalls": 55, "instructions per cycle": 0.5}, 55, ["55%", "front end"]),
    ({"cache miss rate": 50, "cache misses per 1000 instructions": 20, "instructions per cycle": 0.5}, 50, ["50%", "cache"]),
    ({"cache miss rate": 100, "cache misses per 1000 instructions": 0.1, "instructions per cycle": 0.5}, None, []),
])
def test_what_the_hardware_counters_show(kit, metrics, share, facts):
    """The share is the metric's own value."""
    run, _ = one_thread()
    run.counts({"cycles": 1e9})
    for name, value in metrics.items():
        run.metric(name, f"{value} * cycles / cycles")
    rows = findings(kit, run)
    assert len(rows) == bool(share)
    for row in rows:
        assert_finding(row, "hardware", share, "counters", *facts)


def test_findings_are_ranked_and_follow_the_range(kit):
    run, thread = one_thread()
    thread.runs(250, "main;solve").is_blocked(300).waits_for(thread.process.lock("mu", 0x10), 450, f"main;{LOCK}")
    assert [(row["kind"], row["share_pct"]) for row in findings(kit, run)] == [("lock", 45), ("blocked", 30), ("function", 25)]
    assert [(row["kind"], row["share_pct"]) for row in findings(kit, run, "--to", "250ms")] == [("function", 100)]
