"""The screen, in tmux, judged by what it shows."""
import os
import random
import re
import signal

import pytest
from harness import children_of, has_ended, state_of, wait_for

TOP_ROW = r"FUNCTION.*\n[ >] *([\d.]+)% +[\d.]+% +\d+ [|━]* +(\S+)"


def cursor_column(terminal):
    return len(terminal.wait(r"^[^|│\n]*[|│]([-+─┬=\[\]]*)v")[1])


def move_cursor(terminal, columns):
    if columns:
        terminal.keys(*["l" if columns > 0 else "h"] * abs(columns))


@pytest.mark.parametrize("who", ["root", "user"])
def test_a_burst_is_found_and_selected_from_the_screen_alone(kit, terminal, who):
    terminal.start(kit.workload("burst"), round(random.uniform(0.3, 4.6), 3), 5, who=who, env="TERM=xterm LANG=C")
    terminal.wait("ENDED")
    cells = terminal.lane("burst")
    busy = [column for column, cell in enumerate(cells) if cell in "3456789#"]
    assert busy and busy[-1] - busy[0] < 6, cells
    move_cursor(terminal, busy[0] - cursor_column(terminal))
    terminal.keys("v")
    move_cursor(terminal, busy[-1] - busy[0])
    terminal.keys("v")
    terminal.wait("Esc clear")
    terminal.wait("working", absent=True)
    share, function = terminal.wait(TOP_ROW).groups()
    assert function == "the_burst" and float(share) > 90, terminal.text()


@pytest.fixture
def ended(kit, terminal):
    """A finished run of two threads, one with a burst, at 120x36 in ASCII."""
    script = f"echo first; {kit.workload('burst')} 0.5 1.2 & {kit.workload('names')} 0.3 alpha beta; wait; exit 3"
    terminal.start("--ascii", "sh", "-c", script, size=(120, 36))
    terminal.wait(r"ENDED, status 3[\s\S]*\[8 Findings\]")
    terminal.keys("1")
    terminal.wait(r"\[1 Hotspots\]")
    terminal.wait(TOP_ROW)
    return terminal


def test_the_screen_stays_and_quits_with_the_commands_status(ended):
    assert all(part in ended.text() for part in ("CPU[", "CPU cores", "cpu0", "alpha", "[1 Hotspots]", "F10 Quit"))
    assert ended.text().isascii()
    ended.keys("q")
    assert ended.status() == 3
    ended.assert_restored()


def test_zoom_pan_and_slices(ended):
    whole = ended.wait(r"(\S+)/column")[1]
    ended.keys("/", *"burst", "Enter", *"w" * 20)
    ended.wait(" 100ns/column")
    ended.keys("0")
    ended.wait(f" {whole}/column")
    ended.keys(*"l" * 20, "w", "w", "w", "w")
    before = ended.wait(r"^ ([\d.]+)s to ")[1]
    ended.keys("d")
    ended.wait(rf"^ {before}s to ", absent=True)
    assert float(ended.wait(r"^ ([\d.]+)s to ")[1]) > float(before)
    ended.keys(".")
    length = ended.wait(r"^ [\d.]{8}s burst \(\d+\): \w+.* for ~?([\d.]+\w+)")[1]
    ended.keys("r", "f")
    ended.wait(f"range {length}")
    ended.keys("Enter")
    ended.wait(r"\[\d Details\][\s\S]*Around it[\s\S]*Priority[\s\S]*Process +burst")
    ended.keys("Escape")
    ended.wait(r"\[1 Hotspots\]")
    ended.keys("Escape")
    ended.wait(f"range {length}", absent=True)


def test_fold_pin_tag_find_and_filter(ended):
    ended.keys("/", *"alpha", "Enter")
    ended.wait(r"^> +\+ alpha")
    ended.keys("Space")
    ended.wait(r"1 tagged[\s\S]*renamed")
    ended.wait("the_burst", absent=True)
    ended.keys("U", "p")
    ended.wait(r"the_burst")
    ended.wait(r"\|\s*\w+\n \^ alpha")
    ended.keys("-")
    ended.wait(r"^>\+ names")
    assert "beta" not in ended.text()
    ended.keys("+")
    ended.wait("beta")
    ended.keys("\\", *"BET", "Enter")
    ended.wait("filter: BET")
    assert "beta" in ended.text() and "cpu0" not in ended.text()
    ended.keys("u")
    ended.wait("cpu0")
    ended.keys("*", "*")
    ended.wait("cpu0", absent=True)


def tab(terminal, name):
    terminal.keys(terminal.wait(rf"(\d) {name}")[1])
    terminal.wait(rf"\[\d {name}")


@pytest.mark.threads
def test_panes(ended):
    tab(ended, "Threads")
    ended.wait(r"RUNNING v.*\n.*(alpha|beta)")
    ended.keys("I")
    ended.wait(r"RUNNING \^.*\n.*(sh|names)")
    ended.keys(">")
    ended.wait("RUNNABLE v")
    ended.keys("Tab", "\\", *"burst", "Enter")
    ended.wait(r"THREAD.*\n>.* burst .*\n\n")
    ended.keys("Enter")
    ended.wait(r"^> +\+ burst")
    ended.keys("!", "}")
    ended.wait(r"\[Output\][\s\S]*^ first\n burst \d+")
    tab(ended, "Counters")
    ended.wait(r"CPU time +[\d.]+%")
    tab(ended, "Hotspots")
    ended.keys("Tab", "O")
    ended.wait("cpu0", absent=True)
    ended.keys("/", *"the_b", "Enter")
    ended.wait(r"^>.*the_burst")


