"""Android's files and C library, tested with mocks that run on any machine. tests/guest has the other tests of Android."""
import pytest
from android_files import apk, game_library, oat_file
from harness import MS, ROOT


@pytest.fixture
def offset(kit):
    library = game_library(kit.folder / "game.so")
    other = game_library(kit.folder / "other.so", "-Dcollide=wrong_name")
    return apk(kit.folder / "base.apk", {"lib/libother.so": other, "lib/libgame.so": library,
                                         "lib/libz.so": other})["lib/libgame.so"]


@pytest.mark.parametrize("who", ["root", "user"])
def test_a_library_in_an_apk_is_unwound_and_named(kit, offset, who):
    kit.record(kit.workload("packed"), "base.apk", offset, 0.4, who=who)
    (kit.folder / "base.apk").unlink()
    top = kit.report("hotspots", "--dsos", "libgame.so").rows("hotspots")[0]
    assert top["symbol"] == "collide" and top["samples"] > 200
    assert "main;play;update;collide" in kit.report("stacks").rows("stacks")[0]["stack"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["no directory", "bad listing", "bad header"])
def test_a_damaged_apk_gets_a_note_and_no_wrong_name(kit, offset, damage):
    data = (kit.folder / "base.apk").read_bytes()
    (kit.folder / "base.apk").write_bytes({"no directory": data[:-30], "bad listing": data.replace(b"PK\1\2", b"XXXX"),
                                           "bad header": data.replace(b"PK\3\4", b"XXXX")}[damage])
    result = kit.json("hotspots", kit.workload("packed"), "base.apk", offset, 0.3)
    top = result.rows("hotspots")[0]
    assert (top["dso"], top["symbol"]) == ("base.apk", "[unknown]")
    assert "base.apk" in result.notes("hotspots") and "install" in result.notes("hotspots")


def test_compiled_java_is_named_from_its_oat_file(kit):
    stacks = kit.stacks(kit.workload("packed"), oat_file(kit.folder / "base.odex"), 0, 0.4)
    stacks.assert_all("com.example.Game.collide", "main;play;com.example.Game.update;com.example.Game.collide(;.*)?", least=200)


@pytest.mark.parametrize("who", ["root", "perfmon", "user"])
def test_the_waits_of_bionic_are_classified(kit, who):
    library = kit.compile(kit.folder / "libc.so", ROOT / "tests/mocks/bionic.c", "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    result = kit.json("waits,holders", kit.workload("on_bionic"), library, 0.8, who=who)
    waits = result.by("waits", "comm")
    for comm, kind, name in [("mutex", "mutex", "scene_mu"), ("condvar", "condvar", "frame_cv"),
                             ("semaphore", "semaphore", "slots"),
                             ("reader", "rwlock", "assets_rw"), ("writer", "rwlock", "assets_rw"), ("join", "join", None)]:
        assert (waits[comm]["kind"], waits[comm]["site"]) == (kind, "app_waits") and waits[comm]["wait_ns"] > 400 * MS
        assert name in (None, waits[comm]["object"])
    assert result.by("holders", "object")["scene_mu"]["comm"] == "on_bionic"


def test_app_is_refused_where_it_cannot_work(kit):
    kit.run("--app", "com.example.game").assert_refused(2, "Android", "lanetop-adb")
    kit.run("--app", "a;b").assert_refused(2, "no package name")
    kit.run("--app", "com.example.game", "-p", 1).assert_refused(2, "--app")
