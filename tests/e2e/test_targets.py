"""Launching, attaching, when to collect, and exit statuses."""
import os
import shutil
import signal
import subprocess
import time

import pytest
from harness import MS, SECOND, children_of, cpu_ns, has_ended, state_of, thread_names, wait_for, wait_for_more
from requirements import MEASURES_SANITIZED


@pytest.mark.parametrize("who", ["any", pytest.param("refused", marks=MEASURES_SANITIZED)])
def test_children_and_threads_are_followed(kit, who):
    script = f"{kit.workload('names')} 0.2 one two; {kit.workload('shares')} 0.3; true"
    result = kit.json("summary,threads", "sh", "-c", script, who=who)
    assert set(result.by("threads", "comm")) == {"sh", "names", "one", "two", "shares"}
    assert (result.summary["processes"], result.summary["threads"]) == (3, 5)


@pytest.mark.parametrize("who", ["any", "refused"])
def test_no_inherit(kit, who):
    result = kit.json("threads", "--no-inherit", "sh", "-c", f"{kit.workload('shares')} 0.3; true", who=who)
    assert list(result.by("threads", "comm")) == ["sh"]


@pytest.mark.parametrize("who", ["user", "refused"])
def test_more_descriptors_are_advised_only_where_they_help(kit, who):
    idle = kit.start(kit.workload("resources"), "idle", 200, who="user")
    assert idle.stdout.readline()
    result = kit.finish(kit.start("prlimit", "--nofile=1024", kit.lanetop, "--format", "json", "--view", "threads",
                                  "-p", idle.pid, "--duration", "200ms", who=who))
    assert len(result.rows("threads")) == 201
    assert ("too many threads" in result.notes("threads")) == (who == "user")


def test_attach_by_name_and_by_tid(kit):
    name = f"long-name-of-{os.getpid()}-target"
    target = kit.start_target(shutil.copy(kit.workload("names"), kit.folder / name), 60, "one", "two")
    wait_for(lambda: {"one", "two"} <= set(thread_names(target.pid)), "the threads")
    threads = kit.json("threads", "-p", name, "--duration", "300ms").by("threads", "comm")
    assert set(threads) == {name[:15], "one", "two"}
    result = kit.json("threads,hotspots", "-t", threads["two"]["tid"], "--duration", 0.3, "--sort", "comm,symbol")
    assert list(result.by("threads", "comm")) == list(result.by("hotspots", "comm")) == ["two"]
    assert result.rows("hotspots")[0]["symbol"] == "renamed" and target.poll() is None


@pytest.mark.measures
@pytest.mark.sanitized
def test_attaching_while_threads_start_samples_each_thread_once(kit):
    target = kit.start_target(kit.workload("states"), "churn", 60)
    wait_for(lambda: "latecomer" in thread_names(target.pid), "the threads")
    result = kit.json("summary,threads,hotspots", "-p", target.pid, "--duration", 1.5, "--sort", "tid,symbol")
    sampled = {row["tid"]: row["self"] for row in result.rows("hotspots") if row["symbol"] == "work_later"}
    # A thread that ended while lanetop was attaching has no times.
    workers = [row for row in result.rows("threads") if row["comm"] == "latecomer" and (row["running_ns"] or 0) > 100 * MS]
    assert workers and result.summary["threads"] > 400
    assert all(0.4 < sampled[row["tid"]] / row["running_ns"] < 1.05 for row in workers)


@pytest.mark.slow
@pytest.mark.parametrize("who", ["any", "refused"])
def test_attached_run_prints_intervals_and_ends_with_the_target(kit, who):
    target = kit.start_target("/bin/sleep", 2.6, who=who)
    tables = kit.json("threads", "-p", target.pid, who=who).tables("threads")
    assert len(tables) >= 2 and (tables[0]["from_ns"], tables[0]["to_ns"]) == (0, SECOND)
    assert all(before["to_ns"] == after["from_ns"] for before, after in zip(tables, tables[1:]))


def test_delay(kit):
    result = kit.json("summary,slices,threads", "--delay", 500, "--duration", "0.5", kit.workload("shares"), 60)
    assert result.rows("slices")[0]["start_ns"] >= 500 * MS and result.summary["duration_ns"] >= SECOND
    # The period is up to 4% shorter than the one that was asked for.
    assert 0 < result.summary["samples"] <= (result.summary["duration_ns"] - 500 * MS) / (0.96 * MS)
    assert "not collected" in result.notes("threads") and result.rows("threads")[0]["unknown_ns"] > 0


@pytest.mark.measures
@pytest.mark.sanitized
def test_paused_until_a_signal(kit):
    process = kit.start_collecting("--format", "json", "--view", "summary,slices", "--paused", kit.workload("shares"), 60)
    for sent in (signal.SIGUSR1, signal.SIGUSR1, signal.SIGTERM):
        time.sleep(0.5)
        process.send_signal(sent)
    result = kit.finish(process)
    slices = result.rows("slices")
    collected = slices[-1]["start_ns"] + slices[-1]["duration_ns"] - slices[0]["start_ns"]
    assert result.status == 0 and slices[0]["start_ns"] > 400 * MS
    # The period is up to 4% shorter than the one that was asked for.
    assert 50 < result.summary["samples"] <= collected / (0.96 * MS) + 1
    assert collected < result.summary["duration_ns"] - 700 * MS


def test_nothing_collected_is_unknown_and_not_zero(kit):
    result = kit.json("summary,threads", "--paused", "sleep", 0.2)
    assert result.summary["cpu_ns"] is None and result.rows("threads")[0]["running_ns"] is None


