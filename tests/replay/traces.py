"""Small files in other tools' formats. Times are in milliseconds, and a trace begins 5 seconds after boot."""
import json
import struct

from harness import MS
from protobuf import field, message
from simpleperf_file import CLOCK, KERNEL, USER, perf_file

BOOT = 5000
NAMES = {0: "swapper", 10: "om.example.shop", 11: "RenderThread", 20: "a b-1 [x]", 30: "om.example.shop"}
PIDS = {10: 10, 11: 10, 20: 20, 30: 10}
STATES = {"R": 0, "R+": 256, "S": 1, "D": 2, "X": 16}
# Each event has its time, its CPU, the thread that is running, its kind and its fields.
# Thread 10 runs 0 to 30 and 70 to 100, is blocked until 60, and then waits for 20 to leave its CPU.
# Thread 11 is woken by 10 at 10, runs 15 to 45 and 50 to 90 on CPU 1, and is preempted in between by 30, which it has created.
STORY = [
    (0, 0, 0, "switch", "R", 10), (0, 1, 0, "frequency", 1, 1_000_000), (2, 0, 10, "mark", "B|10|Choreographer#doFrame 7001"),
    (4, 0, 10, "mark", "B|10|layout"), (9, 0, 10, "mark", "E|10"), (10, 0, 10, "waking", 11), (12, 0, 10, "mark", "E|10"),
    (13, 0, 10, "mark", "S|10|download|5"), (14, 0, 10, "mark", "C|10|queue|3"), (15, 1, 0, "switch", "R", 11),
    (16, 1, 11, "mark", "B|10|DrawFrames 7001"), (26, 1, 11, "mark", "E|10"), (30, 0, 10, "switch", "D", 20),
    (40, 1, 11, "birth", 30), (45, 1, 11, "switch", "R+", 30), (49, 1, 30, "exit"), (50, 1, 30, "switch", "X", 11),
    (50, 1, 11, "frequency", 1, 2_000_000), (53, 1, 11, "mark", "F|10|download|5"), (60, 0, 20, "interrupt", 10),
    (70, 0, 20, "switch", "S", 10), (90, 1, 11, "switch", "S", 0), (100, 0, 10, "switch", "S", 0),
]


def at(milliseconds):
    return round((BOOT + milliseconds) * MS)


def ftrace_line(time, cpu, tid, kind, *fields, style="kernel"):
    def task(tid, prefix=""):
        return f"{NAMES[tid]}:{tid} [120]" if style == \
            "trace-cmd" else f"{prefix}comm={NAMES[tid]} {prefix}pid={tid} {prefix}prio=120"
    text = {
        "switch": lambda state, to:
            f"sched_switch: {task(tid, 'prev_')} {'' if style == 'trace-cmd' else 'prev_state='}{state} ==> "
            + task(to, "next_"),
        "waking": lambda woken: f"sched_waking: {task(woken)} target_cpu=001",
        "mark": lambda text: f"{'print:   ' if style == 'trace-cmd' else ''}tracing_mark_write: {text}",
        "frequency": lambda cpu, khz: f"cpu_frequency: state={khz} cpu_id={cpu}",
        "birth": lambda born: f"task_newtask: pid={born} comm={NAMES[born]} clone_flags=3d0f00 oom_score_adj=0",
        "exit": lambda: f"sched_process_exit: comm={NAMES[tid]} pid={tid} prio=120",
    }["waking" if kind == "interrupt" else kind](*fields)
    pid = "" if style != "systrace" else f"({PIDS[tid]:5})" if tid else "(-----)"
    flags = "d.h3" if kind == "interrupt" else "" if style == "trace-cmd" else "d..2."
    return f"{NAMES[tid] if tid else '<idle>':>16}-{tid:<5} {pid} [{cpu:03}] {flags} {at(time) / 1e9:.6f}: {text}\n"


def ftrace(story=STORY, style="kernel"):
    return ("cpus=2\n" if style == "trace-cmd" else "# tracer: nop\n#\n") + \
        "".join(ftrace_line(*event, style=style) for event in story)


def systrace():
    def element(text):
        return f'  <script class="trace-data" type="application/text">\n{text}  </script>\n'
    processes = ("PROCESS DUMP\nUSER PID PPID VSZ RSS WCHAN PC S NAME COMM\nu0_a1 10 1 9 9 0 0 S com.example.shop app_process64\n"
                 "USER PID TID CMD\nu0_a1 10 11 RenderThread\n")
    viewer = "<script>\n" + ftrace_line(0, 0, 20, "mark", "B|20|an example in a comment") + "x" * 70000 + "\n</script>\n"
    return f"<!DOCTYPE html>\n<html>\n{viewer}{element(processes)}{element(ftrace(style='systrace'))}{element('{}')}</html>\n"


