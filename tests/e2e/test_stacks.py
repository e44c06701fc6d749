"""Stacks must have the right leaf and all callers up to main, for every kind of binary, stack frame and process."""
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import IN_LOADER, MS, NATIVE_ONLY, ROOT, Stacks, children_of, thread_names, wait_for
from real_work import whole_share
from requirements import needing

WORKLOADS = ROOT / "tests/workloads"


@pytest.mark.parametrize("who", [pytest.param("root", marks=pytest.mark.slow), "user"])
@pytest.mark.parametrize("mode, leaf, pattern", [
    ("clock", "clock_gettime", r"main;through;in_clock(;\w*clock_gettime)+"),
    ("signal", "leaf", r"main;through;in_signal;[^;]+;on_alarm;leaf.*"),
    ("plt", "sched_getcpu@plt", r"main;through;in_plt;sched_getcpu@plt"),
    ("prologue", "tiny", r"main;through;in_prologue;tiny"),
    ("assembly", "bare_loop", r"main;through;in_assembly;bare_loop"),
    ("loader", "dlopen", r"main;through;in_loader;(dlopen@plt|dlopen.*)"),
])
def test_every_kind_of_frame(kit, who, mode, leaf, pattern):
    kit.stacks("-e", "cpu-clock:u", "-f", 3001, kit.workload("frames"), mode, 0.4, who=who).assert_all(leaf, pattern, least=5)


def test_recursion_500_deep(kit):
    kit.stacks(kit.workload("deep"), 500).assert_all("bottom", r"main(;descend){501};bottom.*")


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("command, pattern", [(["frames", "large", 2], "main;through;in_large_frame;leaf.*"),
                                              (["deep", 1000, 2], r"main(;descend){1001};bottom.*")])
def test_more_of_the_stack_is_copied_once_stacks_are_cut(kit, command, pattern):
    stacks = kit.stacks("--from", 0.8, kit.workload(command[0]), *command[1:])
    stacks.assert_all(pattern.split(";")[-1][:-2], pattern)


def test_a_stack_too_deep_for_any_copy_says_so(kit):
    stacks = kit.stacks(kit.workload("deep"), 5000)
    stacks.assert_all("bottom", r"\[truncated\](;descend)+;bottom.*")
    assert re.search("deeper than (the|even the largest) copy", stacks.notes)


def linked_by(linker, compiler, *flags):
    return pytest.param(compiler, [f"-fuse-ld={linker}", *flags], marks=pytest.mark.needs(compiler, f"ld.{linker}"))


@pytest.mark.slow
@pytest.mark.parametrize("compiler, flags", [
    linked_by("bfd", "gcc", "-no-pie"), linked_by("gold", "gcc"), linked_by("lld", "gcc"), linked_by("mold", "gcc"),
    linked_by("lld", "clang", "-no-pie"), linked_by("mold", "clang", "-g"), ("gcc", ["-Wl,-z,now,-z,ibtplt"]),
    ("gcc", ["-g", "-fno-asynchronous-unwind-tables"]), ("gcc", ["-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer"]),
])
def test_every_compiler_and_linker(kit, compiler, flags):
    program = kit.workload("frames", *flags, compiler=compiler)
    stacks = kit.stacks("--no-inline", "-f", 3001, "sh", "-c", f"{program} leaf 0.2; {program} plt 0.3")
    stacks.assert_all("leaf", "main;through;leaf.*")
    stacks.assert_all("sched_getcpu@plt", "main;through;in_plt;sched_getcpu@plt.*", least=5)


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static(kit, flag):
    kit.stacks(kit.workload("shares", flag), 0.3).assert_all("sixty", "main;round_of_work;sixty.*")


@pytest.mark.slow
@pytest.mark.needs("rustc")
def test_rust(kit):
    subprocess.run(["rustc", "-O", "-o", "work", WORKLOADS / "work.rs"], cwd=kit.folder, env=kit.env, check=True)
    kit.stacks("--no-inline", "./work").assert_all("work::leaf", "main;.*;work::main;work::through;work::leaf.*")


@pytest.mark.slow
@pytest.mark.needs("go")
def test_stripped_go(kit):
    subprocess.run(["go", "build", "-ldflags=-s -w", "-o", "work", WORKLOADS / "work.go"],
                   cwd=kit.folder, env=kit.env, check=True)
    kit.stacks("./work").assert_all("main.leaf", "runtime.goexit;runtime.main;main.main;main.through;main.leaf.*")


