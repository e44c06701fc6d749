"""The findings for real programs. tests/replay/test_finding_rules.py checks each rule exactly."""
import os
import re

import pytest
from harness import MS

CAUSES = {"deadlock", "lock", "io", "blocked", "runnable", "serial", "spin"}


@pytest.mark.needs("CPUs 0 and 1")
@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_one_thread_and_then_two(kit, who):
    """The program measures for how long it had one thread with work, and for how long two.

    That is the time for which so many threads were active, which means running or runnable. The time for which they were running
    is shorter whenever anything else uses a CPU, lanetop included.
    """
    result = kit.json("concurrency", "--record", "lanetop.data", kit.workload("parallel"), "phases", 0.5, who=who)
    serial = float(re.search(r"truth (.*)", result.err)[1])
    rows = result.by("concurrency", "threads")
    whole = sum(row["active_ns"] for row in rows.values())
    assert [100 * rows[count]["active_ns"] / whole for count in (1, 2)] == pytest.approx([serial, 100 - serial], abs=5)
    assert sum(row["running_ns"] for row in rows.values()) == whole and rows[1]["cpus"] == os.sysconf("SC_NPROCESSORS_ONLN")
    assert [kit.report("hotspots", "--running", count).rows("hotspots")[0]["symbol"] for count in (1, 2)] == \
        ["parse_input", "render_rows"]


def test_wrong_thresholds_and_counts_are_refused(kit):
    kit.run("--set", "lanetop.light_load=80", "true").assert_refused(2, "light_load", "heavy_load")
    kit.run("--running", 0, "true").assert_refused(2, "--running", "from 1")


@pytest.mark.needs("CPUs 0 and 1")
@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.parametrize("kind, command, words", [
    ("lock", ["contend", "mutex", 20000, 0.8], r"queue_mu .*\d+%.* long \(\d+\) held it"),
    pytest.param("io", ["waits", "fsync", 0.8], r"I/O .*\d+%.*/journal", marks=pytest.mark.needs("a disk")),
    ("runnable", ["parallel", "crowd", 0.8], r"wait for a CPU .*\d+%"),
    ("spin", ["parallel", "spin", 0.8], r"\d+% .* pthread_spin_lock from work"),
    ("spin", ["parallel", "yield", 0.8], r"\d+% .* sched_yield from work"),
    ("serial", ["parallel", "phases", 0.25], r"parse_input"),
    (None, ["parallel", "healthy", 0.8], None),
])
def test_findings_name_the_cause(kit, who, kind, command, words):
    # At the default rate, so short a run has too few polls for an ordinary user's estimate of the time in I/O.
    polls = ["--set", "locks.poll=2"] if kind == "io" else []
    result = kit.json("findings,concurrency,hotspots", *polls, kit.workload(command[0]), *command[1:], who=who)
    rows = result.rows("findings")
    causes = [row for row in rows if row["kind"] in CAUSES]
    assert [row["rank_pct"] for row in rows] == sorted((row["rank_pct"] for row in rows), reverse=True)
    if not kind:
        assert not causes and [row["kind"] for row in rows] == ["function"] and "render_rows" in rows[0]["text"]
        return
    assert causes and causes[0]["kind"] == kind and re.search(words, causes[0]["text"]), rows
    overhead_ns = sum(row["overhead_ns"] for row in result.rows("concurrency"))
    assert (overhead_ns > 150 * MS) == (kind == "spin")
    if command[1] == "spin":
        functions = result.by("hotspots", "symbol")
        assert functions["pthread_spin_lock"]["overhead_pct"] > 25 and functions["render_rows"]["overhead_pct"] == 0


@pytest.mark.slow
def test_nothing_is_found_in_a_program_that_does_nothing(kit):
    """Its start, which may wait for a CPU or for the disk, is left out."""
    assert kit.json("findings", "--from", "1s", "sleep", 1.3).rows("findings") == []


def mock_sysfs(kit, text):
    """A mock, since the machines that run the tests have no cpufreq driver."""
    for cpu in range(os.cpu_count()):
        folder = kit.folder / f"sys/devices/system/cpu/cpu{cpu}/cpufreq"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "scaling_cur_freq").write_text(text or f"{1800000 + cpu * 1000}\n")
    return kit.folder / "sys"


def test_a_running_slice_has_its_cpus_frequency(kit):
    def frequencies(folder):
        rows = kit.json("slices", "--sysfs", folder, kit.workload("burst"), 0.05, 0.3).rows("slices")
        return {row["freq_khz"] and row["freq_khz"] - 1000 * row["cpu"] for row in rows if row["cpu"] is not None}
    assert frequencies(mock_sysfs(kit, None)) == {1800000}
    assert frequencies(mock_sysfs(kit, "<unknown>\n")) == {None}
    assert "does not exist" in kit.json("summary", "--sysfs", "nowhere", "true").err
