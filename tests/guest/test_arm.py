"""Stacks, waits and CPUs on arm64."""
import re
from pathlib import Path

import pytest
from android_files import apk, game_library, oat_file
from art_app import assert_stacks, write_files
from go_stacks import assert_true_stacks, build
from guest import ARM32, ARM64, LANETOP, WORK
from hard_stacks import FIBERS, ROUTINES, assert_fiber, assert_routines
from harness import MS, PATH

SIGNED = "-mbranch-protection=pac-ret+leaf"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"


def assert_shares(stacks):
    for name in ("sixty", "thirty", "ten"):
        stacks.assert_all(name, f"main;round_of_work;{name}(;.*)?")
    assert stacks.count("sixty") / stacks.count("round_of_work") == pytest.approx(0.6, abs=0.08)


@pytest.mark.measures
@pytest.mark.parametrize("flags", [[], [SIGNED], ["-mbranch-protection=pac-ret+b-key"], [SIGNED, "-static"]], ids=" ".join)
def test_stacks_reach_main(guest, flags):
    assert "paca" in guest.shell("cat /proc/cpuinfo")
    assert_shares(guest.stacks(guest.workload("shares", *flags), 0.6))


@pytest.mark.measures
def test_frame_pointers_with_signed_return_addresses(guest):
    program = guest.workload("shares", SIGNED, "-fno-omit-frame-pointer")
    assert_shares(guest.stacks("--call-graph", "fp", program, 0.6))


@pytest.mark.measures
@pytest.mark.parametrize("flags", [["-g"], ["-marm"], ["-mthumb", "-static"], ["-funwind-tables"]], ids=" ".join)
def test_stacks_of_a_32_bit_program(guest, flags):
    assert_shares(guest.stacks(guest.workload("shares", *flags, tools=ARM32), 0.6))


@pytest.mark.measures
@pytest.mark.parametrize("tools, flag", [(ARM64, SIGNED), (ARM64, f"{SIGNED} {NO_TABLES}"), (ARM32, "-g"),
                                         (ARM32, "-funwind-tables"), (ARM32, "-mthumb")])
def test_no_caller_is_wrong_in_prologues_and_after_calls_by_pointer(guest, tools, flag):
    stacks = guest.stacks("-e", "cpu-clock:u", guest.workload("small_calls", *flag.split(), tools=tools), 0.8)
    for frame, callers in [("outer", "main"), ("by_pointer", "main;outer"), ("direct", "main;outer;by_pointer"),
                           ("leaf", "main;outer;by_pointer;direct")]:
        whole = [row for row in stacks.having(frame) if re.search(f"{callers};{frame}(;|$)", row["stack"])]
        for row in stacks.having(frame):
            assert f"{callers};".endswith(re.sub(rf"^\[truncated\];|.*(?=\bmain;)|\b{frame}\b.*", "", row["stack"])), row
        assert sum(row["samples"] for row in whole) >= 0.97 * stacks.count(frame) > 0


def test_hand_written_assembly(guest):
    assert_routines(guest.stacks("-e", "cpu-clock:u", guest.workload("assembly"), 0.8), ROUTINES)


@pytest.mark.parametrize("tools, mode, pattern", [*((ARM64, *fiber) for fiber in FIBERS), (ARM32, *FIBERS[0])])
def test_a_fiber_is_whole_when_it_reaches_its_entry(guest, tools, mode, pattern):
    assert_fiber(guest.stacks("-e", "cpu-clock:u", guest.workload("fibers", tools=tools), mode, 0.15), pattern)


@pytest.mark.parametrize("tools", [ARM64, ARM32])
def test_threads_and_signal_handlers_without_tables(guest, tools):
    stacks = guest.stacks("-e", "cpu-clock:u", guest.workload("copies_memory", *NO_TABLES.split(), tools=tools), 0.15)
    stacks.assert_all("in_thread", "in_thread(;copy_blocks.*)?")
    stacks.assert_all("on_signal", "_start;.*main;.*;on_signal(;copy_blocks.*)?")


@pytest.mark.measures
@pytest.mark.parametrize("tools", [ARM64, ARM32])
def test_ptrace_where_perf_is_refused(guest, tools):
    guest.set_paranoid(3)
    stacks = guest.stacks("--ptrace", guest.workload("shares", SIGNED if tools == ARM64 else "-g", tools=tools), 0.8)
    stacks.assert_all("sixty", "main;round_of_work;sixty(;.*)?")


@pytest.mark.parametrize("tools", [ARM64, ARM32])
def test_a_library_mapped_from_a_zip(guest, tmp_path, tools):
    library = game_library(tmp_path / "game.so", "-g", tools=tools)
    offset = apk(tmp_path / "base.apk", {"lib/libfirst.so": library, "lib/libgame.so": library})["lib/libgame.so"]
    stacks = guest.stacks("--dsos", "libgame.so", guest.workload("packed", "-g", tools=tools), guest.push(tmp_path / "base.apk"),
                          offset, 0.5)
    stacks.assert_all("collide", "main;play;update;collide(;.*)?", least=200)


