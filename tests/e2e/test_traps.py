"""Root profiles another user's program, which has put pipes, devices or huge files where lanetop looks for names and source."""
import ctypes
import os
import struct
import subprocess

import pytest
from harness import ROOT

pytestmark = [pytest.mark.needs("root"), pytest.mark.slow]
IN_OPEN = 0x20
VIEWS = ["hotspots,source,tree", "--sort", "symbol,line", "--function", "sixty"]


@pytest.fixture
def pipe(kit):
    """A pipe on which a reader would wait for ever. The test fails if inotify shows that anyone has opened it."""
    path = kit.folder / "pipe"
    os.mkfifo(path)
    libc = ctypes.CDLL(None)
    fd = libc.inotify_init1(os.O_NONBLOCK)
    assert libc.inotify_add_watch(fd, bytes(path), IN_OPEN) >= 0
    os.close(os.open(path, os.O_PATH))
    try:
        os.read(fd, 4096)
        tells_apart = False  # older kernels also report an open with O_PATH, which is harmless
    except BlockingIOError:
        tells_apart = True
    yield path
    if tells_apart:
        with pytest.raises(BlockingIOError):
            os.read(fd, 4096)
    os.close(fd)


def build(kit, *flags):
    source = kit.folder / "shares.c"
    source.write_text((ROOT / "tests/workloads/shares.c").read_text())
    return kit.compile(kit.folder / "program", source, "-O2", "-g", f"-I{ROOT}/tests/workloads", *flags)


def profile(kit, program, *arguments):
    target = kit.start_target(program, *arguments, who="user")
    before = set(kit.folder.iterdir())
    result = kit.watch(VIEWS[0], target.pid, *VIEWS[1:], who="root")
    assert result.rows("hotspots") and set(kit.folder.iterdir()) == before
    return result


@pytest.mark.parametrize("trap", ["pipe", "/dev/zero", "/proc/self/pagemap", "hollow"])
def test_source_and_debug_files(kit, pipe, trap):
    program = build(kit, "-Wl,--build-id=none")
    with open(kit.folder / "hollow", "wb") as hollow:
        hollow.write(program.read_bytes())
        hollow.truncate(1 << 40)
    (kit.folder / "shares.c").unlink()
    (kit.folder / "shares.c").symlink_to(trap)
    assert not any(row["text"] for row in profile(kit, program, 100).rows("source") if row["file"] == "shares.c")

    kit.stop_all()
    subprocess.run("cp program p.debug && objcopy -S --add-gnu-debuglink=p.debug program && ln -sf " + trap + " p.debug",
                   shell=True, check=True, cwd=kit.folder)
    assert profile(kit, program, 100).rows("hotspots")[0]["symbol"].startswith("program+0x")


def test_split_debug_information(kit, pipe):
    program = build(kit, "-gsplit-dwarf")
    (part,) = kit.folder.glob("*.dwo")
    part.unlink()
    part.symlink_to(pipe)
    assert "sixty" in profile(kit, program, 100).by("hotspots", "symbol")


@pytest.mark.needs("dwz")
@pytest.mark.parametrize("is_trap", [False, True])
def test_shared_debug_information(kit, pipe, is_trap):
    program = build(kit)
    subprocess.run("cp program twin && dwz -m shared -M shared program twin", shell=True, check=True, cwd=kit.folder)
    if is_trap:
        (kit.folder / "shared").unlink()
        (kit.folder / "shared").symlink_to(pipe)
    result = profile(kit, program, 100)
    assert ("burn" in result.by("hotspots", "symbol")) != is_trap
    assert ("debug information of" in result.notes("hotspots")) == is_trap


@pytest.mark.parametrize("trap", ["pipe", "/proc/self/pagemap", "backwards"])
def test_a_jit_map(kit, pipe, trap):
    """The map `backwards` has its lines in descending order, which is the worst case for inserting into a sorted list."""
    code = struct.pack("BB", 0xeb, 0xfe) if os.uname().machine == "x86_64" else struct.pack("<I", 0x14000000)
    script = f"""import ctypes, mmap, os
memory = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE, prot=7)
memory.write({code!r})
address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
path = f"/tmp/perf-{{os.getpid()}}.map"
with open(path, "w") as lines:
    lines.writelines(f"{{16 * n:x}} 10 f\\n" for n in range(500000, 0, -1))
    lines.write(f"{{address:x}} 8 replaced\\n{{address - 64:x}} 80 also replaced\\n{{address:x}} 4 $(touch ran); `touch ran`\\n")
if {trap != "backwards"}:
    os.unlink(path)
    os.symlink(os.path.abspath({trap!r}), path)
print(flush=True)
ctypes.CFUNCTYPE(None)(address)()
"""
    target = kit.start("/usr/bin/python3", "-c", script, who="user")
    assert target.stdout.readline()
    try:
        result = kit.finish(kit.start("prlimit", "--cpu=20", kit.lanetop, "--format", "json", "-p", target.pid,
                                      "--duration", 0.3, who="root"))
    finally:
        os.unlink(f"/tmp/perf-{target.pid}.map")
    assert result.rows("hotspots")[0]["symbol"] == ("$(touch ran); `touch ran`" if trap == "backwards" else "[unknown]")
    assert not (kit.folder / "ran").exists()
