"""The views and panes for latency, system calls, stalls and the critical path, on built recordings."""
import pytest
from builder import LOST_EVENTS, SLEEPING, Recording
from scenarios import game, server, shop

POLL = "main;loop;libc.so.6`epoll_wait"
ENOENT = 2


def with_markers(length):
    run = Recording(length, plugins=("cpu_sampler", "thread_states", "locks", "markers"))
    return run, run.process("program", pid=7).main


def test_a_percentile_is_the_length_of_a_real_call(kit):
    run, main = with_markers(5050)
    for length in range(1, 101):
        with main.marker("step"):
            main.runs(length)
    result = kit.open(run).report("latency,histogram")
    assert result.milliseconds("latency", "name calls total_ns p50_ns p90_ns p99_ns max_ns") == [
        ("step", 100, 5050, 50, 90, 99, 100)]
    assert result.milliseconds("histogram", "from_ns to_ns calls") == [
        (1, 2, 1), (2, 4, 2), (4, 8, 4), (8, 16, 8), (16, 32, 16), (32, 64, 32), (64, 128, 37)]


def test_a_call_counts_whole_in_the_range_in_which_it_ends(kit):
    kit.open(server())
    assert kit.report("latency", "--from", "500ms", "--to", "683ms").milliseconds("latency", "calls max_ns") == [(1, 301)]
    assert kit.report("latency", "--from", "382ms", "--to", "680ms").rows("latency") == []


def test_a_recursive_call_is_in_the_total_once(kit):
    run, main = with_markers(30)
    with main.marker("walk"):
        main.runs(10)
        with main.marker("walk"):
            main.runs(5)
    assert kit.open(run).report("latency").milliseconds("latency", "calls total_ns p50_ns") == [(2, 15, 5)]


def test_the_slowest_calls_say_where_their_time_went(kit):
    result = kit.open(server()).report("slowest", "--limit", 2)
    assert result.milliseconds("slowest", "name tid start_ns duration_ns running_ns waiting_ns cause function object") == [
        ("request", 300, 381, 301, 301, 0, "running", "rehash", None),
        ("request", 300, 101, 81, 1, 80, "io", "load_user", "/data/users.db")]


def test_what_was_different_about_the_slow_ones(kit):
    result = kit.open(server()).report("outliers")
    assert result.milliseconds("outliers", "cause function extra_ns slow_ns usual_ns") == [
        ("running", "move_key", 100, 100, 0), ("running", "hash_key", 50, 50, 0), ("io", "load_user", 40, 40, 0),
        ("running", "parse", 0, 1, 1)]
    assert "The slowest 2 of the 200 calls of 'request' took 191ms on average, and the others 1.00ms." in result.notes("outliers")


def test_waits_and_frames_have_distributions_too(kit):
    kit.open(server())
    assert kit.report("latency", "--of", "waits").milliseconds("latency", "name calls max_ns") == [("io", 1, 80)]
    assert kit.report("latency", "--of", "waits:poll").values("latency", "calls") == [201]
    assert "--plugins +syscalls" in kit.report("latency", "--of", "syscalls").notes("latency")
    assert "Nothing named 'frame::draw'" in kit.report("slowest", "--of", "frame::draw").notes("slowest")
    result = kit.open(game()).report("latency,slowest,slow_frames,frames", "--of", "frames")
    assert result.values("latency", "calls") == result.values("frames", "frames")
    assert result.values("slowest", "duration_ns")[0] == max(result.values("latency", "max_ns")) > 0


def calling():
    run = Recording(100, plugins=("cpu_sampler", "thread_states", "locks", "syscalls"))
    process = run.process("program", pid=7).opens(0, 3, "/data/a").opens(40, 3, "/data/b")
    main = process.main.calls(10, "read", "main;load;libc.so.6`read", fd=3).calls(30, "read", "main;load;libc.so.6`read", fd=3)
    main.calls(5, "read", "main;check;libc.so.6`read", fd=3).calls(1, "openat", "main;libc.so.6`open", ENOENT)
    main.calls(2, "read", fd=9)
    return run


def test_system_calls_by_name_site_and_file(kit):
    kit.open(calling())
    assert kit.report("syscalls").milliseconds("syscalls", "name calls errors total_ns p50_ns p99_ns max_ns") == [
        ("read", 4, 0, 47, 5, 30, 30), ("openat", 1, 1, 1, 1, 1, 1)]
    assert kit.report("syscalls", "--sort", "site,object").values("syscalls", "name site object calls") == [
        ("read", "load", "/data/a", 2), ("read", "check", "/data/b", 1), ("read", None, "fd 9", 1), ("openat", "main", None, 1)]
    assert kit.report("syscalls", "--objects", "/data/b").values("syscalls", "calls") == [1]


def test_without_tracing_system_calls_are_estimated_from_stacks(kit):
    result = kit.open(server()).report("syscalls")
    assert result.milliseconds("syscalls", "name calls total_ns") == [("epoll_wait", None, 420), ("read", None, 80)]
    assert result.table("syscalls")["estimated"] == ["total_ns"]


