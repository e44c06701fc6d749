"""Idle waits, call sites, locks that a program has built, and who took the CPU, on recordings whose figures are exact."""
import pytest
from builder import BLOCKED, INSTANTS, RUNNING, SLEEPING, SLICES, Recording
from harness import MS
from scenarios import LOCK, UNLOCK

POLL = "wait_events;libc.so.6`epoll_wait"
REQUEST = f"main;serve;next_request;{POLL}"
ROW_LOCK = f"main;serve;execute;update_row;wait_for_row;wait_latch;{POLL}"


def database(holds=lambda thread: thread.runs(40, "main;serve;execute;update_row")):
    """Two processes take turns at a row, nine times each. A third has nothing to do. All wait in the same wrapper."""
    run = Recording(1000)
    first, second = run.process("backend", pid=10).main, run.process("backend", pid=20).main
    second.sleeps(50)
    for _ in range(9):
        for thread, other in ((first, second), (second, first)):
            thread.waits(8, "poll", "epoll_wait", REQUEST).waits(41, "poll", "epoll_wait", ROW_LOCK)
            wake_up = other.stack("main;serve;execute;commit;release_locks;set_latch;libc.so.6`kill")
            run.track(INSTANTS, "wake-ups", "wait.wake-ups", plugin="locks", task=other).add(
                thread.now, tid=thread.tid, stack=wake_up)
            holds(thread.is_runnable(1, woken_by=other)).runs(10, "main;serve;execute;commit")
    run.process("backend", pid=30).main.waits(1000, "poll", "epoll_wait", f"main;write_logs;wait_latch;{POLL}")
    return run


def test_the_callers_of_a_wrapper_stay_apart_and_idle_waits_are_marked(kit):
    result = kit.open(database()).report("waits", "--sort", "kind,site")
    assert result.milliseconds("waits", "site wait_ns threads idle pid") == \
        [("write_logs", 1000, 1, True, 30), ("update_row", 738, 2, False, None), ("next_request", 144, 2, True, None)]


def test_text_has_idle_waits_last_and_only_the_columns_of_the_keys(kit):
    heading, *rows = kit.open(database()).run("report", "--view", "waits", "--sort", "site").out.splitlines()[1:]
    assert heading.split() == ["WAIT", "WAITS", "MAX_WAIT", "IDLE", "THREADS", "SITE"]
    assert [row.split()[-1] for row in rows] == ["update_row", "write_logs", "next_request"]
    assert "update_row" in kit.run("report", "--view", "waits", "--limit", 1).out


def test_each_view_uses_the_sort_keys_that_it_knows(kit):
    kit.open(database())
    assert kit.report("waits", "--sort", "dso").rows("waits") == kit.report("waits").rows("waits")
    assert kit.report("hotspots", "--sort", "kind").rows("hotspots") == kit.report("hotspots").rows("hotspots")
    assert kit.report("waits", "--sort", "comm").milliseconds("waits", "comm wait_ns idle site") == \
        [("backend", 1144, True, None), ("backend", 738, False, "update_row")]
    kit.run("report", "--sort", "sight").assert_refused(2, "sight", "site")


def test_a_lock_is_found_from_who_wakes_whom(kit):
    result = kit.open(database()).report("locks,holders,threads,findings")
    assert result.milliseconds("locks", "object kind pid wait_ns waits holder holder_site holder_pct") == \
        [("lock in update_row", "poll", None, 738, 18, "2 threads", "commit", 100)]
    assert result.milliseconds("holders", "tid site blamed_ns") == [(10, "commit", 369), (20, "commit", 369)]
    assert result.milliseconds("threads", "lock_wait_ns waited_most_on")[0] == (369, "lock in update_row")
    assert "lock in update_row, which calls wait_for_row" in result.by("findings", "kind")["lock"]["text"]
    assert "show those waits as sleep" in result.notes("findings")


def test_a_lock_whose_holders_wait_for_a_disk(kit):
    run = database(holds=lambda thread: thread.waits(40, "io", "/data/log", "main;serve;execute;commit;libc.so.6`fsync", BLOCKED))
    assert "waiting for I/O on /data/log" in kit.open(run).report("findings").by("findings", "kind")["lock"]["text"]


def test_a_wait_during_work_that_no_peer_ends_is_no_lock(kit):
    run = Recording(1000, cpus=1)
    main = run.process("proxy", pid=7).main
    for _ in range(10):
        main.waits(10, "poll", "epoll_wait", REQUEST).runs(10, "main;serve;answer")
        main.waits(80, "poll", "epoll_wait", f"main;serve;answer;ask_backend;{POLL}")
    result = kit.open(run).report("locks,findings")
    finding = result.rows("findings")[0]
    assert result.rows("locks") == [] and (finding["kind"], round(finding["share_pct"])) == ("wait", 89)
    assert "ask_backend" in finding["text"]


def test_waits_at_the_start_do_not_make_the_event_loop_part_of_the_work(kit):
    run = Recording(1000)
    main = run.process("server", pid=7).main
    for _ in range(5):
        main.waits(10, "poll", "epoll_wait", f"main;connect_all;{POLL}").runs(2)
    for _ in range(10):
        main.waits(80, "poll", "epoll_wait", f"main;run_loop;{POLL}").runs(10, "main;run_loop;answer")
    assert kit.open(run).report("waits").values("waits", "site idle") == [("run_loop", True), ("connect_all", True)]


def test_a_pool_that_a_dispatcher_wakes_is_idle(kit):
    run = Recording(1000)
    main = run.process("pool", pid=7).main
    main.runs(1000, "main;dispatch")
    for _ in range(2):
        worker = main.process.thread("worker")
        for _ in range(10):
            worker.waits(89, "semaphore", "jobs", "work;next_job;libc.so.6`sem_wait", address=0x10)
            worker.is_runnable(1, woken_by=main).runs(10, "work;do_job", cpu=1)
    result = kit.open(run).report("waits,locks")
    assert set(result.values("waits", "idle")) == {True} and result.rows("locks") == []


