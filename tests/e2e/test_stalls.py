"""Stalls, the flight recorder and the critical path, on real programs."""
import re
import signal
import time

import pytest
from harness import MS, cpu_ns, wait_for, wait_for_more
from servers import Redis

# The script counts for about 400 ms, inside Redis's own Lua.
SLOW_SCRIPT = "local t = redis.call('time'); local n = 0; repeat for i = 1, 100000 do n = n + i end; " \
    "local u = redis.call('time') until (u[1] - t[1]) * 1e6 + u[2] - t[2] > 400000"


def files(kit):
    return sorted(kit.folder.glob("slow-*.data"))


@pytest.mark.needs("redis-server")
@pytest.mark.measures
@pytest.mark.parametrize("who, command, function", [("root", ["eval", SLOW_SCRIPT, 0], "evalGenericCommand"),
                                                    ("user", ["debug", "sleep", 0.4], "debugCommand")])
def test_one_slow_command_in_redis_gives_one_stall_and_one_file(kit, who, command, function):
    redis = Redis(kit)
    server = kit.start(*redis.command(), who=who)
    redis.wait_until_ready()
    redis.start_client("redis-benchmark", "-q", "-l", "-c", 4, "-t", "get")
    lanetop = kit.start_collecting("record", "--trigger", "stall>200ms", "--after", 0.3, "-o", "slow.data", "-p", server.pid,
                                   who=who)
    wait_for_more(cpu_ns, server.pid, 500 * MS)
    sent_ns = time.monotonic_ns()
    kit.finish(redis.start_client("redis-cli", *command)).expect()
    wait_for(lambda: files(kit), "the file")
    wait_for_more(cpu_ns, server.pid, 500 * MS)
    lanetop.terminate()
    assert "'stall>200ms' fired at" in kit.finish(lanetop).expect().err
    (file,) = files(kit)
    assert re.fullmatch(r"slow-\d{8}T\d{6}\.\d{3}Z\.data", file.name)
    result = kit.report("stalls,findings,facts", "-i", file)
    (stall,) = [row for row in result.rows("stalls") if row["duration_ns"] > 200 * MS]
    assert stall["tid"] == server.pid and stall["duration_ns"] == pytest.approx(400 * MS, rel=0.1)
    assert 0 < int(result.by("facts", "fact")["start_monotonic_ns"]["value"]) + stall["start_ns"] - sent_ns < 100 * MS
    assert function in stall["stack"] and stall["function"] in stall["stack"]
    assert stall["function"] in result.by("findings", "kind")["stall"]["text"]


def test_a_signal_writes_a_file_and_only_the_newest_stay(kit):
    lanetop = kit.start_collecting("record", "--trigger", "signal", "--before", 0.3, "--after", 0, "--keep", 2, "-o", "slow.data",
                                   "sh", "-c", "while :; do :; done")
    written = []
    for _ in range(3):
        lanetop.send_signal(signal.SIGUSR2)
        written.append(re.search(r"recorded (\S+):.*'signal' fired", wait_for(lanetop.stderr.readline, "a file").decode())[1])
    assert [file.name for file in files(kit)] == written[1:]
    table = kit.report("summary", "-i", written[-1]).table("summary")
    assert table["to_ns"] - table["from_ns"] == 300 * MS and table["rows"][0]["samples"] > 0


@pytest.mark.parametrize("trigger, command", [
    pytest.param("probe:probed:reload_settings>10ms", ["probed", "timed", 200], marks=pytest.mark.needs("uprobes")),
    pytest.param("syscall:clock_nanosleep>20ms", ["system_calls", 1], marks=pytest.mark.needs("system call tracepoints")),
    ("wait:sleep > 20ms", ["system_calls", 1])])
def test_a_slow_call_writes_a_file(kit, trigger, command):
    result = kit.record("--trigger", trigger, "-o", "slow.data", kit.workload(command[0], "-g"), *command[1:])
    assert re.search(f"'{trigger}' fired at [\\d.]+s with \\d+", result.err) and len(files(kit)) == 1


def test_a_counter_fires_once_when_it_passes_the_value(kit):
    grow = "import time; time.sleep(0.2); kept = b'x' * (200 << 20); time.sleep(1.3)"
    result = kit.record("--trigger", "counter:resident*>150M", "--after", 0, "-o", "slow.data", "/usr/bin/python3", "-c", grow)
    assert len(files(kit)) == 1 and "more" not in result.err, result.err


def test_no_file_is_written_without_a_reason(kit):
    result = kit.record("--trigger", "stall>1s", "--trigger", "counter:no such>1", "-o", "slow.data", "sh", "-c", "exit 4",
                        status=4)
    assert "no trigger fired" in result.err and "no counter is named 'no such'" in result.err
    assert list(kit.folder.glob("*.data")) == []


# The longest chain is a, c, e, although b and d keep the other job busy for most of the time.
MAKEFILE = """
all: a b d c e
a: ; @sleep 0.301
b: ; @sleep 0.102
c: a b ; @sleep 0.303
d: b ; @sleep 0.354
e: c ; @sleep 0.205
"""


@pytest.mark.parametrize("who", ["root", "user"])
def test_the_path_of_a_build_is_its_longest_chain(kit, who):
    (kit.folder / "Makefile").write_text(MAKEFILE)
    result = kit.json("critical_path,critical_parts", "make", "-j2", who=who)
    long_steps = [row["command"] for row in result.rows("critical_path")
                  if row["duration_ns"] > 100 * MS and row["comm"] != "make"]
    assert long_steps == ["sleep 0.301", "sleep 0.303", "sleep 0.205"]
    steps = result.rows("critical_path")
    assert all(step["start_ns"] + step["duration_ns"] == later["start_ns"] for step, later in zip(steps, steps[1:]))
    assert set(result.values("critical_parts", "command")[:3]) == set(long_steps)
