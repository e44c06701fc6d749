"""run.py FOLDER SECONDS JOBS [NAME...]: makes seeds, and runs the fuzzers that were built there."""
import gzip
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in ("e2e", "policy", "replay")]
from android_files import apk  # noqa: E402
from harness import ROOT, Kit, install  # noqa: E402
from inlining_program import FILES  # noqa: E402
import joined_files  # noqa: E402
from recording_format import FRAME, chunks  # noqa: E402
from scenarios import WILD, with_wild_values  # noqa: E402
from test_simpleperf import app  # noqa: E402
from traces import every_format  # noqa: E402

FOLDERS = ["sys/class/drm/card0/device/hwmon/hwmon0", "sys/class/drm/card0/device/devfreq/gpu", "sys/class/kgsl/kgsl-3d0/devfreq",
           "sys/class/misc/mali0/device", "sys/class/thermal/thermal_zone0", "sys/class/hwmon/hwmon0", "proc/7/fdinfo/3",
           "sys/class/power_supply/BAT0", "sys/class/powercap/intel-rapl:0", "sys/devices/system/cpu/cpufreq/policy0",
           "sys/fs/cgroup/a", "sys/block/sda/device", "sys/class/drm/card0/device/uevent"]


def recording(kit):
    marked = kit.workload("marked", f"-I{ROOT}/core/include")
    kit.run("record", "--plugins", "+markers", "-f", 200, marked, "steps", 3)
    paths = [kit.folder / "lanetop.data", *ROOT.glob("tests/released/*/*.data")]
    for data in [*map(Path.read_bytes, paths), *(with_wild_values(*each) for each in WILD)]:
        yield data
        yield b"".join(FRAME.pack(b"", chunk.kind, chunk.number, 0, len(chunk.plain or b""), 0, chunk.from_ns, chunk.to_ns, 0)
                       + bytes(4) + (chunk.plain or b"") for chunk in {chunk[2:4]: chunk for chunk in chunks(data)}.values())


def perf_data(kit):
    yield from (app(128), app(132))
    for flags in ("-g --switch-events", "--call-graph dwarf,256 -z", "-e sched:sched_switch -e sched:sched_waking"):
        for output in ("perf.data", "-"):
            perf = kit.start("perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock:u", "-F", 200, *flags.split(),
                             "-o", output, kit.workload("shares", "-static"), 0.1)
            piped = perf.communicate()[0]
            if not perf.returncode:
                yield piped or (kit.folder / "perf.data").read_bytes()


def traces(_):
    files = every_format()
    return [*files.values(), joined_files.samples() + joined_files.trace(), gzip.compress(files["folded"])]


def program(kit):
    source = ROOT / "tests/workloads/shares.c"
    bare = "-s -fno-asynchronous-unwind-tables -fno-unwind-tables"
    for compiler, flags in (("gcc", "-g"), ("gcc", bare), ("gcc -m32", bare), ("aarch64-linux-gnu-gcc", "-g"),
                            ("aarch64-linux-gnu-gcc", bare), ("arm-linux-gnueabihf-gcc", bare),
                            ("arm-linux-gnueabihf-gcc", "-funwind-tables")):
        if not subprocess.run(f"{compiler} -O2 {flags} -Wl,-z,max-page-size=4096,-z,noseparate-code -o a {source}",
                              shell=True, cwd=kit.folder).returncode:
            yield (kit.folder / "a").read_bytes()
    apk(kit.folder / "a.apk", {"lib/liba.so": kit.folder / "a"})
    yield (kit.folder / "a.apk").read_bytes()


def dwarf(kit):
    """Each seed is a program, and then the file that has its split or shared debug information."""
    for name, text in FILES.items():
        (kit.folder / name).write_text(text)
    split, zstd = "-gsplit-dwarf", "objcopy --compress-debug-sections=zstd"
    for compiler, then in (("gcc -fno-asynchronous-unwind-tables", ":"), ("gcc -gz=zlib-gnu", ":"), ("gcc -gz", ":"),
                           ("clang -gdwarf-4", f"{zstd} p"), (f"gcc {split}", "mv two.dwo second"),
                           (f"gcc {split} -gdwarf-4", "dwp -o second *.dwo"), (f"clang {split}", "llvm-dwp -o second *.dwo"),
                           *(("gcc", f"cp p twin; dwz {flag} -m second -M /proc/self/fd/100 p twin") for flag in ("", "-5"))):
        script = (f": >second; {compiler} -O2 -g -c one.c two.c; {compiler} -nostdlib -static -Wl,-n,-emain,--build-id -o p"
                  f" one.o two.o; {then}; rm -f *.dwo; cat p second")
        made = subprocess.run(["sh", "-ec", script], cwd=kit.folder, capture_output=True)
        if not made.returncode:
            yield made.stdout


