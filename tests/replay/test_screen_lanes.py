"""How the lanes look: bands, names, their order, highlights, the graph of frames and the overview.

At 120 columns, the time axis starts in column 25 of the screen, and each of its columns is 12 ms of these recordings.
"""
import re

import pytest
from builder import BLOCKED, SLICES, Recording
from debug_program import DebugProgram
from harness import wait_for
from scenarios import game, shop

FIRST_COLUMN = 25
GREENS, AMBER, RED, BLUE, PINK = {71, 77}, 220, 124, 32, 213
NO_COLOUR = "TERM=tmux-256color NO_COLOR=1"


@pytest.fixture
def coloured(view):
    return lambda recording, **options: view(recording, ascii=False, env="TERM=tmux-256color", **options)


def cells_of(screen, lane):
    return screen.cells()[screen.place_of(lane)[1]][FIRST_COLUMN:FIRST_COLUMN + 88]


def columns_in(screen, lane, colour):
    return [column for column, cell in enumerate(cells_of(screen, lane)) if colour in cell[1:]]


def one_of_each():
    run = Recording(1000)
    process = run.process("app", pid=7)
    lock = process.lock("table_mu", 0x1000)
    worker = process.thread("worker")
    worker.runs(120, "main;step;parse").runs(120, "main;step;render").is_runnable(120)
    worker.waits_for(lock, 252, "main;step").waits(144, "io", "/data/log", "main;save", BLOCKED).sleeps(120)
    worker.runs(6, "main").is_runnable(6).runs(3, "main").sleeps(109)
    process.main.runs(1000, "main;spin", cpu=1)
    return run


def test_states_are_bands_with_names_and_a_mixed_cell_shows_two(coloured):
    screen = coloured(one_of_each())
    screen.wait(r"worker \(8\) +│▏parse█{4}▏render█{13}▏waits for table_mu██▏/data/log██ {10}▄▂ ")
    cells = cells_of(screen, "worker (8)")
    assert cells[8][1] in GREENS and [cells[column][1] for column in (25, 50, 62, 68)] == [AMBER, RED, BLUE, None]
    assert cells[73][1] in GREENS and cells[73][2] == AMBER and cells[74][2] is None
    screen.wait("running +■ waiting for a CPU +■ waiting for a lock +■ waiting for I/O")


def test_without_colours_the_states_are_letters(view):
    assert re.match(r"#{20}r{10}L{21}D{12}\.{10}53\.", view(one_of_each(), env=NO_COLOUR).lane("worker"))


def test_a_band_has_the_deepest_name_that_holds_for_all_of_it(coloured):
    run = Recording(1000)
    main = run.process("app", pid=7).main
    for _ in range(20):
        main.runs(12, "main;solve;add").runs(12, "main;solve;multiply")
    main.runs(520, "main;output;std::vector<int>::push_back(int const&)")
    coloured(run).wait(r"app \(7\) +│┃solve█{34}▏vector::push_back█")


def crowd():
    run = Recording(1000)
    process = run.process("server", pid=7)
    process.main.sleeps(1000)
    for number in range(6):
        process.thread(f"spare{number}").runs(1, "wait").sleeps(999)
    process.thread("light").runs(100, "work").sleeps(900)
    process.thread("heavy").sleeps(100).runs(900, "work")
    process.thread("stuck").waits_for(process.lock("mu", 0x10), 1000, "work")
    return run


def test_busy_threads_come_first_and_idle_ones_fold_into_one_row(view):
    screen = view(crowd())
    screen.wait(r"^> \+ heavy .*\n +\+ light .*\n +stuck .*\n +\+ 7 idle threads ")
    screen.keys("j", "j", "j", "+")
    screen.wait(r"- 7 idle threads .*\n +server \(7\).*\n +\+ spare0")


