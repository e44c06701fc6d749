"""The waits that a run has skipped, to keep to its budget, are estimated from the sampled stretch before."""
import pytest
from builder import LEVEL, SLICES, Recording

STACK = "main;work;libc.so.6`pthread_mutex_lock"


def budgeted(stall=0):
    """Of every 100 ms, the first 20 are sampled, and the last 10 of those stand in for the other 80.

    While it is sampled, `worker` waits for the lock for 2 ms in every 5. In the second skipped stretch it may stall.
    """
    run = Recording(length=300)
    process = run.process("server", pid=7)
    holder, worker, lock = process.main, process.thread("worker"), process.lock("table_mu", 0x404040)
    skips = run.track(SLICES, "skipped events", "lanetop.skipped", plugin="lanetop")
    for start in (0, 100, 200):
        for _ in range(4):
            worker.runs(2).waits_for(lock, 2, STACK).runs(1)
            holder.runs(4, cpu=1).unlocks(lock, "main;flush").runs(1, cpu=1)
        skips.slice(start + 20, start + 100, value=10e6)
        stalled = stall if start == 100 else 0
        worker.runs(10)
        if stalled:
            worker.waits(stalled, "io", "/journal", "main;save;libc.so.6`fsync")
        worker.runs(30 - stalled / 2).sleeps(40 - stalled / 2)
        holder.runs(80, cpu=1)
    run.total("skipped switches", {0: 1000}, "thread.skipped-switches", plugin="thread_states", task=worker)
    run.track(LEVEL, "time lost to profiling", "lanetop.overhead", "%", "lanetop").steps({0: 20, 100: 0})
    return run


def test_short_waits_are_scaled_and_marked(kit):
    result = kit.open(budgeted()).report("waits,locks,holders,threads")
    assert result.milliseconds("waits", "object wait_ns waits max_wait_ns") == [("table_mu", 120, 60, 2)]
    assert result.milliseconds("locks", "wait_ns waits holder_site") == [(120, 60, "flush")]
    assert result.milliseconds("holders", "site blamed_ns") == [("flush", 120)]
    assert result.by("threads", "comm")["worker"]["lock_wait_ns"] == 120e6
    for view, column in (("waits", "wait_ns"), ("locks", "wait_ns"), ("holders", "blamed_ns")):
        assert column in result.table(view)["estimated"] and "80% of this range has only totals" in result.notes(view)


def test_a_long_wait_counts_once_and_takes_its_time_from_the_estimate(kit):
    result = kit.open(budgeted(stall=60)).report("waits")
    assert result.milliseconds("waits", "object wait_ns waits") == [("table_mu", 120 - 0.4 * 60, 48), ("/journal", 60, 1)]


@pytest.mark.parametrize("start, end, expected", [(0, 20, 8), (30, 80, 20), (0, 150, 60), (150, 300, 60)])
def test_any_range_gets_its_share(kit, start, end, expected):
    result = kit.open(budgeted()).report("waits", "--from", f"{start}ms", "--to", f"{end}ms")
    assert result.milliseconds("waits", "wait_ns") == [expected]
    assert ("wait_ns" in result.table("waits")["estimated"]) == (end > 20)


def test_the_profile_of_waits_is_scaled_too(kit):
    rows = kit.open(budgeted()).report("hotspots", "--event", "off-cpu").by("hotspots", "symbol")
    assert rows["[mutex]"]["self"] == 120e6


def test_the_kernels_totals_stay_exact_and_single_slices_do_not(kit):
    result = kit.open(budgeted()).report("threads,states,concurrency")
    assert not {"running_ns", "runnable_ns", "switches"} & set(result.table("threads")["estimated"])
    assert {"sleeping_ns", "lock_wait_ns"} <= set(result.table("threads")["estimated"])
    assert result.by("threads", "comm")["worker"]["switches"] == 3 * 5 + 300
    assert "count" in result.table("states")["estimated"] and result.table("concurrency")["estimated"]


def test_the_summary_has_the_slowdown_and_the_skipped_time(kit):
    result = kit.open(budgeted()).report("summary", "--to", "100ms")
    assert (result.summary["slowdown_pct"], result.summary["skipped_ns"]) == (25, 80e6)
    assert "slowdown_pct" in result.table("summary")["estimated"]
    assert kit.open(Recording(length=10)).report("summary").summary["slowdown_pct"] is None


@pytest.mark.parametrize("value", [-1, 0, 1e300, float("nan")])
def test_an_impossible_stand_in_adds_nothing(kit, value):
    run = Recording(length=100)
    run.process("server", pid=7).main.runs(5).waits(5, "io", "/journal", "main;read").runs(90)
    run.track(SLICES, "skipped events", "lanetop.skipped", plugin="lanetop").slice(10, 100, value=value)
    assert kit.open(run).report("waits").milliseconds("waits", "wait_ns") == [5]


@pytest.mark.parametrize("skipped, is_found", [(5, True), (100, False)])
def test_a_guessed_order_of_slices_is_not_called_serial(kit, skipped, is_found):
    run = Recording(length=200)
    process = run.process("server", pid=7)
    process.main.runs(100, "main;first").sleeps(100)
    process.thread("other").sleeps(100).runs(100, "main;second")
    run.track(SLICES, "skipped events", "lanetop.skipped", plugin="lanetop").slice(50, 50 + skipped, value=10e6)
    assert ("serial" in kit.open(run).report("findings").values("findings", "kind")) == is_found


def test_the_lanes_show_the_skipped_stretches_and_the_estimate(kit, terminal):
    kit.open(budgeted())
    terminal.start("view", size=(120, 36))
    terminal.wait(r"skipped events .* 80%")
    terminal.wait(r"table_mu .*~0\.1s")
