"""Other people's plugins, through the public ABI."""
import os
import re
import shutil
import subprocess

import pytest
from harness import MS, ROOT


@pytest.fixture
def outside_plugin(kit):
    assert len((ROOT / "tests/plugins/load_average.c").read_text().splitlines()) < 60
    kit.plugin("load_average")
    settings = kit.folder / ".config/lanetop/lanetop.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text("[lanetop]\nplugin_path = ~/plugins\nplugins = +load_average\n[load_average]\npoll = 20\n")


def test_an_outside_plugin_gets_a_row(kit, outside_plugin):
    row = kit.json("counters", "sleep", 0.3).by("counters", "track")["load average"]
    assert row["role"] == "example.load" and row["min"] <= row["mean"] <= row["max"]
    assert row["min"] <= row["last"] <= row["max"]


@pytest.mark.measures
def test_an_outside_plugin_gives_its_own_figures(kit, outside_plugin):
    row = kit.json("counters", "sleep", 0.3).by("counters", "track")["load average"]
    assert row["last"] == pytest.approx(os.getloadavg()[0], abs=1)


def test_an_outside_plugin_gets_a_lane(kit, terminal, outside_plugin):
    terminal.start("--ascii", "sleep", 0.5)
    terminal.wait("ENDED")
    assert re.match(r"[_1-9#]{30}", terminal.lane("load average"))


def exercise(kit, views, mode, *command):
    flags = ["--plugin-path", kit.plugin("exerciser"), "--plugins", "exerciser", "--set", f"exerciser.mode={mode}"]
    return kit.json(views, *flags, *command)


@pytest.mark.measures
def test_unknown_roles_are_summarised_by_kind(kit):
    result = exercise(kit, "counters,tracks,slices", "behaves", "sleep", 0.6)
    counters, tracks = result.by("counters", "track"), result.by("tracks", "track")
    assert (counters["level"]["min"], counters["level"]["max"], counters["level"]["p95"]) == (10, 30, 30)
    assert 12 < counters["level"]["mean"] < 28
    assert (counters["total"]["unit"], counters["total"]["mean"]) == ("/s", pytest.approx(1000))
    assert [row["label"] for row in result.rows("slices")] == ["outer", "inner", "outer"]
    assert tracks["steps"]["count"] == 2 and tracks["marks"]["count"] > 5
    assert tracks["steps"]["busy_ns"] == sum(row["duration_ns"] for row in result.rows("slices"))


@pytest.mark.measures
def test_a_failing_collect_leaves_a_gap_and_is_retried(kit):
    result = exercise(kit, "counters", "fails_for_a_while", "sleep", 1)
    assert "the gadget is busy" in result.notes("counters") and "not collected" in result.notes("counters")
    total = result.by("counters", "track")["total"]["total"]
    assert 250 < total < result.table("counters")["to_ns"] / MS - 200


@pytest.mark.measures
def test_the_stacks_extension(kit):
    result = exercise(kit, "hotspots", "reads_a_stack", "--children", kit.workload("waiter"))
    rows = result.by("hotspots", "symbol")
    assert rows["wait_here"]["total_pct"] > 80 and rows["main"]["total_pct"] > 80
    assert "the_table+72" in result.table("hotspots")["notes"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--interval", "1s"]])
@pytest.mark.measures
def test_memory_stays_under_the_limit(kit, flags):
    """Some 90 MB of rows. A final report still covers all of them."""
    script = "sleep 3; grep VmHWM /proc/$PPID/status"
    result = exercise(kit, "tracks", "floods", "--set", "memory_limit=4M", *flags, "sh", "-c", script)
    assert int(re.search(r"VmHWM:\s+(\d+)", result.err)[1]) < 40_000
    table = result.tables("tracks")[0]
    if flags:
        assert table["from_ns"] > 0 and "raise memory_limit" in " ".join(table["notes"])
    else:
        assert table["from_ns"] == 0 and table["rows"][0]["count"] > 500_000


def make_broken(kit, kind):
    folder = kit.plugin("exerciser", *(["-DLEVEL=99"] if kind == "too new" else []), named="odd")
    file = folder / "odd.so"
    if kind == "text":
        file.write_text("not a library\n" * 10)
    elif kind == "cut":
        file.write_bytes(file.read_bytes()[:5000])
    elif kind in ("no symbol", "undefined"):
        (kit.folder / "odd.c").write_text("int x;" if kind == "no symbol" else "extern int lacking; int *x = &lacking;")
        kit.compile(file, kit.folder / "odd.c", "-shared", "-fPIC")
    return ["--plugin-path", folder] + (["--set", "odd.mode=fails_to_open"] if kind == "unplugged" else [])


@pytest.mark.parametrize("kind, words", [
    ("text", ["not a shared object", "rebuild"]), ("cut", ["cut short"]), ("no symbol", ["lanetop_plugin_v1"]),
    ("undefined", ["lacking"]), ("too new", ["too new", "upgrade lanetop"]), ("unplugged", ["plug it in"]),
])
def test_a_bad_plugin_is_reported_and_the_rest_carry_on(kit, kind, words):
    flags = make_broken(kit, kind)
    kit.run(*flags, "--plugins", "odd", "true").assert_refused(1, "odd", *words)
    result = kit.json("summary", *flags, "--plugins", "+odd", kit.workload("shares"), 0.1)
    assert result.summary["samples"] and result.err.count("\n") == 1
    assert all(word in result.err and word in result.notes("summary") for word in words)


def test_plugins_never_come_from_the_working_folder(kit):
    folder = kit.plugin("load_average")
    kit.run("--plugins", "load_average", "--set", "plugin_path=:", "true", cwd=folder).assert_refused(2, "unknown plugin")
    kit.run("--plugins", "./load_average", "true", cwd=folder).assert_refused(2, "unknown plugin")


@pytest.mark.optimised
@pytest.mark.needs("set-group-ID")
def test_a_privileged_program_loads_only_its_own_plugins(kit):
    for name in ("plugins", "presets"):
        shutil.copytree(kit.installed / name, kit.folder / "copy" / name)
    program = shutil.copy(kit.lanetop, kit.folder / "copy")
    os.chown(program, 0, 65533)
    os.chmod(program, 0o2755)
    out = kit.finish(kit.start(program, "list", "plugins", "--plugin-path", kit.plugin("load_average"))).out
    assert "cpu_sampler" in out and "load_average" not in out


@pytest.mark.parametrize("compiler", [["gcc", "-std=c11", "-xc"], ["g++", "-std=c++11", "-xc++"]])
def test_the_headers_stand_alone_and_keep_their_layout(compiler):
    for file in [*(ROOT / "core/include/lanetop").iterdir(), ROOT / "tests/plugins/abi_layout.c"]:
        command = [*compiler, "-fsyntax-only", "-pedantic", "-Wall", "-Werror", f"-I{ROOT}/core/include", file]
        assert subprocess.run(command).returncode == 0
