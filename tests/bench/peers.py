"""lanetop beside perf, htop and btop, at the same rate and with the same copy of the stack."""
import re
import statistics

from harness import NATIVE_ONLY
from measuring import RUNS, Console, cost_of, interleaved, report, report_ratio, seconds_of
from real_work import command_for, recording_sizes

RECORD = ["perf", "record", "--no-bpf-event", "-N", "-q", "-o", "perf.data"]
SAMPLING = ["-e", "cpu-clock", "-F", 997, "--call-graph", "dwarf,32768"]
AS_PERF_REPORTS = ["--view", "hotspots", "--no-inline"]


def to_a_report(kit):
    for name in ("xz", "sqlite3", "python3", "cc1"):
        scale = 4 * 10 / seconds_of(kit, *command_for(name, kit.folder, 4))
        command = command_for(name, kit.folder, round(scale))
        ours, plain, collecting, theirs = interleaved(
            lambda: cost_of(kit, kit.lanetop, "--headless", "--preset", "hotspots", *NATIVE_ONLY, "--", *command),
            lambda: cost_of(kit, kit.lanetop, *AS_PERF_REPORTS, "--preset", "hotspots", *NATIVE_ONLY, "--", *command),
            lambda: cost_of(kit, kit.lanetop, "record", "--preset", "hotspots", *NATIVE_ONLY, "--", *command),
            lambda: cost_of(kit, *RECORD, *SAMPLING, "--", *command) + cost_of(kit, "perf", "report", "--no-inline", "--stdio"))
        report_ratio(f"own CPU from start to a report, 10 s of {name}", ours, theirs, "s", 0.08)
        report("  without findings and inlined functions, as perf reports", plain, "s")
        report("  lanetop record alone, without a report", collecting, "s")


def live(kit):
    pid = kit.start_target(kit.workload("shares"), 1000).pid

    def run(*command):
        with Console(kit, *command, "-p", pid) as console:
            first = console.seconds_until(b"sixty|thirty")
            console.read(2)
            return first, console.watch(6)[0]
    ours, theirs = (list(zip(*side)) for side in interleaved(
        lambda: run(kit.lanetop), lambda: run("perf", "top", "--no-bpf-event", *SAMPLING)))
    report_ratio("time to the first screen with data", ours[0], theirs[0], "s", 1 / 4)
    report_ratio("own CPU with the live screen, one busy thread", ours[1], theirs[1], "%", 1)


def taken_from_the_target(kit):
    def run(*profiler):
        result = kit.finish(kit.start(*profiler, kit.workload("gaps"), 5))
        return float(re.search(r"gaps (\S+)", result.out)[1])
    alone, ours, theirs = interleaved(run, lambda: run(kit.lanetop, "record", "--preset", "hotspots", "--"),
                                      lambda: run(*RECORD, *SAMPLING, "--"))
    report("gaps in a loop that reads the clock, alone", alone, "%")
    report_ratio("what sampling adds to them",
                 *([share - statistics.median(alone) for share in side] for side in (ours, theirs)), "%", 1.1)


def start_and_end(kit):
    theirs, *ours = interleaved(lambda: seconds_of(kit, *RECORD, "--", "true"),
                                lambda: seconds_of(kit, kit.lanetop, "record", "--preset", "hotspots", "--", "true"),
                                lambda: seconds_of(kit, kit.lanetop, "record", "--", "true"))
    report_ratio("record -- true, hotspots preset", ours[0], theirs, "s", 1 / 4)
    report_ratio("record -- true, default preset", ours[1], theirs, "s", 1)


def watched(kit, *command, who="any"):
    with Console(kit, *command, who=who) as console:
        console.read(3)
        return console.watch(8)


def idle_threads(kit):
    kit.enter_namespace()
    assert kit.start(kit.workload("resources"), "idle", 2000, who="root").stdout.readline()
    for who in ("root", "user"):
        report_ratio(f"own CPU, whole machine, 2,000 idle threads, {who}", *interleaved(
            lambda: watched(kit, kit.lanetop, who=who)[0], lambda: watched(kit, "htop", who=who)[0]), "%", 0.2)


def idle_machine(kit):
    kit.enter_namespace()
    assert kit.start("sh", "-c", "for i in $(seq 300); do sleep 999 & done; echo; wait", who="root").stdout.readline()
    for who in ("root", "user"):
        report(f"own CPU, idle machine with 300 processes, {who}", [watched(kit, kit.lanetop, who=who)[0] for _ in range(3)], "%")


def terminal_bytes(kit):
    kit.enter_namespace()
    busy = kit.start(kit.workload("growth"), "busy", 4)
    assert busy.stdout.readline()
    (kit.folder / ".config/btop").mkdir(parents=True)
    (kit.folder / ".config/btop/btop.conf").write_text("update_ms = 1000\n")
    report_ratio("bytes a second to the terminal, four busy threads, drawn once a second", *interleaved(
        lambda: watched(kit, kit.lanetop, "-I", 1000, "-p", "growth")[1], lambda: watched(kit, "btop")[1]), "B/s", 1)


def size_of_a_short_recording(kit):
    scale = 1 / seconds_of(kit, *command_for("python3", kit.folder))
    for name, flags in (("with its default settings", []), ("with native frames only, at perf's rate", NATIVE_ONLY)):
        ours, theirs = zip(*(recording_sizes(kit, "python3", scale, flags) for _ in range(3 * RUNS)))
        report_ratio(f"size of a recording of 1 s of python3, {name}", ours, theirs, "bytes", 0.15)


MEASURES = [to_a_report, live, taken_from_the_target, start_and_end, idle_threads, idle_machine, terminal_bytes,
            size_of_a_short_recording]
