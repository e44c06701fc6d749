"""The keys and the mouse, in tmux. At 120 columns, each column of the timeline of these recordings is 12 ms.

A pane's rows arrive a moment after the key that opens the pane, so a test waits for them before it acts on them.
"""
import csv
import json
import random
import re

import pytest
from builder import LOST_EVENTS, NOT_COLLECTED, Recording
from debug_program import DebugProgram
from harness import MS, wait_for
from scenarios import ODD_NAMES, counted, deadlock, game, odd_names, shop

# The keys that open the panes which are not the first of their tabs.
CONCURRENCY, ALL_WAITS = "4HH", "5LL"
FIRST_FUNCTION = r"FUNCTION.*\n[ >] *{}% +{}% +{} [|━]* +{} "


def open_pane(terminal, keys, rows):
    """Opens a pane, waits for the pattern of its rows, and gives the pane the focus."""
    terminal.keys(*keys)
    terminal.wait(rows)
    terminal.keys("Tab")


def select(terminal, first_column, last_column):
    terminal.keys(*"h" * 120, *"l" * first_column, "v", *"l" * (last_column - first_column), "v")


def test_quitting_restores_the_terminal(screen):
    assert screen.text().isascii() and "FILE, status 3" in screen.text()
    screen.keys("q")
    assert screen.status() == 0
    screen.assert_restored()


def test_a_range_restricts_the_pane(screen):
    select(screen, 10, 19)
    screen.keys("2")
    screen.wait(r"0\.120s to 0\.240s.*\n.*" + FIRST_FUNCTION.format(62.5, 62.5, 50, "vfs_read") + r".*\n +37\.5% .* 30 .* parse")
    screen.keys("Escape")
    screen.wait(FIRST_FUNCTION.format(30.0, 43.5, 300, "rebalance"))


def test_zooming_and_panning(screen):
    screen.keys(*"w" * 20)
    screen.wait(" 100ns/column")
    screen.keys("0")
    screen.wait(" 12ms/column")
    screen.keys("w", "w")
    screen.wait(r" 5ms/column[\s\S]* 0\.005s to 0\.445s")  # 88 columns, which start at the cursor
    screen.keys("d")
    screen.wait(r" 0\.225s to 0\.665s")


def test_stepping_through_slices_and_their_details(screen):
    screen.keys("j", "l", ".")
    screen.wait(r"^ 0\.200+s shop \(100\): .*stock\.db")
    screen.keys("r")
    screen.wait(r"range 100ms[\s\S]*0\.200s to 0\.300s")
    screen.keys("Enter")
    screen.wait(r"\[\d Details\][\s\S]*blocked for 100ms[\s\S]*running .*200ms.* runnable .*10\.0ms[\s\S]*Priority +120")
    screen.keys("Escape")
    screen.wait(r"\[1 Findings\]")
    screen.keys("f")
    screen.wait(r" 1\.2ms/column")
    screen.keys("Escape")
    screen.wait("range 100ms", absent=True)


def test_a_step_starts_from_the_slice_that_details_shows(view):
    run = Recording(1000)
    run.process("app", pid=7).main.runs(13, "main").sleeps(1).is_runnable(2).runs(5, "main").is_blocked(1).sleeps(978)
    screen = view(run)
    screen.keys(*"h" * 120, "l", "9")
    screen.wait(r"longest slice in the cursor's column[\s\S]*State +running for 5\.00ms")
    screen.keys(".")
    screen.wait(r"State +blocked for 1\.00ms")
    screen.keys(*"h" * 120, "l", ",")
    screen.wait(r"State +runnable for 2\.00ms")


def test_following_wake_ups_between_threads(screen):
    screen.keys("/", *"short", "Enter", *"l" * 40, "Enter")
    screen.wait(r"^ Time +0\.400+s to 0\.650+s\n State +sleeping for 250ms.*\n Woken by +long \(101\)[\s\S]*"
                r"mutex at 0x404040[\s\S]*pop_job")
    screen.wait(r"short \(102\): waits .*queue_mu, held by long")
    screen.keys("[")
    screen.wait(r"^> +\+ long \(101\)[\s\S]*^ CPU +1, at 1900 MHz\n State +running for 350ms")
    screen.keys("]")
    screen.wait(r"^> +\+ short \(102\)[\s\S]*State +runnable for 10\.0ms")
    screen.keys(",")
    screen.wait("State +sleeping for 250ms")
    screen.keys(".", ".")
    screen.wait("State +running for 120ms")


