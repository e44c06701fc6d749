"""Markers that a program sets through the public header. tests/guest tests markers that come through trace_marker."""
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import MS, ROOT, children_of, wait_for

INCLUDE = f"-I{ROOT}/core/include"
ON = ["--plugins", "+markers"]


@pytest.fixture
def marked(kit):
    return kit.workload("marked", INCLUDE)


def counts(result):
    return {row["name"]: row["count"] for row in result.rows("markers")}


@pytest.mark.parametrize("who", ["user", "refused"])
def test_counts_are_exact_and_times_agree_with_the_programs_own(kit, marked, who):
    result = kit.json("markers,counters", *ON, marked, "steps", 60, who=who)
    step_ns, parse_ns, marking_ns = map(int, re.search(r"truth (\d+) (\d+) (\d+)", result.err).groups())
    rows = result.by("markers", "name")
    assert counts(result) == {"step": 60, "parse": 60, "tick": 60} and not result.table("markers")["estimated"]
    # The program reads its clock just inside each slice, and adds up the time that the marker calls themselves take.
    assert 0 <= rows["step"]["total_ns"] - step_ns <= marking_ns and 0 <= rows["parse"]["total_ns"] - parse_ns <= marking_ns
    assert rows["step"]["self_ns"] == rows["step"]["total_ns"] - rows["parse"]["total_ns"]
    assert rows["parse"]["max_ns"] >= parse_ns / 60 and rows["tick"]["total_ns"] is None
    assert result.by("counters", "track")["done"]["max"] == 60


@pytest.mark.slow
@pytest.mark.needs("PID namespaces")
def test_threads_children_and_containers(kit, marked):
    assert counts(kit.json("markers", *ON, marked, "family", 10, who="user")) == {"start": 1, "step": 30, "parse": 30, "tick": 30}
    assert counts(kit.json("markers", *ON, "unshare", "--pid", "--fork", marked, "family", 20, who="root"))["step"] == 60


def test_attaching_and_leaving(kit, marked):
    target = kit.start_target(marked, "steps", 100000, who="user")
    for _ in range(2):
        found = counts(kit.watch("markers", target.pid, *ON, work_ns=600 * MS, who="user"))
        assert found["step"] > 10 and found["parse"] == pytest.approx(found["step"], abs=1)


def test_a_ring_that_may_not_be_opened_gets_a_note(kit, marked):
    """SELinux refuses this on Android. Here the ring's mode does."""
    target = kit.start_target(marked, "steps", 100000, who="user")
    ring = wait_for(lambda: [fd for fd in Path(f"/proc/{target.pid}/fd").iterdir() if "memfd" in str(fd.resolve())], "the ring")
    ring[0].chmod(0)
    result = kit.watch("markers", target.pid, *ON, work_ns=100 * MS, who="user")
    assert not counts(result) and "may not open the memory" in result.notes("markers")


FORKS = """#include <lanetop/markers.h>
#include <signal.h>
#include <sys/prctl.h>
static void *tick(void *unused) {
    for (;; usleep(5000))
        lanetop_instant("tick");
}
int main(void) {
    pthread_t thread;
    lanetop_instant("start");
    if (fork())
        pthread_create(&thread, NULL, tick, NULL);
    else
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    pause();
}"""


def test_a_child_is_not_given_the_ring_that_it_inherited(kit):
    (kit.folder / "forks.c").write_text(FORKS)
    parent = kit.start_target(kit.compile(kit.folder / "forks", kit.folder / "forks.c", INCLUDE, "-pthread"), who="user").pid
    (child,) = wait_for(lambda: children_of(parent), "the child")
    assert counts(kit.json("markers", *ON, "-p", f"{parent},{child}", "--duration", 0.6, who="user")).get("tick", 0) > 10


def test_the_program_runs_on_after_a_kill(kit, marked):
    lanetop = kit.start_collecting("record", *ON, "sh", "-c", f"touch began; sleep 0.3; {marked} flood 500000; echo $? >done")
    wait_for((kit.folder / "began").exists, "the program")
    lanetop.send_signal(signal.SIGKILL)
    assert wait_for(lambda: (kit.folder / "done").exists() and (kit.folder / "done").read_text(), "its end") == "0\n"


