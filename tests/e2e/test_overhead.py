"""The estimate of the slowdown, the budget for it, and the move of events to whole CPUs."""
import contextlib
import json
import os
import re
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from harness import MS, SECOND, Stacks, children_of, context_switches, state_of, thread_names, wait_for, wait_for_more
from loads import Pgbench, Rounds

USERS = ["root", "perfmon", "user"]


def kernel_totals(pid):
    """The CPU time, the time on a run queue and the switches of each thread, by tid."""
    return {int(path.parent.name): [int(word) for word in path.read_text().split()]
            for path in Path(f"/proc/{pid}/task").glob("*/schedstat")}


def stop(load):
    os.kill(load.pid, signal.SIGSTOP)
    wait_for(lambda: all(state_of(tid) == "T" for tid in kernel_totals(load.pid)), "the program to stop")


def start(kit, views, load, *flags, who="root"):
    return kit.start_collecting("--format", "json", "--view", views, "--duration", 600, *flags, "-p", load.pid, who=who)


def end(kit, process):
    process.send_signal(signal.SIGINT)
    return kit.finish(process).expect()


@pytest.mark.parametrize("value", ["", "0", "-5", "101", "nan", "5x", "on"])
def test_a_bad_budget_is_refused(kit, value):
    kit.run("--headless", f"--overhead={value}", "true").assert_refused(2, "--overhead", "from 0.1 to 100")


@pytest.mark.parametrize("flags, skips", [([], False), (["--overhead", "off"], False), (["--overhead", "2.5%"], True),
                                          (["--set", "overhead=1"], True)])
