"""Reads files that perf records here, and compares the results with the programs' own figures and with perf's reports."""
import gzip
import json
import random
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest
from harness import MS, ROOT, Stacks, children_of, cpu_ns, stopped, wait_for, wait_for_more
from real_work import command_for, function_shares, perf_record

pytestmark = pytest.mark.needs("perf")
CLOCK = ["-e", "cpu-clock:u", "--user-callchains", "-F", 1999]
DWARF = ["--call-graph", "dwarf"]


def stacks(kit, *arguments):
    return Stacks(kit.report("stacks", *arguments))


@pytest.mark.slow
@pytest.mark.parametrize("name, flags", [("xz", ["-g"]), ("sqlite3", [*DWARF, "-z"]), ("cc1", DWARF)])
def test_shares_agree_with_perf_report(kit, name, flags):
    perf_record(kit, "-e", "cpu-clock", "-F", 997, *flags, "--", *command_for(name, kit.folder))
    ours, theirs = function_shares(kit)
    assert {key: ours[key] for key in {*ours, *theirs}} == pytest.approx({key: theirs[key] for key in {*ours, *theirs}}, abs=0.5)
    assert sum(share for (_, name), share in ours.items() if "another name" not in name) > 85


@pytest.mark.parametrize("flags, built, pattern", [
    (DWARF, [], "_start;.*;main;round_of_work;sixty.*"), ([*DWARF, "-z"], [], "_start;.*;main;round_of_work;sixty.*"),
    ([*DWARF, "--buildid-mmap", "--sample-cpu", "-d", "-k", "monotonic"], ["-no-pie"], "main;round_of_work;sixty.*"),
    ([*DWARF, "--no-buildid"], [], "main;round_of_work;sixty.*"),
    (["-g"], ["-fno-omit-frame-pointer"], "main;round_of_work;sixty.*"), ([], [], "sixty"),
    (["--per-thread", "--no-timestamp"], [], "sixty"),
])
def test_stacks_of_every_kind(kit, flags, built, pattern):
    perf_record(kit, *CLOCK, *flags, kit.workload("shares", *built), 0.2, who="user")
    stacks(kit).assert_all("sixty", pattern, least=100)


@pytest.mark.slow
@pytest.mark.needs("root")
def test_kernel_frames_are_named_and_joined(kit):
    perf_record(kit, "-e", "cpu-clock", *DWARF, kit.workload("storm"), "calls", 200000, who="root")
    assert stacks(kit).count(r"main;.*(do_syscall_64|el0_svc\w*)") > 20


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-z"]])
def test_from_a_pipe(kit, flags):
    perf = kit.start("perf", "record", "--no-bpf-event", *CLOCK, *DWARF, *flags, "-o", "-", kit.workload("shares"), 0.2)
    result = kit.run("report", "--format", "json", "--view", "stacks", "-i", "-", stdin=perf.stdout)
    Stacks(result).assert_all("sixty", "main;round_of_work;sixty.*", least=100)
    assert "cut short" not in result.notes("stacks")


@pytest.mark.slow
def test_children_threads_and_a_running_process(kit):
    program = kit.workload("shares")
    perf_record(kit, *CLOCK, *DWARF, "sh", "-c", f"{program} 0.1 & {program} 0.1; wait")
    assert kit.report("summary").summary["processes"] == 3
    assert {row["comm"] for row in stacks(kit).having("main;round_of_work;sixty")} == {"shares"}
    target = kit.start_target(kit.workload("crowd"), 30)
    perf_record(kit, *CLOCK, *DWARF, "-p", target.pid, "sleep", 0.3)
    assert kit.report("summary").summary["threads"] > 2 and stacks(kit).count("start_thread") > 100


@pytest.mark.slow
@pytest.mark.parametrize("events", [["-e", "cpu-clock/freq=1999/,page-faults/period=1/"], ["-e", "{cpu-clock,page-faults}:S"]])
def test_several_events(kit, events):
    perf_record(kit, *events, kit.workload("touch"))
    report = kit.finish(kit.start("perf", "script", "-F", "event,period")).out
    counted = [(name, int(period)) for period, name in re.findall(r"(\d+) +(\S+):", report)]
    assert len({name for name, _ in counted}) == 2
    for event in {name for name, _ in counted}:
        assert sum(row["self"] for row in kit.report("hotspots", "--event", event).rows("hotspots")) == \
            sum(period for name, period in counted if name == event)


