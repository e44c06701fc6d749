"""Unwind tables that are not in the program's own files: in a separate debug file, and in the 32-bit vDSO."""
import subprocess

import pytest
from harness import Stacks
from real_work import perf_record

WHOLE = "_start;.*;main;caller;opaque.*"


def split(kit, *link):
    """Makes the file `program`, and moves its .debug_frame to `debug/program.debug`."""
    built = kit.workload("opaque", "-g", "-fno-asynchronous-unwind-tables")
    (kit.folder / "debug").mkdir()
    for arguments in (["--only-keep-debug", "--compress-debug-sections", built, "debug/program.debug"],
                      ["--strip-debug", *link, built, "program"]):
        subprocess.run(["objcopy", *arguments], cwd=kit.folder, check=True)


def test_a_table_in_a_debug_file_is_found_by_its_link(kit):
    split(kit, "--add-gnu-debuglink=debug/program.debug")
    kit.stacks("./program", 0.15).assert_all("opaque", r"\[truncated\];opaque.*")
    (kit.folder / "debug/program.debug").rename(kit.folder / "program.debug")
    kit.stacks("./program", 0.15).assert_all("opaque", WHOLE)


@pytest.mark.needs("perf")
def test_a_table_in_a_debug_file_is_found_by_its_build_id(kit):
    split(kit)
    kit.stacks("--symdir", "debug", "./program", 0.15).assert_all("opaque", WHOLE)
    perf_record(kit, "-e", "cpu-clock:u", "-F", 999, "--call-graph", "dwarf", "./program", 0.15)
    Stacks(kit.report("stacks", "--symdir", "debug")).assert_all("opaque", WHOLE)


@pytest.mark.needs("32-bit x86")
def test_the_vdso_of_a_32_bit_process(kit):
    (kit.folder / "calls.c").write_text("""#include <time.h>
#include <unistd.h>
int main(void) { while (clock() < CLOCKS_PER_SEC * 0.4) getppid(); }""")
    program = kit.compile(kit.folder / "calls", kit.folder / "calls.c", "-O2", "-m32")
    stacks = kit.stacks(program)
    stacks.assert_all("getppid;__kernel_vsyscall", "_start;.*;main;getppid;__kernel_vsyscall.*", least=5)
    assert "[vdso]" not in stacks.notes
