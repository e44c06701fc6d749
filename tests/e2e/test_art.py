"""Java frames on ART. The interpreters, their unwind rules and the two lists are those of Debian's libart."""
import re
import subprocess

import pytest
from art_app import assert_stacks, dex_file, write_files
from harness import ART, Stacks

pytestmark = [pytest.mark.needs("libart"), pytest.mark.slow]
LIBRARIES = ART / "usr/lib/x86_64-linux-gnu/android"
SEVEN_ZIP = ART / "usr/lib/p7zip/7z.so"


@pytest.fixture(scope="module")
def interpreters():
    """They have no symbols. The switch interpreter has the bytecode in rbx, and nterp is the first to load its CFA."""
    entries = subprocess.check_output(["readelf", "--debug-dump=frames", LIBRARIES / "libart.so.0"], text=True).split("\n\n")
    interpreting = [entry for entry in entries if "DW_OP_const4u: 827868484" in entry]
    return ["0x" + re.search(r"pc=(\w+)", next(entry for entry in interpreting if sign in entry))[1]
            for sign in ("DW_OP_bregx: 3 (rbx)", "DW_OP_deref")]


@pytest.fixture
def app(kit, interpreters):
    """The libraries are copied to where an ordinary user can read them."""
    subprocess.run(["cp", "-a", LIBRARIES, kit.folder / "lib"], check=True)
    subprocess.run(["cp", SEVEN_ZIP, kit.folder / "lib"], check=True)
    kit.env["LD_LIBRARY_PATH"] = str(kit.folder / "lib")
    write_files(kit.folder / "app")
    linked = \
        [f"-l{name}" for name in "art backtrace base log nativebridge nativeloader sigchain ziparchive :liblz4.so.1 z".split()]
    program = \
        kit.workload("art_app", "-no-pie", f"-L{LIBRARIES}", "-Wl,--no-as-needed,--allow-shlib-undefined", *linked)
    return lambda seconds: [program, kit.folder / "app", seconds, *interpreters]


@pytest.mark.parametrize("kind", ["standard", "compact"])
def test_arts_own_tool_reads_the_dex_files_of_these_tests(tmp_path, kind):
    (tmp_path / "classes.dex").write_bytes(dex_file(kind)[0])
    command = [ART / "usr/bin/dexdump", "-c" if kind == "standard" else "-ij", tmp_path / "classes.dex"]
    listing = subprocess.check_output(command, env={"LD_LIBRARY_PATH": f"{LIBRARIES}:{SEVEN_ZIP.parent}"}, text=True)
    assert "Checksum verified" in listing if kind == "standard" else re.search(r"'step'[\s\S]*: 2048 16-bit code units", listing)


@pytest.mark.parametrize("who", ["any", "user"])
def test_interpreted_and_compiled_methods(kit, app, who):
    kit.run("record", "--preset", "hotspots", *app(0.3), who=who).expect()
    stacks = Stacks(kit.report("stacks"))
    assert_stacks(stacks, 100)
    assert not stacks.count("NterpDoPackedSwitch") and "Java" not in stacks.notes
    Stacks(kit.report("stacks", "--runtime-frames")).assert_all("[^;]*DoPackedSwitch",
                                                                r"interpreted;[^;]*Body.step;[^;]*Switch(;.*)?", 5)
    functions = kit.report("hotspots", "--children").values("hotspots", "symbol dso")
    assert [dso for symbol, dso in functions if symbol.endswith("Body.step")] == ["Physics"]


@pytest.mark.parametrize("damage",
                         [lambda dex: dex[:60] + b"\xff" * 4 + dex[64:], lambda dex: dex[:96] + b"\xff" * 8 + dex[104:]],
                         ids=["strings", "classes"])
def test_a_damaged_dex_file_costs_only_its_own_names(kit, app, damage):
    """The interpreter needs the same strings, so it is given no time."""
    (kit.folder / "app/classes.dex").write_bytes(damage(dex_file("standard")[0]))
    (kit.folder / "app/save.packed").write_bytes(b"\x7fELF" + bytes(100))
    stacks = Stacks(kit.json("stacks", "--preset", "hotspots", *app(-0.1)))
    stacks.assert_all("com.example.Level.load",
                      "main;on_create;com.example.Game.onDraw;draw;com.example.Level.load;native_work.*")
    assert not stacks.count("com.example.Game.onCreate")


def test_doctor_names_art(kit, app):
    target = kit.start_target(*app(100))
    assert re.search(r"runs ART\.\nyes +Java frames", kit.run("doctor", "-p", target.pid).out)
