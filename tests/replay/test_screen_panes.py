"""The panes keep their own state, filter by ids, and know neither each other nor the whole screen."""
import re
from pathlib import Path

from builder import Recording
from harness import ROOT
from scenarios import shop

# Rust names arrays like this. Its two halves are the names of other functions, which a split at the semicolon would match.
ARRAY_SUM = "sum<[u8;4]>"
TUI = {str(path.relative_to(ROOT / "tui")): path.read_text() for path in (ROOT / "tui").rglob("*.[ch]")}


def with_semicolon():
    run = Recording(500)
    main = run.process("arrays", pid=7).main
    main.runs(150, ["main", ARRAY_SUM]).runs(50, ["main", ARRAY_SUM, "add"]).runs(100, ["main", *ARRAY_SUM.split(";")])
    main.waits(200, "io", "/numbers", ["main", ARRAY_SUM, "libc.so.6`read"])
    return run


def functions(screen):
    """Maps each function in the flat table to its samples."""
    return {name: int(samples) for samples, name in re.findall(r"^[ >] *[\d.]+% +[\d.]+% +(\d+) \|* +(\S+)", screen.text(), re.M)}


def test_focusing_on_a_function_whose_name_has_a_semicolon(view):
    screen = view(with_semicolon())
    screen.keys("2")
    screen.wait("SELF v")
    assert functions(screen) == {ARRAY_SUM: 150, "4]>": 100, "add": 50}
    screen.keys("Tab", "F")
    screen.wait(rf"only {re.escape(ARRAY_SUM)} [\s\S]*^> *75\.0%")
    assert functions(screen) == {ARRAY_SUM: 150, "add": 50}
    screen.keys("j", "F")
    screen.wait(r"only add [\s\S]*^> *100\.0%")
    assert functions(screen) == {"add": 50}
    screen.keys("u", "u")
    screen.wait(r"0\.500s, 300 samples[\s\S]*^> *50\.0%")


def test_a_name_with_a_semicolon_is_one_line_of_a_waits_stack(view):
    screen = view(with_semicolon())
    screen.keys("5", "L", "L")
    screen.wait("WAITED v")
    screen.keys("Tab", "Enter")
    screen.wait(rf"^ Stack +read\n +{re.escape(ARRAY_SUM)}\n +main\n")


def test_each_pane_keeps_its_own_table_filter_and_order(view):
    screen = view(shop())
    screen.keys("Tab", "4", "t", "I", "\\", *"long", "Enter")
    threads = r"\[4 Threads\].*\n.*\[Statistics\].*filter: long.*\n.*TOTAL \^"
    screen.wait(threads)
    screen.keys("2")
    screen.wait(r"\[2 Functions\].*\n.*\[Flat\].*1\.000s, 1000 samples\n +SELF v")
    screen.keys("t")
    screen.wait(r"\[Top-down\]")
    screen.keys("4")
    screen.wait(threads)
    screen.keys("2")
    screen.wait(r"\[2 Functions\].*\n.*\[Top-down\]")


def test_find_works_in_the_notes(view):
    recording = shop()
    for number in range(60):
        recording.note(f"This is note {number}.")
    screen = view(recording)
    screen.keys("Tab", "!")
    screen.wait(r"note 0\.")
    assert "note 50." not in screen.text()
    screen.keys("/", *"NOTE 50", "Enter")
    screen.wait(r"note 50\.")
    screen.keys("/", *"note 61", "Enter")
    screen.wait('No row contains "note 61"')


def test_find_works_in_concurrency(view):
    screen = view(shop())
    screen.keys("Tab", "4", "H", "H")
    screen.wait(r"^> +0 idle")
    screen.keys("/", *"serial", "Enter")
    screen.wait(r"^> +1 serial")
    screen.keys("/", "2", "Enter")
    screen.wait(r"^> +2 all 2 CPUs")
    screen.keys("/", "9", "Enter")
    screen.wait('No row contains "9"')


def test_find_searches_an_open_stack_and_not_the_rows_behind_it(view):
    screen = view(with_semicolon())
    screen.keys("5", "L", "L")
    screen.wait("WAITED v")
    screen.keys("Tab", "Enter")
    screen.wait("^ Stack +read")
    screen.keys("/", *"main")
    screen.wait("Find: main")
    screen.keys("Enter")
    screen.wait(r"^ Stack +read[\s\S]*Tab lanes")
    assert "No row" not in screen.text()


def files_with(pattern):
    return {name for name, text in TUI.items() if re.search(pattern, text)}


def test_only_the_loop_and_the_handlers_of_input_know_the_whole_screen():
    assert {name.split(".")[0] for name in files_with(r"struct screen\b")} == {"screen", "tui", "dispatch", "commands", "mouse"}


def test_a_pane_is_one_file_and_one_line_of_the_list():
    listed = re.findall(r"X\(pane_(\w+)\)", TUI["pane_list.h"])
    files = {Path(path).stem: path for path in files_with(r"\nconst struct pane_type \w+ =")}
    assert sorted(files) == sorted(listed) and all(path.startswith("panes/") for path in files.values())
    named_outside = set()
    for name in listed:
        users = files_with(rf"\bpane_{name}\b") - {"pane_list.h", files[name]}
        assert users <= {"screen.c", "tui.c", "dispatch.c", "commands.c", "tab_bar.c"}, name
        named_outside |= {name} if users else set()
    # The screen itself opens these panes, on a key of their own or at the start. Any other needs only its line in the list.
    assert named_outside == {"findings", "hotspots", "flame", "details", "notes", "snapshot", "processes"}


def test_a_file_with_only_samples_has_no_nonsense_values(view):
    run = Recording(100, plugins=("cpu_sampler",), recorder="simpleperf")
    run.facts["cpus"] = None
    run.process("app", pid=7).main.runs(80, "main")
    terminal = view(run)
    assert re.findall(r"\S+ cores", terminal.text()) == ["~0.80 cores"]
    terminal.keys("4")
    assert "nan" not in terminal.wait(r"SAMPLES.* RUNNING +THREAD *\n.* 7 +80 +~80.0ms +app *$").string