def test_folding_pinning_tagging_finding_and_filtering_lanes(screen):
    screen.keys("2", "/", *"short", "Enter")
    screen.wait(r"^> +\+ short")
    screen.keys("Space")
    screen.wait(r"1 tagged[\s\S]*" + FIRST_FUNCTION.format(100.0, 100.0, 160, "pop_job"))
    screen.keys("U", "p")
    screen.wait(r"\|[\w.]+\n \^ short[\s\S]* rebalance")
    screen.keys("-")
    screen.wait(r"^>\+ shop")
    assert "long (101)" not in screen.text()
    screen.keys("+")
    screen.wait(r"long \(101\)")
    screen.keys("\\", *"LON", "Enter")
    screen.wait("filter: LON")
    assert "long (101)" in screen.text() and " cpu0  " not in screen.text()
    screen.keys("u")
    screen.wait(" cpu0  ")
    screen.keys("*", "*")
    screen.wait(" cpu0  ", absent=True)


@pytest.mark.threads
def test_sorting_filtering_and_searching_a_pane(screen):
    def wait_for_rows(heading, *names):
        screen.wait(heading + "".join(rf".*\n.* {name} " for name in names))
    screen.keys("4")
    wait_for_rows("RUNNING v", "long", "shop", "short", "logger")
    screen.keys("I")
    wait_for_rows(r"RUNNING \^", "logger", "short", "shop", "long")
    screen.keys(">")
    wait_for_rows("FOR A CPU v", "(shop|short)", "(shop|short)", "long", "logger")
    screen.keys("Tab", "\\", *"short", "Enter")
    screen.wait(r"THREAD.*\n>.* short .*\n\n")
    screen.keys("Enter")
    screen.wait(r"^> +\+ short")
    open_pane(screen, "2", "SELF v")
    screen.keys("O")
    screen.wait(" cpu0  ", absent=True)
    screen.keys("/", *"compa", "Enter")
    screen.wait(r"^> +5\.0% .* compact")


@pytest.mark.threads
def test_from_a_finding_to_the_stack_of_the_locks_holder(screen):
    screen.keys("Tab", "/", *"queue_mu", "Enter", "Enter")
    screen.wait(r"\[5 Waits\].*\n.*queue_mu.*\n.*\n>holder +250ms .* long +rebalance\n[\s\S]*waiter +250ms .* short +pop_job")
    screen.keys("Enter")
    screen.wait(r"long \(101\) .* rebalance\n Stack +pthread_mutex_unlock.*\n +rebalance\n +worker")
    screen.keys("Escape")
    screen.wait("^>holder")
    screen.keys("Escape")
    screen.wait(r"^> +310ms +2 +250ms .* queue_mu +mutex +81% long in rebalance")
    screen.keys("Escape")
    screen.wait(r"\[1 Findings\]")


def test_from_concurrency_to_the_samples_of_one_level(screen):
    open_pane(screen, CONCURRENCY, "1 serial")
    screen.keys("j", "j", "Enter")
    screen.wait(r"\[2 Functions\].*\n.* 2 ran.*\n.*" + FIRST_FUNCTION.format(33.9, 33.9, 95, "pop_job"))
    screen.keys("u")
    screen.wait(FIRST_FUNCTION.format(30.0, 43.5, 300, "rebalance"))


def test_the_other_tables_of_threads_and_stacks_off_the_cpu(screen):
    screen.keys("4")
    screen.wait("RUNNING v")
    for heading in ("COUNT +MEAN +LONGEST", "SHARE OF THE CPU", "HEAVY v +MEDIUM +LIGHT"):
        screen.keys("t")
        screen.wait(heading)
    screen.keys("x")
    screen.wait(r"\[3 Flame\].*\n.*\[Waiting\][\s\S]*\[poll\] +49%")
    screen.keys("x")
    screen.wait(r"\[Both\][\s\S]*rebalance")
    screen.keys("x")
    screen.wait(r"\[On CPU\]")


