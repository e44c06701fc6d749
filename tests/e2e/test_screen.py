"""The screen of a live run, in tmux. tests/replay tests what the screen does with data that has already been collected."""
import os
import random
import re
import signal

import pytest
from harness import BUSY_CELL, children_of, has_ended, state_of, wait_for


@pytest.mark.threads
def test_the_screen_stays_after_the_end_and_quits_with_the_commands_status(kit, terminal):
    terminal.start("--ascii", "sh", "-c", f"{kit.workload('names')} 0.2 alpha beta; exit 3", size=(120, 36))
    terminal.wait(r"ENDED, status 3[\s\S]*\[1 Findings\][\s\S]*renamed")
    assert all(part in terminal.text() for part in ("CPU[", "CPU cores", "cpu0", "alpha", "F10 Quit"))
    assert "F9" not in terminal.text()
    terminal.keys("F9")
    terminal.wait("has ended")
    terminal.keys("q")
    assert terminal.status() == 3
    terminal.assert_restored()


def test_the_commands_output_is_shown_as_text(terminal):
    terminal.start("printf", r"first\n\033]0;title\007\033[2Jplain\n", size=(120, 36))
    terminal.wait("ENDED")
    terminal.keys("!", "L")
    terminal.wait(r"\[Output\][\s\S]*^ first\n " + re.escape(r"\x1b]0;title\x07\x1b[2Jplain"))
    assert terminal.property("pane_title") != "title"


def seconds_shown(terminal):
    return int(terminal.wait(r" 0:(\d\d)")[1])


@pytest.mark.slow
@pytest.mark.threads
def test_pausing_the_view_and_pausing_collection(kit, terminal):
    terminal.start("--ascii", kit.workload("shares"), 60)
    terminal.wait(r"LIVE[\s\S]*sixty")
    terminal.keys("z")
    terminal.wait("PAUSED")
    paused_at = seconds_shown(terminal)
    wait_for(lambda: seconds_shown(terminal) > paused_at, "collection to go on")
    terminal.keys("z", "R")
    # The newest cell of the gap is not over yet, and may turn out mostly known. So the gap must first grow wider than needed.
    terminal.wait(r"NOT COLLECTING[\s\S]*shares.*\?{6}")
    terminal.keys("R")
    terminal.wait(r"LIVE[\s\S]*shares.*\?\?\?[^|]*" + BUSY_CELL)
    command = children_of(terminal.pid())[0]
    assert os.getpgid(command) == command and os.readlink(f"/proc/{command}/fd/0") == "/dev/null"
    terminal.keys("C-c")
    assert terminal.status() == 0 and has_ended(command)


@pytest.mark.threads
def test_setup_changes_the_running_plugins(kit, terminal):
    terminal.start("--ascii", "--plugins", "thread_states", kit.workload("shares"), 60, size=(80, 60))
    terminal.wait(rf"shares.*\|[^|]*{BUSY_CELL}[\s\S]*No plugin took samples")
    terminal.keys("o")
    terminal.wait(r"\[ \] cpu_sampler[\s\S]*\[x\] thread_states")
    terminal.keys(*"j" * 8, "Space", "j", "j", "Enter", "C-u", "0", "Enter")
    terminal.wait(r"\[x\] cpu_sampler[\s\S]*from 1 to 100000")
    terminal.keys("Enter", "C-u", *"50", "Enter")
    terminal.wait("--set cpu_sampler.frequency=50")
    terminal.keys("k", "Enter", "C-u", *"nonsense", "Enter")
    terminal.wait(r"event +cpu-clock[\s\S]*\[x\] thread_states[\s\S]*unknown event")
    terminal.keys("/", "G", "k", "k", "Space")
    terminal.wait(r"\[x\] cpu_sampler[\s\S]*\[ \] thread_states")
    terminal.keys("Escape")
    terminal.wait(r"CPU\[.*[ ~][01]\.\d\d of \d+ cores\][\s\S]*shares.*\?\?\?[\s\S]*sixty")


def test_any_size_and_any_keys(kit, terminal):
    terminal.start(kit.installed / "lanetop-demo")
    terminal.wait("worker-1")
    keys = [*"hljkadwsf0vr,.[]z+-*pUunNIO()#{}123456789tgG>x!mFHL", "Space", "Tab", "Enter", "Escape", "PPage", "NPage"]
    generator = random.Random(1)
    for size in [(1, 1), (39, 24), (40, 10), (52, 15), (79, 19), (200, 70), (500, 5), (80, 24)]:
        terminal.resize(*size)
        if size == (39, 24):
            terminal.wait("Too small")
        terminal.keys(*generator.choices(keys, k=150))
        terminal.keys("C-l")
    terminal.wait(r"\Alanetop ")
    terminal.keys("Enter", "F10")
    assert terminal.status() == 0


