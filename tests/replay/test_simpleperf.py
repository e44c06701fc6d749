"""Reading Simpleperf's files: one that the test writes, and files from real phones if LANETOP_SAMPLES names their folder."""
import json
import random
import struct
from collections import Counter

import pytest
from harness import SAMPLES
from requirements import require
from simpleperf_file import CLOCK, DEX, ELF, PID, SAMPLE_TYPE, SWITCH, comm, kallsyms, mapping, pack, perf_file, record, sample, \
    switch

HOSTILE = '</script><img src=x>"\n'
MAIN, OLD, METHOD, COMPILED, IN_KERNEL = 0x7000_1010, 0x7100_0020, 0x7200_0110, 0x9c00_0010, 0xffffff80_0000_1008


def app(feature):
    return pack([
        kallsyms("ffffff8000001000 T do_futex\n"), comm(PID, "com.example.game"),
        mapping(0x7000_1000, 0x1000, 0x4000, "/app/base.apk!/lib/libgame.so"), mapping(0x7100_0000, 0x1000, 0x9000, "/libold.so"),
        mapping(0x7200_0000, 0x1000, 0x2000, "/app/base.vdex", 1), mapping(0x9c00_0000, 0x100, 77, "perf.data_jit:0-9", 0x4005),
        switch(10, False), sample(100, [OLD, MAIN]), sample(200, [METHOD, MAIN]),
        sample(300, [COMPILED, 0x1234, MAIN], period=3000),
        sample(400, [METHOD, MAIN], [IN_KERNEL]), sample(1000, [OLD, MAIN], event=SWITCH, period=1), switch(1010, True),
        switch(9000, False), sample(9500, [MAIN]),
    ], feature, [("/app/base.apk!/lib/libgame.so", ELF, 0x15000, 0x4000, [(0x15000, 0x100, "main")]),
                 ("/libold.so", ELF, 0x800, None, [(0x820, 4, "_ZN3old4workEv")]),
                 ("/app/base.vdex", DEX, 0, 0, [(0x2100, 0x20, "com.example.Game.update")]),
                 ("perf.data_jit:0-9", ELF, 0, 0, [(0x9c00_0000, 0x100, HOSTILE)])])


@pytest.mark.parametrize("feature", [128, 132])
def test_symbols_java_and_time_off_cpu(kit, feature):
    (kit.folder / "perf.data").write_bytes(app(feature))
    result = kit.report("stacks,hotspots,waits,threads")
    assert {row["stack"]: row["self"] for row in result.rows("stacks") if row["samples"]} == {
        "main": 1000, "main;old::work()": 1000, "main;com.example.Game.update": 1000, "main;[unknown];" + HOSTILE: 3000,
        "main;com.example.Game.update;do_futex": 1000}
    assert result.by("hotspots", "symbol")[HOSTILE]["dso"] == "[jit]"
    assert [(row["comm"], row["wait_ns"]) for row in result.rows("waits")] == [("com.example.game", 8000)]
    assert [(row["running_ns"], row["sleeping_ns"], row["lock_wait_ns"]) for row in result.rows("threads")] == \
        [(1500, 7990, None)]
    assert [row["stack"] for row in kit.report("stacks", "--event", "off-cpu").rows("stacks")][0].startswith("main;old::work()")