def ftrace_event(time, cpu, tid, kind, *fields):
    number, body = {
        "switch": lambda state, to: (4, {1: NAMES[tid], 2: tid, 3: 120, 4: STATES[state], 5: NAMES[to], 6: to, 7: 120}),
        "waking": lambda woken: (20, {1: NAMES[woken], 2: woken, 3: 120}),
        "mark": lambda text: (3, {2: text + "\n"}),
        "frequency": lambda cpu, khz: (11, {1: khz, 2: cpu}),
        "birth": lambda born: (235, {1: born, 2: NAMES[born], 3: 0x3d0f00}),
        "exit": lambda: (238, {1: NAMES[tid], 2: tid}),
    }["waking" if kind == "interrupt" else kind](*fields)
    return {1: at(time), 2: tid, 5: 9 if kind == "interrupt" else 1, number: body}


def compact(switches, wakings):
    def deltas(events):
        return tuple(at(event[0]) - before for event, before in zip(events, [0, *(at(event[0]) for event in events)]))
    tids = list(NAMES)
    return {5: list(NAMES.values()), 1: deltas(switches), 2: tuple(STATES[event[4]] for event in switches),
            3: tuple(event[5] for event in switches), 4: (120,) * len(switches),
            6: tuple(tids.index(event[5]) for event in switches),
            7: deltas(wakings), 8: tuple(event[4] for event in wakings), 10: (120,) * len(wakings),
            11: tuple(tids.index(event[4]) for event in wakings),
            12: tuple(9 if event[3] == "interrupt" else 1 for event in wakings)}


def bundle(events, is_compact=False, **more):
    switches = [event for event in events if is_compact and event[3] == "switch"]
    wakings = [event for event in events if is_compact and event[3] in ("waking", "interrupt")]
    return {1: {1: events[0][1], 2: [ftrace_event(*event) for event in events if event not in switches + wakings],
                4: compact(switches, wakings) if is_compact else None, 3: more.get("lost"), 10: more.get("previous_end")}}


def perfetto_packets(story=STORY, is_compact=False):
    """The CPUs come one after the other, and the processes last, as in a real trace."""
    tree = {2: {1: [{1: 10, 2: 1, 3: ["com.example.shop", "--fast"]}], 2: [{1: 11, 3: 10}]}}
    return [bundle([event for event in story if event[1] == cpu], is_compact) for cpu in (1, 0)] + [tree]


def perfetto(packets):
    return field(1, packets)


def sample_packets():
    """Perfetto samples at 100 Hz, on a clock that is a second behind. One sample has an error at its root, and two were lost."""
    def texts(*words):
        return [{1: iid, 2: word} for iid, word in enumerate(words, 1)]
    interned = {5: texts("main", "_ZN4shop5parseEv", "ERROR MEMORY_INVALID", "do_syscall"),
                17: texts("system", "libshop.so", "kernel"),
                19: [{1: 1, 7: [1, 2]}, {1: 2, 7: [3]}],
                6: [{1: 1, 2: 1, 3: 1}, {1: 2, 2: 2, 3: 1}, {1: 3, 3: 1, 4: 0x4a20}, {1: 4, 2: 3}, {1: 5, 2: 4, 3: 2}],
                7: [{1: 1, 2: [1, 2]}, {1: 2, 2: [1, 3, 5]}, {1: 3, 2: [4, 2]}]}
    return [{6: {1: [{1: 6, 2: at(0)}, {1: 5, 2: at(-1000)}]}},
            {10: 3, 13: 1, 59: {58: 5, 12: {1: {2: 100, 4: 1}}}, 12: interned},
            *({10: 3, 13: 2, 8: at(time - 1000), 66: {1: 0, 2: 10, 3: 10, 4: stack}}
              for time, stack in ((5, 1), (15, 1), (25, 2), (75, 1), (85, 3))), {10: 3, 8: at(90 - 1000), 66: {1: 0, 17: 2}}]


def track_event_packets():
    """A thread with nested slices on an incremental clock in microseconds, two tracks of one name, and a counter."""
    def event(delta, kind, track=None, **fields):
        return {10: 2, 13: 2, 8: delta * 1000, 11: {9: kind, 11: track, **{int(key[1:]): value for key, value in fields.items()}}}
    return [{10: 2, 13: 1, 59: {58: 64, 11: {11: 2}}, 6: {1: [{1: 6, 2: at(0)}, {1: 64, 2: 77, 3: 1, 4: 1000}]},
             12: {2: [{1: 1, 2: "request"}], 3: [{1: 1, 2: "size"}]}},
            {60: {1: 1, 3: {1: 40, 6: "browser"}}}, {60: {1: 2, 5: 1, 4: {1: 40, 2: 41, 5: "a name of over 15 letters"}}},
            {60: {1: 3, 5: 1, 2: "Loads"}}, {60: {1: 4, 5: 1, 2: "Loads"}},
            {60: {1: 5, 5: 1, 2: "heap", 8: {3: 3, 4: 1024, 5: 1}}},
            event(0, 1, _10=1, _4=[{1: 1, 4: 42}, {10: "url", 6: "/cart"}]), event(2, 1, _23="parse"), event(3, 2),
            event(1, 1, 3, _23="page"), event(1, 1, 4, _23="image"), event(1, 1, 3, _23="style"), event(1, 2, 3), event(1, 2),
            event(0, 4, 5, _30=1), event(2, 2, 3), event(0, 3, _23="click"), event(3, 4, 5, _30=2),
            {10: 2, 8: 1000, 11: {23: "legacy", 6: {2: ord("X"), 3: 2000}}}, event(4, 2, 4)]


