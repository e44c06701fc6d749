"""Simpleperf's samples of the app in traces.STORY, and the trace. The phone has been suspended for a second since it booted."""
from harness import MS
from simpleperf_file import ELF, comm, mapping, pack, sample
from traces import at, perfetto, perfetto_packets

MAIN, DRAW = 0x7000_1010, 0x7000_1110


def samples():
    """The first sample is from before the trace. Simpleperf has the monotonic clock."""
    taken = [(-5, 10, [MAIN]), (5, 10, [MAIN]), (20, 11, [DRAW, MAIN]), (25, 10, [MAIN]), (80, 11, [DRAW, MAIN])]
    return pack([comm(10, "com.example.shop", 10), mapping(0x7000_1000, 0x1000, 0x4000, "/app/libshop.so", pid=10),
                 *(sample((time - 1000) * MS, stack, period=10 * MS, pid=10, tid=tid) for time, tid, stack in taken)],
                132, [("/app/libshop.so", ELF, 0x15000, 0x4000, [(0x15000, 0x100, "main"), (0x15100, 0x100, "draw")])])


def trace():
    return perfetto([{6: {1: [{1: 6, 2: at(0)}, {1: 3, 2: at(-1000)}]}}, *perfetto_packets(is_compact=True)])
