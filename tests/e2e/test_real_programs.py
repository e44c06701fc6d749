"""lanetop on Debian's own programs, compared with perf."""
import re

import pytest
from harness import BUSY_CELL
from real_work import PROGRAMS, command_for, module_shares


@pytest.mark.needs("perf")
@pytest.mark.measures
@pytest.mark.parametrize("name", PROGRAMS)
def test_each_module_is_within_3_points_of_perf(kit, name):
    ours, theirs, result = module_shares(kit, name)
    assert result.summary["samples"] > 1000 and result.summary["truncated_samples"] < 0.01 * result.summary["samples"]
    for module in {*ours, *theirs}:
        assert ours.get(module, 0) == pytest.approx(theirs.get(module, 0), abs=3), (ours, theirs)


@pytest.mark.slow
@pytest.mark.parametrize("name, module", zip(PROGRAMS, ["liblzma", "libsqlite3", "<string>"]))
def test_the_screen_runs(kit, terminal, name, module):
    terminal.start("--", *command_for(name, kit.folder), size=(120, 36))
    terminal.wait("ENDED, status 0")
    terminal.wait(rf"^ +[\d.]+% +[\d.]+% +\d+ .* {module}")
    assert re.search(BUSY_CELL, terminal.lane(name))