def graphics_packets():
    def frame(cookie, start, end, jank):
        return [{8: at(start), 76: {4: {1: cookie, 2: 7000 + cookie, 4: 10, 5: "TX - Main#0", 9: jank}}},
                {8: at(end), 76: {5: {1: cookie}}}]
    counters = {1: [{1: 1, 2: "GPU % Utilization", 7: [37]}, {1: 2, 2: "Read Total", 7: [8], 8: [22]}]}
    return [{8: at(0), 52: {1: counters, 2: [{1: 1, 3: 99.0}, {1: 2, 2: 99}]}},
            {8: at(25), 52: {2: [{1: 1, 3: 80.0}, {1: 2, 2: 4}]}},
            {8: at(100), 52: {2: [{1: 1, 3: 40.0}, {1: 2, 2: 8}]}},
            {8: at(10), 12: {24: [{1: 1, 2: "Queue 0"}, {1: 2, 2: "Surface"}, {1: 3, 2: "Binning"}]},
             53: {2: 2 * MS, 13: 1, 14: 3}},
            {8: at(10), 53: {2: 9 * MS, 13: 1, 14: 2}}, {1: {1: 0, 2: [{1: at(0), 332: {1: 0, 2: 500_000}}]}},
            {8: at(0), 76: {3: {1: 9, 2: 7001, 4: 10}}}, {8: at(16), 76: {5: {1: 9}}},
            *frame(1, 0, 10, 1), *frame(2, 16, 26, 128), *frame(3, 32, 72, 64), *frame(4, 64, 76, 1)]


def chrome_events():
    """Children come before their parents, as a tracer writes them. Both processes have a thread 1."""
    def event(phase, name, time, pid=7, **more):
        return {"ph": phase, "name": name, "ts": time * 1000, "pid": pid, "tid": 1, **more}
    return [event("X", "parse", 0, dur=4000), event("X", "request", 0, dur=10000, args={"data": {"url": "/a"}, "n": 2}),
            event("B", "request", 10), event("X", "parse", 11, dur=1000.5), event("E", "", 20),
            event("X", "other", 5, 8, dur=10000),
            event("b", "load", 1, id="0x1", cat="net"), event("b", "load", 2, id="0x2", cat="net"),
            event("e", "load", 6, id="0x1", cat="net"),
            event("e", "load", 9, id="0x2", cat="net"), event("i", "click", 3),
            event("C", "heap", 0, args={"used": 5, "total": 8}),
            event("M", "process_name", 0, args={"name": "browser"}), event("M", "thread_name", 0, args={"name": "main"})]


def cpuprofile():
    """main has 1 ms of its own and work 5, and 4 ms are idle."""
    def node(number, name, line, children=()):
        return {"id": number, "callFrame": {"functionName": name, "url": "file:///app/a.js" * (line >= 0), "lineNumber": line},
                "children": list(children)}
    return {"nodes": [node(1, "(root)", -1, (2, 4)), node(2, "main", 0, (3,)), node(3, "work", 6), node(4, "(idle)", -1)],
            "startTime": 1000, "endTime": 12000, "samples": [2, 3, 3, 4], "timeDeltas": [1000, 1000, 2000, 3000]}


def pprof(samples=None):
    """sum is inlined into work. One location has no name."""
    strings = ["", "samples", "count", "cpu", "nanoseconds", "/srv/shop", "main", "work", "sum", "shop.go", "alloc", "bytes"]
    samples = samples or [{1: (2, 1), 2: (3, 30 * MS, 0)}, {1: (1,), 2: (1, 10 * MS, 512)}, {1: (3, 1), 2: (1, 10 * MS, 0)}]
    return message({1: [{1: 1, 2: 2}, {1: 3, 2: 4}, {1: 10, 2: 11}], 6: strings, 14: 3, 10: 100 * MS,
                    3: {1: 1, 2: 0x400000, 5: 5},
                    4: [{1: 1, 2: 1, 4: {1: 1, 2: 5}}, {1: 2, 2: 1, 4: [{1: 3, 2: 30}, {1: 2, 2: 12}]},
                        {1: 3, 2: 1, 3: 0x400123}],
                    5: [{1: number, 2: 5 + number, 4: 9} for number in (1, 2, 3)], 2: samples})


