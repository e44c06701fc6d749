"""Comparing two recordings, and two ranges on the screen."""
import re
import shutil

import pytest
from harness import MS
from recording_format import write


@pytest.fixture
def builds(kit):
    for name, flags in (("old", []), ("new", ["-DSLOWER=2"])):
        program = shutil.copy(kit.workload("rebuilt", *flags), kit.folder / f"{name}-build")
        assert kit.run("record", "-o", name, program).status == 0
    return ["diff", "old", "new"]


def test_the_function_made_slower_comes_first(kit, builds):
    result = kit.run(*builds, "--format", "json")
    first, *others = result.rows("hotspots_diff")
    assert (first["symbol"], first["noise"]) == ("solve", False)
    assert (first["before"], first["change"]) == pytest.approx((200 * MS, 200 * MS), rel=0.2)
    assert first["share_change"] == pytest.approx(15, abs=3) and first["change_pct"] == pytest.approx(100, abs=30)
    unchanged = [row for row in others if row["symbol"] in ("parse", "print")]
    assert len(unchanged) == 2 and all(row["noise"] and row["share_change"] < 0 for row in unchanged)

    running = result.by("threads_diff", "state")["running"]
    assert running["before"] > 700 * MS and running["change"] == running["after"] - running["before"]
    assert result.by("counters_diff", "track")["CPU time"]["before"] > 0 and "go by the change in share" in result.out
    assert re.search(r"NOISE +DSO +SYMBOL\n.* \+\d+ms .* no +new-build +solve\n", kit.run(*builds).out)
    assert kit.run(*builds, "--csv", "--symbols", "parse").out.count("\n") == 2


def test_a_recording_does_not_differ_from_itself(kit, builds):
    rows = kit.run("diff", "old", "old", "--format", "json", "--children").rows("hotspots_diff")
    assert len(rows) > 3 and all(row["change"] == 0 and row["noise"] for row in rows)


def test_what_was_not_collected_is_not_zero(kit, builds):
    assert kit.run("record", "-o", "states", "--plugins", "thread_states", "true").status == 0
    result = kit.run("diff", "old", "states", "--format", "json")
    assert all(row["after"] is None and row["change"] is None for row in result.rows("hotspots_diff"))
    assert "After: No plugin took samples" in result.notes("hotspots_diff")
    kit.run("diff", "old").assert_refused(2, "BEFORE AFTER")
    kit.run(*builds, "--view", "slices").assert_refused(2, "cannot compare")


def test_a_baseline_on_the_screen(kit, terminal):
    terminal.start("--ascii", "sh", "-c", f"{kit.workload('shares')} 0.6; {kit.workload('deep')} 3 0.6", size=(120, 36))
    terminal.wait("ENDED")
    width = len(terminal.lane("sh ").rstrip())
    terminal.keys("v", *"l" * (width // 4), "b", *"l" * (width // 2), "v", *"l" * (width // 5), "v")
    terminal.wait(r"\|bbbb[\s\S]* against 0.000s to ")
    terminal.wait(r"FUNCTION.*\n +\+(9\d|100)\.\d \+\+.* bottom .*\n +-\d\d\.\d --.* sixty")
    terminal.keys("}")
    terminal.wait(r"\[\d (Flame|Threads)\]")
    terminal.keys(terminal.wait(r"(\d) Threads")[1])
    terminal.wait(r"CHANGE[\s\S]* deep +running")
    terminal.keys("Escape")
    terminal.wait("range", absent=True)
    terminal.keys("b")
    terminal.wait("RUNNABLE")


def test_estimated_hotspots_stay_estimates(kit):
    for name, estimated in (("exact", 0), ("polled", 1)):
        (kit.folder / name).write_bytes(write(
            9 * MS, [(1, MS, 0, 0, MS, 0, 0, 0, -1, 0)], strings=list(enumerate(["cpu-clock", "cpu.sample", "ns"], 1)),
            tracks=[(1, 5, 0, 0, -1, estimated, 1, 1, 2, 3, 0)]))
    for after, columns in (("exact", []), ("polled", ["before", "after", "change"])):
        assert kit.run("diff", "exact", after, "--view", "hotspots", "--format", "json").table("hotspots_diff")["estimated"] == \
            columns
