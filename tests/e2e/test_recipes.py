"""Follows the recipes in docs/recipes.md. tests/guest follows the one for a phone."""
import re
import shutil
import signal
import subprocess

import managed
import pytest
from graphics import gl_workload
from harness import MS, ROOT, cpu_ns, wait_for, wait_for_more
from machine_mock import CARD
from recipes import TEXT, Recipe
from servers import Redis

pytestmark = [pytest.mark.optimised, pytest.mark.slow, pytest.mark.needs("perf events for users")]
SIZE = (120, 32)
BOTH_USERS = pytest.mark.parametrize("who", ["user", "root"])


def script(kit, name, text):
    (kit.folder / name).parent.mkdir(exist_ok=True)
    (kit.folder / name).write_text(f"#!/bin/sh\n{text}\n")
    (kit.folder / name).chmod(0o755)


def test_every_recipe_has_a_test():
    tests = "".join((ROOT / "tests" / name).read_text() for name in ("e2e/test_recipes.py", "guest/test_adb.py"))
    starts = re.findall(r'Recipe\("(.*?)"\)', tests)
    assert [title for title in re.findall("^## (.*)", TEXT, re.MULTILINE) if not title.startswith(tuple(starts))] == []


def test_a_hot_function(kit, terminal):
    recipe = Recipe("Which instructions make this function slow?")
    shutil.copy(ROOT / "tests/workloads/checksum.c", kit.folder)
    kit.compile(kit.folder / "program", kit.folder / "checksum.c", "-O2", "-g")
    kit.run(*recipe.next(), who="user").expect()
    terminal.start(*recipe.next(), who="user", size=SIZE)
    terminal.wait("Findings")
    recipe.press(terminal, "2")
    terminal.wait(r"SELF v.*\n.* checksum ")
    recipe.press(terminal, "Tab", "c")
    terminal.wait(r"source of checksum[\s\S]*\d\d\.\d% .* mix\(")
    recipe.press(terminal, "A")
    recipe.shows(terminal, r"assembly of checksum[\s\S]*div [\s\S]*^> +\d\d\.\d%")
    recipe.press(terminal, "i", "Escape")
    terminal.wait("SELF v")
    kit.run(*recipe.next(), who="user").expect()
    assert (kit.folder / "report.html").exists()


@pytest.mark.measures
@BOTH_USERS
def test_threads_that_do_not_help(kit, terminal, who):
    recipe = Recipe("Why don't more threads help?")
    script(kit, "server", f'exec {kit.workload("contend")} mutex 5000 0.7 $([ "$1" ] && echo 1 || echo 4)')
    kit.run(*recipe.next(), who=who).expect()
    terminal.start(*recipe.next(), who=who, size=SIZE)
    terminal.wait("Waiting for queue_mu")
    recipe.press(terminal, "5")
    terminal.wait(r"MOSTLY HELD BY[\s\S]*queue_mu")
    recipe.press(terminal, "Tab", "Enter")
    recipe.shows(terminal, r"holder[\s\S]*waiter")
    recipe.press(terminal, "4", "H", "H")
    terminal.wait(r"\[Concurrency\]")
    kit.run(*recipe.next(), who=who).expect()
    assert re.search(r"\nWaiting for the lock queue_mu in \w+ is gone", kit.run(*recipe.next(), who=who).expect().out)


@managed.each("java", "python")
@pytest.mark.needs("ptrace between a user's processes")
def test_a_managed_service(kit, terminal, runtime):
    recipe = Recipe("Why is this Python or Java service slow?")
    service = runtime.start(kit, "shares", 60, who="user")
    assert re.search("CPython|HotSpot", kit.run(*recipe.next(pid=service.pid), who="user").out)
    kit.run(*recipe.next(pid=service.pid), who="user").expect()
    service.kill()
    terminal.start(*recipe.next(), who="user", size=SIZE)
    terminal.wait("spin takes")
    recipe.press(terminal, "3")
    own_frames = "_PyEval_EvalFrameDefault|JavaCalls::"
    terminal.wait(r"\[3 Flame\][\s\S]*sixty")
    if runtime.language == "python":
        recipe.shows(terminal, "sixty")
    terminal.wait(own_frames, absent=True)
    recipe.press(terminal, "J")
    terminal.wait(own_frames)
    recipe.press(terminal, "J", "L")
    terminal.wait(r"\[Waiting\]")


