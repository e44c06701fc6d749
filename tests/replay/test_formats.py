"""Text, CSV and JSON: their layout, their limits, and names that could harm a terminal or a spreadsheet."""
import csv
import io
import json
import re

import pytest
from builder import SLICES, Recording
from debug_program import DebugProgram
from harness import MS
from scenarios import ODD_FUNCTION, ODD_NAMES, counted, deadlock, game, odd_names, server, shop


def read_csv(result):
    return list(csv.DictReader(io.StringIO(result.expect().out, newline="")))


def as_cell(value):
    """How CSV writes a value that JSON has."""
    if isinstance(value, float):
        return pytest.approx(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).replace("\x1b", "\\x1b")


def test_every_view_has_the_same_rows_in_csv_as_in_json(kit):
    """A new view needs a scenario in which it has rows."""
    unseen = set(kit.run("list", "views", "--format", "json").values("views", "name"))
    other = Recording(10)
    other.track(SLICES, "jobs").slice(1, 2, "job")
    for recording in (shop(), game(), server(), deadlock(), counted(), other, DebugProgram(kit).recording()):
        result = kit.open(recording).report(",".join(unseen), "--function", "outer")
        for view in [view for view in unseen if result.rows(view)]:
            unseen.remove(view)
            table, rows = result.table(view), read_csv(kit.run("report", "--csv", "--view", view, "--function", "outer"))
            assert list(table) == ["schema", "view", "from_ns", "to_ns", "estimated", "notes", "rows"] and table["schema"] == 1
            for row, expected in zip(rows, table["rows"], strict=True):
                expected = {"from_ns": table["from_ns"], "to_ns": table["to_ns"], **expected}
                assert list(row) == list(expected), view
                assert {name: float(cell) if isinstance(expected[name], float) else cell for name, cell in row.items()} == \
                    {name: as_cell(value) for name, value in expected.items()}, view
            assert re.match(rf"{view}, 0\.000s to \d\.\d+s\n +\S.*\n +\S",
                            kit.run("report", "--view", view, "--function", "outer").out)
    assert not unseen


def test_the_layout_of_text(kit):
    assert kit.open(shop()).run("report", "--view", "threads,hotspots", "--comms", "shop,logger").out == """\
threads, 0.000s to 1.000s
  PID  TID  COMM    RUNNING  RUNNABLE  SLEEPING  BLOCKED  SWITCHES  UNKNOWN  LOCK_WAIT  IO_WAIT
  100  100  shop      310ms    30.0ms     560ms    100ms         3        0          0    100ms
  200  200  logger   45.0ms    10.0ms     945ms        0         1        0          0        0

hotspots, 0.000s to 1.000s
  SAMPLES    SELF   TOTAL  SELF%  TOTAL%  DSO       SYMBOL
      150   150ms   150ms  42.3%   42.3%  shop      parse
       80  80.0ms  80.0ms  22.5%   22.5%  shop      report
       50  50.0ms  50.0ms  14.1%   14.1%  [kernel]  vfs_read
       45  45.0ms  45.0ms  12.7%   12.7%  logger    flush
       30  30.0ms  30.0ms   8.5%    8.5%  shop      start_workers
"""


def test_the_default_views_depend_on_the_recording(kit):
    def views(recording):
        return re.findall(r"^(\w+), \d", kit.open(recording).run("report").out, re.MULTILINE)
    assert views(shop()) == ["summary", "findings", "hotspots", "threads"]
    assert "stat" in views(counted()) and "frames" in views(game())
    assert kit.run("report", "--csv").out.startswith("from_ns,to_ns,dso,symbol,")


def test_text_has_30_rows_unless_a_limit_is_given(kit):
    """The game has two GPU passes in each of its 46 frames."""
    def count(*flags):
        return len(re.findall(r"^[\d ,]*\b300\b", kit.run("report", "--view", "passes", *flags).out, re.MULTILINE))
    kit.open(game())
    assert [count(), count("--limit", 4), count("--limit", 0), count("--csv"), count("--csv", "--limit", 4)] == [30, 4, 92, 92, 4]
    assert re.search(r"\b62 more.*--limit 0", kit.run("report", "--view", "passes").out)


def test_a_long_view_is_whole_even_under_a_low_memory_limit(kit):
    run = Recording(4000, plugins=["thread_states"], cpus=1)
    thread = run.process("busy", pid=7).main
    for _ in range(20_000):
        thread.runs(0.125).sleeps(0.075)
    rows = kit.open(run).report("slices", "--set", "memory_limit=1M").values("slices", "start_ns duration_ns")
    assert rows == \
        [(200_000 * turn + start, length) for turn in range(20_000) for start, length in ((0, 125_000), (125_000, 75_000))]


def test_long_output_has_each_row_once_and_in_order(kit):
    """Long output is written in pieces. Three tracks have rows at the same times, so a piece ends among such rows."""
    run, turns = Recording(3000, plugins=()), range(3000)
    for name in "abc":
        run.level(name, {time: time % 7 for time in turns})
        for time in turns:
            run.track(SLICES, name.upper()).slice(time, time + 1, f"job {time}")
    kit.open(run)
    for view, names, last, expected in (("series", "abc", "value", lambda time: time % 7),
                                        ("slices", "ABC", "label", "job {}".format)):
        for rows in (kit.report(view).rows(view), read_csv(kit.run("report", "--csv", "--view", view))):
            found = [(int(row["start_ns"]), row["track"], int(row["duration_ns"]), str(row[last])) for row in rows]
            assert sorted(found) == [(time * MS, name, MS, str(expected(time))) for time in turns for name in names]
            assert [row[0] for row in found] == sorted(row[0] for row in found)
    trace = kit.run("export", "--format", "trace").expect().out
    events = json.loads(trace)["traceEvents"]
    assert len(trace) > 1 << 20
    assert sorted((event["ts"], event["name"]) for event in events if event["ph"] == "X") == \
        [(time * 1000, f"job {time}") for time in turns for _ in "ABC"]
    assert sorted((event["ts"], event["name"], event["args"]["value"]) for event in events if event["ph"] == "C") == \
        [(time * 1000, name, time % 7) for time in turns for name in "abc"]


def test_loading_a_large_recording_shows_progress(kit):
    data = shop().data()
    (kit.folder / "large").write_bytes(data + data[16:] * (5_000_000 // len(data)))
    assert re.search(r"loading large: \d+% of [\d.]+M", kit.report("summary", "large").err)


def assert_harmless(result):
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", result.out)


def test_odd_names_stay_text_in_json(kit):
    result = kit.open(odd_names()).report("threads,hotspots")
    assert_harmless(result)
    assert set(result.values("threads", "comm")) == {"odd", *(name.decode(errors="backslashreplace") for name in ODD_NAMES)}
    assert result.values("hotspots", "symbol") == [ODD_FUNCTION.decode(errors="backslashreplace")]


def test_odd_names_stay_text_in_csv_and_are_no_formulas(kit):
    result = kit.open(odd_names()).run("report", "--csv", "--sort", "comm,symbol")
    assert_harmless(result)
    rows = read_csv(result)
    assert {row["comm"] for row in rows} == set(ODD_NAMES.values()) - {"line\\nbreak", "=1+cmd|x"} | {"line\nbreak", "'=1+cmd|x"}
    assert {row["symbol"] for row in rows} == {"'=f(a, \"b\")\n\\x1b[31m\\xff"}


def test_odd_names_are_escaped_in_text(kit):
    result = kit.open(odd_names()).run("report")
    assert_harmless(result)
    assert [name for name in ODD_NAMES.values() if name not in result.out] == []
