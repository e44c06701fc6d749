"""Which code a symbol without a size names. Assembly has such symbols."""
import pytest
from linked_program import LinkedProgram
from requirements import needing

LINK = "-shared -nostdlib -Wl,--build-id,-z,noexecstack -o p"

# Each piece of code is 16 instructions of one byte.
GAS = """
.macro code name
\\name: .fill 16, 1, 0xfc
.endm
.text
.globl typed, exported, before_entry
.type typed, @function
.type exported, @function
    code typed
    code untyped
    code .Linternal
.type sized, @function
    code sized
    code label_in_sized
.size sized, 32
    .fill 16, 1, 0xfc
    code exported
.cfi_startproc
    code with_entry
    code label_in_entry
.cfi_endproc
    .fill 16, 1, 0xfc
    code before_entry
.cfi_startproc
    .fill 16, 1, 0xfc
.cfi_endproc
    code last
.section other_code, "ax"
    .fill 16, 1, 0xfc
"""


def test_a_symbol_without_a_size_covers_the_code_up_to_the_next_function(kit):
    program = LinkedProgram(kit, f"gcc -Wa,-L -Wl,--discard-none p.s {LINK}", {"p.s": GAS})
    assert program.names_at("typed", "typed+15", "untyped", ".Linternal+15", "exported+15", "last+15") == [
        "typed", "typed", "untyped", "untyped", "exported", "last"]
    assert program.names_at("label_in_sized+1", "label_in_entry+1") == ["sized", "with_entry"]


def test_a_symbol_without_a_size_covers_no_code_that_is_known_to_be_another_functions(kit):
    program = LinkedProgram(kit, f"gcc p.s {LINK}", {"p.s": GAS})
    assert program.names_at("before_entry+15", "before_entry+17") == ["before_entry", "[unknown]"]
    assert not set(program.names_at("sized+32", "with_entry+32", "last+16")) & set(program.addresses)


def test_an_exported_symbol_ends_at_the_unwind_entry_of_a_stripped_function(kit):
    program = LinkedProgram(kit, f"gcc p.s {LINK}; cp p whole; strip p", {"p.s": GAS}, unstripped="whole")
    assert program.names_at("exported+15", "with_entry+1") == ["exported", "[unknown]"]


def test_a_debug_file_ends_an_exported_symbol_at_the_next_local_one(kit):
    script = f"gcc p.s {LINK}; objcopy --only-keep-debug p p.debug; objcopy -S --add-gnu-debuglink=p.debug p"
    program = LinkedProgram(kit, script, {"p.s": GAS}, unstripped="p.debug")
    assert program.names_at("typed+15", "untyped+1", "last+15") == ["typed", "untyped", "last"]


@pytest.mark.needs("nasm")
def test_local_labels_of_nasm_count_as_their_function(kit):
    program = LinkedProgram(kit, f"nasm -f elf64 p.asm; gcc p.o {LINK}", {"p.asm": """
%macro body 0
%%inside: times 4 nop
%endmacro
global f
f:
filter: times 4 nop
.loop: times 4 nop
    body
.end:
a_local_function: times 4 nop
.loop: times 4 nop
dotted.name: times 4 nop
"""})
    assert program.names_at("filter.loop", "filter.loop+5", "filter.end", "a_local_function.loop", "dotted.name") == [
        "f", "f", "a_local_function", "a_local_function", "dotted.name"]


@pytest.mark.parametrize("compiler, mode", [needing("aarch64-linux-gnu-gcc", ""), needing("arm-linux-gnueabihf-gcc", ".arm"),
                                            needing("arm-linux-gnueabihf-gcc", ".thumb")])
def test_mapping_symbols_name_nothing(kit, compiler, mode):
    source = f"{mode}\nwith_constant: nop; nop; .word 7; nop; nop\n.type typed, %function\ntyped: nop; nop; nop\n"
    program = LinkedProgram(kit, f"{compiler} p.s {LINK}", {"p.s": source})
    assert program.names_at("with_constant", "$d", "$d+4", "typed+2") == ["with_constant"] * 3 + ["typed"]


# The exported function has no size, and the two that follow are known only by their instructions.
FEW_EXPORTS = """
.globl exported, _start
exported: nop
    dec %rdi
    jnz exported
after_loop: ret
.p2align 4
called: dec %rdi
    jnz called
    ret
.p2align 4
_start: call called
    call after_start
    hlt
.p2align 4
after_start: ret
"""


@pytest.mark.parametrize("strip", ["strip", "strip --discard-all"])
def test_an_exported_symbol_does_not_cover_the_stripped_functions_after_it(kit, strip):
    script = f"gcc p.s -Wl,-e,_start {LINK}; cp p whole; {strip} p"
    program = LinkedProgram(kit, script, {"p.s": FEW_EXPORTS}, unstripped="whole")
    assert program.names_at("exported", "after_loop", "called", "called+3", "_start+5", "after_start") == [
        "exported", "exported", "[unknown]", "[unknown]", "_start", "[unknown]"]
