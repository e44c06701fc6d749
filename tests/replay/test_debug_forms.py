"""Every form of debug information gives the lines and inlined functions that addr2line reads from the plain form."""
import functools

import pytest
from harness import Kit
from inlining_program import InliningProgram

SPLIT = "gcc -gsplit-dwarf"
SEPARATE = "objcopy --only-keep-debug p p.debug; {}; objcopy -S --add-gnu-debuglink=p.debug p"
ZSTD = "objcopy --compress-debug-sections=zstd"


@functools.cache
def truth(installed, compiler):
    """The flags for debug information change no instruction, so one plain build speaks for all forms."""
    kit = Kit(installed)
    stacks, lines = InliningProgram(kit, compiler + " -gdwarf-4").truth()
    kit.close()
    assert {"first;middle;innermost", "second;middle;innermost", "second;innermost", "first"} <= set(stacks)
    return stacks, lines


def form(name, compiler, then="", needs=(), slow=False):
    marks = [pytest.mark.needs(compiler.split()[0], *needs)] + [pytest.mark.slow] * slow
    return pytest.param(compiler, then, id=name, marks=marks)


@pytest.mark.parametrize("compiler, then", [
    form("zlib", "gcc -gz"),
    form("zdebug", "gcc", "objcopy --compress-debug-sections=zlib-gnu p"),
    form("zstd", "gcc", f"{ZSTD} p"),
    form("dwo-5", SPLIT),
    form("dwo-4", f"{SPLIT} -gdwarf-4"),
    form("dwo-64-bit-offsets", f"{SPLIT} -gdwarf64", slow=True),
    form("dwo-type-units", f"{SPLIT} -fdebug-types-section", slow=True),
    form("dwo-zstd", SPLIT, f"{ZSTD} one.dwo; {ZSTD} two.dwo; readelf -t one.dwo | grep -q ZSTD", slow=True),
    form("dwo-relative", f"{SPLIT} -fdebug-prefix-map=$PWD=.", slow=True),
    form("dwo-moved-with-program", f"{SPLIT} -fdebug-prefix-map=$PWD=/gone/obj", "mkdir obj; mv *.dwo obj", slow=True),
    form("dwo-arm", "arm-linux-gnueabihf-gcc -marm -gsplit-dwarf -gz", slow=True),
    form("dwo-clang-5", "clang -gsplit-dwarf -gdwarf-5"),
    form("dwo-clang-4", "clang -gsplit-dwarf -gdwarf-4", slow=True),
    form("dwo-in-object", "clang -gsplit-dwarf=single", slow=True),
    form("skeleton-with-calls", "clang -gsplit-dwarf -gdwarf-4 -fsplit-dwarf-inlining", slow=True),
    form("dwp-4", f"{SPLIT} -gdwarf-4", "dwp -e p; rm *.dwo", ["dwp"]),
    form("dwp-5-zstd", "clang -gsplit-dwarf", f"llvm-dwp -o p.dwp *.dwo; rm *.dwo; {ZSTD} p.dwp", ["llvm-dwp"]),
    form("stale-dwp-and-fresh-dwo", f"{SPLIT} -gdwarf-4", f"echo 'int a;' > a.c; {SPLIT} -g -gdwarf-4 -c a.c; dwp -o p.dwp a.dwo",
         ["dwp"], slow=True),
    form("debug-file-zstd", "gcc", SEPARATE.format(f"{ZSTD} p.debug")),
    form("debug-file-skeletons", f"{SPLIT} -gdwarf-4", "dwp -e p; rm *.dwo; " + SEPARATE.format(":"), ["dwp"], slow=True),
    form("debug-file-without-symbols", "gcc", SEPARATE.format("objcopy -S --keep-section='.debug*' p.debug"), slow=True),
    form("dwz-zstd", "gcc", SEPARATE.format(f"cp p.debug twin; dwz -m shared p.debug twin; {ZSTD} shared"), ["dwz"], slow=True),
    form("dwz-5", "gcc", "cp p twin; dwz -5 -m shared p twin; readelf -S p | grep -q debug_sup", ["dwz"]),
])
def test_a_form(kit, compiler, then):
    program = InliningProgram(kit, compiler, then)
    assert program.answer() == truth(kit.installed, compiler.split(" -g")[0]) and not program.notes


@pytest.mark.parametrize("compiler, then", [
    form("dwo", SPLIT, "mv *.dwo away/deep"),
    form("dwp", f"{SPLIT} -gdwarf-4", "dwp -e p -o away/deep/p.dwp; rm *.dwo", ["dwp"], slow=True),
    form("dwz-5", "gcc", "cp p twin; dwz -5 -m shared p twin; mv shared away/deep/renamed", ["dwz"], slow=True),
])
def test_the_note_about_a_missing_file_gives_advice_that_works(kit, compiler, then):
    program = InliningProgram(kit, compiler, "mkdir -p away/deep; " + then)
    assert set(program.answer()[0]) == {"first", "second"}
    (note,) = program.notes
    assert "--symdir" in note and (f"{kit.folder}/shared" if "dwz" in then else ".dwo is missing") in note
    assert program.answer("--symdir", "away") == truth(kit.installed, "gcc") and not program.notes


def test_a_debug_file_is_preferred_to_a_copy_that_has_only_symbols(kit):
    program = InliningProgram(kit, then="mkdir away; objcopy --only-keep-debug p away/renamed; strip -g -o away/p p; strip p")
    assert program.answer("--symdir", "away") == truth(kit.installed, "gcc") and not program.notes


def test_split_files_under_a_copy_of_the_root_folder(kit):
    program = InliningProgram(kit, SPLIT, "mkdir -p root$PWD; mv p *.dwo root$PWD; cp whole p")
    assert program.answer("--symfs", "root") == truth(kit.installed, "gcc") and not program.notes


def test_a_dwo_file_of_another_build_is_not_used(kit):
    program = InliningProgram(kit, SPLIT, f"sed -i s/middle/renamed/ parts.h two.c; {SPLIT} -O2 -g -c two.c")
    stacks = program.answer()[0]
    assert "first;middle;innermost" in stacks and [stack for stack in stacks if "second" in stack] == ["second"]
    (note,) = program.notes
    assert f"{kit.folder}/two.dwo is of another build" in note


@pytest.mark.slow
@pytest.mark.needs("rustc")
@pytest.mark.parametrize("kind", ["packed", "unpacked"])
def test_rust(kit, kind):
    (kit.folder / "lib.rs").write_text("""#![no_std]
#[inline(always)]
fn inner(p: *mut u64) { unsafe { p.write_volatile(7) } }
#[no_mangle]
pub fn first(p: *mut u64) { inner(p) }
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
""")
    # Before version 1.65, rustc splits debug information on Linux only as an unstable option.
    program = InliningProgram(kit, then=f"RUSTC_BOOTSTRAP=1 PATH=/usr/bin:/bin rustc -Zunstable-options -Og "
                              f"-Csplit-debuginfo={kind} -Cpanic=abort -Clink-arg=-Wl,--build-id "
                              "--crate-type cdylib lib.rs -o p; cp p whole")
    assert any(stack.startswith("first;lib::inner") for stack in program.answer()[0]) and not program.notes
    program.run("rm -f *.dwo *.dwp")
    program.answer()
    assert ".dwo is missing" in program.notes[0]
