"""The printed views: their columns, formats, ranges and filters."""
import csv
import io
import re
import subprocess

import pytest
from harness import MS
from recording_format import write

COLUMNS = {
    "summary": "start_monotonic_ns duration_ns cpu_ns processes threads samples truncated_samples lost_samples"
               " lost_events own_cpu_ns",
    "hotspots": "dso symbol samples self total self_pct total_pct",
    "threads": "pid tid comm running_ns runnable_ns sleeping_ns blocked_ns switches",
    "cpus": "cpu pid tid comm running_ns",
    "slices": "pid tid comm state start_ns duration_ns cpu priority freq_khz waker_tid",
    "counters": "track role unit min mean max p95 last",
}


def read_csv(result):
    return list(csv.DictReader(io.StringIO(result.out, newline="")))


@pytest.mark.parametrize("view", COLUMNS)
def test_every_view_in_every_format(kit, view):
    command = ["--view", view, kit.workload("burst"), 0.1, 0.3]
    table = kit.run("--format", "json", *command).table(view)
    assert list(table) == ["schema", "view", "from_ns", "to_ns", "estimated", "notes", "rows"] and table["schema"] == 1
    wanted = COLUMNS[view].split()
    assert list(table["rows"][0])[:len(wanted)] == wanted
    rows = read_csv(kit.run("--csv", *command))
    assert list(rows[0]) == ["from_ns", "to_ns", *table["rows"][0]] and all(None not in row for row in rows)
    assert re.search(rf"^{view}, 0.000s to 0.\d+s\n  .*\n  .*\d", kit.run(*command).out, re.MULTILINE)


def test_defaults_and_where_output_goes(kit):
    text = kit.run("echo", "hello")
    assert re.findall(r"^(\w+),", text.out, re.MULTILINE) == ["summary", "findings", "hotspots", "threads"]
    assert text.out.startswith("hello\n")
    data = kit.run("--format", "csv", "echo", "hello")
    assert data.out.startswith("from_ns,to_ns,dso,symbol,") and "hello\n" in data.err
    assert kit.run("--csv", "-o", "file.csv", "echo", "hello").out == "hello\n"
    assert (kit.folder / "file.csv").read_text().startswith("from_ns,")


def test_limit(kit):
    command = ["--view", "slices", kit.workload("burst"), 9, 0.6]
    assert len(read_csv(kit.run("--csv", *command))) > 30
    assert len(read_csv(kit.run("--csv", "--limit", 4, *command))) == 4
    text = kit.run(*command).out
    assert len(re.findall(r"^ +\d+ +\d+ ", text, re.MULTILINE)) == 30 and "more; --limit 0" in text


def test_a_long_view_is_whole(kit):
    result = kit.json("slices,threads", "--plugins", "thread_states", kit.workload("states"), "flood", 0.4)
    running = [row for row in result.rows("slices") if row["state"] == "running"]
    assert len(running) == sum(row["switches"] for row in result.rows("threads")) > 1000


def test_range(kit):
    result = kit.json("summary,hotspots,threads,slices", "--from", "200ms", "--to", 0.9, kit.workload("burst"), 0.4, 1.2)
    assert (result.table("hotspots")["from_ns"], result.table("hotspots")["to_ns"]) == (200 * MS, 900 * MS)
    assert result.rows("hotspots")[0]["symbol"] == "the_burst"
    assert sum(row["duration_ns"] for row in result.rows("slices")) == result.summary["duration_ns"] == 700 * MS
    start, end = (int(time) - result.summary["start_monotonic_ns"] for time in re.findall(r"\d+", result.err)[-2:])
    assert 400 * MS < start < end < 900 * MS
    assert "the_burst" not in kit.json("hotspots", "--to", "300000us", kit.workload("burst"), 0.4, 0.6).out
    assert "is empty" in kit.json("hotspots", "--from", "1h", "true").notes("hotspots")


def test_filters_and_sort_keys(kit):
    target = kit.start_target(kit.workload("names"), 60, "one", "two")
    other = kit.start_target(kit.workload("shares"), 60)

    def ask(*flags, view="hotspots"):
        return kit.json(view, "-p", f"{target.pid},{other.pid}", "--duration", 0.4, *flags)

    tid = ask(view="threads").by("threads", "comm")["two"]["tid"]
    for flags, comms in ((["--pids", other.pid], {"shares"}), (["--tids", tid], {"two"}),
                         (["--comms", "one,shares"], {"one", "shares"}), (["--dsos", "names"], {"one", "two"}),
                         (["--dsos", kit.workload("shares")], {"shares"}), (["--symbols", "sixty;ten"], {"shares"})):
        rows = ask("--sort", "comm,pid,tid,symbol", "-n", *flags).rows("hotspots")
        assert {row["comm"] for row in rows} == comms and list(rows[0])[:4] == ["comm", "pid", "tid", "symbol"]
        assert sum(row["self_pct"] for row in rows) == pytest.approx(100, abs=0.01)
        assert [row["self"] for row in rows] == sorted((row["self"] for row in rows), reverse=True)
    assert all(row["self_pct"] >= 20 for row in ask("--percent-limit", 20).rows("hotspots"))
    assert "cannot apply --symbols" in ask("--symbols", "x", view="threads").notes("threads")
    result = ask("--cpu", 0, view="cpus,summary")
    assert {row["cpu"] for row in result.rows("cpus")} == {0}
    assert result.summary["samples"] <= result.summary["duration_ns"] / MS + 3


