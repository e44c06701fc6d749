"""Compares the main screens with the text in the folder `snapshots`.

After a deliberate change to a screen, run `make snapshots`, and read the differences with git before you commit them.
"""
import difflib
import itertools
import os
import re
import time
import zlib
from pathlib import Path

import pytest
import scenarios
from harness import Hang, wait_for

FOLDER = Path(__file__).parent / "snapshots"
IS_UPDATING = bool(os.environ.get("LANETOP_UPDATE_SNAPSHOTS"))
# For each scenario, its screens in order, each with the keys that lead to it from the one before.
SCREENS = {
    "shop": {"findings": "", "functions": "2", "call tree": "t", "flame graph": "3", "threads": "4", "concurrency": "H H",
             "locks": "5", "all waits": "L L", "processes": "6", "counters": "7", "no graphics": "8",
             "details of a wait": "j j . . . 9", "a highlighted function": "2 t t Tab", "actions": ": r a n g e",
             "timeline alone, unfolded": "Escape Tab * O", "help": "?"},
    "game": {"findings": "", "frames": "8", "markers": "L", "passes": "L", "snapshot": "L"},
    "server": {"findings": "", "latency": "2 H H", "stalls": "5 H", "critical path": "4 H"},
    "machine": {"processes": "", "tree": "t", "lanes": "Tab", "flame graph": "3"},
}
SIZES = ["80x24", "120x36", "200x60"]
LOOKS = {"colour": "", "no-colour": "NO_COLOR=1", "ascii": "NO_COLOR=1 LC_ALL=C"}


def screen_of(terminal, look):
    """In colour, each screen is followed by a checksum of its colours, which would be unreadable in full."""
    if look != "colour":
        return terminal.text()
    cells = [(y, x, cell) for y, line in enumerate(terminal.cells()) for x, cell in enumerate(line) if cell != (" ", None, None)]
    return f"{terminal.text()}colours: {zlib.crc32(repr(cells).encode()):08x}\n"


def settled_text(terminal, look):
    """The screen, once it has not changed for half a second. Only an update needs this, since it has no text to wait for."""
    terminal.wait("F10")
    before = None
    while (text := screen_of(terminal, look)) != before or "working" in text:
        before = text
        time.sleep(0.5)
    return text


def assert_shows(terminal, look, expected, title):
    try:
        wait_for(lambda: screen_of(terminal, look) == expected, title)
    except Hang:
        shown = screen_of(terminal, look)
        lines = difflib.unified_diff(expected.splitlines(), shown.splitlines(), "snapshot", "screen", lineterm="")
        pytest.fail(f"The screen '{title}' differs from its snapshot:\n" + "\n".join(lines), pytrace=False)


@pytest.mark.parametrize("scenario, size, look", [*itertools.product(["shop", "game", "machine"], SIZES, LOOKS),
                                                  ("server", "80x24", "ascii"), ("server", "120x36", "colour")])
def test_screens_match_their_snapshots(kit, terminal, scenario, size, look):
    path = FOLDER / f"{scenario}-{size}-{look}.txt"
    parts = [] if IS_UPDATING else re.split("^@@ ", path.read_text(), flags=re.MULTILINE)[1:]
    snapshots = dict(part.split("\n", 1) for part in parts)
    kit.open(getattr(scenarios, scenario)())
    terminal.start("view", env=f"TERM=tmux-256color {LOOKS[look]}", size=[int(number) for number in size.split("x")])
    for title, keys in SCREENS[scenario].items():
        if keys:
            terminal.keys(*keys.split())
        if IS_UPDATING:
            snapshots[title] = settled_text(terminal, look)
        assert_shows(terminal, look, snapshots[title], title)
    if IS_UPDATING:
        path.write_text("".join(f"@@ {title}\n{text}" for title, text in snapshots.items()))
