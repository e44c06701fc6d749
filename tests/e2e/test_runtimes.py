"""The frames of Java, Python and JavaScript. `make test-runtimes` runs these tests on other versions too."""
import gzip
import re
import shutil

import pytest
from harness import MS, NATIVE_ONLY, Stacks
from managed import SOURCES, each, own_figures

PARTS = ("sixty", "thirty", "ten")
# Java's frames are found whenever a stack is unwound. The others must be read at once, which needs a CPU that is not overloaded.
ALONE = pytest.mark.measures


def path(runtime, *functions):
    return ";".join(re.escape(runtime.name(function)) for function in functions)


def watch(kit, runtime, mode, views, work_ns=400 * MS):
    return kit.watch(views, runtime.start(kit, mode, 600).pid, work_ns=work_ns)


def of_busiest_thread(kit, *arguments):
    threads = kit.report("threads").rows("threads")
    return Stacks(kit.report("stacks", "--tids", max(threads, key=lambda row: row["running_ns"])["tid"], *arguments))


def reaching(stacks, function):
    return stacks.count(function) / sum(row["samples"] for row in stacks.rows)


@ALONE
@each()
def test_shares_lines_and_whole_stacks(kit, runtime):
    recorded = kit.record(*runtime.command(kit, "shares", 2))
    spent = own_figures(recorded)
    stacks = of_busiest_thread(kit)
    counts = {part: stacks.count(path(runtime, "main", "shares", part)) for part in PARTS}
    for part in PARTS:
        assert 100 * counts[part] / sum(counts.values()) == pytest.approx(100 * spent[part] / sum(spent.values()), abs=2)
    steady = of_busiest_thread(kit, "--from", "0.7s", "--to", "1.9s")
    assert reaching(steady, path(runtime, "main")) >= 0.99 and reaching(steady, r"\[truncated\]") <= 0.01
    (top, *_) = kit.report("hotspots").rows("hotspots")
    assert (top["symbol"], top["dso"]) == (runtime.name("spin"), runtime.file)
    for function, comment, column in (("spin", "the hot line", "self_pct"), ("shares", "the calling line", "total_pct")):
        lines = kit.report("source", "--function", runtime.name(function)).rows("source")
        hottest = max(lines, key=lambda row: row[column])
        # V8 has lines only in optimised code. Elsewhere a frame has the line at which its function starts.
        first = runtime.line("function shares") if (runtime.language, function) == ("node", "shares") else None
        assert hottest["file"] == runtime.file and hottest["line"] in (runtime.line(comment), first)


@ALONE
@each()
@pytest.mark.parametrize("who", ["user", "refused"])
@pytest.mark.needs("ptrace between a user's processes")
def test_attaching_as_an_ordinary_user_with_perf_events_or_ptrace(kit, runtime, who):
    process = runtime.start(kit, "shares", 600, who="user")
    kit.record("-p", process.pid, "--duration", 0.9, "--ptrace", who=who)
    stacks = Stacks(kit.report("stacks", "--from", "0.5s"))
    assert stacks.count(path(runtime, "main", "shares", "sixty", "spin")) >= 0.4 * sum(row["samples"] for row in stacks.rows) > 10


@ALONE
@each()
@pytest.mark.needs("PID namespaces")
def test_a_program_in_a_container_has_other_thread_ids_and_files(kit, runtime):
    home = re.sub(r"/bin/[^/]+$", "", runtime.program)
    hide = f"mkdir inside && mount --rbind {home} inside && " if home != "/usr" else ""
    program, *arguments = runtime.command(kit, "monitor" if runtime.language == "java" else "shares", 0.8)
    program = program.replace(home, str(kit.folder / "inside")) if hide else program
    result = kit.json("stacks,locks", "unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", hide + 'exec "$@"', "sh",
                      program, *arguments, who="root")
    assert Stacks(result).count(path(runtime, "spin")) > 100
    if runtime.language == "java":
        assert result.rows("locks")[0]["object"] == "monitor in Work.inMonitor"


@ALONE
@each()
def test_names_are_in_the_recording_and_in_every_export_and_the_runtime_is_hidden(kit, runtime):
    process = runtime.start(kit, "shares", 600)
    kit.record("-p", process.pid, "--duration", 0.5)
    process.kill()
    whole = path(runtime, "main", "shares", "sixty", "spin")
    plain, full = (Stacks(kit.report("stacks", *flags)) for flags in ([], ["--runtime-frames"]))
    assert plain.count(whole) > 25 and plain.count(path(runtime, "sixty")) == full.count(path(runtime, "sixty"))
    own = {"python": "_PyEval_EvalFrameDefault", "java": "StubRoutines.*", "node": "node::Start.*|Builtins_.*"}[runtime.language]
    assert not set(map(str, plain.having(f"({own})"))) & set(map(str, plain.having(whole))) and full.count(f"({own})") > 25
    for name in ("run.folded", "run.pb.gz"):
        kit.run("export", "lanetop.data", "-o", name).expect()
        data = (kit.folder / name).read_bytes()
        assert runtime.name("sixty").encode() in (gzip.decompress(data) if name.endswith(".gz") else data), name


