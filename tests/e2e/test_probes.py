"""The plugin probes. tests/replay/test_latency_views.py has the exact tests of the views."""
import re
import statistics
import subprocess
from pathlib import Path

import pytest
from harness import MS, cpu_ns, has_ended, wait_for, wait_for_more
from servers import Postgresql

pytestmark = pytest.mark.needs("uprobes")
PAIR = "usdt:shop:request__start,request__done"


@pytest.fixture
def probed(kit):
    return kit.workload("probed", "-g")


def probing(*names):
    return [word for name in names for word in ("--probe", name)]


@pytest.mark.measures
@pytest.mark.sanitized
def test_the_times_agree_with_the_programs_own(kit, probed):
    result = kit.json("latency", *probing("handle", PAIR), probed, "timed", 600)
    inside, outside = (sorted(map(int, times)) for times in zip(*re.findall(r"took (\d+) to (\d+)", result.err)))
    assert result.by("latency", "name").keys() == {"handle", "shop:request__start"}
    row = result.by("latency", "name")["handle"]
    assert row["calls"] == len(inside) == 600
    assert row["p50_ns"] == pytest.approx(statistics.median(inside), rel=0.05)
    # The caller's time also covers the probes' traps, and about one call in a hundred spends over 60 microseconds in those.
    for column, rank in ("p50_ns", 299), ("p99_ns", 593), ("max_ns", 599):
        assert inside[rank] <= row[column] <= outside[rank]


def test_calls_are_slices_for_the_other_views(kit, probed):
    kit.record(*probing("reload_*", "probed:handle", "usdt:shop:request__done"), probed, "timed", 160)
    assert kit.report("markers").values("markers", "name kind count") == [
        ("handle", "slice", 160), ("reload_settings", "slice", 1), ("shop:request__done", "instant", 160)]
    waits = kit.report("waits", "--marker", "reload_settings").rows("waits")
    assert waits[0]["site"] == "reload_settings" and waits[0]["waits"] == 1
    assert "reload_settings" in kit.report("outliers", "--of", "handle").values("outliers", "function")


def test_recursion_a_jump_at_the_end_and_longjmp(kit, probed):
    kit.record(*probing("descend", "forward", "leave"), probed, "shapes")
    result = kit.report("latency")
    rows = result.by("latency", "name")
    assert {name: row["calls"] for name, row in rows.items()} == {"descend": 50, "forward": 10, "leave": 5}
    assert rows["forward"]["p50_ns"] >= MS
    assert re.search("some calls of 'leave' was not seen.*", result.notes("latency"))
    assert "the probe's own cost" in result.notes("latency")


def test_exceptions_pass_through_probed_functions(kit):
    result = kit.json("latency", "--probe", "shop::*", kit.workload("throwing", compiler="g++"))
    assert sorted(result.values("latency", "name calls")) == [("shop::check", 20), ("shop::parse", 20)]
    assert "not seen" not in result.notes("latency")


@pytest.mark.needs("go")
@pytest.mark.slow
def test_go_is_refused_with_the_reason(kit):
    (kit.folder / "m.go").write_text("package main\nfunc main() {}\n")
    subprocess.run(["go", "build", "m.go"], cwd=kit.folder, env={**kit.env, "GOCACHE": kit.installed / "go-cache"}, check=True)
    kit.run("--headless", "--probe", "main.main", "./m").assert_refused(2, "main.main", "Go program", "moves its stacks")


@pytest.mark.parametrize("name, words", [
    ("hendle", ["no function is named 'hendle'", "the nearest are 'handle', "]),
    ("now_ns", ["it was inlined into", "main (probed.c:", "handle (probed.c:", "compute (probed.c:"]),
    ("libnone:malloc", ["no file 'libnone'"]),
    ("/no/such/file:f", ["'/no/such/file' is not a program"]),
    ("libc:strlen", ["chooses, when the program starts"]),
    ("libc:*", ["matches", "choose at most"]),
    ("usdt:shop:request__stop", ["'shop:request__start' and 'shop:request__done'"])])
