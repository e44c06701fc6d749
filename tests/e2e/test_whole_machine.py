"""lanetop without a target, with -a and with --cgroup. Each test runs in a PID namespace of its own."""
import os
import re

import pytest
from harness import BUSY_CELL, SECOND

pytestmark = pytest.mark.needs("PID namespaces")


@pytest.fixture
def crowded(kit):
    kit.enter_namespace()
    assert kit.start(kit.workload("resources"), "idle", 2000, who="root").stdout.readline()
    kit.start(kit.workload("shares"), 100, who="user")


@pytest.mark.slow
@pytest.mark.parametrize("who", ["root", "user", "refused"])
def test_the_busy_one_comes_first(kit, terminal, crowded, who):
    """Among 2000 idle threads, one is busy.

    How soon this shows is not tested. Without root, lanetop needs two passes over /proc for its first figures, and with so many
    threads it then polls only once a second.
    """
    result = kit.json("processes", "-a", "--duration", 2, who=who)
    busy, *others = [row for row in result.rows("processes") if row["comm"] != "lanetop"]
    assert busy["comm"] == "shares" and busy["running_ns"] > 9 * sum(row["running_ns"] or 0 for row in others)
    assert result.by("processes", "comm")["resources"]["threads"] == 2001
    terminal.start("--ascii", who=who)
    terminal.wait(r"^> +\d+ nobody +R .* shares 100\n[\s\S]* idle +resources idle")
    terminal.keys("Tab")
    terminal.wait(rf"^> *\+ shares \(\d+\) *\|[^|]*{BUSY_CELL}.*%\n[\s\S]*\+ \d+ idle ")
    terminal.keys("?")
    terminal.wait("Zoom in")


@pytest.mark.slow
@pytest.mark.threads
def test_a_process_unfolds_and_leads_to_its_hotspots(terminal, crowded):
    terminal.start("--ascii", size=(120, 40), who="root")
    terminal.wait(r"^> .*shares 100")
    terminal.keys("Tab")
    terminal.wait(r"^> *\+ shares \(\d+\)")
    terminal.keys("+")
    terminal.wait(r"- shares \(\d+\).*\n.*Resources.*\n +\+ shares")
    terminal.keys("Enter")
    terminal.wait(r"\[2 Functions\].*\n.*only shares \(\d+\)[\s\S]*sixty")
    terminal.keys("q")
    assert terminal.status() == 0


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
def test_all_processes_have_figures_and_a_user_gets_only_their_own_stacks(kit, who):
    kit.enter_namespace()
    kit.start(kit.workload("shares"), 100, who="user")
    kit.start("sh", "-c", "while :; do :; done", who="root")
    result = kit.json("processes,stacks,summary", "-a", "--duration", 2, who=who)
    rows = result.rows("processes")
    assert {row["comm"] for row in rows} == {"shares", "sh", "sleep", "lanetop"}
    assert {row["comm"] for row in rows[:2]} == {"shares", "sh"} and \
        all(row["cpu_pct"] > 25 and row["resident"] for row in rows[:2])
    assert ("cpu_pct" in result.table("processes")["estimated"]) == (who == "user")
    stacks = [row for row in result.rows("stacks") if row["samples"]]
    assert sum(row["samples"] for row in stacks if re.search("_start;.*main;.*sixty", row["stack"])) > 20
    assert {row["comm"] for row in stacks} - {"lanetop"} - {row["comm"] for row in stacks if row["comm"].startswith("lanetop-")} \
        == ({"shares", "sh"} if who == "root" else {"shares"})
    assert ("your own threads" in result.notes("stacks")) == (who == "user") and "namespace" in result.summary["target"]


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
def test_a_report_each_interval_has_what_started_meanwhile(kit, who):
    kit.enter_namespace()
    process = kit.start(kit.lanetop, "--format", "json", "--view", "processes", "--interval", 500, "--duration", 2.5, who=who)
    assert b"shares" not in process.stdout.readline()
    kit.start(kit.workload("shares"), 100, who="user")
    tables = kit.finish(process).tables("processes")
    assert len(tables) >= 4 and all(one["to_ns"] == other["from_ns"] for one, other in zip(tables, tables[1:]))
    top = tables[2]["rows"][0]
    assert top["comm"] == "shares" and 50 < top["cpu_pct"] <= 101