@ALONE
@each("java", "node")
def test_inlined_functions_and_half_made_frames(kit, runtime):
    process = runtime.start(kit, "calls", 600)
    kit.record("-p", process.pid, "--duration", 1.2)
    stacks = of_busiest_thread(kit, "--from", "0.3s")
    inner = r"Work\.fibonacci(;Work\.fibonacci){0,19}" if runtime.language == "java" else "round;inlined;spin"
    assert reaching(stacks, path(runtime, "main", "calls")) >= 0.99
    assert reaching(stacks, f"{path(runtime, 'main', 'calls')};{inner}$") > 0.9
    depth = {flags: sum(row["samples"] * row["stack"].count(";") for row in of_busiest_thread(kit, "--from", "0.3s", *flags).rows)
             for flags in ((), ("--no-inline",))}
    assert depth["--no-inline", ] < 0.95 * depth[()]


@ALONE
@each("java")
def test_interpreted_java(kit, runtime):
    process = runtime.start(kit, "calls", 600, "-Xint")
    kit.record("-p", process.pid, "--duration", 1)
    stacks = of_busiest_thread(kit)
    assert reaching(stacks, r"Work\.main;Work\.calls(;Work\.fibonacci){1,20}") >= 0.99
    assert kit.report("source", "--function", "Work.fibonacci").values("source", "line") == [runtime.line("int fibonacci")]


@ALONE
@each("python")
def test_python_frames_lie_between_the_native_ones(kit, runtime):
    stacks = Stacks(watch(kit, runtime, "callback", "stacks"))
    assert stacks.count("spin") > 40
    assert stacks.having("compare;spin") == stacks.having("main;callback;.*ffi_call.*qsort.*;compare;spin")


@ALONE
@each("python", "node")
def test_a_function_whose_memory_is_used_again_never_gets_the_other_name(kit, runtime):
    stacks = Stacks(watch(kit, runtime, "replace", "stacks", work_ns=700 * MS))
    assert stacks.count("run_?[Ee]ven;made_even") > 25 and stacks.count("run_?[Oo]dd;made_odds") > 25
    assert stacks.having("run_?[Ee]ven;made_odds") + stacks.having("run_?[Oo]dd;made_even") == []


@ALONE
@each("python")
@pytest.mark.parametrize("mode", ["fork", "größe_测试"])
def test_a_forked_child_and_a_name_that_is_not_ascii(kit, runtime, mode):
    assert kit.stacks(*runtime.command(kit, mode, 0.5)).count(f"main;{mode};compute;spin") > 80


@pytest.mark.slow
@pytest.mark.threads
@each()
@pytest.mark.parametrize("who", ["root", "user"])
@pytest.mark.needs("ptrace between a user's processes")
def test_a_thread_that_was_waiting_before_lanetop_came(kit, runtime, who):
    process = runtime.start(kit, "monitor" if runtime.language == "java" else "nap", 600, who=who)
    waits = kit.json("waits", "-p", process.pid, "--duration", 1, "--limit", 0, who=who).rows("waits")
    naps = [row["stack"] for row in waits if row["site"] == runtime.name("nap")]
    assert len(naps) == 1 and "truncated" not in naps[0], [row["stack"] for row in waits if row["comm"] == "napper"]


@ALONE
@each("python")
@pytest.mark.parametrize("who", ["root", "user"])
def test_the_gil_is_a_lock(kit, runtime, who):
    result = kit.json("findings,locks,waits", *runtime.command(kit, "lock", 1.2), who=who)
    if "freethreading" in runtime.label:
        assert "gil" not in result.values("locks", "kind")
        return
    lock, finding = result.rows("locks")[0], result.rows("findings")[0]
    assert (lock["object"], lock["kind"]) == ("GIL", "gil") and lock["holder_site"] in ("spin", "compute")
    assert finding["text"].startswith("Waiting for the GIL takes") and 55 < finding["share_pct"] < 80
    assert result.by("waits", "kind")["gil"]["site"] in ("spin", "compute")


@ALONE
@each("java")
@pytest.mark.parametrize("mode, name, who", [
    ("monitor", "monitor in Work.inMonitor", "root"), ("monitor", "monitor in Work.inMonitor", "user"),
    ("lock", "ReentrantLock in Work.inLock", "root"), ("lock", "ReentrantLock in Work.inLock", "perfmon")])
