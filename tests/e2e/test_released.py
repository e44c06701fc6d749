"""The two promises: what each release in tests/released offered still works, and its recording still opens."""
import json
import re
import subprocess

import offered
import pytest
from harness import ROOT
from recording_format import SECTIONS, read

pytestmark = pytest.mark.parametrize("release", sorted((ROOT / "tests/released").iterdir()), ids=lambda path: path.name)

# Results that were wrong, by the release, the view and the row's tid.
CORRECTIONS = {
    # The summary's CPU time differed from the sum of the threads and from that of the hotspots.
    ("1.0", "summary", None): {"cpu_ns": 331967262},
    # A thread's waits included its time between the wake-up and the CPU, which is also in its runnable time.
    ("1.0", "threads", 12307): {"io_wait_ns": 329779},
    ("1.0", "threads", 12523): {"lock_wait_ns": 1580604},
    ("1.0", "threads", 12525): {"lock_wait_ns": 47256934},
    # The mean included the first frame, and with it the program's start.
    ("1.0", "frames", None): {"gpu_mean_ns": 104159},
}


def test_flags_settings_and_columns_stay(kit, release):
    now = offered.interface(kit, release / "run.data")
    for part, lists in json.loads((release / "interface.json").read_text()).items():
        for name, then in lists.items():
            # A script may take CSV's columns by their place.
            assert now[part][name][:len(then)] == then if part == "columns" else set(then) <= set(now[part][name]), (part, name)


def test_its_recording_gives_the_same_reports(kit, release):
    lists = read((release / "run.data").read_bytes())
    assert all(lists[name] for name, _ in SECTIONS.values()) and {track["kind"] for track in lists["tracks"]} == \
        {1, 2, 3, 4, 5, 6}
    assert {gap["kind"] for gap in lists["gaps"]} == {0, 1, 2}
    now = offered.reports(kit, release / "run.data")
    for view, then in json.loads((release / "reports.json").read_text()).items():
        assert (now[view]["count"], now[view]["estimated"]) == (then["count"], then["estimated"]), view
        for row, old in zip(now[view]["rows"], then["rows"]):
            corrections = CORRECTIONS.get((release.name, view, old.get("tid")), {})
            assert {key: row[key] for key in old} == pytest.approx({**old, **corrections}), view
    for name in ("a.html", "a.pprof", "a.trace", "a.folded", "a.csv", "a.prom", "a.snapshot"):
        assert kit.run("export", release / "run.data", "-o", name).status == 0


def test_its_plugin_and_its_markers_work(kit, release):
    kit.compile(kit.folder / "released.so", release / "plugin.c", "-shared", "-fPIC", f"-I{release}")
    marked = kit.workload("marked", f"-I{release}")
    result = kit.json("counters,tracks,markers", "--plugin-path", kit.folder, "--plugins", "released,markers",
                      "--set", "released.level=7", "sh", "-c", f"echo level $RELEASED; exec {marked} steps 20")
    tracks = result.by("tracks", "track")
    assert result.by("counters", "track")["level"]["mean"] == 7 and "level 7" in result.err and \
        "was here" in result.notes("tracks")
    assert tracks["samples"]["count"] > 20 and tracks["threads"]["count"] == 1
    assert result.by("markers", "name")["step"]["count"] == 20


def layout(kit, folder):
    """Each member's offset, and each constant."""
    source = "".join(f"#include <lanetop/{header.name}>\n" for header in (folder / "lanetop").iterdir()).encode()
    gcc = ["gcc", f"-I{folder}", "-xc", "-"]
    subprocess.run([*gcc, "-c", "-g", "-fno-eliminate-unused-debug-types", "-o", kit.folder / "a.o"], input=source, check=True)
    found = dict(re.findall(r"#define (LANETOP_\w+) (.+)", subprocess.check_output([*gcc, "-E", "-dM"], input=source).decode()))
    for entry in subprocess.check_output(["readelf", "-wi", kit.folder / "a.o"], text=True).split("Abbrev Number"):
        name = re.search(r"DW_AT_name .*?(\w+)\n", entry)
        if "DW_TAG_structure_type" in entry:
            struct = name[1] if name else ""
        elif "DW_TAG_member" in entry and "data_member_location" in entry and struct.startswith("lanetop_") and \
                name[1] != "reserved":
            found[struct, name[1]] = re.search(r"data_member_location *: (\w+)", entry)[1]
    del found["LANETOP_ABI_LEVEL"]
    return found


def test_members_and_constants_keep_their_places(kit, release):
    then = layout(kit, release)
    assert then["lanetop_record", "address"] == "64" and then.items() <= layout(kit, ROOT / "core/include").items()
