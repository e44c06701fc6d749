"""Each process's parent, user and command line, and the live table of processes. The machine is a PID namespace."""
import os
import pwd
import re
import signal
from pathlib import Path

import pytest
from harness import children_of, has_ended, state_of, wait_for
from recording_format import chunks

SECRET = "password-5f3a"


@pytest.mark.parametrize("who", ["any", "user", "refused"])
def test_a_run_has_each_parent_user_and_command(kit, who):
    # The shell waits, since a child that outlives it gets another parent.
    script = "nice -n 3 sleep 1.21 & sleep 1.2; wait"
    rows = kit.json("processes", "sh", "-c", script, who=who).by("processes", "command")
    shell, niced = rows[f"sh -c {script}"], rows["sleep 1.21"]
    user = pwd.getpwuid(os.geteuid() if who == "any" else os.geteuid() or 65534).pw_name
    assert (niced["ppid"], niced["nice"] - shell["nice"], niced["user"], shell["user"]) == (shell["pid"], 3, user, user)


@pytest.mark.needs("perf events")
def test_a_process_that_ends_at_once_still_has_its_parent_and_never_the_wrong_command(kit):
    rows = kit.json("processes", "sh", "-c", "sleep 0.3; for i in 1 2 3 4 5; do /bin/true; done; :").rows("processes")
    (shell,) = [row for row in rows if row["comm"] == "sh"]
    quick = [row for row in rows if row["comm"] == "true"]
    assert len(quick) == 5 and all(row["ppid"] == shell["pid"] and row["command"] in (None, "/bin/true") for row in quick)


def test_changes_after_the_start_are_seen(kit):
    target = kit.start_target("/bin/sleep", 60)
    process = kit.start_collecting("--format", "json", "--view", "processes", "-p", target.pid, "--duration", 600)
    os.setpriority(os.PRIO_PROCESS, target.pid, os.nice(0) + 2)
    target.send_signal(signal.SIGSTOP)
    wait_for(lambda: state_of(target.pid) == "T", "the stop")
    process.send_signal(signal.SIGINT)
    assert kit.finish(process).values("processes", "nice state ppid") == [(os.nice(0) + 2, "stopped", os.getpid())]


@pytest.mark.parametrize("setting", ["yes", "no"])
def test_a_setting_keeps_command_lines_out_of_a_recording(kit, setting):
    kit.record("--set", f"command_lines={setting}", "sh", "-c", "sleep 0.3; :", SECRET)
    content = b"".join(chunk.plain or b"" for chunk in chunks((kit.folder / "lanetop.data").read_bytes()))
    assert (SECRET.encode() in content) == (setting == "yes")
    shell = kit.report("processes").by("processes", "comm")["sh"]
    assert shell["user"] and shell["command"] == (f"sh -c sleep 0.3; : {SECRET}" if setting == "yes" else None)


def test_a_very_long_command_line_is_cut_and_says_so(kit):
    command = kit.json("processes", "sh", "-c", "sleep 0.3; :", "x" * 9000).by("processes", "comm")["sh"]["command"]
    assert re.fullmatch(r"sh -c sleep 0\.3; : x{3400,3500}\.\.\.", command)


@pytest.mark.needs("PID namespaces")
@pytest.mark.slow
@pytest.mark.threads
@pytest.mark.parametrize("who", ["root", "user"])
def test_from_no_arguments_to_a_flame_graph_and_back(kit, terminal, who):
    kit.enter_namespace()
    kit.start(kit.workload("shares"), 100, who="user")
    terminal.start("--ascii", who=who)
    terminal.wait(r"up \d.* load [\d.]+ [\d.]+ [\d.]+ [\s\S]*^ 0\[.*Mem \[[\s\S]*\[6 Processes\]")
    terminal.wait(r"^> +\d+ nobody +R .* sixty \d\d% +shares 100")
    # Until a row is chosen, the cursor is on the busiest process. On a crowded machine, that can be a sanitized lanetop.
    terminal.keys("/", *"shares", "Enter", "Enter", "3")
    terminal.wait(r"\Alanetop  shares \(\d+\)[\s\S]*\[3 Flame\][\s\S]*\[sixty ")
    terminal.keys("F2")
    terminal.wait(r"\(x\) What is slow[\s\S]*frequency +997")
    terminal.keys("Escape")
    terminal.wait("Esc all processes")
    terminal.keys("Escape")
    terminal.wait(r"^> +\d+ nobody .* shares 100")
    terminal.keys("Enter")
    terminal.wait(r"\Alanetop  shares")
    terminal.keys("q")
    assert terminal.status() == 0
    terminal.assert_restored()


@pytest.mark.needs("PID namespaces")
@pytest.mark.slow
def test_the_process_of_another_user_is_refused_with_the_reason(kit, terminal):
    kit.enter_namespace()
    kit.start(kit.workload("shares"), 100, who="root")
    terminal.start("--ascii", who="user", size=(120, 36))
    terminal.wait(r"^> +\d+ root +R .*[\d#] {20,}.*shares 100")
    terminal.keys("X")
    terminal.wait("Send SIGTERM to shares")
    terminal.keys("y")
    terminal.wait(r"Cannot signal shares \(\d+\): Operation not permitted")
    terminal.keys("Enter")
    terminal.wait(r"only shares[\s\S]*no permission to profile")
    terminal.keys("Escape")
    terminal.wait(r"\[6 Processes\]")


@pytest.mark.needs("PID namespaces")
@pytest.mark.slow
def test_a_machine_says_what_holds_a_process_up(kit):
    kit.enter_namespace()
    kit.start("flock", "lock", "sh", "-c", "echo held; exec sleep 100", who="root").stdout.readline()
    waiter = kit.start("flock", "lock", "true", who="root")
    wait_for(lambda: f"-> FLOCK  ADVISORY  WRITE {sum(children_of(waiter.pid))} " in Path("/proc/locks").read_text(),
             "the wait for the lock")
    rows = kit.json("processes", "-a", "--duration", 1, who="root").by("processes", "command")
    assert (rows["flock lock true"]["activity"], rows["sleep 100"]["activity"]) == ("waits for flock", "idle")


@pytest.mark.threads
def test_a_signal_is_sent_only_after_a_question(kit, terminal):
    terminal.start("--ascii", "sh", "-c", "sleep 600 & sleep 601; wait", size=(120, 36))
    terminal.wait("LIVE")
    terminal.keys("6", "Tab")
    terminal.wait("sleep 601$")
    shell = children_of(terminal.pid())[0]
    victim, other = children_of(shell)
    terminal.keys("\\", *str(victim), "Enter")
    terminal.wait(rf"COMMAND\n> +{victim} .*\n\n")
    terminal.keys("X")
    terminal.wait(rf"Send SIGTERM to sleep \({victim}\)\?")
    terminal.keys("n", "X", "s", *"nonsense", "Enter")
    terminal.wait('No signal is named "nonsense"')
    terminal.keys("X", "s", *"stop", "Enter")
    terminal.wait("Send SIGSTOP")
    assert state_of(victim) == "S"
    terminal.keys("y")
    terminal.wait(rf"^> +{victim} \w+ +T .* stopped ")
    terminal.keys("X")
    terminal.wait("Send SIGTERM")
    os.kill(victim, signal.SIGKILL)
    wait_for(lambda: has_ended(victim), "the end of the process")
    terminal.keys("y")
    terminal.wait("has ended, so no signal was sent")
    assert state_of(other) == "S"