def test_a_java_lock_stays_one_lock_when_the_collector_moves_it(kit, steal, runtime, mode, name, who):
    result = kit.json("findings,locks", *runtime.command(kit, mode, 1.2), who=who)
    lock, *others = result.rows("locks")
    assert lock["object"] == name and lock["wait_ns"] == pytest.approx(own_figures(result)["waited"], rel=0.15), [lock, *others]
    assert re.fullmatch(r"worker-\d|\d threads", lock["holder"]) and all(row["wait_ns"] < 200 * MS + steal.ns for row in others)
    assert result.rows("findings")[0]["object"] == name


@ALONE
@each()
def test_pauses_are_a_lane_and_a_finding(kit, runtime):
    spent_ns = own_figures(kit.record(*runtime.command(kit, "garbage", 1.5)))["gc"] * 1000 * MS
    findings = kit.report("findings").by("findings", "kind")
    if "freethreading" in runtime.label:
        assert "gc" not in findings
        return
    slices = kit.report("slices", "--limit", 0).rows("slices")
    assert sum(row["duration_ns"] for row in slices if row["track"] == "GC pauses") == pytest.approx(spent_ns, rel=0.3)
    assert re.match(r"Garbage collection stops \S+ \(\d+\) for .* in \d+ pauses; the longest took", findings["gc"]["text"])


@pytest.mark.slow
@each()
def test_doctor_says_what_it_can_read(kit, runtime):
    process = runtime.start(kit, "nap" if runtime.language != "java" else "monitor", 600)
    name, language = {"python": (r"CPython 3\.\d+", "Python"), "java": (r"HotSpot of JDK \d+", "Java"),
                      "node": (r"V8 \d+", "JavaScript")}[runtime.language]
    assert re.search(rf"Process {process.pid} \(\S+\) runs {name}\.\nyes +{language} frames ",
                     kit.run("doctor", "-p", process.pid).expect().out)


def test_doctor_on_a_native_program_and_on_none(kit):
    process = kit.start_target(shutil.which("sleep"), 600)
    assert "so it has only native frames" in kit.run("doctor", "-p", process.pid).expect().out
    result = kit.run("doctor", "-p", "no-such-program")
    assert result.status and "no-such-program" in result.err


@pytest.mark.parametrize("kind, reason", [
    ("NEW_PYTHON", r"Python frames, because this is CPython 3\.99, and lanetop knows 3\.8 to 3\.15\."),
    ("OLD_PYTHON", r"Python frames, because this is CPython 3\.7 or older, and"),
    ("STARTING_JVM", r"Java frames, because HotSpot was still starting\."),
    ("NEW_V8", r"JavaScript frames, because this is V8 99, and")])
def test_a_runtime_that_cannot_be_read_keeps_its_native_frames_and_gets_a_note(kit, kind, reason):
    program = kit.workload("false_runtime", f"-D{kind}", "-rdynamic")
    stacks = Stacks(kit.watch("stacks", kit.start_target(program).pid, work_ns=100 * MS))
    assert stacks.count("main;work") > 20 and re.search("Some stacks lack their " + reason, stacks.notes)


@pytest.mark.slow
@pytest.mark.threads
def test_memory_that_changes_all_the_time_gives_no_python_name(kit):
    program = kit.workload("false_runtime", "-DCHANGING_PYTHON", "-rdynamic")
    stacks = Stacks(kit.watch("stacks", kit.start_target(program).pid, "--runtime-frames"))
    assert stacks.count("main;work") > 25 and "lack their managed frames" in stacks.notes
    assert all(re.search(r"main;work(;_PyEval_EvalFrameDefault|$|;asm_)", row["stack"]) for row in stacks.having("work"))


@pytest.mark.needs("python3")
def test_without_the_right_to_read_memory_a_note_says_so(kit):
    refuse = kit.workload("refuse_perf", "-DREFUSED_CALL=SYS_process_vm_readv")
    process = kit.start(refuse, kit.lanetop, "--headless", "--format", "json", "--view", "stacks",
                        "/usr/bin/python3", SOURCES / "work.py", "compute", 0.2)
    stacks = Stacks(kit.finish(process).expect())
    assert stacks.count("_PyEval_EvalFrameDefault") > 20 and "lanetop may not read the program's memory" in stacks.notes


@pytest.mark.needs("python3")
def test_a_setting_turns_the_runtimes_off(kit):
    stacks = kit.stacks(*NATIVE_ONLY, "/usr/bin/python3", SOURCES / "work.py", "compute", 0.2)
    assert stacks.count("_PyEval_EvalFrameDefault") > 20 and not stacks.having("spin")