@pytest.mark.parametrize("script, status", [("exit 3", 3), ("kill -SEGV $$", 139), ("true", 0)])
def test_the_commands_status_comes_with_complete_results(kit, script, status):
    result = kit.json("hotspots", "sh", "-c", f"{kit.workload('shares')} 0.2; {script}", status=status)
    assert result.rows("hotspots")[0]["symbol"] == "sixty"


def test_ctrl_c_gives_the_commands_status(kit, terminal):
    script = f"trap : INT; {kit.lanetop} --headless {kit.workload('shares')} 60; echo $? >status; exec sleep 300"
    terminal.start_shell(script, (120, 60))
    wait_for(lambda: "lanetop-collect" in thread_names(sum(children_of(terminal.shell_pid()))), "the collector")
    wait_for_more(cpu_ns, children_of(terminal.pid())[0], 100 * MS)
    terminal.keys("C-c")
    assert terminal.status() == 130
    terminal.wait("sixty")


@pytest.mark.parametrize("stubborn", [False, True])
def test_duration_ends_the_command_and_its_children(kit, stubborn):
    trap = "trap '' TERM" if stubborn else "trap 'echo >polite; exit' TERM"
    kit.json("summary", "--duration", 0.5, "sh", "-c", f"{trap}; sleep 300 & echo $$ $! >pids; wait")
    assert all(map(has_ended, (kit.folder / "pids").read_text().split()))
    assert (kit.folder / "polite").exists() != stubborn


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_attached_program_runs_on(kit, sent):
    target = kit.start_target(kit.workload("shares"), 600)
    process = kit.start_collecting("-p", target.pid)
    wait_for_more(cpu_ns, target.pid, 100 * MS)
    process.send_signal(sent)
    assert kit.finish(process).status == (-9 if sent == signal.SIGKILL else 0)
    wait_for_more(cpu_ns, target.pid, 50 * MS)
    assert state_of(target.pid) == "R"


def test_the_command_gets_our_environment_and_nothing_else(kit):
    script = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; ulimit -l; env | sort; cat"
    (kit.folder / "input").write_text("from stdin\n")
    plain = kit.finish(kit.start("sh", "-c", script, stdin=(kit.folder / "input").open()))
    profiled = kit.run("-o", "report", "sh", "-c", script, stdin=(kit.folder / "input").open())
    assert profiled.out == plain.out and "from stdin" in plain.out


def test_a_closed_pipe_ends_lanetop_quietly(kit):
    process = kit.start(kit.lanetop, "--interval", 50, "--csv", kit.workload("shares"), 60)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait(30) == 0 and b"pipe" not in process.stderr.read().lower()


def test_a_command_that_cannot_run(kit):
    (kit.folder / "plain").write_text("text")
    kit.run("--", "no-such-command").assert_refused(127, "no-such-command", "PATH")
    kit.run("--", "./plain").assert_refused(126, "./plain", "chmod +x")


def test_targets_that_cannot_be_attached(kit):
    gone = subprocess.Popen(["true"])
    gone.wait()
    kit.run("-p", gone.pid).assert_refused(1, "no such process", str(gone.pid), "ps -e")
    kit.run("-t", gone.pid).assert_refused(1, "no such thread")
    kit.run("-p", "no-such-name").assert_refused(1, "no-such-name")
    kit.run("-p", "0").assert_refused(2, "not a process id")
    zombie = kit.start("true")
    wait_for(lambda: state_of(zombie.pid) == "Z", "the exit")
    kit.run("-p", zombie.pid).assert_refused(1, "already ended")


@pytest.mark.needs("root")
def test_no_permission(kit):
    target = kit.start_target("/bin/sleep", 60, who="root")
    kit.run("-p", target.pid, who="user").assert_refused(1, "no permission", "become its owner", "sudo")


@pytest.mark.needs("root")
def test_a_daemon_that_has_dropped_root_is_closed_to_its_owner(kit):
    uid = int(kit.finish(kit.start("id", "-u", who="user")).out)
    code = (f"import os, pathlib, time; pathlib.Path('/proc/self/comm').write_text('dropped-{os.getpid()}'); "
            f"os.setgid({uid}); os.setuid({uid}); print(flush=True); time.sleep(600)")
    daemon = kit.start("/usr/bin/python3", "-c", code, who="root")
    daemon.stdout.readline()
    for flags in (["-p", daemon.pid], ["-t", daemon.pid], ["-p", f"dropped-{os.getpid()}"]):
        kit.run(*flags, who="user").assert_refused(1, "has changed its user", "even its owner, so run lanetop with sudo")


def test_the_command_is_not_started_if_nothing_may_be_collected(kit):
    kit.run("--preset", "hotspots", "touch", "ran", who="refused").assert_refused(1, "seccomp", "--cap-add")
    assert not (kit.folder / "ran").exists()


def test_duration_ends_a_child_that_may_not_be_inspected(kit):
    os.chmod(shutil.copy("/bin/sleep", kit.folder / "hidden"), 0o711)
    kit.json("summary", "--duration", 0.3, "sh", "-c", "./hidden 300 & echo $! >pid; wait", who="user")
    assert has_ended((kit.folder / "pid").read_text().strip())


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["record", "-o", "unread"], ["--view", "slices", "--csv", "--interval", 50]])
def test_a_second_signal_ends_lanetop_even_if_nobody_reads_its_output(kit, flags):
    os.mkfifo(kit.folder / "unread")
    kit.allow_a_fatal_signal()
    process = kit.start(kit.lanetop, *flags, kit.workload("states"), "flood", 2)
    time.sleep(0.7)
    wait_for(lambda: process.terminate() or process.poll() is not None, "the end")
    assert process.returncode in (0, -signal.SIGTERM)