@pytest.mark.measures
@pytest.mark.needs("redis-server", "ptrace between a user's processes")
def test_one_slow_request(kit, terminal):
    recipe, redis = Recipe("Why was this one request slow?"), Redis(kit)
    server = kit.start(*redis.command(), who="user")
    redis.wait_until_ready()
    load = redis.start_client("redis-benchmark", "-q", "-l", "-c", 4, "-t", "get")
    lanetop = kit.start_collecting(*recipe.next(pid=server.pid), who="user")
    wait_for_more(cpu_ns, server.pid, 500 * MS)
    kit.finish(redis.start_client("redis-cli", "debug", "populate", 1_000_000)).expect()
    (file,) = wait_for(lambda: list(kit.folder.glob("slow-*.data")), "the file")
    lanetop.send_signal(signal.SIGINT)
    load.kill()
    assert file.name in kit.finish(lanetop).expect().err and recipe.next()[0] == "view"
    terminal.start("view", file.name, who="user", size=SIZE)
    terminal.wait(r"stall[\s\S]*debugCommand")
    recipe.press(terminal, "5", "H")
    terminal.wait(r"\[Stalls\][\s\S]*debugCommand")
    recipe.press(terminal, "Tab", "Enter")
    recipe.shows(terminal, r"range [\s\S]*processCommand")
    recipe.press(terminal, "2")
    terminal.wait(r"SELF v[\s\S]*(dict|malloc|sds)")


def test_a_slow_build(kit, terminal):
    """The generator must run before the last file is compiled, and takes far longer than the files beside it."""
    recipe = Recipe("Why does the build take so long?")
    (kit.folder / "Makefile").write_text(
        "app: table.o parse.o print.o; cc -shared -o $@ $^\ntable.c: ; ./generate >$@\n%.c: ; echo 'int $*;' >$@\n")
    shutil.copy(kit.workload("regress"), kit.folder / "make_table")
    script(kit, "generate", "./make_table 0.5; echo 'int table;'")
    kit.run(*recipe.next(), who="user").expect()
    assert re.search(r"^critical_parts.*\n.*\n.* make_table ", kit.run(*recipe.next(), who="user").expect().out)
    terminal.start(*recipe.next(), who="user", size=SIZE)
    terminal.wait("Findings")
    recipe.press(terminal, "4", "H")
    terminal.wait(r"\[Critical path\][\s\S]*make_table")
    recipe.press(terminal, "Tab")
    recipe.shows(terminal, "t parts or steps")
    recipe.press(terminal, "t")
    terminal.wait(r"TOOK +AT[\s\S]*make -j2")
    recipe.press(terminal, "H")
    terminal.wait(r"\[Concurrency\]")


@pytest.mark.measures
def test_a_dropped_frame(kit, terminal):
    recipe = Recipe("Why did this frame drop?")
    script(kit, "game", f"exec {gl_workload(kit, 'scene')} gl 60 jank")
    kit.run(*recipe.next(), who="user").expect()
    terminal.start(*recipe.next(), who="user", size=SIZE)
    terminal.wait(r"Frames .*│[\s\S]*budget 16.7ms│")
    recipe.press(terminal, "8")
    terminal.wait(r"TOOK.*\n. +[\d.]+m?s +40 ")
    recipe.press(terminal, "Tab", "Enter")
    terminal.wait(r"range [\d.]+m?s[\s\S]*\[1 Findings\]")
    terminal.close()
    kit.run(*recipe.next(), who="user").expect()
    terminal.start(*recipe.next(), who="user", size=(120, 40))
    terminal.wait("Findings")
    recipe.press(terminal, "8", "L", "L", "L")
    terminal.wait("glDrawArrays")
    recipe.press(terminal, "Tab", *">" * 6)
    recipe.shows(terminal, r"GPU v.*Draw 3: [\s\S]* 1 special")
    recipe.press(terminal, "t", "t")
    terminal.wait(r"\[Shaders\][\s\S]*gl-frag")


