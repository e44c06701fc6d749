"""Trees, callers and callees, the flame graph and the Callstack lane."""
import re

import pytest


@pytest.fixture
def recorded(kit):
    script = f"{kit.workload('shares')} 0.8; {kit.workload('deep')} 3 0.2"
    assert kit.run("record", "sh", "-c", script).status == 0


def test_trees_agree_with_hotspots(kit, recorded):
    flat = kit.report("hotspots", "--children").rows("hotspots")
    down = kit.run("report", "-g", "--format", "json").rows("tree")
    assert down == kit.report("hotspots", "--tree", "caller").rows("tree")
    at = [row["symbol"] for row in down].index("round_of_work")
    assert [(row["symbol"], row["depth"] - down[at]["depth"]) for row in down[at - 1:at + 2]] == \
        [("main", -1), ("round_of_work", 0), ("sixty", 1)]
    assert sum(row["self"] for row in down) == pytest.approx(sum(row["self"] for row in flat), abs=len(down))
    up = kit.run("report", "-g", "callee", "--format", "json").rows("tree")
    assert {(row["dso"], row["symbol"]): row["total"] for row in up if not row["depth"]} == \
        {(row["dso"], row["symbol"]): row["self"] for row in flat if row["self"]}
    assert re.search(r"( +)round_of_work\n.* \1sixty\n", kit.run("report", "-g").out)
    grouped = kit.report("tree", "--sort", "comm,dso", "--percent-limit", 10).rows("tree")
    assert [row["symbol"] for row in grouped if not row["depth"]] == ["shares", "deep"] and grouped[1]["kind"] == "dso"


def test_calls_and_focus(kit, recorded):
    rows = kit.report("calls", "--function", "round_of_work").rows("calls")
    shares = {(row["relation"], row["symbol"]): row["function_pct"] for row in rows}
    assert (shares["caller", "main"], shares["callee", "sixty"]) == pytest.approx((100, 60), abs=5)
    assert all(row["function_pct"] <= 100 for row in kit.report("calls", "--function", "descend").rows("calls"))
    top = kit.report("hotspots", "--focus", "main;descend").rows("hotspots")[0]
    assert top["symbol"] == "bottom" and top["self_pct"] > 90
    kit.run("report", "--view", "calls").assert_refused(2, "--function")


def test_trees_calls_source_and_grouping_on_the_screen(kit, terminal):
    terminal.start("--ascii", kit.workload("shares", "-g"), 0.5, size=(120, 36))
    terminal.wait(r"ENDED[\s\S]*burn")
    terminal.keys("Tab", "t")
    terminal.wait(r"top-down[\s\S]*- main .*\n.* - round_of_work .*\n.* - sixty .*\n.* burn +inlined")
    terminal.keys("j", "-")
    terminal.wait(r"\+ round_of_work")
    terminal.keys("Enter")
    terminal.wait(r"calls of round_of_work[\s\S]*caller +100.0% .* main[\s\S]*callee +\d\d.\d% .* sixty")
    terminal.keys("Escape")
    terminal.wait(r"^>.*round_of_work")
    terminal.keys("c")
    terminal.wait(r"source of round_of_work[\s\S]* \d\d\.\d% .* shares.c +\d+ +sixty\(\);")
    terminal.keys("Escape", "t")
    terminal.wait(r"bottom-up[\s\S]*\+ burn")
    terminal.keys("t", "m")
    terminal.wait(r"SHARE +OBJECT\n>.* shares$")
    terminal.keys("m", "F")
    terminal.wait(r"only \d+ \(u undoes\)[\s\S]*TID +THREAD")


def test_the_flame_graph_reads_clearly_at_80_columns(kit, terminal):
    terminal.start(kit.workload("containers", "-g", compiler="g++"), env="TERM=xterm NO_COLOR=1")
    terminal.wait("ENDED")
    terminal.keys("2")
    line = terminal.wait(r"^\[main .*\n(.*)")[1]
    assert all(re.search(rf"\[(demo::)?fill_{name}\b", line) for name in ("vector", "list", "reserved")), line
    terminal.keys("/", *"fill_list", "Enter")
    assert float(terminal.wait(r'"fill_list" matches ([\d.]+)%')[1]) == pytest.approx(33, abs=5)
    terminal.keys("Enter")
    terminal.wait(r"zoomed to \d\d.*\n>demo::fill_list\(\) {40}")
    terminal.keys("Escape", "Escape", "F")
    terminal.wait(r"only demo::fill_list.*\n.main .*100% ?\n\[demo::fill_list\(\) +100%")
    terminal.keys("u")
    terminal.wait("fill_reserved")
    terminal.keys("Tab", "v", *"l" * 5, "v")
    terminal.wait("fill_reserved", absent=True)
    assert "fill_vector" in terminal.text()


def test_the_callstack_lane(kit, terminal):
    terminal.start("--ascii", kit.workload("shares"), 0.2, size=(120, 36), env="TERM=xterm NO_COLOR=1")
    terminal.wait("ENDED")
    terminal.keys("+")
    assert re.search(r"\[six.*\[th.*\[six.*\[th", terminal.lane("Callstack"))
    assert "[main=" in terminal.lane("depth 1 ") and "[round_of" in terminal.lane("depth 2 ")
