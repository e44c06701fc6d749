"""Each finding, on a recording that shows its cause, and on one that falls just short of its threshold.

A share of waiting is of thread time, which is the time running, runnable, and held up by a wait.
A share of code is of the CPU time.
The tests check the names and figures in a finding's sentence, and not its other words.
"""
import re

import pytest
from builder import BLOCKED, SAMPLES, Recording
from harness import MS
from scenarios import LOCK, UNLOCK, deadlock, game, shop


def findings(kit, run, *flags):
    return kit.open(run).report("findings", *flags).rows("findings")


def kinds(kit, run):
    return [row["kind"] for row in findings(kit, run)]


def assert_finding(row, kind, share_pct, view, *facts):
    """The sentence must have the facts, in this order."""
    assert (row["kind"], row["share_pct"], row["view"]) == (kind, pytest.approx(share_pct, rel=1e-5), view)
    assert re.search(".*".join(rf"(?<![\d.]){re.escape(fact)}" for fact in facts), row["text"]), row["text"]


def one_thread(**options):
    """On a machine with one CPU, no program counts as serial."""
    run = Recording(1000, **{"cpus": 1, **options})
    return run, run.process("app", pid=7).main


def works_evenly(thread, length, cpu=0):
    """No function has the 40% of the CPU time that would be a finding."""
    for name in "abcde":
        thread.runs(length // 5, f"main;{name}", cpu)
    return thread


def test_a_healthy_or_idle_program_has_no_finding(kit):
    run, thread = one_thread()
    works_evenly(thread, 1000)
    assert kinds(kit, run) == []
    run, thread = one_thread(cpus=2)
    thread.runs(10, "main").waits(990, "sleep", "nanosleep", "main")
    assert kinds(kit, run) == []


def test_a_lock_and_its_holder(kit):
    row, _ = findings(kit, shop())
    assert_finding(row, "lock", 100 * 310 / (1000 + 85 + 310 + 100), "locks", "queue_mu", "21%", "310ms", "long (101)", "81%",
                   "rebalance")
    assert (row["pid"], row["object"], row["address"]) == (100, "queue_mu", "0x404040")


@pytest.mark.parametrize("wait, expected", [(100, ["lock"]), (95, [])])
def test_a_lock_needs_a_tenth_of_the_thread_time(kit, wait, expected):
    run, thread = one_thread()
    works_evenly(thread, 1000 - wait).waits_for(thread.process.lock("mu", 0x10), wait, f"main;{LOCK}")
    assert kinds(kit, run) == expected


def test_many_locks_that_matter_only_together(kit):
    run, thread = one_thread()
    for number, wait in enumerate((70, 90, 60, 80), 1):
        works_evenly(thread, 175).waits_for(thread.process.lock(f"mu{number}", number), wait, f"main;{LOCK}")
    (row,) = findings(kit, run)
    assert_finding(row, "lock", 30, "locks", "4 ", "30%", "300ms", "mu2")


def test_a_deadlock_comes_first_and_its_locks_are_not_findings(kit):
    first, *others = findings(kit, deadlock())
    assert_finding(first, "deadlock", 100, "deadlocks", "transfer (401)", "take_both < transfer", "journal_mu", "audit (402)",
                   "audit (402)", "take_both < audit", "accounts_mu", "transfer (401)")
    assert [row["kind"] for row in others] == ["function"]


def test_io(kit):
    run, thread = one_thread()
    works_evenly(thread, 300).waits(450, "io", "/data/journal", "main;save;libc.so.6`fsync", BLOCKED)
    works_evenly(thread, 100).waits(150, "io", "/data/index", "main;load;libc.so.6`read", BLOCKED)
    (row,) = findings(kit, run)
    assert_finding(row, "io", 60, "waits", "I/O", "60%", "600ms", "75%", "/data/journal", "save")
    assert row["object"] == "/data/journal"


def test_a_helper_that_sits_in_one_read_is_no_finding(kit):
    run, thread = one_thread()
    works_evenly(thread, 500).sleeps(500)
    thread.process.thread("helper").waits(1000, "io", "pipe:[5]", "listen;libc.so.6`read")
    assert kinds(kit, run) == []


@pytest.mark.parametrize("blocked", [200, 195])
def test_blocked_time_needs_a_fifth_of_the_thread_time(kit, blocked):
    run, thread = one_thread()
    works_evenly(thread, 1000 - blocked).is_blocked(blocked)
    rows = findings(kit, run)
    assert len(rows) == (blocked == 200)
    for row in rows:
        assert_finding(row, "blocked", 20, "threads", "blocked", "20%", "200ms")


def test_threads_that_wait_for_a_cpu(kit):
    run, thread = one_thread()
    threads = [thread, *(thread.process.thread("more") for _ in range(3))]
    for turn, thread in enumerate(threads):
        works_evenly(thread.is_runnable(250 * turn) if turn else thread, 250).is_runnable(750 - 250 * turn)
    (row,) = findings(kit, run)
    assert_finding(row, "runnable", 75, "preemptions", "75%", "3.000s", "4.0 ", "1.0 ", "1 CPU")


@pytest.mark.parametrize("function", ["pthread_spin_lock", "sched_yield"])
def test_spinning(kit, function):
    run, thread = one_thread()
    works_evenly(thread, 650).runs(350, f"main;take_job;libc.so.6`{function}")
    (row,) = findings(kit, run)
    assert_finding(row, "spin", 35, "hotspots", "35%", "350ms", function, "take_job")
    result = kit.report("hotspots,concurrency")
    assert result.values("hotspots", "symbol overhead_pct")[:2] == [(function, 35), (result.rows("hotspots")[1]["symbol"], 0)]
    assert result.milliseconds("concurrency", "threads overhead_ns") == [(0, 0), (1, 350)]


def test_a_serial_phase(kit):
    """One thread works for 600 ms, and two for 400 ms."""
    run, thread = one_thread(cpus=2)
    works_evenly(thread.runs(450, "main;parse_input").runs(150, "main;check"), 400)
    works_evenly(thread.process.thread("second", start=600), 400, cpu=1)
    (row,) = findings(kit, run)
    assert_finding(row, "serial", 60, "concurrency", "60%", "600ms", "2 CPUs", "parse_input", "75%")


def test_threads_that_take_turns_at_a_lock_are_not_called_serial(kit):
    run, first = one_thread(cpus=2)
    second, lock = first.process.thread("second"), first.process.lock("mu", 0x10)
    works_evenly(first, 500).unlocks(lock, f"main;{UNLOCK}").waits_for(lock, 500, f"main;{LOCK}")
    works_evenly(second.waits_for(lock, 500, f"main;{LOCK}"), 500).unlocks(lock, f"main;{UNLOCK}")
    assert kinds(kit, run) == ["lock"]


@pytest.mark.parametrize("length", [400, 395])
def test_a_function_needs_40_percent_of_the_cpu_time(kit, length):
    run, thread = one_thread()
    works_evenly(thread.runs(length, "main;solve"), 1000 - length)
    rows = findings(kit, run)
    assert len(rows) == (length == 400)
    for row in rows:
        assert_finding(row, "function", 40, "hotspots", "solve", "40%", "400ms")


def test_throttling_explains_the_wait_for_a_cpu(kit):
    run, thread = one_thread(cpus=2)
    works_evenly(thread, 300).is_runnable(700)
    run.total("throttled time of /pod", {0: 700 * MS}, "cgroup.throttled", "ns")
    run.level("CPU quota of /pod", {0: 30}, "cgroup.quota", "%")
    (row,) = findings(kit, run)
    assert_finding(row, "throttled", 70, "counters", "/pod", "70%", "700ms", "0.3 CPUs")


@pytest.mark.parametrize("busy", [97, 89, 0])
def test_the_gpu_is_the_limit_from_90_percent_on(kit, busy):
    """The share is of the range."""
    run, thread = one_thread()
    run.level("card0 busy", {0: busy}, "gpu.busy", "%")
    run.level("card0 use", {0: busy * 80 / 97}, "gpu.use", "%", task=thread.sleeps(1000).process)
    rows = findings(kit, run)
    assert len(rows) == (busy == 97)
    for row in rows:
        assert_finding(row, "gpu", 97, "counters", "card0", "97%", "80%")


@pytest.mark.parametrize("cause, facts", [("work", ["prepare_scene", "100%"]), ("wait", ["app", "pipe:[5]", "load_texture"])])
def test_a_gpu_that_is_idle_for_a_while(kit, cause, facts):
    """The share is of the range."""
    run, thread = one_thread()
    run.level("card0 busy", {0: 95, 300: 2, 800: 95}, "gpu.busy", "%")
    thread.sleeps(300)
    if cause == "work":
        thread.runs(500, "main;prepare_scene")
    else:
        thread.waits(500, "io", "pipe:[5]", "main;load_texture;libc.so.6`read")
    (row,) = [row for row in findings(kit, run) if row["kind"] == "starved"]
    assert_finding(row, "starved", 50, "counters", "card0", "50%", "500ms", "0.300s", "0.800s", *facts)


def test_a_gpu_with_room_beside_a_cpu_with_none(kit):
    run, thread = one_thread()
    run.level("card0 busy", {0: 30}, "gpu.busy", "%")
    run.level("card0 use", {0: 30}, "gpu.use", "%", task=thread.process)
    thread.runs(600, "main;animate").runs(400, "main;submit")
    starved, function, _ = findings(kit, run)
    assert_finding(starved, "starved", 70, "counters", "card0", "70%", "700ms", "animate", "60%")
    assert_finding(function, "function", 60, "hotspots", "animate")


def test_a_janky_frame_with_its_function_and_its_marker(kit):
    """The share is of the range."""
    (row,) = [row for row in findings(kit, game()) if row["kind"] == "jank"]
    assert_finding(row, "jank", 10, "slow_frames", "1 of 46", "frame 21", "100ms", "20.0ms", "rebuild_the_world", "80%",
                   "'update'")
    assert "jank" not in [row["kind"] for row in findings(kit, game(), "--to", "400ms")]


@pytest.mark.parametrize("cause, facts", [("wait", ["app", "/data/level", "load_level", "80%"]), ("gpu", ["GPU", "90%"])])
def test_janky_frames_that_wait(kit, cause, facts):
    run, thread = one_thread(plugins=("cpu_sampler", "thread_states", "locks", "frames"))
    surface = thread.process.surface()
    for number in range(1, 43):
        janky = number in (10, 30)
        with surface.frame(thread, janky, passes={"scene": 90 if janky and cause == "gpu" else 5}):
            works_evenly(thread, 20)
            if janky:
                thread.sleeps(80) if cause == "gpu" else thread.waits(80, "io", "/data/level", "main;load_level")
    (row,) = findings(kit, run)
    assert_finding(row, "jank", 20, "slow_frames", "2 of 42", "frame 10", "100ms", "20.0ms", *facts)


@pytest.mark.parametrize("metrics, share, facts", [
    ({"back-end bound": 60}, 60, ["60%", "back-end bound"]), ({"back-end bound": 49}, None, []),
    ({"bad speculation": 30}, 30, ["30%", "bad speculation"]), ({"front-end bound": 45}, 45, ["45%", "front-end bound"]),
    ({"branch miss rate": 20, "instructions per cycle": 0.5}, 20, ["20%", "mispredicted", "0.50"]),
    ({"branch miss rate": 20, "instructions per cycle": 1.5}, None, []),
    ({"back-end stalls": 70, "instructions per cycle": 0.5}, 70, ["70%", "back end"]),
    ({"front-end stalls": 55, "instructions per cycle": 0.5}, 55, ["55%", "front end"]),
    ({"cache miss rate": 50, "cache misses per 1000 instructions": 20, "instructions per cycle": 0.5}, 50, ["50%", "cache"]),
    ({"cache miss rate": 100, "cache misses per 1000 instructions": 0.1, "instructions per cycle": 0.5}, None, []),
])
def test_what_the_hardware_counters_show(kit, metrics, share, facts):
    """The share is the metric's own value."""
    run, _ = one_thread()
    run.counts({"cycles": 1e9})
    for name, value in metrics.items():
        run.metric(name, f"{value} * cycles / cycles")
    rows = findings(kit, run)
    assert len(rows) == bool(share)
    for row in rows:
        assert_finding(row, "hardware", share, "counters", *facts)


def test_findings_are_ranked_and_follow_the_range(kit):
    run, thread = one_thread()
    thread.runs(250, "main;solve").is_blocked(300).waits_for(thread.process.lock("mu", 0x10), 450, f"main;{LOCK}")
    assert [(row["kind"], row["share_pct"], row["share_of"], row["rank_pct"]) for row in findings(kit, run)] == \
        [("lock", 45, "thread time", 45), ("blocked", 30, "thread time", 30), ("function", 100, "CPU time", 25)]
    assert [(row["kind"], row["share_pct"]) for row in findings(kit, run, "--to", "250ms")] == [("function", 100)]


def test_a_library_with_many_small_functions(kit):
    run, thread = one_thread()
    for number in range(9):
        thread.runs(100, f"main;pack_record;libz.so.1`deflate;libz.so.1`step_{number}")
    thread.runs(100, "main")
    (row,) = findings(kit, run)
    assert_finding(row, "module", 90, "hotspots", "libz.so.1", "90%", "900ms", "deflate < pack_record")


def test_a_function_whose_time_is_in_its_callees(kit):
    run, thread = one_thread()
    for number in range(7):
        thread.runs(100, f"main;serve;list_keys;step_{number}")
    thread.runs(150, "main;serve;get").runs(150, "main;serve;set")
    (row,) = findings(kit, run)
    assert_finding(row, "function", 70, "hotspots", "list_keys", "70%", "serve")
    assert kit.report("hotspots", "--children").by("hotspots", "symbol")["list_keys"]["total_pct"] == 70


def test_the_program_is_named_and_not_the_kernel(kit):
    run, thread = one_thread()
    works_evenly(thread, 400).runs(600, "main;fill_table;[kernel]`exc_page_fault;[kernel]`clear_page")
    (row,) = findings(kit, run)
    assert_finding(row, "function", 60, "hotspots", "fill_table", "60%")
    assert "clear_page" not in row["text"]


@pytest.mark.parametrize("length", [300, 295])
def test_system_calls_need_30_percent_of_the_cpu_time(kit, length):
    run, thread = one_thread()
    works_evenly(thread, 1000 - length).runs(length, "main;log_line;libc.so.6`write;[kernel]`do_syscall_64;[kernel]`vfs_write")
    rows = findings(kit, run)
    assert len(rows) == (length == 300)
    for row in rows:
        assert_finding(row, "syscalls", 30, "hotspots", "30%", "300ms", "write < log_line")


@pytest.mark.parametrize("frames, guess", [
    ("write", "write"), ("__GI___libc_write", "__GI___libc_write"), ("__libc_pread64", "__libc_pread64"),
    ("fflush;libc.so.6`__write_nocancel", "fflush"), ("__mmap64", "__mmap64"), ("read;libc.so.6`__syscall_cancel", "read"),
    ("mbrtowc", None), ("__memmove_avx_unaligned_erms", None), ("malloc;libc.so.6`_int_malloc", None)])
def test_unsampled_kernel_time_is_put_down_only_to_a_system_call(kit, frames, guess):
    run, thread = one_thread()
    works_evenly(thread, 200).runs(300, f"main;log_line;libc.so.6`{frames}").runs(500)
    (row,) = [row for row in findings(kit, run) if row["kind"] == "syscalls"]
    assert "50%" in row["text"] and re.findall(r"probably in (\S+) < log_line", row["text"]) == ([guess] if guess else [])
    assert ("probably" in row["text"]) == bool(guess)


@pytest.mark.parametrize("resident, allocated, is_found", [
    (lambda ms: ms, lambda ms: ms, True), (lambda ms: ms, lambda ms: 2000, False),
    (lambda ms: min(ms, 900), lambda ms: ms, False)],
    ids=["grows", "was allocated at the start", "stops growing"])
def test_memory_that_grows(kit, resident, allocated, is_found):
    run = Recording(2000, cpus=1)
    thread = run.process("app", pid=7).main.sleeps(2000)
    for name, size in (("resident", resident), ("allocated", allocated)):
        run.level(name, {ms: (100 + size(ms)) * 2 ** 20 / 10 for ms in range(0, 2000, 100)}, "memory." + name, "bytes",
                  task=thread.process)
    faults = run.track(SAMPLES, "page-faults", "memory.faults", "events", "cpu_sampler", thread)
    for ms in range(10):
        faults.add(ms, value=100, stack=thread.stack("main;remember;libc.so.6`memset" if ms else "main"))
    rows = findings(kit, run)
    assert len(rows) == is_found
    for row in rows:
        assert_finding(row, "memory", 95, "counters", "app (7)", "100M a second", "95%", "200M", "90%", "remember < main")
        assert kit.report("hotspots", "--event", "page-faults").values("hotspots", "symbol")[0] == "memset"


@pytest.mark.parametrize("length_ms, megabytes_at, rate", [
    (1250, {8: 2, 227: 22, 472: 44, 717: 67, 961: 90}, "92.3M"),
    (1250, {4: 2, 384: 38, 640: 63, 897: 88, 1154: 113}, "96.5M"),
    (1250, {4: 2, 250: 100, 500: 101, 750: 102, 1000: 103}, None),
    (1250, {4: 2, 500: 50, 1000: 100}, None),
    (900, {4: 2, 250: 25, 500: 50, 750: 75}, None),
    (11000, {4: 2, 5000: 250, 10000: 500, 10250: 501, 10500: 502}, None)],
    ids=["the readings span under a second", "a quarter has no reading", "one jump", "three readings", "a short run",
         "two jumps after long pauses"])
def test_memory_with_few_readings(kit, length_ms, megabytes_at, rate):
    run = Recording(length_ms, cpus=1)
    thread = run.process("app", pid=7).main.sleeps(length_ms)
    run.level("resident", {ms: size * 2 ** 20 for ms, size in megabytes_at.items()}, "memory.resident", "bytes",
              task=thread.process)
    texts = [row["text"] for row in findings(kit, run) if row["kind"] == "memory"]
    assert [f"by {rate} a second" in text for text in texts] == ([True] if rate else []), texts


def test_a_frame_that_compiles_shaders_is_not_blamed_on_the_gpu(kit):
    """The pass lasts for as long as the compilation, because its start and its end are timed on either side of that."""
    run, thread = one_thread(plugins=("cpu_sampler", "thread_states", "locks", "frames"))
    surface = thread.process.surface()
    for number in range(1, 47):
        with surface.frame(thread, number == 10, passes={"scene": 95 if number == 10 else 5}):
            works_evenly(thread, 20)
            for step in range(16 if number == 10 else 0):
                thread.runs(5, f"main;a;libGL.so`glLinkProgram;libLLVM.so`pass_{step}")
    (row,) = findings(kit, run)
    assert_finding(row, "jank", 10, "slow_frames", "10%", "frame 10", "glLinkProgram", "80%", "libLLVM.so")
    assert "GPU" not in row["text"]


def test_a_share_agrees_with_hotspots_when_many_threads_have_no_samples(kit):
    """Of 200 threads that run for half a sampling period, every second one has a sample."""
    run, thread = one_thread()
    thread.runs(500, "main;solve")
    for number in range(200):
        other = thread.process.thread("idle", start=500 + number).runs(0.5)
        if number % 2:
            run.samples(task=other).add(other.now - 0.1, value=MS, stack=other.stack("tick"))
    result = kit.open(run).report("findings,hotspots", "--sort", "tid,symbol")
    assert result.rows("findings")[0]["share_pct"] == result.rows("hotspots")[0]["self_pct"] == pytest.approx(100 * 500 / 600)


def test_samples_of_cycles_alone_give_a_finding_and_a_table_of_threads(kit):
    run, thread = one_thread(plugins=(), recorder="simpleperf", cpus=None)
    for ms in range(100):
        run.samples("cpu-cycles", thread).add(ms, value=1000, stack=thread.stack("main;solve" if ms < 80 else "main"))
    (row,) = findings(kit, run)
    assert_finding(row, "function", 80, "hotspots", "solve", "80% of the cpu-cycles")
    assert kit.run("report", "--view", "threads").out.splitlines()[1].split() == ["PID", "TID", "COMM", "SAMPLES"]


@pytest.mark.parametrize("plugins, flags, stack, reason", [
    (None, ["--comms", "nobody"], "main;a", "no thread is chosen"), (("cpu_sampler",), [], "main;a", "without thread states"),
    (None, [], None, "too few samples"), (("cpu_sampler", "thread_states"), [], "main;a", "was not recorded")])
def test_no_finding_is_explained_when_the_data_could_not_show_one(kit, terminal, plugins, flags, stack, reason):
    run, thread = one_thread(**{"plugins": plugins} if plugins else {})
    works_evenly(thread, 1000) if stack else thread.runs(1000)
    result = kit.open(run).report("findings", *flags)
    assert result.rows("findings") == [] and reason in result.notes("findings")
    if not flags:
        terminal.start("view", size=(160, 36))
        assert "stands out in this" not in terminal.wait(reason).string


def test_unsampled_time_is_divided_among_its_causes(kit):
    run, thread = one_thread()
    thread.runs(100, "main;[kernel]`read").runs(600)
    for number in range(300):
        run.process("true", pid=100 + number, start=700 + number).main.runs(1).ends()
    assert re.search(r"90% of the CPU time is \[unsampled\]: 300ms in 300 threads .*; 600ms in which the kernel skipped samples",
                     kit.open(run).report("hotspots").notes("hotspots"))
