"""Reads and writes the bytes of a recording, following docs/format.md alone.

To make a recording for a test, use tests/replay/builder.py, which is built on this.
"""
import ctypes
import struct
import zlib
from collections import namedtuple

ZSTD = ctypes.CDLL("libzstd.so.1")
FRAME = struct.Struct("<4sIIIIIqqI")
Chunk = namedtuple("Chunk", "start end kind number from_ns to_ns plain rows", defaults=[0])
DEFINITIONS, ROWS, END = 1, 2, 3
HEADER = b"LANETOP\n\1\0\0\0\0\0\0\0"
# The letter before a column's name is its coding: n is a number, c a change, r a real number, and t a text.
SECTIONS = {
    1: ("strings", "c:id t:text"),
    2: ("modules", "c:id c:path n:build_id n:bias n:role"),
    3: ("locations", "c:id n:module c:offset"),
    4: ("names", "c:location c:name"),
    5: ("nodes", "c:id c:parent n:location"),
    6: ("tasks", "c:id c:process n:pid n:tid c:start c:end t:name c:exec"),
    7: ("tracks", "c:id n:kind n:parent c:task n:cpu n:estimated n:plugin n:name n:role n:unit n:address"),
    8: ("gaps", "c:id n:kind n:plugin n:track c:from c:to n:count"),
    9: ("notes", "n:role n:text"),
    10: ("facts", "n:key n:value"),
    11: ("rows", "c:track c:time n:state n:flags r:value n:label n:stack n:tid n:cpu n:address"),
}


def zstd(function, data, room, *level):
    out = ctypes.create_string_buffer(room + 1)
    size = function(out, ctypes.c_size_t(room), data, ctypes.c_size_t(len(data)), *level)
    return out.raw[:size]


def chunks(data):
    assert data[:16] == HEADER
    at = 16
    while at < len(data):
        magic, kind, number, packed, plain, crc, from_ns, to_ns, _ = FRAME.unpack_from(data, at)
        payload = data[at + 48:at + 48 + packed]
        assert magic == b"\xc7LTc" and zlib.crc32(payload) == crc
        assert struct.pack("<I", zlib.crc32(data[at:at + 44])) == data[at + 44:at + 48]
        yield Chunk(at, at + 48 + packed, kind, number, from_ns, to_ns, plain and zstd(ZSTD.ZSTD_decompress, payload, plain))
        at += 48 + packed


def pack(chunk):
    payload = zstd(ZSTD.ZSTD_compress, chunk.plain, len(chunk.plain) * 2 + 99, 1) if chunk.plain else b""
    frame = FRAME.pack(b"\xc7LTc", chunk.kind, chunk.number, len(payload), len(chunk.plain or b""), zlib.crc32(payload),
                       chunk.from_ns, chunk.to_ns, chunk.rows)
    return frame + struct.pack("<I", zlib.crc32(frame)) + payload


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def column(coding, data, count):
    if coding == "t":
        return data.split(b"\0")[:count]
    values, at, last = [], 0, 0
    for _ in range(count):
        coded, at = varint(data, at)
        if coding == "r":
            last ^= int.from_bytes(coded.to_bytes(8, "little"), "big")
            values.append(struct.unpack("<d", last.to_bytes(8, "little"))[0])
        else:
            last = (last if coding == "c" else 0) + (coded >> 1 ^ -(coded & 1))
            values.append((last + 2 ** 63) % 2 ** 64 - 2 ** 63)
    return values


def read(data):
    lists = {name: [] for name, _ in SECTIONS.values()}
    for chunk in {(chunk.kind, chunk.number): chunk for chunk in chunks(data) if chunk.plain}.values():
        at = 0
        while at < len(chunk.plain):
            kind, at = varint(chunk.plain, at)
            count, at = varint(chunk.plain, at)
            column_count, at = varint(chunk.plain, at)
            columns = {}
            for index in range(column_count):
                (length,) = struct.unpack_from("<I", chunk.plain, at)
                # The annotations are skipped, as any further column would be.
                for field in SECTIONS[kind][1].split()[index:index + 1]:
                    columns[field[2:]] = column(field[0], chunk.plain[at + 4:at + 4 + length], count)
                at += 4 + length
            lists[SECTIONS[kind][0]] += [dict(zip(columns, values)) for values in zip(*columns.values())]
    return lists


def to_varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + to_varint(value >> 7)


def to_list(arguments):
    """A row's annotations, from a dict of integers, booleans and strings."""
    entries = b""
    for key, value in (arguments or {}).items():
        is_text = isinstance(value, str)
        entries += struct.pack("<Bqii", 3 if is_text else 4 if isinstance(value, bool) else 1, 0 if is_text else value, 0, 0)
        entries += to_column("t", [key, value if is_text else ""])
    return struct.pack("<H", len(entries)) + entries


def to_column(coding, values):
    if coding == "l":
        return b"".join(map(to_list, values))
    if coding == "t":
        return b"".join(value.encode(errors="surrogateescape") + b"\0" for value in values)
    if coding == "r":
        bits = [0] + [int.from_bytes(struct.pack("<d", value), "big") for value in values]
        return b"".join(to_varint(before ^ after) for before, after in zip(bits, bits[1:]))
    numbers = [after - before for before, after in zip([0, *values], values)] if coding == "c" else values
    return b"".join(to_varint(number << 1 ^ number >> 63) for number in numbers)


def payload(lists):
    """`lists` has the records of each section, by the section's name. A record is a tuple of its columns."""
    data = b""
    for kind, (name, fields) in SECTIONS.items():
        records = lists.get(name, [])
        if name == "rows" and any(any(record[10:]) for record in records):
            fields += " l:annotations"
        columns = [to_column(field[0], values) for field, values in zip(fields.split(), zip(*records))]
        data += b"".join([*map(to_varint, (kind, len(lists[name]), len(columns))),
                          *(struct.pack("<I", len(column)) + column for column in columns)]) if columns else b""
    return data


def write(end_ns, rows, chunk_ns=None, **definitions):
    """The bytes of a recording. With `chunk_ns`, the rows are divided into chunks that each cover this much time."""
    starts = range(0, end_ns, chunk_ns or end_ns)
    groups = [[] for _ in starts]
    for row in rows:
        groups[min(row[1] // starts.step, len(starts) - 1)].append(row)
    first, *others = [
        pack(Chunk(0, 0, ROWS, number, start, min(start + starts.step, end_ns), payload({"rows": group}), len(group)))
        for number, (start, group) in enumerate(zip(starts, groups))]
    # As in a real run, each chunk of definitions is written twice, and the last one repeats only the facts.
    early, late = (pack(Chunk(0, 0, DEFINITIONS, number, 0, 0, payload(lists)))
                   for number, lists in enumerate([definitions, {"facts": definitions.get("facts", [])}]))
    return b"".join([HEADER, early, first, early, *others, *[late] * 2 * ("facts" in definitions),
                     pack(Chunk(0, 0, END, 0, 0, end_ns, b""))])