@pytest.mark.parametrize("ending", ["q", "TERM", "HUP", "INT", "QUIT", "SEGV", "ABRT", "KILL"])
def test_however_it_ends_the_terminal_is_restored(kit, terminal, ending):
    kit.env["ASAN_OPTIONS"] += ":handle_segv=0"
    target = kit.start_target(kit.workload("shares"), 60)
    terminal.start("-p", target.pid)
    terminal.wait("sixty")
    assert terminal.property("alternate_on") == terminal.property("mouse_any_flag") == "1"
    if ending in ("SEGV", "ABRT", "KILL"):
        kit.allow_a_fatal_signal()
    if ending == "q":
        terminal.keys("q")
    else:
        os.kill(terminal.pid(), getattr(signal, "SIG" + ending))
    assert terminal.status() == {"SEGV": 139, "ABRT": 134, "KILL": 137}.get(ending, 0)
    terminal.assert_restored()
    assert state_of(target.pid) == "R"


def test_suspend_and_resume(kit, terminal):
    terminal.start_shell("PS1=ready: exec bash --norc")
    terminal.wait("ready:")
    terminal.type(f"{kit.lanetop} --no-mouse sleep 60\r")
    terminal.wait("LIVE")
    assert terminal.property("mouse_any_flag") == "0"
    terminal.keys("C-z")
    terminal.wait("Stopped")
    terminal.type("fg\r")
    terminal.wait("LIVE")
    terminal.keys("?")
    terminal.wait("Start here")


@pytest.mark.parametrize("how", ["Ctrl-Z", "Ctrl-Z and bg", "SIGSTOP", "started in the background"])
def test_the_shell_can_end_a_stopped_screen(kit, terminal, how):
    """`kill` sends SIGTERM and SIGCONT, and the shell keeps the terminal."""
    target = kit.start("sleep", 60)
    terminal.start_shell("PS1=ready: exec bash --norc")
    terminal.wait("ready:")
    terminal.type(f"set -b; {kit.lanetop} -p {target.pid} {'&' * how.endswith('background')}\r")
    if not how.endswith("background"):
        terminal.wait("LIVE")
        os.kill(terminal.pid(), signal.SIGSTOP) if how == "SIGSTOP" else terminal.keys("C-z")
    terminal.wait("Stopped")
    if how.endswith("bg"):
        terminal.type("clear; bg\r")
        terminal.wait(r"\A.*&\n[\s\S]*Stopped")
    pid = terminal.pid()
    terminal.keys("C-u")
    terminal.type("kill %1\r")
    wait_for(lambda: has_ended(pid), terminal.text)
    terminal.wait("Done")
    assert [terminal.property(name) for name in ("alternate_on", "cursor_flag", "mouse_any_flag")] == list("010")


def test_a_terminal_that_cannot_show_it(kit, terminal):
    terminal.start("touch", "ran", env="TERM=dumb")
    assert terminal.status() == 1 and "--headless" in (kit.folder / "errors").read_text()
    assert not (kit.folder / "ran").exists()


@pytest.mark.threads
def test_a_question_switches_the_collection_to_its_preset(kit, terminal):
    terminal.start("--ascii", "--preset", "hotspots", "--plugins", "+markers", "-f", 500,
                   kit.workload("contend"), "mutex", 5000, 60,
                   size=(120, 60))
    terminal.wait("rebalance")
    terminal.keys("F2")
    terminal.wait(r"What do you want to find out[\s\S]*\(x\) Where does the CPU time go\?[\s\S]*\[ \] locks")
    place = terminal.place_of("Why do threads wait?")
    terminal.click(*place)
    terminal.click(*place)
    terminal.wait(r"\[5 Waits\][\s\S]*mutex +queue_mu")
    terminal.keys("F2")
    terminal.wait(r"\(x\) Why do threads wait[\s\S]*frequency +99 [\s\S]*"
                  r"\[x\] locks[\s\S]*\[x\] markers[\s\S]*\[x\] thread_states")
    terminal.keys("j", "Enter")
    terminal.wait(r"\[2 Functions\]")
    terminal.keys("F2")
    terminal.wait(r"frequency +500 [\s\S]*\[ \] locks[\s\S]*\[ \] thread_states")


def test_a_preset_of_the_user_can_have_a_question(kit, terminal):
    (kit.folder / "own.ini").write_text("[preset.own]\nquestion = Who naps?\nanswer = nonsense\nplugins = thread_states\n")
    terminal.start("--config", "own.ini", "sleep", 60)
    assert terminal.status() == 2 and "the answer of the preset own" in (kit.folder / "errors").read_text()
    terminal.close()
    (kit.folder / "own.ini").write_text("[preset.own]\nquestion = Who naps?\nanswer = threads\nplugins = thread_states\n")
    terminal.start("--config", "own.ini", "sleep", 60)
    terminal.wait("LIVE")
    terminal.keys("F2")
    terminal.wait(r"Who naps\? +preset own")


@pytest.mark.parametrize("flags, keys", [([], "qq"), ([], "qnqy"), ([], "qS\rq"), (["--record", "run.data"], "q")])
def test_quitting_asks_before_it_drops_a_long_run(kit, terminal, flags, keys):
    terminal.start("--set", "confirm_quit=1s", *flags, "sleep", 60)
    terminal.wait(" 0:0[1-9]")
    for key in keys[:-1]:
        terminal.type(key)
        terminal.wait({"q": r"Quit and drop 0:\d\d of unsaved data\?", "n": "F1 Help", "S": "Save as", "\r": "Saved"}[key])
    terminal.type(keys[-1])
    assert terminal.status() == 0
