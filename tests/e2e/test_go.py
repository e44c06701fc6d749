"""Go's stacks must keep their true callers wherever its runtime switches stacks. LANETOP_GO can name another Go."""
import os
import platform
import struct
from pathlib import Path

import pytest
from go_stacks import INTO_C, MAIN, TRUE_STACKS, assert_true_stacks, build, whole_share
from harness import MS, PATH, Stacks

FLAGS = ("--preset", "hotspots", "--no-inline", "-f", 3001)
PERF_EVENT_PROGRAM = "prog_type:\t7\n"
on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="on arm64, Go's runtime breaks the chain")
needs_go = pytest.mark.needs("go")
slow = pytest.mark.slow


def built(kit, name, *flags):
    program = kit.installed / name
    return program if program.exists() else build(program, *flags, go=os.environ.get("LANETOP_GO", "go"), PATH=PATH,
                                                  GOCACHE=kit.installed / "go-cache")


@pytest.fixture
def program(kit):
    return built(kit, "go_switches")


@needs_go
@pytest.mark.needs("root")
@pytest.mark.parametrize("mode", [mode if mode in ("callback", "churn", "deep") else pytest.param(mode, marks=slow)
                                  for mode in TRUE_STACKS if mode != "keeps"])
def test_root_gets_every_caller(kit, program, mode):
    assert_true_stacks(kit.stacks(*FLAGS, program, mode, 0.4, who="root"), mode)


@needs_go
@on_x86_64
@pytest.mark.parametrize("who", ["user"])
@pytest.mark.parametrize("mode, seconds", [("keeps", 0.4), pytest.param("signal", 2, marks=slow)])
def test_the_chain_of_frame_pointers_is_enough_for_a_user(kit, program, who, mode, seconds):
    """A signal's time is mostly the kernel's, which a user cannot sample, so few samples fall in its handler."""
    assert_true_stacks(kit.stacks(*FLAGS, program, mode, seconds, who=who), mode, least_whole=0.9)


@needs_go
@pytest.mark.parametrize("who", ["user"])
def test_callers_that_a_sample_does_not_show_are_not_guessed(kit, program, who):
    stacks = kit.stacks(*FLAGS, program, "callback", 0.3, who=who)
    assert whole_share(stacks, r"clobber_\w+", "no stack") == 0
    assert "runs as root" in stacks.notes
    relay = rf"{INTO_C.removesuffix(';runtime.asmcgocall')};runtime.systemstack_switch;\[unknown\];runtime.cgocallback"
    assert whole_share(stacks, "main.spin", rf"{MAIN};main.main.func3;{relay};.*;{relay};.*;main.back_(?P=side)") >= 0.9


@slow
@needs_go
@pytest.mark.needs("root")
def test_a_stripped_program_keeps_its_go_callers(kit):
    stacks = kit.stacks(*FLAGS, built(kit, "go_stripped", "-ldflags=-s -w"), "clobbers", 0.3, who="root")
    assert whole_share(stacks, "getppid", rf"{MAIN};main.main.func2;{INTO_C};[^;]+;[^;]+;getppid") >= 0.97


@needs_go
@pytest.mark.needs("root")
def test_go_is_noticed_after_attaching(kit, program):
    target = kit.start(program, "clobbers", 600, who="root")
    stacks = Stacks(kit.watch("stacks", target.pid, *FLAGS, work_ns=600 * MS, who="root"))
    assert_true_stacks(stacks, "clobbers", least_whole=0.3)


@needs_go
@pytest.mark.needs("root")
def test_only_go_programs_get_the_bpf_program(kit, program):
    def has_it(*command):
        lanetop = kit.start_collecting("--headless", *command, who="root")
        return any(PERF_EVENT_PROGRAM in read_if_open(path) for path in Path(f"/proc/{lanetop.pid}/fdinfo").iterdir())

    def read_if_open(path):
        try:
            return path.read_text()
        except FileNotFoundError:
            return ""

    assert (has_it(program, "keeps", 600), has_it(kit.workload("shares"), 600)) == (True, False)


def with_table(kit, section, *flags):
    return kit.workload("go_table", "-s", f'-DSECTION="{section}"', *flags)


@pytest.mark.needs("ld.lld")
@pytest.mark.parametrize("section, flags", [(".gopclntab", ["-no-pie"]), (".data.rel.ro.gopclntab", ["-fuse-ld=lld"]),
                                            (".gopclntab", ["-fuse-ld=lld", "-DMODULE_DATA"])])
def test_the_function_table_is_found_in_each_layout(kit, section, flags):
    """Unlike GNU's linker, lld leaves a pointer zero until it is relocated."""
    stacks = kit.stacks(*FLAGS, with_table(kit, section, *flags))
    stacks.assert_all("main.spin", "__libc_start_call_main;[^;]+;main.spin.*")


@slow
@pytest.mark.parametrize("at", [8, 24, 32, 56, 64, 100, 128], ids=["count", "text", "names", "values", "index", "record", "size"])
def test_a_damaged_function_table_costs_at_most_names_and_callers(kit, at):
    data = bytearray(with_table(kit, ".gopclntab", "-no-pie").read_bytes())
    struct.pack_into("<I", data, data.index(b"\xf1\xff\xff\xff\0\0\1\x08") + at, 0xfffffff0)
    damaged = kit.folder / "damaged"
    damaged.write_bytes(data)
    damaged.chmod(0o755)
    stacks = kit.stacks(*FLAGS, damaged)
    assert stacks.count(r"(main\.spin|damaged\+0x\w+)") >= 100