def test_a_filter_applies_to_the_rows_and_not_to_their_details(screen):
    open_pane(screen, ALL_WAITS, "stock.db")
    screen.keys("\\", *"queue_mu", "Enter")
    screen.wait(r"filter: queue_mu.*\n.*\n> +250ms .* short .* queue_mu .*\n +60\.0ms .* long .*\n\n")
    screen.keys("Enter")
    screen.wait(r"^ Stack [\s\S]* pop_job\n")
    screen.keys("Escape")
    screen.wait(r"^>.* queue_mu")
    screen.keys("\\", "x", "Enter")
    screen.wait("No row matches")


def test_trees_calls_and_grouping(screen):
    open_pane(screen, "2", "SELF v")
    screen.keys("t")
    screen.wait(r"\[Top-down\][\s\S]* 64\.5% .*- worker .*\n.* 43\.5% .* - rebalance .*\n.* 13\.5% .* sort ")
    screen.keys("/", *"rebalance", "Enter", "-")
    screen.wait(r"^>.*\+ rebalance")
    screen.keys("Enter")
    screen.wait(r"calls of rebalance[\s\S]*caller +100\.0% .* worker[\s\S]*callee +31\.0% .* sort")
    screen.keys("Escape")
    screen.wait(r"^>.*\+ rebalance")
    screen.keys("t")
    screen.wait(r"\[Bottom-up\][\s\S]* 30\.0% .*\+ rebalance")
    screen.keys("t", "m")
    screen.wait(r"SHARE +MODULE\n> +90\.5% .* shop$")
    screen.keys("m")
    screen.wait(r"TID +THREAD.*\n> *48\.5% .* 101 +long")
    screen.keys("F")
    screen.wait(r"only 101 [\s\S]*TID +THREAD.*\n> *100\.0% .* 101 +long")


def test_the_source_of_a_function(kit, view):
    screen = view(DebugProgram(kit).recording())
    open_pane(screen, "2", "SELF v")
    screen.keys("t")
    screen.wait(r"\[Top-down\][\s\S]*- outer [\s\S]* inlined +inlined")
    screen.keys("/", *"outer", "Enter", "c")
    screen.wait(r"source of outer[\s\S]* 10\.0% .* program\.c +15 +sink \+= 1;\n"
                r".* 30\.0% .* 16 +inlined\(\);\n.* 60\.0% .* 17 +callee")
    screen.wait(r"^> *60\.0% .* 17 +callee")


def test_searching_zooming_and_focusing_the_flame_graph(view):
    screen = view(shop(), size=(80, 24), env="TERM=xterm NO_COLOR=1")
    screen.keys("3")
    screen.wait(r"^.worker +64% .main +31%")
    screen.keys("Tab", "/", *"rebalance", "Enter")
    screen.wait(r'"rebalance" matches 43\.5%')
    screen.keys("Enter")
    screen.wait(r"zoomed to 4[34].*\n>rebalance {40}")
    screen.keys("Escape", "Escape")
    screen.wait("pop_job")
    screen.keys("F")
    screen.wait(r"only rebalance[\s\S]*^.rebalance +100% ?\n.sort +31%")
    screen.keys("u")
    screen.wait("pop_job")


def test_a_search_of_the_flame_graph_goes_to_the_widest_match_and_is_not_one_for_processes(view):
    run = Recording(1000)
    run.process("compare", pid=7).main.runs(100, "main;a;compare_keys").runs(500, "main;a;other").runs(400, "main;b;compare_rows")
    screen = view(run)
    open_pane(screen, "6", "PID")
    screen.keys("/", *"compare", "Enter", "3")
    assert "matches" not in screen.wait("compare_rows").string
    screen.keys("/", *"compare", "Enter")
    screen.wait(r'"compare" matches 50\.0%[\s\S]*40\.0%, 400ms in compare_rows')


def test_the_callstack_lane(view):
    screen = view(shop(), env="TERM=xterm NO_COLOR=1")
    screen.keys("j", "+")
    screen.wait(r"Callstack +\|\[parse={7}\[~==.*\[report=[\s\S]*depth 1 +\|\[main=.*\n +depth 2 +\|\[load=")