FOLDED = "main;work 3\nmain;work;read_[k] 2\n\n# a comment 9\nmain;libc.so.6`memcpy 1\nmain;a name with blanks 4\nmain;work 1\n"


def hiperf():
    """Records without padding. One sample has its stack in the shared table, and one passes through a server of the kernel."""
    def text(string):
        return struct.pack("<I", len(string) + 1) + string.encode() + b"\0"

    def record(kind, body):
        return struct.pack("<IHH", kind, 2, 8 + len(body)) + body

    def mapping(pid, start, offset, path):
        return record(10, struct.pack("<iiQQQ24xII", pid, pid, start, 0x1000, offset, 5, 0) + path.encode() + b"\0")

    def sample(time, chain, servers=(), shared=None):
        body = struct.pack(f"<QiiQQQQQ{len(chain)}Q", 0x7000_0010, 700, 700, at(time), CLOCK, 0, 10 * MS, len(chain), *chain)
        return record(9, body + struct.pack(f"<Q{len(servers)}Q", len(servers), *servers) +
                      (struct.pack("<Q", shared) if shared else b""))

    def listing(path, kind, address, offset, *symbols):
        return text(path) + struct.pack("<IQQ", kind, address, offset) + text("") + struct.pack("<I", len(symbols)) + \
            b"".join(struct.pack("<QI", start, size) + text(name) for start, size, name in symbols)
    native, inner, script, in_kernel = 0x7000_0010, 0x7000_0120, 0x7200_0044, 0xffffffc0_1000_2f80
    files = [listing("/system/lib/libark.so", 3, 0x5000, 0x4000, (0x5000, 0x100, "Run"), (0x5100, 0x100, "Paint")),
             listing("/data/entry.hap", 6, 0, 0, (script, 99999, "onClick:[url:entry|entry|1.0.0|src/main/ets/Index.ts:12:4]")),
             listing("[kernel.kallsyms]", 0, 0, 0, (0xffffffc0_1000_2f40, 0, "el0_sync")),
             listing("sysmgr.elf", 2, 0, 0, (0x9000_0000, 0, "serve"))]
    nodes = [(5, KERNEL), (6, in_kernel), (7, USER), (8, native)]
    table = struct.pack("<4I", 1, 700, 0, len(nodes)) + b"".join(
        struct.pack("<IQ", index, address % 2 ** 40 | (index + 1) % 9 << 40 | address >> 63 << 63) for index, address in nodes)
    records = [record(3, struct.pack("<ii", 700, 700) + b"com.shop\0"),
               mapping(700, 0x7000_0000, 0x4000, "/system/lib/libark.so"),
               mapping(700, 0x7200_0000, 0x8000, "/data/entry.hap"), mapping(2, 0x9000_0000, 0, "sysmgr.elf"),
               *(sample(time, [USER, inner, script, USER, native]) for time in range(0, 100, 10)),
               sample(100, [], shared=4 << 23 | 5),
               sample(110, [USER, 0x9000_0040, USER, native], (2, 700))]
    events = b"".join(struct.pack("<IIQQQQQ64xQQ", 1, 112, config, 1, 0x1e7 | 1 << 31, 0, 0, ids, 8)
                      for config, ids in ((0, 104), (9, 112)))
    return perf_file(events, records, {6: text("aarch64"), 11: text("/bin/hiperf record -p 700"), 197: table,
                                       192: struct.pack("<I", len(files)) + b"".join(files)})


def every_format():
    return {"perfetto": perfetto(perfetto_packets(is_compact=True) + sample_packets() + track_event_packets() +
                                 graphics_packets()),
            "ftrace": ftrace().encode(), "systrace": systrace().encode(),
            "chrome": json.dumps({"traceEvents": chrome_events()}).encode(),
            "cpuprofile": json.dumps(cpuprofile()).encode(), "pprof": pprof(), "folded": FOLDED.encode(), "hiperf": hiperf()}


def arguments_of(kit, name):
    """Those of the first slice with this name, as the trace export has them."""
    events = json.loads(kit.run("export", "--format", "trace").expect().out)["traceEvents"]
    return {key: value for key, value in next(event for event in events if event["name"] == name)["args"].items()
            if key != "estimated"}


def write(kit, data, name="lanetop.data"):
    """Writes the file that `report` and `view` read, under a name that says nothing of its format. Returns the kit."""
    (kit.folder / name).write_bytes(data if isinstance(data,
                                                       bytes) else (data if isinstance(data, str) else json.dumps(data)).encode())
    return kit
