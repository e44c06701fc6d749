"""Recordings that are cut, damaged, hostile, or no recordings at all."""
import random
import struct

import pytest
from recording_format import DEFINITIONS, ROWS, chunks, pack


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def data(kit, made):
    if not made:
        assert kit.run("record", "-f", 300, kit.workload("crowd"), 3).status == 0
        made["data"] = (kit.folder / "lanetop.data").read_bytes()
    return made["data"]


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


@pytest.mark.parametrize("where", [0, 20, 60])
def test_damaged_rows_are_a_hole(kit, data, where):
    whole = report(kit, data)
    chunk = next(chunk for chunk in chunks(data) if chunk.kind == ROWS and chunk.to_ns > 600_000_000)
    result = report(kit, flipped(data, chunk.start + where))
    assert f"damaged at byte {chunk.start}" in result.notes("summary") and "missing from the file" in result.notes("threads")
    assert result.summary["duration_ns"] == whole.summary["duration_ns"]
    assert 0 < result.summary["samples"] < whole.summary["samples"]
    assert all(row["unknown_ns"] >= 0.9 * (chunk.to_ns - chunk.from_ns) for row in result.rows("threads"))
    after = ["hotspots", "-i", "x", "--from", f"{chunk.to_ns + 200_000_000}ns", "--symbols", "run"]
    later = kit.report(*after).rows("hotspots")
    report(kit, data)
    assert later == kit.report(*after).rows("hotspots") != []


def test_damaged_definitions_have_a_copy(kit, data):
    first, copy = [chunk for chunk in chunks(data) if chunk.kind == DEFINITIONS and chunk.number == 1]
    whole = report(kit, data)
    for damaged in (flipped(data, first.end - 1), flipped(data, 2), data[:first.start + 50] + data[first.start + 60:]):
        result = report(kit, damaged)
        assert "nothing that it recorded is missing" in result.notes("summary")
        assert all(result.rows(view) == whole.rows(view) for view in ("summary", "threads", "hotspots"))
    assert "Definitions are missing" in report(kit, flipped(flipped(data, first.end - 1), copy.end - 1)).notes("summary")


def test_nothing_in_a_chunk_is_trusted(kit, data):
    """The checksums are made right again, so the damage reaches the decoder and the queries."""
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


def test_files_that_are_no_recordings(kit, data):
    files = {"empty": (b"", "is empty"), "text": (b"hello, world\n" * 9, "not a lanetop recording"),
             "newer": (data[:8] + struct.pack("<I", 2) + data[12:], "newer lanetop")}
    for name, (content, words) in files.items():
        (kit.folder / name).write_bytes(content)
        for command in (["report", "-i"], ["view"], ["export", "--format", "folded", "-i"], ["diff", name]):
            kit.run(*command, name).assert_refused(1, name, words)
    kit.run("report", "-i", ".").assert_refused(1, "folder")
    kit.run("report", "-i", "/dev/zero").assert_refused(1, "not a lanetop recording")
    kit.run("report").assert_refused(1, "lanetop.data", "lanetop record")
