"""The names that a live run gives to code which has no symbol, or has several."""
import re
import subprocess


def test_stripped_code_without_unwind_tables_is_grouped_by_function(kit):
    whole = kit.workload("shares", "-fno-asynchronous-unwind-tables")
    subprocess.run(["strip", "-o", kit.folder / "p", whole], check=True)
    starts = {name: start for start, name in re.findall(r"0*(\w+) t (\w+)", subprocess.check_output(["nm", whole], text=True))}
    names = [row["symbol"] for row in kit.json("hotspots", "./p", 0.3).rows("hotspots") if row["dso"] == "p"]
    assert names[:3] == [f"p+0x{starts[name]}" for name in ("sixty", "thirty", "ten")]