SCHEDULER = ["-e", "sched:sched_switch", "-e", "sched:sched_waking"]


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("PID namespaces")
@pytest.mark.parametrize("who, flags, is_exact", [("user", [*CLOCK, "--switch-events", "--sample-cpu"], False),
                                                  ("root", [*SCHEDULER, "-a"], True),
                                                  ("root", [*SCHEDULER, "-a", "--switch-events"], True)])
def test_thread_states(kit, steal, who, flags, is_exact):
    if "-a" in flags:
        kit.enter_namespace()
    truths = re.findall(r"truth (\d+) (\d+) (\d+)", perf_record(kit, *flags, kit.workload("crowd"), 1, who=who).out)
    result = kit.report("threads,cpus")
    threads = result.by("threads", "tid")
    assert truths and ("runnable_ns" not in result.table("threads")["estimated"]) == is_exact
    for tid, running_ns, runnable_ns in (map(int, truth) for truth in truths):
        share = (threads[tid]["running_ns"] + threads[tid]["runnable_ns"]) / (running_ns + runnable_ns)
        # Switch records alone show the wait after a wake-up as sleep.
        assert (0.9 if is_exact else 0.5) < share < 1.1 + steal.ns / (running_ns + runnable_ns)
        assert threads[tid]["running_ns"] == steal.approx(running_ns, rel=0.1)
        assert sum(row["running_ns"] for row in result.rows("cpus") if row["tid"] == tid) == steal.approx(running_ns, rel=0.1)


@pytest.mark.slow
@pytest.mark.needs("root")
def test_waits_and_wakers(kit):
    """The rings hold the whole run, so that no record is lost while perf waits for a CPU."""
    perf_record(kit, *CLOCK, *SCHEDULER, *DWARF, "--switch-events", "-m", "64M", kit.workload("contend"), "mutex", 2000, 0.4, 3,
                who="root")
    script = kit.finish(kit.start("perf", "script", "--no-inline", "--ns", "-F", "tid,time,event,trace,ip,sym")).out
    # A thread that is woken on its way to sleep leaves the CPU in state R, and waits too. perf can write a record twice.
    lock_waits = len({sample for sample in script.split("\n\n") if re.search(r"prev_state=[\s\S]*pthread_mutex_lock", sample)})
    assert stacks(kit, "--event", "off-cpu").count(r"\w*pthread_mutex_lock") == lock_waits > 0
    result = kit.report("slices,threads")
    assert {row["waker_tid"] for row in result.rows("slices") if row["state"] == "runnable"} & set(result.by("threads", "tid"))
    assert "not for what" in kit.report("locks").notes("locks")


@pytest.mark.slow
@pytest.mark.needs("root")
def test_states_are_estimates_if_only_the_switches_out_were_recorded(kit):
    perf_record(kit, *CLOCK, "-e", "sched:sched_switch", kit.workload("crowd"), 0.3, who="root")
    table = kit.report("threads").table("threads")
    assert "running_ns" in table["estimated"] and "--switch-events" in " ".join(table["notes"])


@pytest.mark.slow
def test_lost_samples_are_counted(kit):
    perf = kit.start("perf", "record", "--no-bpf-event", "-N", "-o", "perf.data", *CLOCK, *DWARF, "-m", 8,
                     kit.workload("shares"), 600)
    wait_for(lambda: (kit.folder / "perf.data").exists() and (kit.folder / "perf.data").stat().st_size > 200000, "samples")
    with stopped(perf):
        wait_for_more(cpu_ns, children_of(perf.pid)[0], 200 * MS)
    wait_for_more(cpu_ns, children_of(perf.pid)[0], 200 * MS)
    perf.send_signal(signal.SIGINT)
    kit.finish(perf)
    result = kit.report("summary")
    assert result.summary["lost_samples"] > 50 and "perf lost records" in result.notes("summary")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-buildid"]])
def test_another_build_gives_no_names(kit, flags):
    program = kit.folder / "program"
    shutil.copy(kit.workload("shares"), program)
    perf_record(kit, *CLOCK, *DWARF, *flags, program, 0.2)
    kept = kit.folder / "root" / program.relative_to("/")
    kept.parent.mkdir(parents=True)
    program.rename(kept)
    written = (kit.folder / "perf.data").stat().st_mtime
    wait_for(lambda: shutil.copy(kit.workload("deep"), program) and int(program.stat().st_ctime) > written, "a later second")
    result = kit.report("hotspots")
    assert {row["symbol"] for row in result.rows("hotspots") if row["dso"] == "program"} == {"[unknown]"}
    assert "--symfs" in result.notes("hotspots")
    stacks(kit, "--symfs", "root").assert_all("sixty", "main;round_of_work;sixty.*")


