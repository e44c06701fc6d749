"""Values of flags that release 1.0 accepted, and the order in which a command finds mistakes."""
import pytest
from scenarios import game


@pytest.mark.parametrize("number", [2**31, 2**32 + 3, 2**63 - 1])
def test_running_and_snapshot_take_any_positive_number(kit, number):
    kit.open(game())
    assert kit.report("hotspots", "--running", number).rows("hotspots") == []
    assert f"no snapshot of frame {number}" in kit.report("draws", "--snapshot", number).notes("draws")


@pytest.mark.parametrize("command, flag, number", [
    ("report", "--running", 0), ("report", "--running", 2**63), ("report", "--snapshot", 0),
    ("report", "--limit", 2**31), ("record", "--keep", 2**31)])
def test_a_number_out_of_range(kit, command, flag, number):
    kit.run(command, flag, number).assert_refused(2, flag, "out of range")


def test_the_symfs_folder_is_checked_only_when_symbols_are_needed(kit):
    kit.run("report", "--symfs", "missing").assert_refused(1, "lanetop.data")
    kit.open(game())
    kit.run("export", "--format", "snapshot", "-o", "frame", "--symfs", "missing").expect()
    kit.run("report", "--symfs", "missing").assert_refused(2, "symfs")
    kit.run("diff", "lanetop.data", "lanetop.data", "--symfs", "missing").assert_refused(2, "symfs")
    kit.run("--headless", "--symfs", "missing", "--", "true").assert_refused(2, "symfs")


@pytest.mark.parametrize("command", ["report", "view", "export"])
def test_the_flag_f_gets_a_hint_where_a_recording_is_read(kit, command):
    kit.run(command, "-f", "run.data").assert_refused(2, "-f", "-i FILE")


@pytest.mark.parametrize("command", ["", "record", "stat", "view", "report", "diff", "export", "list", "config", "doctor"])
def test_each_help_starts_with_examples_whose_flags_exist(kit, command):
    heading, *lines = kit.run(*command.split(), "--help").out.split("\n\n")[0].splitlines()
    examples = [line[:43].split() for line in lines]
    assert heading == "Examples:" and examples
    assert all(" ".join(words).startswith(f"lanetop {command}".strip()) for words in examples)
    for words in examples:
        flags = [word for word in words[:words.index("./server") if "./server" in words else None] if word.startswith("-")]
        assert all(f" {flag}" in kit.run(*command.split(), "--help").out.split("\n\n", 1)[1] for flag in flags)
