"""Links, arguments and kept stack ids, from an outside plugin to a recording and back; and what rotated files hold."""
import json
import signal
import shutil
import struct

import pytest
from harness import PATIENCE_SECONDS, wait_for
from recording_format import ROWS, chunks, column, read, varint

JOBS = 20
INTEGER, REAL, STRING, BOOLEAN, ADDRESS, LINK = 1, 2, 3, 4, 5, 64


def annotator(kit, mode, plugins="annotator"):
    return ["--plugin-path", kit.plugin("annotator"), "--plugins", plugins, "--set", f"annotator.mode={mode}"]


def packed_lists(data, count):
    """Reads the annotations column as docs/format.md describes it."""
    for _ in range(count):
        (size,) = struct.unpack_from("<H", data)
        entries, data, found = data[2:2 + size], data[2 + size:], {}
        while entries:
            kind, value, track, tid = struct.unpack_from("<B8sIi", entries)
            key, text, entries = entries[17:].split(b"\0", 2)
            (number,) = struct.unpack({REAL: "<d", ADDRESS: "<Q"}.get(kind, "<q"), value)
            found[key.decode()] = (kind, text.decode() if kind == STRING else (track, tid, number) if kind == LINK else number)
        yield found


def annotated_rows(data):
    """The track, the time and the annotations of each row that has any."""
    for plain in (chunk.plain for chunk in chunks(data) if chunk.kind == ROWS and chunk.plain):
        count, at = varint(plain, 1)
        columns, at = [], at + 1
        while at < len(plain):
            (length,) = struct.unpack_from("<I", plain, at)
            columns, at = columns + [plain[at + 4:at + 4 + length]], at + 4 + length
        if len(columns) > 10:
            rows = zip(column("c", columns[0], count), column("c", columns[1], count), packed_lists(columns[10], count))
            yield from (row for row in rows if row[2])


@pytest.mark.parametrize("flags", [[], ["--rotate", 60]], ids=["streamed", "saved"])
def test_links_and_arguments_reach_the_file(kit, flags):
    kit.record(*annotator(kit, "annotates"), *flags, "-o", "jobs.data", "sleep", 0.1)
    (path,) = kit.folder.glob("jobs*.data")
    # The record of who started the process, and with which command line, has annotations too.
    rows = sorted((row for row in annotated_rows(path.read_bytes()) if "parent" not in row[2]), key=lambda row: row[1])
    assert len(rows) == 2 * JOBS
    for job, ((queue, submitted_ns, instant), (_, start_ns, work)) in enumerate(zip(rows[::2], rows[1::2])):
        assert instant == {"job": (INTEGER, -job)} and start_ns == submitted_ns + 1000
        assert work == {"submit": (LINK, (queue, 0, submitted_ns)), "job": (INTEGER, -job), "half": (REAL, job / 2),
                        "path": (STRING, f'/jobs/"{job}"'), "odd": (BOOLEAN, job % 2), "at": (ADDRESS, 2 ** 64 - 1)}
    assert kit.report("tracks", "-i", path).by("tracks", "track")["work"]["count"] == JOBS


@pytest.mark.parametrize("flags, jobs", [([], range(JOBS)), (["--marker", "window"], range(5, 10))], ids=["whole", "spliced"])
def test_links_and_arguments_come_back_in_a_trace(kit, flags, jobs):
    kit.record(*annotator(kit, "annotates"), "-o", "jobs.data", "sleep", 0.1)
    kit.run("export", "jobs.data", *flags, "-o", "jobs.trace").expect()
    events = json.loads((kit.folder / "jobs.trace").read_text())["traceEvents"]
    instants, slices = ([event for event in events if event["name"] == name] for name in ("submitted", "job"))
    assert [event["args"] for event in instants] == [{"job": -job} for job in jobs]
    assert [event["args"] for event in slices] == [
        {"estimated": False, "job": -job, "half": job / 2, "path": f'/jobs/"{job}"', "odd": job % 2 == 1,
         "at": "0xffffffffffffffff"} for job in jobs]
    for phase, ends in (("s", instants), ("f", slices)):
        assert [(event["tid"], event["ts"]) for event in events if (event["ph"], event["name"]) == (phase, "submit")] == \
            [(event["tid"], event["ts"]) for event in ends]


@pytest.mark.needs("perf events")
def test_a_kept_stack_outlives_its_epoch_and_eviction(kit):
    """An interval lets the store evict. The stack that was released shows what would happen without `keep`."""
    process = kit.start(kit.lanetop, "--headless", "--format", "json", "--view", "stacks", "--interval", "1h",
                        "--set", "memory_limit=4M", *annotator(kit, "keeps_a_stack"), kit.workload("shares"), 600)
    # The plugin unwinds from 240,000 different addresses, which takes about 25 s under ASan.
    wait_for((kit.folder / "done").exists, "the plugin to use its old stacks", seconds=4 * PATIENCE_SECONDS)
    process.send_signal(signal.SIGINT)
    result = kit.finish(process)
    assert result.table("stacks")["from_ns"] > 0 and "<kept: 0 sixty; released: 1 1>" in result.notes("stacks")
    lost, kept = sorted((row["stack"] for row in result.rows("stacks")), key=len)
    assert "main;" in kept and "sixty" in kept and "truncated" not in kept and "thirty" not in lost


@pytest.mark.slow
@pytest.mark.needs("perf events")
def test_a_rotated_file_has_no_names_of_an_earlier_period(kit):
    # Other tests run this workload too, and a recording names the tasks that took the target's CPU.
    shutil.copy(kit.workload("shares"), kit.folder / "early")
    script = "./early 0.2; touch first; while [ ! -e last ]; do sleep 0.1; done"
    process = kit.start(kit.lanetop, "record", "--rotate", 1, "-o", "run.data",
                        *annotator(kit, "names_each_second", "+annotator"), "sh", "-c", script)
    wait_for((kit.folder / "first").exists, "the first program to end")
    periods = len(list(kit.folder.glob("run-*.data"))) + 4
    wait_for(lambda: len(list(kit.folder.glob("run-*.data"))) >= periods, "four more periods")
    (kit.folder / "last").touch()
    kit.finish(process).expect()
    files = [read(path.read_bytes()) for path in sorted(kit.folder.glob("run-*.data"))]
    texts = [json.dumps([entry["text"].decode() for entry in lists["strings"] if b"touch first" not in entry["text"]]
                        + [task["name"].decode() for task in lists["tasks"]]) for lists in files]
    for name in ('"sixty"', '"early"', '/early"', '"label of second 0"'):
        assert name in "".join(texts) and name not in texts[periods - 1], name
    assert "label of second" in texts[periods - 1]