def test_comparing_a_range_with_a_baseline(screen):
    """The baseline is 0 to 120 ms, which is all in parse. From 420 ms to 600 ms, only rebalance runs."""
    screen.keys("2")
    select(screen, 0, 9)
    screen.keys("b")
    select(screen, 35, 49)
    screen.wait(r"\|b{10}\+[\s\S]*0\.420s to 0\.600s against 0\.000s to 0\.120s")
    screen.wait(r"^ +\+100\.0 \+\+.* rebalance ")
    screen.wait(r"^ +-100\.0 --.* parse ")
    screen.keys("4")
    screen.wait(r"CHANGE[\s\S]*\+180ms +long +running")
    screen.keys("Escape")
    screen.wait("range", absent=True)
    screen.keys("b")
    screen.wait("FOR A CPU")


def compare_parse_with_rebalance(screen):
    select(screen, 0, 9)
    screen.keys("b")
    select(screen, 35, 49)
    screen.wait(r"0\.420s to 0\.600s against 0\.000s to 0\.120s")


def test_the_flame_graph_and_the_trees_against_a_baseline(screen):
    screen.keys("3")
    compare_parse_with_rebalance(screen)
    screen.wait(r"\[Against the baseline\][\s\S]*(parse +-100%.*\n?.*rebalance|rebalance +\+100%[\s\S]*parse +-100%)")
    screen.keys("Tab", "Down")
    screen.wait(r"From (0\.0% to 100\.0|100\.0% to 0\.0)% in ")
    screen.keys("L")
    screen.wait(r"\[On CPU\][\s\S]*rebalance +100%")
    screen.wait("parse", absent=True)
    screen.keys("2", "L")
    screen.wait(r"\[Top-down\][\s\S]*-100\.0 .* - main .*\n.*-100\.0 .*  - load ")


@pytest.mark.needs("go")
def test_exports_respect_the_baseline(kit, screen):
    screen.keys("2")
    compare_parse_with_rebalance(screen)
    for name, answer in [("csv", "comparison as csv"), ("folded", "comparison as folded"), ("pprof", "comparison as pprof"),
                         ("html", "comparison as html"), ("trace", "without the baseline")]:
        screen.keys("e", "C-u")
        screen.type(f"out.{name}\r")
        screen.wait(answer)
    rows = csv.DictReader((kit.folder / "out.csv").read_text().splitlines())
    assert {(row["symbol"], int(row["change"]) / MS) for row in rows} == {("parse", -120), ("rebalance", 180)}
    assert "shop;main;load;parse 120 0\n" in (kit.folder / "out.folded").read_text()
    top = kit.finish(kit.start("go", "tool", "pprof", "-top", "-symbolize=none", "out.pprof")).out
    assert re.search(r"^ +180ms +150.00% .* rebalance\n +-120ms +100% .* parse\n", top, re.MULTILINE), top


def test_the_mouse_drags_a_range_and_the_wheel_zooms(screen):
    """The timeline starts in column 26 of the screen."""
    screen.type("\x1b[<0;36;11M\x1b[<32;40;11M\x1b[<0;45;11m")
    screen.wait(r"\[========v[\s\S]*0\.120s to 0\.240s")
    screen.type("\x1b[<64;45;5M")
    screen.wait(" 12ms/column", absent=True)


def test_help_shows_rebound_keys(view):
    screen = view(shop(), "--set", "keys.zoom_in=i", "--set", "keys.help=w", size=(80, 24))
    screen.keys("i")
    screen.wait(" 20ms/column", absent=True)
    screen.keys("w")
    screen.wait(r"^  i +Zoom in")
    screen.keys("G")
    screen.wait(r"^  F10 q.* Quit")
    screen.keys("Escape")
    screen.wait("Findings")


