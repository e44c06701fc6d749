"""Code that a program has copied or remapped gets the names and the unwind table of its file."""
import os

import pytest
from harness import Stacks

# The program's first segment then has both its header and its code.
BUILT = ["-no-pie", "-Wl,-z,noseparate-code,-z,max-page-size=65536", "-fno-ipa-icf"]
SLOW = pytest.mark.slow


@pytest.mark.parametrize("how", ["in-place", "elsewhere", "mremap", pytest.param("unaligned", marks=SLOW),
                                 pytest.param("mapped-twice", marks=SLOW), pytest.param("mremap-over-memory", marks=SLOW)])
def test_large_copies_in_a_launched_program(kit, how):
    stacks = kit.stacks(kit.workload("copied", *BUILT), how, 0.4)
    stacks.assert_all("inner", "main;run;outer;inner.*", least=100)
    assert "no names" not in stacks.notes


@pytest.mark.needs("ptrace between a user's processes")
@pytest.mark.parametrize("how, who, pattern", [
    ("in-place", "user", "outer;inner"), ("memfd-with-header", "any", "outer;inner"), ("function", "any", "small_one"),
    pytest.param("memfd", "user", "outer;inner", marks=SLOW)])
def test_copies_made_before_attaching(kit, how, who, pattern):
    target = kit.start(kit.workload("copied", *BUILT), how, 60, who=who)
    assert target.stdout.readline()
    stacks = Stacks(kit.watch("stacks", target.pid, who=who))
    stacks.assert_all(pattern, f"main;run;{pattern}.*", least=100)
    assert not stacks.having(r"run;\[unknown\]")


@SLOW
def test_a_copy_that_is_overwritten_loses_its_name(kit):
    """The samples around the change have no name, since lanetop reads the bytes a moment after it takes them."""
    stacks = kit.stacks(kit.workload("copied", *BUILT), "replaced", 0.8)
    everything = stacks.count("run")
    assert all(0.2 * everything < stacks.count(name) < 0.56 * everything for name in ("small_one", "small_two"))


@pytest.mark.parametrize("how", ["twin", *["patched"] * (os.uname().machine == "x86_64")])
def test_no_name_is_guessed(kit, how):
    """One copy equals two functions, and the other differs from its function in one bit."""
    stacks = kit.stacks(kit.workload("copied", *BUILT), how, 0.3)
    assert stacks.count(r"\[unknown\]") > 100 and not stacks.having("(small|twin)_(one|two)")