def test_stalls_and_their_finding(kit):
    result = kit.open(server()).report("stalls,findings")
    assert result.milliseconds("stalls", "pid tid comm start_ns duration_ns usual_ns cause function") == [
        (300, 300, "server", 381, 301, 1, "running", "rehash"), (300, 300, "server", 101, 81, 1, "io", "load_user")]
    assert result.by("findings", "kind")["stall"]["text"] == (
        "The event loop of server (300) stalled once, for 30% of the time: at 0.38s it stayed away from its poll for 301ms, "
        "where 1.00ms is usual; it mostly ran in rehash < handle.")
    assert kit.report("stalls", "--from", "500ms", "--to", "510ms").milliseconds("stalls", "duration_ns") == [301]


def loop_with(middle, rounds=30, usual=1, call="epoll_wait"):
    run = Recording(3000)
    main = run.process("server", pid=7).main
    for index in range(rounds):
        main.waits(1, "poll", call, f"main;loop;libc.so.6`{call}").runs(usual, "main;loop;handle")
        if index == rounds // 2:
            middle(run, main)
    return run


def busy_rounds(run, main):
    """Under load, the poll returns at once, and is seldom in a sample."""
    for _ in range(100):
        main.runs(1, "main;loop;handle").runs(1, "main;loop;reply")


def lost_polls(run, main):
    run.gap(LOST_EVENTS, main.now, main.now + 300, 50)
    main.runs(300, "main;loop;handle")


@pytest.mark.parametrize("recording", [
    lambda: loop_with(busy_rounds), lambda: loop_with(lost_polls),
    lambda: loop_with(lambda run, main: main.waits(900, "poll", "epoll_wait", POLL)),
    lambda: loop_with(lambda run, main: main.runs(200, "main;loop;draw"), usual=40),
    lambda: loop_with(lambda run, main: main.runs(300, "main;compute"), rounds=4, call="poll"), shop],
    ids=["busy", "lost events", "idle", "long rounds are usual", "too few polls", "no loop"])
def test_what_is_no_stall(kit, recording):
    assert kit.open(recording()).report("stalls").rows("stalls") == []


def quiet_server(is_polled, *pauses):
    """It has two slow requests. In the second, it sleeps for each of the pauses, too briefly for a poll to see that."""
    run = Recording(1600 + sum(pauses))
    main = run.process("server", pid=7).main
    main.waits(300, "poll", "epoll_wait", POLL).runs(300, "main;loop;render").waits(300, "poll", "epoll_wait", POLL)
    for pause in pauses:
        main.runs(200, "main;loop;render").sleeps(pause)
    main.runs(400 - 200 * len(pauses), "main;loop;render").waits(300, "poll", "epoll_wait", POLL)
    for track in run.tracks.values():
        track.estimated = is_polled and "wait" in track.texts
    return run


@pytest.mark.parametrize("is_polled, pauses, expected", [(False, [], [400, 300]), (True, [], [400, 300]), (True, [2], [300])])
def test_a_quiet_server_has_stalls_too(kit, is_polled, pauses, expected):
    assert kit.open(quiet_server(is_polled, *pauses)).report("stalls").milliseconds("stalls", "duration_ns") == expected


def test_a_handler_that_polls_for_an_answer_stalls_the_loop(kit):
    kit.open(loop_with(lambda run, main: main.waits(250, "poll", "poll", "main;loop;handle;resolve;libc.so.6`poll", SLEEPING)))
    assert kit.report("stalls").milliseconds("stalls", "duration_ns function") == [(251, "resolve")]


def test_a_stall_on_a_busy_machine_still_has_its_function(kit):
    stack = "main;loop;handle;match"
    kit.open(loop_with(lambda run, main: main.runs(50, stack).is_runnable(200).runs(50, stack)))
    assert kit.report("stalls").values("stalls", "cause function") == [("runnable", "match")]


def test_a_loop_that_has_not_come_back_has_a_stall_and_no_finding(kit):
    run = Recording(6060)
    main = run.process("server", pid=7).main
    for _ in range(30):
        main.runs(1, "main;loop;handle").waits(1, "poll", "epoll_wait", POLL)
    main.runs(6000, "main;loop;handle;spin")
    result = kit.open(run).report("stalls,findings")
    assert result.milliseconds("stalls", "start_ns duration_ns function") == [(60, 6000, "spin")]
    assert "had not come back" in result.notes("stalls") and "stall" not in result.values("findings", "kind")


def test_the_path_follows_wake_ups_backwards(kit):
    result = kit.open(shop()).report("critical_path,critical_parts", "--tids", 100)
    assert result.milliseconds("critical_path", "comm state start_ns duration_ns") == [
        ("shop", "running", 0, 200), ("shop", "blocked", 200, 100), ("shop", "runnable", 300, 10), ("shop", "running", 310, 30),
        ("long", "runnable", 340, 10), ("long", "running", 350, 300), ("short", "runnable", 650, 10),
        ("short", "running", 660, 100),
        ("long", "runnable", 760, 5), ("long", "running", 765, 135), ("shop", "runnable", 900, 20), ("shop", "running", 920, 80)]
    assert result.milliseconds("critical_parts", "comm path_ns running_ns share_pct") == [
        ("long", 450, 435, 45), ("shop", 440, 310, 44), ("short", 110, 100, 11)]


