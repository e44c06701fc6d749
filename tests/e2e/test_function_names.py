"""The names that a live run gives to code which has no symbol, or has several."""
import re
import subprocess

import pytest


def test_stripped_code_without_unwind_tables_is_grouped_by_function(kit):
    whole = kit.workload("shares", "-fno-asynchronous-unwind-tables")
    subprocess.run(["strip", "-o", kit.folder / "p", whole], check=True)
    starts = {name: start for start, name in re.findall(r"0*(\w+) t (\w+)", subprocess.check_output(["nm", whole], text=True))}
    names = [row["symbol"] for row in kit.json("hotspots", "./p", 0.3).rows("hotspots") if row["dso"] == "p"]
    assert names[:3] == [f"p+0x{starts[name]}" for name in ("sixty", "thirty", "ten")]


@pytest.mark.needs("ld.lld")
def test_a_folded_function_is_named_by_its_call_while_the_file_is_there(kit):
    (kit.folder / "p.c").write_text("""
    #define LOOP { for (long i = 0; i < 300000000; i++) __asm__ volatile(""); }
    __attribute__((noipa)) void idle(void) LOOP
    __attribute__((noipa)) void working(void) LOOP
    int main(void) { working(); return 0; }
    """)
    flags = ["-O2", "-g", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all"]
    program = kit.compile(kit.folder / "p", kit.folder / "p.c", *flags)
    kit.record(program)
    assert kit.report("hotspots").rows("hotspots")[0]["symbol"] == "working"
    program.unlink()
    assert kit.report("hotspots").rows("hotspots")[0]["symbol"] == "idle [shared with working]"
