"""Thread states from a perf.data that the test writes, so that every slice is known exactly."""
import struct

import pytest

PID, SLEEPER, WAKER = 500, 501, 502
START = 7_000_000_000
SWITCH, WAKING = 11, 12  # each is the id of an event, and of its tracepoint
RUNNING, INTERRUPTIBLE, UNINTERRUPTIBLE = 0, 1, 2
IN_INTERRUPT = 0x08
# IDENTIFIER, IP, TID, TIME, CPU and RAW.
SAMPLE_TYPE = 1 << 16 | 0x487
COMMON = [("common_type", 2), ("common_flags", 1), ("common_preempt_count", 1), ("common_pid", 4)]
FORMATS = {SWITCH: ("sched_switch", [("prev_pid", 4), ("prev_prio", 4), ("prev_state", 8), ("next_pid", 4)]),
           WAKING: ("sched_waking", [("pid", 4), ("prio", 4)])}


def record(kind, body, misc=1):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def origin(time, cpu, tid):
    return struct.pack("<iiQQ", PID if tid else 0, tid, time and START + time, cpu)


def side_band(kind, body, time, cpu, tid, misc=0):
    return record(kind, body + origin(time, cpu, tid) + struct.pack("<Q", SWITCH), misc)


def tracepoint(event, time, cpu, tid, fields, flags=0):
    raw = struct.pack("<HBBi", event, flags, 0, tid) + fields
    return record(9, struct.pack("<QQ", event, 0) + origin(time, cpu, tid) + struct.pack("<I", len(raw)) + raw)


def waking(time, flags=0):
    """The waker, on CPU 1, wakes the sleeper."""
    return tracepoint(WAKING, time, 1, WAKER, struct.pack("<ii", SLEEPER, 120), flags)


def switch(time, leaving, state, coming, with_records):
    """A switch on CPU 0. Thread 0 is the idle task."""
    data = tracepoint(SWITCH, time, 0, leaving, struct.pack("<iiqi", leaving, 120, state, coming))
    if with_records:
        data += side_band(14, b"", time, 0, leaving, 0x2000 if state else 0x6000) + side_band(14, b"", time, 0, coming)
    return data


def tracing_data():
    data = b"\x17\x08Dtracing0.6\0" + bytes(6) + b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8)
    data += struct.pack("<II", 0, 1) + b"sched\0" + struct.pack("<I", len(FORMATS))
    for event, (name, fields) in FORMATS.items():
        text, offset = f"name: {name}\nID: {event}\nformat:\n", 0
        for field, size in COMMON + fields:
            text += f"\tfield:int {field};\toffset:{offset};\tsize:{size};\tsigned:1;\n"
            offset += size
        data += struct.pack("<Q", len(text)) + text.encode()
    data += bytes(-len(data) % 8)
    return record(66, struct.pack("<I", len(data))) + data


def perf_data(records, system_wide, with_records):
    """A file in the form that perf writes to a pipe."""
    data = b"PERFILE2" + struct.pack("<Q", 16)
    for event in FORMATS:
        flags = 1 << 18 | (with_records and event == SWITCH) << 26  # sample_id_all and context_switch
        data += record(64, struct.pack("<IIQQQQQ64xQ", 2, 112, event, 1, SAMPLE_TYPE, 0, flags, event))
    data += tracing_data() + record(73, struct.pack("<Qq16x", 1, -1 if system_wide else PID))
    for tid, name in ((SLEEPER, b"sleeper"), (WAKER, b"waker")):
        data += side_band(3, struct.pack("<ii8s", PID, tid, name), 0, 0, tid)
    # The first sample shows that the tracepoints' tids are the same as those of the records.
    return data + tracepoint(WAKING, 1, 1, WAKER, struct.pack("<ii", 1, 120)) + b"".join(records)


def slices_of_sleeper(kit, data):
    """Each slice as (start, state, waker), with times as in the file. The last slice has no length and is left out."""
    (kit.folder / "perf.data").write_bytes(data)
    return [(row["start_ns"] + 1, row["state"], row["waker_tid"]) for row in kit.report("slices").rows("slices")
            if row["tid"] == SLEEPER and row["duration_ns"]]


@pytest.mark.parametrize("system_wide, with_records", [(True, False), (True, True), (False, True)])
def test_a_wake_up_before_its_switch_out_is_kept(kit, system_wide, with_records):
    records = [switch(1000, 0, RUNNING, SLEEPER, with_records),
               waking(1990), switch(2000, SLEEPER, INTERRUPTIBLE, 0, with_records),
               switch(5000, 0, RUNNING, SLEEPER, with_records), switch(6000, SLEEPER, INTERRUPTIBLE, 0, with_records)]
    assert slices_of_sleeper(kit, perf_data(records, system_wide, with_records)) == \
        [(1000, "running", None), (2000, "runnable", WAKER), (5000, "running", None)]


@pytest.mark.parametrize("with_records", [False, True])
def test_sleeps_wake_ups_and_preemption(kit, with_records):
    records = [waking(500), switch(1000, 0, RUNNING, SLEEPER, with_records),
               waking(1500),  # the sleeper has not left its CPU, and carries on
               switch(2000, SLEEPER, UNINTERRUPTIBLE, 0, with_records), waking(3000, IN_INTERRUPT),
               switch(4000, 0, RUNNING, SLEEPER, with_records), switch(5000, SLEEPER, RUNNING, 0, with_records),
               switch(6000, 0, RUNNING, SLEEPER, with_records), switch(7000, SLEEPER, INTERRUPTIBLE, 0, with_records)]
    assert slices_of_sleeper(kit, perf_data(records, True, with_records)) == [
        (1, "sleeping", None), (500, "runnable", WAKER), (1000, "running", None), (2000, "blocked", None),
        (3000, "runnable", None), (4000, "running", None), (5000, "runnable", None), (6000, "running", None)]


def test_lost_records_leave_a_hole(kit):
    records = [switch(1000, 0, RUNNING, SLEEPER, False), switch(2000, SLEEPER, INTERRUPTIBLE, 0, False),
               switch(3000, 0, RUNNING, WAKER, False), side_band(2, struct.pack("<QQ", SWITCH, 9), 5000, 0, WAKER),
               switch(6000, SLEEPER, INTERRUPTIBLE, 0, False)]
    assert slices_of_sleeper(kit, perf_data(records, True, False)) == \
        [(1000, "running", None), (2000, "sleeping", None), (5000, "running", None)]
    result = kit.report("summary,threads")
    assert result.summary["lost_samples"] == 9 and result.by("threads", "tid")[SLEEPER]["sleeping_ns"] == 1000
