"""The view assembly and its pane, on programs that are linked but never run."""
import re

import pytest
from builder import SOURCE, Frame, Recording
from debug_program import DebugProgram
from linked_program import LinkedProgram

# In both, `nested` has a loop inside a loop. Its block `rare` jumps backwards, but is entered only from outside the loops.
PROGRAMS = {"x86_64": """.intel_syntax noprefix
nested: test rdi, rdi
        je rare
outer:  xor ecx, ecx
inner:  add ecx, 1
        cmp ecx, 100
hot:    jne inner
direct: call helper
via:    call rax
        sub rdi, 1
        jne outer
done:   ret
rare:   xor eax, eax
        jmp done
nested_end:
helper: nop
        ret
helper_end:
odd:    .byte 0x06
        ret
odd_end:
""", "aarch64": """
nested: cmp x0, 0
        b.eq rare
outer:  mov w1, wzr
inner:  add w1, w1, 1
        cmp w1, 100
hot:    b.ne inner
direct: bl helper
via:    blr x2
        subs x0, x0, 1
        b.ne outer
done:   ret
rare:   mov w0, wzr
        b done
nested_end:
helper: nop
        ret
helper_end:
odd:    .inst 0xffffffff
        ret
odd_end:
"""}
EACH_MACHINE = pytest.mark.parametrize(
    "machine_name", [pytest.param(name, marks=pytest.mark.needs(f"{name}-linux-gnu-gcc")) for name in PROGRAMS])
ON_X86 = pytest.mark.needs("x86_64-linux-gnu-gcc")


def link(kit, machine_name="x86_64", text=None, after=""):
    text = text or PROGRAMS[machine_name]
    for name in re.findall(r"^(\w+)_end:", text, re.MULTILINE):
        text += f".type {name}, %function\n.size {name}, {name}_end - {name}\n"
    script = f"{machine_name}-linux-gnu-gcc -nostdlib -static -Wl,--build-id,-e0 p.s -o p; cp p whole; {after}"
    return LinkedProgram(kit, script, {"p.s": ".text\n" + text}, "whole")


def with_samples(program, names=True):
    """10 samples in the outer loop, 50 in the inner one, 25 under the direct call and 15 under the indirect one."""
    def frame(label, function="nested"):
        return program.frame(program.addresses[label], *[function] * names)
    run = Recording(100)
    thread = run.process("p", pid=7).main.runs(10, [frame("outer")]).runs(20, [frame("inner")]).runs(30, [frame("hot")])
    thread.runs(25, [frame("direct"), frame("helper", "helper")]).runs(15, [frame("via"), frame("odd", "odd")])
    return run


def listing(kit, function, *flags):
    return kit.report("assembly", "--function", function, *flags)


@EACH_MACHINE
def test_shares_loops_arrows_and_callees(kit, machine_name):
    program = link(kit, machine_name)
    result = listing(kit.open(with_samples(program)), "nested")
    assert list(result.rows("assembly")[0])[:6] == "address text samples self_pct file line".split()
    assert result.values("assembly", "samples self_pct total_pct loop_pct loop_depth jumps callee") == [
        (0, 0, 0, None, 0, "    ", None),
        (0, 0, 0, None, 0, ",---", None),
        (10, 10, 10, 100, 1, "|,->", None),
        (20, 20, 20, 50, 2, "||,>", None),
        (0, 0, 0, None, 2, "||| ", None),
        (30, 30, 30, None, 2, "||'-", None),
        (0, 0, 25, None, 1, "||  ", "helper"),
        (0, 0, 15, None, 1, "||  ", "odd"),
        (0, 0, 0, None, 1, "||  ", None),
        (0, 0, 0, None, 1, "|'--", None),
        (0, 0, 0, None, 0, "| ,>", None),
        (0, 0, 0, None, 0, "'-|>", None),
        (0, 0, 0, None, 0, "  '-", None)]
    rows = result.rows("assembly")
    assert rows[6]["text"].endswith(" <helper>") and rows[7]["text"].endswith(" <sampled: odd>")
    assert rows[5]["target"] == rows[3]["address"] == f"{program.addresses['inner']:x}"
    theirs = re.findall(r"^ +(\w+):\t(\S+)", program.run(f"{machine_name}-linux-gnu-objdump -d --no-show-raw-insn p"), re.M)
    assert [(row["address"], row["text"].split()[0]) for row in rows] == theirs[:len(rows)]


