"""The recordings that several test files share. The expected figures in the tests are worked out from these stories."""
import math
import struct

from builder import BLOCKED, GROUP, INSTANTS, SLEEPING, TOTAL, Recording

MIB = 1 << 20
WORKER = "libc.so.6`start_thread;worker"
LOCK, UNLOCK = "libc.so.6`pthread_mutex_lock", "libc.so.6`pthread_mutex_unlock"
QUEUE_MU = 0x404040


def shop():
    """A server with two workers that share a lock, and a logger. The CPU time is 1000 ms, so 10 ms of it are 1%.

    ms        0        200   300 340 400                   650  700 760      900    1000
    shop      parse,read|-io-|start|----------------- join ------------------|.report|
    long                           |.rebalance              |compact|lock|sort|
    short                          |.pop|------- lock ------|.pop_job     |
    logger    ------------------------------- poll ------------------------|flush|---
    """
    run = Recording(1000, target="./shop --port 80", exit_status=3)
    server = run.process("shop", pid=100)
    main, long, short = server.main, server.thread("long", start=340), server.thread("short", start=340)
    logger = run.process("logger", pid=200).main
    queue = server.lock("queue_mu", QUEUE_MU)

    main.runs(150, "main;load;parse").runs(50, "main;load;libc.so.6`read;[kernel]`vfs_read")
    main.waits(100, "io", "/data/stock.db", "main;load;libc.so.6`read", BLOCKED)
    main.is_runnable(10).runs(30, "main;start_workers")
    main.waits(560, "join", "thread", "main;libc.so.6`pthread_join")
    main.is_runnable(20, woken_by=long).runs(80, "main;report", cpu=1)

    long.is_runnable(10, woken_by=main).runs(300, f"{WORKER};rebalance", cpu=1).unlocks(queue, f"{WORKER};rebalance;{UNLOCK}")
    long.runs(50, f"{WORKER};compact", cpu=1).waits_for(queue, 60, f"{WORKER};rebalance;{LOCK}")
    long.is_runnable(5, woken_by=short).runs(135, f"{WORKER};rebalance;sort", cpu=1).ends()

    short.is_runnable(20, woken_by=main).runs(40, f"{WORKER};pop_job").waits_for(queue, 250, f"{WORKER};pop_job;{LOCK}")
    short.is_runnable(10, woken_by=long).runs(100, f"{WORKER};pop_job").unlocks(queue, f"{WORKER};pop_job;{UNLOCK}")
    short.runs(20, f"{WORKER};pop_job").ends()

    logger.waits(800, "poll", "poll", "main;libc.so.6`poll").is_runnable(10).runs(45, "main;flush")
    logger.waits(145, "poll", "poll", "main;libc.so.6`poll")

    run.total("CPU time", {0: 0.8e9, 500: 1.2e9}, "cpu.time", "ns", plugin="cpu_sampler")
    run.total("lanetop's own CPU", {0: 7e6}, "lanetop.cpu", "ns", plugin="lanetop")
    system = run.track(GROUP, "System", "summary", plugin="system")
    run.level("CPU use", {0: 40, 500: 60}, "cpu.busy", "%", plugin="system", parent=system)
    for cpu in (0, 1):
        run.level(f"cpu{cpu} clock", {0: 1.8e9 + cpu * 1e8}, "cpu.frequency", "Hz", plugin="system", parent=system, cpu=cpu)
    resources = run.track(GROUP, "Resources", "summary", plugin="system", task=server)
    run.level("resident memory", {0: 10 * MIB, 200: 30 * MIB, 940: 90 * MIB, 960: 20 * MIB}, "memory.resident", "bytes",
              plugin="system", task=server, parent=resources)
    return run


VERTEX_SHADER = b"attribute vec2 corner;\nvoid main() {} // <b>\x1b\n"
TEXTURE = [[(16 * x, 32 * y, 7, 255) for x in range(4)] for y in range(2)]  # its first row is the bottom one, as in OpenGL
CORNERS = (-1, -1, 1, -1, -1, 1, 1, 1)


