"""How the views show the frames and the pauses of managed runtimes, on recordings whose figures are exact."""
import pytest
from builder import RUNTIME, SLICES, SOURCE, Frame, Recording


def managed(function, path, line, inlined=False):
    return Frame(function, path, hash(function) % 1000 << 32 | inlined << 31 | line, role=SOURCE)


def own(function):
    return Frame(function, "/recorded/libvm.so", role=RUNTIME)


def service():
    run = Recording(1000)
    process = run.process("service", pid=10)
    start = [own("start_vm"), managed("<module>", "/app/service.py", 30), own("interpret")]
    serve = managed("Service.serve.<locals>.<genexpr>", "/app/service.py", 12)
    process.main.runs(500, [*start, serve, managed("parse", "/app/parse.py", 7, inlined=True), own("look_up")])
    process.main.runs(200, [*start, serve, own("call_native"), "libz.so.1`deflate"])
    process.main.runs(100, [own("start_vm"), own("shut_down")])
    process.main.waits(200, "condvar", "queue", [*start, serve, managed("Queue.get", "/usr/lib/python3.11/queue.py", 171),
                                                 own("acquire"), "libc.so.6`pthread_cond_wait"])
    return run, process


SERVE = "<module>;Service.serve.<locals>.<genexpr>"


@pytest.mark.parametrize("flags, stacks", [
    ([], [f"{SERVE};parse", f"{SERVE};deflate", "start_vm;shut_down"]),
    (["--no-inline"], [SERVE, f"{SERVE};deflate", "start_vm;shut_down"]),
    (["--runtime-frames"], ["start_vm;<module>;interpret;Service.serve.<locals>.<genexpr>;parse;look_up",
                            "start_vm;<module>;interpret;Service.serve.<locals>.<genexpr>;call_native;deflate",
                            "start_vm;shut_down"])])
def test_a_runtime_is_hidden_only_in_stacks_that_have_managed_frames(kit, flags, stacks):
    assert kit.open(service()[0]).report("stacks", *flags).values("stacks", "stack") == stacks


def test_a_frame_has_its_file_and_line_and_a_wait_is_in_the_programs_own_code(kit):
    kit.open(service()[0])
    assert kit.report("hotspots").values("hotspots", "dso symbol")[0] == ("parse.py", "parse")
    assert kit.report("source", "--function", "parse").values("source", "file_path line") == [("/app/parse.py", 7)]
    assert kit.report("waits").values("waits", "site") == ["Service.serve.<locals>.<genexpr>"]


def test_a_key_shows_the_runtime_and_a_short_name_keeps_the_outer_function(view):
    screen = view(service()[0])
    screen.keys("2")
    screen.wait(r"^.? +62\.5% .* parse +parse\.py")
    screen.keys("J")
    screen.wait(r"^.? +62\.5% .* look_up +libvm\.so")
    screen.keys("J", "3")
    screen.wait(r"\[serve\.<genexpr> ")


@pytest.mark.parametrize("pauses, text", [
    ([(100, 60), (500, 90)], "for 15% of the time (150ms), in 2 pauses; the longest took 90.0ms."), ([(100, 60)], None)])
def test_pauses_are_a_finding_when_they_matter(kit, pauses, text):
    run, process = service()
    track = run.track(SLICES, "GC pauses", "gc.pause", plugin="lanetop", task=process)
    for start, length in pauses:
        track.slice(start, start + length, "young")
    found = [row["text"] for row in kit.open(run).report("findings").rows("findings") if row["kind"] == "gc"]
    assert found == ([f"Garbage collection stops service (10) {text}"] if text else [])