@EACH_MACHINE
def test_bytes_that_do_not_decode_are_shown_as_bytes(kit, machine_name):
    texts = listing(kit.open(with_samples(link(kit, machine_name))), "odd").values("assembly", "text")
    assert texts == [".byte 0x06" if machine_name == "x86_64" else ".byte 0xff, 0xff, 0xff, 0xff", "ret"]


@ON_X86
@pytest.mark.parametrize("instruction, right", [("vpdpbusd %zmm1, %zmm2, %zmm3", "zmm3, zmm2, zmm1"),
                                                ("vpxorq (%rdi,%rdx), %ymm17, %ymm17", r".*\[rdi \+ rdx\]")])
def test_a_vector_instruction_is_right_or_is_shown_as_bytes(kit, instruction, right):
    program = link(kit, text=f"f: {instruction}\nnext: ret\nf_end:\n")
    rows = listing(program.open([[program.frame(program.addresses["next"])]]), "f").values("assembly", "text samples")
    assert re.fullmatch(rf"v\w+ {right}|\.byte (0x..(, |$))+", rows[0][0]) and rows[1:] == [("ret", 1)]


@ON_X86
def test_what_is_a_loop(kit):
    """A switch leads back to its head through a computed jump. Nothing leads on from a call of abort."""
    program = link(kit, text="""
switch: nop
head:   jmp *%rax
one:    jmp head
two:    ret
switch_end:
checks: nop
again:  je fails
        ret
fails:  call abort
other:  jmp again
checks_end:
abort:  ud2
abort_end:
""")
    program.open([[program.frame(program.addresses[label], name)] for label, name in (("one", "switch"), ("fails", "checks"))])
    assert listing(kit, "switch").values("assembly", "loop_depth") == [0, 1, 1, 0]
    assert listing(kit, "checks").values("assembly", "loop_depth") == [0] * 5


@ON_X86
def test_jumps_without_room_for_an_arrow_and_more_than_30_rows(kit):
    text = "f:\n" + "".join(f"je to{n}\n" for n in range(20)) + "".join(f"to{n}: nop\n" for n in range(20)) + "f_end:\n"
    program = link(kit, text=text)
    jumps = listing(program.open([[program.frame(program.addresses["f"], "f")]]), "f").values("assembly", "jumps")
    assert {len(margin) for margin in jumps} == {7} and "".join(margin[-1] for margin in jumps) == "-" * 6 + "v" * 14 + ">" * 20
    assert kit.run("report", "--view", "assembly", "--function", "f").out.count("nop") == 20


@ON_X86
def test_a_recursive_call_counts_once(kit):
    program = link(kit)
    call, hot = (program.frame(program.addresses[label], "nested") for label in ("direct", "hot"))
    rows = listing(program.open([[call, call, hot]]), "nested").rows("assembly")
    assert (rows[6]["total_pct"], rows[2]["loop_pct"]) == (100, 100)


@EACH_MACHINE
def test_a_stripped_function_ends_after_its_last_jump_target(kit, machine_name):
    call = "call" if machine_name == "x86_64" else "bl"
    text = f"start: {call} nested\nret\n" + PROGRAMS[machine_name]
    program = link(kit, machine_name, text, f"{machine_name}-linux-gnu-strip p")
    name = f"p+0x{program.addresses['nested']:x}"
    rows = listing(program.open([[program.frame(program.addresses["hot"], name)]]), name).rows("assembly")
    assert len(rows) == 13 and rows[5]["samples"] == 1 and rows[6]["callee"] == f"p+0x{program.addresses['helper']:x}"


