"""The views of sampled stacks. scenarios.py tells the story behind each figure."""
import re

import pytest
from builder import Recording
from debug_program import DebugProgram
from harness import MS
from scenarios import counted, shop

# The self time of each function in shop(), in milliseconds.
SELF = {"rebalance": 300, "pop_job": 160, "parse": 150, "sort": 135, "report": 80, "vfs_read": 50, "compact": 50, "flush": 45,
        "start_workers": 30}


def self_times(result):
    return dict(result.milliseconds("hotspots", "symbol self"))


def test_hotspots(kit):
    result = kit.open(shop()).report("hotspots")
    totals, modules = {"rebalance": 300 + 135}, {"vfs_read": "[kernel]", "flush": "logger"}
    assert result.milliseconds("hotspots", "dso symbol samples self total self_pct total_pct") == [
        (modules.get(name, "shop"), name, ms, ms, totals.get(name, ms), ms / 10, totals.get(name, ms) / 10)
        for name, ms in SELF.items()]
    assert result.values("hotspots", "event dso_path")[0] == ("cpu-clock", "/recorded/shop")


def test_children_adds_the_callers_and_ranks_by_total(kit):
    rows = kit.open(shop()).report("hotspots", "--children", "--pids", 100).milliseconds("hotspots", "symbol self total")
    assert {name: total for name, own, total in rows if not own} == \
        {"start_thread": 645, "worker": 645, "main": 310, "load": 200, "read": 50}
    assert [total for _, _, total in rows] == [645, 645, 435, 310, 200, 160, 150, 135, 80, 50, 50, 50, 30]


@pytest.mark.parametrize("keys, rows", [
    ("comm", [("long", 485), ("shop", 310), ("short", 160), ("logger", 45)]), ("pid", [(100, 955), (200, 45)]),
    ("tid", [(101, 485), (100, 310), (102, 160), (200, 45)]), ("dso", [("shop", 905), ("[kernel]", 50), ("logger", 45)]),
    ("pid,dso", [(100, "shop", 905), (100, "[kernel]", 50), (200, "logger", 45)]),
])
def test_sort_keys_group_the_samples(kit, keys, rows):
    result = kit.open(shop()).report("hotspots", "--sort", keys)
    assert result.values("hotspots", keys.replace(",", " ") + " samples") == rows
    assert ",".join(result.rows("hotspots")[0]).startswith(keys + ",samples,")


@pytest.mark.parametrize("flags, expected", [
    (["--pids", 200], {"flush": 45}), (["--tids", 102], {"pop_job": 160}),
    (["--comms", "short,logger"], {"pop_job": 160, "flush": 45}),
    (["--dsos", "logger,[kernel]"], {"vfs_read": 50, "flush": 45}), (["--dsos", "/recorded/logger"], {"flush": 45}),
    (["--symbols", "sort;parse"], {"parse": 150, "sort": 135}), (["--focus", "load"], {"parse": 150, "vfs_read": 50}),
    (["--focus", "worker;rebalance"], {"rebalance": 300, "sort": 135}), (["--focus", "load;worker"], {}),
    (["--cpu", 1], {"rebalance": 300, "sort": 135, "report": 80, "compact": 50}),
    (["--from", "140ms", "--to", "320ms"], {"vfs_read": 50, "parse": 10, "start_workers": 10}),
    # Two threads run at 360-400, 660-700, 765-780 and 810-855.
    (["--running", 2], {"pop_job": 40 + 40 + 15, "sort": 15 + 45, "flush": 45, "rebalance": 40, "compact": 40}),
])
def test_filters_choose_samples_and_shares_are_of_those(kit, flags, expected):
    result = kit.open(shop()).report("hotspots", *flags)
    assert self_times(result) == expected
    assert result.values("hotspots", "self_pct") == pytest.approx([100 * ms / sum(expected.values()) for ms in expected.values()],
                                                                  rel=1e-5)


@pytest.mark.parametrize("flags, expected", [
    (["--symbols", "get;set"], {"get;set": 10}), (["--symbols", "set;get"], {"get": 20, "set": 30}),
    (["--symbols", "get;set", "--symbols", "[u8; 4]"], {"get;set": 10, "[u8; 4]": 40}),
    (["--symbols", "get", "--symbols", "set"], {"get": 20, "set": 30}),
    (["--focus", "get;set"], {"get;set": 10, "[u8; 4]": 40}), (["--focus", "set;get"], {"set": 30}),
    (["--focus", "get;set", "--focus", "[u8; 4]"], {"[u8; 4]": 40}),
])
def test_an_argument_is_split_at_semicolons_only_if_it_is_not_itself_a_name(kit, flags, expected):
    run = Recording(100)
    run.process("p", pid=7).main.runs(10, ["get;set"]).runs(20, "get").runs(30, "get;set").runs(40, ["get;set", "[u8; 4]"])
    assert self_times(kit.open(run).report("hotspots", *flags)) == expected