@pytest.mark.slow
@pytest.mark.needs("root")
def test_kernel_frames_join_user_frames(kit):
    # The loader opens files too, before main.
    stacks = kit.stacks("--no-inline", "--from", "50ms", kit.workload("storm"), "calls", 200000, who="root")
    stacks.assert_all("do_sys_openat2", rf"(main;\w*open\w*;(asm_|entry_)\w+|{IN_LOADER});.*do_sys_openat2.*")


def test_a_child_that_outlives_its_parent(kit):
    kit.stacks("sh", "-c", f"{kit.workload('frames')} orphan 0.3 | cat").assert_all("leaf", "main;through;in_orphan;leaf.*")


def test_attaching_after_the_main_thread_has_exited(kit):
    target = kit.start(kit.workload("frames"), "leaderless", 30)
    wait_for(lambda: len(thread_names(target.pid)) == 2 and not Path(f"/proc/{target.pid}/maps").read_text(), "the exit")
    Stacks(kit.watch("stacks", target.pid)).assert_all("leaf", "work_on;leaf.*")


def test_work_before_an_exec_keeps_its_name(kit):
    script = f"i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done; exec {kit.workload('shares')} 0.1"
    rows = kit.json("hotspots", "--sort", "comm,dso", "sh", "-c", script).rows("hotspots")
    found = {(row["comm"], row["dso"]) for row in rows if row["dso"] in ("dash", "shares")}
    assert found == {("sh", "dash"), ("shares", "shares")}


def test_libraries_that_are_loaded_at_the_same_address_in_turn(kit):
    libraries = [kit.workload("library", "-shared", "-fPIC", f"-DNAME={name}") for name in ("first", "other")]
    stacks = kit.stacks(kit.workload("frames"), "libraries", 0.2, *libraries, libraries[0])
    stacks.assert_all("first", "main;through;in_libraries;enter;first.*")
    assert stacks.count("first") / stacks.count("other") == pytest.approx(2, rel=0.2)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("who", ["root", "user"])
def test_a_program_that_is_replaced_on_disk(kit, steal, who):
    script = f"cp {kit.workload('shares')} p; ./p 0.4; cp {kit.workload('deep')} p; ./p 2 0.4; cp {kit.workload('frames')} p; " \
             f"./p leaf 0.4 & sleep 0.05; cp {kit.workload('shares')} q; mv q p; wait"
    stacks = kit.stacks("sh", "-c", script, who=who)
    assert [stacks.count(name) * MS for name in ("round_of_work", "bottom", "leaf")] == [steal.approx(400 * MS, rel=0.25)] * 3


@pytest.mark.measures
def test_500_short_processes_all_get_their_names(kit):
    script = f"seq 500 | xargs -P2 -I@ {kit.workload('frames')} leaf 0.02"
    rows = kit.json("hotspots", "--sort", "pid,symbol", "--children", "sh", "-c", script).rows("hotspots")
    named = {name: {row["pid"] for row in rows if row["symbol"] == name} for name in ("leaf", "main")}
    assert len(named["leaf"]) == 500 and named["leaf"] <= named["main"]


@pytest.mark.needs("PID namespaces")
def test_reused_ids(kit):
    again = "echo 99 >/proc/sys/kernel/ns_last_pid"  # this affects only the test's own namespace
    script = f"{again}; {kit.workload('shares')} 0.2; {again}; {kit.workload('deep')} 2 0.2"
    command = ["unshare", "--pid", "--fork", "--mount-proc", kit.lanetop, "--format", "json", "--sort", "pid,comm,symbol"]
    result = kit.finish(kit.start(*command, "sh", "-c", script, who="root"))
    rows = result.by("hotspots", "symbol")
    assert [(rows[name]["pid"], rows[name]["comm"]) for name in ("sixty", "bottom")] == [(100, "shares"), (100, "deep")]


@pytest.mark.needs("PID namespaces")
def test_a_container_attached_from_outside(kit):
    """Outside the container, the same path is another program."""
    (kit.folder / "app").mkdir()
    shutil.copy(kit.workload("shares"), kit.folder / "app/program")
    script = f"mount -t tmpfs none app; cp {kit.workload('frames')} app/program; exec app/program leaf 30"
    outer = kit.start("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", script, who="root")
    pid = wait_for(lambda: next((pid for pid in children_of(outer.pid) if "program" in thread_names(pid)), 0), "the program")
    Stacks(kit.watch("stacks", pid)).assert_all("leaf", "main;through;leaf.*")


