"""Concurrency, load, the statistics of states, and the findings that rest on them."""
import os
import re

import pytest
from harness import MS

CAUSES = {"deadlock", "lock", "io", "blocked", "runnable", "serial", "spin"}


@pytest.mark.needs("CPUs 0 and 1")
@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_one_thread_and_then_two(kit, who):
    result = kit.json("concurrency,findings", "--record", "lanetop.data", kit.workload("parallel"), "phases", 0.5, who=who)
    serial = float(re.search(r"truth (.*)", result.err)[1])
    rows = result.by("concurrency", "threads")
    whole = sum(row["running_ns"] for row in rows.values())
    assert [100 * rows[count]["running_ns"] / whole for count in (1, 2)] == pytest.approx([serial, 100 - serial], abs=5)
    assert sum(row["active_ns"] for row in rows.values()) == whole and rows[1]["cpus"] == os.sysconf("SC_NPROCESSORS_ONLN")
    for count, function in ((1, "parse_input"), (2, "render_rows")):
        top = kit.report("hotspots", "--running", count).rows("hotspots")[0]
        assert top["symbol"] == function and top["self_pct"] > 85
    top = result.rows("findings")[0]
    assert (top["kind"], top["view"]) == ("serial", "concurrency") and "parse_input" in top["text"]


@pytest.fixture
def varied(kit):
    assert kit.run("record", kit.workload("parallel"), "load", 0.5).status == 0


def test_statistics_agree_with_the_slices(kit, varied):
    result = kit.report("slices,states,load,concurrency,threads", "--from", "250ms", "--to", "1.25")
    slices = result.rows("slices")
    for row in result.rows("states"):
        lengths = [entry["duration_ns"] for entry in slices if entry["state"] == row["state"]]
        assert row["total_ns"] == sum(lengths) and row["max_ns"] >= max(lengths)
        assert 0.8 * len(lengths) <= row["count"] <= len(lengths) and row["mean_ns"] == row["total_ns"] // row["count"]
    thread, levels = result.rows("threads")[0], result.by("concurrency", "threads")
    assert levels[1]["running_ns"] == thread["running_ns"] == levels[1]["active_ns"] - thread["runnable_ns"]

    everything = [entry for entry in kit.report("slices").rows("slices") if entry["state"] == "running"]
    for light, heavy in ((30, 70), (5, 20)):
        expected = {"light_ns": 0, "medium_ns": 0, "heavy_ns": 0}
        for start in range(200 * MS, 1300 * MS, 100 * MS):
            ran = sum(max(min(entry["start_ns"] + entry["duration_ns"], start + 100 * MS) - max(entry["start_ns"], start), 0)
                      for entry in everything) / MS
            expected["light_ns" if ran < light else "heavy_ns" if ran > heavy else "medium_ns"] += \
                min(start + 100 * MS, 1250 * MS) - max(start, 250 * MS)
        settings = [] if light == 30 else ["--set", f"lanetop.light_load={light}", "--set", f"lanetop.heavy_load={heavy}"]
        (row,) = kit.report("load", "--from", "250ms", "--to", "1.25", *settings).rows("load")
        assert {key: row[key] for key in expected} == expected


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
    (None, ["parallel", "healthy", 0.8], None),
])
def test_findings_name_the_cause(kit, who, kind, command, words):
    result = kit.json("findings,concurrency,hotspots", kit.workload(command[0]), *command[1:], who=who)
    rows = result.rows("findings")
    causes = [row for row in rows if row["kind"] in CAUSES]
    assert [row["share_pct"] for row in rows] == sorted((row["share_pct"] for row in rows), reverse=True)
    if not kind:
        assert not causes and [row["kind"] for row in rows] == ["function"] and "render_rows" in rows[0]["text"]
        return
    assert causes[0]["kind"] == kind and re.search(words, causes[0]["text"]), rows
    overhead_ns = sum(row["overhead_ns"] for row in result.rows("concurrency"))
    assert (overhead_ns > 150 * MS) == (kind == "spin")
    if command[1] == "spin":
        functions = result.by("hotspots", "symbol")
        assert functions["pthread_spin_lock"]["overhead_pct"] > 25 and functions["render_rows"]["overhead_pct"] == 0


def test_nothing_is_found_in_a_program_that_does_nothing(kit):
    assert kit.json("findings", "sleep", 0.3).rows("findings") == []
    assert re.search(r"summary[\s\S]*findings[\s\S]*hotspots[\s\S]*threads", kit.run("true").out)


def fake_sysfs(kit, text):
    """A double: the machines that run the tests have no cpufreq driver."""
    for cpu in range(os.cpu_count()):
        folder = kit.folder / f"sys/devices/system/cpu/cpu{cpu}/cpufreq"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "scaling_cur_freq").write_text(text or f"{1800000 + cpu * 1000}\n")
    return kit.folder / "sys"


def test_a_running_slice_has_its_cpus_frequency(kit):
    def frequencies(folder):
        rows = kit.json("slices", "--sysfs", folder, kit.workload("burst"), 0.05, 0.3).rows("slices")
        return {row["freq_khz"] and row["freq_khz"] - 1000 * row["cpu"] for row in rows if row["cpu"] is not None}
    assert frequencies(fake_sysfs(kit, None)) == {1800000}
    assert frequencies(fake_sysfs(kit, "<unknown>\n")) == {None}
    assert "does not exist" in kit.json("summary", "--sysfs", "nowhere", "true").err
