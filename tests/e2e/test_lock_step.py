"""Sampling and polling of a program whose cycle fits the period that was asked for. Its two halves must get equal shares."""
from collections import Counter

import pytest
from harness import MS, children_of, wait_for

HALVES = ("first_half", "second_half")
BY_THREAD = ["--children", "--sort", "tid,symbol"]


def assert_equal_halves(result, tasks, points=8):
    weights = Counter({(row["tid"], row["symbol"]): row["total"] for row in result.rows("hotspots") if row["symbol"] in HALVES})
    tids = {tid for tid, _ in weights}
    shares = [100 * weights[tid, HALVES[0]] / sum(weights[tid, half] for half in HALVES) for tid in tids]
    assert shares == pytest.approx([50] * tasks, abs=points)


@pytest.mark.parametrize("rate, cycle_us", [
    (["-f", 4000], 250), (["-f", 4000], 125), (["-f", 4000], 750), (["-e", "task-clock", "-c", 230_000], 230)])
def test_threads_and_children_are_sampled_all_round_their_cycle(kit, rate, cycle_us):
    """Each switch moves the samples within the cycle. On a busy CPU, a share then has a standard deviation of 1.8 points."""
    result = kit.json("hotspots", *BY_THREAD, *rate, kit.workload("halves"), "spin", cycle_us, 600_000 // cycle_us)
    assert_equal_halves(result, tasks=3)


def test_so_are_those_of_an_attached_process(kit):
    target = kit.start_target(kit.workload("halves"), "spin", 250, 1e9)
    wait_for(lambda: children_of(target.pid), "the child")
    pids = f"{target.pid},{children_of(target.pid)[0]}"
    result = kit.watch("hotspots", target.pid, *BY_THREAD, "-f", 4000, "-p", pids, work_ns=1200 * MS)
    assert_equal_halves(result, tasks=3)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("PID namespaces")
@pytest.mark.parametrize("who", ["root", "user"])
def test_so_is_the_whole_machine(kit, who):
    kit.enter_namespace()
    kit.start(kit.workload("halves"), "clock", 500, 1e9, who=who)
    assert_equal_halves(kit.json("hotspots", *BY_THREAD, "-a", "-f", 2000, "--duration", 1.5, who=who), tasks=1)


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_cycle_of_the_wall_clock_has_equal_halves_and_the_weights_add_up(kit):
    """A weight that ignored the change of the period would be wrong by at least 2%."""
    result = kit.json("summary,hotspots", *BY_THREAD, "-f", 1000, kit.workload("halves"), "clock", 1000, 1000)
    assert_equal_halves(result, tasks=1)
    sampled_ns = sum(row["self"] for row in result.rows("hotspots") if row["samples"])
    used_ns, stolen_ns = result.summary["cpu_ns"], result.summary["stolen_ns"] or 0
    assert 0.985 * used_ns - stolen_ns < sampled_ns < 1.015 * used_ns


def test_a_period_of_events_is_varied_too(kit):
    result = kit.json("hotspots", *BY_THREAD, "-e", "page-faults:u", "-c", 100, kit.workload("halves"), "faults", 100, 400)
    assert_equal_halves(result, tasks=1)
    assert sum(row["self"] for row in result.rows("hotspots")) == pytest.approx(100 * 400, rel=0.01)


@pytest.mark.measures
@pytest.mark.sanitized
def test_ptrace_stops_come_at_random(kit):
    """A thread that waits for a CPU is seen where it was preempted, so the cycle must not also fit the kernel's tick."""
    result = kit.json("hotspots", *BY_THREAD, "--ptrace", "-f", 230, kit.workload("halves"), "clock", 4348, 450, who="refused")
    assert_equal_halves(result, tasks=1, points=15)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["user", "refused"])
def test_polls_see_both_kinds_of_sleep(kit, who):
    command = [kit.workload("halves"), "sleep", 10_000, 150]
    (row,) = kit.json("threads", "--no-inherit", "--poll", 10, *command, who=who).rows("threads")
    assert row["blocked_ns"] / (row["blocked_ns"] + row["sleeping_ns"]) == pytest.approx(0.5, abs=0.15)


@pytest.mark.measures
@pytest.mark.sanitized
def test_polls_see_both_levels_of_a_counter(kit):
    result = kit.json("counters", "--plugins", "system", "--poll", 20, kit.workload("halves"), "memory", 20_000, 100)
    memory = result.by("counters", "track")["resident memory"]
    assert (memory["max"] - memory["mean"]) / (16 << 20) == pytest.approx(0.5, abs=0.2)
