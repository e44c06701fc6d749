"""The screen shortens the names of functions, and everything else keeps them whole."""
import re

import pytest
from builder import Recording

FLOAT = "geo::mesh<float, (geo::precision)0>::refine(std::vector<geo::point<float, (geo::precision)0> > const&)"
DOUBLE = FLOAT.replace("float", "double")
WIDE = "geo::AMeshWhoseClassHasANameThatIsFarTooLongForAnyColumnOfATableOnANarrowScreen::smooth()"


def meshes():
    run = Recording(400)
    process = run.process("mesh", pid=7)
    main, other, lock = process.main, process.thread("other"), process.lock("parts", 0x1000)
    main.runs(200, ["main", FLOAT]).unlocks(lock, ["main", FLOAT]).runs(50, ["main", WIDE])
    other.waits_for(lock, 200, ["main", DOUBLE]).runs(100, ["main", DOUBLE], cpu=1)
    return run


@pytest.mark.parametrize("size", [(80, 24), (120, 36)])
def test_each_pane_shows_a_function_with_its_nearest_scope(kit, terminal, size):
    kit.open(meshes())
    terminal.start("view", "--ascii", size=size)
    terminal.wait(r"FILE[\s\S]*\d samples")
    for keys, pattern in [("2", r" 200 \|* +mesh::refine .*\n.* 100 \|* +mesh::refine .*\n.* 50 \|* +AMesh\w+~::smooth "),
                          ("t", r"- main .*\n.* mesh::refine .*\n.* mesh::refine "),
                          ("3", r"\[mesh::refine.*\[mesh::refine"),
                          ("5", r"MOSTLY HELD BY.*\n.* mesh in mesh::refine"),
                          ("LL", r"SITE.*\n.* parts +mesh::refine")]:
        terminal.keys(*keys)
        terminal.wait(pattern)
        assert "precision" not in terminal.text()
    terminal.keys("Tab", "Enter")
    terminal.wait("Stack +geo::mesh<double")
    assert re.sub(r"\s", "", DOUBLE) in re.sub(r"\s", "", terminal.text())


def test_reports_keep_the_whole_name(kit):
    opened = kit.open(meshes())
    assert opened.report("hotspots").values("hotspots", "symbol samples")[:3] == [(FLOAT, 200), (DOUBLE, 100), (WIDE, 50)]
    for flags in ([], ["--csv"]):
        assert FLOAT in kit.run("report", "--view", "hotspots", *flags).out