@pytest.mark.slow
def test_perfs_cache_of_builds_is_used(kit):
    shutil.copy(kit.workload("shares"), kit.folder / "program")
    assert kit.finish(kit.start("perf", "record", "--no-bpf-event", "-o", "perf.data", *CLOCK, *DWARF,
                                "./program", 0.2)).status == 0
    (kit.folder / "program").unlink()
    stacks(kit).assert_all("sixty", "main;round_of_work;sixty.*")


@pytest.mark.slow
@pytest.mark.needs("node")
def test_generated_code(kit):
    perf_record(kit, *CLOCK, "-g", "node", "--perf-basic-prof", ROOT / "tests/workloads/work.js", 400)
    result = kit.report("hotspots,threads")
    for pid in {row["pid"] for row in result.rows("threads")}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert any(row["dso"] == "[jit]" and "work.js" in row["symbol"] for row in result.rows("hotspots")[:3])


def test_every_command_reads_it(kit, terminal):
    perf_record(kit, *CLOCK, *DWARF, "--switch-events", kit.workload("shares"), 0.3)
    terminal.start("view")
    terminal.wait(r"shares[\s\S]*sixty")
    assert re.search(r"^shares;.*;sixty \d+$", kit.run("export", "--format", "folded").out, re.MULTILINE)
    assert kit.run("export", "--format", "pprof", "-o", "out").status == 0
    assert b"sixty" in gzip.decompress((kit.folder / "out").read_bytes())
    kit.record("--preset", "hotspots", kit.workload("shares"), 0.6)
    rows = json.loads(kit.run("diff", "--format", "json", "--view", "hotspots", "perf.data", "lanetop.data").out)["rows"]
    assert (rows[0]["symbol"], rows[0]["change"]) == ("sixty", pytest.approx(180 * MS, rel=0.3))
    assert "perf record" not in kit.report("summary").summary["target"]


def report_of(kit, data):
    (kit.folder / "other").write_bytes(data)
    return kit.report("summary,stacks,threads,waits", "-i", "other")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-z", "-m", 16]])
def test_cut_and_damaged(kit, flags):
    perf_record(kit, *CLOCK, "--call-graph", "dwarf,2048", *flags, kit.workload("shares"), 0.5)
    data = (kit.folder / "perf.data").read_bytes()
    start, size = struct.unpack_from("<QQ", data, 40)
    samples = report_of(kit, data).summary["samples"]
    middle = start + size // 2

    killed = data[:48] + bytes(8) + data[56:start + size]
    for content, least, most, words in [
        (data[:middle], 0.2, 0.8, "cut short"), (killed, 1, 1, "cut short"), (data[:-200], 1, 1, "end of the file"),
        (data[:middle] + b"\xff" * 5000 + data[middle + 5000:], 0.2 if flags else 0.98, 1 - 1 / samples, "damaged near byte"),
    ]:
        result = report_of(kit, content)
        assert least <= result.summary["samples"] / samples <= most and words in result.notes("summary")
        Stacks(result).assert_all("sixty", "main;round_of_work;sixty.*")


@pytest.mark.slow
@pytest.mark.needs("root")
def test_no_damage_is_fatal(kit):
    perf_record(kit, *CLOCK, *SCHEDULER, "--switch-events", "--call-graph", "dwarf,64", "sh", "-c", "sleep 0.01; ls", who="root")
    chance = random.Random(2)
    for attempt in range(25):
        data = bytearray((kit.folder / "perf.data").read_bytes())
        for _ in range(20 * attempt + 1):
            data[chance.randrange(104, len(data))] = chance.choice([0, 1, 127, 255, chance.randrange(256)])
        assert report_of(kit, data).summary


def test_kinds_that_are_not_read(kit):
    assert kit.finish(kit.start("perf", "stat", "record", "-e", "cpu-clock", "-o", "counts", "true")).status == 0
    perf_record(kit, *CLOCK, "--threads", "true", output="folder")
    for name, content in dict(big=b"2ELIFREP", old=b"PERFFILE", studio=b"SIMPLEPERF", stump=b"PERFILE2").items():
        (kit.folder / name).write_bytes(content + bytes(200))
    for name, words in dict(counts="perf stat record", folder="--threads", big="big-endian", old="first format",
                            studio="Android Studio", stump="start is damaged").items():
        kit.run("report", "-i", name).assert_refused(1, name, words)
