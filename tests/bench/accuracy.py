"""How close lanetop's figures come to the truth, and to perf's."""
import re

from browser import Browser
from harness import SECOND
from measuring import RUNS, report, seconds_of
from real_work import PROGRAMS, command_for, function_shares, module_shares, perf_record, recording_sizes, whole_share
from requirements import is_available
from test_locks import long_share, truth


def own_cost(kit):
    for who in ("root", "user"):
        summaries = [kit.json("summary", kit.workload("shares"), 10, who=who).summary for _ in range(RUNS)]
        report(f"own CPU, one busy thread, 10 s, {who}", [100 * s["own_cpu_ns"] / s["duration_ns"] for s in summaries], "%")


def shares(kit):
    for who in ("root", "user"):
        runs = [kit.json("hotspots", kit.workload("shares"), 3, who=who).by("hotspots", "symbol") for _ in range(RUNS)]
        errors = [max(abs(rows[name]["self_pct"] - share) for name, share in dict(sixty=60, thirty=30, ten=10).items())
                  for rows in runs]
        report(f"60/30/10 shares, largest error, {who}", errors, "points")


def lock_step(kit):
    for hz, cycle_us in ((1000, 1000), (1000, 500), (1000, 4000), (100, 10000), (997, 1003)):
        command = [kit.workload("halves"), "clock", cycle_us, 3_000_000 // cycle_us]
        runs = [kit.json("hotspots", "--children", "-f", hz, *command).by("hotspots", "symbol") for _ in range(RUNS)]
        halves = [[rows[name]["total"] if name in rows else 0 for name in ("first_half", "second_half")] for rows in runs]
        report(f"error in equal halves of a cycle of {cycle_us} us, at {hz} Hz",
               [abs(100 * first / (first + second) - 50) for first, second in halves], "points")


def states(kit):
    for who in ("root", "user", "refused"):
        running, runnable, stolen = [], [], []
        for _ in range(RUNS):
            result = kit.json("summary,threads", kit.workload("crowd"), 3, who=who)
            threads = result.by("threads", "tid")
            truths = [tuple(map(int, found)) for found in re.findall(r"truth (\d+) (\d+) (\d+)", result.err)]
            running.append(max(100 * abs(threads[tid]["running_ns"] / clock - 1) for tid, clock, _ in truths))
            runnable.append(max(100 * abs(threads[tid]["runnable_ns"] / wait - 1) for tid, _, wait in truths))
            stolen.append(100 * (result.summary["stolen_ns"] or 0) / (6 * SECOND))
        report(f"running against the CPU clock, worst thread, {who}", running, "%")
        report("  stolen meanwhile", stolen, "%")
        report(f"runnable against schedstat, worst thread, {who}", runnable, "%")


def modules(kit):
    for name in PROGRAMS:
        runs = [module_shares(kit, name) for _ in range(RUNS)]
        report(f"module shares against perf, largest difference, {name}",
               [max(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in {*ours, *theirs}) for ours, theirs, _ in runs],
               "points")


def sizes(kit):
    for name in ("xz", "python3", "cc1"):
        runs = [(*recording_sizes(kit, name, 3), kit.report("summary").summary["samples"]) for _ in range(RUNS)]
        report(f"recording against perf -z, {name}", [100 * ours / theirs for ours, theirs, _ in runs], "%")
        report("  a sample", [ours / samples for ours, _, samples in runs], "bytes")
    for mode, seconds in (("flood", 1), ("ping", 10)):
        kit.run("record", "--plugins", "thread_states", kit.workload("states"), mode, seconds)
        events = len(kit.run("report", "--view", "slices", "--csv").out.splitlines())
        report(f"a change of state, {mode}", [(kit.folder / "lanetop.data").stat().st_size / events], "bytes")


def roots(kit):
    for name in ("xz", "sqlite3", "python3", "cc1", *filter(is_available, ("redis-server", "node"))):
        report(f"stacks that reach their root, {name}", [whole_share(kit, name) for _ in range(RUNS)], "%")


def totals(kit):
    for mode, count in (("calls", 700000), ("processes", 1500)):
        runs = [kit.json("hotspots", kit.workload("storm"), mode, count, who="user") for _ in range(RUNS)]
        report(f"hotspots against getrusage, user, {mode}",
               [100 * sum(row["self"] for row in run.rows("hotspots")) / int(re.search(r"used (\d+)", run.err)[1])
                for run in runs], "%")


def locks(kit):
    for who in ("root", "perfmon", "user", "refused"):
        for hold_us, threads in ((2000, 5), (100, 5), (100, 3)):
            command = [kit.workload("contend"), "mutex", hold_us, 4, threads]
            runs = [kit.json("locks,holders", *command, who=who) for _ in range(RUNS)]
            report(f"wait_ns against the log, {hold_us} us, {threads} threads, {who}",
                   [100 * (run.rows("locks")[0]["wait_ns"] / truth(run)[0] - 1) for run in runs], "%")
            report("  the long holder's share of the blame", [long_share(run) - truth(run)[1] for run in runs], "points")


def perf_files(kit):
    for name in ("xz", "sqlite3", "cc1"):
        perf_record(kit, "-e", "cpu-clock", "-F", 997, "--call-graph", "dwarf", "--",
                    *command_for(name, kit.folder, 10 if name == "cc1" else 3))
        ours, theirs = function_shares(kit)
        report(f"a function's share in perf.data, largest difference, {name}",
               [max(abs(ours[key] - theirs[key]) for key in {*ours, *theirs})], "points")
    runs = [(seconds_of(kit, kit.lanetop, "report", "-i", "perf.data", "--view", "hotspots", "--children"),
             seconds_of(kit, "perf", "report", "--no-inline", "--stdio")) for _ in range(RUNS)]
    report("reading cc1's perf.data", [ours for ours, _ in runs], "s")
    report("  against perf report --no-inline", [100 * ours / theirs for ours, theirs in runs], "%")


def page(kit):
    kit.run("record", "--duration", 60, "--", "sh", "-c", f"while {' '.join(command_for('cc1', kit.folder, 8))}; do :; done")
    report("exporting 60 s of cc1 as HTML",
           [seconds_of(kit, kit.lanetop, "export", "-o", "report.html") for _ in range(RUNS)], "s")
    report("  its size", [(kit.folder / "report.html").stat().st_size / 1024], "KB")
    ready = []
    for _ in range(RUNS):
        browser = Browser(kit, kit.folder / "report.html")
        ready.append(browser.evaluate("performance.now()") / 1000)
        browser.close()
    report("  until it is ready in Chromium", ready, "s")


MEASURES = [own_cost, shares, lock_step, states, modules, sizes, roots, totals, locks, perf_files, page]