def test_no_damage_is_fatal(kit):
    chance = random.Random(1)
    for attempt in range(60):
        data = bytearray(app(chance.choice([128, 132])))
        for _ in range(1 + attempt // 8):
            data[chance.randrange(8, len(data))] = chance.choice([0, 1, 127, 255, chance.randrange(256)])
        (kit.folder / "perf.data").write_bytes(data)
        result = kit.run("report", "--format", "json", "--view", "summary,stacks,waits,threads,findings")
        assert result.status == 0 and result.summary or "perf.data" in result.err


@pytest.fixture
def real(kit):
    require("Simpleperf samples")
    folder = SAMPLES / "simpleperf"

    def report(name, views, *arguments):
        return kit.report(views, "-i", folder / f"perf_{name}.data", *arguments)
    report.folder = folder
    return report


@pytest.mark.parametrize("name, events, samples, tid, of_thread", [
    ("with_symbols", ["cpu-cycles"], 935, 15926, 935), ("with_two_event_types", ["cpu-cycles", "cpu-clock"], 10, 4633, 10),
    ("with_jit_symbol", ["cpu-cycles"], 151, 7630, 151), ("with_interpreter_frames", ["cpu-cycles"], 4032, 10463, 3228),
    ("display_bitmaps", ["cpu-clock"], 525, 31881, 271),
    ("with_trace_offcpu_v2", ["cpu-clock:u", "sched:sched_switch"], 304, None, 304),
])
def test_real_files_have_their_samples(real, name, events, samples, tid, of_thread):
    def count(*filters):
        return sum(real(name, "summary", "--event", event, *filters).summary["samples"] for event in events)
    assert (count(), count(*["--tids", tid] if tid else [])) == (samples, of_thread)


def test_real_files_have_their_names(real):
    assert "main" in real("with_symbols", "hotspots").by("hotspots", "symbol")
    assert "android.os.Looper.loop" in real("with_interpreter_frames", "hotspots", "--children").by("hotspots", "symbol")


def test_real_stacks_are_simpleperfs(real):
    """Simpleperf's own folded stacks leave out the leaf, the interpreter, and the interpreted frame of a compiled method."""
    lines = [line.rsplit(" ", 1) for line in (real.folder / "perf_with_jit_symbol.foldedstack").read_text().splitlines()]
    expected = {tuple(stack.replace("_[j]", "").replace("unknown", "[unknown]").split(";")[1:]): int(weight)
                for stack, weight in lines}

    def holds(frames, line):
        rest = iter(frames)
        return all(frame in rest for frame in line)
    found = Counter()
    for row in real("with_jit_symbol", "stacks").rows("stacks"):
        found[max((line for line in expected if holds(row["stack"].split(";")[:-1], line)), key=len)] += row["self"]
    assert found == expected and sum(found.values()) == 19227293


def test_real_time_off_cpu(kit, real):
    """Simpleperf leaves out the waits that the recording's end cuts off, and we do not."""
    result = real("with_trace_offcpu_v2", "hotspots,summary,waits")
    assert sum(row["self"] for row in result.rows("hotspots") if row["samples"]) == 52000000
    trace = json.loads(kit.run("export", "--format", "trace", "-i", real.folder / "perf_with_trace_offcpu_v2.data").out)
    waits = [(round(1000 * event["ts"]), round(1000 * event["dur"])) for event in trace["traceEvents"]
             if event.get("cat") == "wait"]
    assert sum(ns for _, ns in waits) == sum(row["wait_ns"] for row in result.rows("waits"))
    assert sum(ns for start_ns, ns in waits if start_ns + ns < result.summary["duration_ns"] - 1) == 344124304


def test_samples_that_the_hardware_has_lost_are_counted(kit):
    """A record that is marked as filtered is of samples that the user did not want."""
    lost = [record(13, struct.pack("<Q", count), 200, misc) for count, misc in ((7, 0), (50, 1 << 15))]
    (kit.folder / "perf.data").write_bytes(pack([sample(100, [MAIN]), *lost, sample(300, [MAIN])], 132, []))
    summary = kit.report("summary").summary
    assert (summary["samples"], summary["lost_samples"]) == (2, 7)


@pytest.mark.parametrize("is_inherited, weights", [(True, {700: 300, 701: 270}), (False, {700: 100 + 50, 701: 150})])
def test_a_sampled_group_counts_each_thread_apart_if_it_is_inherited(kit, is_inherited, weights):
    """Since Linux 6.12, `perf record -e '{a,b}:S'` can inherit, and the threads of one CPU then share an id."""
    def counted(time, tid, count):
        return struct.pack("<IHHQiiQQQQ3QQ", 9, 2, 88, MAIN, PID, tid, time, CLOCK, 0, 1, 1, count, CLOCK, 0)
    events = b"".join(struct.pack("<IIQQQQQ64xQQ", 1, 112, config, 1, SAMPLE_TYPE | 0x10, 12, is_inherited << 1 | 1 << 18, ids, 8)
                      for config, ids in ((0, 104), (9, 112)))
    counts = [(700, 100), (701, 250), (700, 300)] + [(701, 270)] * is_inherited
    records = [counted(10 ** 9 + time, tid, count) for time, (tid, count) in enumerate(counts)]
    (kit.folder / "perf.data").write_bytes(perf_file(events, records, {}))
    assert {tid: sum(kit.report("hotspots", "--tids", tid).values("hotspots", "self")) for tid in weights} == weights