def test_percent_limit_hides_rows_and_keeps_their_shares(kit):
    assert kit.open(shop()).report("hotspots", "--percent-limit", 15).values("hotspots", "symbol self_pct") == \
        [("rebalance", 30), ("pop_job", 16), ("parse", 15)]


def test_the_tree_from_the_roots(kit):
    result = kit.open(shop()).report("tree", "--pids", 100)
    assert result.milliseconds("tree", "depth symbol self total") == [
        (0, "start_thread", 0, 645), (1, "worker", 0, 645), (2, "rebalance", 300, 435), (3, "sort", 135, 135),
        (2, "pop_job", 160, 160), (2, "compact", 50, 50),
        (0, "main", 0, 310), (1, "load", 0, 200), (2, "parse", 150, 150), (2, "read", 0, 50), (3, "vfs_read", 50, 50),
        (1, "report", 80, 80), (1, "start_workers", 30, 30)]
    for flags in (["-g"], ["--tree", "caller"]):
        assert kit.run("report", "--format", "json", "--pids", 100, *flags).rows("tree") == result.rows("tree")
    assert re.search(r"( +)rebalance\n.* \1sort\n", kit.run("report", "-g").out)


def test_the_tree_from_the_leaves_and_by_groups(kit):
    result = kit.open(shop()).run("report", "--format", "json", "-g", "callee", "--focus", "load")
    assert result.milliseconds("tree", "depth symbol total total_pct") == [
        (0, "parse", 150, 75), (1, "load", 150, 75), (2, "main", 150, 75),
        (0, "vfs_read", 50, 25), (1, "read", 50, 25), (2, "load", 50, 25), (3, "main", 50, 25)]
    assert kit.report("tree", "--sort", "comm,dso", "--percent-limit", 20).milliseconds("tree", "depth kind symbol total") == [
        (0, "comm", "long", 485), (1, "dso", "libc.so.6", 485), (2, "dso", "shop", 485),
        (0, "comm", "shop", 310), (1, "dso", "shop", 310)]


def test_calls(kit):
    columns = "relation symbol samples total_pct function_pct"
    assert kit.open(shop()).report("calls", "--function", "load").values("calls", columns) == [
        ("caller", "main", 200, 20, 100), ("callee", "parse", 150, 15, 75), ("callee", "read", 50, 5, 25)]
    assert kit.report("calls", "--function", "rebalance").values("calls", "relation symbol samples") == [
        ("caller", "worker", 435), ("self", "rebalance", 300), ("callee", "sort", 135)]
    kit.run("report", "--view", "calls").assert_refused(2, "--function")


def test_a_recursive_function_counts_once_in_each_stack(kit):
    run = Recording(100)
    run.process("p", pid=7).main.runs(60, "main;walk;walk;walk;leaf").runs(40, "main;walk")
    result = kit.open(run).report("hotspots,calls", "--function", "walk")
    assert result.values("hotspots", "symbol self_pct total_pct") == [("leaf", 60, 60), ("walk", 40, 100)]
    assert sorted(result.values("calls", "relation symbol function_pct")) == [
        ("callee", "leaf", 60), ("callee", "walk", 60), ("caller", "main", 100), ("caller", "walk", 60), ("self", "walk", 40)]


def test_stacks(kit):
    assert kit.open(shop()).report("stacks", "--comms", "shop,short").milliseconds("stacks", "comm stack samples self") == [
        ("short", "start_thread;worker;pop_job", 160, 160), ("shop", "main;load;parse", 150, 150),
        ("shop", "main;report", 80, 80),
        ("shop", "main;load;read;vfs_read", 50, 50), ("shop", "main;start_workers", 30, 30)]


def test_truncated_stacks_and_running_time_without_samples(kit):
    run = Recording(100)
    run.process("p", pid=7).main.runs(50, "main;whole").runs(20, "[truncated];deep").runs(30)
    result = kit.open(run).report("summary,hotspots,stacks")
    assert result.values("summary", "samples truncated_samples") == [(70, 20)] and "20 of 70" in result.notes("hotspots")
    assert self_times(result) == {"whole": 50, "[unsampled]": 30, "deep": 20}
    assert result.values("stacks", "stack") == ["main;whole", "[truncated];deep"]


def test_stolen_time_is_not_unsampled(kit):
    run = Recording(1000)
    run.process("p", pid=7).main.runs(700, "main").runs(300)
    run.total("stolen time", {0: 200 * MS}, "cpu.stolen", "ns")
    result = kit.open(run).report("summary,hotspots")
    assert self_times(result) == {"main": 700, "[unsampled]": 300 - 200}
    assert result.summary["stolen_ns"] == 200 * MS and "hypervisor" in result.notes("hotspots")


