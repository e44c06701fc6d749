"""Finds the code in which threads and fibers start. It asks binutils, so the answer does not depend on any profiler."""
import functools
import re
import subprocess
from pathlib import Path

# The first function of a thread, a fiber or a goroutine, in glibc, musl and Go. Go's mcall and morestack start again at the base
# of the system stack and never return, so Go's own profiler starts its stacks there too.
ENTRIES = re.compile(r"_start|_dl_start_user|_*clone3?|__start_context"
                     r"|runtime\.(goexit|mstart|rt0_go|clone|mcall|morestack)(\.abi0)?")
# What those call in the C library. A chain of frame pointers cannot get further, since the library keeps none.
STARTERS = re.compile(r"__libc_start_(call_)?main|start_thread|libc_start_main_stage2|start")
# The code at a file's entry point has no symbol in a stripped file. The loader's is the longest.
ENTRY_POINT_BYTES = 96


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def functions_of(path, headers):
    """The name, the start and the end of each function. One that has no size ends where the next begins."""
    debug_files = [f"/usr/lib/debug/.build-id/{found[:2]}/{found[2:]}.debug" for found in re.findall(r"Build ID: (\w+)", headers)]
    symbols = sorted((int(start, 16), int(size or "0", 16), name) for start, size, name in re.findall(
        r"^(\w+) (?:(\w+) )?[TtWw] ([^@\n]+)", output_of("nm", "-S", "--defined-only", path, *debug_files), re.MULTILINE))
    starts = sorted({start for start, _, _ in symbols})
    following = dict(zip(starts, starts[1:]))
    return [(name, start, start + size if size else following.get(start, start)) for start, size, name in symbols]


@functools.cache
def ranges_of(path):
    """The offsets in a file that belong to ENTRIES, and those that belong to STARTERS."""
    headers = output_of("readelf", "-hlnW", path) if Path(path).is_file() else ""
    if not headers:
        return [], []
    segments = [[int(number, 16) for number in found] for found in re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", headers)]
    functions = functions_of(path, headers)
    if ".so" not in Path(path).name or Path(path).name.startswith("ld-"):
        entry = int(re.search(r"Entry point address: +(\w+)", headers)[1], 16)
        functions.append(("_start", entry, entry + ENTRY_POINT_BYTES))
    return [[range(start - address + offset, end - address + offset) for name, start, end in functions if pattern.fullmatch(name)
             for offset, address, size in segments if address <= start < address + size] for pattern in (ENTRIES, STARTERS)]


def is_entry(path, offset):
    return any(offset in code for code in ranges_of(path)[0])


def is_near_entry(path, offset):
    return any(offset in code for ranges in ranges_of(path) for code in ranges)
