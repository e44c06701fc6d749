"""The names of code that several functions share, because the compiler or the linker has folded them into one."""
import re

import pytest
from linked_program import LinkedProgram
from requirements import needing

# Each caller has one call. The two functions of each pair have the same code, and `nickname` is only an alias.
SOURCE = """
#define KEEP __attribute__((noinline))
#define LOOP(step) { for (long i = 0; i < n; i += step) __asm__ volatile(""); }
#define CALLER(name, callee) long name(long n) { callee(n); return n + __COUNTER__; }
#ifndef CALLERS_ONLY
KEEP void left(long n) LOOP(1)
KEEP void right(long n) LOOP(1)
KEEP void original(long n) LOOP(2)
void nickname(long n) __attribute__((alias("original")));
KEEP static void static_left(long n) LOOP(3)
KEEP static void static_right(long n) LOOP(3)
CALLER(to_static_left, static_left)
CALLER(to_static_right, static_right)
#endif
void left(long), right(long), nickname(long);
CALLER(to_left, left)
CALLER(to_right, right)
CALLER(to_nickname, nickname)
long to_pointer(long n, void (*callee)(long)) { callee(n); return n; }
long twin_to_left(long n) { left(n); return -n; }
long twin_to_right(long n) { right(n); return -n; }
int main(void) { return 0; }
"""
SHARED = "left [shared with right]"
BUILD = "-O2 -fno-inline-functions -ffunction-sections -Wl,--build-id -o p"
LLD = "-fuse-ld=lld -Wl,--icf=all"
pytestmark = pytest.mark.needs("ld.lld")


def call_in(program, caller):
    """The stack frame of a function's one call."""
    start = program.addresses[caller]
    code = program.run(f"objdump -d --start-address={start} --stop-address={start + 64} p")
    return program.frame(int(re.search(r"\tcall .*\n +(\w+):", code)[1], 16) - 1)


def leaves(program, stacks, *flags):
    """The innermost function of each stack."""
    rows = program.open(stacks).report("hotspots", *flags).values("hotspots", "symbol samples")
    return [next(name for name, samples in rows if samples >> index & 1) for index in range(len(stacks))]


def names_under(program, callee, *callers, flags=()):
    return leaves(program, [[call_in(program, caller), program.frame(program.addresses[callee])] for caller in callers], *flags)


@pytest.mark.parametrize("tool, flags", [
    needing("gcc", f"-g {LLD}"), needing("gcc", f"-gdwarf-4 {LLD}"), needing("gcc", f"-g -gsplit-dwarf {LLD}"),
    needing("gcc", f"{LLD} -Wl,--emit-relocs"), needing("clang", f"-g -fno-inline {LLD}"),
    needing("ld.gold", "-g -fuse-ld=gold -Wl,--icf=all"), needing("mold", "-g -fuse-ld=mold -Wl,--icf=all")])
def test_the_call_chooses_the_name(kit, tool, flags):
    compiler = "clang" if tool == "clang" else "gcc"
    program = LinkedProgram(kit, f"{compiler} {BUILD} -fno-optimize-sibling-calls {flags} p.c", {"p.c": SOURCE})
    assert program.addresses["left"] == program.addresses["right"]
    assert names_under(program, "left", "to_left", "to_right", "to_pointer") == ["left", "right", SHARED]


def test_a_call_that_may_be_another_functions_chooses_no_name(kit):
    """One caller is folded itself. The other calls a third function, which could have jumped to either."""
    program = LinkedProgram(kit, f"gcc -g -fno-ipa-icf {BUILD} {LLD} p.c", {"p.c": SOURCE})
    assert program.addresses["twin_to_left"] == program.addresses["twin_to_right"]
    assert names_under(program, "left", "twin_to_right", "to_static_left") == [SHARED] * 2


def test_without_debug_information_the_name_says_that_the_code_is_shared(kit):
    program = LinkedProgram(kit, f"gcc {BUILD} {LLD} p.c", {"p.c": SOURCE})
    assert names_under(program, "left", "to_right") == [SHARED]


def test_static_functions_that_gcc_has_folded(kit):
    program = LinkedProgram(kit, f"gcc -g {BUILD} -fuse-ld=bfd p.c", {"p.c": SOURCE})
    assert program.addresses["static_left"] == program.addresses["static_right"]
    assert names_under(program, "static_left", "to_static_left", "to_static_right", "to_pointer", flags=["--no-inline"]) == [
        "static_left", "static_right", "static_left [shared with static_right]"]