def test_a_recording_of_the_machine(kit):
    kit.enter_namespace()
    kit.start(kit.workload("shares"), 100, who="user")
    kit.record("-a", "--duration", 1, who="root")
    assert re.search(r"hotspots[\s\S]*sixty[\s\S]*processes.*\n.*\n.* shares ", kit.run("report").out)


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_cgroup_alone(kit, cgroup, steal):
    kit.enter_namespace()
    folder, enter = cgroup
    kit.start(*enter, "sh", "-c", f"echo in; exec {kit.workload('shares')} 100", who="root").stdout.readline()
    kit.start("sh", "-c", "while :; do :; done", who="root")
    result = kit.json("processes,hotspots,findings", "--cgroup", folder, "--duration", 1.5, who="root")
    (row,) = result.rows("processes")
    assert row["comm"] == "shares" and row["running_ns"] == steal.approx(0.3 * 1.5 * SECOND, rel=0.3)
    assert "sixty" in result.by("hotspots", "symbol") and "throttled" in result.by("findings", "kind")


@pytest.mark.measures
@pytest.mark.sanitized
def test_a_process_that_leaves_the_cgroup(kit, cgroup):
    kit.enter_namespace()
    folder, enter = cgroup
    script = f"echo in; sleep 0.7; echo 0 >{folder.parent}/cgroup.procs; exec {kit.workload('shares')} 100"
    kit.start(*enter, "sh", "-c", script, who="root").stdout.readline()
    tables = kit.json("processes", "--cgroup", folder, "--interval", 500, "--duration", 2, who="root").tables("processes")
    assert tables[0]["rows"] and not tables[3]["rows"]


@pytest.mark.measures
@pytest.mark.sanitized
def test_few_descriptors_and_many_threads_that_were_busy(kit):
    kit.enter_namespace()
    script = f"for i in $(seq 80); do (timeout 0.015 sh -c 'while :; do :; done'; exec sleep 100) & sleep 0.01; done; " \
             f"exec {kit.workload('shares')} 100"
    kit.start("sh", "-c", script, who="user")
    result = kit.finish(kit.start("prlimit", "--nofile=128", kit.lanetop, "--format", "json", "--view", "processes,hotspots",
                                  "--duration", 4, "--from", 3, who="user"))
    assert result.rows("processes")[0]["comm"] == "shares" and "sixty" in result.by("hotspots", "symbol")
    assert sum(row["cpu_pct"] or 0 for row in result.rows("processes")) < 150


@pytest.mark.slow
@pytest.mark.threads
def test_the_files_of_programs_that_have_ended_are_closed(kit):
    """lanetop may be seconds behind on a busy machine, so the script looks for up to 30 s."""
    most = 150 + 10 * os.cpu_count()
    script = "for i in $(seq 300); do cp /bin/true p$i; ./p$i; done; sleep 3; for i in $(seq 150); do " \
        f"ls /proc/$PPID/fd | wc -l >count; [ $(cat count) -lt {most} ] && break; sleep 0.2; done"
    kit.json("summary", "--preset", "hotspots", "sh", "-c", script)
    assert int((kit.folder / "count").read_text()) < most


def test_wrong_targets(kit):
    kit.enter_namespace()
    kit.run("--cgroup", "no/such").assert_refused(1, "no/such", "cgroup")
    for others in (["true"], ["-p", 1], ["--cgroup", "/"], ["--no-inherit"]):
        kit.run("-a", *others).assert_refused(2, "no other target")
