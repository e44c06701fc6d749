"""Comparing two recordings."""
import re

import pytest
from builder import Recording
from harness import MS
from scenarios import LOCK, shop


def build(name, solve, solver="solve", wait=50, memory=100):
    """One build of a program: 500 ms in parse, `solve` ms in the solver, 100 ms in print, and a wait for a lock."""
    run = Recording(600 + solve + wait)
    process = run.process(name, pid=7)
    process.main.runs(500, "main;parse").runs(solve, f"main;{solver}").runs(100, "main;print")
    process.main.waits_for(process.lock("mu", 0x10), wait, f"main;print;{LOCK}")
    run.level("heap", {0: memory}, unit="bytes", task=process)
    return run


def diff(kit, before, after, *flags):
    return kit.open(before, "before").open(after, "after").run("diff", "before", "after", "--format", "json", *flags).expect()


def test_the_function_that_became_slower_comes_first(kit):
    """The two builds have different file names, and the compiler has renamed the solver in one."""
    result = diff(kit, build("old", 200), build("new", 400, "solve.isra.0"))
    first, *others = result.milliseconds("hotspots_diff",
                                         "before after change change_pct before_pct after_pct share_change noise")
    assert first == (200, 400, 200, 100, 25, 40, 15, False) and result.rows("hotspots_diff")[0]["symbol"] == "solve.isra.0"
    assert sorted(others) == [(100, 100, 0, 0, 12.5, 10, -2.5, True), (500, 500, 0, 0, 62.5, 50, -12.5, True)]
    assert "share" in result.notes("hotspots_diff")
    assert re.search(r"NOISE +DSO +SYMBOL\n.* \+200ms .* no +new +solve", kit.run("diff", "before", "after").out)
    assert kit.run("diff", "before", "after", "--csv", "--symbols", "parse").out.count("\n") == 2


@pytest.mark.parametrize("after, is_noise", [(264, True), (265, False)])
def test_a_change_under_three_standard_deviations_is_noise(kit, after, is_noise):
    """A count of n samples varies by the root of n. 3 * sqrt(200 + 264) is 64.6, and 3 * sqrt(200 + 265) is 64.7."""
    assert diff(kit, build("p", 200), build("p", after)).rows("hotspots_diff")[0]["noise"] == is_noise


def test_threads_waits_and_counters(kit):
    result = diff(kit, build("old", 200), build("new", 400, wait=20, memory=150), "--view", "threads,waits,counters")
    assert result.milliseconds("threads_diff", "comm state before after change") == \
        [("new", "running", 800, 1000, 200), ("new", "sleeping", 50, 20, -30)]
    assert result.milliseconds("waits_diff", "kind object site before after change_pct") == \
        [("mutex", "mu", "print", 50, 20, -60)]
    assert result.values("counters_diff", "track unit before after change change_pct") == [("heap", "bytes", 100, 150, 50, 50)]


def test_what_is_on_one_side_only_is_zero_on_the_other(kit):
    result = diff(kit, build("p", 200), build("p", 300, "guess"))
    assert result.milliseconds("hotspots_diff", "symbol before after")[:2] == [("guess", 0, 300), ("solve", 200, 0)]


def test_a_recording_does_not_differ_from_itself(kit):
    rows = diff(kit, shop(), shop(), "--children", "--pids", 200).milliseconds("hotspots_diff", "symbol before change noise")
    assert sorted(rows) == [("flush", 45, 0, True), ("main", 45, 0, True)]


def test_what_was_not_collected_is_not_zero(kit):
    result = diff(kit, build("p", 200), Recording(100, plugins=["thread_states"]))
    assert result.values("hotspots_diff", "after change") == [(None, None)] * 3 and \
        "After: No plugin" in result.notes("hotspots_diff")


def test_estimated_hotspots_stay_estimates(kit):
    polled = build("p", 200)
    polled.samples().estimated = 1
    assert diff(kit, build("p", 200), build("p", 200)).table("hotspots_diff")["estimated"] == []
    result = diff(kit, build("p", 100), polled)
    assert result.table("hotspots_diff")["estimated"] == ["before", "after", "change"]
    assert result.rows("hotspots_diff")[0]["change"] == 100 * MS


def test_wrong_requests(kit):
    kit.open(shop(), "old").run("diff", "old").assert_refused(2, "BEFORE AFTER")
    kit.run("diff", "old", "old", "--view", "slices").assert_refused(2, "cannot compare")