@pytest.mark.needs("go")
def test_go_callers_of_c(guest, tmp_path):
    program = build(tmp_path / "go_switches", GOARCH="arm64", CC=f"{ARM64}gcc", PATH=PATH, GOCACHE=tmp_path / "cache")
    assert_true_stacks(guest.stacks("--no-inline", guest.push(program), "deep", 0.6, who="root"), "deep")


def test_compiled_java(guest, tmp_path):
    stacks = guest.stacks(guest.workload("packed", "-g"), guest.push(oat_file(tmp_path / "base.odex", ARM64)), 0, 0.5)
    stacks.assert_all("com.example.Game.collide", "main;play;com.example.Game.update;com.example.Game.collide(;.*)?", least=200)


@pytest.mark.parametrize("who", ["root", "shell"])
@pytest.mark.parametrize("tools", [ARM64, ARM32])
def test_system_calls_are_told_apart(guest, tools, who):
    program = guest.workload("each_wait", "-g", tools=tools)
    result = guest.json("waits", program, 1, who=who)
    waits = result.by("waits", "comm")
    assert {comm: row["kind"] for comm, row in waits.items() if comm != "each_wait"} == \
        {kind: kind for kind in ("mutex", "io", "poll", "sleep")}, result.out
    assert waits["mutex"]["object"] == "held_mu" and waits["io"]["object"].startswith("pipe")


@pytest.mark.measures
def test_16k_pages(guest_16k, tmp_path):
    assert re.search(r"KernelPageSize: +16 kB", guest_16k.shell("cat /proc/self/smaps"))
    assert_shares(guest_16k.stacks(guest_16k.workload("shares"), 0.6))
    offset = apk(tmp_path / "base.apk", {"libgame.so": game_library(tmp_path / "game.so", tools=ARM64)})["libgame.so"]
    stacks = guest_16k.stacks(guest_16k.workload("packed"), guest_16k.push(tmp_path / "base.apk"), offset, 0.4)
    stacks.assert_all("collide", "main;play;update;collide(;.*)?")
    result = guest_16k.json("locks,summary", guest_16k.workload("contend"), "mutex", 20000, 1, who="root")
    assert result.rows("locks")[0]["object"] == "queue_mu" and result.summary["lost_events"] == 0


def test_the_folder_needs_nothing_around_it(guest):
    guest.shell(f"mkdir -p /bare/proc && cp -R {WORK}/lanetop {guest.workload('shares', SIGNED, '-static')} /bare")
    text = guest.shell("busybox mount -t proc none /bare/proc && chroot /bare /lanetop/lanetop --view hotspots /shares 0.3")
    assert re.search(r"SYMBOL\n(.*\[unsampled\]\n)?.* sixty\n", text)


@pytest.mark.measures
@pytest.mark.parametrize("who, target, starts_offline",
                         [("root", "-a", False), ("root", "-a", True), ("root", "-p", False), ("shell", "-p", True)])
def test_a_cpu_goes_offline_and_comes_back(guest, who, target, starts_offline):
    switch = "echo %d >/sys/devices/system/cpu/cpu1/online"
    guest.shell(switch % (not starts_offline))
    program = guest.start_script(f"echo $$; exec {guest.workload('shares')} 100")
    pid = int(program.stdout.readline())
    try:
        run = guest.start_script(f"echo $$; exec {LANETOP} --format json --view summary,cpus,hotspots --interval 500 "
                                 f"--pids {pid} {target} {pid if target == '-p' else ''}", who)
        own_pid = int(run.stdout.readline())
        run.stdout.readline()
        guest.shell(f"{switch % 0}; sleep 0.5; {switch % 1}; taskset -p 2 {pid}; sleep 3; kill -INT {own_pid}")
        result = guest.finish(run)
    finally:
        guest.shell(f"{switch % 1}; kill {pid}")
        guest.finish(program)
    assert result.status == 0, result.err
    cpus, hotspots = result.tables("cpus")[-2], result.tables("hotspots")[-2]
    assert [row["cpu"] for row in cpus["rows"]] == [1] and cpus["rows"][0]["running_ns"] > 250 * MS
    assert hotspots["rows"][0]["symbol"] == "sixty"
    if target == "-a":
        assert "CPU 1 came online" in result.out


def test_probes_and_system_calls(guest):
    program = guest.workload("probed", "-idirafter" + str(next(Path("/usr/include").glob("*/sys/sdt.h")).parents[1]))
    result = guest.json("latency", "--probe", "descend", "--probe", "forward", "--probe", "leave", program, "shapes", who="root")
    assert dict(result.values("latency", "name calls")) == {"descend": 50, "forward": 10, "leave": 5}
    calls = guest.json("syscalls", "--of", "syscalls:write", "--probe", "usdt:shop:request__start", program, "timed", 20,
                       who="root")
    assert calls.values("syscalls", "name calls errors") == [("write", 20, 0)]


@pytest.mark.measures
@pytest.mark.parametrize("kind", ["compact", "contained"])
def test_java_frames_on_a_mock_of_art(guest, kind):
    write_files(guest.folder / kind, kind, ARM64)
    # The program is its own runtime, so its native frames would be hidden.
    command = [guest.workload("art_app", "-rdynamic"), guest.push(guest.folder / kind), 0.6]
    assert_stacks(guest.stacks("-F", 250, "--runtime-frames", *command), 60)