def jitdump(kit):
    kit.finish(kit.start(kit.workload("generated"), 0))
    (written,) = kit.folder.glob("jit-*.dump")
    yield written.read_bytes()
    table = bytes.fromhex("1400000000000000017a5200017810011b0c070890010000 100000001c000000d0ffffff1000000000440e30 011b033b")
    yield struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, 0, 0, 0) + \
        struct.pack("<2I4Q", 4, 40 + len(table), 1, len(table), 4, 0) + table + \
        struct.pack("<2I6Q", 0, 58, 1, 0, 4096, 4096, 16, 0) + b"f\0"


def settings(kit):
    yield b"record -e a,{b,c} -f 9 -g --call-graph dwarf,512 --cpu 0-1 --set locks.poll=5 --plugins +markers -p 1 -o x\n" + \
        kit.run("config").raw.replace(b"/", b"")
    yield b"report --view tree --sort comm,line --from 1s --to 2m --format csv --limit 3\n" + \
        "\ufeff[preset.a]\r\nplugins = 'locks' ; b\r\n[keys]\r\nquit = Ctrl-X F1\r\n".encode("utf-16-le")


def text(kit):
    return [b"\0" + b"1.5ms", b"\0( a + b ) / 2", b"\1_ZNSt6vectorIiSaIiEE9push_backERKi", b"\1a<b>::operator()(c) \x1b",
            *(b"\2" + name % n for name in (b"r1a%d:u", b"msr/event=%d,tsc/k") for n in range(99)),
            b"\4" + Path("/proc/self/stat").read_bytes(),
            b"\3ID: 3\nformat:\n\tfield:long prev_state;\toffset:32;\tsize:8;\tsigned:1;\n",
            b"\5ffff0010 T a\nffff0020 t b [c]\n", b"\6" + Path("/proc/self/maps").read_bytes()[:600],
            b"\7" + b"10 8 a\n14 8 b\n"]


def drivers(kit):
    real = b"".join(f"proc/{name}\n".encode() + Path("/proc", name).read_bytes()[:700] + b"\0"
                    for name in ("stat", "meminfo", "diskstats", "net/dev"))
    yield real + b"cgroup\n0::/a\n\0cpu.max\n50000 100000\0tcp\n0: 0100007F:1F90 0100007F:0050 01 0 0 0 0 0 1234\n\0" + b"100"
    yield b"B|7|name 12\0cmdline\ncom.a\0--list\nSurfaceView[com.a/b]#1\n\0--latency\n16\n1\t20\t3\n1\t90\t3\n\0"
    yield from (b"C|7|a|3", b"S|7|a|3", b"a,cpu/event=1,umask=2/,{b,c}:u")
    for driver in ("amdgpu", "i915", "xe", "msm", "panfrost", "v3d"):
        yield (f"uevent\nDRIVER={driver}\0fdinfo/3\ndrm-driver:\t{driver}\ndrm-client-id:\t1\ndrm-engine-gfx:\t5 ns\n"
               "drm-cycles-a:\t1\ndrm-total-cycles-a:\t9\ndrm-resident-vram:\t4 KiB\n\0" "12 34").encode()


def runtimes(_):
    for kind in range(5):
        for version in range(8):
            numbers = random.Random(8 * kind + version)
            yield bytes([kind, version]) + b"".join(
                struct.pack("<H", numbers.randrange(256) << 3 | numbers.choice([0, 1, 1, 1, 2, 2, 3, 4, 6])) for _ in range(400))


def run(folder, seconds, name):
    command = [folder / f"fuzz-{name}", f"corpus/{name}", f"-max_total_time={seconds}", "-timeout=25", "-max_len=60000",
               f"-artifact_prefix={name}-", *(["-runs=0"] if not seconds else [])]
    with open(folder / f"{name}.log", "w+", errors="replace") as log:
        status = subprocess.run(command, cwd=folder, stderr=log, env={"HOME": folder}).returncode
        log.seek(0)
        print(f"{name}: " + (f"FAILED; see {log.name}" if status else re.search("Done .*", log.read())[0]), flush=True)
    return status


def main(folder, seconds, jobs, *names):
    folder = Path(folder).resolve()
    makers = [maker for maker in (recording, perf_data, traces, program, dwarf, jitdump, settings, text, drivers, runtimes)
              if maker.__name__ in names or not names]
    for path in FOLDERS + [f"corpus/{maker.__name__}" for maker in makers]:
        os.makedirs(folder / path, exist_ok=True)
    with tempfile.TemporaryDirectory() as installed:
        install(Path(installed))
        for maker in makers:
            for number, seed in enumerate(maker(Kit(Path(installed)))):
                (folder / "corpus" / maker.__name__ / f"seed-{number}").write_bytes(seed)
    with ThreadPoolExecutor(int(jobs)) as pool:
        return any(list(pool.map(lambda maker: run(folder, int(seconds), maker.__name__), makers)))


sys.exit(main(*sys.argv[1:]))
