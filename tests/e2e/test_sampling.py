"""The plugin cpu_sampler. The workloads spend known amounts of CPU time, whatever else the machine is doing."""
import re
from pathlib import Path

import pytest
from harness import MS, SECOND, Stacks, cpu_ns, stopped, wait_for_more

SHARES = {"sixty": 60, "thirty": 30, "ten": 10}


def assert_shares(result):
    """Interrupts for other programs add to the samples, so a test that calls this is a measurement."""
    rows = result.by("hotspots", "symbol")
    for name, share in SHARES.items():
        assert rows[name]["self_pct"] == pytest.approx(share, abs=3), rows
    return rows


@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.parametrize("how", ["launched", "attached"])
def test_samples_have_their_whole_stacks(kit, who, how):
    program = kit.workload("shares")
    stacks = kit.stacks(program, 0.3, who=who) if how == "launched" else \
        Stacks(kit.watch("stacks", kit.start_target(program, 600, who=who).pid, who=who))
    for name in SHARES:
        stacks.assert_all(name, f"_start;.*;main;round_of_work;{name}(;.*)?", least=10)
    assert stacks.count("sixty") > stacks.count("thirty") > stacks.count("ten")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.parametrize("how", ["launched", "attached"])
def test_shares_are_within_3_points_and_no_sample_is_lost(kit, who, how):
    program = kit.workload("shares")
    target = ["--", program, 3]
    if how == "attached":
        target = ["-p", kit.start_target(program, 60, who=who).pid, "--duration", 3]
    result = kit.json("summary,hotspots", "--children", *target, who=who)
    rows = assert_shares(result)
    assert rows["main"]["total"] >= sum(rows[name]["total"] for name in SHARES)
    assert rows["round_of_work"]["self_pct"] < 1 and rows["sixty"]["dso"] == "shares"
    assert result.summary["truncated_samples"] <= 5 and result.summary["lost_samples"] == 0


@pytest.mark.measures
@pytest.mark.sanitized
def test_frame_pointers(kit):
    result = kit.json("hotspots", "--children", "--call-graph", "fp", kit.workload("shares", "-fno-omit-frame-pointer"), 2)
    assert assert_shares(result)["main"]["total_pct"] > 90
    assert "frame pointers" in result.notes("hotspots")


def test_frame_pointers_that_are_missing_cut_the_stack(kit):
    result = kit.json("summary,hotspots", "--children", "--call-graph", "fp", kit.workload("shares"), 0.5)
    assert result.summary["truncated_samples"] > 0.9 * result.summary["samples"]
    assert "[truncated]" in result.notes("hotspots")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("flags", [["--call-graph", "none"], ["--preset", "light"]])
def test_no_stacks(kit, flags):
    rows = assert_shares(kit.json("hotspots", "--children", *flags, kit.workload("shares"), 2))
    assert all(row["self"] == row["total"] for row in rows.values()) and "_start" not in rows


def test_a_cut_stack_is_marked(kit):
    result = kit.json("summary,hotspots", "--children", "--call-graph", "dwarf,1024", kit.workload("deep"), 200)
    rows = result.by("hotspots", "symbol")
    assert rows["[truncated]"]["total"] >= rows["bottom"]["total"] > 0
    assert result.summary["truncated_samples"] >= rows["bottom"]["samples"]
    assert rows["descend"]["total_pct"] <= 100 and "--call-graph dwarf," in result.notes("hotspots")


def test_sampled_from_the_first_instruction(kit):
    rows = kit.json("hotspots", "--children", "-e", "page-faults:u", "-c", 1, "--sort", "dso", "true").rows("hotspots")
    shares = {row["dso"]: row["self_pct"] for row in rows}
    assert shares["ld-linux-x86-64.so.2"] > 20 and "lanetop" not in shares


@pytest.mark.slow
def test_rate_and_period(kit):
    for flags, period in ((["-f", 200], 5 * MS), (["-F", 500], 2 * MS), (["-e", "task-clock", "-c", 4 * MS], 4 * MS)):
        row = kit.json("hotspots", *flags, kit.workload("shares"), 0.5).by("hotspots", "symbol")["sixty"]
        assert row["self"] / row["samples"] == pytest.approx(period, rel=0.04)
        assert row["self"] == pytest.approx(300 * MS, rel=0.2)