@pytest.mark.threads
def test_exporting_the_range(kit, screen):
    select(screen, 10, 19)
    screen.keys("4")
    screen.wait("RUNNING v")
    for name, answer in [("out.csv", "Exported"), ("out.doc", r"End the name|\.html"), ("no/out.trace", "Cannot write"),
                         ("out.trace", "as trace")]:
        screen.keys("e", "C-u")
        screen.type(name + "\r")
        screen.wait(answer)
    rows = list(csv.DictReader((kit.folder / "out.csv").read_text().splitlines()))
    assert [(row["comm"], *(int(row[name]) / MS for name in ("from_ns", "to_ns", "running_ns"))) for row in rows] == \
        [("shop", 120, 240, 80), ("logger", 120, 240, 0)]
    events = json.loads((kit.folder / "out.trace").read_text())["traceEvents"]
    assert [(event["ts"], round(event["dur"])) for event in events if event["name"] == "running"] == [(120_000, 80_000)]


def test_from_a_slow_frame_to_its_function(view):
    screen = view(game())
    open_pane(screen, "8", "TOOK")
    screen.wait(r"46 frames[\s\S]*^> *100ms +21 ")
    screen.keys("Enter")
    screen.wait(r"range 100ms[\s\S]*frame 21[\s\S]*rebuild_the_world")
    screen.keys("2")
    screen.wait(FIRST_FUNCTION.format(84.2, 84.2, 80, "rebuild_the_world"))


@pytest.mark.threads
def test_a_marker_restricts_the_panes(view):
    screen = view(game())
    open_pane(screen, "8L", r"shadows\n")
    screen.wait(r"^> +460ms .* draw *\n.* update")
    screen.keys("Down", "Enter")
    screen.wait(r"only update[\s\S]* 74\.2% .* 230 .* update .*\n.* 25\.8% .* 80 .* rebuild_the_world .*\n\n")
    screen.keys("u")
    screen.wait("cast_shadows")


def test_looking_into_a_snapshot(kit, terminal):
    kit.open(game())
    terminal.start("view", size=(120, 40))
    terminal.wait("770 samples")
    open_pane(terminal, "8LLL", "glClear")
    terminal.wait(r"glDrawElements +triangles +4 +6[\s\S]*glClear")
    terminal.keys("Enter")
    terminal.wait(r"corner: 4 of 2 x FLOAT[\s\S]*<b>\\x1b")
    terminal.keys("BSpace", "t")
    terminal.wait("4 +2 +3 +RGBA8")
    terminal.keys("Enter")
    terminal.wait("pixel ")
    terminal.keys("Left", "Up")
    terminal.wait("pixel 1, 1: red 16, green 32, blue 7, alpha 255")
    width = len(terminal.wait("▀+")[0])
    terminal.keys("s")
    terminal.wait(f"(?<!▀)▀{{1,{width - 1}}}(?!▀)")
    terminal.keys("e", "Enter")
    terminal.wait("Exported")
    assert (kit.folder / "frame.snapshot/texture-5.png").exists()


@pytest.mark.threads
def test_the_gpus_lanes_and_charts(view):
    screen = view(game(), size=(120, 40))
    screen.keys("/", *"GPU card0", "Enter", "+")
    screen.wait(r"^ +busy +\|5+\d?2+\d?5+ +\| 42\.5%\n +clock +\|#+ *\| *1\.5GHz")
    open_pane(screen, "jj7", "P95")
    screen.wait(r"MIN +MEAN +P95 +MAX.*\n.card0 busy +20% +42\.5% +45% +45%")
    screen.keys("Space", "j", "Space", "Enter")
    screen.wait(r"2 charted.*\n +card0 busy\n +100% \|[\s\S]*card0 clock.*\n +1\.50GHz \|###")


def test_switching_between_sampled_events(view):
    screen = view(counted())
    screen.keys("2")
    screen.wait(r"by cpu-clock[\s\S]*" + FIRST_FUNCTION.format(60.0, 60.0, 300, "compute"))
    screen.keys("x")
    screen.wait(r"by cycles[\s\S]*" + FIRST_FUNCTION.format(57.1, 57.1, 200, "chase"))
    screen.keys("t", "t", "t")
    screen.wait(r"cpu-clock +cycles +instructions.*FUNCTION.*\n.* chase")
    screen.keys("3")
    screen.wait(r"by cycles[\s\S]*chase +57%")


