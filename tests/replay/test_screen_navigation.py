"""Finding one's way on the screen: tabs, views, the list of actions, the mouse, prompts, and wide and narrow screens."""
import re

import pytest
import scenarios
from builder import Recording
from harness import wait_for
from scenarios import counted, game, shop

TABS = ["Findings", "Functions", "Flame", "Threads", "Waits", "Processes", "Counters", "Graphics", "Details"]
DIM = 244


def only_samples():
    run = Recording(100, plugins=("cpu_sampler",))
    run.process("app", pid=7).main.runs(80, "main")
    return run


@pytest.mark.parametrize("recording", [shop, game, only_samples, scenarios.machine])
def test_each_digit_always_opens_the_same_tab(view, recording):
    screen = view(recording())
    for digit, title in [*enumerate(TABS, 1), (1, "Findings")]:
        screen.keys(str(digit))
        screen.wait(rf"\[{digit} {title}\]")
    screen.keys("{")
    screen.wait(r"\[9 Details\]")


def test_a_tab_without_data_is_dim_and_says_how_to_get_them(view):
    screen = view(only_samples())

    def colour(title):
        column, line = screen.place_of(title)
        return screen.cells()[line][column][1]
    assert [title for title in TABS[1:] if colour(title) == DIM] == ["Waits", "Counters", "Graphics"]
    for digit, advice in (("5", "--preset locks"), ("7", "--preset profile"), ("8", "--preset gpu")):
        screen.keys(digit)
        screen.wait(advice)


def test_the_views_of_a_tab_are_a_second_row_and_the_tab_remembers_one(screen):
    screen.keys("5")
    screen.wait(r"\[5 Waits\].*\n \[Locks\] Deadlocks  All waits  By thread  For a CPU ")
    screen.keys("H", "H", "2", "L", "L", "L")
    screen.wait(r"\[Modules\].*\n.*SHARE +MODULE\n +90\.5% ")
    screen.keys("5")
    screen.wait(r"\[For a CPU\]")
    screen.keys("!", "2", "1")
    screen.wait(r"\[Findings\]")


@pytest.mark.parametrize("recording, keys", [
    *((shop, keys) for keys in "1 2 2L 2LL 2LLL 3 4 4L 4LL 4LLL 4HH 4H 5 5LL 5LLL 6 7".split()),
    *((scenarios.server, keys) for keys in ("2HH", "5H")),
    *((game, keys) for keys in "8 8L 8LL 8LLL 8HHHH".split()), (counted, "7L"), (counted, "2LLLL"), (scenarios.deadlock, "5L")])
def test_enter_leads_somewhere_from_every_view(view, recording, keys):
    screen = view(recording(), env="TERM=xterm NO_COLOR=1")
    screen.keys(*keys, "Tab")
    before = screen.wait(r"\[\d.*\n.*\d samples\n(.*\n)*?(>| transfer)[\s\S]*Tab lanes").string
    screen.keys("Enter")
    wait_for(lambda: screen.text().splitlines()[:-2] != before.splitlines()[:-2], "Enter to change the screen")


def test_the_functions_under_the_findings_lead_to_their_calls(screen):
    screen.keys("Tab", "j", "j", "j")
    screen.wait(r"^> +16\.0% .* pop_job")
    screen.keys("Enter")
    screen.wait(r"calls of pop_job[\s\S]*caller +100\.0% .* worker")
    screen.keys("Escape", "Escape")
    screen.wait(r"\[1 Findings\][\s\S]*^> +16\.0% .* pop_job")
    screen.keys("k", "k")
    screen.wait(r"^>\* rebalance and")


def test_the_list_of_actions_is_searched_and_runs_one(kit, screen):
    screen.keys(":")
    screen.wait(r"Actions.*\n> Left h +Cursor left")
    screen.keys(*"flame tab")
    screen.wait(r"Actions.*\n> 3 +Open the Flame tab +tab_3\n\n")
    screen.keys("Enter")
    screen.wait(r"\[3 Flame\]")
    screen.keys(":", *"zoom", "Down", "Up", "Enter")
    screen.wait(" 10ms/column")
    screen.keys(":", *"no such thing")
    screen.wait("No action matches")
    screen.keys("Enter", "C-f")
    screen.wait("^ Find: ")