def test_intervals_cover_the_run(kit):
    result = kit.json("summary", "--interval", 200, "--duration", 1, kit.workload("shares"), 60)
    assert [table["from_ns"] for table in result.tables("summary")][:5] == [step * 200 * MS for step in range(5)]
    assert all(table["rows"][0]["samples"] for table in result.tables("summary")[1:5])
    assert kit.run("--csv", "--interval", 100, "--duration", 0.3, "sleep", 9).out.count("from_ns") == 1


THREAD_NAMES = [b"a b) R (c", b'q"u,o\'t\\e', b"line\nbreak", b"\x1b[2J\x1b]0;x\x07", b"bad\xff\xfebytes", b"=1+cmd|x",
                "日本語\u202e".encode()]
SHOWN = ["a b) R (c", 'q"u,o\'t\\e', "line\\nbreak", "\\x1b[2J\\x1b]0;x\\x07", "bad\\xff\\xfebytes", "=1+cmd|x",
         "日本語\\xe2\\x80\\xae"]
FUNCTION_NAME = b'=f(a, "b")\n\x1b[31m\xff'


@pytest.fixture
def odd_program(kit):
    subprocess.run(["objcopy", "--redefine-sym", "renamed=" + "x" * len(FUNCTION_NAME), kit.workload("names"),
                    kit.folder / "odd"], check=True)
    binary = (kit.folder / "odd").read_bytes()
    (kit.folder / "odd").write_bytes(binary.replace(b"x" * len(FUNCTION_NAME), FUNCTION_NAME))
    return [kit.folder / "odd", 0.1, *THREAD_NAMES]


def assert_harmless(raw):
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", raw.decode())


@pytest.mark.parametrize("who", ["any", "refused"])
def test_odd_names_stay_text_in_json(kit, odd_program, who):
    result = kit.json("threads,hotspots", *odd_program, who=who)
    assert_harmless(result.raw)
    assert {name.decode(errors="backslashreplace") for name in THREAD_NAMES} < set(result.by("threads", "comm"))
    assert who == "refused" or result.rows("hotspots")[0]["symbol"] == FUNCTION_NAME.decode(errors="backslashreplace")


def test_odd_names_stay_text_in_csv_and_text(kit, odd_program):
    result = kit.run("--csv", "--sort", "comm,symbol", *odd_program)
    assert_harmless(result.raw)
    rows = read_csv(result)
    assert {"a b) R (c", 'q"u,o\'t\\e', "line\nbreak", "'=1+cmd|x"} < {row["comm"] for row in rows}
    assert rows[0]["symbol"] == "'=f(a, \"b\")\n\\x1b[31m\\xff"
    assert not any(value.startswith(("=", "+", "@")) for row in rows for value in row.values())
    text = kit.run(*odd_program)
    assert_harmless(text.raw)
    assert all(name in text.out for name in SHOWN)


def test_odd_names_stay_text_on_the_screen(kit, terminal, odd_program):
    terminal.start("sh", "-c", 'printf "\\033]0;pwned\\007\\033[2Jplain\\n"; exec "$@"', "sh", *odd_program, size=(160, 50))
    terminal.wait("ENDED")
    terminal.wait(re.escape('=f(a, "b")\\n\\x1b[31m\\xff'))
    terminal.keys("3")
    terminal.wait("RUNNABLE")
    assert all(name in terminal.text() for name in SHOWN)
    terminal.keys("{", "{", "{")
    terminal.wait(re.escape("\\x1b]0;pwned\\x07\\x1b[2Jplain"))
    assert terminal.property("pane_title") not in ("x", "pwned")