def test_several_events_with_their_own_rates(kit):
    flags = ["-f", 250, "-e", "cpu-clock", "-c", 1, "-e", "page-faults"]
    clock = kit.json("hotspots", *flags, kit.workload("shares"), 0.3).rows("hotspots")[0]
    faults = kit.json("hotspots", *flags, "--event", "page-faults", kit.workload("shares"), 0.3).rows("hotspots")[0]
    assert (clock["event"], clock["self"]) == ("cpu-clock", pytest.approx(clock["samples"] * 4 * MS, rel=0.04))
    assert (faults["event"], faults["self"]) == ("page-faults", faults["samples"])


@pytest.mark.needs("root")
def test_a_tracepoint_as_the_event(kit):
    result = kit.json("hotspots", "--children", "-e", "sched:sched_switch", kit.workload("burst"), 9, 0.5, who="root")
    assert result.by("hotspots", "symbol")["usleep"]["total"] >= 10


def test_cycles_fall_back_to_the_clock_without_counters(kit):
    result = kit.json("summary,hotspots", "-e", "cycles", kit.workload("shares"), 0.3)
    assert result.rows("hotspots")[0]["symbol"] == "sixty"
    assert (result.summary["event"] == "cpu-clock") == ("no cycle counter" in result.notes("hotspots"))


COPY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=10000", "status=none"]


@pytest.mark.needs("root")
def test_kernel_functions_are_named_for_root(kit):
    rows = kit.json("hotspots", "--children", *COPY, who="root").by("hotspots", "symbol")
    known = set(re.findall(r" [tTwW] (\S+)", Path("/proc/kallsyms").read_text()))
    kernel = {name: row for name, row in rows.items() if row["dso"] == "[kernel]"}
    assert sum(row["self_pct"] for name, row in kernel.items() if name in known) > 70
    assert rows["vfs_read"]["total_pct"] > 50 and rows["read"]["total_pct"] > 50


@pytest.mark.slow
@pytest.mark.needs("a kernel that is hidden from users")
@pytest.mark.parametrize("preset", ["profile", "hotspots"])
def test_hidden_kernel_time_is_unsampled(kit, preset):
    result = kit.json("summary,hotspots", "--preset", preset, *COPY, who="user")
    assert result.rows("hotspots")[0]["symbol"] == "[unsampled]"
    used = result.summary["cpu_ns"] - result.summary["stolen_ns"] + result.summary["unseen_ns"]
    assert sum(row["self"] for row in result.rows("hotspots")) == pytest.approx(used, rel=0.05)
    assert "sysctl kernel.perf_event_paranoid=1" in result.notes("hotspots")


@pytest.mark.parametrize("target_ends_first", [False, pytest.param(True, marks=pytest.mark.needs("Linux 6.0"))])
def test_lost_samples_are_counted(kit, target_ends_first):
    """The kernel reports a loss with the next record. If none follows, lanetop must ask, which needs Linux 6.0."""
    target = kit.start_target(kit.workload("shares"), 600)
    process = kit.start_collecting("--format", "json", "--view", "summary,hotspots", "-f", 2000, "-p", target.pid,
                                   "--duration", 600)
    with stopped(process):
        wait_for_more(cpu_ns, target.pid, SECOND)
        if target_ends_first:
            target.kill()
    if not target_ends_first:
        wait_for_more(cpu_ns, target.pid, 300 * MS)
        target.kill()
    result = kit.finish(process)
    summary = result.summary
    assert summary["lost_samples"] > 200 and f"{summary['lost_samples']} samples were lost" in result.notes("hotspots")
    used = summary["cpu_ns"] - (summary["stolen_ns"] or 0)
    assert summary["samples"] + summary["lost_samples"] == pytest.approx(used / SECOND * 2000, rel=0.2)


@pytest.mark.needs("root", "perf events for users")
def test_little_locked_memory_is_enough(kit):
    kit.take_an_unshared_user()
    command = ["sh", "-c", 'ulimit -l 0; exec "$@"', "sh", kit.lanetop, "--format", "json", "--children"]
    result = kit.finish(kit.start(*command, kit.workload("shares"), 1, who="user"))
    assert result.by("hotspots", "symbol")["sixty"]["samples"] > 100