@pytest.mark.slow
@pytest.mark.threads
def test_a_jit_map_written_late(kit):
    stacks = kit.stacks(kit.workload("frames"), "jit", 0.5, "generated loop")
    os.unlink(re.search(r"/tmp/perf-\d+\.map", stacks.err)[0])
    stacks.assert_all("generated loop", "main;through;in_jit;generated loop.*")
    assert "are not used" in stacks.notes and "has no names" not in stacks.notes
    assert re.search(r"lists it in /tmp/perf-\d+\.map", kit.stacks(kit.workload("frames"), "jit").notes)


@pytest.mark.slow
@pytest.mark.needs("node")
def test_javascript_is_named_after_the_hint(kit):
    flags = re.search(r"start node with `(.*?)`", kit.stacks(*NATIVE_ONLY, "node", WORKLOADS / "work.js", 700).notes)[1].split()
    result = kit.json("threads,hotspots", *NATIVE_ONLY, "--children", "node", *flags, WORKLOADS / "work.js", 1000)
    os.unlink(f"/tmp/perf-{result.rows('threads')[0]['pid']}.map")
    assert sum(row["total_pct"] for row in result.rows("hotspots") if "mixedWork" in row["symbol"]) > 40
    assert "have no names" not in result.notes("hotspots")


@pytest.mark.slow
@pytest.mark.needs("javac", "jcmd")
def test_java_is_named_after_the_hint(kit):
    subprocess.run(["javac", "-d", kit.folder, WORKLOADS / "Work.java"], env=kit.env, check=True)
    target = kit.start("java", "Work", 60000)
    target.stderr.readline()
    hint = re.search(r"run `(jcmd .*?)`", kit.stacks(*NATIVE_ONLY, "-p", target.pid, "--duration", 1).notes)[1]
    process = kit.start_collecting(*NATIVE_ONLY, "--format", "json", "-p", target.pid, "--duration", 60)
    assert kit.finish(kit.start(*hint.split())).status == 0
    process.send_signal(signal.SIGINT)
    result = kit.finish(process)
    os.unlink(f"/tmp/perf-{target.pid}.map")
    assert re.search(r"Work\.(javaLeaf|main)", result.rows("hotspots")[0]["symbol"])


@pytest.mark.measures
@pytest.mark.parametrize("name, least", [("xz", 99), ("sqlite3", 99), ("python3", 99), ("cc1", 99),
                                         needing("redis-server", 99), needing("node", 97)])
def test_stacks_reach_their_root(kit, name, least):
    assert whole_share(kit, name) >= least


@pytest.mark.measures
@pytest.mark.parametrize("preset", ["profile", "hotspots"])
@pytest.mark.parametrize("mode, count", [("calls", 700000), ("processes", 1500)])
def test_hotspots_add_up_to_getrusage(kit, preset, mode, count):
    result = kit.json("hotspots", "--preset", preset, kit.workload("storm"), mode, count, who="user")
    used = int(re.search(r"used (\d+)", result.err)[1])
    assert sum(row["self"] for row in result.rows("hotspots")) == pytest.approx(used, rel=0.1)


@pytest.mark.measures
@pytest.mark.sanitized
@pytest.mark.parametrize("how", [
    "launched", pytest.param("attached", marks=pytest.mark.needs("ptrace between a user's processes"))])
def test_ptrace_where_perf_is_refused(kit, how):
    target = ["sh", "-c", f"{kit.workload('shares')} 3; exit 7"]
    if how == "attached":
        process = kit.start_target(kit.workload("shares"), 60, who="refused")
        target = ["-p", process.pid, "--duration", 3]
    result = kit.json("hotspots", "--ptrace", "--children", *target, who="refused", status=7 * (how == "launched"))
    rows = result.by("hotspots", "symbol")
    assert [rows[name]["total_pct"] for name in ("sixty", "thirty", "ten")] == pytest.approx([60, 30, 10], abs=5)
    assert rows["main"]["total_pct"] > 90 and "EINTR" in result.notes("hotspots")
    assert "self" in result.table("hotspots")["estimated"]
    assert how == "launched" or re.search(r"State:\tR.*TracerPid:\t0\n",
                                          Path(f"/proc/{process.pid}/status").read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.threads
def test_ptrace_loses_no_signal_and_no_exit(kit):
    script = f"for i in $(seq 30); do {kit.workload('frames')} signal 0.02 || exit 1; done; exec {kit.workload('names')} 0.1 a b"
    assert kit.json("hotspots", "--ptrace", "sh", "-c", script, who="refused").rows("hotspots")


def test_the_empty_pane_offers_ptrace(kit, terminal):
    terminal.start(kit.workload("shares"), 60, who="refused")
    terminal.wait(r"Press P to sample with ptrace[\s\S]*--cap-add")
    terminal.keys("P")
    terminal.wait(r"sixty")
