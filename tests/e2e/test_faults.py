"""Calls that fail, and plugins that crash. FAULT_POINTS sets at how many points each kind of call is made to fail."""
import json
import os
import signal

import pytest
from harness import ROOT, SECOND

POINTS = int(os.environ.get("FAULT_POINTS", 8))
VIEWS = "summary,findings,hotspots,threads,tree,waits,locks,counters"


def with_faults(kit, kind, *arguments, points=POINTS):
    """Yields a run without failures. Then, for each point, a run in which that call fails, and one in which all later ones do."""
    library = kit.compile(kit.folder / "faults.so", ROOT / "tests/mocks/faults.c", "-shared", "-fPIC", "-D_GNU_SOURCE")

    def run(first, count):
        result = kit.run(*arguments, env={**kit.env, "LD_PRELOAD": str(library), "FAULT": f"{kind} {first} {count}"})
        result.fault = f"{kind} {first} {count}: {result.err}"
        assert result.status == 0 or result.status in (1, 2) and result.err and count, result.fault
        return result
    yield run(0, 0)
    calls = int((kit.folder / "calls").read_text())
    assert calls
    for first in sorted({calls * (2 * point + 1) // (2 * points) for point in range(points)}):
        yield run(first, 1)
        yield run(first, 1 << 40)


def tables(result):
    return {table["view"]: table for table in map(json.loads, result.out.splitlines())}


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("kind", ["alloc", "read"])
def test_a_report_is_right_or_says_what_it_lacks(kit, kind):
    kit.record(kit.workload("contend"), "mutex", 2000, 0.3)
    whole, *others = with_faults(kit, kind, "report", "--format", "json", "--no-inline", "--view", VIEWS, points=10 * POINTS)
    for result in (result for result in others if result.status == 0):
        assert tables(result).keys() == tables(whole).keys(), result.fault
        for view, table in tables(result).items():
            right = whole.table(view)
            assert table["rows"] == right["rows"] or set(table["notes"]) - set(right["notes"]), (view, result.fault)


@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("kind", ["alloc", "mmap", "read", "write", "perf"])
def test_a_run_gives_an_error_or_less_data(kit, kind):
    command = ["--format", "json", "--view", VIEWS, "--record", "run.data", kit.workload("shares"), 0.1]
    for result in with_faults(kit, kind, *command):
        if result.status:
            continue
        summary = result.summary
        assert (summary["samples"] or 0) <= summary["duration_ns"] / SECOND * 997 + 2, result.fault
        assert all((row["running_ns"] or 0) <= summary["duration_ns"] for row in result.rows("threads")), result.fault
        functions = result.by("hotspots", "symbol")
        assert all(functions[name]["samples"] < 0.5 * summary["samples"] for name in {"thirty", "ten"} & functions.keys())
        assert "sixty" in functions or result.notes("hotspots"), result.fault
        assert kit.report("summary", "run.data").summary["samples"] == summary["samples"] or result.notes("summary")


@pytest.mark.parametrize("mode", [
    "crashes", pytest.param("crashes_the_host", marks=pytest.mark.slow),
    pytest.param("overflows", marks=[pytest.mark.slow, pytest.mark.optimised])])
def test_a_plugin_that_crashes_is_named_and_all_else_is_kept(kit, terminal, mode):
    kit.env["ASAN_OPTIONS"] += ":handle_segv=0"
    kit.allow_a_fatal_signal()
    target = kit.start_target(kit.workload("shares"), 100)
    terminal.start("--plugin-path", kit.plugin("exerciser"), "--plugins", "+exerciser", "--set", f"exerciser.mode={mode}",
                   "-o", "lanetop.data", "-p", target.pid)
    assert terminal.status() == 128 + signal.SIGSEGV and target.poll() is None
    terminal.assert_restored()
    assert "the plugin exerciser crashed (Segmentation fault)" in (kit.folder / "errors").read_text()
    assert "sixty" in kit.report("hotspots").by("hotspots", "symbol")