def test_scripts_get_every_event_unless_they_ask_for_a_budget(kit, flags, skips):
    kit.record(*flags, "--duration", 0.5, kit.workload("rounds"), "ping-pong")
    summary = kit.report("summary").summary
    assert (summary["skipped_ns"] > 0) == skips and summary["slowdown_pct"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("flags, skips", [([], True), (["--overhead", "off"], False), (["--record", "kept.data"], False)])
def test_the_screen_has_a_budget_unless_it_records(kit, terminal, flags, skips):
    terminal.start(*flags, kit.workload("rounds"), "ping-pong", size=(120, 36))
    terminal.wait(r" 0:(?!0[01])\d\d .*slowdown ~[\d.]+%")
    assert ("skipped events" in terminal.text()) == skips


@pytest.mark.measures
def test_notes_suggest_the_budget_and_say_when_it_cannot_be_met(kit):
    program = ["taskset", "-c", min(os.sched_getaffinity(0)), kit.workload("rounds"), "ping-pong"]
    assert re.search(r"slows the program by about \d+%; with --overhead 5", kit.record("--duration", 1.3, *program).err)
    notes = kit.json("summary", "--overhead", 0.5, "--duration", 3, *program).notes("summary")
    assert "Even the cheapest collection" in notes and "budget of 0.5%" in notes
    result = kit.json("summary", "--overhead", 5, "--duration", 1, kit.workload("rounds"), "compute")
    assert result.summary["skipped_ns"] == 0 and 0.3 < result.summary["slowdown_pct"] < 6
    assert "overhead" not in result.notes("summary")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", USERS)
def test_the_kernels_totals_stay_exact_within_a_budget(kit, steal, who):
    load = Rounds(kit, "lock", *kit.prefix("user"))
    stop(load)
    before = kernel_totals(load.pid)
    process = start(kit, "summary,threads", load, "--overhead", 2, who=who)
    os.kill(load.pid, signal.SIGCONT)
    time.sleep(2)
    stop(load)
    after = kernel_totals(load.pid)
    result = end(kit, process)
    assert result.summary["skipped_ns"] > SECOND
    takers = [row for row in result.rows("threads") if row["comm"] == "taker"]
    assert len(takers) == 3
    for row in takers:
        running, runnable, switches = (now - then for now, then in zip(after[row["tid"]], before[row["tid"]]))
        assert row["running_ns"] == steal.approx(running, rel=0.03) and row["switches"] == pytest.approx(switches, rel=0.02)
        assert row["runnable_ns"] == pytest.approx(runnable, rel=0.05, abs=8 * MS)
        assert row["unknown_ns"] < 20 * MS


@pytest.mark.measures
@pytest.mark.parametrize("who", USERS)
def test_one_stall_in_a_ping_pong_is_caught_with_its_stack(kit, who):
    load = Rounds(kit, "ping-pong", *kit.prefix("user"))
    process = start(kit, "summary,waits", load, "--overhead", 5, "--limit", 0, who=who)
    time.sleep(1)
    os.kill(load.pid, signal.SIGUSR2)
    time.sleep(0.7)
    result = end(kit, process)
    (stall,) = [row for row in result.rows("waits") if row["site"] == "stall_once"]
    assert result.summary["skipped_ns"] > SECOND and re.search("answer;stall_once;.*sleep", stall["stack"])
    assert stall["wait_ns"] == pytest.approx(200 * MS, abs=45 * MS) and stall["waits"] <= 2


def waits_both_ways(kit, load, seconds, budget_seconds, turns=1):
    """For call sites and for locks, gives the share of the time that went to each: with every event, and within a budget."""
    sites, locks = (Counter(), Counter()), (Counter(), Counter())
    for has_budget in (False, True) * turns:
        flags = ["--overhead", 5, "--duration", budget_seconds] if has_budget else ["--duration", seconds]
        result = kit.json("summary,waits,locks", "--sort", "kind,site", *flags, "-p", load.pid, who="root")
        assert (result.summary["skipped_ns"] > SECOND) == has_budget
        for view, key, shares in (("waits", "site", sites), ("locks", "object", locks)):
            for row in result.rows(view):
                shares[has_budget][row[key]] += 0 if row.get("idle") else row["wait_ns"] / result.summary["duration_ns"] / turns
    return sites, locks


@pytest.mark.measures
@pytest.mark.needs("root")
def test_sampled_stretches_come_often_from_the_start(kit):
    """The first one takes far more time to set up than the others."""
    load = Rounds(kit, "lock")
    kit.record("--overhead", 5, "--duration", 2, "-p", load.pid, who="root")
    events = json.loads(kit.run("export", "--format", "trace", "-o", "-").expect().out)["traceEvents"]
    skipped_us = [event["dur"] for event in events if event.get("cat") == "lanetop.skipped"]
    assert len(skipped_us) >= 3 and max(skipped_us) < 900_000


def assert_same_largest(whole, estimated, steal, count=1):
    """The two come from different seconds, and the waits themselves change with the time that is stolen in each."""
    assert len(whole) >= count
    assert dict(estimated.most_common(count)) == pytest.approx(dict(whole.most_common(count)), rel=0.15 + steal.share)


@pytest.mark.measures
@pytest.mark.needs("root")
def test_a_budget_gives_the_same_top_wait_and_lock(kit, steal):
    for shares in waits_both_ways(kit, Rounds(kit, "lock"), 1.5, 3):
        assert_same_largest(*shares, steal)


@pytest.mark.measures
@pytest.mark.needs("root")
def test_so_it_does_on_a_ping_pong(kit, steal):
    """Its two threads wait equally long, so either may come first. It has no lock.

    Each thread gets a CPU. On one CPU, a thread is often preempted before it can wait, and how often depends on the events' cost.
    """
    load = Rounds(kit, "ping-pong")
    wait_for(lambda: len(kernel_totals(load.pid)) == 3, "both threads")
    for tid, cpu in zip(set(kernel_totals(load.pid)) - {load.pid}, os.sched_getaffinity(0)):
        os.sched_setaffinity(tid, [cpu])
    sites, locks = waits_both_ways(kit, load, 0.7, 2, turns=2)
    assert_same_largest(*sites, steal, count=2)
    assert not any(locks)


@pytest.mark.measures
@pytest.mark.needs("root", "PostgreSQL")
def test_so_it_does_on_postgresql(kit, steal):
    """Its waits vary from second to second, so the two ways take turns."""
    load = Pgbench(kit)
    for shares in waits_both_ways(kit, load, 1.5, 4, turns=2):
        assert_same_largest(*shares, steal)


def links_of(pid):
    links = {}
    with contextlib.suppress(FileNotFoundError):
        for path in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links[int(path.name)] = os.readlink(path)
    return links


def descriptors(pid, kind):
    return list(links_of(pid).values()).count(f"anon_inode:{kind}")


def perf_descriptors(pid):
    return descriptors(pid, "[perf_event]")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("root")
@pytest.mark.parametrize("bpf", [pytest.param("yes", marks=pytest.mark.needs("BPF at tracepoints")), "no"])
def test_events_move_to_whole_cpus_and_back_and_miss_nothing(kit, bpf):
    """The events on its four threads take more descriptors than those on whole CPUs."""
    load, stranger = Rounds(kit, "lock"), kit.start("sh", "-c", "while sleep 0.05; do :; done")
    stop(load)
    before = kernel_totals(load.pid)
    process = start(kit, "summary,threads,holders,waits", load, "--sort", "kind,site", "--set", f"bpf_switches={bpf}")
    on_threads = perf_descriptors(process.pid)
    os.kill(load.pid, signal.SIGCONT)
    wait_for(lambda: perf_descriptors(process.pid) < on_threads * 2 / 3, "the move to whole CPUs")
    time.sleep(0.5)
    assert descriptors(process.pid, "bpf_link") == (bpf == "yes")
    stop(load)
    wait_for(lambda: perf_descriptors(process.pid) >= on_threads and not descriptors(process.pid, "bpf_link"), "the move back")
    after = kernel_totals(load.pid)
    result = end(kit, process)
    assert stranger.poll() is None and set(result.values("threads", "tid")) == set(after)
    assert "take_turns" in result.values("holders", "site") and result.summary["lost_events"] == 0
    kinds = {row["kind"] for row in result.rows("waits") if row["site"] == "take_turns" and row["waits"] > 10}
    assert kinds == {"mutex", "sleep"}
    for row in result.rows("threads"):
        assert row["switches"] == pytest.approx(after[row["tid"]][2] - before[row["tid"]][2], abs=3)
    assert result.summary["cpu_ns"] == pytest.approx(sum(after[tid][0] - before[tid][0] for tid in after), rel=0.05)


@pytest.mark.optimised
@pytest.mark.needs("root", "strace", "BPF at tracepoints")
def test_little_is_left_in_the_kernel_while_events_are_skipped(kit):
    """One event on any thread, even on lanetop's own, would make the kernel look for events at each of the target's switches."""
    load = Rounds(kit, "ping-pong")
    tracer = kit.start("strace", "-f", "--seccomp-bpf", "-z", "-o", "calls", "-e", "perf_event_open", kit.lanetop, "record",
                       "--overhead", 5, "-p", load.pid, who="root")
    (pid,) = wait_for(lambda: [child for child in children_of(tracer.pid) if perf_descriptors(child)], "lanetop to start")
    wait_for(lambda: descriptors(pid, "bpf_link"), "the BPF program")

    def is_skipping():
        calls = re.findall(r"}, (-?\d+), .* = (\d+)$", (kit.folder / "calls").read_text(), re.MULTILINE)
        opened = {int(fd): int(tid) for tid, fd in calls}
        tids = {opened.get(fd) for fd, link in links_of(pid).items() if link == "anon_inode:[perf_event]"}
        return tids == {-1} and not descriptors(pid, "bpf_link")
    wait_for(is_skipping, "a skipped stretch with events only on whole CPUs")
    os.kill(pid, signal.SIGINT)
    kit.finish(tracer).expect()
    assert kit.report("summary").summary["skipped_ns"] > 0


def settled_sleeps(pid):
    wait_for(lambda: state_of(pid) == "S", "the reader to sleep")
    return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.measures
@pytest.mark.needs("root", "the root PID namespace")
@pytest.mark.parametrize("may_filter", [0, 1])
def test_only_other_programs_wake_ups_are_left_out_and_only_if_every_plugin_allows_it(kit, may_filter):
    """A timer wakes the writer, which then wakes the target."""
    writer = kit.start("/usr/bin/python3", "-c", "import os, time\nwhile True: time.sleep(1e-4); os.write(1, b'x')")
    reader = kit.start("dd", "of=/dev/null", stdin=writer.stdout)
    wait_for_more(context_switches, reader.pid, 100)
    stop(writer)
    before = settled_sleeps(reader.pid)
    kit.env.update(FIRST=str(reader.pid), SECOND=str(writer.pid), MAY_FILTER=str(may_filter))
    process = start(kit, "summary", reader, "--plugin-path", kit.plugin("wake_ups"), "--plugins", "thread_states,wake_ups")
    writer.send_signal(signal.SIGCONT)
    time.sleep(1)
    stop(writer)
    sleeps = settled_sleeps(reader.pid) - before
    of_reader, of_writer = map(int, re.search(r"woken (\d+) and (\d+)", end(kit, process).notes("summary")).groups())
    assert sleeps > 1000 and of_reader == pytest.approx(sleeps, rel=0.01)
    assert of_writer < sleeps / 2 if may_filter else of_writer > 0.95 * sleeps


@pytest.mark.slow
@pytest.mark.needs("root")
def test_a_setting_keeps_the_events_on_the_threads(kit):
    load = Rounds(kit, "lock")
    process = start(kit, "summary", load, "--set", "whole_cpus=no")
    at_first = perf_descriptors(process.pid)
    time.sleep(1)
    assert perf_descriptors(process.pid) >= at_first and end(kit, process).summary["samples"] > 0


@pytest.mark.slow
@pytest.mark.threads
def test_a_pause_while_events_are_being_skipped(kit, terminal):
    terminal.start("--overhead", 1, "--record", "lanetop.data", kit.workload("rounds"), "lock", size=(120, 36))
    terminal.wait("skipped events")
    for shown in ("NOT COLLECTING", "LIVE") * 2:
        terminal.keys("R")
        terminal.wait(shown)
        time.sleep(0.3)
    terminal.close()
    result = kit.report("summary,threads")
    paused_ns = result.summary["duration_ns"] - result.summary["collected_ns"]
    assert 0 < result.summary["skipped_ns"] < result.summary["collected_ns"] and paused_ns > 500 * MS
    assert all(row["unknown_ns"] >= paused_ns - MS for row in result.rows("threads"))


def test_reused_outer_frames_are_never_another_callers(kit):
    stacks = kit.stacks("-f", 3001, kit.workload("two_callers"))
    for side in ("left", "right"):
        stacks.assert_all(f"for_{side}", rf"main;{side}(;descend){{301}};for_{side}.*")


@pytest.mark.measures
def test_few_stacks_are_cut_when_a_shallow_program_goes_deep(kit):
    result = kit.json("stacks", "--preset", "hotspots", "--limit", 0, "-f", 3001, kit.workload("two_callers"), 0.8, 1.5)
    stacks = Stacks(result)
    assert stacks.count(r"\[truncated\]") < 0.1 * stacks.count("descend")


@pytest.mark.measures
@pytest.mark.parametrize("may_wait, records", [(True, False), (False, False), (True, True)])
def test_samples_wait_only_if_every_plugin_allows_it_and_nothing_is_recorded(kit, may_wait, records):
    kit.env.update({"MAY_WAIT": "yes"} if may_wait else {})
    words = ["--plugin-path", kit.plugin("deliveries"), "--plugins", "cpu_sampler,deliveries", kit.workload("deep"), 10, 2]
    if records:
        kit.record(*words)
    result = kit.report("summary") if records else kit.json("summary", *words)
    deliveries = int(re.search(r"There were (\d+) deliveries", result.notes("summary"))[1])
    # The first five come at once, and then one is due every 100 ms.
    assert ((deliveries - 5) / (result.summary["duration_ns"] / (100 * MS)) < 0.6) == (may_wait and not records)
    assert result.summary["samples"] > 1800 and result.summary["truncated_samples"] < 5


@pytest.mark.measures
def test_a_new_process_does_not_wait_with_the_samples(kit):
    """Its command is read from /proc, and so is known only if lanetop learns of the process while it lives."""
    script = "; ".join(f"{kit.workload('deep')} {depth} {seconds}" for depth in range(3) for seconds in (1.1, 0.25))
    result = kit.json("processes", "--preset", "hotspots", "sh", "-c", script + "; true")
    assert sum(str(row["command"]).endswith(" 0.25") for row in result.rows("processes")) == 3


def is_traced(pid):
    return any("TracerPid:\t0" not in path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))


