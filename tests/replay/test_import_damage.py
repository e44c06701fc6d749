"""Other tools' files that are compressed, cut, damaged, past a limit, or of a kind that lanetop does not read."""
import gzip
import json
import random
import subprocess
import zlib

import pytest
from harness import MS
from scenarios import shop
from traces import FOLDED, chrome_events, every_format, ftrace, perfetto, perfetto_packets, pprof, write

FILES = every_format()
VIEWS = "summary,hotspots,markers,threads"


def rows(result):
    return [[{**row, "target": None} for row in result.rows(view)] for view in VIEWS.split(",")]


@pytest.mark.parametrize("name", [*FILES, "recording"])
def test_any_file_may_be_gzipped_and_come_from_a_pipe(kit, name):
    data = FILES.get(name) or shop().data()
    expected = rows(write(kit, data).report(VIEWS))
    assert rows(write(kit, gzip.compress(data[:99]) + gzip.compress(data[99:])).report(VIEWS)) == expected
    process = kit.start(kit.lanetop, "report", "--format", "json", "--view", VIEWS, "-i", "-", stdin=subprocess.PIPE)
    process.stdin.write(data)
    assert rows(kit.finish(process).expect()) == expected


@pytest.mark.parametrize("name", ["ftrace", "chrome", "folded"])
def test_text_from_windows(kit, name):
    expected = rows(write(kit, FILES[name]).report(VIEWS))
    for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
        result = write(kit, ("\ufeff" + FILES[name].decode().replace("\n", "\r\n")).encode(encoding)).report(VIEWS)
        assert rows(result) == expected and not result.notes("markers").count("file")


def damaged(data, at):
    return data[:at] + b"\xff" * 9 + data[at + 9:]


def cut_gzip():
    packer = zlib.compressobj(wbits=31)
    return packer.compress(b"main;a 3\n") + packer.flush(zlib.Z_FULL_FLUSH)


TRACE = perfetto(perfetto_packets() + perfetto_packets()[2:] * 4)
JSON = json.dumps({"traceEvents": chrome_events()})
SECOND_PACKET = len(perfetto(perfetto_packets()[:1]))


@pytest.mark.parametrize("data, view, column, total, words", [
    (TRACE[:SECOND_PACKET + 40], "threads", "running_ns", 75 * MS, "is cut short"),
    (damaged(TRACE, SECOND_PACKET), "processes", "ppid", 1, f"damaged near byte {SECOND_PACKET}"),
    (damaged(TRACE, SECOND_PACKET + 6), "threads", "running_ns", 75 * MS, f"damaged near byte {SECOND_PACKET}"),
    (TRACE + perfetto([{50: b"junk"}]), "threads", "running_ns", 175 * MS,
     "damaged near"),
    (JSON[:JSON.index('"B"')], "markers", "count", 2, "is cut short"),
    (JSON.replace('"B"', "B"), "markers", "count", 2, "not valid JSON at byte"),
    (JSON.replace('"ts": 5000', '"ts": 1e300').replace("[", "[7, "), "markers", "count", 7, "impossible"),
    (ftrace()[:-50], "threads", "running_ns", 165 * MS, "cut short"),
    (ftrace().replace("sched_waking: comm=Render", "\0\n?\n"), "threads", "running_ns", 175 * MS,
     "Line 8 of the file is not an event"),
    (FILES["systrace"][:FILES["systrace"].index(b"5.100000")], "threads", "running_ns", 165 * MS, "cut short"),
    (pprof()[:-3], "hotspots", "samples", 4, "cut short or damaged"),
    (FOLDED + "no count\n" + "x" * 5_000_000 + " 1\nlast 1", "hotspots", "samples", 12, "Line 8 of the file is not a stack"),
    (cut_gzip(), "hotspots", "samples", 3, "its gzip data are cut short"),
], ids=range(13))
def test_what_is_valid_is_shown_with_a_note(kit, data, view, column, total, words):
    result = write(kit, data).report(view, "--limit", 0)
    assert sum(value or 0 for value in result.values(view, column)) == total and words in result.notes(view)


@pytest.mark.parametrize("name", FILES)
def test_random_damage_never_crashes(kit, name):
    numbers, data = random.Random(name), FILES[name].replace(b"x" * 70000, b"")
    statuses = set()
    for _ in range(6):
        changed = bytearray(data[:numbers.choice([len(data), numbers.randrange(len(data))])] or b"?")
        for _ in range(3):
            changed[numbers.randrange(len(changed))] = numbers.randrange(256)
        result = write(kit, bytes(changed)).run("report", "--view", VIEWS + ",findings,slices,counters")
        assert result.status == 0 or result.status == 1 and "lanetop.data" in result.err
        statuses.add(result.status)
    assert 0 in statuses


def test_limits_are_refused_at_once(kit):
    blanks = gzip.compress(b" " * 2 ** 24)
    for data, words in ((gzip.compress(b'[{"a":') + blanks * 4000, "over 200 times its size"),
                        (perfetto([{50: zlib.compress(b"\x0a\x00" * 2 ** 25, 9)}]), "over 200 times its size"),
                        ('[{"a":' + "[" * 10 ** 6, "over 2,000 levels deep")):
        write(kit, data).run("report").assert_refused(1, "lanetop.data", words)


@pytest.mark.parametrize("data, words", [
    (b"PK\3\4....", "a zip archive"), (gzip.compress(gzip.compress(b"a 1\n")), "a gzip file inside another"),
    (b"\x17\x08Dtracing6\0", "trace-cmd report"), (b"*version\n3\n", "a method trace of ART"), (b"OHOSPROF\0", "htrace"),
    (b"TRACE:\nx\x9c", "record without -z"), (b"FLR\0\0\2", "Java Flight Recording"),
    (b"heap profile: 1: 2", "pprof's old formats"),
    (b"shop 7 5.000001: 1 cycles: \n\tffffffff81 f (k)\n", "perf script"), ({"shared": {"frames": []}}, "speedscope"),
    ({"meta": {}, "threads": []}, "Firefox Profiler"), ({"head": {"selfSize": 0}}, "heap profile of V8"),
    ({"name": "a package"}, "is JSON, but has neither"), ("<!DOCTYPE html>\n<p>Hello", "a web page without"),
    ("# tracer: nop\n", "has none of the events"), (perfetto([{37: {1: 0}}] * 2), "only a heap profile"),
    ("The answer is 42\nand more text\n", "not a lanetop recording"),
], ids=range(17))
def test_a_format_that_is_not_read_is_named(kit, data, words):
    write(kit, data).run("report").assert_refused(1, "lanetop.data", words)


def test_names_stay_text(kit):
    name = '</script>\x1b[2J"\n'
    write(kit, [{"ph": "X", "name": name, "ts": 0, "dur": 1, "pid": name, "tid": name}])
    assert kit.report("slices").values("slices", "comm label") == [(name, name)]
    assert "\x1b" not in kit.run("report", "--view", "slices,processes,markers").expect().out


def test_json_that_is_invalid_before_its_first_event(kit):
    write(kit, '{"traceEvents": [{"ph": "X", "ts": NaN}]}').run("report").assert_refused(1, "not valid JSON at byte 3")
