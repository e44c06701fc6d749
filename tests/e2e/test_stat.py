"""Counting and sampling the events that every kernel has."""
import csv
import os
import re
import signal
import sys

import pytest
from harness import MS, cpu_ns, wait_for_more


def stat(kit, *arguments, **options):
    return kit.run("stat", "--format", "json", *arguments, **options).expect()


def counts(result):
    return {row["event"]: row["count"] for row in result.rows("stat")}


def family(kit):
    return ["sh", "-c", f"{kit.workload('touch')} 40 & {kit.workload('touch')} 40; wait"]


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_counts_agree_with_getrusage(kit, steal, who):
    script = "import os, sys; u = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)[2]; " \
             "s = __import__('resource').getrusage(0); " \
             "print(*[sum(getattr(x, 'ru_' + f) for x in (u, s) for f in fs.split()) for fs in " \
             "('utime stime', 'minflt majflt', 'nvcsw nivcsw')], flush=True); os._exit(0)"
    result = stat(kit, sys.executable, "-S", "-c", script, *family(kit), who=who)
    seconds, faults, switches = map(float, result.err.split())
    ours = counts(result)
    assert ours["task-clock"] == steal.approx(seconds * 1e9, rel=0.05) and ours["page-faults"] == pytest.approx(faults, rel=0.05)
    if ours["context-switches"] is None:
        assert who == "user" and "context-switches is not counted: kernel.perf_event_paranoid" in result.notes("stat")
        assert result.by("stat", "event")["context-switches"]["status"] == "not permitted"
        assert "Only user mode is counted of page-faults" in result.notes("stat")
    else:
        assert ours["context-switches"] == pytest.approx(switches, rel=0.05)


@pytest.mark.needs("root", "perf")
@pytest.mark.measures
def test_counts_agree_with_perf_stat(kit):
    names = "task-clock,page-faults,context-switches"
    command = ["sh", "-c", "; ".join([f"{kit.workload('touch')} 40"] * 4)]
    result = stat(kit, "-e", names, "perf", "stat", "-x,", "-e", names, *command, who="root")
    alone = counts(stat(kit, "-e", names, "perf", "stat", "-o", "/dev/null", "-e", names, "true", who="root"))
    for value, unit, name, *_ in csv.reader(result.err.splitlines()):
        assert counts(result)[name] - alone[name] == pytest.approx(float(value) * (MS if unit == "msec" else 1), rel=0.05)
    assert len(result.err.splitlines()) == 3


@pytest.mark.slow
@pytest.mark.needs("system call tracepoints")
def test_a_tracepoint_is_counted_exactly_in_every_way(kit):
    arguments = ["-e", "syscalls:sys_enter_getppid", kit.workload("touch"), 1]
    for more in ([], ["--per-cpu"], ["--per-thread"], ["--per-thread", "--per-core"]):
        assert sum(row["count"] for row in stat(kit, *more, *arguments, who="root").rows("stat")) == 500
    tables = stat(kit, "--interval", 50, *arguments, who="root").tables("stat")
    assert len(tables) > 3 and sum(table["rows"][0]["count"] for table in tables) == pytest.approx(500, abs=len(tables) / 2)
    assert re.search(r"getppid +500 +100.0%", kit.run("stat", *arguments, who="root").out)
    (row,) = csv.DictReader(kit.run("stat", "--csv", *arguments, who="root").out.splitlines())
    assert (row["count"], row["unit"], row["enabled_pct"]) == ("500", "events", "100")
    assert float(row["per_second"]) == pytest.approx(500e9 / int(row["to_ns"]))


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_threads_that_start_during_the_run(kit, steal, who):
    result = stat(kit, "--per-thread", "-e", "task-clock", "sh", "-c",
                  f"{kit.workload('shares')} 0.6 & {kit.workload('shares')} 0.3; wait", who=who)
    times = sorted(row["count"] for row in result.rows("stat") if row["comm"] == "shares")
    assert times == [steal.approx(300 * MS, rel=0.1), steal.approx(600 * MS, rel=0.1)]


