"""The views of where threads spent their time. scenarios.py tells the story behind each figure."""
import pytest
from builder import LOST_EVENTS, LOST_SAMPLES, NOT_COLLECTED, RUNNABLE, SLEEPING, Recording
from harness import MS, SECOND
from scenarios import MIB, shop

STATE_COLUMNS = "running_ns runnable_ns sleeping_ns blocked_ns"


def test_summary(kit):
    assert kit.open(shop()).report("summary").summary.items() >= {
        "start_monotonic_ns": 5 * SECOND, "duration_ns": SECOND, "cpu_ns": (310 + 485 + 160 + 45) * MS, "processes": 2,
        "threads": 4, "samples": 1000, "truncated_samples": 0, "lost_samples": 0, "lost_events": 0, "own_cpu_ns": 7 * MS,
        "stolen_ns": None, "collected_ns": SECOND, "cpus": 2, "event": "cpu-clock", "target": "./shop --port 80"}.items()


def test_summary_of_a_range_and_of_some_threads(kit):
    kit.open(shop())
    columns = "duration_ns cpu_ns processes threads samples"
    assert kit.report("summary", "--to", "250ms").values("summary", columns) == [(250 * MS, 200 * MS, 2, 2, 200)]
    assert kit.report("summary", "--comms", "long,short").values("summary", columns) == [(SECOND, 645 * MS, 1, 2, 645)]
    assert kit.report("summary", "--cpu", 1).values("summary", "cpu_ns samples") == [((485 + 80) * MS, 485 + 80)]


def test_threads(kit):
    result = kit.open(shop()).report("threads")
    assert result.values("threads", "pid tid comm switches waited_most_on") == [
        (100, 101, "long", 2, "queue_mu"), (100, 100, "shop", 3, "/data/stock.db"), (100, 102, "short", 2, "queue_mu"),
        (200, 200, "logger", 1, None)]
    assert result.milliseconds("threads", f"{STATE_COLUMNS} unknown_ns lock_wait_ns io_wait_ns") == [
        (300 + 50 + 135, 10 + 5, 60, 0, 0, 60, 0), (200 + 30 + 80, 10 + 20, 560, 100, 0, 0, 100),
        (40 + 120, 20 + 10, 250, 0, 0, 250, 0), (45, 10, 800 + 145, 0, 0, 0, 0)]
    assert (result.table("threads")["estimated"], result.notes("threads")) == ([], "")


@pytest.mark.parametrize("start, end", [("250ms", "0.42"), ("0.25s", "420000us"), ("250000000ns", "420ms")])
def test_a_range_cuts_the_slices_at_its_ends(kit, start, end):
    result = kit.open(shop()).report("threads", "--from", start, "--to", end)
    assert (result.table("threads")["from_ns"], result.table("threads")["to_ns"]) == (250 * MS, 420 * MS)
    assert result.milliseconds("threads", f"comm {STATE_COLUMNS}") == [
        ("long", 70, 10, 0, 0), ("short", 40, 20, 20, 0), ("shop", 30, 10, 80, 50), ("logger", 0, 0, 170, 0)]


def test_a_range_after_the_end_is_empty_and_says_so(kit):
    result = kit.open(shop()).report("hotspots", "--from", "1h")
    assert not result.rows("hotspots") and "is empty" in result.notes("hotspots")


@pytest.mark.parametrize("flags, names", [
    (["--pids", 200], ["logger"]), (["--pids", "100,200"], ["long", "shop", "short", "logger"]), (["--tids", 100], ["shop"]),
    (["--tids", "102,200"], ["short", "logger"]), (["--comms", "short,long"], ["long", "short"]), (["--comms", "lo"], []),
    (["--pids", 100, "--comms", "long,logger"], ["long"]),
])
def test_filters_choose_threads(kit, flags, names):
    assert kit.open(shop()).report("threads", *flags).values("threads", "comm") == names


def test_a_view_says_when_it_cannot_apply_a_filter(kit):
    result = kit.open(shop()).report("threads", "--symbols", "parse", "--objects", "queue_mu")
    assert len(result.rows("threads")) == 4
    assert all(f"cannot apply {flag}" in result.notes("threads") for flag in ("--symbols", "--objects"))


