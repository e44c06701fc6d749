"""Stacks through code that has no unwind tables or wrong ones, on fibers, and in 32-bit programs."""
import os
import re
import subprocess

import pytest
from hard_stacks import FIBERS, ROUTINES, X86_ROUTINES, assert_fiber, assert_routines
from harness import IN_LOADER

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
USER_CODE = ["-e", "cpu-clock:u", "-f", 3001, "--no-inline"]


def test_hand_written_assembly(kit):
    stacks = kit.stacks(*USER_CODE, kit.workload("assembly"), 0.4, who="user")
    assert_routines(stacks, ROUTINES | X86_ROUTINES)
    assert "[truncated] in" not in stacks.notes


def test_compiled_code_without_tables_or_frame_pointers(kit):
    stacks = kit.stacks(kit.workload("deep", *NO_TABLES), 3)
    stacks.assert_all("bottom", r"_start;.*;main(;descend){4};bottom.*")


def test_stripped_code_without_tables_is_grouped_by_function(kit):
    program = kit.workload("shares", *NO_TABLES)
    subprocess.run(["strip", "-o", kit.folder / "bare", program], check=True)
    symbols = subprocess.check_output(["nm", program], text=True)
    name = {function: rf"bare\+0x{int(start, 16):x}" for start, function in re.findall(r"(\w+) [tT] (\w+)", symbols)}
    stacks = kit.stacks(*USER_CODE, "./bare", 0.3)
    for function in ("sixty", "thirty", "ten"):
        stacks.assert_all(name[function], f"{name['main']};{name['round_of_work']};{name[function]}(;.*)?")


@pytest.mark.needs("musl-gcc")
@pytest.mark.parametrize("flags", [["-static"], []], ids=["static", "dynamic"])
def test_musl_in_the_main_thread_another_thread_and_a_signal_handler(kit, flags):
    stacks = kit.stacks(*USER_CODE, kit.workload("copies_memory", *flags, compiler="musl-gcc"))
    stacks.assert_all("in_main", "_start;[^;]+;main;in_main;copy_blocks.*")
    stacks.assert_all("in_thread", "^[^;]+;[^;]+;in_thread(;copy_blocks.*)?")
    stacks.assert_all("on_signal", "_start;[^;]+;main;raise;.*;on_signal(;copy_blocks.*)?")
    assert stacks.count("memcpy") > 0.8 * stacks.count("copy_blocks")


@pytest.mark.parametrize("mode, pattern", FIBERS)
def test_a_fiber_is_whole_when_it_reaches_its_entry(kit, mode, pattern):
    assert_fiber(kit.stacks(*USER_CODE, kit.workload("fibers"), mode, 0.1), pattern)


def test_a_return_address_that_leads_nowhere_cuts_the_stack(kit):
    stacks = kit.stacks(*USER_CODE, kit.workload("fibers"), "rubbish", 0.1)
    stacks.assert_all("work", r"^\[truncated\];fiber_that_exits;fiber_main;work(;.*)?")
    assert "/fibers, in code where neither" in stacks.notes and "-fasynchronous" not in stacks.notes


def test_tables_are_advised_only_for_code_that_has_none(kit):
    stacks = kit.stacks(*USER_CODE, kit.workload("fibers", *NO_TABLES), "rubbish", 0.1)
    stacks.assert_all("work", r"^\[truncated\];fiber_that_exits;fiber_main;work(;.*)?")
    assert re.search(r"/fibers, in code that has no unwind table.*-fasynchronous-unwind-tables", stacks.notes)


@pytest.mark.parametrize("flags, advice", [(["dwarf,4096"], {"dwarf,65528"}), (["dwarf,65528"], set()), (["fp"], {"dwarf"})])
def test_one_run_advises_one_call_graph_at_most(kit, flags, advice):
    """A rival for the CPU gives the program switches, whose stacks are cut for a reason of their own."""
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    kit.start(*one_cpu, kit.workload("deep"), 0, 600)
    stacks = kit.stacks("--call-graph", *flags, *one_cpu, kit.workload("deep"), 5000)
    assert "Some stacks are [truncated]" in stacks.notes
    assert set(re.findall(r"Some stacks are \[truncated\][^\n]*?--call-graph ([\w,]+)", stacks.notes)) == advice


@pytest.mark.needs("32-bit x86")
class TestThirtyTwoBits:
    @pytest.mark.parametrize("flags", [[], NO_TABLES, ["-static"]], ids=["tables", "no tables", "static"])
    def test_stacks_reach_main(self, kit, flags):
        stacks = kit.stacks(*USER_CODE, kit.workload("copies_memory", "-m32", *flags), who="user")
        stacks.assert_all("in_main", "_start;.*main;in_main;copy_blocks.*")
        stacks.assert_all("in_thread", "in_thread(;copy_blocks.*)?")
        stacks.assert_all("on_signal", "_start;.*main;.*;on_signal(;copy_blocks.*)?")
        assert "[truncated] in" not in stacks.notes

    def test_a_fiber(self, kit):
        assert_fiber(kit.stacks(*USER_CODE, kit.workload("fibers", "-m32"), "makecontext", 0.1), FIBERS[0][1])

    @pytest.mark.needs("root")
    def test_system_calls_through_the_vdso(self, kit):
        stacks = kit.stacks("--no-inline", kit.workload("storm", "-m32"), "calls", 50000, who="root")
        stacks.assert_all("do_sys_openat2", rf"(main;\w*open\w*;__kernel_vsyscall|{IN_LOADER});.*do_sys_openat2.*")

    def test_frame_pointers(self, kit):
        program = kit.workload("shares", "-m32", "-fno-omit-frame-pointer")
        kit.stacks("--call-graph", "fp", program, 0.2).assert_all("sixty", "main;round_of_work;sixty(;.*)?")

    def test_ptrace_where_perf_is_refused(self, kit):
        stacks = kit.stacks("--ptrace", kit.workload("shares", "-m32"), 0.6, who="refused")
        stacks.assert_all("sixty", "main;round_of_work;sixty(;.*)?", least=5)

    @pytest.mark.parametrize("who", ["root", "user"])
    def test_system_calls_are_told_apart(self, kit, who):
        rows = kit.json("waits", kit.workload("each_wait", "-m32"), 0.5, who=who).rows("waits")
        longest = {row["comm"]: row for row in reversed(rows) if row["comm"] != "each_wait"}
        assert {comm: (row["kind"], row["site"]) for comm, row in longest.items()} == \
            {kind: (kind, "wait_as") for kind in ("mutex", "io", "poll", "sleep")}
