"""The views of counters, of counted events, and of other plugins' tracks."""
import re

import pytest
from builder import INSTANTS, SAMPLES, SLICES, Recording
from harness import MS, SECOND
from scenarios import MIB, counted, shop


def test_a_level_is_weighted_by_time(kit):
    """The resident memory is 10 MiB for 200 ms, 30 MiB for 740 ms, 90 MiB for 20 ms, and 20 MiB for the last 40 ms."""
    row = kit.open(shop()).report("counters").by("counters", "role")["memory.resident"]
    assert [row[key] for key in ("track", "unit", "plugin", "pid", "of", "total")] == \
        ["resident memory", "bytes", "system", 100, "shop (100)", None]
    assert [row[key] / MIB for key in ("min", "mean", "max", "p95", "last")] == \
        pytest.approx([10, (10 * 200 + 30 * 740 + 90 * 20 + 20 * 40) / 1000, 90, 30, 20], rel=1e-5)
    row = kit.report("counters", "--from", "100ms", "--to", "300ms").by("counters", "role")["memory.resident"]
    assert [row[key] / MIB for key in ("min", "mean", "max", "last")] == [10, 20, 30, 30]


def test_a_running_total_is_shown_as_a_rate(kit):
    row = kit.open(shop()).report("counters").by("counters", "role")["cpu.time"]
    assert [row[key] for key in ("unit", "min", "mean", "max", "total")] == ["ns/s", 0.8e9, 1e9, 1.2e9, SECOND]


def test_time_without_a_value_is_left_out(kit):
    run = Recording(400)
    run.level("depth", {0: 10, 100: None, 300: 30})
    result = kit.open(run).report("counters,series")
    assert result.values("counters", "min mean max") == [(10, 20, 30)]
    assert result.milliseconds("series", "start_ns duration_ns value") == [(0, 100, 10), (300, 100, 30)]
    assert kit.report("counters", "--from", "150ms", "--to", "250ms").values("counters", "min mean max") == [(None,) * 3]


def test_series_lists_all_counters_in_time_order(kit):
    run = Recording(100)
    run.level("depth", {0: 1, 50: 2}, unit="jobs")
    run.total("sent", {20: 500, 70: 900}, unit="bytes", task=run.process("p", pid=7))
    assert kit.open(run).report("series", "--from", "10ms", "--to", "90ms").milliseconds(
        "series", "start_ns duration_ns track value unit pid") == [
        (10, 40, "depth", 1, "jobs", None), (20, 50, "sent", 500, "bytes/s", 7), (50, 40, "depth", 2, "jobs", None),
        (70, 20, "sent", 900, "bytes/s", 7)]


def test_tracks_of_other_plugins_are_summarised_by_their_kind(kit):
    run = Recording(500)
    run.track(SLICES, "jobs", "example.job").slice(0, 10, "small").slice(100, 150, "large")
    run.track(SAMPLES, "packets", unit="bytes").add(1, value=100).add(2, value=200).add(3, value=400)
    run.track(INSTANTS, "alarms").add(250, label="hot")
    result = kit.open(run).report("tracks,slices")
    assert result.milliseconds("tracks", "track kind count per_second busy_ns mean_ns max_ns weight") == [
        ("packets", "samples", 3, 6, None, None, None, 700), ("jobs", "slices", 2, 4, 60, 30, 50, None),
        ("alarms", "instants", 1, 2, None, None, None, None)]
    assert result.milliseconds("slices", "track label start_ns duration_ns") == \
        [("jobs", "small", 0, 10), ("jobs", "large", 100, 50)]


def test_stat(kit):
    result = kit.open(counted()).report("stat")
    assert result.values("stat", "event count per_second enabled_pct ratio ratio_name status") == [
        ("task-clock", 400e6, 800e6, 100, 0.8, "CPUs used", "counted"), ("cycles", 800e6, 1600e6, 100, None, None, "counted"),
        ("instructions", 1200e6, 2400e6, 100, 1.5, "instructions per cycle", "counted"),
        ("branches", 200e6, 400e6, 100, None, None, "counted"), ("branch-misses", 6e6, 12e6, 25, 3, "branch miss rate", "scaled"),
        ("cache-misses", None, None, None, None, None, "not supported")]
    assert "count" in result.table("stat")["estimated"]
    assert kit.report("stat", "--to", "125ms").by("stat", "event")["cycles"]["count"] == 800e6 / 4
    text = kit.run("report", "--view", "stat").out
    assert re.search(r" branch-misses +~6,000,000 ", text) and re.search(r" cycles +800,000,000 ", text)


def test_metrics(kit):
    assert kit.open(counted()).report("metrics").values("metrics", "metric value unit formula") == [
        ("CPUs used", 0.8, "CPUs", "task-clock / time"), ("instructions per cycle", 1.5, "", "instructions / cycles"),
        ("branch miss rate", 3, "%", "100 * branch-misses / branches")]


def test_counts_for_each_thread_and_each_cpu(kit):
    run = Recording(1000)
    process = run.process("first", pid=7)
    second = process.thread("second")
    run.counts({"task-clock": 700 * MS})
    for task, cpu, ms in ((process.main, 0, 100), (process.main, 1, 200), (second, 1, 400)):
        run.counts({"task-clock": ms * MS}, task=task, cpu=cpu)
    kit.open(run)
    assert kit.report("stat").values("stat", "count") == [700 * MS]
    assert kit.report("stat", "--per-thread").values("stat", "comm count") == [("first", 300 * MS), ("second", 400 * MS)]
    assert kit.report("stat", "--per-cpu").values("stat", "cpu count") == [(0, 100 * MS), (1, 600 * MS)]
    assert kit.report("stat", "--tids", 7, "--cpu", 1).values("stat", "count") == [200 * MS]
    assert "--per-cpu" in kit.open(counted()).report("stat", "--per-cpu").notes("stat")
