"""The plugin thread_states, compared with the kernel's own accounts."""
import os
import re
import shutil
import signal

import pytest
from harness import BUSY_CELL, MS, SECOND, context_switches, stopped, thread_names, wait_for, wait_for_more
from real_work import perf_record
from requirements import MEASURES_SANITIZED

STATES = ("running", "runnable", "sleeping", "blocked")


def run_crowd(kit, who):
    result = kit.json("summary,threads,cpus,slices", kit.workload("crowd"), 3, who=who)
    truths = [tuple(map(int, found)) for found in re.findall(r"truth (\d+) (\d+) (\d+)", result.err)]
    assert len(truths) == 6
    return result, truths


def total_of(slices, tid, state):
    return sum(row["duration_ns"] for row in slices if row["tid"] == tid and row["state"] == state)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
def test_slices_add_up_to_the_kernels_clocks(kit, steal, who):
    result, truths = run_crowd(kit, who)
    threads, slices = result.by("threads", "tid"), result.rows("slices")
    for tid, clock, waited in truths:
        assert total_of(slices, tid, "running") == steal.approx(clock, rel=0.03)
        if who == "root":
            assert total_of(slices, tid, "runnable") == pytest.approx(waited, rel=0.1)
        # The time of switching counts as running, and is taken from the other states.
        in_slices = threads[tid]["running_ns"] - threads[tid]["switching_ns"]
        assert in_slices == total_of(slices, tid, "running")
        assert sum(threads[tid][state + "_ns"] - total_of(slices, tid, state) for state in STATES) == 0
        assert sum(row["running_ns"] for row in result.rows("cpus") if row["tid"] == tid) == in_slices
        assert threads[tid]["unknown_ns"] == 0 and threads[tid]["switches"] > 20
    estimated = [] if who == "root" else ["runnable_ns", "sleeping_ns", "blocked_ns", "lock_wait_ns", "io_wait_ns"]
    assert result.table("threads")["estimated"] == estimated
    assert ("sudo" in result.notes("threads")) == (who == "user")

    assert [row["start_ns"] for row in slices] == sorted(row["start_ns"] for row in slices)
    free_from = {}
    for row in (row for row in slices if row["state"] == "running" and row["cpu"] is not None):
        assert row["start_ns"] >= free_from.get(row["cpu"], 0) and row["priority"] == 120 + os.nice(0)
        free_from[row["cpu"]] = row["start_ns"] + row["duration_ns"]


@pytest.mark.measures
@pytest.mark.sanitized
def test_states_are_polled_where_perf_is_refused(kit):
    result, truths = run_crowd(kit, "refused")
    threads = result.by("threads", "tid")
    for tid, clock, waited in truths:
        assert threads[tid]["running_ns"] == pytest.approx(clock, rel=0.1)
        assert threads[tid]["runnable_ns"] == pytest.approx(waited, rel=0.2)
        assert threads[tid]["switches"] is None
    assert "running_ns" in result.table("threads")["estimated"] and "seccomp" in result.notes("threads")
    assert result.summary["samples"] is None and "cpu_sampler is off" in result.err


@pytest.mark.slow
def test_lanes_are_drawn_where_perf_is_refused(kit, terminal):
    terminal.start("--ascii", kit.workload("burst"), 0.5, 1.5, who="refused")
    terminal.wait("ENDED")
    assert re.search(rf"\.\..*{BUSY_CELL}.*\.\.", terminal.lane("burst"))
    terminal.wait("seccomp")


