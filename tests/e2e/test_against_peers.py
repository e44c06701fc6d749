"""The assembly of Debian's own programs against perf and objdump, and --fail-above on real runs."""
import itertools
import re
import subprocess

import pytest
from real_work import command_for, perf_record

# objdump and Capstone spell these differently.
SPELLINGS = {"xchg ax,ax": "nop", "cs nop": "nop", "data16 cs nop": "nop", "movabs": "mov", "rep stos": "rep", "rep movs": "rep"}


def mnemonic(text):
    text = " ".join(text.split())
    return next((ours for theirs, ours in SPELLINGS.items() if text.startswith(theirs)), text.split()[0])


@pytest.mark.slow
@pytest.mark.needs("perf", "objdump")
@pytest.mark.parametrize("name, function", [("sqlite3", "sqlite3VdbeExec"), ("python3", "_PyEval_EvalFrameDefault")])
def test_counts_equal_perf_annotates_and_instructions_equal_objdumps(kit, name, function):
    command = command_for(name, kit.folder) if name == "sqlite3" else ["/usr/bin/python3", "-c", "for i in range(10**7): i + 1"]
    perf_record(kit, "-e", "cpu-clock:u", "-F", 1999, "--", *command)
    result = kit.report("assembly,hotspots", "--function", function)
    rows, path = result.rows("assembly"), result.by("hotspots", "symbol")[function]["dso_path"]
    annotated = kit.finish(kit.start("perf", "annotate", "--stdio", "--show-nr-samples", "--no-source", "-s", function)).out
    theirs = {address: int(count) for count, address in re.findall(r"^ +(\d+) +: +(\w+):", annotated, re.M) if int(count)}
    assert {row["address"]: row["samples"] for row in rows if row["samples"]} == theirs and sum(theirs.values()) > 50
    dump = subprocess.check_output(["objdump", "-d", "-Mintel", "--no-show-raw-insn", f"--disassemble={function}", path],
                                   text=True)
    assert [(row["address"], mnemonic(row["text"])) for row in rows] == \
        [(address, mnemonic(text)) for address, text in re.findall(r"^ +(\w+):\t(.*)", dump, re.M)]


@pytest.mark.measures
def test_fail_above_passes_unchanged_runs_and_fails_a_regression(kit):
    """Seven runs make 21 pairs. The workload goes by its own CPU clock, which stands in for a quiet machine."""
    for run, seconds in enumerate([0.4] * 7 + [0.52]):
        kit.record("-o", run, kit.workload("regress"), seconds)
    unchanged = [kit.run("diff", *pair, "--fail-above", 10).status for pair in itertools.combinations(range(7), 2)]
    assert unchanged.count(0) >= 20 and set(unchanged) <= {0, 3}
    for run in range(7):
        assert re.match(r"CPU time grew by (2[5-9]|3[0-5])%, .* mostly in validate\.\n",
                        kit.run("diff", run, 7, "--fail-above", 10).expect(3).out)
