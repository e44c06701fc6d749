"""Follows the recipes in docs/recipes.md. tests/guest follows the one for a phone."""
import csv
import re
import shutil
import subprocess

import pytest
from harness import wait_for
from machine_mock import CARD
from recipes import Recipe
from test_frames import painter  # noqa: F401

pytestmark = [pytest.mark.optimised, pytest.mark.slow,
              pytest.mark.parametrize("who, size", [("root", (120, 36)), ("user", (80, 24))])]


def script(kit, name, text):
    (kit.folder / name).write_text(f"#!/bin/sh\n{text}\n")
    (kit.folder / name).chmod(0o755)


@pytest.mark.measures
def test_an_idle_gpu(kit, terminal, machine, who, size):
    recipe = Recipe("Why is the GPU idle?")
    machine.card(0, "amdgpu", device__gpu_busy_percent=95, device__hwmon__hwmon0__freq1_input=1500000000)
    busy = kit.folder / CARD.format(0) / "device/gpu_busy_percent"
    busy.chmod(0o666)
    (kit.folder / ".config/lanetop").mkdir(parents=True)
    (kit.folder / ".config/lanetop/lanetop.ini").write_text(f"[gpu_counters]\nsysfs = {kit.folder}/sys\n")
    script(kit, "game", f"exec {kit.workload('resources')} compute {busy}")
    assert kit.run(*recipe.next(), who=who).status == 0
    terminal.start(*recipe.next(), who=who, size=size)
    assert re.search(r"GPU[\s\S]*idle for[\s\S]*prepare_scene", terminal.wait(r"SELF[\s\S]*prepare_scene").string)
    recipe.type(terminal, "/", "GPU")
    recipe.press(terminal, "+")
    terminal.wait(r"busy +│.*\n +clock")
    recipe.type(terminal, "/", "resources")
    recipe.press(terminal, *["Right"] * (size[0] // 3), "9")
    terminal.wait(r"running[\s\S]*(Before|before|Previous)")
    recipe.press(terminal, ",", ".", *["Left"] * size[0], "v", *["Right"] * (size[0] // 2), "v", "2")
    terminal.wait(r"range [\s\S]*prepare_scene")
    recipe.press(terminal, "4")
    terminal.wait(r"RUNNING[\s\S]*resources")
    recipe.press(terminal, "7")
    terminal.wait(r"card0 busy .*%")


@pytest.mark.measures
def test_a_dropped_frame(kit, terminal, painter, who, size):  # noqa: F811
    recipe = Recipe("Why did this frame drop?")
    script(kit, "game", f"exec {painter} gl 100000 compute")
    terminal.start(*recipe.next(), who=who, size=size)
    terminal.wait(r"- Frames .*│.*█[\s\S]*budget 16.7ms│[\s\S]*frame\s+200\s+took")
    recipe.press(terminal, "8")
    assert re.search(r"TOOK.*\n. +\S+ +200 ", terminal.wait(r"^. +[\d.]+m?s +200 ").string)
    recipe.press(terminal, "Tab", "Enter")
    terminal.wait(r"range [\d.]+m?s[\s\S]*rebuild_the_world")
    recipe.press(terminal, "8", "L")
    terminal.wait(r"(\d\d\dms|\ds) .*update")
    recipe.press(terminal, "K")
    terminal.wait("glDrawElements")
    recipe.press(terminal, "S", "Enter")
    wait_for((kit.folder / "lanetop.data").exists, terminal.text)
    terminal.wait("Saved")
    assert kit.run(*recipe.next(), who=who).status == 0
    with open(kit.folder / "frames.csv") as file:
        assert "200" in [row["frame"] for row in csv.DictReader(file) if row["janky"] == "true"]


@pytest.mark.measures
def test_threads_that_do_not_help(kit, terminal, who, size):
    recipe = Recipe("Why don't more threads help?")
    script(kit, "server", f'exec {kit.workload("contend")} mutex 5000 0.7 $([ "$1" ] && echo 1 || echo 4)')
    results = [kit.run(*recipe.next(), who=who) for _ in range(6)]
    assert [result.status for result in results] == [0] * 6 and not recipe.commands
    assert "RUNNABLE" in results[0].out and "rebalance" in results[2].out and "Waiting for queue_mu" in results[3].out
    assert any(line.split()[:1] == ["mutex"] and "-100.0%" in line for line in results[5].out.splitlines())
    terminal.start("view", "before.data", who=who, size=size)
    for keys, words in (("2", "FUNCTION"), ("5", r"MOSTLY HELD BY[\s\S]*queue_mu"), ("4HH", r"\[Concurrency\]")):
        terminal.wait("Findings")
        recipe.press(terminal, *keys)
        terminal.wait(words)


@pytest.mark.needs("PID namespaces")
def test_a_slow_cpp_program(kit, terminal, who, size):
    recipe = Recipe("What is slow in this C++ program?")
    shutil.copy(kit.workload("containers", "-g", compiler="g++"), kit.folder / "program")
    subprocess.run("mkdir -p symbols/deep && objcopy --only-keep-debug program symbols/deep/a.debug && strip program",
                   shell=True, check=True, cwd=kit.folder)
    kit.enter_namespace()
    kit.start("sh", "-c", "while ./program; do :; done", who="user")
    assert kit.run(*recipe.next(), who=who).status == 0
    kit.stop_all()
    kit.inside = []
    terminal.start(*recipe.next(), who=who, size=size)
    terminal.wait("program")
    recipe.type(terminal, "/", "program")
    recipe.press(terminal, "Enter")
    terminal.wait(r"only program[\s\S]*program\+0x")
    recipe.type(terminal, "Y", "symbols")
    terminal.wait(r"demo::|vector::")
    recipe.press(terminal, "3")
    terminal.wait(r"\[3 Flame\][\s\S]*main")
    recipe.type(terminal, "/", "fill_")
    terminal.wait(r"\d%.*match|match.*\d%")
    recipe.press(terminal, "F")
    terminal.wait("only .*fill_")
    recipe.press(terminal, "u")
    terminal.wait("only program")
    recipe.press(terminal, "u")
    terminal.wait(", only ", absent=True)