def game():
    """A game that draws 46 frames in a second. Each takes 20 ms, except that frame 21, from 400 ms on, takes 100 ms.

    A usual frame has 5 ms in the marker `update`, then 10 ms in `draw` of which the last 4 are in `shadows`, and then a
    wait of 5 ms. In frame 21, `update` takes 80 ms more. The GPU works for 2 + 6 ms on each frame.
    """
    run = Recording(1000, target="./game", plugins=("cpu_sampler", "thread_states", "locks", "markers", "frames"))
    process = run.process("game", pid=300)
    main, surface = process.main, process.surface()
    for number in range(1, 47):
        with surface.frame(main, janky=number == 21, passes={"shadow map": 2, "scene": 6}):
            with main.marker("update"):
                main.runs(5, "main;update").runs(80 * (number == 21), "main;update;rebuild_the_world")
            with main.marker("draw"):
                main.runs(6, "main;draw")
                with main.marker("shadows"):
                    main.runs(4, "main;draw;cast_shadows")
            main.instant("swap").waits(5, "poll", "poll", "main;swap_buffers;libc.so.6`poll")
    process.snapshot(60, frame=3, parts=[
        ("shader", {"program": 1, "stage": "vert"}, VERTEX_SHADER),
        ("texture", {"texture": 5, "target": "TEXTURE_2D", "width": 4, "height": 2, "levels": 3, "format": "RGBA8"},
         bytes(byte for row in TEXTURE for pixel in row for byte in pixel)),
        ("array", {"draw": 1, "array": 2, "name": "corner", "type": "FLOAT", "components": 2, "first": 0, "count": 4},
         struct.pack("8f", *CORNERS)),
        ("draw", {"draw": 1, "call": "glDrawElements", "framebuffer": 7, "mode": "triangles", "indices": 6, "instances": 2,
                  "program": 1, "textures": 5, "vertices": 4, "gpu_ns": 900_000, "vertex_invocations": 8,
                  "fragment_invocations": 1024}),
        ("draw", {"draw": 2, "call": "glClear", "framebuffer": 0, "gpu_ns": 100_000})])
    edits = run.track(INSTANTS, "shader edits", "frame.replacement", plugin="frames")
    for state in ("waiting", "compared\tframe=13\tframe_before_ns=20000000\tframe_after_ns=15000000", "applied\tframe=13"):
        edits.add(70, label=f"replacement\tedit=1\tshader=gl-frag-0a1b2c3d\tstate={state}")
    gpu = run.track(GROUP, "GPU card0", "summary", plugin="gpu_counters")
    run.level("card0 busy", {0: 45, 400: 20, 500: 45}, "gpu.busy", "%", plugin="gpu_counters", parent=gpu)
    run.level("card0 clock", {0: 1.5e9}, unit="Hz", plugin="gpu_counters", parent=gpu)
    return run


def deadlock():
    """From 100 ms and 150 ms on, two threads each wait for the lock that the other holds."""
    run = Recording(1000, target="./bank")
    bank = run.process("bank", pid=400)
    transfer, audit = bank.thread("transfer"), bank.thread("audit")
    accounts, journal = bank.lock("accounts_mu", 0x1000), bank.lock("journal_mu", 0x2000)
    bank.main.waits(1000, "join", "thread", "main;libc.so.6`pthread_join")
    for thread, cpu, start, lock, other in ((transfer, 0, 100, journal, audit), (audit, 1, 150, accounts, transfer)):
        stack = f"libc.so.6`start_thread;{thread.name};take_both"
        thread.runs(start, stack, cpu).waits_for(lock, 1000 - start, f"{stack};{LOCK}", deadlocked_by=other)
    return run


def counted():
    """Half a second in which hardware events were both counted and sampled."""
    run = Recording(500, target="./solver")
    main = run.process("solver", pid=500).main
    main.runs(300, "main;compute", cycles=2000, instructions=6000).runs(200, "main;chase", cycles=4000, instructions=1000)
    run.counts({"task-clock": 400e6, "cycles": 800e6, "instructions": 1200e6, "branches": 200e6, "branch-misses": 6e6},
               missed={"branch-misses": 0.75})
    run.track(TOTAL, "cache-misses", "count.absent", plugin="pmu_counters")
    run.metric("CPUs used", "task-clock / time", "CPUs")
    run.metric("instructions per cycle", "instructions / cycles")
    run.metric("branch miss rate", "100 * branch-misses / branches", "%")
    return run


# Names of threads, each with the text that should be shown for it.
ODD_NAMES = {b"a b) R (c": "a b) R (c", b'q"u,o\'t\\e': 'q"u,o\'t\\e', b"line\nbreak": "line\\nbreak",
             b"\x1b[2J\x1b]0;x\x07": "\\x1b[2J\\x1b]0;x\\x07", b"bad\xff\xfebytes": "bad\\xff\\xfebytes", b"=1+cmd|x": "=1+cmd|x",
             "日本語\u202e".encode(): "日本語\\xe2\\x80\\xae"}
ODD_FUNCTION = b'=f(a, "b")\n\x1b[31m\xff'


