"""How many stacks are whole, and how many samples have a named function, beside perf's. docs/figures.md has the method."""
import re
import subprocess
import time
from collections import Counter, namedtuple

import recording_format
from entries import is_entry, is_near_entry
from hard_programs import PROGRAMS
from measuring import RUNS, report

SECONDS = 10
Frame = namedtuple("Frame", "path offset name")
# `frames` are those in user space, from the leaf to the root. `is_marked` says that lanetop shows the stack as truncated.
Stack = namedtuple("Stack", "frames is_marked", defaults=[False])


def run_under(kit, name, seconds, *profiler):
    job = PROGRAMS[name](kit)
    start = time.monotonic()
    with open(kit.folder / "errors", "w") as errors:
        process = kit.start(*profiler, "--", "timeout", "--foreground", "-s", "INT", "-k", 10, seconds, *job.command,
                            stdout=subprocess.DEVNULL, stderr=errors)
    job.load()
    # The time shows whether the program lasted, since perf does not always pass on its status.
    kit.finish(process)
    assert time.monotonic() - start > seconds, (kit.folder / "errors").read_text(errors="replace")
    kit.stop_all()


def read_recording(path):
    lists = recording_format.read(path.read_bytes())
    texts = {string["id"]: string["text"].decode(errors="replace") for string in lists["strings"]}
    paths = {module["id"]: texts[module["path"]] for module in lists["modules"]}
    names = {name["location"]: texts[name["name"]] for name in lists["names"]}
    frames = {location["id"]: Frame(paths[location["module"]], location["offset"], names.get(location["id"], "[unknown]"))
              for location in lists["locations"]}
    stacks = {0: Stack(())}
    for node in sorted(lists["nodes"], key=lambda node: node["id"]):
        callers, frame = stacks[node["parent"]], frames.get(node["location"])
        stacks[node["id"]] = Stack(callers.frames, True) if not frame else \
            callers if frame.path.startswith("[kernel") else Stack((frame, *callers.frames), callers.is_marked)
    sampled = {track["id"] for track in lists["tracks"] if texts.get(track["role"]) == "cpu.sample"}
    return [stacks[row["stack"]] for row in lists["rows"] if row["track"] in sampled]


def counted(stacks):
    """A thread that is exiting has no stack in user space, so there is nothing to judge."""
    counts = Counter(stack for stack in stacks if stack.frames or stack.is_marked)
    assert counts.total() > 100, "the program did hardly any work"
    return counts


def by_lanetop(kit, name, seconds):
    run_under(kit, name, seconds, kit.lanetop, "record")
    return counted(read_recording(kit.folder / "lanetop.data"))


def by_perf(kit, name, seconds, method):
    run_under(kit, name, seconds, "perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock", "-F", 997, "--call-graph", method)
    script = kit.start("perf", "script", "--no-inline", "--no-demangle", "--max-stack", 1000, "-F", "ip,sym,dso")
    samples = script.communicate()[0].decode(errors="replace").split("\n\n")
    frames = (re.findall(r"^\s+(\w+) (.*) \((.*)\)$", sample, re.MULTILINE) for sample in samples)
    return counted(Stack(tuple(Frame(path, int(offset, 16), symbol) for offset, symbol, path in found
                               if int(offset, 16) < 1 << 63 or symbol == "[unknown]")) for found in frames)


def reaches_entry(stack):
    return bool(stack.frames) and is_entry(*stack.frames[-1][:2])


def is_whole(stack):
    return reaches_entry(stack) and not stack.is_marked


def is_wrongly_unmarked(stack):
    return not reaches_entry(stack) and not stack.is_marked


def is_whole_for_perf(stack):
    """perf may stop short of the entry, in the C library's start-up code, or add rubbish beyond it."""
    return any(is_near_entry(frame.path, frame.offset) for frame in stack.frames)


def has_function(stack):
    return bool(stack.frames) and stack.frames[0].name != "[unknown]"


def has_symbol(stack):
    return has_function(stack) and not re.search(r"\+0x[0-9a-f]+$", stack.frames[0].name)


def share(stacks, condition):
    return 100 * sum(count for stack, count in stacks.items() if condition(stack)) / stacks.total()


FIGURES = {"whole stacks": is_whole, "shown as whole, but not at an entry": is_wrongly_unmarked,
           "samples with a symbol": has_symbol, "samples with a symbol, or a module and offset": has_function}


def whole_stacks(kit):
    for name in PROGRAMS:
        runs = [by_lanetop(kit, name, SECONDS) for _ in range(RUNS)]
        for figure, condition in FIGURES.items():
            report(f"{name}: {figure}", [share(run, condition) for run in runs], "%")
        for method in ("dwarf,32768", "fp"):
            runs = [by_perf(kit, name, SECONDS, method) for _ in range(RUNS)]
            report(f"  perf --call-graph {method}: whole stacks", [share(run, is_whole_for_perf) for run in runs], "%")
        report("  perf: samples with a symbol", [share(run, has_symbol) for run in runs], "%")


MEASURES = [whole_stacks]
