"""Too few descriptors, too many CPUs, a collector that falls behind, and input past each limit of docs/limits.md."""
import os
import re
import signal
import time

import pytest
from builder import RUNNING, SLICES, Recording
from harness import MS, ROOT, stopped, wait_for

SCARCE = ["prlimit", "--nofile=1024", "--memlock=65536"]
CAPPED = ["prlimit", f"--as={2 << 30}", "--cpu=20"]


def under(kit, limits, views, *arguments, **options):
    return kit.finish(kit.start(*limits, kit.lanetop, "--format", "json", "--view", views, *arguments, **options)).expect()


@pytest.mark.needs("root")
@pytest.mark.slow
@pytest.mark.optimised
@pytest.mark.parametrize("who", ["root", "user"])
def test_5000_threads_with_1024_descriptors(kit, who):
    kit.take_an_unshared_user()
    idle = kit.start(kit.workload("resources"), "idle", 5000, who=who)
    assert idle.stdout.readline()
    busy = kit.start_target(kit.workload("shares"), 100, who=who)
    bystander = kit.start("sh", "-c", "while :; do /bin/sleep 0.01; done", who=who)
    result = under(kit, SCARCE, "threads,hotspots", "-p", f"{idle.pid},{busy.pid}", "--duration", 2, who=who)
    threads = result.by("threads", "tid")
    assert len(threads) == 5002 and bystander.pid not in threads
    assert threads[busy.pid]["running_ns"] + threads[busy.pid]["runnable_ns"] > 500 * MS
    assert result.by("hotspots", "symbol")["sixty"]["samples"] > 100 and "raise ulimit -n" in result.notes("hotspots")


@pytest.mark.slow
@pytest.mark.needs("mount namespaces")
@pytest.mark.optimised
@pytest.mark.parametrize("who, limits", [("root", []), ("root", SCARCE), ("user", []), ("user", SCARCE)])
def test_256_cpus(kit, who, limits):
    kit.take_an_unshared_user()
    library = kit.compile(kit.folder / "cpus.so", ROOT / "tests/mocks/many_cpus.c", "-shared", "-fPIC", "-D_GNU_SOURCE")
    (kit.folder / "list").write_text("0-255\n")
    kit.inside = ["unshare", "--mount", "sh", "-c", "for name in present online; do "
                  "mount --bind list /sys/devices/system/cpu/$name; done; "
                  f'REAL_CPUS={os.cpu_count()} LD_PRELOAD={library} exec "$@"', "sh"]
    result = under(kit, limits, "summary,threads,hotspots", kit.workload("shares"), 0.5, who=who)
    assert result.summary["cpus"] == 256 and result.rows("threads")[0]["running_ns"] > 300 * MS
    if who == "root" and not limits:
        # Each of so many rings holds only 30 samples, so a busy machine loses some. They must be counted.
        assert result.by("hotspots", "symbol")["sixty"]["samples"] > 30
        assert result.summary["samples"] + result.summary["lost_samples"] > 400
    else:
        assert result.summary["samples"] or re.search("raise ulimit -[nl]", result.notes("hotspots"))


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_a_stop_of_2_seconds_is_counted_and_drawn_and_collection_recovers(kit, terminal, who):
    process = kit.start_collecting("record", "taskset", 1, kit.workload("states"), "flood", 4, who=who)
    time.sleep(0.5)
    process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    process.send_signal(signal.SIGCONT)
    turns = int(re.search(r"rounds (\d+)", kit.finish(process).out)[1])
    whole, before, after = (kit.report("summary,threads", *flags) for flags in ([], ["--to", 0.3], ["--from", 3, "--to", 3.8]))
    switches = sum(row["switches"] for row in whole.rows("threads"))
    assert whole.summary["lost_samples"] > 0 or who == "user"
    # A switch is two switch records. Root's events move to whole CPUs, where it is one record of sched_switch.
    assert switches + whole.summary["lost_events"] / (1 if who == "root" else 2) >= 0.99 * 2 * turns > switches
    assert before.summary["lost_events"] == after.summary["lost_events"] == 0
    assert sum(row["unknown_ns"] for row in after.rows("threads")) == 0
    # The two threads share one CPU, so together they cannot run for longer than the range lasts. Each one's switching
    # time comes from readings that may be 0.2 ms off at either end, which shows when the slices fill the whole range.
    assert sum(after.values("threads", "switches")) > 1000 and sum(after.values("threads", "running_ns")) <= 800.8 * MS
    terminal.start("view", "--ascii", size=(120, 36))
    assert re.fullmatch(r"[^!]{8,}!{15,}[^!]{20,}", terminal.lane("answerer"))