@pytest.mark.parametrize("flags, words", [
    (["--frobnicate"], ["unknown flag --frobnicate"]),
    (["--durations", "1"], ["nearest is --duration"]),
    (["-Z"], ["unknown flag -Z"]),
    (["--paused=1"], ["takes no value"]),
    (["--preset", "profil"], ["unknown preset", "'profile'"]),
    (["--plugins", "cpu_sample"], ["unknown plugin", "'cpu_sampler'"]),
    (["--plugins", ""], ["no plugin"]),
    (["-e", "cpu-clok"], ["unknown event", "'cpu-clock'"]),
    (["-e", "\x1b[2J"], ["\\x1b[2J"]),
    (["--view", "thread"], ["unknown view", "'threads'"]),
    (["--sort", "dso,colour"], ["'colour'", "symbol"]),
    (["--format", "xml"], ["text, csv, json"]),
    (["--csv", "--view", "cpus,threads"], ["one view"]),
    (["-f", "0"], ["-f", "from 1 to 100000"]),
    (["-f", "99999999999999999999"], ["out of range"]),
    (["-c", "0"], ["out of range"]),
    (["--poll", "1001"], ["from 1ms to 1s"]),
    (["--duration", "-1"], ["--duration", "out of range"]),
    (["--duration", "nan"], ["out of range"]),
    (["--delay", "5x"], ["out of range"]),
    (["--from", "2", "--to", "1"], ["--from"]),
    (["--cpu", "1000"], ["--cpu", "online"]),
    (["--pids", "a"], ["--pids"]),
    (["--percent-limit", "101"], ["0 to 100"]),
    (["--call-graph", "lbr"], ["dwarf|fp|none"]),
    (["--call-graph", "dwarf,999999"], ["65528"]),
    (["--set", "memory_limit=1K"], ["out of range"]),
    (["--set", "cpu_sampler.frequncy=1"], ["'frequency'"]),
    (["--set", "oops"], ["section.key=value"]),
    (["--config", "missing.ini"], ["missing.ini"]),
    (["--plugin-path", "missing"], ["plugin folder"]),
    (["-p", "1"], ["not both"]),
])
def test_wrong_usage(kit, flags, words):
    kit.run(*flags, "touch", "ran").assert_refused(2, *words)
    assert not (kit.folder / "ran").exists()


def test_missing_parts(kit):
    kit.run("record").assert_refused(2, "nothing to profile")
    kit.run("--view").assert_refused(2, "needs a value")
    kit.run("list", "event").assert_refused(2, "'events'")
    kit.run("doctor", "--duration", 1).assert_refused(2, "does not go with")


def test_output_that_cannot_be_written(kit):
    kit.run("-o", "no/folder", "touch", "ran").assert_refused(1, "no/folder")
    assert not (kit.folder / "ran").exists()
    kit.run("-o", "/dev/full", "true").assert_refused(1, "No space left")
    (kit.folder / "earlier").write_text("kept")
    assert kit.run("-o", "earlier", "no-such-command").status == 127 and (kit.folder / "earlier").read_text() == "kept"


def test_waits_in_different_stretches_of_a_marker_stay_apart(kit):
    strings = ["p", "marker", "wait", "mutex", "step", "first", "second"]
    plugin, marker, wait, mutex, step, first, second = range(1, 8)
    resumed, none = 1, 5
    steps = [(1, 20, 0, 0, step), (1, 30, none, 0, 0), (1, 60, 0, 0, step), (1, 70, none, 0, 0), (1, 80, 0, 0, step),
             (1, 85, none, 0, 0), (2, 10, 0, 0, first), (2, 40, none, 0, 0), (2, 50, 0, 0, second), (2, 75, 0, resumed, second)]
    (kit.folder / "lanetop.data").write_bytes(write(
        100 * MS, [(track, ms * MS, state, flags, 0, label, 0, 0, -1, 0) for track, ms, state, flags, label in steps],
        strings=list(enumerate(strings, 1)), tasks=[(task, 1, 7, tid, 0, 100 * MS, "t", 0) for task, tid in ((1, 0), (2, 7))],
        tracks=[(1, 4, 0, 2, -1, 0, plugin, marker, marker, 0, 0), (2, 4, 0, 2, -1, 0, plugin, mutex, wait, 0, 0)]))
    rows = kit.report("waits", "--marker", "step").rows("waits")
    assert {row["object"]: (row["waits"], row["wait_ns"]) for row in rows} == {"first": (1, 10 * MS), "second": (1, 15 * MS)}


@pytest.mark.parametrize("times_ms", [(20, 60), (60, 20)])
def test_the_snapshot_of_a_range_may_be_any_processes(kit, times_ms):
    strings = ["frame.snapshot", "begin", "draw\tdraw=1", *(f"end\tframe={ms}" for ms in times_ms)]
    (kit.folder / "lanetop.data").write_bytes(write(
        100 * MS, [(pid, ms * MS, 0, 0, 0, label, 0, 0, -1, 0) for pid, ms in enumerate(times_ms, 1)
                   for label in (2, 3, 3 + pid)],
        strings=list(enumerate(strings, 1)), tasks=[(pid, pid, pid, 0, 0, 100 * MS, "t", 0) for pid in (1, 2)],
        tracks=[(pid, 6, 0, pid, -1, 0, 1, 1, 1, 0, 0) for pid in (1, 2)]))
    assert [kit.report("draws", "--to", to).rows("draws")[0]["frame"] for to in ("10ms", "40ms", "80ms")] == [20, 20, 60]
