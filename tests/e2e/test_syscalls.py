"""The plugin syscalls, on a program whose calls are known, and on real ones beside strace."""
import re
import time

import pytest
from harness import MS

traced = pytest.mark.needs("system call tracepoints")


def counted_by_strace(kit, *command):
    """Maps each call's name to its count and its errors."""
    kit.finish(kit.start("strace", "-f", "-c", "-U", "name,calls,errors", "-o", "counts", *command)).expect()
    rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", (kit.folder / "counts").read_text(), re.MULTILINE)
    return {name: (int(calls), int(errors or 0)) for name, calls, errors in rows if name != "total"}


@traced
@pytest.mark.needs("strace")
@pytest.mark.parametrize("program", ["own", "find", "sqlite3"])
def test_the_counts_equal_those_of_strace(kit, program):
    command = {"own": [kit.workload("system_calls"), 500], "find": ["find", "/usr/include/linux", "-size", "+99M"],
               "sqlite3": ["sqlite3", "-init", "/dev/null", ":memory:", ".output /dev/null", "select 1"]}[program]
    expected = counted_by_strace(kit, *command)
    rows = kit.json("syscalls", *command).rows("syscalls")
    assert {row["name"]: (row["calls"], row["errors"]) for row in rows} == expected and len(expected) > 10


@traced
@pytest.mark.needs("strace")
@pytest.mark.measures
def test_it_slows_a_program_by_less_than_a_fifth_of_what_strace_does(kit):
    """The program is timed by a shell inside the run, so that neither tool's own start counts."""
    script = ["bash", "-c", f"TIMEFORMAT=%R; time {kit.workload('system_calls')} 3000"]

    def seconds(*tool):
        runs = [kit.finish(kit.start(*tool, *script)).expect().err for _ in range(2)]
        return min(float(re.search(r"^\d+\.\d+$", err, re.MULTILINE)[0]) for err in runs)
    alone = seconds()
    with_strace = seconds("strace", "-f", "-c", "-o", "counts")
    assert seconds(kit.lanetop, "record", "--plugins", "+syscalls") - alone < (with_strace - alone) / 5


@traced
@pytest.mark.measures
def test_calls_have_their_site_and_their_error(kit):
    kit.record("--plugins", "+syscalls", kit.workload("system_calls"), 50)
    result = kit.report("syscalls", "--sort", "site")
    calls = {(row["name"], row["site"]): row for row in result.rows("syscalls")}
    assert [calls["openat", site][column] for site in ("write_journal", "look_for_settings")
            for column in ("calls", "errors")] == [50, 0, 50, 50]
    (slowest, *_) = kit.report("slowest", "--of", "syscalls").rows("slowest")
    assert (slowest["name"], slowest["function"]) == ("clock_nanosleep", "main") and slowest["duration_ns"] >= 30 * MS
    assert set(kit.report("slowest", "--of", "syscalls:openat").values("slowest", "error")) == {None, "ENOENT"}


@traced
@pytest.mark.measures
@pytest.mark.sanitized
def test_a_file_and_a_socket_are_named_if_they_stay_open_for_a_moment(kit):
    script = "import os, socket, time; log = os.open('a log', os.O_WRONLY | os.O_CREAT); pair = socket.socketpair(); " \
        "os.write(log, b'1'); os.write(log, b'2'); os.write(pair[0].fileno(), b'3'); time.sleep(0.4)"
    result = kit.json("syscalls", "--sort", "object", "--of", "syscalls:write", "/usr/bin/python3", "-BSc", script)
    objects = {calls: name for name, calls in result.values("syscalls", "object calls")}
    assert objects[2] == str(kit.folder / "a log") and re.fullmatch(r"socket:\[\d+\] unix", objects[1])


@pytest.mark.parametrize("who", ["user"])
def test_without_tracepoints_it_says_so_and_estimates(kit, who):
    started = time.monotonic_ns()
    result = kit.json("syscalls", "sleep", 0.3, who=who)
    (first, *_) = result.rows("syscalls")
    assert "nanosleep" in first["name"] and first["calls"] is None
    assert 250 * MS < first["total_ns"] < time.monotonic_ns() - started
    assert "were not traced" in result.notes("syscalls") and "syscalls" in result.err


@traced
@pytest.mark.slow
def test_events_may_be_globs(kit):
    result = kit.json("events", "-e", "sched:sched_process_*", "-c", 1, "sh", "-c", "sleep 0; sleep 0; true")
    assert [sum(row[f"sched:sched_process_{event}"] or 0 for row in result.rows("events"))
            for event in ("fork", "exit")] == [2, 3]
    result = kit.run("stat", "--format", "json", "-e", "sched:*", "true").expect()
    assert {"sched:sched_switch", "sched:sched_process_exit"} <= set(result.values("stat", "event"))
    kit.run("--headless", "-e", "sched:nothing*", "true").assert_refused(2, "sched:nothing*")