def test_a_deadlock_shows_both_stacks_at_80_columns(view):
    screen = view(deadlock(), size=(80, 24))
    screen.wait("Deadlock")
    screen.keys("Tab", "Enter", "O")
    screen.wait(r"^ transfer \(401\) .*900ms.* journal_mu.* audit.*\n Stack.*\n +take_both\n +transfer\n[\s\S]*"
                r"^ audit \(402\) .*850ms.* accounts_mu.* transfer.*\n Stack.*\n +take_both\n +audit\n")


def test_lost_and_uncollected_time_is_drawn_and_is_not_idle(view):
    run = Recording(1000, plugins=["cpu_sampler", "thread_states"])
    run.process("gaps", pid=7).main.is_unknown(240).runs(240, "main").is_unknown(240).runs(280, "main")
    run.gap(NOT_COLLECTED, 0, 240)
    run.gap(LOST_EVENTS, 480, 720, count=9, plugin="thread_states")
    screen = view(run, env="TERM=xterm NO_COLOR=1")
    assert re.fullmatch(r"\?{20}#{20}!{20}#{23}.? *", screen.lane("gaps"))
    screen.keys("5", "L", "L")
    screen.wait(r"\[Locks\][\s\S]*No plugin")
    assert "No thread waited" not in screen.text()


def test_odd_names_stay_text(kit, terminal):
    kit.open(odd_names())
    terminal.start("view", size=(160, 50))
    terminal.wait(re.escape('=f(a, "b")\\n\\x1b[31m\\xff'))
    terminal.keys("4")
    text = terminal.wait(r"FOR A CPU[\s\S]*")[0]
    assert [name for name in ODD_NAMES.values() if name not in text] == [] and terminal.property("pane_title") != "x"


@pytest.mark.parametrize("scenario", [shop, game, deadlock])
def test_random_keys_at_any_size(view, scenario):
    screen, generator = view(scenario()), random.Random(1)
    keys = [*"hljkadwsf0vrb,.[]z+-*pUunNIO()#{}123456789tgG>x!mFCcHLX:", "Space", "Tab", "Enter", "Escape", "PPage", "NPage"]
    for size in [(1, 1), (39, 24), (40, 10), (52, 15), (79, 19), (200, 70), (500, 5), (80, 24)]:
        screen.resize(*size)
        if size == (39, 24):
            screen.wait("Too small")
        screen.keys(*generator.choices(keys, k=150), "C-l")
    screen.wait(r"\Alanetop ")
    screen.keys("Escape", "C-l", "F10")
    assert screen.status() == 0


@pytest.mark.parametrize("env, coloured, blocks", [
    ("TERM=xterm-256color", True, True), ("TERM=xterm", True, True), ("TERM=xterm-256color NO_COLOR=1", False, True),
    ("TERM=tmux-256color", True, True), ("TERM=screen", True, True), ("TERM=linux", True, False), ("TERM=vt100", False, False),
    ("TERM=unheard-of", True, True), ("TERM=unheard-of LC_ALL=C", True, False), ("-u TERM", True, True), ("TERM=", True, True),
    ("TERM=xterm LC_ALL=C", True, False), ("-u LANG TERM=xterm", True, False), ("TERM=xterm LANG=xx_YY.UTF-8", True, True),
])
def test_each_type_of_terminal_gets_its_colours_and_glyphs_and_takes_keys(kit, terminal, env, coloured, blocks):
    kit.open(shop())
    terminal.start("view", env=env)
    terminal.wait(r"FILE[\s\S]*rebalance")
    assert bool(re.search(r"\x1b\[(\d+;)*3[1-8][;m]", terminal.text("-e"))) == coloured
    assert terminal.text().isascii() != blocks and ("█" if blocks else "#") in terminal.lane("long")
    terminal.keys("F1")
    terminal.wait("Start here")
    terminal.keys("q", "2", "F5")
    terminal.wait(r"\[Top-down\]")
    terminal.keys("F10")
    assert terminal.status() == 0


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (200, 1), (2, 2)])
def test_the_screen_starts_at_any_size_and_grows(kit, terminal, size):
    kit.open(shop())
    terminal.start("view", size=size)
    wait_for(lambda: terminal.property("alternate_on") == "1", "the screen")
    terminal.resize(80, 24)
    terminal.wait(r"FILE[\s\S]*rebalance")