def test_the_mouse_drags_a_range(ended):
    ended.type("\x1b[<0;41;7M\x1b[<32;45;7M\x1b[<0;50;7m")
    ended.wait(r"\[========v")
    assert cursor_column(ended) == 49 - ended.text().splitlines()[3].index("|") - 1
    step = ended.wait(r"(\S+)/column")[1]
    ended.type("\x1b[<64;45;3M")
    ended.wait(f" {step}/column", absent=True)


def test_the_answer_to_a_click_outlasts_it(ended):
    x = ended.text().splitlines()[35].index("F9") + 1
    ended.type(f"\x1b[<0;{x};36M\x1b[<0;{x};36m")
    ended.wait("The run has ended")


def test_help_and_rebound_keys(kit, terminal):
    terminal.start("--set", "keys.zoom_in=i", "--set", "keys.help=w", "true")
    step = terminal.wait(r"ENDED[\s\S]* (\S+)/column")[1]
    terminal.keys("i")
    terminal.wait(f" {step}/column", absent=True)
    terminal.keys("w")
    terminal.wait(r"^  i +Zoom in")
    terminal.keys("G")
    terminal.wait("Quit, and end")
    terminal.keys("Escape")
    terminal.wait("Findings")


def seconds_shown(terminal):
    return int(terminal.wait(r" 0:(\d\d)")[1])


@pytest.mark.threads
def test_pausing_the_view_and_pausing_collection(kit, terminal):
    terminal.start("--ascii", kit.workload("shares"), 60)
    terminal.wait(r"LIVE[\s\S]*sixty")
    terminal.keys("z")
    terminal.wait("PAUSED")
    paused_at = seconds_shown(terminal)
    wait_for(lambda: seconds_shown(terminal) > paused_at, "collection to go on")
    terminal.keys("z", "R")
    terminal.wait(r"NOT COLLECTING[\s\S]*shares.*\?\?\?")
    terminal.keys("R")
    terminal.wait(r"LIVE[\s\S]*shares.*\?\?\?.*#")
    command = children_of(terminal.pid())[0]
    assert os.getpgid(command) == command and os.readlink(f"/proc/{command}/fd/0") == "/dev/null"
    terminal.keys("C-c")
    assert terminal.status() == 0 and has_ended(command)


@pytest.mark.threads
def test_setup_changes_the_running_plugins(kit, terminal):
    terminal.start("--ascii", "--plugins", "thread_states", kit.workload("shares"), 60, size=(80, 60))
    terminal.wait(r"shares.*[5-9#][\s\S]*No plugin took samples")
    terminal.keys("o")
    terminal.wait(r"\[ \] cpu_sampler[\s\S]*\[x\] thread_states")
    terminal.keys("Space", "j", "j", "Enter", "C-u", "0", "Enter")
    terminal.wait(r"\[x\] cpu_sampler[\s\S]*from 1 to 100000")
    terminal.keys("Enter", "C-u", *"50", "Enter")
    terminal.wait("--set cpu_sampler.frequency=50")
    terminal.keys("k", "Enter", "C-u", *"nonsense", "Enter")
    terminal.wait(r"event +cpu-clock[\s\S]*\[x\] thread_states[\s\S]*unknown event")
    terminal.keys("/", "G", "k", "k", "Space")
    terminal.wait(r"\[x\] cpu_sampler[\s\S]*\[ \] thread_states")
    terminal.keys("Escape")
    terminal.wait(r"CPU\[.* (1?\d?\d)%\][\s\S]*shares.*\?\?\?[\s\S]*sixty")


@pytest.mark.parametrize("env, coloured, blocks", [
    ("TERM=xterm-256color", True, True), ("TERM=xterm", True, True), ("TERM=xterm-256color NO_COLOR=1", False, True),
    ("TERM=vt100 LANG=C", False, False), ("TERM=unheard-of LC_ALL=C", True, False),
])
def test_colour_and_glyphs_follow_the_terminal(kit, terminal, env, coloured, blocks):
    terminal.start(kit.workload("shares"), 0.3, env=env)
    terminal.wait(r"ENDED[\s\S]*sixty")
    assert bool(re.search(r"\x1b\[(\d+;)*3[1-8][;m]", terminal.text("-e"))) == coloured
    assert re.search("[▁-█]" if blocks else "[1-9#]", terminal.lane("shares"))


def test_any_size_and_any_keys(kit, terminal):
    terminal.start(kit.installed / "lanetop-demo")
    terminal.wait("worker-1")
    keys = [*"hljkadwsf0vr,.[]z+-*pUunNIO()#{}123456789tgG>x!mF", "Space", "Tab", "Enter", "Escape", "PPage", "NPage"]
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


def test_a_terminal_that_cannot_show_it(kit, terminal):
    terminal.start("touch", "ran", env="TERM=dumb")
    assert terminal.status() == 1 and "--headless" in (kit.folder / "errors").read_text()
    assert not (kit.folder / "ran").exists()


def test_time_that_was_not_collected_is_not_idle(kit, terminal):
    terminal.start("--ascii", "--delay", 1500, "--duration", 0.5, kit.workload("shares"), 60)
    assert float(terminal.wait(r"ENDED[\s\S]*shares.*\?\?\?.*\| +([\d.]+)%\n")[1]) > 50
    assert float(terminal.wait(r"([\d.]+) of \d+ cores busy")[1]) > 0.5