@pytest.mark.slow
@pytest.mark.optimised
def test_names_and_rates_past_the_limits(kit):
    name = "f" + "x" * 300_000
    (kit.folder / "long.c").write_text(f'#include "{ROOT}/tests/workloads/work.h"\n'
                                       f"KEEP void {name}(void) {{ burn(0.2); }}\nint main(void) {{ {name}(); }}\n")
    program = kit.compile(kit.folder / "long", kit.folder / "long.c", "-O2")
    under(kit, CAPPED, "hotspots", "--record", "lanetop.data", program)
    kept = kit.report("hotspots").rows("hotspots")[0]["symbol"]
    assert kept.endswith("...") and name.startswith(kept[:-3]) and len(kept) > 60_000
    kit.run("-f", 100001, "true").assert_refused(2, "100000")
    kit.run("-e", ",".join(f"r{code:x}" for code in range(1, 66)), "true").assert_refused(2, "1 to 64")
    result = under(kit, CAPPED, "summary,hotspots", "-f", 100000, kit.workload("deep"), 400, 0.3)
    assert sum(row["self"] for row in result.rows("hotspots")) > 0.8 * (300 * MS - (result.summary["stolen_ns"] or 0))


@pytest.mark.optimised
def test_findings_for_10000_threads_that_all_wait_for_one_cpu(kit):
    """A row for each pair of threads would not fit in memory. Another program has the CPU for the first 5 s."""
    run = Recording(length=15000, cpus=1)
    run.track(SLICES, "other tasks", "cpu.others", cpu=0).slice(0, 5000, "backup", state=RUNNING, tid=5, address=5)
    process = run.process("pool", pid=7)
    for number in range(10000):
        process.thread("worker").is_runnable(5000 + number).runs(1)
    result = kit.finish(kit.open(run).start(*CAPPED, kit.lanetop, "report", "--format", "json", "--view", "findings")).expect()
    assert "backup, which is outside the target, ran for 50% of that wait" in result.rows("findings")[0]["text"]


@pytest.mark.optimised
def test_files_past_the_limits(kit):
    for name, start in (("huge.ini", b"[lanetop]\n"), ("huge.data", b"LANETOP\n\1\0\0\0\0\0\0\0"), ("perf.data", b"PERFILE2")):
        with open(kit.folder / name, "wb") as file:
            file.write(start)
            file.truncate(1 << 40)
    for words, status, arguments in (("16M", 2, ["config", "--config", "huge.ini"]), ("holes", 1, ["report", "huge.data"]),
                                     ("holes", 1, ["report", "perf.data"])):
        kit.finish(kit.start(*CAPPED, kit.lanetop, *arguments)).assert_refused(status, arguments[-1], words)


@pytest.mark.needs("root")
@pytest.mark.slow
@pytest.mark.optimised
def test_the_memory_of_a_burst_is_given_back(kit):
    """While lanetop is stopped, a ring fills with deep stacks, and all of them are then queued at once."""
    def memory_kib():
        with open(f"/proc/{recorder.pid}/status") as status:
            return int(re.search(r"RssAnon:\s*(\d+)", status.read())[1])

    target = kit.start_target(kit.workload("deep"), 500, 600)
    recorder = kit.start_collecting("record", "--preset", "hotspots", "-f", 100, "-p", target.pid)
    time.sleep(1)
    before_kib = memory_kib()
    with stopped(recorder):
        time.sleep(2.5)
    wait_for(lambda: memory_kib() > before_kib + 1500, "the burst")
    wait_for(lambda: memory_kib() < before_kib + 700, "the memory to be given back")