@pytest.mark.parametrize("flags, shown", [("", "puts@plt"), ("-fno-plt", "puts")])
@ON_X86
def test_a_call_into_a_library_is_named(kit, flags, shown):
    program = LinkedProgram(kit, f"x86_64-linux-gnu-gcc -O1 {flags} -Wl,--build-id p.c -o p",
                            {"p.c": '#include <stdio.h>\nint main(void) { puts("x"); }'})
    rows = listing(program.open([[program.frame(program.addresses["main"], "main")]]), "main").rows("assembly")
    assert [(row["text"].split()[-1], row["callee"]) for row in rows if row["callee"]] == [(f"<{shown}>", "puts")]


def test_lines_and_inlined_functions_stand_beside_the_instructions(kit):
    program = DebugProgram(kit)
    rows = listing(kit.open(program.recording()), "outer").rows("assembly")
    assert [(row["samples"], row["total_pct"], row["file"], row["line"], row["inlined"], row["source"]) for row in rows
            if row["total_pct"]] == [(10, 10, "program.c", program.line_of("sink += 1;"), None, "sink += 1;"),
                                     (30, 30, "program.c", program.line_of("sink += 3;"), "inlined", "sink += 3;"),
                                     (0, 60, "program.c", program.line_of("callee();"), None, "callee();")]
    inlined = listing(kit, "inlined")
    assert inlined.rows("assembly") == rows and "inlined is inlined" in inlined.notes("assembly")


@ON_X86
@pytest.mark.parametrize("change", ["rm p", "echo ret >>p.s; x86_64-linux-gnu-gcc -nostdlib -static -Wl,--build-id,-e0 p.s -o p"])
def test_a_missing_or_rebuilt_file_is_named_and_never_shown(kit, change):
    program = link(kit)
    kit.open(with_samples(program))
    program.run("mkdir old; mv whole old; " + change)
    result = listing(kit, "nested")
    assert not result.rows("assembly") and f"{program.path} with build id {program.build_id}" in result.notes("assembly")
    assert len(listing(kit, "nested", "--symdir", "old").rows("assembly")) == 13


def test_code_that_is_in_no_file_and_wrong_requests(kit):
    run = Recording(10)
    run.process("p", pid=7).main.runs(10, [Frame("handle", "/app.py", 3, "", SOURCE), "[kernel]`vfs_read"])
    kit.open(run)
    for function, words in (("vfs_read", "in the kernel"), ("handle", "try the source view"), ("absent", "No sample")):
        assert words in listing(kit, function).notes("assembly")
    kit.run("report", "--view", "assembly").assert_refused(2, "--function")


@ON_X86
def test_keys_go_to_hot_instructions_along_jumps_and_into_callees(kit, view):
    screen = view(with_samples(link(kit)))
    screen.keys("2")
    screen.wait("SELF v")
    screen.keys("Tab")
    screen.wait("A assembly")
    for keys, current in ((["A"], r"30\.0% .*\|\|'- jne"), (["Enter"], r"20\.0% +20\.0% +50\.0% .*> add ecx"),
                          (["Escape"], "jne"), (["i"], "add ecx"), (["i"], r"100\.0% .*xor ecx"), (["i"], "<helper>"),
                          (["Enter"], r"25\.0% .* nop"), (["Escape"], "<helper>"), (["Escape"], r"60\.0% .* nested")):
        screen.keys(*keys)
        screen.wait(r"^>(?= +[\d.]+%).*" + current)


def test_the_source_and_the_assembly_open_at_the_same_line(kit, view):
    screen = view(DebugProgram(kit).recording())
    screen.keys("2")
    screen.wait("SELF v")
    screen.keys("Tab", "/", *"outer", "Enter", "A")
    screen.wait(r"assembly of outer[\s\S]*^ +10\.0%[\s\S]*^> +30\.0% .* inlined: sink \+= 3;[\s\S]*i hottest")
    screen.keys("i")
    screen.wait(r"^> +10\.0% .* sink \+= 1;")
    screen.keys("c")
    screen.wait(r"source of outer[\s\S]*^> .* sink \+= 1;")
    screen.keys("j", "j", "A")
    screen.wait(r"assembly of outer[\s\S]*^> .*<callee>")