@pytest.mark.parametrize("who, flags", [("user", []), pytest.param("refused", ["--ptrace"], marks=pytest.mark.measures)])
def test_a_regression_in_ci(kit, who, flags):
    recipe = Recipe("How do I catch a regression in CI?")
    for folder, seconds in (("old", 0.4), ("new", 0.8)):
        script(kit, f"{folder}/benchmark", f"exec {kit.workload('regress')} {seconds}")
        command, *rest = recipe.next()
        kit.run(command, *flags, *rest, who=who).expect()
    assert "mostly in validate" in kit.run(*recipe.next(), who=who).expect(3).err
    kit.run(*recipe.next(), who=who).expect()
    if not flags:
        recipe.shows_page(kit, kit.folder / "changes.html", 620)


@pytest.mark.measures
def test_an_idle_gpu(kit, terminal, machine):
    recipe = Recipe("Why is the GPU idle?")
    machine.card(0, "amdgpu", device__gpu_busy_percent=95, device__hwmon__hwmon0__freq1_input=1500000000)
    busy = kit.folder / CARD.format(0) / "device/gpu_busy_percent"
    busy.chmod(0o666)
    (kit.folder / ".config/lanetop").mkdir(parents=True)
    (kit.folder / ".config/lanetop/lanetop.ini").write_text(f"[gpu_counters]\nsysfs = {kit.folder}/sys\n")
    script(kit, "game", f"exec {kit.workload('resources')} compute {busy}")
    assert kit.run(*recipe.next(), who="user").status == 0
    terminal.start(*recipe.next(), who="user", size=SIZE)
    assert re.search(r"GPU[\s\S]*idle for[\s\S]*prepare_scene", terminal.wait(r"SELF[\s\S]*prepare_scene").string)
    recipe.type(terminal, "/", "GPU")
    recipe.press(terminal, "+")
    recipe.shows(terminal, r"busy +│.*\n +clock")
    recipe.type(terminal, "/", "resources")
    recipe.press(terminal, *["Right"] * (SIZE[0] // 3), "9")
    terminal.wait(r"running[\s\S]*(Before|before|Previous)")
    recipe.press(terminal, ",", ".", *["Left"] * SIZE[0], "v", *["Right"] * (SIZE[0] // 2), "v", "2")
    terminal.wait(r"range [\s\S]*prepare_scene")
    recipe.press(terminal, "4")
    terminal.wait(r"RUNNING[\s\S]*resources")
    recipe.press(terminal, "7")
    terminal.wait(r"card0 busy .*%")


@pytest.mark.needs("PID namespaces")
@BOTH_USERS
def test_a_stripped_program(kit, terminal, who):
    recipe = Recipe("What is slow in this stripped program?")
    shutil.copy(kit.workload("containers", "-g", compiler="g++"), kit.folder / "program")
    subprocess.run("mkdir -p symbols/deep && objcopy --only-keep-debug program symbols/deep/a.debug && strip program",
                   shell=True, check=True, cwd=kit.folder)
    kit.enter_namespace()
    kit.start("sh", "-c", "while ./program; do :; done", who="user")
    assert kit.run(*recipe.next(), who=who).status == 0
    kit.stop_all()
    kit.inside = []
    terminal.start(*recipe.next(), who=who, size=SIZE)
    terminal.wait("program")
    recipe.type(terminal, "/", "program")
    recipe.press(terminal, "Enter")
    terminal.wait(r"only program[\s\S]*program\+0x")
    recipe.type(terminal, "Y", "symbols")
    terminal.wait(r"demo::|vector::")
    recipe.press(terminal, "3")
    terminal.wait(r"\[3 Flame\][\s\S]*main")
    recipe.type(terminal, "/", "fill_")
    recipe.shows(terminal, r"\d%.*match|match.*\d%")
    recipe.press(terminal, "F")
    terminal.wait("only .*fill_")
    recipe.press(terminal, "u")
    terminal.wait("only program")
    recipe.press(terminal, "u")
    terminal.wait(", only ", absent=True)
