"""Files of other tools from real devices. They are not ours to commit, so LANETOP_SAMPLES names their folder."""
from collections import Counter

import pytest
from harness import SAMPLES

pytestmark = pytest.mark.needs("trace samples")


def report(kit, name, views, *flags):
    return kit.report(views, "--limit", 0, "-i", SAMPLES / "traces" / name, *flags)


def test_an_app_that_starts_on_android(kit):
    result = report(kit, "api32_startup_warm.perfetto-trace.gz", "slices,markers,frames")
    runs = [row for row in result.rows("slices") if row["state"] == "running"]
    # A switch begins a slice, ends one, or both. The slices that are open at the end have no switch there.
    end = max(row["start_ns"] + row["duration_ns"] for row in runs)
    switches = \
        {(row["cpu"], time) for row in runs for time in (row["start_ns"], row["start_ns"] + row["duration_ns"]) if time < end}
    counts = Counter(cpu for cpu, _ in switches)
    counts[2] += 1  # The first switch on this CPU is from a thread that the compact form does not name, to the idle task.
    counts[6] += 1  # The last switch on this CPU is the last event of the trace.
    assert [counts[cpu] for cpu in range(8)] == [2159, 1410, 1562, 1271, 1658, 1617, 746, 663]
    assert sum(row["duration_ns"] for row in runs if row["tid"] == 1178 and row["start_ns"] + row["duration_ns"] < end) == \
        311_327_272
    assert result.by("markers", "name")["setTransactionState"]["count"] == 68
    # A frame takes four of the 63 packets: a start and an end, as expected and as it was.
    assert sum(result.values("frames", "frames")) == 63 // 4


@pytest.mark.parametrize("name, samples, function",
                         [("hiperf.dwarf.uncompress.data", 569, "memset"), ("hiperf.fp.compress.data", 25, "writev")])
def test_hiperf(kit, name, samples, function):
    result = report(kit, name, "summary,hotspots", "--children")
    assert result.summary["samples"] == samples and "damaged" not in result.notes("summary")
    assert {function, "el0_sync_compat"} <= set(result.values("hotspots", "symbol"))


def test_systrace(kit):
    result = report(kit, "trace_systrace.html", "slices,markers")
    # Of the four wake-ups, one is of a thread that is running, and one is the last event.
    states = Counter(result.values("slices", "state"))
    assert (states["running"], states["runnable"]) == (4, 2) and "without a beginning" in result.notes("markers")


def test_pprof(kit):
    result = report(kit, "simple.prof", "summary,hotspots")
    functions = result.by("hotspots", "symbol")
    assert (result.summary["samples"], result.summary["cpu_ns"], functions["main.alpha"]["samples"]) == (150, 1.5e9, 48)
    assert (functions["main.delta"]["samples"], functions["main.delta"]["total"]) == (22, 58e7)


def test_chromes_format_without_its_last_bracket(kit):
    result = report(kit, "simple-partial-trailing-comma.json", "markers")
    assert set(result.values("markers", "name max_ns")) >= {("alpha", 14000), ("beta", 12000), ("gamma", 5000)}
