"""CPU time agrees with the kernel's own accounting, and the time without samples is explained."""
import re
import shlex

import pytest
from harness import MS, SECOND
from servers import Postgresql, Redis


def line(*words):
    return shlex.join(map(str, words))


def ping_pong(kit, who):
    return line(kit.workload("ping_pong"), 60000)


def ping_pong_on_one_cpu(kit, who):
    return "taskset -c 0 " + ping_pong(kit, who)


def redis(kit, who):
    server = Redis(kit)
    benchmark = server.client("redis-benchmark", "-q", "-c", 2, "-n", 30000, "-t", "get,set")
    return f"{line(*server.command())} & until [ -S socket ]; do sleep 0.05; done; {line(*benchmark)}; kill $!; wait"


def pgbench(kit, who):
    server = Postgresql(kit)
    return (f"{line(*server.command('-F', as_root=who == 'root'))} & until {line(*server.client('pgbench', '-i'))};"
            f" do sleep 0.1; done; {line(*server.client('pgbench', '-c', 2, '-T', 2))}; kill $!; wait")


def run_with_getrusage(kit, script, views, *flags, who):
    """bash's `times` prints what getrusage says of the shell and of its children."""
    result = kit.json(views, *flags, "bash", "-c", f"{{ {script}; }} >/dev/null 2>&1; times >used", who=who)
    used = re.findall(r"(\d+)m([\d.]+)s", (kit.folder / "used").read_text())
    return result, sum(60 * int(minutes) + float(seconds) for minutes, seconds in used) * SECOND


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.parametrize("job", [ping_pong, ping_pong_on_one_cpu, pytest.param(redis, marks=pytest.mark.needs("redis-server")),
                                 pytest.param(pgbench, marks=pytest.mark.needs("PostgreSQL"))])
def test_cpu_time_is_within_3_percent_of_getrusage(kit, job, who):
    result, used_ns = run_with_getrusage(kit, job(kit, who), "summary,threads,processes,hotspots", who=who)
    summary, threads = result.summary, result.rows("threads")
    running_ns = sum(row["running_ns"] for row in threads)
    assert summary["cpu_ns"] == pytest.approx(used_ns, rel=0.03)
    assert summary["cpu_ns"] == running_ns + summary["unseen_ns"] - summary["stolen_ns"]
    assert running_ns == sum(row["running_ns"] for row in result.rows("processes")) > 0.9 * used_ns
    assert sum(row["self"] for row in result.rows("hotspots")) >= summary["cpu_ns"] - 2 * MS
    for row in threads:
        assert row["io_wait_ns"] + row["lock_wait_ns"] <= row["sleeping_ns"] + row["blocked_ns"]


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_cpu_time_agrees_without_thread_states_too(kit, who):
    result, used_ns = run_with_getrusage(kit, ping_pong(kit, who), "summary", "--preset", "hotspots", who=who)
    assert result.summary["cpu_ns"] == pytest.approx(used_ns, rel=0.03)


@pytest.mark.measures
@pytest.mark.parametrize("who", ["root", "user"])
def test_short_processes_are_sampled_or_explained(kit, who):
    result, used_ns = run_with_getrusage(kit, "for i in {1..2000}; do /bin/true; done", "summary,hotspots", "--sort", "comm,dso",
                                         who=who)
    rows, notes = result.rows("hotspots"), result.notes("hotspots")
    unsampled_pct = sum(row["self_pct"] for row in rows if row["dso"] == "[unsampled]")
    assert sum(row["self"] for row in rows) == pytest.approx(used_ns, rel=0.05)
    if who == "root":
        assert unsampled_pct < 35 and sum(row["samples"] for row in rows if row["comm"] == "true") > 200
    else:
        assert f"{unsampled_pct:.0f}% of the CPU time is [unsampled]" in notes and "threads that each ran too briefly" in notes


@pytest.mark.parametrize("rate", [["-c", 1000], ["-c", 9999], ["-e", "task-clock@200000Hz"]])
def test_over_100000_samples_a_second_are_refused(kit, rate):
    kit.run("--headless", *rate, "true").assert_refused(2, "100,000 times a second")
