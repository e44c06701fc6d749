"""Recordings that are cut short, damaged or hostile, and files that are not recordings."""
import random
import struct
import zlib

import pytest
from harness import MS
from recording_format import DEFINITIONS, FRAME, ROWS, chunks, pack
from scenarios import WILD, shop, with_wild_values


@pytest.fixture(scope="module")
def data():
    """Five chunks of rows, which have 200, 120, 200, 255 and 225 samples."""
    return shop().data(chunk_length=200)


def report(kit, data, views="summary,threads,hotspots"):
    (kit.folder / "x").write_bytes(data)
    return kit.report(views, "-i", "x")


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1:]


def test_a_cut_file_keeps_every_whole_chunk(kit, data):
    for chunk in chunks(data):
        for length in (chunk.start + 1, chunk.end - 1):
            result = report(kit, data[:length])
            whole = [other.to_ns for other in chunks(data) if other.kind == ROWS and other.end <= length]
            assert result.summary["duration_ns"] == max(whole, default=0) and "cut short" in result.notes("hotspots")


@pytest.mark.parametrize("where", [0, 20, 24, 60])
def test_damaged_rows_are_a_hole(kit, data, where):
    """The damage is in the chunk's mark, its checksum, its start time or its payload. The chunk covers 600 ms to 800 ms."""
    chunk = next(chunk for chunk in chunks(data) if chunk.kind == ROWS and chunk.from_ns == 600 * MS)
    result = report(kit, flipped(data, chunk.start + where))
    assert f"damaged at byte {chunk.start}" in result.notes("summary") and "missing from the file" in result.notes("threads")
    # The hole has 100 + 35 samples of the thread `long`, and 120 of `short`.
    assert result.milliseconds("summary", "duration_ns samples") == [(1000, 1000 - 255)]
    assert result.by("threads", "comm")["logger"]["unknown_ns"] == 200 * MS
    assert kit.report("hotspots", "-i", "x", "--from", "800ms").values("hotspots", "symbol samples") == \
        [("sort", 100), ("report", 80), ("flush", 45)]


def test_a_payload_that_is_valid_but_not_the_one_that_was_written_is_rejected(kit, data):
    """Only the payload's checksum can tell: the frame's own checksum is right, and the payload decompresses."""
    chunk = next(chunk for chunk in chunks(data) if chunk.kind == ROWS and chunk.from_ns == 600 * MS)
    fields = list(FRAME.unpack_from(data, chunk.start))
    fields[5] ^= 1
    frame = FRAME.pack(*fields)
    result = report(kit, data[:chunk.start] + frame + struct.pack("<I", zlib.crc32(frame)) + data[chunk.start + 48:])
    assert result.summary["samples"] == 1000 - 255 and f"damaged at byte {chunk.start}" in result.notes("summary")


def test_damaged_definitions_are_read_from_their_copy(kit, data):
    first, copy = [chunk for chunk in chunks(data) if chunk.kind == DEFINITIONS and chunk.number == 0]
    whole = report(kit, data)
    for damaged in (flipped(data, first.end - 1), flipped(data, 2), data[:first.start + 50] + data[first.start + 60:]):
        result = report(kit, damaged)
        assert "nothing that it recorded is missing" in result.notes("summary")
        assert all(result.rows(view) == whole.rows(view) for view in ("summary", "threads", "hotspots"))
    assert "Definitions are missing" in report(kit, flipped(flipped(data, first.end - 1), copy.end - 1)).notes("summary")


def test_nothing_in_a_chunk_is_trusted(kit, data):
    """The checksums are corrected after the damage, so the damage reaches the decoder and the queries."""
    generator = random.Random(5)
    parts = [chunk for chunk in chunks(data) if chunk.plain]
    huge = b"\xff" * 9 + b"\x01"
    for _ in range(60):
        hostile = data[:16]
        for chunk in parts:
            plain = bytearray(chunk.plain)
            for at in generator.choices(range(len(plain)), k=generator.choice([0, 0, 1, 3])):
                change = generator.choice([huge, huge[6:], bytes([generator.randrange(128)])] + [b"\x02"] * 3)
                plain[at:at + len(change)] = change
            hostile += pack(chunk._replace(plain=bytes(plain)))
        assert report(kit, hostile, "summary,hotspots,threads,cpus,counters,tracks,stacks").summary


@pytest.mark.parametrize("scenario, value", WILD)
def test_no_value_of_a_row_is_trusted(kit, scenario, value):
    """The sanitizers see a value that does not fit the integer that it is turned into."""
    (kit.folder / "x").write_bytes(with_wild_values(scenario, value))
    views = kit.run("list", "views", "--format", "json").values("views", "name")
    result = kit.report(",".join(views), "-i", "x", "--function", "main")
    assert result.summary["duration_ns"] == scenario().length * MS
    assert "summary" in kit.run("report", "-i", "x", "--function", "main", "--view", ",".join(views)).expect().out
    for kind in ("html", "trace", "pprof", "folded"):
        kit.run("export", "-i", "x", "-o", f"x.{kind}").expect()
    kit.run("diff", "x", "x", "--format", "html", "-o", "diff.html").expect()
    assert kit.run("diff", "x", "x").expect().out


def test_files_that_are_not_recordings(kit, data):
    files = {"empty": (b"", "is empty"), "text": (b"hello, world\n" * 9, "not a lanetop recording"),
             "newer": (data[:8] + struct.pack("<I", 2) + data[12:], "newer lanetop")}
    for name, (content, words) in files.items():
        (kit.folder / name).write_bytes(content)
        for command in (["report", "-i"], ["view"], ["export", "--format", "folded", "-i"], ["diff", name]):
            kit.run(*command, name).assert_refused(1, name, words)
    kit.run("report", "-i", ".").assert_refused(1, "folder")
    kit.run("report", "-i", "/dev/zero").assert_refused(1, "not a lanetop recording")
    kit.run("report").assert_refused(1, "lanetop.data", "lanetop record")
