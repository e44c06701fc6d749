"""How much a profiler slows a program down, and how well lanetop's own estimate of that agrees."""
import os
import signal
import statistics
import time

from harness import ROOT, children_of
from loads import Pgbench, RedisBenchmark, Rounds, Wrk
from measuring import RUNS, cost_of, report, report_ratio, seconds_of, spread
from peers import RECORD

# The speed of a shared machine drifts, so each measurement is compared with its two neighbours without a profiler.
PAIRS = 5 * RUNS
SCHEDULER = ["-e", "sched:sched_switch", "-e", "sched:sched_waking"]
# With -F, perf would also sample the tracepoints at that rate, and leave out most switches.
PERF_WITH_STACKS = [*RECORD, "-e", "cpu-clock/period=1003009/", *SCHEDULER, "--call-graph", "dwarf"]
# In its first two seconds, lanetop moves its events, and the kernel stops looking for events on threads. perf needs less time.
WARM_UP_SECONDS, PERF_WARM_UP_SECONDS = 2.5, 0.5


def compare(measure, profilers):
    """`measure` gives a rate and lanetop's estimate. Returns, by profiler, the slowdowns in percent and the estimates."""
    results = {name: ([], []) for name in profilers}
    before, _ = measure(None)
    for _ in range(PAIRS):
        for name, command in profilers.items():
            rate, estimate = measure(command)
            after, _ = measure(None)
            results[name][0].append(100 * ((before + after) / 2 / rate - 1))
            results[name][1].append(estimate)
            before = after
    return results


def middle_half(values):
    quarter = len(values) // 4
    return sorted(values)[quarter:len(values) - quarter]


def report_limit(name, values, unit, most):
    holds = statistics.median(values) <= most
    print(f"{name:62} {spread(middle_half(values), unit)}, at most {most:g}: {'holds' if holds else 'MISSED'}", flush=True)


def report_estimate(slowdowns, estimates):
    measured, estimated = statistics.median(slowdowns), statistics.median(estimates)
    holds = abs(measured - estimated) <= 2 or measured / 1.5 <= estimated <= measured * 1.5
    print(f"    slowdown_pct {estimated:.1f}, measured {measured:.1f}: {'holds' if holds else 'MISSED'}", flush=True)


def estimate_of(kit, command):
    return kit.report("summary", "--from", WARM_UP_SECONDS).summary["slowdown_pct"] if kit.lanetop in command else None


def pids_for(kit, command, load):
    """perf does not follow the children that a process already has, such as the workers of nginx."""
    return load.pid if kit.lanetop in command else ",".join(map(str, [load.pid, *children_of(load.pid)]))


def warm_up(kit, command):
    time.sleep(WARM_UP_SECONDS if kit.lanetop in command else PERF_WARM_UP_SECONDS)


def attached(kit, load, seconds):
    def measure(command):
        profiler = command and kit.start(*command, "-p", pids_for(kit, command, load))
        if profiler:
            warm_up(kit, command)
        rate = load.rate(seconds)
        if profiler:
            profiler.send_signal(signal.SIGINT)
            kit.finish(profiler)
            assert kit.lanetop in command or (kit.folder / "perf.data").stat().st_size > 1 << 20, "perf recorded nothing"
        return rate, command and estimate_of(kit, command)
    return measure


def launched(kit, mode):
    def measure(command):
        load = Rounds(kit, mode, *[*command, "--"] if command else [], "taskset", "-c", 0)
        if command:
            warm_up(kit, command)
        rate = load.rate(0.6)
        os.kill(load.pid, signal.SIGKILL)
        kit.finish(load.process)
        return rate, command and estimate_of(kit, command)
    return measure


def lost(slowdowns):
    return [100 * pct / (100 + pct) for pct in slowdowns]


def servers(kit):
    profilers = {"budget": [kit.lanetop, "record", "--overhead", 5], "all": [kit.lanetop, "record"], "perf": PERF_WITH_STACKS}
    for name, load in (("pgbench", Pgbench), ("Redis", RedisBenchmark), ("nginx", Wrk)):
        results = compare(attached(kit, load(kit), 0.6), profilers)
        report_limit(f"throughput that {name} loses, with --overhead 5", lost(results["budget"][0]), "%", 8)
        report_estimate(*results["budget"])
        report_limit("  with every event", lost(results["all"][0]), "%", min(20, statistics.median(lost(results["perf"][0]))))
        report_estimate(*results["all"])
        report("  under perf, with DWARF stacks and two tracepoints", middle_half(lost(results["perf"][0])), "%")
        kit.stop_all()


def ping_pong(kit):
    results = compare(launched(kit, "ping-pong"), {
        "budget": [kit.lanetop, "record", "--overhead", 5], "all": [kit.lanetop, "record"], "perf": PERF_WITH_STACKS,
        "states": [kit.lanetop, "record", "--plugins", "thread_states"], "perf's states": [*RECORD, *SCHEDULER]})
    factors = {name: [1 + pct / 100 for pct in slowdowns] for name, (slowdowns, _) in results.items()}
    report_limit("slowdown of a ping-pong on one CPU, with --overhead 5", factors["budget"], "x", 1.25)
    report_estimate(*results["budget"])
    report_ratio("with thread states only", middle_half(factors["states"]), middle_half(factors["perf's states"]), "x", 1)
    report_ratio("with the default preset", middle_half(factors["all"]), middle_half(factors["perf"]), "x", 1)
    report_estimate(*results["all"])


def busy_thread(kit):
    slowdowns, estimates = compare(launched(kit, "compute"), {"all": [kit.lanetop, "record"]})["all"]
    report("slowdown of a thread that only computes", middle_half(slowdowns), "%")
    report_estimate(slowdowns, estimates)


def deep_stacks(kit):
    command = [kit.lanetop, "record", "--preset", "hotspots", kit.workload("deep"), 3000, 4]
    report("own CPU for a stack of 3,000 frames", [100 * cost_of(kit, *command) / 4 for _ in range(RUNS)], "%")


def large_exports(kit):
    program = kit.workload("rounds", "-DMARKED", f"-I{ROOT}/core/include")
    recorder = kit.start_collecting("record", "--plugins", "+markers", "taskset", "-c", 0, program, "ping-pong")
    while time.sleep(0.5) or (kit.folder / "lanetop.data").stat().st_size < 13 << 20:
        assert recorder.poll() is None
    recorder.terminate()
    recorder.wait()
    for words in (["report", "--view", "summary"], ["export", "--format", "trace", "-o", "-"],
                  ["report", "--view", "slices", "--format", "json"], ["report", "--view", "hotspots", "--marker", "rounds"]):
        report(f"13 MB of switches: {' '.join(words)}", [seconds_of(kit, kit.lanetop, *words) for _ in range(RUNS)], "s")


MEASURES = [servers, ping_pong, busy_thread, deep_stacks, large_exports]
