"""The view `processes` and its pane, on the recording of a machine."""
import re

import pytest
import scenarios
from builder import BLOCKED, Recording


def pids(screen):
    return [int(pid) for pid in re.findall(r"^[ >] +(\d+) [a-z]+ +[A-Z] ", screen.text(), re.MULTILINE)]


def wait_for_order(screen, *expected):
    screen.wait(r"COMMAND.*" + "".join(rf"\n. +{pid} .*" for pid in expected) + r"\n\n")


def test_the_view_says_who_runs_each_process_and_what_it_does(kit):
    result = kit.open(scenarios.machine()).report("processes")
    assert result.milliseconds("processes", "pid ppid user state nice command activity total_cpu_ns") == [
        (50, 40, "app", "running", 5, "/usr/bin/packer --level 9 /srv/data", "deflate_slow 83%", 727_100),
        (60, 1, "db", "blocked", -5, "database: log writer", "waits for fsync", 4_000_200),
        (1, 0, "root", "sleeping", 0, "/sbin/init splash", "idle", 7700),
        (40, 1, "app", "sleeping", 0, "sh backup.sh", "idle", 100),
        (70, 40, "app", "sleeping", 0, "flock /run/backup.lock true", "waits for flock", 1),
        (80, 40, "app", "stopped", 0, None, "stopped", 20)]


def test_a_range_has_the_details_of_its_end(kit):
    run = Recording(100)
    process = run.process("server", pid=7).details(user="root", command="server", parent=3, nice=0)
    process.details(50, user="www", command="server: worker", parent=1, nice=2).main.runs(100, "main")
    kit.open(run)
    assert [kit.report("processes", *span).values("processes", "user command ppid nice") for span in (["--to", "40ms"], [])] == \
        [[("root", "server", 3, 0)], [("www", "server: worker", 1, 2)]]


def test_what_is_not_known_is_not_made_up(kit):
    """The recording has neither details nor samples, as when an ordinary user watches another user's process."""
    run = Recording(100, plugins=("thread_states",))
    run.process("other", pid=7).main.runs(100)
    run.process("stuck", pid=8).main.is_blocked(100)
    assert kit.open(run).report("processes").values("processes", "ppid user nice command activity total_cpu_ns") == \
        [(None,) * 6, (None, None, None, None, "waits for I/O", None)]


def test_collected_waits_name_the_lock_or_the_file_and_idle_waits_do_not_count(kit):
    run = Recording(1000)
    writer = run.process("writer", pid=7).main
    for _ in range(10):
        writer.runs(10, "main").waits(90, "io", "/data/log", "main;libc.so.6`fsync", BLOCKED)
    run.process("listener", pid=8).main.waits(1000, "poll", "poll", "main;libc.so.6`poll")
    assert kit.open(run).report("processes").values("processes", "activity") == ["waits for /data/log", "idle"]


def test_a_machine_opens_with_its_processes_under_its_meters(view):
    screen = view(scenarios.machine())
    screen.wait(r"\Alanetop  testhost  up 12 days  load 3\.1 2\.4 1\.9 ")
    screen.wait(r"^ 0\[\|+ 100%\] +2\[\|+ +10%\] +Mem \[\|+ +6G of 16G\]\n"
                r" 1\[\|+ +50%\] +3\[ +0%\] +Swap\[\|+ +512M of 2G\]")
    screen.wait(r"^> +50 app +R +5 +150\.0 1\.07G +12:07\.1 5{7}\d#{7} deflate_slow 83% +packer --level 9 /srv/data$")
    screen.wait(r"^ +60 db +D +-5 +10\.0 +412M +1h06:40 [\d ]{15} waits for fsync +database: log writer$")
    assert "/column" not in screen.text()
    screen.keys("Tab")
    screen.wait(r"/column[\s\S]*^>\+ packer \(50\)[\s\S]*^ \+ 4 idle processes[\s\S]*DOING NOW")


def test_sorting_searching_and_filtering(view):
    screen = view(scenarios.machine())
    wait_for_order(screen, 50, 60, 1, 40, 70, 80)
    screen.keys(">", ">")
    screen.wait("TIME v")
    wait_for_order(screen, 60, 50, 1, 40, 80, 70)
    screen.keys("/", *"backup.lock", "Enter")
    screen.wait("^> +70 ")
    screen.click(*screen.place_of("COMMAND"))
    wait_for_order(screen, 1, 50, 60, 70, 80, 40)
    screen.keys("\\", *"app", "Enter")
    wait_for_order(screen, 50, 70, 80, 40)


def test_the_tree_folds_and_keeps_the_current_process(view):
    screen = view(scenarios.machine())
    screen.keys("j", "t")
    wait_for_order(screen, 1, 60, 40, 50, 70, 80)
    screen.wait(r"^> +60 .*  database: log writer\n.*  - sh backup\.sh\n.*      packer")
    screen.keys("j", "-")
    wait_for_order(screen, 1, 60, 40)
    screen.keys("t")
    wait_for_order(screen, 50, 60, 1, 40, 70, 80)
    screen.wait("^> +40 ")


def test_parents_that_form_a_cycle_lose_no_process(view):
    run = Recording(100, scope="machine")
    for pid, parent in ((1, 2), (2, 1), (3, 3), (4, 1)):
        run.process("loop", pid).details(parent=parent, user="app").main.runs(10 * pid, "main", cpu=pid % 2)
    screen = view(run)
    screen.keys("t")
    screen.wait(r"\[Tree\].*\n.*COMMAND")
    assert sorted(pids(screen)) == [1, 2, 3, 4]


def test_enter_shows_a_recorded_process_and_esc_returns(view):
    screen = view(scenarios.machine())
    screen.keys("j", "Enter")
    screen.wait(r"\[2 Functions\].*\n.*only database \(60\).*\n.*\n> *100\.0% .* write_log ")
    screen.keys("Escape")
    wait_for_order(screen, 50, 60, 1, 40, 70, 80)
    screen.keys("X")
    screen.wait("only during a live run")


def test_a_flame_graph_of_a_machine_starts_with_its_processes(view):
    screen = view(scenarios.machine())
    screen.keys("3")
    screen.wait(r", by process.*\n.packer \(50\) .*\n.main .*worker")
    screen.keys("m", "m")
    screen.wait(r", by thread.*\n.packer \(50\) .*packer \(51\)")


@pytest.mark.parametrize("cpus, pattern", [(16, r"^ 0\[.* 4\[.* 8\[.* 12\[.*Mem"), (256, r"^ CPU 0 +_{64}")])
def test_many_cpus_fit(view, cpus, pattern):
    run = Recording(100, cpus=cpus, scope="machine")
    run.process("app", pid=7).main.runs(100, "main", cpu=cpus - 1)
    run.level("memory used", {0: 1 << 30}, "memory.used", "bytes", plugin="system")
    view(run, size=(120, 24)).wait(pattern)


def test_odd_and_wide_commands_stay_in_their_column(kit, view):
    run = Recording(100, scope="machine")
    for pid, command in enumerate(["日本語" * 40, "a\x1b[2J\nb\x07 " * 20, "x" * 3500], 1):
        run.process("odd", pid).details(user="日本語の利用者", command=command).main.runs(10 * pid, "main", cpu=pid % 2)
    screen = view(run, ascii=False, size=(80, 24))
    wait_for_order(screen, 3, 2, 1)
    assert r"a\x1b[2J\nb\x07" in screen.text() and screen.text().splitlines()[-1].startswith("F1 Help")