def test_find_unfolds_only_what_hides_its_last_match(view):
    run = Recording(1000, scope="machine")
    for pid, name in ((10, "alpha"), (20, "beta")):
        process = run.process(name, pid)
        process.main.runs(1000 - pid * 20, "main", cpu=pid // 20)
        process.thread("w_" + name).sleeps(900).runs(100, "work", cpu=pid // 20)
    screen = view(run)
    screen.keys("Tab", "/", *"w_")
    screen.wait(r"^> +\+ w_alpha")
    screen.keys("b", "Enter")
    screen.wait(r"^ \+ alpha[\s\S]*^> +\+ w_beta")
    screen.keys("g", "/", *"w_a")
    screen.wait(r"^> +\+ w_alpha")
    screen.keys("Escape")
    screen.wait(r"^>. CPU cores[\s\S]*^ \+ alpha.*\n \+ beta")
    screen.keys("/", *"w_x", "Enter")
    screen.wait(r"^>. CPU cores[\s\S]*^ \+ alpha.*\n \+ beta[\s\S]*No lane contains")


def test_a_chosen_function_is_highlighted_until_esc(coloured):
    screen = coloured(shop())
    screen.keys("2", "Tab", "/", *"sort", "Enter")
    screen.wait("■ sort ")
    assert columns_in(screen, "long (101)", PINK) == list(range(63, 75)) and not columns_in(screen, "short (102)", PINK)
    screen.keys("Tab")
    screen.wait(r"■ sort [\s\S]*Esc clear")
    screen.keys("Escape")
    wait_for(lambda: not columns_in(screen, "long (101)", PINK), "the highlight to go")


def test_so_is_a_hot_function_that_was_inlined(kit, coloured):
    screen = coloured(DebugProgram(kit).recording())
    screen.keys("2")
    screen.wait(r"30\.0% .* inlined")
    screen.keys("Tab", "/", *"inlined", "Enter")
    screen.wait("■ inlined ")
    wait_for(lambda: 22 <= len(columns_in(screen, "+ program (7)", PINK)) <= 27, screen.text)


@pytest.mark.parametrize("recording, keys, name, lane, expected", [
    (shop, "5", "queue_mu", "short", r"[^*]{33}\*{22}[^*]*"),
    (shop, "1", "queue_mu", "long", r"[^*]{58}\*{6}[^*]*"),
    (shop, "2", "rebalance", "long", r"[^*]{29}\*{26}[^*]{8}\*{12}[^*]*"),
    (game, "8L", "draw", "game", r"\*{33}[^*]{7}\*{43}[^*]*")])
def test_a_function_a_lock_or_a_marker_is_marked_without_colours_too(view, recording, keys, name, lane, expected):
    screen = view(recording(), env=NO_COLOUR)
    screen.keys(*keys, "Tab")
    screen.wait(rf"^ \* {name} ")
    # tmux can show a redraw that has only partly arrived.
    assert wait_for(lambda: re.fullmatch(expected, screen.lane(lane)), screen.text)


def test_frame_times_are_a_tall_graph_with_a_line_at_the_budget(view):
    screen = view(game(), "--set", "frame_budget=40ms", env=NO_COLOUR)
    screen.wait(r"Frames +100ms\| {33}#{9} +\| 46fps\n +\| {33}#{9} +\| *\n"
                r" +budget 40ms\|-{33}#{9}-{46}\| *\n +\|8{33}J{9}8{42} ")
    screen.keys("/", *"Frames", "Enter", "j")
    screen.wait("^> +GPU passes")
    screen.keys("k")
    screen.wait("^> +- Frames")


def test_the_overview_shows_where_the_visible_time_lies_and_takes_clicks(screen):
    screen.wait(r"whole run +\|\[[^\]]{86}\]\|")
    screen.keys("w", "w", "w")
    screen.wait(r"whole run +\|\[[^\]]{15}\]")
    screen.click(FIRST_COLUMN + 44, screen.place_of("whole run")[1])
    screen.wait(r"whole run +\|[^\[]{35,37}\[[^\]]{14,15}\][\s\S]* 0\.41\ds to 0\.59\ds")


def test_the_program_is_shown_apart_from_the_machine(screen):
    screen.wait(r"^ Program CPU\[\|+ +1\.00 of 2 cores\] +Mem\w* 26\.8M +Machine CPU\[\|+ +50%\]")


def test_a_thread_that_waits_for_a_lock_and_then_for_a_cpu_counts_once_in_the_meters(view):
    run = Recording(1000)
    process = run.process("app", pid=7)
    run.track(SLICES, "mutex", "wait", plugin="locks", task=process.main).slice(0, 900, "table_mu", address=0x1000)
    process.main.sleeps(600).is_runnable(300).runs(100, "main")
    view(run).wait(r"0\.10 of 2 cores[\s\S]*for a CPU\[.*0\.30 threads\] +for a lock\[.*0\.60 threads")