def test_the_list_has_every_action(kit, view):
    actions = re.findall(r"^(\w+) = ", kit.run("config").out.split("[keys]")[1], re.MULTILINE)
    screen = view(shop(), size=(120, 100))
    screen.keys(":")
    assert re.findall(r" (\w+)$", screen.wait(r"^> Left[\s\S]* quit\n")[0], re.MULTILINE) == actions


def test_the_mouse_works_on_tabs_views_headings_rows_and_keys(screen):
    screen.click(*screen.place_of("4 Threads"))
    screen.click(*screen.place_of("SLEEPING"))
    screen.wait(r"SLEEPING v.*\n.* logger ")
    screen.click(*screen.place_of("Concurrency"))
    place = screen.place_of("all 2 CPUs")
    screen.click(*place)
    screen.wait("^> +2 all 2 CPUs")
    screen.click(*place)
    screen.wait(r"\[2 Functions\].*\n.*while 2 ran")
    screen.click(*screen.place_of("Esc back"))
    screen.wait(r"\[Concurrency\].*1000 samples")
    screen.click(*screen.place_of("F2 Setup"))
    screen.wait("Setup .* live run")
    screen.keys(":")
    screen.click(*screen.place_of("Zoom in at"))
    screen.wait(" 10ms/column")


def test_the_mouse_chooses_and_zooms_a_flame_frame(screen):
    screen.keys("3")
    place = screen.place_of("[pop_job     ")
    screen.click(*place)
    screen.wait(">pop_job")
    screen.click(*place)
    screen.wait(r"zoomed to 16\.0%")


def line_of_tabs(screen):
    return screen.place_of("2 Functions")[1]


def wait_for_tabs_at(screen, line):
    wait_for(lambda: line_of_tabs(screen) == line, lambda: f"the tabs in line {line} of\n{screen.text()}")


def test_the_divider_follows_the_lanes_until_it_is_moved_and_then_the_window(screen):
    line = line_of_tabs(screen)
    screen.keys("+")
    wait_for_tabs_at(screen, line + 3)
    screen.keys("-")
    wait_for_tabs_at(screen, line)
    screen.keys(*")" * 40, "(")
    wait_for_tabs_at(screen, 28)
    screen.click(5, 27, to=(5, 12))
    wait_for_tabs_at(screen, 13)
    screen.resize(120, 61)
    wait_for_tabs_at(screen, 19)


def test_a_wide_screen_has_two_panes(view):
    screen = view(shop(), size=(200, 60))
    screen.wait(r"\[Findings\].*\| \[On CPU\].*\n.*queue_mu.*\|\[worker ")
    screen.keys("5")
    screen.wait(r"\[Locks\].*\| \[On CPU\]")
    screen.click(*screen.place_of("[pop_job     "))
    screen.wait(r"\[3 Flame\][\s\S]*\|.*>pop_job")
    screen.keys("2")
    screen.wait(r"\[Locks\].*\| \[Flat\].*\n.*\| +SELF v")
    screen.keys("O")
    screen.wait(r"^ \[Flat\]")
    screen.keys("O", "5")
    screen.resize(120, 36)
    screen.wait(r"^ \[Locks\][^|]*$")


@pytest.mark.parametrize("recording", [shop, game, scenarios.machine])
def test_no_word_is_cut_at_80_columns(view, recording):
    screen = view(recording(), ascii=False, size=(80, 24))
    for key in "2LL34LLLL5LLLL67L8LLL9!1?G:":
        before = screen.text()
        screen.keys(key)
        text = wait_for(lambda: (now := screen.wait("^lanetop").string) != before and now, f"the key {key}")
        assert not re.search("[A-Za-z0-9]…", text), text


