"""The emulated CPU's own PMU."""
import pytest


def stat(guest, *arguments, who="shell"):
    result = guest.run("stat", "--format", "json", *arguments, who=who)
    assert result.status == 0, result.err
    return result


def test_a_loop_of_20_million_instructions(counting_guest):
    program = counting_guest.workload("loop", "-static", "-nostdlib")
    for flags, name in (([], "instructions:u"), (["--per-cpu"], "inst_retired:u"), (["--per-thread"], "r8:u")):
        rows = stat(counting_guest, *flags, "-e", name, program).rows("stat")
        assert sum(row["count"] for row in rows) == 20_000_003
        assert {row["status"] for row in rows} == {"counted"}


@pytest.mark.measures
def test_sampling_on_cycles_finds_the_hot_function(guest):
    """The kernel is left out. In the emulator, the program's readings of its clock can take longer than one of its functions."""
    rows = guest.json("hotspots", "-e", "cycles", "--dsos", "shares", guest.workload("shares"), 1).rows("hotspots")
    assert [(row["symbol"], row["event"]) for row in rows[:2]] == [("sixty", "cycles"), ("thirty", "cycles")]
    assert rows[0]["self"] / rows[1]["self"] == pytest.approx(2, rel=0.25)


@pytest.mark.measures
def test_more_events_than_counters_are_scaled(guest):
    names = ["cycles", *(f"cpu/event={'0' * zeros}21/" for zeros in range(1, 12))]
    rows = stat(guest, "-e", ",".join(["task-clock", *names]), guest.workload("shares"), 1).rows("stat")
    assert all(row["status"] == "scaled" and 20 < row["enabled_pct"] < 90 for row in rows[2:])
    assert [row["count"] for row in rows[1:]] == pytest.approx([rows[0]["count"]] * len(names), rel=0.15)


def test_events_that_are_lacking_or_silent(guest):
    result = stat(guest, "-e", "cache-misses,r3,cycles", "uname")
    assert [(row["status"], bool(row["count"])) for row in result.rows("stat")] == \
        [("not supported", False), ("not counted", False), ("counted", True)]
    assert result.rows("stat")[1]["count"] is None and "r3 opened, and has counted nothing" in result.notes("stat")
    assert "cpu_cycles" in guest.run("list", "events", "--format", "json").by("events", "name")


@pytest.mark.measures
def test_the_whole_machine_through_a_hotplug(guest):
    run = guest.start_lanetop("stat", "-a", "--per-cpu", "--format", "json", "--interval", 500, "--duration", 3, "-e",
                              "cpu-clock",
                              who="root")
    run.stdout.readline()
    guest.shell("cd /sys/devices/system/cpu/cpu1; echo 0 >online; sleep 0.3; echo 1 >online")
    rows = guest.finish(run).tables("stat")[-1]["rows"]
    assert {row["cpu"]: row["ratio"] for row in rows} == pytest.approx({0: 1, 1: 1}, abs=0.1)


@pytest.mark.measures
def test_a_cgroup(guest):
    guest.shell("busybox mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir -p mine; "
                "echo +pids >cgroup.subtree_control")
    program = guest.workload("shares")
    run = guest.start_lanetop("stat", "--cgroup", "/sys/fs/cgroup/mine", "--format", "json", "--interval", 200, "--duration", 2.4,
                              "-e", "task-clock", who="root")
    run.stdout.readline()
    guest.shell(f"{program} 0.5 & echo $$ >/sys/fs/cgroup/mine/cgroup.procs; {program} 0.5; wait")
    assert 0.45e9 < sum(table["rows"][0]["count"] for table in guest.finish(run).tables("stat")) < 0.95e9


def test_cycles_are_counted_where_the_list_of_pmus_is_hidden(guest):
    guest.shell("chmod 700 /sys/bus/event_source")
    try:
        result = guest.run("stat", "--format", "json", "--view", "stat", "--per-cpu", "-e", "cycles,r11",
                           "taskset", 2, guest.workload("shares"), 0.1).expect()
    finally:
        guest.shell("chmod 755 /sys/bus/event_source")
    counts = {row["event"]: row["count"] for row in result.rows("stat") if row["cpu"] == 1}
    assert counts["cycles"] > 10 ** 6 and counts["r11"] == pytest.approx(counts["cycles"], rel=0.1)
