"""Writes a small file as Simpleperf does, since that runs only on Android."""
import struct

from protobuf import field

PID, START = 700, 5_000_000_000
ELF, DEX = 2, 3
KERNEL, USER = 2 ** 64 - 128, 2 ** 64 - 512
# IP, TID, TIME, CALLCHAIN, ID, CPU and PERIOD.
SAMPLE_TYPE = 0x1e7
CLOCK, SWITCH = 11, 12


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind, body, time=0, misc=2, tid=PID):
    body += struct.pack("<iiQQQ", PID, tid, time and START + time, CLOCK, 0)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def comm(tid, name, pid=PID):
    return record(3, struct.pack("<ii", pid, tid) + padded(name))


def mapping(start, size, offset, path, protection=5, pid=PID):
    return record(10, struct.pack("<iiQQQ24xII", pid, pid, start, size, offset, protection, 0) + padded(path))


def sample(time, user, kernel=(), event=CLOCK, period=1000, pid=PID, tid=PID):
    chain = [*([KERNEL, *kernel] if kernel else []), USER, *user]
    body = struct.pack(f"<QiiQQQQQ{len(chain)}Q", chain[1], pid, tid, START + time, event, 0, period, len(chain), *chain)
    return struct.pack("<IHH", 9, 1 if kernel else 2, 8 + len(body)) + body


def switch(time, out):
    return record(14, b"", time, misc=0x2000 if out else 0)


def kallsyms(text):
    """The record is split in two, as Simpleperf splits any record of over 64 KB."""
    body = struct.pack("<I", len(text)) + padded(text) + bytes(4)
    whole = struct.pack("<IHH", 32769, 0, 8 + len(body)) + body
    return b"".join(struct.pack("<IHH", 32772, 0, 8 + len(piece)) + piece for piece in (whole[:16], whole[16:])) + \
        struct.pack("<IHH", 32773, 0, 8)


def listing(feature, path, kind, lowest, offset, symbols):
    if feature == 132:
        body = field(1, path.encode()) + field(2, kind) + field(3, lowest)
        body += b"".join(field(4, field(1, at) + field(2, size) + field(3, name.encode())) for at, size, name in symbols)
        body += field(6, field(1, 2 ** 64 - 1 if offset is None else offset))
    else:
        body = path.encode() + b"\0" + struct.pack("<IQI", kind, lowest, len(symbols))
        body += b"".join(struct.pack("<QI", at, size) + name.encode() + b"\0" for at, size, name in symbols)
        body += struct.pack("<I", 0) if kind == DEX else b"" if offset is None else struct.pack("<Q", offset)
    return struct.pack("<I", len(body)) + body


def pack(records, feature, files):
    def attributes(kind, config, flags, ids_at):
        return struct.pack("<IIQQQQQ64xQQ", kind, 112, config, 1, SAMPLE_TYPE, 0, flags | 1 << 18, ids_at, 8)
    events = attributes(1, 0, 1 << 26, 104) + attributes(2, 91, 0, 112)
    features = {6: struct.pack("<I", 8) + padded("aarch64"), feature: b"".join(listing(feature, *file) for file in files),
                129: b"event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,91\0"}
    return perf_file(events, records, features)


def perf_file(events, records, features):
    """Takes the attributes of two events, whose ids are CLOCK and SWITCH."""
    data, data_at = b"".join(records), 120 + len(events)
    table, at = b"", data_at + len(data) + 16 * len(features)
    for number in sorted(features):
        table += struct.pack("<QQ", at, len(features[number]))
        at += len(features[number])
    header = struct.pack("<8s6Q16x", b"PERFILE2", 104, len(events) // 2, 120, len(events), data_at, len(data))
    return header + sum(1 << number for number in features).to_bytes(32, "little") + struct.pack("<QQ", CLOCK, SWITCH) + \
        events + data + table + b"".join(features[number] for number in sorted(features))