@pytest.mark.needs("root", "mount namespaces")
@pytest.mark.parametrize("event, ticks, percent", [
    ("task-clock", "1050 0 1010 9000 1000 1000 1000 1040", 40), ("cpu-clock", "1090 0 1000 1000 1000 1000 1000 1010", 10),
    ("page-faults", "1050 0 1010 9000 1000 1000 1000 1040", None), ("task-clock", "9000 0 1000 1000 1000 1000 1000 1040", None),
    ("task-clock", "1001 0 1000 1000 1000 1000 1000 1001", None)])
def test_a_note_says_when_the_clocks_include_much_stolen_time(kit, event, ticks, percent):
    """The hypervisor is a mock: the command itself changes what lanetop reads as /proc/stat."""
    (kit.folder / "stat").write_text("cpu  1000 0 1000 1000 1000 1000 1000 1000\n")
    kit.inside = ["unshare", "--mount", "sh", "-c", 'mount --bind stat /proc/stat && exec "$@"', "sh"]
    notes = stat(kit, "-e", event, "sh", "-c", f"echo cpu  {ticks} >stat", who="root").notes("stat")
    assert re.findall(r"hypervisor took (\d+)%", notes) == ([str(percent)] if percent else [])


def test_a_note_says_when_short_threads_were_missed(kit):
    assert "is missing" in stat(kit, "--per-thread", "sh", "-c", "for i in $(seq 200); do /bin/true; done").notes("stat")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("CPUs 0 and 1")
def test_per_cpu_and_the_cpu_filter(kit):
    command = ["-e", "task-clock", "taskset", "-c", 1, kit.workload("shares"), 0.3]
    by_cpu = stat(kit, "--per-cpu", *command).by("stat", "cpu")
    assert by_cpu[1]["count"] > 290 * MS > 10 * by_cpu[0]["count"]
    assert counts(stat(kit, "--cpu", 0, *command))["task-clock"] < 29 * MS


def test_a_running_process_until_ctrl_c(kit):
    target = kit.start_target(kit.workload("shares"), 600)
    process = kit.start_collecting("stat", "--format", "json", "-e", "task-clock", "-p", target.pid)
    wait_for_more(cpu_ns, target.pid, 300 * MS)
    process.send_signal(signal.SIGINT)
    (row,) = kit.finish(process).expect().rows("stat")
    assert row["count"] > 250 * MS and row["ratio_name"] == "CPUs used" and row["ratio"] <= 1.01 and target.poll() is None


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.needs("PID namespaces")
@pytest.mark.parametrize("who", ["root", "user"])
def test_the_machine_of_a_namespace(kit, who):
    program = kit.workload("shares")
    kit.enter_namespace()
    kit.start(program, 60, who=who)
    assert 0.2 < stat(kit, "-a", "-e", "task-clock", "--duration", 0.5, who=who).rows("stat")[0]["ratio"] < 1.5


def test_a_delay_is_not_counted_and_a_recording_has_the_counts(kit):
    live = stat(kit, "--delay", 300, "--record", "run.data", "--per-thread", "-e", "task-clock,faults",
                kit.workload("shares"), 0.6)
    assert 100 * MS < counts(live)["task-clock"] <= live.table("stat")["to_ns"] - 299 * MS
    assert counts(kit.report("stat", "-i", "run.data")) == counts(live)
    assert "stat," in kit.run("report", "-i", "run.data").out
    assert "--per-cpu" in kit.report("stat", "-i", "run.data", "--per-cpu").notes("stat")


@pytest.mark.needs("root")
def test_modifiers_and_groups(kit):
    ours = counts(stat(kit, "-e", "{faults,minor-faults}:u,faults:k", "--group", "faults,cs:u", kit.workload("touch"), 8,
                       who="root"))
    assert ours["faults:u"] == ours["minor-faults:u"] > 8 << 20 >> 16 and ours["faults"] == ours["faults:u"] + ours["faults:k"]
    assert ours["cs:u"] is None


