"""The table of docs/accuracy.md, row by row, and what doctor says of each."""
import re
import shlex

import pytest
from guest import LANETOP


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


@pytest.mark.parametrize("reads_files", [False, True])
def test_capabilities_do_the_work_of_root(guest, reads_files):
    """The program is root's, and the kernel would hide its own code from the shell's user."""
    guest.set_paranoid(2)
    capabilities = "+perfmon,+bpf,+sys_ptrace" + ",+dac_read_search" * reads_files
    lanetop = (f"setpriv --reuid 2000 --regid 2000 --clear-groups --inh-caps={capabilities} --ambient-caps={capabilities}"
               f" {LANETOP}")
    says = dict(re.findall(r"^(?=(?:yes|NO) +(CAP_\w+|\S+(?: \S+)?) )(yes|NO)", guest.shell(f"{lanetop} doctor"), re.MULTILINE))
    assert {says[what] for what in ("CAP_PERFMON", "CAP_BPF", "CAP_SYS_PTRACE", "perf events", "kernel stacks", "kernel names",
                                    "attached waits")} == {"yes"}, says
    assert says["CAP_DAC_READ_SEARCH"] == says["tracepoints"] == ("yes" if reads_files else "NO")

    result = guest.finish(guest.start_script(
        f"{guest.workload('rounds')} lock >/dev/null & {lanetop} --format json --view hotspots,locks --duration 2 -p $!; kill $!",
        "root")).expect()
    assert any(row["dso"] == "[kernel]" and re.fullmatch(r"\w+", row["symbol"]) for row in result.rows("hotspots"))
    lock = result.rows("locks")[0]
    assert lock["object"] == "turn_lock" and (lock["holder_site"] == "take_turns") == reads_files


@pytest.mark.measures
def test_bpf_reports_the_switches_with_their_system_calls(guest):
    """The kind of a wait comes from the registers that the BPF program has copied."""
    guest.shell(f"taskset 1 {guest.workload('rounds')} ping-pong >/dev/null & target=$!;"
                f" {LANETOP} record -o switches.data --duration 30 -p $target &"
                " while [ -e /proc/$!/fd/0 ] && ! ls -l /proc/$!/fd 2>&1 | busybox grep -q bpf_link; do sleep 0.2; done;"
                " sleep 1.5; kill $!; wait $!; kill $target")
    seconds = guest.run("report", "-i", "switches.data", "--format", "json", who="root").summary["duration_ns"] / 1e9
    assert seconds < 30, "the BPF program was never attached"
    waits = guest.run("report", "-i", "switches.data", "--format", "json", "--view", "waits", "--from", f"{seconds - 1:.3f}",
                      who="root").rows("waits")
    assert {(row["kind"], row["site"]) for row in waits if row["waits"] > 50} in (
        {("io", "ask")}, {("io", "answer")}, {("io", "ask"), ("io", "answer")})


@pytest.mark.parametrize("paranoid, is_enforced", [(1, True), (-1, False)])
def test_the_limit_on_locked_memory_counts_only_where_it_is_enforced(guest, paranoid, is_enforced):
    guest.set_paranoid(paranoid)
    script = f"ulimit -l 64; {LANETOP} doctor; {LANETOP} --preset hotspots --format text sh -c 'cat /proc/$PPID/maps'"
    out = guest.shell(shlex.join(["busybox", "sh", "-c", script]), "shell")  # The guest's mksh has no `ulimit -l`.
    rings = [int(end, 16) - int(start, 16) for start, end in re.findall(r"^(\w+)-(\w+) .*perf_event", out, re.MULTILINE)]
    assert (max(rings) < 2 ** 20) == is_enforced == bool(re.search(r"^NO +locked memory", out, re.MULTILINE))