@pytest.mark.parametrize("first_hold, expected", [(100, ("4 threads", None, 100)), (700, ("holder", 8, 70))])
def test_the_shared_call_site_is_blamed_unless_a_thread_stands_out(kit, first_hold, expected):
    run = Recording(1000)
    waiter = run.process("app", pid=7).main
    lock = waiter.process.lock("mu", 0x10)
    for hold in (first_hold, 100, 100, 100):
        holder = waiter.process.thread("holder", start=waiter.now)
        holder.runs(hold, "work;update").unlocks(lock, f"work;update;{UNLOCK}")
        waiter.waits_for(lock, hold, f"main;{LOCK}")
    assert kit.open(run).report("locks").values("locks", "holder holder_tid holder_pct holder_site") == [(*expected, "update")]


def test_a_wait_after_its_wake_up_is_runnable_time_and_not_io(kit):
    run = Recording(100)
    main = run.process("app", pid=7).main
    run.track(SLICES, "io", "wait", plugin="locks", task=main).slice(0, 70, "pipe:[1]", stack=main.stack("main;libc.so.6`read"))
    main.sleeps(20).is_runnable(50).runs(30, "main")
    result = kit.open(run).report("threads,waits")
    assert result.milliseconds("threads", "io_wait_ns sleeping_ns runnable_ns") == [(20, 20, 50)]
    assert result.milliseconds("waits", "wait_ns") == [70]


def test_switching_time_moves_from_runnable_to_running_in_every_total(kit):
    run = Recording(100, cpus=1)
    main = run.process("app", pid=7).main
    for _ in range(5):
        main.sleeps(6).is_runnable(4).runs(10, "main")
    main.sleeps(100)
    run.length = 200
    run.total("switching time", {0: 75 * MS, 200: None}, "cpu.switching", "ns", plugin="thread_states", task=main)
    result = kit.open(run).report("summary,threads,processes,hotspots,preemptions,counters")
    assert result.milliseconds("threads", "running_ns runnable_ns sleeping_ns switching_ns") == [(65, 5, 130, 15)]
    assert result.milliseconds("summary", "cpu_ns switching_ns") == [(65, 15)] and "15.0ms" in result.notes("summary")
    assert result.milliseconds("processes", "running_ns") == [65] and sum(result.milliseconds("hotspots", "self")) == 65
    assert result.milliseconds("preemptions", "runnable_ns") == [5] and result.rows("counters") == []
    # A part of the run gets its share by the switches in it, and not by its length.
    assert [kit.report("summary", *span).milliseconds("summary", "cpu_ns")
            for span in (["--to", "40ms"], ["--from", "100ms"])] == \
        [[26], [0]]


def test_who_took_the_cpu(kit):
    run = Recording(1000, cpus=1)
    main = run.process("app", pid=7).main
    main.runs(100, "main").is_runnable(600).runs(100, "main").is_runnable(150).runs(50, "main")
    main.process.thread("helper", start=100).runs(200, "help").ends()
    others = run.track(SLICES, "other tasks", "cpu.others", plugin="thread_states", cpu=0)
    others.slice(300, 600, "backup", state=RUNNING, tid=91, address=90).slice(600, 620, "swapper/0", state=SLEEPING)
    run.total("throttled time of /pod", {0: 0, 900: 1500 * MS}, "cgroup.throttled", "ns")
    result = kit.open(run).report("preemptions")
    assert result.milliseconds("preemptions", "tid by_pid by_tid by_comm runnable_ns") == [
        (7, 90, 91, "backup", 300), (7, 7, 8, "helper", 200), (7, None, None, "[cgroup limit]", 150),
        (7, None, None, "[other programs]", 80), (7, None, None, "[idle CPU]", 20)]


def test_only_the_50_threads_that_took_the_most_cpu_time_get_a_row_each(kit):
    lengths = range(1, 61)
    run = Recording(sum(lengths) + 20, cpus=1)
    main = run.process("app", pid=7).main
    main.runs(10, "main").is_runnable(sum(lengths)).runs(10, "main")
    for length in lengths:
        main.process.thread(f"worker {length}", start=10 + sum(range(length))).runs(length, "work").ends()
    assert kit.open(run).report("preemptions", "--limit", 0).milliseconds("preemptions", "by_comm runnable_ns") == sorted(
        [(f"worker {length}", length) for length in lengths[10:]] + [("[further threads]", sum(lengths[:10]))],
        key=lambda row: -row[1])


def test_a_waker_that_has_exited_is_named(kit, terminal):
    run = Recording(100)
    main = run.process("app", pid=7).main
    helper = main.process.thread("helper").runs(49, "help", cpu=1).ends()
    main.sleeps(50).is_runnable(10, woken_by=helper).runs(40, "main")
    kit.open(run)
    terminal.start("view", "--ascii", size=(120, 36))
    terminal.wait("FILE")
    terminal.keys("j", *["Right"] * 45, "[")
    assert "outside the target" not in terminal.wait(r"^>.* helper").string


@pytest.mark.parametrize("state, idle", [(SLEEPING, True), (BLOCKED, False)])
def test_one_long_read_of_a_path_is_idle_unless_it_blocks(kit, state, idle):
    """A named pipe has a path, as a file has."""
    run = Recording(1000)
    process = run.process("app", pid=7)
    process.main.runs(1000, "main")
    process.thread("reader").waits(1000, "io", "/run/control", "listen;libc.so.6`read", state)
    assert kit.open(run).report("waits").values("waits", "idle") == [idle]