@pytest.mark.parametrize("command, short", [
    ("/bin/cc -c -o a.o a.c", "/bin/cc -c -o a.o a.c"),
    ("/lib/cc1 -MF out/a.c.d -MT out/a.c.o src/a.c -dumpbase a.c.c -ext .c -o a.s b.h " + "-O2 " * 9, "cc1 a.c b.h"),
    ("ld -o p " + " ".join(f"objects/{number}.o" for number in range(99)), "ld 0.o 1.o 2.o 3.o 4.o ...")])
def test_a_long_command_is_shortened_for_people(kit, command, short):
    run = Recording(100)
    process = run.process("p", pid=7)
    process.details(command=command)
    process.main.runs(100, "main")
    assert kit.open(run).report("critical_parts").values("critical_parts", "command short_command") == [(command, short)]
    assert kit.run("report", "--view", "critical_parts").out.splitlines()[2].split(maxsplit=8)[8] == short


def test_the_path_of_the_slowest_call(kit):
    result = kit.open(server()).report("critical_path", "--of", "request", "--to", "300ms")
    assert result.milliseconds("critical_path", "state start_ns duration_ns function") == [
        ("running", 101, 1, "parse"), ("blocked", 102, 80, "load_user")]


@pytest.mark.parametrize("trigger, fault", [
    ("stall", "has no limit"), ("stal>1s", "no known kind"), ("stall>200", "a time with its unit"), ("frame<5ms", "needs '>'"),
    ("stall>", "a time with its unit"), ("counter:rss>lots", "needs a value"), (">1s", "no known kind"), ("", "has no limit")])
def test_a_malformed_trigger_says_what_is_allowed(kit, trigger, fault):
    kit.run("record", "--trigger", trigger, "true").assert_refused(2, fault, "'stall>TIME'", "'counter:NAME<VALUE' or 'signal'")


@pytest.mark.parametrize("flags, words", [
    (["--trigger", "stall>1ms"], "at least 20ms"), (["--before", 3], "add --trigger"),
    (["--trigger", "signal", "--rotate", 5], "give only one"), (["--trigger", "signal", "-o", "-"], "writes many files"),
    (["--trigger", "signal", "-o", "no/such/x.data"], "no/such/x-")])
def test_flags_that_do_not_fit_a_trigger(kit, flags, words):
    result = kit.run("record", *flags, "true")
    assert result.status and words in result.err and list(kit.folder.glob("*.data")) == []


def test_from_the_finding_of_a_stall_to_its_time_and_its_stack(view):
    screen = view(server())
    screen.keys("Tab", "/", *"stalled", "Enter", "Enter")
    screen.wait(r"\[Stalls\].*\n.*\n> +301ms +0\.381.* running +rehash")
    screen.keys("j", "Enter")
    screen.wait(r"server \(300\), for 81\.0ms from 0\.101.*\n.*1\.00ms running.*80\.0ms asleep\n.*io, /data/users.db\n"
                r" Stack +read\n +load_user\n +handle")
    screen.keys("2")
    screen.wait(r"0\.101000s to 0\.182000s, 1 tagged.*\n.*\n>100.0% .* parse")
    screen.keys("5", "Escape")
    screen.wait(r"0\.000s to 1\.000s.*\n.*\n +301ms .*\n> +81\.0ms")


def test_from_a_name_to_its_slowest_calls_its_histogram_and_its_outliers(view):
    screen = view(server())
    screen.keys("2", "H", "H", "Tab")
    screen.wait(r"^> +200 +580ms +1\.00ms +1\.00ms +1\.00ms +301ms +marker +request")
    for key, rows in (("Enter", r"^> +301ms .* rehash"), ("t", r"^> +1\.00ms +2\.00ms +198 [\s\S]*256ms +512ms +1 +\|"),
                      ("t", r"^> +\+100ms +100ms +0 +running +move_key"), ("Escape", "^> +200 +580ms"),
                      ("T", "needs a live run")):
        screen.keys(key)
        screen.wait(rows)


def test_from_a_system_call_to_its_site(view):
    run = calling()
    run.process("other", pid=9).main.runs(10, "main")
    screen = view(run)
    screen.keys("2", "H", "Tab")
    screen.wait(r"^> +4 +47\.0ms .* read")
    screen.keys("Enter")
    screen.wait(r"^> +2 +40\.0ms .* load +/data/a")
    screen.keys("Enter")
    screen.wait(r"for 30\.0ms from 0\.010[\s\S]*Stack +read\n +load")


def test_the_path_is_drawn_over_the_lanes(screen):
    screen.keys("4", "H")
    screen.wait(r"\* critical path[\s\S]* 450ms .* long")
    assert [screen.lane(name).rfind("*") * 12 for name in ("short", "long", "logger")] == [756, 888, -12]
    screen.keys("Tab", "t")
    screen.wait(r"^> +200ms +0\.000.* running .* shop")