def odd_names():
    """Threads with odd names take turns in a function with an odd name."""
    run = Recording(10 * len(ODD_NAMES))
    process = run.process("odd", pid=600)
    for turn, name in enumerate(ODD_NAMES):
        process.thread(name.decode(errors="surrogateescape"), start=10 * turn).runs(
            10, ["main", ODD_FUNCTION.decode(errors="surrogateescape")]).ends()
    return run


def machine():
    """Two seconds of a whole machine: a busy compressor, a database that waits for its disk, and processes that do little."""
    run = Recording(2000, cpus=4, plugins=("cpu_sampler", "thread_states"), target="the whole machine", scope="machine",
                    uptime_ns=(12 * 86400 + 5) * 10 ** 9, exit_status=None)
    init, shell, packer, database, waiter, halted = (run.process(name, pid) for name, pid in (
        ("init", 1), ("sh", 40), ("packer", 50), ("database", 60), ("flock", 70), ("halted", 80)))
    init.details(cpu=7700, parent=0, nice=0, user="root", command="/sbin/init splash")
    shell.details(cpu=100, parent=1, nice=0, user="app", command="sh backup.sh")
    packer.details(cpu=724_100, parent=40, nice=5, user="app", command="/usr/bin/packer --level 9 /srv/data")
    database.details(cpu=4_000_000, parent=1, nice=-5, user="db", command="database: log writer")
    database.polled(1000, 4_000_100, BLOCKED, "fsync")
    waiter.details(parent=40, nice=0, user="app", command="flock /run/backup.lock true").polled(500, 1, SLEEPING, "flock")
    halted.details(parent=40, nice=0, user="app").polled(500, 20, call="stopped")
    for process in (init, shell, waiter, halted):
        process.main.sleeps(2000)
    packer.main.runs(1500, "main;pack;deflate_slow").runs(500, "main;pack;libc.so.6`memcpy")
    packer.thread("packer").sleeps(1000).runs(1000, "worker;pack;deflate_slow", cpu=1)
    for _ in range(10):
        database.main.runs(20, "main;write_log", cpu=2).is_blocked(180)
    for _ in range(3):
        database.thread("pool").sleeps(2000)
    for cpu, percent in enumerate((100, 50, 10, 0)):
        run.level(f"cpu{cpu} use", {0: percent}, "cpu.busy.one", "%", plugin="system", cpu=cpu, parent=system_group(run))
    for name, role, value in (("memory used", "memory.used", 6 << 30), ("memory available", "memory.available", 10 << 30),
                              ("swap used", "swap.used", 1 << 29), ("swap available", "swap.available", 3 << 29)):
        run.level(name, {0: value}, role, "bytes", plugin="system", parent=system_group(run))
    for minutes, load in ((1, 3.1), (5, 2.4), (15, 1.9)):
        run.level(f"load over {minutes} min", {0: load}, "cpu.load", plugin="system", parent=system_group(run))
    for process, size in ((packer, 1100), (database, 412), (init, 18), (shell, 2), (waiter, 1)):
        run.level("resident memory", {0: size * MIB}, "memory.resident", "bytes", plugin="system", task=process)
    return run


def system_group(run):
    return run.track(GROUP, "System", "summary", plugin="system")


def server():
    """An event loop that serves 200 requests, of 1 ms each, with a poll of 1 ms before each. Two requests are slow.

    Request 50 starts at 101 ms and waits 80 ms for a file. Request 150 starts at 381 ms and computes for 300 ms more.
    """
    run = Recording(1000, plugins=("cpu_sampler", "thread_states", "locks", "markers"), target="./server")
    loop = run.process("server", pid=300).main
    for request in range(200):
        loop.waits(1, "poll", "epoll_wait", "main;loop;libc.so.6`epoll_wait")
        with loop.marker("request"):
            loop.runs(1, "main;loop;handle;parse")
            if request == 50:
                loop.waits(80, "io", "/data/users.db", "main;loop;handle;load_user;libc.so.6`read", BLOCKED)
            if request == 150:
                loop.runs(200, "main;loop;handle;rehash;move_key").runs(100, "main;loop;handle;rehash;hash_key")
    loop.waits(220, "poll", "epoll_wait", "main;loop;libc.so.6`epoll_wait")
    return run


def with_wild_values(scenario, value):
    """The bytes of a scenario in which every other row that has a value has this one instead."""
    run = scenario()
    for track in run.tracks.values():
        track.added[::2] = [row if math.isnan(row[4]) else (*row[:4], value, *row[5:]) for row in track.added[::2]]
    return run.data()


WILD = [(scenario, value) for scenario in (shop, game, counted, machine, server) for value in (-1e77, 1e300, math.inf, -1)]
