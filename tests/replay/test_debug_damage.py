"""Damaged and hostile debug information costs lines and inlined functions, with a note, and never the functions' own names."""
import os
import random
import struct

import pytest
from inlining_program import InliningProgram

SPLIT = "gcc -gsplit-dwarf"


def assert_only_lines_are_lost(program, *words):
    """lanetop may use 10 seconds of CPU time, so that a loop that only seems to end fails the test."""
    program.kit.inside = ["prlimit", "--cpu=10"]
    stacks = program.answer()[0]
    assert {stack.split(";")[0] for stack in stacks} == {"first", "second"} and sum(stacks.values()) == len(program.places)
    assert all(word in " ".join(program.notes) for word in words), program.notes
    return stacks


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_things_that_are_no_files_in_the_place_of_split_files(kit):
    program = InliningProgram(kit, SPLIT)
    for make in ("mkfifo", "mkdir", "ln -s /dev/zero", "truncate -s 1T", "truncate -s 900M", "touch"):
        program.run(f"rm -rf one.dwo p.dwp; {make} one.dwo; {make} p.dwp")
        assert "second;middle" in assert_only_lines_are_lost(program, "p.dwp is not an ELF file")


@pytest.mark.needs("dwz")
@pytest.mark.parametrize("flag", ["", "-5"])
def test_a_pipe_in_the_place_of_a_shared_file(kit, flag):
    program = InliningProgram(kit, then=f"cp p twin; dwz {flag} -m shared p twin; rm shared; mkfifo shared")
    assert_only_lines_are_lost(program, f"lacks {kit.folder}/shared")


@pytest.mark.parametrize("method", ["zlib", "zstd", "zlib-gnu"])
def test_a_section_that_lies_about_its_compression(kit, method):
    program = InliningProgram(kit, then=f"objcopy --compress-debug-sections={method} p")
    is_gnu = method == "zlib-gnu"
    start = program.section(".zdebug_info" if is_gnu else ".debug_info")[0]
    for size, words in ((1 << 40, "far more"), (2 ** 64 - 1, "far more"), (100, "damaged"), (100_000, "damaged")):
        overwrite(program.path, start + (4 if is_gnu else 8), struct.pack(">Q" if is_gnu else "<Q", size))
        assert_only_lines_are_lost(program, words)
    if not is_gnu:
        overwrite(program.path, start, struct.pack("<I", 9))
        assert_only_lines_are_lost(program, "a method other than zlib and zstd")


def test_a_section_that_really_unpacks_to_far_too_much(kit):
    program = InliningProgram(kit, SPLIT, "truncate -s 40M zeroes; objcopy --update-section .debug_str.dwo=zeroes one.dwo;"
                                          " objcopy --compress-debug-sections=zstd one.dwo")
    assert os.path.getsize(kit.folder / "one.dwo") < 10_000
    assert_only_lines_are_lost(program, "one.dwo claims to unpack to far more")


@pytest.mark.slow
@pytest.mark.needs("dwp")
@pytest.mark.parametrize("file, names", [("p", "info abbrev addr ranges line str"),
                                         ("p.dwp", "cu_index info.dwo abbrev.dwo str_offsets.dwo str.dwo")])
def test_random_damage(kit, file, names):
    program = InliningProgram(kit, f"{SPLIT} -gdwarf-4", "dwp -e p; rm *.dwo")
    whole, generator = (kit.folder / file).read_bytes(), random.Random(file)
    for start, size in [program.section(f".debug_{name}", file) for name in names.split()]:
        for share in (0.02, 0.3):
            (kit.folder / file).write_bytes(whole)
            for at in generator.sample(range(start, start + size), int(size * share) + 1):
                overwrite(kit.folder / file, at, generator.randbytes(1))
            assert_only_lines_are_lost(program)
    (kit.folder / file).write_bytes(whole)
    overwrite(kit.folder / "p.dwp", program.section(".debug_cu_index", "p.dwp")[0] + 8, b"\xff" * 8)
    assert_only_lines_are_lost(program, "p.dwp is damaged")


def with_dwarf(kit, abbreviations="", entries="", ranges="", line="", units=1, first_code=1):
    """Replaces the program's DWARF with units of DWARF 4 that cover all its code, and have these entries."""
    (kit.folder / "hostile.s").write_text(f"""
.section .debug_abbrev
{abbreviations}
.uleb128 {first_code}, 0x11, 1,  0x11, 1,  0x12, 7,  0x10, 0x17,  0, 0,  0  # a unit, with low_pc, high_pc and stmt_list
.section .debug_info
.rept {units}
.long 9f - 8f; 8: .short 4; .long 0; .byte 8
.uleb128 {first_code}; .quad 2, 1 << 30; .long 0
{entries}
.byte 0; 9:
.endr
.section .debug_ranges
{ranges}
.quad 0, 0
.section .debug_line
.long 9f - 8f; 8: .short 4; .long 9f - 7f; 7: .byte 1, 1, 1, 0, 1, 1
{line or ".byte 0, 0"}
9:
""")
    return InliningProgram(kit, "gcc -g0", "gcc -g0 -O2 -Wl,--build-id -o p one.c two.c hostile.s; cp p whole")


def test_a_damaged_unit_does_not_hide_the_next(kit):
    program = InliningProgram(kit)
    overwrite(program.path, program.section(".debug_info")[0] + 4, struct.pack("<H", 99))
    stacks = assert_only_lines_are_lost(program, "is damaged")
    assert "second;middle" in stacks and "first;middle" not in stacks


def test_many_functions_that_share_one_long_list_of_ranges(kit):
    program = with_dwarf(kit, ".byte 2, 0x2e, 0,  0x55, 0x17,  0, 0", ".rept 40000; .byte 2; .long 0; .endr",
                         ranges=".rept 20000; .quad 8, 16; .endr")
    assert_only_lines_are_lost(program, "more time or memory")


def test_many_entries_with_a_huge_abbreviation(kit):
    program = with_dwarf(kit, ".byte 2, 0x24, 1, 0, 0,  3, 0x24, 0; .fill 200000, 2, 0x193f; .byte 0, 0",
                         ".byte 2; .fill 400000, 1, 3; .byte 0")
    assert_only_lines_are_lost(program, "damaged")


@pytest.mark.slow
def test_many_units_that_each_search_a_long_list_of_abbreviations(kit):
    """The limit is one of time, so the search must be far too long even for a fast machine."""
    program = with_dwarf(kit, ".byte 2, 0x24, 0; .fill 400000, 2, 0x193f; .byte 0, 0", units=40000)
    assert_only_lines_are_lost(program, "more time or memory")


@pytest.mark.parametrize("length, words", [(4000, "more time or memory"), (400_000, "damaged")])
def test_many_files_in_one_folder_with_a_long_name(kit, length, words):
    program = with_dwarf(kit, line=f".fill {length}, 1, 'd'; .byte 0, 0; .rept 100000; .byte 'f', 0, 1, 0, 0; .endr; .byte 0")
    assert_only_lines_are_lost(program, words)


def test_inlined_calls_that_nest_without_end_and_name_themselves(kit):
    program = with_dwarf(kit, ".byte 2, 0x2e, 1,  0x11, 1,  0x12, 7,  0, 0,  3, 0x1d, 1,  0x11, 1,  0x12, 7,  0x31, 0x13,  0, 0",
                         ".byte 2; .quad 2, 1 << 30; .rept 5000; 1: .byte 3; .quad 2, 1 << 30; .long 1b - 8b + 4; .endr")
    assert set(assert_only_lines_are_lost(program)) == {name + ";[unknown]" * 63 for name in ("first", "second")}
