"""Printing views of a live run, and wrong command lines. tests/replay checks the views themselves."""
import itertools
import re
import subprocess
from pathlib import Path

import pytest
from harness import MS, wait_for
from scenarios import ODD_FUNCTION, ODD_NAMES


def test_defaults_and_where_output_goes(kit):
    text = kit.run("echo", "hello")
    assert re.findall(r"^(\w+),", text.out, re.MULTILINE) == ["summary", "findings", "hotspots", "threads"]
    assert text.out.startswith("hello\n")
    data = kit.run("--format", "csv", "echo", "hello")
    assert data.out.startswith("from_ns,to_ns,dso,symbol,") and "hello\n" in data.err
    assert kit.run("--csv", "-o", "file.csv", "echo", "hello").out == "hello\n"
    assert (kit.folder / "file.csv").read_text().startswith("from_ns,")


def test_a_range_and_filters_apply_to_a_live_run(kit):
    result = kit.json("threads,hotspots", "--from", "20ms", "--to", "1h", "--comms", "one", "--symbols", "renamed",
                      kit.workload("names"), 0.2, "one", "two")
    assert result.table("threads")["from_ns"] == 20 * MS and result.values("threads", "comm") == ["one"]
    assert result.values("hotspots", "symbol self_pct") == [("renamed", 100)]


def test_intervals_cover_the_run(kit):
    result = kit.json("summary", "--interval", 200, "--duration", 1, "--record", "lanetop.data", kit.workload("shares"), 60)
    assert [table["from_ns"] for table in result.tables("summary")][:5] == [step * 200 * MS for step in range(5)]
    assert all(table["to_ns"] == following["from_ns"] for table, following in itertools.pairwise(result.tables("summary")))
    assert sum(table["rows"][0]["samples"] for table in result.tables("summary")) == kit.report("summary").summary["samples"] > 0
    assert kit.run("--csv", "--interval", 100, "--duration", 0.3, "sleep", 9).out.count("from_ns") == 1


@pytest.mark.parametrize("who", ["any", "refused"])
def test_odd_names_of_threads_and_functions_are_collected_unchanged(kit, who):
    program, placeholder = kit.folder / "odd", b"x" * len(ODD_FUNCTION)
    subprocess.run(["objcopy", "--redefine-sym", b"renamed=" + placeholder, kit.workload("names"), program], check=True)
    program.write_bytes(program.read_bytes().replace(placeholder, ODD_FUNCTION))
    target = kit.start_target(program, 600, *ODD_NAMES, who=who)
    wait_for(lambda: {path.read_bytes()[:-1] for path in Path(f"/proc/{target.pid}/task").glob("*/comm")} > set(ODD_NAMES),
             "names")
    result = kit.watch("threads,hotspots", target.pid, who=who)
    assert set(result.values("threads", "comm")) == {"odd", *(name.decode(errors="backslashreplace") for name in ODD_NAMES)}
    assert who == "refused" or ODD_FUNCTION.decode(errors="backslashreplace") in result.by("hotspots", "symbol")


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
