"""Compares the main screens with the text in the folder `snapshots`.

After a deliberate change to a screen, run `make snapshots`, and read the differences with git before you commit them.
"""
import difflib
import os
import re
import time
from pathlib import Path

import pytest
import scenarios
from harness import Hang, wait_for

FOLDER = Path(__file__).parent / "snapshots"
IS_UPDATING = bool(os.environ.get("LANETOP_UPDATE_SNAPSHOTS"))
# For each scenario, its screens in order, each with the keys that lead to it from the one before.
SCREENS = {
    "shop": {"findings": "", "hotspots": "1", "call tree": "t", "flame graph": "2", "threads": "3", "locks": "4",
             "concurrency": "5", "counters": "6", "waits": "9", "details of a wait": "j j . . . 7",
             "timeline alone, unfolded": "* O", "help": "?"},
    "game": {"findings": "", "frames": "9", "markers": "}", "snapshot": "}"},
}


def settled_text(terminal):
    """The screen, once it has not changed for a second. Only an update needs this, since it has no text to wait for."""
    terminal.wait("F10")
    before = None
    while (text := terminal.text()) != before or "working" in text:
        before = text
        time.sleep(1)
    return text


def assert_shows(terminal, expected, title):
    try:
        wait_for(lambda: terminal.text() == expected, title)
    except Hang:
        lines = difflib.unified_diff(expected.splitlines(), terminal.text().splitlines(), "snapshot", "screen", lineterm="")
        pytest.fail(f"The screen '{title}' differs from its snapshot:\n" + "\n".join(lines), pytrace=False)


@pytest.mark.parametrize("glyphs", ["ascii", "utf8"])
@pytest.mark.parametrize("size", ["80x24", "120x36"])
@pytest.mark.parametrize("scenario", SCREENS)
def test_screens_match_their_snapshots(kit, terminal, scenario, size, glyphs):
    path = FOLDER / f"{scenario}-{size}-{glyphs}.txt"
    parts = [] if IS_UPDATING else re.split("^@@ ", path.read_text(), flags=re.MULTILINE)[1:]
    snapshots = dict(part.split("\n", 1) for part in parts)
    kit.open(getattr(scenarios, scenario)())
    terminal.start("view", *["--ascii"] * (glyphs == "ascii"), size=[int(number) for number in size.split("x")])
    for title, keys in SCREENS[scenario].items():
        if keys:
            terminal.keys(*keys.split())
        if IS_UPDATING:
            snapshots[title] = settled_text(terminal)
        assert_shows(terminal, snapshots[title], title)
    if IS_UPDATING:
        path.write_text("".join(f"@@ {title}\n{text}" for title, text in snapshots.items()))