@pytest.mark.parametrize("of_machine_ms, stolen_ms", [(500, 200), (50, 50), (0, 0)])
def test_slices_beyond_the_kernels_total_were_stolen_as_far_as_the_machine_lost_time(kit, of_machine_ms, stolen_ms):
    """This is how a run looks whose events were on whole CPUs, where perf does not count the target's time."""
    run = Recording(1000)
    run.process("p", pid=7).main.runs(700, "main").runs(300)
    for role, rate in (("cpu.time", 800), ("cpu.stolen", 0), ("cpu.machine_stolen", of_machine_ms)):
        run.total(role, {0: rate * MS, 1000: None}, role, "ns")
    summary = kit.open(run).report("summary").summary
    assert (summary["cpu_ns"], summary["stolen_ns"]) == ((1000 - stolen_ms) * MS, stolen_ms * MS)


@pytest.mark.parametrize("weight", [1e300, -1e300])
def test_a_wild_weight_gives_no_negative_time_without_thread_states(kit, weight):
    run = Recording(100, plugins=("cpu_sampler",))
    run.process("p", pid=7).main.runs(2, "main", **{"cpu-clock": weight})
    [(running_ns, unknown_ns)] = kit.open(run).report("threads").values("threads", "running_ns unknown_ns")
    assert running_ns > 100 * MS and unknown_ns == 0 if weight > 0 else (running_ns, unknown_ns) == (0, 100 * MS)


def test_samples_before_an_exec_keep_the_earlier_name(kit):
    run = Recording(100)
    run.process("sh", pid=7).main.runs(30, "main;expand").execs("tool").runs(70, "main;work")
    assert kit.open(run).report("hotspots", "--sort", "comm,dso").values("hotspots", "comm dso samples") == \
        [("tool", "tool", 70), ("sh", "sh", 30)]
    assert self_times(kit.report("hotspots", "--comms", "sh")) == {"expand": 30}


def test_names_are_demangled_unless_that_is_turned_off(kit):
    run = Recording(10)
    run.process("p", pid=7).main.runs(10, "main;_ZN4demo9fill_listEv")
    assert list(self_times(kit.open(run).report("hotspots"))) == ["demo::fill_list()"]
    assert list(self_times(kit.report("hotspots", "--no-demangle"))) == ["_ZN4demo9fill_listEv"]


def test_time_off_the_cpu(kit):
    off_cpu = {"[poll]": 945, "[join]": 560, "[mutex]": 310, "[io]": 100}
    assert self_times(kit.open(shop()).report("hotspots", "--event", "off-cpu")) == off_cpu
    assert self_times(kit.report("hotspots", "--event", "both")) == {**SELF, **off_cpu}


def test_events_side_by_side(kit):
    result = kit.open(counted()).report("events")
    assert result.values("events", "symbol cpu-clock cycles instructions ipc") == [
        ("compute", 300 * MS, 300 * 2000, 300 * 6000, 3), ("chase", 200 * MS, 200 * 4000, 200 * 1000, 0.25)]
    assert result.values("events", "cpu-clock_pct instructions_pct") == [(60, 90), (40, 10)]
    assert kit.report("hotspots", "--event", "cycles").values("hotspots", "symbol self event") == \
        [("chase", 800_000, "cycles"), ("compute", 600_000, "cycles")]
    kit.run("report", "--event", "page-faults").assert_refused(2, "'page-faults'", "'cpu-clock'")


def test_source_lines_and_inlined_functions(kit):
    program = DebugProgram(kit)
    kit.open(program.recording())
    lines = kit.report("source", "--function", "outer").values("source", "text line samples self_pct total_pct")
    assert [(text.strip(), *figures) for text, *figures in lines if figures[-1]] == [
        (text, program.line_of(text), *figures)
        for text, *figures in (("sink += 1;", 10, 10, 10), ("inlined();", 30, 30, 30), ("callee();", 0, 0, 60))]
    assert self_times(kit.report("hotspots")) == {"callee": 60, "inlined": 30, "outer": 10}
    assert self_times(kit.report("hotspots", "--no-inline")) == {"callee": 60, "outer": 40}
    assert kit.report("hotspots", "--sort", "line").values("hotspots", "line samples") == [
        (f"program.c:{program.line_of(text)}", samples) for text, samples in (("sink += 6;", 60), ("sink += 3;", 30),
                                                                              ("sink += 1;", 10))]
    assert kit.report("tree").values("tree", "depth kind symbol") == [
        (0, "function", "main"), (1, "function", "outer"), (2, "function", "callee"), (2, "inlined", "inlined")]


def test_the_source_view_says_when_there_are_no_lines(kit):
    result = kit.open(shop()).report("source", "--function", "parse")
    assert not result.rows("source") and "--symdir" in result.notes("source")
