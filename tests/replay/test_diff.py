"""Comparing two recordings."""
import re

import pytest
from builder import BLOCKED, Recording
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
    kit.run("diff", "old", "old", "--format", "trace").assert_refused(2, "diff cannot write trace")
    for value in ("-1", "ten", "", "nan"):
        kit.run("diff", "old", "old", "--fail-above", value).assert_refused(2, "--fail-above")


def news(kit, before, after, *flags):
    return kit.open(before, "before").open(after, "after").run("diff", "before", "after", *flags).out.split("\n\n")[0].split("\n")


def test_the_news_comes_first_and_leaves_noise_out(kit):
    after = build("new", 450, wait=400)
    after.process("helper", pid=9).main.runs(5, "main;slightly_new")
    assert news(kit, build("old", 200), after) == [
        "CPU time grew by 32%, from 800ms to 1.055s, mostly in solve.",
        "Elapsed time grew by 71%, from 850ms to 1.450s.",
        "The time in solve (new) grew by 125%, from 200ms to 450ms.",
        "Waiting for the lock mu in print grew by 700%, from 50.0ms to 400ms."]
    result = kit.run("diff", "before", "after", "--format", "json")
    assert result.milliseconds("news", "kind name before after") == \
        [("total", "CPU time", 800, 1055), ("length", None, 850, 1450), ("function", "solve", 200, 450), ("lock", "mu", 50, 400)]
    assert re.findall(r'"view":"(\w+)"', result.out) == ["hotspots_diff", "threads_diff", "waits_diff", "counters_diff", "news"]


def test_other_kinds_of_news(kit):
    assert news(kit, build("p", 200), build("p", 210)) == \
        ["CPU time is the same within the noise of sampling: 800ms before, and 810ms after."]
    assert news(kit, build("p", 200), build("p", 210, "guess"))[1:] == \
        ["The time in guess (p) is new, at 210ms.", "The time in solve (p) is gone; it was 200ms."]
    assert news(kit, build("p", 600), build("p", 200))[0] == "CPU time fell by 33%, from 1.200s to 800ms, mostly in solve."
    assert "cannot be compared" in news(kit, build("p", 200), Recording(100, plugins=["thread_states"]))[0]
    assert news(kit, build("p", 200), build("p", 500, "\x1b[2J"))[0].endswith("mostly in \\x1b[2J.")


def idler(work, idle, disk=1):
    run = Recording(work + idle + disk)
    process = run.process("p", pid=7)
    process.main.runs(work, "main;work").waits(disk, "io", "/db", "main;load;libc.so.6`read", BLOCKED).sleeps(idle)
    process.thread("pool").waits(work + idle + disk, "poll", "poll", "loop;libc.so.6`poll")
    return run


def test_idle_waits_are_news_only_if_nothing_else_is(kit):
    assert news(kit, idler(100, 0), idler(100, 0, disk=300))[2:] == \
        ["Waiting (io) for /db in load grew by 29900%, from 1.00ms to 300ms."]
    assert news(kit, idler(100, 0), idler(100, 300))[2].startswith("Waiting (poll) for poll in loop grew")


@pytest.mark.parametrize("name, words", [("mutex in print", "the mutex in print"), ("mutex in add", "the mutex in add in print")])
def test_a_lock_that_is_named_by_a_function(kit, name, words):
    runs = [Recording(100), Recording(100)]
    for run, wait in zip(runs, (10, 90)):
        process = run.process("p", pid=7)
        process.main.waits_for(process.lock(name, 0x10), wait, f"main;print;{LOCK}")
    assert news(kit, *runs)[-1].startswith(f"Waiting for {words} grew")


def test_a_command_that_failed_in_one_run_gets_a_warning(kit):
    failed = build("p", 0)
    failed.facts["exit_status"] = 139
    assert "exit status was 0 before and 139 after" in diff(kit, build("p", 200), failed, "--fail-above", 10).err
    assert diff(kit, failed, failed).err == ""


def test_a_lock_without_a_name_may_have_another_address(kit):
    runs = [Recording(100), Recording(100)]
    for run, address, wait in zip(runs, (0x1000, 0x2000), (10, 90)):
        process = run.process("p", pid=7)
        process.main.waits_for(process.lock("", address), wait, f"main;print;{LOCK}")
    assert diff(kit, *runs).milliseconds("waits_diff", "before after") == [(10, 90)]


@pytest.mark.parametrize("solve, limit, status, words", [
    (440, 29.9, 3, "mostly in solve. That is more than --fail-above 29.9"), (440, 30.1, 0, ""), (100, 0, 0, ""),
    (300, 10, 0, "noise could explain it"), (2000, 150, 3, "grew by 225%")])
def test_fail_above(kit, solve, limit, status, words):
    kit.open(build("p", 200), "before").open(build("p", solve), "after")
    for flags in ([], ["--csv", "--view", "threads", "--limit", 1, "--children", "--by-share", "--event", "off-cpu"]):
        result = kit.run("diff", "before", "after", "--fail-above", limit, *flags).expect(status)
        assert result.out and words in result.err and ("--fail-above" in result.err) == bool(words)


def test_fail_above_does_not_pass_what_it_cannot_measure(kit):
    kit.open(build("p", 200), "before").open(Recording(100, plugins=["thread_states"]), "after")
    for pair in (["before", "after"], ["after", "before"], ["after", "after"]):
        assert "no samples" in kit.run("diff", *pair, "--fail-above", 10).expect(1).err


def test_trees_and_folded_stacks_are_matched_by_their_names(kit):
    after = build("new", 450, "solve.isra.0")
    after.process("new", pid=9).main.runs(20, "main;print;flush")
    assert diff(kit, build("old", 200), after, "--view", "tree").milliseconds("tree_diff", "depth symbol before after noise") == [
        (0, "main", 800, 1070, False), (1, "parse", 500, 500, True), (1, "solve.isra.0", 200, 450, False),
        (1, "print", 100, 120, True), (2, "flush", 0, 20, False)]
    assert diff(kit, build("old", 200), after, "--view", "tree", "--limit", 2).values("tree_diff", "symbol") == ["main", "parse"]
    kit.open(build("old", 200), "before").open(build("new", 450), "after")
    assert sorted(kit.run("diff", "before", "after", "--format", "folded").out.splitlines()) == \
        ["new;main;parse 500 500", "new;main;print 100 100", "new;main;solve 200 450"]