def test_the_commands_status_and_output_are_its_own(kit):
    result = kit.run("stat", "sh", "-c", "echo hello; exit 3")
    assert result.status == 3 and result.out.startswith("hello\nstat, ")


@pytest.mark.parametrize("arguments, words", [
    (["-e", "page-fault"], ["unknown event 'page-fault'", "'page-faults'", " and '"]),
    (["-e", "task-clock,instrucions"], ["'instructions'"]),
    (["-e", "cycles:x"], ["'cycles'"]),
    (["-e", "nothing/event=1/"], ["unknown event"]),
    (["-e", ""], ["name an event"]),
    (["-e", "{cs,faults"], ["brace"]),
    (["-e", "cs},faults"], ["brace"]),
    (["-e", "x" * 200], ["too long"]),
    (["--set", "pmu_counters.formulas=mine = cs /"], ["no formula"]),
    (["-f", 99], ["does not go with"]),
])
def test_wrong_requests(kit, arguments, words):
    kit.run("stat", *arguments, "touch", "ran").assert_refused(2, *words)
    assert not (kit.folder / "ran").exists()


def test_where_perf_is_refused_the_reason_is_given(kit):
    kit.run("stat", "true", who="refused").assert_refused(1, "pmu_counters is off")


def test_a_users_own_formula(kit):
    result = stat(kit, "--view", "stat,metrics", "-e", "faults,task-clock", "--set",
                  "pmu_counters.formulas=a ms = 1000000 * ( faults + 2 ) / task-clock | other = cs / 2", kit.workload("touch"), 4)
    ours = counts(result)
    assert result.by("metrics", "metric")["a ms"]["value"] == pytest.approx(1e6 * (ours["faults"] + 2) / ours["task-clock"])
    assert "'other' is left out" in result.notes("stat")


def test_listed_events_are_described_and_open(kit):
    rows = [row for row in kit.run("list", "events", "--format", "json").rows("events") if row["description"] != "Tracepoint"]
    assert all(" " in row["description"] for row in rows if row["name"].islower()) and len(rows) > 5
    statuses = [row["status"] for row in stat(kit, "-e", ",".join(row["name"] for row in rows[:12]), "true").rows("stat")]
    assert "not supported" not in statuses


@pytest.mark.slow
@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.parametrize("rate", [["-c", 20], ["-f", 4000]])
def test_page_faults_blame_the_function_that_touches_memory(kit, who, rate):
    top = kit.json("hotspots", "-e", "page-faults", *rate, kit.workload("touch"), 80, who=who).rows("hotspots")[0]
    assert top["symbol"] == "fill_new_memory" and top["self_pct"] > 80


@pytest.mark.needs("system call tracepoints")
def test_a_tracepoint_blames_the_function_that_makes_the_call(kit):
    stacks = kit.stacks("-e", "syscalls:sys_enter_getppid", "--call-graph", "dwarf,8192", kit.workload("touch"), 1, who="root")
    stacks.assert_all("ask_for_parent", "main;ask_for_parent;syscall.*", least=450)


@pytest.mark.measures
@pytest.mark.sanitized
def test_the_memory_preset_shows_events_side_by_side(kit):
    result = kit.run("--preset", "memory", "--format", "json", "-c", 1_000_000, "-e", "cpu-clock", "-c", 20, "-e", "page-faults",
                     kit.workload("touch"), 80)
    rows = result.by("events", "symbol")
    assert rows["fill_new_memory"]["page-faults"] == pytest.approx((80 << 20) / os.sysconf("SC_PAGESIZE"), rel=0.05)
    assert rows["compute"]["page-faults"] < 50 and rows["compute"]["cpu-clock"] > 150 * MS and counts(result)["page-faults"]


def test_the_screen_has_lanes_for_the_counts(kit, terminal):
    terminal.start("--preset", "memory", "--set", "pmu_counters.events=task-clock,faults,cs,migrations",
                   "-e", "cpu-clock,page-faults", kit.workload("touch"), 80, size=(120, 40))
    terminal.wait("ENDED")
    assert terminal.lane("faults").strip() and terminal.lane("CPUs used").strip()