@pytest.mark.needs("PID namespaces")
@pytest.mark.parametrize("namespace", [False, True])
def test_wakers_are_named(kit, namespace):
    inside = ["unshare", "--pid", "--fork", "--mount-proc"] if namespace else []
    command = [kit.lanetop, "--format", "json", "--view", "threads,slices", kit.workload("states"), "ping", 1]
    result = kit.finish(kit.start(*inside, *command, who="root"))
    threads = result.by("threads", "comm")
    woken = [row for row in result.rows("slices") if row["comm"] == "answerer" and row["waker_tid"]]
    # The thread is also woken at its start and at its end. On a busy machine, a round can find it still awake.
    rounds = int(re.search(r"rounds (\d+)", result.err)[1])
    assert 0.8 * rounds <= len(woken) <= rounds + 3
    assert {(row["state"], row["waker_tid"]) for row in woken} == {("runnable", threads["states"]["tid"])}


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user", "refused"])
def test_blocked_time_is_distinguished_from_sleep(kit, who):
    rows = kit.json("threads", kit.workload("states"), "block", 0.8, who=who).rows("threads")
    parent = min(rows, key=lambda row: row["pid"])
    assert parent["blocked_ns"] == pytest.approx(800 * MS, rel=0.25)
    assert parent["sleeping_ns"] == pytest.approx(800 * MS, rel=0.25)


@pytest.mark.parametrize("who", ["root", "user", pytest.param("refused", marks=MEASURES_SANITIZED)])
def test_threads_that_never_switch_have_a_state(kit, who):
    sleeper = kit.start_target("/bin/sleep", 60, who=who)
    spinner = kit.start_target(kit.workload("shares"), 60, who=who)
    result = kit.json("threads", "-p", f"{sleeper.pid},{spinner.pid}", "--duration", 1, who=who)
    rows = result.by("threads", "pid")
    assert rows[sleeper.pid]["sleeping_ns"] > 0.95 * SECOND
    assert rows[spinner.pid]["running_ns"] + rows[spinner.pid]["runnable_ns"] > 0.8 * SECOND


@pytest.mark.needs("PID namespaces", "perf")
def test_the_states_of_a_thread_come_in_order(kit):
    """The program is blocked until its child of vfork has slept and ended, and then it sleeps itself.

    A timer ends that sleep, in an interrupt of whatever is on the CPU. Some kernels report no event at all while certain tasks
    run. So perf watches the same run, and lanetop must show this wake-up exactly if the kernel gave it to perf.
    """
    kit.enter_namespace()
    program = shutil.copy(kit.workload("states"), kit.folder / f"states{os.getpid()}")
    rows = perf_record(kit, "-a", "-e", "sched:sched_waking", "--filter", f'comm == "{program.name}"', "--", kit.lanetop,
                       "--format", "json", "--view", "slices", program, "block", 0.4, who="root").rows("slices")
    *_, earlier, last = map(float, re.findall(r"[\d.]+", kit.finish(kit.start("perf", "script", "-F", "time")).out))
    after_sleep = ["runnable", "running"] if last - earlier > 0.3 else ["running"]

    own = [row for row in rows if row["pid"] == rows[0]["pid"]]
    assert all(row["start_ns"] + row["duration_ns"] == following["start_ns"] for row, following in zip(own, own[1:]))
    waits = [index for index, row in enumerate(own) if row["state"] in ("blocked", "sleeping") and row["duration_ns"] > 200 * MS]
    for index, expected in zip(waits[-2:], (["blocked", "runnable", "running"], ["sleeping", *after_sleep]), strict=True):
        assert [row["state"] for row in own[index:index + len(expected)]] == expected


@pytest.mark.slow
def test_lost_events_leave_a_hole_and_no_guess(kit):
    """lanetop is stopped until the target has made more switches than a ring can hold, however long that takes."""
    target = kit.start("taskset", "-c", min(os.sched_getaffinity(0)), kit.workload("states"), "flood", 600)
    wait_for(lambda: "answerer" in thread_names(target.pid), "the second thread")
    process = kit.start_collecting("--format", "json", "--view", "summary,threads", "--plugins", "thread_states",
                                   "-p", target.pid, "--duration", 600)
    with stopped(process):
        wait_for_more(context_switches, target.pid, 100_000)
    wait_for_more(context_switches, target.pid, 1000)
    process.send_signal(signal.SIGINT)
    result = kit.finish(process)
    assert result.summary["lost_events"] > 0 and "events were lost" in result.notes("threads")
    assert 10 * MS < result.by("threads", "comm")["answerer"]["unknown_ns"] < result.summary["duration_ns"]
    assert "running_ns" in result.table("threads")["estimated"]