def test_the_help_is_whole_at_80_columns(kit, view):
    screen = view(shop(), ascii=False, size=(80, 24))
    screen.keys("?")
    pages = screen.wait("Start here").string
    while "more below" in screen.text():
        before = screen.text()
        screen.keys("NPage")
        pages += wait_for(lambda: (now := screen.wait("Help").string) != before and now, "the next page")
    assert "…" not in pages and "Quit, and end a launched command" in pages


def test_the_symbol_prompt_completes_folders_and_refuses_others(kit, screen):
    for folder in ("symbols/debug", "symbols/deep"):
        (kit.folder / folder).mkdir(parents=True)
    (kit.folder / "symbols.txt").touch()
    screen.keys("Y", *"sy", "Tab")
    screen.wait("Symbol folders: symbols/ ")
    screen.keys("Tab")
    screen.wait(r"Symbol folders: symbols/de .*\n (debug/  deep/|deep/  debug/)")
    screen.keys("Enter")
    screen.wait(r"Symbol folders: symbols/de .*\n Cannot use the folder symbols/de: No such file")
    screen.keys("b", "Tab", *":symbols.txt", "Enter")
    screen.wait("Cannot use the folder symbols.txt: Not a directory")
    screen.keys(*["BSpace"] * 4, "Enter")
    screen.wait("If a module still lacks names")
    screen.keys("Y")
    screen.wait("Symbol folders: symbols/debug/:symbols ")


def test_a_file_has_no_key_for_going_live(screen):
    assert re.search("F8 Zoom in +F10 Quit", screen.text())


def test_the_status_line_names_a_place_once(view):
    run = Recording(100)
    process = run.process("app", pid=7)
    lock = process.lock("mutex in pop_job", 0x10)
    process.main.runs(40, "main").waits_for(lock, 60, "main;pop_job;libc.so.6`pthread_mutex_lock")
    screen = view(run)
    screen.keys("5", "L", "L", "Tab")
    screen.wait(r"^ app \(7\) waited for mutex in pop_job  ")


@pytest.mark.parametrize("stories, verdict", [
    (["R" * 10, "R" * 10], "The work keeps the CPUs busy, and on average 2.0 of 2"),
    (["R" * 10, "RR" + "S" * 8], "The work is mostly serial: only one thread ran for 80% of the time, and on average 1.2 of 2"),
    (["R" * 3 + "S" * 7], "The work mostly waits: no thread ran for 70% of the time, and on average 0.3 of 2"),
    (["R" * 10, "R" * 10, "W" * 10], "The threads want more CPUs than they get: 1.0 of them waited for one"),
    (["R" * 7 + "S" * 3] * 2, "The work is parallel, but leaves CPUs unused, and on average 1.4 of 2"),
    (["P" * 10, "R" * 10], "The CPUs are busy but not useful: 50% of the CPU time went on spinning")])
def test_the_concurrency_pane_gives_a_verdict(view, stories, verdict):
    """Each letter is 10 ms in which a thread runs, spins (P), waits for a CPU or sleeps."""
    run = Recording(100)
    process = run.process("app", pid=7)
    for cpu, story in enumerate(stories):
        thread = process.thread("worker") if cpu else process.main
        for letter in story:
            stack = "main;libc.so.6`pthread_spin_lock" if letter == "P" else "main"
            {"S": thread.sleeps, "W": thread.is_runnable}.get(letter, lambda length: thread.runs(length, stack, cpu))(10)
    screen = view(run)
    screen.keys("4", "H", "H")
    screen.wait(re.escape(verdict))


def test_flame_frames_have_the_colour_of_their_module(view):
    screen = view(shop(), ascii=False, env="TERM=tmux-256color", size=(160, 50))
    screen.keys("3")
    legend = screen.wait(r"^ ■ shop +■ .*")[0]
    assert all(module in legend for module in ("libc.so.6", "[kernel]", "logger"))

    def colour(name):
        line = screen.place_of("[On CPU]")[1]
        return next(cells[text.index(name)][2] for text, cells in zip(screen.text().splitlines()[line:], screen.cells()[line:])
                    if name in text)
    assert colour("▏rebalance") == colour("▏pop_job") == colour("▏load") != colour("▏flush")
    assert colour("▏parse") != colour("▏read")