@pytest.mark.threads
def test_markers_and_samples_are_on_the_same_clock(kit, marked):
    functions = kit.json("hotspots", *ON, "--marker", "parse", marked, "steps", 30).by("hotspots", "symbol")
    assert functions["in_parse"]["samples"] > 60 and not {"in_step", "outside"} & set(functions)


def test_faults_are_counted(kit, marked):
    result = kit.json("markers", *ON, marked, "faults")
    assert counts(result) == {"[end without begin]": 1, "[name cut short]": 1, "x" * 95: 1, "again": 32, "[nested too deeply]": 8,
                              '</script>\x1b[2J"': 1, "open": 1, "[begin without end]": 1}
    again = result.by("markers", "name")["again"]
    assert again["total_ns"] == again["max_ns"] == again["self_ns"] >= 20 * MS and "faulty" in result.notes("markers")
    assert "\x1b" not in kit.run("--headless", *ON, marked, "faults").out


def test_floods_are_bounded_and_counted(kit, marked):
    result = kit.json("markers,summary", "--plugins", "markers", marked, "flood", 1500000)
    assert counts(result)["flood"] + result.summary["lost_events"] == 1500000
    assert bool(result.summary["lost_events"]) == ("count" in result.table("markers")["estimated"])
    names = counts(kit.json("markers", *ON, marked, "names", 12000))
    assert len(names) == 10001 and names["[too many names]"] == 2000


@pytest.mark.measures
@pytest.mark.sanitized
def test_markers_that_were_read_survive_a_corrupted_ring(kit, marked):
    assert counts(kit.json("markers", *ON, marked, "scribble"))["before"] == 1


def test_nothing_is_added_to_the_environment_without_the_plugins(kit):
    assert sorted(kit.run("record", "env").out.splitlines()) == sorted(f"{name}={value}" for name, value in kit.env.items())


@pytest.mark.slow
@pytest.mark.needs("root")
@pytest.mark.parametrize("compiler, flags", [("gcc", ["-std=c99", "-xc"]), ("g++", ["-std=c++11", "-xc++"]),
                                             ("gcc", ["-DLANETOP_NO_MARKERS", "-xc"])])
def test_the_header_compiles_strictly_and_an_unused_marker_makes_no_call(kit, compiler, flags):
    body = 'LANETOP_SCOPE("a");' if compiler == "g++" else 'lanetop_begin("a"); lanetop_end();'
    (kit.folder / "one").write_text(f"#include <lanetop/markers.h>\nvoid other(void);\nvoid other(void) {{ {body} }}\n")
    (kit.folder / "two").write_text("#include <lanetop/markers.h>\nvoid other(void);\nint main(void) { long i; errno = 7; "
                                    'lanetop_instant("b"); for (i = 0; i < 1000; i++) other(); return errno - 7; }\n')
    program = kit.compile(kit.folder / "both", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror", INCLUDE, *flags,
                          kit.folder / "one", kit.folder / "two", compiler=compiler)
    assert counts(kit.json("markers", *ON, program)) == ({} if "NO_MARKERS" in flags[0] else {"a": 1000, "b": 1})
    calls = kit.json("stat", "--plugins", "pmu_counters", "--set", "pmu_counters.events=raw_syscalls:sys_enter", program,
                     who="root").rows("stat")[0]["count"]
    code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "-C", program], text=True)
    first_lines = re.search(r"<other(?:\(\))?>:\n((?:.+\n)+)", code)[1].split("ret")[0]
    assert calls < 100 and "call" not in first_lines and len(first_lines.splitlines()) < 20


@pytest.mark.parametrize("trigger, files", [("marker:step>10us", 1), ("marker:step>100s", 0), ("marker:other>10us", 0)])
def test_a_slow_marker_is_a_trigger(kit, marked, trigger, files):
    kit.record("--trigger", trigger, "--after", 100, "-o", "slow.data", marked, "steps", 3)
    assert len(list(kit.folder.glob("slow-*.data"))) == files