def test_processes(kit):
    assert kit.open(shop()).report("processes").milliseconds("processes", "pid comm threads cpu_pct running_ns runnable_ns "
                                                                          "resident") == [
        (100, "shop", 3, 95.5, 310 + 485 + 160, 30 + 15 + 30, 20 * MIB), (200, "logger", 1, 4.5, 45, 10, None)]


def test_states(kit):
    result = kit.open(shop()).report("states", "--tids", "100,102")
    assert sorted(result.milliseconds("states", "comm state total_ns count mean_ns max_ns")) == [
        ("shop", "blocked", 100, 1, 100, 100), ("shop", "runnable", 30, 2, 15, 20),
        ("shop", "running", 310, 3, 310 * MS // 3 / MS, 200), ("shop", "sleeping", 560, 1, 560, 560),
        ("short", "runnable", 30, 2, 15, 20), ("short", "running", 160, 2, 80, 120), ("short", "sleeping", 250, 1, 250, 250)]
    assert result.milliseconds("states", "total_ns") == [560, 310, 250, 160, 100, 30, 30]


def test_a_move_to_another_cpu_does_not_end_a_state(kit):
    run = Recording(100)
    run.process("mover", pid=7).main.runs(30, cpu=0).runs(70, cpu=1)
    result = kit.open(run).report("states,cpus")
    assert result.milliseconds("states", "state count max_ns") == [("running", 1, 100)]
    assert result.milliseconds("cpus", "cpu running_ns") == [(1, 70), (0, 30)]


def test_cpus(kit):
    rows = [(1, 100, 101, "long", 485), (0, 100, 100, "shop", 230), (0, 100, 102, "short", 160), (1, 100, 100, "shop", 80),
            (0, 200, 200, "logger", 45)]
    assert kit.open(shop()).report("cpus").milliseconds("cpus", "cpu pid tid comm running_ns") == rows
    assert kit.report("cpus", "--cpu", 0).milliseconds("cpus", "cpu pid tid comm running_ns") == [r for r in rows if not r[0]]


@pytest.mark.parametrize("flags, expected", [
    ([], (300, 200, 100)), (["--from", "250ms", "--to", "520ms"], (50, 200, 20)),
    (["--set", "lanetop.light_load=5", "--set", "lanetop.heavy_load=20"], (0, 300, 300)),
])
def test_load_classifies_each_100_ms(kit, flags, expected):
    """The thread runs for 10% of the first three windows, for 50% of the next two, and for 90% of the last."""
    run = Recording(600)
    thread = run.process("varied", pid=7).main
    for busy in (10, 10, 10, 50, 50, 90):
        thread.runs(busy).sleeps(100 - busy)
    assert kit.open(run).report("load", *flags).milliseconds("load", "light_ns medium_ns heavy_ns") == [expected]


def test_concurrency(kit):
    """No thread runs at 200-310, 340-350 and 900-920, and two run at 360-400, 660-700, 765-780 and 810-855.

    No thread is running or runnable at 200-300, and two are at 340-400, 650-700, 760-780 and 800-855.
    """
    assert kit.open(shop()).report("concurrency").milliseconds(
        "concurrency", "threads running_ns active_ns running_pct overhead_ns cpus") == [
        (0, 110 + 10 + 20, 100, 14, 0, 2), (1, 720, 715, 72, 0, 2), (2, 40 + 40 + 15 + 45, 60 + 50 + 20 + 55, 14, 0, 2)]


def test_slices(kit):
    result = kit.open(shop()).report("slices", "--tids", "101,102", "--from", "380ms", "--to", "770ms")
    assert sorted(result.milliseconds("slices", "start_ns comm duration_ns state cpu freq_khz waker_tid label wait_kind")) == [
        (380, "long", 320, "running", 1, 1_900_000, None, "", None), (380, "short", 20, "running", 0, 1_800_000, None, "", None),
        (400, "short", 250, "sleeping", None, None, None, "queue_mu", "mutex"),
        (650, "short", 10, "runnable", None, None, 101, "", None), (660, "short", 110, "running", 0, 1_800_000, None, "", None),
        (700, "long", 60, "sleeping", None, None, None, "queue_mu", "mutex"),
        (760, "long", 5, "runnable", None, None, 102, "", None), (765, "long", 5, "running", 1, 1_900_000, None, "", None)]
    assert result.milliseconds("slices", "start_ns") == [380, 380, 400, 650, 660, 700, 760, 765]
    assert set(result.values("slices", "pid priority")) == {(100, 120)}


def test_lost_records_are_counted_and_shared_out_by_time(kit):
    run = Recording(400)
    run.process("p", pid=7).main.runs(100, "main").is_unknown(200).runs(100, "main")
    run.gap(LOST_SAMPLES, 100, 300, count=200, plugin="cpu_sampler")
    run.gap(LOST_EVENTS, 100, 300, count=40, plugin="thread_states")
    whole = kit.open(run).report("summary,threads,hotspots")
    assert whole.values("summary", "samples lost_samples lost_events") == [(200, 200, 40)]
    assert whole.milliseconds("threads", "running_ns unknown_ns") == [(200, 200)]
    assert "running_ns" in whole.table("threads")["estimated"] and "lost_samples" not in whole.table("summary")["estimated"]
    assert "200 samples were lost" in whole.notes("hotspots") and "40 events were lost" in whole.notes("threads")
    assert "events were lost" not in whole.notes("hotspots") and "samples were lost" not in whole.notes("threads")
    part = kit.report("summary", "--to", "150ms")
    assert part.values("summary", "lost_samples lost_events") == [(50, 10)] and \
        "lost_samples" in part.table("summary")["estimated"]
    assert kit.report("threads", "--to", "100ms").table("threads")["estimated"] == []


def test_time_that_was_not_collected_is_not_idle(kit):
    run = Recording(400)
    run.process("p", pid=7).main.is_unknown(300).runs(100)
    run.gap(NOT_COLLECTED, 0, 300)
    result = kit.open(run).report("summary,processes")
    assert result.summary["collected_ns"] == 100 * MS and result.values("processes", "cpu_pct") == [100]
    assert "not collected" in result.notes("processes")
    assert kit.report("threads", "--to", "300ms").milliseconds("threads", "running_ns unknown_ns") == [(None, 300)]


def test_estimated_states_are_marked(kit):
    run = Recording(100)
    thread = run.process("p", pid=7).main.runs(40).sleeps(60)
    thread.states.estimated = 1 << RUNNABLE | 1 << SLEEPING
    assert kit.open(run).report("threads").table("threads")["estimated"] == ["runnable_ns", "sleeping_ns"]
    assert kit.run("report", "--view", "threads").out.splitlines()[2].split()[3:6] == ["40.0ms", "~0", "~60.0ms"]


def test_what_no_plugin_measured_is_unknown_and_not_zero(kit):
    run = Recording(100, plugins=())
    run.process("p", pid=7).main.runs(100, "main")
    result = kit.open(run).report("summary,threads,hotspots,locks,waits,markers,frames,stat")
    assert result.values("summary", "cpu_ns samples") == [(None, None)]
    assert result.values("threads", f"{STATE_COLUMNS} lock_wait_ns") == [(None,) * 5]
    for view in ("threads", "hotspots", "locks", "waits", "markers", "frames"):
        assert "No plugin" in result.notes(view), view
    assert "lanetop stat" in result.notes("stat")


def test_facts_and_notes(kit):
    run = Recording(100, kernel="6.1.0")
    run.note("For every view.")
    run.note("For views of samples.", role="cpu.sample")
    result = kit.open(run).report("facts,hotspots,cpus")
    assert dict(result.values("facts", "fact value")) == {key: str(value) for key, value in run.facts.items()}
    assert result.table("hotspots")["notes"] == ["For every view.", "For views of samples."]
    assert result.table("cpus")["notes"] == ["For every view."]
