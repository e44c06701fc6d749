"""The table of docs/accuracy.md, row by row, and what doctor says of each."""
import re

import pytest


@pytest.mark.measures
@pytest.mark.parametrize("who, paranoid", [("shell", 3), ("shell", 2), ("shell", 1), ("shell", -1), ("root", 3)])
def test_each_level_gives_what_doctor_says(guest, who, paranoid):
    guest.set_paranoid(paranoid)
    events, kernel, tracepoints = who == "root" or paranoid <= 2, who == "root" or paranoid <= 1, who == "root"
    doctor = guest.run("doctor", who=who).out
    says = {what: answer == "yes" for answer, what in re.findall(r"^(yes|NO) +(\S+(?: \S+)?)  ", doctor, re.MULTILINE)}
    assert [says[what] for what in ("perf events", "kernel stacks", "tracepoints")] == [events, kernel, tracepoints]
    assert "Android" in doctor and "sudo" not in doctor and ("security.perf_harden" in doctor) == (not kernel)

    result = guest.json("summary,hotspots,threads,slices,locks,holders,waits", guest.workload("contend"), "mutex", 20000,
                        1.5 if kernel else 4, who=who)
    assert (result.summary["samples"] > 300) if events else "--ptrace" in result.notes("hotspots")
    assert any(row["dso"] == "[kernel]" for row in result.rows("hotspots")) == kernel
    assert (sum(bool(row["waker_tid"]) for row in result.rows("slices")) > 20) == tracepoints
    assert ("running_ns" in result.table("threads")["estimated"]) == (not events)
    assert ("runnable_ns" in result.table("threads")["estimated"]) == (not tracepoints)
    lock, holder = result.rows("locks")[0], result.rows("holders")[0]
    assert (lock["object"], lock["kind"], holder["comm"]) == ("queue_mu", "mutex", "long")
    assert ("wait_ns" in result.table("locks")["estimated"]) == (not kernel)
    assert (holder["site"] == "rebalance") == tracepoints
    assert next(row["site"] for row in result.rows("waits") if row["kind"] == "mutex" and row["comm"] == "short") == "pop_job"
    truth_ns = int(re.search(r"truth (\d+)", result.err)[1])
    assert lock["wait_ns"] == pytest.approx(truth_ns, rel=0.15 if kernel else 0.4)


def test_tracepoints_at_minus_one_with_tracefs_open(guest):
    guest.set_paranoid(-1)
    guest.shell("busybox mount -o remount,mode=755,gid=2000 /sys/kernel/tracing")
    try:
        assert re.search(r"^yes +tracepoints", guest.run("doctor").out, re.MULTILINE)
        assert guest.json("holders", guest.workload("contend"), "mutex", 20000, 1).rows("holders")[0]["site"] == "rebalance"
    finally:
        guest.shell("busybox mount -o remount,mode=700,gid=0 /sys/kernel/tracing")