def test_a_call_from_another_module_chooses_the_name_through_its_stub(kit):
    library = LinkedProgram(kit, f"gcc -fPIC -shared {BUILD} {LLD} p.c; cp p library.so", {"p.c": SOURCE})
    library.path = kit.folder / "library.so"
    program = LinkedProgram(kit, f"gcc -DCALLERS_ONLY {BUILD} p.c library.so", {})
    stacks = [[call_in(program, caller), library.frame(library.addresses["left"])] for caller in ("to_left", "to_right")]
    assert leaves(program, stacks) == ["left", "right"]


@pytest.mark.parametrize("flags", ["-fuse-ld=bfd", f"-g {LLD}"])
def test_an_alias_is_no_second_function(kit, flags):
    program = LinkedProgram(kit, f"gcc {BUILD} {flags} p.c", {"p.c": SOURCE.replace("nickname", "its_nickname")})
    assert names_under(program, "original", "to_its_nickname", "to_pointer") == ["original"] * 2


def test_the_usual_kinds_of_alias_are_known_without_debug_information(kit):
    source = """
    #define ALIAS(name, target, ...) void name() __attribute__((alias(#target), ##__VA_ARGS__));
    #define BODY { __asm__ volatile(".byte %c0" :: "i"(__COUNTER__)); }
    struct Shape { Shape(); };
    Shape::Shape() BODY
    extern "C" {
    void __libc_open() BODY ALIAS(open, __libc_open) ALIAS(open64, __libc_open)
    void strchr() BODY ALIAS(index_of, strchr, weak)
    void pool_alloc() BODY ALIAS(malloc, pool_alloc) ALIAS(_Znwm, pool_alloc)
    }
    """
    program = LinkedProgram(kit, f"g++ -w -shared -fPIC -nostdlib {BUILD} {LLD} p.cpp", {"p.cpp": source})
    assert program.names_at("_ZN5ShapeC1Ev", "open64", "index_of", "pool_alloc") == ["Shape::Shape()", "open", "strchr", "malloc"]


@pytest.mark.parametrize("linker, name", [("-fuse-ld=bfd", "parse"), (LLD, "parse [shared with newer_parse]")])
def test_a_versioned_name_is_an_alias_if_the_linker_keeps_its_version(kit, linker, name):
    """lld and gold write it to .symtab as a plain name, which cannot be told from that of a folded function."""
    files = {"p.c": 'void newer_parse(void) {} __asm__(".symver newer_parse, parse@@V2");', "versions": "V2 { global: parse; };"}
    program = LinkedProgram(kit, f"gcc -shared -fPIC -nostdlib -Wl,--version-script=versions {BUILD} {linker} p.c", files)
    assert program.names_at("newer_parse") == [name]


TEMPLATES = """
template <class T> inline __attribute__((always_inline)) void store(volatile T *at) { *at = 1; }
template <class T> __attribute__((noipa)) void fill(volatile T *at) { store(at); }
namespace {
__attribute__((noipa)) void one(volatile char *at) { *at = 1; }
__attribute__((noipa)) void two(volatile char *at) { *at = 1; }
}
extern "C" long to_int(int *at) { fill(at); return 1; }
extern "C" long to_unsigned(unsigned *at) { fill(at); return 2; }
extern "C" long to_one(char *at) { one(at); return 3; }
extern "C" long to_two(char *at) { two(at); return 4; }
int main() {}
"""


def test_only_lines_and_inlined_functions_that_are_certain_are_shown_as_such(kit):
    program = LinkedProgram(kit, f"g++ -g {BUILD} {LLD} p.cpp", {"p.cpp": TEMPLATES})
    fill, one = (program.frame(program.addresses[name]) for name in ("_Z4fillIiEvPVT_", "_ZN12_GLOBAL__N_13oneEPVc"))
    opened = program.open([[call_in(program, caller), callee] for caller, callee in
                           [("to_int", fill), ("to_unsigned", fill), ("to_two", one)]])
    assert opened.report("hotspots", "--sort", "symbol,line").values("hotspots", "symbol line samples")[:3] == [
        ("(anonymous namespace)::two(char volatile*)", None, 4), ("store<int>(int volatile*) [shared]", "p.cpp:2", 2),
        ("store<int>(int volatile*)", "p.cpp:2", 1)]
    assert "to_unsigned;fill<unsigned int>(unsigned int volatile*);store<int>" in kit.run("export", "--format", "folded").out


@pytest.mark.needs("rustc")
def test_functions_that_rustc_has_merged(kit):
    source = "".join(f"#[inline(never)] pub fn {name}(n: u64) -> u64 {{ n.rotate_left(7) * n + 3 }}\n" for name in ("one", "two"))
    script = "rustc -O --crate-type lib --emit obj p.rs; gcc -shared -Wl,--build-id -o p p.o"
    program = LinkedProgram(kit, script, {"p.rs": source})
    assert program.names_at(next(name for name in program.addresses if "3two" in name)) == ["p::one [shared with p::two]"]