def test_a_name_that_cannot_be_probed_is_explained(kit, probed, name, words):
    kit.run("--headless", "--probe", name, probed, "timed", 1).assert_refused(2, *words)


def test_an_ordinary_user_is_told_what_is_needed(kit, probed):
    result = kit.json("latency", "--probe", "handle", probed, "timed", 1, who="user")
    assert "probes need root" in result.err and result.rows("latency") == []


def test_a_costly_probe_turns_itself_off(kit, probed):
    result = kit.json("latency", "--probe", "tiny", "--set", "probes.most_hits=2000", probed, "tiny", 50_000_000)
    assert "The probe on 'tiny' turned itself off" in result.notes("latency")
    assert 0 < result.rows("latency")[0]["calls"] < 500_000


def code_of(pid):
    """The bytes of the program's code, as they are in memory."""
    start, end = (int(part, 16) for part in re.search(r"^(\w+)-(\w+) r-x", Path(f"/proc/{pid}/maps").read_text(), re.M).groups())
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(start)
        return memory.read(end - start)


def test_nothing_remains_after_kill_9(kit, probed):
    def definitions():
        return subprocess.check_output(["unshare", "-m", "sh", "-c", "mount -t tracefs none /sys/kernel/tracing 2>&-;"
                                        "cat /sys/kernel/tracing/uprobe_events"], text=True)
    target = kit.start(probed, "timed", 10 ** 9, stderr=subprocess.DEVNULL)
    wait_for_more(cpu_ns, target.pid, 20 * MS)
    unchanged, before = code_of(target.pid), set(definitions().splitlines())
    lanetop = kit.start_collecting("record", "--probe", "reload_settings", "-p", target.pid)
    wait_for(lambda: code_of(target.pid) != unchanged, "the probe")
    ours = set(definitions().splitlines()) - before
    lanetop.kill()
    assert ours
    wait_for(lambda: code_of(target.pid) == unchanged and not ours & set(definitions().splitlines()), "the probe to go")
    wait_for_more(cpu_ns, target.pid, 200 * MS)
    assert not has_ended(target.pid)


@pytest.mark.needs("PostgreSQL")
@pytest.mark.measures
@pytest.mark.sanitized
def test_postgresqls_slowest_query_agrees_with_its_log(kit):
    postgresql = Postgresql(kit)
    with open(kit.folder / "log", "w") as log:
        server = kit.start(*postgresql.command("-c", "log_min_duration_statement=0"), stderr=log)
    postgresql.wait_until_ready()
    lanetop = kit.start_collecting("record", "--probe", "usdt:postgresql:query__start,query__done", "-p", server.pid)
    wait_for((kit.folder / "lanetop.data").exists, "the recording")
    queries = ["select 1", "select count(*) from generate_series(1, 1000000)", "select pg_sleep(0.02)", "select 2"]
    kit.finish(postgresql.start_client("psql", *[word for query in queries for word in ("-c", query)])).expect()
    lanetop.terminate()
    kit.finish(lanetop).expect()
    logged = sorted(map(float, re.findall(r"duration: ([\d.]+) ms", (kit.folder / "log").read_text())), reverse=True)
    measured = kit.report("slowest").milliseconds("slowest", "duration_ns")
    assert len(measured) == len(logged) == 4 and measured[:2] == pytest.approx(logged[:2], rel=0.03)


def test_a_key_starts_a_probe_on_the_live_screen(kit, terminal, probed):
    target = kit.start("sh", "-c", f"exec {probed} timed 1000000000", stderr=subprocess.DEVNULL)
    terminal.start("--ascii", "-p", target.pid, size=(120, 36))
    terminal.wait(r"\d samples")
    terminal.keys("2", "Tab")
    terminal.wait(r"\[Flat\][\s\S]* compute +probed")
    terminal.keys("/", *"compute", "Enter")
    terminal.wait(r"^>.* compute ")
    terminal.keys("T")
    terminal.wait(r"CALLS.*\n> +\d+ .* marker +compute")