def threads_stopped_by_ptrace(pid):
    return [tid for tid in kernel_totals(pid) if state_of(tid) == "t"]


@pytest.mark.slow
@pytest.mark.needs("ptrace between a user's processes")
@pytest.mark.parametrize("on_screen", [False, True])
def test_ctrl_z_never_leaves_a_thread_stopped(kit, terminal, on_screen):
    """More threads run than there are CPUs, so some are usually still on their way to a stop."""
    target = kit.start(kit.workload("growth"), "busy", 2 * os.cpu_count(), who="refused")
    assert target.stdout.readline()
    command = [*kit.prefix("refused"), kit.lanetop, *["--headless"] * (not on_screen), "--ptrace", "-p", target.pid]
    terminal.start_shell("PS1=ready: exec bash --norc")
    terminal.wait("ready:")
    terminal.type(" ".join(map(str, command)) + "\r")
    shell = terminal.shell_pid()
    pid = wait_for(lambda: next(iter(Path(f"/proc/{shell}/task/{shell}/children").read_text().split()), None), "lanetop")
    for turn in range(40 if on_screen else 60):
        wait_for(lambda: state_of(pid) != "T" and "lanetop-ptrace" in thread_names(pid), terminal.text)
        wait_for(lambda: is_traced(target.pid), "a thread to be seized")
        # On the screen, Ctrl-Z is a key and no signal.
        if on_screen and turn % 4:
            terminal.keys("C-z")
        else:
            os.kill(int(pid), signal.SIGTSTP)
        wait_for(lambda: state_of(pid) == "T" and re.search(r"ready:\s*\Z", terminal.text()), terminal.text)
        wait_for(lambda: not threads_stopped_by_ptrace(target.pid), "every thread to go on", seconds=5)
        terminal.type("clear; fg\r")
    # The shell's SIGCONT must not arrive while lanetop ends: see Terminal.close.
    wait_for(lambda: state_of(pid) != "T", terminal.text)
